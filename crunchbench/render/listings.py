"""Wording of the lists of imports, hosts and notes, and of what a removal takes away."""

from collections.abc import Iterator
from dataclasses import astuple, fields, replace
from typing import TYPE_CHECKING, Any

from ..advice import Action, advise
from ..analysis.render.document import Block, Paragraph, Table
from ..analysis.render.serialization import as_plain
from ..collector.store.computer_upgrade import about_split
from ..collector.store.hosts import Host
from ..collector.store.imports import Import
from ..collector.store.notes import Note
from ..collector.store.spool import Activity
from ..results.records import Hosts, Imports, Notes, Removal, Rows
from ..util.words import count, day, joined, listing
from .view import View, frame_of

if TYPE_CHECKING:
    from pandas import DataFrame

_FILES_NAMED = 2
_MOST_HOSTS, _BUSIEST_HOSTS = 200, 20
_WITHOUT_FILES = {
    Activity.WATCH: "a day of watching",
    Activity.TUNE: "a day of tuning",
    Activity.FETCH: "a fetch from a project's site",
    Activity.BENCH: "a benchmark",
    Activity.PROBE: "a probe of the cards",
    Activity.EARLIER: "all that was stored before imports were listed",
}


def import_contents(record: Import) -> str:
    """Say what an import read, in a few words."""
    if not record.files:
        return _WITHOUT_FILES.get(Activity(record.activity), "no file")
    names = ", ".join(record.files[:_FILES_NAMED])
    if more := len(record.files[_FILES_NAMED:]):
        names += f" and {more:,} more"
    return (
        f"{names} (" + advise(Action.IMPORT_OPTIONS, options=record.options) + ")"
        if record.options
        else names
    )


def _when(record: Import) -> str:
    return f"{record.at.astimezone():%Y-%m-%d %H:%M}"


def _superseded_by(record: Import) -> str:
    return ", ".join(map(str, record.superseded_by))


def change_in_words(tasks: int) -> str:
    """Say what restoring or superseding an import did to the number of tasks."""
    if not tasks:
        return "The number of tasks is the same."
    return f"That makes {count(abs(tasks), 'task')} {'more' if tasks > 0 else 'fewer'}."


def import_title(record: Import) -> str:
    """Name an import by its number, date and contents."""
    return f"import {record.number} of {_when(record)}, " + import_contents(record)


def _imports(result: Imports) -> Iterator[Block]:
    if not result.imports:
        yield Paragraph("Nothing has been imported yet. " + advise(Action.IMPORT) + ".")
        return
    rows = [
        [str(each.number), _when(each), import_contents(each), f"{each.tasks:,}"]
        for each in result.imports
    ]
    headings = ["Number", "When", "What", "Tasks read"]
    if not any(each.superseded_by for each in result.imports):
        yield Table(headings, rows, words=3)
        return
    rows = [[*row, _superseded_by(each)] for row, each in zip(rows, result.imports, strict=True)]
    yield Table([*headings, "Superseded by"], rows, words=3)
    yield Paragraph(
        advise(Action.RESTORE_ANY_IMPORT) + " counts what was superseded of import N again."
    )


def _removed(removal: Removal) -> list[str]:
    amounts = {"task": removal.tasks, "other fact": removal.other_facts, "note": removal.notes}
    return [count(number, noun) for noun, number in amounts.items() if number]


def _removal(removal: Removal) -> Iterator[Block]:
    opening, goes = ("Removed", "That took") if removal.done else ("This will remove", "It takes")
    text = f"{opening} " + removal.of + f". {goes} away {listing(_removed(removal)) or 'no task'}"
    text += f", and {'left' if removal.done else 'leaves'} {count(removal.tasks_left, 'task')}."
    if removal.restored:
        text += f" What it had corrected counts again: {count(removal.restored, 'row')}."
    yield Paragraph(text)


def _import_rows(result: Imports) -> list[dict[str, Any]]:
    return [
        as_plain(each) | {"files": ", ".join(each.files), "superseded_by": _superseded_by(each)}
        for each in result
    ]


def _imports_frame(result: Imports) -> "DataFrame":
    """File names may hold spaces, so these lists are joined by commas, as in the rows."""
    rows = _import_rows(result)
    frame = frame_of(Import, result)
    for name in ("files", "superseded_by"):
        frame.loc[:, name] = [row[name] for row in rows]
    return frame


def _hosts_table(hosts: Hosts) -> Rows:
    return Rows([column.name for column in fields(Host)], list(map(astuple, hosts)))


def _hosts_document(hosts: Hosts) -> Iterator[Block]:
    shown = replace(hosts, hosts=busiest(hosts.hosts))
    yield from _hosts_table(shown).document()
    if len(shown) < len(hosts):
        yield Paragraph(
            f"These are the {len(shown)} of {len(hosts):,} hosts that have the most tasks."
            + advise(Action.LIST_ALL_HOSTS)
        )


def busiest(hosts: list[Host]) -> list[Host]:
    """All the hosts or, of a whole project's, those with the most tasks."""
    if len(hosts) <= _MOST_HOSTS:
        return hosts
    return sorted(hosts, key=lambda each: -each.tasks)[:_BUSIEST_HOSTS]


def split_notices(hosts: Hosts) -> list[str]:
    """The upgrade's message for each computer that it split in two."""
    return [about_split(*each) for each in hosts.splits]


def _hosts_warnings(hosts: Hosts) -> list[str]:
    return split_notices(hosts) + [
        f"{each.name} was merged into {each.into}. " + advise(Action.UNMERGE, host=each.name)
        for each in hosts.merges
    ]


def _notes(notes: Notes) -> Iterator[Block]:
    if notes:
        yield from _notes_table(notes).document()
    else:
        yield Paragraph("There are no notes.")


def _notes_table(notes: Notes) -> Rows:
    return Rows(["note", "says", "from", "until", "about", "tasks"], list(map(_note_row, notes)))


def _note_row(note: Note) -> list[object]:
    until = day(note.until.timestamp()) if note.until else ""
    about = joined(note.host, note.project, note.app, note.gpu, by=", ") or "all"
    return [note.id, note.says, day(note.since.timestamp()), until, about, note.tasks]


VIEWS: dict[type, View[Any]] = {
    Imports: View[Imports](_imports, _imports_frame, rows=_import_rows),
    Removal: View[Removal](
        _removal,
        lambda removal: frame_of(Removal, [removal]),
        phrases=_removed,
        rows=lambda removal: [as_plain(removal)],
    ),
    Hosts: View[Hosts](
        _hosts_document,
        lambda hosts: frame_of(Host, hosts),
        warnings=_hosts_warnings,
        formats={
            "json": lambda hosts: _hosts_table(hosts).render("json"),
            "csv": lambda hosts: _hosts_table(hosts).render("csv"),
            "markdown": lambda hosts: _hosts_table(hosts).render("markdown"),
            "html": lambda hosts: _hosts_table(hosts).render("html"),
        },
    ),
    Notes: View[Notes](
        _notes,
        lambda notes: frame_of(Note, notes),
        warnings=lambda notes: [f"Warning: {text}" for note in notes for text in note.warnings],
        to_dict=lambda notes: {"notes": as_plain(notes)},
        formats={"csv": lambda notes: _notes_table(notes).render("csv")},
    ),
}
