"""The history that BoincTasks keeps (.cvs and its backups), and that of boinctasks-js (JSON)."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ...errors import BadValueError, UnreadableError
from .. import limits, values
from ..client import hardware
from ..client.outcomes import outcome_of_exit, outcome_of_state
from ..observations import AppVersion, Found, Problem, ProjectName, Task
from ..source import Source
from ..text import numbered_lines, quoted

KIND = "BoincTasks history"

_TITLE = re.compile(r"(?im)^BoincTasks History[\t ,;]*+$")
_ROW = re.compile(
    r"(?m)^ {0,8}\d+\t[^\t\n]*+\t[^\t\n]*+\t\d+\t[^\t\n]++\t[^\t\n]*+(?:\t-?\d++){6}\t[^\n]{0,400}-1x"
)
_FILLER = "-1x"
# Higher states are BoincTasks' own, for a task that left the client between two looks. Their times are partial,
# unless the client's list of old results made them good.
_LAST_BOINC_STATE, _RECOVERED = 7, 31


def recognises(source: Source) -> bool:
    return _is_json(source) or bool(
        _TITLE.search(source.opening, 0, 1000) or _ROW.search(source.opening, 0, 8000)
    )


def _is_json(source: Source) -> bool:
    start = source.opening[:2000]
    return (
        bool(re.match(r"\s*+\[\s*+\{", start))
        and '"completedTime"' in start
        and '"result"' in start
    )


def read(source: Source) -> Iterator[Found]:
    return _from_json(source) if _is_json(source) else _from_rows(source)


def _like(source: Source, computer: str | None) -> Task:
    # "localhost" is what both programs call the computer that they run on.
    host, assumed = source.owner(computer if computer and computer.lower() != "localhost" else None)
    return Task(source="boinctasks", host=host, host_assumed=assumed)


def _from_rows(source: Source) -> Iterator[Found]:
    in_name = re.fullmatch(r"history_(?:long_)?(.+?)(?: \(\d+\))?\.cvs\d?", source.path.name, re.I)
    like, above = _like(source, in_name[1] if in_name else None), ""
    for number, line in numbered_lines(source.text):
        cells = [cell.strip() for cell in line.strip(" ").split("\t")]
        if _TITLE.match(line):
            like = _like(source, above) if above and not re.fullmatch(r"\d+\.\d+", above) else like
        elif cells[0].isdecimal() and any(cells[1:]):
            try:
                yield _task(cells, like)
            except BadValueError as error:
                yield Problem(str(error), number)
        elif re.match(r"\d+[,;].*[,;]", line):
            yield Problem(
                "its columns are not separated by tabs. Import the file as BoincTasks wrote it",
                number,
            )
        above = cells[0] or above


def _task(cells: list[str], like: Task) -> Task:
    # The last number is whole only if something follows it.
    if len(cells) < 13 or not cells[4]:
        raise BadValueError("the row is cut short, or has no task name")
    _, project, app, version, name, plan_class, *_ = cells
    # The titles call the first two "Elapsed Time Cpu" and "Elapsed Time Gpu".
    elapsed, cpu, state, status, reported, completed = cells[6:12]
    if bad := [cell for cell in cells[6:12] if values.whole(cell) is None]:
        raise BadValueError(f"{quoted(bad[0])} is not a number")
    task = replace(
        like, project=project or None, app=app or None, name=name, plan_class=plan_class or None
    )
    task.version = values.version_from_number(version)
    if cells[12] not in ("", _FILLER):
        # The device is the one at first sight, and a task may move, so only the kind is kept.
        task.resource = hardware.resources(cells[12])[0]
    number = values.whole(state) or 0
    if number > _LAST_BOINC_STATE and number != _RECOVERED:
        task.outcome = "unfinished"
        return task
    # The exit status is the upper half of 32 bits; the lower is a signal.
    code, signal = divmod(values.exit_code(values.whole(status) or 0), 2**16)
    fault = code or signal
    task.outcome = (
        outcome_of_exit(fault) if number == _RECOVERED else outcome_of_state(number, fault)
    )
    if task.outcome == "unfinished":
        return task
    # Half of a Windows crash code is lost, so only BOINC's own small codes can be trusted.
    task.exit_code = code if task.outcome == "success" or 100 < abs(code) < 256 else None
    task.elapsed_s = values.seconds(elapsed) or None
    task.cpu_s = values.seconds(cpu) if task.elapsed_s else None
    # These are the moments when BoincTasks noticed, which may be long after.
    task.finished_by = values.moment(completed) or values.moment(reported)
    return task


def _from_json(source: Source) -> Iterator[Found]:
    source.refuse_above(limits.XML_BYTES, "a JSON history")
    try:
        items = json.loads(source.text)
    except json.JSONDecodeError as error:
        raise UnreadableError(
            "its JSON is damaged or cut short. Import its _backup1 file", error.lineno
        ) from None
    except (RecursionError, ValueError):
        raise UnreadableError("its JSON nests too deeply, or holds an enormous number") from None
    names: dict[tuple[str | None, ...], Found] = {}
    likes: dict[str | None, Task] = {}
    for position, item in enumerate(items, 1):
        fields = (
            {key: _text(value) for key, value in item.items()} if isinstance(item, dict) else {}
        )
        get = fields.get
        if not get("result") or (code := values.whole(get("exit"))) is None:
            yield Problem(f"entry {position:,} has no task name or exit status")
            continue
        if (computer := get("computerName")) not in likes:
            likes[computer] = _like(source, computer)
        task = replace(
            likes[computer], name=get("result"), project=get("projectUrl"), app=get("appName")
        )
        task.exit_code = values.exit_code(code)
        task.outcome = outcome_of_exit(task.exit_code)
        task.elapsed_s = values.seconds(get("elapsed")) or None
        task.cpu_s = values.seconds(get("cpuTime")) if task.elapsed_s else None
        task.finished_by = values.moment(get("completedTime"))
        yield task
        host, project = task.host, task.project
        if (
            project
            and (title := get("projectName"))
            and not title.lower().startswith("initializing")
        ):
            names[project, title] = ProjectName(source="boinctasks", project=project, title=title)
        if task.app and (title := get("appNameUF")) and title != task.app:
            version = AppVersion(
                source="boinctasks", host=host, project=project, app=task.app, title=title
            )
            names[host, project, task.app, title] = version
    yield from names.values()


def _text(value: Any) -> str | None:
    return str(value).strip()[:1000] or None if isinstance(value, str | int | float) else None
