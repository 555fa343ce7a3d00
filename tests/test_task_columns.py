"""Whether a task's failure would have been seen, and the sizes that its name tells."""

import csv

import pytest
from farm_files import EINSTEIN_LOG, START, log_line, result, state_file

import crunchbench


def failures_seen(db):
    return dict(db.rows("SELECT elapsed_s, failures_seen FROM tasks WHERE elapsed_s > 0")[1])


def import_mixed_sources(db, write):
    """Tasks are told apart by their run times: 1 and 2 are the job log's alone."""
    write("in/" + EINSTEIN_LOG, "".join(log_line(START + 99 * n, f"a_{n}_0", n) for n in (1, 2, 3)))
    results = result("a_2_0", state=2) + result("a_3_0", elapsed=3) + result("a_4_0", 3, 4, 1)
    write("in/client_state.xml", state_file(results))
    write("in/bare.csv", "name,elapsed,version\nb_5_0,5,1.0\n")
    write("in/status.csv", "name,elapsed,status\nb_6_0,6,\n")
    db.import_files("in")
    return {1: False, 2: False, 3: True, 4: True, 5: False, 6: True}


def test_failures_are_seen_only_by_a_source_that_would_have_shown_one(db, write):
    expected = import_mixed_sources(db, write)
    assert failures_seen(db) == expected


@pytest.mark.slow(after=1)
@pytest.mark.parametrize("share", [False, True])
@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_an_export_keeps_whether_failures_were_seen(db, write, name, share):
    expected = import_mixed_sources(db, write)
    db.export(name, share=share)
    other = crunchbench.Database("other.duckdb")
    assert other.import_files(name).problems == []
    assert {round(seconds): seen for seconds, seen in failures_seen(other).items()} == expected


def test_an_export_that_does_not_say_is_judged_by_what_it_holds(db, write):
    rows = ["a,t1,1,success,", "a,t2,2,success,valid", "b,t3,3,success,", "b,t4,4,error,"]
    header = "host,name,elapsed_s,outcome,validation,finish_exact\n"
    db.import_files(write("old.csv", header + "".join(f"{row},true\n" for row in rows)))
    assert failures_seen(db) == {1: False, 2: True, 3: True, 4: True}


SIZES = {
    "h1_0681.20_O3aC01Cl1In0__O3AS1a_681.50Hz_12_1": (681.2, None),
    "search_1234.5Hz_7_0": (1234.5, None),
    "de_modfit_84_bundle5_4s_south4s_1_1649967544_9_0": (None, 5),
    "h1_nan_1_0": (None, None),
    "x_bundle0_abc7Hz_0": (None, None),
}


@pytest.mark.parametrize("in_log", [True, False])
def test_a_name_tells_its_frequency_and_bundle(db, write, in_log):
    if in_log:
        db.import_files(write(EINSTEIN_LOG, "".join(log_line(START, name, 100) for name in SIZES)))
    else:
        db.import_files(
            write("t.csv", "name,elapsed\n" + "".join(f"{name},100\n" for name in SIZES))
        )
    assert {
        name: tuple(sizes)
        for name, *sizes in db.rows("SELECT name, search_hz, bundle FROM tasks")[1]
    } == SIZES


def test_a_stated_bundle_beats_the_name_and_a_shared_frequency_is_blurred(db, write):
    db.import_files(write("t.csv", "name,elapsed,bundle\nx_bundle5_681.50Hz_0,100,4\n"))
    db.export("shared.csv", share=True)
    with open("shared.csv", encoding="utf-8") as file:
        (row,) = csv.DictReader(file)
    assert row["bundle"] == "4" and 0 < abs(float(row["search_hz"]) - 681.5) < 1
