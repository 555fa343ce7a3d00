"""What `watch` measures, against a stand-in client whose clock the test sets."""

import json
from collections import defaultdict
from contextlib import ExitStack

import pytest
from boinc_lab.fake import FakeClient, Server

from crunchbench.collector.client.rpc import RpcClient
from crunchbench.collector.store import spool
from crunchbench.collector.watch import cpu_budget, follower
from crunchbench.collector.watch.targets import Target


class Scene:
    def __init__(self, client, database, clock_error=0):
        self.client, self.database, self.clock_error, self.told = client, database, clock_error, []
        self.watcher = None

    def watch(self):
        """Start a watch; one that was running is dropped without a last poll, as by SIGKILL."""
        if self.watcher:
            self.watcher.close()
        target = Target(RpcClient("127.0.0.1", self.client.port), folder=self.client.folder)
        self.watcher = follower.Follower(target, self.database, self.told.append, self._clock)
        self.watcher.poll()

    def _clock(self):
        return self.client.now + self.clock_error

    def go_on(self, seconds):
        """Let time pass, with a poll at every even second."""
        for _ in range(seconds):
            self.client.now += 1
            if self.client.now % 2 == 0:
                self.watcher.poll()

    def spooled(self, table):
        lines = (spool.folder(self.database) / "open.jsonl").read_text().split("\n")
        return [fields for name, fields in map(json.loads, filter(None, lines)) if name == table]

    def gaps(self):
        return [event for event in self.spooled("seen_events") if event["kind"] == "gap"]

    def tasks(self):
        """All that was recorded of each task, without the cost of a database."""
        tasks = defaultdict(dict)
        for fields in self.spooled("seen_tasks"):
            tasks[fields["name"]] |= fields
        return tasks


@pytest.fixture
def stage(db, tmp_path, monkeypatch):
    monkeypatch.setattr(cpu_budget.CpuBudget, "rest_s", 0)
    with ExitStack() as stack:

        def scene(local=False, clock_error=0, **options):
            client = stack.enter_context(
                FakeClient(tmp_path / "boinc" if local else None, **options)
            )
            made = Scene(client, db.path, clock_error)
            stack.callback(lambda: made.watcher.close())
            return client, made

        yield scene


def test_concurrency_is_weighted_by_time_and_counts_every_app_on_the_card(stage, query):
    client, scene = stage()
    client.queue("long", "elsewhere")
    client.queue("guest", app="otherapp", version=300)
    client.queue("cpu", app="cpuapp", gpu=False)
    scene.watch()
    client.start("long", 0)
    client.start("elsewhere", 1)
    client.start("cpu")
    scene.go_on(51)
    client.start("guest", 0)
    scene.go_on(50)
    client.finish("guest")
    scene.go_on(99)
    for name in ("long", "elsewhere", "cpu"):
        client.finish(name)
    scene.go_on(2)
    tasks = {row["name"]: row for row in query("FROM tasks")}
    on_gpus = {
        name: (row["version"], row["gpu_index"], row["concurrency"]) for name, row in tasks.items()
    }
    assert on_gpus.pop("cpu")[1] is None
    assert on_gpus == {
        "long": ("1.52", 0, 1.25),
        "elsewhere": ("1.52", 1, 1),
        "guest": ("3.00", 0, 2),
    }
    long = tasks["long"]
    assert (long["host"], long["project"], long["app"], long["outcome"]) == (
        "garage",
        "Lab",
        "gpuapp",
        "success",
    )
    assert (long["concurrency_source"], long["restarts"], long["elapsed_s"]) == ("watch", 0, 200)
    assert long["other_cores"] == 1.25
    assert set(long["alongside"].split(", ")) == {
        "1 x gpuapp (other card)",
        "1 x cpuapp (CPU)",
        "0.2 x otherapp (same card)",
    }
    assert long["cpu_load"] is None  # our own CPU says nothing of another computer's


@pytest.mark.parametrize("logs_tasks", [True, False])
@pytest.mark.parametrize("gpus", [1, 2])
def test_a_task_does_not_share_with_its_successor(stage, logs_tasks, gpus):
    client, scene = stage(logs_tasks=logs_tasks, gpus=gpus)
    client.queue(*"abcd")
    scene.watch()
    for name in "abcd":
        client.start(name, 0)
        scene.go_on(7)
        client.finish(name)
    scene.go_on(2)
    assert [task["concurrency"] for task in scene.tasks().values()] == [1] * 4
    assert {task.get("gpu_index") for task in scene.tasks().values()} == {0 if gpus > 1 else None}


def test_a_sole_gpus_number_comes_from_the_slot(stage, write):
    client, scene = stage(local=True, gpus=1)
    write(
        "boinc/slots/0/init_data.xml",
        "<app_init_data><result_name>a</result_name><authenticator>fake-account-key</authenticator>"
        "<gpu_type>NVIDIA</gpu_type><gpu_device_num>1</gpu_device_num></app_init_data>",
    )
    client.queue("a")
    client.start("a", 1)
    scene.watch()
    assert scene.tasks()["a"]["gpu_index"] == 1


def test_suspensions_restarts_and_moves(stage):
    client, scene = stage()
    client.queue("paused", "moved", "stays")
    scene.watch()
    for name, device in (("paused", 0), ("stays", 0), ("moved", 1)):
        client.start(name, device)
    scene.go_on(100)
    client.suspend("paused")
    client.suspend("moved")
    scene.go_on(100)
    client.finish("stays")
    client.start("paused", 0)
    scene.go_on(100)
    client.finish("paused")
    client.start("moved", 0)
    scene.go_on(100)
    client.finish("moved")
    scene.go_on(2)
    tasks = scene.tasks()
    assert [tasks[name]["concurrency"] for name in ("paused", "stays")] == pytest.approx(
        [1.5, 1.5], abs=0.011
    )
    assert [tasks[name]["restarts"] for name in ("paused", "stays", "moved")] == [1, 0, 1]
    assert [tasks[name].get("left_out") for name in ("paused", "moved")] == [
        None,
        "moved between cards",
    ]


def test_a_task_on_two_cards_counts_on_both(stage):
    client, scene = stage()
    client.queue("wide", "narrow")
    scene.watch()
    client.start("wide", 0, 1)
    client.start("narrow", 1)
    scene.go_on(20)
    client.finish("wide")
    client.finish("narrow")
    scene.go_on(2)
    assert scene.tasks()["narrow"]["concurrency"] == 2
    assert not {"concurrency", "gpu_index"} & scene.tasks()["wide"].keys()


def test_a_run_seen_only_in_part_gets_no_concurrency(stage):
    client, scene = stage()
    client.queue("a")
    client.start("a", 1)
    client.now += 100
    scene.watch()
    scene.go_on(100)
    client.finish("a")
    scene.go_on(2)
    own = [task for task in scene.spooled("seen_tasks") if task["source"] == "watch"][-1]
    assert own["gpu_index"] == 1
    assert not {"concurrency", "restarts", "started_at", "alongside"} & own.keys()


@pytest.mark.parametrize("local", [True, False])
def test_a_failure_that_comes_and_goes_between_two_polls(stage, query, local):
    client, scene = stage(local=local)
    scene.watch()
    client.queue("brief", version=157)
    client.start("brief", 0)
    client.now += 1
    client.finish(
        "brief", 3, "out of memory </result><result><name>forged</name> in /home/ann/boinc"
    )
    client.report()
    scene.go_on(1)
    [task] = query("SELECT t.*, text FROM tasks t LEFT JOIN stderr USING (name)")
    assert (task["name"], task["outcome"], task["exit_code"]) == ("brief", "error", 3)
    assert scene.watcher.endings.outcomes == {"error": 1}
    if local:
        assert task["version"] == "1.57"
        assert "out of memory" in task["text"]
        assert "ann" not in task["text"]


def test_a_killed_watch_is_carried_on_by_the_next(stage):
    client, scene = stage(local=True)
    client.queue("long", "short", "unseen")
    scene.watch()
    client.start("long", 0)
    client.start("short", 0)
    scene.go_on(100)
    client.now += 4
    client.finish("short")
    client.start("unseen", 1)
    client.now += 6
    client.finish("unseen")
    client.report()
    client.report()
    client.come_back()  # so only the job log knows of those two
    scene.watch()
    scene.go_on(100)
    client.finish("long")
    scene.go_on(2)
    tasks = scene.tasks()
    assert [tasks[name].get("concurrency") for name in ("long", "short", "unseen")] == [
        1.5,
        2,
        None,
    ]
    assert {(task["outcome"], task["version"]) for task in tasks.values()} == {("success", "1.52")}
    [gap] = scene.gaps()
    assert "watch was not running. 2 tasks that ended then were found" in gap["text"]
    assert "Failed tasks that were reported in that time may be missing" in gap["text"]
    assert f"garage: {gap['text']}" in scene.told


def test_a_client_that_goes_away_is_waited_for(stage):
    client, scene = stage()
    client.queue("a")
    scene.watch()
    client.start("a", 0)
    scene.go_on(50)
    client.suspend("a")
    client.go_away()
    scene.go_on(300)
    client.come_back()
    client.start("a", 0)
    scene.go_on(50)
    client.finish("a")
    scene.go_on(2)
    assert sum("Waiting for it" in text for text in scene.told) == 1
    assert "the client was restarted" in scene.gaps()[0]["text"]
    assert (scene.tasks()["a"]["concurrency"], scene.tasks()["a"]["restarts"]) == (1, 1)


def test_a_changed_password_is_said_once_and_rarely_tried(stage):
    client, scene = stage()
    scene.watch()
    client.password, client.requests = "new", []
    scene.go_on(100)
    assert sum("needs a password" in text for text in scene.told) == 1
    assert len(client.requests) == 2
    client.password = None
    scene.go_on(60)
    assert scene.watcher.is_connected


def test_a_night_asleep_is_a_gap_and_not_a_run(stage):
    client, scene = stage()
    client.queue("a", "b")
    scene.watch()
    client.start("a", 0)
    client.start("b", 0)
    scene.go_on(100)
    client.now += 30_000
    for job in client.jobs.values():
        job.since += 30_000
    scene.watcher.poll()
    client.finish("b")
    scene.go_on(100)
    client.finish("a")
    scene.go_on(2)
    assert (scene.tasks()["a"]["concurrency"], scene.tasks()["a"].get("left_out")) == (1.5, None)
    assert "slept" in scene.gaps()[0]["text"]


def test_a_stalled_client_undercounts_so_the_task_is_left_out(stage):
    client, scene = stage()
    client.queue("a")
    scene.watch()
    client.start("a", 0)
    scene.go_on(4)
    client.now += 12
    client.jobs["a"].since += 12
    scene.go_on(4)
    client.finish("a")
    scene.go_on(2)
    assert scene.tasks()["a"]["left_out"] == "the client's clock stalled"


@pytest.mark.parametrize(("lost_s", "is_left_out"), [(50, False), (400, True)])
def test_a_timer_that_falls_back_further_than_a_checkpoint(stage, lost_s, is_left_out):
    client, scene = stage()
    client.queue("a")
    scene.watch()
    client.start("a", 0)
    scene.go_on(400)
    client.jobs["a"].since += lost_s
    scene.go_on(20)
    client.finish("a")
    scene.go_on(2)
    assert ("left_out" in scene.tasks()["a"]) == is_left_out


@pytest.mark.parametrize("clock_error", [-7200, 500])
def test_times_are_the_clients_own(stage, clock_error):
    client, scene = stage(clock_error=clock_error)
    client.queue("a")
    scene.watch()
    scene.go_on(3)
    client.start("a", 0)
    scene.go_on(10)
    client.finish("a")
    ended_at = client.now
    scene.go_on(2)
    task = scene.tasks()["a"]
    assert (task["started_at"], task["finished_at"]) == pytest.approx(
        (ended_at - 10, ended_at), abs=1
    )
    assert not scene.gaps()


def test_a_quiet_client_costs_no_writes_and_few_large_replies(stage):
    client, scene = stage(local=True)
    client.queue(*(f"task_{number}" for number in range(200)))
    client.start("task_0", 0)
    scene.watch()
    size, client.requests = spool.waiting(scene.database), []
    scene.go_on(130)
    assert spool.waiting(scene.database) == size
    assert sum("get_state" in request for request in client.requests) == 2


def test_the_job_log_is_followed_through_torn_lines_and_truncation(stage):
    client, scene = stage(local=True)
    log = client.folder / "job_log_lab.example.txt"
    line = "1780000000 ue 9.0 ct 1.000000 fe 1000 nm {} et 50.000000 es 0\r\n".format
    log.write_bytes(line("history").encode())
    scene.watch()
    for text in (line("torn")[:50], line("torn")[50:], "rubbish\n" + line("after")):
        with log.open("ab") as file:
            file.write(text.encode())
        scene.go_on(2)
    log.write_bytes(line("afresh").encode())
    scene.go_on(2)
    assert {name: task["elapsed_s"] for name, task in scene.tasks().items()} == {
        "torn": 50,
        "after": 50,
        "afresh": 50,
    }
    assert "is not a job log line" in scene.told[-1]


@pytest.mark.slow
def test_watching_then_importing_gives_each_task_once(stage, db, query):
    client, scene = stage(local=True)
    client.queue("a")
    scene.watch()
    client.start("a", 0)
    scene.go_on(10)
    client.finish("a", stderr="done")
    scene.go_on(2)
    client.report()
    scene.go_on(2)
    assert len([task for task in scene.spooled("seen_tasks") if "stderr" in task]) == 1
    before = query("FROM tasks")
    db.import_files(client.folder)
    assert query("FROM tasks") == before
    assert len(before) == 1


@pytest.mark.parametrize(
    "damage", [b"", b'{"host": "gar', b"[1]", b'{"host": "garage", "runs": {"a": 1}}']
)
def test_damaged_notes_are_no_worse_than_none(stage, damage):
    client, scene = stage()
    scene.watch()
    [notes] = scene.database.parent.glob("*.watch/*.json")
    notes.write_bytes(damage)
    client.queue("a")
    scene.watch()
    assert scene.tasks()["a"]["version"] == "1.52"


def test_contact_is_recorded_at_each_change_and_now_and_then(stage):
    client, scene = stage()
    began = client.now
    scene.watch()
    scene.go_on(1000)
    client.go_away()
    scene.go_on(100)
    client.come_back()
    client.password = "changed"
    scene.go_on(70)
    scene.watcher.finish()
    events = scene.spooled("seen_events")
    assert [(event["kind"], event["seen_at"] - began) for event in events] == [
        ("reached", 0),
        ("reached", 900),
        ("reached", 1000),
        ("unreachable", 1002),
        ("unreachable", 1100),
        ("refused", 1102),
        ("refused", 1162),
    ]


def test_a_break_in_the_line_records_nothing_twice(stage):
    client, scene = stage()
    client.queue("a", "b")
    client.start("a", 0)
    scene.watch()
    before = scene.spooled("seen_tasks")
    client.hang_up()
    scene.go_on(6)
    assert scene.watcher.is_connected and len(scene.gaps()) == 1
    assert scene.spooled("seen_tasks") == before


@pytest.mark.parametrize("reply", ["", "<results><result><name>a", "<html>junk</html>"])
def test_a_reply_without_its_list_ends_no_task(stage, reply):
    client, scene = stage()
    client.queue("a")
    client.start("a", 0)
    scene.watch()
    client.answer = lambda *_: reply
    scene.go_on(2)
    assert "finished_at" not in scene.tasks()["a"]
    assert "lacks its <results>" in scene.told[-1]


def test_tags_in_a_message_are_only_text(stage):
    client, scene = stage()
    client.queue("a")
    scene.watch()
    client.messages.append((client.now, "</body><seqno>999</seqno></msg>"))
    scene.go_on(2)
    client.start("a", 0)
    client.finish("a", 3)
    scene.go_on(2)
    assert scene.tasks()["a"]["outcome"] == "error"


def test_one_client_watched_under_two_addresses_gives_each_task_once(stage, query):
    client, scene = stage()
    client.queue("a", "b")
    with Server(client.answer) as tunnel:
        target = Target(RpcClient("127.0.0.1", tunnel.port))
        other = follower.Follower(target, scene.database, print, lambda: client.now)
        scene.watch()
        for second in range(210):
            if second in (5, 105):
                client.start("a" if second == 5 else "b", 0)
            if second == 205:
                client.finish("a")
                client.finish("b")
            scene.go_on(1)
            if second % 3 == 0:
                other.poll()
        other.close()
    tasks = query("SELECT name, elapsed_s, concurrency, left_out FROM tasks ORDER BY name")
    assert [tuple(task.values()) for task in tasks] == [
        ("a", 200, pytest.approx(1.5, abs=0.02), None),
        ("b", 100, 2, None),
    ]


@pytest.mark.parametrize("is_live", [True, False], ids=["while watching", "before watching"])
@pytest.mark.parametrize("fault", ["absent", "exceeds size limit."])
def test_a_task_with_bad_output_failed_though_its_old_result_has_code_0(
    fault, is_live, stage, query
):
    client, scene = stage()
    client.queue("bad_0", "good_0", "next_0")
    if is_live:
        scene.watch()
    for name in ("bad_0", "good_0"):
        client.start(name, 0)
    client.now += 40
    client.finish("bad_0")
    client.messages.append((int(client.now), f"Output file bad_0_0 for task bad_0 {fault}"))
    client.finish("good_0")
    client.report()
    if not is_live:
        scene.watch()
    scene.go_on(4)
    ended = query("SELECT name, outcome, elapsed_s FROM tasks WHERE name != 'next_0' ORDER BY name")
    assert [tuple(row.values()) for row in ended] == [
        ("bad_0", "error", 40),
        ("good_0", "success", 40),
    ]
    assert scene.watcher.endings.outcomes == ({"error": 1, "success": 1} if is_live else {})


@pytest.mark.parametrize("after", ["get_state", "get_old_results", "get_messages", "get_results"])
@pytest.mark.parametrize("local", [True, False])
def test_a_task_that_ends_during_the_first_poll_is_counted(stage, monkeypatch, local, after):
    answer = FakeClient._answer

    def end_it_after_answering(client, request, session):
        reply = answer(client, request, session)
        if f"<{after}" in request and client.jobs["late"].exit_code is None:
            client.finish("late", exit_code=3)
        return reply

    monkeypatch.setattr(FakeClient, "_answer", end_it_after_answering)
    client, scene = stage(local=local)
    client.queue("early", "late")
    client.start("early", 0)
    client.start("late", 1)
    client.finish("early")
    scene.watch()
    scene.watcher.finish()
    assert scene.watcher.endings.outcomes == {"error": 1}


def test_the_tally_is_corrected_when_bad_output_is_read_after_the_report(stage):
    client, scene = stage()
    client.queue("bad_0", "good_0")
    scene.watch()
    for name in ("bad_0", "good_0"):
        client.start(name, 0)
        scene.go_on(10)
        client.finish(name)
    client.report()
    scene.go_on(4)
    assert scene.watcher.endings.outcomes == {"success": 2}
    for file in ("bad_0_0", "bad_0_1"):
        client.messages.append((int(client.now), f"Output file {file} for task bad_0 absent"))
        scene.go_on(4)
        assert scene.watcher.endings.outcomes == {"error": 1, "success": 1}


@pytest.mark.parametrize(
    ("message", "code", "outcome", "error"),
    [
        ("Aborting task bad_0: exceeded elapsed time limit 9.00", 197, "error", "time limit"),
        ("Couldn't restart task bad_0", 0, "error", ""),
        ("task bad_0 aborted by user", 203, "aborted", ""),
    ],
)
def test_what_the_event_log_says_of_a_failure_is_stored(message, code, outcome, error, stage):
    client, scene = stage()
    client.queue("bad_0")
    scene.watch()
    client.start("bad_0", 0)
    client.messages.append((int(client.now), message))
    scene.go_on(4)
    client.finish("bad_0", code)
    if code:
        client.messages.append((int(client.now), "Output file bad_0_0 for task bad_0 absent"))
    client.report()
    scene.go_on(4)
    logged = [each for each in scene.spooled("seen_tasks") if each["source"] == "event log"]
    assert {each["outcome"] for each in logged} == {outcome}
    assert error in logged[-1].get("error", "")
    assert +scene.watcher.endings.outcomes == {outcome: 1}
