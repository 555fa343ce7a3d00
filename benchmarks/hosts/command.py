"""Score crunchbench's verdicts on simulated hosts, with true changes of 0, +10 % and -10 %.

python benchmarks/hosts --seeds 40                     every scenario
python benchmarks/hosts --seeds 40 summer weather      only these
python benchmarks/hosts --seeds 40 --held-out          ten that the model was not designed on
python benchmarks/hosts --seeds 1 summer --write out   the hosts' files, to try by hand
"""

import argparse
import json
import time
from dataclasses import asdict
from pathlib import Path

from . import asking, files, scoring, tables
from .held_out import HELD_OUT
from .scenarios import SCENARIOS
from .simulation import GAINS, Scenario, simulate_all
from .truth import measured_gain

# Tens of thousands of tasks a side, which measure a gain to a few tenths of a point.
SPEED_FOR_THE_TRUTH = 50


def main() -> None:
    parser = _parser()
    options = parser.parse_args()
    catalogue = HELD_OUT if options.held_out else SCENARIOS
    if unknown := [name for name in options.scenarios if name not in catalogue]:
        parser.error(f"no scenario is called {unknown[0]}. There are: {', '.join(catalogue)}")
    if options.seeds < 1 or options.jobs < 1 or options.first_seed < 0:
        parser.error("--seeds and --jobs start at 1, and --first-seed at 0")
    scenarios = [catalogue[name] for name in dict.fromkeys(options.scenarios or catalogue)]
    seeds = range(options.first_seed, options.first_seed + options.seeds)

    if options.write:
        files.write(simulate_all(scenarios, seeds), options.write)
    elif options.truth:
        _print_truth(scenarios)
    else:
        _print_score(scenarios, seeds, options)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python benchmarks/hosts",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("scenarios", nargs="*", metavar="SCENARIO", help="default: all")
    add("--held-out", action="store_true", help="choose among the held-out scenarios instead")
    add("--seeds", type=int, default=4, help="hosts for each true change; default: 4")
    add("--first-seed", type=int, default=0, help="default: 0")
    add("--jobs", type=int, default=2, help="processes; default: 2")
    add("--markdown", action="store_true", help="print the tables in Markdown")
    add("--keep", type=Path, metavar="FILE", help="also write every answer, as JSON lines")
    add("--write", type=Path, metavar="FOLDER", help="only write the hosts' files")
    add("--truth", action="store_true", help="only measure the true gains")
    return parser


def _print_score(scenarios: list[Scenario], seeds: range, options: argparse.Namespace) -> None:
    began = time.monotonic()
    records = asking.collect(scenarios, seeds, options.jobs)
    rows = scoring.score(scenarios, records)
    print(tables.report(rows, scoring.totals(rows), options.markdown))
    print(f"\nSeeds {seeds[0]} to {seeds[-1]}, in {time.monotonic() - began:.0f} s.")
    if options.keep:  # last, so that a mistyped path doesn't cost the score
        options.keep.write_text("".join(json.dumps(asdict(each)) + "\n" for each in records))


def _print_truth(scenarios: list[Scenario]) -> None:
    print(f"{'stated gain':32}" + "".join(f"{gain:+8.1%}" for gain in GAINS))
    for scenario in scenarios:
        measured = [measured_gain(scenario, gain, speed=SPEED_FOR_THE_TRUTH) for gain in GAINS]
        print(f"{scenario.name:32}" + "".join(f"{gain:+8.1%}" for gain in measured))
