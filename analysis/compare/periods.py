"""Before against after, whatever changed: at a user's date, or at a card's latest step in speed."""

from collections.abc import Iterator

import numpy as np

from ..cohorts.card_lines import card_lines
from ..cohorts.cohort import Cohort, known, timed, timings_of
from ..cohorts.families import Family
from ..cohorts.history import steps_at_an_end
from ..render.figures import day
from .matching import unknown_is_alike
from .pair import PERIOD, Pair


def across_split(family: Family, date: str) -> Iterator[Pair]:
    """For each card that ran in both periods, and then for the rest together."""
    before, after = ([each for each in family if each.period == period] for period in (0, 1))
    several = len(known(family, "gpu")) > 1
    if not several and unknown_is_alike(before, "gpu") and unknown_is_alike(after, "gpu"):
        cards = set()
    else:
        cards = known(before, "gpu") & known(after, "gpu")

    def of_card(side: list[Cohort], card: str | None) -> list[Cohort]:
        if card is None:
            return [cohort for cohort in side if cohort.setup.gpu not in cards]
        return [cohort for cohort in side if cohort.setup.gpu == card]

    for card in (*sorted(cards), None):
        old, new = of_card(before, card), of_card(after, card)
        if timed(old) and new:
            yield Pair(PERIOD, old, new, _labels(date))


def across_latest_step(family: Family) -> Iterator[Pair]:
    for line in card_lines(family):
        tasks, steps = steps_at_an_end(timings_of(line), latest=True)
        if not steps.of_speed:
            continue
        at = float(tasks.at[max(steps.of_speed)])
        old, new = (_between(line, *ends) for ends in ((-np.inf, at), (at, np.inf)))
        yield Pair(PERIOD, old, new, _labels(day(at)), is_latest_step=True)


def _between(cohorts: list[Cohort], since: float, until: float) -> list[Cohort]:
    parts = (cohort.between(since, until) for cohort in cohorts)
    return [part for part in parts if len(part.timings) or len(part.untimed)]


def _labels(date: str) -> tuple[str, str]:
    return f"before {date}", f"after {date}"
