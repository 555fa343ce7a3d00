"""The result types of `compare`. `render` writes their sentences."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any

from ...data.factors import Factor
from ...util.result import MultiChartResult
from ..cohorts.arrivals import Arrival
from ..cohorts.cohort import Cohort
from ..cohorts.side import LostTasks, Side
from ..cohorts.work import WorkFacts
from ..stats.change import Change, Variance, Verdict
from ..stats.thresholds import MARGIN
from .window import Window

# What cards can be ranked by: work a day, per kWh, or for their price.
RANKINGS = ("work", "kwh", "price")


class Confounder(StrEnum):
    """Confounders other than a changed factor, whose name is in the table of factors."""

    WORK = "work"
    THREADS = "number of threads"
    CARDS_AT_WORK = "number of tasks on the host"
    DEVICE = "kind of device"
    SHORT_SESSIONS = "hours of running"
    CONCURRENCY = "concurrency"
    UNSEEN_FAILURES = "unseen failures"
    AS_POSTED = "what its post names"
    RESTART = "restart"  # the card or its driver may have changed then
    LATE_STEP = "late step"
    MIXED_VERSIONS = "mixed versions"

    __repr__ = str.__repr__  # results show it as the plain string


@dataclass(frozen=True)
class VerdictDetails:
    """How the verdict on one pair was reached."""

    window: Window
    work: WorkFacts | None = None  # None where a side has no timed task, or several hosts
    followed: bool = False  # one side came after the other, or may have
    limited_by_drift: bool = False  # so more tasks would settle little
    needs_more_days: bool = False  # few tasks, but day-to-day variation outweighs their scatter
    limited_by_clock: bool = False  # tasks are too short for the client's clock
    interval_cutoff_at: float | None = (
        None  # the interval is that of the tasks that had ended by then
    )
    plain_speedup: float | None = None  # from the plain means, where the model's differs
    spans_failures: bool = False  # those of published rows, whose run times are unknown


@dataclass(frozen=True)
class HungTask:
    """A task that took far longer than all comparable tasks."""

    name: str | None
    host: str
    side: str  # its label
    elapsed_s: float
    finished_at: datetime | None


@dataclass(frozen=True)
class Pool:
    """A pooled group. It counts all of its hosts, also those that give no change to pool."""

    by: str  # gpu, architecture, vendor, os or driver; several are joined by commas
    group: str  # such as "Ampere, Linux"
    hosts: int
    failing_hosts: int  # none of their candidate's tasks succeeded
    confounded_hosts: int
    metered_hosts: int  # energy is known on both sides
    least: float | None  # of the hosts' own speed-ups
    most: float | None
    tasks: int  # from here on: of the candidate
    failed: int
    failures_seen: bool
    invalid: int
    validated: int  # the tasks whose validation is settled
    error_rate_before: float | None = None  # on the hosts that tried the candidate
    error_rate_after: float | None = None
    invalid_rate_before: float | None = None  # among the tasks whose validation is settled
    invalid_rate_after: float | None = None
    failures_rose: bool = False  # beyond chance. The verdict is then never `faster` or `same`
    control_hosts: int | None = None  # in a whole project's fit: those that kept an older version
    levels: dict[str, str] = field(default_factory=dict, repr=False)  # `group`, for each of `by`
    failing_tasks: int = field(default=0, repr=False)  # those of `failing_hosts`
    began_at: float | None = field(default=None, repr=False)  # a project's first candidate task
    lost_tasks: tuple[LostTasks, ...] = field(default=(), repr=False, compare=False)


@dataclass(frozen=True)
class BenchOffer:
    """The arguments of `bench` that would settle a comparison. Needless ones are None."""

    app: str
    versions: tuple[str, str]  # the baseline first
    project: str | None = None
    gpu: str | None = None
    data_dir: str | None = None


@dataclass(frozen=True)
class Comparison:
    """The verdict on one candidate against its baseline."""

    setup: dict[str, Any]
    factor: str
    baseline: Side
    candidate: Side
    speedup: float | None  # the candidate's good work a day over the baseline's
    low: float | None
    high: float | None
    verdict: Verdict
    headline: str = ""
    notes: list[str] = field(default_factory=list)
    elapsed_change: Change | None = None
    cpu_change: Change | None = None
    confounded_with: list[str] = field(default_factory=list)
    more_tasks_needed: int | None = None
    hosts_disagree: bool | None = None  # None unless it is pooled
    margin: float = MARGIN
    variance: Variance | None = field(default=None, repr=False, compare=False)
    speed_change: Change | None = None  # `speedup`, if no task had failed or been invalid
    changed_at: datetime | None = None  # where one side followed the other
    verdict_details: VerdictDetails | None = field(
        default=None, repr=False, compare=False
    )  # None if pooled
    host_speedups: list[float] = field(default_factory=list, repr=False)  # if pooled
    # Each side's level of the factor, where it has just one.
    levels: tuple[Any, Any] = field(default=(None, None), repr=False, compare=False)
    published: bool = False  # it is based, at least in part, on summary rows and not on tasks
    published_hosts: int = field(default=0, repr=False)  # if pooled
    energy_change: Change | None = None  # in good work per kWh
    shared: bool = False  # it is based, at least in part, on other people's shared files
    pool: Pool | None = None
    small: bool = False  # it is unsure, but the change is at most a few per cent
    final: bool = False  # it is unsure, and more tasks would not settle it
    hung_tasks: list[HungTask] = field(default_factory=list)  # they are not in `speedup`
    speedup_with_hung_tasks: float | None = None
    paired_workunits: int = 0  # the figure rests on so many workunits that both sides ran
    of_run_time: bool = False  # concurrency is unknown, so `speedup` is of run times alone
    of_wingmen: bool = False  # the candidate is the wingmen that have one model of card
    # Of an app's newest version, where a client's files list it.
    arrival: Arrival | None = field(default=None, repr=False, compare=False)
    bench: BenchOffer | None = None  # it is not settled, and both programs are at hand

    @property
    def only_fails(self) -> bool:
        """Whether the candidate has failed or invalid tasks, and no good one."""
        return self.speedup is None and bool(self.candidate.bad) and not self.candidate.n

    @property
    def hung_tasks_matter(self) -> bool:
        """Whether their time would move the figure by half of the margin."""
        if not (self.speedup and self.speedup_with_hung_tasks):
            return False
        return abs(self.speedup_with_hung_tasks / self.speedup - 1) > self.margin / 2

    @property
    def could_be_benchmarked(self) -> bool:
        """Whether it is an open verdict on two versions, from one of the user's own computers."""
        is_own = not (self.is_pooled or self.published or self.shared)
        return self.factor == Factor.VERSION and self.verdict in ("unsure", "confounded") and is_own

    @property
    def is_pooled(self) -> bool:
        """Whether it combines several hosts' comparisons."""
        return self.hosts_disagree is not None

    @property
    def change(self) -> Change | None:
        """The speedup with its interval, or None if there is none."""
        return None if self.speedup is None else Change(self.speedup, self.low, self.high)

    @property
    def latest(self) -> float:
        """When the change was made or, failing that, when the later side began."""
        if self.changed_at:
            return self.changed_at.timestamp()
        sides = self.baseline.timings, self.candidate.timings
        return max((float(side.at[0]) for side in sides if len(side)), default=0)


@dataclass(frozen=True)
class Rank:
    """One card model's row in the ranking for an app."""

    app: str
    gpu: str
    version: str | None
    hosts: int
    n: int
    tasks_per_day: float
    tasks_per_kwh: float | None
    published: bool = False  # some of its hosts are known only by summary rows
    project: str | None = None
    failed: int = 0
    invalid: int = 0
    failures_seen: bool = True
    concurrency: int | None = None  # these two: None unless its hosts agree
    power_limit_w: float | None = None
    work_per: str = "card"
    shared: bool = False  # some of its hosts are from other people's shared files
    own_hosts: int = 0
    own_tasks_per_day: float | None = None
    common_version: str | None = None  # what the app's cards are ranked on, if they have run it
    at_todays_settings: bool = True
    hosts_on_other_versions: int = 0  # they are not in its figures
    comparable: bool = True  # false if its concurrency is unknown and other hosts are ranked
    since: datetime | None = None  # its speed changed then, and only later tasks count
    price: float | None = None  # the median of those given for the model
    tasks_per_price: float | None = None  # tasks a day for each unit of money
    paired_workunits: int = 0  # its figures are for the work of the card that it shares these with
    ranked_by: str = "work"
    lost_tasks: tuple[LostTasks, ...] = field(default=(), repr=False, compare=False)

    @property
    def figure(self) -> float | None:
        """The figure that it is ranked by, if that is known."""
        figures = self.tasks_per_day, self.tasks_per_kwh, self.tasks_per_price
        return figures[RANKINGS.index(self.ranked_by)]


@dataclass(frozen=True)
class Question:
    """The options of `compare`, apart from its filters."""

    by: str = Factor.VERSION
    split: datetime | None = None
    pool: tuple[str, ...] = ()
    baseline: str | None = None
    margin: float = MARGIN
    all_tasks: bool = False  # include tasks beyond the previous and next steps in speed
    filtered: bool = False
    rank: str = "work"  # one of RANKINGS

    @property
    def is_default(self) -> bool:
        """Whether it asks only if the new app is faster."""
        return self.by == Factor.VERSION and not (self.split or self.pool or self.baseline)


@dataclass(frozen=True)
class Omissions:
    """Counts of what is in no comparison."""

    tasks_of_unknown_level: int = 0
    failures_of_unknown_level: int = 0
    tasks_with_no_like_setup: int = 0
    comparisons_not_poolable: int = 0
    keys_not_known: list[str] = field(default_factory=list)  # of --pool, for these cards:
    cards_not_pooled: list[str | None] = field(default_factory=list)
    failures_not_pooled: int = 0  # on those cards
    tasks_past_the_limit: int = 0  # there would have been too many comparisons
    most_pairs: int = 0  # that limit, for one app
    rows_with_no_match: int = 0  # from here on: of published figures
    rows_of_no_app: int = 0  # among those
    own_rows: int = 0
    undated_rows: int = 0


@dataclass(frozen=True)
class Comparisons(MultiChartResult[Comparison]):
    """All the comparisons that answer one question."""

    comparisons: list[Comparison]
    ranking: list[Rank] = field(default_factory=list)  # with --by gpu: the cards, the best first
    notes: list[str] = field(default_factory=list)
    hosts: dict[str, dict[str, Any]] = field(default_factory=dict, repr=False)
    question: Question = field(default=Question(), repr=False, compare=False)
    cohorts: list[Cohort] = field(default_factory=list, repr=False, compare=False)
    omissions: Omissions = field(default=Omissions(), repr=False, compare=False)
    app_titles: dict[tuple[str, str], str] = field(default_factory=dict, repr=False, compare=False)
    # Those of a whole project, which has no cohorts.
    versions: list[str] | None = field(default=None, repr=False, compare=False)

    def _items(self) -> list[Comparison]:
        return self.comparisons

    def __bool__(self) -> bool:
        return bool(self.comparisons)
