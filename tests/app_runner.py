"""The app as a user starts it: a process of its own, on a free port of loopback."""

import os
import subprocess
import sys
import time
from html import unescape
from urllib.parse import urlsplit

import requests
from bs4 import BeautifulSoup

from crunchbench.app.settings import JsonFile

PATIENCE_S = 120


def words_of(html):
    return " ".join(unescape(BeautifulSoup(html, "lxml").get_text(" ")).split())


def eventually(look):
    deadline = time.monotonic() + PATIENCE_S
    while not (found := look()):
        assert time.monotonic() < deadline, "it did not come about"
        time.sleep(0.1)
    return found


class App:
    def __init__(self, folder, *options, boinc=None, desktop=None):
        """It has a home of its own, so that starting at login touches nobody's.

        It notifies only if it is given a `desktop`: the variables of a private D-Bus session.
        """
        self.database = folder / "db" / "test.duckdb"
        if not desktop:
            self.database.parent.mkdir(0o700, parents=True, exist_ok=True)
            JsonFile(self.database, "settings").update(notifies=False)
        self.environment = os.environ | {
            "CRUNCHBENCH_DB": str(self.database),
            "BOINC_DATA_DIR": str(boinc or folder / "no-boinc"),
            "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
            "HOME": str(folder / "home"),
            "XDG_CONFIG_HOME": str(folder / "home" / ".config"),
            "DBUS_SESSION_BUS_ADDRESS": f"unix:path={folder}/no-bus",
            "no_proxy": "*",
            **(desktop or {}),
        }
        if desktop:  # the library then finds that session's keyring, as it does a user's
            del self.environment["PYTHON_KEYRING_BACKEND"]
        self.process = self.start("--port", "0", *options)
        self.url = self.process.stdout.readline().strip()
        self.root = "http://" + urlsplit(self.url).netloc
        self.http = requests.Session()
        self.http.trust_env = False
        self.key = self.url.partition("key=")[2]
        self.http.headers["Authorization"] = f"Bearer {self.key}"
        self.http.get(self.url).raise_for_status()

    def start(self, *options):
        command = [sys.executable, "-m", "crunchbench", "app", "--no-browser", *options]
        return subprocess.Popen(command, env=self.environment, stdout=subprocess.PIPE, text=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        try:
            self.process.communicate(timeout=PATIENCE_S)
        finally:
            self.process.kill()

    def get(self, path, **fields):
        return self.http.get(self.root + path, params=fields)

    def part(self, name, base="", **fields):
        def answered():
            response = self.get(f"{base}/part/{name}", **fields)
            return response.status_code != 202 and [response]

        [response] = eventually(answered)
        assert response.status_code == 200, response.text
        return response.text

    def words(self, name, **fields):
        return words_of(self.part(name, **fields))

    def post(self, path, status=200, files=None, **fields):
        response = self.http.post(self.root + path, data=fields, files=files)
        assert response.status_code == status, response.text
        return response.json()

    def live(self, name):
        return words_of(self.get("/pulse", live=name).json()["live"][name])

    def when_idle(self):
        """What the latest job came to."""
        eventually(lambda: not self.get("/pulse").json()["busy"])
        return self.live("outcome")
