"""After the evidence has changed: tidy it, and derive the views from it."""

from ...sql_files import sql_file
from ..derive import steps
from ..derive.cards.sensors import SENSORS
from ..sql import Connection
from . import job_logs

# `watch` samples every few seconds. Keeping means of all but the latest bounds the history.
_FOLD_AFTER_S = 2 * 3600
_FOLD_TO_S = 300


def update_views(db: Connection, first_new_line: int | None = None) -> None:
    """`first_new_line` is the first id of the job log lines that were just added, if any were."""
    if not steps.is_current(db):
        if steps.have_run(db):  # otherwise every line was loaded just now, under these rules
            job_logs.apply_name_rules(db)
        steps.start_afresh(db)
    # Where two projects have turned out to be one, any of their lines may repeat.
    projects_have_changed = steps.NAME_PROJECTS.run(db)
    if projects_have_changed:
        first_new_line = 0
    if first_new_line is not None:
        job_logs.drop_repeats(db, first_new_line)
    _fold_old_readings(db)
    steps.run(db)


def _fold_old_readings(db: Connection) -> None:
    means = ", ".join(
        f"round(sum({name} * seconds) / sum(seconds) FILTER ({name} IS NOT NULL), 2) AS {name}"
        for name in SENSORS
    )
    latest = "(SELECT max(seen_at)::BIGINT FROM seen_readings WHERE source = 'watch')"
    spell = f"seen_at::BIGINT // {_FOLD_TO_S}"
    is_old = f"source = 'watch' AND {spell} < ({latest} - {_FOLD_AFTER_S}) // {_FOLD_TO_S}"
    db.execute(sql_file(__file__, "fold_readings", means=means, spell=spell, is_old=is_old))
