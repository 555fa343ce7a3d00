"""Read benchMT's .psv file, which has a row for each standalone run of an app on a workunit."""

import json
import re
from collections.abc import Iterator

from ...errors import BadValueError
from .. import limits, values
from ..observations import Found, Problem, SourceName, Task
from ..source import Source
from ..text import fingerprint, numbered_lines

KIND = "benchMT results"

_HEADER = re.compile(r"\s*Host\|.*\|app_name\|app_args\|wu_name\|")
# A program's name, such as MBv8_8.22r3584_ati5_SoG, is its app and then its build.
_APP_AND_BUILD = re.compile(r"(.+?)_((?:[vx]?\d).*)", re.I)
# What rescmpv5 says of a result, against the reference. "Weakly similar" settles nothing.
_VALIDATION = {"strongly": "valid", "different": "invalid"}
_NO_REFERENCE = "[Can not open ref-result file]"  # the run itself went well


def recognises(source: Source) -> bool:
    """Whether the file starts with benchMT's header."""
    return _HEADER.match(source.opening, 0, 1000) is not None


def read(source: Source) -> Iterator[Found]:
    """Yield a task for each run. The file gives times of day but no dates, so they are undated."""
    source.refuse_above(limits.FILE_BYTES, "a file")
    headings: list[str] = []
    for number, line in numbered_lines(source.text):
        cells = [cell.strip() for cell in line.split("|")]
        if _HEADER.match(line):
            headings = cells
        elif len(cells) == len(headings):
            try:
                yield _task(dict(zip(headings, cells, strict=True)), source)
            except BadValueError as error:
                yield Problem("row skipped: " + str(error), number)
        elif line.strip():
            yield Problem(f"row skipped: it has {len(cells)} cells, not {len(headings)}", number)


def _task(row: dict[str, str], source: Source) -> Task:
    split = _APP_AND_BUILD.fullmatch(row["app_name"])
    task = Task(
        source=SourceName.TABLE,
        name="#" + fingerprint("|".join(row.values())),
        host=source.owner(row["Host"] or None)[0],
        host_assumed=False,
        project=source.options.project,
        app=split[1] if split else row["app_name"] or None,
        version=split[2] if split else None,
        workunit=row["wu_name"] or None,
        resource={"CPU": "cpu", "GPU": "gpu"}.get(row.get("Platform", "")),
        labels=json.dumps({"args": row["app_args"] or "none"}, separators=(",", ":")),
        outcome="unfinished",
        failures_seen=True,
    )
    if row.get("state") != "COMPLETE":
        return task
    task.elapsed_s = _seconds(row, "real_time") or values.duration(row.get("elapsed_time", ""))
    user, system = _seconds(row, "user_time"), _seconds(row, "sys_time")
    task.cpu_s = None if user is None or system is None else user + system
    kwh = values.real(row.get("energy")) or 0
    task.energy_wh = round(kwh * 1000, 6) if kwh > 0 else None
    error = row.get("error", "").replace(_NO_REFERENCE, "")[:1000]
    task.error = None if error.lower() in values.MISSING else error
    task.outcome = "error" if task.error else "success"
    if not task.error:
        task.validation = _VALIDATION.get(row.get("similarity", "").partition(" ")[0].lower())
    return task


def _seconds(row: dict[str, str], column: str) -> float | None:
    """A time that was not measured is -1."""
    return values.seconds(row.get(column))
