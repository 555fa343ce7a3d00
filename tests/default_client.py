"""A simulated BOINC client with default log flags, and the data directory that it leaves.

It keeps a queue for each app, and tops it up with the newest release. A task keeps the version that
it was received with. A version's program is downloaded with its first task, and deleted once a
newer one of its plan class has replaced it and its last task is gone.

    client = Client([App(releases=[Release("1.52"), Release("1.57", day=20, speed=1.1)])], days=40)
    folder = client.write(tmp_path / "boinc", log_days=5)
    client.tasks  # the truth
"""

import heapq
import os
import random
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from farm_files import DAY, EINSTEIN_LOG, START, log_line

PROJECT, URL = "Einstein@Home", "https://einstein.phys.uwm.edu/"
PROJECT_FOLDER = "projects/einstein.phys.uwm.edu"


@dataclass(frozen=True)
class Release:
    version: str
    day: float = 0
    speed: float = 1  # work done in a given time
    plan_class: str = "cuda55"


@dataclass(frozen=True)
class App:
    name: str = "einsteinbinary_BRP6"
    releases: Sequence[Release] = (Release("1.52"), Release("1.57", day=20, speed=1.1))
    seconds: float = 1800  # a task's run time at speed 1
    slots: int = 1  # tasks at a time, over all cards
    series: Sequence[tuple[str, float]] = (("PM0007", 1),)  # how names start, and relative size
    coprocessor: str | None = "NVIDIA"
    numbered_programs: bool = True  # whether a program's name shows its version
    slowdown: Callable[[float], float] = lambda day: 1  # any other cause of longer run times

    def program(self, release: Release) -> str:
        mark = release.version if self.numbered_programs else f"r{self.releases.index(release)}"
        return f"{self.name}_{mark}_x86_64-pc-linux-gnu__{release.plan_class}"


@dataclass
class Task:
    name: str
    app: App
    release: Release
    size: float
    received_at: float
    started_at: float | None = None
    finished_at: float | None = None
    elapsed_s: float = 0


class Client:
    def __init__(
        self,
        apps: Sequence[App] = (App(),),
        days: float = 40,
        queue_days: float = 0.6,
        noise: float = 0.02,
        off: tuple[float, float] | None = None,  # the days between which the computer is off
        cards: int = 1,
        host: str = "garage",
        seed: int = 1,
    ) -> None:
        self.apps, self.queue_days, self.cards, self.host = apps, queue_days, cards, host
        self.now = START + days * DAY
        self.tasks: list[Task] = []
        self.downloads: dict[str, float] = {}
        self._noise, self._off = noise, off
        for number, app in enumerate(apps):
            self._run(app, random.Random(f"{seed} {number}"))

    def _run(self, app: App, chance: random.Random) -> None:
        queue: deque[Task] = deque()
        first = START + app.releases[0].day * DAY
        free_at = [first + slot * app.seconds / app.slots for slot in range(app.slots)]
        length = self.queue_days * DAY * app.slots / app.seconds
        while (now := heapq.heappop(free_at)) < self.now:
            while len(queue) <= length:
                queue.append(self._receive(app, now, chance))
            task = queue.popleft()
            task.started_at = now
            task.elapsed_s = app.seconds * task.size / task.release.speed
            task.elapsed_s *= app.slowdown((now - START) / DAY)
            task.elapsed_s *= chance.lognormvariate(0, self._noise)
            end = now + task.elapsed_s
            if self._off and now < START + self._off[0] * DAY <= end:
                end += (self._off[1] - self._off[0]) * DAY
            task.finished_at = end if end < self.now else None
            heapq.heappush(free_at, end + 1)

    def _receive(self, app: App, now: float, chance: random.Random) -> Task:
        release = [each for each in app.releases if START + each.day * DAY <= now][-1]
        self.downloads.setdefault(app.program(release), int(now))
        series, size = chance.choice(app.series)
        self.tasks.append(Task(f"{series}_016D1_{len(self.tasks)}_1", app, release, size, now))
        return self.tasks[-1]

    def write(
        self,
        folder: Path,
        log_days: float | None = None,  # the event log has rotated, and holds only the last days
        copied: bool = False,  # every file has the date of the copy
        preferences: bool = True,
        shows_queue: bool = True,  # whether the state file says when its tasks were received
        utc_offset_h: float = 0,  # the zone of the event log
    ) -> Path:
        """Write the data directory as it is at the end of the simulated days."""
        done = sorted(
            (task.finished_at, task.name, task.elapsed_s) for task in self.tasks if task.finished_at
        )
        files = {
            EINSTEIN_LOG: ("".join(log_line(*task) for task in done), self.now),
            "client_state.xml": ("\n".join(self._state(shows_queue)), self.now),
            "stdoutdae.txt": (self._event_log(log_days, utc_offset_h), self.now),
            "lockfile": ("", START - DAY),
        }
        if preferences:
            files["global_prefs_override.xml"] = (self._preferences(), START - DAY)
        for app, release in self._listed():
            program = app.program(release)
            files[f"{PROJECT_FOLDER}/{program}"] = ("simulated", self.downloads[program])
        for task in self._held()[-3:]:
            files[f"{PROJECT_FOLDER}/{task.name}.bin"] = ("simulated", task.received_at)
        (folder / PROJECT_FOLDER).mkdir(parents=True, exist_ok=True)
        for name, (text, date) in files.items():
            (folder / name).write_bytes(text.encode())
            os.utime(folder / name, (self.now + 60 if copied else date,) * 2)
        return folder

    def _held(self) -> list[Task]:
        return [task for task in self.tasks if task.finished_at is None]

    def _listed(self) -> Iterator[tuple[App, Release]]:
        in_use = {task.app.program(task.release) for task in self._held()}
        for app in self.apps:
            fetched = [each for each in app.releases if app.program(each) in self.downloads]
            newest = {each.plan_class: each for each in fetched}
            for release in fetched:
                if release in newest.values() or app.program(release) in in_use:
                    yield app, release

    def _preferences(self) -> str:
        return f"""<global_preferences>
<work_buf_min_days>{self.queue_days:f}</work_buf_min_days>
<work_buf_additional_days>0.000000</work_buf_additional_days>
</global_preferences>
"""

    def _state(self, shows_queue: bool) -> Iterator[str]:
        yield f"""<client_state>
<host_info><domain_name>{self.host}</domain_name><p_ncpus>8</p_ncpus><coprocs>
<coproc_cuda><count>{self.cards}</count><name>GeForce GTX 660</name></coproc_cuda></coprocs></host_info>
<time_stats><client_start_time>{START - 60:f}</client_start_time><last_update>{self.now:f}</last_update></time_stats>
<project><master_url>{URL}</master_url><project_name>{PROJECT}</project_name></project>"""
        for name in dict.fromkeys(app.name for app in self.apps):
            yield f"<app><name>{name}</name></app>"
        for app, release in self._listed():
            share = f"<type>{app.coprocessor}</type><count>{self.cards / app.slots:f}</count>"
            yield f"""<app_version><app_name>{app.name}</app_name>{_version_tags(release)}
<file_ref><file_name>{app.program(release)}</file_name><main_program/></file_ref>
{f"<coproc>{share}</coproc>" if app.coprocessor else ""}</app_version>"""
        for task in self._held():
            yield f"<workunit><name>{task.name[:-2]}</name><app_name>{task.app.name}</app_name></workunit>"
        for task in self._held() if shows_queue else self._held()[-1:]:
            received = f"<received_time>{task.received_at:f}</received_time>" if shows_queue else ""
            yield f"""<result><name>{task.name}</name><exit_status>0</exit_status><state>2</state>
{_version_tags(task.release)}<wu_name>{task.name[:-2]}</wu_name>{received}</result>"""
        yield "</client_state>\n"

    def _messages(self) -> Iterator[tuple[float, str]]:
        for program, at in self.downloads.items():
            yield at - 2, f"Started download of {program}"
            yield at, f"Finished download of {program} (9 bytes)"
        for task in self.tasks:
            yield task.received_at, f"Finished download of {task.name}.bin (9 bytes)"
            if task.started_at:
                yield task.started_at, f"Starting task {task.name}"
            if task.finished_at:
                yield task.finished_at, f"Computation for task {task.name} finished"
                yield task.finished_at + 2, f"Started upload of {task.name}_0"

    def _event_log(self, log_days: float | None, utc_offset_h: float) -> str:
        since = 0 if log_days is None else self.now - log_days * DAY
        return "".join(
            event_line(at + utc_offset_h * 3600, text)
            for at, text in sorted(self._messages())
            if at >= since
        )


def event_line(at: float, text: str) -> str:
    return f"{datetime.fromtimestamp(at, UTC):%d-%b-%Y %H:%M:%S} [{PROJECT}] {text}\n"


def _version_tags(release: Release) -> str:
    number = int(release.version.replace(".", ""))
    return f"<version_num>{number}</version_num><plan_class>{release.plan_class}</plan_class>"
