"""A simulated farm, written in BOINC's own file formats. No real host produced these numbers."""

from pathlib import Path

from .boinc_files import write_data_directory
from .farm import FARM, simulate


def write_farm(folder: Path) -> None:
    """A data directory for each host."""
    for host in FARM:
        write_data_directory(folder / host.name, host, simulate(host))
