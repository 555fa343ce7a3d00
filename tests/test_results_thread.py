"""A results thread: a folder for each host, a sheet of their setups, and one ranking. Simulated."""

import os
import random

import pytest
import site_pages as pages
from app_runner import App, words_of
from farm_files import Sheet

from crunchbench import Database
from crunchbench.collector.derive.identities.listed_hosts import name_key
from crunchbench.collector.observations import ListedHost, Problem, Summary
from crunchbench.collector.readers.tables import delimited, headings

LOG = "job_log_einstein.phys.uwm.edu.txt"
HOSTS = """Host,Card,Link,Concurrency,Watts,Price
Ann's PC,GTX 660,3x16,2,120,100
BOB,GTX 750 Ti,2x4,1,50,150
"""
POSTED = """User,App,GPU,Version,Concurrency,n,Mean,SD,Watts,Price
ann,BRP7,RTX 4070,0.19,2,120,700,15,150,$550
bob,BRP7,RTX 5070 Ti,0.19,3,85,720,14,260 W,$800
cy,BRP7,RX 7800 XT,0.19,2,60,760,20,210,$380
di,BRP7,RTX 3060,0.19,1,60,790,12,,
"""
BEST = {"work": "RTX 5070 Ti", "kwh": "RTX 4070", "price": "Radeon RX 7800 XT"}


def said(result):
    return " ".join(str(result).split())


def job_log(seed, seconds, at_a_time, start=pages.START):
    draw = random.Random(seed)
    return "".join(
        f"{start + round(number * seconds / at_a_time)} ue 1 ct 9 fe 590000000000000 "
        f"nm PM0007_0{seed}6D1_{number}_1 et {seconds * draw.uniform(0.99, 1):.2f} es 0\n"
        for number in range(30)
    )


@pytest.fixture
def thread(write):
    write(f"thread/anns-pc/{LOG}", job_log(1, 7200, 2))
    write(f"thread/bob/logs/{LOG}", job_log(2, 5400, 1))
    return write("thread/hosts.csv", HOSTS).parent


def setups(db):
    return db.rows(
        """SELECT host, gpu, pcie_width, concurrency, round(sum(energy_wh * concurrency * 3600)
            / sum(elapsed_s)), count(*) FROM tasks GROUP BY ALL ORDER BY ALL"""
    )[1]


AS_LISTED = [("anns-pc", "GTX 660", 16, 2, 120, 30), ("bob", "GTX 750 Ti", 4, 1, 50, 30)]


@pytest.mark.parametrize(
    "imports",
    [
        [["."]],
        [["hosts.csv"], ["anns-pc"], ["bob"]],
        [["anns-pc", "bob"], ["hosts.csv"]],
        [["anns-pc"], ["bob"], ["hosts.csv"]],
    ],
    ids=["at once", "sheet first", "folders first", "one by one"],
)
def test_folders_and_their_sheet_in_any_order(db, thread, imports):
    for paths in imports:
        report = db.import_files(*(thread / each for each in paths))
    assert setups(db) == AS_LISTED and not any("no computer" in x for x in report.advice)
    assert [each.host for each in db.hosts()] == ["anns-pc", "bob"]
    ranking = db.compare("gpu", rank="kwh").ranking
    assert [(each.gpu, round(each.tasks_per_kwh, 1), each.price) for each in ranking] == [
        ("GTX 750 Ti", 13.4, 150),
        ("GTX 660", 8.4, 100),
    ]


def test_saved_pages_and_pastes_belong_to_their_folder(db, write):
    jobs = [pages.Job(number) for number in range(100, 110)]
    write("thread/Zoë/tasks.html", pages.classic_list(jobs))
    rows = (
        f"{job.id + 500}\t9{job.id}\t{pages.stamp(job.reported - 3000)}\t{pages.stamp(job.reported)}"
        f"\t{job.status}\t900.00\t10.00\t3,465.00\tSieve (GPU) v1.52 (cuda55)\n"
        for job in jobs
    )
    write("thread/cy/paste.txt", "".join(rows))
    sheet = write("thread/list.txt", "User\tGPU\tAt a time\nzoe\tGTX 660\t2\nCy \tGTX 960\t1\n")
    db.import_files(sheet.parent)
    assert [row[:2] + row[3:4] for row in setups(db)] == [
        ("Zoë", "GTX 660", 2),
        ("cy", "GTX 960", 1),
    ]


def test_folders_of_one_computers_logs_stay_one_computer(db, write):
    write(f"old/2025/{LOG}", job_log(1, 7200, 1))
    later = write(f"old/2026/{LOG}", job_log(2, 7200, 1, pages.START + 30 * 7200))
    db.import_files(later.parents[1])
    assert [each.tasks for each in db.hosts()] == [60]


def test_a_corrected_sheet_supersedes_the_old_one(db, thread, write):
    sheet = write("thread/hosts.csv", HOSTS.replace("BOB", "Bobb") + "eve,GTX 580,,,,\n")
    first = db.import_files(thread)
    assert (
        "hosts.csv, line 3: no computer is called 'Bobb', so its row is not used. Is it bob?"
        in first.advice
    )
    write("thread/hosts.csv", HOSTS)
    second = db.import_files(sheet)
    assert setups(db) == AS_LISTED and second.supersedes == [first.number]
    assert db.rows("SELECT count(*) FROM seen_listed_hosts")[1] == [(2,)]

    again = write("hosts, corrected.csv", "Host,Card,Concurrency\nbob,GTX 950,1\n")
    os.utime(again, (sheet.stat().st_mtime + 1,) * 2)
    third = db.import_files(again)
    assert setups(db) == [AS_LISTED[0], ("bob", "GTX 950", None, 1, None, 30)]
    db.undo_import(third.number)
    db.rename_host("bob", "shed")
    assert setups(db) == [AS_LISTED[0], ("shed", *AS_LISTED[1][1:])]


def test_names_are_matched_as_people_type_them():
    assert len({*map(name_key, ["Zoë's PC", "zoes-pc", "ZOES_PC", " Zoe’s  pc "])}) == 1
    assert name_key("rig 1") != name_key("rig 2") and name_key("...") != name_key("---")


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Computer;Grafikkarte;Watt;Preis\nann;RTX 4070;150;549,99 €\n", "list of hosts"),
        ("| Name | GPU |\n|---|---|\n| ann | RTX 4070 |\n| Total | |\n", "list of hosts"),
        ("Host,GPU,Watts,Run time\nann,RTX 4070,150,700\n", "table"),
        ("Name,Host,GPU,Finished\nunit_1_0,ann,RTX 4070,2026-01-02\n", "table"),
        ("Host,GPU,Watts,n,Mean\nann,RTX 4070,150,20,700\n", "summary rows"),
    ],
)
def test_only_a_sheet_without_results_is_a_list_of_hosts(write, text, kind):
    path = write("sheet.csv", text)
    assert pages.kind_of(path) == kind
    if kind == "list of hosts":
        (row,) = pages.found_in(path, ListedHost)
        assert (row.host, row.gpu) == ("ann", "RTX 4070") and row.price in (None, 549.99)


def test_prices_in_several_currencies_are_not_compared(write):
    path = write("posted.csv", POSTED.replace("$800", "£800"))
    assert [each.price for each in pages.found_in(path, Summary)] == [None] * 4
    assert "several currencies" in pages.found_in(path, Problem)[0].cause


@pytest.fixture
def posted(db, write):
    Sheet(host="mine", app="BRP7", version="0.19", gpu="RTX 3080", concurrency=2).add(30, 800).into(
        db
    )
    db.import_files(write("posted.csv", POSTED))
    return db


def test_the_ranking_shows_the_unknown_as_unknown(posted, run, tmp_path):
    ranking = posted.compare("gpu", rank="kwh").ranking
    assert ranking[0].tasks_per_kwh == pytest.approx(86400 * 2 / 700 / (0.150 * 24))
    assert [(each.gpu, each.tasks_per_kwh) for each in ranking[3:]] == [
        ("RTX 3080", None),
        ("RTX 3060", None),
    ]
    ran = run("compare", "--rank", "price", "--chart", "ranking.svg")
    assert "Not ranked, for unknown price: RTX 3080 and RTX 3060." in ran.words
    assert (tmp_path / "ranking.svg").read_text().count("price unknown") == 2
    assert "needs --by gpu" in run("compare", "--by", "driver", "--rank", "kwh", status=1).words


@pytest.mark.slow
def test_compare_the_report_and_the_app_name_the_same_best_card(posted, run, tmp_path):
    headlines = {}
    for rank, card in BEST.items():
        result = Database().compare("gpu", rank=rank)
        headlines[rank] = said(result).partition(":")[0]
        assert (
            result.ranking[0].gpu == card and f"the {card} (published) does most" in headlines[rank]
        )
        run("report", "-o", "report.html", "--rank", rank)
        assert headlines[rank] in words_of((tmp_path / "report.html").read_text())
    with App(tmp_path, "--no-record") as app:
        app.when_idle()
        for rank, headline in headlines.items():
            assert headline in app.words("comparisons", by="gpu", rank=rank)


def test_cards_that_share_workunits_are_ranked_on_those(db, write):
    draw = random.Random(1)
    sizes = sorted(draw.lognormvariate(7, 0.7) for _ in range(30))
    rows = [f"mine,RTX 4070,unit{at},{size:.0f}" for at, size in enumerate(sizes)]
    rows += [f"other,RTX 3060,unit{at},{2 * size:.0f}" for at, size in enumerate(sizes[:20])]
    db.import_files(
        write("runs.csv", "Host,GPU,WU,Run time,Concurrency\n" + ",1\n".join([*rows, ""]))
    )
    mine, other = db.compare("gpu").ranking
    assert other.tasks_per_day / mine.tasks_per_day == pytest.approx(0.5, rel=0.01)


@pytest.mark.parametrize(
    ("heading", "is_bulk"), [("WU", False), ("WU name", False), ("Workunit", True)]
)
def test_a_sheet_keeps_the_workunits_that_were_run_again(
    db, write, query, monkeypatch, heading, is_bulk
):
    if is_bulk:
        monkeypatch.setattr(delimited, "BULK_ABOVE_BYTES", 0)
    rows = "".join(
        f"{version},p2030.2015.b0s0g0.00000_{unit},{size * time * (1 + run / 1000):.2f}\n"
        for run in range(3)
        for unit, size in ((12, 60), (345, 180), (678, 300))
        for version, time in (("1.00", 1), ("1.01", 1 / 1.06))
    )
    db.import_files(write("runs.csv", f"Version,{heading},Run time\n{rows}"))
    counts = query("SELECT count(*) AS runs, count(DISTINCT workunit) AS workunits FROM tasks")
    assert counts == [{"runs": 18, "workunits": 3}]
    if heading == "WU":
        (result,) = db.compare()
        assert result.speedup == pytest.approx(1.06, abs=0.002) and result.paired_workunits == 3


@pytest.mark.slow
@pytest.mark.parametrize("more", ["", "h1_0400_O3_17,1.10,91.5\n"])
def test_a_sheet_whose_workunits_were_once_read_as_names_counts_once(db, write, monkeypatch, more):
    text = "WU,Version,Run time\n" + "".join(
        f"h1_0400_O3_{unit},{version},{unit * time}\n"
        for version, time in (("1.00", 10.5), ("1.10", 9.5))
        for unit in (17, 18, 19)
    )
    with monkeypatch.context() as as_released:
        as_released.setattr(
            headings, "_resolve_workunit_column", lambda columns, _: columns.pop("workunit")
        )
        db.import_files(write("runs.csv", text))
    db.import_files(write("runs.csv", text + more))
    assert len(db.tasks()) == 6 + bool(more) and db.tasks().workunit.nunique() == 3


def test_a_quoted_cell_of_a_posted_row_may_have_several_lines(db, write, query):
    text = (
        'User,GPU,Version,"Number of\ntasks",Mean,SD,Notes\n'
        'ann,"GTX 650\nTi",1.39,120,6:15:00,850,"a 5"" fan;\nsee 2,3"\n'
        "bob,GTX 660,1.52,x,4:58:20,640,\n"
    )
    assert "post.csv:6:" in str(db.import_files(write("post.csv", text)))
    assert query("SELECT gpu, mean_s FROM summaries") == [{"gpu": "GTX 650 Ti", "mean_s": 22_500}]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["PM0007_016D1_316_1", "PM0007_016D1_318_0"], ("PM0007_016D1_316_1", None, None)),
        (["refA", "refB"], ("refA", "refA", None)),
        (["17", "4"], ("#", "17", None)),
        (["BRP6", "BRP6"], ("#", None, "BRP6")),
    ],
)
def test_a_lone_workunit_column_may_hold_names_or_apps(write, cells, expected):
    text = "WU,Run time\n" + "".join(f"{cell},{100 + at}\n" for at, cell in enumerate(cells))
    task = pages.tasks_in(write("runs.csv", text))[0]
    assert (task.name if task.name[0] != "#" else "#", task.workunit, task.app) == expected


def test_benchmt_runs_are_compared_by_their_arguments(db, write, query):
    header = "Host|JobID|Platform|app_name|app_args|wu_name|elapsed_time|real_time|state|similarity|error"
    rows = [
        "shed|a1|GPU|MBv8_8.22_ati5|-sbs 256|a.wu|0:05:01.2|301.1|COMPLETE|Strongly similar|None",
        "shed|a2|GPU|MBv8_8.22_ati5|-sbs 1024|a.wu|0:04:29.0|-1|COMPLETE|UNKNOWN|[Can not open ref-result file]",
        "shed|a3|GPU|MBv8_8.22_ati5|-sbs 256|a.wu|0:05:01.7|301.6|COMPLETE|Strongly similar|None",
        "shed|a4|GPU|MBv8_8.22_ati5|-sbs 9|a.wu|0:00:01|0.9|COMPLETE|UNKNOWN|[Job Execution error]",
    ]
    db.import_files(write("shed_timelog.psv", "\n".join([header, *rows])))
    assert query("SELECT count(*) AS n, count(finished_at) AS dated FROM tasks") == [
        {"n": 4, "dated": 0}
    ]
    result = db.compare("args", baseline="-sbs 256")
    speedups = {each.candidate.label: each.speedup for each in result}
    assert list(speedups.values()).count(None) == 1
    assert max(filter(None, speedups.values())) == pytest.approx(1.12, abs=0.005)
