"""The `note` command: state facts that no file records."""

from typing import Any

import click

from ..api import Database
from ..util.words import count
from .common import database, database_option, format_option, note_options, say, show, warn

EXAMPLES = """\b
Examples:
  crunchbench note --app BRP6 --from 2026-03-01 version=1.52
  crunchbench note --gpu 1 --from 2026-03-01 --until 2026-04-01 pcie=2x4
  crunchbench note --from 2026-04-01 concurrency=2 power=180W
  crunchbench note --host shed --from 2026-04-01 watts=170 wall_watts=260
  crunchbench note --list
  crunchbench note --remove 2
"""
_MOST_APPS_NAMED = 8


@click.command("note", epilog=EXAMPLES)
@click.argument("facts", nargs=-1, metavar="KEY=VALUE...")
@note_options
@click.option("--list", "listing", is_flag=True, help="List the notes.")
@click.option("--remove", type=int, metavar="NUMBER", help="Remove this note.")
@format_option("text", "json", "csv")
@database_option
def command(
    facts: tuple[str, ...], listing: bool, remove: int | None, format: str, **scope: Any
) -> None:
    """State what no file records, for a period.

    A note holds for the tasks that ran wholly in its period. The keys are version, plan_class, gpu,
    pcie, concurrency and driver, or any label of your own. For `costs`, watts is the card's mean
    draw, wall_watts the whole computer's, and idle_watts the computer's while it has no task.
    --gpu takes a model or BOINC's device number.
    """
    db = database()
    if facts and (listing or remove is not None):
        raise click.UsageError("--list and --remove take no KEY=VALUE.")
    if remove is not None:
        db.remove_note(remove)
        say(f"Note {remove} is removed.")
    elif facts:
        _add(db, facts, scope, format)
    else:
        notes = db.notes()
        show(notes, format)
        warn(notes)


def _add(db: Database, facts: tuple[str, ...], scope: dict[str, Any], format: str) -> None:
    from ..results.records import Notes

    if not all("=" in fact for fact in facts):
        raise click.UsageError(
            'Write each fact as KEY=VALUE, in quotes if it has a space: gpu="GTX 1080"'
        )
    if not (scope["since"] or scope["until"]):
        raise click.UsageError(
            "A note needs a date, as in: crunchbench note --from 2026-03-01 version=1.52"
        )
    note = db.note(dict(fact.split("=", 1) for fact in facts), **scope)
    if format == "text":
        period, tasks = _period(scope["since"], scope["until"]), count(note.tasks, "task")
        say(f"Note {note.id}: {note.says}, {period}. It covers {tasks} so far.", err=False)
        if len(note.apps) > 1:
            apps = ", ".join(note.apps[:_MOST_APPS_NAMED])
            say(f"Warning: they belong to several apps: {apps}. --app limits a note to one.")
    else:
        show(Notes([note]), format)
    warn(Notes([note]))


def _period(since: str | None, until: str | None) -> str:
    """Describe the period with the dates as typed, since those were in the user's zone."""
    if not until:
        return f"from {since} on"
    return f"from {since} until {until}" if since else f"until {until}"
