"""The app's key gets a browser in, however it comes to a page, and reaches no other server."""

import shutil
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from app_runner import App, eventually
from farm_files import Sheet
from firefox import firefox
from playwright.sync_api import Error, sync_playwright

from crunchbench import Database

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    folder = tmp_path_factory.mktemp("app")
    with App(folder, "--no-record") as running:
        running.when_idle()
        Sheet(gpu="GTX 660").add(40, 1000).into(Database(running.database), folder / "tasks.csv")
        yield running


@pytest.fixture
def other_server():
    """A server on another port of 127.0.0.1: its address, and all that it was sent."""
    sent = []

    class Recording(BaseHTTPRequestHandler):
        def do_GET(self):
            sent.append(f"{self.requestline}\n{self.headers}")
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(b"<h1>Another server</h1>")

    with ThreadingHTTPServer(("127.0.0.1", 0), Recording) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", sent
        server.shutdown()


class Chromium:
    """The same few steps as `Firefox` has."""

    def __init__(self, context, folder):
        self._context, self._folder = context, folder
        self.new_tab()

    def new_tab(self):
        page = self._page = self._context.new_page()
        page.on("download", lambda file: file.save_as(self._folder / file.suggested_filename))
        self.open, self.reload = page.goto, page.reload

    def evaluate(self, script):
        with suppress(Error):
            return self._page.evaluate(script)


@contextmanager
def chromium(folder):
    """Unlike in the `page` fixture, the pages' own security policy holds."""
    if not (program := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    flags = ["--disable-gpu", "--proxy-server=127.0.0.1:9", "--proxy-bypass-list=127.0.0.1"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=flags)
        yield Chromium(browser.new_context(), folder)
        browser.close()


@pytest.fixture(params=[chromium, firefox])
def browser(request, tmp_path):
    with request.param(tmp_path) as started:
        yield started


def test_the_key_opens_every_page_and_no_other_server_gets_it(browser, app, other_server, tmp_path):
    other, sent = other_server

    def shows(words):
        eventually(lambda: words in (browser.evaluate("document.body.innerText") or ""))

    browser.open(f"{app.root}/settings")
    shows("opens only through crunchbench")

    browser.open(f"{app.root}/settings?key={app.key}#main")
    shows("Your data")
    assert browser.evaluate("location.href") == f"{app.root}/settings#main"
    assert browser.evaluate("document.compatMode") == "CSS1Compat"
    browser.evaluate(f"location.href = '{other}/by-a-link'")
    shows("Another server")
    assert browser.evaluate("document.cookie + document.referrer + localStorage.length") == "0"
    browser.evaluate("history.back()")
    shows("Your data")

    browser.open(f"{app.root}/tune?key=of-an-earlier-start")
    shows("How many tasks at a time?")
    browser.open(f"{app.root}/data")
    browser.reload()
    shows("Undo")
    browser.evaluate("document.body.innerHTML += '<img id=chart src=/file/costs.png>'")
    eventually(lambda: browser.evaluate("chart.naturalWidth > 100"))

    browser.new_tab()
    browser.open(f"{app.root}/file/crunchbench-tasks.csv")
    saved = tmp_path / "crunchbench-tasks.csv"
    shows("in your downloads")
    eventually(lambda: browser.evaluate("1") and saved.exists() and "GTX 660" in saved.read_text())
    browser.open(f"{other}/settings")
    assert len(sent) >= 2 and not any(app.key in each or "Cookie" in each for each in sent)
