"""Moving a grown spool into the database.

A child process does it, so that its memory is given back.
"""

import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ...errors import CrunchbenchError
from .. import limits
from ..store import spool

ABOVE_BYTES = 4 * limits.MB
_CHECK_EVERY_S, _RETRY_AFTER_S = 60, 3600


class Drain:
    def __init__(self, database: Path, tell: Callable[[str], None]) -> None:
        self._database, self._tell = database, tell
        self.child: subprocess.Popen[bytes] | None = None
        self._next = 0.0

    def tend(self) -> None:
        if self.child and self.child.poll() is not None:
            output = self.child.communicate()[1].decode(errors="replace").strip()
            if self.child.returncode:
                self._next = time.monotonic() + _RETRY_AFTER_S
                cause = output.rpartition("\n")[2] or "The program that stores it was stopped."
                self._tell(
                    f"{cause} What was recorded is kept in {spool.folder(self._database)} "
                    "meanwhile."
                )
            self.child = None
        if not self.child and time.monotonic() >= self._next:
            self._next = time.monotonic() + _CHECK_EVERY_S
            if spool.waiting(self._database) > ABOVE_BYTES:
                self._start()

    def _start(self) -> None:
        command = [sys.executable, "-P", "-m", __name__, str(self._database)]
        self.child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE)

    def close(self) -> None:
        """The move is one transaction, so stopping it loses nothing."""
        if self.child:
            self.child.kill()
            self.child.communicate()


if __name__ == "__main__":
    import psutil

    from ..store.database import writing

    with suppress(psutil.Error):
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10))
    try:
        with writing(Path(sys.argv[1])):
            pass
    except CrunchbenchError as error:
        sys.exit(str(error))
