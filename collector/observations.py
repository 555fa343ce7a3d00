"""The observations that readers yield. Each class is one table of the store.

A field left None is unknown. Times are Unix seconds. Nothing here is final: what several sources
say of one task is merged later.
"""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import ClassVar


class SourceName(StrEnum):
    """The kinds of source. The values are stored, so they never change."""

    # BOINC's client, and programs that ask it
    JOB_LOG = "job log"
    EVENT_LOG = "event log"
    CLIENT_STATE = "client state"
    OLD_RESULTS = "old results"
    COPROC_INFO = "coproc_info"
    APP_CONFIG = "app_config"
    APP_INFO = "app_info"
    SLOT = "slot"
    STATISTICS = "statistics"
    STDERR = "stderr"
    BOINCCMD = "boinccmd"
    BOINCTASKS = "boinctasks"
    WATCH = "watch"
    BENCH = "bench"

    # A project's site
    SITE = "site"
    SITE_LIST = "site list"
    SITE_PAGE = "site page"
    SITE_STATUS = "site status"
    WORKUNIT_PAGE = "workunit page"
    SERVER = "server"  # the project's own tables

    # Hardware tools
    PROBE = "probe"
    NVIDIA_SMI = "nvidia-smi"
    ROCM_SMI = "rocm-smi"
    AMD_SMI = "amd-smi"
    LSPCI = "lspci"
    CLINFO = "clinfo"
    SYCL_LS = "sycl-ls"
    GPU_Z = "GPU-Z"
    HWINFO = "HWiNFO"
    KERNEL_LOG = "kernel log"

    # Batch servers
    ACCOUNTING_LOG = "accounting log"
    QSTAT = "qstat"
    JOB_OUTPUT = "job output"

    # People
    TABLE = "table"
    SHARED = "shared"
    FORUM = "forum"


@dataclass(kw_only=True)
class Observation:
    """The fields that all observations share."""

    TABLE: ClassVar[str]

    source: str  # a SourceName, or any other name for a reader outside this project
    host: str | None = None
    project: str | None = None
    site_host: str | None = None  # the number that the project's site knows the host by
    seen_at: float | None = None


@dataclass(kw_only=True)
class Task(Observation):
    """What one source says of one task."""

    TABLE = "seen_tasks"

    name: str | None = None
    site_id: str | None = None  # a site's or batch server's number for the task
    workunit: str | None = None  # a name or a sheet's label; BOINC's name of a task gives it too
    site_workunit: str | None = None  # the project's number for the workunit
    sent_at: float | None = None  # with site_workunit, it identifies a listed task without a name
    host_assumed: bool | None = None  # no file named the host, so it is taken to be this machine

    app: str | None = None
    version: str | None = None
    plan_class: str | None = None
    series: str | None = None
    flops_estimate: float | None = None
    bundle: int | None = None
    search_hz: float | None = None

    resource: str | None = None  # cpu, a GPU vendor, or gpu where the vendor is unknown
    gpu: str | None = None
    gpu_index: int | None = None
    driver: str | None = None
    pcie_gen: int | None = None
    pcie_width: int | None = None
    power_limit_w: float | None = None
    os: str | None = None
    concurrency: float | None = None
    estimated_concurrency: float | None = None  # these two: estimates carried by an export
    concurrency_on_host: float | None = None
    configured_concurrency: float | None = None
    labels: str | None = None  # a JSON object
    alongside: str | None = None
    other_cores: float | None = None  # mean CPU cores that other tasks had reserved
    cpu_load: float | None = None
    mean_load: float | None = None  # from here to energy_wh: sensor means carried by an export
    mean_clock_mhz: float | None = None
    mean_temperature_c: float | None = None
    max_temperature_c: float | None = None
    throttled: float | None = None
    mean_power_w: float | None = None
    energy_wh: float | None = None
    energy_source: str | None = None  # as an export gave it, so that a note stays a note

    started_at: float | None = None
    finished_at: float | None = None
    finished_by: float | None = None  # the upload or report: computing had ended by then
    elapsed_s: float | None = None
    cpu_s: float | None = None
    restarts: int | None = None
    left_out: str | None = None  # why its time says nothing about speed

    outcome: str | None = None
    failures_seen: bool | None = None  # whether its table can show one; other sources don't say
    validation: str | None = None
    credit: float | None = None
    exit_code: int | None = None
    error: str | None = None
    stderr: str | None = None  # the text; the store keeps it once, and its digest here

    scheduler: str | None = None
    requested: str | None = None
    requested_walltime_s: float | None = None
    requested_cpu_s: float | None = None
    requested_memory_bytes: float | None = None
    requested_slots: int | None = None
    requested_nodes: int | None = None
    requested_gpus: int | None = None
    memory_bytes: float | None = None


@dataclass(kw_only=True)
class Card(Observation):
    """One GPU. Those with the same host, source and seen_at were listed together."""

    TABLE = "seen_cards"

    position: int = 0  # tells like cards of one listing apart
    vendor: str | None = None
    name: str | None = None
    gpu_index: int | None = None  # BOINC's device number; other tools count differently
    in_use: bool | None = None  # whether BOINC gives it work
    pci_address: str | None = None
    driver: str | None = None
    memory_mb: float | None = None
    power_limit_w: float | None = None
    pcie_gen: int | None = None
    pcie_width: int | None = None
    under_load: bool | None = None  # otherwise the link may have been slowed to save power
    pcie_gen_max: int | None = None
    pcie_width_max: int | None = None


@dataclass(kw_only=True)
class Computer(Observation):
    """A host's CPU, operating system and BOINC version."""

    TABLE = "seen_computers"

    cpu: str | None = None
    cpu_cores: int | None = None
    os: str | None = None
    boinc_version: str | None = None


@dataclass(kw_only=True)
class ProjectName(Observation):
    """Ties a project's address (project) to its display name (title)."""

    TABLE = "seen_projects"

    title: str


@dataclass(kw_only=True)
class AppVersion(Observation):
    """An app that a host has, and today's settings for it. They say nothing of past tasks."""

    TABLE = "seen_apps"

    app: str
    title: str | None = None
    version: str | None = None
    plan_class: str | None = None
    resource: str | None = None
    gpu_usage: float | None = None
    cpu_usage: float | None = None
    max_concurrent: int | None = None
    tasks_completed: int | None = None
    gflops: float | None = None


@dataclass(kw_only=True)
class Program(Observation):
    """A file of an app version, with that version's queue, as a state file lists them."""

    TABLE = "seen_programs"

    app: str
    version: str
    plan_class: str | None = None
    resource: str | None = None
    file: str
    modified_at: float | None = None  # left unknown where it looks like the date of a copy
    has_older_files: bool | None = None  # in the project's folder, so it did not follow a reset

    tasks_waiting: int = 0  # those that have not ended
    waiting_since: float | None = None
    first_received_at: float | None = None  # these two: of all its tasks that the client holds
    last_received_at: float | None = None
    work_buffer_s: float | None = None  # the most work that the preferences let the client store


@dataclass(kw_only=True)
class Download(Observation):
    """A file that arrived at seen_at. Only a state file can say whether it is a program."""

    TABLE = "seen_downloads"

    file: str


@dataclass(kw_only=True)
class Credit(Observation):
    """A host's credit at a project, as its client was told on the day that begins at `day`."""

    TABLE = "seen_credits"

    day: float
    total: float
    average: float | None = None  # BOINC's recent average credit (RAC)


@dataclass(kw_only=True)
class Reading(Observation):
    """A card's sensors over the `seconds` that end at seen_at."""

    TABLE = "seen_readings"

    card: str | None = None  # a PCI address, or the tool's own number where it gave none
    seconds: float | None = None
    load: float | None = None
    clock_mhz: float | None = None
    temperature_c: float | None = None
    power_w: float | None = None
    throttled: float | None = None  # the share of the time, 0 to 1
    bus_load: float | None = None
    pcie_gen: int | None = None
    pcie_width: int | None = None


@dataclass(kw_only=True)
class Event(Observation):
    """An event on a host: a GPU fault (xid), a project reset, or a gap in watching."""

    TABLE = "seen_events"

    kind: str
    pci_address: str | None = None
    code: int | None = None
    text: str | None = None
    position: int = 0  # tells like lines of one burst apart


@dataclass(kw_only=True)
class Summary(Observation):
    """Figures that someone published for many tasks of one setup. It is never a task."""

    TABLE = "seen_summaries"

    position: int = 0  # tells like rows of one table apart
    app: str | None = None
    version: str | None = None
    plan_class: str | None = None
    series: str | None = None
    resource: str | None = None
    gpu: str | None = None
    driver: str | None = None
    pcie_gen: int | None = None
    pcie_width: int | None = None
    concurrency: float | None = None
    labels: str | None = None  # a JSON object

    tasks: int | None = None  # how many the times below are of
    failed: int | None = None
    invalid: int | None = None
    mean_s: float | None = None
    sd_s: float | None = None
    median_s: float | None = None
    min_s: float | None = None
    max_s: float | None = None
    cpu_mean_s: float | None = None
    cpu_sd_s: float | None = None
    credit: float | None = None  # for one task
    watts: float | None = None  # the card's mean draw
    price: float | None = None  # of the card

    # What a post of ours concluded from the tasks themselves, which show more than these figures.
    against_mean_s: float | None = None  # identifies the row that this one was compared with
    stated_speedup: float | None = None
    stated_confounded: bool | None = None


@dataclass(kw_only=True)
class ListedHost(Observation):
    """A row of a sheet that lists hosts' setups. `host` is as typed, and may match no computer."""

    TABLE = "seen_listed_hosts"

    app: str | None = None
    gpu: str | None = None
    driver: str | None = None
    pcie_gen: int | None = None
    pcie_width: int | None = None
    concurrency: float | None = None
    watts: float | None = None
    price: float | None = None
    line: int | None = None


@dataclass(kw_only=True)
class BenchRun(Observation):
    """One run of `bench`, which ended at seen_at. It is never a task."""

    TABLE = "seen_bench_runs"

    benchmark: str  # the same for all the runs of one command
    app: str
    gpu: str | None
    side: str
    program: str
    version: str | None
    plan_class: str | None
    arguments: str
    concurrency: int
    workunit: str
    round: int  # 0 is the warm-up
    copy: int
    outcome: str
    exit_code: int | None
    elapsed_s: float
    cpu_s: float | None
    energy_wh: float | None
    outputs: str | None  # a digest of them all
    stderr: str | None  # of a failure


KINDS: tuple[type[Observation], ...] = (
    Task,
    Card,
    Computer,
    ProjectName,
    AppVersion,
    Program,
    Download,
    Credit,
    Reading,
    Event,
    Summary,
    ListedHost,
    BenchRun,
)
TABLES = tuple(kind.TABLE for kind in KINDS)
# What users would think of as facts about cards, apps and sensors.
OTHER_FACTS = (Card, Computer, AppVersion, Credit, Reading, Event, ListedHost, BenchRun)


@dataclass(frozen=True)
class Bulk:
    """Many observations of one kind, in a Parquet file whose columns are named as its fields.

    A column that is left out is unknown. The rows keep the order of the file that they came from,
    unless a column `place` numbers them.
    """

    kind: type[Observation]
    path: Path
    count: int
    are_distinct: bool = False  # if the reader knows so, the store need not look
    # A Parquet file of further fields, each row of which holds for all with its `group_id`.
    by_group: Path | None = None


@dataclass(frozen=True)
class JobLog:
    """A job log, handed over whole: DuckDB reads it far faster than Python could."""

    path: Path
    host: str
    host_assumed: bool
    project: str | None


@dataclass(frozen=True)
class Problem:
    """A part of a file that could not be read. The rest of the file still counts."""

    cause: str
    line: int | None = None


@dataclass(frozen=True)
class UnusedColumns(Problem):
    """A notice of a table's unrecognised columns. It never stops a file from being read."""


Found = Observation | Bulk | JobLog | Problem
