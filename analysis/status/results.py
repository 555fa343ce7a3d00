"""The result of `status`, and the `CardCheck` that `render` words as each `CardStatus`."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from functools import cached_property

from ...util.result import Result
from ..timeline.results import Attribution


class Health(StrEnum):
    """A card's state, worst first."""

    SILENT = "silent"
    FAILING = "failing"
    INVALID = "invalid"
    SLOW = "slow"
    STUCK = "stuck"
    OK = "ok"

    __repr__ = str.__repr__  # results show the plain string


class SilenceReason(StrEnum):
    """Why a card has finished nothing lately."""

    STOPPED = "stopped"
    NOT_IMPORTED = "not imported"
    UNKNOWN = "unknown"

    __repr__ = str.__repr__


@dataclass(frozen=True)
class LossRun:
    """The tasks that a card has lost since it began to lose more than usual."""

    since: datetime
    lost: int


@dataclass(frozen=True)
class CardStatus:
    """One card, or one host's CPU work. The last day is the 24 hours before the check."""

    host: str
    gpu: str | None  # None for CPU work, and where no file names the card
    state: Health
    last_seen: datetime  # when it last finished a task
    message: str
    name: str  # such as "RTX 3060 (device 1)" or "CPU"
    resource: str | None
    gpu_index: int | None
    pci_address: str | None
    tasks_last_day: int
    tasks_usual_day: float | None
    speed: float | None  # on like work: 0.8 is 20 % less than usual
    errors: int | None  # of the last day; None where no source would show any
    invalid: int | None
    since: datetime | None  # when the trouble began
    silence: SilenceReason | None
    also: list[Health]  # further states that hold
    version_speed: float | None = None  # of an app's new version, if clearly less than the old's
    has_longer_work: bool = False  # its tasks got longer, and so did its wingmen's
    hours_last_day: float | None = None  # the run times of the tasks that ended, summed
    hours_usual_day: float | None = None
    error_run: LossRun | None = None  # these two: while it is failing, or returning invalid results
    invalid_run: LossRun | None = None


class Stuck(StrEnum):
    """Why a running task seems stuck."""

    STALLED = "stalled"  # its progress has stopped
    OVERDUE = "overdue"  # it has run far longer than its like

    __repr__ = str.__repr__


class Basis(StrEnum):
    """What a task's time left is from."""

    HISTORY = "history"
    BOINC = "boinc"

    __repr__ = str.__repr__


@dataclass(frozen=True, kw_only=True)
class RunningTask:
    """A task that has started and not ended."""

    host: str
    name: str
    project: str | None
    app: str | None
    app_title: str | None
    version: str | None
    resource: str
    gpu: str | None
    gpu_index: int | None  # None where the host has one card of its make
    card: str = ""  # such as "RTX 3060 (device 1)" or "CPU"
    is_running: bool  # and not suspended, or waiting for its turn
    elapsed_s: float
    fraction_done: float | None
    left_s: float | None
    left_basis: Basis | None
    usual_s: float | None  # the median of its like
    standstill_s: float  # its run time since its progress last changed
    stuck: Stuck | None
    message: str = ""


@dataclass(frozen=True)
class RunningHost:
    """A computer that is being recorded."""

    host: str
    seen_at: datetime
    queued: int  # tasks that have not started
    tasks: list[RunningTask]


@dataclass(frozen=True)
class Running(Result[RunningTask]):
    """The tasks in hand on the computers that are being recorded."""

    headline: str
    hosts: list[RunningHost]

    def _items(self) -> list[RunningTask]:
        return [task for host in self.hosts for task in host.tasks]


@dataclass(frozen=True)
class Status(Result[CardStatus]):
    """The result of `status`."""

    cards: list[CardStatus]  # worst first
    headline: str
    at: datetime
    last_news: datetime | None  # the farm's newest task
    out_of_date: bool  # nothing is known of any host's present
    all_ok: bool
    notes: list[str] = field(default_factory=list)
    stuck: list[RunningTask] = field(default_factory=list)
    brief_notes: list[str] = field(default_factory=list, repr=False)  # shown without --details

    def _items(self) -> list[CardStatus]:
        return self.cards


# The checks' outcomes, before they are worded. Times are Unix seconds.


@dataclass(frozen=True)
class CardId:
    """Identifies a card, or a host's CPU work."""

    host: str
    resource: str | None
    gpu: str | None = None
    gpu_index: int | None = None
    pci_address: str | None = None
    has_twin: bool = False  # the host has another card of its name
    like_cards: int = 1  # how many it represents, where tasks don't say which they ran on


class Sign(StrEnum):
    """Evidence that a card has really stopped, and that its files are not just old."""

    OTHER_WORK = "other work"  # the host has finished tasks on something else
    ABORTING = "aborting"  # the host still reports tasks, but as aborted
    CLIENT_SEEN = "client seen"
    GPU_MISSING = "gpu missing"
    UNREACHABLE = "unreachable"  # `watch` asked, and got no answer


@dataclass(frozen=True)
class Silence:
    """A card has finished no task for longer than its schedule explains."""

    since: float
    due_at: float  # when it became longer than the card's schedule explains
    why: SilenceReason
    others_are_active: bool
    sign: Sign | None = None
    known_at: float | None = None  # the time of that sign, or of the last import

    @property
    def is_stale_data(self) -> bool:
        """Whether it is as silent as the whole farm, with no sign that it stopped."""
        return self.why is not SilenceReason.STOPPED and not self.others_are_active


@dataclass(frozen=True)
class Losses:
    """A current run of errors, or of invalid results."""

    state: Health
    since: float
    lost: int
    tasks: int
    usual: float | None  # the share that it used to lose; None with no record before
    app: str | None  # if the card's other apps are unaffected
    new_version: bool = False  # they began with it
    were_late: bool = False  # most of the invalid results only missed their deadline


@dataclass(frozen=True)
class Slowness:
    """A card is slower than usual on comparable work."""

    since: float
    speed: float
    tasks: int
    app: str | None  # if the card's other apps are as fast as ever
    new_driver: bool
    new_link: bool
    at_a_time: tuple[int, int] | None = None  # before and since, if it is slow for running fewer
    is_gradual: bool = False
    series_known: bool = True  # if not, the tasks may have grown
    wingmen: Attribution | None = None


@dataclass(frozen=True)
class SlowerApp:
    """A new version does less work than the one before. That is no fault of the card's."""

    app: str
    since: float
    speed: float


Trouble = Silence | Losses | Slowness


def state_of(trouble: Trouble) -> Health:
    """Return the state that a trouble puts a card in."""
    if isinstance(trouble, Losses):
        return trouble.state
    return Health.SILENT if isinstance(trouble, Silence) else Health.SLOW


@dataclass(frozen=True)
class CardCheck:
    """The outcome of checking one card."""

    card: CardId
    last_seen: float
    troubles: list[Trouble]  # worst first
    is_resting: bool  # it has finished nothing lately, as is usual at this time of the week
    tasks_last_day: int
    tasks_usual_day: float | None
    hours_last_day: float | None
    hours_usual_day: float | None
    speed: float | None
    errors: int | None
    invalid: int | None
    slower_app: SlowerApp | None = None
    longer_work: Slowness | None = None  # no fault, since wingmen slowed down with it

    @property
    def state(self) -> Health:
        """The state from its worst trouble."""
        return state_of(self.troubles[0]) if self.troubles else Health.OK

    @property
    def silence(self) -> Silence | None:
        """Its silence, if that is one of its troubles."""
        return next((each for each in self.troubles if isinstance(each, Silence)), None)


@dataclass(frozen=True)
class RetiredCard:
    """A card that was replaced, or has long been out of use."""

    card: CardId
    last_seen: float
    was_replaced: bool


@dataclass(frozen=True)
class FarmCheck:
    """The outcome of checking every card, before it is worded."""

    at: float
    cards: list[CardCheck]  # worst first
    retired: list[RetiredCard]
    last_news: float | None
    out_of_date: bool
    app_titles: dict[str, str]  # BOINC's user_friendly_name of each app
    stuck: list[RunningTask] = field(default_factory=list)

    @cached_property
    def last_of_silent_hosts(self) -> dict[str, CardCheck]:
        """For each host with several cards, all silent, the card that worked last."""
        by_host = defaultdict(list)
        for each in self.cards:
            by_host[each.card.host].append(each)
        return {
            host: max(own, key=lambda each: each.last_seen)
            for host, own in by_host.items()
            if len(own) > 1 and all(each.state is Health.SILENT for each in own)
        }

    def is_reported_with_its_host(self, card: CardCheck) -> bool:
        """Whether this card's silence is covered by one report for its whole host."""
        return self.last_of_silent_hosts.get(card.card.host, card) is not card
