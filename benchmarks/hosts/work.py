"""What the projects send, and what a new version does to it."""

import math
from bisect import bisect_right
from collections.abc import Callable

import numpy as np

from .machine import CHANGE, DAY, DAYS, HOUR, Random, Source, Task
from .room import wander

# As a job log's file name has them.
EINSTEIN = "einstein.phys.uwm.edu"
PRIMEGRID = "www.primegrid.com"
MILKYWAY = "milkyway.cs.rpi.edu_milkyway"
WCG = "www.worldcommunitygrid.org"
AMICABLE = "sech.me_boinc_Amicable"
ASTEROIDS = "asteroidsathome.net_boinc"
GPUGRID = "www.gpugrid.net"
PROJECT_NAMES = {
    EINSTEIN: "Einstein@Home",
    PRIMEGRID: "PrimeGrid",
    MILKYWAY: "MilkyWay@home",
    WCG: "World Community Grid",
    AMICABLE: "Amicable Numbers",
    ASTEROIDS: "Asteroids@home",
    GPUGRID: "GPUGRID",
}

ENOUGH_SERIES = 80  # more series, or moves between bands, than any run gets through
RESENT_SHARE = 0.03  # of tasks; they belong to a series of up to a week ago
# A task that dies late has done from 60 % to all of its work.
LATE_DEATH = (0.6, 1.0)
MEAN_LATE_DEATH = sum(LATE_DEATH) / 2


def scatter(rng: Random, sd: float = 0.02) -> float:
    return math.exp(sd * rng.standard_normal())


def brp7(rng: Random, work: float = 3000) -> Source:
    """One long series of like tasks."""
    name = "Ter5_2_sband_dns_cfbf00082_segment_1_dms_40_{}_1"
    return lambda now: Task(EINSTEIN, name, work * scatter(rng), flops=1.75e13, credit=3333)


def in_series(
    rng: Random,
    name: Callable[[int], str],
    days: float,
    size_sd: float,
    flops: float,
) -> Source:
    """Series follow one another, with 6 hours of overlap. Their flops don't show their size."""
    lengths = rng.gamma(4, days * DAY / 4, ENOUGH_SERIES)
    starts = (np.cumsum(lengths) - 6 * days * DAY).tolist()  # some are over, and can be resent
    sizes = np.exp(rng.normal(0, size_sd, ENOUGH_SERIES + 1)).tolist()

    def source(now: float) -> Task:
        age = 6 * HOUR * rng.random()
        if rng.random() < RESENT_SHARE:
            age += rng.uniform(1, 7) * DAY
        series = bisect_right(starts, now - age)
        work = 3000 * sizes[series] * scatter(rng)
        return Task(EINSTEIN, name(series), work, flops, credit=3465)

    return source


def brp6_beams(rng: Random) -> Source:
    def name(series: int) -> str:
        return f"PM{series + 7:04}_016D1_{{}}_1"

    return in_series(rng, name, days=1.5, size_sd=0.06, flops=5.9e14)


def fgrp_files(rng: Random) -> Source:
    def name(series: int) -> str:
        return f"LATeah3012L{series:02}_884.0_0_0.0_{{}}_1"

    return in_series(rng, name, days=5, size_sd=0.08, flops=5.25e14)


def gw_bands(rng: Random) -> Source:
    """Size goes with frequency^0.8.

    The search climbs 4 Hz a day, and a host keeps a band near it for about a day.
    """
    moves = np.cumsum(rng.exponential(DAY, ENOUGH_SERIES)).tolist()
    first_hz = rng.uniform(500, 900)
    bands = [round((first_hz + 4 * at / DAY + rng.normal(0, 12)) * 5) / 5 for at in [0, *moves]]

    def source(now: float) -> Task:
        hz = bands[bisect_right(moves, now)]
        name = f"h1_{hz:07.2f}_O3aC01Cl1In0__O3AS1a_{hz + 0.3:.2f}Hz_{{}}_1"
        work = 3000 * (hz / 700) ** 0.8 * scatter(rng)
        return Task(EINSTEIN, name, work, flops=1.44e14, credit=1000)

    return source


def genefer(rng: Random, growth_per_day: float = 0, appetite: float = 1) -> Source:
    """Candidates grow, and the project's flops and credit grow with them."""

    def source(now: float) -> Task:
        size = math.exp(growth_per_day * now / DAY)
        work = 3000 * size * scatter(rng, 0.01)
        flops, credit = 2.1e14 * size, 4400 * size
        return Task(PRIMEGRID, "genefer19_{}_0", work, flops, credit, appetite=appetite)

    return source


def separation_bundles(rng: Random) -> Source:
    """Bundles go from 4 to 5 with the change; flops and credit follow."""

    def source(now: float) -> Task:
        units = 5 if now >= CHANGE else 4
        name = f"de_modfit_84_bundle{units}_4s_south4s_1_1649967544_{{}}_0"
        work = 650 * units * scatter(rng)
        return Task(MILKYWAY, name, work, flops=1.05e13 * units, credit=57 * units)

    return source


def mcm(rng: Random) -> Source:
    """CPU tasks of about 10 hours on a full host. Batches last 12 hours, and differ by 3 %."""
    sizes = np.exp(rng.normal(0, 0.03, 2 * DAYS + 1)).tolist()

    def source(now: float) -> Task:
        batch = int(now // (12 * HOUR))
        name = f"MCM1_{197505 + batch:07}_{{}}_1"
        work = 21_000 * sizes[batch] * scatter(rng, 0.05)
        return Task(WCG, name, work, flops=3.29e13, credit=90, cpu_share=0.99)

    return source


def llr_on_cpu(rng: Random) -> Source:
    def source(now: float) -> Task:
        work = 21_000 * scatter(rng)
        return Task(PRIMEGRID, "llrCUL_{}_0", work, flops=9e13, credit=300, cpu_share=0.99)

    return source


def nbody(rng: Random, threads: tuple[int, int]) -> Source:
    """`threads` are those of a task before and after the change."""
    name = "de_nbody_02_27_2023_v182_pal5__data__3_1688749648_{}_0"

    def source(now: float) -> Task:
        work, width = 28_000 * scatter(rng, 0.1), threads[now >= CHANGE]
        return Task(MILKYWAY, name, work, flops=6e13, credit=400, threads=width, cpu_share=0.9)

    return source


def with_long_tail(source: Source, rng: Random) -> Source:
    """Sizes are log-normal (35 %), and one task in 30 is 2 to 6 times as large."""
    mean_size = 1.17

    def tailed(now: float) -> Task:
        task = source(now)
        size = scatter(rng, 0.35)
        if rng.random() < 1 / 30:
            size *= rng.uniform(2, 6)
        task.work *= size / mean_size
        return task

    return tailed


def taking_turns(own: Source, other: Source, rng: Random) -> Source:
    """Two projects fill the same slots.

    The other's share swings about 40 %, over days, as the client evens it out.
    """
    others_share = (1 / (1 + np.exp(0.4 - wander(rng, 1.2, 3)))).tolist()

    def source(now: float) -> Task:
        is_others_turn = rng.random() < others_share[int(now // HOUR)]
        return other(now) if is_others_turn else own(now)

    return source


def good_share(failing: float, invalid: float) -> float:
    """The share of a card's time that ends in good work, when failures come late."""
    return (1 - invalid) * (1 - failing) / (1 - failing + MEAN_LATE_DEATH * failing)


def upgraded(
    source: Source,
    gain: float,
    rng: Random,
    new_share: Callable[[float], float] = lambda now: float(now >= CHANGE),
    appetite: float = 1,
    failing: float = 0,
    invalid: float = 0,
) -> Source:
    """The new version does 1 + gain times the good work a day, after what its failures waste."""
    effort = good_share(failing, invalid) / (1 + gain)

    def versioned(now: float) -> Task:
        task = source(now)
        if rng.random() < new_share(now):
            task.is_new, task.effort, task.appetite = True, effort, appetite
            if failing and rng.random() < failing:
                task.fails_at = rng.uniform(*LATE_DEATH)
            if invalid and rng.random() < invalid:
                task.is_invalid = True
        return task

    return versioned
