"""Asking crunchbench about simulated hosts, through its command line as a volunteer would."""

import json
import math
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from itertools import repeat
from pathlib import Path
from typing import Any

from . import files
from .machine import CHANGE
from .simulation import GAINS, Host, Scenario, simulate_all

# Starting the program costs more than a host does, so hosts share a database. This bounds memory.
HOSTS_IN_A_DATABASE = 250
# A step that the timeline puts down to one of these is not blamed on the card or the app.
CAUSES_IN_THE_WORK = {"series", "work", "supply"}

SPLIT = ("compare", "--split", files.CHANGE_DATE)

Json = dict[str, Any]


@dataclass(frozen=True)
class Verdict:
    speedup: float | None
    low: float | None
    high: float | None
    verdict: str
    headline: str
    notes: list[str]
    n: int  # of the smaller side


@dataclass(frozen=True)
class Step:
    at: float  # seconds into the simulation
    speedup: float
    of_work: bool
    headline: str
    notes: list[str]


@dataclass(frozen=True)
class Record:
    """All that one question drew about one host."""

    scenario: str
    asked: str
    gain: float
    seed: int
    verdicts: list[Verdict]
    steps: list[Step]


def collect(scenarios: list[Scenario], seeds: range, jobs: int = 1) -> list[Record]:
    by_question = defaultdict(list)
    for scenario in scenarios:
        by_question[scenario.question].append(scenario)
    size = max(1, HOSTS_IN_A_DATABASE // (len(GAINS) * len(seeds)))
    batches = []
    for alike in by_question.values():
        batches += [alike[at : at + size] for at in range(0, len(alike), size)]

    if jobs == 1:
        return [record for batch in batches for record in _ask(batch, seeds)]
    with ProcessPoolExecutor(jobs) as pool:
        return [record for records in pool.map(_ask, batches, repeat(seeds)) for record in records]


def _ask(scenarios: list[Scenario], seeds: range) -> list[Record]:
    """The scenarios all have the same question."""
    with tempfile.TemporaryDirectory() as scratch:
        database = _Database(Path(scratch), simulate_all(scenarios, seeds))
        files.write(database.hosts, database.inbox)
        database.call("import", str(database.inbox))
        match question := scenarios[0].question:
            case "split":
                return _ask_about_a_date(database)
            case "picked":
                return _ask_at_largest_step(database)
            case "concurrency":
                return _ask_about_settings(database)
            case "farm":
                return _ask_about_farms(database)
            case "gpu":
                return database.verdicts("gpu", "compare", "--by", "gpu", "--baseline", "RTX 3060")
            case _:
                return database.verdicts(question, "compare", "--by", question)


@dataclass
class _Database:
    folder: Path
    hosts: list[Host]

    @property
    def inbox(self) -> Path:
        return self.folder / "files"

    def call(self, *words: str) -> Json:
        program = [sys.executable, "-m", "crunchbench", "--db", str(self.folder / "db.duckdb")]
        command = [*program, *words, "--format", "json"]
        in_utc = os.environ | {"TZ": "UTC"}
        done = subprocess.run(command, capture_output=True, text=True, env=in_utc)
        if done.returncode:
            raise RuntimeError(f"{' '.join(command)}\n{done.stderr}")
        answer: Json = json.loads(done.stdout)
        return answer

    def by_host(self, key: str, *words: str) -> dict[str, list[Json]]:
        """A command's results, less those about a project that only shared the host."""
        asked_about = {host.name: files.project_name(host, host.project) for host in self.hosts}
        found = defaultdict(list)
        for result in self.call(*words)[key]:
            host, project = result["setup"]["host"], result["setup"]["project"]
            if project == asked_about.get(host):
                found[host].append(result)
        return found

    def verdicts(self, asked: str, *words: str) -> list[Record]:
        found = self.by_host("comparisons", *words)
        return [_of_verdicts(host, asked, found[host.name]) for host in self.hosts]

    def steps(self) -> list[Record]:
        found = self.by_host("changes", "timeline")
        return [_of_steps(host, found[host.name]) for host in self.hosts]


def _ask_about_a_date(database: _Database) -> list[Record]:
    """With --split, for the timeline, and by version once two notes name the versions."""
    records = database.verdicts("split", *SPLIT) + database.steps()
    database.call("note", "--until", files.CHANGE_DATE, "version=1.10")
    database.call("note", "--from", files.CHANGE_DATE, "version=1.20")
    return records + database.verdicts("version", "compare")


def _ask_at_largest_step(database: _Database) -> list[Record]:
    """Each host's clock is moved to put its step on one date, so that one call serves them all."""
    moved = _Database(database.folder / "moved", database.hosts)
    for host, record in zip(database.hosts, database.steps(), strict=True):
        if record.steps:
            largest = max(record.steps, key=lambda step: abs(math.log(step.speedup)))
            files.write_data_directory(host, moved.inbox / host.name, CHANGE - largest.at)
    if not moved.inbox.exists():
        return [_of_verdicts(host, "split", []) for host in database.hosts]
    moved.call("import", str(moved.inbox))
    return moved.verdicts("split", *SPLIT)


def _ask_about_settings(database: _Database) -> list[Record]:
    """Only the new setting against the old has a stated truth. Droughts can add other levels."""
    by_old_setting = defaultdict(list)
    for host in database.hosts:
        by_old_setting[host.slots[0]].append(host)
    records = []
    for old, hosts in sorted(by_old_setting.items()):
        question = "compare", "--by", "concurrency", "--baseline", str(old)
        found = database.by_host("comparisons", *question)
        for host in hosts:
            new = f"{host.slots[1]} "
            own = [each for each in found[host.name] if each["candidate"]["label"].startswith(new)]
            records.append(_of_verdicts(host, "concurrency", own))
    return records


def _ask_about_farms(database: _Database) -> list[Record]:
    """Each host alone, all of a farm's verdicts as one reader sees them, and their pool."""
    found = database.by_host("comparisons", "compare")
    pools = database.call("compare", "--pool", "gpu")["comparisons"]
    records = [_of_verdicts(host, "version", found[host.name]) for host in database.hosts]

    farms = defaultdict(list)
    for host in database.hosts:
        farms[files.version(host, is_new=False)].append(host)
    for old_version, farm in farms.items():
        singly = [each for host in farm for each in found[host.name]]
        pooled = [each for each in pools if each["baseline"]["label"] == old_version]
        records.append(_of_verdicts(farm[0], f"any of {len(farm)}", singly))
        records.append(_of_verdicts(farm[0], "pool", pooled))
    return records


def _of_verdicts(host: Host, asked: str, comparisons: list[Json]) -> Record:
    verdicts = [
        Verdict(
            speedup=each["speedup"],
            low=each["low"],
            high=each["high"],
            verdict=each["verdict"],
            headline=each["headline"],
            notes=each["notes"],
            n=min(each["baseline"]["n"], each["candidate"]["n"]),
        )
        for each in comparisons
    ]
    return Record(host.scenario.name, asked, host.gain, host.seed, verdicts, steps=[])


def _of_steps(host: Host, changes: list[Json]) -> Record:
    steps = [
        Step(
            at=datetime.fromisoformat(each["at"]).timestamp() - files.EPOCH,
            speedup=each["speedup"],
            of_work=not CAUSES_IN_THE_WORK.isdisjoint(each["coincided"]),
            headline=each["headline"],
            notes=each["notes"],
        )
        for each in changes
    ]
    return Record(host.scenario.name, "timeline", host.gain, host.seed, verdicts=[], steps=steps)
