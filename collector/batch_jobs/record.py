"""A PBS server's record of a job. Accounting logs and qstat give the same fields, a few under other names.

Only the fields named here are read, so users, groups, paths and environments never leave the file.
"""

from collections.abc import Mapping

from ...errors import BadValueError
from .. import limits, values
from ..observations import Task
from ..text import quoted
from . import request

_HINTS = {
    "pbspro": ("exec_vnode", "project", "run_count", "resource_list.select", "substate", "stime", "obittime"),
    "torque": (
        "resource_list.neednodes", "owner", "start_count", "total_execution_slots", "comp_time", "start_time",
        "fault_tolerant", "job_radix",
    ),
}  # fmt: skip
# 256 + SIGTERM or SIGKILL: the server stopped it, at a limit or because someone deleted it.
_STOPPED = (271, 265)


def dialect(fields: Mapping[str, str]) -> str:
    """The two give the same negative exit codes different meanings, so a tie is left undecided."""
    pbspro, torque = (sum(key in fields for key in keys) for keys in _HINTS.values())
    return "pbspro" if pbspro > torque else "torque" if torque > pbspro else "pbs"


def note_record(task: Task, fields: Mapping[str, str], ended: bool) -> None:
    """`fields` has lower-case keys."""
    task.scheduler = dialect(fields)
    task.app = (fields.get("jobname") or fields.get("job_name") or "")[:256] or None
    asked = {
        key.partition(".")[2]: value
        for key, value in fields.items()
        if key.startswith("resource_list.")
    }
    request.note_request(task, asked)
    task.requested_slots = task.requested_slots or request.count(
        fields.get("total_execution_slots")
    )
    task.requested_nodes = task.requested_nodes or request.count(fields.get("unique_node_count"))
    task.elapsed_s = request.seconds(fields.get("resources_used.walltime"))
    if (task.elapsed_s or 0) > limits.SECONDS:
        raise BadValueError(
            f"{quoted(fields['resources_used.walltime'])} is not a possible run time"
        )
    task.cpu_s = request.seconds(fields.get("resources_used.cput"))
    task.memory_bytes = request.size(fields.get("resources_used.mem"))
    if runs := request.count(fields.get("run_count") or fields.get("start_count")):
        task.restarts = runs - 1
    if not ended:
        task.outcome = "unfinished"
        return
    task.exit_code = values.whole(fields.get("exit_status"))
    if task.exit_code is None and "exit_status" in fields:
        raise BadValueError(f"{quoted(fields['exit_status'])} is not an exit status")
    task.outcome = _outcome(task)
    if task.outcome == "success" and task.elapsed_s == 0:
        task.left_out = "no run time was recorded"


def _outcome(task: Task) -> str:
    if task.exit_code is None:
        return "aborted" if task.started_at is None else "unfinished"
    if task.exit_code not in _STOPPED:
        return "error" if task.exit_code else "success"
    limited = (
        (task.elapsed_s, task.requested_walltime_s),
        (task.cpu_s, task.requested_cpu_s),
        (task.memory_bytes, task.requested_memory_bytes),
    )
    return (
        "error"
        if any(used and allowed and used >= allowed for used, allowed in limited)
        else "aborted"
    )
