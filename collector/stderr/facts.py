"""Extract the card, version, restarts, outcome and errors from one task's stderr."""

from dataclasses import asdict, dataclass, field
from typing import Any

from ... import data
from ..text import line_number
from . import app_rules, brp, messages
from .envelope import Envelope, envelope_of
from .severity import Severity
from .timestamps import Timestamps, timestamps_in

_MAX_PROCESSES = 100


@dataclass
class StderrFacts:
    """Everything that one log shows."""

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


def examine(text: str) -> StderrFacts:
    """Analyse one task's stderr."""
    sections = app_rules.sections_for(text)
    app = _combined_rules(sections)
    stamps = timestamps_in(text)

    facts = StderrFacts(program=app.get("name"))
    # The app inside a wrapper knows best what it ran on, so it is applied last.
    for section in sorted(sections, key=lambda section: not section.get("wraps")):
        _set_stated(facts, app_rules.apply_rules(text, section))
    _set_starts(facts, text, app, stamps)
    envelope = envelope_of(text)
    _set_envelope(facts, envelope)
    if data.rules("stderr_apps")["brp"] in sections:
        _set_bundle(facts, brp.bundle_in(text, stamps))
    _set_messages(facts, text, app, envelope)
    return facts


def _combined_rules(sections: list[app_rules.Rules]) -> app_rules.Rules:
    """A wrapper may run its app several times, or repeat its log. So only its own starts count."""
    if len(sections) < 2:
        return sections[0] if sections else {}
    wrapper = next(section for section in sections if section.get("wraps"))
    return wrapper | {"name": sections[0]["name"]}


def _set_stated(facts: StderrFacts, stated: dict[str, Any]) -> None:
    for name, value in stated.items():
        if hasattr(facts, name):
            setattr(facts, name, value)
        else:
            facts.details[name] = value


def _set_starts(facts: StderrFacts, text: str, app: app_rules.Rules, stamps: Timestamps) -> None:
    # Banners and timestamps can both be missing, so the highest count of restarts is right.
    restarts_shown = []
    if stamps.processes:
        processes = list(dict.fromkeys(stamps.processes))[:_MAX_PROCESSES]
        facts.details["processes"] = processes
        restarts_shown.append(0 if app.get("child_processes") else len(processes) - 1)
    if len(stamps.seconds) > 1:
        facts.span_s = stamps.seconds[-1] - stamps.seconds[0]
    if starts := _count(app.get("start"), text):
        restarts_shown.append(starts - 1)
    if resumes := _count(app.get("resume"), text):
        restarts_shown.append(resumes)
    if facts.left_out == app_rules.MOVED:
        restarts_shown.append(1)
    facts.restarts = max(restarts_shown, default=None)


def _count(pattern: str | None, text: str) -> int:
    return len(app_rules.compiled(pattern).findall(text)) if pattern else 0


def _set_envelope(facts: StderrFacts, envelope: Envelope) -> None:
    if envelope.client_version:
        facts.details["client_version"] = envelope.client_version
    facts.truncated = envelope.truncated
    facts.outcome = envelope.outcome
    facts.exit_code = envelope.exit_code
    facts.signal = envelope.signal


def _set_bundle(facts: StderrFacts, bundle: brp.Bundle) -> None:
    facts.passes = [asdict(each) for each in bundle.passes]
    facts.bundle = bundle.size if facts.outcome == "success" else None
    facts.details["skipped_passes"] = bundle.skipped
    facts.truncated |= bundle.cut


def _set_messages(facts: StderrFacts, text: str, app: app_rules.Rules, envelope: Envelope) -> None:
    """The error is the first real one in the log, or else the client's message."""
    known = messages.known_lines(text, app)
    facts.messages = known.messages
    severity, start = messages.first_error(text, known) or (None, None)
    if start is not None and start not in known.key_at:
        facts.messages.append(messages.message_at(messages.UNKNOWN_ERROR, text, start))
    if facts.outcome == "success":
        return
    if severity in (None, Severity.TOLERATED):
        start = envelope.message_at
    if start is not None:
        facts.error = messages.error_at(text, start)
        facts.error_line = line_number(text, start)
