"""Simulated pages of a classic BOINC server and of a Drupal one, and a way to read files without a database."""

import html
import time
from dataclasses import dataclass

from crunchbench.collector import readers
from crunchbench.collector.observations import Problem, Task
from crunchbench.collector.source import ImportOptions, Source

START = 1_780_000_000
STDERR = "<stderr_txt>\nif (a < b && c) &#194;&#176;C\nName: not the task\ncalled boinc_finish(0)\n</stderr_txt>\n]]>"


@dataclass
class Job:
    id: int
    status: str = "Completed and validated"
    elapsed: float = 2211.34
    version: str = "1.52"

    @property
    def name(self):
        return f"unit_{self.id * 7 % 100:02}_{self.id}_1"

    @property
    def reported(self):
        return START + self.id * 3600


def stamp(seconds):
    when = time.gmtime(seconds)
    return f"{when.tm_mday} {time.strftime('%b %Y', when)}, {when.tm_hour}:{time.strftime('%M:%S', when)} UTC"


def classic(title, body):
    return f"""<!DOCTYPE html><html><head><title>{title}</title>
<link rel=alternate href="https://sim.example/boinc/rss_main.php" title="Sim@Home RSS 2.0"></head><body>
<ul><li><a href=stats.php>Credit statistics</a><li><a href="logout.php?ttok=tok3n">Log out of Ann Smith</a></ul>
<h2>{title}</h2>{body}<p>&copy; 2026 Sim</body></html>"""


def table(rows, tag="td"):
    return "\n".join(
        "<tr>" + "".join(f"<{tag}>{cell}</{tag}>" for cell in row) + "</tr>" for row in rows
    )


HEADINGS = [
    *("Task<br>click for details", "Work unit", "Sent", "Time reported<br>or deadline", "Status"),
    *("Run time<br>(sec)", "CPU time<br>(sec)", "Credit", "Application"),
]


def classic_cells(job, names=False):
    running = job.status == "In progress"
    return [
        f"<a href=result.php?resultid={job.id}>{job.name if names else job.id}</a>",
        f"<a href=workunit.php?wuid=9{job.id}>9{job.id}</a>",
        stamp(job.reported - 3000),
        f"<font color=green>{stamp(job.reported)}</font>" if running else stamp(job.reported),
        job.status,
        *(["---"] * 3 if running else [f"{job.elapsed:,.2f}", "366.10", "3,465.00"]),
        f"Sieve (GPU) v{job.version} (cuda55)<br>windows_x86_64",
    ]


def classic_list(jobs, names=False, links=""):
    rows = table([HEADINGS], "th") + "\n" + table(classic_cells(job, names) for job in jobs)
    return classic("All tasks for computer 7", f"{links}<table>\n{rows}</table>")


def task_fields(job):
    return [
        *(
            ("Name", job.name),
            ("Sent", stamp(job.reported - 3000)),
            ("Received", stamp(job.reported)),
        ),
        *(("Server state", "Over"), ("Outcome", "Success"), ("Client state", "Done")),
        *(("Exit status", "0 (0x00000000)"), ("Computer ID", "7"), ("Run time", "36 min 51 sec")),
        *(("CPU time", "6 min 6 sec"), ("Validate state", "Valid"), ("Credit", "3,465.00")),
        ("Application version", f"Sieve (GPU) v{job.version} (cuda55)<br>windows_x86_64"),
    ]


def classic_task(job):
    body = f"<table>{table(task_fields(job))}</table><h3>Stderr output</h3><pre>{html.escape(STDERR)}</pre>"
    return classic(f"Task {job.id}", body)


def classic_host(cards="NVIDIA GeForce GTX 960 (2048MB) driver: 368.39", own=True):
    rows = [
        *(
            [("IP address", "192.0.2.77"), ("Domain name", "anns-pc")]
            if own
            else [("Owner", "Bob")]
        ),
        *(("CPU type", "GenuineIntel<br>Core i5 [Family 6]"), ("Number of processors", "4")),
        *(
            ("Coprocessors", cards),
            ("Operating System", "Windows 10<br>x64"),
            ("Last contact", stamp(START)),
        ),
    ]
    return classic("Computer 7", f"<table>{table(rows)}</table>")


def drupal(title, body):
    return f"<!DOCTYPE html><html><head><title>{title} | Einstein@Home</title></head><body>{body}</body></html>"


def drupal_list(jobs, thousands=",", links="", headings=None):
    headings = (
        headings
        or "Task ID|Workunit ID|Sent|Time Reported or Deadline|Status|Run time|CPU time|Granted Credit"
    )
    menu = (
        "<form><select><option>All applications (9)<option>Other search v9.99 (3)</select></form>"
    )
    rows = [
        [
            f'<a href="/de/task/{job.id}">{job.name}</a>',
            f'<a href="/workunit/9{job.id}">9{job.id}</a>',
            *(stamp(at).replace(",", "") for at in (job.reported - 3000, job.reported)),
            job.status,
            *(
                f"{number * (job.status != 'In progress'):,.0f}".replace(",", thousands)
                for number in (job.elapsed, 366, 3465 * ("validated" in job.status))
            ),
            f"Binary Radio Pulsar Search (MeerKAT) v{job.version} () windows_x86_64",
        ]
        for job in jobs
    ]
    tabs = '<ul><li><a href="/host/7/tasks/4/0">Valid (1)</a></ul>'
    return drupal(
        "Tasks",
        f"{tabs}<table>{table([[*headings.split('|'), menu]], 'th')}{table(rows)}</table>{links}",
    )


def status_xml(jobs):
    def result(job):
        fields = {"id": job.id, "name": job.name, "hostid": 7, "server_state": 4}
        if job.status != "In progress":
            fields |= {
                "server_state": 5,
                "outcome": 1,
                "validate_state": int("validated" in job.status),
            }
            fields |= {"elapsed_time": job.elapsed, "app_version_num": job.version.replace(".", "")}
        return (
            "<result>"
            + "".join(f"<{tag}>{value}</{tag}>" for tag, value in fields.items())
            + "</result>"
        )

    return f'<?xml version="1.0"?>\n<results>{"".join(map(result, jobs))}<error>ID 1 unknown</error></results>'


def kind_of(path):
    reader = readers.reader_for(Source(path))
    return reader and reader.KIND


def found_in(path, kind=object, **options):
    source = Source(path, ImportOptions(**options))
    return [each for each in readers.reader_for(source).read(source) if isinstance(each, kind)]


def tasks_in(path, **options):
    found = found_in(path, **options)
    assert not [each for each in found if isinstance(each, Problem)]
    return [each for each in found if isinstance(each, Task)]
