"""The warnings and advice that follow an import."""

from collections import defaultdict
from collections.abc import Iterator

from ...advice import Action, advise
from ...util.words import day, listing
from ..derive.identities.typed_names import hosts_called
from ..observations import JobLog
from ..source import ImportOptions
from ..sql import Connection, one, records, remember, setting
from ..store.contradictions import contradictions
from ..store.corrections import inherited_hosts
from ..store.files import as_typed
from ..store.source_options import applied
from .file_reader import FileReader
from .owners import Owners

_LOGGED_VERSIONS = "SELECT count(*) FROM seen_tasks WHERE source = 'event log' AND version > ''"
_ONLY_NUMBERED = """SELECT count(*) FROM observed_tasks
    WHERE site_id IS NOT NULL AND name = '#' || site_id
        AND host NOT IN (SELECT host FROM other_hosts)
        AND project IN (SELECT project FROM job_log_keys)"""

_NOBODYS_WORKUNITS = """SELECT bool_and(host IN (SELECT host FROM other_hosts))
    FROM site_hosts
    WHERE site_host IN (SELECT site_host FROM seen_tasks WHERE source = 'workunit page')"""

_MOST_NAMED = 10

# Runs of neighbouring lines, in the logs to which the latest import added any.
_MISDATED_RUNS = """
    WITH grown AS (
        SELECT f.series, f.name AS file, m.lines = m.tasks AS has_only_tasks
        FROM imported_files f JOIN job_log_marks m ON m.file = f.id
        WHERE import = (SELECT max(number) FROM imports) AND f.id IN (
            SELECT brought_by FROM file_rows WHERE stored_in = 'stored_lines'))
    SELECT file, has_only_tasks, min(position) AS first, max(position) AS last,
        arg_min(dated, position) AS dated
    FROM (
        SELECT *, position - row_number() OVER (PARTITION BY series ORDER BY position) AS run
        FROM misdated_lines) JOIN grown USING (series)
    GROUP BY series, file, has_only_tasks, run ORDER BY file, first"""


def after_import(db: Connection, read: FileReader, logs: list[JobLog]) -> Iterator[str]:
    """Yield each piece of advice that applies."""
    yield from contradictions(db, _hosts_touched(db, read))
    if logs or read.readers_used & {"client_state", "event_log"}:
        yield from _about_log_flags(db)
    if logs or any("site_id" in file.fields for file in read.batch.files):
        yield from _about_numbered_tasks(db)
    if logs or "table" in read.readers_used:
        yield from _about_unmatched_rows(db)
    if read.readers_used & {"site_page", "site_text"} and one(db, _NOBODYS_WORKUNITS):
        yield (
            "No computer on these workunits' pages is known to be yours. To compare yours with "
            "the others, import its job log or its list of tasks too."
        )
    if logs:
        yield from _about_wrong_clocks(db)
    yield from _about_projects_of(db, logs)
    yield from _about_hosts_of(db, logs)
    yield from _about_computers(read.owners)
    yield from read.owners.host_folders.about_unmatched_rows(db)
    if read.options.host:
        yield from _about_named_host(db, read.options.host, read.owners)
    yield from _about_earlier_options(read.owners)


def _hosts_touched(db: Connection, read: FileReader) -> list[str] | None:
    """Return the hosts that the import may have changed, or None if it may be any."""
    if None in read.hosts:
        return None
    return [host for name in filter(None, read.hosts) for host in hosts_called(db, name)]


def _about_log_flags(db: Connection) -> Iterator[str]:
    """Suggest BOINC's log flags, once for each database."""
    if one(db, _LOGGED_VERSIONS) or setting(db, "told_of_log_flags"):
        return
    remember(db, "told_of_log_flags", "yes")
    text = (
        "BOINC does not log a task's version or card unless asked. To record them from now on, "
        "open Options > Event Log options in BOINC Manager and tick cpu_sched and coproc_debug "
        "(or set both to 1 under log_flags in cc_config.xml). Or leave "
        + advise(Action.LEAVE_RUNNING)
        + "."
    )
    if one(db, "SELECT count(*) FROM version_periods"):
        text = "Versions were inferred from when their programs were downloaded. " + text
    yield text


def _about_numbered_tasks(db: Connection) -> Iterator[str]:
    if one(db, "SELECT count(site_id) FROM stored_tasks") and (apart := one(db, _ONLY_NUMBERED)):
        yield (
            f"{apart:,} tasks from a site have a number but no name, so they can't join the job "
            "log's. Click 'Show names' on the site's task list, then save and import it again."
        )


def _about_unmatched_rows(db: Connection) -> Iterator[str]:
    if unmatched := one(db, "SELECT count(*) FROM unmatched_rows"):
        yield (
            f"{unmatched:,} rows of a sheet fall in a job log's period but fit none of its "
            "tasks, so they may count twice. "
            + advise(Action.ZONE_AND_HOST)
            + ", or give the sheet a column of task names."
        )


def _about_projects_of(db: Connection, logs: list[JobLog]) -> Iterator[str]:
    is_unnamed = any(not log.project for log in logs)
    if is_unnamed and one(db, "SELECT count(*) FROM job_log WHERE project IS NULL"):
        yield (
            "A job log's file name did not say its project. " + advise(Action.NAME_PROJECT) + "."
        )


def _about_hosts_of(db: Connection, logs: list[JobLog]) -> Iterator[str]:
    if not any(log.host_assumed for log in logs):
        return
    if hosts := inherited_hosts.hosts_given(db):
        yield (
            f"A job log's new lines went to {listing(hosts)}, where its earlier ones are. To "
            "move them all, import it again " + advise(Action.WITH_HOST) + "."
        )
    folders_of_project = defaultdict(set)
    for log in logs:
        if log.host_assumed and log.project:
            folders_of_project[log.project].add(log.path.parent)
    are_several = any(len(folders) > 1 for folders in folders_of_project.values())
    if are_several and one(db, "SELECT count(*) FROM job_log WHERE host_assumed"):
        yield (
            "Job logs from several folders name no host, so all were taken for this "
            "computer's. If they are not, their tasks seem to have run side by side. Import "
            "each again "
            + advise(Action.WITH_HOST)
            + ", or import a sheet with a Host column of the folders' names, and a GPU column."
        )


def _about_computers(owners: Owners) -> Iterator[str]:
    computers = owners.computers
    for name, wanted in computers.numbered.items():
        yield (
            f"Another computer is called {wanted}, so this one is {name}. "
            + advise(Action.RENAME_OR_MERGE, host=name)
            + "."
        )
    for each in computers.named:
        old, label = next(iter(each.renamed.values()), None), computers.label(each.host)
        if old and old != label and each.host.lower() in computers.renames:
            yield f"{old} is now {label}. To take that back, undo this import."
    for name, host in computers.guessed.items():
        yield (
            f"Several computers call themselves {name}. Files with no BOINC ids went to "
            f"{computers.label(host)}. If that is wrong, import them again "
            + advise(Action.WITH_HOST)
            + "."
        )
    if owners.unnamed:
        yield (
            "The pages are of more than one computer, "
            + advise(Action.HOST_GIVEN)
            + f" was not used for {listing(sorted((number for _, number in owners.unnamed)))}. "
            + advise(Action.RENAME_NUMBERED)
        )


def _about_earlier_options(owners: Owners) -> Iterator[str]:
    used = [
        as_typed(applied(ImportOptions(), {name: value}))
        for name, values in owners.recalled.items()
        for value in sorted(values)
        if name != "host"  # the import says who got the tasks
    ]
    if used:
        yield (advise(Action.EARLIER_OPTIONS, options=listing(used)) + " for these files before.")


def _about_named_host(db: Connection, host: str, owners: Owners) -> Iterator[str]:
    labels = {owners.computers.label(each.host) for each in owners.computers.shown}
    if len(labels) > 1:
        yield (
            f"The files name {len(labels)} computers, "
            + advise(Action.HOST_GIVEN)
            + " can be only one's name."
        )
    if one(db, "SELECT count(*) FROM job_log_keys") and not hosts_called(db, host):
        yield (f"{host} has no tasks. If they stand under another host: " + advise(Action.RENAME))


def _about_wrong_clocks(db: Connection) -> Iterator[str]:
    """Yield a warning for each run of job log lines that a wrong clock dated."""
    runs = records(db, _MISDATED_RUNS)
    for run in runs[-_MOST_NAMED:]:
        unit = "line" if run["has_only_tasks"] else "task"
        first, last = run["first"], run["last"]
        lines = f"{unit} {first}" if first == last else f"{unit}s {first} to {last}"
        dated = f"dated {day(run['dated'])}" if run["dated"] else "with an impossible date"
        yield (
            f"{run['file']}: the computer's clock was wrong for {lines}, {dated}. "
            "Those tasks are kept without a date, and left out of timings."
        )
