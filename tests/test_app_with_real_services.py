"""The app with the real BOINC client, a real network between two computers, and a real keyring."""

import pytest
from app_runner import App, eventually
from boinc_lab import APP, HOST, PASSWORD, Lab
from boinc_lab.fake import FakeClient
from bs4 import BeautifulSoup
from private_desktop import gnome_keyring, session_bus
from private_network import two_computers
from test_tune_real_client import set_up

from crunchbench.collector.client import rpc
from crunchbench.collector.watch.client_list import LOCAL, ClientEntry, ClientList

pytestmark = pytest.mark.real_client


@pytest.fixture
def no_local_client(db):
    """Or the app would look for one on the usual port of whatever computer runs the tests."""
    ClientList(db.path).remove(ClientEntry(LOCAL))


def on_the_usual_port(lab):
    lab.port, lab.rpc = rpc.PORT, rpc.RpcClient("127.0.0.1", rpc.PORT, PASSWORD)
    return lab


def test_a_first_start_reads_the_past_and_records_from_then_on(tmp_path, query):
    with two_computers() as (here, _), here.entered():
        lab = on_the_usual_port(Lab(tmp_path / "boinc", gpus=2))
        with lab:
            lab.wait_until_finished(earlier := lab.queue(2, seconds=1))
            with App(tmp_path, boinc=lab.folder) as app:
                eventually(lambda: app.live("recording") == "Recording")
                assert app.when_idle() == app.live("unread") == ""
                lab.wait_until_finished(later := lab.queue(2, "1.57", seconds=5))
                eventually(lambda: "Running 0 tasks 2 0" in app.live("clients"))
    tasks = query("SELECT name, host, version, outcome FROM tasks ORDER BY name")
    assert [tuple(each.values()) for each in tasks] == [
        (name, HOST, "1.57" if name in later else "1.52", "success") for name in earlier + later
    ]


def test_a_client_across_a_network_takes_only_the_right_password(tmp_path, write, query):
    with two_computers() as (here, there), there.entered():
        lab = on_the_usual_port(Lab(tmp_path / "boinc", gpus=1))
        (lab.folder / "remote_hosts.cfg").write_text(f"{here.address}\n")
        with lab, here.entered(), App(tmp_path) as app:
            client = {"address": there.address, "host": "garage"}
            for password, cause in (
                ("wrong-one", "refused the password"),
                ("", "needs a password"),
            ):
                refusal = app.post("/clients/add", 400, **client, password=password)["problem"]
                assert cause in refusal and "wrong-one" not in refusal
            app.post("/clients/add", **client, password_file=write("password.txt", PASSWORD))
            eventually(lambda: "Running 0 tasks" in app.live("clients"))
            with there.entered():
                lab.wait_until_finished(names := lab.queue(1, seconds=5))
            eventually(lambda: "Running 0 tasks 1 0" in app.live("clients"))
    assert query("SELECT name, host, outcome FROM tasks") == [
        {"name": names[0], "host": "garage", "outcome": "success"}
    ]


def test_a_password_is_kept_in_the_keyring_until_its_client_is_removed(tmp_path, no_local_client):
    password = "pässword of the garage"
    with (
        session_bus(tmp_path) as bus,
        gnome_keyring(tmp_path / "keyring", bus) as kept,
        FakeClient(password=password) as client,
    ):
        with App(tmp_path, desktop=bus) as app:
            app.post("/notifications")
            app.post("/clients/add", 400, address=client.address, password="wrong-one")
            assert kept() == []
            app.post("/clients/add", address=client.address, password=password)
            assert kept() == [password.encode()]
        files = [path for path in tmp_path.rglob("*") if path.is_file()]
        assert not any(b"of the garage" in path.read_bytes() for path in files)
        with App(tmp_path, desktop=bus) as app:
            eventually(lambda: "Running 0 tasks" in app.live("clients"))
            assert "refused" not in app.live("clients")
            app.post("/clients/remove", address=client.address)
            assert kept() == []


def test_tune_on_a_second_client_is_put_back_after_boinc_was_down(tmp_path, no_local_client):
    with Lab(tmp_path / "boinc", gpus=1) as lab, FakeClient() as other, App(tmp_path) as app:
        lab.queue(8, "1.57", 20)
        before = set_up(lab)
        for client in (other, lab):
            app.post("/clients/add", address=client.address)
        source = BeautifulSoup(app.get("/tune").text, "lxml").select_one("[data-part*=gpu-apps]")
        form = eventually(lambda: app.get(source["data-part"]).text)
        offered = BeautifulSoup(form, "lxml").select("[name=client] option")
        assert {each["value"] for each in offered} == {other.address, lab.address}

        app.post("/tune/plan", app=APP, tasks=[2, 3], client=lab.address)
        eventually(lambda: "Asking BOINC" not in app.live("trial"))
        assert str(lab.app_config) in app.live("trial")
        app.post("/tune/start")
        eventually(lambda: set_up(lab)[1] != before[1])
        lab.stop()
        app.post("/tune/stop")
        app.when_idle()
        assert "Put my set-up back" in app.live("trial") and "run Tune" not in app.live("trial")
        assert "Put my set-up back" in app.live("activity")
        refusal = app.post("/tune/restore", 400)["problem"]
        assert "not back yet" in refusal and "--restore" not in refusal

        lab.start()
        app.post("/tune/restore")
        assert set_up(lab) == before and app.live("activity") == ""
        assert "your set-up is back" in app.live("trial")
