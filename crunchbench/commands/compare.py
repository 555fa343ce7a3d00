"""The `compare` command: say whether a change made tasks faster."""

from pathlib import Path
from typing import Any

import click

from .common import (
    FILE,
    database,
    database_option,
    details_option,
    filter_options,
    format_option,
    say,
    show,
)

EXAMPLES = """\b
Examples:
  crunchbench compare --chart faster.png
  crunchbench compare --host garage --details
  crunchbench compare --split 2026-03-01 --app BRP7
  crunchbench compare --by concurrency --gpu "RTX 3080"
  crunchbench compare --by power --chart curve.png
  crunchbench compare --pool architecture --format bbcode
"""


@click.command("compare", epilog=EXAMPLES)
@click.option(
    "--by",
    metavar="FACTOR",
    help="version (the default), gpu, pcie, concurrency, driver, power, os, host, or a noted key.",
)
@click.option(
    "--split", metavar="DATE", help="Compare before this date with after it, whatever changed."
)
@click.option(
    "--pool",
    type=click.Choice(["gpu", "architecture", "family", "vendor", "os", "driver"]),
    multiple=True,
    metavar="GROUP",
    help="Combine the results of many hosts, by gpu, architecture (or family), vendor, os or "
    "driver. Repeat it to group by several.",
)
@click.option(
    "--baseline", metavar="LEVEL", help="Compare the others against this one, such as 1.52 or 3x16."
)
@click.option(
    "--margin",
    type=click.FloatRange(0, 50),
    default=2,
    metavar="PERCENT",
    help="A smaller change counts as none. Default: 2.",
)
@click.option(
    "--all-tasks", is_flag=True, help="Don't stop at other steps in speed before and after."
)
@click.option(
    "--rank",
    type=click.Choice(["work", "kwh", "price"]),
    help="Rank the cards by work a day (the default of --by gpu), per kWh, or for their price.",
)
@click.option("--chart", type=FILE, help="Draw a chart into this PNG, SVG or PDF file.")
@click.option(
    "--chart-kind",
    type=click.Choice(
        [
            "times",
            "histogram",
            "work",
            "forest",
            "ranking",
            "wingmen",
            "concurrency",
            "link",
            "power",
        ]
    ),
    metavar="KIND",
    help="times (every task), histogram, work (work a day), forest (all speed-ups), "
    "ranking or wingmen (cards, with --by gpu), concurrency or power (work against it) "
    "or link (version by link).",
)
@filter_options
@details_option
@format_option()
@database_option
def command(
    by: str | None,
    margin: float,
    chart: Path | None,
    chart_kind: str | None,
    format: str,
    **options: Any,
) -> None:
    """Say whether a change made it faster, and how sure that is.

    Each version is compared with the one before it, on the same card with the same settings.
    Published figures that you imported are compared too.
    """
    if options["split"] and (by or options["baseline"]):
        raise click.UsageError(
            "--split compares two periods, whatever changed, so it takes no --by or --baseline."
        )
    by = by or ("gpu" if options["rank"] else "version")
    result = database().compare(by, margin=margin / 100, **options)
    show(result, format)
    if format == "csv":
        for note in result.notes:
            say(note)
    if chart and result.comparisons:
        result.chart(chart, chart_kind)
        say(f"The chart is in {chart}")
    elif chart:
        say("No chart was drawn, since there is nothing to compare.")
