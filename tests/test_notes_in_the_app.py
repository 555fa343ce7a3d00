"""Notes as the app's forms make them. The tasks are simulated."""

import json
from urllib.parse import parse_qsl, urlsplit

import pytest
from bs4 import BeautifulSoup
from farm_files import DAY, START, Sheet, iso

from crunchbench import CrunchbenchError
from crunchbench.app.messages import Params
from crunchbench.app.work import cards, changes, tasks, verdicts


def params(db, **fields):
    return Params(db.path, "", tuple(fields.items()))


@pytest.fixture
def like_cards(db):
    """Card 1 does 25 % more from its task 60 on."""
    for device, later_s in enumerate((1000, 800)):
        sheet = Sheet(device, gpu="GTX 1080", gpu_index=device).add(60, 1000).add(60, later_s)
        for row in sheet.rows:
            row["name"] += f"_card_{device}"
        sheet.into(db, f"{device}.csv")
    return db


@pytest.mark.slow
def test_a_note_from_one_of_two_like_cards_is_about_that_card_alone(like_cards, run):
    db = like_cards
    page = tasks.task(params(db, host="pc", task="t60_card_1", of="Einstein@Home"))
    form = BeautifulSoup(page, "html.parser").select_one("#noting form")
    fields = {each["name"]: each["value"] for each in form.select("input[value]")}
    done = changes.note(params(db, **fields, key="change", value="new fan"))

    assert db.rows("SELECT DISTINCT gpu_index FROM tasks WHERE labels IS NOT NULL")[1] == [(1,)]
    [verdict] = verdicts.chosen(params(db, **dict(parse_qsl(urlsplit(done.go).query))))
    assert verdict.speedup == pytest.approx(1.25, abs=0.02)
    for card, marks in (("GTX 1080", 1), ("nvidia:1", 1), ("nvidia:0", 0)):
        shown = json.loads(cards.marks(params(db, host="pc", gpu=card, app=fields["app"])))
        assert sum(mark["kind"] == "note" for mark in shown) == marks
    assert "gpu=GTX+1080%3A1" in cards.tabs(params(db, host="pc", gpu="GTX 1080"))

    for card, speedup in (("1", 1.25), ("nvidia:0", 1)):
        ran = run("compare", "--gpu", card, "--split", fields["since"], "--format", "json")
        assert ran.json["comparisons"][0]["speedup"] == pytest.approx(speedup, abs=0.02)


@pytest.mark.slow
@pytest.mark.parametrize("order", [1, -1])
def test_what_held_before_starts_at_the_previous_note(db, order):
    Sheet(gpu="GTX 1080").add(90, 3600).into(db)
    db.note({"fan": "other"}, host="shed", since=iso(START + DAY / 2))
    for day, before, value in [(1, "a", "b"), (2, "b", "c"), (3, "c", "d")][::order]:
        since = iso(START + day * DAY)
        changes.note(params(db, host="pc", key="fan", since=since, before=before, value=value))
    by_day = "SELECT DISTINCT day(finished_at), labels ->> 'fan' FROM tasks WHERE left_out IS NULL"
    assert sorted(db.rows(by_day)[1]) == [(1, "a"), (2, "b"), (3, "c"), (4, "d")]


def test_a_bad_earlier_value_leaves_no_note(db):
    with pytest.raises(CrunchbenchError, match="watts"):
        changes.note(params(db, key="watts", since="2026-01-01", before="many", value="200"))
    assert not db.notes()
