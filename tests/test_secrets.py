"""No key, password or user's name reaches the database or a shared file."""

from pathlib import Path

import pytest
from farm_files import EINSTEIN_LOG, START, Sheet, log_line, result, state_file

from crunchbench.collector.stderr.privacy import masked


@pytest.mark.parametrize(
    "line",
    [
        "&lt;authenticator&gt;hunter2&lt;/authenticator&gt;",
        "<authenticator>\n  hunter2</authenticator>",
        "<proxy-password>hunter2</proxy-password>",
        "<ns:token>hunter2",
        "password>hunter2",
        "password:\thunter2",
        "app --password hunter2",
        "api_key=hunter2",
        "Authorization: Bearer hunter2",
        "proxy http://bob:hunter2@proxy:8080/",
        "boinccmd --project_attach https://example.org/ hunter2",
        "c:/users/hunter2/boinc",
        "in C:\\Users\\Bob hunter2",
    ],
)
def test_stderr_is_masked(line):
    assert "hunter2" not in (text := masked(f"{line}\nthe next line")) and text.endswith(
        "\nthe next line"
    )


def test_a_file_of_keys_is_not_opened_whatever_is_asked(db, write):
    password = write("copy/gui_rpc_auth.cfg", "hunter2")
    write("copy/notes.txt", "hunter2")
    assert db.import_files("copy", task="a_0").total_tasks == 0
    assert "never opened" in db.import_files(password, task="a_0").failed[0].cause


def test_a_login_in_a_projects_address_is_dropped(db, write):
    state = state_file(result("a_1_0")).replace("einsteinathome.org", "bob:hunter2@example.org")
    assert db.import_files(write("client_state.xml", state)).new_tasks == 1
    assert "hunter2" not in str(db.rows("FROM seen_tasks, seen_projects, tasks"))


def test_names_in_cells_and_task_names_stay_out_of_a_shared_file(db, write):
    typed = {
        "gpu": "GTX 1080 in alicepc",
        "plan_class": "/home/alice/x",
        "left_out": "alice was gaming",
    }
    Sheet(host="alicepc").add(1, 900, **typed).into(db)
    db.import_files(write(EINSTEIN_LOG, log_line(START + 5000, "alicesmith_run7_1_0", 900)))
    db.note({"version": "1.52"}, since="2025-01-01")
    assert (
        db.export("out.csv", share=True) == 2 and "alice" not in Path("out.csv").read_text().lower()
    )


def test_a_host_named_after_its_card_leaves_the_card_whole(db):
    Sheet(host="titan").add(1, 900, gpu="GTX TITAN").into(db).export("out.csv", share=True)
    assert ",GTX TITAN," in Path("out.csv").read_text()
