"""One `watch`, from start to stop. Each client has a thread, so a slow one holds up no other."""

import math
import queue
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ...progress import Progress
from ..hardware.probe import Probe
from ..observations import Reading
from ..store import spool
from .drain import Drain
from .follower import Follower
from .sensors import Sensors
from .targets import Target

# Between polls. With longer, a task that is reported promptly could come and go unseen.
INTERVALS_S = (0.1, 10)

_ATTEND_EVERY_S = 1
_LAST_POLL_S = 5  # how long stopping waits for clients to answer once more


@dataclass(frozen=True)
class Watched:
    """How one client's tasks ended while it was watched."""

    host: str
    done: int
    failed: int
    aborted: int


class Session:
    def __init__(
        self, database: Path, progress: Progress, show: Callable[[list[str]], object] | None
    ) -> None:
        """`progress` gets each message, and `show` the status, both in the caller's own thread."""
        self._database, self._progress, self._show = database, progress, show
        self._inbox: queue.SimpleQueue[str | BaseException] = queue.SimpleQueue()
        self._stop = threading.Event()
        self._followers: list[Follower] = []
        self._namesakes: set[str] = set()

    def run(
        self, targets: Sequence[Target], interval: float, seconds: float | None
    ) -> list[Watched]:
        """Until the time is up, it is cancelled, or KeyboardInterrupt is raised."""
        with ExitStack() as stack:
            for target in targets:
                follower = Follower(target, self._database, self._inbox.put)
                self._followers.append(stack.enter_context(closing(follower)))
            probe = stack.enter_context(Probe())
            if probe.trouble and any(target.client.is_local for target in targets):
                self._progress.tell(f"NVIDIA's cards can't be sampled: {probe.trouble}")
            sensors = Sensors(probe)
            drain = stack.enter_context(closing(Drain(self._database, self._progress.tell)))
            with suppress(KeyboardInterrupt), self._polling(interval):
                self._attend(sensors, drain, math.inf if seconds is None else seconds)
            self._sample(sensors, last=True)
            while not self._inbox.empty():
                self._deliver(self._inbox.get())
        return list(map(_watched, self._followers))

    @contextmanager
    def _polling(self, interval: float) -> Iterator[None]:
        threads = [
            threading.Thread(target=self._poll, args=(follower, interval), daemon=True)
            for follower in self._followers
        ]
        try:
            for thread in threads:
                thread.start()
            yield
        finally:
            self._stop.set()
            deadline = time.monotonic() + _LAST_POLL_S
            for thread in filter(threading.Thread.is_alive, threads):
                thread.join(max(0, deadline - time.monotonic()))

    def _poll(self, follower: Follower, interval: float) -> None:
        try:
            follower.poll()
            while not self._stop.wait(interval):
                follower.poll()
            if follower.is_connected:
                follower.poll(thorough=True)
        except Exception as error:
            self._inbox.put(error)

    def _attend(self, sensors: Sensors, drain: Drain, seconds: float) -> None:
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0 and not self._progress.is_cancelled:
            with suppress(queue.Empty):
                self._deliver(self._inbox.get(timeout=min(left, _ATTEND_EVERY_S)))
            self._sample(sensors)
            drain.tend()
            self._warn_of_namesakes()
            if self._show:
                self._show([*map(_status, self._followers), *map(_card_status, sensors.latest)])

    def _warn_of_namesakes(self) -> None:
        self_named = (
            each for each in self._followers if each.is_connected and not each.target.host
        )
        for name, clients in Counter(each.name.lower() for each in self_named).items():
            if clients > 1 and name not in self._namesakes:
                self._namesakes.add(name)
                self._progress.tell(
                    f"Warning: more than one client is called {name}, so their tasks are recorded "
                    "as one computer's. To keep them apart, give --host once for each --client."
                )

    def _deliver(self, news: str | BaseException) -> None:
        if isinstance(news, BaseException):
            raise news
        self._progress.tell(news)

    def _sample(self, sensors: Sensors, last: bool = False) -> None:
        hosts = sorted({follower.name for follower in self._followers if follower.is_here})
        spool.append(self._database, sensors.look(hosts, time.time(), last))


def _watched(follower: Follower) -> Watched:
    ended = follower.endings.outcomes
    return Watched(follower.name, ended["success"], ended["error"], ended["aborted"])


def _status(follower: Follower) -> str:
    if not follower.is_connected:
        return f"{follower.name}: waiting for the client"
    # The list is a copy, since the follower's thread goes on changing its runs.
    running = [run for run in list(follower.notes.runs.values()) if run.running]
    on_gpus = sum(run.resource != "cpu" for run in running)
    so_far = _watched(follower)
    return (
        f"{follower.name}: running {on_gpus} GPU and {len(running) - on_gpus} CPU; "
        f"{so_far.done:,} done, {so_far.failed:,} failed"
    )


def _card_status(reading: Reading) -> str:
    figures = {
        "% load": reading.load,
        "MHz": reading.clock_mhz,
        "C": reading.temperature_c,
        "W": reading.power_w,
    }
    known = [f"{value:.0f} {unit}" for unit, value in figures.items() if value is not None]
    if reading.pcie_gen and reading.pcie_width:
        known.append(f"PCIe {reading.pcie_gen} x{reading.pcie_width}")
    return f"  card {reading.card}: {', '.join(known)}"
