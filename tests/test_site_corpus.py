"""Real pages, and those of a real BOINC server with a known database behind it."""

import csv
import re

import pytest
from site_pages import found_in, tasks_in

from crunchbench.collector.dates import Calendar
from crunchbench.collector.observations import AppVersion, Card, Computer
from crunchbench.errors import UnreadableError

VALIDATIONS = {"0": "pending", "1": "valid", "4": "pending"}


@pytest.fixture(params=["1.4.2", "master"])
def server(corpus, request):
    return corpus / "lab" / "server" / request.param


@pytest.mark.slow(after=1)
@pytest.mark.parametrize("names", [0, 1])
def test_host_101_has_65_tasks_and_1_52_is_quicker_but_loses_a_third(server, names, run, query):
    assert "65 in all" in run("import", *server.glob(f"results_host101_names{names}_*")).words
    (found,) = (
        each
        for each in run("compare", "--format", "json").json["comparisons"]
        if "Sieve" in each["setup"]["app"]
    )
    assert (found["baseline"]["label"][:4], found["candidate"]["label"][:4]) == ("1.39", "1.52")
    assert found["speed_change"]["ratio"] == pytest.approx(1.25, abs=0.04)
    assert found["verdict"] == "unsure" and found["speedup"] < 1
    assert found["baseline"]["failed"] == 0 and found["candidate"]["failed"] >= 5
    assert "failed" in run("compare", "--app", "Prime Sieve (GPU)").words


def expected_outcome(row):
    if row["server_state"] != "5":
        return "unfinished", None
    if row["outcome"] in "16":
        return "success", VALIDATIONS.get(row["validate_state"], "invalid")
    return "error" if row["outcome"] == "3" and row["client_state"] != "6" else "aborted", None


def test_every_page_agrees_with_the_servers_database(server):
    with (server.parent / "TRUTH.csv").open(encoding="utf-8") as file:
        truth = {key: row for row in csv.DictReader(file) for key in (row["id"], row["name"])}
    files = [
        path
        for path in server.glob("*ml")
        if re.match(r"(de_|logged_out_)?(result|workunit)", path.name)
    ]
    tasks = [task for path in files for task in tasks_in(path)]
    assert len(tasks) > 290
    for task in tasks:
        row = truth[task.site_id or task.name]
        assert task.name in (None, row["name"]) and task.site_host == row["hostid"]
        assert (task.outcome, task.validation) == expected_outcome(row)
        assert task.finished_by == (float(row["received_time"]) or None)
        on_page = task.source == "site page"
        if not (
            on_page and task.outcome == "error" and server.name == "master"
        ):  # it shows no times for a failure
            assert (task.elapsed_s or 0) == pytest.approx(
                float(row["elapsed_time"]), abs=1 if on_page else 0.006
            )
            assert (task.cpu_s or 0) == pytest.approx(
                float(row["cpu_time"]), abs=1 if on_page else 0.006
            )
        assert (task.credit or 0) == float(row["granted_credit"])
        assert task.exit_code in (None, int(row["exit_status"]))
        if task.source != "site status" and 0 < int(row["app_version_id"]) < 99:
            assert (task.app, task.plan_class or "") == (row["app"], row["plan_class"])
            assert task.version == f"{int(row['app_version_num']) / 100:.2f}"
        elif task.source != "site status":
            assert task.version is None
        if on_page and row["stderr_out"]:
            assert task.stderr == row["stderr_out"].replace("&#194;&#176;", "°").strip()


def test_host_pages(server):
    for name in ("host101_public", "host101_owner", "de_host", "hosts_user"):
        found = found_in(server / f"{name}.html")
        cards = [
            (each.name, each.driver, each.memory_mb) for each in found if isinstance(each, Card)
        ]
        assert cards == [("NVIDIA GeForce RTX 3080", "535.86", 10240), (None, "535.86", None)]
        (computer,) = (each for each in found if isinstance(each, Computer))
        assert (computer.site_host, computer.cpu, computer.cpu_cores) == (
            "101",
            "AMD Ryzen 9 5950X 16-Core Processor",
            32,
        )
        assert not re.search("labhost|Tester", repr(found))
    cards = found_in(server / "host102.html", Card)
    assert [card.name.lower() for card in cards] == [
        "amd radeon rx 6800 xt",
        "intel(r) uhd graphics 630",
    ]
    for name in ("host_app_versions", "de_host_app_versions"):
        versions = found_in(server / f"{name}.html", AppVersion)
        assert [
            (each.version, each.plan_class, each.gflops, each.tasks_completed) for each in versions
        ] == [
            *(("1.39", "cuda102", 100, 15), ("1.52", "cuda118", 125, 15), ("1.05", None, 0.83, 15)),
            (None, None, 142.86, 15),
        ]


def test_refusals_are_named(server):
    for start, message in (
        ("error_", "error page"),
        ("login_", "login page"),
        ("project_down", "maintenance"),
    ):
        paths = list(server.glob(f"{start}*"))
        assert paths
        for path in paths:
            with pytest.raises(UnreadableError, match=message):
                found_in(path)


def test_the_2013_pages_give_their_expected_rows(corpus):
    def number(cell):
        return float(cell.replace(",", "")) if cell[0].isdigit() else None

    expected = (corpus / "web" / "EXPECTED.md").read_text(encoding="utf-8")
    lists = re.findall(r"(?s)### (results_\S+html).*?```\n(.*?)\n```", expected)
    assert len(lists) == 6
    for name, rows in lists:
        for task, line in zip(
            tasks_in(corpus / "web" / "pages_classic" / name), rows.split("\n"), strict=True
        ):
            row = line.split("\t")
            if "yoyo" in name:
                assert (task.site_id, task.elapsed_s, task.cpu_s, task.credit) == (
                    row[0],
                    None,
                    *map(number, row[8::2]),
                )
                assert task.validation == "valid" and task.name
                continue
            assert (task.site_id, task.name, task.site_host) == (row[0], row[1], row[3])
            assert [task.elapsed_s, task.cpu_s, task.credit] == list(map(number, row[7:10]))
            assert task.finished_by == (
                None if row[6] == "In progress" else Calendar().read(row[5])
            )
            assert (
                f"{task.app} v{task.version} ({task.plan_class})".removesuffix(" (None)") == row[10]
            )


@pytest.mark.parametrize(
    ("file", "facts"),
    [
        (
            "pages_classic/workunit_yoyo_2013",
            ("20936748", "904", "ecm", None, None, 17195.36, 134.37, "valid"),
        ),
        (
            "fragments/results_row_milkyway_2019",
            ("243747096", None, "Milkyway@home Separation", "1.46", 150.66, 13.84, None, "invalid"),
        ),
        (
            "fragments/einstein_task_row_tail_drupal",
            (
                None,
                None,
                "Gamma-ray pulsar binary search #1 on GPUs",
                None,
                2211,
                366,
                3465,
                "valid",
            ),
        ),
    ],
)
def test_single_rows(corpus, file, facts):
    (task,) = tasks_in(corpus / "web" / f"{file}.html")
    names = ("site_id", "site_host", "app", "version", "elapsed_s", "cpu_s", "credit", "validation")
    assert tuple(getattr(task, name) for name in names) == facts


def test_an_old_empty_list(corpus):
    assert found_in(corpus / "web" / "pages_classic" / "results_rosetta_2013_empty.html") == []
