"""A sheet supersedes another only if it is the same file, or if the user says so."""

import os
import random

import pytest
from app_runner import App
from farm_files import EINSTEIN_LOG, START, iso, job_log
from sheet_files import HEADINGS, TEN, TYPO, edited, listed, rows, sheet, stored

from crunchbench import CrunchbenchError

LOCAL_KINDS = ("counted", "bare", "dated")
EDITS = {
    "a time": (TYPO, TEN),
    "the first time": (edited(TEN, 0, Run_time=1700), TEN),
    "the last time": (edited(TEN, 9, Run_time=1733), TEN),
    "a version": (edited(TEN, 4, Version="1.57"), TEN),
    "a time and its date": (edited(TEN, 4, Run_time=1714, Finished=iso(START - 9e6)), TEN),
    "a time, with rows added": (TYPO, rows(range(14))),
    "a time, with a row removed": (TYPO, TEN[:7] + TEN[8:]),
    "a time, and sorted": (TYPO, sorted(TEN, key=lambda row: row["Run time"])),
    "the first row removed": (TEN, TEN[1:]),
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", HEADINGS)
@pytest.mark.parametrize("edit", EDITS)
def test_a_sheet_that_is_edited_in_place_supersedes_itself(db, write, edit, kind):
    before, after = EDITS[edit]
    db.import_files(write("times.csv", sheet(before, kind)))
    report = db.import_files(write("times.csv", sheet(after, kind)))
    assert stored(db) == listed(after)
    assert (report.supersedes, report.resembles) == ([1], [])
    assert "1 row from times.csv (import 1)" in report.corrected[0] or "removed" in edit
    assert db.undo_import(2).restored and stored(db) == listed(before)


@pytest.mark.slow(after=1)
@pytest.mark.parametrize("kind", LOCAL_KINDS)
@pytest.mark.parametrize("at", [0, 1, 4, 9])
def test_a_correction_under_another_name_is_kept_beside_it_until_the_user_says(db, write, kind, at):
    typo = edited(TEN, at, Run_time=171_480)
    db.import_files(write("times.csv", sheet(typo, kind)))
    report = db.import_files(write("corrected.csv", sheet(TEN, kind)))
    assert stored(db) == listed(typo, TEN) and not report.supersedes and not report.corrected
    assert "has 9 of its 10 rows" in (said := " ".join(report.render().split()))
    assert "--replaces 1" in said
    assert db.import_files("corrected.csv", replaces=1).supersedes == [1]
    assert stored(db) == listed(TEN)


@pytest.mark.slow(after=1)
@pytest.mark.parametrize("kind", HEADINGS)
@pytest.mark.parametrize(
    "after",
    [rows(range(10, 20)), rows(range(6, 16)), TEN[5:], rows(range(10), "1.57")],
    ids=["next week's", "the latest ten", "half", "another version"],
)
def test_a_file_that_lacks_most_of_its_old_rows_supersedes_nothing(db, write, kind, after):
    if after[0]["Version"] == "1.57":  # the same names, run again
        after = [row | {"Run time": row["Run time"] - 3001} for row in after]
        after = [row | {"Finished": iso(START + 9e6 + row["Run time"])} for row in after]
    db.import_files(write("times.csv", sheet(TEN, kind)))
    report = db.import_files(write("times.csv", sheet(after, kind)))
    assert stored(db) == listed(TEN, after) and not report.supersedes and not report.corrected


@pytest.mark.slow(after=1)
@pytest.mark.parametrize("kind", LOCAL_KINDS)
def test_the_same_path_for_another_computer_supersedes_nothing(db, write, kind):
    db.import_files(write("times.csv", sheet(TYPO, kind)), host="shed")
    db.import_files(write("times.csv", sheet(TEN, kind)), host="hall")
    assert [(each.host, each.tasks) for each in db.hosts()] == [("hall", 10), ("shed", 10)]


@pytest.mark.slow(after=1)
@pytest.mark.parametrize("second", [[60, 60, 61, 60], [60, 60, 61, 60, 61], [60, 61, 61, 60]])
def test_two_pastes_of_whole_minutes_for_two_computers(db, write, second):
    for host, minutes in (("shed", [60, 60, 61, 60]), ("hall", second)):
        text = "Version,Run time (min)\n" + "".join(f"1.52,{each}\n" for each in minutes)
        db.import_files(write("pasted text.txt", text), host=host, copies=True)
    assert [(each.host, each.tasks) for each in db.hosts()] == [("hall", len(second)), ("shed", 4)]


@pytest.mark.slow(after=1)
@pytest.mark.parametrize("names", [["times.csv"] * 3, ["a.csv", "b.csv", "c.csv"]])
@pytest.mark.parametrize("order", [list, sorted])
def test_rows_that_are_alike_by_chance_all_count(db, write, names, order):
    chance = random.Random(2)
    for name in names:
        times = order(60 * chance.randint(45, 75) for _ in range(20))
        text = "Version,Run time\n" + "".join(f"1.52,{each}\n" for each in times)
        assert db.import_files(write(name, text)).corrected == []
    assert len(stored(db)) == 60 and db.import_files(name).new_tasks == 0


@pytest.mark.slow(after=2)
@pytest.mark.parametrize("kind", HEADINGS)
@pytest.mark.parametrize("copy", ["times - Copy.csv", "times.csv"])
def test_an_old_copy_leaves_the_correction_alone(db, write, kind, copy):
    db.import_files(write("times.csv", sheet(TYPO, kind)))
    db.import_files(write("times.csv", sheet(TEN, kind)))
    write(copy, sheet(TYPO, kind))
    if copy == "times.csv":  # put back from a backup
        os.utime(copy, (START, START))
    assert "--restore 3" in db.import_files(copy).advice[0]
    assert stored(db) == listed(TEN)


@pytest.mark.slow(after=1)
@pytest.mark.parametrize("kind", HEADINGS)
def test_an_edit_that_is_taken_back_counts(db, write, kind):
    for step, table in enumerate((TYPO, TEN, TYPO, TYPO)):
        os.utime(write("times.csv", sheet(table, kind)), (START + step, START + step))
        db.import_files("times.csv")
        assert stored(db) == listed(table)


@pytest.mark.slow(after=1)
@pytest.mark.parametrize("order", [["old.csv", "new.csv"], ["new.csv", "old.csv"]])
def test_of_two_rows_with_boincs_name_the_one_saved_last_counts(db, write, order):
    os.utime(write("old.csv", sheet(TYPO, "named")), (START, START))
    write("new.csv", sheet(TEN, "named"))
    for name in order:
        db.import_files(name)
    assert stored(db) == listed(TEN)


@pytest.mark.slow(after=1)
@pytest.mark.parametrize("kind", HEADINGS)
def test_edition_follows_edition_and_one_between_can_be_undone(db, write, kind):
    right = rows(range(12))
    for mended in (0, 4, 8, 12):
        wrong = [row | {"Run time": row["Run time"] + 5000} for row in right[mended:]]
        db.import_files(write("times.csv", sheet(right[:mended] + wrong, kind)))
    assert stored(db) == listed(right)
    db.import_files(write("times.csv", sheet(edited(right, 3, Run_time=5), kind)))
    db.undo_import(4)
    assert stored(db) == listed(edited(right, 3, Run_time=5))


def test_a_superseded_import_is_listed_and_can_be_restored_for_good(db, write, run):
    run("import", write("times.csv", sheet(TEN, "dated")), "--host", "shed")
    said = run("import", write("times.csv", sheet(rows(range(3, 13)), "dated")), "--host", "shed")
    assert "Computer: shed. Supersedes files of import 1." in said.words and len(stored(db)) == 10
    assert [each.superseded_by for each in db.imports()] == [[2], []]
    assert "--restore" in run("imports").words
    assert "3 tasks more" in run("imports", "--restore", 1).words
    assert "Nothing of import 1" in run("imports", "--restore", 1, status=1).words
    assert run("import", "times.csv", "--host", "shed", "--format", "json").json["hosts"] == {
        "shed": 10
    }
    assert stored(db) == listed(rows(range(13)))


@pytest.mark.slow
def test_replaces_takes_any_import_and_holds_when_its_file_comes_again(db, write, run):
    db.import_files(write("in/a.csv", sheet(TEN, "bare")))
    db.import_files("in/a.csv")
    write("in/b.csv", sheet(rows(range(20, 25)), "bare"))
    assert run("import", "in/b.csv", "--replaces", 1, "--format", "json").json["supersedes"] == [
        1,
        2,
    ]
    db.import_files("in")
    assert stored(db) == listed(rows(range(20, 25)))

    log = write(EINSTEIN_LOG, job_log((30, 1000, 1))[0])
    assert db.import_files("in/b.csv", replaces=db.import_files(log).number).total_tasks == 5
    assert db.import_files(log).total_tasks == 35


@pytest.mark.slow
def test_replaces_changes_nothing_unless_all_goes_well(db, write):
    db.import_files(write("a.csv", sheet(TEN, "bare")))
    write("b.csv", sheet(TYPO, "bare"))
    for paths, number, cause in (
        (["b.csv"], 7, "no import 7"),
        (["b.csv"], 2, "only an earlier"),
        (["b.csv", "missing.csv"], 1, "missing.csv"),
    ):
        with pytest.raises(CrunchbenchError, match=cause):
            db.import_files(*paths, replaces=number)
    assert stored(db) == listed(TEN) and len(db.imports()) == 1


@pytest.mark.slow
def test_one_file_of_an_import_can_be_superseded_afterwards(db, write):
    others = rows(range(30, 40), "1.57")
    db.import_files(write("a.csv", sheet(TYPO, "bare")), write("b.csv", sheet(others, "bare")))
    (like,) = db.import_files(write("c.csv", sheet(TEN, "bare"))).resembles
    assert (like.earlier_file, like.earlier_import, like.other_files) == ("a.csv", 1, 1)
    assert db.supersede_import(1, by=2, file="a.csv") == -1 and stored(db) == listed(TEN, others)


@pytest.mark.slow(after=1)
@pytest.mark.parametrize("kind", HEADINGS)
def test_a_sheet_that_has_only_grown_asks_nothing(db, write, kind):
    db.import_files(write("a.csv", sheet(TEN, kind)))
    report = db.import_files(write("b.csv", sheet(rows(range(15)), kind)))
    assert (report.new_tasks, report.known_tasks, report.resembles) == (5, 10, [])


@pytest.mark.slow(after=1)
@pytest.mark.parametrize("kind", LOCAL_KINDS)
def test_a_column_that_is_added_in_place(db, write, kind):
    db.import_files(write("times.csv", sheet(TEN, kind)))
    heading, *lines = sheet(TEN, kind).splitlines()
    db.import_files(write("times.csv", f"{heading},GPU\n" + ",GTX 660\n".join([*lines, ""])))
    assert db.rows("SELECT gpu, count(*) FROM tasks GROUP BY 1")[1] == [("GTX 660", 10)]


@pytest.mark.slow(after=1)
@pytest.mark.parametrize("saved_as", ["t.csv", "other.csv"])
def test_a_corrected_summary_row(db, write, saved_as):
    opening = "GPU,Version,n,Elapsed mean,Elapsed SD\nGTX 660,1.52,120,22500,850\n"
    db.import_files(write("t.csv", f"{opening}GTX 660,1.57,850,27900,640\n"))
    report = db.import_files(write(saved_as, f"{opening}GTX 660,1.57,85,17900,640\n"))
    if saved_as != "t.csv":
        assert report.resembles and db.rows("SELECT count(*) FROM seen_summaries")[1] == [(4,)]
        report = db.import_files(saved_as, replaces=1)
    assert report.corrected and db.compare()[0].verdict == "faster"


@pytest.mark.slow
def test_the_app_asks_whether_a_like_sheet_replaces_the_earlier_one(tmp_path, db):
    with App(tmp_path, "--no-record") as app:
        app.when_idle()
        for table in (TYPO, TEN):
            app.post("/add/files", pasted=sheet(table, "bare"), host="shed")
            told = app.when_idle()
        assert "Computer: shed" in told and "Replace the earlier one Keep both" in told
        assert "--replaces" not in told and stored(db) == listed(TYPO, TEN)
        about = {"number": 1, "file": "pasted text.txt"}
        assert app.post("/job/answer", **about)["message"] == "Both are kept."
        assert "Keep both" not in app.live("outcome") and stored(db) == listed(TYPO, TEN)
        assert "1 task fewer" in app.post("/job/answer", **about, by=2, replace="yes")["message"]
        assert "Superseded by 2" in app.words("imports") and stored(db) == listed(TEN)
        assert "1 task more" in app.post("/change/restore-import", number=1)["message"]


@pytest.mark.slow
def test_an_import_names_only_what_it_is_the_first_to_supersede(db, write):
    write("a.csv", sheet(TEN, "dated"))
    said = [db.import_files("a.csv", **options) for options in ({}, {"host": "shed"}, {})]
    assert [each.supersedes for each in said] == [[], [1], []]
