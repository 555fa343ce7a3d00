"""Drive headless Firefox over WebDriver BiDi. Playwright needs commands that Debian's lacks."""

import json
import re
import shutil
import subprocess
from contextlib import closing, contextmanager

import pytest
import websocket
from app_runner import PATIENCE_S, eventually


class Firefox:
    """One tab at a time. `open`, `reload` and `evaluate` act on the newest."""

    def __init__(self, link):
        self._link, self._sent = link, 0
        self.ask("session.new", capabilities={})
        self.new_tab()

    def ask(self, method, **params):
        self._sent += 1
        self._link.send(json.dumps({"id": self._sent, "method": method, "params": params}))
        while (answer := json.loads(self._link.recv())).get("id") != self._sent:
            pass
        return answer.get("result")

    def new_tab(self):
        self._tab = self.ask("browsingContext.create", type="tab")["context"]

    def open(self, url):
        self.ask("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def reload(self):
        self.ask("browsingContext.reload", context=self._tab, wait="complete")

    def evaluate(self, script):
        """A script's text or number. None if it failed, as it may between two pages."""
        target = {"context": self._tab}
        answer = self.ask("script.evaluate", expression=script, target=target, awaitPromise=True)
        return (answer or {}).get("result", {}).get("value")


@contextmanager
def firefox(folder):
    """A new profile that can reach only loopback, and saves downloads in `folder`."""
    if not (program := shutil.which("firefox")):
        pytest.skip("Firefox is not installed")
    settings = {
        "network.proxy.type": 1,
        "network.proxy.socks": "127.0.0.1",
        "network.proxy.socks_port": 9,
        "network.proxy.socks_remote_dns": True,
        "network.proxy.allow_bypass": False,
        "network.proxy.failover_direct": False,
        "browser.download.folderList": 2,
        "browser.download.dir": str(folder),
    }
    (profile := folder / "profile").mkdir(parents=True)
    lines = [f'user_pref("{name}", {json.dumps(value)});' for name, value in settings.items()]
    (profile / "user.js").write_text("\n".join(lines))
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port=0"]
    log = folder / "firefox.log"
    with log.open("w") as output:
        process = subprocess.Popen(command, stderr=output, env={"HOME": str(folder), "TZ": "UTC"})
    try:
        address = eventually(lambda: re.search(r"ws://\S+", log.read_text()))[0]
        link = websocket.create_connection(f"{address}/session", PATIENCE_S, suppress_origin=True)
        with closing(link):
            yield Firefox(link)
    finally:
        process.terminate()
        process.wait(PATIENCE_S)
