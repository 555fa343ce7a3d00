from typing import Any

import click

from .common import database, database_option, filter_options, format_option, say, show

EXAMPLES = """\b
Examples:
  crunchbench note --app BRP6 --from 2026-03-01 version=1.52
  crunchbench note --gpu 1 --from 2026-03-01 --until 2026-04-01 pcie=2x4
  crunchbench note --from 2026-04-01 concurrency=2 power=180W
  crunchbench note --list
  crunchbench note --remove 2
"""


@click.command("note", epilog=EXAMPLES)
@click.argument("facts", nargs=-1, metavar="KEY=VALUE...")
@filter_options
@click.option("--list", "listing", is_flag=True, help="List the notes.")
@click.option("--remove", type=int, metavar="NUMBER", help="Remove this note.")
@format_option("text", "json", "csv")
@database_option
def command(
    facts: tuple[str, ...], listing: bool, remove: int | None, format: str, **scope: Any
) -> None:
    """State what no file records, for a period.

    A note holds for the tasks that ran wholly in its period. The keys are version, plan_class, gpu, pcie,
    concurrency and driver, or any label of your own. --gpu takes a model or BOINC's device number.
    """
    import json

    from ..analysis.render.figures import count, day
    from ..analysis.rows import Rows
    from ..analysis.showing import as_plain

    db = database()
    if facts and (listing or remove is not None):
        raise click.UsageError("--list and --remove take no KEY=VALUE.")
    if remove is not None:
        db.remove_note(remove)
        say(f"Note {remove} is removed.")
        return
    if not all("=" in fact for fact in facts):
        raise click.UsageError(
            'Write each fact as KEY=VALUE, in quotes if it has a space: gpu="GTX 1080"'
        )
    if facts and not (scope["since"] or scope["until"]):
        raise click.UsageError(
            "A note needs a date, as in: crunchbench note --from 2026-03-01 version=1.52"
        )
    notes = [db.note(dict(fact.split("=", 1) for fact in facts), **scope)] if facts else db.notes()
    rows = [
        [
            note.id,
            " ".join(f"{key}={value}" for key, value in note.facts.items()),
            day(note.since.timestamp()),
            day(note.until.timestamp()) if note.until else "",
            ", ".join(filter(None, (note.host, note.project, note.app, note.gpu))) or "all",
            note.tasks,
        ]
        for note in notes
    ]
    if format == "json":
        show(json.dumps({"notes": as_plain(notes)}, indent=2), format)
    elif facts and format == "text":
        ends = [
            f"{word} {scope[end]}"
            for word, end in (("from", "since"), ("until", "until"))
            if scope[end]
        ]
        said, period = rows[0][1], " ".join(ends if scope["until"] else [*ends, "on"])
        say(
            f"Note {notes[0].id}: {said}, {period}. It covers {count(notes[0].tasks, 'task')} so far.",
            err=False,
        )
        if len(notes[0].apps) > 1:
            say(
                f"Warning: they belong to several apps: {', '.join(notes[0].apps[:8])}. --app limits a note to one."
            )
    elif rows or format == "csv":
        show(Rows(["note", "says", "from", "until", "about", "tasks"], rows), format)
    else:
        show("There are no notes.", format)
    for note in notes:
        for warning in note.warnings:
            say(f"Warning: {warning}")
