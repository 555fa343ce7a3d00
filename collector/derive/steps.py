"""From evidence to the views. The result depends on the evidence alone, not on its order."""

import hashlib
from functools import cache
from pathlib import Path

from ... import data
from ..sql import Connection, remember, setting
from ..store import job_logs
from .cards import periods, sensors
from .concurrency import carried, estimating
from .identities import names
from .merging import merge, stderr_facts
from .versions import inferring
from .views import public


def everything(db: Connection, first_new_job: int | None = None) -> None:
    """`first_new_job` is the first id of the job log lines that were just added, if any were."""
    if not is_current(db):
        for table in ("stderr_facts", "task_overlaps", "overlap_inputs", "project_keys"):
            db.execute(f"DROP TABLE IF EXISTS {table}")
        if setting(
            db, "derived_with"
        ):  # otherwise every line was loaded just now, under these rules
            job_logs.apply_name_rules(db)
        remember(db, "derived_with", _rules_digest())
    if names.resolve_projects(db):
        first_new_job = 0
    if first_new_job is not None:
        job_logs.drop_repeats(db, first_new_job)
    stderr_facts.update(db)
    merge.weigh_evidence(db)
    names.resolve_hosts(db)
    names.resolve_apps(db)
    merge.finish(db)
    periods.update(db)
    carried.settle(db)
    estimating.update(db)
    inferring.update(db)
    public.define_setups(db)
    sensors.update(db)
    public.define_public(db)


def is_current(db: Connection) -> bool:
    return setting(db, "derived_with") == _rules_digest()


@cache
def _rules_digest() -> str:
    """Changes with any rule or deriving code, so that better rules reach old tasks by themselves."""
    store = Path(__file__).parent
    folders = (data.FOLDER, store, store.with_name("derive"), store.with_name("stderr"))
    kinds = (".py", ".sql", ".csv", ".toml")
    files = sorted(file for folder in folders for file in folder.iterdir() if file.suffix in kinds)
    files += [store.with_name("values.py"), store.with_name("client") / "outcomes.py"]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
