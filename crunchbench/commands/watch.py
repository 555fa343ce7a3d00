import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from ..errors import BadValueError
from .common import FILE, database, database_option, say

EXAMPLES = """\b
A client on another computer needs its password: give --password-file, set
CRUNCHBENCH_RPC_PASSWORD, or type it when asked.

\b
Examples:
  crunchbench watch
  crunchbench watch --for 8h
  crunchbench watch --client localhost --client garage --password-file pw.txt
"""
_LOG_EVERY_S = 900


def _duration(_: click.Context, __: click.Parameter, text: str | None) -> float | None:
    from ..collector.values import duration

    try:
        return None if text is None else duration(text)
    except BadValueError as error:
        raise click.BadParameter(f"{error}, or with a unit, such as 90m or 8h") from None


@click.command("watch", epilog=EXAMPLES)
@click.option(
    "--client",
    "clients",
    multiple=True,
    metavar="HOST[:PORT]",
    help="Give it for each client. Default: the local one.",
)
@click.option(
    "--data-dir",
    "folders",
    multiple=True,
    metavar="FOLDER",
    type=click.Path(path_type=Path),
    help="A local client's data directory, if it is not found.",
)
@click.option(
    "--host",
    "hosts",
    multiple=True,
    metavar="NAME",
    help="Record under this name, not the client's own.",
)
@click.option(
    "--password-file",
    "password_files",
    multiple=True,
    type=FILE,
    help="A copy of gui_rpc_auth.cfg.",
)
@click.option(
    "--interval",
    type=click.FloatRange(0.1, 10),
    default=2.0,
    metavar="SECONDS",
    help="Between polls. Default: 2.",
)
@click.option(
    "--for",
    "seconds",
    metavar="DURATION",
    callback=_duration,
    help="Stop after this long: 90m, 8h, 2d.",
)
@database_option
def command(
    clients: tuple[str, ...],
    folders: tuple[Path, ...],
    hosts: tuple[str, ...],
    password_files: tuple[Path, ...],
    interval: float,
    seconds: float | None,
) -> None:
    """Record running clients' tasks as they happen.

    Each task gets its version, card, outcome and stderr, and the number of tasks that really shared its GPU.
    This computer's cards are sampled too. It changes nothing in BOINC, and other commands work meanwhile.
    Ctrl-C stops it.
    """
    from .. import signals
    from ..collector.watch.session import Session
    from ..collector.watch.targets import log_in, targets

    if interval != interval:  # NaN passes any range
        raise click.BadParameter("it must be a number", param_hint="--interval")
    chosen = targets(clients, folders, hosts, password_files)
    log_in(chosen, say, _ask_password if sys.stdin and sys.stdin.isatty() else None)
    with signals.stop_once(), _display() as (tell, show):
        session = Session(database().path, tell, show)
        session.run(chosen, interval, seconds)
    ended = session.outcomes
    say(
        f"Stopped. Tasks seen to end: {ended['success']:,} done, {ended['error']:,} failed, {ended['aborted']:,} "
        "aborted. See them with `crunchbench summary`.",
        err=False,
    )


def _ask_password(question: str) -> str:
    from ..analysis.render.formats import printable

    return str(click.prompt(printable(question), hide_input=True, err=True))


@contextmanager
def _display() -> Iterator[tuple[Callable[[str], None], Callable[[list[str]], None]]]:
    """A status that is redrawn only when it changes, since a spinner would cost more than the watching."""
    from ..analysis.render.formats import printable, wrapped

    shown: list[str] = []
    due = time.monotonic() + 10

    def log(lines: list[str]) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _LOG_EVERY_S
            for line in lines:
                say(line)

    if not (sys.stderr and sys.stderr.isatty()):
        yield say, log
        return
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    with Live(console=Console(stderr=True), auto_refresh=False, transient=True) as live:

        def redraw(lines: list[str]) -> None:
            if lines != shown:
                shown[:] = lines
                live.update(Text("\n".join(printable(line)[:79] for line in lines)), refresh=True)

        yield lambda text: live.console.print(Text(wrapped(text))), redraw
