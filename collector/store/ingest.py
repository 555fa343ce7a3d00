"""Store a batch as an import, apply its corrections, and update the views.

The caller holds a transaction.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import groupby

from ..derive import rules, steps
from ..sql import Connection, column, one
from . import downsampling, evidence, imports, job_logs
from .batch import Batch
from .corrections import current_rows, inherited_hosts, resemblance, superseded_files
from .corrections.results import Resemblance
from .corrections.summary import Correction, Superseded, corrections_made, superseded
from .files import ReadFile
from .job_logs import StagedLog
from .spool import Activity, Spooled


@dataclass(frozen=True)
class Stored:
    """What an import did."""

    number: int | None = None  # None if no file could be read
    tasks: int = 0  # that were read, new or not
    hosts: dict[str, int] = field(default_factory=dict)  # how many of them each computer has
    corrections: list[Correction] = field(default_factory=list)
    superseded: list[Superseded] = field(default_factory=list)
    resemblances: list[Resemblance] = field(default_factory=list)


def store(
    db: Connection,
    batch: Batch,
    activity: Activity,
    logs: Mapping[int, StagedLog] | None = None,
    replaces: int | None = None,
) -> Stored:
    """Store a batch as one new import, which supersedes import `replaces`.

    The keys of `logs` are positions among the batch's files.
    """
    evidence.track_changes(db)
    if all(file.is_unread for file in batch.files):
        update_views(db, imports.add_files(db, [], []))
        return Stored()
    number = imports.begin(db, activity)
    first_file = imports.add_files(db, batch.files, [number] * len(batch.files))
    job_logs.insert(db, {first_file + place: log for place, log in (logs or {}).items()})
    batch.insert(db, first_file)
    superseded_files.record_rereadings(db, batch.files, first_file)
    superseded_files.find(db, number)
    if replaces is not None:
        superseded_files.supersede(db, replaces, by=number)
    update_views(db, first_file, afresh=replaces is not None)
    return Stored(
        number,
        imports.count_tasks(db, number),
        imports.tasks_by_host(db, number),
        corrections_made(db, first_file),
        superseded(db, first_file),
        resemblance.find(db, number),
    )


def store_spooled(db: Connection, spooled: Iterable[Spooled]) -> None:
    """Store spooled observations. Each period is one import, which may exist already."""
    evidence.track_changes(db)
    with Batch() as batch:
        numbers = []
        for period, records in groupby(spooled, lambda each: each.period):
            numbers.append(imports.begin(db, period.activity, period.key, period.at))
            with batch.reading(ReadFile()):
                for record in records:
                    batch.add_fields(record.table, record.fields)
        first_file = imports.add_files(db, batch.files, numbers)
        batch.insert(db, first_file)
    downsampling.downsample_old_readings(db)
    update_views(db, first_file)
    for number in {*numbers, *column(db, "SELECT number FROM imports WHERE tasks IS NULL")}:
        imports.count_tasks(db, number)


def update_views(db: Connection, first_file: int | None = None, afresh: bool = False) -> None:
    """Decide which rows are current, and derive the views, after the evidence has changed.

    With `first_file`, only what that file and the later ones changed is computed again, and
    `changed_rows` must list their new rows. `afresh` computes everything again even so.
    """
    if first_file is None:
        evidence.track_changes(db)
    if afresh:
        first_file = None
    if not rules.is_current(db):
        if steps.have_run(db):  # otherwise every name was read just now, under these rules
            evidence.apply_name_rules(db)
        steps.start_afresh(db)
        first_file = None

    current_rows.update_observations(db, first_file)
    may_have_changed = first_file is None or _has_changed(db)
    # Where two projects have turned out to be one, any of their tasks may repeat.
    if may_have_changed and steps.NAME_PROJECTS.run(db):
        first_file = None
    current_rows.update_lines(db, first_file)
    if inherited_hosts.update(db):
        first_file, may_have_changed = None, True
    if first_file is None:
        steps.forget_merges(db)
    if may_have_changed or _has_changed(db):
        steps.run(db)


def update_names(db: Connection) -> None:
    """Update the views after a host's rename, which can change which sheet rows are one task."""
    if one(db, "SELECT 1 FROM imported_files WHERE is_sheet LIMIT 1"):
        update_views(db)
    else:
        evidence.track_changes(db)
        steps.run(db)


def _has_changed(db: Connection) -> bool:
    return bool(one(db, "SELECT count(*) FROM changed_runs"))
