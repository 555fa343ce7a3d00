"""Define the views. The SQL files beside this one say what each holds."""

from ....data import names, systems
from ....util.sql_files import sql_file
from ...sql import Connection, define_views, literal
from ..cards.periods import FOREVER
from . import note_spans
from .listed_rules import listed_rules
from .note_lookup import NoteLookup
from .note_rules import ROUNDING_S, note_rules, scopes_of


def define_setups(db: Connection) -> None:
    """Define task_setups: each task with its card and concurrency, before any note."""
    # A task that has not ended runs on today's cards.
    setups = sql_file(__file__, "task_setups", today=FOREVER / 2, names=names, rounding=ROUNDING_S)
    define_views(db, "setups", setups)


def define_tasks(db: Connection) -> None:
    """Define `tasks`. Call it again whenever the notes change, or the names that they mean."""
    # The user's own notes come last, and so override a list of hosts.
    rules = listed_rules(db) + note_rules(db)
    rules = note_spans.with_watts(note_spans.with_current_classes(rules))
    scopes = scopes_of(rules)
    note_spans.update(db, rules, scopes)
    noted = NoteLookup(rules, scopes)
    define_views(
        db,
        "tasks",
        sql_file(
            __file__,
            "tasks",
            names=names,
            stated={key: _watts_in_label(key) for key in note_spans.IN_WATTS},
            family_of_os=systems.family_in_sql("said_os"),
            with_noted_gpu=noted.card_of("task_setups"),
            noted_vendor=noted.vendor(),
            with_notes=noted.facts_of("tasks_with_card"),
        ),
    )


def _watts_in_label(key: str) -> str:
    """Return SQL for the watts in one of the labels that a file gave."""
    figure = f"regexp_extract(labels ->> '{key}', {literal(note_spans.WATTS)}, 1)"
    return f"CASE WHEN labels IS NOT NULL THEN TRY_CAST({figure} AS DOUBLE) END"


def define_others(db: Connection) -> None:
    """Define the public views other than `tasks` and `evidence`."""
    define_views(db, "others", sql_file(__file__, "others"))
    define_views(db, "other people", sql_file(__file__, "other_people"))


def define_bench_runs(db: Connection) -> None:
    """Define the view of what `bench` ran."""
    view = """CREATE OR REPLACE VIEW bench_runs WITH (defer_binding) AS
        SELECT * EXCLUDE (source, site_host, seen_at),
            epoch_ms((seen_at * 1000)::BIGINT) AS finished_at
        FROM resolved_bench_runs"""
    define_views(db, "bench_runs", view)
