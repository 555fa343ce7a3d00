"""Render what went wrong: the findings of `explain`."""

from ...results.public import Finding
from ..messages import Params
from ..rendering import render_template

_MOST_FINDINGS = 100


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
