"""The `report` command: write every answer as one HTML page."""

from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from . import compare
from .common import FILE, database, progress, say

EXAMPLES = """\b
Examples:
  crunchbench report -o report.html
  crunchbench report -o garage.html --host garage
  crunchbench report --split 2026-03-01 --app BRP7
"""

_OF_COMPARES_OUTPUT = ("chart", "chart_kind", "details", "format")
_OF_THE_QUESTION = [each for each in compare.command.params if each.name not in _OF_COMPARES_OUTPUT]


@click.command("report", epilog=EXAMPLES, params=_OF_THE_QUESTION)
@click.option(
    "-o",
    "--output",
    type=FILE,
    default="crunchbench-report.html",
    show_default=True,
    help="The page to write.",
)
def command(output: Path, **options: Any) -> None:
    """Write everything as one web page.

    It holds its own charts, and needs no network. It opens with the comparison that you ask for.
    """
    source = click.get_current_context().get_parameter_source
    given = {name: options[name] for name in options if source(name) is not ParameterSource.DEFAULT}
    if "margin" in given:
        given["margin"] /= 100
    with progress() as tell:
        database().report(output, progress=tell, **given)
    say(f"The report is in {output}")
