"""The `status` command: say whether anything is wrong with a card."""

from typing import Any

import click

from .common import database, database_option, details_option, filter_options, format_option, show

SOMETHING_IS_WRONG = 3  # the exit status; 1 and 2 are errors of the command itself

EXAMPLES = """\b
Examples:
  crunchbench status
  crunchbench status --at yesterday
  crunchbench status --check --host garage
"""


@click.command("status", epilog=EXAMPLES)
@click.option("--at", metavar="DATE", help="As things stood then, such as 2026-03-08T18:00 or 7d.")
@click.option("--check", is_flag=True, help="Exit with status 3 unless there are cards, all ok.")
@filter_options
@details_option
@format_option()
@database_option
def command(at: str | None, check: bool, format: str, **filters: Any) -> None:
    """Say whether anything is wrong with a card, worst first.

    Each card, and each computer's CPU work, is set against its own record. While `watch` or the
    app is recording, a task that seems stuck is named too.
    """
    result = database().status(at=at, **filters)
    show(result, format)
    if check and not result.all_ok:
        click.get_current_context().exit(SOMETHING_IS_WRONG)
