"""Bringing the sensors' means up to date gives what working them out afresh does. Simulated."""

import random

import duckdb
import pytest

from crunchbench.collector.derive.cards import sensors

DAY, START = 86_400, 1772323200


@pytest.fixture
def store():
    """Just what the step needs, as tables. One card has two logs, and the better one has a gap."""
    with duckdb.connect() as db:
        db.execute(
            f"""CREATE TABLE task_setups AS SELECT i AS id, 'rig' AS host, 'nvidia' AS resource,
                {START} + 5000.0 * i AS start, start + 9000 AS finish, 9000 AS elapsed_s,
                true AS finish_exact, '0000:01:00.0' AS pci_address, 'GTX 960' AS gpu, 1 AS cards,
                0 AS gpu_index
            FROM range(700) t(i);
            CREATE TABLE resolved_readings AS SELECT 'rig' AS host, source, card,
                ({START} + 600 * i)::DOUBLE AS seen_at, 600::DOUBLE AS seconds, i % 97 AS load,
                mhz AS clock_mhz, 50 + i % 31 AS temperature_c, 100 + i / 50 AS power_w, 0 AS throttled
            FROM range(6000) t(i),
                (VALUES ('watch', '0000:01:00.0', 1800), ('GPU-Z', 'nvidia', 1500)) v(source, card, mhz)
            WHERE source = 'GPU-Z' OR i NOT BETWEEN 2000 AND 2500;
            CREATE TABLE card_history (host TEXT, vendor TEXT, pci_address TEXT);
            CREATE TABLE card_periods (
                host TEXT, resource TEXT, card TEXT, cards INT, since DOUBLE, until DOUBLE);
            CREATE TABLE resolved_cards (
                host TEXT, source TEXT, seen_at DOUBLE, position INT, vendor TEXT, name TEXT)"""
        )
        sensors.update(db)
        yield db


def means(db):
    return db.execute("SELECT * EXCLUDE (chunk) FROM sensor_means ORDER BY id").fetchall()


def test_the_cut_into_stretches_changes_no_mean(store, monkeypatch):
    in_stretches = means(store)
    assert len(in_stretches) == 700
    assert {row[2] for row in in_stretches} == {1500, 1800}
    monkeypatch.setattr(sensors, "_PERIOD_S", 10_000 * DAY)
    sensors.update(store)
    assert means(store) == [pytest.approx(row, abs=0.011) for row in in_stretches]


def test_a_new_task_costs_one_stretch_and_no_change_costs_none(store, monkeypatch):
    worked_out = []
    monkeypatch.setattr(sensors, "_compute", lambda _, key, covers: worked_out.append(key))
    sensors.update(store)
    assert not worked_out
    store.execute(
        "INSERT INTO task_setups SELECT * REPLACE (700 AS id) FROM task_setups WHERE id = 9"
    )
    sensors.update(store)
    assert len(worked_out) == 1


CHANGES = [
    "DELETE FROM resolved_readings WHERE seen_at BETWEEN {at} AND {at} + 4000",
    "DELETE FROM resolved_readings WHERE source = 'watch' AND seen_at BETWEEN {at} - 9000 AND {at}",
    "UPDATE resolved_readings SET power_w = power_w + 50 WHERE seen_at BETWEEN {at} AND {at} + 700",
    "INSERT INTO resolved_readings SELECT * REPLACE (1 AS load) FROM resolved_readings WHERE seen_at = {at}",
    "DELETE FROM task_setups WHERE finish BETWEEN {at} - 6000 AND {at}",
    "UPDATE task_setups SET finish = finish - 900 WHERE finish BETWEEN {at} AND {at} + 6000",
    "UPDATE task_setups SET host = 'shed' WHERE finish > {at}",
    "UPDATE resolved_readings SET host = 'shed' WHERE seen_at > {at}",
    "UPDATE task_setups SET host = 'rig'; UPDATE resolved_readings SET host = 'rig'",
]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_any_changes_give_what_starting_afresh_does(store, seed):
    chance, seen = random.Random(seed), set()
    # The changes fall at the edges of the periods, where a stretch depends on its neighbour.
    edges = [at for at in range(START, START + 40 * DAY, DAY) if at % sensors._PERIOD_S == 0]
    for change in chance.sample(CHANGES, len(CHANGES)):
        store.execute(change.format(at=chance.choice(edges)))
        sensors.update(store)
        kept = means(store)
        store.execute("DROP TABLE sensor_means; DROP TABLE sensor_chunks")
        sensors.update(store)
        assert kept == means(store)
        seen.add(repr(kept))
    assert len(seen) > len(CHANGES) / 2


def test_nothing_is_left_when_every_reading_has_gone(store):
    store.execute("DELETE FROM resolved_readings")
    sensors.update(store)
    assert means(store) == []


def test_a_task_of_unknown_make_gets_nothing_where_a_tool_logged_two_makes(store):
    store.execute(
        """DELETE FROM resolved_readings WHERE source = 'watch';
        INSERT INTO resolved_readings SELECT * REPLACE ('intel' AS card, 300 AS clock_mhz)
        FROM resolved_readings;
        UPDATE task_setups SET resource = NULL WHERE id > 0"""
    )
    sensors.update(store)
    assert [(row[0], row[2]) for row in means(store)] == [(0, 1500)]
