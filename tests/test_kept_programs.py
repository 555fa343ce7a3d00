"""The copies of GPU programs that `import` and `watch` keep."""

import os
import shutil
import threading

import pytest
from queued_client import QueuedClient, reference

from crunchbench.collector.client import kept_programs
from crunchbench.collector.client.kept_programs import ProgramKeeper, ProgramStore
from crunchbench.collector.client.runnable import LocalState


@pytest.fixture
def client(tmp_path):
    with QueuedClient(tmp_path / "boinc") as made:
        yield made


@pytest.fixture
def store(tmp_path):
    return ProgramStore(tmp_path / "db" / "test.duckdb")


@pytest.fixture
def keep(tmp_path, client):
    return lambda: ProgramKeeper(tmp_path / "db" / "test.duckdb", client.folder).update()


def kept(store):
    return [each.version.label for each in store.copies()]


def test_the_last_two_versions_of_each_plan_class_outlive_the_clients(client, store, keep):
    client.version(190, "beta")
    client.version(100, "sse", gpu=0)
    client.version(100, "vbox64_cuda")
    for number in (131, 132, 133):
        client.file(f"fft{number}", "library")
        more = "<cmdline>--fast</cmdline>" + reference(f"fft{number}", "fft.dll", "<copy_file/>")
        name = client.version(number, more=more)
        keep()
        client.delete(name)
    assert kept(store) == ["1.90 (beta)", "1.32 (cuda)", "1.33 (cuda)"]
    version = store.copies()[1].version
    assert (version.cmdline, version.main.name) == ("--fast", "einsteinbinary_BRP7_132_cuda")
    assert (version.files[0].open_name, version.files[0].is_copied) == ("fft.dll", True)
    assert (version.folder / "fft132").read_text() == "library"
    assert len(list(store.folder.glob("*/files"))) == 3


@pytest.mark.parametrize("fault", ["downloading", "short", "outside"])
def test_only_whole_versions_are_copied(client, store, keep, fault):
    name = "../../client_state.xml" if fault == "outside" else "fft"
    client.file("fft", "library", status=int(fault != "downloading"))
    client.version(132, more=reference(name))
    if fault == "short":
        (client.project / "fft").write_text("lib")
    assert keep() == [] and kept(store) == []


def test_a_failed_copy_leaves_nothing_and_is_tried_again(client, store, tmp_path, monkeypatch):
    client.version(132)
    monkeypatch.setattr(kept_programs, "_FIRST_RETRY_S", 0)
    keeper = ProgramKeeper(tmp_path / "db" / "test.duckdb", client.folder)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", lambda _: open(tmp_path / "absent"))  # noqa: SIM115
        assert keeper.update() == []
    assert not [each for each in store.folder.iterdir() if each.is_dir()]
    assert len(keeper.update()) == 1

    client.task("a", 132)  # the state changes, but not its versions
    monkeypatch.setattr(LocalState, "read", pytest.fail)
    assert keeper.update() == []


def test_within_the_limit_the_version_that_boinc_will_delete_comes_first(client, store, keep):
    store.set_limit(1500)
    client.version(132, program="a" * 1000)
    keep()
    client.version(133, program="b" * 1000)
    keep()
    assert kept(store) == ["1.32 (cuda)"]
    client.version(134, program="c" * 1000)
    keep()
    assert kept(store) == ["1.33 (cuda)"]


def test_a_library_that_versions_share_is_kept_and_counted_once(client, store, keep):
    store.set_limit(1500)
    client.file("fft", "l" * 1000)
    for number in (131, 132, 133):
        client.version(number, program="a" * 100, more=reference("fft"))
        keep()
    assert kept(store) == ["1.32 (cuda)", "1.33 (cuda)"] and store.size == 1200
    assert (client.project / "fft").stat().st_nlink == 1


def test_nothing_is_kept_in_boincs_own_folder(client):
    client.version(132)
    assert ProgramKeeper(client.folder / "test.duckdb", client.folder).update() == []
    assert not list(client.folder.glob("test.duckdb*"))


def test_a_slow_copy_does_not_hold_up_the_caller(client, store, tmp_path, monkeypatch):
    client.version(132)
    disk = threading.Event()
    monkeypatch.setattr(os, "fsync", lambda _: disk.wait(30))
    keeper = ProgramKeeper(tmp_path / "db" / "test.duckdb", client.folder)
    keeper.update_in_background()
    keeper.update_in_background()
    assert kept(store) == []
    disk.set()
    keeper.wait()
    assert kept(store) == ["1.32 (cuda)"]


def test_a_damaged_copy_is_not_at_hand_and_is_made_again(client, store, keep):
    client.version(132)
    keep()
    version = store.copies()[0].version
    (version.folder / version.main.name).unlink()
    assert kept(store) == []
    keep()
    assert kept(store) == ["1.32 (cuda)"]


def test_another_computers_folder_and_an_old_backup_give_none(client, store, keep):
    client.version(132)
    os.utime(client.folder / "client_state.xml", (1e9, 1e9))
    keep()
    client.host = "elsewhere"
    client.save()
    keep()
    assert not store.folder.exists()


def test_import_keeps_programs_until_that_is_switched_off(client, store, run, tmp_path):
    client.version(132)
    run("import", shutil.make_archive(tmp_path / "archive", "zip", client.folder))
    assert kept(store) == []
    assert "Kept a copy of BRP7 1.32" in run("import", client.folder).words
    assert "of at most 2.0 GB" in run("programs").words
    listed = run("programs", "--limit", "0,5 gb", "--format", "json").json
    assert (listed["limit_bytes"], listed["programs"][0]["version"]) == (2**29, "1.32")
    assert "such as 500MB" in run("programs", "--limit", "500", status=1).words

    run("programs", "--off")
    assert "Kept" not in run("import", client.folder).words
    assert not list(store.folder.glob("*/files"))
    assert run("programs", "--on", "--format", "json").json["limit_bytes"] == 2**31


def test_a_folder_that_cannot_be_written_fails_no_import(client, store, db):
    client.version(132)
    client.task("a", 132)
    store.folder.parent.mkdir()
    store.folder.touch()
    assert db.import_files(client.folder).new_tasks == db.import_files(client.folder).total_tasks


def test_watch_keeps_programs_and_forgetting_the_computer_removes_them(client, store, db, write):
    client.version(132)
    client.task("a", 132)
    db.watch([client.address], data_dirs=[client.folder], duration="1s", interval=0.5)
    db.import_files(write("other.csv", "host,app,elapsed\nother,x,100\n"))
    db.rename_host(client.host, "study")
    db.forget_host("other")
    db.forget_host("study", confirm=lambda _: False)
    assert kept(store) == ["1.32 (cuda)"]
    db.forget_host("study")
    assert not list(store.folder.glob("*/files"))
