"""A batch job's .o and .e files, and a scheduler's kill lines pasted into any file."""

import hashlib
import re
from collections.abc import Iterator

from ...errors import BadValueError, UnreadableError
from .. import limits
from ..batch_jobs import banner, logs, request
from ..batch_jobs.files import JobFile, job_file
from ..batch_jobs.job_ids import JobId, job_id, new_job
from ..observations import Found, Problem, Task
from ..source import Source
from ..stderr.facts import examine

KIND = "batch job output"

_SIGN = re.compile(
    r"PBS: job killed: |mom_priv/jobs/\d|slurmstepd(?:-[\w.-]{1,64})?: | CANCELLED AT \d{4}-"
)


def _plain(text: str) -> str:
    """Without what a terminal, a web page or a crash adds. Lines stay where they are."""
    return re.sub(r"\x1b\[[\d;]{0,20}[mK]", "", text).replace("\xa0", " ").replace("\0", "")


def _has_banner(text: str) -> bool:
    found = banner.BANNER.search(text)
    return bool((found and found["date"]) or banner.FOOTER.search(text))


def recognises(source: Source) -> bool:
    if source.root_tag or source.path.suffix.lower() in (".csv", ".tsv"):
        return False
    if job_file(source.path.name) and "\0" not in source.opening[:100]:
        return True
    text = _plain(source.opening)
    return bool(_SIGN.search(text) or ("#" in text and _has_banner(text)))


def read(source: Source) -> Iterator[Found]:
    file = job_file(source.path.name)
    if not file and not _has_banner(_plain(source.text)):
        yield from _pasted_lines(source)
        return
    partner = source.sibling(file.partner) if file else None
    stdout, stderr = (partner, source) if file and file.is_stderr else (source, partner)
    if stderr and stderr.path.stat().st_size > limits.STDERR_BYTES:
        raise UnreadableError(
            f"{stderr.path.name} is larger than the limit of {limits.STDERR_BYTES // limits.MB} MB"
        )
    outputs = banner.outputs(_plain(stdout.text) if stdout else "")
    errors = _plain(stderr.text) if stderr and len(outputs) == 1 else ""
    for output in outputs:
        try:
            task = _from_banner(source, file if len(outputs) == 1 else None, output, errors)
        except BadValueError as error:
            yield Problem(
                f"in the job's banner or footer: {error}", output.line if source is stdout else None
            )
            continue
        _note_logs(task, source, output, errors, with_amounts=source is stderr)
        yield task


def _from_banner(source: Source, file: JobFile | None, output: banner.Output, errors: str) -> Task:
    calendar = source.options.calendar
    start = calendar.read(output.start) if output.start else None
    job = job_id(output.id) if output.id else file.job if file else None
    if job is None:
        raise BadValueError("there is no job id")
    named = logs.jobs_named(errors) if job.server is None else {}
    job = next((each for each in named if each.number == job.number), job)
    task = new_job("job output", source, job, start)
    task.app = file.app if file else None
    task.scheduler = "torque" if "neednodes" in output.asked else file.scheduler if file else "pbs"
    request.note_request(task, output.asked)
    # A failed job gets the same footer as a good one: only its errors can say otherwise.
    task.outcome = "success" if output.has_footer else "unfinished"
    if output.end:
        task.finished_at = calendar.read(output.end, not_before=start or 0)
        if start is not None:
            task.elapsed_s = task.finished_at - start
            if not 0 <= task.elapsed_s <= limits.SECONDS:
                raise BadValueError("its two dates give an impossible run time")
    return task


def _note_logs(
    task: Task, source: Source, output: banner.Output, errors: str, with_amounts: bool
) -> None:
    in_output, in_errors = examine(output.text), examine(errors)
    for text, facts in ((output.text, in_output), (errors, in_errors)):
        logs.note_device(task, facts)
        logs.note_ending(task, text, facts, source.options.calendar)
        if task.scheduler == "pbs":
            task.scheduler = logs.scheduler_shown(text) or "pbs"
    logs.note_amounts(task, in_output)
    if with_amounts:
        logs.note_amounts(task, in_errors)
    # Where errors were joined to the output, only their lines are kept: the rest is the user's results.
    joined = {output.line + each["line"] - 1: each["text"] for each in logs.faults(in_output)}
    if joined and not logs.faults(in_errors):
        errors = (
            f"{errors.rstrip()}\n" + "\n".join(joined.values())
            if errors.strip()
            else logs.in_place(joined)
        )
    task.stderr = logs.fit_to_store(errors, output.user) or None


def _pasted_lines(source: Source) -> Iterator[Task]:
    source.refuse_above(limits.STDERR_BYTES, "stderr")
    pasted = _plain(source.text)
    named = logs.jobs_named(pasted)
    if len(named) > 1:
        # Only so many jobs' lines are padded to their places, which keeps the cost linear.
        texts = {job: logs.in_place(lines, most=1000) for job, (_, lines) in named.items()}
    else:
        typed = source.options.task or ""
        texts = {next(iter(named), JobId(typed if typed.isdecimal() else "")): pasted}
    for job, text in texts.items():
        task = new_job("job output", source, job, None)
        if not job.number:
            task.site_id = None
            task.name = (
                source.options.task
                or f"#job-{hashlib.sha256(''.join(text.split()).encode()).hexdigest()[:12]}"
            )
        task.app, task.scheduler, task.outcome = (
            named[job][0] if named else None,
            "pbs",
            "unfinished",
        )
        _note_logs(task, source, banner.Output("", 1), text, with_amounts=True)
        yield task
