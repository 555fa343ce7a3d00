"""Small simulated inputs, written as users' files."""

import csv
import io
import random
from bisect import bisect
from datetime import UTC, datetime

START = datetime(2026, 1, 1, tzinfo=UTC).timestamp()
DAY = 86_400
EINSTEIN_LOG = "job_log_einstein.phys.uwm.edu.txt"


def iso(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat()


def log_line(finish, name, elapsed, cpu=100.0, operations=525e12):
    return f"{finish:.0f} ue 900.000000 ct {cpu:.6f} fe {operations:.0f} nm {name} et {elapsed:.6f} es 0\n"


def job_log(*periods, start=START, seed=1, noise=0.02):
    """Each period is (tasks, seconds, at a time) with an optional series. Returns the text and when each began."""
    chance, lines, starts, number, now = random.Random(seed), [], [], 0, start
    for tasks, seconds, at_a_time, *series in periods:
        starts.append(now)
        free_at = [now + slot * seconds / at_a_time for slot in range(at_a_time)]
        for _ in range(tasks):
            slot = free_at.index(min(free_at))
            elapsed = seconds * chance.gauss(1, noise)
            free_at[slot] = round(free_at[slot] + elapsed)
            number += 1
            lines.append(
                (free_at[slot], f"{series[0] if series else 'PM0007'}_016D1_{number}_1", elapsed)
            )
        now = max(free_at)
    return "".join(log_line(*line) for line in sorted(lines)), starts


class Sheet:
    """A CSV of tasks that follow one another in time."""

    def __init__(self, seed=1, **always):
        self.chance, self.rows, self.now = random.Random(seed), [], START
        self.always = {"host": "pc", "app": "BRP6", "concurrency": 1} | always

    def add(self, tasks, seconds, noise=0.015, **facts):
        for _ in range(tasks):
            elapsed = seconds * self.chance.gauss(1, noise)
            self.now += elapsed
            row = {
                "name": f"t{len(self.rows)}",
                "finished_at": iso(round(self.now)),
                "elapsed_s": round(elapsed, 4),
            }
            self.rows.append(row | self.always | facts)
        return self

    def text(self):
        out = io.StringIO()
        writer = csv.DictWriter(out, list(dict.fromkeys(key for row in self.rows for key in row)))
        writer.writeheader()
        writer.writerows(self.rows)
        return out.getvalue()

    def into(self, db, name="tasks.csv"):
        with open(name, "w", encoding="utf-8", newline="") as file:
            file.write(self.text())
        report = db.import_files(name)
        assert not report.failed and not report.problems, report
        return db


def state_file(
    results="",
    host="garage",
    cards="<coproc_cuda><count>1</count><name>GeForce GTX 660</name></coproc_cuda>",
):
    return f"""<client_state>
<host_info><domain_name>{host}</domain_name><p_ncpus>4</p_ncpus><coprocs>{cards}</coprocs></host_info>
<time_stats><client_start_time>{START}</client_start_time></time_stats>
<project><master_url>https://einsteinathome.org/</master_url><project_name>Einstein@Home</project_name>
<user_name>A & B <b></user_name><hostid>77</hostid><authenticator>0123456789abcdef0123456789abcdef</authenticator></project>
<app><name>einsteinbinary_BRP6</name><user_friendly_name>Pulsars & more</user_friendly_name></app>
<app_version><app_name>einsteinbinary_BRP6</app_name><version_num>152</version_num><plan_class>cuda32</plan_class>
<cmdline>-a <1 && -b</cmdline><coproc><type>NVIDIA</type><count>0.5</count></coproc></app_version>
{results}
</client_state>
"""


def result(name, state=5, elapsed=1000, exit_status=0, stderr="", completed=START + 5000):
    return f"""<workunit><name>{name[:-2]}</name><app_name>einsteinbinary_BRP6</app_name></workunit>
<result><name>{name}</name><final_cpu_time>50</final_cpu_time><final_elapsed_time>{elapsed}</final_elapsed_time>
<exit_status>{exit_status}</exit_status><state>{state}</state><version_num>152</version_num><plan_class>cuda32</plan_class>
<stderr_out>{f"<![CDATA[<stderr_txt>{stderr}</stderr_txt>]]>" if stderr else ""}</stderr_out>
<completed_time>{completed}</completed_time><wu_name>{name[:-2]}</wu_name></result>"""


def paused_log(*periods, seed=1):
    """Each period is 30 days of (seconds, at a time). All tasks pause for some 20 minutes after an hour or so."""
    chance, lines = random.Random(seed), []
    for number, (seconds, at_a_time) in enumerate(periods):
        worked, paused = [0], [0]
        while worked[-1] + paused[-1] < 29 * DAY:
            worked.append(worked[-1] + chance.expovariate(1 / 3600))
            paused.append(paused[-1] + chance.expovariate(1 / 1200))
        for slot in range(at_a_time):
            done = slot * seconds / at_a_time
            while (done := done + (elapsed := seconds * chance.gauss(1, 0.02))) < worked[-1]:
                finish = START + 30 * number * DAY + done + paused[bisect(worked, done) - 1]
                lines.append((finish, f"PM0007_016D1_{len(lines)}_1", elapsed))
    return "".join(log_line(*line) for line in sorted(lines))


def part_time_log(*periods, seed=1):
    """Each period is 60 days of (seconds, at a time, hours a day). Tasks sleep while the computer is off."""
    chance, lines = random.Random(seed), []
    for number, (seconds, at_a_time, hours) in enumerate(periods):
        for slot in range(at_a_time):
            worked = slot * seconds / at_a_time
            while (
                worked := worked + (elapsed := seconds * chance.gauss(1, 0.02))
            ) < 60 * hours * 3600:
                days, of_day = divmod(worked, hours * 3600)
                lines.append(
                    (
                        START + (60 * number + days) * DAY + of_day,
                        f"PM0007_016D1_{len(lines)}_1",
                        elapsed,
                    )
                )
    return "".join(log_line(*line) for line in sorted(lines))
