"""Rows for imports. Each baseline but the sheets' reads the same files."""

import sys
from pathlib import Path

from . import sensor_logs
from .inputs import LOG, MILLION, write_farm, write_log, write_pages, write_sheets, write_table
from .measure import (
    apart,
    bare_load,
    crunchbench,
    empty,
    in_turn,
    python,
    run,
    show,
    snapshot,
    timed,
)
from .setups import HOSTS, JOB_LOG_LOAD, START_UP
from .stderr_logs import write_logs

READ_CELLS = """
import glob, lxml.html
for name in glob.glob("pages/*"):
    [cell.text_content() for cell in lxml.html.parse(name).iter("td", "th")]
"""


def import_beside(work, path, baseline, runs, *options, target=None):
    """Show a first import beside a baseline, and return both timings."""
    timings = in_turn(crunchbench("import", path, *options), baseline, runs, empty)
    show(work, *timings, target)
    return timings


def stderr(runs):
    write_logs(Path("logs"), 2000)
    lines = "(SELECT filename, unnest(string_split(content, chr(10))) FROM read_text('logs/*'))"
    import_beside(
        "`import` 2,000 stderr logs of mixed apps", "logs", bare_load(lines), runs, target=8
    )


def plain_stderr(runs):
    write_logs(Path("logs"), 2000, has_tags=False)
    lines = "(SELECT filename, unnest(string_split(content, chr(10))) FROM read_text('logs/*'))"
    import_beside(
        "`import` 2,000 stderr logs without the client's tags",
        "logs",
        bare_load(lines),
        runs,
        target=8,
    )


def pages(runs):
    write_pages(Path("pages"), 500)
    import_beside("`import` 500 saved task lists", "pages", python(READ_CELLS), runs, target=10)


def first_import(runs):
    write_farm(Path("client"), 1, 500)
    import_beside(
        "a first `import` of one client's folder, 500 tasks",
        "client/rig-01",
        START_UP,
        3 * runs,
        target=4,
    )
    apart(_write_example)
    import_beside(
        "the demo's `study`, which also has an event log, a scheduler request and a sensor log",
        "example/study",
        START_UP,
        3 * runs,
    )


def _write_example():
    from crunchbench.data import example

    example.write_farm(Path("example"))


def job_log(runs):
    write_log(Path(LOG), 0, MILLION, MILLION)
    _, baseline = import_beside(
        "`import` 1,000,000 job log lines", LOG, JOB_LOG_LOAD, runs, target=1.6
    )
    write_log(Path(LOG), MILLION, MILLION + 100, MILLION)
    show("then 100 more lines", timed(crunchbench("import", LOG)), baseline)


def farm(runs):
    write_farm(Path("farm"), HOSTS, MILLION // HOSTS)
    write_log(Path(LOG), 0, MILLION, MILLION)
    import_beside("`import` as many lines from 50 hosts' folders", "farm", JOB_LOG_LOAD, runs)


def table(runs):
    write_table(Path("table.csv"), MILLION)
    import_beside(
        "`import` a CSV table of 1,000,000 tasks",
        "table.csv",
        bare_load("'table.csv'"),
        runs,
        target=4,
    )


def sheets(runs):
    write_sheets(Path("few"), 60)
    write_sheets(Path("many"), 600)
    import_beside(
        "`import` 600 sheets of ten rows, against 60",
        "many",
        crunchbench("import", "few"),
        runs,
        target=10,
    )


def _write_variants():
    import duckdb

    duckdb.execute("COPY (FROM 'table.csv') TO 'table.parquet'")
    Path("edited.csv").write_text(Path("table.csv").read_text().replace(",1.52,", ",1.50,", 1))


def more_tables(runs):
    write_table(Path("table.csv"), MILLION)
    apart(_write_variants)
    baseline = timed(bare_load("'table.csv'"), empty, runs)
    run("import", "table.csv")
    restore = snapshot()
    for work, file in {
        "a CSV table of 1,000,000 tasks again": "table.csv",
        "that table with one row corrected": "edited.csv",
    }.items():
        show(f"`import` {work}", timed(crunchbench("import", file), restore, runs), baseline)
    restore()
    run("export", "export.parquet")
    run("export", "shared.csv", "--share")
    for work, file in {
        "that table as Parquet": "table.parquet",
        "its `export` as Parquet": "export.parquet",
        "its shared CSV file": "shared.csv",
    }.items():
        import_beside(f"`import` {work}", file, bare_load(f"'{file}'"), runs)


def sensor_log(runs, rows=sensor_logs.YEAR_OF_ROWS // 10):
    sensor_logs.write_sensor_log("gpu.csv", rows)
    _, baseline = import_beside(
        f"`import` {rows:,} rows of `nvidia-smi -l 10`",
        "gpu.csv",
        bare_load("'gpu.csv'"),
        runs,
        "--tz",
        "UTC",
    )
    tasks = 2 * rows * sensor_logs.STEP_S // sensor_logs.TASK_S - 10
    sensor_logs.write_tasks(LOG, 0, tasks)
    run("import", LOG)
    sensor_logs.write_tasks(LOG, tasks, tasks + 6)
    show("then six job log lines", timed(crunchbench("import", LOG), snapshot(), runs), baseline)
    return baseline


def sensor_year(runs):
    rows = sensor_logs.YEAR_OF_ROWS
    baseline = sensor_log(runs, rows)
    sensor_logs.write_sensor_log("gpu.csv", rows, is_untidy=True, encoding="utf-16")
    untidy = timed(crunchbench("import", "gpu.csv", "--tz", "UTC"), empty, runs)
    show("`import` those rows in UTF-16, with torn lines and a header to each", untidy, baseline)
    sensor_logs.write_sensor_log("gpu.csv", rows, more_columns=50)
    import_beside(
        "`import` them with 61 columns", "gpu.csv", bare_load("'gpu.csv'"), runs, "--tz", "UTC"
    )


def server(runs, sizes=(10_000, MILLION)):
    simulate = Path(__file__).parents[1] / "simulated_project.py"
    for results in sizes:
        timed(
            [
                sys.executable,
                simulate,
                folder := f"tables_{results}",
                str(results),
                str(results // 100),
            ]
        )
        _, baseline = import_beside(
            f"`import` a server's tables of {results:,} results",
            folder,
            bare_load(f"read_csv('{folder}/result.tsv')"),
            runs,
            "--project",
            "Sim",
        )
        for question in ("compare", "explain", *["compare --by gpu"] * (results <= MILLION)):
            show(f"then `{question}`", timed(crunchbench(*question.split()), runs=runs), baseline)


def ten_million(runs):
    """Each row is against the same command on one million lines."""
    commands = {
        "import": (crunchbench("import", LOG), empty),
        "summary": (crunchbench("summary"),),
        "compare --split": (crunchbench("compare", "--split", "2019-01-01"),),
    }
    timings = []
    for lines in (MILLION, 10 * MILLION):
        Path(LOG).unlink(missing_ok=True)
        write_log(Path(LOG), 0, lines, lines)
        timings.append([timed(*command, runs=runs) for command in commands.values()])
    for name, one, ten in zip(commands, *timings, strict=True):
        show(f"`{name}`, 10,000,000 job log lines against 1,000,000", ten, one)
    server(runs, [10 * MILLION])
