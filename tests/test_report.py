import json
import os
import re
import shutil
import subprocess
import time
from contextlib import closing
from itertools import count

import pytest
import websocket
from farm_files import Sheet

MARKUP = (
    '"><img src=x onerror="document.title=1"><script>document.title=2</script>{{7*7}}' + "W" * 90
)


@pytest.mark.slow
def test_the_page_has_every_part_and_needs_no_network(example, run, tmp_path):
    run("report", "-o", "report.html", "--db", example.path, "--host", "workshop")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    parts = [
        'id="status"',
        'id="answers"',
        "Yes: on your GTX 750 Ti",
        'id="costs"',
        "Credit a day from one card",
        'id="cards"',
        "workshop: Intel HD 4000",
        "narrow-link",
        "Validation and credit",
    ]
    assert sorted(parts, key=page.index) == parts
    assert {link[:5] for link in re.findall(r'(?:src|href)="([^#"][^"]*)', page)} == {"data:"}


def test_published_figures_stand_apart_from_the_farm(db, write, tmp_path):
    Sheet().add(8, 900, gpu="GTX 660").into(db)
    db.import_files(
        write("post.csv", "app,gpu,version,tasks,mean_s,sd_s\nBRP6,GTX 980,1.52,40,500,9\n")
    )
    db.report("report.html")
    own, published = (tmp_path / "report.html").read_text(encoding="utf-8").split('id="published"')
    assert "GTX 980" in published and "forum-" not in own
    assert "the GTX 980 (published) does most" in own  # the ranking is the same as compare's
    assert "8 timed tasks on 1 host" in own


def test_an_empty_database_gives_a_page_that_says_so(db, tmp_path):
    db.report("empty.html")
    assert "Add your files" in (tmp_path / "empty.html").read_text(encoding="utf-8")


@pytest.fixture
def browser(tmp_path):
    """A function that sends one DevTools command to a headless page."""
    if not (program := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"
    flags += " --disable-sync --remote-debugging-port=0 --proxy-server=127.0.0.1:9"
    flags += " --no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
    port_file = tmp_path / "profile" / "DevToolsActivePort"
    with subprocess.Popen(
        [program, *flags.split(), f"--user-data-dir={port_file.parent}"], stderr=subprocess.DEVNULL
    ) as process:
        try:
            deadline = time.monotonic() + 90
            while not (port_file.exists() and len(address := port_file.read_text().split()) == 2):
                assert time.monotonic() < deadline, "Chromium did not start"
                time.sleep(0.1)
            url, numbers, session = f"ws://127.0.0.1:{address[0]}{address[1]}", count(1), {}
            with closing(
                websocket.create_connection(
                    url, 90, suppress_origin=True, http_no_proxy=["127.0.0.1"]
                )
            ) as link:

                def send(method, **parameters):
                    link.send(
                        json.dumps(
                            {
                                "id": (number := next(numbers)),
                                "method": method,
                                "params": parameters,
                            }
                            | session
                        )
                    )
                    while (reply := json.loads(link.recv())).get("id") != number:
                        pass
                    return reply["result"]

                target = send("Target.createTarget", url="about:blank")
                session |= send("Target.attachToTarget", flatten=True, **target)
                yield send
        finally:
            process.terminate()


@pytest.mark.browser
def test_in_a_browser_with_names_full_of_markup(db, browser, tmp_path):
    sheet = Sheet(host=MARKUP, app=MARKUP, gpu="GTX 660", cpu_s=40).add(20, 1000, version="1.39")
    sheet.add(20, 800, version=MARKUP).add(
        1, 5, name=MARKUP, version=MARKUP, exit_code=3, error=MARKUP
    ).into(db)
    db.report(page := tmp_path / "report.html")

    def value(script):
        return browser("Runtime.evaluate", expression=script, returnByValue=True)["result"].get(
            "value"
        )

    def lightness(property):
        return int(re.findall(r"\d+", value(f"getComputedStyle(document.body).{property}"))[0])

    # The escaping must hold by itself, without the page's own policy behind it.
    browser("Page.setBypassCSP", enabled=True)
    browser(
        "Emulation.setDeviceMetricsOverride",
        width=360,
        height=740,
        deviceScaleFactor=1,
        mobile=True,
    )
    browser("Page.navigate", url=page.as_uri())
    deadline = time.monotonic() + 60
    while value("location.protocol + document.readyState") != "file:complete":
        assert time.monotonic() < deadline
        time.sleep(0.1)
    assert value("document.title") == "crunchbench report" and value("document.scripts.length") == 0
    assert MARKUP in value("document.body.innerText")
    assert value(
        "[...document.images].map(image => image.naturalWidth > 0 && image.alt.length > 20)"
    ) == [True, True]
    assert value("document.documentElement.scrollWidth") <= 360
    dark = [{"name": "prefers-color-scheme", "value": "dark"}]
    browser("Emulation.setEmulatedMedia", media="screen", features=dark)
    assert lightness("backgroundColor") < 60 < 200 < lightness("color")
    browser("Emulation.setEmulatedMedia", media="print", features=dark)
    assert lightness("color") < 60 and browser("Page.printToPDF")["data"].startswith("JVBER")
