"""Rows that a number links are merged together, however many parts there are."""

import site_pages as pages

import crunchbench
from crunchbench.collector.derive.merging import merge


def test_rows_linked_by_number_and_name_stay_one_task(tmp_path, write, monkeypatch):
    jobs = [pages.Job(number) for number in range(100, 110)]
    names = [job.name for job in jobs] + [f"other_{n}_batch_1" for n in range(10)]
    lines = (f"01-Jun-2026 10:00:00 [Sim@Home] Computation for task {n} finished\n" for n in names)
    files = (
        write("numbers.html", pages.classic_list(jobs)),
        write("names.html", pages.classic_list(jobs, names=True)),
        write("log.txt", "".join(lines)),
    )
    monkeypatch.setattr(merge, "OBSERVATIONS_AT_A_TIME", 15)
    db = crunchbench.Database(tmp_path / "parts.duckdb")
    db.import_files(*files)

    tasks = db.rows("SELECT name, elapsed_s FROM tasks WHERE finished_at IS NOT NULL")[1]
    assert dict(tasks) == dict.fromkeys(names) | {job.name: job.elapsed for job in jobs}
    assert db.rows("SELECT count(*) FROM tasks")[1] == [(20,)]
