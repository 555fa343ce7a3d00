"""Weighing the sources of each task.

In `weighed`, hosts and apps still have their sources' names.
"""

from dataclasses import fields

from ....data import gpus
from ....data.names import UNKNOWN
from ....sql_files import sql_file
from ... import values
from ...observations import SourceName, Task
from ...sql import Connection, column, one, put, rows
from ..identities.task_names import with_name_facts
from ..trust import TRUST
from . import choice

# Weighing holds some kilobytes a task, which DuckDB can't spill to disk.
OBSERVATIONS_AT_A_TIME = 50_000

_NOT_WEIGHED = ("source", "seen_at", "project", "name", "host", "host_assumed")
_FIELDS = [field.name for field in fields(Task) if field.name not in _NOT_WEIGHED]


def update(db: Connection) -> None:
    _name_cards(db)
    _name_resources(db)
    db.execute(sql_file(__file__, "witnesses", ended=choice.ENDED, trust=TRUST[SourceName.STDERR]))

    chosen = ", ".join(f"{sql} AS {name}" for name, sql in _choices(db).items())
    part_of_the_tasks = f"""SELECT project, name, min(job_id) AS job_id, {chosen}
        FROM witnesses WHERE hash(name) % $parts = $part GROUP BY project, name"""
    query = sql_file(
        __file__, "weighed", chosen=with_name_facts(part_of_the_tasks), unknown=UNKNOWN
    )
    parts = 1 + one(db, "SELECT count(*) FROM witnesses") // OBSERVATIONS_AT_A_TIME
    db.execute(f"CREATE OR REPLACE TEMP TABLE weighed AS {query}", {"parts": parts, "part": 0})
    for part in range(1, parts):
        db.execute(f"INSERT INTO weighed {query}", {"parts": parts, "part": part})
    db.execute("DROP TABLE witnesses")


def _choices(db: Connection) -> dict[str, str]:
    """An aggregate for each column of `weighed`."""
    counted = ", ".join(f"count({name})" for name in _FIELDS)
    (counts,) = rows(db, f"SELECT {counted} FROM witnesses")
    choices = {}
    for name, count in zip(_FIELDS, counts, strict=True):
        # Most fields are empty in most databases, and weighing them would cost as much as the rest.
        choices[name] = choice.of_field(name) if count else f"min({name})"
    return choices | choice.ABOUT_THE_TASK


def _name_cards(db: Connection) -> None:
    cards = []
    spellings = column(db, "SELECT gpu FROM seen_tasks UNION SELECT gpu FROM stderr_facts")
    for spelling in filter(None, spellings):
        model = gpus.model_name(spelling)
        cards.append((spelling, model, gpus.vendor_of(spelling) or "gpu", gpus.is_code_name(model)))
    put(
        db, "gpu_keys", "spelling VARCHAR, gpu VARCHAR, vendor VARCHAR, is_code_name BOOLEAN", cards
    )


def _name_resources(db: Connection) -> None:
    query = "SELECT plan_class FROM seen_tasks UNION SELECT plan_class FROM stderr_facts"
    resources = [(plan_class, values.resource_of(plan_class)) for plan_class in column(db, query)]
    put(db, "class_keys", "plan_class VARCHAR, resource VARCHAR", resources)
