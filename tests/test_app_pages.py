"""The question pages' parts, called as a worker calls them. The tasks are simulated."""

import json
import time
from concurrent.futures import Future
from urllib.parse import parse_qsl, urlsplit

import pytest
import selection_farm
from app_runner import words_of
from bs4 import BeautifulSoup
from farm_files import DAY, EINSTEIN_LOG, START, Sheet, iso, job_log, result, state_file

from crunchbench import CrunchbenchError, Database
from crunchbench.app.cache import AnswerCache
from crunchbench.app.messages import Answer, Params
from crunchbench.app.selection import Selection
from crunchbench.app.work import cards, choices, downloads, problems, tasks, verdicts

slow = pytest.mark.slow


def about(db, **fields):
    return Params(db.path, "").only(fields)


def following(db, link):
    return Params(db.path, "", tuple(parse_qsl(urlsplit(link["href"]).query)))


def soup(html):
    return BeautifulSoup(html, "lxml")


@pytest.fixture(scope="module")
def farm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("farm")
    return selection_farm.write(Database(folder / "farm.duckdb"), folder)


def test_a_link_keeps_the_selection_and_nothing_else(db):
    params = about(db, host="a&b", pool=("os", "gpu"), all_tasks="on", task="t1", gpu="")
    assert params.link_selected("/cards", host=None) == "/cards?pool=os&pool=gpu&all_tasks=True"
    assert following(db, {"href": params.link_selected("/")}).selection == params.selection
    assert "task=t1" in params.link_with("/card")


@pytest.mark.parametrize(
    ("address", "meant"),
    [
        ("split=2026-01-02&baseline=1.39", Selection(by="period", split="2026-01-02")),
        ("by=driver&split=2026-01-02&rank=kwh&pool=driver", Selection(by="driver")),
        ("by=GPU&pool=os&rank=kwh", Selection(by="gpu", rank="kwh")),
    ],
)
def test_options_that_a_factor_does_not_take_are_dropped(address, meant):
    assert Selection.parse(parse_qsl(address)) == meant


def test_a_slow_answer_arrives_although_tasks_keep_ending(db, monkeypatch):
    class SlowWorkers(list):
        def submit(self, *_):
            self.append(Future())
            return self[-1]

    revisions = map(str, range(100))
    monkeypatch.setattr(Database, "revision", lambda _: next(revisions))
    answers = AnswerCache(asked := SlowWorkers())

    def ask():
        return answers.wait_for("verdicts.latest", about(db), seconds=0)

    assert [ask(), ask(), ask()] == [None] * 3 and len(asked) == 1
    asked[0].set_result(Answer(b"first", "0"))
    assert ask().content == b"first"
    assert ask() is None and len(asked) == 2  # it is out of date, and is given only once

    asked[1].set_result(Answer(b"second", "4"))
    later = time.monotonic() + 60
    monkeypatch.setattr(time, "monotonic", lambda: later)
    assert ask() is None  # nor is it kept for a page that was closed


@slow
@pytest.mark.parametrize(
    ("gpu", "count", "failed", "speedup"),
    [("cpu", 120, 0, 0.75), ("GTX 660:0", 120, 0, 1), ("GTX 660:1", 123, 3, 1.5)],
)
def test_a_cards_page_shows_that_card_alone(farm, gpu, count, failed, speedup):
    page = soup(cards.history(about(farm, host="twins", gpu=gpu, by="driver")))
    parts = {urlsplit(each["data-part"]).path: each for each in page.select("[data-part]")}
    chart = page.select_one(".history")

    def at(address):
        return following(farm, {"href": address})

    assert sum(json.loads(cards.points(at(chart["data-points"])))["tasks"]) == count
    steps = json.loads(cards.marks(at(chart["data-marks"])))
    assert len(steps) == (speedup != 1)
    [expected] = farm.compare(host="twins", gpu=gpu)
    assert expected.speedup == pytest.approx(speedup, abs=0.02)
    [row] = soup(verdicts.of_a_card(at(parts["/part/card-verdicts"]["data-part"]))).select(".row")
    assert expected.headline in words_of(str(row))
    assert following(farm, row.find("a", string="See every task")).selection.gpu == gpu
    figures = words_of(cards.figures(at(parts["/part/card-figures"]["data-part"])))
    assert f"Tasks {count} Failed {failed} " in figures


@slow
def test_a_default_clients_card_has_all_its_tasks_and_one_figure_for_failures(db, write):
    text, (_, since) = job_log((300, 1000, 1), (50, 900, 1))
    ended = int(text.splitlines()[-1].split()[0])
    state = state_file(result("PM0007_016D1_999_1", completed=ended + 900, elapsed=900))
    write("boinc/client_state.xml", state.replace(str(START), str(since)))
    db.import_files(write(f"boinc/{EINSTEIN_LOG}", text).parent)
    unnamed = db.tasks().gpu.isna().sum()
    assert unnamed > 290

    [tile] = soup(cards.card_list(about(db))).select(".tile")
    assert "GTX 660 351 tasks" in words_of(str(tile))
    dots = json.loads(cards.points(following(db, tile)))
    assert (len(dots["at"]), sum(dots["assumed"])) == (351, unnamed)
    figures = words_of(cards.figures(following(db, tile)))
    assert figures.count("Failed") == 1 and "Failed not seen" in figures
    assert "GTX 660 (assumed)" in words_of(
        tasks.task(about(db, host="garage", task=dots["name"][0]))
    )


@slow
def test_a_note_on_one_app_is_marked_on_its_chart_alone(db):
    sheet = Sheet(gpu="GTX 660", app="einsteinbinary_BRP7").add(30, 1000)
    sheet.add(30, 1000, app="FGRP").add(30, 1000).add(9, 1000, gpu="", resource="cpu").into(db)
    db.note({"change": "new fan"}, app="brp7", host="PC", gpu="gtx660", since=iso(START + 9000))

    def notes(**fields):
        marks = json.loads(cards.marks(about(db, host="pc", **fields)))
        return [mark["text"] for mark in marks if mark["kind"] == "note"]

    assert notes(gpu="GTX 660", app="einsteinbinary_BRP7") == [
        "Noted for 2026-01-01 02:30: new fan."
    ]
    assert notes(gpu="GTX 660", app="FGRP") == notes(gpu="cpu", app="einsteinbinary_BRP7") == []


@slow
def test_what_went_wrong_links_to_each_task_and_to_their_list(farm):
    page = soup(problems.findings(about(farm, host="twins")))
    finding = page.select_one(".finding:-soup-contains('exit code 77')")
    first = finding.select_one(".subjects li")
    assert words_of(str(first)).startswith("t122_of_1 · GTX 660 on twins · 2026-01-03 ")
    named = finding.select("a[href^='/task?']")
    assert len(named) == 6  # in the list, and in the evidence
    for link in named[::3]:
        assert soup(tasks.task(following(farm, link))).h2.text == link.text
    listed = following(farm, finding.select_one("a[href^='/tasks?']"))
    assert listed.fields == (("host", "twins"), ("app", "BRP6"), ("outcome", "error"))


@slow
def test_an_undated_task_opens_and_is_not_said_to_lack_the_log_that_it_shows(db, write):
    failed = result("PM0007_016D1_1_1", state=3, exit_status=77, stderr="Starting\nAll well so far")
    undated = failed.replace(f"<completed_time>{START + 5000}</completed_time>", "")
    db.import_files(write("client_state.xml", state_file(undated)))
    assert db.tasks().finished_at.isna().all()
    page = soup(problems.findings(about(db)))
    assert "date not known" in page.text
    task = words_of(tasks.task(following(db, page.select_one("a[href^='/task?']"))))
    assert "All well so far" in task and "exit code 77" in task
    assert "There is no log" not in task + page.text


@slow
@pytest.mark.parametrize(
    "fields",
    [
        {"since": iso(START + DAY), "app": "BRP6", "baseline": "1.52"},
        {"by": "period", "split": selection_farm.CHANGED_AT, "gpu": "cpu"},
        {"pool": ("os", "architecture"), "app": "FGRP"},
    ],
)
def test_the_saved_report_has_the_pages_verdict(farm, fields, tmp_path):
    page = soup(
        verdicts.comparisons(about(farm, host="solo" if "app" in fields else None, **fields))
    )
    headline = words_of(str(page.select_one(".sentence, .verdict")))
    link = following(farm, page.find("a", string="Save report"))
    report = downloads.report(link, tmp_path / "report.html").read_text(encoding="utf-8")
    assert "%" in headline and headline in words_of(report)


@slow
def test_the_report_command_takes_what_compare_takes(farm, run, tmp_path):
    options = ["--db", farm.path, "--gpu", "cpu", "--split", selection_farm.CHANGED_AT]
    options += ["--margin", "40"]
    [expected] = run("compare", *options, "--format", "json").json["comparisons"]
    run("report", "-o", tmp_path / "report.html", *options)
    report = words_of((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert expected["margin"] == 0.4 and expected["headline"] in report
    assert "Did it change on 2026-01-02 06:00?" in report


@slow
def test_the_lists_stay_short_with_many_hosts(db):
    sheet = Sheet(gpu="GTX 660")
    for number in range(130):
        sheet.add(1, 1000, host=f"rig{number}")
    sheet.into(db)
    form = soup(choices.question(about(db, host="rig3")))
    assert form.select_one("input[name=host]")["value"] == "rig3"
    assert len(form.select("#all-host option")) == choices.MOST_CHOICES
    assert "first 120 of 130" in cards.card_list(about(db))
    assert len(soup(cards.card_list(about(db, host="rig3"))).select(".tile")) == 1


@slow
def test_the_list_of_tasks_is_filtered_searched_sorted_and_paged(farm):
    def names(page):
        return [link.text for link in page.select("td a")]

    def listed(**fields):
        return soup(tasks.task_list(about(farm, **fields)))

    first = listed(host="twins", gpu="GTX 660:1", sort="longest")
    second = soup(tasks.task_list(following(farm, first.select_one("[rel=next]"))))
    expected = farm.tasks(host="twins", gpu="GTX 660:1").sort_values("elapsed_s", ascending=False)
    assert names(first) + names(second) == list(expected.name)
    assert "123 tasks, of which these are 101 to 123" in second.text
    assert not second.select("[rel=next]")
    assert names(listed(outcome="failed")) == ["t122_of_1", "t121_of_1", "t120_of_1"]
    assert names(listed(search=" T119_OF_4 ")) == ["t119_of_4"]
    assert names(listed(search="%")) == names(listed(outcome="invalid")) == []
    for wrong in ({"sort": "name; --"}, {"page": "0"}, {"page": "²"}, {"outcome": "true"}):
        with pytest.raises(CrunchbenchError, match="no such list"):
            listed(**wrong)
