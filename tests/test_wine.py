"""The installer and the zip, built once and used as a volunteer would, under Wine."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import requests
from app_runner import words_of
from windows.wine import PATIENCE_S, Wine, eventually

import crunchbench
from crunchbench.data.example import write_farm

pytestmark = [pytest.mark.wine, pytest.mark.xdist_group("wine")]

CHECKOUT = Path(__file__).parents[1]
RUN_KEY = r"Software\Microsoft\Windows\CurrentVersion\Run"
APPS_KEY = r"Software\Microsoft\Windows\CurrentVersion\Uninstall\crunchbench"

# The store, the readers and the commands, as far as they meet files, clocks and the console.
ON_WINDOWS = [
    *("on_windows", "store", "sharing_the_file", "upgrade"),
    *("reader_goldens", "archives", "dates"),
    *("command_goldens", "tune_files", "desktop"),
]
# The other commands' golden results name paths, which Windows writes differently.
COMMANDS = (
    "a_question test_import test_note test_fetch other_formats test_report test_export test_watch"
)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """CRUNCHBENCH_BUILT may name the --out of an earlier build, to spare this one."""
    tools = ("wine", "Xvfb", "makensis", "micromamba")
    if missing := [tool for tool in tools if not shutil.which(tool)]:
        pytest.skip(f"it needs {', '.join(missing)}")
    if earlier := os.environ.get("CRUNCHBENCH_BUILT"):
        yield Path(earlier)
        return
    out = tmp_path_factory.mktemp("built")
    build = [sys.executable, CHECKOUT / "packaging/build.py", "--quick", "--out", out]
    subprocess.run(build, check=True)
    yield out
    shutil.rmtree(out)


@pytest.fixture(scope="module")
def wine(built, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wine")
    computer = Wine(folder)
    yield computer
    computer.close()
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def portable(built, wine):
    """The zip, unpacked where a path needs quotes and is not ASCII."""
    downloads = wine.drive / "Jürgen's files [new]"
    with zipfile.ZipFile(next(built.glob("*-portable.zip"))) as archive:
        archive.extractall(downloads)
    return downloads / "crunchbench"


@pytest.fixture(scope="module")
def python(portable, wine):
    """The zip's Python, with what the tests need."""
    sys.path.insert(0, str(CHECKOUT / "packaging"))
    import bundle

    tools = ["pytest", "hypothesis", "odfpy", "openpyxl"]
    bundle.install(portable / "python" / "tools", *tools)
    with (portable / "python" / f"{bundle.LIBRARY}._pth").open("a") as search_path:
        search_path.write("tools\n")
    return wine.named(portable / "python" / "python.exe")


def test_every_bundled_library_has_its_licence(portable):
    listed = (portable / "licences/_index.txt").read_text(encoding="utf-8")
    wheels = (portable / "python/Lib/site-packages").glob("*.dist-info")
    assert len(listed.splitlines()) > len(list(wheels))
    for name, words in [("python", "PYTHON SOFTWARE"), ("pystray", "LESSER"), ("NSIS", "Nullsoft")]:
        assert words in (portable / f"licences/{name}.txt").read_text(errors="replace")


def test_the_store_the_readers_and_the_commands_pass_on_windows(wine, python):
    files = [f"tests/test_{name}.py" for name in ON_WINDOWS]
    assert "Freigabe" in wine.run(python, "-c", "import ctypes; print(ctypes.FormatError(32))")
    # Each database costs over a second here, so the property tests are left to Linux.
    options = ["-q", "--tb=short", "-p", "no:cacheprovider", "-m", "not hypothesis"]
    options += ["-k", " or ".join(["not test_command_goldens", *COMMANDS.split()])]
    wine.run(
        python, "-B", "-m", "pytest", *options, *files, cwd=CHECKOUT, patience_s=5 * PATIENCE_S
    )


def test_bench_runs_on_windows_and_a_kill_leaves_nothing(wine, python):
    options = ["-q", "--tb=short", "-p", "no:cacheprovider", "--slow"]
    wine.run(python, "-B", "-m", "pytest", *options, "tests/test_bench.py", cwd=CHECKOUT)


def at_work(wine, python, kind, folder):
    folder.mkdir()
    programs = wine.named(CHECKOUT / "tests/windows/programs.py")
    process = wine.start(python, "-B", programs, kind, wine.named(folder), stdin=subprocess.PIPE)
    said = []
    while (line := process.stdout.readline()).strip() != "ready":
        assert line, "".join(said)
        said.append(line)
    return process


def what_tune_left(folder):
    left = [*folder.rglob("app_config.xml"), *folder.glob("crunchbench_tune.json")]
    return sorted(file.name for file in left), float((folder / "share").read_text())


def test_closing_the_console_of_tune_puts_the_setup_back(wine, python, tmp_path):
    tune = at_work(wine, python, "tune", tmp_path / "boinc")
    files, share = what_tune_left(tmp_path / "boinc")
    assert files == ["app_config.xml", "crunchbench_tune.json"] and share < 1
    tune.communicate("close\n", timeout=PATIENCE_S)
    assert what_tune_left(tmp_path / "boinc") == ([], 1)


def test_logging_off_waits_for_tune_and_for_the_app(wine, python, tmp_path):
    running = [at_work(wine, python, kind, tmp_path / kind) for kind in ("tune", "tray")]
    try:
        assert wine.log_off()
        for each in running:
            each.wait(PATIENCE_S)
    finally:
        wine.log_in()
    assert what_tune_left(tmp_path / "tune") == ([], 1)
    assert (tmp_path / "tray/cleared up").exists()


def test_a_command_with_no_console_leaves_its_failure_in_the_log(wine, portable):
    watch = ["-m", "crunchbench", "watch", "--password-file", "missing.txt"]
    assert wine.click(portable / "python/pythonw.exe", *watch) == 1
    log = (wine.local_app_data / "crunchbench/crunchbench.log").read_text(encoding="utf-8")
    assert "Error: Can't read the password file missing.txt" in log


def message_on_starting(wine, python, launcher, *arguments):
    clicked = wine.start("start", "/wait", wine.named(launcher), *arguments)
    text = wine.run(
        python, "-B", wine.named(CHECKOUT / "tests/windows/programs.py"), "message", "."
    )
    clicked.wait(PATIENCE_S)
    return text


def test_a_failure_to_start_shows_a_message(wine, python, portable):
    launcher = portable / "crunchbench-app.exe"
    text = message_on_starting(wine, python, launcher, "app", "--port", "many")
    assert "Invalid value for" in text and "crunchbench.log" in text
    # As when it is opened from inside the zip.
    alone = shutil.copy(launcher, wine.drive)
    assert "unpack all of it first" in message_on_starting(wine, python, alone)


def address_of_app(data):
    return eventually(lambda: [each.read_bytes() for each in data.glob("*.app.json")])[0]


def verdict_of_app(data):
    address = json.loads(address_of_app(data))
    root = f"http://127.0.0.1:{address['port']}"
    with requests.Session() as browser:
        browser.trust_env = False
        browser.headers["Authorization"] = f"Bearer {address['key']}"

        def answer():
            response = browser.get(f"{root}/part/verdicts")
            return response.status_code != 202 and [response]

        [response] = eventually(answer)
    assert response.status_code == 200, response.text
    return words_of(response.text)


def test_install_see_the_verdict_upgrade_and_uninstall(built, wine):
    boinc = wine.drive / "ProgramData/BOINC"
    example = wine.drive / "example"
    write_farm(example)
    shutil.copytree(example / "study", boinc)
    installer = next(built.glob("*-setup.exe"))
    program = wine.local_app_data / "Programs/crunchbench"
    data = wine.local_app_data / "crunchbench"
    at_login = f'"{wine.named(program)}\\crunchbench-app.exe" app --no-browser'

    assert wine.click(installer, "/S", "/LOGIN") == 0
    assert (wine.start_menu / "crunchbench.lnk").exists()
    assert "uninstall.exe" in wine.registry(APPS_KEY)
    assert at_login in wine.registry(RUN_KEY)

    # Nothing is typed: logging in starts the app, which finds BOINC.
    wine.log_in()
    assert "on your GTX 660" in (verdict := verdict_of_app(data))
    assert "25 % more work a day" in verdict
    commands = wine.named(program / "crunchbench.cmd")
    assert "Yes: on your GTX 660" in wine.run("cmd", "/c", commands, "compare")

    # A file that only the earlier release had must go, and the user's own must stay.
    (program / "python/old.py").touch()
    with (program / "installed-files.txt").open("ab") as listed:
        listed.write(b"python\\old.py\r\n")
    (program / "python/my notes.txt").touch()
    shutil.rmtree(boinc)
    before = address_of_app(data)
    assert wine.click(installer, "/S") == 0
    assert not (program / "python/old.py").exists()
    assert at_login in wine.registry(RUN_KEY)
    assert address_of_app(data) != before
    assert "25 % more work a day" in verdict_of_app(data)

    # It runs from a copy of itself, which the first does not wait for.
    wine.click(program / "uninstall.exe", "/S")
    eventually(lambda: "uninstall.exe" not in wine.registry(APPS_KEY))
    assert sorted(program.rglob("*")) == [program / "python", program / "python/my notes.txt"]
    assert not (wine.start_menu / "crunchbench.lnk").exists()
    assert "crunchbench" not in wine.registry(RUN_KEY)
    kept = crunchbench.Database(data / "crunchbench.duckdb")
    assert "25 % more work a day" in " ".join(kept.compare().render().split())
