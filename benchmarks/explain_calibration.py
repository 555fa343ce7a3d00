"""How often `explain` names the group whose failures rose, on simulated projects.

    python benchmarks/explain_calibration.py [PROJECTS [HOSTS [SCENARIO...]]]

There are 100 results a host. Hosts' own error rates differ widely, and they have bad days, on which
they fail half of their tasks.
"""

import sys
from collections import Counter
from dataclasses import replace

import duckdb
import numpy as np
from simulated_project import DAY, START, Design, Failure, simulate

from crunchbench.analysis.cohorts.selection import Selection
from crunchbench.analysis.explain.outcomes import read_outcomes
from crunchbench.analysis.explain.rises import failure_rises

DRIVER, AMD_ON_LINUX = {"driver": "472.12"}, {"vendor": "amd", "os": "Linux"}

# Each has the beta's failures, and the keywords of `disturbed`.
SCENARIOS = {
    "nothing rose": ((), {}),
    "hosts broken on both": ((), {"broken": 0.03}),
    "hosts break at any time": ((), {"broken": 0.03, "breaks_later": True}),
    "one driver, 30 %": ((Failure(DRIVER, 0.3),), {"broken": 0.02}),
    "one driver, 10 %": ((Failure(DRIVER, 0.1),), {}),
    "AMD on Linux, invalid": ((Failure(AMD_ON_LINUX, 0.2, invalid=True),), {}),
    "one card": ((Failure({"gpu": "GeForce RTX 3060"}, 0.3),), {}),
    "one family on Windows": ((Failure({"family": "Pascal", "os": "Windows"}, 0.5),), {}),
    "two groups": ((Failure(DRIVER, 0.3), Failure({"vendor": "amd"}, 0.6)), {}),
    "everywhere": ((Failure({"any": True}, 0.1),), {}),
    "a bad batch of work": ((), {"bad_batch": 0.15}),
}


def disturbed(project, seed, broken=0.0, breaks_later=False, bad_batch=0.0):
    """The tasks, with failures that the version does not cause."""
    rng = np.random.default_rng([seed, 2])
    tasks, hosts = project.tasks, len(project.hosts)
    host = tasks.host.to_numpy() - 1
    day = (tasks.finished_at.to_numpy().astype("datetime64[s]").astype(np.int64) - START) // DAY
    rate = 0.5 * (rng.random((hosts, day.max() + 1)) < 0.01)[host, day]
    breaks_on = rng.integers(day.max(), size=hosts) * breaks_later
    is_broken = (rng.random(hosts) < broken)[host] & (day >= breaks_on[host])
    rate += is_broken * rng.uniform(0.5, 1.3, hosts)[host] + bad_batch * (day >= 38)
    fails = rng.random(len(tasks)) < rate
    return tasks.assign(
        outcome=tasks.outcome.mask(fails, "error"), validation=tasks.validation.mask(fails)
    )


def search(tasks):
    """The rises and the broken hosts in a frame of tasks, which need not be imported."""
    with duckdb.connect(config={"threads": 1}) as db:
        db.register("frame", tasks)
        db.execute(
            """CREATE TABLE tasks AS SELECT * REPLACE (host::VARCHAR AS host), 'p' AS project,
                'sieve' AS app, true AS failures_seen, NULL::VARCHAR AS plan_class,
                NULL::VARCHAR AS error, NULL::INT AS exit_code, NULL::VARCHAR AS scheduler
            FROM frame;
            CREATE TABLE hosts AS SELECT DISTINCT host FROM tasks;
            CREATE TABLE gpus (host VARCHAR, vendor VARCHAR, name VARCHAR);
            CREATE TABLE app_versions (project VARCHAR, app VARCHAR, title VARCHAR);
            CREATE TABLE wingmen (host VARCHAR); CREATE TABLE events AS FROM wingmen;
            CREATE TABLE readings AS FROM wingmen"""
        )
        return failure_rises(read_outcomes(db, Selection()))


def trial(name, hosts, seed):
    """Score one project. A group is exact if it has just the true group's hosts."""
    failures, disturbance = SCENARIOS[name]
    everyone = [{"os": "Windows"}, {"os": "Linux"}]
    simulated = [
        replace(each, where=where)
        for each in failures
        for where in (everyone if "any" in each.where else [each.where])
    ]
    project = simulate(Design(100 * hosts, hosts, seed, failures=tuple(simulated)))
    tasks = disturbed(project, seed, **disturbance)
    rises, _ = search(tasks)
    tried = project.hosts.loc[tasks.host[tasks.version == "1.10"].unique()].assign(any=True)
    truth = {
        (frozenset(tried.index[(tried[[*each.where]] == each.where).all(axis=1)]), each.invalid)
        for each in failures
    }
    found = {(frozenset(map(int, each.hosts)), each.is_invalid) for each in rises}
    is_exact = found == truth and all(each.since is None for each in rises)
    if "bad_batch" in disturbance:
        is_exact = [(each.group, each.versions) for each in rises] == [({}, [])]
    is_wrong = not is_exact and any(each.group for each in rises)
    return Counter(exact=is_exact, wrong=is_wrong, missed=not is_exact and not rises)


def main(projects="20", hosts="120", *names):
    print("scenario                   right  another group  no group, but a rise  missed")
    for name in names or SCENARIOS:
        total = Counter()
        for seed in range(int(projects)):
            total.update(trial(name, int(hosts), seed))
        vague = int(projects) - total.total()
        print(f"{name:25} {total['exact']:6} {total['wrong']:14} {vague:21} {total['missed']:7}")


if __name__ == "__main__":
    main(*sys.argv[1:])
