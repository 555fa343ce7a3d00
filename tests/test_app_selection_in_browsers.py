"""Whatever the path through filters and history, a page says what the API does. Simulated tasks."""

import json
import random
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from urllib.parse import parse_qsl, urlsplit

import pytest
import selection_farm
from app_runner import App, eventually
from boinc_lab.fake import FakeClient
from browsing import cut_off
from bs4 import BeautifulSoup
from playwright.sync_api import expect
from test_app_key_in_browsers import browser  # noqa: F401
from test_running import WithProgress

from crunchbench import Database
from crunchbench.app.rendering import post

pytestmark = pytest.mark.browser

CHOICES = {
    "by": ["version", "period", "gpu"],
    "host": ["", "twins", "solo"],
    "gpu": ["", "", "GTX 660", "cpu"],
    "app": ["", "BRP6"],
    "since": ["", "2026-01-02"],
    "baseline": ["", "", "1.52"],
    "pool": [[], [], ["os"], ["architecture", "os"]],
}
SPLIT = "2026-01-02"

CHOOSE = """(choices => {
  const form = document.getElementById("asking");
  for (const field of form.querySelectorAll("[name]")) {
    if (!(field.name in choices)) continue;
    if (field.type === "checkbox") field.checked = choices[field.name].includes(field.value);
    else field.value = choices[field.name];
    field.dispatchEvent(new Event("input", { bubbles: true }));
  }
  form.requestSubmit();
})(%s)"""

# All that the page says, once it has loaded. A forum post is the text that its button copies.
READ = """(() => {
  const form = document.getElementById("asking");
  if (!form || document.readyState !== "complete" || document.querySelector("[aria-busy]")) return null;
  const all = (selector, read) => [...document.querySelectorAll(selector)].map(read);
  return JSON.stringify({
    address: location.search,
    form: [...new FormData(form)],
    dimmed: "touched" in form.dataset,
    text: document.querySelector(".results").textContent,
    posts: all(".buttons > [data-copy]", (button) => button.dataset.copy),
    links: all(".results a[download], .top nav a", (link) => link.href),
    tables: all(".results details table", (table) =>
      [...table.rows].map((row) => [...row.cells].map((cell) => cell.textContent))),
  });
})()"""


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    folder = tmp_path_factory.mktemp("app")
    with App(folder, "--no-record") as running:
        running.when_idle()
        selection_farm.write(Database(running.database), folder)
        yield running


def random_question(chance):
    """What a user could send: the form hides the options that a factor does not take."""
    asked = {name: chance.choice(values) for name, values in CHOICES.items()}
    if asked["by"] == "period":
        asked |= {"split": SPLIT, "baseline": "", "since": ""}
    elif asked["by"] == "gpu":
        asked |= {"pool": [], "baseline": "", "gpu": "", "host": ""}
    return asked


def fields_of(asked):
    lists = {name: each if isinstance(each, list) else [each] for name, each in asked.items()}
    return tuple(sorted((name, each) for name, values in lists.items() for each in values if each))


@cache
def answer(database, fields):
    options = dict(fields) | {"pool": [value for name, value in fields if name == "pool"]}
    if options["by"] == "period":
        del options["by"]
    return Database(database).compare(**options)


def cells(row):
    return [" ".join(cell.split()) for cell in row]


def check(browser, app, fields):  # noqa: F811
    def page_at_that_address():
        page = json.loads(browser.evaluate(READ) or "null")
        return page and tuple(sorted(parse_qsl(page["address"][1:]))) == fields and page

    try:
        page, result = eventually(page_at_that_address), answer(app.database, fields)
    except AssertionError:
        pytest.fail(f"{fields}: {browser.evaluate('location.href + document.body.innerText')}")
    assert tuple(sorted(tuple(each) for each in page["form"] if each[1])) == fields
    assert not page["dimmed"]
    text = " ".join(page["text"].split())
    assert all(each.headline in text for each in result), fields
    assert (post(result).bbcode in page["posts"]) if result else not page["posts"], fields
    tables = [list(map(cells, rows)) for rows in page["tables"]]
    if not any(each.pool for each in result):
        work = [row[1:3] for rows in tables for row in rows if row[0] == "Tasks a day"]
        shown = sorted(float(cell) for both in work for cell in both)
        sides = [side for each in result for side in (each.baseline, each.candidate)]
        assert shown == pytest.approx(sorted(side.tasks_per_day for side in sides), abs=0.06)
    for each in result:
        alone = replace(result, comparisons=[each], ranking=[], notes=[])
        expected = BeautifulSoup(alone.render("html", details=True), "lxml").select("table")
        assert expected, fields
        for table in expected:
            rows = [[cell.text for cell in row.select("th, td")] for row in table.select("tr")]
            assert list(map(cells, rows)) in tables, fields
    for link in page["links"]:
        assert set(fields) <= set(parse_qsl(urlsplit(link).query)), link
    return len(result)


def test_a_random_walk_through_filters_and_history(browser, app):  # noqa: F811
    chance = random.Random(7)
    browser.open(f"{app.root}/compare?by=version&key={app.key}")
    history, place = [(("by", "version"),)], 0
    verdicts = check(browser, app, history[0])
    steps = [
        "ask",
        "ask",
        "back",
        "back",
        "forward",
        "ask",
        "ask",
        "back",
        "reload",
        "forward",
        "ask",
        "back",
    ]
    for step in steps + chance.choices(["ask", "back", "forward", "reload"], k=6):
        if step == "ask":
            while fields_of(asked := random_question(chance)) == history[place]:
                pass
            browser.evaluate(CHOOSE % json.dumps(asked))
            place += 1
            history[place:] = [fields_of(asked)]
        elif step == "reload":
            browser.reload()
        elif 0 <= place + (way := 1 if step == "forward" else -1) < len(history):
            browser.evaluate(f"history.go({way})")
            place += way
        verdicts += check(browser, app, history[place])
    assert verdicts > len(steps)


def test_the_charts_scale_shows_the_change(page, app):
    page.goto(f"{app.root}/card?host=solo&gpu=GTX+970&app=FGRP&key={app.key}")
    expect(page.locator(".legend")).to_contain_text("120 tasks")
    scale = """async (versions) => (await import("/static/plot.js")).scaleFor(
        versions.flatMap((times, version) => times.map((elapsed_s) =>
            ({ elapsed_s, version, tasks: 1, ending: "done" }))))"""
    usual = [1000 + number % 20 for number in range(1000)]
    low, high = page.evaluate(scale, [usual, [each * 0.9 for each in usual] + [3, 90_000]])
    assert 850 < low < 900 and 1019 < high < 1070
    low, high = page.evaluate(scale, [usual, [500, 505, 510]])  # a new version's first tasks
    assert 400 < low < 500 and high < 1100


def test_the_running_tasks_follow_the_client(page, tmp_path):
    with WithProgress(tmp_path / "boinc") as client, ExitStack() as stack:
        database = Database(tmp_path / "db" / "test.duckdb")
        database.watch([client.address], data_dirs=[client.folder], duration=0.1)  # names its port
        client.queue(name := "h1_0681.20_O3aC01Cl1In0__O3AS1a_681.50Hz_1_1")
        client.progress[name] = lambda elapsed: elapsed / 1000
        client.start(name, 0)
        client.now += 100
        app = stack.enter_context(App(tmp_path, boinc=client.folder))
        page.goto(f"{app.root}/running?key={app.key}")
        expect(page.locator("table.running")).to_contain_text("10.0 %")
        page.set_viewport_size({"width": 360, "height": 740})
        assert cut_off(page) == []
        page.evaluate("window.wasNotReloaded = true")
        client.now += 400  # no task ends, so nothing is stored
        expect(page.locator("table.running")).to_contain_text("50.0 %")
        assert page.evaluate("window.wasNotReloaded")


def test_a_cards_page_left_open_while_recording(page, tmp_path):
    with FakeClient(tmp_path / "boinc") as client, ExitStack() as stack:
        database = Database(tmp_path / "db" / "test.duckdb")
        database.watch([client.address], data_dirs=[client.folder], duration=0.1)  # names its port
        app = stack.enter_context(App(tmp_path, boinc=client.folder))

        def run(name, **ending):
            client.queue(name)
            client.start(name, 0)
            eventually(lambda: "Running 1 task" in app.live("clients"))
            client.now += 100
            client.finish(name, **ending)
            eventually(lambda: "Running 1 task" not in app.live("clients"))

        run("first_0", stderr="".join(f"step {number}\n" for number in range(200)))
        page.goto(f"{app.root}/cards?key={app.key}")
        page.locator(".tile").click()
        expect(page.locator(".legend")).to_contain_text("1 task")
        page.locator("canvas").press("End")
        page.locator("canvas").press("Enter")
        page.get_by_text("Its stderr", exact=True).click()
        log = page.locator("#stderr pre")
        log.evaluate("log => log.scrollTop = 300")

        run("second_0")
        expect(page.locator(".legend")).to_contain_text("2 tasks")
        expect(page.locator(".tabs")).to_contain_text("2")
        expect(page.locator(".counts dd").first).to_have_text("2")
        expect(log).to_be_visible()
        assert log.evaluate("log => log.scrollTop") == 300
        expect(page.locator("#task h2")).to_have_text("first_0")
