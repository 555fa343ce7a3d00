"""Fixtures for every test. In CI a skip is a failure."""

import json
import os
import shutil
import sys
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pytest
from boinc_lab.releases import RELEASES
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

import crunchbench
from crunchbench.cli import cli
from crunchbench.collector.store import database

pytest_plugins = ["browsing", "made_up_hardware", "tuned_client"]

collect_ignore = [] if sys.platform == "win32" else ["test_on_windows.py"]

CORPUS = Path(__file__).parents[2] / "shared" / "corpus"

# A test that fills a database takes most of a second. So the quick tests have only the first so many
# of each file, and those that are marked `quick`. Name a file, or use -k, to run the rest.
QUICK_DATABASE_TESTS = 1

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ["TZ"] = "UTC"
os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"  # never the user's own
if hasattr(time, "tzset"):
    time.tzset()


def uses_a_database(test):
    return bool({"db", "run"} & {*test.fixturenames})


def pytest_report_header(config):
    if not config.getoption("--slow"):
        return "The slow tests are left out. Add --slow to run them too."
    return None


def pytest_collection_modifyitems(config, items):
    if config.getoption("--slow"):
        return
    is_everything = not (config.option.file_or_dir or config.option.keyword)
    cases_so_far, with_a_database, quick = Counter(), Counter(), []
    for item in items:
        if any(map(item.get_closest_marker, ("real_client", "browser", "wine"))):
            item.add_marker(pytest.mark.skip(reason="it needs --slow, and BOINC, Chromium or Wine"))
            quick.append(item)
            continue
        if is_everything and uses_a_database(item) and not item.get_closest_marker("quick"):
            with_a_database[item.path] += 1
            if with_a_database[item.path] > QUICK_DATABASE_TESTS:
                continue
        cases_so_far[item.path, item.originalname] += 1
        slow = item.get_closest_marker("slow")
        if slow and cases_so_far[item.path, item.originalname] > slow.kwargs.get("after", 0):
            continue
        quick.append(item)
    items[:] = quick


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="run every test, as CI does")
    parser.addoption(
        "--rewrite-goldens", action="store_true", help="write today's results to the golden files"
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CRUNCHBENCH_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"Nothing may be skipped in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    path = tmp_path_factory.mktemp("template") / "empty.duckdb"
    with database.writing(path):
        return path


@pytest.fixture(autouse=True)
def from_a_template(request, tmp_path, monkeypatch):
    """The quick tests copy their database, which saves a third of an import. --slow creates each."""
    if request.config.getoption("--slow") or not uses_a_database(request):
        return
    create, template = database._create, request.getfixturevalue("empty_database")

    def copy(path):
        if path != tmp_path / "db" / "test.duckdb":
            return create(path)
        path.parent.mkdir(0o700, exist_ok=True)
        return bool(shutil.copy(template, path))

    monkeypatch.setattr(database, "_create", copy)


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """No test touches the user's own database, BOINC or working folder."""
    monkeypatch.setenv("CRUNCHBENCH_DB", str(tmp_path / "db" / "test.duckdb"))
    monkeypatch.setenv("BOINC_DATA_DIR", str(tmp_path / "no-boinc"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def corpus():
    if not CORPUS.is_dir():
        pytest.skip("the corpus of real files is not beside this checkout")
    return CORPUS


@pytest.fixture(params=RELEASES)
def release(request):
    """Each release of the real BOINC client in turn."""
    return request.param


@pytest.fixture
def db():
    return crunchbench.Database()


@pytest.fixture(scope="session")
def example():
    return crunchbench.example()


@dataclass
class Ran:
    status: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def words(self):
        """All output, with the line wrapping undone."""
        return " ".join(f"{self.stdout} {self.stderr}".split())


@pytest.fixture
def run():
    """Run a command in this process, and check its exit status."""

    def invoke(*arguments, status=0, input=None):
        result = CliRunner().invoke(
            cli, list(map(str, arguments)), input=input, catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        return Ran(result.exit_code, result.stdout, result.stderr)

    return invoke


@pytest.fixture
def query(db):
    """A query's rows as dicts."""

    def rows(text):
        columns, values = db.rows(text)
        return [dict(zip(columns, row, strict=True)) for row in values]

    return rows


@pytest.fixture
def write(tmp_path):
    def file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return file
