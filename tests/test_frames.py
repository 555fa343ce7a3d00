"""Frames have the same columns and dtypes whatever the data, and real dates."""

import json
import pickle
import subprocess
import sys
from datetime import UTC, datetime
from inspect import getmembers, isfunction
from typing import get_type_hints

import pandas as pd
import pytest

import crunchbench

TIME = "datetime64[us, UTC]"
RESULTS = [
    each
    for each in (getattr(crunchbench, name) for name in crunchbench.__all__)
    if isinstance(each, type) and issubclass(each, crunchbench.Result)
]


def assert_same_as_its_rows(result):
    """Apart from the types of dates, and noted labels, which the frame keeps in one column."""
    frame = result.to_frame()
    for at, row in enumerate(result.rows()):
        for name, value in row.items():
            if value is None or name.startswith("labels_"):
                assert name not in frame or pd.isna(frame[name][at]), name
            elif frame[name].dtype == TIME:
                assert frame[name][at] == pd.Timestamp(value), name
            elif name != "hung_tasks":
                assert frame[name][at] == value, name
    return frame


@pytest.mark.parametrize(
    "question", ["compare", "summary", "timeline", "explain", "status", "costs"]
)
def test_an_empty_frame_has_the_columns_and_dtypes_of_a_full_one(example, question):
    full = assert_same_as_its_rows(getattr(example, question)(host="study"))
    empty = getattr(example, question)(host="nobody").to_frame()
    assert len(full) and empty.empty
    pd.testing.assert_series_equal(empty.dtypes, full.dtypes)


def test_every_kind_of_comparison_has_the_same_columns_with_the_answer_first(example):
    plain = example.compare(host="study").to_frame()
    assert list(plain.columns[:4]) == ["verdict", "speedup", "low", "high"]
    for options in ({"pool": "architecture"}, {"by": "gpu"}):
        other = assert_same_as_its_rows(example.compare(host=["study", "workshop"], **options))
        assert len(other)
        pd.testing.assert_series_equal(other.dtypes, plain.dtypes)


def test_times_are_real_and_comparable_with_each_other(example):
    result, tasks = example.compare(host="study"), example.tasks(host="study")
    changed_at = result.to_frame().changed_at
    assert changed_at.dtype == tasks.finished_at.dtype == TIME
    assert changed_at[0] == result[0].changed_at
    tasks = tasks[tasks.outcome == "success"]
    assert set(tasks[tasks.finished_at < result[0].changed_at].version) == {"1.52"}
    assert set(tasks[tasks.finished_at > changed_at[0]].version) == {"1.57"}


def test_the_dtypes_of_tasks_do_not_depend_on_what_is_unknown(example):
    dtypes = example.tasks().dtypes
    for host in ("study", "nobody"):
        pd.testing.assert_series_equal(example.tasks(host=host).dtypes, dtypes)


@pytest.mark.slow
def test_lists_of_what_is_stored_are_typed_too(db, write):
    empty = [each.to_frame() for each in (db.hosts(), db.notes(), db.imports())]
    sheet = "name,host,app,elapsed_s,finished_at\na,pc,BRP7,100,2026-03-02 12:00\n"
    assert list(db.import_files(write("a b.csv", sheet)).to_frame()) == ["file", "line", "cause"]
    db.note({"room": "attic"}, since="2026-03-01", tz="Europe/Berlin")
    _, notes, imports = full = [each.to_frame() for each in (db.hosts(), db.notes(), db.imports())]
    for before, after in zip(empty, full, strict=True):
        pd.testing.assert_series_equal(before.dtypes, after.dtypes)
    assert notes.since[0] == datetime(2026, 2, 28, 23, tzinfo=UTC) and pd.isna(notes.until[0])
    assert imports["at"].dtype == TIME and imports.files[0] == "a b.csv"
    assert json.loads(db.summary().to_frame().labels[0]) == {"room": "attic"}


def test_a_query_keeps_its_dates_and_its_columns(db):
    query = "SELECT TIMESTAMP '2026-03-01 12:00' AS t, DATE '2026-03-01' AS d, 1.5 AS x, [1] AS x"
    assert db.query(query).to_frame().iloc[0].to_dict() == {
        "t": datetime(2026, 3, 1, 12, tzinfo=UTC),
        "d": datetime(2026, 3, 1),
        "x": 1.5,
        "x_4": [1],
    }
    assert list(db.query(query + " WHERE false").to_frame()) == ["t", "d", "x", "x_4"]


@pytest.mark.parametrize("kind", [crunchbench.Database, *RESULTS], ids=lambda kind: kind.__name__)
def test_the_annotations_of_every_method_resolve(kind):
    for _, method in getmembers(kind, isfunction):
        get_type_hints(method)
    get_type_hints(kind)


def test_annotations_name_the_real_types():
    assert get_type_hints(crunchbench.Database.compare)["return"] is crunchbench.Comparisons
    assert get_type_hints(crunchbench.Database.tasks)["return"] is pd.DataFrame
    assert get_type_hints(crunchbench.example)["return"] is crunchbench.Database


def test_help_loads_no_slow_library():
    command = [sys.executable, "-X", "importtime", "-m", "crunchbench", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in loaded and not loaded & {"duckdb", "matplotlib", "numpy", "pandas"}


def test_a_result_is_one_class_that_survives_pickling(example):
    for kind in RESULTS:
        assert [each.__name__ for each in kind.__mro__].count(kind.__name__) == 1
    result = example.compare(host="study")
    assert pickle.loads(pickle.dumps(result)).render() == result.render()
