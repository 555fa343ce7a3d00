"""What `qstat -f` prints under Torque and PBS Pro, and PBS Pro's `qstat -f -F json`."""

import json
import re
from collections.abc import Iterator

from ...errors import BadValueError, UnreadableError
from .. import limits
from ..batch_jobs import record
from ..batch_jobs.job_ids import job_id, new_job
from ..observations import Found, Problem, Task
from ..source import Source

KIND = "qstat output"

_SIGN = re.compile(r"^[ \t]{0,20}Job Id: ?\d\S{0,300}\s{1,40}[\w.]{1,60} = ", re.M | re.I)
_JOB = re.compile(r"[ \t]{0,20}Job Id: ?(\S{1,300})\s*+$", re.I)
_FIELD = re.compile(r"\s{0,40}([A-Za-z][\w.-]{0,80}) = ?(.*)")
# Completed in Torque; finished, or a finished job of an array, in PBS Pro.
_ENDED = ("C", "F", "X")

_Record = tuple[int | None, str, dict[str, str]]


def _is_json(source: Source) -> bool:
    return source.opening.lstrip().startswith("{") and '"pbs_server"' in source.opening[:1000]


def recognises(source: Source) -> bool:
    return _is_json(source) or bool(_SIGN.search(source.opening[:4000]))


def read(source: Source) -> Iterator[Found]:
    for line, name, fields in (
        _json_records(source) if _is_json(source) else _text_records(source.text)
    ):
        try:
            if task := _job(source, name, fields):
                yield task
        except BadValueError as error:
            yield Problem(f"job {name[:60]}: {error}", line)


def _text_records(text: str) -> Iterator[_Record]:
    start, name, key = 0, "", ""
    parts: dict[str, list[str]] = {}
    for number, line in enumerate([*text.replace("\xa0", " ").split("\n"), "Job Id: end"], 1):
        if found := _JOB.match(line):
            if name:
                yield start, name, {key: "".join(value).strip() for key, value in parts.items()}
            start, name, key, parts = number, found[1], "", {}
        elif found := _FIELD.match(line):
            # The first stands: an environment, further down, can hold lines that look like fields.
            key = "" if found[1].lower() in parts else found[1].lower()
            parts[key] = [found[2].rstrip()]
        elif key and line.startswith(("\t", " " * 8)):  # a long value goes on, even in mid-word
            parts[key].append(line.strip())


def _json_records(source: Source) -> Iterator[_Record]:
    source.refuse_above(limits.REPLY_BYTES, "JSON")
    try:
        jobs = json.loads(source.text, strict=False).get("Jobs", {})
    except (ValueError, RecursionError) as error:
        cause = "it is not valid JSON, as old releases of PBS Pro can write: import plain `qstat -f` instead"
        raise UnreadableError(cause, getattr(error, "lineno", None)) from None
    if not isinstance(jobs, dict) or not all(isinstance(job, dict) for job in jobs.values()):
        raise UnreadableError("its Jobs are not as qstat writes them")
    for name, job in jobs.items():
        fields: dict[str, str] = {}
        for key, value in job.items():
            inner = (
                {f"{key}.{each}": part for each, part in value.items()}
                if isinstance(value, dict)
                else {key: value}
            )
            fields |= {
                each.lower(): str(part)
                for each, part in inner.items()
                if isinstance(part, str | int | float)
            }
        yield None, name, fields


def _job(source: Source, name: str, fields: dict[str, str]) -> Task | None:
    def moment(*keys: str) -> float | None:
        return next(
            (source.options.calendar.read(fields[key]) for key in keys if fields.get(key)), None
        )

    if (job := job_id(name)).is_whole_array:
        return None
    task = new_job("qstat", source, job, moment("start_time", "stime"))
    ended = fields.get("job_state", "").upper() in _ENDED or (
        "job_state" not in fields and "exit_status" in fields
    )
    record.note_record(task, fields, ended)
    if ended:
        task.finished_at = moment("comp_time", "obittime")
        # Older PBS Pro gives no end, but a finished job is last modified as it ends.
        task.finished_by = None if task.finished_at else moment("mtime")
    return task
