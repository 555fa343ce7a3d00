"""Choose the reader for a file.

Each reader is a module with `recognises(source)` and `read(source)`. The first that fits is used.
"""

from collections.abc import Iterable
from functools import cache
from importlib import import_module
from typing import Protocol, cast

from ..observations import Found
from ..source import Source

READERS = (
    "job_log",
    "parquet",
    "shared",
    "site_status",
    "site_page",
    "client_state",
    "coproc_info",
    "statistics",
    "app_config",
    "slot",
    "pbs_accounting",
    "qstat",
    "job_output",
    "boinccmd",
    "boinctasks",
    "nvidia_smi",
    "nvidia_smi_csv",
    "rocm_smi",
    "amd_smi",
    "lspci",
    "clinfo",
    "sycl_ls",
    "gpu_z",
    "hwinfo",
    "site_text",
    "xid",
    "benchmt",
    "host_list",
    "summary_rows",
    "table",
    "event_log",
    "stderr",
)


class Reader(Protocol):
    """What every reader module defines."""

    KIND: str

    def recognises(self, source: Source) -> bool:
        """Whether the file is of this reader's format, usually judged by its start."""

    def read(self, source: Source) -> Iterable[Found]:
        """Yield the file's observations, and a Problem for each part that can't be read."""


@cache
def reader(name: str) -> Reader:
    """Import the reader of this name."""
    return cast(Reader, import_module(f".{name}", __name__))


def name_of(reader: Reader) -> str:
    """The reader's name in READERS. Comparing names avoids importing a reader for its KIND."""
    return getattr(reader, "__name__", "").rpartition(".")[2]


def reader_for(source: Source) -> Reader | None:
    """The first reader that recognises the file."""
    return next((each for each in map(reader, READERS) if each.recognises(source)), None)
