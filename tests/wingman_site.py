"""A simulated project whose workunits each run on the user's computer 7 and on one wingman."""

import math
import random
from collections import defaultdict
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlsplit

import site_pages as pages

MINE = 7
# Each model's run time for a task alone, as a multiple of the user's RTX 4070.
CARDS = {"RTX 4070": 1.0, "RTX 3060": 2.0, "RTX 4090": 0.5}
VALID = "Completed and validated"


@dataclass
class Run:
    id: int
    host: int
    elapsed: float
    reported: float
    status: str = VALID


@dataclass
class Workunit:
    number: int
    runs: list[Run]  # the user's first

    @property
    def name(self):
        return f"sieve_batch_{self.number}"


def card_of(host):
    return "RTX 4070" if host == MINE else list(CARDS)[host % len(CARDS)]


def simulate(count, seed=0, hosts=12, work=1.0, card=1.0, sizes=0.02, spread=0.01):
    """After two thirds of the workunits, their size and the user's card's time change by these."""
    draw = random.Random(seed)
    own_pace = defaultdict(lambda: math.exp(draw.gauss(0, spread)))
    workunits, now = [], pages.START
    for number in range(count):
        is_late = number >= count * 2 // 3
        size = 3000 * math.exp(draw.gauss(0, sizes)) * (work if is_late else 1)
        host = 100 + draw.randrange(hosts)
        mine = size * (card if is_late else 1) * math.exp(draw.gauss(0, 0.01))
        theirs = size * CARDS[card_of(host)] * own_pace[host] * math.exp(draw.gauss(0, 0.01))
        now += mine
        ids = draw.sample([500_000 + 2 * number, 500_001 + 2 * number], 2)
        runs = [Run(ids[0], MINE, round(mine, 2), now), Run(ids[1], host, theirs, now + 9000)]
        workunits.append(Workunit(70_000 + number, runs))
    return workunits


def task_name(workunit, run):
    return f"{workunit.name}_{run.id % 2}"


def _cells(run, app="Sieve (GPU) v1.52 (cuda55)<br>windows_x86_64"):
    times = [f"{run.elapsed:,.2f}", "366.10", f"{run.elapsed % 97 + 100:.2f}"]
    return [
        pages.stamp(run.reported - 20_000),
        pages.stamp(run.reported),
        run.status,
        *(["---"] * 3 if run.status == "In progress" else times),
        app,
    ]


def classic_workunit(workunit, german=False, hidden=False):
    labels = ("Paket", "Name", "Anwendung") if german else ("Workunit", "name", "application")
    fields = [(labels[1], workunit.name), (labels[2], "Sieve (GPU)")]
    if hidden:
        fields.append(("Tasks in progress", "suppressed pending completion"))
    body = f"<table>{pages.table(fields)}</table>"
    headings = [pages.HEADINGS[0], "Computer", *pages.HEADINGS[2:]]
    if german:
        headings = "Aufgabe|Computer|Gesendet|Meldezeit|Status|Laufzeit|CPU Zeit|Punkte|Anwendung"
        headings = headings.split("|")
    rows = [
        [
            f"<a href=result.php?resultid={run.id}>{run.id}</a>",
            f"<a href=show_host_detail.php?hostid={run.host}>{run.host}</a>",
            *_cells(run),
        ]
        for run in sorted(workunit.runs, key=lambda run: run.id)
    ]
    if not hidden:
        body += f"<table>{pages.table([headings], 'th')}{pages.table(rows)}</table>"
        body += "<h2>Input files</h2><table><tr><th>Name<br>(click to view)<th>Size</table>"
    return pages.classic(f"{labels[0]} {workunit.number}", body)


def drupal_workunit(workunit):
    fields = "".join(
        f"<div><label>{label}:</label> <span>{value}</span></div>"
        for label, value in (("Name", workunit.name), ("Application", "Sieve (GPU)"))
    )
    headings = (
        "Task ID|Computer|Sent|Time Reported or Deadline|Status|Run time|CPU time|Granted Credit|"
    )
    rows = [
        [
            f'<a href="/task/{run.id}">{task_name(workunit, run)}</a>',
            f'<a href="/host/{run.host}">{run.host}</a>',
            *_cells(run, "Sieve (GPU) v1.52 () windows_x86_64"),
        ]
        for run in workunit.runs
    ]
    tabs = f'<ul><li><a href="/workunit/{workunit.number}/tasks/4/0">Valid (2)</a></ul>'
    body = f"{fields}{tabs}<table>{pages.table([headings.split('|')], 'th')}{pages.table(rows)}</table>"
    return pages.drupal(f"Workunit {workunit.number}", body)


def host_page(host):
    page = pages.classic_host(f"NVIDIA GeForce {card_of(host)} (12282MB)", own=host == MINE)
    return page.replace("Computer 7", f"Computer {host}").replace("Bob", "Zebedee Wingman")


def job_log(workunits):
    return "".join(
        f"{run.reported:.0f} ue 3000 ct 366.1 fe 5900000 nm {task_name(each, run)} et {run.elapsed} es 0\n"
        for each in workunits
        for run in each.runs[:1]
    )


def answering(workunits):
    """What `Site.before` needs to serve these workunits. The list is one page, with names."""

    def answer(path):
        parts = urlsplit(path)
        script, query = parts.path.rpartition("/")[2], dict(parse_qsl(parts.query))
        if script == "results.php":
            rows = [
                [
                    f"<a href=result.php?resultid={run.id}>{task_name(each, run)}</a>",
                    f"<a href=workunit.php?wuid={each.number}>{each.number}</a>",
                    *_cells(run),
                ]
                for each in reversed(workunits)
                for run in each.runs[:1]
            ]
            table = pages.table([pages.HEADINGS], "th") + pages.table(rows)
            return 200, {}, pages.classic("All tasks for computer 7", f"<table>{table}</table>")
        if script == "workunit.php":
            found = [each for each in workunits if str(each.number) == query["wuid"]]
            gone = pages.classic("Unable to handle request", "can't find workunit")
            return 200, {}, classic_workunit(found[0]) if found else gone
        if script == "show_host_detail.php":
            return 200, {}, host_page(int(query["hostid"]))
        return None

    return answer
