"""How often `timeline` finds a step, and how often it invents one, on simulated tasks.

python benchmarks/timeline_calibration.py [RUNS]
"""

import sys
from dataclasses import fields, replace

import numpy as np
from calibration import TASK_S, drift

from crunchbench.analysis.cohorts.history import steps_of
from crunchbench.analysis.cohorts.timings import Timings

TASKS = 1000
CORRELATIONS = (0.0, 0.5, 0.85)


def find_steps(times):
    """As `timeline` does, for tasks of which nothing else is known."""
    unknown = Timings(*(np.full(len(times), np.nan) for _ in fields(Timings)))
    at = TASK_S * np.arange(1, len(times) + 1)
    return sorted(steps_of(replace(unknown, at=at, elapsed=times)).of_speed)


def history(rng, correlation):
    """2.5 % noise, and one task in 25 an outlier: from a quarter faster to three times slower."""
    outliers = np.where(rng.random(TASKS) < 0.04, rng.choice([0.75, 1.5, 3], TASKS), 1)
    return 1300 * drift(rng, TASKS, 0.025, correlation) * outliers


def measure(correlation, runs, seed=1):
    """The share of 10 % steps found within 10 tasks, and of steady histories with a step reported."""
    rng, found, invented = np.random.default_rng(seed), 0, 0
    for _ in range(runs):
        invented += bool(find_steps(history(rng, correlation)))
        times, at = history(rng, correlation), rng.integers(50, TASKS - 50)
        times[at:] *= rng.choice([1.1, 1 / 1.1])
        found += any(abs(step - at) <= 10 for step in find_steps(times))
    return found / runs, invented / runs


if __name__ == "__main__":
    print("| Lag-1 correlation | 10 % steps found | Steady histories with a step |\n|--:|--:|--:|")
    for correlation in CORRELATIONS:
        found, invented = measure(correlation, int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
        print(f"| {correlation} | {100 * found:.1f} % | {100 * invented:.1f} % |")
