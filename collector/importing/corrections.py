"""Describe what an import corrected or superseded."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime

from ...advice import Action, advise
from ...errors import CrunchbenchError
from ...util.words import count, listing
from ..store.corrections.summary import ChangedValue, Correction
from ..store.ingest import Stored
from ..text import quoted
from .report import ImportReport

_FILES_NAMED = 3
_FIELDS = {
    "elapsed_s": "run time",
    "cpu_s": "CPU time",
    "finished_at": "finish",
    "finished_by": "finish",
    "started_at": "start",
    "concurrency": "tasks at a time",
    "gpu": "card",
}
_MOMENTS = ("finished_at", "finished_by", "started_at")


def check_may_replace(report: ImportReport, replaces: int | None) -> None:
    """Refuse --replaces if a file was unread, which would lose the earlier import's tasks."""
    unread = [*report.failed, *report.skipped]
    if replaces is not None and (unread or not sum(report.files.values())):
        cause = unread[0] if unread else "no file could be read"
        raise CrunchbenchError(f"Import {replaces} stays, and nothing was imported: " + str(cause))


def report_on(stored: Stored, report: ImportReport) -> None:
    """Add to the report whose tasks they were, and what the import did to earlier ones."""
    report.hosts, report.resembles = stored.hosts, stored.resemblances
    report.corrected = list(_messages(stored.corrections, stored.number))
    report.supersedes = sorted(
        {each.import_number for each in stored.superseded if each.reason != "copy"}
    )
    if copies := [each.file or "" for each in stored.superseded if each.reason == "copy"]:
        names = listing(copies) if len(copies) <= _FILES_NAMED else count(len(copies), "file")
        report.advice.append(
            f"Not counted: {names}, as the same sheet was imported and superseded before. To "
            "count it: " + advise(Action.RESTORE_IMPORT, number=stored.number) + "."
        )


def _messages(corrections: list[Correction], number: int | None) -> Iterator[str]:
    """Yield a sentence for each correction, and how to undo them."""
    read_otherwise = defaultdict(list)
    for each in corrections:
        if each.was_read_otherwise:
            read_otherwise[each.import_number].append(each)
        else:
            yield _of_an_edit(each, number)
    yield from map(_of_other_options, read_otherwise.values())
    # An undo would take both away, where one file of this import corrects another.
    if any(each.import_number != number for each in corrections):
        yield ("If that is wrong, " + advise(Action.UNDO_IMPORT, number=number) + " puts it back.")


def _of_an_edit(earlier: Correction, number: int | None) -> str:
    rows = count(earlier.tasks + earlier.other_facts, "row")
    if earlier.import_number == number:
        text = f"Corrected: {rows} from {earlier.file} gave way to a newer row for the same task."
    elif earlier.file:
        where = f"{earlier.file} (import {earlier.import_number})"
        text = f"Corrected: {rows} from {where} changed or went."
    else:
        text = f"Corrected: {rows} from earlier imports changed or went."
    if earlier.examples:
        text += f" For example, {'; '.join(map(_change, earlier.examples))}."
    return text


def _change(changed: ChangedValue) -> str:
    field = _FIELDS.get(changed.field, changed.field.replace("_", " "))
    task = f" of {changed.task}" if changed.task else ""
    if changed.new is None:
        return f"the row{task} with a {field} of {_shown(changed.old, changed.field)} is gone"
    old, new = (_shown(value, changed.field) for value in (changed.old, changed.new))
    return f"the {field}{task} was {old} and is {new}"


def _shown(value: str | float, field: str) -> str:
    if isinstance(value, str):
        return quoted(value)
    if field in _MOMENTS:
        return f"{datetime.fromtimestamp(value, UTC):%Y-%m-%d %H:%M:%S} UTC"
    return f"{value:,.10g}{' s' if field.endswith('_s') else ''}"


def _of_other_options(files: list[Correction]) -> str:
    """Describe the files of one earlier import that were now read with other options."""
    amounts = {
        "task record": sum(each.tasks for each in files),
        "other fact": sum(each.other_facts for each in files),
    }
    what = listing([count(number, noun) for noun, number in amounts.items() if number])
    earlier = files[0]
    if earlier.file is None:
        return f"Corrected: {what} that earlier imports had read with other options."
    names = listing(list(dict.fromkeys(each.file or "" for each in files)))
    if len(files) > _FILES_NAMED:
        names = count(len(files), "file")
    return (
        f"Corrected: {what}. Import {earlier.import_number} had read {names} with "
        + (
            advise(Action.IMPORT_OPTIONS, options=earlier.options)
            if earlier.options
            else "no options"
        )
        + ", and this reading replaces that one."
    )
