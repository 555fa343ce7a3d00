"""Rows for the app's pages, each timed until all that a browser would ask for has come."""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import psutil
from app_runner import App, eventually
from boinc_lab import Lab
from bs4 import BeautifulSoup

from crunchbench import Database
from crunchbench.app import catalog

from .inputs import MILLION, SEARCHES, add_task, date, days_of
from .measure import DATABASE, Timing, beside, empty, heading, run, show, timed_afresh
from .setups import HOSTS, START_UP, import_farm, job_log_baseline, note_versions

_ASKED_FOR = {
    "data-part": "[data-part][aria-busy]",
    "data-points": "[data-points]",
    "data-marks": "[data-marks]",
}


def load(app, address):
    while (response := app.http.get(app.root + address)).status_code == 202:
        pass
    response.raise_for_status()
    if "html" in response.headers["Content-Type"] and (
        "aria-busy" in response.text or "data-points" in response.text
    ):
        page = BeautifulSoup(response.text, "lxml")
        more = [each[name] for name, chosen in _ASKED_FOR.items() for each in page.select(chosen)]
        with ThreadPoolExecutor(6) as at_once:  # as many as a browser asks for
            list(at_once.map(lambda inner: load(app, inner), more))


def family(app):
    server = psutil.Process(app.process.pid)
    return [server, *server.children(recursive=True)]


def memory_mb(app):
    return sum(each.memory_info().rss for each in family(app)) / 2**20


def cpu_s(app):
    return sum(sum(each.cpu_times()[:4]) for each in family(app))


def addresses(tasks):
    """Every page of the catalog, and some other questions."""
    fields = {
        "card": "?host=rig-01&gpu=GTX+660",
        "task": f"?host=rig-01&task={SEARCHES[0].format(0)}",
    }
    pages = [f"/{name}{fields.get(name, '')}" for name in catalog.load().pages]
    split = f"/compare?by=period&split={date(days_of(tasks) / 2)[:10]}&host=rig-01"
    return [page.replace("/overview", "/") for page in pages] + ["/compare?by=gpu", split]


def timed_load(app, address):
    cpu_before, began = cpu_s(app), time.perf_counter()
    load(app, address)
    return Timing(time.perf_counter() - began, cpu_s(app) - cpu_before, memory_mb(app))


def _pages(hosts, tasks, baseline, runs, target=None):
    farm = import_farm(hosts, tasks)
    note_versions(tasks)

    def new_task():
        run("import", add_task(farm, "rig-01"))

    def slowest(pairs):
        return max(pairs, key=lambda pair: pair[0].seconds / pair[1].seconds)

    # Timed before the app starts, which would otherwise work ahead while the baseline ran.
    start_baseline = timed_afresh(baseline)
    with App(Path.cwd(), "--no-record") as app:
        app.when_idle()
        show("the overview, at the app's start", timed_load(app, "/"), start_baseline)
        timings, unchanged = [], []
        for address in addresses(tasks):
            load(app, address)
            timings.append(beside(baseline, partial(timed_load, app, address), runs, new_task))
            unchanged.append((timed_load(app, address), timings[-1][1]))
            show(f"`{address.partition('?host')[0]}`, after one new task", *timings[-1])
    show("the slowest page, after one new task", *slowest(timings), target)
    show("the slowest page, with nothing changed", *slowest(unchanged))


def app(runs):
    heading("The app, on 50 hosts with 1,000,000 tasks, against the job log's bare load")
    _pages(HOSTS, MILLION // HOSTS, job_log_baseline(), runs, target=1)


def small_app(runs):
    heading("The app, on one host with 500 tasks, against Python importing duckdb and numpy")
    _pages(1, 500, START_UP, runs)


def idle_app(runs):
    """It needs Linux and the BOINC client."""
    empty()
    with Lab(Path("boinc").absolute()) as lab:
        lab.set_gpu_usage(0.5)
        lab.queue(200, seconds=45, report_immediately=True)
        Database(DATABASE).watch([lab.address], data_dirs=[lab.folder], duration=1)
        with App(Path.cwd(), boinc=lab.folder) as app:
            app.when_idle()
            load(app, "/")
            eventually(lambda: memory_mb(app) < 200)
            cpu_before = cpu_s(app)
            time.sleep(seconds := 120 * runs)
            show(
                "the app, idle and recording one real client",
                Timing(seconds, cpu_s(app) - cpu_before, memory_mb(app)),
            )
