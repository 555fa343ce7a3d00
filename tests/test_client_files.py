import os
from datetime import datetime

import pytest
from farm_files import EINSTEIN_LOG, START, log_line, result, state_file

from crunchbench import CrunchbenchError
from crunchbench.collector import boinc_xml
from crunchbench.collector.client import data_directory

LOG = """\
{0}|---|Starting BOINC client version 8.0.2 for windows_x86_64
{0}|---|CUDA: NVIDIA GPU 0: NVIDIA GeForce RTX 3060 (driver version 560.81, CUDA version 12.6, 12288MB, 12288MB available)
{0}|---|CUDA: NVIDIA GPU 1: NVIDIA GeForce GTX 1070 (driver version 560.81, CUDA version 12.6, 8192MB, 8192MB available)
{0}|---|Host name: den
{1}|Einstein@Home|[coproc] Assigning 0.500000 of NVIDIA free instance 1 to PM0001_1_1_0
{1}|Einstein@Home|[cpu_sched] Starting task PM0001_1_1_0 using einsteinbinary_BRP6 version 157 (cuda55) in slot 0
{2}|Einstein@Home|Computation for task PM0001_1_1_0 finished
{2}|Einstein@Home|Started upload of PM0001_1_1_0_r55_0
"""
STAMPS = [datetime(2026, 3, 25, 14, minute) for minute in (0, 1, 31)]


def event_log(layout, date_format):
    lines = [
        line.split("|")
        for line in LOG.format(*(stamp.strftime(date_format) for stamp in STAMPS)).splitlines()
    ]
    blank = "---" if "[{1}]" in layout else ""
    return "".join(
        layout.format(date, project.replace("---", blank), text) + "\n"
        for date, project, text in lines
    )


@pytest.mark.slow(after=1)
@pytest.mark.parametrize(
    ("layout", "date_format"),
    [
        ("{0} [{1}] {2}", "%d-%b-%Y %H:%M:%S"),
        ("Mar 25 14:00:00 den boinc[99]: {0} [{1}] {2}", "%d-%b-%Y %H:%M:%S"),
        ("7: {0} (low) [{1}] {2}", "%d-%b-%Y %H:%M:%S"),
        ("{0}\xa0|\xa0{1}\xa0|\xa0{2}", "%m/%d/%Y %I:%M:%S\u202f%p"),
        ("{0}|{1}|{2}", "%d.%m.%Y %H:%M:%S"),
        ("> {0} | {1} | {2}", "%m/%d/%Y %I:%M:%S %p"),
        ("{0}|{1}|{2}", "%a %d %b %Y %H:%M:%S CET"),
        ("{0} | {1} | {2}", "%a %b %d %H:%M:%S %Y"),
        ("12\t{1}\t{0}\t{2}\t", "%d/%m/%Y %H:%M:%S"),
        ("12 {1} {0} {2}", "%Y-%m-%d %H:%M:%S"),
    ],
)
def test_every_form_of_event_log_gives_version_card_and_time(db, write, query, layout, date_format):
    report = db.import_files(write("log.txt", event_log(layout, date_format)), tz="Europe/Berlin")
    assert not report.failed and not report.problems
    (task,) = query(
        "SELECT host, version, plan_class, gpu, driver, finished_at, elapsed_s, outcome, concurrency FROM tasks"
    )
    assert list(task.values()) == [
        "den",
        "1.57",
        "cuda55",
        "GTX 1070",
        "560.81",
        datetime(2026, 3, 25, 13, 31),
        1800,
        None,
        1,
    ]


def test_a_date_that_could_be_read_both_ways_is_refused_until_told(run, write, query):
    path = write("paste.txt", event_log("{0} | {1} | {2}", "03/04/%Y %H:%M:%S"))
    assert (
        "paste.txt:1" in (said := run("import", path, status=1).stderr.replace("\n", ""))
        and "--date-order" in said
    )
    run("import", path, "--date-order", "dmy")
    assert query("SELECT month(finished_at) AS month FROM tasks") == [{"month": 4}]


def test_a_log_from_another_zone_is_read_in_the_zone_that_it_states(db, write, query):
    text = event_log("{0} [{1}] {2}", "%d-%b-%Y %H:%M:%S").replace(
        "Host name: den", "Local time is UTC -6 hours"
    )
    assert "UTC-06:00" in db.import_files(write("log.txt", text)).problems[0].cause
    assert query("SELECT finished_at FROM tasks") == [
        {"finished_at": datetime(2026, 3, 25, 20, 31)}
    ]


def test_the_hour_that_repeats_in_autumn(db, write, query):
    lines = ["02:50:00 [P] Starting task a_1_0", "02:10:00 [P] Computation for task a_1_0 finished"]
    db.import_files(
        write("log.txt", "".join(f"25-Oct-2026 {line}\n" for line in lines)), tz="Europe/Berlin"
    )
    assert query("SELECT elapsed_s, outcome FROM tasks") == [{"elapsed_s": 1200, "outcome": None}]


def test_malformed_state_with_awkward_stderr(db, write, query):
    stderr = "a<b &amp; </result></stderr_out> ]]> 65&#194;&#176;C \x1b[0m"
    db.import_files(
        write(
            "client_state.xml",
            state_file(result("PM0001_1_1_0", stderr=stderr) + result("PM0001_1_2_0")),
        )
    )
    assert query("SELECT DISTINCT host, app, version, gpu, elapsed_s, outcome FROM tasks") == [
        {
            "host": "garage",
            "app": "einsteinbinary_BRP6",
            "version": "1.52",
            "gpu": "GTX 660",
            "elapsed_s": 1000,
            "outcome": "success",
        }
    ]
    assert "a<b &amp; </result></stderr_out> ]]> 65°C" in query("FROM stderr")[0]["text"]


def test_a_stopped_task_is_not_a_finished_one_and_only_a_running_one_takes_the_setting(
    db, write, query
):
    running = "<active_task_set><active_task><result_name>run_1_0</result_name><active_task_state>1</active_task_state></active_task></active_task_set>"
    results = (
        result("run_1_0", state=2)
        + result("done_1_0")
        + result("off_1_0", 6, 5, 203)
        + result("late_1_0", 6, 9, 197)
    )
    db.import_files(write("client_state.xml", state_file(results + running)))
    tasks = {row["name"]: row for row in query("FROM tasks")}
    assert [tasks[name]["outcome"] for name in ("run_1_0", "off_1_0", "late_1_0")] == [
        "unfinished",
        "aborted",
        "error",
    ]
    assert (
        tasks["run_1_0"]["elapsed_s"],
        tasks["run_1_0"]["concurrency"],
        tasks["done_1_0"]["concurrency"],
    ) == (
        None,
        2,
        None,
    )


def test_a_state_file_cut_short_gives_only_its_whole_tasks(db, write, query):
    text = state_file(result("whole_1_0") + result("cut_1_0", elapsed=987654))
    report = db.import_files(write("client_state.xml", text[: text.index("987654") + 3]))
    assert "cut short" in report.problems[0].cause and query("SELECT name FROM tasks") == [
        {"name": "whole_1_0"}
    ]


def test_a_mixed_host_leaves_the_card_unknown(db, write, query):
    two = "<coproc_cuda><count>2</count><name>GeForce RTX 3080</name></coproc_cuda>"
    db.import_files(write("client_state.xml", state_file(result("PM0001_1_1_0"), cards=two)))
    assert query("SELECT gpu FROM tasks") == [{"gpu": None}]


def test_todays_card_is_not_given_to_last_years_tasks(db, write, query, tmp_path):
    write("client_state.xml", state_file())
    write(
        EINSTEIN_LOG,
        log_line(START - 9e6, "PM0001_1_1_0", 900) + log_line(START + 2000, "PM0001_1_2_0", 900),
    )
    db.import_files(tmp_path)
    assert query("SELECT host, gpu FROM tasks ORDER BY name") == [
        {"host": "garage", "gpu": None},
        {"host": "garage", "gpu": "GTX 660"},
    ]


def test_xml_loads_no_entities_and_refuses_deep_nesting():
    bomb = '<!DOCTYPE a [<!ENTITY x SYSTEM "file:///etc/passwd">]><a><b>&x;</b></a>'
    assert boinc_xml.parse(bomb).first("a").get("b") == "&x;"
    with pytest.raises(CrunchbenchError, match="nest deeper"):
        boinc_xml.parse("<a>" * 100_000)


def test_with_no_path_the_data_directory_is_read_and_the_log_flags_are_told_once(
    run, write, monkeypatch, tmp_path
):
    assert "No BOINC data directory" in run("import", status=1).words
    write("boinc/client_state.xml", state_file())
    write(f"boinc/{EINSTEIN_LOG}", log_line(START + 2000, "PM0001_1_2_0", 900))
    write("boinc/projects/einsteinathome.org/science.dat", "called boinc_finish(0)")
    monkeypatch.setenv("BOINC_DATA_DIR", str(tmp_path / "boinc"))
    first, second = run("import").words, run("import").words
    assert (
        "1 new, 0 known" in first
        and "1 file of other kinds" in first
        and "cpu_sched and coproc_debug" in first
    )
    assert "0 new, 1 known" in second and "cpu_sched" not in second


@pytest.mark.parametrize(
    ("platform", "place", "remedy"),
    [
        ("win32", "BOINC", "boinc_users"),
        ("darwin", "BOINC Data", "boinc_master"),
        ("linux", "boinc-client", "usermod"),
    ],
)
def test_each_system_has_its_place_and_its_way_to_get_access(monkeypatch, platform, place, remedy):
    monkeypatch.delenv("BOINC_DATA_DIR")

    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr("pathlib.Path.open", refuse)
    with pytest.raises(CrunchbenchError, match=remedy) as error:
        data_directory.find(platform)
    assert f"{os.sep}{place} can't be read" in str(error.value)


def test_a_named_file_that_cannot_be_read_fails_alone(run, write, query):
    said = run(
        "import",
        write("picture.png", b"\x89PNG\0\0"),
        "absent.txt",
        write(EINSTEIN_LOG, log_line(START, "a_1_0", 9)),
        status=1,
    )
    assert (
        "picture.png: it is not a kind" in said.words
        and "absent.txt: there is no such file" in said.words
    )
    assert len(query("FROM tasks")) == 1


def test_no_key_reaches_the_database_or_an_export(db, write, tmp_path):
    secret = "0123456789abcdef0123456789abcdef"
    stderr = f"--authenticator {secret} in C:\\Users\\Jo Bloggs\\x and /home/jo/y from 192.168.1.9 jo@example.org"
    db.import_files(write("client_state.xml", state_file(result("a_1_0", 3, 5, 1, stderr))))
    db.export(tmp_path / "out.csv")
    stored = str(
        [
            db.rows(f"FROM {table}")
            for (table,) in db.rows("SELECT table_name FROM duckdb_tables()")[1]
        ]
    )
    for private in (secret, "Bloggs", "/home/jo", "192.168.1.9", "jo@example"):
        assert private not in stored + (tmp_path / "out.csv").read_text()


def test_an_element_inside_its_namesake_hides_nothing_after_it(db, write):
    deep = "<a>" * 60 + "</a>" * 60
    state = state_file(deep + result("a_1_0"))
    assert db.import_files(write("client_state.xml", state)).total_tasks == 1


def test_the_advice_names_the_groups_that_boincs_installers_give_each_right():
    to_read, to_write = (
        data_directory.how_to_get_access("win32", to_write=each) for each in (False, True)
    )
    assert "boinc_users" in to_read and "boinc_admins" not in to_read
    assert "boinc_admins" in to_write and "boinc_users" not in to_write
    assert "account that installed" in to_write and "as a service" in to_write
    assert "boinc_project" in data_directory.how_to_get_access("darwin")
