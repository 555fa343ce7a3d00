"""The names of the two files that a job leaves."""

import re
from dataclasses import dataclass
from pathlib import Path

from .job_ids import JobId, job_id

# Mail and forums make people add .txt to a name.
_NAMED = re.compile(
    r"(?P<app>.+)\.(?P<stream>[oeOE])(?P<number>\d{1,12})(?:[-.](?P<index>\d{1,9}))?(?i:\.txt|\.log)?"
)
_SPOOLED = re.compile(r"(?P<id>\d{1,12}(?:\[\d{1,9}\])?\.[\w.-]{1,253})\.(?P<stream>OU|ER)")
_SLURM = re.compile(r"slurm-(?P<id>\d{1,12}(?:_\d{1,9})?)\.(?P<stream>out|err)")
_OTHER = {
    "o": "e",
    "e": "o",
    "O": "E",
    "E": "O",
    "OU": "ER",
    "ER": "OU",
    "out": "err",
    "err": "out",
}


@dataclass(frozen=True)
class JobFile:
    job: JobId
    app: str | None
    scheduler: str
    is_stderr: bool
    partner: str  # the other file's name


def job_file(name: str) -> JobFile | None:
    if found := _NAMED.fullmatch(name):
        job, app = (
            JobId(f"{found['number']}[{found['index']}]" if found["index"] else found["number"]),
            found["app"],
        )
    elif found := _SPOOLED.fullmatch(name) or _SLURM.fullmatch(name):
        job, app = job_id(found["id"]), None
    else:
        return None
    stream = found["stream"]
    partner = name[: found.start("stream")] + _OTHER[stream] + name[found.end("stream") :]
    return JobFile(job, app, "slurm" if found.re is _SLURM else "pbs", stream[0] in "eE", partner)


def stderr_file(path: Path) -> Path:
    """The file in which the lines of this job's stored log are to be found."""
    file = job_file(path.name)
    beside = path.with_name(file.partner) if file and not file.is_stderr else path
    return beside if beside.is_file() and beside.stat().st_size else path
