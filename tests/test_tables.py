from datetime import datetime

import pytest

from crunchbench.collector import readers, values
from crunchbench.collector.dates import Calendar, zone_named
from crunchbench.collector.observations import Problem, Task
from crunchbench.collector.source import ImportOptions, Source
from crunchbench.errors import BadValueError, UnreadableError

WHEN = datetime.fromisoformat("2026-03-25T14:05:00Z").timestamp()


@pytest.fixture
def read(write):
    def tasks(content, kind=Task, **options):
        source = Source(write("times.csv", content), ImportOptions(**options))
        return [each for each in readers.reader_for(source).read(source) if isinstance(each, kind)]

    return tasks


@pytest.mark.parametrize(
    "content",
    [
        "version,elapsed_s,finished_at\n1.50,14700.5,2026-03-25T14:05:00Z\n",
        "My times\n\nsep=;\nApp Version;Run time (sec);Datum\r\n;;\r\n1,5;14.700,5;25.03.2026 14:05\r\n",
        "VERSION\tElapsed Time\tCompleted\n150\t4:05:00.5\t3/25/2026 2:05:00 PM\n".encode("utf-16"),
        'Ver,Runtime,Date,Time\nv1.50,"14,700.50",25 Mar 2026,14:05\n',
        "| version | duration | finished |\n|---|--:|---|\n| 1.50 | 4h 5m 0.5s | 25. März 2026 15:05 CET |\n",
        "version,elapsed [min],date\n1.5,245.00833333333333,46106.586805556\nAverage,245,\n",
        "version,elapsed,end\nversion,elapsed,end\n1.50,14 700.5,1774447500\n,14700.5,\n",
    ],
)
def test_a_table_as_people_save_it(read, content):
    (task,) = read(content)
    assert (task.version, task.elapsed_s, task.finished_at, task.outcome) == (
        "1.50",
        pytest.approx(14700.5),
        WHEN,
        "success",
    )


@pytest.mark.parametrize(
    ("content", "cause", "option", "field", "value"),
    [
        ("version;elapsed\n1.52;1,234\n", "--decimal", {"decimal": ","}, "elapsed_s", 1.234),
        (
            "elapsed,date\n5,01/02/2026 00:00\n",
            "--date-order",
            {"date_order": "dmy"},
            "finished_at",
            1769904000,
        ),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_line_and_its_cure(
    read, content, cause, option, field, value
):
    with pytest.raises(UnreadableError, match=cause) as error:
        read(content)
    assert error.value.line == 2
    assert getattr(read(content, **option)[0], field) == value


def test_other_rows_settle_what_one_row_leaves_open(read):
    tasks = read("elapsed;date\n1,234;01/02/2026 00:00\n7,5;13/02/2026 00:00\n")
    assert (tasks[0].elapsed_s, tasks[0].finished_at) == (1.234, 1769904000)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("b,4:05,1,", "h:mm:ss"),
        ("b,-5,1,", "not a possible"),
        ("b,inf,1,", "not a duration"),
        ("b,50,0.5,", "not gpu_usage"),
        ("b,50,1,splendid", "not a known status"),
        ("b,50,5,1,ok", "more cells"),
    ],
)
def test_a_bad_row_is_named_and_costs_no_other(read, row, cause):
    content = f"name,elapsed,concurrency,status\na,10,1,ok\n{row}\nc,30,2x,Error while computing\n"
    assert [(task.name, task.outcome, task.concurrency) for task in read(content)] == [
        ("a", "success", 1),
        ("c", "error", 2),
    ]
    (problem,) = read(content, Problem)
    assert problem.line == 3 and cause in problem.cause


def test_an_open_quotation_mark_does_not_swallow_rows_in_silence(read):
    with pytest.raises(UnreadableError, match="quotation mark"):
        read('elapsed,gpu\n10,"GTX 660\n20,GTX 660\n')


def test_rows_without_names_keep_their_identity_and_their_number(db, write):
    db.import_files(write("a.csv", "version,elapsed\n1.52,100\n1.52,100\n"))
    report = db.import_files(write("b.csv", "Run time;Version\n0:01:40;1,52\n100;1,52\n101;1,52\n"))
    assert (report.new_tasks, report.known_tasks) == (1, 2)


def test_cells_that_hold_several_facts(read):
    (task,) = read(
        "application,run time,pcie,gpu,status\nPPS (Sieve) v1.39 (cuda55),9,PCIe 2.0 x4,1,Validate error\n"
    )
    assert (task.app, task.version, task.plan_class) == ("PPS (Sieve)", "1.39", "cuda55")
    assert (task.pcie_gen, task.pcie_width, task.gpu_index, task.validation) == (2, 4, 1, "invalid")


def test_an_unused_column_is_mentioned(read):
    assert "'Fan'" in read("version,elapsed,Fan\n1.52,9,70\n", Problem)[0].cause


def test_dates_and_zones():
    berlin = Calendar(zone_named("Europe/Berlin"))
    assert berlin.read("2026-03-25 15:05") == berlin.read("25 Mar 2026 | 14:05:00 UTC") == WHEN
    assert Calendar(zone_named("-05:00")).read("Wed Mar 25 09:05:00 2026") == WHEN
    for wrong in ("March 2026", "14:05", "31/02/2026", "1850-01-01"):
        with pytest.raises(BadValueError):
            berlin.read(wrong)
    with pytest.raises(BadValueError, match="Europe/Berlin"):
        zone_named("Mars/Olympus")


def test_durations():
    assert [
        values.duration(text) for text in ("1d 02:03:04", "26:03:04", "1 days 2 hours 3 min 4 sec")
    ] == [93784] * 3


def test_a_number_in_the_name_column_is_a_task_id_or_just_the_rows_number(read):
    numbered, counted = read("task,elapsed\n500123,9\n2,9\n")
    assert (numbered.site_id, numbered.name, counted.site_id, counted.name[0]) == (
        "500123",
        None,
        None,
        "#",
    )


@pytest.mark.parametrize(
    ("heading", "cell", "field", "value"),
    [("Result", "valid", "validation", "valid"), ("Task", "BRP6", "app", "BRP6")],
)
def test_a_column_of_one_repeated_word_holds_no_names(read, heading, cell, field, value):
    tasks = read(
        f"{heading},Run time\n" + "".join(f"{cell},{seconds}\n" for seconds in (900, 901, 902))
    )
    assert len({task.name for task in tasks}) == 3 and {getattr(task, field) for task in tasks} == {
        value
    }


def test_a_version_typed_once_for_a_block_is_pointed_out(read):
    (problem,) = read("Version,Run time\n1.39,900\n,901\n,902\n1.52,700\n,701\n", Problem)
    assert "fill it down" in problem.cause


def test_an_endless_line_is_refused_by_its_number(read):
    with pytest.raises(UnreadableError, match="longer than the limit") as refusal:
        read("version,elapsed\n1.52,5\n" + "1," * 600_000)
    assert refusal.value.line == 3


@pytest.mark.parametrize(
    ("heading", "good", "bad"),
    [
        ("error", "", "CUDA fault"),
        ("Credit", "5", "Error"),
        ("Failed", "no", "yes"),
        ("Success", "ok", "0"),
        ("Result", "OK", "Error"),
    ],
)
def test_any_sign_of_failure_keeps_a_row_out_of_the_timing(read, heading, good, bad):
    tasks = read(f"name,elapsed,{heading}\na,900,{good}\nb,30,{bad}\n")
    assert [task.outcome for task in tasks] == ["success", "error"]


@pytest.mark.parametrize(
    "content",
    [
        "CPU %,Run time (ms),Finished\n99,900000,3/25/2026 2:05\u202fPM\n",
        "GPU %,Minutes,Finished\n99,15,25/03/2026 2:05 p. m.\n",
        "Date,Finish time,Run time\n2026-03-25,14:05,900\nAverage 1.52,,\n",
        "Finished,Run time\n25.03.2026 14.05.00,900\n",
        "CPU time,Run time,Finished\n\nRun time,CPU time,Finished\n900,,2026-03-25 14.05\n",
    ],
)
def test_headings_and_clocks_that_mislead(read, content):
    (task,) = read(content)
    assert (task.elapsed_s, task.cpu_s, task.gpu_index, task.finished_at) == (900, None, None, WHEN)


def test_a_year_of_two_digits_that_may_be_first_is_not_guessed(read):
    with pytest.raises(UnreadableError, match="YYYY-MM-DD"):
        read("Finished,Run time\n26-03-25 14:05,900\n")


def test_filling_in_columns_keeps_a_nameless_row_one_task(read):
    (before,) = read("Finished,Run time\n2026-03-25 14:05,907\n")
    (after,) = read("Finished,Run time,Version,Credit\n2026-03-25 14:05,907,1.52,3300\n")
    assert before.name == after.name


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_without_its_mark_is_named(db, write, encoding):
    (failed,) = db.import_files(
        write("a.csv", "version,elapsed\n1.52,900\n".encode(encoding))
    ).failed
    assert "UTF-16" in failed.cause


@pytest.mark.parametrize("cell", ["0.0", "no errors", "Success", "0 (0x0)", "1.2e-7"])
def test_an_error_column_that_reports_none(read, cell):
    assert [task.outcome for task in read(f"name,elapsed,error\na,900,{cell}\n")] == ["success"]


def test_cells_that_only_look_like_totals_or_apps(read):
    tasks = read(
        "Computer,Task,Run time\n"
        + "".join(f"Max PC,{1 + row % 2},{900 + row}\n" for row in range(6))
    )
    assert len(tasks) == 6 and {task.app for task in tasks} == {None}


def test_rows_rounded_to_the_minute_are_told_apart_by_their_other_cells(read):
    old, new = (
        read(f"Finished,Run time,Version\n2026-03-25 14:05,3600,{each}\n")[0]
        for each in ("1.52", "1.57")
    )
    assert old.name != new.name
