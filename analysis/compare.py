"""`compare`: every answer that the selected tasks give to one question."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from statistics import geometric_mean
from typing import TYPE_CHECKING, Any

from ..errors import CrunchbenchError
from . import pairing, pooling
from .cohort import Cohort, timed
from .comparison import Comparison, host_mean, judge
from .families import families
from .figures import count, day, listing
from .selection import Connection, Selection
from .setup import factors_of, label, noun
from .showing import Shown, host_descriptions
from .side import DAY, side_of
from .statistics import MARGIN

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SUPPLIED_BY = {
    "version": "Import the project's task list pages, leave `crunchbench watch` running, or state it: "
    "crunchbench note --from DATE version=1.52",
    "gpu": 'Leave `crunchbench watch` running, or state it: crunchbench note --from DATE gpu="GTX 1080"',
    "pcie": "Run `crunchbench probe` while the card is busy, or state it: crunchbench note --from DATE pcie=3x16",
    "concurrency": "Import the job log, or state it: crunchbench note --from DATE concurrency=2",
    "driver": "Import the event log, run `crunchbench probe`, or state it: crunchbench note --from DATE driver=560.81",
}


@dataclass(frozen=True)
class Rank:
    app: str
    gpu: str
    version: str | None
    hosts: int
    n: int
    tasks_per_day: float
    tasks_per_kwh: float | None


@dataclass(frozen=True)
class Comparisons(Shown):
    comparisons: list[Comparison]
    ranking: list[Rank] = field(default_factory=list)  # with --by gpu: the cards, most work first
    notes: list[str] = field(default_factory=list)
    hosts: dict[str, dict[str, Any]] = field(default_factory=dict, repr=False)

    def chart(
        self, path: str | Path | None = None, kind: str | None = None, caption: str = ""
    ) -> "Figure":
        """`kind` is times, forest, concurrency or link. With a path, it is saved as PNG, SVG or PDF."""
        from .charts import comparisons, style

        return style.saved(comparisons.draw(self.comparisons, kind, caption), path)

    def __iter__(self) -> Iterator[Comparison]:
        return iter(self.comparisons)

    def __len__(self) -> int:
        return len(self.comparisons)

    def __getitem__(self, at: int) -> Comparison:
        return self.comparisons[at]


def compare(
    db: Connection,
    selection: Selection,
    by: str = "version",
    split: datetime | None = None,
    pool: str | None = None,
    baseline: str | None = None,
    margin: float = MARGIN,
) -> Comparisons:
    if not 0 <= margin <= 0.5:
        raise CrunchbenchError("The margin must be between 0 and 50 %.")
    if pool and (pool not in pooling.KEYS or by in ("gpu", "host")):
        raise CrunchbenchError(
            "--pool takes gpu or architecture, and combines changes made within hosts. "
            "To rank cards over many hosts, use --by gpu alone."
        )
    return compare_families(
        db,
        families(db, selection, split.timestamp() if split else None),
        by,
        split,
        pool,
        baseline,
        margin,
        selection != Selection(),
    )


def compare_families(
    db: Connection,
    found: list[list[Cohort]],
    by: str,
    split: datetime | None = None,
    pool: str | None = None,
    baseline: str | None = None,
    margin: float = MARGIN,
    filtered: bool = False,
) -> Comparisons:
    cohorts = [cohort for family in found for cohort in family]
    ranking: list[Rank] = []
    pairs: list[pairing.Pair] = []
    mixed = set(
        db.execute(
            "SELECT host, vendor FROM gpus GROUP BY ALL HAVING count(DISTINCT name) > 1"
        ).fetchall()
    )
    mixed |= {(host, "gpu") for host, _ in mixed}
    if split is not None:
        pairs = [pair for family in found for pair in pairing.across_split(family, day(split))]
    elif by in ("gpu", "host"):
        apps = defaultdict(list)
        for cohort in cohorts:
            apps[cohort.setup.project, cohort.setup.app, cohort.setup.resource == "cpu"].append(
                cohort
            )
        for app in sorted(apps):
            pairs += pairing.across_machines(apps[app], by, baseline)
            ranking += _ranked(apps[app]) if by == "gpu" else []
    else:
        for family in found:
            pairs += pairing.within_host(
                family, by, baseline, (family[0].setup.host, family[0].setup.resource) in mixed
            )
    several_hosts = len(pairing.known(cohorts, "host")) > 1
    links = Counter(
        card
        for card, _ in {
            ((c.setup.host, c.setup.gpu), c.setup.level("pcie"))
            for c in cohorts
            if c.setup.level("pcie")
        }
    )
    comparisons = []
    for pair in pairs:
        card = pair.baseline[0].setup
        pair.mixed_cards = (card.host, card.resource) in mixed
        naming = ["host"] * several_hosts + ["pcie"] * (links[card.host, card.gpu] > 1)
        comparisons.append(judge(pair, margin, naming))
    notes = []
    if not comparisons:
        notes = [_why_nothing(cohorts, by, split, baseline, filtered)]
    elif pool:
        comparisons, notes = pooling.pooled(comparisons, pool)
    elif split is None:
        apps_compared = {(each.setup["project"], each.setup["app"]) for each in comparisons}
        unknown = [
            c
            for c in cohorts
            if c.setup.level(by) is None and (c.setup.project, c.setup.app) in apps_compared
        ]
        unknown = [
            cohort for cohort in unknown if by == "version" or cohort.setup.resource != "cpu"
        ]
        left = {
            "task": timed(unknown),
            "failure": sum(cohort.others["failed"] for cohort in unknown),
        }
        if any(left.values()):
            tally = listing([count(number, what) for what, number in left.items() if number])
            notes.append(f"Not compared, since their {noun(by)} is unknown: {tally}.")
        paired = {id(cohort) for pair in pairs for cohort in pair.cohorts}
        compared = [family for family in found if any(id(cohort) in paired for cohort in family)]
        if unlike := timed(
            c for family in compared for c in family if id(c) not in paired and c.setup.level(by)
        ):
            notes.append(
                f"Not compared, since the other side has no setup like theirs: {count(unlike, 'task')}."
            )
    return Comparisons(
        comparisons,
        ranking,
        notes,
        host_descriptions(db, [each.setup["host"] for each in comparisons]),
    )


def _ranked(cohorts: list[Cohort]) -> list[Rank]:
    models = defaultdict(list)
    for cohort in pairing.representatives(cohorts):
        if cohort.setup.gpu:
            models[cohort.setup.gpu].append(cohort)
    ranks = []
    for model, own in models.items():
        hosts = [
            side_of(host, [c for c in own if c.setup.host == host])
            for host in pairing.known(own, "host")
        ]
        thrift = [side.tasks_per_kwh for side in hosts if side.tasks_per_kwh]
        version = (
            listing(sorted({cohort.setup.version for cohort in own if cohort.setup.version}))
            or None
        )
        per_kwh = geometric_mean(sorted(thrift)) if thrift else None
        ranks.append(
            Rank(
                own[0].setup.app,
                model,
                version,
                len(hosts),
                timed(own),
                DAY / host_mean(own)[0],
                per_kwh,
            )
        )
    return sorted(ranks, key=lambda rank: -rank.tasks_per_day)


def _why_nothing(
    cohorts: list[Cohort], by: str, split: datetime | None, baseline: str | None, filtered: bool
) -> str:
    if not timed(cohorts):
        if untimed := sum(cohort.others["untimed"] for cohort in cohorts):
            return (
                f"Nothing to compare: {count(untimed, 'task')} ended, but none is known to have succeeded in a known "
                "time. The job log says both: import it, or the whole BOINC data directory."
            )
        if filtered:
            return "No finished task fits these filters. `crunchbench summary` shows the hosts, apps and cards there are."
        if split is not None:
            return "Nothing to compare: there are no finished tasks with dates. Run `crunchbench import` first."
        return (
            "Nothing to compare: there are no finished tasks yet. Run `crunchbench import` first."
        )
    if split is not None:
        first, last = min(c.first for c in cohorts), max(c.last for c in cohorts)
        return (
            f"Nothing to compare: no app has finished tasks both before and after {day(split)} on one host. "
            f"The tasks run from {day(first)} to {day(last)}."
        )
    levels = sorted({label(by, level) for level in pairing.known(cohorts, by)})
    by_date = (
        "If you know when something changed, `crunchbench compare --split DATE` needs nothing more."
    )
    if not levels:
        how = _SUPPLIED_BY.get(by)
        if how is None:
            factors = listing(["host", *factors_of(cohort.setup for cohort in cohorts)])
            how = f"The factors are {factors}. To add one: crunchbench note --from DATE {by}=VALUE"
        return f"Nothing to compare: no task's {noun(by)} is known. {how}. {by_date}"
    shown = listing(levels if len(levels) < 8 else [*levels[:6], "others"])
    if baseline and pairing.named_level(by, list(pairing.known(cohorts, by)), baseline) is None:
        return f"Nothing to compare: no {noun(by)} is called {baseline!r}. There is {shown}."
    where = "" if by in ("gpu", "host") else " on one host"
    unknown = timed(cohort for cohort in cohorts if cohort.setup.level(by) is None)
    gap = (
        f" It is unknown for {count(unknown, 'task')}. {_SUPPLIED_BY.get(by, 'Add a note for them')}."
        if unknown
        else ""
    )
    return f"Nothing to compare: no app has tasks of more than one {noun(by)}{where} (known: {shown}).{gap} {by_date}"
