"""The `tune` command: find the best number of tasks for a GPU by experiment."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from ..arguments import MOST_TASKS, seconds
from ..errors import BadValueError, CrunchbenchError
from .common import FILE, database, database_option, format_option, say, show

if TYPE_CHECKING:
    from ..api import Database
    from ..results.public import Experiment, Plan

_F = TypeVar("_F", bound=Callable[..., Any])

_DEFAULT_SETTINGS = [1, 2, 3]

EXAMPLES = """\b
Examples:
  crunchbench tune --app BRP7 --try 1,2,3 --dry-run
  crunchbench tune --app BRP7 --try 1,2,3 --budget 2d --chart tune.png
  crunchbench tune --app BRP7 --try 2,3,4 --apply
  crunchbench tune --restore
"""


def _settings(_: click.Context, __: click.Parameter, text: str | None) -> list[int] | None:
    if text is None:
        return None
    words = re.split(r"[,;\s]+", text.strip(",; "))
    settings = sorted({int(word) if re.fullmatch(r"[0-9]{1,2}", word) else 0 for word in words})
    if len(settings) < 2 or settings[0] < 1 or settings[-1] > MOST_TASKS:
        raise click.BadParameter(
            f"give two or more numbers of tasks from 1 to {MOST_TASKS}, such as 1,2,3"
        )
    return settings


def _budget(_: click.Context, __: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    with suppress(BadValueError):
        if length := seconds(text):
            return length
    raise click.BadParameter("give a length of time, such as 90m, 12h or 2d")


def chart_path(_: click.Context, __: click.Parameter, path: Path | None) -> Path | None:
    """Check the name now, not after an experiment that takes days."""
    if path and not (
        path.suffix.lower() in (".png", ".svg", ".pdf") and path.absolute().parent.is_dir()
    ):
        raise click.BadParameter("name a .png, .svg or .pdf file in a folder that exists")
    return path


budget_option = click.option(
    "--budget",
    metavar="DURATION",
    callback=_budget,
    help="Stop after this long, such as 12h or 2d.",
)


def client_options(command: _F) -> _F:
    """Add the options that find this computer's BOINC client."""
    folder = click.Path(file_okay=False, path_type=Path)
    options = (
        click.option("--data-dir", type=folder, help="BOINC's data directory."),
        click.option(
            "--client",
            metavar="HOST:PORT",
            help="This computer's client, if not on the usual port.",
        ),
        click.option(
            "--password-file", type=FILE, help="Default: gui_rpc_auth.cfg in the data directory."
        ),
    )
    for option in reversed(options):
        command = option(command)
    return command


@click.command("tune", epilog=EXAMPLES)
@click.option("--app", help="The GPU app to tune, such as BRP7.")
@click.option(
    "--try", "settings", metavar="N,N,...", callback=_settings, help="Tasks a GPU. Default: 1,2,3."
)
@click.option("--project", help="The app's project, if two have an app of that name.")
@budget_option
@click.option("--apply", is_flag=True, help="Keep the winner. Otherwise your set-up is put back.")
@click.option("--yes", "-y", is_flag=True, help="Start without asking.")
@click.option("--dry-run", is_flag=True, help="Show the plan, and change nothing.")
@click.option("--restore", is_flag=True, help="After a crash: put your set-up back.")
@click.option("--resume", is_flag=True, help="After a crash: go on with the experiment.")
@click.option(
    "--chart",
    type=FILE,
    callback=chart_path,
    help="The chart's file. Default: beside the database.",
)
@click.option("--seed", type=int, help="Fixes the random order.")
@client_options
@format_option()
@database_option
def command(
    settings: list[int] | None,
    seed: int | None,
    yes: bool,
    restore: bool,
    resume: bool,
    dry_run: bool,
    format: str,
    chart: Path | None,
    **given: Any,
) -> None:
    """Find the best number of tasks a GPU, by experiment.

    It changes app_config.xml back and forth while BOINC does your usual work, and then puts it
    back.
    """
    _check_usage(restore, resume, dry_run, given | {"settings": settings})
    db = database()
    where = {name: given.pop(name) for name in ("data_dir", "client", "password_file")}
    if dry_run:
        show(db.plan_tune(settings=settings or _DEFAULT_SETTINGS, **given, **where), format)
        return
    chart = chart or db.path.with_name("tune.png")
    with _advising_to_restore(db):
        if restore:
            say(db.restore_tune(**where), err=format != "text")
        elif resume:
            options = {name: given[name] for name in ("budget", "apply")}
            _show_experiment(db.resume_tune(**options, progress=say, **where), format, chart)
        else:
            options = given | where | {"settings": settings or _DEFAULT_SETTINGS, "seed": seed}
            confirm = partial(_confirm, without_asking=yes)
            _show_experiment(db.tune(confirm=confirm, progress=say, **options), format, chart)


@contextmanager
def _advising_to_restore(db: "Database") -> Iterator[None]:
    """If the set-up is not back when the block ends, say how to put it back."""
    advice = "To put your set-up back, run `crunchbench tune --restore`."
    try:
        yield
    except CrunchbenchError as error:
        if db.unfinished_tune():
            raise CrunchbenchError(f"{error} {advice}") from None
        raise
    if db.unfinished_tune():
        say(advice)


def _check_usage(restore: bool, resume: bool, dry_run: bool, given: dict[str, Any]) -> None:
    if not (restore or resume):
        if not given["app"]:
            raise click.UsageError("Say which app to tune, such as --app BRP7.")
    elif dry_run or given["settings"] or (restore and (resume or given["apply"])):
        raise click.UsageError(
            "--restore and --resume each stand alone: the journal holds the experiment's plan."
        )


def _confirm(plan: "Plan", without_asking: bool) -> bool:
    click.echo(plan.render() + "\n", err=True)
    return without_asking or click.confirm("Start?", err=True)


def _show_experiment(result: "Experiment", format: str, chart: Path) -> None:
    show(result, format)
    if any(setting.tasks_per_day for setting in result):
        result.chart(chart)
        say(f"The chart is in {chart}")
    if result.trouble:
        raise CrunchbenchError(result.trouble)
