"""Settles the counts that exports carry, where those are raw overlaps such as 1.73.

A shared file has no exact times to count overlaps from again.
"""

import numpy as np

from ....data.names import EMPTY_SLOT
from ...sql import Connection
from .overlaps import groups_of
from .sharing import settled
from .slots import Record, seen_at_least


def settle(db: Connection) -> None:
    for column in ("estimated_concurrency", "concurrency_on_host"):
        _settle(db, column)


def _settle(db: Connection, column: str) -> None:
    # A settled count is whole, or a simple fraction where cards have unequal shares of the tasks.
    is_raw = f"abs({column} * 12 - round({column} * 12)) > 0.1"
    fetched = db.execute(
        f"""SELECT id, hash(host, project, app, resource, gpu, gpu_index) AS card,
            (hash(series) >> 1)::BIGINT AS work, elapsed_s, {column} AS count
        FROM merged WHERE {column} > 0 AND elapsed_s > 0
        QUALIFY bool_or({is_raw}) OVER (PARTITION BY card)
        ORDER BY coalesce(finished_at, finished_by), name"""
    ).fetchnumpy()
    tasks = {name: np.asarray(values) for name, values in fetched.items()}
    if not len(tasks["id"]):
        return
    slots, is_untypical = np.zeros(len(tasks["id"])), np.zeros(len(tasks["id"]), dtype=bool)
    for places in groups_of(tasks["card"]):
        count = tasks["count"][places]
        nothing, never = np.zeros(len(places)), np.zeros(len(places), dtype=bool)
        elapsed, work = tasks["elapsed_s"][places], tasks["work"][places]
        record = Record(elapsed, work, count, seen_at_least(count), nothing, never)
        sharing = settled(record, took_over=never, idle_s=nothing)
        slots[places], is_untypical[places] = sharing.slots, sharing.is_untypical
    db.register("settled", {"id": tasks["id"], "slots": slots, "is_untypical": is_untypical})
    db.execute(
        f"""UPDATE merged
        SET {column} = slots, left_out = coalesce(left_out, CASE WHEN is_untypical THEN ? END)
        FROM settled WHERE merged.id = settled.id""",
        [EMPTY_SLOT],
    )
    db.unregister("settled")
