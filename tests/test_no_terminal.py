"""No page shows a command or a flag, and every link leads somewhere. The tasks are simulated.

The app runs in this process, so that its workers need not start for each database.
"""

import pickle
import shutil
import time
from concurrent.futures import Future
from functools import cache
from urllib.parse import parse_qsl, urlsplit

import pytest
from app_runner import words_of
from bs4 import BeautifulSoup
from farm_files import DAY, EINSTEIN_LOG, job_log
from test_advice import OURS, arguments_of
from test_status import FAILED, HOUR, card, days, losing, store

from crunchbench import Database
from crunchbench.advice import Action, advise
from crunchbench.app import pages, server, uploads, workers
from crunchbench.app.jobs import Job
from crunchbench.app.messages import Params
from crunchbench.app.rendering import sentence
from crunchbench.app.session import Session
from crunchbench.app.work import imports
from crunchbench.util.progress import QUIET

pytestmark = pytest.mark.slow

QUESTIONS = ("by=gpu", "by=pcie", "by=fan", "pool=os", "host=nobody")


class Visitor:
    def __init__(self, db):
        self.session = Session(db, records=True)  # never started, so it contacts no client
        self.client = server.make(self.session, None).test_client()
        self.page = cache(self._page)

    def _page(self, address):
        """A page with its parts in place, or with the error that each gave."""
        response = self.client.get(address)
        assert response.status_code == 200, (address, response.text)
        page = BeautifulSoup(response.text, "lxml")
        while place := page.select_one("[data-part]"):
            part = self.client.get(place.attrs.pop("data-part"))
            assert part.status_code in (200, 400), (address, part.text)
            place.clear()
            place.append(BeautifulSoup(part.text, "html.parser"))
        return page

    def check(self, address):
        """Check a page's words and its advice's links, and return the links."""
        page = self.page(address)
        shown = [page.get_text(" "), *(each["data-copy"] for each in page.select("[data-copy]"))]
        assert [line for text in shown for line in text.splitlines() if OURS.search(line)] == []
        for link in page.select("a.advice"):
            self.follow(link["href"])
        return page.select("a.advice")

    def follow(self, href):
        address, _, anchor = href.partition("#")
        assert urlsplit(address).path[1:] in pages.CATALOG.pages, href
        assert not anchor or self.page(address).find(id=anchor), href

    def walk(self, questions=()):
        """Check every page, a card's, a task's and the report. Return the advice's addresses."""
        addresses = [f"/{name}" for name in pages.CATALOG.pages]
        addresses += [f"/compare?{question}" for question in questions]
        for listing, one in (("/cards", "/card?"), ("/tasks", "/task?")):
            addresses += [
                each["href"] for each in self.page(listing).select(f'a[href^="{one}"]')[:2]
            ]
        links = {link["href"] for address in addresses for link in self.check(address)}
        report = self.client.get("/file/crunchbench-report.html")
        assert report.status_code == 200 and not OURS.findall(words_of(report.text))
        return links

    def add(self, files, **fields):
        """Add files as the form does, and return the links of the outcome's advice."""
        folder = uploads.folder_of(self.session.db.path)
        uploads.clear(folder)
        folder.mkdir(parents=True)
        for name, text in files.items():
            (folder / name).write_text(text)
        outcome = imports.uploaded(Params(self.session.db.path, "").only(fields), QUIET)
        self.session.jobs.latest = Job("", False, None, outcome=pickle.loads(pickle.dumps(outcome)))
        self.page.cache_clear()
        return {link["href"] for link in self.check("/data")}


@pytest.fixture
def db(db, empty_database):
    """With no file, each query would first build an empty database."""
    db.path.parent.mkdir(0o700, exist_ok=True)
    shutil.copy(empty_database, db.path)
    return db


@pytest.fixture
def visit(monkeypatch):
    def submit(_, function, *arguments):
        future = Future()
        try:
            future.set_result(workers.resolve(function)(*arguments))
        except Exception as error:
            future.set_exception(error)
        return future

    monkeypatch.setattr(workers.Workers, "submit", submit)
    monkeypatch.setattr(server, "guard", lambda *_: None)
    monkeypatch.setattr("crunchbench.analysis.render.report.MOST_CHARTS", 0)
    return Visitor


def test_an_empty_database(visit, db):
    assert "/data#adding" in visit(db).walk(["by=period&split=2026-01-01"])


def test_the_example(visit, example):
    assert visit(example).walk(["by=gpu", "by=pcie", "pool=architecture"])


def test_a_job_log_alone_and_every_actions_link(visit, db, write, monkeypatch):
    monkeypatch.setattr(Database, "unfinished_tune", lambda _: "An experiment is unfinished.")
    db.import_files(write(EINSTEIN_LOG, job_log((150, 1800, 1), (150, 1400, 1))[0]), host="<b>den")
    visitor = visit(db)
    links = visitor.walk(QUESTIONS)
    [to_note] = [each for each in links if fields_of(each) == {"what": "watts", "host": "<b>den"}]
    form = visitor.page(to_note.partition("#")[0]).find(id="note")
    assert [each["value"] for each in form.select("option[selected]")] == ["watts", "<b>den"]

    for action in Action:
        html = sentence(Params(db.path, ""), advise(action, **arguments_of(action)))
        for link in BeautifulSoup(html, "html.parser").select("a"):
            visitor.follow(link["href"])
    question = visitor.client.post("/change/undo-import", data={"number": 1}).json["question"]
    assert "job_log" in question and not OURS.search(question)


def fields_of(address):
    return dict(parse_qsl(urlsplit(address).query))


def test_failing_and_slow_cards(visit, db):
    start = time.time() - 12 * DAY
    store(
        db,
        days(card("slow", start, 2, driver="550"), 10).add(38, 1.25 * HOUR, driver="560"),
        losing(days(card("failing", start, 4), 10.7), 30, 4, **FAILED),
        days(card("silent", start, 5), 8),
    )
    links = visit(db).walk(["by=driver"])
    assert "/problems" in links and any(fields_of(each).get("by") == "driver" for each in links)


@pytest.mark.parametrize(
    ("text", "field", "answer"),
    [
        ("date,elapsed,version\n01/02/2026,100,1.5\n03/04/2026,110,1.5\n", "date_order", "dmy"),
        ('version,elapsed\n1.5,"1,234"\n1.5,"1,240"\n', "decimal", ","),
        (
            "2026/01/02 10:00:00.000, 95 %, 180.00 W\n2026/01/02 10:00:10.000, 96 %, 181.00 W\n",
            "columns",
            "timestamp, utilization.gpu, power.draw",
        ),
    ],
)
def test_an_ambiguous_file_links_to_the_field_that_settles_it(visit, db, text, field, answer):
    visitor = visit(db)
    assert f"/data#{field}" in visitor.add({"mine.csv": text})
    assert f"/data#{field}" not in visitor.add({"mine.csv": text}, **{field: answer})
    assert visitor.session.jobs.outcome.is_complete
    assert f"mine.csv ({field.replace('_', ' ')} " in visitor.page("/data").text
    visitor.add({"mine.csv": text})  # which says that the earlier answer was used


def test_a_file_read_again_with_other_answers_names_the_earlier_ones(visit, db):
    visitor, files = visit(db), {"mine.csv": "date,elapsed,version\n01/02/2026,100,1.5\n"}
    visitor.add(files, date_order="dmy", host="my pc")
    visitor.add(files, date_order="mdy", host="my pc")
    assert 'with computer "my pc", date order dmy, and' in visitor.page("/data").text


def test_files_that_cannot_be_read(visit, db):
    files = {
        "letter.txt": "Dear all",
        "page.html": "<!DOCTYPE html><html><head></head><body><div>Hello</div></body></html>",
        "job_log.txt": job_log((5, 1000, 1))[0],
        "sheet.csv": "version,elapsed\n1.5,100\n" + "1.5,slow\n" * 30,
    }
    assert {"/data#site", "/computers"} <= visit(db).add(files)
