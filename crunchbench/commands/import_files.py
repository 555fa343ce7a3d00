"""The `import` command: read files and folders into the database."""

from typing import Any

import click

from .common import database, database_option, format_option, progress, show, warn, zone_option

EXAMPLES = """\b
It reads, by their content:
  from BOINC   job logs, client_state.xml, sched_request files, event logs,
               coproc_info.xml, app_config.xml, boinccmd output, RPC replies
  from sites   task lists, task, workunit and host pages, saved or pasted
  hardware     nvidia-smi, amd-smi, rocm-smi, GPU-Z, HWiNFO, lspci, clinfo,
               sycl-ls, Xid lines
  tables       CSV, TSV, .xlsx, .ods, exports, summary rows, our forum posts
  a server     its tables or a mysqldump, and host.gz (add --project)
  and          stderr, BoincTasks history, PBS jobs, zip and gzip archives

\b
Examples:
  crunchbench import
  crunchbench import job_log_einstein.phys.uwm.edu.txt
  crunchbench import D:\\copies\\garage --host garage --tz Europe/Berlin
"""
_DECIMAL_MARKS = {"point": ".", "comma": ","}


@click.command("import", epilog=EXAMPLES)
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--host", help="The computer that these files come from.")
@click.option("--project", help="The project, for files that don't name it.")
@zone_option
@click.option("--task", help="The name or number of the task that a pasted stderr belongs to.")
@click.option(
    "--date-order",
    type=click.Choice(["dmy", "mdy"]),
    help="Whether 01/02/2026 has the day or the month first.",
)
@click.option(
    "--decimal",
    type=click.Choice(list(_DECIMAL_MARKS)),
    help="The decimal mark, if a table doesn't show it.",
)
@click.option(
    "--columns",
    metavar="A,B,...",
    default="",
    help="The fields of an nvidia-smi CSV that has no header.",
)
@click.option(
    "--replaces", type=int, metavar="N", help="Supersede import N, as when this is its correction."
)
@format_option("text", "json")
@database_option
def command(
    paths: tuple[str, ...], decimal: str | None, columns: str, format: str, **options: Any
) -> None:
    """Read files and folders into the database.

    With no PATH, this computer's BOINC data directory is read. Importing a file again does no
    harm, and with other options it corrects the earlier reading. `imports` can undo any import.
    """
    mark = _DECIMAL_MARKS[decimal] if decimal else None
    fields = [name.strip() for name in columns.split(",") if name.strip()]
    with progress() as tell:
        report = database().import_files(
            *paths, decimal=mark, columns=fields, progress=tell, **options
        )
    warn(report)
    show(report, format)
    if report.failed:
        click.get_current_context().exit(1)
