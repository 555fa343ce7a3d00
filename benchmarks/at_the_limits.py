"""Every stated limit, tried at its value on a simulated file. Prints a table for docs/speed.md.

python benchmarks/at_the_limits.py [WORD...]      only the rows that hold one of these words

It needs 20 GB of free disk.
"""

import gzip
import itertools
import json
import os
import random
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

import duckdb
from timing.inputs import LOG, START
from timing.measure import CRUNCHBENCH, apart, timed

import crunchbench
from crunchbench.collector import limits
from crunchbench.collector.hardware.logs import lines as sensor_logs

TRIALS = {}
RESULT = """<result><name>t_{0}_0</name><wu_name>t_{0}</wu_name><state>5</state><exit_status>0</exit_status>
<final_elapsed_time>900</final_elapsed_time><completed_time>1700000000</completed_time></result>\n"""


def trial(limit, counted="tasks"):
    """The function writes a file, and returns its name and how many rows it must give."""

    def add(write):
        TRIALS[limit] = write, counted
        return write

    return add


def fill(name, size, pieces, opening="", ending=""):
    """As many pieces as fit, and line ends up to just that size."""
    room, count = size - len(opening) - len(ending), 0
    with open(name, "w", newline="") as file:
        file.write(opening)
        for piece in pieces:
            if len(piece) > room:
                break
            room, count = room - file.write(piece), count + 1
        file.write("\n" * room + ending)
    return name, count


def numbered(template):
    return map(template.format, itertools.count())


def written(name, text, count=1):
    Path(name).write_text(text)
    return name, count


def copied(name, query, options):
    ((count,),) = duckdb.execute(f"COPY ({query}) TO '{name}' ({options})").fetchall()
    return name, count


@trial("a job log of 4,096 MB")
def job_log():
    line = f"""printf('%d ue 900.000000 ct 20.000000 fe 525000000000000 nm LATeah%04dL02_884.0_0_0.0_%09d_1 et %03d.000000 es 0',
        {START} + 10 * n, n // 20000, n, 19 + n % 3)"""
    ((length,),) = duckdb.execute(f"SELECT strlen({line}) + 1 FROM range(1) t(n)").fetchall()
    return copied(
        LOG, f"SELECT {line} FROM range({limits.JOB_LOG_BYTES // length}) t(n)", "HEADER false"
    )


def table_rows(count, remark="''"):
    return f"""SELECT printf('PM%04d_1_%d_0', n // 5000, n) AS Task, 'host' || n % 200 AS Computer, '1.52' AS Version,
        {START} + 500 * (n // 200) AS Finished, 990 + n % 19 AS "Run time", {remark} AS Remarks FROM range({count}) t(n)"""


@trial("a table of 2,000,000 rows and 1,024 MB")
def long_table():
    room = limits.TABLE_BYTES // limits.TABLE_ROWS - 51
    return copied("a.csv", table_rows(limits.TABLE_ROWS, f"repeat('x', {room})"), "HEADER")


@trial("a Parquet table of 2,000,000 rows")
def parquet():
    return copied("a.parquet", table_rows(limits.TABLE_ROWS), "FORMAT parquet")


@trial("a table of 1,000 columns")
def wide_table():
    more = "".join(f",c{n}" for n in range(limits.TABLE_COLUMNS - 2))
    return written("a.csv", f"Version,Run time{more}\n" + f"1.52,900{more}\n" * 5000, 5000)


@trial("a table's line of 1,000,000 characters")
def long_row():
    row = ("1.52,900" + ("," + "x" * 99_999) * 10)[: limits.TABLE_LINE_CHARS - 1]
    return written(
        "a.csv", "Version,Run time" + ",Remark" * 10 + f"\n{row}\n1.52,901" + "," * 10, 2
    )


@trial("a workbook of 64 MB, with a sheet of 16,000,000 cells")
def workbook():
    import openpyxl

    rows, columns = 1_000_000, limits.WORKBOOK_CELLS // 1_000_000
    openpyxl.Workbook().save("empty.xlsx")
    headings = ["Version", "Run time", *(f"c{n}" for n in range(columns - 2))]
    header = "".join(
        f'<c r="{chr(65 + at)}1" t="inlineStr"><is><t>{text}</t></is></c>'
        for at, text in enumerate(headings)
    )
    with (
        zipfile.ZipFile("empty.xlsx") as empty,
        zipfile.ZipFile("a.xlsx", "w", zipfile.ZIP_DEFLATED) as book,
    ):
        for name in set(empty.namelist()) - {"xl/worksheets/sheet1.xml"}:
            book.writestr(name, empty.read(name))
        with book.open("xl/worksheets/sheet1.xml", "w") as sheet:
            sheet.write(f'<worksheet><sheetData><row r="1">{header}</row>'.encode())
            for n in range(2, rows + 1):
                sheet.write(
                    f'<row r="{n}"><c r="A{n}"><v>1.52</v></c><c r="B{n}"><v>{900 + n / 100}</v></c></row>'.encode()
                )
            sheet.write(b"</sheetData></worksheet>")
    with zipfile.ZipFile("a.xlsx", "a") as book:
        book.writestr(
            "xl/media/a.png",
            random.randbytes(limits.WORKBOOK_BYTES - os.path.getsize("a.xlsx") - 200),
        )
    return "a.xlsx", rows - 1


@trial("an archive that unpacks to 8,192 MB")
def large_archive():
    line = f"{START} ue 9 ct 9 fe 9 nm a_1_0 et 9 es 0\n"
    block = random.randbytes(8192) + bytes(limits.MB - 8192)
    with zipfile.ZipFile("a.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(LOG, line)
        with archive.open("data.bin", "w", force_zip64=True) as data:
            data.write(block[len(line) :])
            for _ in range(limits.ARCHIVE_BYTES // limits.MB - 1):
                data.write(block)
    return "a.zip", 1


@trial("an archive of 100,000 files, nested 3 deep")
def many_files():
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr(LOG, f"{START} ue 9 ct 9 fe 9 nm a_1_0 et 9 es 0\n")
        for n in range(limits.ARCHIVE_FILES - 3):
            archive.writestr(f"{n // 1000}/{n}.dat", "data")
    Path("a.zip.gz.gz").write_bytes(gzip.compress(gzip.compress(Path("a.zip").read_bytes())))
    return "a.zip.gz.gz", 1


@trial("XML of 64 MB, nested 64 deep")
def state_file():
    deep = "<a>" * (limits.NESTING - 1) + "</a>" * (limits.NESTING - 1)
    opening = (
        f"<client_state>{deep}<project><master_url>https://example.org/</master_url></project>"
    )
    return fill("client_state.xml", limits.XML_BYTES, numbered(RESULT), opening, "</client_state>")


@trial("a page of 8 MB and 200,000 tags, nested 256 deep")
def page():
    headings = [
        "Task",
        "Work unit",
        "Sent",
        "Time reported or deadline",
        "Status",
        "Run time (sec)",
        "CPU time (sec)",
        "Credit",
        "Application",
    ]
    cells = [
        "{0}",
        "{0}",
        *["1 Dec 2026, 0:00:00 UTC"] * 2,
        "Completed and validated",
        "1,000.00",
        "250.00",
        "3,000.00",
        "Sieve v1.52 (cuda55)",
    ]
    row = "<tr>" + "".join(f"<td>{cell}" for cell in cells)
    opening = (
        "<html><title>All tasks for computer 1</title><body>"
        + "<div>" * 250
        + "<table><tr>"
        + "".join(f"<th>{each}" for each in headings)
    )
    count = (200_000 - opening.count("<")) // row.count("<")
    return fill(
        "a.html", limits.PAGE_BYTES, map(row.format, range(1_000_000, 1_000_000 + count)), opening
    )


@trial("a stderr of 8 MB")
def stderr():
    lines = numbered("[10:00:00][1000][INFO ] Checkpoint {} committed!\n")
    return fill(
        "stderr.txt", limits.STDERR_BYTES, lines, ending="18:00:00 (1000): called boinc_finish(0)\n"
    )[0], 1


@trial("any other file of 256 MB: an event log, with a line of 16,384 characters")
def event_log():
    stamp = "01-Mar-2026 14:05:00 [Einstein@Home]"
    task = "LATeah4013L02_884.0_0_0.0_{0}_1"
    words = (
        f"Starting task {task}",
        f"Computation for task {task} finished",
        f"Started upload of {task}_0",
        f"Finished upload of {task}_0",
    )
    longest = f"{stamp} Message from server: ".ljust(limits.LINE_CHARS, "x") + "\n"
    return fill(
        "stdoutdae.txt",
        limits.FILE_BYTES,
        numbered("".join(f"{stamp} {each}\n" for each in words)),
        longest,
    )


@trial("64 cards in a host", counted="gpus")
def cards():
    rows = "".join(
        f"GeForce GTX 660, 00000000:{n:02X}:00.0, 470.10\n" for n in range(limits.CARDS_PER_HOST)
    )
    return written("cards.csv", f"name, pci.bus_id, driver_version\n{rows}", limits.CARDS_PER_HOST)


@trial("a sensor log of 10,000,000 rows and 8,192 MB", counted="readings")
def sensor_log():
    room = sensor_logs.MOST_BYTES // sensor_logs.MOST_ROWS - 36
    stamp = f"strftime(make_timestamp(({START} + 10 * n) * 1000000), '%Y/%m/%d %H:%M:%S.000')"
    rows = f"""SELECT {stamp} AS timestamp, 200 + n % 50 || ' W' AS "power.draw [W]", repeat('x', {room}) AS "fan.speed"
        FROM range({sensor_logs.MOST_ROWS}) t(n)"""
    return copied("gpu.csv", rows, "HEADER")


@trial("a sensor log of 100 different headers", counted="readings")
def many_headers():
    part = "timestamp, power.draw [W], fan.speed{0}\n2025/01/01 {1:02}:{2:02}:00.000, 200 W, 1\n"
    parts = (part.format("_" * n, *divmod(n, 60)) for n in range(sensor_logs.MOST_HEADERS))
    return written("gpu.csv", "".join(parts), sensor_logs.MOST_HEADERS)


@trial("`amd-smi` as JSON, of 64 MB", counted="readings")
def amd_smi():
    def looks():
        for n in itertools.count():
            usage = {"gfx_activity": {"value": 90, "unit": "%"}}
            power = {"socket_power": {"value": 200, "unit": "W"}}
            yield "," * (n > 0) + json.dumps(
                {"timestamp": START + 10 * n, "gpu": 0, "usage": usage, "power": power}, indent=4
            )

    return fill("amd.json", 64 * limits.MB, looks(), "[", "]")


@trial("5,000 summary rows, in 8 MB", counted="summaries")
def summary_rows():
    rows = (f"rig{n // 2},GTX 660,1.5{n % 2},100,{900 + n},9,{'x' * 1600}\n" for n in range(5000))
    return fill("rows.csv", 8 * limits.MB, rows, "Host,GPU,Version,n,Mean,SD,Remarks\n")


def written_for(limit):
    return TRIALS[limit][0]()


def count_stored(view):
    return crunchbench.Database("a.duckdb").rows(f"SELECT count(*) FROM {view}")[1][0][0]


def main(words):
    print("| Limit | CPU time | Memory |\n|---|--:|--:|")
    for limit, (_, counted) in TRIALS.items():
        if words and not any(word in limit for word in words):
            continue
        os.chdir(folder := tempfile.mkdtemp())
        try:
            name, expected = apart(written_for, limit)
            _, seconds, memory = timed([*CRUNCHBENCH, "import", name, "--db", "a.duckdb"], runs=1)
            stored = apart(count_stored, counted)
            assert stored == expected, f"{stored:,} of {expected:,} were stored"
            print(f"| {limit} | {seconds:,.0f} s | {memory:,.0f} MB |", flush=True)
        except AssertionError as error:
            print(f"| {limit} | **does not hold**: {error} | |", flush=True)
        finally:
            os.chdir(Path(__file__).parent)
            shutil.rmtree(folder)


if __name__ == "__main__":
    main(sys.argv[1:])
