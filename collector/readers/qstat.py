"""Read `qstat -f` from Torque or PBS Pro, and PBS Pro's `qstat -f -F json`."""

import json
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from ...errors import BadValueError, UnreadableError
from .. import limits
from ..batch_jobs import record
from ..batch_jobs.job_ids import job_id, new_job
from ..observations import Found, Problem, SourceName, Task
from ..source import Source
from ..stderr.prefilter import is_found

KIND = "qstat output"

_MARKER = re.compile(r"^[ \t]{0,20}Job Id: ?\d\S{0,300}\s{1,40}[\w.]{1,60} = ", re.M | re.I)
_JOB = re.compile(r"[ \t]{0,20}Job Id: ?(\S{1,300})\s*+$", re.I)
_FIELD = re.compile(r"\s{0,40}([A-Za-z][\w.-]{0,80}) = ?(.*)")
# Completed in Torque; finished, or a finished job of an array, in PBS Pro.
_ENDED = ("C", "F", "X")


class _Record(NamedTuple):
    line: int | None
    job: str
    fields: dict[str, str]  # under lower-case names


def _is_json(source: Source) -> bool:
    return source.opening.lstrip().startswith("{") and '"pbs_server"' in source.opening[:1000]


def recognises(source: Source) -> bool:
    """Whether the file starts with a job's record."""
    return _is_json(source) or is_found(_MARKER, source.opening[:4000])


def read(source: Source) -> Iterator[Found]:
    """Yield a task for each job."""
    records = _json_records(source) if _is_json(source) else _text_records(source.text)
    for line, name, fields in records:
        try:
            if task := _job(source, name, fields):
                yield task
        except BadValueError as error:
            yield Problem(f"job {name[:60]}: " + str(error), line)


def _text_records(text: str) -> Iterator[_Record]:
    lines = text.replace("\xa0", " ").split("\n")
    names = {at: found[1] for at, line in enumerate(lines) if (found := _JOB.match(line))}
    for start, end in pairwise([*names, len(lines)]):
        yield _Record(start + 1, names[start], _text_fields(lines[start + 1 : end]))


def _text_fields(lines: list[str]) -> dict[str, str]:
    pieces_of: dict[str, list[str]] = {}
    pieces: list[str] = []
    for line in lines:
        if found := _FIELD.match(line):
            pieces = [found[2].rstrip()]
            # The first counts: an environment, further down, can hold lines that look like fields.
            pieces_of.setdefault(found[1].lower(), pieces)
        elif line.startswith(("\t", " " * 8)):  # a long value goes on, even in mid-word
            pieces.append(line.strip())
    return {name: "".join(value).strip() for name, value in pieces_of.items()}


def _json_records(source: Source) -> Iterator[_Record]:
    source.refuse_above(limits.REPLY_BYTES, "JSON")
    try:
        jobs = json.loads(source.text, strict=False).get("Jobs", {})
    except (ValueError, RecursionError) as error:
        raise UnreadableError(
            "it is not valid JSON, as old releases of PBS Pro can write: "
            "import plain `qstat -f` instead",
            getattr(error, "lineno", None),
        ) from None
    if not isinstance(jobs, dict) or not all(isinstance(job, dict) for job in jobs.values()):
        raise UnreadableError("its Jobs are not as qstat writes them")
    for name, job in jobs.items():
        yield _Record(None, name, _json_fields(job))


def _json_fields(job: dict[str, Any]) -> dict[str, str]:
    """Under the dotted names that the text form has."""
    flat: list[tuple[str, Any]] = []
    for name, value in job.items():
        if isinstance(value, dict):
            flat += [(f"{name}.{inner}", part) for inner, part in value.items()]
        else:
            flat.append((name, value))
    return {
        name.lower(): str(value) for name, value in flat if isinstance(value, str | int | float)
    }


def _job(source: Source, name: str, fields: dict[str, str]) -> Task | None:
    def moment(*keys: str) -> float | None:
        for key in keys:
            if fields.get(key):
                return source.options.calendar.read(fields[key])
        return None

    job = job_id(name)
    if job.is_whole_array:
        return None
    task = new_job(SourceName.QSTAT, source, job, moment("start_time", "stime"))
    ended = _has_ended(fields)
    record.set_record(task, fields, ended)
    if ended:
        task.finished_at = moment("comp_time", "obittime")
        if task.finished_at is None:
            # Older PBS Pro gives no end, but a finished job is last modified as it ends.
            task.finished_by = moment("mtime")
    return task


def _has_ended(fields: dict[str, str]) -> bool:
    if "job_state" in fields:
        return fields["job_state"].upper() in _ENDED
    return "exit_status" in fields
