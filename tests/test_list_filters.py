"""Filters take lists and versions, in Python and on the command line."""

import json

import pytest

from crunchbench import ArgumentError

SHEET = """name,host,project,app,version,plan_class,gpu,gpu_index,finished_at,elapsed_s
a,attic,Einstein@Home,BRP7,1.50,cuda55,GTX 1080,0,2026-03-01 10:00,100
b,attic,Einstein@Home,BRP7,1.52,opencl,RTX 3060,1,2026-03-02 10:00,100
c,shed,Einstein@Home,O3AS,1.52,cuda55,RTX 3080,0,2026-03-03 10:00,100
d,hall,PrimeGrid,genefer,2.00,opencl,RX 580,0,2026-03-04 10:00,100
"""


@pytest.fixture
def farm(db, write):
    db.import_files(write("farm.csv", SHEET), tz="UTC")
    return db


@pytest.mark.slow
def test_a_list_matches_any_of_its_values(farm):
    cases = [
        ({"host": ["attic", "HALL"]}, "abd"),
        ({"host": farm.tasks(app="O3AS").host.unique()}, "c"),
        ({"host": (name for name in ["shed", "nobody"])}, "c"),
        ({"host": []}, ""),
        ({"host": ""}, "abcd"),
        ({"project": {"einstein", "primegrid"}}, "abcd"),
        ({"app": ("O3AS", "genefer")}, "cd"),
        ({"gpu": ["GTX 1080", "580"]}, "ad"),
        ({"gpu": [1, "RTX 3080"]}, "bc"),
        ({"gpu": []}, ""),
        ({"version": "1.52"}, "bc"),
        ({"version": ["v1.5", "200"]}, "ad"),
        ({"version": "1.52 (cuda55)"}, "c"),
        ({"version": []}, ""),
        ({"version": "1.52", "host": ["attic", "hall"]}, "b"),
    ]
    for filters, names in cases:
        assert "".join(farm.tasks(**filters).name) == names, filters


def test_flags_may_be_repeated(farm, run):
    flags = ["--host", "attic", "--host", "shed", "--version", "1.52", "--version", "2.00"]
    setups = json.loads(run("summary", *flags, "--format", "json").stdout)["setups"]
    assert sorted(each["setup"]["gpu"] for each in setups) == ["RTX 3060", "RTX 3080"]
    refused = run("note", *flags[:4], "--from", "2026-03-01", "room=cold", status=1)
    assert "one host" in refused.stderr and not farm.notes()


def test_a_list_of_hosts_gives_each_hosts_own_answer(example):
    both = example.compare(host=["study", "attic"], version=["1.52", "1.57"])
    apart = [each for host in ("attic", "study") for each in example.compare(host=host)]
    assert sorted(each.speedup for each in both) == sorted(each.speedup for each in apart)
    assert not example.compare(host="study", version="1.52")


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda db: db.tasks(version=1.5), "version must be one text"),
        (lambda db: db.tasks(version=["1.52", 1.5]), "Each of version must be one text"),
        (lambda db: db.tasks(host=["a", None]), "Each of host"),
        (lambda db: db.tasks(host={"a": 1}), "host must be a list"),
        (lambda db: db.note({"a": "b"}, since="2026-01-01", host=["a", "b"]), "one host"),
        (lambda db: db.note({"a": "b"}, since="2026-01-01", gpu=[]), "one gpu"),
        (lambda db: db.note({"a": "b"}, since="2026-01-01", version="1.52"), "as a fact"),
    ],
)
def test_a_wrong_filter_is_refused(db, call, complaint):
    with pytest.raises(ArgumentError, match=complaint):
        call(db)
    assert not db.path.parent.exists()
