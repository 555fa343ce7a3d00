"""Fill task_overlaps: each task's number of slots, from the runs that overlap on its host.

A long history is cut into chunks by the evidence alone, and only chunks whose runs have changed are
computed again. So an append is quick, and gives what one import of the whole log gives.
"""

import hashlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....util.sql_files import sql_file
from ...sql import Connection, column, one, put, rows
from ..merging import facts
from . import thresholds
from .overlaps import Ints, Runs, as_index, groups_of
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

    @cached_property
    def key(self) -> int:
        """A digest that changes with any run that the chunk depends on."""
        digest = hashlib.sha256(repr((self.own[0], self.own[-1], self.with_context)).encode())
        return int.from_bytes(digest.digest()[:7])


def update(db: Connection) -> None:
    """Compute the chunks that are new or have changed."""
    db.execute(sql_file(__file__, "task_overlaps"))
    if one(db, "FROM task_overlaps LIMIT 1") or facts.count(db) > _RUNS_FETCHED_AT_ONCE:
        for batch in _batches(_outdated_chunks(db, _RUNS)):
            _estimate(db, batch, _fetch(db, _runs_of(batch)))
        return
    # All the runs are needed, so they are read once, and not first for their digests.
    db.register("fetched", fetched := _fetch(db, _RUNS))
    chunks = _outdated_chunks(db, "FROM fetched")
    db.unregister("fetched")
    if chunks:
        _estimate(db, chunks, fetched)


def _outdated_chunks(db: Connection, runs: str) -> list[_Chunk]:
    """Delete the estimates whose runs have changed, and return the chunks that have none."""
    periods = [_TenDays(*row) for row in rows(db, sql_file(__file__, "periods", runs=runs))]
    chunks = list(_chunks(periods))
    keys = [(chunk.key, chunk.own[0].host_key) for chunk in chunks]
    put(db, "overlap_inputs", "chunk BIGINT, host_key UBIGINT", keys)
    db.execute("DELETE FROM task_overlaps WHERE chunk NOT IN (SELECT chunk FROM overlap_inputs)")
    done = set(column(db, "SELECT DISTINCT chunk FROM task_overlaps"))
    return [chunk for chunk in chunks if chunk.key not in done]


def _batches(chunks: list[_Chunk]) -> Iterator[list[_Chunk]]:
    batch: list[_Chunk] = []
    runs = 0
    for chunk in chunks:
        batch.append(chunk)
        runs += chunk.runs
        if runs >= _RUNS_FETCHED_AT_ONCE or chunk is chunks[-1]:
            yield batch
            batch, runs = [], 0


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


def _estimate(db: Connection, chunks: list[_Chunk], fetched: Columns) -> None:
    total = sum(period.runs for chunk in chunks for period in chunk.own)
    found: Columns = {}
    end = 0
    places = _places_of(chunks, fetched)
    are_large = np.mean([chunk.runs for chunk in chunks]) >= _LEAST_RUNS_FOR_TWO_THREADS
    with ThreadPoolExecutor(2 if are_large else 1) as threads:
        for estimates in threads.map(partial(_estimates, fetched), chunks, places):
            found = found or {name: np.empty(total, each.dtype) for name, each in estimates.items()}
            first, end = end, end + len(estimates["id"])
            for name, values in estimates.items():
                found[name][first:end] = values
    db.register("estimates", found)
    db.execute(
        """SET preserve_insertion_order = false;
        INSERT INTO task_overlaps
        SELECT id, chunk, nullif(on_host, 0), nullif(on_card, 0),
            nullif(other_apps, 0) * 0.01, nullif(unlogged, -1) * 0.01, is_untypical
        FROM estimates;
        RESET preserve_insertion_order"""
    )
    db.unregister("estimates")


def _runs_of(chunks: list[_Chunk]) -> str:
    """A query for the runs of these chunks, and perhaps others."""
    periods = [period for chunk in chunks for period in chunk.with_context]
    numbers = [period.number for period in periods]
    hosts = ", ".join(f"{key}::UBIGINT" for key in {period.host_key for period in periods})
    return f"""FROM ({_RUNS})
        WHERE host_key IN ({hosts}) AND period BETWEEN {min(numbers)} AND {max(numbers)}"""


def _fetch(db: Connection, runs: str) -> Columns:
    return {name: np.asarray(values) for name, values in db.sql(runs).fetchnumpy().items()}


def _places_of(chunks: list[_Chunk], fetched: Columns) -> Iterator[Ints]:
    """Yield the positions of each chunk's runs and context."""
    by_host = {int(fetched["host_key"][each[0]]): each for each in groups_of(fetched["host_key"])}
    for host_key, of_host in groupby(chunks, lambda chunk: chunk.own[0].host_key):
        numbers = fetched["period"][as_index(by_host[host_key])]
        order = np.argsort(numbers, kind="stable")
        places, numbers = by_host[host_key][order], numbers[order]
        for chunk in of_host:
            yield places[_part(numbers, chunk.with_context)]


def _in_order_of_ending(fetched: Columns, places: Ints) -> Columns:
    finish = fetched["finish"][places]
    if (np.diff(finish) <= 0).any():
        # A complex number sorts by its real part first, so runs that end together go by start.
        places = places[np.argsort(finish + 1j * fetched["start"][places], kind="stable")]
    return {name: values[places] for name, values in fetched.items() if name != "host_key"}


def _part(numbers: Ints, periods: list[_TenDays]) -> slice:
    first, end = np.searchsorted(numbers, [periods[0].number, periods[-1].number + 1])
    return slice(first, end)


def _estimates(fetched: Columns, chunk: _Chunk, with_context: Ints) -> Columns:
    """Estimate one chunk. Shares are in hundredths, since DuckDB is slow to round floats."""
    runs = _in_order_of_ending(fetched, with_context)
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
    own = _part(runs["period"], chunk.own)
    return {name: values[own] for name, values in estimates.items()}


def _whole(values: NDArray[np.float64], unknown: int) -> NDArray[np.int16]:
    most = np.iinfo(np.int16).max
    return np.where(np.isnan(values), unknown, np.minimum(np.rint(values), most)).astype(np.int16)
