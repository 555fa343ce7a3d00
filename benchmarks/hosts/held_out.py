"""Scenarios that test whether the verdict holds on hosts that it was not designed on.

Only a scenario's first score means that. docs/calibration.md keeps it, and names any scenario that
has since led to a change in the model.
"""

import math
from dataclasses import replace

import numpy as np

from . import work
from .machine import (
    CHANGE,
    DAY,
    DAYS,
    END,
    HOUR,
    Device,
    Random,
    Source,
    Task,
    processor,
    spell_at,
    usual_gpu_curve,
)
from .room import nights, owner_at_the_desk, random_spells, room, slow_down, wander
from .simulation import Catalogue, Plan
from .work import AMICABLE, ASTEROIDS, EINSTEIN, GPUGRID, MILKYWAY, WCG, scatter, upgraded

HELD_OUT = Catalogue()

FIRST_FRIDAY = 1  # the simulation starts on a Thursday


def like_tasks(rng: Random, project: str, name: str, seconds: float, sd: float = 0.02) -> Source:
    """Flops and credit are the same for every task."""
    flops, credit = seconds * 4e10, seconds / 2
    return lambda now: Task(project, name, seconds * scatter(rng, sd), flops, credit)


def arecibo(rng: Random) -> Source:
    name = "p2030.20181007.G38.41-00.52.N.b3s0g0.00000_{}_0"
    return like_tasks(rng, EINSTEIN, name, seconds=1800, sd=0.03)


def perseus_beams(rng: Random) -> Source:
    def name(series: int) -> str:
        return f"PB{series + 21:04}_008A1_{{}}_0"

    return work.in_series(rng, name, days=0.8, size_sd=0.04, flops=4.5e14)


def period_search(rng: Random) -> Source:
    def name(series: int) -> str:
        return f"ps_26{1 + series // 28:02}{1 + series % 28:02}_input_{{}}_3_0"

    batches = work.in_series(rng, name, days=2.5, size_sd=0.07, flops=1.38e15)
    return lambda now: replace(batches(now), project=ASTEROIDS, credit=480)


@HELD_OUT.add("split")
def autumn_and_shrinking_tasks(gain: float, rng: Random) -> Plan:
    """The room cools, and tasks shrink by 0.5 % a day, as their flops show. Off at night."""

    def source(now: float) -> Task:
        size = math.exp(-0.005 * now / DAY)
        name = "amicable_10_21_2426_1771459202.517283_{}_1"
        return Task(AMICABLE, name, 1400 * size * scatter(rng, 0.015), 8e14 * size, 6800 * size)

    card = Device(upgraded(source, gain, rng), slots=(1, 1), pauses=nights(rng, hours_on=15))
    return Plan([card], room(rng, sd=0.008, memory_days=2, loss_per_day=-0.0025), AMICABLE)


@HELD_OUT.add("split")
def meek_neighbour_and_batches(gain: float, rng: Random) -> Plan:
    """Three at a time, with pauses. The other project's short tasks take less than their share."""
    name = "de_modfit_71_bundle5_3s_south_pt2_2_1651669798_{}_0"
    short_tasks = like_tasks(rng, MILKYWAY, name, seconds=900)

    def meek(now: float) -> Task:
        return replace(short_tasks(now), appetite=0.7)

    source = work.taking_turns(upgraded(period_search(rng), gain, rng), meek, rng)
    return Plan([Device(source, slots=(3, 3), pauses=owner_at_the_desk(rng))], room(rng), ASTEROIDS)


@HELD_OUT.add("split")
def games_at_the_weekend(gain: float, rng: Random) -> Plan:
    """A game takes 35 % of the card for about seven hours a day, from Friday to Sunday.

    On other days a film sometimes takes 8 % of it in the evening. BOINC runs on through both.
    """
    speed = room(rng)
    for day in range(DAYS):
        midnight = day * DAY
        if (day - FIRST_FRIDAY) % 7 < 3:
            start = midnight + rng.normal(16, 2) * HOUR
            slow_down(speed, [(start, midnight + 23.5 * HOUR)], 0.65)
        elif rng.random() < 0.5:
            slow_down(speed, [(midnight + 20 * HOUR, midnight + 22 * HOUR)], 0.92)
    return Plan([Device(upgraded(arecibo(rng), gain, rng))], speed)


@HELD_OUT.add("split", timeline=True)
def back_from_a_holiday(gain: float, rng: Random) -> Plan:
    """It is off for three to five days, until just before the change. Beams come and go."""
    back = CHANGE - rng.uniform(0, 6 * HOUR)
    holiday = (back - rng.uniform(3, 5) * DAY, back)
    card = Device(upgraded(perseus_beams(rng), gain, rng), slots=(4, 4), pauses=[holiday])
    return Plan([card], room(rng, sd=0.006, memory_days=2))


@HELD_OUT.add("split")
def cpu_project_slows_the_card(gain: float, rng: Random) -> Plan:
    """A CPU project has work for about half of the time, and the card is then 6 % slower."""
    opn = like_tasks(rng, WCG, "OPN1_0128917_{}_0", seconds=6000, sd=0.08)
    cpu = processor(lambda now: replace(opn(now), cpu_share=0.99))
    cpu.droughts, cpu.trickle_s = random_spells(rng, 1.5 * DAY, 1.5 * DAY), 1000 * DAY
    speed = room(rng)
    for hour in range(len(speed)):
        is_idle, _ = spell_at(cpu.droughts, hour * HOUR)
        if not is_idle:
            speed[hour] *= 0.94
    return Plan([Device(upgraded(work.gw_bands(rng), gain, rng)), cpu], speed)


@HELD_OUT.add("split")
def twin_cards_and_a_later_driver(gain: float, rng: Random) -> Plan:
    """Two cards of one model, the upper 5 % slower. Days after the change, a driver costs 12 %."""
    tasks = like_tasks(rng, EINSTEIN, "M22_1_lband_cfbf00007_dms_20_{}_0", seconds=4200)
    source = upgraded(tasks, gain, rng)
    speed = room(rng)
    slow_down(speed, [(CHANGE + rng.uniform(4, 7) * DAY, END)], 0.88)
    return Plan([Device(source), Device(source, speed=0.95)], speed)


@HELD_OUT.add("version")
def new_version_mends_failures(gain: float, rng: Random) -> Plan:
    """Of the old version's tasks 12 % die late, and 6 % of the rest are invalid. The room warms."""
    failing, invalid = 0.12, 0.06
    versions = upgraded(arecibo(rng), gain, rng)

    def source(now: float) -> Task:
        task = versions(now)
        if task.is_new:
            task.effort /= work.good_share(failing, invalid)
        elif rng.random() < failing:
            task.fails_at = rng.uniform(*work.LATE_DEATH)
        else:
            task.is_invalid = rng.random() < invalid
        return task

    return Plan([Device(source)], room(rng, loss_per_day=0.001))


@HELD_OUT.add("version")
def withdrawn_and_a_broken_batch(gain: float, rng: Random) -> Plan:
    """The new version is out for three days, withdrawn for four, and then out again.

    At some time, for two days, half of all workunits are broken, and fail within seconds.
    """
    broken_from = rng.uniform(0, END - 2 * DAY)

    def new_share(now: float) -> float:
        return float(6 * DAY <= now < 9 * DAY or now >= 13 * DAY)

    versions = upgraded(perseus_beams(rng), gain, rng, new_share)

    def source(now: float) -> Task:
        task = versions(now)
        if broken_from <= now < broken_from + 2 * DAY and rng.random() < 0.5:
            task.fails_at = rng.uniform(0.001, 0.003)
        return task

    return Plan([Device(source)], room(rng, sd=0.012, memory_days=3))


@HELD_OUT.add("split", timeline=True)
def short_and_long_runs(gain: float, rng: Random) -> Plan:
    """Two researchers' tasks, one 3.5 times as long, in a mix that swings. Work is often scarce."""
    long_share = (1 / (1 + np.exp(wander(rng, 1.5, 4)))).tolist()

    def source(now: float) -> Task:
        name, seconds = "e4s7_{}-ADRIA_KIXcMyb_bandit-0-2-RND4417_0", 1500
        if rng.random() < long_share[int(now // HOUR)]:
            name, seconds = "e9s2_{}-GERARD_pocket_discovery-1-2-RND0731_0", 5250
        return Task(GPUGRID, name, seconds * scatter(rng, 0.03), flops=5e15, credit=15 * seconds)

    card = Device(upgraded(source, gain, rng), trickle_s=1.5 * HOUR)
    card.droughts = random_spells(rng, DAY, 8 * HOUR)
    return Plan([card], room(rng), GPUGRID)


@HELD_OUT.add("concurrency")
def three_to_two_on_a_tariff(gain: float, rng: Random) -> Plan:
    """Fewer at a time, while beams change. By day a lower power limit costs 15 % of the speed."""
    at_three = usual_gpu_curve(3)
    throughput = {1: 1.0, 2: at_three * (1 + gain), 3: at_three}
    card = Device(perseus_beams(rng), slots=(3, 2), throughput=lambda running: throughput[running])
    speed = room(rng)
    slow_down(speed, [(day * DAY + 7 * HOUR, day * DAY + 21 * HOUR) for day in range(DAYS)], 0.85)
    return Plan([card], speed)
