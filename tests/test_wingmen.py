"""Wingmen, from `fetch --wingmen` or saved pages to the answers. All data is simulated."""

import math
import shutil
from collections import Counter, defaultdict
from dataclasses import fields
from datetime import UTC, datetime

import numpy as np
import pytest
import site_pages as pages
import wingman_site as project
from app_runner import App, words_of
from site_server import serving

from crunchbench import Database
from crunchbench.analysis.cohorts.cohort import Cohort
from crunchbench.analysis.cohorts.setup import Setup
from crunchbench.analysis.cohorts.timings import Timings
from crunchbench.analysis.wingmen.shares import attribute
from crunchbench.analysis.wingmen.tasks import Wingmen
from crunchbench.collector.site import page
from crunchbench.errors import UnreadableError

LOG = "job_log_sim.example_boinc.txt"


def said(result):
    return " ".join(str(result).split())


def fetched(db, workunits, **options):
    with serving() as site:
        site.before = project.answering(workunits)
        return db.fetch(site.list, wingmen=True, pause=0, host="mine", **options)


@pytest.fixture(scope="module")
def longer_work(tmp_path_factory):
    """A database in which the workunits grew by 30 %, and the moment of its last task."""
    db = Database(tmp_path_factory.mktemp("wingmen") / "test.duckdb")
    workunits = project.simulate(90, work=1.3)
    assert fetched(db, workunits).workunits == 90
    return db, datetime.fromtimestamp(workunits[-1].runs[0].reported + 60, UTC)


@pytest.mark.slow
def test_the_card_is_compared_with_each_model_in_run_times(longer_work, tmp_path):
    result = longer_work[0].compare("gpu")
    assert [each.candidate.label for each in result] == ["RTX 4090", "RTX 4070", "RTX 3060"]
    for each in result:
        truth = project.CARDS[each.candidate.label]
        assert each.elapsed_change.ratio == pytest.approx(truth, rel=0.04)
        assert each.of_run_time and each.baseline.label == "RTX 4070"
    assert sum(each.paired_workunits for each in result) == 90
    assert "These are run times" in said(result) and len(str(result).splitlines()) < 16
    result.chart(tmp_path / "wingmen.svg")
    assert "Run time, as a multiple of yours" in (tmp_path / "wingmen.svg").read_text()


@pytest.mark.slow
def test_wingmen_are_never_the_users_own(longer_work, tmp_path):
    db, now = longer_work
    assert [each.host for each in db.hosts()] == ["mine"]
    assert db.rows("SELECT count(DISTINCT host) FROM tasks WHERE is_shared")[1] == [(12,)]
    for result in (db.summary(), db.status(at=now), db.costs(), db.projects(), db.compare()):
        assert "computer 1" not in said(result) + str(result.to_dict())
    assert db.export(tmp_path / "tasks.csv") == 90
    assert "RTX 3060" in said(db.summary(host="100"))
    assert b"Zebedee" not in db.path.read_bytes()


@pytest.mark.slow
def test_the_report_has_the_wingmen_and_no_section_for_each(longer_work, tmp_path):
    longer_work[0].report(tmp_path / "report.html")
    text = words_of((tmp_path / "report.html").read_text())
    assert "Run time against yours" in text and "Sim@Home computer" not in text


@pytest.mark.slow
def test_the_app_compares_with_wingmen_and_lists_none(longer_work, tmp_path, db):
    shutil.copytree(longer_work[0].path.parent, db.path.parent, dirs_exist_ok=True)
    with App(tmp_path, "--no-record") as app:
        app.when_idle()
        assert "These are run times" in app.words("comparisons", by="gpu")
        for part in ("status", "verdicts", "hosts"):
            assert "Sim@Home computer" not in app.words(part)


@pytest.mark.slow
def test_a_slowdown_that_wingmen_share_is_the_works(longer_work):
    db, now = longer_work
    (step,) = db.timeline()
    assert step.coincided == ["work"]
    assert step.wingmen.time_ratio == pytest.approx(1.3, abs=0.02)
    status = db.status(at=now)
    assert [card.state for card in status] == ["ok"]
    for text in map(said, (db.timeline(), status, db.explain())):
        assert "the work changed, not this computer" in text and "clocks" not in text


@pytest.mark.slow
def test_a_slowdown_that_wingmen_lack_is_the_cards(db):
    workunits = project.simulate(90, card=1.3)
    fetched(db, workunits)
    status = db.status(at=datetime.fromtimestamp(workunits[-1].runs[0].reported + 60, UTC))
    assert [card.state for card in status] == ["slow"]
    for text in map(said, (db.timeline(), status, db.explain())):
        assert "it is this computer, not the work" in text
    alike = next(each for each in db.compare("gpu") if each.candidate.label == "RTX 4070")
    assert alike.speedup == pytest.approx(1.3, rel=0.05)  # at today's speed


@pytest.mark.slow
def test_fetch_asks_once_for_what_is_settled_and_newest_first(db, run):
    workunits = project.simulate(6, hosts=3)
    workunits[2].runs[1].status = "In progress"
    workunits[2].runs[0].status = "Completed, waiting for validation"
    with serving() as site:
        site.before = project.answering(workunits)
        assert "read 6 workunits" in run("fetch", site.list, "--wingmen", "--pause", 0).words
        assert [int(path[-5:]) for path in site.paths("workunit")] == [*range(70005, 69999, -1)]
        assert max(Counter(site.paths("show_host")).values()) == 1
        workunits[2].runs[0].status = workunits[2].runs[1].status = project.VALID
        for asked in (["/boinc/workunit.php?wuid=70002"], []):
            site.asked.clear()
            db.fetch(site.list, wingmen=True, pause=0)
            assert site.paths("workunit") == asked and not site.paths("show_host")
    assert db.rows("SELECT count(*), count(DISTINCT workunit) FROM tasks")[1] == [(12, 6)]


def test_fetch_obeys_robots_and_stops_at_deleted_workunits(db):
    workunits = project.simulate(9, hosts=3)
    with serving() as site:
        site.before, site.robots = project.answering(workunits), "User-agent: *\nDisallow: /*work"
        report = db.fetch(site.list, wingmen=True, pause=0)
        assert "robots.txt" in report.failure and not site.paths("workunit")
        site.robots = None
        del workunits[:8]
        report = db.fetch(site.list, wingmen=True, pause=0)
    assert (report.workunits, report.failure, len(site.paths("workunit"))) == (1, None, 6)
    assert "3 were not asked for" in report.notes[-1]


def as_pasted(html):
    rows = page.parse(html).rows
    return "\n".join("\t".join("\n".join(cell.lines) for cell in row.cells) for row in rows)


FORMS = {
    "classic.html": project.classic_workunit,
    "german.html": lambda workunit: project.classic_workunit(workunit, german=True),
    "drupal.html": project.drupal_workunit,
    "pasted.txt": lambda workunit: as_pasted(project.classic_workunit(workunit)),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_saved_workunit_gives_each_computers_task(write, form):
    (workunit,) = project.simulate(1)
    tasks = pages.tasks_in(write(form, FORMS[form](workunit)), host="mine")
    assert {(x.source, x.workunit, x.site_workunit, x.version, x.host) for x in tasks} == {
        ("workunit page", "sieve_batch_70000", "70000", "1.52", None)
    }
    assert {int(x.site_host): x.elapsed_s for x in tasks} == {
        run.host: round(run.elapsed, 2) for run in workunit.runs
    }


def test_a_workunit_that_hides_its_tasks_says_so(write):
    html = project.classic_workunit(project.simulate(1)[0], hidden=True)
    with pytest.raises(UnreadableError, match="shows no tasks yet"):
        pages.tasks_in(write("hidden.html", html))


@pytest.mark.parametrize("path", ["lab/server/master", "lab/server/1.4.2"])
def test_a_real_servers_workunit(corpus, path):
    tasks = pages.tasks_in(corpus / path / "workunit.html")
    assert [(each.site_host, each.workunit, each.site_workunit) for each in tasks] == [
        (host, "gpusieve_000_7000", "7000") for host in ("101", "102")
    ]


@pytest.mark.parametrize("log_first", [True, False])
def test_saved_pages_join_a_job_log_in_either_order(db, write, query, log_first):
    workunits = project.simulate(8, hosts=3, sizes=0.5)
    log = write(f"boinc/{LOG}", project.job_log(workunits))
    for each in workunits:
        folder = write(f"pages/{each.number}.html", project.classic_workunit(each)).parent
    for host in (project.MINE, 100, 101):
        write(f"pages/host{host}.html", project.host_page(host))
    for source in (log, folder) if log_first else (folder, log):
        db.import_files(source, host="mine" if source == log else None)
    own = query(
        "SELECT host, count(*) AS n, count(version) AS known FROM tasks WHERE NOT is_shared GROUP BY 1"
    )
    assert own == [{"host": "mine", "n": 8, "known": 8}]
    result = db.compare("gpu")
    assert {each.candidate.label: round(1 / each.speedup, 1) for each in result} == pytest.approx(
        {"RTX 3060": 2, "RTX 4090": 0.5}, rel=0.06
    )
    assert "cards are unknown: 1 of your wingmen" in said(result)


def test_pages_with_no_computer_of_the_users_still_compare_the_cards(db, write):
    for each in project.simulate(8, hosts=1, sizes=0.5):
        folder = write(f"pages/{each.number}.html", project.classic_workunit(each)).parent
    for host in (project.MINE, 100):
        write(f"pages/host{host}.html", project.host_page(host))
    assert "is known to be yours" in db.import_files(folder).advice[0]
    (result,) = db.compare("gpu", baseline="RTX 4070")
    assert result.of_run_time and result.speedup == pytest.approx(0.5, rel=0.04)


def cohort_of(host, runs):
    at, elapsed, workunit = np.array(runs, dtype=float).T
    known = {"at": at, "elapsed": elapsed, "workunit": workunit}
    timings = Timings(*(known.get(x.name, np.full(len(at), np.nan)) for x in fields(Timings)))
    facts = {each.name: None for each in fields(Setup)} | {"labels": ()}
    facts |= {"host": str(host), "project": "p", "app": "a", "gpu": project.card_of(host)}
    return Cohort(Setup(**facts), timings=timings)


def blames(seeds, **change):
    """The share of each answer, where like cards differ as widely as unknown concurrency makes them."""
    found = Counter()
    for seed in range(seeds):
        workunits, runs = project.simulate(150, seed, spread=0.35, **change), defaultdict(list)
        for each in workunits:
            for run in each.runs:
                runs[run.host].append((run.reported, run.elapsed, each.number))
        own = [cohort_of(project.MINE, runs.pop(project.MINE))]
        wingmen = Wingmen(own, [cohort_of(*each) for each in runs.items()])
        span = 0, workunits[100].runs[0].reported, math.inf
        answer = attribute(
            wingmen, own, span, math.log(change.get("work", 1) * change.get("card", 1))
        )
        found[answer and answer.blame] += 1 / seeds
    return found


@pytest.mark.slow
@pytest.mark.parametrize("hosts", [20, 5000])
@pytest.mark.parametrize(("truth", "wrong"), [("work", "card"), ("card", "work")])
def test_a_slowdown_is_seldom_blamed_wrongly(hosts, truth, wrong):
    found = blames(40, hosts=hosts, **{truth: 1.3})
    assert found[wrong] + found["both"] <= 0.03 and found[truth] >= (0.95 if hosts == 20 else 0.7)


def test_a_slowdown_of_both_is_not_put_down_to_the_work():
    assert blames(5, hosts=20, work=1.2, card=1.1) == pytest.approx({"both": 1})
