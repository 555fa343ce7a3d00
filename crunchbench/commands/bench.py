"""The `bench` command: run two versions on the same input, and compare them."""

import re
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..errors import CrunchbenchError
from .common import (
    FILE,
    agrees,
    database,
    database_option,
    details_option,
    format_option,
    is_terminal,
    say,
    show,
)
from .tune import budget_option, chart_path, client_options

if TYPE_CHECKING:
    from ..results.public import BenchPlan

EXAMPLES = """\b
Examples:
  crunchbench bench --app BRP7 --dry-run
  crunchbench bench --app BRP7 --budget 3h --format bbcode
  crunchbench bench --app BRP7 --at-a-time 1 --at-a-time 2
  crunchbench bench --program old/app --program new/app --folder input
  crunchbench bench --program app --folder input --args "-b 32" --args "-b 64"
"""


def _numbers(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[int]:
    words = [word for text in given for word in re.split(r"[,;\s]+", text.strip(",; "))]
    if not all(re.fullmatch(r"[0-9]{1,3}", word) for word in words):
        raise click.BadParameter("give a number of copies, such as 2, or several, such as 1,2,3")
    return list(map(int, words))


@click.command("bench", epilog=EXAMPLES)
@click.option("--app", help="The BOINC app, such as BRP7. Its last two versions are compared.")
@click.option(
    "--task",
    "tasks",
    metavar="NAME",
    multiple=True,
    help="The queued task to copy. Repeat it for several.",
)
@click.option(
    "--version",
    "versions",
    metavar="VERSION",
    multiple=True,
    help="A version of the app to run, the baseline first.",
)
@click.option("--project", help="The app's project, if two have an app of that name.")
@click.option("--gpu", help='The card to run on: "GTX 1080", or a device number.')
@click.option(
    "--program",
    "programs",
    metavar="FILE",
    multiple=True,
    help="Your own program. Give the old one, then the new.",
)
@click.option(
    "--folder",
    "folders",
    metavar="DIR",
    multiple=True,
    help="Each run gets a fresh copy of it. Repeat it for several.",
)
@click.option(
    "--output",
    "outputs",
    metavar="NAME",
    multiple=True,
    help="A file that each run must write. Default: compare all.",
)
@click.option(
    "--args",
    "args",
    metavar="TEXT",
    multiple=True,
    help="Arguments: once for all sides, or once for each.",
)
@click.option(
    "--at-a-time",
    metavar="N",
    multiple=True,
    callback=_numbers,
    help="Copies that run together: once for all sides, or once for each.",
)
@budget_option
@click.option(
    "--margin",
    type=click.FloatRange(0, 50),
    default=2,
    metavar="PERCENT",
    help="A smaller change counts as none. Default: 2.",
)
@click.option("--yes", "-y", is_flag=True, help="Start without asking.")
@click.option("--dry-run", is_flag=True, help="Show the plan, and run nothing.")
@click.option("--chart", type=FILE, callback=chart_path, help="Draw into this PNG, SVG or PDF.")
@click.option("--seed", type=int, help="Fixes the random order.")
@client_options
@details_option
@format_option()
@database_option
def command(
    yes: bool, dry_run: bool, chart: Path | None, margin: float, format: str, **options: Any
) -> None:
    """Run two versions on the same input, and say which is faster.

    They run in turn, in scratch folders, until the answer is settled. Nothing is reported to a
    project.
    """
    db = database()
    options["margin"] = margin / 100
    if dry_run:
        show(db.plan_bench(**options), format)
        return
    result = db.bench(confirm=partial(_confirm, without_asking=yes), progress=say, **options)
    show(result, format)
    if format == "csv":
        for note in result.notes:
            say(note)
    if chart and any(each.speedup for each in result):
        result.chart(chart)
        say(f"The chart is in {chart}")
    elif chart:
        say("No chart was drawn, since no round was timed.")
    if result.stopped:
        raise CrunchbenchError(result.stopped)
    if result.runs and all(run.has_failed for run in result.runs):
        raise CrunchbenchError("Every run failed.")


def _confirm(plan: "BenchPlan", without_asking: bool) -> bool:
    click.echo(plan.render() + "\n", err=True)
    if not (without_asking or is_terminal(sys.stdin)):
        raise CrunchbenchError("Nothing was run, since there is no terminal to ask on. Add --yes.")
    return without_asking or agrees("Start?")
