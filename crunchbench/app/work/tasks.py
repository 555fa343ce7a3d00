"""Render the list of tasks, and one task's details."""

from ...errors import CrunchbenchError
from ...util.sql_files import sql_file
from .. import counted
from ..messages import Params
from ..rendering import render_template
from .queries import Row, records

PAGE_LENGTH = 100
# For each value of the field `outcome`: its words in the form, and its condition.
_OUTCOMES = {
    "": ("All that ended", "outcome IS DISTINCT FROM 'unfinished'"),
    "success": ("Done", "outcome = 'success' AND validation IS DISTINCT FROM 'invalid'"),
    "failed": ("Failed or invalid", "outcome = 'error' OR validation = 'invalid'"),
    "error": ("Failed", "outcome = 'error'"),
    "invalid": ("Invalid", "validation = 'invalid'"),
    "aborted": ("Aborted", "outcome = 'aborted'"),
    "unfinished": ("Not finished", "outcome = 'unfinished'"),
}
_ORDERS = {
    "": ("Latest first", "finished_at DESC"),
    "earliest": ("Earliest first", "finished_at"),
    "longest": ("Longest first", "elapsed_s DESC"),
    "shortest": ("Shortest first", "elapsed_s"),
    "name": ("By name", "name"),
}
_WHICH = "host = $1 AND name = $2 AND project = coalesce($3::VARCHAR, project)"


def task_list(params: Params) -> str:
    """A page of the selected tasks, by `outcome`, `counted`, `search`, `sort` and `page`."""
    outcome, order, page = params.text("outcome"), params.text("sort"), params.get("page") or "1"
    is_a_page = page.isascii() and page.isdigit() and len(page) < 9 and int(page) > 0
    if outcome not in _OUTCOMES or order not in _ORDERS or not is_a_page:
        raise CrunchbenchError("There is no such list of tasks. Choose Tasks at the top.")
    skipped = (int(page) - 1) * PAGE_LENGTH
    where = f"({_OUTCOMES[outcome][1]})"
    parameters: list[object] = [params.text("search").strip(), PAGE_LENGTH, skipped]
    if field := params.get("counted"):
        where += f" AND {counted.CONDITION}"
        parameters.append(counted.parse(field))
    query = sql_file(__file__, "task_list", where=where, order=_ORDERS[order][1])
    return render_template(
        "parts/task_list",
        params,
        tasks=records(params, query, *parameters),
        page=int(page),
        skipped=skipped,
        outcomes=[(name, words) for name, (words, _) in _OUTCOMES.items()],
        orders=[(name, words) for name, (words, _) in _ORDERS.items()],
    )


def task(params: Params) -> str:
    """One task's details, with its stderr explained."""
    host, name, unfiltered = params.selection.host, params.get("task"), params.only({})
    query = f"""SELECT chosen.*, model AS assumed_gpu
        FROM chosen LEFT JOIN only_models USING (host, resource) WHERE {_WHICH} LIMIT 1"""
    tasks = records(unfiltered, query, host, name, params.get("of"))
    if not tasks:
        return render_template("parts/task", params, task=None)
    project = tasks[0]["project"]
    logs = records(unfiltered, f"SELECT text FROM stderr WHERE {_WHICH}", host, name, project)
    return render_template(
        "parts/task",
        params,
        task=tasks[0],
        card=_card_of(unfiltered, tasks[0]),
        log=logs[0]["text"] if logs else None,
        findings=params.db.explain(task=name, host=host, project=project),
    )


def _card_of(params: Params, task: Row) -> str | None:
    """The card that ran this task, as a note takes it: its device, if its host has like cards."""
    model: str | None = task["gpu"]
    query = "SELECT DISTINCT gpu_index FROM tasks WHERE host = ? AND gpu = ? AND gpu_index >= 0"
    if task["gpu_index"] is None or len(records(params, query, task["host"], model)) < 2:
        return model
    make = "" if task["resource"] in (None, "gpu") else f"{task['resource']}:"
    return f"{make}{task['gpu_index']}"
