"""A stand-in for the client's RPC, with a clock that the test sets. It needs no BOINC, and no waiting."""

import hashlib
import re
import socket
import socketserver
import threading
from contextlib import suppress
from dataclasses import dataclass

from .settings import tags

URL = "https://lab.example/"


class Server:
    """It answers each request with `answer(request, session)`: text for a reply, or bytes to send as they are."""

    def __init__(self, answer):
        self.answer, self.requests, self._links = answer, [], []
        server = self

        class Handler(socketserver.BaseRequestHandler):
            def handle(self):
                with suppress(OSError):
                    server._serve(self.request)

        self._server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)
        self._server.daemon_threads = True
        self.port = self._server.server_address[1]
        self.address = f"127.0.0.1:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def _serve(self, link):
        self._links.append(link)
        session, received = {}, b""
        while part := link.recv(4096):
            if (received := received + part).endswith(b"\x03"):
                self.requests.append(request := received.decode())
                received = b""
                if (reply := self.answer(request, session)) is None:
                    return
                link.sendall(
                    reply
                    if isinstance(reply, bytes)
                    else tags(boinc_gui_rpc_reply=reply).encode() + b"\x03"
                )

    def hang_up(self):
        while self._links:
            with suppress(OSError):
                self._links.pop().shutdown(socket.SHUT_RDWR)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        self.hang_up()


@dataclass
class Job:
    name: str
    app: str
    version: int
    gpu: bool
    devices: tuple = ()
    process: int = 0  # 0 until it is started
    since: float | None = None  # None unless it runs
    elapsed: float = 0
    exit_code: int | None = None
    stderr: str = ""
    ended_at: float = 0


class FakeClient(Server):
    """With a `folder` it keeps a data directory too. With a `password` it asks for it, as a remote client does."""

    def __init__(self, folder=None, gpus=2, password=None, host="garage", logs_tasks=True):
        self.folder, self.gpus, self.password, self.host, self.logs_tasks = (
            folder,
            gpus,
            password,
            host,
            logs_tasks,
        )
        self.now = 1_780_000_000.0
        self.jobs, self._processes = {}, 100
        if folder:
            folder.mkdir(parents=True)
        self.come_back()
        super().__init__(self._answer)

    def go_away(self):
        self.is_up = False
        self.hang_up()

    def come_back(self):
        """Start afresh: the log and the old results are gone."""
        self.is_up, self.started_at, self.messages, self.old = True, self.now, [], []
        self._save()

    def queue(self, *names, app="gpuapp", version=152, gpu=True):
        self.jobs |= {name: Job(name, app, version, gpu) for name in names}
        self._log("Scheduler request completed: got new tasks")

    def start(self, name, *devices):
        job, self._processes = self.jobs[name], self._processes + 1
        if not job.process:
            self._log(f"Starting task {name}")
        job.devices, job.process, job.since = devices, self._processes, self.now

    def suspend(self, name):
        job = self.jobs[name]
        job.elapsed, job.since = self._elapsed(job), None

    def finish(self, name, exit_code=0, stderr=""):
        self.suspend(name)
        job = self.jobs[name]
        job.exit_code, job.stderr, job.ended_at = exit_code, stderr, self.now
        self._log(f"Computation for task {name} finished")
        if self.folder and not exit_code:
            with (self.folder / "job_log_lab.example.txt").open("a") as log:
                log.write(
                    f"{self.now:.0f} ue 9.0 ct 1.000000 fe 1000 nm {name} et {job.elapsed:f} es 0\n"
                )

    def report(self):
        ended = [
            self.jobs.pop(name)
            for name, job in list(self.jobs.items())
            if job.exit_code is not None
        ]
        self.old += ended
        if self.folder:
            request = tags(authenticator="fake-account-key") + "".join(
                self._result(job, True) for job in ended
            )
            (self.folder / "sched_request_lab.example.xml").write_text(
                tags(scheduler_request=request)
            )
        self._log("Scheduler request completed")

    def _log(self, text):
        if self.logs_tasks:
            self.messages.append((int(self.now), text))
        self._save()

    def _save(self):
        if self.folder:
            (self.folder / "next.xml").write_text(self._state(in_file=True))
            (self.folder / "next.xml").replace(self.folder / "client_state.xml")

    def _elapsed(self, job):
        return job.elapsed + (0 if job.since is None else self.now - job.since)

    def _result(self, job, in_file=False):
        ended = job.exit_code is not None
        text = tags(
            name=job.name,
            wu_name=f"wu_{job.name}",
            version_num=job.version,
            plan_class="cuda55" * job.gpu,
        )
        text += tags(
            exit_status=job.exit_code or 0, state=2 if not ended else 3 if job.exit_code else 5
        )
        if ended:
            text += tags(
                final_elapsed_time=job.elapsed, final_cpu_time=1, completed_time=job.ended_at
            )
        if in_file:
            return tags(
                result=text
                + (tags(stderr_out=f"\n<![CDATA[\n{job.stderr}\n]]>\n") if job.stderr else "")
            )
        running = job.since is not None
        if job.process and not ended:
            active = tags(
                active_task_state=int(running), scheduler_state=1 + running, slot=0, pid=job.process
            )
            text += tags(active_task=active + tags(elapsed_time=self._elapsed(job)))
        if job.gpu:
            place = f" (device{'s' * (len(job.devices) > 1)} {', '.join(map(str, job.devices))})"
            text += tags(resources="0.2 CPUs + 1 NVIDIA GPU" + place * (running and self.gpus > 1))
        return tags(result=text + tags(project_url=URL))

    def _host_info(self):
        cards = tags(coproc_cuda=tags(count=self.gpus, name="GeForce GTX 660"))
        return tags(host_info=tags(domain_name=self.host, coprocs=cards))

    def _state(self, in_file=False):
        text = self._host_info() + tags(
            time_stats=tags(client_start_time=self.started_at, now=self.now)
        )
        text += tags(project=tags(master_url=URL, project_name="Lab"))
        for app, version, gpu in sorted(
            {(job.app, job.version, job.gpu) for job in self.jobs.values()}
        ):
            uses = (
                tags(plan_class="cuda55", avg_ncpus=0.2, coproc=tags(type="NVIDIA", count=1))
                if gpu
                else ""
            )
            text += tags(app_version=tags(app_name=app, version_num=version) + uses)
        text += "".join(
            tags(workunit=tags(name=f"wu_{job.name}", app_name=job.app))
            for job in self.jobs.values()
        )
        return tags(
            client_state=text + "".join(self._result(job, in_file) for job in self.jobs.values())
        )

    def _old_result(self, job):
        names = tags(
            project_url=URL, result_name=job.name, app_name=job.app, exit_status=job.exit_code
        )
        return tags(
            old_result=names
            + tags(elapsed_time=job.elapsed, cpu_time=1, completed_time=job.ended_at)
        )

    def _answer(self, request, session):
        if not self.is_up:
            return None
        asked = re.findall(r"<(\w+)", request)[1]
        if asked == "auth1":
            return tags(nonce="17.5")
        if asked == "auth2":
            session["in"] = hashlib.md5(f"17.5{self.password}".encode()).hexdigest() in request
            return "<authorized/>" if session["in"] else "<unauthorized/>"
        if self.password and not session.get("in"):
            return "<unauthorized/>"
        if asked == "get_messages":
            after = int(re.search(r"<seqno>(\d+)", request)[1])
            lines = [
                tags(msg=tags(project="Lab", seqno=number, body=f"<![CDATA[\n{text}\n]]>", time=at))
                for number, (at, text) in enumerate(self.messages[after:], after + 1)
            ]
            return tags(msgs="".join(lines))
        active = [job for job in list(self.jobs.values()) if job.process and job.exit_code is None]
        return {
            "get_cc_status": lambda: tags(cc_status=tags(task_mode=2)),
            "get_host_info": self._host_info,
            "get_state": self._state,
            "get_results": lambda: tags(results="".join(map(self._result, active))),
            "get_old_results": lambda: tags(old_results="".join(map(self._old_result, self.old))),
        }.get(asked, lambda: tags(error="unrecognized op"))()
