"""Sensor logs in bulk, on simulated files."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hardware_samples import SMI_LOG, facts, found_in
from timing.sensor_logs import START, write_sensor_log

from crunchbench.collector import limits
from crunchbench.collector.hardware.logs import lines
from crunchbench.collector.observations import Card, Problem, Reading
from crunchbench.errors import UnreadableError

NOON = 1772366400
HEADER = "timestamp, utilization.gpu [%], power.draw [W]\n"


def row(at, zone=UTC, spelling="%Y/%m/%d %H:%M:%S.250", power="101.50 W"):
    return f"{datetime.fromtimestamp(at, zone):{spelling}}, 97 %, {power}\n"


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_CHARS", 3001)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_an_untidy_log_in_many_blocks_gives_what_a_clean_one_does(tmp_path, monkeypatch, encoding):
    write_sensor_log(clean := tmp_path / "clean.csv", 300)
    write_sensor_log(untidy := tmp_path / "untidy.csv", 300, is_untidy=True, encoding=encoding)
    expected = found_in(clean, object)
    monkeypatch.setattr(lines, "BLOCK_CHARS", 9001)
    assert found_in(untidy, object) == expected
    assert [(int(card.seen_at) - START, card.driver) for card in expected[300:]] == [
        (0, "550.54.14"),
        (1500, "560.35.03"),
    ]


def test_each_bad_row_is_named_by_its_line_and_its_first_fault(write, small_blocks):
    rows = [row(NOON + 10 * n) for n in range(300)]
    rows[98] = rows[98][:27] + "\n"
    rows[150] = "\n" + row(NOON + 1500, power="lots")
    rows[200] = "soon, 97 %, lots\n"
    rows[250] = row(NOON + 2500, power="1.234 W")
    file = write("a.csv", (HEADER + "".join(rows)).replace("\n", "\r\n"))
    problems = found_in(file, Problem)
    assert [(each.line, each.cause[:25]) for each in problems] == [
        (100, "the row has 2 cells, not "),
        (153, "'lots' is not a number"),
        (203, "'soon' is not a date: wri"),
        (253, "'1.234' could be a decima"),
    ]
    assert len(found_in(file, Reading)) == 296


def test_bad_rows_beyond_the_reports_limit_are_counted(write, db, monkeypatch):
    monkeypatch.setattr(limits, "PROBLEMS_PER_FILE", 3)
    rows = [row(NOON + n, power="lots" if n else "9 W") for n in range(11)]
    problems = db.import_files(write("a.csv", HEADER + "".join(rows))).problems
    assert [each.line for each in problems] == [3, 4, 5, None]
    assert problems[-1].cause.startswith("7 more")


@pytest.mark.parametrize("zone", ["Europe/Berlin", "Australia/Lord_Howe"])
@pytest.mark.parametrize("day", ["2026-03-28 22:00", "2026-04-04 12:00", "2026-10-24 22:00"])
def test_times_stay_right_while_the_clocks_change(write, zone, day):
    first = int(datetime.fromisoformat(day + "Z").timestamp())
    times = range(first, first + 6 * 3600, 130)
    file = write("a.csv", HEADER + "".join(row(at, ZoneInfo(zone)) for at in times))
    readings = found_in(file, Reading, zone=ZoneInfo(zone))
    assert [each.seen_at for each in readings] == [at + 0.25 for at in times]


def test_a_late_row_shows_the_order_of_day_and_month(write, small_blocks):
    times = range(NOON, NOON + 13 * 86_400, 7200)
    rows = [row(at, spelling="%m/%d/%Y %I:%M:%S %p") for at in times]
    readings = found_in(write("a.csv", HEADER + "".join(rows)), Reading)
    assert [each.seen_at for each in readings] == list(times)
    with pytest.raises(UnreadableError, match="--date-order"):
        found_in(write("b.csv", HEADER + "".join(rows[:9])), Reading)


def test_a_log_that_has_grown_gives_its_old_readings_again(write):
    """Wherever the writing had got to, and though it goes on at another pace."""
    times = [*range(10), *range(20, 1800, 60)]
    text = HEADER + "".join(row(NOON + at) for at in times)
    in_the_end = found_in(write("a.csv", text), Reading)
    eleventh = len(HEADER) + 10 * len(row(NOON))
    for size in (*range(eleventh - 10, eleventh + 1), eleventh + 50, eleventh + 500):
        so_far = found_in(write("a.csv", text[:size]), Reading)
        assert so_far == in_the_end[: len(so_far)]
        assert len(so_far) >= 9
    assert in_the_end[-1].seconds == 60


def test_a_last_value_that_is_cut_is_named_and_one_that_is_whole_is_kept(write):
    assert len(found_in(write("a.csv", SMI_LOG.rstrip()), Reading)) == 4
    cut = write("b.csv", (HEADER + row(NOON) + row(NOON + 5))[:-7])
    assert facts(found_in(cut, Problem), "line cause") == [
        (3, "the file ends in the middle of a value: '10'")
    ]


def test_two_queries_may_take_turns_in_one_file(write):
    other = '"power.draw","timestamp"\n"7,5 W","2026/03/01 12:00:{:02}.250"\n'
    text = "".join(HEADER + row(NOON + n) + other.format(n + 5) for n in (0, 10))
    assert facts(found_in(write("a.csv", text), Reading), "seconds load power_w") == [
        (None, 97, 101.5),
        (5, None, 7.5),
        (5, 97, 101.5),
        (5, None, 7.5),
    ]


def test_a_change_to_one_card_lists_all_of_that_poll_again(write):
    rows = (
        f"2026/03/01 12:00:{poll}0.00{card}, 0000:0{card}:00.0, {150 if poll > 2 and card == 2 else 200} W\n"
        for poll in range(5)
        for card in (1, 2)
    )
    file = write("a.csv", "timestamp, pci.bus_id, power.limit\n" + "".join(rows))
    assert facts(found_in(file, Card), "seen_at position power_limit_w") == [
        (NOON + 0.001, 0, 200),
        (NOON + 0.001, 1, 200),
        (NOON + 30.001, 0, 200),
        (NOON + 30.001, 1, 150),
    ]


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [
        ("MOST_ROWS", 3, "3 rows"),
        ("MOST_BYTES", 99, "a sensor log"),
        ("MOST_HEADERS", 1, "headers"),
    ],
)
def test_a_log_beyond_a_limit_is_refused(write, monkeypatch, limit, value, cause):
    monkeypatch.setattr(lines, limit, value)
    with pytest.raises(UnreadableError, match=cause):
        found_in(write("a.csv", SMI_LOG + HEADER), Reading)
