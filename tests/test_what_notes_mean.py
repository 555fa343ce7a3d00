"""Random notes on random tasks, against a model that tries every note on every task."""

import json
import random
from collections import Counter

import pytest
from farm_files import START, Sheet, iso

from crunchbench.collector.derive.views import public
from crunchbench.collector.sql import records
from crunchbench.collector.store import database, notes
from crunchbench.collector.store.contradictions import contradictions

HOSTS, APPS, PROJECTS = ("attic", "shed", "study"), ("Sieve", "Fold"), ("Alpha", "Beta")
MAKES = {"GTX 660": "nvidia", "GTX 960": "nvidia", "Radeon RX 580": "amd", "Mystery 9": None}
VALUES = {
    "version": ("1.39", "1.52", "1.57"),
    "plan_class": ("cuda32", "cuda55"),
    "gpu": tuple(MAKES),
    "driver": ("550.54", "560.1"),
    "pcie_gen": ("2", "3"),
    "pcie_width": ("4", "16"),
    "concurrency": ("1", "1.5", "2"),
    "power": ("90W", "180W"),
    "power-cap": ("on", "o\"f'f"),
    "kühler": ("stock", "größer"),
}
OF_THE_CARD = ("gpu", "driver", "pcie_gen", "pcie_width", "concurrency")
LABELS = ("kühler", "power", "power-cap")
STATED = {
    "version": "version",
    "plan_class": "plan_class",
    "gpu": "stated_gpu",
    "concurrency": "concurrency",
}


def moment(chance):
    """Few moments, a second or less apart, so that tasks and notes often meet at their edges."""
    return START + 1000 * chance.randrange(12) + chance.choice((0, 0, 0, 1, -1, 0.5, 400))


def sometimes(chance, share, choices):
    return chance.choice(choices) if chance.random() < share else None


def random_tasks(chance, count):
    sheet = Sheet()
    for number in range(count):
        row = {
            "name": f"t{number}",
            "host": chance.choice(HOSTS),
            "project": chance.choice(PROJECTS),
            "app": chance.choice(APPS),
            "finished_at": sometimes(chance, 0.97, [iso(moment(chance))]),
            "elapsed_s": chance.choice((None, 0.5, 1, 2, 300, 999, 1000, 1001, 3000)),
            "cpu_s": 0.1,
            "resource": chance.choice((None, "cpu", "gpu", "nvidia", "amd")),
            "gpu_index": sometimes(chance, 0.6, (0, 1)),
        }
        stated = {key: sometimes(chance, 0.2, VALUES[key]) for key in VALUES if key not in LABELS}
        sheet.rows.append(row | stated)
    return sheet


def random_notes(chance, count):
    """Rows of the notes table. Some runs have few keys or wide scopes, so that notes collide."""
    keys = chance.sample(sorted(VALUES), chance.choice((2, 4, len(VALUES))))
    narrow = chance.choice((0, 0.15, 0.4))
    for number in range(1, count + 1):
        since, until = sorted((moment(chance), moment(chance)))
        if chance.random() < 0.1:
            since = notes.period(None, until)[0]
        scope = [
            sometimes(chance, narrow, (*HOSTS, "nobody")),
            sometimes(chance, narrow, PROJECTS),
            sometimes(chance, narrow, APPS),
            sometimes(chance, narrow, ("0", "1", "amd:1", "GTX 660", "Radeon RX 580")),
            since,
            sometimes(chance, 0.6 * (until > since), [until]),
        ]
        for key in chance.sample(keys, chance.choice((1, 1, 2))):
            yield [number, *scope, key, chance.choice(VALUES[key])]


def replace_notes(db, rows):
    db.execute("DELETE FROM notes")
    db.executemany("INSERT INTO notes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", list(rows))
    public.define_tasks(db)


def touches(note, task):
    if task["finish"] is None:
        return False
    if any(note[name] not in (None, task[name]) for name in ("host", "project", "app")):
        return False
    number = task["gpu_index"]
    if note["gpu"] not in (None, task["gpu"], str(number), f"{task['resource']}:{number}"):
        return False
    is_for_the_cpu_too = note["key"] == "concurrency" and note["app"]
    if task["resource"] == "cpu" and note["key"] in OF_THE_CARD and not is_for_the_cpu_too:
        return False
    make = MAKES[note["value"]] if note["key"] == "gpu" else None
    if make and task["resource"] not in (None, "gpu", make):
        return False
    return task["finish"] > note["since"] and task["start"] + 1 < (note["until"] or 1e18)


def is_within(note, task):
    return task["start"] + 1 > note["since"] and task["finish"] <= (note["until"] or 1e18)


def holding(facts, task):
    """Of these facts, the one that holds for the task."""
    touching = [note for note in facts if touches(note, task)]
    latest = max(touching, key=lambda note: (note["since"], note["id"]), default=None)
    return latest if latest and is_within(latest, task) else {"value": None, "id": None}


def with_its_card(task, facts):
    noted = holding([note for note in facts if note["key"] == "gpu"], task)["value"]
    resource = task["resource"]
    if noted and resource in (None, "gpu"):
        resource = MAKES[noted] or "gpu"
    return task | {"gpu": task["stated_gpu"] or noted or task["gpu"], "resource": resource}


def modelled(task, facts):
    def said(key):
        return holding([note for note in facts if note["key"] == key], task)["value"]

    with_class = [note for note in facts if note["key"] == "plan_class"]
    ids = {note["id"] for note in with_class}
    ending = [note for note in facts if note["key"] == "version" and note["id"] not in ids]
    in_force = holding(with_class + ending, task)
    labels = {key: said(key) for key in LABELS if said(key)}
    return {
        "gpu": task["gpu"],
        "resource": task["resource"],
        "noted_version": said("version"),
        "noted_class": in_force["value"] if in_force["id"] in ids else None,
        "noted_driver": said("driver"),
        "noted_gen": said("pcie_gen") and int(said("pcie_gen")),
        "noted_width": said("pcie_width") and int(said("pcie_width")),
        "noted_concurrency": said("concurrency") and float(said("concurrency")),
        "noted_labels": json.dumps(labels, separators=(",", ":")) if labels else None,
        "ran_across_a_note": any(
            touches(note, task)
            and not is_within(note, task)
            and task.get(STATED.get(note["key"])) is None
            for note in facts
        ),
    }


def against_its_version(tasks, facts):
    """For each note of a version, the other version that each of its tasks has, or None."""
    versions = [note for note in facts if note["key"] == "version"]
    differs = {}
    for task in tasks:
        if (note := holding(versions, task))["id"]:
            other = None if task["version"] == note["value"] else task["version"]
            differs.setdefault(note["id"], []).append(other)
    return differs


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_the_views_and_the_list_agree_with_the_model(db, seed):
    chance = random.Random(seed)
    random_tasks(chance, 250).into(db)
    with database.writing(db.path) as direct:
        bare = records(direct, "FROM task_setups ORDER BY name")
        for count in (3, 25):
            replace_notes(direct, random_notes(chance, count))
            facts = records(direct, "FROM notes")
            tasks = [with_its_card(task, facts) for task in bare]

            viewed = records(direct, "FROM noted_tasks ORDER BY name")
            for task, row in zip(tasks, viewed, strict=True):
                row["ran_across_a_note"] = bool(row["ran_across_a_note"])
                expected = modelled(task, facts)
                assert {name: row[name] for name in expected} == expected, task

            differs = against_its_version(tasks, facts)
            for listed in notes.listed(direct):
                own = [note for note in facts if note["id"] == listed.id]
                covered = Counter(
                    task["app"]
                    for task in tasks
                    if any(touches(note, task) and is_within(note, task) for note in own)
                )
                assert (listed.tasks, listed.apps) == (covered.total(), sorted(covered))
                held = differs.get(listed.id, [])
                warned = [text for text in listed.warnings if "says version" in text]
                assert len(warned) == any(held)
                for text in warned:
                    others = sorted(filter(None, held))
                    commonest = max(others, key=others.count)
                    assert (
                        f"for {len(others)} of its {len(held)} tasks, which shows {commonest}."
                        in text
                    )


@pytest.mark.slow
def test_a_new_note_is_told_of_as_the_list_tells_of_it(db):
    chance = random.Random(1)
    random_tasks(chance, 250).into(db)
    with database.writing(db.path) as direct:
        for _, *scope, key, value in random_notes(chance, 8):
            added = notes.add(direct, {key: value}, notes.Scope(*scope))
            assert added in notes.listed(direct)


def test_an_import_can_check_only_the_notes_that_its_hosts_contradict(db):
    sheet = Sheet(version="1.52").add(2, 900, host="attic").add(3, 900, host="shed")
    sheet.add(4, 900, host="study", version="1.39", driver="550.54").into(db)
    db.note({"version": "1.39"}, since="2025-01-01")
    db.note({"driver": "560.1"}, host="STUDY", since="2025-01-01")
    with database.reading(db.path) as direct:
        of_the_version, of_the_driver = contradictions(direct)
        assert "for 5 of its 9 tasks, which shows 1.52" in of_the_version
        assert contradictions(direct, ["attic"]) == [of_the_version]
        assert contradictions(direct, ["study"]) == [of_the_driver]
        assert contradictions(direct, since=START + 5000) == [of_the_driver]
        assert contradictions(direct, ["nobody"]) == contradictions(direct, []) == []
