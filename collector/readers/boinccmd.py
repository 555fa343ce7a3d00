"""Read boinccmd's output for --get_tasks, --get_state, --get_old_tasks and --get_host_info."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from ...data.gpus import vendor_of
from ...errors import BadValueError
from .. import values
from ..client import coprocs, hardware, sub_apps
from ..client.outcomes import outcome_of_exit, outcome_of_state
from ..observations import Card, Computer, Found, Problem, ProjectName, SourceName, Task
from ..repeated_hour import with_passes_resolved
from ..source import Source
from ..stderr.prefilter import is_found
from ..text import numbered_lines

KIND = "boinccmd output"

_MARKER = re.compile(
    r"^ {0,8}(?:======== (?:Projects|Tasks|Results) ========"
    r"|task .{1,300}:\n+ {0,8}project URL:|CPU FP OPS:|WU name:)",
    re.M | re.I,
)
# Newer clients print a task's state in words, and older ones print these numbers.
_STATES = {"compute error": 3, "uploading": 4, "uploaded": 5, "aborted": 6, "upload failed": 7}


@dataclass
class _Block:
    line: int
    section: str
    fields: dict[str, str] = field(default_factory=dict)
    cards: dict[str, dict[str, str]] = field(default_factory=dict)  # each make's own lines

    def get(self, *labels: str) -> str | None:
        """The first of these that has a value. Releases of BOINC differ in their labels."""
        return next(filter(None, map(self.fields.get, labels)), None)

    @property
    def is_task(self) -> bool:
        return bool(self.get("name") and (self.get("wu name") or self.section == "old"))


def recognises(source: Source) -> bool:
    """Whether the text has one of boinccmd's headings or labels."""
    return is_found(_MARKER, _plain_spaces(source.opening))


def _plain_spaces(text: str) -> str:
    """A copy from a web page has no-break spaces."""
    return text.replace("\xa0", " ")


def read(source: Source) -> Iterator[Found]:
    """Yield the computer, its cards, projects and tasks."""
    return with_passes_resolved(_read(source))


def _read(source: Source) -> Iterator[Found]:
    blocks = list(_blocks(source.text))
    # Several commands' output may be saved in one file, in any order.
    host_info = next((block for block in blocks if "cpu fp ops" in block.fields), blocks[0])
    host, assumed = source.owner(host_info.get("domain name"))
    template = Task(source=SourceName.BOINCCMD, host=host, host_assumed=assumed)
    yield from _hardware(host_info, host, source.saved_at)
    # A task does not name its app, but its project and version may leave only one.
    apps: dict[tuple[str | None, str | None], set[str]] = {}
    titles: dict[str | None, str] = {}
    for block in blocks:
        get = block.fields.get
        if (url := get("master url")) and (title := get("name")):
            titles[url] = title
            yield ProjectName(source=SourceName.BOINCCMD, host=host, project=url, title=title)
        elif block.section == "application versions" and (app := get("application")):
            apps.setdefault((get("project"), get("version")), set()).add(app)
        elif block.is_task:
            try:
                task = _task(block, template, source)
            except BadValueError as error:
                yield Problem(str(error), block.line)
                continue
            fitting = apps.get((titles.get(task.project, task.project), task.version), set())
            if not task.app and len(fitting) == 1:
                [task.app] = fitting
            task.app = sub_apps.unless_wrapper(task.app)
            yield task


def _blocks(text: str) -> Iterator[_Block]:
    block = _Block(1, "")
    for number, line in numbered_lines(text):
        line = _plain_spaces(line).strip()
        if found := re.fullmatch(r"======== (.+) ========|\d+\) -+|task (.+):", line):
            yield block
            section = "old" if found[2] else (found[1] or block.section).lower()
            block = _Block(number, section, {"name": found[2]} if found[2] else {})
        else:
            _add_line(block, line)
    yield block


def _add_line(block: _Block, line: str) -> None:
    label, colon, value = line.partition(":")
    label, value = label.lower(), value.strip()
    if re.fullmatch(r"[a-z/]+ gpu", label):
        block.cards[vendor_of(label) or "gpu"] = {"native": value}
    elif label in ("count", "opencl") and block.cards:
        latest = next(reversed(block.cards.values()))
        latest.setdefault(label, value)
    elif colon:
        block.fields.setdefault(label, value)


def _task(block: _Block, template: Task, source: Source) -> Task:
    get = block.get
    task = replace(
        template, name=get("name"), project=get("project url", "project"), app=get("app name")
    )
    code = values.whole(get("exit_status", "exit status"))
    if block.section == "old":
        if code is None:
            raise BadValueError("the task has no exit status")
        task.outcome = outcome_of_exit(code)
        if when := get("completed time", "task completed"):
            task.finished_by = source.options.calendar.read(when)
    else:
        _set_state(task, block, code)
    if task.outcome != "unfinished":
        task.exit_code = code and values.exit_code(code)
        elapsed = get("final elapsed time", "elapsed time") or ""
        task.elapsed_s = values.seconds(elapsed.removesuffix("sec")) or None
        task.cpu_s = values.seconds(get("final cpu time"))
    return task


def _set_state(task: Task, block: _Block, code: int | None) -> None:
    """For a task that the client still holds."""
    written = block.get("state") or ""
    state = _STATES.get(written) or values.whole(written)
    task.outcome = outcome_of_state(state, code, block.get("ready to report") == "yes")
    task.version = values.version_from_number(block.get("app version num"))
    if resources := block.get("resources"):
        task.resource, _, task.gpu_index, _ = hardware.resources(resources)


def _hardware(block: _Block, host: str, saved_at: float) -> Iterator[Found]:
    fields = block.fields
    if "cpu fp ops" not in fields:
        return
    yield Computer(
        source=SourceName.BOINCCMD,
        host=host,
        seen_at=saved_at,
        cpu=hardware.cpu_name(fields.get("cpu model")),
        cpu_cores=values.whole(fields.get("#cpus")),
        os=f"{fields.get('os name', '')} {fields.get('os version', '')}".strip() or None,
    )
    template = Card(source=SourceName.BOINCCMD, host=host, seen_at=saved_at)
    for vendor, lines in block.cards.items():
        best = _card(lines, replace(template, vendor=vendor))
        yield from hardware.counted(best, values.whole(lines.get("count")) or 1)


def _card(lines: dict[str, str], template: Card) -> Card:
    """Intel's and Apple's are described by their OpenCL line alone."""
    native = hardware.described_card(lines["native"], template)
    # The device's number stands before the description, and is 0 whichever card it is.
    opencl = hardware.described_card(lines.get("opencl", "").partition(": ")[2], template)
    return coprocs.as_one(native, opencl)
