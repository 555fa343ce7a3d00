"""client_state.xml, scheduler requests, and saved replies of the client's RPC."""

from collections.abc import Iterator

from ..client import events, programs, state
from ..client.results import old_results
from ..observations import Found, Problem
from ..source import Source

KIND = "client state"

_STATES = (
    "client_state",
    "scheduler_request",
    "results",
    "simple_gui_info",
    "projects",
    "host_info",
)


def recognises(source: Source) -> bool:
    if source.root_tag == "results":  # a project's site uses this tag too
        return "<wu_name>" in source.opening
    if source.root_tag == "boinc_gui_rpc_reply":
        return "<app_config>" not in source.opening
    return source.root_tag in (*_STATES, "old_results", "msgs") or (
        source.root_tag is not None and "<boinc_gui_rpc_reply>" in source.opening[:2000]
    )


def read(source: Source) -> Iterator[Found]:
    parts, waiting = [], [source.xml]
    while waiting:
        element = waiting.pop()
        if element.tag in (*_STATES, "old_results", "msgs"):
            parts.append(element)
        else:
            waiting.extend(reversed(element.children))
    names = [
        (part if part.tag == "host_info" else part.first("host_info")).get("domain_name")
        for part in parts
    ]
    project = source.options.project or source.project_in_name("sched_request_")
    several = len({*names} - {None}) > 1
    for part, name in zip(parts, names, strict=True):
        messages = list(events.rpc_messages(part))
        host, assumed = source.owner(name or events.host_named(messages), several)
        if part.tag == "old_results":
            yield from old_results(part, host, assumed)
        elif part.tag == "msgs":
            log = events.EventLog(host, assumed)
            for message in messages:
                log.feed(message)
            yield from log.observations()
        else:
            yield from state.observations(part, host, assumed, project, source.saved_at)
            yield from programs.observations(part, host, source)
    if source.xml.end is None:
        yield Problem(
            "the file is cut short; what stands whole before the cut was read",
            source.text.count("\n") + 1,
        )
