"""A project's server, as little of it as a client needs: a master page, a scheduler and programs."""

import hashlib
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .settings import coproc, tags
from .signing import Key

TITLE = "Mock@Home"


class Project:
    def __init__(self):
        self.waiting = []  # the XML of tasks to send at the next contact
        self.reported = []  # the names of tasks that the client has reported
        self.files = {}  # what can be downloaded, by name
        self.uploaded = {}  # the output files, by name
        self._key = None
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.project = self
        self.port = self._server.server_address[1]
        self.url = f"http://127.0.0.1:{self.port}/lab/"
        threading.Thread(target=self._server.serve_forever, args=(0.1,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def add_version(self, app, version_number, plan_class, program, copied=None):
        """Send a signed program with the next tasks, and return its file's name.

        `copied` has the contents of more files for the slot, by their open names.
        """
        name = f"{app}_{version_number / 100:.2f}_linux__{plan_class}"
        self._key = self._key or Key()
        files = self._download(name, program, "<executable/>\n")
        version = tags(app_name=app, version_num=version_number, platform="PLATFORM")
        version += tags(plan_class=plan_class, api_version="7.20.5", avg_ncpus=0.2, flops=1e9)
        version += tags(file_ref=f"\n{tags(file_name=name)}<main_program/>\n") + coproc("NVIDIA", 1)
        for open_name, content in (copied or {}).items():
            files += self._download(f"{open_name}_{version_number}", content)
            version += _reference(f"{open_name}_{version_number}", open_name, "<copy_file/>\n")
        parts = {"code_sign_key": self._key.public, "app": tags(name=app)}
        with self._lock:
            self.waiting.append(tags(**{tag: f"\n{text}" for tag, text in parts.items()}))
            self.waiting.append(files + tags(app_version=f"\n{version}"))
        return name

    def _download(self, name, content, flags=""):
        self.files[name] = content
        file = tags(name=name, url=f"{self.url}download/{name}", nbytes=len(content))
        file += tags(md5_cksum=hashlib.md5(content).hexdigest())
        file += tags(file_signature="\n" + self._key.signature(content))
        return tags(file_info=f"\n{file}{flags}")

    def add_with_files(self, name, app, version_number, plan_class, arguments, content):
        """A task whose input has the open name "in", and whose output "out"."""
        output = tags(name=f"{name}_out", max_nbytes=1e6, upload_url=f"{self.url}upload")
        files = self._download(f"{name}_in", content) + tags(file_info=f"\n{output}")
        with self._lock:
            self.waiting.append(files)
        given, made = _reference(f"{name}_in", "in"), _reference(f"{name}_out", "out")
        self.add(name, app, version_number, plan_class, arguments, True, given, made)

    def add(
        self,
        name,
        app,
        version_number,
        plan_class,
        arguments,
        report_immediately,
        usage="",
        outputs="",
    ):
        workunit = name.removesuffix("_0")
        with self._lock:
            self.waiting.append(f"""<workunit>
<name>{workunit}</name>
<app_name>{app}</app_name>
<rsc_fpops_est>1e10</rsc_fpops_est>
<rsc_fpops_bound>1e15</rsc_fpops_bound>
<rsc_memory_bound>5e7</rsc_memory_bound>
<rsc_disk_bound>1e7</rsc_disk_bound>
<command_line>{arguments}</command_line>
{usage}</workunit>
<result>
<name>{name}</name>
<wu_name>{workunit}</wu_name>
<report_deadline>{time.time() + 10 * 86_400:.0f}</report_deadline>
<platform>PLATFORM</platform>
<version_num>{version_number}</version_num>
<plan_class>{plan_class}</plan_class>
{outputs}{"<report_immediately/>" * report_immediately}
</result>
""")

    def reply(self, request):
        names = re.findall(r"<result>\s*<name>([^<]+)", request)
        with self._lock:
            tasks, self.waiting = "".join(self.waiting), []
            self.reported += names
        acknowledged = "".join(
            f"<result_ack>\n<name>{name}</name>\n</result_ack>\n" for name in names
        )
        return f"""<scheduler_reply>
<scheduler_version>721</scheduler_version>
<master_url>{self.url}</master_url>
<project_name>{TITLE}</project_name>
<hostid>7</hostid>
<request_delay>{self.request_delay}</request_delay>
{acknowledged}{tasks.replace("PLATFORM", self.platform)}</scheduler_reply>
"""

    request_delay = 1  # seconds; a long one keeps finished tasks in the client
    platform = "x86_64-pc-linux-gnu"


def _reference(name, open_name, flags=""):
    return tags(file_ref=f"\n{tags(file_name=name, open_name=open_name)}{flags}")


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"  # which answers a client's "Expect: 100-continue" at once

    def do_GET(self):
        project = self.server.project
        master_page = f"<html>\n<scheduler>{project.url}scheduler</scheduler>\n</html>\n"
        self._send(project.files.get(self.path.rpartition("/")[2], master_page.encode()))

    def do_POST(self):
        request = self.rfile.read(int(self.headers["Content-Length"])).decode(errors="replace")
        if not self.path.endswith("upload"):
            return self._send(self.server.project.reply(request).encode())
        if "<data>" in request:
            name = re.search("<name>([^<]+)", request)[1]
            self.server.project.uploaded[name] = request.partition("<data>\n")[2]
        return self._send(tags(data_server_reply=tags(status=0, file_size=0)).encode())

    def _send(self, body):
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
