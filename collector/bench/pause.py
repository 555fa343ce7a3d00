"""Pause a client's GPU work by a request that expires, so that a crash can't leave it stopped."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from ...errors import CrunchbenchError
from .. import values
from ..boinc_xml import Element
from ..client.results import device_of
from ..client.rpc import ClientError, RpcClient, UnreachableError

LEASE_S = 60
_CHECK_EVERY_S = 2
_LONGEST_QUIT_S = 90  # the client kills a task that has ignored its request for 60 s

_MODES = {"1": "always", "2": "auto", "3": "never"}
# A duration of 0 would be permanent, and <restore/> can change the permanent mode too.
_AT_ONCE_S = 0.001
_NO_PROCESS = ("0", None)  # an active_task_state
_PROGRAMS = ("boinc", "boinc.exe", "boinc_client")


def is_stopped(error: ClientError, data_directory: Path) -> bool:
    """Whether a request failed because no client runs in this folder."""
    if not isinstance(error, UnreachableError):
        return False
    for process in psutil.process_iter(["name"]):
        if (process.info["name"] or "").lower() in _PROGRAMS:
            try:
                if os.path.samefile(process.cwd(), data_directory):
                    return False
            except psutil.NoSuchProcess:
                continue
            except (psutil.Error, OSError):  # it is another user's, so it may be this one
                return False
    return True


@contextmanager
def gpu_work_paused(
    client: RpcClient, data_directory: Path, stop_if_cancelled: Callable[[], None] = lambda: None
) -> Iterator[Callable[[], None]]:
    """Pause, and wait until the cards are free. Call the yielded function to keep the pause."""
    pause = _Pause(client, data_directory)
    try:
        pause.begin(stop_if_cancelled)
        yield pause.renew
    finally:
        with suppress(ClientError):  # then it expires
            pause.end()
        client.close()


class _Pause:
    def __init__(self, client: RpcClient, data_directory: Path) -> None:
        self._client, self._folder = client, data_directory
        self._is_ours = False  # the mode in effect is our request, and not the user's
        self._checked_at = self._confirmed_at = time.monotonic()
        self._users_mode, self._users_until = "auto", 0.0  # a temporary mode, such as a snooze

    def begin(self, stop_if_cancelled: Callable[[], None]) -> None:
        stop_if_cancelled()
        try:
            status = self._status()
        except ClientError as error:
            if is_stopped(error, self._folder):
                return
            raise
        self._keep_paused(status)
        deadline = time.monotonic() + _LONGEST_QUIT_S
        while names := self._tasks_on_cards():
            if time.monotonic() > deadline:
                raise CrunchbenchError(
                    f"BOINC's task {names[0]} has not left the card, so nothing was run."
                )
            time.sleep(0.25)
            stop_if_cancelled()
            self.renew()

    def renew(self) -> None:
        if time.monotonic() - self._checked_at < _CHECK_EVERY_S:
            return
        self._checked_at = time.monotonic()
        try:
            status = self._status()
            if _mode(status, "gpu_mode") != "never":
                self._is_ours = False
                raise CrunchbenchError(
                    "BOINC's GPU work was resumed, so the card is no longer free."
                )
            self._keep_paused(status)
        except ClientError as error:
            # A busy client may miss a request, and a stopped one needs no pause.
            is_still_paused = time.monotonic() - self._confirmed_at < LEASE_S / 2
            if not is_still_paused and not is_stopped(error, self._folder):
                raise

    def end(self) -> None:
        if not self._is_ours:
            return
        status = self._status()
        if _mode(status, "gpu_mode") != "never" or not 0 < _delay_s(status) <= LEASE_S:
            return  # the user has chosen a mode since
        if (left_s := self._users_until - time.monotonic()) > 1:
            self._set(self._users_mode, left_s)
        else:
            self._set(_mode(status, "gpu_mode_perm"), _AT_ONCE_S)

    def _keep_paused(self, status: Element) -> None:
        mode, delay_s = _mode(status, "gpu_mode"), _delay_s(status)
        if not self._is_ours or delay_s > LEASE_S:
            self._users_mode, self._users_until = mode, time.monotonic() + delay_s
        self._is_ours = mode != "never" or 0 < delay_s <= LEASE_S
        if self._is_ours:
            self._set("never", LEASE_S)
        self._confirmed_at = time.monotonic()

    def _status(self) -> Element:
        return self._client.ask("<get_cc_status/>").first("cc_status")

    def _set(self, mode: str, duration_s: float) -> None:
        self._client.ask(
            f"<set_gpu_mode>\n<{mode}/>\n<duration>{duration_s:f}</duration>\n</set_gpu_mode>"
        )

    def _tasks_on_cards(self) -> list[str | None]:
        reply = self._client.ask("<get_results>\n<active_only>1</active_only>\n</get_results>")
        return [
            each.get("name")
            for each in reply.first("results").all("result")
            if each.first("active_task").get("active_task_state") not in _NO_PROCESS
            and device_of(each)[0] != "cpu"
        ]


def _mode(status: Element, tag: str) -> str:
    return _MODES.get(status.get(tag) or "", "auto")


def _delay_s(status: Element) -> float:
    # The client adds the duration to its clock, which rounds it.
    return round(values.real(status.get("gpu_mode_delay")) or 0, 3)
