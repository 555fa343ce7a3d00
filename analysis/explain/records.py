"""Read what `explain` needs from the database. The longer queries are in the .sql files."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from ...util.sql_files import sql_file
from ..cohorts.by_host import by_host, other_than
from ..cohorts.selection import Connection, Row, Selection, records, records_by_host
from ..stats.outliers import HUNG_GAP, HUNG_TIMES, MAX_HUNG, MIN_SIMILAR_TASKS
from ..status.records import app_titles
from .outcomes import Outcomes, read_outcomes
from .results import Coverage, HungTasks, MissingFact, MissingFacts

# Below this load, in per cent, a card is only drawing the desktop.
IDLE_LOAD = 5


# An error in an event log is past once its host has worked on for this long without it.
_PAST_DAYS = 7

# These queries read nothing but each host's own tasks.
_HOST_BY_HOST = ("survey", "tallies")


class SensorWindow(NamedTuple):
    """A time span of one card's work on one app, over which sensors are averaged."""

    host: str
    app: str
    gpu: str | None
    since: float
    until: float


@dataclass(frozen=True)
class ExplainRecords:
    """The rows of each of `explain`'s queries."""

    troubled_tasks: list[Row]
    tallies: list[Row]
    hung: list[HungTasks]
    xids: list[Row]
    card_addresses: list[Row]
    temperatures: list[Row]
    missing_gpus: list[Row]
    logged_errors: list[Row]
    ran_on_cpu: list[Row]
    loads: list[Row]
    narrow_links: list[Row]
    coverage: Coverage
    outcomes: Outcomes | None

    @classmethod
    def read(cls, db: Connection, selection: Selection) -> "ExplainRecords":
        """Run the queries for the selected tasks."""
        selection.define_views(db)

        titles = app_titles(db)

        def rows(name: str) -> list[Row]:
            query = sql_file(
                __file__, name, idle=IDLE_LOAD, stall=HUNG_TIMES, gaps=_GAPS, only="true"
            )
            read = records_by_host if name in _HOST_BY_HOST else records
            return [_with_title(row, titles) for row in read(db, query)]

        survey = rows("survey")

        def total(column: str) -> int:
            return sum(row[column] or 0 for row in survey)

        # Each of these queries reads every task, and a job log alone has nothing for them.
        has_logs = bool(records(db, "SELECT 1 FROM stderr LIMIT 1"))
        logged = {row["kind"] for row in records(db, "SELECT DISTINCT kind FROM events")}
        may_have_losses = total("errors") or total("invalid") or total("may_have_stalls")
        lacking = {gap: tasks for gap in MissingFact if (tasks := total(f"lacks {gap.name}"))}
        jobs_s = total("jobs_elapsed_s")
        counts: Row = {column: total(column) for column in _COUNTED}

        return cls(
            troubled_tasks=rows("troubled_tasks") if has_logs or total("errors") else [],
            tallies=rows("tallies") if may_have_losses else [],
            hung=_hung_tasks(db, titles) if total("may_have_stalls") else [],
            xids=rows("xids") if "xid" in logged else [],
            card_addresses=records(db, _CARD_ADDRESSES),
            temperatures=records(db, _TEMPERATURES),
            missing_gpus=rows("missing_gpus")
            if logged & {"no gpu", "gpu detection failed"}
            else [],
            logged_errors=records(db, sql_file(__file__, "logged_errors", past_days=_PAST_DAYS))
            if logged & {"error", "warning"}
            else [],
            ran_on_cpu=rows("ran_on_cpu") if has_logs or total("jobs_with_gpu") else [],
            loads=(rows("task_loads") if total("with_load") else [])
            + (rows("logged_loads") if records(db, "FROM readings LIMIT 1") else []),
            narrow_links=records(db, _NARROW_LINKS),
            outcomes=read_outcomes(db, selection) if total("errors") or total("invalid") else None,
            coverage=Coverage(
                **(records(db, sql_file(__file__, "coverage"))[0] if has_logs else _NO_LOGS),
                has_hardware=bool(records(db, _HAS_HARDWARE)),
                **counts,
                busy_cores=total("jobs_cpu_s") / jobs_s if jobs_s else None,
                gaps=MissingFacts(total("successes"), lacking),
            ),
        )


def read_sensors(db: Connection, windows: list[SensorWindow]) -> dict[SensorWindow, Row]:
    """Average the sensors over each window."""
    asked = {host: [each for each in windows if each.host == host] for host, *_ in windows}

    def read(kept: list[str]) -> dict[str, list[Row]]:
        wanted = [each for each in windows if each.host not in kept]
        query = sql_file(__file__, "sensors", hosts=other_than(kept))
        rows = records(db, query, {"windows": [w._asdict() for w in wanted]}) if wanted else []
        found = defaultdict(list)
        for window, row in zip(wanted, rows, strict=True):
            found[window.host].append(row)
        return found

    means = by_host(db, "sensors", read, asked)
    return {w: row for host in asked for w, row in zip(asked[host], means[host], strict=True)}


def _with_title(row: Row, titles: dict[str, str]) -> Row:
    """Add `app_title` to a row, if its app has a title."""
    return row | {"app_title": titles[row["app"]]} if row.get("app") in titles else row


def troubled_task(db: Connection, selection: Selection, name: str) -> list[Row] | None:
    """Return the rows of troubled_tasks.sql for one task, or None if there is no such task."""
    selection.define_views(db)
    query = sql_file(__file__, "troubled_tasks", only="t.name = $name")
    if found := records(db, query, {"name": name}):
        return found
    return [] if records(db, "SELECT 1 FROM chosen WHERE name = ? LIMIT 1", [name]) else None


_GAPS = ", ".join(
    f'count(*) FILTER (is_a_success AND {gap.value}) AS "lacks {gap.name}"' for gap in MissingFact
)
_COUNTED = (
    "tasks",
    "only_in_a_job_log",
    "jobs_with_gpu_unproven",
    "jobs_with_ppn",
    "jobs_with_ppn_untimed",
)
_NO_LOGS: Row = {"blank_texts": [], "truncated_logs": 0}
_HAS_HARDWARE = """SELECT 1 WHERE EXISTS (FROM gpus) OR EXISTS (FROM readings)
    OR EXISTS (FROM events WHERE source IS DISTINCT FROM 'watch')"""
_CARD_ADDRESSES = """SELECT host, name, min(pci_address) AS pci_address FROM gpus
    GROUP BY ALL HAVING count(DISTINCT pci_address) = 1"""
_TEMPERATURES = """SELECT host, card, max(temperature_c) AS hottest FROM readings
    WHERE temperature_c IS NOT NULL GROUP BY ALL"""
_NARROW_LINKS = """FROM gpus WHERE until IS NULL AND host IN (FROM chosen_hosts)
    AND (pcie_gen < pcie_gen_max OR pcie_width < pcie_width_max)"""


def _hung_tasks(db: Connection, titles: dict[str, str]) -> list[HungTasks]:
    """Return the hung tasks in the `chosen` view, by the same limits as in `compare`."""
    limits = {"stall": HUNG_TIMES, "gap": HUNG_GAP, "like": MIN_SIMILAR_TASKS, "most": MAX_HUNG}
    by_app = defaultdict(list)
    for task in records(db, sql_file(__file__, "hung_tasks", **limits)):
        by_app[task["host"], task["app"]].append(_with_title(task, titles))
    return list(map(HungTasks, by_app.values()))
