from collections import Counter
from typing import TYPE_CHECKING, Any

import click

from .common import database, database_option, format_option, progress, say, show, zone_option

if TYPE_CHECKING:
    from ..collector.importing.importer import ImportReport

EXAMPLES = """\b
It reads, by their content:
  from BOINC   job logs, client_state.xml, sched_request files, event logs,
               coproc_info.xml, app_config.xml, boinccmd output, RPC replies
  from sites   task lists, task, workunit and host pages, saved or pasted
  hardware     nvidia-smi, rocm-smi, lspci, clinfo, sycl-ls, GPU-Z, Xid lines
  and          stderr, BoincTasks history, CSV and TSV, exports, PBS jobs

\b
Examples:
  crunchbench import
  crunchbench import job_log_einstein.phys.uwm.edu.txt
  crunchbench import D:\\copies\\garage --host garage --tz Europe/Berlin
"""
_LINES_SHOWN = 20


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
    type=click.Choice(["point", "comma"]),
    help="The decimal mark, if a table doesn't show it.",
)
@click.option(
    "--columns",
    metavar="A,B,...",
    default="",
    help="The fields of an nvidia-smi CSV that has no header.",
)
@format_option("text", "json")
@database_option
def command(
    paths: tuple[str, ...], decimal: str | None, columns: str, format: str, **options: Any
) -> None:
    """Read files and folders into the database.

    With no PATH, this computer's BOINC data directory is read. Importing a file again does no harm.
    """
    mark = decimal and {"point": ".", "comma": ","}[decimal]
    fields = [name.strip() for name in columns.split(",") if name.strip()]
    with progress() as tell:
        report = database().import_files(
            *paths, decimal=mark, columns=fields, progress=tell, **options
        )
    tell_of(report, format)
    if report.failed:
        click.get_current_context().exit(1)


def tell_of(report: "ImportReport", format: str = "text") -> None:
    import json
    from dataclasses import asdict, replace

    from ..analysis.render.figures import count, listing

    per_file: Counter[str] = Counter()
    for problem in report.problems:
        per_file[problem.file] += 1
        if per_file[problem.file] <= _LINES_SHOWN:
            say(f"Warning: {problem}")
    for file, problems in per_file.items():
        if problems > _LINES_SHOWN:
            say(
                f"Warning: {file}: {problems - _LINES_SHOWN:,} more like these (--format json lists them)"
            )
    for skipped in report.skipped:
        say(f"Skipped {skipped}")
    for failed in report.failed:
        say(f"Error: {failed}")
    if format == "json":
        show(json.dumps(asdict(replace(report, files=dict(report.files))), indent=2), format)
        return
    kinds = listing([f"{kind} ({files:,})" for kind, files in report.files.items() if files])
    say(
        f"Read {count(sum(report.files.values()), 'file')}{': ' if kinds else ''}{kinds}.",
        err=False,
    )
    say(
        f"Tasks: {report.new_tasks:,} new, {report.known_tasks:,} known already; {report.total_tasks:,} in all.",
        err=False,
    )
    if report.other_facts:
        say(f"Facts about cards, apps and sensors: {report.other_facts:,}.", err=False)
    left = [f"{count(report.unrecognised, 'file')} of other kinds"] if report.unrecognised else []
    if unread := len(report.failed) + len(report.skipped):
        left.append(f"{count(unread, 'file')} that could not be read")
    if lines := sum(problem.line is not None for problem in report.problems):
        left.append(f"all or part of {count(lines, 'line')} (see the warnings)")
    if left:
        say(f"Skipped: {listing(left)}.", err=False)
    for advice in report.advice:
        click.echo()
        say(advice, err=False)
