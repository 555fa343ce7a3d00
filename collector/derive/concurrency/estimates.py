"""Fill task_overlaps: each task's number of slots, from the runs that overlap on its host.

A long history is cut into chunks by the evidence alone, and only chunks whose runs have changed are
computed again. So an append is quick, and gives what one import of the whole log gives.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....util.sql_files import sql_file
from ...sql import Connection, put
from . import thresholds
from .overlaps import Runs, as_index, groups_of
from .sharing import HostRuns, sharing_of

_RUNS = sql_file(__file__, "runs", size_step=thresholds.SIZE_STEP)
_RESOURCES = (None, "cpu", "gpu", "nvidia", "amd", "intel", "apple")  # as runs.sql numbers them

# A chunk takes a few hundredths of a second. It sees this many more runs on either side, so that a
# shortage of work or a pause at its edge is judged as it would be in the middle.
_RUNS_IN_A_CHUNK, _RUNS_OF_CONTEXT = 50_000, 1000
# Memory stays flat however long the history is.
_RUNS_FETCHED_AT_ONCE = 1_200_000
# NumPy lets a second thread run while it works on a chunk. On smaller chunks most of the time is
# Python's, and two threads are slower than one.
_LEAST_RUNS_FOR_TWO_THREADS = 15_000

Columns = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class _TenDays:
    """Ten days of one host."""

    host_key: int
    number: int
    runs: int
    digest: int
    has_one_card: bool


@dataclass(frozen=True)
class _Chunk:
    own: list[_TenDays]
    with_context: list[_TenDays]

    @property
    def runs(self) -> int:
        return sum(period.runs for period in self.with_context)

    @property
    def key(self) -> int:
        """A digest that changes with any run that the chunk depends on."""
        digest = hashlib.sha256(repr((self.own[0], self.own[-1], self.with_context)).encode())
        return int.from_bytes(digest.digest()[:7])


def update(db: Connection) -> None:
    """Compute the chunks that are new or have changed."""
    # Four-byte decimals let the join with ten million tasks stay in memory.
    db.execute(
        """CREATE TABLE IF NOT EXISTS task_overlaps (
            id BIGINT, chunk BIGINT, on_host SMALLINT, on_card SMALLINT, other_apps DECIMAL(9, 2),
            unlogged DECIMAL(4, 2), is_untypical BOOLEAN)"""
    )
    chunks = list(_chunks(_periods(db)))
    keys = [(chunk.key, chunk.own[0].host_key) for chunk in chunks]
    put(db, "overlap_inputs", "chunk BIGINT, host_key UBIGINT", keys)
    db.execute("DELETE FROM task_overlaps WHERE chunk NOT IN (SELECT chunk FROM overlap_inputs)")
    done = {key for (key,) in db.execute("SELECT DISTINCT chunk FROM task_overlaps").fetchall()}
    batch: list[_Chunk] = []
    runs = 0
    for chunk in chunks:
        if chunk.key not in done:
            batch.append(chunk)
            runs += chunk.runs
        if batch and (runs >= _RUNS_FETCHED_AT_ONCE or chunk is chunks[-1]):
            _estimate(db, batch)
            batch, runs = [], 0


def _periods(db: Connection) -> list[_TenDays]:
    query = sql_file(__file__, "periods", runs=_RUNS)
    return [_TenDays(*row) for row in db.execute(query).fetchall()]


def _chunks(periods: list[_TenDays]) -> Iterator[_Chunk]:
    for _, of_host in groupby(periods, lambda period: period.host_key):
        history = list(of_host)
        runs_before = np.cumsum([0, *(period.runs for period in history)])
        for places in groups_of(runs_before[:-1] // _RUNS_IN_A_CHUNK):
            first, end = places[0], places[-1] + 1
            earliest = (
                np.searchsorted(runs_before, runs_before[first] - _RUNS_OF_CONTEXT, "right") - 1
            )
            latest = np.searchsorted(runs_before, runs_before[end] + _RUNS_OF_CONTEXT)
            yield _Chunk(history[first:end], history[max(earliest, 0) : latest])


def _estimate(db: Connection, chunks: list[_Chunk]) -> None:
    by_host = _fetch(db, chunks)
    found = defaultdict(list)
    histories = [by_host[chunk.own[0].host_key] for chunk in chunks]
    are_large = np.mean([chunk.runs for chunk in chunks]) >= _LEAST_RUNS_FOR_TWO_THREADS
    with ThreadPoolExecutor(2 if are_large else 1) as threads:
        for estimates in threads.map(_estimates, chunks, histories):
            for name, column in estimates.items():
                found[name].append(column)
    db.register("estimates", {name: np.concatenate(parts) for name, parts in found.items()})
    db.execute(
        """SET preserve_insertion_order = false;
        INSERT INTO task_overlaps
        SELECT id, chunk, nullif(on_host, 0), nullif(on_card, 0),
            nullif(other_apps, 0) * 0.01, nullif(unlogged, -1) * 0.01, is_untypical
        FROM estimates;
        RESET preserve_insertion_order"""
    )
    db.unregister("estimates")


def _fetch(db: Connection, chunks: list[_Chunk]) -> dict[int, Columns]:
    """Each host's runs in these chunks, in the order in which they ended."""
    periods = [period for chunk in chunks for period in chunk.with_context]
    numbers = [period.number for period in periods]
    hosts = ", ".join(f"{key}::UBIGINT" for key in {period.host_key for period in periods})
    query = f"""FROM ({_RUNS})
        WHERE host_key IN ({hosts}) AND period BETWEEN {min(numbers)} AND {max(numbers)}"""
    columns = {name: np.asarray(column) for name, column in db.execute(query).fetchnumpy().items()}
    by_host = {}
    for places in groups_of(host_keys := columns.pop("host_key")):
        order = _in_order_of_ending(columns, places)
        by_host[int(host_keys[places[0]])] = {
            name: column[order] for name, column in columns.items()
        }
    return by_host


def _in_order_of_ending(columns: Columns, places: NDArray[np.int64]) -> NDArray[np.int64] | slice:
    index = as_index(places)
    finish = columns["finish"][index]
    if (np.diff(finish) > 0).all():  # as most logs are
        return index
    # As a complex number sorts by its real part first, runs that end together go by their start.
    ends = finish + 1j * columns["start"][index]
    return places[np.argsort(ends, kind="stable")]


def _part(columns: Columns, periods: list[_TenDays]) -> slice:
    first, end = np.searchsorted(columns["period"], [periods[0].number, periods[-1].number + 1])
    return slice(first, end)


def _estimates(chunk: _Chunk, history: Columns) -> Columns:
    """Estimate one chunk. Shares are in hundredths, since DuckDB is slow to round floats."""
    context = _part(history, chunk.with_context)
    runs = {name: column[context] for name, column in history.items()}
    app = np.zeros(len(runs["id"]), dtype=np.int64)
    resources = []
    for number, places in enumerate(groups_of(runs["app"])):
        app[places] = number
        resources.append(_RESOURCES[runs["resource"][places[0]]])
    host = HostRuns(
        Runs(runs["start"], runs["finish"]),
        app,
        resources,
        runs["device"].astype(np.int64),
        runs["model"].astype(np.int64),
        runs["work"].view(np.int64),
        runs["is_logged"],
        runs["ended_early"],
        chunk.own[0].has_one_card,
    )
    on_host, on_card, sharing = sharing_of(host)
    estimates = {
        "id": runs["id"],
        "chunk": np.full(len(app), chunk.key),
        "on_host": _whole(on_host, unknown=0),
        "on_card": _whole(on_card, unknown=0),
        "other_apps": _whole(100 * sharing.others, unknown=0),
        "unlogged": _whole(100 * sharing.unlogged, unknown=-1),
        "is_untypical": sharing.is_untypical,
    }
    own = _part(runs, chunk.own)
    return {name: column[own] for name, column in estimates.items()}


def _whole(values: NDArray[np.float64], unknown: int) -> NDArray[np.int16]:
    most = np.iinfo(np.int16).max
    return np.where(np.isnan(values), unknown, np.minimum(np.rint(values), most)).astype(np.int16)
