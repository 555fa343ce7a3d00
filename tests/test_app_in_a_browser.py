"""The app as a volunteer uses it, in Chromium, and with the real BOINC client beneath it."""

import re

import pytest
from app_runner import App, eventually
from boinc_lab import APP, Lab
from browsing import cut_off
from farm_files import Sheet
from playwright.sync_api import expect
from test_tune_real_client import set_up

from crunchbench import Database
from crunchbench.app import pages
from crunchbench.data.example import write_farm

pytestmark = pytest.mark.browser

MARKUP = '"><img src=x onerror=alert(1)>'


@pytest.fixture
def study(tmp_path):
    """The app's first start, on the simulated GTX 660's computer."""
    write_farm(tmp_path / "farm")
    with App(tmp_path, "--no-record", boinc=tmp_path / "farm" / "study") as app:
        yield app


def click(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).first.click()


def shows(page, text):
    expect(page.locator("main")).to_contain_text(text, use_inner_text=True)


def test_from_the_verdict_down_to_a_task_and_across_a_note(page, study):
    page.goto(study.url)
    shows(page, "Yes: on your GTX 660")
    assert "key" not in page.url
    click(page, "Copy forum post")
    post = Database(study.database).compare().render("bbcode")
    assert page.evaluate("navigator.clipboard.readText()") == post
    for name, opening in (("Save picture", b"\x89PNG"), ("Save report", b"<!DOCTYPE")):
        with page.expect_download() as saved:
            click(page, name, "link")
        assert saved.value.path().read_bytes().startswith(opening)

    click(page, "See every task", "link")
    shows(page, "467 tasks")
    chart = page.locator("canvas")
    box = chart.bounding_box()
    page.mouse.move(box["x"] + 0.4 * box["width"], box["y"] + 150)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.65 * box["width"], box["y"] + 150)
    page.mouse.up()
    expect(page.locator(".legend")).to_contain_text(re.compile(r"4 failed1\d\d tasks"))

    chart.press("ArrowUp")
    expect(page.locator(".tip")).to_contain_text("failed")
    chart.press("Enter")
    shows(page, "a CUDA kernel could not be launched")
    page.reload()
    shows(page, "a CUDA kernel could not be launched")
    expect(page.locator(".legend")).to_contain_text(re.compile(r"4 failed1\d\d tasks"))

    page.get_by_text("Note what changed here").click()
    page.get_by_label("To what?").fill("new fan")
    click(page, "Note it, and compare")
    shows(page, "Noted: new fan")
    shows(page, "more work a day")
    assert "by=period" in page.url


def test_no_form_can_be_sent_before_the_scripts_have_loaded(page, tmp_path):
    with App(tmp_path, "--no-record") as app:
        page.goto(app.url)
        settings = page.get_by_role("link", name="Settings")
        expect(page.locator("body")).to_have_attribute("data-ready", "")
        held = []
        page.route("**/forms.js", lambda route: held.append(route))
        with page.expect_request("**/forms.js"):
            settings.click()
        button = page.locator("[action='/quit'] button")
        expect(button).to_be_attached()
        expect(button).to_be_hidden()
        while not held:
            page.wait_for_timeout(50)
        held[0].continue_()
        button.click()
        expect(page.get_by_role("alert")).to_contain_text("crunchbench is not running")


def test_dropping_pasting_and_undoing_with_names_full_of_markup(page, tmp_path):
    sheet = (
        Sheet(host=MARKUP, gpu=MARKUP).add(30, 1000, version="1.39").add(30, 800, version=MARKUP)
    )
    sheet.add(1, 5, name=MARKUP, version=MARKUP, exit_code=3, error=MARKUP)
    with App(tmp_path, "--no-record") as app:
        page.goto(app.url)
        click(page, "Add files", "link")
        click(page, "Add")
        shows(page, "Choose some files, or paste some text.")
        files = page.evaluate_handle(
            "text => { const d = new DataTransfer(); d.items.add(new File([text], 'mine.csv')); return d }",
            sheet.text(),
        )
        page.dispatch_event(".drop", "drop", {"dataTransfer": files})
        shows(page, "Ready to add: mine.csv")
        click(page, "Add")
        shows(page, "61 new")

        page.evaluate("text => navigator.clipboard.writeText(text)", Sheet().add(7, 500).text())
        page.keyboard.press("Control+V")
        click(page, "Add")
        shows(page, "7 new")
        click(page, "Undo import 2")
        expect(page.get_by_role("dialog")).to_contain_text("7 tasks")
        page.keyboard.press("Escape")
        assert len(Database(app.database).tasks()) == 68
        click(page, "Undo import 2")
        page.get_by_role("dialog").get_by_role("button", name="Undo").click()
        shows(page, "Removed import 2")

        click(page, "Overview", "link")
        click(page, "See every task", "link")
        expect(page.locator(".legend")).to_contain_text(MARKUP)
        page.locator("canvas").press("End")
        expect(page.locator(".tip")).to_contain_text(MARKUP)
        page.locator("canvas").press("Enter")
        expect(page.locator("#task h2")).to_have_text(MARKUP)

        click(page, "Settings", "link")
        click(page, "Quit crunchbench")
        expect(page.get_by_role("alert")).to_contain_text("crunchbench is not running")
        assert app.process.wait(60) == 0


def test_what_is_pasted_or_chosen_during_an_import_waits_for_the_next(page, tmp_path):
    def choose(name, tasks):
        text = Sheet(host=name).add(tasks, 1000 + tasks).text().encode()
        page.set_input_files("[name=files]", {"name": name, "mimeType": "text/csv", "buffer": text})

    with App(tmp_path, "--no-record") as app:
        page.goto(app.url)
        click(page, "Add files", "link")
        choose("first.csv", 3)
        shows(page, "Ready to add: first.csv")
        page.wait_for_load_state()
        page.locator("#adding [name=host]").fill("attic")
        held = []
        page.route("**/add/files", lambda route: held.append(route), times=1)
        click(page, "Add")
        while not held:
            page.wait_for_timeout(50)
        choose("second.csv", 5)
        page.locator("[name=pasted]").fill("some text")
        held[0].continue_()

        shows(page, "3 new")
        expect(page.locator("#adding button.main")).to_be_enabled()
        expect(page.locator("#chosen")).to_have_text("Ready to add: second.csv")
        expect(page.locator("[name=pasted]")).to_have_value("some text")
        expect(page.locator("#adding [name=host]")).to_have_value("")


def test_every_page_fits_a_narrow_window_and_names_its_controls(page, study):
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    page.goto(study.url)
    others = "card?host=study&gpu=GTX+660", "example/compare?by=gpu", "example/projects"
    for path in (*pages.CATALOG.pages, *others):
        page.goto(f"{study.root}/{path}")
        expect(page.locator("[aria-busy]")).to_have_count(0)
        assert cut_off(page) == [], path
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
        assert not page.get_by_role("button", name="Try again").count(), path
        assert page.evaluate(
            "[...document.querySelectorAll('input:not([type=hidden]), select, textarea')].every(e => e.labels.length)"
        ), path

    def lightness():
        return int(
            re.findall(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0]
        )

    assert lightness() < 60
    page.goto(f"{study.root}/settings")
    page.get_by_label("Show the page").select_option("light")
    page.reload()
    assert lightness() > 200


@pytest.mark.real_client
def test_with_the_real_client_a_verdict_appears_and_tune_is_put_back(page, tmp_path, db):
    """Simulated: 1.57 does twice the work of 1.52."""
    with Lab(tmp_path / "boinc", gpus=2, named_cards=True) as lab:
        db.watch([lab.address], data_dirs=[lab.folder], duration=1)  # it is on an unusual port
        with App(tmp_path, boinc=lab.folder) as app:
            page.goto(app.url)
            shows(page, "No tasks yet")
            expect(page.locator("header")).to_contain_text("Recording")
            names = lab.queue(12, "1.52", 6) + lab.queue(12, "1.57", 3)
            lab.wait_until_finished(names)
            shows(page, re.compile(r"Yes: on your .* 1\.57"))  # with no reload
            eventually(lambda: set(db.tasks().dropna(subset=["gpu", "version"]).name) == set(names))

            lab.queue(60, "1.57", 20)
            before = set_up(lab)
            click(page, "Tune", "link")
            expect(page.get_by_label("Which GPU app?")).to_have_value(APP)
            for ending in ("Stop, and put my set-up back", None):
                page.get_by_label("1", exact=True).uncheck()
                click(page, "Show me the plan")
                shows(page, "Nothing has been changed yet")
                assert set_up(lab) == before
                click(page, "Start the experiment")
                eventually(lambda: set_up(lab)[1] != before[1])
                if ending:
                    click(page, ending)
                    shows(page, "The experiment was stopped")
                    assert set_up(lab) == before
                    click(page, "Plan another")
            app.process.terminate()
            assert app.process.wait(120) == 0 and set_up(lab) == before
