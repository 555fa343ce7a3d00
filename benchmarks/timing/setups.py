"""The baselines and databases that several groups of rows use."""

from pathlib import Path

from .inputs import LOG, MILLION, date, days_of, write_farm, write_log
from .measure import bare_load, empty, python, run

HOSTS = 50
START_UP = python("import duckdb, numpy; duckdb.sql('select 1').fetchall()")
JOB_LOG_LOAD = bare_load(f"read_csv('{LOG}', delim=' ', header=false)")


def job_log_baseline():
    """The command with which DuckDB alone loads 1,000,000 job log lines."""
    write_log(Path(LOG), 0, MILLION, MILLION)
    return JOB_LOG_LOAD


def import_farm(hosts, tasks):
    """Make the database of a farm with so many tasks on each host, and return the farm's folder."""
    empty()
    write_farm(folder := Path(f"farm_{hosts}_{tasks}"), hosts, tasks)
    run("import", folder, "--tz", "UTC")
    return folder


def note_versions(tasks):
    run("note", "--from", date(-1), "version=1.39")
    run("note", "--from", date(days_of(tasks) / 2), "version=1.52")
