"""Hard but ordinary things that happen to a volunteer's computer while something is changed."""

from dataclasses import replace

from . import work
from .machine import (
    CHANGE,
    DAY,
    END,
    HOUR,
    Device,
    Random,
    Source,
    Task,
    processor,
    usual_gpu_curve,
)
from .room import merged, nights, owner_at_the_desk, random_spells, room, slow_down
from .simulation import Catalogue, Plan
from .work import MILKYWAY, PRIMEGRID, WCG, brp7, taking_turns, upgraded

SCENARIOS = Catalogue()


@SCENARIOS.add("split", timeline=True)
def steady(gain: float, rng: Random) -> Plan:
    return Plan([Device(upgraded(brp7(rng), gain, rng))], room(rng))


@SCENARIOS.add("split", timeline=True)
def two_projects(gain: float, rng: Random) -> Plan:
    """PrimeGrid takes some of the card's two slots, and shares it evenly."""
    source = taking_turns(upgraded(brp7(rng), gain, rng), work.genefer(rng), rng)
    return Plan([Device(source)], room(rng))


@SCENARIOS.add("split")
def two_projects_greedy(gain: float, rng: Random) -> Plan:
    """Beside an Einstein task, the PrimeGrid task takes 60 % of the card."""
    source = taking_turns(upgraded(brp7(rng), gain, rng), work.genefer(rng, appetite=1.5), rng)
    return Plan([Device(source)], room(rng))


@SCENARIOS.add("split", timeline=True)
def unlike_cards(gain: float, rng: Random) -> Plan:
    """One task each on two cards, one 2.2 times as fast as the other."""
    source = upgraded(brp7(rng, 4000), gain, rng)
    slow = Device(source, "NVIDIA GeForce GTX 1060 6GB", speed=0.45, slots=(1, 1))
    return Plan([Device(source, slots=(1, 1)), slow], room(rng))


@SCENARIOS.add("split")
def unlike_cards_one_drops(gain: float, rng: Random) -> Plan:
    """The slow card is missing for three days, at any time."""
    plan = unlike_cards(gain, rng)
    start = rng.uniform(0, END - 3 * DAY)
    slow = plan.devices[1]
    slow.droughts, slow.trickle_s = [(start, start + 3 * DAY)], 1000 * DAY
    return plan


@SCENARIOS.add("split", timeline=True)
def owner_pauses(gain: float, rng: Random) -> Plan:
    card = Device(upgraded(brp7(rng), gain, rng), pauses=owner_at_the_desk(rng))
    return Plan([card], room(rng))


@SCENARIOS.add("split", timeline=True)
def off_at_night(gain: float, rng: Random) -> Plan:
    card = Device(upgraded(brp7(rng), gain, rng), pauses=nights(rng, hours_on=13))
    return Plan([card], room(rng))


@SCENARIOS.add("split")
def off_at_night_long_tasks(gain: float, rng: Random) -> Plan:
    """Three at a time, five hours each. It runs eight hours a day, and pauses for its owner."""
    pauses = merged(nights(rng, hours_on=8) + owner_at_the_desk(rng))
    card = Device(upgraded(brp7(rng, 8000), gain, rng), slots=(3, 3), pauses=pauses)
    return Plan([card], room(rng))


@SCENARIOS.add("split", timeline=True)
def droughts(gain: float, rng: Random) -> Plan:
    """For a third of the time, in spells of a day and a half, a task comes every two hours."""
    dry = random_spells(rng, 3 * DAY, 1.5 * DAY)
    return Plan([Device(upgraded(brp7(rng), gain, rng), droughts=dry)], room(rng))


@SCENARIOS.add("split", timeline=True)
def gw_frequency(gain: float, rng: Random) -> Plan:
    return Plan([Device(upgraded(work.gw_bands(rng), gain, rng))], room(rng))


@SCENARIOS.add("split", timeline=True)
def brp_series(gain: float, rng: Random) -> Plan:
    return Plan([Device(upgraded(work.brp6_beams(rng), gain, rng))], room(rng))


@SCENARIOS.add("split", timeline=True)
def fgrp_series(gain: float, rng: Random) -> Plan:
    return Plan([Device(upgraded(work.fgrp_files(rng), gain, rng))], room(rng))


@SCENARIOS.add("split", timeline=True)
def primegrid_growth(gain: float, rng: Random) -> Plan:
    source = upgraded(work.genefer(rng, growth_per_day=0.003), gain, rng)
    return Plan([Device(source, slots=(1, 1))], room(rng), PRIMEGRID)


@SCENARIOS.add("split")
def bundles(gain: float, rng: Random) -> Plan:
    return Plan([Device(upgraded(work.separation_bundles(rng), gain, rng))], room(rng), MILKYWAY)


@SCENARIOS.add("split")
def long_tail(gain: float, rng: Random) -> Plan:
    return Plan([Device(upgraded(work.with_long_tail(brp7(rng), rng), gain, rng))], room(rng))


@SCENARIOS.add("split")
def outlier_bursts(gain: float, rng: Random) -> Plan:
    """About every four days, something else takes 60 % of the card for about four hours."""
    plan = steady(gain, rng)
    slow_down(plan.hourly_speed, random_spells(rng, 4 * DAY, 4 * HOUR), 0.4)
    return plan


@SCENARIOS.add("split")
def weather(gain: float, rng: Random) -> Plan:
    """A card at its thermal limit."""
    return replace(steady(gain, rng), hourly_speed=room(rng, sd=0.02, memory_days=5))


@SCENARIOS.add("split")
def summer(gain: float, rng: Random) -> Plan:
    return replace(steady(gain, rng), hourly_speed=room(rng, loss_per_day=0.002))


@SCENARIOS.add("split", timeline=True)
def cpu_16_threads(gain: float, rng: Random) -> Plan:
    return Plan([processor(upgraded(work.mcm(rng), gain, rng))], room(rng), WCG)


@SCENARIOS.add("split", timeline=True)
def cpu_two_projects(gain: float, rng: Random) -> Plan:
    source = taking_turns(upgraded(work.mcm(rng), gain, rng), work.llr_on_cpu(rng), rng)
    return Plan([processor(source)], room(rng), WCG)


@SCENARIOS.add("split")
def cpu_multithreaded(gain: float, rng: Random) -> Plan:
    """Four tasks of four threads become two of eight."""
    source = upgraded(work.nbody(rng, threads=(4, 8)), gain, rng)
    return Plan([processor(source)], room(rng), MILKYWAY)


@SCENARIOS.add("split")
def failures_unseen(gain: float, rng: Random) -> Plan:
    """15 % of the new version's tasks die late. The job log holds only successes."""
    return Plan([Device(upgraded(brp7(rng), gain, rng, failing=0.15))], room(rng))


@SCENARIOS.add("version")
def failures_listed(gain: float, rng: Random) -> Plan:
    """The same, with the failures and their run times in the table."""
    return failures_unseen(gain, rng)


@SCENARIOS.add("version")
def invalid_results(gain: float, rng: Random) -> Plan:
    """The project rejects 15 % of the new version's results."""
    return Plan([Device(upgraded(brp7(rng), gain, rng, invalid=0.15))], room(rng))


@SCENARIOS.add("split", timeline=True)
def slots_wait(gain: float, rng: Random) -> Plan:
    """After the change a free slot often waits for its download, so the other task runs alone."""
    waits = [(start, end) for start, end in random_spells(rng, 2 * HOUR, 1500) if start > CHANGE]
    card = Device(upgraded(brp7(rng), gain, rng), droughts=waits, trickle_s=10 * DAY)
    return Plan([card], room(rng))


@SCENARIOS.add("split")
def earlier_step(gain: float, rng: Random) -> Plan:
    """The card was swapped for a faster one a week before the change."""
    plan = steady(gain, rng)
    plan.hourly_speed[: 3 * 24] *= 0.55
    return plan


@SCENARIOS.add("split")
def flops_revised(gain: float, rng: Random) -> Plan:
    """With the new version the project lowers its operation count by a third.

    The work and the credit are as before.
    """
    usual = brp7(rng)

    def revised(now: float) -> Task:
        task = usual(now)
        if now >= CHANGE:
            task.flops /= 1.5
        return task

    return Plan([Device(upgraded(revised, gain, rng))], room(rng))


@SCENARIOS.add("version")
def queue_mixes_versions(gain: float, rng: Random) -> Plan:
    """The new version's share rises over four days, while the series change."""

    def new_share(now: float) -> float:
        return (now - CHANGE) / (4 * DAY) + 0.5

    return Plan([Device(upgraded(work.brp6_beams(rng), gain, rng, new_share))], room(rng))


@SCENARIOS.add("version")
def beta_at_random(gain: float, rng: Random) -> Plan:
    """Three tasks in ten are beta throughout, in changeable weather."""
    source = upgraded(brp7(rng), gain, rng, new_share=lambda now: 0.3)
    return Plan([Device(source)], room(rng, sd=0.02, memory_days=5))


@SCENARIOS.add("version")
def beta_greedy(gain: float, rng: Random) -> Plan:
    """Beside a stock task, the beta takes 55 % of the card. That moves work, and adds none."""
    source = upgraded(brp7(rng), gain, rng, new_share=lambda now: 0.3, appetite=55 / 45)
    return Plan([Device(source)], room(rng))


def more_at_a_time(source: Source, gain: float, slots: tuple[int, int]) -> Device:
    """A card that does 1 + gain times the work once it runs more than it did at first."""

    def throughput(running: int) -> float:
        if running <= slots[0]:
            return usual_gpu_curve(running)
        return usual_gpu_curve(slots[0]) * (1 + gain)

    return Device(source, slots=slots, throughput=throughput)


@SCENARIOS.add("concurrency")
def one_to_two(gain: float, rng: Random) -> Plan:
    return Plan([more_at_a_time(brp7(rng), gain, slots=(1, 2))], room(rng))


@SCENARIOS.add("concurrency")
def two_to_three_pauses(gain: float, rng: Random) -> Plan:
    card = more_at_a_time(brp7(rng), gain, slots=(2, 3))
    card.pauses = merged(nights(rng, hours_on=13) + owner_at_the_desk(rng))
    return Plan([card], room(rng))


@SCENARIOS.add("concurrency")
def two_to_three_droughts(gain: float, rng: Random) -> Plan:
    card = more_at_a_time(brp7(rng), gain, slots=(2, 3))
    card.droughts = random_spells(rng, 3 * DAY, 1.5 * DAY)
    return Plan([card], room(rng))


@SCENARIOS.add("concurrency")
def one_to_two_two_projects(gain: float, rng: Random) -> Plan:
    source = taking_turns(brp7(rng), work.genefer(rng), rng)
    return Plan([more_at_a_time(source, gain, slots=(1, 2))], room(rng))


@SCENARIOS.add("pcie")
def link_changes(gain: float, rng: Random) -> Plan:
    """The card moves to another slot, while the series change."""
    return brp_series(gain, rng)


@SCENARIOS.add("gpu")
def two_known_cards(gain: float, rng: Random) -> Plan:
    source = work.brp6_beams(rng)
    other = Device(source, "NVIDIA GeForce RTX 2070", speed=0.5 * (1 + gain), slots=(1, 1))
    return Plan([Device(source, speed=0.5, slots=(1, 1)), other], room(rng))


@SCENARIOS.add("picked")
def picked_from_timeline(gain: float, rng: Random) -> Plan:
    """The owner splits at the largest step that `timeline` shows."""
    return weather(gain, rng)


@SCENARIOS.add("farm")
def farm_host(gain: float, rng: Random) -> Plan:
    """One of several hosts in a house, which all get the new version on one day."""
    card = Device(upgraded(brp7(rng, 12_000), gain, rng), slots=(1, 1))
    return Plan([card], room(rng, sd=0.01, memory_days=3))
