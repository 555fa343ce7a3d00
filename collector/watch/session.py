"""One `watch`, from start to stop. Each client has a thread, so that a slow one can't hold up the rest."""

import queue
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from ..hardware.probe import Probe
from ..observations import Reading
from ..store import spool
from .drain import Drain
from .follower import Follower
from .sensors import Sensors
from .targets import Target

_LAST_POLL_S = 5


class Session:
    def __init__(
        self, database: Path, tell: Callable[[str], None], show: Callable[[list[str]], None]
    ) -> None:
        """`tell` gets each message, and `show` the status. Both are called from the caller's own thread."""
        self._database, self._tell, self._show = database, tell, show
        self._inbox: queue.SimpleQueue[str | BaseException] = queue.SimpleQueue()
        self._stop = threading.Event()
        self._followers: list[Follower] = []
        self._namesakes: set[str] = set()

    @property
    def outcomes(self) -> Counter[str]:
        """How the tasks that were seen to end did so."""
        return sum((follower.endings.outcomes for follower in self._followers), Counter())

    def run(self, targets: Sequence[Target], interval: float, seconds: float | None) -> None:
        """Until the time is up or KeyboardInterrupt is raised."""
        with ExitStack() as stack:
            for target in targets:
                self._followers.append(
                    stack.enter_context(closing(Follower(target, self._database, self._inbox.put)))
                )
            probe = stack.enter_context(Probe())
            if probe.trouble and any(target.client.is_local for target in targets):
                self._tell(f"NVIDIA's cards can't be sampled: {probe.trouble}")
            sensors, drain = (
                Sensors(probe),
                stack.enter_context(closing(Drain(self._database, self._tell))),
            )
            threads = [
                threading.Thread(target=self._poll, args=(each, interval), daemon=True)
                for each in self._followers
            ]
            try:
                with suppress(KeyboardInterrupt):
                    for thread in threads:
                        thread.start()
                    self._attend(
                        sensors,
                        drain,
                        time.monotonic() + (float("inf") if seconds is None else seconds),
                    )
            finally:
                self._stop.set()
                deadline = time.monotonic() + _LAST_POLL_S
                for thread in filter(threading.Thread.is_alive, threads):
                    thread.join(max(0, deadline - time.monotonic()))
            self._sample(sensors, last=True)
            while not self._inbox.empty():
                self._deliver(self._inbox.get())

    def _poll(self, follower: Follower, interval: float) -> None:
        try:
            follower.poll()
            while not self._stop.wait(interval):
                follower.poll()
            if follower.is_connected:
                follower.poll(thorough=True)
        except Exception as error:
            self._inbox.put(error)

    def _attend(self, sensors: Sensors, drain: Drain, until: float) -> None:
        while (left := until - time.monotonic()) > 0:
            with suppress(queue.Empty):
                self._deliver(self._inbox.get(timeout=min(left, 1)))
            self._sample(sensors)
            drain.tend()
            self._warn_of_namesakes()
            self._show([*map(_status, self._followers), *map(_card_status, sensors.latest)])

    def _warn_of_namesakes(self) -> None:
        names = Counter(
            each.name.lower()
            for each in self._followers
            if each.is_connected and not each.target.host
        )
        for name in {name for name, clients in names.items() if clients > 1} - self._namesakes:
            self._namesakes.add(name)
            self._tell(
                f"Warning: more than one client is called {name}, so their tasks are recorded as one computer's. "
                "To keep them apart, give --host once for each --client."
            )

    def _deliver(self, news: str | BaseException) -> None:
        if isinstance(news, BaseException):
            raise news
        self._tell(news)

    def _sample(self, sensors: Sensors, last: bool = False) -> None:
        hosts = sorted({follower.name for follower in self._followers if follower.is_here})
        spool.append(self._database, sensors.look(hosts, time.time(), last))


def _status(follower: Follower) -> str:
    if not follower.is_connected:
        return f"{follower.name}: waiting for the client"
    running = [run for run in list(follower.notes.runs.values()) if run.running]
    on_gpus = sum(run.resource != "cpu" for run in running)
    ended = follower.endings.outcomes
    return (
        f"{follower.name}: running {on_gpus} GPU and {len(running) - on_gpus} CPU; "
        f"{ended['success']:,} done, {ended['error']:,} failed"
    )


def _card_status(reading: Reading) -> str:
    link = (
        reading.pcie_gen and reading.pcie_width and f"PCIe {reading.pcie_gen} x{reading.pcie_width}"
    )
    figures = {
        "% load": reading.load,
        "MHz": reading.clock_mhz,
        "C": reading.temperature_c,
        "W": reading.power_w,
    }
    known = [f"{value:.0f} {unit}" for unit, value in figures.items() if value is not None]
    return f"  card {reading.card}: {', '.join([*known, link] if link else known)}"
