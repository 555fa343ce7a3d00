"""The app's basics, quickly: its routes are called in this process, with no server or browser."""

import io
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from app_runner import eventually, words_of
from farm_files import Sheet

from crunchbench.app import jobs, server, uploads, workers
from crunchbench.app.instance import AppAddress
from crunchbench.app.session import Session

pytestmark = pytest.mark.quick

ADDRESS = AppAddress(27182, "secret")


def in_this_process(target, args):
    return SimpleNamespace(start=lambda: target(*args), join=lambda: None)


@pytest.fixture
def flask_app(db, monkeypatch):
    """The children's work runs in this process too, since each would import everything again."""
    monkeypatch.setattr(jobs.SPAWN_CONTEXT, "Process", in_this_process)
    monkeypatch.setattr(jobs, "init_child", lambda: None)
    monkeypatch.setattr(workers, "ProcessPoolExecutor", lambda *_: ThreadPoolExecutor(1))
    session = Session(db, records=False)
    flask_app = server.make(session, ADDRESS)
    flask_app.config["SERVER_NAME"] = f"localhost:{ADDRESS.port}"
    yield flask_app
    session.close()


@pytest.fixture
def user(flask_app):
    client = flask_app.test_client()
    client.environ_base["HTTP_AUTHORIZATION"] = ADDRESS.headers["Authorization"]
    return client


def test_an_added_file_gives_a_verdict_on_the_overview(user, db):
    sheet = Sheet(gpu="GTX 660").add(40, 1000, version="1.39").add(40, 800, version="1.52")
    upload = {"files": (io.BytesIO(sheet.text().encode()), "tasks.csv")}
    assert user.post("/add/files", data=upload).status_code == 200
    eventually(lambda: not user.get("/pulse").json["busy"])
    assert "80 new" in words_of(user.get("/pulse?live=outcome").json["live"]["outcome"])
    assert not uploads.folder_of(db.path).exists()

    eventually(lambda: user.get("/part/verdicts").status_code != 202)
    overview = words_of(user.get("/").text)
    assert "1.52" in overview and "25 % more work a day" in overview


def test_a_request_without_the_key_is_refused(flask_app, db):
    stranger = flask_app.test_client()
    refusals = [stranger.get("/"), stranger.get("/?key=guess"), stranger.post("/add/boinc")]
    for refusal in refusals:
        assert refusal.status_code == 403 and "Start crunchbench" in refusal.text
        assert ADDRESS.key not in refusal.text
    assert not db.path.exists()


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Origin": "http://other.example"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_a_request_from_another_site_is_refused_despite_the_key(user, headers):
    assert user.post("/job/dismiss").status_code == 200
    assert user.post("/job/dismiss", headers=headers).status_code == 403
