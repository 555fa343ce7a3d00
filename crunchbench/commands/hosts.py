import click

from .common import database, database_option, format_option, show

EXAMPLES = """\b
Examples:
  crunchbench hosts
  crunchbench hosts --rename DESKTOP-4F2K garage
  crunchbench hosts --merge "Einstein@Home computer 12345" garage
"""

_LIST = """SELECT host, cpu, (SELECT string_agg(coalesce(name, 'unknown'), ', ' ORDER BY name) FROM gpus g
    WHERE g.host = h.host AND until IS NULL) AS cards, coalesce(tasks, 0) AS tasks
    FROM hosts h LEFT JOIN (SELECT host, count(*) AS tasks FROM tasks GROUP BY host) USING (host) ORDER BY host"""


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
    from ..analysis.rows import Rows

    db = database()
    if names:
        db.rename_host(*names)
    show(Rows(*db.rows(_LIST)), format)
