"""Wording of the report of an import."""

from collections import Counter
from collections.abc import Iterator

from ..advice import Action, advise
from ..analysis.render.document import Block, Lines, Paragraph
from ..collector.importing.report import ImportReport, Skipped
from ..collector.store.corrections.results import Resemblance
from ..util.words import count, listing
from .view import View, frame_of

# For each file. More would push the rest off the screen.
_WARNINGS_SHOWN = 20
_NAMED = 5  # the most computers, imports or similar sheets that are listed
_MOST_UNREAD_NAMED = 10


def with_unread_files(notes: list[str], report: ImportReport) -> list[str]:
    """Add to the notes of `explain` what it could not read of the user's files."""
    if report.unrecognised and not any(report.files.values()):
        notes = [f"Nothing was recognised in {count(report.unrecognised, 'file')}.", *notes]
    unread = (report.skipped + report.problems)[:_MOST_UNREAD_NAMED]
    return notes + ["Not read: " + str(each) for each in unread]


def resemblance_in_words(match: Resemblance) -> str:
    """Say that a file resembles an earlier one, and that both are kept."""
    return (
        f"{match.file} resembles {match.earlier_file} (import {match.earlier_import}): it has "
        f"{match.rows_alike:,} of its {count(match.earlier_rows, 'row')}. Both are kept."
    )


def _with_advice(match: Resemblance, number: int | None) -> str:
    text = resemblance_in_words(match)
    if match.earlier_import == number:
        return text
    text += " If it takes that one's place, " + advise(
        Action.REPLACE_IMPORT, number=match.earlier_import
    )
    if match.other_files:
        text += f", which also supersedes that import's {count(match.other_files, 'other file')}"
    return text + "."


def _first_few(names: list[str]) -> str:
    more = len(names[_NAMED:])
    return listing([*names[:_NAMED], f"{more:,} more"] if more else names)


def _document(report: ImportReport) -> Iterator[Block]:
    yield Lines(list(_counts(report)))
    yield from map(Paragraph, [*report.corrected, *report.advice])
    yield from (Paragraph(_with_advice(each, report.number)) for each in report.resembles[:_NAMED])
    if more := len(report.resembles[_NAMED:]):
        yield Paragraph(f"And {more:,} more like these" + advise(Action.LIST_ALL_WARNINGS) + ".")


def _counts(report: ImportReport) -> Iterator[str]:
    files = count(sum(report.files.values()), "file")
    kinds = listing([f"{kind} ({number:,})" for kind, number in report.files.items() if number])
    yield f"Read {files}: {kinds}." if kinds else f"Read {files}."
    if report.new_tasks or report.known_tasks or not report.summary_rows:
        yield (
            f"Tasks: {report.new_tasks:,} new, {report.known_tasks:,} known already; "
            f"{report.total_tasks:,} in all."
        )
    if len(report.hosts) == 1:
        yield f"Computer: {next(iter(report.hosts))}."
    elif report.hosts:
        named = [f"{tasks:,} on {host}" if tasks else host for host, tasks in report.hosts.items()]
        yield f"Computers: {_first_few(named)}."
    if report.supersedes:
        numbers = _first_few(list(map(str, report.supersedes)))
        yield f"Supersedes files of import{'s' * (len(report.supersedes) > 1)} {numbers}."
    if report.summary_rows:
        yield (
            f"Summary rows: {report.summary_rows:,}. They are figures for many tasks at once, "
            + advise(Action.SUMMARY_ROWS)
            + " beside your own."
        )
    if report.other_facts:
        yield f"Facts about cards, apps and sensors: {report.other_facts:,}."
    if left := listing(list(_skipped(report))):
        yield f"Skipped: {left}."


def _skipped(report: ImportReport) -> Iterator[str]:
    if report.unrecognised:
        yield f"{count(report.unrecognised, 'file')} of other kinds"
    if unread := len(report.failed) + len(report.skipped):
        yield f"{count(unread, 'file')} that could not be read"
    if lines := sum(problem.line is not None for problem in report.problems):
        yield f"all or part of {count(lines, 'line')} (see the warnings)"


def _warnings(report: ImportReport) -> list[str]:
    return [
        *_line_warnings(report),
        *("Skipped " + str(file) for file in report.skipped),
        *("Error: " + str(file) for file in report.failed),
    ]


def _line_warnings(report: ImportReport) -> Iterator[str]:
    per_file: Counter[str] = Counter()
    for problem in report.problems:
        per_file[problem.file] += 1
        if per_file[problem.file] <= _WARNINGS_SHOWN:
            yield ("Warning: " + str(problem))
    for file, problems in per_file.items():
        if (more := problems - _WARNINGS_SHOWN) > 0:
            yield (f"Warning: {file}: {more:,} more like these" + advise(Action.LIST_ALL_WARNINGS))


VIEWS = {
    ImportReport: View[ImportReport](
        _document, lambda report: frame_of(Skipped, report), warnings=_warnings
    )
}
