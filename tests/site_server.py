"""A simulated project site on loopback, which can page, shift its rows, throttle, redirect and fail."""

import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import site_pages as pages


class Site:
    def __init__(self):
        self.jobs = [pages.Job(number) for number in range(100, 150)]
        self.url = ""
        self.asked = []  # the path and headers of each request
        self.robots = None
        self.cookie = None  # where set, pages need it
        self.own_host = True
        self.has_status = True
        self.before = lambda path: (
            None
        )  # may answer in the site's place, with status, headers and body

    def paths(self, part=""):
        return [path for path, _ in self.asked if part in path]

    def answer(self, path, headers):
        self.asked.append((path, headers))
        if reply := self.before(path):
            return reply
        if path == "/robots.txt":
            return (200, {}, self.robots) if self.robots else (404, {}, "")
        if self.cookie and headers.get("Cookie") != self.cookie:
            return 302, {"Location": f"{self.url}login_form.php?next_url=x"}, ""
        parts = urlsplit(path)
        body = self._page(parts.path.rpartition("/boinc/")[2], dict(parse_qsl(parts.query)))
        return (200, {}, body) if body else (404, {}, "")

    def _page(self, script, query):
        newest = sorted(self.jobs, key=lambda job: -job.id)
        if script == "results.php":
            at, names = int(query["offset"]), int(query["show_names"])
            jobs = sorted(newest, key=lambda job: job.name) if names else newest
            links = "".join(
                f"<a href=results.php?hostid=7&amp;offset={to}&amp;show_names={names}&amp;state=0&amp;appid=>20</a>"
                for to in (at - 20, at + 20)
                if 0 <= to < len(jobs)
            )
            return pages.classic_list(
                jobs[at : at + 20], names, f"{links}<br>State: All ({len(jobs)})"
            )
        if script == "/host/7/tasks/0/0":
            at, last = int(query.get("page", 0)), (len(newest) - 1) // 20
            links = "".join(
                f'<a href="{script}?page={to}&order=Sent">{to}</a>' for to in range(last, -1, -1)
            )
            return pages.drupal_list(newest[at * 20 : at * 20 + 20], links=links)
        if script == "result.php":
            job = next((job for job in newest if str(job.id) == query["resultid"]), None)
            return (
                pages.classic_task(job)
                if job
                else pages.classic("Unable to handle request", "No such task")
            )
        if script == "result_status.php" and self.has_status:
            wanted = set((query.get("ids") or query["names"]).split(","))
            return pages.status_xml([job for job in newest if {job.name, str(job.id)} & wanted])
        return pages.classic_host(own=self.own_host) if script == "show_host_detail.php" else None


@contextmanager
def serving():
    site = Site()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, body = site.answer(self.path, dict(self.headers))
            if status is None:  # hang up
                return
            data = body if isinstance(body, bytes) else body.encode()
            with suppress(ConnectionError):
                self.send_response(status)
                for name, value in ({"Content-Length": len(data)} | headers).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(data)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        site.origin = f"http://127.0.0.1:{server.server_port}"
        site.url = f"{site.origin}/boinc/"
        site.list = f"{site.url}results.php?hostid=7"
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield site
        finally:
            server.shutdown()
            thread.join()
