"""Every command prints what is kept in tests/command_goldens. The farm is the simulated demo.

After a change that is meant, run this file with --rewrite-goldens, and read the diff.
"""

import json
import re
import shlex
import shutil
import sys
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import pytest
from boinc_lab.fake import FakeClient
from site_server import serving

from crunchbench.cli import COMMANDS

FOLDER = Path(__file__).with_name("command_goldens")

# Another processor or maths library may move the last digits.
DIGITS = 6

QUESTIONS = {
    "compare": "compare --host study",
    "compare-farm": "compare --host workshop",
    "compare-by-gpu": "compare --by gpu --host workshop",
    "compare-by-pcie": "compare --by pcie --host workshop",
    "compare-nothing": "compare --by driver --host study",
    "compare-pool": "compare --pool architecture --from 2015-04-01",
    "compare-split": "compare --split 2015-06-15 --host shed",
    "summary": "summary --host workshop",
    "timeline": "timeline",
    "explain": "explain",
    "status": "status --at 2015-06-25",
    "costs": "costs",
    "projects": "projects",
    "hosts": "hosts",
    "sql": 'sql "SELECT host, version, count(*) AS n FROM tasks GROUP BY ALL ORDER BY ALL"',
}


def rounded(value):
    if isinstance(value, dict):
        return {key: rounded(each) for key, each in value.items()}
    if isinstance(value, list):
        return [rounded(each) for each in value]
    return float(f"{value:.{DIGITS}g}") if isinstance(value, float) else value


@pytest.fixture
def check(request, tmp_path):
    def against_golden(name, text):
        if name.endswith(".json"):
            text = json.dumps(rounded(json.loads(text)), indent=1) + "\n"
        text = text.replace(str(tmp_path), "FOLDER")
        if request.config.getoption("--rewrite-goldens"):
            (FOLDER / name).write_bytes(text.encode())
        assert text == (FOLDER / name).read_text(encoding="utf-8")

    return against_golden


@pytest.fixture
def farm(example, db):
    db.path.parent.mkdir()
    shutil.copy(example.path, db.path)


@pytest.mark.parametrize("format", ["text", "json"])
class TestTextAndJson:
    @pytest.fixture
    def printed(self, check, format):
        return lambda name, ran: check(f"{name}.{format.replace('text', 'txt')}", ran.stdout)

    @pytest.mark.parametrize("name", QUESTIONS)
    @pytest.mark.quick
    def test_a_question(self, name, format, printed, run, example):
        printed(name, run(*shlex.split(QUESTIONS[name]), "--format", format, "--db", example.path))

    @pytest.mark.slow
    def test_demo(self, format, printed, run):
        printed("demo", run("demo", "--format", format))

    def test_import(self, format, printed, run, example):
        study = example.path.parent / "farm" / "study"
        printed("import", run("import", study, "--tz", "UTC", "--format", format))

    def test_imports(self, format, printed, run, farm):
        listed = run("imports", "--format", format)
        listed.stdout = re.sub(
            r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d(:\d\d)?", "2026-01-01 00:00", listed.stdout
        )
        printed("imports", listed)

    def test_note(self, format, printed, run, farm):
        note = ("note", "--host", "shed", "--from", "2015-06-20", "power=180W", "concurrency=4")
        printed("note", run(*note, "--format", format))
        printed("note-list", run("note", "--list", "--format", format))

    def test_fetch(self, format, printed, run, monkeypatch):
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        with serving() as site:
            address = f"{site.url}show_host_detail.php?hostid=7"
            printed("fetch", run("fetch", address, "--pause", 0, "--format", format))

    def test_probe(self, format, printed, run, nvidia, monkeypatch):
        monkeypatch.setattr("crunchbench.collector.hardware.probe._system", lambda: "Linux")
        monkeypatch.setattr(
            "crunchbench.collector.hardware.survey.sys", SimpleNamespace(platform="linux")
        )
        monkeypatch.setattr("os.cpu_count", lambda: 8)
        printed("probe", run("probe", "--host", "garage", "--format", format))

    @pytest.mark.slow(after=1)
    def test_tune(self, format, printed, boinc):
        client = boinc()
        printed("tune-plan", client.plain("--dry-run", "--format", format))
        printed("tune", client.plain("--yes", "--format", format))


@pytest.mark.parametrize("format", ["csv", "markdown", "bbcode"])
def test_the_other_formats(format, check, run, example):
    text = run("compare", "--host", "study", "--format", format, "--db", example.path).stdout
    check(f"compare.{format}", re.sub(r"(\.\d{4})\d+", r"\1", text))


def test_report(check, run, example, tmp_path, monkeypatch):
    # The report opens with today's status.
    the_farms_last_day = datetime(2015, 6, 29, 6, tzinfo=UTC)
    monkeypatch.setattr("time.time", the_farms_last_day.timestamp)
    run("report", "-o", "report.html", "--host", "shed", "--db", example.path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    body = page[page.index("<body>") :]
    check("report.html", re.sub(r'base64,[^"]+|Made on [\d-]+', "...", body))


def test_export(check, run, example, tmp_path):
    run("export", "tasks.csv", "--host", "study", "--until", "2015-06-30", "--db", example.path)
    lines = (tmp_path / "tasks.csv").read_text(encoding="utf-8").splitlines(keepends=True)
    check("export.csv", "".join(lines[::25]))


def test_watch(check, run):
    with FakeClient() as client:
        client.queue("a")
        check("watch.txt", run("watch", "--client", client.address, "--for", "0.2s").stdout)


def test_programs(check, run):
    check("programs.txt", run("programs").stdout)


def test_the_plan_of_a_benchmark(check, run, write):
    write("input/data.txt", "1 2 3")
    sides = ("--program", sys.executable, "--args", "old.py", "--args", "new.py")
    plan = run("bench", *sides, "--folder", "input", "--dry-run").words
    plan = plan.replace(sys.executable, "python").replace(Path(sys.executable).name, "python")
    check("bench.txt", plan + "\n")


def test_every_command_has_a_golden_result():
    # The app prints only its address, which tests/test_app.py checks.
    assert set(COMMANDS) - {"app"} <= {path.stem for path in FOLDER.iterdir()}
