"""Read a Torque or PBS Pro accounting log. Each E record is a job that ended."""

import re
from collections.abc import Iterator
from itertools import dropwhile

from ...errors import BadValueError
from .. import values
from ..batch_jobs import record
from ..batch_jobs.job_ids import JobId, job_id, new_job
from ..observations import Found, Problem, SourceName, Task
from ..source import Source
from ..stderr.prefilter import is_found
from ..text import quoted

KIND = "PBS accounting log"

# grep puts a file name first. The stamp has no zone, so the record's own Unix times are used.
_RECORD = re.compile(
    r"^[ \t]{0,20}(?:[^\s;]{1,300}:)?[\d/.-]{8,10} [\d:.]{5,15};"
    r"(?P<type>[A-Za-z]);(?P<job>[^;\n]{1,300});",
    re.M,
)
_KEY = re.compile(r'(?:^| )([A-Za-z][\w.-]{0,80})=(?:"[^"]{0,4000}")?')


def recognises(source: Source) -> bool:
    """Whether the file starts with an accounting record."""
    return is_found(_RECORD, source.opening[:4000])


def read(source: Source) -> Iterator[Found]:
    """Yield a task for each job that ended."""
    with_server: set[tuple[str | None, float | None]] = set()
    without_server: list[Task] = []
    for number, line in _lines_from_first_record(source.text):
        try:
            ended = _ended_job(source, line)
        except BadValueError as error:
            yield Problem(str(error), number)
            continue
        if ended is None:
            continue
        job, task = ended
        if job.server:
            with_server.add((task.site_id, task.started_at))
            yield task
        else:
            without_server.append(task)
    # A log can give one job with and without its server.
    for task in without_server:
        if (task.site_id, task.started_at) not in with_server:
            yield task


def _lines_from_first_record(text: str) -> Iterator[tuple[int, str]]:
    lines = enumerate(text.replace("\0", "").split("\n"), 1)
    return dropwhile(lambda numbered: not _RECORD.match(numbered[1]), lines)


def _ended_job(source: Source, line: str) -> tuple[JobId, Task] | None:
    """None for a line that is not the end of a single job."""
    found = _RECORD.match(line)
    if not found and ("=" in line or ";" in line):
        raise BadValueError(f"{quoted(line)} is not an accounting record")
    if not found or found["type"] != "E":
        return None
    job = job_id(found["job"])
    if job.is_whole_array:
        return None
    fields = _fields(line[found.end() :])
    task = new_job(SourceName.ACCOUNTING_LOG, source, job, values.moment(fields.get("start")))
    task.finished_at = values.moment(fields.get("end"))
    if "exit_status" not in fields or task.finished_at is None:
        raise BadValueError("the record has no end or no exit status: it may have been cut short")
    record.set_record(task, fields, ended=True)
    return job, task


def _fields(text: str) -> dict[str, str]:
    """Values can hold = and spaces, so each runs up to the next key."""
    fields: dict[str, str] = {}
    chunks = []
    keys = list(_KEY.finditer(text))
    ends = [key.start() for key in keys[1:]] + [len(text)]
    for key, end in zip(keys, ends, strict=False):
        name, value = key[1].lower(), text[key.end(1) + 1 : end]
        if name == "tasks":  # Torque 6 asks in parts: -L tasks=1:lprocs=4 -L tasks=...
            chunks.append(value.partition(" ")[0])
        fields.setdefault(name, value.strip().strip("\"'"))
    if chunks:
        fields["resource_list.tasks"] = "+".join(chunks)
    return fields
