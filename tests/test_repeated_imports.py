"""An import that brings nothing new gets no row of its own, if the caller so asks."""

import os

import pytest
from farm_files import Sheet, job_log, state_file

LOG = "boinc/job_log_einstein.phys.uwm.edu.txt"


def numbers(db):
    return [each.number for each in db.imports()]


@pytest.mark.slow
def test_a_clients_folder_is_listed_again_only_with_new_tasks(db, write):
    lines = job_log((30, 1000, 1))[0].splitlines(keepends=True)
    state = write("boinc/client_state.xml", state_file())
    write(LOG, "".join(lines[:20]))
    db.import_files(state.parent, list_repeats=False)
    write("boinc/client_state.xml", state_file() + "\n")  # a running client rewrites it
    os.utime(state, (state.stat().st_mtime + 60,) * 2)
    assert db.import_files(state.parent, list_repeats=False).number == 1
    write(LOG, "".join(lines))
    db.import_files(state.parent, list_repeats=False)
    db.import_files(state.parent, list_repeats=False)
    assert numbers(db) == [1, 3]

    assert db.undo_import(3).tasks == 10
    assert db.undo_import(1).tasks_left == 0 and not len(db.hosts()) and not numbers(db)


@pytest.mark.slow
def test_a_file_is_listed_again_if_it_or_its_options_differ(db, write):
    def add(sheet, **options):
        db.import_files(write("a.csv", sheet.text()), copies=True, list_repeats=False, **options)

    add(sheet := Sheet().add(5, 100))
    add(sheet)
    assert numbers(db) == [1]
    add(sheet, tz="Asia/Tokyo")
    add(sheet.add(1, 100))
    db.import_files("a.csv")
    assert numbers(db) == [1, 3, 4, 5]


@pytest.mark.slow
def test_a_file_with_no_task_names_its_computer_too(db, write):
    report = db.import_files(write("copy/client_state.xml", state_file(host="shed")))
    assert "Computer: shed." in report.render()
