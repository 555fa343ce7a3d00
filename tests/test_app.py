"""What the app does, as its pages ask for it. test_app_in_a_browser.py clicks through them."""

import json
import os
import signal
from pathlib import Path

import psutil
import pytest
from app_runner import App, eventually, words_of
from boinc_lab.fake import FakeClient
from bs4 import BeautifulSoup
from farm_files import START, Sheet, iso, job_log, state_file

from crunchbench import Database
from crunchbench.app import pages, uploads
from crunchbench.app.messages import Params
from crunchbench.app.work import cards

pytestmark = pytest.mark.slow

LOG = "job_log_einstein.phys.uwm.edu.txt"


@pytest.fixture
def app(tmp_path):
    with App(tmp_path, "--no-record") as running:
        running.when_idle()
        yield running


@pytest.fixture
def data_directory(write):
    write("boinc/client_state.xml", state_file())
    return write(f"boinc/{LOG}", job_log((200, 1000, 1), (200, 800, 1))[0]).parent


def two_versions(**always):
    sheet = Sheet(**{"gpu": "GTX 660"} | always)
    return sheet.add(40, 1000, version="1.39").add(40, 800, version="1.52")


def test_the_first_start_finds_boinc_and_shows_the_answer(tmp_path, data_directory, run):
    with App(tmp_path, "--no-record", boinc=data_directory) as app:
        headline = app.words("verdicts")
        [comparison] = run("compare", "--format", "json").json["comparisons"]  # while it runs
        assert comparison["verdict"] == "faster" and comparison["headline"] in headline
        eventually(lambda: comparison["headline"] in words_of(app.get("/").text))

        second = app.start()
        assert second.communicate(timeout=120)[0].strip() == app.url and second.returncode == 0
        assert "has stopped" in run("app", "--quit").words
        assert app.process.wait(120) == 0
    assert "not running" in run("app", "--quit").words


def test_with_no_boinc_it_says_what_to_do_and_the_example_stays_apart(app, data_directory):
    assert "Show the example" in app.words("verdicts")
    assert "simulated" in app.get("/example/").text
    assert "GTX 660" in words_of(app.part("verdicts", base="/example"))
    assert not app.database.exists()

    assert "no client_state.xml" in app.post("/add/boinc", 400, folder=Path.cwd())["problem"]
    app.post("/add/boinc", folder=f'"{data_directory}"')
    assert "400 new" in app.when_idle()
    assert "25 % more work a day" in app.words("verdicts")


def test_every_part_has_words_for_an_empty_database(app):
    for name in pages._PARTS:
        assert "None" not in app.words(name), name
    for name in pages._PAGES:
        assert app.get(f"/{name}").status_code == 200
    assert "soon" in app.get("/part/comparisons", by="period", split="soon").json()["problem"]


def test_an_answer_is_kept_only_until_a_command_changes_the_data(app, run):
    db = two_versions().into(Database(app.database))
    assert "1.52" in app.words("verdicts")
    run("hosts", "--rename", "pc", "garage")
    page = BeautifulSoup(app.get("/").text, "lxml")
    assert "pc" in page.select_one("[aria-busy] > .earlier[inert]").get_text()
    assert "garage" in app.words("verdicts")
    db.forget_host("garage")
    assert "Show the example" in app.words("verdicts")


def test_files_are_added_and_taken_back(app, query):
    files = [
        ("files", (f"shed/{LOG}", job_log((30, 1000, 1))[0])),
        ("files", ("shed/client_state.xml", state_file(host="shed"))),
        ("files", ("shopping.txt", "milk\neggs\n")),
    ]
    app.post("/add/files", files=files, pasted=two_versions().text())
    told = app.when_idle()
    assert "110 new" in told and "Error: shopping.txt" in told
    assert not uploads.folder_of(app.database).exists()
    assert query("SELECT DISTINCT host FROM tasks ORDER BY 1") == [{"host": "pc"}, {"host": "shed"}]

    assert "30 tasks" in app.post("/change/forget-host", host="shed")["question"]
    assert (
        "makes the two into one"
        in app.post("/change/rename-host", old="pc", new="Shed")["question"]
    )
    assert "110 tasks" in app.post("/change/undo-import", number=1)["question"]
    assert len(query("FROM tasks")) == 110
    assert "Removed import 1" in app.post("/change/undo-import", number=1, agreed="yes")["message"]
    assert not query("FROM tasks")


def test_a_note_is_made_whole_or_not_at_all(app):
    db = Sheet().add(40, 1000).add(40, 800).into(Database(app.database))
    note = {"key": "pcie", "value": "3x16", "since": iso(START + 40_000), "host": "pc"}
    assert app.post("/change/note", 400, **note, before="wide")["problem"] and not db.notes()
    done = app.post("/change/note", **note, before="2x4", compare=1)
    assert len(db.notes()) == 2 and done["go"].startswith("/compare?by=period")
    assert "25 % more work a day" in app.words("comparisons", by="pcie", baseline="2x4")


def test_users_text_stays_text(app, tmp_path):
    markup = '"><img src=x onerror=alert(1)>{{7*7}}'
    sheet = two_versions(host=markup, app=markup, gpu=markup, project=markup, driver=markup)
    sheet.add(40, 700, version=markup).add(1, 5, name=markup, exit_code=3, error=markup)
    app.post("/add/files", files=[("files", ("<img src=x>.csv", sheet.text()))], host=markup)
    app.when_idle()
    db = Database(app.database)
    db.note({"label": markup}, since="2000-01-01")
    task = db.tasks().iloc[-1]
    fields = {"host": task.host, "gpu": task.gpu, "task": task["name"], "of": task.project}
    fields |= {"device": markup}
    html = [app.part(name, **fields) for name in pages._PARTS]
    html += [app.get(f"/{name}", **fields, split=markup).text for name in pages._PAGES]
    for each in html:
        page = BeautifulSoup(each, "lxml")
        assert not page.select("[onerror], img[src=x]") and "alert(1)>49" not in page.get_text()
    assert sum(markup in words_of(each) for each in html) > 10


def test_what_is_taken_away_is_what_the_commands_write(app):
    db = two_versions().into(Database(app.database))
    [post] = BeautifulSoup(app.part("verdicts"), "lxml").select(
        "button:-soup-contains('forum post')"
    )
    assert post["data-copy"] == db.compare().render("bbcode")
    assert app.get("/file/comparison.png", only=0).content.startswith(b"\x89PNG")
    db.export("all.csv")
    assert app.get("/file/crunchbench-tasks.csv").content == Path("all.csv").read_bytes()
    report = app.get("/file/crunchbench-report.html")
    assert "attachment" in report.headers["Content-Disposition"] and "GTX 660" in report.text


def test_the_price_is_remembered(app):
    db = two_versions().into(Database(app.database))
    db.note({"watts": "200"}, since="2000-01-01")
    app.post("/change/price", price="€0,25")
    assert "€1.20" in app.words("costs") and db.costs().price == 0.25


def test_thinning_keeps_every_task_that_is_out_of_line(db):
    sheet = Sheet(gpu="GTX 660")
    for odd in range(20):
        sheet.add(999, 1000).add(1, 1100 if odd % 2 else 90_000, 0, name=f"odd{odd}")
    sheet.add(1, 1000, name="odd failure", outcome="error").add(50, 1000).into(db)
    fields = {"host": "pc", "gpu": "GTX 660", "app": db.tasks().app[0]}
    dots = json.loads(cards.points(Params(db.path, "", tuple(fields.items()))))
    assert sum(dots["tasks"]) == len(sheet.rows) > 5 * len(dots["name"])
    assert sum(name.startswith("odd") for name in dots["name"]) == 21

    fields |= {"from": str(START), "to": str(START + 500_000)}
    assert set(json.loads(cards.points(Params(db.path, "", tuple(fields.items()))))["tasks"]) == {1}


def test_it_records_another_computer_and_stays_small(tmp_path, write):
    with FakeClient(password="secret") as client, App(tmp_path) as app:
        refusal = app.post("/clients/add", 400, address=client.address, password="wrong-one")
        assert "password" in refusal["problem"] and "wrong-one" not in refusal["problem"]
        app.post("/clients/add", address=client.address, password_file=write("pw.txt", "secret"))
        client.queue("first_0")
        client.start("first_0", 0)
        eventually(lambda: "Running 1 task" in app.live("clients"))
        mark = app.get("/pulse").json()["mark"]
        client.now += 100
        client.finish("first_0")
        eventually(lambda: app.get("/pulse").json()["mark"] != mark)
        eventually(lambda: "garage" in app.words("cards"))

        loaded = " ".join(each.path for each in psutil.Process(app.process.pid).memory_maps())
        assert "duckdb" not in loaded and "numpy" not in loaded
        app.post("/clients/remove", address=client.address)
        eventually(lambda: "Running" not in app.live("clients"))


def test_with_no_record_it_contacts_no_client(tmp_path, db):
    with FakeClient() as client:
        db.add_client(client.address)
        client.requests.clear()
        with App(tmp_path, "--no-record") as app:
            app.when_idle()
            app.post("/clients/add", 400, address=client.address)
            app.post("/tune/plan", 400, app="gpuapp", tasks=[1, 2])
            assert "recording was switched off" in app.live("clients") and not client.requests


def test_after_a_kill_no_child_stays_and_it_starts_again(tmp_path, app):
    app.part("cards")
    children = psutil.Process(app.process.pid).children()
    os.kill(app.process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))

    def is_gone(child):
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert children and eventually(lambda: all(map(is_gone, children)))
    with App(tmp_path, "--no-record") as again:
        assert again.url != app.url


def test_the_switch_for_starting_at_login(app, tmp_path):
    def is_ticked():
        return BeautifulSoup(app.get("/settings").text, "lxml").select("[name=on][checked]")

    assert not is_ticked()
    app.post("/start-at-login", on="on")
    [entry] = [path for path in (tmp_path / "home").rglob("*crunchbench*") if path.is_file()]
    assert is_ticked() and "--no-browser" in entry.read_text()
    app.post("/start-at-login")
    assert not is_ticked() and not entry.exists()


def test_a_power_curve_and_a_pool_open_with_their_tables(app):
    sheet = Sheet(gpu="RTX 3080", os="Linux", version="1.39")
    for watts, seconds in ((320, 1000), (270, 1050), (220, 1200)):
        sheet.add(40, seconds, power_limit_w=watts, watts=watts)
    sheet.add(40, 900, version="1.52", power_limit_w=220, watts=220).into(Database(app.database))
    assert "most per kWh at 220W" in app.words("comparisons", by="power")
    assert "<b>Linux</b>" in app.part("comparisons", pool="os")


def test_any_name_will_do_for_a_field_of_an_address(app):
    two_versions().into(Database(app.database))
    odd = "self=1&name=x&path=y&waiting=z"
    assert app.http.get(f"{app.root}/compare?{odd}").status_code == 200
    assert eventually(lambda: app.http.get(f"{app.root}/part/comparisons?{odd}").ok)
