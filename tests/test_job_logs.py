import pytest
from farm_files import DAY, EINSTEIN_LOG, START, job_log, log_line

from crunchbench.collector.derive.concurrency import estimates

GOOD = [log_line(START + 1000 * n, f"PM0007_1_{n}_0", 900 + n) for n in range(1, 4)]


def elapsed(query):
    return {row["name"]: row["elapsed_s"] for row in query("FROM tasks")}


def test_every_historical_layout_in_one_file(db, write, query):
    text = (
        "1180000000.123456 ue 9.5 ct 70.000000 fe 1000.000000 nm oldest_1_0\n"
        "1240000000.500000 ue 9.5 ct 71.000000 fe 1000.000000 nm with_et_1_0 et 80.250000\n"
        "1300000000 ue 9.5 ct 72.000000 fe 1000 nm a name with spaces #1+2 et 1_0 et 81.000000\n"
        "1373800000 ue 9.5 ct 73.000000 fe 1000 nm one_day_1_0 et 82.000000 es 0 name one_day_1_0\n"
        "1700000000 ue 9.5 ct 74.000000 fe 1000 nm today_1_0 et 83.000000 es 0\n"
    )
    assert db.import_files(write("job_log_example.org.txt", text)).problems == []
    assert elapsed(query) == {
        "oldest_1_0": None,
        "with_et_1_0": 80.25,
        "a name with spaces #1+2 et 1_0": 81,
        "one_day_1_0": 82,
        "today_1_0": 83,
    }


@pytest.mark.slow(after=1)
@pytest.mark.parametrize(
    ("middle", "cause", "survivors"),
    [
        (GOOD[1].replace("902.000000", "nan"), "not a possible value", [1, 3]),
        (GOOD[1].replace("902.000000", "-1.#IND00"), "not a possible value", [1, 3]),
        (GOOD[1].replace("902.000000", "-5.0"), "not a possible value", [1, 3]),
        ("\0" * 100_000 + GOOD[1], "NUL", [1, 2, 3]),
        (GOOD[1][:-14] + "\0" * 50, "NUL", [1, 3]),
        (GOOD[1].rstrip(), "run together", [1, 2, 3]),
        (GOOD[1][:-14], "run together", [1, 3]),
        (GOOD[1][:-14] + "\n", "cut short", [1, 3]),
        (GOOD[1][:-24] + "\n", "cut short", [1, 3]),
        ("hello\n", "not a job log line", [1, 3]),
    ],
    ids=lambda value: repr(value)[-25:],
)
def test_a_damaged_line_is_reported_and_costs_no_other(db, write, query, middle, cause, survivors):
    report = db.import_files(write(EINSTEIN_LOG, GOOD[0] + middle + GOOD[2]))
    assert report.problems[0].line == 2 and cause in report.problems[0].cause
    assert elapsed(query) == {f"PM0007_1_{n}_0": 900 + n for n in survivors}


@pytest.mark.slow
def test_a_line_still_being_written_is_read_once_it_is_whole(db, write, query):
    report = db.import_files(write(EINSTEIN_LOG, GOOD[0] + GOOD[1][:-14]))
    assert [problem.line for problem in report.problems] == [2] and len(elapsed(query)) == 1
    report = db.import_files(write(EINSTEIN_LOG, "".join(GOOD)))
    assert (report.new_tasks, report.known_tasks, report.problems) == (2, 1, [])
    assert elapsed(query)["PM0007_1_2_0"] == 902


@pytest.mark.slow(after=1)
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\n\n").rstrip().encode(),
    ],
)
def test_a_log_that_went_through_an_editor(db, write, query, saved):
    report = db.import_files(
        write("job_log_einstein.phys.uwm.edu (2) [copy].txt", saved("".join(GOOD)))
    )
    assert report.problems == [] and sorted(elapsed(query).values()) == [901, 902, 903]
    assert query("SELECT DISTINCT project FROM tasks") == [{"project": "Einstein@Home"}]


@pytest.mark.slow
def test_appending_gives_what_one_import_gives(db, write, tmp_path):
    lines = job_log((300, DAY / 4, 3))[0].splitlines(keepends=True)
    for end in (100, 101, 250, 300):
        db.import_files(write(EINSTEIN_LOG, "".join(lines[:end])))
    at_once = type(db)(tmp_path / "other.duckdb")
    at_once.import_files(EINSTEIN_LOG)
    assert db.rows("FROM tasks ORDER BY name") == at_once.rows("FROM tasks ORDER BY name")
    assert db.rows("SELECT count(*), round(median(concurrency), 1) FROM tasks")[1] == [(300, 3)]


@pytest.mark.slow
@pytest.mark.parametrize("fetched_at_once", [250, 10_000])
def test_a_long_history_is_estimated_in_chunks_and_an_append_repeats_only_the_last(
    db, write, monkeypatch, fetched_at_once
):
    def spy(fetched, chunk, places):
        estimated.append(chunk)
        return estimate(fetched, chunk, places)

    estimate, estimated = estimates._estimates, []
    monkeypatch.setattr(estimates, "_estimates", spy)
    monkeypatch.setattr(estimates, "_RUNS_IN_A_CHUNK", 100)
    monkeypatch.setattr(estimates, "_RUNS_OF_CONTEXT", 20)
    monkeypatch.setattr(estimates, "_RUNS_FETCHED_AT_ONCE", fetched_at_once)
    logs = {"attic": job_log((570, DAY / 2, 2, "PM0001")), "shed": job_log((570, DAY / 2, 3))}
    for host, (log, _) in logs.items():
        write(f"farm/{host}/client_state.xml", f"<client_state><domain_name>{host}</domain_name>")
        write(f"farm/{host}/{EINSTEIN_LOG}", log[: log.rindex("\n", 0, -1) + 1])
    db.import_files(*(f"farm/{host}/{EINSTEIN_LOG}" for host in logs))
    assert len(estimated) == 12

    estimated.clear()
    db.import_files(write(f"farm/shed/{EINSTEIN_LOG}", logs["shed"][0]))
    assert 1 <= len(estimated) <= 2  # the one before it may see the new task as context
    counts = db.rows("SELECT host, concurrency, count(*) FROM tasks GROUP BY ALL ORDER BY ALL")[1]
    assert counts == [("attic", 2, 569), ("shed", 3, 570)]


@pytest.mark.slow
def test_a_rotated_truncated_or_doubled_log_loses_and_doubles_nothing(db, write, query):
    for text, total in (
        (GOOD[0] + GOOD[1], 2),
        (GOOD[0], 2),
        ("", 2),
        (GOOD[2] + GOOD[1] + GOOD[2], 3),
    ):
        assert db.import_files(write(EINSTEIN_LOG, text)).total_tasks == total
    assert sorted(elapsed(query).values()) == [901, 902, 903]


def test_logs_imported_together_give_what_they_give_one_by_one(db, write, tmp_path):
    lines = job_log((60, 1000, 2))[0].splitlines(keepends=True)
    other = job_log((40, 700, 1, "PM0008"), seed=2)[0]
    logs = [
        write(f"logs/a/{EINSTEIN_LOG}", "".join(lines[:40] + lines[30:50])),
        write("logs/a/job_log_www.primegrid.com.txt", other),
        write(f"logs/b/{EINSTEIN_LOG}", "".join(lines[20:])),
        write("logs/b/unnamed.txt", "".join(lines[:30])),
    ]
    assert db.import_files(tmp_path / "logs").total_tasks == 100
    apart = type(db)(tmp_path / "apart.duckdb")
    for log in logs:
        apart.import_files(log)
    assert db.tasks().equals(apart.tasks())


def test_an_edit_inside_the_part_already_read_is_noticed(db, write, query):
    db.import_files(write(EINSTEIN_LOG, GOOD[0] + GOOD[1]))
    db.import_files(write(EINSTEIN_LOG, GOOD[0] + GOOD[2]))
    assert len(elapsed(query)) == 3


def test_two_addresses_of_a_project_are_one_project(db, write):
    db.import_files(
        write(EINSTEIN_LOG, GOOD[0] + GOOD[1]),
        write("job_log_einsteinathome.org.txt", GOOD[1] + GOOD[2]),
    )
    assert db.rows("SELECT project, count(*) FROM tasks GROUP BY 1")[1] == [("Einstein@Home", 3)]


def test_naming_the_host_later_moves_the_tasks(db, write):
    db.import_files(log := write(EINSTEIN_LOG, "".join(GOOD)))
    db.import_files(log, host="garage")
    db.import_files(log)
    assert db.rows("SELECT host, count(*) FROM tasks GROUP BY 1")[1] == [("garage", 3)]


def test_app_and_series_come_from_the_name(db, write, query):
    names = {
        "PM0011_021A1_88_0": ("BRP6", "PM0011"),
        "p2030.20170301.G40.11-00.20.S.b1s0g0.00000_77_1": ("BRP4", "p2030.20170301"),
        "Ter5_3_sband_dns_cfbf00011_segment_2_dms_80_12_1": ("BRP7", "Ter5_3_sband"),
        "LATeah4001L01_900.0_0_0.0_123_0": ("FGRPB1G", "LATeah4001L01"),
        "LATeah2020F_72.0_100_-1e-11_1": ("FGRP5", "LATeah2020F"),
        "h1_1201.40_O3aC01Cl1In0__O3ASHF1b_1202.00Hz_901_2": ("O3AS", "O3ASHF1b 1200Hz+"),
        "ARP1_0004321_077_1": ("ARP1", "ARP1_0004321"),
        "sieve_99_0": ("sieve", None),
    }
    db.import_files(write("log.txt", "".join(log_line(START, name, 10) for name in names)))
    assert {row["name"]: (row["app"], row["series"]) for row in query("FROM tasks")} == names


def test_concurrency_is_estimated_within_an_app(db, write, query):
    other = "".join(
        log_line(START + 500 * n, f"LATeah2020F_72.0_{n}_0.0_1", 500) for n in range(1, 40)
    )
    db.import_files(write(EINSTEIN_LOG, job_log((40, 1000, 2))[0] + other))
    rows = query(
        "SELECT app, round(median(concurrency), 1), min(concurrency_source), min(concurrency_per) FROM tasks GROUP BY 1"
    )
    assert sorted(tuple(row.values()) for row in rows) == [
        ("BRP6", 2, "estimated", "host"),
        ("FGRP5", 1, "estimated", "host"),
    ]
