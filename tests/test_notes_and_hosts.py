import pytest
from farm_files import EINSTEIN_LOG, START, Sheet, iso, job_log, log_line, result, state_file


def test_notes_give_a_job_log_its_versions_and_straddlers_are_counted(db, write, run):
    text, starts = job_log((60, 1000, 3), (60, 800, 3))
    db.import_files(write(EINSTEIN_LOG, text))
    run("note", "--from", "2025-12-01", "version=1.39", "gpu=geforce gtx660", "pcie=2x4")
    run("note", "--app", "BRP6", "--from", iso(starts[1] + 600), "version=v1.52 (cuda55)")
    (answer,) = db.compare()
    assert (answer.verdict, answer.candidate.label, answer.setup["pcie"]) == (
        "faster",
        "1.52 (cuda55)",
        "PCIe 2 x4",
    )
    assert sum(side.n + side.left_out for side in (answer.baseline, answer.candidate)) == 120
    assert db.rows("SELECT count(*) FROM tasks WHERE version IS NULL AND left_out IS NOT NULL")[
        1
    ] == [(3,)]


@pytest.mark.slow
def test_any_label_is_a_factor_and_stays_text(db, run):
    sheet = Sheet().add(30, 1000).add(30, 1100)
    change, odd = sheet.rows[29]["finished_at"], "1'); DROP TABLE notes; --\"{x}"
    db.note({"cooler": "stock"}, since="2025-01-01", until=change)
    db.note({"cooler": odd}, since=change)
    (answer,) = sheet.into(db).compare("cooler")
    assert (answer.baseline.label, answer.candidate.label, answer.verdict) == (
        "stock",
        odd,
        "slower",
    )


def test_notes_are_listed_removed_and_not_doubled(db, run):
    for _ in range(2):
        run("note", "--from", "2026-01-01", "power=180W")
    assert [note["facts"] for note in run("note", "--list", "--format", "json").json["notes"]] == [
        {"power": "180W"}
    ]
    run("note", "--remove", 1)
    assert db.notes() == [] and "no note 1" in run("note", "--remove", 1, status=1).words


def test_a_note_against_the_evidence_is_pointed_out_and_loses(db, write, run, query):
    run("note", "--from", "2025-01-01", "version=1.39")
    assert (
        "contradicts"
        in run("import", write("client_state.xml", state_file(result("PM0001_1_1_0")))).words
    )
    assert query("SELECT version, version_source FROM tasks") == [
        {"version": "1.52", "version_source": "client state"}
    ]
    assert "shows GTX 660" in run("note", "--from", "2025-01-01", "gpu=GTX 960").words


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["version=1.52"], 2, "needs a date"),
        (["--from", "soon", "a=b"], 1, "not a date"),
        (["--from", "2026-01-01", "pcie=fast"], 1, "such as 3x16"),
        (["--from", "2026-01-01", "concurrency=0.5"], 1, "not possible"),
        (["--from", "2026-02-01", "--until", "2026-01-01", "a=b"], 1, "must be later"),
    ],
)
def test_a_wrong_note_says_what_to_do(run, arguments, status, cause):
    assert cause in run("note", *arguments, status=status).words


@pytest.mark.slow
def test_renamed_and_merged_hosts_keep_their_later_imports_and_their_notes(db, write, run, query):
    def add(host, number):
        db.import_files(
            write(
                f"{host}/{EINSTEIN_LOG}", log_line(START + number * 99, f"PM0001_1_{number}_0", 9)
            ),
            host=host,
        )

    add("old", 1)
    add("other", 2)
    db.note({"version": "1.52"}, host="old", since="2025-01-01")
    run("hosts", "--rename", "old", "garage")
    run("hosts", "--merge", "other", "garage", "--yes")
    add("old", 3)
    assert query("SELECT host, version, count(*) AS n FROM tasks GROUP BY ALL") == [
        {"host": "garage", "version": "1.52", "n": 3}
    ]
    assert "Can't rename" in run("hosts", "--rename", "nobody", "x", status=1).words


def test_a_path_through_the_parent_folder_belongs_to_its_own_host(
    db, write, query, monkeypatch, tmp_path
):
    for host in ("attic", "shed"):
        write(f"{host}/client_state.xml", state_file(host=host))
    write(f"shed/{EINSTEIN_LOG}", job_log((3, 900, 1))[0])
    monkeypatch.chdir(tmp_path / "attic")
    db.import_files(f"../shed/{EINSTEIN_LOG}")
    assert query("SELECT DISTINCT host FROM tasks") == [{"host": "shed"}]


def test_computers_that_an_import_makes_one_are_pointed_out(write, run):
    for number, host in enumerate(("attic", "shed")):
        # Logs from the same days would show that there are two computers.
        log, _ = job_log((3, 900, 1, f"PM000{number}"), start=START + number * 90 * 86_400)
        write(f"logs/{host}/{EINSTEIN_LOG}", log)
        write(f"copies/{host}/client_state.xml", state_file(host=host))
    assert "Job logs from several folders name no host" in run("import", "logs").words
    assert "The files name 2 computers" in run("import", "copies", "--host", "farm").words


def test_a_note_on_part_of_a_cards_name_says_that_it_covers_nothing(db):
    Sheet(gpu="GTX 570").add(5, 1000).into(db)
    (warning,) = db.note({"fan": "a"}, gpu="570", since="2020-01-01").warnings
    assert "'570'" in warning and "whole name" in warning
    assert not db.note({"fan": "b"}, gpu="gtx570", since="2090-01-01").warnings
