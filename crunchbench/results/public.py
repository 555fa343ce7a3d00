"""Every public result type, wherever it is defined. `crunchbench` exports these."""

from ..analysis.bench.results import Benchmark, BenchPlan, BenchSide, Run
from ..analysis.cohorts.side import Side, Spread
from ..analysis.compare.results import Comparison, Comparisons, Rank
from ..analysis.costs.results import CardCost, Costs, HostOutput, Projects, ProjectTotal, Suit
from ..analysis.explain.results import Finding, Findings
from ..analysis.stats.change import Change
from ..analysis.status.results import CardStatus, Running, RunningTask, Status
from ..analysis.summary.results import SetupFigures, Summary
from ..analysis.timeline.results import Drift, Step, Timeline
from ..analysis.tune.results import Experiment, Plan, Setting
from ..collector.hardware.survey import Gpu
from ..collector.importing.report import ImportReport, Skipped
from ..collector.site.report import FetchReport
from ..collector.store.hosts import Host, Merge
from ..collector.store.imports import Import
from ..collector.store.notes import Note
from ..collector.watch.overview import Watched
from ..util.result import Result
from .probe import ProbeReport
from .programs import KeptProgram, KeptPrograms
from .records import Hosts, Imports, Notes, Removal, Rows
from .watch import Client, Clients, WatchReport

__all__ = [
    "BenchPlan",
    "BenchSide",
    "Benchmark",
    "CardCost",
    "CardStatus",
    "Change",
    "Client",
    "Clients",
    "Comparison",
    "Comparisons",
    "Costs",
    "Drift",
    "Experiment",
    "FetchReport",
    "Finding",
    "Findings",
    "Gpu",
    "Host",
    "HostOutput",
    "Hosts",
    "Import",
    "ImportReport",
    "Imports",
    "KeptProgram",
    "KeptPrograms",
    "Merge",
    "Note",
    "Notes",
    "Plan",
    "ProbeReport",
    "ProjectTotal",
    "Projects",
    "Rank",
    "Removal",
    "Result",
    "Rows",
    "Run",
    "Running",
    "RunningTask",
    "Setting",
    "SetupFigures",
    "Side",
    "Skipped",
    "Spread",
    "Status",
    "Step",
    "Suit",
    "Summary",
    "Timeline",
    "WatchReport",
    "Watched",
]
