"""Fetch a client's active tasks. Every poll does, so only the tags that we use are parsed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from .. import values
from ..boinc_xml import Element
from ..client import hardware
from ..client.results import is_running
from ..client.rpc import RpcClient
from .runs import WatchedRun
from .task_list import key_of

_REQUEST = "<get_results>\n<active_only>1</active_only>\n</get_results>"
# These stay as they are for as long as a task runs.
_CONSTANT_TAGS = re.compile(
    r"<(name|project_url|version_num|plan_class|resources"
    r"|active_task_state|scheduler_state|app_version_num|pid|slot)>([^<]{0,600})"
)
_CHANGING_TAGS = re.compile(
    r"<(elapsed_time|fraction_done|estimated_cpu_time_remaining)>([^<]{0,40})"
)
_TASKS_REMEMBERED = 4096  # more than run at once on a large farm


@dataclass
class ActiveTasks:
    """The active tasks at one moment, by key."""

    runs: dict[str, WatchedRun]
    slots: dict[str, int | None]


def active_tasks(client: RpcClient) -> ActiveTasks:
    """Ask the client for the tasks that it has started and not finished."""
    active = ActiveTasks({}, {})
    for result in _started(client.ask_for("results", _REQUEST)):
        if steady := _read(tuple(_CONSTANT_TAGS.findall(result))):
            key, like, slot = steady
            active.runs[key], active.slots[key] = (run := like.copy()), slot
            figures = dict(_CHANGING_TAGS.findall(result))
            run.progressed_at_s = run.elapsed_s = values.seconds(figures.get("elapsed_time")) or 0
            run.fraction_done = values.real(figures.get("fraction_done"))
            run.remaining_s = values.seconds(figures.get("estimated_cpu_time_remaining"))
            run.expected_s = run.remaining_s and run.elapsed_s + run.remaining_s
    return active


def _started(reply: str) -> Iterator[str]:
    """The text of each started task. A client may list its whole queue."""
    return (each for each in reply.split("</result>")[:-1] if "<active_task>" in each)


@lru_cache(_TASKS_REMEMBERED)
def _read(tags: tuple[tuple[str, str], ...]) -> tuple[str, WatchedRun, int | None] | None:
    """A task's key, its run and its slot."""
    facts = Element("result", children=[Element(tag, raw=text) for tag, text in tags])
    if not (name := facts.get("name")):
        return None
    resource, _, device, cores = hardware.resources(facts.get("resources"))
    run = WatchedRun(
        project=facts.get("project_url"),
        name=name,
        version=values.version_from_number(
            facts.get("version_num") or facts.get("app_version_num")
        ),
        plan_class=facts.get("plan_class"),
        resource=resource,
        cores=cores,
        running=is_running(Element("", children=[Element("active_task", children=facts.children)])),
        devices=_devices(facts.get("resources") or "", device),
        process=values.whole(facts.get("pid")),
    )
    return key_of(run.project, name), run, values.whole(facts.get("slot"))


def _devices(resources: str, only_one: int | None) -> list[int]:
    if several := re.search(r"\(devices ([\d, ]{1,200})\)", resources):
        return list(map(int, re.findall(r"\d{1,3}", several[1])))
    return [] if only_one is None else [only_one]
