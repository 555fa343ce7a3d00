"""The app's controls, as a volunteer uses them. The tasks are simulated."""

import threading

import pytest
from app_runner import App, eventually, words_of
from farm_files import EINSTEIN_LOG, START, Sheet, iso, job_log, state_file
from playwright.sync_api import expect
from site_server import serving
from test_app_basics import flask_app, user  # noqa: F401

from crunchbench.app import jobs
from crunchbench.app.session import SESSION


def live(client, name):
    eventually(lambda: not client.get("/pulse").json["busy"])
    return words_of(client.get(f"/pulse?live={name}").json["live"][name])


@pytest.fixture
def boinc_at_home(write, monkeypatch, tmp_path):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    write(f"BOINC/{EINSTEIN_LOG}", job_log((20, 1000, 1))[0])
    return write("BOINC/client_state.xml", state_file()).parent


@pytest.mark.slow
def test_a_missing_folder_is_asked_for_though_tasks_are_stored(user, db, boinc_at_home):  # noqa: F811
    Sheet().add(5, 100).into(db)
    session = user.application.config[SESSION]
    session.read_boinc(is_quiet=True)
    assert "were not found" in live(user, "unread") and 'name="folder"' in user.get("/").text
    for typed in ("x" * 300, "~/" + "y/" * 3000, "~nobody-at-all/BOINC", "a\0b", "tasks.csv"):
        refusal = user.post("/add/boinc", data={"folder": typed})
        assert refusal.status_code == 400 and len(refusal.json["problem"]) < 100

    user.post("/no-boinc-here")
    session.read_boinc(is_quiet=True)
    assert live(user, "unread") == ""

    for typed in ("~/BOINC", f"| Data directory: {boinc_at_home}", '"BOINC/client_state.xml"'):
        assert user.post("/add/boinc", data={"folder": typed}).status_code == 200
        assert "Computer: garage" in live(user, "outcome")
    assert live(user, "unread") == "" and len(db.imports()) == 2


def test_a_first_import_that_was_stopped_says_so(user, db, boinc_at_home, monkeypatch):  # noqa: F811
    monkeypatch.setenv("BOINC_DATA_DIR", str(boinc_at_home))
    (stop := threading.Event()).set()
    monkeypatch.setattr(jobs.SPAWN_CONTEXT, "Event", lambda: stop)
    user.application.config[SESSION].read_boinc(is_quiet=True)
    notice = live(user, "unread")
    assert "was stopped" in notice and "Read them now" in notice
    assert "not found" not in user.get("/").text and not db.path.exists()


@pytest.mark.slow
def test_notes_read_back_plainly_and_match_an_app_as_it_is_shown(user, db):  # noqa: F811
    Sheet(app="einsteinbinary_BRP7", gpu="GTX 660").add(40, 1000).into(db)
    note = {"key": "pcie", "value": "3x16", "before": "2x4", "since": iso(START + 20_000)}
    done = user.post("/change/note", data=note | {"host": "pc", "app": "BRP7"})
    assert done.json["message"].startswith("Noted: PCIe 3 x16. It covers")
    db.rename_host("pc", "study")
    listed = words_of(eventually(lambda: user.get("/part/notes").text))
    assert "PCIe 2 x4 Until 2026-01-01 05:33 study, BRP7" in listed
    assert "pcie_" not in listed and "1990" not in listed
    shown = {"host": "study", "app": db.tasks().app[0]}
    marks = user.get("/file/marks.json", query_string=shown).json
    assert [each["text"] for each in marks] == ["Noted for 2026-01-01 05:33: PCIe 3 x16."]
    assert not any(each.is_about(app="O3") for each in db.notes())


@pytest.mark.browser
def test_adding_from_the_page_in_a_narrow_window(page, tmp_path, write, db):
    main = page.locator("main")

    def click(name):
        main.get_by_role("button", name=name, exact=True).locator("visible=true").click()

    page.set_viewport_size({"width": 375, "height": 740})
    sheet = write("mine.csv", Sheet(host="").add(9, 500).text())
    with App(tmp_path, "--no-record") as app, serving() as site:
        app.when_idle()
        page.goto(f"{app.root}/data?key={app.key}")
        form = page.locator("#adding")
        form.locator("[type=file]").set_input_files(sheet)
        form.get_by_label("Or paste").fill(text := Sheet(2, host="").add(12, 700).text())
        form.get_by_label("From which computer?").fill("shed")
        form.get_by_text("If it was misread").click()
        form.get_by_label("Time zone").fill("Mars/Olympus")
        click("Add")
        expect(main.get_by_role("alert")).to_contain_text("Mars/Olympus")
        expect(form).to_contain_text("Ready to add: mine.csv")
        expect(form.get_by_label("Or paste")).to_have_value(text.replace("\r", ""))

        form.get_by_label("Time zone").fill("")
        click("Add")
        expect(main).to_contain_text("Computer: shed.")
        expect(form.get_by_label("From which computer?")).to_have_value("")
        expect(form).not_to_contain_text("Ready to add")
        assert len(db.tasks()) == 21
        undo = page.get_by_role("button", name="Undo import 1").bounding_box()
        assert undo["x"] + undo["width"] <= 375

        site.jobs, site.cookie = site.jobs[:5], f"auth={'1' * 32}"
        page.get_by_text("Read a project's site, for").click()
        page.get_by_label("Address of the computer's page").fill(site.list)
        page.get_by_label("Call the computer").fill("den")
        click("Read it")
        expect(main.get_by_role("alert")).to_contain_text("log")
        page.get_by_label("Account key or cookie").fill("1" * 32)
        click("Read it")
        expect(main).to_contain_text("5 tasks, 5 new")
        expect(main).to_contain_text("Computer: den.")
    files = [path for path in app.database.parent.rglob("*") if path.is_file()]
    assert not any(b"1" * 32 in path.read_bytes() for path in files)
