"""Concurrency estimated from overlapping runs of one app on one host.

A run is taken to start at its finish minus its elapsed time. Sums are in whole milliseconds, so an
estimate is the same whether it was made with the whole log or after an append.
"""

import numpy as np
from numpy.typing import NDArray

from .sql import Connection, one

_Whole = NDArray[np.int64]

_RUNS = """
    SELECT id, hash(host, project, app) AS app, CASE WHEN resource != 'cpu' THEN hash(host) ELSE 0 END AS gpu_host,
        CASE WHEN gpu IS NOT NULL THEN 1 + hash(gpu) % 127 ELSE 0 END::INT AS model,
        CASE WHEN resource IS NOT NULL THEN (1 + hash(resource) % 127)::INT ELSE 0 END AS resource,
        coalesce(1 + gpu_index % 127, 0)::INT AS device,
        ((finished_at - elapsed_s) * 1000)::BIGINT AS start, (finished_at * 1000)::BIGINT AS finish
    FROM task_facts WHERE finished_at IS NOT NULL AND elapsed_s >= 0.01 AND scheduler IS NULL"""
_PERIOD_MS = 10 * 86_400_000
_RUNS_AT_ONCE = 1_500_000


def update(db: Connection) -> None:
    """Estimate afresh from the first period whose runs have changed."""
    # Four-byte decimals let the join with ten million tasks stay in memory.
    db.execute("""CREATE TABLE IF NOT EXISTS task_overlaps (
            id BIGINT, finish BIGINT, on_host DECIMAL(9, 2), on_card DECIMAL(9, 2), other_apps DECIMAL(9, 2))""")
    db.execute(
        f"""CREATE OR REPLACE TEMP TABLE inputs AS
        SELECT finish // {_PERIOD_MS} AS period, count(*) AS runs, min(start) AS start,
            bit_xor(hash(id, app, resource, device, model, start, finish)) AS digest
        FROM ({_RUNS}) GROUP BY period;
        CREATE TABLE IF NOT EXISTS overlap_inputs AS FROM inputs LIMIT 0"""
    )
    since = one(
        db,
        """SELECT min(start) FROM (
            (FROM inputs EXCEPT FROM overlap_inputs) UNION (FROM overlap_inputs EXCEPT FROM inputs))""",
    )
    if since is None:
        return
    db.execute("DELETE FROM task_overlaps WHERE finish >= ?", [since])
    periods = db.execute("SELECT period, runs, start FROM inputs WHERE period >= ? ORDER BY 1", [since // _PERIOD_MS])
    stretch: list[tuple[int, int, int]] = []
    for period in (waiting := periods.fetchall()):
        stretch.append(period)
        if period is waiting[-1] or sum(runs for _, runs, _ in stretch) >= _RUNS_AT_ONCE:
            until = (period[0] + 1) * _PERIOD_MS
            _estimate(db, max(since, stretch[0][0] * _PERIOD_MS), until, min(start for *_, start in stretch))
            stretch = []
    db.execute("CREATE OR REPLACE TABLE overlap_inputs AS FROM inputs")


def _estimate(db: Connection, since: int, until: int, earliest_start: int) -> None:
    """Add the runs that finished in [since, until)."""
    query = f"FROM ({_RUNS} AND finished_at >= {earliest_start // 1000}) WHERE start < {until}"
    runs = {name: np.asarray(column) for name, column in db.execute(query).fetchnumpy().items()}
    if not len(runs["id"]):
        return
    db.register(
        "estimates",
        {"id": runs["id"], "finish": runs["finish"], **{name: each.round(2) for name, each in _counts(runs).items()}},
    )
    db.execute(
        f"""INSERT INTO task_overlaps
        SELECT id, finish, on_host, CASE WHEN isfinite(on_card) THEN on_card END, nullif(other_apps, 0)
        FROM estimates WHERE finish >= {since} AND finish < {until}"""
    )
    db.unregister("estimates")


def _counts(runs: dict[str, _Whole]) -> dict[str, NDArray[np.float64]]:
    """Runs at once: of the same app on the host and on the card, and of other GPU apps."""

    def count(group: _Whole, counted: NDArray[np.bool_] | None = None) -> NDArray[np.float64]:
        return sharing(group, runs["start"], runs["finish"], counted)

    app, resource, on_gpu = _numbered(runs["app"]), runs["resource"], runs["gpu_host"] > 0
    on_host, on_card, other_apps = count(app), np.full(len(app), np.nan), np.zeros(len(app))
    if on_gpu.any() and app[on_gpu].min() != app[on_gpu].max():
        own = on_host if on_gpu.all() else count(app, on_gpu)
        other_apps = np.where(on_gpu, count(_numbered(runs["gpu_host"])) - own, 0)
    # A narrower count holds only for a run whose companions are all known as narrowly.
    sorted_out, kind = resource > 0, _numbered(app * 128 + resource)
    if runs["device"].any() or runs["model"].any() or kind.max() > app.max():
        sorted_out &= count(app, resource == 0) == 0
        on_host = np.where(sorted_out, count(kind), on_host)
        for name in ("model", "device"):
            if (place := runs[name]).any():
                narrower = count(_numbered(kind * 128 + place))
                # One model may be two cards; it marks a card only where another model ran beside it.
                is_card = sorted_out & (count(kind, place == 0) == 0) & ((narrower < on_host) | (name == "device"))
                on_card = np.where(is_card, narrower, on_card)
    return {"on_host": on_host, "on_card": on_card, "other_apps": other_apps}


def _numbered(keys: _Whole) -> _Whole:
    """Small numbers for the keys. They come in runs, so only the first of each run need be sorted."""
    starts = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1]]))
    return np.repeat(np.unique(keys[starts], return_inverse=True)[1], np.diff(starts, append=len(keys)))


def sharing(
    group: _Whole, start: _Whole, finish: _Whole, counted: NDArray[np.bool_] | None = None
) -> NDArray[np.float64]:
    """For each run, the time-weighted number of (counted) runs of its group that ran with it, itself too."""
    # Laying the groups end to end on one time line lets one sweep serve them all.
    shift = group * (int(finish.max()) - int(start.min()) + 1) - start.min()
    edges = np.concatenate([start + shift, finish + shift])
    order = np.argsort(edges, kind="stable")
    steps = np.ones(len(start), dtype=np.int8) if counted is None else counted.astype(np.int8)
    running = np.cumsum(np.concatenate([steps, -steps])[order], dtype=np.int32)
    busy = np.zeros(len(edges), dtype=np.int64)  # run-milliseconds up to each edge
    busy[order[1:]] = np.cumsum(running[:-1] * np.diff(edges[order]))
    return np.asarray((busy[len(start) :] - busy[: len(start)]) / (finish - start))
