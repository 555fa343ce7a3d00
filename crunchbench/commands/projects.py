"""The `projects` command: show hours, credit and cost for each project."""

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
  crunchbench projects
  crunchbench projects --host garage --details
  crunchbench projects --from 2026-01-01 --chart projects.png
"""


@click.command("projects", epilog=EXAMPLES)
@click.option("--chart", type=FILE, help="Draw each day into this PNG, SVG or PDF file.")
@filter_options
@details_option
@format_option()
@database_option
def command(chart: Path | None, format: str, **filters: Any) -> None:
    """Show hours, credit and cost for each project and app.

    Figures are for a day, over the last 28 whole days or those from --from to --until. The price
    is the one last given to `costs`.
    """
    result = database().projects(**filters)
    show(result, format)
    if chart:
        result.chart(chart)
        say(f"The chart is in {chart}")
