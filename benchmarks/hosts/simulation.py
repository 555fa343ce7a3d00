"""A scenario, a true gain and a seed into a host and its tasks."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from .machine import Device, Random, Task, run_device
from .room import Hourly, wander
from .work import EINSTEIN

GAINS = (0.0, 0.1, -0.1)  # the true changes that every scenario is run with
HOSTS_IN_A_FARM = 6
MOST_TASKS_ON_A_HOST = 10_000  # the serial numbers that each host has to itself

# What the volunteer asks. With "split" and "picked" they have only job logs, and no versions.
Question = Literal["split", "version", "concurrency", "pcie", "gpu", "picked", "farm"]


@dataclass
class Plan:
    devices: list[Device]
    hourly_speed: Hourly
    project: str = EINSTEIN  # the one that the question is about


Planner = Callable[[float, Random], Plan]  # from the true gain


@dataclass(frozen=True)
class Scenario:
    name: str
    question: Question
    plan: Planner
    # The timeline is scored only where the change is the only real step, and scatter can't hide it.
    scores_timeline: bool


class Catalogue(dict[str, Scenario]):
    def add(self, question: Question, timeline: bool = False) -> Callable[[Planner], Planner]:
        """A decorator. The function's name is the scenario's, and is part of its seed."""

        def register(plan: Planner) -> Planner:
            self[plan.__name__] = Scenario(plan.__name__, question, plan, timeline)
            return plan

        return register


@dataclass
class Host:
    name: str
    scenario: Scenario
    gain: float
    seed: int
    project: str
    slots: tuple[int, int]
    tasks: list[Task]


def seeded(*keys: str | int) -> Random:
    return np.random.default_rng(zlib.crc32(repr(keys).encode()))


def simulate(scenario: Scenario, gain: float, seed: int) -> list[Host]:
    """One host, or all the hosts of a farm."""
    if scenario.question != "farm":
        return [_host(scenario, gain, seed)]
    # The hosts stand in one house, and have 1 % of weather in common.
    house = np.exp(wander(seeded("house", round(gain * 1000), seed), 0.01, 5))
    return [_host(scenario, gain, seed, member, house) for member in range(HOSTS_IN_A_FARM)]


def simulate_all(scenarios: list[Scenario], seeds: range) -> list[Host]:
    cases = [(scenario, gain, seed) for scenario in scenarios for gain in GAINS for seed in seeds]
    return [host for case in cases for host in simulate(*case)]


def _host(
    scenario: Scenario,
    gain: float,
    seed: int,
    member: int = 0,
    shared_speed: Hourly | float = 1,
) -> Host:
    rng = seeded(scenario.name, round(gain * 1000), seed, member)
    plan = scenario.plan(gain, rng)
    speed = (plan.hourly_speed * shared_speed).tolist()
    tasks = [task for device in plan.devices for task in run_device(device, speed, rng)]
    tasks.sort(key=lambda task: task.finished)

    signed_gain = f"{round(gain * 100):+d}".replace("+", "p").replace("-", "m")
    name = f"{scenario.name.replace('_', '')}-{signed_gain}-{seed}-{member}"
    # Many hosts go into one database, where tasks of one name would be taken for one task.
    first_serial = zlib.crc32(name.encode()) * MOST_TASKS_ON_A_HOST
    for serial, task in enumerate(tasks, first_serial):
        task.name = task.name.format(serial)
    return Host(name, scenario, gain, seed, plan.project, plan.devices[0].slots, tasks)
