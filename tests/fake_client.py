"""A BOINC client in memory and in simulated time, with the real one's habits towards app_config.xml."""

import random
import re
from dataclasses import dataclass
from xml.etree import ElementTree

from crunchbench.collector.client.rpc import UnreachableError

URL, OTHER_URL, APP = "http://mock.invalid/lab/", "http://other.invalid/", "wave"
TICK = 5


@dataclass
class Job:
    name: str
    work: float
    url: str = URL
    card: int | None = None
    share: float = 1
    elapsed: float = 0
    done: float = 0
    exit_code: int | None = None
    ended_at: float = 0


class FakeClient:
    """`speeds` has each card's total speed with 1, 2, ... tasks on it. `each_tick` is called as time passes."""

    def __init__(
        self, folder, speeds=((1, 1.3, 1.1),), seconds=300, phases_in=False, reports_after=600
    ):
        self.folder, self.speeds, self.seconds = folder, speeds, seconds
        self.phases_in, self.reports_after = phases_in, reports_after
        self.file = folder / "projects" / "mock.invalid_lab" / "app_config.xml"
        self.file.parent.mkdir(parents=True)
        self.usage = {"nv_a": (1.0, 0.2), "nv_b": (1.0, 0.9)}
        self.started = self.now = 1_750_000_000.0
        self.jobs, self.old, self.made, self.rng = [], [], 0, random.Random(1)
        self.most, self.fails_at, self.has_work, self.is_up, self.taken = (
            None,
            None,
            True,
            True,
            set(),
        )
        self.each_tick = lambda: None
        self.messages = []  # the event log
        self._schedule()

    @property
    def hours(self):
        return (self.now - self.started) / 3600

    def reread(self):
        """A share outlives the lines that set it."""
        self.most = None
        try:
            root = ElementTree.fromstring(self.file.read_bytes().replace(b" & ", b" "))
        except (FileNotFoundError, ElementTree.ParseError):
            return
        for app in root.findall(f"app[name='{APP}']"):
            self.most = int(app.findtext("max_concurrent", "0")) or None
            gpus, cpus = (
                float(app.findtext(f"gpu_versions/{each}_usage", "0")) for each in ("gpu", "cpu")
            )
            if gpus and cpus:
                self.usage = dict.fromkeys(self.usage, (gpus, cpus))
        for version in root.findall(f"app_version[app_name='{APP}']"):
            gpus, cpus = self.usage[plan_class := version.findtext("plan_class")]
            self.usage[plan_class] = (
                float(version.findtext("ngpus", gpus)),
                float(version.findtext("avg_ncpus", cpus)),
            )

    def sleep(self, seconds):
        self.now += TICK
        counts = [sum(job.card == card for job in self.jobs) for card in range(len(self.speeds))]
        for job in self.jobs:
            if job.card is not None:
                count = counts[job.card]
                job.elapsed += TICK
                job.done += (
                    TICK
                    * self.speeds[job.card][count - 1]
                    / count
                    / (3 if job.card in self.taken else 1)
                )
                if job.done >= job.work or count == self.fails_at:
                    job.exit_code, job.card, job.ended_at = (
                        1006 if count == self.fails_at else 0,
                        None,
                        self.now,
                    )
                    counts = (
                        [min(each, count - 1) or 1 for each in counts] if job.exit_code else counts
                    )
        for job in [
            job
            for job in self.jobs
            if job.ended_at and self.now >= job.ended_at + self.reports_after
        ]:
            self.jobs.remove(job)
            self.old = [*self.old[-20:], job]
        self.each_tick()
        self._schedule()

    def _schedule(self):
        live = [job for job in self.jobs if job.exit_code is None]
        if self.has_work and len(live) < 4 * len(self.speeds):
            for _ in range(8):
                self.made += 1
                self.jobs.append(
                    Job(f"wave_run7_{self.made}_0", self.seconds * self.rng.gauss(1, 0.02))
                )
        used, running = [0.0] * len(self.speeds), 0
        for job in sorted(live, key=lambda job: job.card is None):
            if job.card is None or not self.phases_in:
                job.share = self.usage["nv_a"][0]
            free = [card for card in range(len(used)) if used[card] + job.share <= 1.001]
            job.card = next((card for card in free if job.card in (None, card)), None)
            if self.most and running >= self.most:
                job.card = None
            if job.card is not None:
                used[job.card] += job.share
                running += 1

    def answer(self, request):
        if not self.is_up:
            raise UnreachableError("The BOINC client does not answer. Check that BOINC is running.")
        asked = re.match(r"<(\w+)", request)[1]
        if asked == "read_cc_config":
            self.reread()
            self._schedule()
        body = {
            "get_state": self._state,
            "get_results": self._results,
            "get_old_results": self._old,
            "get_messages": self._messages,
        }.get(asked)
        assert body or asked in ("read_cc_config", "get_cc_config"), (
            f"tune has no business with {asked}"
        )
        return f"<boinc_gui_rpc_reply>{body() if body else '<success/>'}</boinc_gui_rpc_reply>"

    def _result(self, job):
        device = f" (device {job.card})" if job.card is not None and len(self.speeds) > 1 else ""
        text = tags(
            name=job.name,
            wu_name=job.name[:-2],
            project_url=job.url,
            version_num=100,
            plan_class="nv_a",
        )
        text += tags(
            resources=f"0.2 CPUs + 1 NVIDIA GPU{device}", estimated_cpu_time_remaining=self.seconds
        )
        if job.exit_code is not None:
            text += tags(
                state=3 if job.exit_code else 5,
                exit_status=job.exit_code,
                final_elapsed_time=job.elapsed,
            )
        elif job.card is not None or job.elapsed:
            active = tags(active_task_state=int(job.card is not None), elapsed_time=job.elapsed)
            text += tags(state=2, active_task=active + tags(fraction_done=job.done / job.work))
        return tags(result=text + tags(state=2))

    def _results(self):
        others = [Job("other_1_0", 1, OTHER_URL, card) for card in self.taken]
        return tags(results="".join(map(self._result, [*self.jobs, *others])))

    def _state(self):
        cards = tags(coproc_cuda=tags(count=len(self.speeds), name="GeForce RTX 3080"))
        text = tags(host_info=tags(domain_name="bench", coprocs=cards))
        text += tags(project=tags(master_url=URL, project_name="Mock@Home"), app=tags(name=APP))
        for plan_class, (gpus, cpus) in self.usage.items():
            version = tags(app_name=APP, version_num=100, plan_class=plan_class, avg_ncpus=cpus)
            text += tags(app_version=version + tags(coproc=tags(type="NVIDIA", count=gpus)))
        text += "".join(
            tags(workunit=tags(name=job.name[:-2], app_name=APP)) + self._result(job)
            for job in self.jobs
        )
        return tags(client_state=text)

    def _messages(self):
        bodies = (tags(body=f"<![CDATA[\n{text}\n]]>") for text in self.messages)
        return tags(msgs="".join(tags(msg=body) for body in bodies))

    def _old(self):
        facts = [
            tags(
                project_url=URL,
                result_name=job.name,
                exit_status=job.exit_code,
                elapsed_time=job.elapsed,
            )
            for job in self.old
        ]
        return tags(old_results="".join(tags(old_result=each) for each in facts))


def tags(**values):
    return "".join(f"<{tag}>{value}</{tag}>" for tag, value in values.items())
