"""What the `gpu` filter selects, for the API and so for a card's page."""

import pytest
from farm_files import Sheet

pytestmark = pytest.mark.slow


def test_each_way_of_naming_a_card_selects_its_tasks_alone(db):
    sheet = Sheet(resource="nvidia")
    sheet.add(1, 900, host="one").add(2, 900, host="one", gpu="GTX 660")
    sheet.add(4, 900, host="one", resource="cpu", app="S6")
    sheet.add(8, 900, host="one", resource="amd", app="FGRP")
    sheet.add(16, 900, host="two", gpu="GTX 660", gpu_index=0)
    sheet.add(32, 900, host="two", gpu="GTX 660", gpu_index=1)
    sheet.add(64, 900, host="two", gpu="GTX 970", gpu_index=0).add(128, 900, host="two").into(db)
    expected = {
        "GTX 660": 1 + 2 + 16 + 32,  # the first names no card, and its host has had no other
        "GeForce GTX 660:0": 16,
        "nvidia:0": 16 + 64,
        "970": 64,
        "CPU": 4,
        "unknown": 8 + 128,
        "know": 0,
    }
    for gpu, tasks in expected.items():
        assert len(db.tasks(gpu=gpu)) == tasks, gpu
        assert sum(row.n for row in db.summary(gpu=gpu)) == tasks, gpu
        assert db.rows("SELECT count(*) FROM chosen", gpu=gpu)[1] == [(tasks,)], gpu
    assert [card.resource for card in db.status(gpu="cpu", at="2026-01-04")] == ["cpu"]
