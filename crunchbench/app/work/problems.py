"""Render what went wrong: the findings of `explain`, and one task's details."""

from ...results.public import Finding
from ..messages import Params
from ..rendering import render_template
from .queries import Row, records

_MOST_FINDINGS = 100
_WHICH = "host = $1 AND name = $2 AND project = coalesce($3::VARCHAR, project)"


def findings(params: Params) -> str:
    """The findings on the selected tasks, each with links to what it is about."""

    def task_links(finding: Finding) -> dict[str, str]:
        return {
            each.task: params.link_selected(
                "/task", host=each.host, task=each.task, of=each.project
            )
            for each in finding.subjects
            if each.task
        }

    result = params.db.explain(**params.filters)
    shown = [(each, task_links(each)) for each in result.findings[:_MOST_FINDINGS]]
    return render_template("parts/problems", params, result=result, shown=shown)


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
