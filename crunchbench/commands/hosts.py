import click

from .common import database, database_option, format_option, show

EXAMPLES = """\b
Examples:
  crunchbench hosts
  crunchbench hosts --rename DESKTOP-4F2K garage
  crunchbench hosts --merge "Einstein@Home computer 12345" garage
"""


@click.command("hosts", epilog=EXAMPLES)
@click.option(
    "--rename",
    "--merge",
    "names",
    nargs=2,
    metavar="OLD NEW",
    help="If NEW is another host, the two become one.",
)
@format_option()
@database_option
def command(names: tuple[str, str] | None, format: str) -> None:
    """List, rename and merge computers."""
    db = database()
    if names:
        db.rename_host(*names)
    show(db.hosts(), format)
