"""A made-up client with programs and queued tasks, for `bench`. It needs no BOINC."""

import re
import socket
import sys
import time

from boinc_lab.fake import Server
from boinc_lab.settings import coproc, tags

URL, ACCOUNT_KEY, APP = (
    "https://einstein.phys.uwm.edu/",
    "secret-account-key",
    "einsteinbinary_BRP7",
)
MODES = {"always": 1, "auto": 2, "never": 3}

PROGRAM = """#!/bin/sh
resolved() {{ sed 's/<[^>]*>//g' "$1"; }}
sleep {seconds}
cat "$(resolved in)" > "$(resolved out)"
echo 0 > boinc_finish_called
"""


def reference(name, open_name=None, flags=""):
    named = tags(open_name=open_name) if open_name else ""
    return tags(file_ref=tags(file_name=name) + named + flags)


class QueuedClient(Server):
    """Its GPU mode follows RUN_MODE in BOINC's client_types.cpp."""

    def __init__(self, folder, host=None, cards=("GeForce GTX 660",)):
        self.folder, self.host, self.cards = folder, host or socket.gethostname(), cards
        self.project = folder / "projects" / "einstein.phys.uwm.edu"
        self.project.mkdir(parents=True)
        self.files, self.versions, self.tasks, self.project_flags = {}, {}, {}, ""
        self.permanent, self.temporary, self.until = "auto", "auto", 0
        self.polls_to_quit = None  # if set, so many replies still show a task on the card
        listed = "".join(tags(coproc_cuda=tags(count=1, name=name)) for name in cards)
        (folder / "coproc_info.xml").write_text(tags(coprocs=listed))
        (folder / "account_einstein.phys.uwm.edu.xml").write_text(tags(authenticator=ACCOUNT_KEY))
        self.cards_in_use = len(cards)
        super().__init__(self._answer)

    @property
    def options(self):
        return {"client": self.address, "data_dir": self.folder}

    def file(self, name, content, status=1):
        content = content if isinstance(content, bytes) else content.encode()
        (self.project / name).write_bytes(content)
        self.files[name] = tags(name=name, nbytes=len(content), status=status) + "<executable/>"

    def version(self, number, plan_class="cuda", app=APP, more="", seconds=0, program=None, gpu=1):
        name = f"{app}_{number}_{plan_class}" + ".exe" * (sys.platform == "win32")
        self.file(name, program or PROGRAM.format(seconds=seconds))
        text = more + tags(app_name=app, version_num=number, plan_class=plan_class, flops=1e9)
        text += tags(api_version="7.20.5") + reference(name, flags="<main_program/>")
        self.versions[name] = tags(app_version=text + coproc("NVIDIA", gpu) * bool(gpu))
        self.save()
        return name

    def delete(self, name):
        (self.project / name).unlink()
        self.files.pop(name), self.versions.pop(name, None)
        self.save()

    def task(self, name, number, plan_class="cuda", app=APP, line="", more="", outputs=""):
        self.file(f"{name}.in", f"input of {name}")
        self.files[f"{name}.out"] = tags(name=f"{name}.out", max_nbytes=100, status=0)
        workunit = tags(name=name, app_name=app, rsc_fpops_est=1e9, command_line=line)
        result = tags(name=f"{name}_0", wu_name=name, version_num=number, plan_class=plan_class)
        self.tasks[name] = tags(
            workunit=workunit + reference(f"{name}.in", "in") + more,
            result=result + tags(state=2) + reference(f"{name}.out", "out") + outputs,
        )
        self.save()

    def host_info(self):
        cards = tags(coproc_cuda=tags(count=self.cards_in_use, name=self.cards[0]))
        facts = tags(domain_name=self.host, ip_addr="192.0.2.7", host_cpid=f"cpid{self.port}")
        return tags(host_info=facts + tags(p_ncpus=8, coprocs=cards))

    def state(self):
        project = tags(master_url=URL, project_name="Einstein@Home") + self.project_flags
        text = self.host_info() + tags(time_stats=tags(now=time.time()), project=project)
        text += tags(app=tags(name=APP, user_friendly_name="Binary Radio Pulsar Search"))
        text += "".join(tags(file=each) for each in self.files.values())
        return tags(client_state=text + "".join([*self.versions.values(), *self.tasks.values()]))

    def save(self):
        (self.folder / "next.xml").write_text(self.state())
        (self.folder / "next.xml").replace(self.folder / "client_state.xml")

    def sheet_of_few_tasks(self):
        """A sheet with too few tasks of versions 1.32 and 1.33 for a verdict."""
        rows = ["host,project,app,gpu,version,plan_class,elapsed,finished"]
        for at, elapsed in enumerate([1000, 1100, 900, 990, 1080, 880]):
            version, ended = "1.32" if at < 3 else "1.33", round(time.time()) - 9000 + 1100 * at
            rows += [f"{self.host},Einstein@Home,{APP},GTX 660,{version},cuda,{elapsed},{ended}"]
        (file := self.folder.with_name("tasks.csv")).write_text("\n".join(rows))
        return file

    @property
    def mode(self):
        return self.temporary if self.until > time.monotonic() else self.permanent

    @property
    def delay(self):
        return max(0, self.until - time.monotonic())

    def set_mode(self, mode, duration=0):
        self.temporary, self.until = mode, time.monotonic() + duration
        self.permanent = self.permanent if duration else mode

    def _answer(self, request, _):
        asked, *more = re.findall(r"<(\w+)", request)[1:]
        if asked == "set_gpu_mode":
            self.set_mode(more[0], float(re.search("<duration>([^<]+)", request)[1]))
        if asked == "get_cc_status":
            modes = tags(gpu_mode=MODES[self.mode], gpu_mode_perm=MODES[self.permanent])
            return tags(cc_status=modes + tags(gpu_mode_delay=f"{self.delay:f}"))
        if asked == "get_results":
            if self.polls_to_quit is None:
                return tags(results="")
            self.polls_to_quit -= self.mode == "never"
            on_the_card = tags(active_task_state=8 if self.polls_to_quit >= 0 else 0)
            gpu = tags(name="g", resources="0.2 CPUs + 1 NVIDIA GPU", active_task=on_the_card)
            cpu = tags(name="c", active_task=tags(active_task_state=1))
            return tags(results=tags(result=gpu) + tags(result=cpu))
        return {"get_host_info": self.host_info, "get_state": self.state}.get(asked, str)()
