"""Sorting cohorts into families whose members can be compared."""

import re
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np

from .cohort import Cohort, distance
from .concurrency import settled
from .loading import load
from .selection import Connection, Selection
from .setup import Setup, factors_of, sole


def families(
    db: Connection, selection: Selection, split: float | None = None
) -> list[list[Cohort]]:
    """The cohorts, grouped by what is never mixed: host, project, app, and CPU or make of GPU."""
    by_app = defaultdict(list)
    for cohort in load(db, selection, split):
        by_app[cohort.setup.host, cohort.setup.project, cohort.setup.app].append(cohort)
    found = defaultdict(list)
    for app, cohorts in sorted(by_app.items()):
        _complete(cohorts)
        for cohort in cohorts:
            found[*app, cohort.setup.resource].append(cohort)
    return [
        cohorts
        for family in found.values()
        if (cohorts := _with_failures_attached(settled(family)))
    ]


def _bare(label: str) -> str:
    return "".join(label.lower().split())


def _complete(cohorts: list[Cohort]) -> None:
    """Where a fact is known in part and only one whole fits, it is that one."""
    setups = {cohort.setup for cohort in cohorts}
    resources = {setup.resource for setup in setups} - {None}
    vendor = sole(resources - {"cpu", "gpu"}, "gpu")
    whole: dict[Setup, Setup] = {}
    spellings: dict[tuple[str, str], str] = {}
    for setup in sorted(setups, key=repr):
        resource = setup.resource or sole(vendor if each != "cpu" else each for each in resources)
        new = replace(setup, resource=vendor if resource == "gpu" else resource)
        alike = [
            other for other in setups if other.resource in (new.resource, setup.resource, "gpu")
        ]
        if new.plan_class is None and new.resource != "cpu":
            new = replace(
                new,
                plan_class=sole(
                    other.plan_class for other in alike if other.version == new.version
                ),
            )
        if new.pcie_gen is None and new.pcie_width:
            new = replace(
                new,
                pcie_gen=sole(
                    other.pcie_gen for other in alike if other.pcie_width == new.pcie_width
                ),
            )
        if new.pcie_width is None and new.pcie_gen:
            new = replace(
                new,
                pcie_width=sole(
                    other.pcie_width for other in alike if other.pcie_gen == new.pcie_gen
                ),
            )
        # BOINC's 550.54 is nvidia-smi's 550.54.14.
        fuller = sole(
            other.driver for other in alike if (other.driver or "").startswith(f"{new.driver}.")
        )
        # A spreadsheet shows 531.60 as 531.6.
        fuller = fuller or sole(other.driver for other in alike if other.driver == f"{new.driver}0")
        if new.plan_class:
            new = replace(
                new, plan_class=spellings.setdefault(("", new.plan_class.lower()), new.plan_class)
            )
        labels = tuple(
            (key, spellings.setdefault((key, _bare(value)), value)) for key, value in new.labels
        )
        whole[setup] = replace(new, driver=fuller or new.driver, labels=labels)
    for cohort in cohorts:
        cohort.setup = whole[cohort.setup]
        watts = re.fullmatch(
            r"(\d{1,4}(?:\.\d+)?) ?[wW]", dict(cohort.setup.labels).get("power", "")
        )
        if watts and np.isnan((timings := cohort.timings).energy).all():
            energy = float(watts[1]) * timings.elapsed / 3600 / timings.concurrency
            cohort.timings = replace(timings, energy=energy)


def _with_failures_attached(family: list[Cohort]) -> list[Cohort]:
    """A task that failed at once has no card or concurrency on record, so it joins the nearest setup that fits."""
    homes = [cohort for cohort in family if len(cohort.timings)]
    factors = [
        factor
        for factor in factors_of(cohort.setup for cohort in family)
        if factor != "concurrency"
    ]
    fitting: dict[tuple[Setup, int], list[Cohort]] = {}
    homeless: dict[tuple[Setup, int], Cohort] = {}
    for stray in family:
        if len(stray.timings):
            continue
        key = stray.setup, stray.period
        if key not in fitting:
            fitting[key] = [
                home
                for home in homes
                if home.period == stray.period
                and stray.setup.version in (None, home.setup.version)
                and all(
                    None in (pair := (stray.setup.level(f), home.setup.level(f)))
                    or pair[0] == pair[1]
                    for f in factors
                )
            ]
        # Without a version, a failure is pinned on a version only if it fell among that version's tasks.
        is_mixed = bool(stray.others["left_out"])
        stated = not stray.basis and stray.setup.concurrency
        options = [
            home
            for home in fitting[key]
            if home.setup.version == stray.setup.version
            or is_mixed
            or (stray.first and not distance(home, stray))
            if is_mixed or not stated or home.setup.concurrency in (stated, None)
        ]
        home = min(
            options,
            key=lambda home: (
                home.setup.version != stray.setup.version,
                bool(stated) and home.setup.concurrency != stated,
                distance(home, stray),
                -len(home.timings),
            ),
            default=None,
        )
        if home is None:
            setup = replace(stray.setup, concurrency=stated or None)
            home = homeless.setdefault(
                (setup, stray.period), replace(stray, setup=setup, others=Counter())
            )
        home.others.update(stray.others)
    return homes + [
        cohort
        for cohort in homeless.values()
        if (+cohort.others).keys() - {"unfinished", "left_out"}
    ]
