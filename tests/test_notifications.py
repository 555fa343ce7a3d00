"""Each new verdict and problem gives one notification. The tasks are simulated."""

import time

import pytest
from app_runner import App, eventually
from farm_files import DAY, EINSTEIN_LOG, Sheet, job_log, state_file
from private_desktop import notification_server, session_bus

from crunchbench.app.notifier import Findings, Notice, in_one, take_new
from crunchbench.app.settings import JsonFile
from crunchbench.app.work import notices

VERDICT = Notice("1.52 faster", "pc", "A new verdict on pc", "Yes", is_problem=False)
PROBLEM = Notice("failing", "pc", "GTX 660 on pc", "It fails", is_problem=True)


@pytest.fixture
def new_at(tmp_path):
    """Each call reads the file anew, as after a restart."""

    def check(day, *found, hosts=("pc",)):
        seen = JsonFile(tmp_path / "db", "notified")
        return take_new(seen, Findings(list(hosts), list(found)), day * DAY)

    return check


def test_what_a_computer_brings_with_it_is_not_news(new_at):
    assert new_at(0, hosts=[]) == []
    assert new_at(1, VERDICT) == []
    assert new_at(2, PROBLEM, VERDICT) == [PROBLEM]


def test_a_verdict_is_told_once_though_it_comes_and_goes(new_at):
    new_at(0)
    assert new_at(1, VERDICT, VERDICT) == [VERDICT]
    assert new_at(2) == new_at(9) == new_at(10, VERDICT) == []


def test_a_problem_is_told_again_only_after_a_day_without_it(new_at):
    new_at(0)
    assert new_at(1, PROBLEM) == [PROBLEM]
    assert new_at(1.1) == new_at(1.2, PROBLEM) == new_at(5, PROBLEM) == new_at(6.1) == []
    assert new_at(7, PROBLEM) == [PROBLEM]


def test_several_at_once_are_one_notification():
    assert in_one([PROBLEM, VERDICT]) == ("GTX 660 on pc, and 1 more", "It fails")


def history(host, new_tasks=0, failures=0):
    """Tasks that end about now, so that the card is not silent."""
    sheet = Sheet(host=host, gpu="GTX 660")
    sheet.now = time.time() - 200 * 1000 - 40 * 800
    sheet.add(200, 1000, version="1.39", outcome="success")
    sheet.add(new_tasks, 800, version="1.52", outcome="success")
    return sheet.add(failures, 10, version="1.52", outcome="error", exit_code=3)


def as_own(write, host):
    """A client's folder, which only a computer's owner has."""
    write(f"boinc/{EINSTEIN_LOG}", job_log((3, 1000, 1), start=time.time() - 4 * DAY)[0])
    return write("boinc/client_state.xml", state_file(host=host)).parent


@pytest.mark.slow
def test_other_peoples_computers_give_no_notice(db, write):
    db.import_files(as_own(write, "garage"))
    for host in ("garage", "a stranger's"):
        history(host, new_tasks=40, failures=30).into(db, f"{host}.csv")
    found = notices.current(db.path)
    assert {each.host for each in found.notices} == set(found.hosts) == {"garage"}
    assert [each.is_problem for each in found.notices] == [True, False]


@pytest.mark.slow
def test_with_no_page_open_a_verdict_reaches_the_desktop_once(tmp_path, db, write):
    folder, seen = as_own(write, "garage"), JsonFile(db.path, "notified")
    sheet = history("garage", new_tasks=40)
    for row in sheet.rows[200:]:
        row["version"] = "<b>new & fast</b>"
    with session_bus(tmp_path) as desktop, notification_server(desktop) as shown:
        with App(tmp_path, "--no-record", boinc=folder, desktop=desktop):
            eventually(seen.read)
            sheet.into(db)
            [(title, text)] = eventually(lambda: shown)
        assert title == "A new verdict on garage" and "25 % more" in text
        assert "&lt;b&gt;new &amp; fast" in text

        saved_at = seen.path.stat().st_mtime_ns
        with App(tmp_path, "--no-record", boinc=folder, desktop=desktop) as app:
            eventually(lambda: seen.path.stat().st_mtime_ns != saved_at)
            app.post("/notifications/test")
            assert [title for title, _ in shown[1:]] == ["crunchbench"]
            app.post("/notifications")
            assert JsonFile(db.path, "settings").read() == {"notifies": False}
