"""Facts from one task's stderr."""

import re
from dataclasses import asdict, dataclass, field
from functools import cache
from typing import Any

from ... import data
from ...data import gpus
from .. import values
from ..client.outcomes import outcome_of_exit
from . import brp
from .stamps import Stamp, stamps_in

# The client keeps the last 63 KiB of a longer log.
_CAP = 63 * 1024
_CPU = re.compile(r"\bCPU\b|Xeon|Core\(TM\)|EPYC|Ryzen|Emulation")
_ANY_ERROR = r"(?im)^.{0,60}\b(?:error|fatal|exception|sigsegv)\b(?: ?[:!-]| while | during | at \S{1,200}:\d| -?\d{1,5}:)"


@dataclass
class Facts:
    program: str | None = None
    version: str | None = None
    plan_class: str | None = None
    resource: str | None = None
    gpu: str | None = None
    gpu_index: int | None = None
    driver: str | None = None
    api: str | None = None
    pcie_gen: int | None = None
    pcie_width: int | None = None
    restarts: int | None = None  # a lower bound if the log is truncated
    bundle: int | None = None
    work_size: float | None = None
    outcome: str = "unfinished"
    exit_code: int | None = None
    signal: int | None = None
    error: str | None = None
    error_line: int | None = None
    span_s: float | None = None  # last stamp minus first: it includes time spent stopped
    truncated: bool = False
    left_out: str | None = None
    passes: list[dict[str, Any]] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    messages: list[dict[str, Any]] = field(default_factory=list)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


def app_of(text: str) -> str | None:
    apps = data.rules("stderr_apps")
    return next(
        (key for key, app in apps.items() if _compiled(app["recognise"]).search(text)), None
    )


def examine(text: str) -> Facts:
    facts = Facts()
    key = app_of(text)
    app = data.rules("stderr_apps")[key] if key else {}
    facts.program = app.get("name")
    stamps = stamps_in(text)
    _apply_rules(app, text, facts)
    _count_starts(app, text, stamps, facts)
    message = _read_envelope(text, facts)
    if key == "brp":
        bundle = brp.bundle_in(text, stamps)
        facts.passes = [asdict(each) for each in bundle.passes]
        facts.bundle = bundle.size if facts.outcome == "success" else None
        facts.details["skipped_passes"] = bundle.skipped
        facts.truncated |= bundle.cut
    _find_messages(app, text, message, facts)
    return facts


def _apply_rules(app: dict[str, Any], text: str, facts: Facts) -> None:
    found: dict[str, Any] = {}
    cards, devices = set(), set()
    for rule in app.get("facts", ()):
        constants: dict[str, Any] = {"pattern": rule} if isinstance(rule, str) else dict(rule)
        first_device = constants.pop("first_device", app.get("first_device", 0))
        for match in _compiled(constants.pop("pattern")).finditer(text):
            groups: dict[str, Any] = {
                name: value.strip() for name, value in match.groupdict().items() if value
            }
            if "gpu_index" in groups:
                groups["gpu_index"] = max(0, int(groups["gpu_index"]) - first_device)
            if "gpu" in groups:
                cards.add(gpus.model_name(groups["gpu"]))
            devices |= {groups["device"]} if "device" in groups else set()
            found |= constants | groups
    if device := found.get("device"):
        if not _CPU.search(device):
            found["gpu"] = device
        elif all(map(_CPU.search, devices)):  # a GPU named before it may have been used too
            found["resource"] = "cpu"
    if "board" in found:
        found["gpu"] = found["board"]
    if "driver_number" in found:
        found["driver"] = values.version_from_number(found.pop("driver_number"))
    if found.get("resource") == "cpu":
        found.pop("gpu_index", None)
    elif "gpu" in found or "vendor" in found:
        found.setdefault(
            "resource", gpus.vendor_of(f"{found.get('vendor', '')} {found.get('gpu', '')}") or "gpu"
        )
    if len(cards) > 1:
        found["left_out"] = "moved between cards"
    for name, value in found.items():
        if name in ("bundle", "pcie_gen", "pcie_width"):
            value = values.whole(value)
        if hasattr(facts, name):
            setattr(facts, name, values.real(value) if name == "work_size" else value)
        else:
            facts.details[name] = value


def _count_starts(app: dict[str, Any], text: str, stamps: list[Stamp], facts: Facts) -> None:
    # Banners can be missing, and so can stamps: the most that any sign shows is right.
    signs = []
    if stamps:
        facts.details["processes"] = processes = list(
            dict.fromkeys(stamp.process for stamp in stamps)
        )[:100]
        facts.span_s = stamps[-1].seconds - stamps[0].seconds if len(stamps) > 1 else None
        signs.append(0 if app.get("child_processes") else len(processes) - 1)
    for sign, first in (("start", 1), ("resume", 0)):
        if sign in app and (count := len(_compiled(app[sign]).findall(text))):
            signs.append(count - first)
    facts.restarts = max(signs, default=None)


def _read_envelope(text: str, facts: Facts) -> re.Match[str] | None:
    """The client's own words on how the task ended beat the app's."""
    head = text.partition("<stderr_txt>")[0][:4000]
    if found := re.search(r"<core_client_version>\s*([\d.]{1,20})", head):
        facts.details["client_version"] = found[1]
    unclosed = ("<stderr_txt>" in text and "</stderr_txt>" not in text) or (
        "<![CDATA[" in head and "]]>" not in text
    )
    facts.truncated = unclosed or _CAP - 512 <= len(text) <= _CAP + 4096
    message = re.search(r"<message>\s*+([^<]{1,1000})", head)
    said = message[1] if message else "" if "<stderr_txt>" in text else head
    if finishes := re.findall(r"called boinc_finish(?:\((-?\d{1,10})\))?", text):
        facts.exit_code = values.exit_code(int(finishes[-1])) if finishes[-1] else None
        facts.outcome = outcome_of_exit(facts.exit_code or 0)
    if found := re.search(r"process exited with code (\d{1,3}) ", said):
        # Unix keeps eight bits of the code, so the app's own number is better where the two agree.
        if (facts.exit_code or 0) % 256 != int(found[1]):
            facts.exit_code = int(found[1])
    elif found := re.search(r"exit code -?\d{1,12} \(0x([0-9a-fA-F]{1,8})\)", said):
        facts.exit_code = values.exit_code(int(found[1], 16))
    elif found := re.search(r"process got signal (\d\d?)", said):
        facts.signal, facts.exit_code = int(found[1]), None
    else:
        facts.exit_code = next(
            (code for sign, code in _STOPPED.items() if re.search(sign, said)), facts.exit_code
        )
    if facts.exit_code or message or facts.signal:
        facts.outcome = outcome_of_exit(facts.exit_code or 1)
    return message


_STOPPED = {
    "exceeded elapsed time limit|Maximum elapsed time exceeded": 197,
    "finish file present too long|Process still present 5 min": 194,
    "[Dd]isk usage (?:limit )?exceeded": 196,
    "working set size >|Maximum memory exceeded": 198,
    "aborted by user": 203,
}


def _find_messages(
    app: dict[str, Any], text: str, message: re.Match[str] | None, facts: Facts
) -> None:
    """Note the known lines, and take the first fault that is not harmless as the error."""
    known: dict[int, str] = {}  # by the start of the line
    is_boinc = "error" in app or "<stderr_txt>" in text or "boinc_finish" in text
    for key, row in data.rules("messages").items():
        if is_boinc and row.get("aside"):
            continue
        for match in _compiled(row["pattern"]).finditer(text):
            start = _line_start(text, match.start())
            if start in known:
                continue
            known[start] = row["finding"]
            if facts.messages and facts.messages[-1]["id"] == key:
                facts.messages[-1]["count"] += 1
            else:
                groups = {name: value for name, value in match.groupdict().items() if value}
                line = text.count("\n", 0, start) + 1
                facts.messages.append(
                    {"id": key, "line": line, "text": _line(text, start), "count": 1, **groups}
                )
    if facts.outcome == "success":
        return
    faults = [start for start, finding in known.items() if finding != "harmless-message"]
    patterns = [app["error"]] if "error" in app else []
    for pattern in (*patterns, _ANY_ERROR):
        # Without a failure to account for, the mere word "error" is no evidence of one.
        if pattern is not _ANY_ERROR or (facts.outcome == "error" and not faults):
            starts = (
                _line_start(text, match.start()) for match in _compiled(pattern).finditer(text)
            )
            faults += [
                start
                for start in [next((s for s in starts if s not in known), None)]
                if start is not None
            ]
    if faults or message:
        start = min(faults) if faults else message.start(1) if message else 0
        facts.error = re.sub(
            r"^\[[\d:]+\]\[\d+\]\[\w+ ?\] |^[\d:. -]{8,26} \(\d+\):? |</message>",
            "",
            _line(text, start),
        )
        facts.error_line = text.count("\n", 0, start) + 1


def _line_start(text: str, at: int) -> int:
    return text.rfind("\n", max(0, at - 400), at) + 1 or max(0, at - 400)


def _line(text: str, start: int) -> str:
    return text[start : start + 500].partition("\n")[0].strip()
