"""Write simulated job logs, farms, tables and saved pages."""

import random
from datetime import UTC, datetime

START, DAY, MILLION = 1_400_000_000, 86_400, 1_000_000
LOG = "job_log_einstein.phys.uwm.edu.txt"
CARDS = ("GTX 660", "GTX 1060 6GB", "GTX 1080 Ti", "RTX 2070", "RTX 3060", "RTX 4070")
SEARCHES = (
    "LATeah3001L02_884.0_0_0.0_{}_1",
    "h1_0681.20_O3aC01Cl1In0__O3AS1a_681.50Hz_{}_1",
    "PM0007_016D1_{}_1",
)
STATE = """<client_state><host_info><domain_name>{host}</domain_name><p_ncpus>4</p_ncpus><coprocs>
<coproc_cuda><count>1</count><name>GeForce {card}</name></coproc_cuda></coprocs></host_info>
<time_stats><client_start_time>{start}</client_start_time></time_stats></client_state>"""
TASK_S = 1200
HEADER = (
    "Task,Computer,Project,App,Version,GPU,Tasks at once,Finished,Run time,CPU time,Credit,Status"
)
TABLE_START = 1_600_000_000
LIST_HEADINGS = "Task,Work unit,Sent,Time reported or deadline,Status,Run time (sec),CPU time (sec),Credit,Application"


def write_log(path, first, last, lines):
    """Three searches in turn, two tasks at a time, and a new series every 2,000 tasks."""
    chance, gap = random.Random(first), 300 * MILLION // lines
    with path.open("a") as log:
        for n in range(first, last):
            series = n // 2000
            name = (
                f"LATeah{3000 + series}L02_{884 + 8 * (n // 200 % 20)}.0_0_0.0_{7 * n}_1",
                f"h1_0681.20_O3aC01Cl1In0__O3AS1a_{600 + series}.50Hz_{n}_1",
                f"PM{series % 10_000:04}_016D1_{n}_1",
            )[n * 10 // lines % 3]
            times = (
                f"ue {chance.uniform(900, 999):f} ct {chance.uniform(20, 25):f} fe 525000000000000"
            )
            log.write(
                f"{START + n * gap} {times} nm {name} et {2 * gap * chance.gauss(1, 0.02):f} es 0\n"
            )


def host_name(number):
    return f"rig-{number + 1:02}"


def days_of(tasks):
    return tasks * TASK_S / 2 / DAY


def date(days):
    return datetime.fromtimestamp(START + days * DAY, UTC).isoformat(timespec="seconds")


def write_farm(folder, hosts, tasks):
    """Each host runs two tasks at a time, of three searches in turn. Halfway, a new version of
    each speeds most hosts up, and slows one in ten down.
    """
    for number in range(hosts):
        home = folder / host_name(number)
        home.mkdir(parents=True)
        card = CARDS[number % len(CARDS)]
        (home / "client_state.xml").write_text(STATE.format(host=home.name, card=card, start=START))
        chance, lines = random.Random(number), []
        gain = (1.1, 1.15, 1.0, 1.1, 1.2, 1.1, 1.05, 0.9, 1.1, 1.0)[number % 10]
        free_at = [START, START + TASK_S / 2]
        for n in range(tasks):
            slot = free_at.index(min(free_at))
            is_new = free_at[slot] > START + days_of(tasks) * DAY / 2
            elapsed = TASK_S * chance.gauss(1, 0.02) / (gain if is_new else 1)
            free_at[slot] += elapsed
            name = SEARCHES[n // min(500, tasks // 12) % 3].format(number * tasks + n)
            times = f"ue 900.0 ct {chance.uniform(20, 25):f} fe 525000000000000"
            lines.append(f"{free_at[slot]:.0f} {times} nm {name} et {elapsed:f} es 0\n")
        (home / LOG).write_text("".join(sorted(lines)))


def add_task(folder, host):
    """Append one task to a farm's job log, and return that log."""
    log = folder / host / LOG
    ended = int(log.read_text().splitlines()[-1].split()[0]) + TASK_S // 2
    with log.open("a") as file:
        name = SEARCHES[0].format(ended)
        file.write(
            f"{ended} ue 900.0 ct 22.0 fe 525000000000000 nm {name} et {TASK_S / 1.1:f} es 0\n"
        )
    return log


def write_table(path, rows, hosts=200):
    """Every host runs two tasks at a time, and gets a faster version half way."""
    chance, each = random.Random(rows), rows // hosts
    with path.open("w") as sheet:
        sheet.write(HEADER + "\n")
        for host in range(hosts):
            slots = [TABLE_START + host, TABLE_START + host + 700]
            for n in range(each):
                is_new, failed = n >= each // 2, chance.random() < 0.01
                elapsed = (1000 + 5 * host) * chance.gauss(0.9 if is_new else 1, 0.02)
                slots[n % 2] += elapsed
                finished = datetime.fromtimestamp(slots[n % 2], UTC)
                sheet.write(
                    f"PM{n // 500:04}_{host:03}D1_{n}_{n % 2},host{host},Einstein@Home,BRP6,"
                    f"{'1.57' if is_new else '1.52'},{CARDS[host % len(CARDS)]},2,"
                    f"{finished:%Y-%m-%d %H:%M:%S},{elapsed:.2f},{elapsed / 9:.2f},"
                    f"{0 if failed else 4400},{'error' if failed else 'success'}\n"
                )


def write_sheets(folder, count):
    """One table, cut into sheets of ten rows."""
    folder.mkdir()
    write_table(whole := folder / "whole", 10 * count, hosts=20)
    header, *rows = whole.read_text().splitlines(keepends=True)
    whole.unlink()
    for n in range(count):
        (folder / f"{n}.csv").write_text("".join([header, *rows[10 * n : 10 * n + 10]]))


def write_pages(folder, count):
    """A computer's task lists, each with 20 tasks and a menu of 100 links."""
    folder.mkdir()
    menu = "".join(
        f'<li><a href="http://example.org/page_{n}.php">Link {n} in the menu</a></li>'
        for n in range(100)
    )
    headings = "<tr><th>" + LIST_HEADINGS.replace(",", "</th><th>") + "</th></tr>"
    title = "All tasks for computer 1"
    for page in range(count):
        rows = "\n".join(map(_listed_task, range(20 * page, 20 * page + 20)))
        body = f"<ul>{menu}</ul><h2>{title}</h2><table>{headings}{rows}</table>"
        (folder / f"{page}.html").write_text(
            f"<html><head><title>{title}</title></head><body>{body}"
        )


def _listed_task(n):
    chance, reported = random.Random(n), TABLE_START + 600 * n
    sent = reported - chance.randrange(2000, DAY)
    cells = [
        f'<a href="result.php?resultid={n + 1}">{n + 1}</a>',
        f'<a href="workunit.php?wuid={n + 1}">{n + 1}</a>',
        *(f"{datetime.fromtimestamp(at, UTC):%d %b %Y, %H:%M:%S} UTC" for at in (sent, reported)),
        "Completed and validated",
        f"{chance.gauss(1200, 20):,.2f}",
        f"{chance.gauss(250, 5):,.2f}",
        "3,000.00",
        "Sieve v1.52 (cuda55)<br>windows_x86_64",
    ]
    return "<tr><td>" + "</td><td>".join(cells) + "</td></tr>"
