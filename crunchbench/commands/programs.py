"""The `programs` command: list the copies of GPU programs, and set their disk limit."""

import click

from .common import database, database_option, format_option, show

EXAMPLES = """\b
Examples:
  crunchbench programs
  crunchbench programs --limit 500MB
  crunchbench programs --off
"""


@click.command("programs", epilog=EXAMPLES)
@click.option("--limit", metavar="SIZE", help="The most disk space that copies may take.")
@click.option(
    "--on/--off", "keep", default=None, help="Keep copies, or delete them all and keep no more."
)
@format_option()
@database_option
def command(limit: str | None, keep: bool | None, format: str) -> None:
    """List the old GPU programs that are kept for bench.

    BOINC deletes an app's old version. So `import`, `watch` and the app keep a copy of each GPU
    app's last two versions, from this computer's client.
    """
    if limit is not None and keep is False:
        raise click.UsageError("Give --limit or --off, not both.")
    show(database().programs(keep=keep, limit=limit), format)
