"""The `fetch` command: read tasks from a project's site."""

from typing import Any

import click

from .common import database, database_option, format_option, progress, show, warn

EXAMPLES = """\b
Most sites want a login. Add --login to be asked for it, or set
CRUNCHBENCH_COOKIE (your browser's cookie for the site) or
CRUNCHBENCH_ACCOUNT_KEY. It goes to that site alone, and is never stored.
For a database's password, add --login or set CRUNCHBENCH_MYSQL_PASSWORD.

\b
Examples:
  crunchbench fetch --login https://einsteinathome.org/host/12345
  crunchbench fetch --details "https://example.org/results.php?hostid=101"
  crunchbench fetch --versions https://example.org/
  crunchbench fetch --login mysql://reader@localhost/myproject
"""
_ONLY_FOR_SITES = ("details", "versions", "wingmen", "host")


@click.command("fetch", epilog=EXAMPLES)
@click.argument("url")
@click.option("--details", is_flag=True, help="Also read each task's own page, for its stderr.")
@click.option(
    "--wingmen",
    is_flag=True,
    help="Also read your workunits' pages, and the other computers' cards.",
)
@click.option(
    "--versions",
    is_flag=True,
    help="Instead of a list, ask for the versions of your job log's tasks.",
)
@click.option(
    "--all", "everything", is_flag=True, help="Go on to the end, past tasks that are known already."
)
@click.option(
    "--login", "ask", is_flag=True, help="Ask for your cookie, key or password, without showing it."
)
@click.option(
    "--pause",
    type=float,
    default=3.0,
    metavar="SECONDS",
    help="The wait between requests. Default: 3.",
)
@click.option("--host", help="Your name for the computer.")
@click.option("--project", help="The project, where its address doesn't show which of yours it is.")
@format_option("text", "json")
@database_option
def command(url: str, ask: bool, format: str, **options: Any) -> None:
    """Read a computer's tasks from a project's site.

    URL is the address of the computer's page or of its task list. Ctrl+C keeps what has come so
    far. A project's developer can give its database instead, as mysql://USER@HOST/DB.
    """
    if options["details"] and options["versions"]:
        raise click.UsageError("Use --details and --versions in separate runs.")
    is_database = url.strip().lower().startswith(("mysql:", "mariadb:"))
    if is_database and (unused := next(filter(options.get, _ONLY_FOR_SITES), None)):
        raise click.UsageError(f"--{unused} is for a site, not for a database.")
    wanted = "Password" if is_database else "Cookie or account key"
    login = click.prompt(wanted, hide_input=True, err=True) if ask else None
    with progress() as show_progress:
        report = database().fetch(url, login=login, progress=show_progress, **options)
    show(report, format)
    warn(report)
    if report.failure or report.interrupted:
        click.get_current_context().exit(1)
