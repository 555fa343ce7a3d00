"""The app lets in only its user, changes nothing on a GET, and limits what it is sent."""

import io
import os
import socket
import stat
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
import requests
from app_runner import App
from farm_files import Sheet

from crunchbench import Database
from crunchbench.app import server, uploads
from crunchbench.app.instance import AppAddress
from crunchbench.app.session import Session

pytestmark = pytest.mark.slow  # test_app_basics.py has the quick cases


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    with App(tmp_path_factory.mktemp("app"), "--no-record") as running:
        running.when_idle()
        yield running


@pytest.fixture(scope="module")
def routes(tmp_path_factory):
    """Every route there is, so that none can be added without its guard being tested."""
    session = Session(Database(tmp_path_factory.mktemp("unused") / "db"), records=False)
    rules = list(server.make(session, AppAddress(1, "key")).url_map.iter_rules())
    session.close()
    filled = {"name": "cards", "filename": "app.css"}
    return [
        (method, rule.build({name: filled[name] for name in rule.arguments})[1])
        for rule in rules
        for method in rule.methods & {"GET", "POST"}
    ]


def as_a_stranger(app, method, path, **options):
    with requests.Session() as http:
        http.trust_env = False
        return http.request(method, app.root + path, allow_redirects=False, **options)


def test_it_listens_on_loopback_alone(app):
    listening = [
        each.laddr.ip
        for each in psutil.Process(app.process.pid).net_connections()
        if each.status == psutil.CONN_LISTEN
    ]
    assert listening == ["127.0.0.1"] and len(app.key) >= 40


def test_nothing_opens_without_the_key(app, routes):
    assert len(routes) > 25
    guesses = [
        {},
        {"params": {"key": "guessé"}},
        {"headers": {"Authorization": "Bearer guessé"}},
        {"cookies": {f"crunchbench-{urlsplit(app.url).port}": app.key}},
    ]
    for method, path in [*routes, ("GET", "/no-such-page")]:
        for options in guesses if not path.startswith("/static/") else ():
            refusal = as_a_stranger(app, method, path, **options)
            assert refusal.status_code == 403 and app.key not in refusal.text, path
    assert "Start crunchbench" in refusal.text


def test_what_a_browser_asks_for_by_itself_holds_no_data(app, routes):
    for destination, most_bytes in (("document", 200), ("image", 0)):
        answers = set()
        for method, path in routes:
            response = as_a_stranger(app, method, path, headers={"Sec-Fetch-Dest": destination})
            if method == "POST":
                assert response.status_code == 403, path
            elif not path.startswith("/static/"):
                answers.add(response.content)
        assert len(answers) == 1 and len(answers.pop()) <= most_bytes


def test_the_key_is_in_no_cookie_and_on_no_page(app):
    admitted = as_a_stranger(app, "GET", "/compare", params={"key": app.key, "by": "gpu"})
    assert admitted.status_code == 200 and "Set-Cookie" not in admitted.headers
    assert app.key not in admitted.text + app.get("/settings").text


@pytest.mark.parametrize("path", ["//other.example/", "/%5Cother.example/", "/%09/other.example/"])
def test_the_key_leads_to_no_other_host(app, path):
    led_to = as_a_stranger(app, "GET", f"{path}?key={app.key}").headers.get("Location", "")
    assert urlsplit(led_to.replace("\\", "/")).netloc in ("", urlsplit(app.url).netloc)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "127.0.0.1.rebound.example:PORT"},
        {"Host": "127.0.0.1:1"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_a_foreign_site_is_refused_even_with_the_key(app, routes, headers):
    port = str(urlsplit(app.url).port)
    headers = {name: value.replace("PORT", port) for name, value in headers.items()}
    headers["Authorization"] = f"Bearer {app.key}"
    for method, path in routes:
        response = as_a_stranger(app, method, path, headers=headers)
        assert response.status_code == 403, path


def test_no_page_can_be_framed_or_load_anything_from_elsewhere(app):
    policy = app.get("/").headers["Content-Security-Policy"]
    assert "default-src 'self'" in policy and "frame-ancestors 'none'" in policy


def test_a_get_changes_nothing(app, routes):
    db = Sheet().add(5, 100).into(Database(app.database))
    db.note({"fan": "new"}, since="2020-01-01")
    before = db.revision()
    fields = {"number": 1, "host": "pc", "agreed": "yes", "price": "0.3", "on": "yes"}
    for path in ("/change/forget-host", "/change/undo-import", "/change/price"):
        assert app.get(path, **fields).status_code == 405
    for method, path in routes:
        if method == "POST":
            assert app.get(path.removeprefix("/example"), **fields).status_code == 405, path
    for name in ("costs", "notes", "imports", "hosts", "verdicts"):
        app.part(name, **fields)
    assert db.revision() == before and app.process.poll() is None


def test_too_large_an_upload_is_refused_before_it_is_sent(app):
    address = urlsplit(app.url)
    with closing(HTTPConnection(address.hostname, address.port, timeout=60)) as link:
        link.request("POST", "/add/files", headers={"Content-Length": str(2 * uploads.MOST_BYTES)})
        assert link.getresponse().status == 413


def test_too_many_files_and_too_much_text_are_refused(app):
    many = [("files", (f"{at}.txt", b"x")) for at in range(uploads.MOST_FILES + 1)]
    assert "2,000 files" in app.post("/add/files", 400, files=many)["problem"]
    text = [("pasted", (None, "x" * (uploads.MOST_PASTED_BYTES + 1)))]
    assert "8 MB of pasted text" in app.post("/add/files", 413, files=text)["problem"]
    assert not uploads.folder_of(app.database).exists()


def test_no_name_leads_an_upload_out_of_its_folder(tmp_path):
    from werkzeug.datastructures import FileStorage

    names = [
        "../../up.txt",
        "/etc/root.txt",
        "C:\\Users\\drive.txt",
        "a/.. /b",
        "NUL.txt",
        "..",
        "x\0y",
    ]
    files = [FileStorage(io.BytesIO(b"x"), name) for name in [*names, "up.txt"]]
    uploads.save(folder := tmp_path / "deep" / "down", files, ["1500000000000", "nan", "soon"], "")
    saved = {path for path in tmp_path.rglob("*") if path.is_file()}
    assert len(saved) == len(files) and all(folder in path.parents for path in saved)
    assert (folder / "up.txt").stat().st_mtime == 1_500_000_000 and (folder / "_NUL.txt") in saved


@pytest.mark.skipif(os.name == "nt", reason="on Windows the folder's own rights keep others out")
def test_only_its_user_can_read_the_key(app):
    assert stat.S_IMODE(Path(f"{app.database}.app.json").stat().st_mode) == 0o600


def test_a_port_that_is_taken_is_named(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} can't be used" in run("app", "--port", port, status=1).words
