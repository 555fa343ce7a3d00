"""When a program was downloaded, by the date of its file. No file is opened.

The client never sets a file's date, so it is that of the download, or of a later copy.
"""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from ...data.thresholds import COPY_TAKES_S
from .. import limits

AppAndVersion = tuple[str, str]


class ProjectFolder:
    def __init__(self, data_directory: Path, url: str) -> None:
        self._data_directory = data_directory
        # As BOINC's escape_project_url spells it.
        name = re.sub(r"[^A-Za-z0-9._-]", "_", url.split("://", 1)[-1]).removesuffix("_")
        self._path = data_directory / "projects" / name

    @cached_property
    def _dates(self) -> dict[str, float]:
        return _dates_in(self._path)

    @cached_property
    def _dates_of_client(self) -> list[float]:
        return list(_dates_in(self._data_directory).values())

    def downloaded_at(
        self, file: str, version: AppAndVersion, files: Mapping[AppAndVersion, set[str]]
    ) -> float | None:
        """`files` are those of every version that the project has on this host."""
        date = self._dates.get(file)
        if date is None or date < limits.EARLIEST or self._is_copied(date, files[version], files):
            return None
        return date

    def _is_copied(
        self, date: float, own: set[str], files: Mapping[AppAndVersion, set[str]]
    ) -> bool:
        """A copy leaves nothing older, and gives its date to files that have nothing in common."""

        def is_older(other: float) -> bool:
            return other < date - COPY_TAKES_S

        def is_as_old(other: float) -> bool:
            return abs(other - date) <= COPY_TAKES_S

        if any(map(is_older, self._dates.values())):
            return False
        foreign = {name: other for name, other in self._dates.items() if name not in own}
        if foreign and all(map(is_as_old, foreign.values())):
            return True
        # The folder has been used since, so its tasks' files are newer. Programs stay as they were.
        programs = {name for names in files.values() for name in names}
        if any(is_as_old(other) for name, other in foreign.items() if name in programs):
            return True
        of_client = self._dates_of_client
        return any(map(is_as_old, of_client)) and not any(map(is_older, of_client))


def _dates_in(folder: Path) -> dict[str, float]:
    dates = {}
    with suppress(OSError, ValueError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(OSError):  # a running client deletes files at any moment
                if entry.is_file():
                    dates[entry.name] = float(int(entry.stat().st_mtime))
    return dates
