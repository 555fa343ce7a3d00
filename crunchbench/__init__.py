"""Is the new BOINC app faster on my card?

>>> import crunchbench
>>> db = crunchbench.example()  # or crunchbench.Database() for your own tasks
>>> db.compare(gpu="GTX 660")[0].verdict
'faster'

What is named in `__all__` is public, and keeps working. docs/python.md describes it.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING

# In a checkout, analysis/, collector/ and data/ are beside this folder, not inside it.
if os.path.isfile(os.path.join(os.path.dirname(__path__[0]), "collector", "observations.py")):
    __path__.append(os.path.dirname(__path__[0]))

from .api import Database, example
from .arguments import Filters, seconds
from .errors import ArgumentError, CancelledError, CrunchbenchError
from .version import __version__

if TYPE_CHECKING:
    from .results.public import (
        Benchmark,
        BenchPlan,
        BenchSide,
        CardCost,
        CardStatus,
        Change,
        Client,
        Clients,
        Comparison,
        Comparisons,
        Costs,
        Drift,
        Experiment,
        FetchReport,
        Finding,
        Findings,
        Gpu,
        Host,
        HostOutput,
        Hosts,
        Import,
        ImportReport,
        Imports,
        KeptProgram,
        KeptPrograms,
        Merge,
        Note,
        Notes,
        Plan,
        ProbeReport,
        Projects,
        ProjectTotal,
        Rank,
        Removal,
        Result,
        Rows,
        Run,
        Running,
        RunningTask,
        Setting,
        SetupFigures,
        Side,
        Skipped,
        Spread,
        Status,
        Step,
        Suit,
        Summary,
        Timeline,
        Watched,
        WatchReport,
    )

__all__ = [
    "ArgumentError",
    "BenchPlan",
    "BenchSide",
    "Benchmark",
    "CancelledError",
    "CardCost",
    "CardStatus",
    "Change",
    "Client",
    "Clients",
    "Comparison",
    "Comparisons",
    "Costs",
    "CrunchbenchError",
    "Database",
    "Drift",
    "Experiment",
    "FetchReport",
    "Filters",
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
    "__version__",
    "example",
    "seconds",
]

if not TYPE_CHECKING:  # or a checker would take any misspelt name for one of these

    def __getattr__(name):
        """Load the result types on first use, since they import slow libraries."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(".results.public", __name__), name)
