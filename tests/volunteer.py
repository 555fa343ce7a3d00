"""A simulated volunteer's data directory: one card and one CPU, shared by seven projects.

Credit takes the real way. The server grants it some hours after a task ends, and updates the host's
average as BOINC's update_average does. The client learns both when it next reports a task.
"""

import math
import random
from dataclasses import dataclass, field

from fake_client import tags
from farm_files import DAY, START, log_line

HOUR = 3600


@dataclass(frozen=True)
class App:
    url: str
    title: str
    name: str
    prefix: str  # of its tasks' names
    seconds: float
    credit: float
    on_card: bool


APPS = (
    App("einstein.phys.uwm.edu", "Einstein@Home", "einsteinbinary_BRP7", "M22", 700, 3333, True),
    App("einstein.phys.uwm.edu", "Einstein@Home", "einstein_O3AS", "h1_0681.20_O3aC01Cl1In0__O3AS1a", 1900, 10_000, True),
    App("www.primegrid.com", "PrimeGrid", "genefer16", "genefer16", 95, 100, True),
    App("www.gpugrid.net_gpugrid", "GPUGRID", "ATMML", "ATMML", 9000, 150_000, True),
    App("www.worldcommunitygrid.org", "World Community Grid", "mcm1", "MCM1", 7200, 80, False),
    App("boinc.bakerlab.org_rosetta", "Rosetta@home", "rosetta", "rb", 28_800, 400, False),
    App("lhcathome.cern.ch_lhcathome", "LHC@home", "ATLAS", "ATLAS", 43_200, 1500, False),
    App("denis.usj.es_denisathome", "DENIS@home", "HuVeMOp", "HuVeMOp", 3000, 45, False),
)  # fmt: skip


@dataclass
class Account:
    """One host's credit on a project's server."""

    total: float = 0
    average: float = 0
    updated_at: float = 0
    days: dict = field(default_factory=dict)  # the client's statistics

    def grant(self, now, credit, sent_at):
        self.total += credit
        if self.updated_at:
            days = (now - self.updated_at) / DAY
            weight = math.exp(-days * math.log(2) / 7)
            rate = (1 - weight) / days if 1 - weight > 1e-6 else math.log(2) / 7
            self.average = self.average * weight + rate * credit
        else:
            self.average = credit / ((now - sent_at) / DAY)
        self.updated_at = now

    def contact(self, now):
        self.days[now // DAY * DAY] = self.total, self.average


def statistics(url, days):
    entries = "".join(
        "\n<daily_statistics>\n"
        + tags(day=f"{day:f}", user_total_credit=987654321.5, user_expavg_credit=54321.5)
        + tags(host_total_credit=f"{total:f}", host_expavg_credit=f"{average:f}")
        + "\n</daily_statistics>"
        for day, (total, average) in sorted(days.items())
    )
    return tags(project_statistics=f"\n{tags(master_url=address(url))}{entries}\n") + "\n"


def address(url):
    return f"https://{url.replace('_', '/')}/"


def tasks_of(days, apps=APPS, start=START, hours=24, seed=1):
    """Each is a finish, an app and a run time. The card runs one at a time, and the CPU four."""
    chance, found = random.Random(seed), []
    for on_card in (True, False, False, False, False):
        own, worked = [app for app in apps if app.on_card == on_card], 0
        while own:
            [app] = chance.choices(own, [1 / each.seconds for each in own])
            elapsed = app.seconds * chance.gauss(1, 0.02)
            whole_days, rest = divmod(worked := worked + elapsed, hours * HOUR)
            if (finish := start + whole_days * DAY + rest) >= start + days * DAY:
                break
            found.append((finish, app, elapsed))
    return sorted(found, key=lambda task: task[0])


def account_of(tasks, delay_s=2 * HOUR):
    account = Account()
    events = [(finish, None) for finish, _, _ in tasks]
    events += [(finish + delay_s, app) for finish, app, _ in tasks]
    for now, app in sorted(events, key=lambda event: event[0]):
        if app:
            account.grant(now, app.credit, now - delay_s - app.seconds - DAY / 2)
        elif now <= tasks[-1][0]:
            account.contact(now)
    return account


def write(folder, tasks, host="den"):
    """Write the directory as it is after the last of these tasks."""
    folder.mkdir(parents=True, exist_ok=True)
    cards = tags(coproc_cuda=tags(count=1, name="GeForce RTX 3070"))
    state = tags(host_info=tags(domain_name=host, p_ncpus=4, coprocs=cards))
    for url, title in dict.fromkeys((app.url, app.title) for _, app, _ in tasks):
        own = [task for task in tasks if task[1].url == url]
        lines = [
            log_line(
                at, f"{app.prefix}_{at:.0f}{n % 7}_1", run, run / (10 if app.on_card else 1.01)
            )
            for n, (at, app, run) in enumerate(own)
        ]
        (folder / f"job_log_{url}.txt").write_text("".join(lines))
        kept = {d: v for d, v in account_of(own).days.items() if d >= tasks[-1][0] - 31 * DAY}
        (folder / f"statistics_{url}.xml").write_text(statistics(url, kept))
        state += tags(project=tags(master_url=address(url), project_name=title))
        for app in dict.fromkeys(app for _, app, _ in own):
            card = tags(plan_class="cuda", coproc=tags(type="NVIDIA", count=1)) * app.on_card
            state += tags(app=tags(name=app.name))
            state += tags(app_version=tags(app_name=app.name, version_num=100) + card)
            name = f"{app.prefix}_1_1"
            state += tags(workunit=tags(name=name[:-2], app_name=app.name))
            queued = tags(name=name, wu_name=name[:-2], state=2, version_num=100)
            state += tags(result=queued + tags(plan_class="cuda") * app.on_card)
    (folder / "client_state.xml").write_text(tags(client_state=state))
    return folder
