"""`bench` from end to end, with the real client and an app that is built on BOINC's library."""

import subprocess
import sys
import threading
from contextlib import contextmanager

import psutil
import pytest
from boinc_lab import APP, PASSWORD, Lab, wait_for
from boinc_lab.lab import ACCOUNT_KEY
from boinc_lab.settings import tags

pytestmark = pytest.mark.real_client

WITH_A_SHORT_LEASE = """
from crunchbench.cli import main
from crunchbench.collector.bench import pause
pause.LEASE_S = 5
main()
"""


def gpu_modes(lab):
    status = lab.rpc.ask("<get_cc_status/>").first("cc_status")
    return status.get("gpu_mode"), status.get("gpu_mode_perm")


def starts(lab, kind):
    lines = lab.app_log.read_text().splitlines() if lab.app_log.exists() else []
    return [line.split()[2:] for line in lines if line.startswith(f"START {kind}")]


def project_files(lab):
    return {f.name: (f.read_bytes(), f.stat().st_mtime_ns) for f in lab.project_folder.iterdir()}


@contextmanager
def watching(db, lab):
    """Yields the messages of a `watch` that runs meanwhile."""
    said, cancel = [], threading.Event()
    options = {"data_dirs": [lab.folder], "progress": said.append, "cancel": cancel}
    options["remember"] = False
    thread = threading.Thread(target=db.watch, args=([lab.address],), kwargs=options)
    thread.start()
    try:
        yield said
    finally:
        cancel.set()
        thread.join()


def test_the_gain_is_found_after_the_client_has_deleted_the_old_version(
    tmp_path, release, run, db, monkeypatch
):
    lab = Lab(tmp_path / "boinc", gpus=2, release=release).send_programs()
    config = lab.folder / "cc_config.xml"
    exclusion = tags(exclude_gpu="\n" + tags(url=lab.url, device_num=0))
    config.write_text(config.read_text().replace("</options>", f"{exclusion}</options>"))
    where = "--client", lab.address, "--data-dir", lab.folder
    monkeypatch.setenv("CRUNCHBENCH_RPC_PASSWORD", PASSWORD)
    with lab:
        first, old_program = lab.queue_real_app(1, "1.52", percent=100, seconds=0.1)
        wait_for(lambda: first[0] in lab.project.reported, what="the first task")
        assert f"Kept a copy of {APP} 1.52" in run("import", lab.folder).words

        lab.hold.touch()
        users = tags(app_name=APP, plan_class="nv", cmdline="--users 'a b'")
        lab.app_config.write_text(tags(app_config="\n" + tags(app_version="\n" + users)))
        names, _ = lab.queue_real_app(2, "1.57", percent=40, seconds=1)
        wait_for(lambda: len(starts(lab, "client")) == 2, what="the new version to run")
        wait_for(lambda: not old_program.exists(), what="the old version to go")
        state = lab.folder / "client_state.xml"
        wait_for(lambda: state.read_text().count("<state>2<") == 2, what="the state to be saved")
        before = project_files(lab)

        with watching(db, lab) as said:
            result = run("bench", *where, "--yes", "--format", "json").json
        assert len(said) == 1 and said[0].startswith("Watching")
        assert [card.state for card in db.status()] == ["ok"]
        [verdict] = result["comparisons"]
        assert (verdict["baseline"]["label"], verdict["verdict"]) == ("1.52 (nv)", "faster")
        # Some releases of BOINC's library add 2 s to every run, in boinc_finish.
        saved_s = verdict["baseline"]["elapsed_s"] - verdict["candidate"]["elapsed_s"]
        assert saved_s == pytest.approx(0.6, abs=0.2)
        assert result["outputs_match"] is True
        runs = starts(lab, "standalone")
        assert {tuple(each) for each in runs} == {
            (percent, "device=1", "key=", "args=1,--users,a", "b,") for percent in ("100", "40")
        }
        told = lab.app_log.read_text().partition("START standalone")[2].partition("START client")[0]
        assert told.count("START standalone") == len(runs) - 1  # no real task ran among them
        assert ACCOUNT_KEY not in told and PASSWORD not in told and str(lab.folder) not in told
        assert project_files(lab) == before
        wait_for(lambda: gpu_modes(lab) == ("2", "2"), 10, "the card to be given back")
        assert lab.project.reported == first

        # Killed, it leaves no program running, and BOINC goes on by itself.
        command = [sys.executable, "-c", WITH_A_SHORT_LEASE, "bench", *map(str, where), "--yes"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as killed:
            try:
                wait_for(lambda: len(starts(lab, "standalone")) > len(runs), what="a run")
                children = psutil.Process(killed.pid).children(recursive=True)
            finally:
                killed.kill()
        assert gpu_modes(lab) == ("3", "2")
        wait_for(lambda: gpu_modes(lab) == ("2", "2"), 15, "the pause to expire")
        assert all(not c.is_running() or c.status() == psutil.STATUS_ZOMBIE for c in children)

        lab.hold.unlink()
        wait_for(lambda: {*names} <= {*lab.project.reported}, what="the real tasks")
    for name in names:
        assert lab.project.uploaded[f"{name}_out"] == f"input of {name}, table"
    run("import", lab.folder)
    assert db.rows("SELECT count(*) FROM tasks WHERE outcome = 'success'")[1] == [(3,)]
    assert [card.state for card in db.status()] == ["ok"]
