"""What a card's sensors read while each task ran."""

import numpy as np
from numpy.typing import NDArray

from .identities import placed
from .sql import Connection

_Floats = NDArray[np.float64]

_SENSORS = ("load", "clock_mhz", "temperature_c", "power_w", "throttled")
_LEAST_COVERED = 0.6
_FOLD_AFTER_S, _FOLD_TO_S = 2 * 3600, 300


def update(db: Connection) -> None:
    _fold_old_readings(db)
    db.execute(f"CREATE OR REPLACE TABLE sensed (id BIGINT, {' DOUBLE, '.join(_SENSORS)} DOUBLE, hottest_c DOUBLE)")
    readings = placed("seen_readings")
    logs = db.execute(
        f"""SELECT host, card, min(seen_at - seconds), max(seen_at), count(*) OVER (PARTITION BY host)
        FROM ({readings}) WHERE seconds > 0 GROUP BY host, card ORDER BY card LIKE '%:%' DESC, card"""
    ).fetchall()
    for host, card, since, until, logs_of_host in logs:
        # A log that gives no address can be matched only where there is one card.
        mine = "pci_address = $card" if ":" in (card or "") else "false AND $card IS NULL"
        if logs_of_host == 1:
            mine += f" OR (coalesce(cards, 1) = 1 AND (pci_address IS NULL OR {':' not in (card or '')}))"
        tasks = db.execute(
            f"""SELECT id, start, finish FROM task_setups ANTI JOIN sensed USING (id)
            WHERE host = $host AND finish_exact AND finish > {since} AND start < {until} AND start < finish
                AND resource IS DISTINCT FROM 'cpu' AND ({mine})""",
            {"host": host, "card": card},
        ).fetchnumpy()
        if len(tasks["id"]):
            log = db.execute(
                f"""SELECT seen_at, max(seconds) AS seconds,
                    {", ".join(f"coalesce(avg({name}), 'nan') AS {name}" for name in _SENSORS)}
                FROM ({readings}) WHERE host = ? AND card IS NOT DISTINCT FROM ? AND seconds > 0
                GROUP BY seen_at ORDER BY seen_at""",
                [host, card],
            ).fetchnumpy()
            start, finish = np.asarray(tasks["start"]), np.asarray(tasks["finish"])
            means = _during({name: np.asarray(column) for name, column in log.items()}, start, finish)
            db.register("means", {"id": np.asarray(tasks["id"]), **means})
            known = ", ".join(f"CASE WHEN isfinite({name}) THEN round({name}, 2) END" for name in means)
            db.execute(f"INSERT INTO sensed SELECT id, {known} FROM means")
            db.unregister("means")


def _during(log: dict[str, _Floats], start: _Floats, finish: _Floats) -> dict[str, _Floats]:
    ends = log["seen_at"]
    begins = np.maximum(ends - log["seconds"], np.concatenate([[0], ends[:-1]]))
    edges = np.column_stack([begins, ends]).ravel()

    def integral(values: _Floats) -> _Floats:
        total = np.cumsum(np.column_stack([np.zeros(len(ends)), values * (ends - begins)]).ravel())
        return np.asarray(np.interp(finish, edges, total) - np.interp(start, edges, total))

    means = {}
    for name in _SENSORS:
        covered = integral(np.isfinite(log[name]).astype(np.float64))
        enough = covered >= _LEAST_COVERED * (finish - start)
        means[name] = np.where(enough, integral(np.nan_to_num(log[name])) / np.maximum(covered, 1e-9), np.nan)
    first, last = np.searchsorted(ends, start, "right"), np.searchsorted(begins, finish)
    hottest = np.fmax.reduceat(np.append(log["temperature_c"], np.nan), np.column_stack([first, last]).ravel())[::2]
    return means | {"hottest_c": np.where(last > first, hottest, np.nan)}


def _fold_old_readings(db: Connection) -> None:
    """`watch` samples every few seconds. Keeping five-minute means of all but the latest bounds the history."""
    latest = "(SELECT max(seen_at)::BIGINT FROM seen_readings WHERE source = 'watch')"
    old = f"source = 'watch' AND seen_at::BIGINT // {_FOLD_TO_S} < ({latest} - {_FOLD_AFTER_S}) // {_FOLD_TO_S}"
    means = ", ".join(
        f"round(sum({name} * seconds) / sum(seconds) FILTER ({name} IS NOT NULL), 2) AS {name}" for name in _SENSORS
    )
    db.execute(
        f"""INSERT INTO seen_readings BY NAME
        SELECT 'watch mean' AS source, host, card, max(seen_at) AS seen_at, round(sum(seconds), 1) AS seconds,
            max(pcie_gen) AS pcie_gen, max(pcie_width) AS pcie_width, {means}
        FROM seen_readings WHERE {old} GROUP BY host, card, seen_at::BIGINT // {_FOLD_TO_S};
        DELETE FROM seen_readings WHERE {old}"""
    )
