"""A log that is read in parts gives what it does when it is read whole."""

from datetime import datetime, timedelta

import pytest

from crunchbench.collector import source
from crunchbench.collector.client import logged_runs
from crunchbench.collector.observations import Problem, Task
from crunchbench.collector.readers import event_log
from crunchbench.collector.source import Source

FIRST = datetime(2026, 1, 30, 12)  # only the first days show that the month comes first


def manager_log(stamp):
    def line(hours, project, text):
        return f"{FIRST + timedelta(hours=hours):{stamp}} | {project} | {text}\n"

    lines = [
        line(0, "", "Starting BOINC client version 8.0.2 for windows_x86_64"),
        line(0, "", "Host name: attic"),
        line(0, "", "Local time is UTC +9 hours"),
        line(0, "Einstein@Home", "Starting task long_0_1"),
    ]
    for n in range(100):
        lines.append(line(n, "Einstein@Home", f"Starting task short_{n}_1"))
        lines.append(line(n + 1, "Einstein@Home", f"Computation for task short_{n}_1 finished"))
        if n % 7 == 0:
            lines.append(line(n + 1, "Einstein@Home", f"Output file x for task short_{n}_1 absent"))
    return "".join([*lines, line(101, "Einstein@Home", "Computation for task long_0_1 finished")])


@pytest.mark.parametrize("stamp", ["%m/%d/%Y %H:%M:%S", "%Y-%m-%d %H:%M:%S"])
def test_parts_give_the_same_observations(write, monkeypatch, stamp):
    path = write("copy.txt", manager_log(stamp))
    whole = list(event_log.read(Source(path)))
    monkeypatch.setattr(event_log, "_LINES_AT_ONCE", 23)
    monkeypatch.setattr(logged_runs, "_RUNS_KEPT", 3)
    in_parts = list(event_log.read(Source(path)))

    assert in_parts != whole and sorted(map(repr, in_parts)) == sorted(map(repr, whole))
    tasks = {each.name: each for each in in_parts if isinstance(each, Task)}
    assert len(tasks) == 101 and tasks["long_0_1"].elapsed_s == 101 * 3600
    assert tasks["short_98_1"].outcome == "error" and tasks["short_98_1"].host == "attic"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r\r\n"])
def test_blocks_give_the_same_observations(tmp_path, monkeypatch, encoding, line_end):
    text = manager_log("%Y-%m-%d %H:%M:%S").replace("short_50", "größe_50")
    text += "2026-02-31 10:00:00 | | A line with an impossible date\n"
    (path := tmp_path / "copy.txt").write_bytes(text.replace("\n", line_end).encode(encoding))
    whole = list(event_log.read(Source(path)))
    monkeypatch.setattr(source, "_BLOCK_CHARS", 500)

    assert len(list(Source(path).blocks())) > 10
    assert list(event_log.read(Source(path))) == whole
    assert [each.line for each in whole if isinstance(each, Problem)][-1] == text.count("\n")
