"""The report of what an import read, and what it could not."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from ...util.result import Result
from .. import limits
from ..observations import Problem
from ..store.corrections.results import Resemblance
from .refusals import cause_of, line_of


@dataclass(frozen=True)
class Skipped:
    """A file, or a line of one, that was not read."""

    file: str
    line: int | None
    cause: str

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return f"{place}: " + self.cause


@dataclass
class ImportReport(Result[Skipped]):
    """The counts, problems and advice of one import."""

    files: dict[str, int] = field(default_factory=Counter)  # how many of each kind were read
    new_tasks: int = 0
    known_tasks: int = 0
    total_tasks: int = 0
    other_facts: int = 0  # cards, sensor readings and the like that were read
    unrecognised: int = 0
    failed: list[Skipped] = field(default_factory=list)  # files that the user named
    skipped: list[Skipped] = field(default_factory=list)  # files found in a folder
    problems: list[Skipped] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)
    summary_rows: int = 0
    corrected: list[str] = field(
        default_factory=list
    )  # messages on what it changed of earlier imports
    number: int | None = None  # in the list of imports, if anything was read
    hosts: dict[str, int] = field(default_factory=dict)  # each one's count of the tasks read
    supersedes: list[int] = field(default_factory=list)  # imports, of which all or some files
    resembles: list[Resemblance] = field(default_factory=list)

    def _items(self) -> list[Skipped]:
        return self.failed + self.skipped + self.problems


def add_unread(report: ImportReport, path: Path, was_named: bool, error: Exception) -> None:
    """Report a file that could not be read."""
    unread = report.failed if was_named else report.skipped
    unread.append(Skipped(str(path), line_of(error), cause_of(error, path)))


def add_problems(report: ImportReport, path: Path, problems: list[Problem]) -> None:
    """Report a file's bad lines, up to the limit for one file."""
    problems = list(dict.fromkeys(problems))  # a row may hold several tasks, all with one fault
    shown = problems[: limits.PROBLEMS_PER_FILE]
    if more := len(problems) - len(shown):
        shown.append(Problem(f"{more:,} more lines could not be read"))
    report.problems += [Skipped(str(path), each.line, each.cause) for each in shown]
