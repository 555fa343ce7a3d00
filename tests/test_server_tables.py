"""A project's tables, as files. tests/test_server_mariadb.py has what the real programs write."""

import gzip
import json
import zipfile
from dataclasses import replace

import duckdb
import pandas as pd
import pytest
from simulated_project import DAY, START, Design, simulate

from crunchbench.collector.importing.finder import Finder
from crunchbench.collector.importing.report import ImportReport
from crunchbench.collector.importing.server_files import ServerFiles
from crunchbench.collector.observations import Bulk, Card, Task
from crunchbench.collector.server import stderr_logs
from crunchbench.collector.source import ImportOptions
from crunchbench.collector.store.batch import Batch
from crunchbench.util.progress import QUIET

DESIGN = Design(results=600, hosts=20, days=4, opt_in_days=1, cpu_share=0.1, error_rate=0.1)
HEADER = "id\thostid\tname\toutcome\tvalidate_state\texit_status\tapp_version_num\treceived_time\telapsed_time\n"
ROW = "1\t3\tjob_a_0\t1\t1\t0\t105\t1772301000\t600.5\n"
OLD_DUMP_ROW = (
    "({id},1772300000,{id},5,1,5,3,2,1772900000,1772300100,1772301000,'job_{id}_0',12.5,'','',"
    r"'it\'s (fine),(really);\n',0,0,1,0,10,0,1,105,1,0,1,0,'2026-02-28 17:50:00',{seconds},8e8,7)"
)
OLD_DUMP = f"INSERT INTO `result` VALUES {OLD_DUMP_ROW.format(id=1, seconds=600.5)},{OLD_DUMP_ROW.format(id=2, seconds=610.2)};\n"
CPU_BESIDE_GPU = "id\thostid\toutcome\tapp_version_id\tapp_version_num\telapsed_time\n" + "".join(
    f"{id}\t3\t1\t{1 + id % 2}\t105\t{600 + 9_000 * (id % 2)}\n" for id in range(1, 9)
)
GTX_1080 = "[BOINC|7.24.1][CUDA|NVIDIA GeForce GTX 1080|1|4095MB|47212|300]"


class Collected(Batch):
    """Keeps what is read as dicts, so that a reader's test needs no database."""

    def __init__(self):
        super().__init__()
        self.rows = {Task: [], Card: []}

    def add(self, found):
        if isinstance(found, Bulk) and found.kind in self.rows:
            result = duckdb.connect().execute("FROM read_parquet(?)", [str(found.path)])
            names = [each[0] for each in result.description]
            self.rows[found.kind] += [dict(zip(names, r, strict=True)) for r in result.fetchall()]


def read(*paths):
    report = ImportReport()
    finder = Finder(ImportOptions(project="Sim"), report)
    with Collected() as batch:
        files = ServerFiles(batch, report, finder)
        taken = [files.takes(source) for source, _ in finder.files(list(paths))]
        files.read(QUIET)
    batch.taken, batch.errors = taken, [str(each) for each in report.failed]
    return batch


def fields(rows, names):
    return [tuple(row[name] for name in names.split()) for row in rows]


def tsv(*rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


def export(folder, results, serialnum=GTX_1080):
    """One host's results: id, outcome, validate_state, day received."""
    folder.mkdir()
    header = "id name hostid app_version_id outcome validate_state received_time elapsed_time"
    rows = [
        (id, f"work_20260301_{id}_0", 3, 1, outcome, state, START + day * DAY, 600 * outcome)
        for id, outcome, state, day in results
    ]
    (folder / "result.tsv").write_text(tsv(header.split(), *rows))
    (folder / "host.tsv").write_text(tsv(("id", "serialnum"), (3, serialnum)))
    (folder / "app_version.tsv").write_text("id\tversion_num\tplan_class\n1\t105\tcuda102\n")
    return folder


def host_gz(*hosts):
    body = "".join(f"<host>\n    <id>{id}</id>\n{more}</host>\n" for id, more in hosts)
    return f'<?xml version="1.0" encoding="iso-8859-1"?>\n<hosts>\n{body}</hosts>\n'.encode()


@pytest.mark.slow
def test_a_simulated_project_is_stored_as_it_ran(tmp_path, db, query):
    project = simulate(replace(DESIGN, card_column="misc"))
    report = db.import_files(project.write(tmp_path / "tables"), project="Sim")
    result = project.tables["result"]
    assert report.new_tasks == (result.hostid > 0).sum() < len(result)

    truth = project.tasks.assign(host="Sim computer " + project.tasks.host.astype(str))
    truth = truth.assign(gpu=truth.gpu.str.removeprefix("GeForce "))
    stored = db.sql(f"SELECT {', '.join(truth)} FROM tasks WHERE outcome != 'unfinished'")
    truth, stored = (
        each.astype({"finished_at": "datetime64[s]"}).round({"elapsed_s": 3}).fillna("")
        for each in (truth, stored.assign(finished_at=stored.finished_at.dt.tz_localize(None)))
    )
    assert sorted(stored.values.tolist()) == sorted(truth.values.tolist())
    assert query("SELECT DISTINCT app, concurrency, is_shared, failures_seen FROM tasks") == [
        {"app": "sieve", "concurrency": None, "is_shared": True, "failures_seen": True}
    ]
    assert query(
        "SELECT DISTINCT elapsed_s, finished_at FROM tasks WHERE outcome = 'unfinished'"
    ) == [{"elapsed_s": None, "finished_at": None}]
    assert not any(word in db.path.read_bytes() for word in (b"private-pc", b"192.0.2.77"))
    assert db.import_files(tmp_path / "tables", project="Sim").new_tasks == 0


@pytest.mark.slow
def test_every_form_of_export_gives_the_same(tmp_path):
    project = simulate(replace(DESIGN, results=100, card_column="misc", stderr=True))
    folders = [project.write(tmp_path / form, form) for form in ("tsv", "csv", "parquet")]
    (packed := tmp_path / "packed").mkdir()
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for file in folders[0].iterdir():
            (packed / f"{file.name}.gz").write_bytes(gzip.compress(file.read_bytes()))
            archive.writestr(file.name, file.read_text().replace("\n", "\r\n").encode("utf-16"))
    first, *others = (read(each).rows for each in (*folders, packed, tmp_path / "all.zip"))
    assert {row["gpu"] for row in first[Task]} > {None} and first[Card]
    for other in others:
        for kind, rows in first.items():
            assert sorted(map(str, other[kind])) == sorted(map(str, rows))


def test_boincs_codes(write):
    cases = {
        (1, 0, 0): ("success", "pending", None),
        (1, 1, 0): ("success", "valid", None),
        (1, 2, 0): ("success", "invalid", None),
        (1, 4, 0): ("success", "pending", None),
        (1, 5, 0): ("success", "invalid", "too late to validate"),
        (6, 2, 0): ("success", "invalid", None),
        (3, 2, 3221225477): ("error", None, None),
        (3, 2, 203): ("aborted", None, None),
        (4, 0, 0): ("aborted", None, None),
        (0, 0, 0): ("unfinished", None, None),
    }
    rows = [(n, 3, f"a_{n}", *case, 105, START, 60) for n, case in enumerate(cases)]
    unsent = (99, 0, "a_99", 0, 0, 0, 0, 0, 0)
    tasks = read(write("saved.txt", HEADER + tsv(*rows, unsent))).rows[Task]
    assert fields(tasks, "outcome validation error") == list(cases.values())
    assert tasks[6]["exit_code"] == -1073741819
    assert fields(tasks[-2:], "elapsed_s finished_by") == [(None, None)] * 2


def test_anonymous_platforms_and_plan_classes(write, tmp_path):
    header = ("id", "hostid", "outcome", "elapsed_time", "app_version_id", "app_version_num")
    write("t/result.tsv", tsv(header, *((n + 9, 3, 1, 60, n, 999) for n in (-4, -2, 1, 2, 3, 4))))
    classes = enumerate(["", "docker", "opencl_ati_101", "opencl"], 1)
    write(
        "t/app_version.tsv", tsv(("id", "plan_class", "version_num"), *((*c, 7) for c in classes))
    )
    assert sorted(fields(read(tmp_path / "t").rows[Task], "site_id version resource")) == [
        ("10", "0.07", "cpu"),
        ("11", "0.07", "cpu"),
        ("12", "0.07", "amd"),
        ("13", "0.07", "gpu"),
        ("5", None, "amd"),
        ("7", None, "cpu"),
    ]


def test_both_forms_of_a_hosts_cards(write):
    misc = {"gpus": [{"type": "apple", "model": "Apple M2", "count": 1, "driver_version": "3"}]}
    rows = [
        (1, "[CUDA|GeForce GTX 1080|2|4095MB|47212|300][INTEL|Intel(R) UHD 630|1|64MB||300]", ""),
        (2, "[CUDA|an earlier card|1|1MB|1|1]", json.dumps(misc)),
        (3, "[CAL|Radeon RX 580|1|8192MB|1.4.1848|200][vbox|7.1.6|1|1][INTEL|cut sh", "{broken"),
        (4, "[CUDA|an earlier card|1|1MB|1|1]", '{"client_version": "8.2.4"}'),
        (5, "NULL", "NULL"),
    ]
    cards = read(write("host.tsv", tsv(("id", "serialnum", "misc"), *rows))).rows[Card]
    assert sorted(fields(cards, "site_host vendor position name driver")) == [
        ("1", "intel", 0, "Intel(R) UHD 630", None),
        ("1", "nvidia", 0, "GeForce GTX 1080", "472.12"),
        ("1", "nvidia", 1, None, "472.12"),
        ("2", "apple", 0, "Apple M2", None),
        ("3", "amd", 0, "Radeon RX 580", "1.4.1848"),
    ]


def test_an_older_servers_dump_with_no_column_names(write):
    tasks = read(write("dump.sql", "-- MySQL dump\n" + OLD_DUMP)).rows[Task]
    assert fields(tasks, "name elapsed_s version") == [
        ("job_1_0", 600.5, "1.05"),
        ("job_2_0", 610.2, "1.05"),
    ]


def test_world_community_grids_hours_and_own_devices(write):
    text = """AppName,CpuTime,ElapsedTime,DeviceId,DeviceName,Name,Outcome,ReceivedTime,ValidateState
mcm1,2.25,2.5,101,shed,MCM1_0200001_0001_0,1,2026-03-01T10:00:00,1\n"""
    tasks = read(write("wcg.csv", text)).rows[Task]
    assert fields(tasks, "source host app elapsed_s cpu_s finished_by validation") == [
        ("site list", "shed", "mcm1", 9000, 8100, START + 36_000, "valid")
    ]


def test_files_may_be_named_in_the_plural(tmp_path):
    for file in list(export(tmp_path / "tables", [(1, 1, 1, 0)]).iterdir()):
        file.rename(file.with_stem(f"{file.stem}s"))
    found = read(tmp_path / "tables")
    assert fields(found.rows[Task], "version plan_class") == [("1.05", "cuda102")]
    assert fields(found.rows[Card], "name") == [("NVIDIA GeForce GTX 1080",)]


def test_a_persons_sheet_is_left_to_the_table_reader(write):
    in_words = write("result.tsv", HEADER + ROW.replace("_0\t1", "_0\tsuccess"))
    assert (
        read(in_words, write("results.csv", "hostid,name,elapsed_time\n3,a,1\n")).taken
        == [False] * 2
    )


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"result.tsv": HEADER + ROW + ROW[:20]}, "result.tsv:3: the line has fewer cells"),
        ({"result.tsv": HEADER + ROW.replace("600.5", "x")}, ":2: elapsed_time is not a plain"),
        ({"result.tsv": HEADER + ROW.replace("_0\t1", "_0\t9")}, "result 1 is not one of BOINC's"),
        ({"result.tsv": HEADER.replace("elapsed", "cpu") + ROW}, "has no column elapsed_time"),
        ({"result.tsv": HEADER}, "no result that was sent"),
        ({"result.tsv": HEADER.replace("_num", "_id") + ROW}, "app_version table is missing"),
        ({"result.tsv": HEADER.replace("app_v", "v") + ROW}, ":1: it joins several tables"),
        ({"result.tsv": CPU_BESIDE_GPU}, "as on a card and a CPU"),
        ({"app.tsv": "id\tname\n1\ta\n"}, "the result table is missing"),
        ({"result.tsv": HEADER + ROW, "host.tsv": "id\tmisc\n1\n"}, "host.tsv:2: the line has"),
        ({"a.sql": "\n" + OLD_DUMP[:-30]}, "a.sql:2: the dump is cut short"),
        ({"a.sql": "-- MySQL dump 10.13\n" + OLD_DUMP}, "a.sql:2: the dump is cut short"),
        ({"a.sql": OLD_DUMP.replace("),(2", "),\n(2,2")}, "a.sql:2: a row does not fit"),
        ({"a.sql": "INSERT INTO result VALUES (1,2,3,4,1,5,3);"}, "has no column elapsed_time"),
        ({"a.sql": "-- MySQL dump\nINSERT INTO user VALUES (1);"}, "has no result table"),
        ({"a.sql": f"USE a;\n{OLD_DUMP}USE b;\n{OLD_DUMP}"}, "a.sql:3: it holds several databases"),
        ({"host.xml": host_gz((1, ""), (2, ""))[:-20]}, "host.xml: it is cut short"),
    ],
)
def test_a_fault_is_named_and_nothing_is_read(write, tmp_path, files, message):
    for name, content in files.items():
        write(f"tables/{name}", content)
    found = read(tmp_path / "tables")
    assert len(found.errors) == 1 and message in found.errors[0]
    assert not found.files and not found.rows[Task]


def test_a_newer_export_updates_in_any_order_and_can_be_undone(tmp_path, db, run):
    early = export(tmp_path / "early", [(1, 1, 1, 1), (2, 1, 0, 2), (3, 0, 0, 0), (4, 1, 1, 2)])
    late = export(
        tmp_path / "late",
        [(2, 1, 1, 2), (3, 3, 2, 3), (4, 1, 2, 2), (5, 1, 0, 4)],
        GTX_1080.replace("47212", "53623"),
    )

    def stored():
        return db.rows("SELECT outcome, validation, gpu, driver FROM tasks ORDER BY name")[1]

    db.import_files(early, project="Sim")
    at_first = stored()
    report = db.import_files(late, project="Sim")
    assert report.new_tasks == 1 and "was 'pending' and is 'valid'" in report.corrected[0]
    # The driver changed at some time between the exports.
    updated = [
        ("success", "valid", "GTX 1080", "472.12"),
        ("success", "valid", "GTX 1080", "472.12"),
        ("error", None, "GTX 1080", None),
        ("success", "invalid", "GTX 1080", "472.12"),
        ("success", "pending", "GTX 1080", None),
    ]
    assert stored() == updated
    run("imports", "--undo", 2, "--yes")
    assert stored() == at_first
    db.import_files(late, project="Sim")
    db.import_files(early, project="Sim")
    assert stored()[:3] == updated[:3]


def test_an_export_with_fewer_columns_loses_nothing(tmp_path, write, db):
    db.import_files(export(tmp_path / "tables", [(1, 1, 0, 1)]), project="Sim")
    lone = "hostid,name,outcome,validate_state,elapsed_time\n3,work_20260301_1_0,1,1,600\n"
    db.import_files(write("result.csv", lone), project="Sim")
    query = "SELECT validation, version, gpu FROM tasks"
    assert db.rows(query)[1] == [("valid", "1.05", "GTX 1080")]


@pytest.mark.parametrize("hosts_first", [True, False])
def test_the_public_list_of_hosts_gives_the_cards(tmp_path, write, db, hosts_first):
    misc = {"gpus": [{"type": "nvidia", "model": "GeForce RTX 3060", "driver_version": "55244"}]}
    hosts = host_gz(
        (3, f"<os_name>Linux</os_name>\n<misc><![CDATA[{json.dumps(misc, indent=4)}]]></misc>\n"),
        (4, f"<userid>7</userid>\n<coprocs>{GTX_1080}</coprocs>\n"),
    )
    tables = export(tmp_path / "tables", [(1, 1, 1, 1)])
    (tables / "host.tsv").unlink()
    for path in [write("host.gz", gzip.compress(hosts)), tables][:: 1 if hosts_first else -1]:
        assert not db.import_files(path, project="Sim").failed
    assert db.rows("SELECT gpu, driver, os FROM tasks")[1] == [("RTX 3060", "552.44", "Linux")]
    assert db.rows("SELECT name, is_shared FROM gpus JOIN hosts USING (host)")[1] in (
        [("RTX 3060", True), ("GTX 1080", True)],
        [("GTX 1080", True), ("RTX 3060", True)],
    )


def test_logs_give_the_card_of_the_time_and_the_error(tmp_path, db, monkeypatch):
    monkeypatch.setattr(stderr_logs, "MOST_KEPT", 5)
    project = simulate(replace(DESIGN, card_changes=0.5, stderr=True, cpu_share=0))
    result = project.tables["result"]
    result["stderr_out"] = result.stderr_out.str.replace("RESOURCES", "RESOURCES password=hunter22")
    db.import_files(project.write(tmp_path / "tables"), project="Sim")
    stored = db.sql(
        "SELECT elapsed_s, gpu, error, outcome FROM tasks WHERE outcome != 'unfinished'"
    )
    truth = project.tasks.round({"elapsed_s": 3}).gpu.str.removeprefix("GeForce ")
    assert (project.hosts.gpu != project.hosts.old_gpu).any()
    pd.testing.assert_series_equal(
        stored.gpu.value_counts().sort_index(), truth.value_counts().sort_index(), check_index=False
    )
    errors = set(stored.error[stored.outcome == "error"])
    assert errors == {"Error: CL_OUT_OF_RESOURCES password=MASKED"}
    assert db.rows("SELECT count(*) FROM stderr WHERE contains(text, 'MASKED')")[1] == [(5,)]
    assert b"hunter22" not in db.path.read_bytes()


def test_logs_that_differ_only_after_an_escape_are_told_apart(write):
    log = r"[10:00:00][42][INFO ] Using OpenCL device \"{}\" by: its maker\n"
    rows = ",".join(f"({n},3,1,60,'{log.format(gpu)}')" for n, gpu in enumerate(["Tahiti", "Fiji"]))
    dump = f"INSERT INTO result (id,hostid,outcome,elapsed_time,stderr_out) VALUES {rows};"
    tasks = read(write("dump.sql", dump)).rows[Task]
    assert sorted(fields(tasks, "site_id gpu")) == [("0", "Tahiti"), ("1", "Fiji")]


def test_the_users_own_computer_is_known_by_its_number(tmp_path, write, db):
    write(
        "boinc/client_state.xml",
        """<client_state><host_info><domain_name>shed</domain_name></host_info>
        <project><master_url>https://sim.example.org/</master_url><project_name>Sim</project_name>
        <hostid>3</hostid></project></client_state>""",
    )
    write(
        "boinc/job_log_sim.example.org.txt",
        f"{START + DAY - 50} ue 1 ct 1 fe 1 nm work_20260301_1_0 et 600 es 0\n",
    )
    db.import_files(export(tmp_path / "tables", [(1, 1, 1, 1), (2, 1, 2, 2)]), project="Sim")
    db.import_files(tmp_path / "boinc")
    assert db.rows("SELECT host, is_shared, version, validation FROM tasks ORDER BY name")[1] == [
        ("shed", False, "1.05", "valid"),
        ("shed", False, "1.05", "invalid"),
    ]
