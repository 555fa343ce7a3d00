"""How often bench's schedule and statistics get the right answer, on simulated runs. Seeded.

python benchmarks/bench_calibration.py [BENCHMARKS]
"""

import math
import random
import sys
from dataclasses import dataclass
from statistics import median

from crunchbench.analysis.bench.results import Run
from crunchbench.analysis.bench.rounds import Rounds, card_seconds


@dataclass(frozen=True)
class Machine:
    gain: float = 0  # of the new program, in work a day
    scatter: float = 0.005  # of one run
    walk: float = 0.001  # drift: a random step at each run,
    trend: float = 0.001  # and a steady slowdown at each
    compiling: float = 0.3  # added to the new program's first run; the old one's cache is warm
    second_is_slower: float = 0  # within a round, as on a card that is still hot
    outliers: float = 0  # the share of runs that another program slows by 10 %
    workunits: int = 1


CASES = {
    "3 % faster": Machine(0.03),
    "3 % slower": Machine(1 / 1.03 - 1),
    "3 % faster, three workunits": Machine(0.03, workunits=3),
    "10 % faster, 2 % scatter": Machine(0.1, scatter=0.02),
    "identical": Machine(),
    "identical, 2 % scatter": Machine(scatter=0.02),
    "identical, 5 % scatter": Machine(scatter=0.05),
    "identical, drift of 1 % a run": Machine(trend=0.01),
    "identical, second run 3 % slower": Machine(second_is_slower=0.03),
    "identical, one run in 20 disturbed": Machine(outliers=0.05),
}


def benchmark(machine, seed):
    """Return the verdict, its interval, and the number of timed rounds."""
    rng, level = random.Random(seed), 0.0
    sizes = {f"wu{n}": 600 * math.exp(rng.gauss(0, 0.5)) for n in range(machine.workunits)}
    rounds = Rounds(["old", "new"], list(sizes), [], seed)
    round = 0
    while batches := rounds.schedule(round):
        for place, (workunit, side) in enumerate(batches):
            level += rng.gauss(machine.trend, machine.walk)
            extra = level + rng.gauss(0, machine.scatter) + machine.second_is_slower * (place % 2)
            extra += 0.1 * (rng.random() < machine.outliers)
            seconds = sizes[workunit] * math.exp(extra)
            if side == "new":
                is_first = all(run.side != side for run in rounds.runs)
                seconds *= 1 / (1 + machine.gain) + machine.compiling * is_first
            rounds.runs.append(Run(round, side, workunit, seconds))
        round += 1
    return rounds.speed_verdict("new"), rounds.change("new", card_seconds), round - 1


def calibrate(machine, benchmarks):
    results = [benchmark(machine, seed) for seed in range(benchmarks)]
    right = "same" if not machine.gain else "faster" if machine.gain > 0 else "slower"

    def share(holds):
        return sum(holds(*each) for each in results) / benchmarks

    return {
        "right in six": share(lambda verdict, _, rounds: verdict == right and rounds <= 6),
        "right": share(lambda verdict, *_: verdict == right),
        "wrong": share(lambda verdict, *_: verdict not in (right, "unsure")),
        "covered": share(lambda _, speed, __: speed.low <= 1 + machine.gain <= speed.high),
        "rounds": median(rounds for *_, rounds in results),
    }


if __name__ == "__main__":
    print(
        "| Simulated | Right within six rounds | Right | Wrong | Interval holds | Median rounds |"
    )
    print("|---|--:|--:|--:|--:|--:|")
    for name, machine in CASES.items():
        *shares, rounds = calibrate(machine, int(sys.argv[1]) if sys.argv[1:] else 1000).values()
        cells = " | ".join(f"{each * 100:.1f} %" for each in shares)
        print(f"| {name} | {cells} | {rounds:g} |", flush=True)
