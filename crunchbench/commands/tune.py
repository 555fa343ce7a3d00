import re
from pathlib import Path
from typing import Any

import click

from ..errors import BadValueError, CrunchbenchError
from .common import FILE, database, database_option, format_option, say, show

MOST_TASKS = 16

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
    from ..collector.values import duration

    try:
        seconds = None if text is None else duration(text)
    except BadValueError:
        seconds = 0
    if seconds == 0:
        raise click.BadParameter("give a length of time, such as 90m, 12h or 2d")
    return seconds


def _chart(_: click.Context, __: click.Parameter, path: Path | None) -> Path | None:
    """A bad name must not come to light only after days."""
    if path and not (
        path.suffix.lower() in (".png", ".svg", ".pdf") and path.absolute().parent.is_dir()
    ):
        raise click.BadParameter("name a .png, .svg or .pdf file in a folder that exists")
    return path


@click.command("tune", epilog=EXAMPLES)
@click.option("--app", help="The GPU app to tune, such as BRP7.")
@click.option(
    "--try", "settings", metavar="N,N,...", callback=_settings, help="Tasks a GPU. Default: 1,2,3."
)
@click.option("--project", help="The app's project, if two have an app of that name.")
@click.option(
    "--budget",
    metavar="DURATION",
    callback=_budget,
    help="Stop after this long, such as 12h or 2d.",
)
@click.option("--apply", is_flag=True, help="Keep the winner. Otherwise your set-up is put back.")
@click.option("--yes", "-y", is_flag=True, help="Start without asking.")
@click.option("--dry-run", is_flag=True, help="Show the plan, and change nothing.")
@click.option("--restore", is_flag=True, help="After a crash: put your set-up back.")
@click.option("--resume", is_flag=True, help="After a crash: go on with the experiment.")
@click.option(
    "--chart", type=FILE, callback=_chart, help="The chart's file. Default: beside the database."
)
@click.option("--seed", type=int, help="Fixes the random order.")
@click.option(
    "--data-dir", type=click.Path(file_okay=False, path_type=Path), help="BOINC's data directory."
)
@click.option(
    "--client", metavar="HOST:PORT", help="This computer's client, if not on the usual port."
)
@click.option("--password-file", type=FILE, help="Default: gui_rpc_auth.cfg in the data directory.")
@format_option()
@database_option
def command(
    restore: bool, resume: bool, dry_run: bool, format: str, chart: Path | None, **given: Any
) -> None:
    """Find the best number of tasks a GPU, by experiment.

    It changes app_config.xml back and forth while BOINC does your usual work, and then puts it back.
    """
    if restore or resume:
        if (restore and (resume or given["apply"])) or dry_run or given["settings"]:
            raise click.UsageError(
                "--restore and --resume each stand alone: the journal holds the experiment's plan."
            )
    elif not given["app"]:
        raise click.UsageError("Say which app to tune, such as --app BRP7.")
    from ..tuning import Tuner

    tuner = Tuner(database().path, given["data_dir"], given["client"], given["password_file"], say)
    if restore:
        say(tuner.restore(), err=format != "text")
        return
    if resume:
        ending = tuner.resume(given["budget"], given["apply"])
    else:
        settings = given["settings"] or [1, 2, 3]
        plan, journal = tuner.plan(
            given["app"], settings, given["project"], given["budget"], given["seed"], given["apply"]
        )
        if dry_run:
            show(plan, format)
            return
        click.echo(plan.render() + "\n", err=True)
        if not given["yes"] and not click.confirm("Start?", err=True):
            raise CrunchbenchError("Not started; nothing was changed.")
        ending = tuner.start(journal)
    show(ending.result, format)
    if any(each.tasks_per_day for each in ending.result.settings):
        chart = chart or tuner.database.with_name("tune.png")
        ending.result.chart(chart)
        say(f"The chart is in {chart}")
    if ending.trouble:
        raise CrunchbenchError(ending.trouble)
