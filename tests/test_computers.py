"""Which computer a file is from, what it is called, and the options that stay with it."""

import lzma
import shutil
import threading
from pathlib import Path

import duckdb
import pytest
from app_runner import App, eventually
from boinc_lab.fake import FakeClient
from default_client import PROJECT, event_line
from farm_files import DAY, EINSTEIN_LOG, START, job_log, log_line, state_file
from simulated_clients import MERGED_BY_NAME, Client, Project, old_farm
from site_pages import Job, classic_list

from crunchbench import CrunchbenchError, Database
from crunchbench.collector.client.ids import digest_of
from crunchbench.collector.source import this_machine

PI, SECOND_PI = "raspberrypi", "raspberrypi (2)"


@pytest.fixture
def projects():
    return [Project(), Project("www.primegrid.com")]


@pytest.fixture
def pi(projects):
    return Client(projects, "mac 1").work(30)


@pytest.fixture
def twin(projects, pi):
    return Client(projects, "mac 2").work(20, 4000)


def tasks(db):
    return {host.host: host.tasks for host in db.hosts()}


@pytest.mark.slow
@pytest.mark.parametrize("way", ["together", "apart", "one folder in turn", "zipped", "uploaded"])
def test_two_computers_of_one_name(db, pi, twin, way):
    for more in (0, 2):
        if way in ("together", "zipped"):
            pi.work(more).write("farm/a"), twin.work(more).write("farm/b")
            path = shutil.make_archive("farm", "zip", "farm") if way == "zipped" else "farm"
            report = db.import_files(path)
        else:
            for client in (pi, twin):
                folder = client.work(more).write(client.mac if way == "apart" else "stick")
                report = db.import_files(folder, copies=way == "uploaded")
        assert tasks(db) == {PI: 30 + more, SECOND_PI: 20 + more}
        assert (f"so this one is {SECOND_PI}" in " ".join(report.advice)) == (more == 0)


@pytest.mark.slow
def test_one_given_name_for_two_computers_that_ran_side_by_side(db, pi, twin):
    for _ in range(2):
        db.import_files(pi.write("a"), host="pi")
        db.import_files(twin.write("b"), host="pi")
        assert tasks(db) == {"pi": 30, "pi (2)": 20}


@pytest.mark.slow
def test_event_logs_of_two_computers_of_one_name(db, write):
    for number in (1, 2):
        lines = [
            event_line(START, f"Host name: {PI}").replace(PROJECT, "---"),
            event_line(
                START,
                f"URL https://einstein.phys.uwm.edu/; Computer ID {number}; resource share 100",
            ),
            event_line(START + 900, f"Computation for task t_{number}_0 finished"),
        ]
        db.import_files(write(f"log {number}.txt", "".join(lines)))
    assert tasks(db) == {PI: 1, SECOND_PI: 1}


def restored_from_a_backup(client):
    backup = client.restarted()
    client.work(0)
    return backup


CHANGES = {
    "reinstalled": lambda client: client.reinstalled(),
    "reinstalled, with another network card": lambda client: client.reinstalled(mac="new"),
    "restored, so it gets a new number": restored_from_a_backup,
    "given another host name": lambda client: client.restarted(name="kitchen"),
}


@pytest.mark.slow(after=1)
@pytest.mark.parametrize("folder", ["a", "another copy"])
@pytest.mark.parametrize("change", CHANGES)
def test_a_computer_whose_ids_or_name_change_is_one(db, pi, change, folder):
    db.import_files(pi.write("a"))
    later = CHANGES[change](pi).work(10)
    db.import_files(later.write(folder))
    assert tasks(db) == {PI: 40}


@pytest.mark.slow
def test_every_id_changes_but_the_folder_and_its_log_go_on(db, pi):
    db.import_files(pi.write("a"))
    later = restored_from_a_backup(pi).restarted(mac="vpn").work(10)
    assert later.cpid != pi.cpid and later.numbers != pi.numbers
    db.import_files(later.write("a"))
    assert tasks(db) == {PI: 40}


@pytest.mark.slow
def test_with_nothing_in_common_only_the_user_can_say_that_it_is_one(db, pi):
    db.import_files(pi.write("a"))
    later = pi.reinstalled(mac="new", ip="new").work(10)
    assert "--merge" in " ".join(db.import_files(later.write("b")).advice)
    assert tasks(db) == {PI: 30, SECOND_PI: 10}
    db.import_files("b", host=PI)
    db.import_files(later.work(1).write("b"))
    assert tasks(db) == {PI: 41}


@pytest.mark.slow(after=1)
@pytest.mark.parametrize("was_imported_fresh", [False, True])
@pytest.mark.parametrize("name", [PI, "attic"])
@pytest.mark.parametrize("asks_first", ["original", "clone"])
def test_a_cloned_folder_becomes_another_computer(db, pi, asks_first, name, was_imported_fresh):
    """Whichever asks second gets a new number. If that is the original, both keep one cpid."""
    db.import_files(pi.work(5, project=1).write("a"))
    clone, pi = pi.restarted(mac="mac 2", ip="other", name=name), pi.restarted()
    if was_imported_fresh:
        db.import_files(clone.write("b"))
    for client in (pi, clone) if asks_first == "original" else (clone, pi):
        client.work(*((20, 3000) if client is pi else (12, 4100)))
    assert (clone.cpid == pi.cpid) == (asks_first == "clone")
    db.import_files(pi.write("a"))
    db.import_files(clone.write("b"))
    assert tasks(db) == {PI: 55, SECOND_PI if name == PI else name: 12}


@pytest.mark.slow
def test_files_with_no_ids_go_by_name(db, write):
    lines = job_log((30, 1000, 1))[0].splitlines(keepends=True)
    for folder, length in (("monday", 10), ("friday", 30)):
        write(f"{folder}/client_state.xml", state_file().replace("<hostid>77</hostid>", ""))
        db.import_files(write(f"{folder}/{EINSTEIN_LOG}", "".join(lines[:length])).parent)
    db.import_files(write(EINSTEIN_LOG, log_line(START, "lone_1_0", 900)))
    assert tasks(db) == {"garage": 30, this_machine(): 1}


def test_a_shared_export_has_no_ids(db, pi, twin):
    db.import_files(pi.write("a"), twin.write("b"))
    db.export("shared.csv", share=True)
    text = Path("shared.csv").read_text()
    hosts = {line.split(",")[2] for line in text.splitlines()[1:]}
    assert len(hosts) == 2 and not any(word in text for word in (PI, pi.cpid, twin.cpid))
    assert not {"1000", "1001"} & set(text.replace("\n", ",").split(","))


# What the user said stays


@pytest.mark.parametrize("was_imported_before", [False, True])
def test_a_name_and_a_zone_stay_with_the_folder(db, pi, write, monkeypatch, was_imported_before):
    folder = pi.write("boinc").absolute()
    monkeypatch.setenv("BOINC_DATA_DIR", str(folder))
    if was_imported_before:
        db.import_files()
    db.import_files("boinc", host="study", tz="Asia/Tokyo")
    db.note({"power": "180W"}, host="study", since="2025-01-01")
    pi.work(2).write(folder)
    write("boinc/stdoutdae.txt", event_line(START + DAY, "Computation for task new_1_0 finished"))
    assert "--tz Asia/Tokyo" in " ".join(db.import_files().advice)
    assert tasks(db) == {"study": 33} and db.notes()[0].tasks >= 32
    finish = "SELECT epoch(finished_at) FROM tasks WHERE name = 'new_1_0'"
    assert db.rows(finish)[1] == [(START + DAY - 9 * 3600,)]

    db.import_files(tz="+01:00")
    db.import_files("boinc/stdoutdae.txt")
    assert db.rows(finish)[1] == [(START + DAY - 3600,)] and tasks(db) == {"study": 33}


@pytest.mark.slow
def test_every_option_stays_with_a_sheet_and_no_other(db, write):
    text = "Task;Finished;Run time\nt_1;01/02/2026 10:00;1.500\n"
    given = {"host": "shed", "project": "Moo", "tz": "UTC", "date_order": "dmy", "decimal": ","}
    db.import_files(write("a.csv", text), **given)
    db.import_files(write("a.csv", f"{text}t_2;02/02/2026 10:00;1.600\n"))
    db.import_files(write("b.csv", "Task,Run time\nt_3,7\n"))
    found = "SELECT host, project, month(finished_at), elapsed_s FROM tasks ORDER BY name"
    first, second, other = db.rows(found)[1]
    assert first[0] == "shed" and first[2:] == (2, 1500) and second == (*first[:3], 1600)
    assert other[:2] == (this_machine(), "unknown") != first[:2]


@pytest.mark.slow
def test_uploads_share_a_path_and_nothing_else(db, write):
    db.import_files(write("pasted.txt", "Task,Run time\nt_1,7\n"), host="shed", copies=True)
    db.import_files(write("pasted.txt", "Task,Run time\nu_1,9\n"), copies=True)
    assert tasks(db) == {"shed": 1, this_machine(): 1}


@pytest.mark.slow
def test_a_name_goes_with_the_computer_and_not_with_the_stick(db, pi, twin):
    db.import_files(pi.write("stick"), host="study")
    db.import_files(twin.write("stick"))
    db.import_files(pi.work(1).write("elsewhere"))
    assert tasks(db) == {"study": 31, PI: 20}


@pytest.mark.slow
def test_a_name_for_one_sheet_in_a_client_s_folder(db, pi, write):
    db.import_files(pi.write("a"))
    db.import_files(write("a/shed.csv", "Task,Run time\nt_1,7\n"), host="shed")
    db.import_files("a")
    assert tasks(db) == {PI: 30, "shed": 1}


@pytest.mark.slow
def test_names_given_in_turn_and_undone(db, pi):
    db.import_files(pi.write("a"))
    number = db.import_files("a", host="stdy").number
    db.undo_import(number)
    db.import_files("a")
    assert tasks(db) == {PI: 30}
    for name in ("stdy", "study", PI):
        db.import_files("a", host=name)
        assert tasks(db) == {name: 30}
    for number, name in zip((5, 6, 4), (PI, "stdy", PI), strict=True):
        db.undo_import(number)
        assert tasks(db) == {name: 30}


@pytest.mark.slow
@pytest.mark.parametrize("shed_comes", ["before", "after"])
def test_a_wrong_name_is_corrected_and_stays_the_other_computer_s(db, pi, write, shed_comes):
    sheet = write("shed.csv", "Task,Run time\nt_1,7\n")
    if shed_comes == "before":
        db.import_files(sheet, host="shed")
    db.import_files(pi.write("a"), host="shed")
    db.import_files("a", host="garage")
    db.import_files(sheet, host="shed")
    assert tasks(db) == {"garage": 30, "shed": 1}


@pytest.mark.parametrize("address", ["einstein.phys.uwm.edu", "rare.example.org"])
def test_a_project_that_the_files_contradict_is_refused(db, run, address):
    Client([Project(address)], "mac").work(3).write("a")
    assert "--project names another" in run("import", "a", "--project", "seti", status=1).words
    assert not db.path.exists()


@pytest.mark.slow
def test_a_remembered_project_is_only_for_files_that_name_none(db, write):
    db.import_files(write("in/a.csv", "Task,Run time\nt_1,7\n").parent, project="SETI@home")
    write(f"in/{EINSTEIN_LOG}", job_log((3, 900, 1))[0])
    db.import_files("in")
    by_project = db.rows("SELECT project, count(*) FROM tasks GROUP BY 1 ORDER BY 1")[1]
    assert by_project == [("Einstein@Home", 3), ("SETI@home", 1)]


@pytest.mark.slow(after=1)
@pytest.mark.parametrize("second_comes", ["at once", "later", "later, alone"])
def test_saved_pages_of_two_computers_in_one_folder(db, write, second_comes):
    def save(number, jobs):
        page = classic_list(map(Job, jobs), names=True).replace("computer 7", f"computer {number}")
        return write(f"pages/{number}.html", page)

    save(7, range(100, 104))
    if second_comes == "at once":
        save(8, range(200, 203))
    report = db.import_files("pages", host="garage")
    second = save(8, range(200, 203))
    db.import_files(second if second_comes == "later, alone" else "pages")
    first = "Sim@Home computer 7" if second_comes == "at once" else "garage"
    assert tasks(db) == {first: 4, "Sim@Home computer 8": 3}
    assert ("--host was not used" in " ".join(report.advice)) == (second_comes == "at once")


# Renaming and merging


@pytest.mark.parametrize("has_ids", [True, False])
def test_a_name_that_another_has_given_up(db, projects, write, has_ids):
    clients = [Client(projects, name, name) for name in "AB"]

    def add(more_of_a, more_of_b):
        for client, more in zip(clients, (more_of_a, more_of_b), strict=True):
            folder = client.work(more).write(client.name)
            if not has_ids:
                (folder / "client_state.xml").unlink()
            db.import_files(folder, host=None if has_ids or more < 3 else client.name)

    add(3, 5)
    db.note({"power": "180W"}, host="A", since="2025-01-01")
    db.rename_host("A", "C")
    db.rename_host("B", "A", confirm=pytest.fail)
    add(1, 1)
    db.import_files(write("a.csv", "Task,Run time\nt_1,7\n"), host="A")
    assert tasks(db) == {"A": 7, "C": 4}
    assert db.rows("SELECT DISTINCT host FROM tasks WHERE labels IS NOT NULL")[1] == [("C",)]


@pytest.mark.slow
def test_a_merge_asks_first_and_can_be_undone(db, run, pi, twin):
    db.import_files(pi.write("a"), twin.write("b"))
    assert "Nothing was merged" in run("hosts", "--rename", SECOND_PI, PI, status=1).words
    assert len(tasks(db)) == 2
    assert "--unmerge" in run("hosts", "--merge", SECOND_PI, PI, input="y\n").words
    run("hosts", "--rename", PI, "both")
    db.import_files(twin.work(1).write("b"))
    assert tasks(db) == {"both": 51}
    run("hosts", "--unmerge", "both")
    assert tasks(db) == {"both": 30, SECOND_PI: 21}
    with pytest.raises(CrunchbenchError, match="was merged"):
        db.unmerge_host("both")


@pytest.mark.slow
@pytest.mark.parametrize("order", ["AB", "BA"])
def test_merges_within_merges_are_undone_in_any_order(db, write, order):
    rows = [f"t_{host}{n},{host},7\n" for count, host in enumerate("ABC", 1) for n in range(count)]
    db.import_files(write("a.csv", "Task,Computer,Run time\n" + "".join(rows)))
    db.rename_host("A", "B")
    db.rename_host("B", "C")
    for name in order:
        db.unmerge_host(name)
    assert tasks(db) == {"A": 1, "B": 2, "C": 3}


@pytest.mark.slow
def test_the_app_asks_merges_and_separates(tmp_path, db, pi, twin):
    db.import_files(pi.write("a"), twin.write("b"))
    with App(tmp_path, "--no-record") as app:
        assert app.post("/change/rename-host", old=SECOND_PI, new=PI)["question"]
        assert len(tasks(db)) == 2
        app.post("/change/rename-host", old=SECOND_PI, new=PI, agreed="yes")
        assert f"Separate {SECOND_PI} again" in app.words("hosts") and tasks(db) == {PI: 50}
        app.post("/change/unmerge-host", name=SECOND_PI)
    assert tasks(db) == {PI: 30, SECOND_PI: 20}


# Recording


class Identified(FakeClient):
    cpid = "a" * 32

    def _host_info(self):
        return (
            super()
            ._host_info()
            .replace("<coprocs>", f"<host_cpid>{self.cpid}</host_cpid><coprocs>")
        )


@pytest.mark.slow(after=1)
@pytest.mark.parametrize("kind", [Identified, FakeClient])
@pytest.mark.parametrize("steps", ["Wi", "iWi", "Iw", "wIw", "IWiw", "WIwi"])
def test_a_client_and_its_folder_are_one_computer(db, tmp_path, kind, steps):
    """Each step is a watch or an import. A capital gives a name, and the last one given counts."""
    with kind(tmp_path / "boinc") as client:
        for number, step in enumerate(steps):
            client.queue(f"t_{number}")
            name = f"name {step}" if step.isupper() else None
            if step in "Ii":
                db.import_files(client.folder, host=name)
            else:
                names = [name] if name else []
                db.watch([client.address], data_dirs=[client.folder], hosts=names, duration=0.1)
    last = [step for step in steps if step.isupper()][-1]
    assert tasks(db) == {f"name {last}": len(steps)}


@pytest.mark.slow
def test_two_watched_clients_of_one_name(db):
    with Identified() as one, Identified() as other:
        other.cpid = "b" * 32
        one.queue("a"), other.queue("b", "c")
        for _ in range(2):
            db.watch([one.address, other.address], duration=0.1)
    assert sorted(tasks(db).values()) == [1, 2] and set(tasks(db)) == {"garage", "garage (2)"}


@pytest.mark.slow
@pytest.mark.parametrize("is_named", [True, False])
def test_forgetting_a_computer_stops_its_recording(db, is_named):
    cancel, said = threading.Event(), []
    with Identified() as client, FakeClient(host="attic") as other:
        addresses = [client.address, other.address]
        client.queue("a"), other.queue("b")
        db.watch(addresses, duration=0.1)
        options = {"interval": 0.5, "cancel": cancel, "progress": said.append}
        watch = threading.Thread(target=db.watch, args=[addresses * is_named], kwargs=options)
        watch.start()
        try:
            eventually(lambda: len([line for line in said if line.startswith("Watching")]) == 2)
            db.rename_host("garage", "old")
            assert "recording" in db.forget_host("old").of
            client.queue("c"), client.start("c"), client.finish("c")
            eventually(lambda: "Stopped watching garage." in said)
        finally:
            cancel.set()
            watch.join()
        assert tasks(db) == {"attic": 1} and [each.host for each in db.clients()] == ["attic"]
        db.watch([client.address], duration=0.1)
    assert "garage" in tasks(db)


@pytest.mark.slow
def test_the_app_does_not_bring_back_this_computer_once_it_is_forgotten(tmp_path, db, pi):
    folder = pi.write(tmp_path / "boinc")
    with App(tmp_path, "--no-record", boinc=folder) as app:
        app.when_idle()
        assert "recording" in app.post("/change/forget-host", host=PI, agreed="yes")["message"]
    with App(tmp_path, "--no-record", boinc=folder) as app:
        app.when_idle()
    assert tasks(db) == {}


# The upgrade


@pytest.mark.slow
def test_an_old_database_s_computers_are_split_and_keep_their_names(write, run, tmp_path, caplog):
    db = Database(write("db/test.duckdb", lzma.decompress(MERGED_BY_NAME.read_bytes())))
    clients = old_farm(tmp_path)
    with duckdb.connect(db.path) as old:  # it was made in another folder
        for (name,) in old.execute("SELECT name FROM imported_files WHERE import = 2").fetchall():
            moved = "UPDATE imported_files SET path_digest = ? WHERE import = 2 AND name = ?"
            old.execute(moved, [digest_of(tmp_path / "3" / name), name])
    expected = {PI: 10, SECOND_PI: 16, "restored": 20, "my study": 13, "right": 29}
    assert tasks(db) == expected and f"the second is now {SECOND_PI}" in caplog.text
    assert f"the second is now {SECOND_PI}" in run("hosts").words

    assert "--tz Europe/Berlin" in " ".join(db.import_files("pis", "3", "4", "5").advice)
    assert tasks(db) == expected
    db.import_files(clients[3].write("a copy"))
    db.unmerge_host("left")
    db.rename_host(SECOND_PI, "shed")
    assert tasks(db) == {
        PI: 10,
        "shed": 16,
        "restored": 20,
        "my study": 13,
        "left": 14,
        "right": 15,
    }
    assert "split" not in run("hosts").words


@pytest.mark.slow
def test_a_name_that_an_old_release_lost_is_given_again(write, tmp_path):
    db = Database(write("db/test.duckdb", lzma.decompress(MERGED_BY_NAME.read_bytes())))
    old_farm(tmp_path)
    with duckdb.connect(db.path) as old:  # as after a plain import: its tasks have its own name
        old.execute("UPDATE stored_lines SET host = 'DESKTOP-1' WHERE host = 'my study'")
        old.execute(
            """INSERT INTO stored_projects SELECT * REPLACE (99 AS id, 'DESKTOP-1' AS host)
            FROM stored_projects WHERE host = 'my study';
            INSERT INTO imported_files SELECT * REPLACE (99 AS id, 99 AS series, '' AS options)
            FROM imported_files WHERE import = 2 AND name = 'client_state.xml';
            INSERT INTO file_rows VALUES (99, 99, 'stored_projects', 99, 99, 0)"""
        )
    assert "DESKTOP-1 is now my study" in " ".join(db.import_files("3", host="my study").advice)
    assert tasks(db)["my study"] == 13 and "DESKTOP-1" not in tasks(db)
