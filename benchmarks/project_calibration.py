"""How often a project's pooled verdicts are wrong, on simulated projects.

    python benchmarks/project_calibration.py [PROJECTS [SCENARIO...]]

A scenario's name may end in a form of export, as in "few hosts: sheet". It is then written to files
and imported, with version numbers that differ by platform, and a CPU version. The others are fitted
without an import, which is far quicker.

Each project is disturbed in ways that the model does not assume: hosts drift and have bad days,
some tasks take far longer, each family of cards has its own luck with each workunit, and the new
work suits some families better.
"""

import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
from simulated_project import DAY, START, Design, simulate

import crunchbench
from crunchbench.analysis.cohorts.project import project_in
from crunchbench.analysis.cohorts.selection import Selection
from crunchbench.analysis.compare.project import compare_project
from crunchbench.analysis.compare.results import Question

GROWS = Design(results=16_000, hosts=200, growth=0.12, gain_spread=0.02)
NO_GAIN = replace(GROWS, gain=0, gain_spread=0)
UPGRADES = {"card_changes": 0.1, "changes_at_opt_in": True}

# Each is a design, and the share of hosts that change their number of tasks at a time.
SCENARIOS = {
    "work grows": (GROWS, 0),
    "fast hosts first": (replace(GROWS, fast_first=True), 0),
    "cards change": (replace(NO_GAIN, card_changes=0.2), 0),
    "cards change at opt-in": (replace(NO_GAIN, **UPGRADES), 0),
    "concurrency changes": (NO_GAIN, 0.15),
    "unreplicated": (replace(GROWS, replicas=1, fast_first=True, card_changes=0.1), 0),
    "unreplicated, no gain": (replace(NO_GAIN, replicas=1, **UPGRADES), 0),
    "few hosts": (replace(GROWS, results=3_000, hosts=30, card_changes=0.1), 0),
    "few hosts, no gain": (replace(NO_GAIN, results=3_000, hosts=30, **UPGRADES), 0),
    "few controls": (replace(GROWS, opt_in=0.97), 0),
    "all at once": (replace(NO_GAIN, opt_in=1, opt_in_days=0), 0),
    "gains by family": (replace(GROWS, gains={"RDNA 2": -0.1, "Pascal": 0, "Ada": 0.3}), 0),
    "nothing changed": (replace(NO_GAIN, growth=0), 0),
}
SMALL = replace(GROWS, results=1_500, hosts=12, fast_first=True, card_changes=0.1)
IMPORTED = {
    "12 hosts": (SMALL, 0),
    "12 hosts, no gain": (replace(SMALL, gain=0, gain_spread=0), 0),
    "40 unreplicated": (replace(NO_GAIN, results=4_000, hosts=40, replicas=1), 0),
    "300 hosts, a loss": (replace(GROWS, hosts=300, gain=-0.1, fast_first=True), 0),
}
FORMS = ("all columns", "few columns", "sheet")
FEW = ["id", "workunitid", "hostid", "appid", "app_version_id", "outcome", "elapsed_time"]


def disturbed(project, design, changing):
    """The tasks as a server knows them, with run times disturbed."""
    rng = np.random.default_rng([design.seed, 1])
    tasks, hosts, result = project.tasks, project.hosts, project.tables["result"]
    sent = result.sent_time[result.outcome > 0].to_numpy()
    host, day = tasks.host.to_numpy() - 1, (sent - START) / DAY
    family = pd.factorize(hosts.family)[0][host]
    workunit = pd.factorize(tasks.workunit)[0]
    shape = len(hosts), int(design.days) + 1

    walk = rng.normal(0, 1, shape).cumsum(axis=1) * rng.lognormal(-6, 0.6, (len(hosts), 1))
    logs = (walk + 0.3 * (rng.random(shape) < 0.01))[host, day.astype(int)]
    logs += 0.03 * np.sin(day / 20)
    logs += rng.uniform(0.3, 1.4, len(tasks)) * (rng.random(len(tasks)) < 0.005)
    logs += rng.normal(0, 0.03, (family.max() + 1, workunit.max() + 1))[family, workunit]
    logs += rng.normal(0, 0.005, family.max() + 1)[family] * (day > design.days / 2)
    # Half of those that change their concurrency do so as they opt in.
    at_opt_in = (rng.random(len(hosts)) < 0.5) & np.isfinite(hosts.opted_at)
    when = np.where(at_opt_in, hosts.opted_at, START + DAY * design.days * rng.random(len(hosts)))
    jump = rng.choice([0.53, 0.35, -0.53], len(hosts)) * (rng.random(len(hosts)) < changing)
    logs += jump[host] * (sent > when[host])
    return tasks.assign(
        gpu=hosts.gpu.to_numpy()[host],
        elapsed_s=tasks.elapsed_s * np.exp(logs),
        sent_at=pd.to_datetime(sent, unit="s"),
    )


def answers(tasks, pool=("architecture",), selection=Selection()):  # noqa: B008
    """The pooled comparisons for a frame of tasks, which need not be imported."""
    unknown = (
        "plan_class",
        "pcie_gen",
        "pcie_width",
        "power_limit_w",
        "labels",
        "left_out",
        "name",
        "site_id",
    )
    with duckdb.connect(config={"threads": 1}) as db:
        db.register("frame", tasks)
        db.execute(
            f"""CREATE TABLE tasks AS SELECT * REPLACE (host::VARCHAR AS host), 'p' AS project,
                'sieve' AS app, 'server' AS time_source, true AS failures_seen,
                NULL::DOUBLE AS concurrency, {", ".join(f"NULL::VARCHAR AS {x}" for x in unknown)}
            FROM frame;
            CREATE TABLE app_versions (project VARCHAR, app VARCHAR, title VARCHAR);
            CREATE TABLE wingmen (host VARCHAR)"""
        )
        return compare_project(project_in(db, selection), Question(pool=pool))


def answers_from_files(project, tasks, form):
    """Export the project, with these tasks' run times, import it and compare."""
    result, versions = project.tables["result"].copy(), project.tables["app_version"].copy()
    result.loc[result.outcome > 0, "elapsed_time"] = tasks.elapsed_s.to_numpy()
    versions["version_num"] += versions.platformid - 1
    with tempfile.TemporaryDirectory() as folder:
        if form == "sheet":
            good = tasks[(tasks.outcome == "success") & (tasks.resource != "cpu")]
            sheet = good[["host", "workunit", "version", "gpu", "elapsed_s"]].sort_values("host")
            numbers = sheet.workunit.str.rpartition("_")[2].astype(int) + 1
            sheet.assign(workunit=numbers).to_csv(Path(folder, "runs.csv"), index=False)
        else:
            changed = {"result": result if form == "all columns" else result[FEW]}
            tables = project.tables | changed | {"app_version": versions}
            replace(project, tables=tables).write(Path(folder))
        files = list(Path(folder).iterdir())
        db = crunchbench.Database(Path(folder, "db.duckdb"))
        db.import_files(*files, project="sim")
        return db.compare()


def score(comparisons, design):
    """Count verdicts. The truth is the gain that a family's hosts vary about."""
    counts = Counter()
    for each in comparisons:
        truth = 1 + design.gains.get(each.pool.group, design.gain)
        is_right = {"faster": truth > 1, "slower": truth < 1, "same": abs(truth - 1) <= each.margin}
        counts.update(groups=1, settled=each.verdict in is_right)
        counts.update(wrong=not is_right.get(each.verdict, True), alarms=each.pool.failures_rose)
        if each.low and each.verdict != "confounded":
            error = np.log(each.speedup / truth)
            counts.update(intervals=1, covered=each.low <= truth <= each.high, error=error)
            counts.update(width=min(np.log(each.high / each.low) / 2, 0.5))
    return counts


def measure(name, projects, first_seed=1000):
    """The summed scores of this many projects of a scenario."""
    name, _, form = name.partition(": ")
    design, changing = (SCENARIOS | IMPORTED)[name]
    total = Counter()
    for seed in range(first_seed, first_seed + projects):
        seeded = replace(design, seed=seed, cpu_share=0.05 * bool(form))
        project = simulate(seeded)
        tasks = disturbed(project, seeded, changing)
        found = answers_from_files(project, tasks, form) if form else answers(tasks)
        total.update(score(found, seeded))
    return total


def main(projects="20", *names):
    print(f"{'scenario':32} groups  wrong  settled  alarms  coverage    bias  half-width")
    for name in names or [*SCENARIOS, *(f"{name}: {form}" for name in IMPORTED for form in FORMS)]:
        n = measure(name, int(projects))
        groups, intervals = n["groups"], n["intervals"] or np.nan
        print(
            f"{name:32} {groups:6} {n['wrong']:6} {n['settled'] / groups:8.0%} {n['alarms']:7} "
            f"{n['covered'] / intervals:9.1%} {n['error'] / intervals:+7.1%} "
            f"{n['width'] / intervals:11.1%}",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
