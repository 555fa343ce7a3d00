"""What a card's sensors read while each task ran."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...sql import Connection, records
from ..identities.names import placed

_Floats = NDArray[np.float64]

_SENSORS = ("load", "clock_mhz", "temperature_c", "power_w", "throttled")
_LEAST_COVERED = 0.6
_FOLD_AFTER_S, _FOLD_TO_S = 2 * 3600, 300

# Each reading with the log that it belongs to: one card's address, or a tool's number for a card of that vendor.
_LOGGED = f"""
    SELECT *, coalesce(card LIKE '%:%', false) AS addressed, coalesce(card, '') AS log_card,
        CASE WHEN addressed THEN '' ELSE source END AS tool
    FROM ({placed("seen_readings")}) WHERE seconds > 0 AND seen_at IS NOT NULL"""
_LOGS = f"""
    SELECT *, CASE WHEN tool = 'nvidia-smi' THEN 'nvidia' WHEN card IN ('nvidia', 'amd') THEN card ELSE (
            SELECT min(vendor) FROM card_lives c WHERE c.host = l.host AND pci_address = card
            HAVING count(DISTINCT vendor) = 1) END AS vendor
    FROM (
        SELECT host, log_card AS card, tool, addressed, min(seen_at - seconds) AS since, max(seen_at) AS until
        FROM ({_LOGGED}) GROUP BY ALL) l
    ORDER BY addressed DESC, host, tool, card"""


def update(db: Connection) -> None:
    _fold_old_readings(db)
    db.execute(
        f"CREATE OR REPLACE TABLE sensed (id BIGINT, {' DOUBLE, '.join(_SENSORS)} DOUBLE, hottest_c DOUBLE)"
    )
    logs = records(db, _LOGS)
    for log in logs:
        tasks = _tasks_on(db, log, logs)
        if len(tasks["id"]):
            readings = db.execute(
                f"""SELECT seen_at, max(seconds) AS seconds,
                    {", ".join(f"coalesce(avg({name}), 'nan') AS {name}" for name in _SENSORS)}
                FROM ({_LOGGED}) WHERE host = ? AND log_card = ? AND tool = ? GROUP BY seen_at ORDER BY seen_at""",
                [log["host"], log["card"], log["tool"]],
            ).fetchnumpy()
            columns = {name: np.asarray(column) for name, column in readings.items()}
            means = _during(columns, tasks["start"], tasks["finish"])
            db.register("means", {"id": tasks["id"], **means})
            known = ", ".join(
                f"CASE WHEN isfinite({name}) THEN round({name}, 2) END" for name in means
            )
            # A task that this log missed is left for another log.
            covered = " OR ".join(f"isfinite({name})" for name in _SENSORS)
            db.execute(f"INSERT INTO sensed SELECT id, {known} FROM means WHERE {covered}")
            db.unregister("means")


def _tasks_on(
    db: Connection, log: dict[str, Any], logs: list[dict[str, Any]]
) -> dict[str, NDArray[Any]]:
    """Tasks that are known to have run on this log's card: by its address, or because there was no other."""
    rivals = [
        f"finish > {other['since']} AND start < {other['until']}"
        for other in logs
        if (other["host"], other["tool"]) == (log["host"], log["tool"])
        and other["card"] != log["card"]
        and len({other["vendor"], log["vendor"]} - {None}) < 2
    ]
    tasks = db.execute(
        f"""SELECT id, start, finish FROM task_setups t ANTI JOIN sensed USING (id)
        WHERE host = $host AND finish_exact AND finish > $since AND start < $until AND start < finish
            AND resource IS DISTINCT FROM 'cpu'
            -- While a task is suspended, the card's readings are another task's.
            AND finish - start <= 1.2 * elapsed_s + 30
            AND CASE WHEN $addressed AND pci_address IS NOT NULL THEN pci_address = $card
                ELSE coalesce(cards, gpu_index + 1, 1) = 1 AND NOT ({" OR ".join(rivals) or "false"})
                    AND coalesce(nullif(resource, 'gpu') = $vendor, NOT EXISTS (
                        FROM card_periods p WHERE p.host = t.host AND p.resource = 'gpu' AND p.card = ''
                            AND p.cards IS DISTINCT FROM 1 AND finish >= p.since AND finish < p.until))
            END""",
        {name: log[name] for name in ("host", "card", "since", "until", "addressed", "vendor")},
    ).fetchnumpy()
    return {name: np.asarray(column) for name, column in tasks.items()}


def _during(log: dict[str, _Floats], start: _Floats, finish: _Floats) -> dict[str, _Floats]:
    means = {
        name: _mean(log["seen_at"], log["seconds"], log[name], start, finish) for name in _SENSORS
    }
    ends = log["seen_at"]
    first, last = (
        np.searchsorted(ends, start, "right"),
        np.searchsorted(_begins(ends, log["seconds"]), finish),
    )
    hottest = np.fmax.reduceat(
        np.append(log["temperature_c"], np.nan), np.column_stack([first, last]).ravel()
    )[::2]
    return means | {"hottest_c": np.where(last > first, hottest, np.nan)}


def _mean(
    ends: _Floats, seconds: _Floats, values: _Floats, start: _Floats, finish: _Floats
) -> _Floats:
    """One sensor's mean over each task, weighted by time. Gaps count for nothing."""
    read = np.isfinite(values)
    if not read.any():
        return np.full(len(start), np.nan)
    ends, values = ends[read], values[read]
    begins = _begins(ends, seconds[read])
    edges = np.column_stack([begins, ends]).ravel()

    def within_tasks(amounts: _Floats) -> _Floats:
        total = np.cumsum(np.column_stack([np.zeros(len(ends)), amounts]).ravel())
        return np.asarray(np.interp(finish, edges, total) - np.interp(start, edges, total))

    covered = within_tasks(ends - begins)
    mean = within_tasks(values * (ends - begins)) / np.maximum(covered, 1e-9)
    return np.where(covered >= _LEAST_COVERED * (finish - start), mean, np.nan)


def _begins(ends: _Floats, seconds: _Floats) -> _Floats:
    return np.asarray(np.maximum(ends - seconds, np.concatenate([[0], ends[:-1]])))


def _fold_old_readings(db: Connection) -> None:
    """`watch` samples every few seconds. Keeping five-minute means of all but the latest bounds the history."""
    latest = "(SELECT max(seen_at)::BIGINT FROM seen_readings WHERE source = 'watch')"
    old = f"source = 'watch' AND seen_at::BIGINT // {_FOLD_TO_S} < ({latest} - {_FOLD_AFTER_S}) // {_FOLD_TO_S}"
    means = ", ".join(
        f"round(sum({name} * seconds) / sum(seconds) FILTER ({name} IS NOT NULL), 2) AS {name}"
        for name in _SENSORS
    )
    db.execute(
        f"""INSERT INTO seen_readings BY NAME
        SELECT 'watch mean' AS source, host, card, max(seen_at) AS seen_at, round(sum(seconds), 1) AS seconds,
            max(pcie_gen) AS pcie_gen, max(pcie_width) AS pcie_width, {means}
        FROM seen_readings WHERE {old} GROUP BY host, card, seen_at::BIGINT // {_FOLD_TO_S};
        DELETE FROM seen_readings WHERE {old}"""
    )
