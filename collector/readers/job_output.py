"""Read a batch job's .o and .e files, or a scheduler's kill lines pasted into any file."""

import re
from collections.abc import Iterator

from ...errors import BadValueError, UnreadableError
from .. import limits
from ..batch_jobs import banner, logs, request
from ..batch_jobs.files import JobFile, job_file
from ..batch_jobs.job_ids import JobId, job_id, new_job
from ..observations import Found, Problem, SourceName, Task
from ..source import Source
from ..stderr.facts import StderrFacts, examine
from ..stderr.prefilter import is_found, may_match
from ..text import fingerprint

KIND = "batch job output"

_MARKER = re.compile(
    r"PBS: job killed: |mom_priv/jobs/\d|slurmstepd(?:-[\w.-]{1,64})?: | CANCELLED AT \d{4}-"
)
_TERMINAL_CODE = re.compile(r"\x1b\[[\d;]{0,20}[mK]")
# In a paste of many jobs, lines are padded to their places only this far. The cost stays linear.
_MAX_PADDED_LINES = 1000


def _plain(text: str) -> str:
    """Without what a terminal, a web page or a crash adds. Lines stay where they are."""
    return _TERMINAL_CODE.sub("", text).replace("\xa0", " ").replace("\0", "")


def _has_banner(text: str) -> bool:
    found = may_match(banner.BANNER, text) and banner.BANNER.search(text)
    return bool((found and found["date"]) or is_found(banner.FOOTER, text))


def recognises(source: Source) -> bool:
    """Whether the file has a job file's name, a banner or a scheduler's lines."""
    if source.root_tag or source.path.suffix.lower() in (".csv", ".tsv"):
        return False
    if job_file(source.path.name) and "\0" not in source.opening[:100]:
        return True
    text = _plain(source.opening)
    return is_found(_MARKER, text) or ("#" in text and _has_banner(text))


def read(source: Source) -> Iterator[Found]:
    """Yield a task for each job."""
    file = job_file(source.path.name)
    if file or _has_banner(_plain(source.text)):
        yield from _job_files(source, file)
    else:
        yield from _pasted_lines(source)


def _job_files(source: Source, file: JobFile | None) -> Iterator[Found]:
    """Whichever of a job's two files this is, the other is read with it."""
    stdout, stderr = _stdout_and_stderr(source, file)
    if stderr and stderr.path.stat().st_size > limits.STDERR_BYTES:
        raise UnreadableError(
            f"{stderr.path.name} is larger than the limit of {limits.STDERR_BYTES // limits.MB} MB"
        )
    outputs = banner.outputs(_plain(stdout.text) if stdout else "")
    if len(outputs) > 1:  # the file's name and its errors could be those of any of the jobs
        file, stderr = None, None
    errors = _plain(stderr.text) if stderr else ""
    for output in outputs:
        try:
            task = _from_banner(source, file, output, errors)
        except BadValueError as error:
            line = output.line if source is stdout else None
            yield Problem("in the job's banner or footer: " + str(error), line)
            continue
        _set_logs(task, source, output, errors, with_amounts=source is not stdout)
        yield task


def _stdout_and_stderr(source: Source, file: JobFile | None) -> tuple[Source | None, Source | None]:
    if file is None:
        return source, None
    partner = source.sibling(file.partner)
    return (partner, source) if file.is_stderr else (source, partner)


def _from_banner(
    source: Source, file: JobFile | None, output: banner.JobOutput, errors: str
) -> Task:
    calendar = source.options.calendar
    start = calendar.read(output.start) if output.start else None
    task = new_job(SourceName.JOB_OUTPUT, source, _which_job(file, output, errors), start)
    task.scheduler = "pbs"
    if file:
        task.app = file.app
        task.scheduler = file.scheduler
    if "neednodes" in output.asked:
        task.scheduler = "torque"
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


def _which_job(file: JobFile | None, output: banner.JobOutput, errors: str) -> JobId:
    if output.id:
        job = job_id(output.id)
    elif file:
        job = file.job
    else:
        raise BadValueError("there is no job id")
    if job.server is None:
        # The path of the job's script, in an error line, names the server too.
        for named in logs.jobs_named(errors):
            if named.number == job.number:
                return named
    return job


def _set_logs(
    task: Task, source: Source, output: banner.JobOutput, errors: str, with_amounts: bool
) -> None:
    in_output, in_errors = examine(output.text), examine(errors)
    for text, facts in ((output.text, in_output), (errors, in_errors)):
        logs.set_device(task, facts)
        logs.set_ending(task, text, facts, source.options.calendar)
        if task.scheduler == "pbs":
            task.scheduler = logs.scheduler_shown(text) or "pbs"
    logs.set_amounts(task, in_output)
    if with_amounts:
        logs.set_amounts(task, in_errors)
    if not logs.faults(in_errors):
        errors = _with_faults_of_output(errors, output, in_output)
    task.stderr = logs.sanitised(errors, output.user) or None


def _with_faults_of_output(errors: str, output: banner.JobOutput, facts: StderrFacts) -> str:
    """Errors can be joined to the output. Only they are kept: the rest is the user's results."""
    lines = {output.line + fault["line"] - 1: fault["text"] for fault in logs.errors(facts)}
    if not lines:
        return errors
    if errors.strip():
        return "\n".join([errors.rstrip(), *lines.values()])
    return logs.at_original_lines(lines)


def _pasted_lines(source: Source) -> Iterator[Task]:
    source.refuse_above(limits.STDERR_BYTES, "stderr")
    pasted = _plain(source.text)
    named = logs.jobs_named(pasted)
    if not named:
        yield _with_pasted_log(_unnamed_job(source, pasted), source, pasted)
    for job, mentions in named.items():
        task = new_job(SourceName.JOB_OUTPUT, source, job, None)
        task.app = mentions.app
        # With one job, the lines that name none are its own too.
        log = (
            pasted if len(named) == 1 else logs.at_original_lines(mentions.lines, _MAX_PADDED_LINES)
        )
        yield _with_pasted_log(task, source, log)


def _unnamed_job(source: Source, log: str) -> Task:
    """The job that --task names or numbers, or else one that is known by its text alone."""
    typed = source.options.task or ""
    task = new_job(SourceName.JOB_OUTPUT, source, JobId(typed), None)
    if not typed.isdecimal():
        task.site_id = None
        task.name = typed or "#job-" + fingerprint("".join(log.split()))
    return task


def _with_pasted_log(task: Task, source: Source, log: str) -> Task:
    task.scheduler = "pbs"
    task.outcome = "unfinished"
    _set_logs(task, source, banner.JobOutput("", 1), log, with_amounts=True)
    return task
