"""Cache the workers' answers until the database changes."""

import threading
import time
from collections import OrderedDict
from concurrent.futures import Future, wait
from dataclasses import dataclass

from ..api import Database
from .messages import Answer, Params
from .workers import Workers

# The server's memory is bounded by these two. A report is too large to keep.
_MOST_KEPT = 100
_MOST_BYTES_KEPT = 24_000_000
# A page that was told to ask again does so well within this.
_HELD_S = 5


@dataclass
class _CacheEntry:
    requested_revision: str  # the database's revision at the request
    answer: Future[Answer]
    earlier: Answer | None = None  # the one that this is to replace
    held_until: float | None = None  # set while a page that has waited in vain is due back

    @property
    def latest(self) -> Answer | None:
        if not self.answer.done():
            return self.earlier
        return None if self.answer.cancelled() or self.answer.exception() else self.answer.result()

    def is_valid_for(self, revision: str) -> bool:
        # Or a slow answer would be started afresh each time a task ends, and never arrive.
        if self.held_until and (not self.answer.done() or time.monotonic() < self.held_until):
            return True
        if not self.answer.done():
            return revision == self.requested_revision
        if self.answer.cancelled() or self.answer.exception():
            return False
        # A query first stores the spool, which changes the revision. So use the answer's.
        return revision == self.answer.result().revision

    @property
    def size(self) -> int:
        return sum(len(each.content) for each in {self.latest, self.earlier} if each)


class AnswerCache:
    """A least-recently-used cache of answers, by function and parameters."""

    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._lock = threading.Lock()
        self._kept: OrderedDict[tuple[str, Params], _CacheEntry] = OrderedDict()

    def get(self, function: str, params: Params) -> Future[Answer]:
        """The answer for the current database: cached, or else requested from a worker."""
        return self._entry(function, params).answer

    def wait_for(self, function: str, params: Params, seconds: float) -> Answer | None:
        """Like `get`, but None if it takes longer. The next call then waits for the same answer."""
        kept = self._entry(function, params)
        if wait([kept.answer], seconds).not_done:
            kept.held_until = time.monotonic() + _HELD_S
            return None
        kept.held_until = None
        return kept.answer.result()

    def _entry(self, function: str, params: Params) -> _CacheEntry:
        revision, key = Database(params.database).revision(), (function, params)
        with self._lock:
            kept = self._kept.pop(key, None)
            if not kept or not kept.is_valid_for(revision):
                answer = self._workers.submit("queries.answer", function, params)
                kept = _CacheEntry(revision, answer, kept.latest if kept else None)
            self._evict()
            self._kept[key] = kept
        return kept

    def latest(self, function: str, params: Params) -> Answer | None:
        """The last finished answer. It may be out of date while a new one is being computed."""
        with self._lock:
            kept = self._kept.get((function, params))
        return kept.latest if kept else None

    def _evict(self) -> None:
        while (
            len(self._kept) >= _MOST_KEPT
            or sum(kept.size for kept in self._kept.values()) > _MOST_BYTES_KEPT
        ):
            self._kept.popitem(last=False)
