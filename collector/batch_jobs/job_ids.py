"""Which job a record, a banner or a file name is about."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime

from ...errors import BadValueError
from ..observations import Task
from ..source import Source
from ..text import quoted

PROJECT = "batch jobs"

_JOB_ID = re.compile(
    r"(\d{1,12})(?:\[(\d{0,9})\]|[-_](\d{1,9}))?(?:\.([^\s@]{1,253}))?(?:@\S{1,253})?"
)


@dataclass(frozen=True)
class JobId:
    number: str  # 123, or 123[4] for one job of an array
    server: str | None = None

    @property
    def is_whole_array(self) -> bool:
        return self.number.endswith("[]")


def job_id(text: str) -> JobId:
    if not (found := _JOB_ID.fullmatch(text.strip())):
        raise BadValueError(f"{quoted(text)} is not a job id")
    index = found[2] if found[2] is not None else found[3]
    # A server known only by its address stays unnamed, since addresses are not stored.
    server = found[4] if re.search(r"[^\d.]", found[4] or "") else None
    return JobId(found[1] if index is None else f"{found[1]}[{index}]", server)


def new_job(kind: str, source: Source, job: JobId, started_at: float | None) -> Task:
    """Without a start it has no name, and the store joins it to the job of that number."""
    host, assumed = source.owner(job.server)
    task = Task(
        source=kind, host=host, host_assumed=assumed, project=source.options.project or PROJECT
    )
    task.site_id, task.started_at = job.number, started_at
    if started_at is not None:
        # Servers number their jobs afresh when reinstalled, and spell their own names long or short.
        server = f".{job.server.partition('.')[0].lower()}" if job.server else ""
        task.name = (
            f"{job.number}{server}@{datetime.fromtimestamp(started_at, UTC):%Y-%m-%dT%H:%M:%SZ}"
        )
    return task
