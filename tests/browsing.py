"""A page in headless Chromium. A test fails if a script does, or if anything is asked of another host."""

import shutil
from urllib.parse import urlsplit

import pytest
from app_runner import PATIENCE_S


def cut_off(page):
    """Whatever reaches beyond the window, or has to be scrolled sideways. A log may be."""
    return page.evaluate("""() => {
      for (const each of document.querySelectorAll("details:not([id^=picture])")) each.open = true;
      return [...document.querySelectorAll("body *:not(.unseen, .skip)")]
        .filter((each) => each.getBoundingClientRect().right > innerWidth + 0.5
          || (each.matches(".scroll, td") && each.scrollWidth > each.clientWidth + 1))
        .map((each) => each.outerHTML.slice(0, 200));
    }""")


@pytest.fixture
def page():
    if not (program := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_S * 1000)
    faults = []

    def check(request):
        if urlsplit(request.url).hostname not in ("127.0.0.1", None):
            faults.append(request.url)

    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic", "--proxy-server=127.0.0.1:9"]
        flags += ["--proxy-bypass-list=127.0.0.1"]
        browser = playwright.chromium.launch(executable_path=program, args=flags)
        # Escaping must hold by itself, without the pages' own policy behind it.
        context = browser.new_context(
            bypass_csp=True, timezone_id="UTC", permissions=["clipboard-read", "clipboard-write"]
        )
        context.set_default_timeout(PATIENCE_S * 1000)
        opened = context.new_page()
        opened.on("pageerror", faults.append)
        opened.on("dialog", faults.append)
        opened.on("request", check)
        yield opened
        browser.close()
    assert not faults
