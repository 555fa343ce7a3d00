"""Starting at login, the log, and being stopped. What only Windows does is in test_on_windows.py."""

import configparser
import plistlib
import re
import signal
import subprocess
import sys
import threading
import time

import pytest

from crunchbench import CrunchbenchError
from crunchbench.desktop import log_file, login, session_end, tray

AWKWARD = ["app", "--db", 'my "BOINC" $HOME `id` 100%f\\Jürgen.duckdb']


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    monkeypatch.setattr(sys, "platform", "linux")
    return tmp_path


def command_of(desktop_file):
    """As the Desktop Entry Specification says to read Exec."""
    entry = configparser.ConfigParser(interpolation=None)
    entry.read(desktop_file, encoding="utf-8")
    line = entry["Desktop Entry"]["Exec"].replace("\\\\", "\\")
    quoted = re.findall(r'"((?:[^"\\$`]|\\.)*)"', line)
    return [re.sub(r"\\(.)", r"\1", each).replace("%%", "%") for each in quoted]


def test_on_linux_an_autostart_entry_holds_the_arguments_as_given(home):
    entry = home / ".config/autostart/crunchbench.desktop"
    assert not login.is_on()
    login.turn_on(AWKWARD)
    assert login.is_on()
    assert command_of(entry) == [sys.executable, "-P", "-m", "crunchbench", *AWKWARD]
    login.turn_off()
    login.turn_off()
    assert not login.is_on() and not entry.exists()


@pytest.mark.parametrize("mark", ["Hidden=true", "X-GNOME-Autostart-enabled=false"])
def test_the_desktops_own_switch_is_heeded(home, monkeypatch, mark):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "settings"))
    login.turn_on(["app"])
    with (home / "settings/autostart/crunchbench.desktop").open("a") as entry:
        entry.write(f"{mark}\n")
    assert not login.is_on()
    login.turn_on(["app"])
    assert login.is_on()


def test_on_macos_a_launch_agent_holds_the_arguments_as_given(home, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    login.turn_on(AWKWARD)
    job = plistlib.loads((home / "Library/LaunchAgents/crunchbench.plist").read_bytes())
    assert job["RunAtLoad"] and job["ProgramArguments"][-4:] == ["crunchbench", *AWKWARD]
    assert login.is_on()
    login.turn_off()
    assert not login.is_on()


def test_an_entry_that_cannot_be_made_is_explained(home):
    with pytest.raises(CrunchbenchError, match="control characters"):
        login.turn_on(["app", "--db", "one\nExec=two"])
    (home / ".config").write_text("a file")
    with pytest.raises(CrunchbenchError, match="Can't change what starts at login"):
        login.turn_on(["app"])


def python(script):
    preamble = (
        "import logging, sys, threading, pathlib\n"
        "from crunchbench.desktop import log_file\n"
        "log_file.start(pathlib.Path('logs'))\n"
    )
    return subprocess.run([sys.executable, "-c", preamble + script], capture_output=True, text=True)


def test_uncaught_errors_of_any_thread_reach_the_log_and_the_console(tmp_path):
    ran = python(
        "log_file.start(pathlib.Path('logs'))\n"
        "thread = threading.Thread(target=lambda: 1 / 0); thread.start(); thread.join()\n"
        "{}['J\\xfcrgen']"
    )
    log = (tmp_path / "logs" / log_file.NAME).read_text(encoding="utf-8")
    assert log.count("ZeroDivisionError") == log.count("KeyError: 'Jürgen'") == 1
    assert "ZeroDivisionError" in ran.stderr and "KeyError" in ran.stderr


def test_the_log_stands_in_for_a_missing_console(tmp_path):
    python(
        "import click; sys.stderr = log_file.LogStream()\n"
        "click.echo('Error: 100%s wrong', err=True); print('in', 'parts', file=sys.stderr); 1 / 0"
    )
    log = (tmp_path / "logs" / log_file.NAME).read_text(encoding="utf-8")
    assert "Error: 100%s wrong\n" in log and "in parts\n" in log
    assert log.count("ZeroDivisionError") == 1


def test_the_log_is_bounded_and_keeps_the_latest(tmp_path):
    python(
        "for n in range(50): logging.getLogger('crunchbench.app').info('%d %s', n, 'x' * 99_000)"
    )
    logs = sorted((tmp_path / "logs").iterdir())
    assert len(logs) == 3 and all(each.stat().st_size <= 1_000_000 for each in logs)
    assert "INFO 49 x" in logs[0].read_text()


def test_a_log_that_cannot_be_written_stops_nothing(tmp_path):
    (tmp_path / "logs").write_text("a file")
    ran = python(
        "sys.stderr = log_file.LogStream(); print('lost', file=sys.stderr); print('went on')"
    )
    assert (ran.returncode, ran.stdout) == (0, "went on\n")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_app(number, monkeypatch):
    monkeypatch.setattr(session_end, "_holds", [])
    stop = threading.Event()

    def interrupt(*_):
        time.sleep(0.25)  # or the signal could land inside Thread.start, which doesn't survive it
        signal.raise_signal(number)

    monkeypatch.setattr(tray, "_show_icon", interrupt)
    tray.wait(lambda: None, stop, threading.Event())
    assert stop.is_set()


def test_the_end_of_a_session_waits_for_the_work_but_not_for_ever(monkeypatch):
    monkeypatch.setattr(session_end, "_holds", [])
    stopped = threading.Event()
    session_end.hold(threading.Timer(0.1, stopped.set).start, stopped)
    session_end.stop_and_wait()
    assert stopped.is_set()

    monkeypatch.setattr(session_end, "LONGEST_HOLD_S", 0.1)
    asked = []
    session_end.hold(lambda: asked.append(time.monotonic()), threading.Event())
    session_end.stop_and_wait()
    assert len(asked) == 1


def test_a_cancelled_shutdown_stops_an_experiment_but_not_the_app(monkeypatch):
    monkeypatch.setattr(session_end, "_holds", [])
    monkeypatch.setattr(session_end, "has_begun", threading.Event())
    app, experiment = threading.Event(), threading.Event()
    session_end.hold(app.set, app)
    session_end.hold(experiment.set, experiment, needs_boinc=True)
    session_end.on_proposed()
    assert experiment.is_set() and session_end.has_begun.is_set()
    session_end.on_decided(is_ending=False)
    assert not app.is_set() and not session_end.has_begun.is_set()

    session_end.on_proposed()
    session_end.on_decided(is_ending=True)
    assert app.is_set()
