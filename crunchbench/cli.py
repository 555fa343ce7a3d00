"""The command line. Each command is a module in `commands` with a function named `command`."""

import atexit
import gc
import io
import os
import sys
from importlib import import_module
from typing import Any, Literal, TextIO

import click

from .commands.common import database_option, say
from .errors import CrunchbenchError
from .util.files import DISK_FULL, DISK_FULL_ERRORS
from .version import __version__

COMMANDS = (
    *("app", "demo", "import", "status", "compare", "costs", "summary", "timeline", "explain"),
    *("report", "note", "hosts", "imports", "watch", "probe", "fetch", "tune", "bench"),
    *("programs", "projects", "export", "sql"),
)

EXAMPLES = """\b
Examples:
  crunchbench app                         do it all in your browser
  crunchbench demo                        see it work on a simulated farm
  crunchbench import                      read this computer's BOINC files
  crunchbench compare                     is the new app version faster?
  crunchbench compare --split 2026-03-01  was it faster after this date?
"""


class Commands(click.Group):
    """A group that imports each command on demand, and prints our errors without a traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = "import_files" if cmd_name == "import" else cmd_name
        found: click.Command = import_module(f".commands.{module}", __package__).command
        return found

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except CrunchbenchError as error:
            say(f"Error: {error}")
            ctx.exit(1)


@click.group(
    cls=Commands, epilog=EXAMPLES, context_settings={"help_option_names": ["-h", "--help"]}
)
@database_option
@click.version_option(__version__, prog_name="crunchbench")
def cli() -> None:
    """Is the new BOINC app faster on my card? A verdict from your own task logs."""


def main() -> None:
    """Run the command line."""
    # Our arrays are too small to gain from threads, which would take cores from the user's tasks.
    # The second variable tells `bench` not to pass it on to the programs that it times.
    if (threads := "OPENBLAS_NUM_THREADS") not in os.environ:
        os.environ.update({threads: "1", "CRUNCHBENCH_OWN_VARIABLE": threads})
    # Most objects are made by imports, and live to the end. Searching them for garbage, early on
    # and again at exit, took a tenth of a short command's time.
    gc.set_threshold(150_000)
    atexit.register(gc.freeze)
    _set_up_streams()
    try:
        cli(prog_name="crunchbench")
    except OSError as error:
        # The API reports errors in its own files, so this one is from stdout or a temporary file.
        if error.errno not in DISK_FULL_ERRORS:
            raise
        sys.stdout = _devnull("w")  # or Python would try to write the rest as it exits
        say(f"Error: Can't write the output: {error.strerror}. {DISK_FULL}")
        sys.exit(1)


def _set_up_streams() -> None:
    # Under pythonw the standard streams are None.
    sys.stdin = sys.stdin or _devnull("r")
    sys.stdout = sys.stdout or _devnull("w")
    if sys.stderr is None:  # so that a failure leaves its message somewhere
        from .api import Database
        from .desktop import log_file

        log_file.start(Database().path.parent)
        sys.stderr = log_file.LogStream()
    # Output is UTF-8 unless the user chose otherwise. A character that the code page lacks is
    # replaced, so that it raises no error.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            is_chosen = stream.isatty() or "PYTHONIOENCODING" in os.environ
            stream.reconfigure(encoding=None if is_chosen else "utf-8", errors="replace")


def _devnull(mode: Literal["r", "w"]) -> TextIO:
    return open(os.devnull, mode, encoding="utf-8")
