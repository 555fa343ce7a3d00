"""Read the history of BoincTasks (.cvs and its backups) and of boinctasks-js (JSON)."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ...errors import BadValueError, UnreadableError
from .. import limits, values
from ..client import hardware
from ..client.outcomes import outcome_of_exit, outcome_of_state
from ..observations import AppVersion, Found, Problem, ProjectName, SourceName, Task
from ..source import Source
from ..text import numbered_lines, quoted, skipping_long_lines

KIND = "BoincTasks history"

_TITLE = re.compile(r"(?im)^BoincTasks History[\t ,;]*+$")
_ROW = re.compile(
    r"(?m)^ {0,8}\d+\t[^\t\n]*+\t[^\t\n]*+\t\d+\t[^\t\n]++\t[^\t\n]*+(?:\t-?\d++){6}"
    r"\t[^\n]{0,400}-1x"
)
_FILLER = "-1x"
# Higher states are BoincTasks' own, for a task that left the client between two polls. Their
# times are partial, unless the client's list of old results completed them.
_LAST_BOINC_STATE, _RECOVERED = 7, 31
# Half of a Windows crash code is lost, so only BOINC's own small codes can be trusted.
_BOINC_CODES = range(101, 256)


def recognises(source: Source) -> bool:
    """Whether the file has the history's title, rows or JSON keys."""
    start = source.opening[:8000]
    has_a_row = _FILLER in start and _ROW.search(start)
    return _is_json(source) or bool(has_a_row or _TITLE.search(start, 0, 1000))


def _is_json(source: Source) -> bool:
    start = source.opening[:2000]
    return (
        bool(re.match(r"\s*+\[\s*+\{", start))
        and '"completedTime"' in start
        and '"result"' in start
    )


def read(source: Source) -> Iterator[Found]:
    """Yield the tasks and, from JSON, the display names of projects and apps."""
    return _from_json(source) if _is_json(source) else _from_rows(source)


def _template(source: Source, computer: str | None) -> Task:
    # "localhost" is what both programs call the computer that they run on.
    host, assumed = source.owner(computer if computer and computer.lower() != "localhost" else None)
    return Task(source=SourceName.BOINCTASKS, host=host, host_assumed=assumed)


def _from_rows(source: Source) -> Iterator[Found]:
    """The computer is named in the file's name, and on the line above each title."""
    in_name = re.fullmatch(r"history_(?:long_)?(.+?)(?: \(\d+\))?\.cvs\d?", source.path.name, re.I)
    template = _template(source, in_name[1] if in_name else None)
    above = ""
    with skipping_long_lines() as too_long:
        lines = list(numbered_lines(source.text))
    yield from (Problem(cause, number) for number, cause in too_long.items())
    for number, line in lines:
        cells = [cell.strip() for cell in line.strip(" ").split("\t")]
        if not _TITLE.match(line):
            yield from _from_row(line, cells, template, number)
        elif above and not re.fullmatch(r"\d+\.\d+", above):  # that is the format's version
            template = _template(source, above)
        above = cells[0] or above


def _from_row(line: str, cells: list[str], template: Task, number: int) -> Iterator[Found]:
    if cells[0].isdecimal() and any(cells[1:]):
        try:
            yield _task(cells, template)
        except BadValueError as error:
            yield Problem(str(error), number)
    elif re.match(r"\d+[,;].*[,;]", line):
        yield Problem(
            "its columns are not separated by tabs. Import the file as BoincTasks wrote it", number
        )


def _task(cells: list[str], template: Task) -> Task:
    _check_row(cells)
    _, project, app, version, name, plan_class = cells[:6]
    # The titles call the first two "Elapsed Time Cpu" and "Elapsed Time Gpu".
    elapsed, cpu, state, status, reported, completed, resources = cells[6:13]
    task = replace(
        template,
        project=project or None,
        app=app or None,
        name=name,
        version=values.version_from_number(version),
        plan_class=plan_class or None,
    )
    if resources not in ("", _FILLER):
        # The device is the first that was seen, and a task may move, so only the kind is kept.
        task.resource = hardware.resources(resources)[0]
    _set_ending(task, values.whole(state) or 0, values.whole(status) or 0)
    if task.outcome != "unfinished":
        _set_times(task, elapsed, cpu)
        # These are the moments when BoincTasks noticed, which may be long after.
        task.finished_by = values.moment(completed) or values.moment(reported)
    return task


def _check_row(cells: list[str]) -> None:
    # The last number is whole only if something follows it.
    if len(cells) < 13 or not cells[4]:
        raise BadValueError("the row is cut short, or has no task name")
    for cell in cells[6:12]:
        if values.whole(cell) is None:
            raise BadValueError(f"{quoted(cell)} is not a number")


def _set_ending(task: Task, state: int, status: int) -> None:
    # The exit status is the upper half of 32 bits; the lower is a signal.
    code, signal = divmod(values.exit_code(status), 2**16)
    fault = code or signal
    if state == _RECOVERED:
        task.outcome = outcome_of_exit(fault)
    elif state <= _LAST_BOINC_STATE:
        task.outcome = outcome_of_state(state, fault)
    else:
        task.outcome = "unfinished"
    if task.outcome == "success" or (task.outcome != "unfinished" and abs(code) in _BOINC_CODES):
        task.exit_code = code


def _set_times(task: Task, elapsed: str | None, cpu: str | None) -> None:
    """A task that never ran shows zeros."""
    if seconds := values.seconds(elapsed):
        task.elapsed_s = seconds
        task.cpu_s = values.seconds(cpu)


def _from_json(source: Source) -> Iterator[Found]:
    names: dict[tuple[str | None, ...], Found] = {}
    templates: dict[str | None, Task] = {}
    for position, item in enumerate(_json_items(source), 1):
        fields = _text_fields(item)
        code = values.whole(fields.get("exit"))
        if "result" not in fields or code is None:
            yield Problem(f"entry {position:,} has no task name or exit status")
            continue
        computer = fields.get("computerName")
        if computer not in templates:
            templates[computer] = _template(source, computer)
        task = replace(
            templates[computer],
            name=fields["result"],
            project=fields.get("projectUrl"),
            app=fields.get("appName"),
            exit_code=values.exit_code(code),
            outcome=outcome_of_exit(values.exit_code(code)),
            finished_by=values.moment(fields.get("completedTime")),
        )
        _set_times(task, fields.get("elapsed"), fields.get("cpuTime"))
        yield task
        names |= _display_names(task, fields)
    yield from names.values()


def _json_items(source: Source) -> Any:
    source.refuse_above(limits.XML_BYTES, "a JSON history")
    try:
        return json.loads(source.text)
    except json.JSONDecodeError as error:
        raise UnreadableError(
            "its JSON is damaged or cut short. Import its _backup1 file", error.lineno
        ) from None
    except (RecursionError, ValueError):
        raise UnreadableError("its JSON nests too deeply, or holds an enormous number") from None


def _text_fields(item: Any) -> dict[str, str]:
    """An entry's plain values as text, without the empty ones."""
    if not isinstance(item, dict):
        return {}
    return {
        key: text
        for key, value in item.items()
        if isinstance(value, str | int | float) and (text := str(value).strip()[:1000])
    }


def _display_names(task: Task, fields: dict[str, str]) -> dict[tuple[str | None, ...], Found]:
    """Those of the task's project and app, keyed so that each is kept once."""
    names: dict[tuple[str | None, ...], Found] = {}
    host, project = task.host, task.project
    title = fields.get("projectName")
    if project and title and not title.lower().startswith("initializing"):
        names[project, title] = ProjectName(
            source=SourceName.BOINCTASKS, project=project, title=title
        )
    title = fields.get("appNameUF")
    if task.app and title and title != task.app:
        names[host, project, task.app, title] = AppVersion(
            source=SourceName.BOINCTASKS, host=host, project=project, app=task.app, title=title
        )
    return names
