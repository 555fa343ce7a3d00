"""Rows for hundreds and thousands of notes on 1,000,000 tasks."""

import random

from .inputs import CARDS, DAY, MILLION, START, date, days_of, host_name
from .measure import DATABASE, apart, crunchbench, empty, heading, show, snapshot, timed
from .setups import import_farm, job_log_baseline


def kinds_of_note(hosts, days):
    """For each kind, a function from a note's number, and how many there are, to its host, app,
    key, value, first day and last day.
    """

    def note(n, of, host=None, app=None, key="power", value=None, lasts=None):
        since = days * n / of
        return host, app, key, value or f"{100 + n}W", since, lasts and since + lasts * days / of

    def mixed(n, of):
        chance = random.Random(n)
        host = chance.choice([None, host_name(chance.randrange(hosts))])
        app = chance.choice([None, None, "BRP6", "FGRPB1G"])
        key, value = chance.choice(
            [
                ("version", f"1.{n}"),
                ("concurrency", "2"),
                ("gpu", chance.choice(CARDS)),
                ("driver", f"5{n}.1"),
                ("power", f"{n}W"),
            ]
        )
        return note(n, of, host, app, key, value, chance.choice([None, 1, 20]))

    return {
        "of a version, each on a host": lambda n, of: note(
            n, of, host_name(n % hosts), key="version", value=f"1.{n}"
        ),
        "of one label, with ends, on no host": lambda n, of: note(n, of, lasts=1),
        "of concurrency, on no host": lambda n, of: note(n, of, key="concurrency", value="2"),
        "each of its own key, on no host": lambda n, of: note(n, of, key=f"key{n}"),
        "of every kind": mixed,
    }


def store_notes(notes):
    """All but the last are put straight into their table. Returns the arguments for the last."""
    from crunchbench.collector.derive.views.public import define_tasks
    from crunchbench.collector.store.database import transaction, writing

    *stored, last = notes
    rows = [
        [n, host, None, app, None, START + since * DAY, until and START + until * DAY, key, value]
        for n, (host, app, key, value, since, until) in enumerate(stored, 1)
    ]
    with writing(DATABASE) as db, transaction(db):
        db.executemany("INSERT INTO notes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
        define_tasks(db)
    host, app, key, value, since, until = last
    flags = {"--host": host, "--app": app, "--from": date(since), "--until": until and date(until)}
    return [word for flag in flags.items() if flag[1] for word in flag] + [f"{key}={value}"]


def notes(runs):
    baseline = timed(job_log_baseline(), empty, 3)
    for hosts in (200, 1):
        import_farm(hosts, MILLION // hosts)
        restore = snapshot()
        for name, kind in kinds_of_note(hosts, days_of(MILLION // hosts)).items():
            heading(
                f"Notes {name}; {hosts} host{'s' * (hosts > 1)}; against the job log's bare load"
            )
            for count in (300, 3000):
                restore()
                _time_notes([kind(n, count) for n in range(count)], baseline, runs)


def _time_notes(notes, baseline, runs):
    last = crunchbench("note", *apart(store_notes, notes))
    show(f"`note` number {len(notes):,}", timed(last, snapshot(), runs), baseline)
    # A note on no host gives each of 200 hosts a setup, and nobody reads 60,000 of them.
    only = "" if all(host for host, *_ in notes) else f" --host {host_name(0)}"
    for line in ("note --list", f"summary{only}", f"compare{only}"):
        show(f"then `{line}`", timed(crunchbench(*line.split()), runs=runs), baseline)
