"""What a job's own output tells: the device that it ran on, and whether it failed or was killed."""

import json
import re
from collections import defaultdict
from contextlib import suppress
from typing import Any

from ... import data
from ...errors import BadValueError
from .. import values
from ..dates import Calendar
from ..observations import Task
from ..stderr.facts import Facts
from . import request
from .files import job_file
from .job_ids import JobId, job_id

_SCRIPT = re.compile(r"mom_priv/jobs/(\d[^\s/]{0,280}?)\.SC\b")
_SLURM_JOB = re.compile(
    r"(?:\*\*\* (?:JOB|STEP) |in (?:step |StepId=)|[Jj]ob step |slurmd?/job0{0,8}|slurmstepd: error: Job )(\d{1,12})"
)
_CANCELLED = re.compile(r"\*\*\* (?:JOB|STEP) \d.{0,300}? CANCELLED AT (\S{1,30})")
_ENVIRONMENT = re.compile(r"^(?:\+{1,9} )?(?:declare -x |export )?[A-Z_][A-Z0-9_]{0,99}=.*", re.M)
_KEPT_IN_PLACE = 100_000


def jobs_named(text: str) -> dict[JobId, tuple[str | None, dict[int, str]]]:
    """Each job that the lines name, with its name and those lines. grep puts the file's name before each."""
    lines: dict[JobId, dict[int, str]] = defaultdict(dict)
    apps: dict[JobId, str | None] = {}
    for number, line in enumerate(text.split("\n"), 1):
        start = line[:600]
        file = job_file(start.partition(":")[0].rpartition("/")[2]) if ":" in start else None
        found = _SCRIPT.search(start) or _SLURM_JOB.search(start)
        with suppress(BadValueError):
            if job := file.job if file else job_id(found[1]) if found else None:
                lines[job][number] = line
                apps[job] = file.app if file else None
    return {job: (apps[job], lines[job]) for job in lines}


def scheduler_shown(text: str) -> str | None:
    if re.search(r"slurmstepd|srun: |/slurm_script", text) or _CANCELLED.search(text):
        return "slurm"
    return "torque" if "/torque/mom_priv/" in text else None


def faults(facts: Facts) -> list[dict[str, Any]]:
    return [
        each
        for each in facts.messages
        if data.rules("messages")[each["id"]]["finding"] != "harmless-message"
    ]


def in_place(lines: dict[int, str], most: int = _KEPT_IN_PLACE) -> str:
    """These lines alone, on the line numbers that they had, unless that would be mostly padding."""
    if max(lines) > most:
        return "\n".join(lines[number] for number in sorted(lines))
    return "\n".join(lines.get(number, "") for number in range(1, max(lines) + 1))


def fit_to_store(text: str, user: str | None) -> str:
    """Every line stays where it is, but for a printed environment and the user's name."""
    text = _ENVIRONMENT.sub("", text)
    return (
        re.sub(rf"(?<![\w-]){re.escape(user)}(?![\w-])", "USER", text) if user else text
    ).rstrip()


def note_device(task: Task, facts: Facts) -> None:
    task.resource, task.gpu = task.resource or facts.resource, task.gpu or facts.gpu
    # One request lands on several models of CPU, and their times must not be taken for one setup's.
    if facts.resource == "cpu" and (device := facts.details.get("device")):
        task.labels = json.dumps({"device": device})


def note_ending(task: Task, text: str, facts: Facts, calendar: Calendar) -> None:
    cancelled = _CANCELLED.search(text)
    if cancelled and task.finished_at is None:
        with suppress(
            BadValueError
        ):  # its format is the site's choice; the job was cancelled all the same
            task.finished_at = calendar.read(cancelled[1])
    # Scripts call nvidia-smi just to see, and go on without it.
    if any(each["id"] != "no-driver" for each in faults(facts)) or "PBS: job killed:" in text:
        task.outcome = "error"
    elif cancelled:
        task.outcome = "aborted"


def note_amounts(task: Task, facts: Facts) -> None:
    """A kill line gives what was used and what was allowed. Limits on one process, or on virtual memory, are others."""
    for fault in faults(facts):
        used, allowed = fault.get("used"), fault.get("allowed")
        if "killed: walltime" in fault["text"]:
            task.elapsed_s = task.elapsed_s or values.seconds(used)
            task.requested_walltime_s = task.requested_walltime_s or values.real(allowed)
        elif "killed: cput" in fault["text"]:
            task.cpu_s, task.requested_cpu_s = (
                values.real(used),
                task.requested_cpu_s or values.real(allowed),
            )
        elif "killed: mem" in fault["text"]:
            task.memory_bytes = request.size(used)
            task.requested_memory_bytes = task.requested_memory_bytes or request.size(allowed)
