"""The limits on what a client and a site send, tried on simulated ones on loopback. For docs/speed.md.

python benchmarks/at_the_reply_limits.py [rpc] [fetch]
"""

import os
import socketserver
import sys
import tempfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from at_the_limits import RESULT, fill, numbered
from timing.measure import CRUNCHBENCH, timed

import crunchbench
from crunchbench.collector import limits
from crunchbench.collector.site.list_pages import MOST_PAGES

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import site_pages

TASKS_ON_A_PAGE = 20


@contextmanager
def serving(handler):
    with socketserver.TCPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def show(limit, command):
    _, seconds, memory = timed(command, runs=1)
    print(f"| {limit} | {seconds:,.0f} s | {memory:,.0f} MB |", flush=True)


def rpc():
    opening, ending = "<boinc_gui_rpc_reply><results>", "</results></boinc_gui_rpc_reply>\3"
    name, count = fill("reply.xml", limits.REPLY_BYTES, numbered(RESULT), opening, ending)

    class Client(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.recv(4096)
            with open(name, "rb") as reply:
                self.request.sendfile(reply)

    with serving(Client) as port:
        script = f"""from crunchbench.collector.client.rpc import Client
(results,) = Client("127.0.0.1", {port}).ask("<get_results/>").children
assert len(results.children) == {count}"""
        show("a client's reply of 64 MB, received and parsed", [sys.executable, "-c", script])


def fetch():
    tasks = MOST_PAGES * TASKS_ON_A_PAGE

    class Site(BaseHTTPRequestHandler):
        def do_GET(self):
            query = dict(parse_qsl(urlsplit(self.path).query))
            if "offset" not in query:
                return self.send_error(404)
            at, names = int(query["offset"]), int(query["show_names"])
            jobs = [site_pages.Job(2 * tasks - n) for n in range(at, at + TASKS_ON_A_PAGE)]
            links = f"State: All ({tasks})"
            if (further := at + TASKS_ON_A_PAGE) < tasks:
                links += f"<a href=results.php?hostid=7&amp;offset={further}&amp;show_names={names}&amp;state=0&amp;appid=>Next</a>"
            self.send_response(200)
            self.end_headers()
            return self.wfile.write(site_pages.classic_list(jobs, names, links).encode())

        def log_message(self, *_):
            pass

    os.environ["no_proxy"] = "127.0.0.1"
    with serving(Site) as port:
        url = f"http://127.0.0.1:{port}/boinc/results.php?hostid=7"
        show(
            f"`fetch` of {MOST_PAGES:,} pages, with no pause",
            [*CRUNCHBENCH, "fetch", url, "--pause", "0", "--db", "a.duckdb"],
        )
    assert crunchbench.Database("a.duckdb").rows("SELECT count(*) FROM tasks")[1] == [(tasks,)]


if __name__ == "__main__":
    print("| Limit | CPU time | Memory |\n|---|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for trial in (rpc, fetch):
            if trial.__name__ in sys.argv or not sys.argv[1:]:
                trial()
