"""The `app` command: open the app in a browser, and record tasks."""

import click

from .common import database, database_option, say

EXAMPLES = """\b
Examples:
  crunchbench app
  crunchbench app --no-browser --port 0
  crunchbench app --quit
"""


@click.command("app", epilog=EXAMPLES)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help="0 takes a free one. Default: 27182, or else a free one.",
)
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
@click.option("--no-record", is_flag=True, help="Contact no BOINC client.")
@click.option("--quit", "quits", is_flag=True, help="Stop the app that is running.")
@database_option
def command(port: int | None, no_browser: bool, no_record: bool, quits: bool) -> None:
    """Show everything in your browser, and record tasks as they end.

    It reads this computer's BOINC files, and opens a page that only you can see. Other commands
    work meanwhile. Ctrl-C stops it.
    """
    db = database()
    if quits:
        from ..app.instance import Instance

        say("The app has stopped." if Instance(db.path).quit() else "The app is not running.")
        return
    from ..app.main import run

    run(db, port, opens_browser=not no_browser, records=not no_record, tell=click.echo)
