"""The manual's examples and the notebooks run, and nothing is undocumented."""

import re
import shlex
import shutil
from pathlib import Path

import click
import nbformat
import pytest
from nbclient import NotebookClient

import crunchbench
from crunchbench import data
from crunchbench.cli import COMMANDS, cli

ROOT = Path(__file__).parents[1]
PAGES = {
    path.name: path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
}


def blocks(language):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.M | re.S)
    return [
        pytest.param(text, id=f"{page}-{at}")
        for page in PAGES
        for at, text in enumerate(pattern.findall(PAGES[page]))
    ]


@pytest.mark.parametrize("block", blocks("console"))
def test_a_console_example_prints_what_it_shows(block, example, db, run):
    db.path.parent.mkdir()
    shutil.copy(example.path, db.path)
    for part in re.split(r"^\$ crunchbench ", block, flags=re.M)[1:]:
        command, _, shown = part.partition("\n")
        printed = run(*shlex.split(command)).words
        for passage in shown.split("...\n"):
            assert " ".join(passage.split()) in printed


@pytest.mark.slow
@pytest.mark.parametrize("block", blocks("python"))
def test_a_python_example_runs(block):
    exec(block, names := {})
    assert len(names) > 1


def test_every_other_example_uses_real_options():
    helps = [cli.get_command(None, name).epilog for name in COMMANDS]
    lines = re.findall(
        r"^ *(?:crunchbench|python run\.py) (?!test)([a-z].*?)(?:  .*)?$",
        "\n".join([*PAGES.values(), *helps]),
        re.M,
    )
    assert len(lines) > 40
    for line in lines:
        name, *words = line.split()
        if name in COMMANDS:
            options = {
                option
                for each in cli.get_command(click.Context(cli), name).params
                for option in (*each.opts, *each.secondary_opts)
            }
            assert {word for word in words if word.startswith("--")} <= options | {"--help"}, line


def test_every_command_column_and_app_is_documented(db):
    assert not [name for name in COMMANDS if f"`{name}" not in PAGES["commands.md"]]
    columns = [row[0] for view in ("tasks", "gpus") for row in db.rows(f"DESCRIBE {view}")[1]]
    assert not [name for name in columns if f"`{name}`" not in PAGES["tables.md"]]
    for app in data.rules("stderr_apps").values():
        assert re.search(
            rf"\| {re.escape(app['name'])} \| {app['checked']}", PAGES["formats.md"]
        ), app["name"]


def test_every_method_and_result_type_is_documented():
    methods = [name for name in vars(crunchbench.Database) if not name.startswith("_")]
    parts_of_results = {"Change", "Spread", "Database", "example", "seconds", "__version__"}
    names = {*methods, *crunchbench.__all__} - parts_of_results
    assert not [name for name in names if f"`{name}" not in PAGES["python.md"]]


def test_the_map_names_real_files():
    named = re.findall(
        r"`((?:crunchbench|collector|analysis|data|tests)/[a-z_/.]*)`", PAGES["contributing.md"]
    )
    assert len(named) > 20 and not [name for name in named if not (ROOT / name).exists()]


def test_links_to_a_section_find_its_heading():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", PAGES[page], re.M)
        return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}

    links = [
        (Path(other).name or page, anchor)
        for page, text in PAGES.items()
        for other, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)", text)
    ]
    assert len(links) > 20
    assert not [(page, anchor) for page, anchor in links if anchor not in anchors(page)]


def test_links_lead_somewhere():
    for page, text in PAGES.items():
        for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", text):
            assert (
                (ROOT if page in ("README.md", "CHANGELOG.md") else ROOT / "docs") / link
            ).exists(), f"{page}: {link}"


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs_and_shows_its_results(path):
    notebook = NotebookClient(nbformat.read(path, as_version=4), timeout=300).execute()
    shown = {
        kind
        for cell in notebook.cells
        for output in cell.get("outputs", [])
        for kind in output.get("data", {})
    }
    assert "text/html" in shown and (
        "image/png" in shown or "chart" not in path.read_text(encoding="utf-8")
    )
