"""From a verdict that is not sure to a benchmark's result, in a browser."""

import re

import pytest
from app_runner import App, eventually
from queued_client import PROGRAM, QueuedClient


@pytest.mark.browser
def test_one_click_from_the_verdict_to_the_plan_and_on_to_the_result(tmp_path, db, page):
    from playwright.sync_api import expect

    def shows(words):
        expect(main := page.locator("main")).to_contain_text(words)
        assert not re.search(r" --[a-z]", main.text_content())
        assert page.evaluate("document.documentElement.scrollWidth") <= 375

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    page.set_viewport_size({"width": 375, "height": 800})
    with QueuedClient(tmp_path / "boinc") as client:
        old = client.version(132, seconds=0.6)
        hold = tmp_path / "hold"  # so that the first benchmark can't end before it is stopped
        waiting = f"while [ -e {hold} ]; do sleep 0.1; done\nsleep"
        client.version(133, program=PROGRAM.format(seconds=0.1).replace("sleep", waiting))
        client.task("M22_0123_dms_4_2500", 133)
        db.import_files(client.folder, client.sheet_of_few_tasks())
        db.watch([client.address], data_dirs=[client.folder], duration="1s")
        client.delete(old)
        with App(tmp_path, boinc=client.folder) as app:
            page.goto(app.url)
            shows("Both programs are at hand")
            press("Time both versions")
            shows("These programs will run with your rights")
            assert client.until == 0

            hold.touch()
            press("Start")
            shows("Warm-up")
            assert client.mode == "never"
            press("Stop")
            shows("The benchmark was stopped")
            eventually(lambda: client.mode == "auto")

            hold.unlink()
            press("Plan it again")
            press("Start")
            shows("The outputs are identical")
            page.wait_for_function("document.querySelector('img.chart').naturalWidth > 0")
            press("Copy forum post")
            assert "more work a day" in page.evaluate("navigator.clipboard.readText()")
            press("Done")

            page.get_by_role("link", name="Settings").click()
            shows("BRP7 1.32 (cuda)")
            press("Switch off, and delete the copies")
            page.locator("dialog [value=yes]").click()
            shows("This is switched off")
            assert not db.programs().programs

            app.post("/bench/plan", app="BRP7")
            eventually(lambda: "Only version 1.33 (cuda)" in app.live("bench"))
