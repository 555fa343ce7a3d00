"""What an import tells the user, beyond what it read."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from ..derive.merging.merge import UNMATCHED_ROWS
from ..derive.views.noted import matching_names
from ..observations import JobLog
from ..sql import Connection, one, remember, setting
from ..store import notes


def after_import(db: Connection, logs: list[JobLog], kinds: Collection[str]) -> Iterator[str]:
    """`kinds` are those of the files that were read."""
    yield from notes.contradictions(db)
    from_client = logs or "client state" in kinds or "event log" in kinds
    logs_versions = one(
        db, "SELECT count(*) FROM seen_tasks WHERE source = 'event log' AND version > ''"
    )
    if from_client and not logs_versions and not setting(db, "told_of_log_flags"):
        remember(db, "told_of_log_flags", "yes")
        inferred = (
            "Versions were inferred from when their programs were downloaded. "
            if one(db, "SELECT count(*) FROM version_periods")
            else ""
        )
        yield (
            f"{inferred}BOINC does not log a task's version or card unless asked. To record them from now on, open "
            "Options > Event Log options in BOINC Manager and tick cpu_sched and coproc_debug (or set both "
            "to 1 under log_flags in cc_config.xml). Or leave `crunchbench watch` running."
        )
    yield from _about_joining(db, bool(logs), "table" in kinds)
    if any(not log.project for log in logs) and one(
        db, "SELECT count(*) FROM job_log WHERE project IS NULL"
    ):
        yield "A job log's file name did not say its project. To say it, add --project NAME."
    folders = defaultdict(set)
    for log in logs:
        if log.host_assumed and log.project:
            folders[log.project].add(log.path.parent)
    if any(len(each) > 1 for each in folders.values()):
        yield (
            "Job logs from several folders name no host, so all were taken for this computer's. If they are not, "
            "their tasks seem to have run side by side. Import each again with --host NAME."
        )


def _about_joining(db: Connection, with_log: bool, with_table: bool) -> Iterator[str]:
    numbered = """SELECT count(*) FROM merged
        WHERE name = '#' || site_id AND project IN (SELECT project FROM job_log_keys)"""
    if (with_log or one(db, "SELECT count(site_id) FROM incoming")) and (
        apart := one(db, numbered)
    ):
        yield (
            f"{apart:,} tasks from a site have a number but no name, so they can't join the job log's. "
            "Click 'Show names' on the site's task list, then save and import it again."
        )
    has_rows = (with_log or with_table) and one(
        db, "SELECT count(*) FROM merged WHERE time_source = 'table'"
    )
    if has_rows and (twice := one(db, f"SELECT count(*) FROM ({UNMATCHED_ROWS})")):
        yield (
            f"{twice:,} rows of a sheet fall in a job log's period but fit none of its tasks, so they may count "
            "twice. Check --tz and --host, or give the sheet a column of task names."
        )


def about_host(db: Connection, host: str | None, renamed: set[str]) -> Iterator[str]:
    """`renamed` are the names in the files that --host replaced."""
    if len(renamed) > 1:
        yield (
            f"The files name {len(renamed)} computers, and --host made them all {host}. "
            "If they are not one computer, import them into a new database, without --host."
        )
    if (
        host
        and one(db, "SELECT count(*) FROM job_log_keys")
        and not matching_names(db, "host", host)
    ):
        yield f"{host} has no tasks. If they stand under another host: crunchbench hosts --rename OLD NEW"
