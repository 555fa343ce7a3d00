"""A Torque or PBS Pro accounting log. Each E record is a job that ended."""

import re
from collections.abc import Iterator

from ...errors import BadValueError
from .. import values
from ..batch_jobs import record
from ..batch_jobs.job_ids import job_id, new_job
from ..observations import Found, Problem, Task
from ..source import Source
from ..text import quoted

KIND = "PBS accounting log"

# grep puts a file name first. The stamp has no zone, so the record's own Unix times are used.
_RECORD = re.compile(
    r"^[ \t]{0,20}(?:[^\s;]{1,300}:)?[\d/.-]{8,10} [\d:.]{5,15};([A-Za-z]);([^;\n]{1,300});", re.M
)
_KEY = re.compile(r'(?:^| )([A-Za-z][\w.-]{0,80})=(?:"[^"]{0,4000}")?')


def recognises(source: Source) -> bool:
    return bool(_RECORD.search(source.opening[:4000]))


def read(source: Source) -> Iterator[Found]:
    named: set[tuple[str | None, float | None]] = set()
    without_server: list[Task] = []
    begun = False
    for number, line in enumerate(source.text.replace("\0", "").split("\n"), 1):
        found = _RECORD.match(line)
        begun = begun or bool(found)
        try:
            if not found and begun and ("=" in line or ";" in line):
                raise BadValueError(f"{quoted(line)} is not an accounting record")
            if not found or found[1] != "E" or (job := job_id(found[2])).is_whole_array:
                continue
            fields = _fields(line[found.end() :])
            task = _job(
                new_job("accounting log", source, job, values.moment(fields.get("start"))), fields
            )
        except BadValueError as error:
            yield Problem(str(error), number)
            continue
        if job.server:
            named.add((task.site_id, task.started_at))
            yield task
        else:
            without_server.append(task)
    # A log can give one job with and without its server.
    yield from (task for task in without_server if (task.site_id, task.started_at) not in named)


def _fields(text: str) -> dict[str, str]:
    """Values can hold = and spaces, so each runs up to the next key."""
    fields: dict[str, str] = {}
    chunks = []
    keys = list(_KEY.finditer(text))
    for key, end in zip(keys, [*(each.start() for each in keys[1:]), len(text)], strict=False):
        name, value = key[1].lower(), text[key.end(1) + 1 : end]
        if name == "tasks":  # Torque 6 asks in parts: -L tasks=1:lprocs=4 -L tasks=...
            chunks.append(value.partition(" ")[0])
        fields.setdefault(name, value.strip().strip("\"'"))
    return fields | ({"resource_list.tasks": "+".join(chunks)} if chunks else {})


def _job(task: Task, fields: dict[str, str]) -> Task:
    task.finished_at = values.moment(fields.get("end"))
    if "exit_status" not in fields or task.finished_at is None:
        raise BadValueError("the record has no end or no exit status: it may have been cut short")
    record.note_record(task, fields, ended=True)
    return task
