"""The running tasks and their alarms, from a stand-in client and from simulated progress."""

import math
import random
import time
from dataclasses import replace

import numpy as np
import pytest
from boinc_lab.fake import FakeClient
from boinc_lab.settings import tags
from farm_files import Sheet
from pytest import approx
from test_watch_following import Scene

from crunchbench.analysis.status.running import LikeTasks, why_stuck
from crunchbench.collector.watch import cpu_budget
from crunchbench.collector.watch.runs import WatchedRun
from crunchbench.collector.watch.saved_state import WatchState
from crunchbench.collector.watch.tracker import Poll, Tracker
from crunchbench.services.running import _started

HOUR = 3600


class WithProgress(FakeClient):
    """`progress` has each task's fraction done, as a function of its run time."""

    def __init__(self, *arguments, **options):
        self.progress = {}
        super().__init__(*arguments, **options)

    def _result(self, job, in_file=False):
        done = self.progress.get(job.name, lambda _: 0)(self._elapsed(job))
        text = super()._result(job, in_file)
        text = text.replace("</active_task>", tags(fraction_done=f"{done:f}") + "</active_task>")
        return text.replace("</result>", tags(estimated_cpu_time_remaining=7777) + "</result>")


@pytest.fixture
def scene(db, monkeypatch):
    """Card 0 takes 1,000 s alone and 1,800 s with two at a time. Card 1 takes 3,000 s."""
    monkeypatch.setattr(cpu_budget.CpuBudget, "rest_s", 0)
    sheet = Sheet(host="garage", project="Lab", app="gpuapp", version="1.52", gpu="GTX 660")
    sheet.add(20, 1800, gpu_index=0, concurrency=2).add(20, 1000, gpu_index=0)
    sheet.add(20, 3000, gpu_index=1).into(db)
    with WithProgress() as client:
        client.queue("a", "b", "c", "later")
        client.queue("new", app="cpuapp", gpu=False)
        made = Scene(client, db.path)
        made.watch()
        yield made
        made.watcher.close()


def run_on(scene, seconds):
    for _ in range(seconds // 25):
        scene.client.now += 25
        scene.watcher.poll()


def test_time_left_is_by_the_card_s_history_at_its_concurrency(db, scene):
    for name, *devices in (("a", 0), ("b", 0), ("c", 1), ("new",)):
        scene.client.start(name, *devices)
    scene.client.progress["a"] = lambda elapsed: elapsed / 1800
    run_on(scene, 400)
    result = db.running()
    tasks = {task.name: task for task in result}
    assert {name: (task.left_s, task.left_basis) for name, task in tasks.items()} == {
        "a": (approx(1400, abs=30), "history"),
        "b": (approx(1400, abs=30), "history"),
        "c": (approx(2600, abs=50), "history"),
        "new": (7777, "boinc"),
    }
    first = tasks["a"]
    assert (first.project, first.app, first.version) == ("Lab", "gpuapp", "1.52")
    assert (first.card, first.fraction_done) == ("NVIDIA GPU (device 0)", approx(2 / 9, abs=1e-5))
    assert result.hosts[0].queued == 1 and "(BOINC)" in str(result)
    assert [task.name for task in db.running(app="cpuapp")] == ["new"]

    # Asking again writes nothing, though more has been recorded.
    scene.client.queue("more")
    run_on(scene, 100)
    stored = db.path.stat().st_mtime_ns
    assert db.running()[0].elapsed_s == 500 and db.path.stat().st_mtime_ns == stored


@pytest.mark.slow
def test_stuck_tasks_are_named_in_status_while_they_are_recorded(db, run, scene, monkeypatch):
    client = scene.client
    client.progress = {"a": lambda s: s / 20_000, "b": lambda s: min(s / 3000, 0.1)}
    client.progress["c"] = lambda s: s / 3000
    client.start("c", 1)
    run_on(scene, 200)
    client.suspend("c")
    client.start("a", 0)
    client.start("b", 1)
    run_on(scene, 1000)
    assert db.status().stuck == []
    run_on(scene, 2600)
    db.rename_host("garage", "shed")
    status = db.status()
    assert [(task.host, task.name, task.stuck) for task in status.stuck] == [
        ("shed", "a", "overdue"),
        ("shed", "b", "stalled"),
    ]
    assert "task b has stayed at 10.0 %" in run("status", "--check", status=3).words
    assert db.status(host="other").stuck == db.status(at="2026-01-02").stuck == []

    in_five_minutes = time.time() + 300
    with monkeypatch.context() as later:
        later.setattr(time, "time", lambda: in_five_minutes)
        assert db.running().hosts == db.status().stuck == []
    client.go_away()
    run_on(scene, 25)
    assert db.running().hosts == []


# How apps report: each gives the fraction done at a share of the task's real work.
REPORTS = {
    "smoothly": lambda share: share,
    "in five steps": lambda share: int(share * 5) / 5,
    "with a silent last third": lambda share: min(share * 1.35, 0.89997),
    "with two silent phases": lambda share: (
        min(share * 1.5, 0.495) + max(0, min(share - 0.5, 1 / 3)) * 1.5
    ),
    "100 % at once": lambda share: 1,
    "0.2 % throughout": lambda share: 0.002,
    "never": lambda share: 0,
}


def simulate(report, seconds, tasks, seed, fault=None, spread=0.15):
    """Watch one slot from the first day on, and return when each task was first called stuck.

    Tasks vary in size, are suspended, go back to checkpoints, and run at half speed during games.
    BOINC's estimate is out by up to a factor of two. `fault` stops the last task at 40 %.
    """
    chance, state, history, alarms = random.Random(seed), WatchState(), [], {}
    tracker, now, step = Tracker("pc", state.runs, state.standstills), 0, seconds / 60
    estimate = seconds * 2 ** chance.uniform(-1, 1)
    like = WatchedRun(project="p", name="", version="1", plan_class="", resource="nvidia", app="a")
    for number in range(tasks):
        work, done, elapsed, speed = seconds * chance.lognormvariate(0, spread), 0, 0, 1
        hangs = fault and number == tasks - 1
        while done < work and elapsed < 20 * seconds:
            now, is_running = now + step, chance.random() > 0.05
            speed = chance.choice([1, 1, 1, 0.5]) if chance.random() < 0.03 else speed
            elapsed += step * is_running
            if not (hangs and done > 0.4 * work):
                done += step * is_running * speed
                if chance.random() < 0.005:
                    lost = min(done, 300)
                    done, elapsed = done - lost, elapsed - lost
            # The client makes up a fraction for an app that reports none.
            fraction = REPORTS[report](min(done / work, 1)) or 1 - math.exp(-elapsed / estimate)
            run = replace(like, name=str(number), running=is_running, process=1, elapsed_s=elapsed)
            run.seconds_on, run.others, run.fraction_done = {}, {}, round(fraction, 6)
            run.progressed_at_s, run.expected_s = elapsed, elapsed + estimate * (1 - fraction)
            tracker.advance(Poll(now, now - step, {run.name: run}), {})
            earlier = LikeTasks(np.array(history[-50:]), True) if len(history) >= 3 else None
            if why_stuck(_started(state.runs[run.name], state), earlier):
                alarms.setdefault(number, elapsed / seconds)
                if hangs:
                    break
        history.append(elapsed)
    return alarms


@pytest.mark.slow(after=1)
@pytest.mark.parametrize("report", REPORTS)
def test_a_healthy_host_raises_no_alarm(report):
    assert [simulate(report, seconds, 20, seed=seconds) for seconds in (600, 12 * HOUR)] == [{}, {}]


@pytest.mark.parametrize(("report", "by"), [("smoothly", 1), ("never", 4.5)])
def test_a_task_that_hangs_is_found(report, by):
    [(task, found_at)] = simulate(report, 4 * HOUR, 10, seed=1, fault=True).items()
    assert task == 9 and found_at < by
