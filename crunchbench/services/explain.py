"""`explain`: diagnose the stored tasks, or files that are not to be stored."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import replace
from datetime import tzinfo
from pathlib import Path
from tempfile import TemporaryDirectory

from ..analysis.cohorts.selected import Selected
from ..analysis.cohorts.selection import Row
from ..analysis.explain.diagnosis import diagnose
from ..analysis.explain.logs import troubles
from ..analysis.explain.outcomes import read_outcomes
from ..analysis.explain.records import ExplainRecords, SensorWindow, read_sensors, troubled_task
from ..analysis.explain.results import Findings
from ..analysis.explain.rises import failure_rises
from ..analysis.explain.slowdowns import sensor_windows
from ..analysis.render.findings.diagnosis import of_one_task, worded
from ..analysis.render.findings.rises import of_a_crowd
from ..analysis.render.findings.tasks import Locate, nowhere
from ..analysis.summary.crowd import Crowd, crowd_in
from ..analysis.timeline.results import Track
from ..arguments import CheckedFilters
from ..collector.derive.merging import facts
from ..collector.importing.report import Skipped
from ..collector.sql import one
from ..collector.store.faults import scratch_errors_explained
from ..errors import CrunchbenchError
from ..render.import_files import with_unread_files
from ..util.progress import Progress
from .crowds import own_part
from .selection import selected
from .status import check_cards
from .timeline import changes_in

# Planning a query of the view takes as long as copying this many tasks, and there are up to ten.
_MOST_TASKS_COPIED = 20_000


def stored_tasks(
    path: Path, filters: CheckedFilters, progress: Progress, locate: Locate = nowhere
) -> Findings:
    """Diagnose the selected tasks and their cards."""
    # Planning a query and the statistics each use one core, so other queries run on another.
    with ThreadPoolExecutor(max_workers=1) as pool:
        with selected(path, filters) as (db, selection):
            if not (crowd := crowd_in(db, selection)):
                records = pool.submit(copy_context().run, read_records, path, filters)
                farm = pool.submit(copy_context().run, check_cards, path, filters)
                tasks = Selected.read(db, selection)
        if crowd:
            return many_hosts(path, filters, crowd, progress)
        tracks = changes_in(path, filters, tasks).tracks
        progress.stop_if_cancelled()
        sensors = sensors_beside(path, filters, tracks)
    return worded(diagnose(records.result(), tracks, sensors, farm.result()), locate)


def many_hosts(path: Path, filters: CheckedFilters, crowd: Crowd, progress: Progress) -> Findings:
    """Look for a rise in failures across a project, and diagnose only the user's own computers."""
    with selected(path, filters) as (db, selection):
        outcomes = read_outcomes(db, selection)
    own = stored_tasks(path, own_part(filters, crowd), progress) if crowd.own_hosts else None
    return of_a_crowd(crowd, failure_rises(outcomes) if outcomes else None, own)


def one_task(path: Path, filters: CheckedFilters, name: str) -> Findings:
    """Diagnose one task from its exit code and stderr alone."""
    with selected(path, filters) as (db, selection):
        rows = troubled_task(db, selection, name)
    if rows is None:
        raise CrunchbenchError(f"There is no task named {name!r} among the chosen tasks.")
    return of_one_task(troubles(rows))


def files(
    sources: list[Path],
    filters: CheckedFilters,
    zone: tzinfo | None,
    unread: Callable[[Skipped], object] | None,
    progress: Progress,
) -> Findings:
    """Diagnose files through a scratch database. Text that no reader knows is read as a stderr."""
    from ..collector.importing.importer import import_files  # a tenth of `explain`'s start-up
    from ..collector.importing.origins import Origins
    from ..collector.source import ImportOptions

    origins = Origins()
    with scratch_errors_explained(), TemporaryDirectory(prefix="crunchbench-") as folder:
        scratch = Path(folder, "scratch.duckdb")
        report = import_files(
            scratch, sources, ImportOptions(zone=zone), progress, "stderr", origins
        )
        for file in report.failed:
            if unread is None or not any(report.files.values()):
                raise CrunchbenchError("; ".join(map(str, report.failed)))
            unread(file)
        result = stored_tasks(scratch, filters, progress, origins.locate)
    return replace(result, notes=with_unread_files(result.notes, report))


def read_records(path: Path, filters: CheckedFilters) -> ExplainRecords:
    """Read all that a diagnosis needs, apart from what depends on the steps in speed."""
    with selected(path, filters) as (db, selection):
        # Job logs alone need only one of the queries.
        if one(db, "FROM seen_tasks LIMIT 1") and facts.count(db) <= _MOST_TASKS_COPIED:
            db.execute("CREATE TEMP TABLE tasks AS FROM tasks")
        return ExplainRecords.read(db, selection)


def sensors_beside(
    path: Path, filters: CheckedFilters, tracks: list[Track]
) -> dict[SensorWindow, Row]:
    """Read the sensors' means before and after each slowdown."""
    if not (windows := sensor_windows(tracks)):
        return {}
    with selected(path, filters) as (db, _):
        return read_sensors(db, windows)
