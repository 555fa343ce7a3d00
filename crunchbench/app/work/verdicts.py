"""Render comparisons: the latest on the overview, and those that the user asks for."""

import socket
from dataclasses import dataclass, replace

from ...render.comparison_parts import newest_first
from ...render.wording import Block, Paragraph, shown
from ...results.public import Comparison, Comparisons
from ..messages import Params
from ..rendering import ForumPost, post, render_template
from ..selection import BY_DATE
from .queries import has_tasks, records

_MOST_ON_THE_OVERVIEW = 6
_MOST_ON_A_PAGE = 60  # as many as the picture holds
_NARROWEST_SCALE = 0.1  # or a change of 1 % would look large
_ANY_OF_A_SERVER = "FROM seen_tasks WHERE source = 'server' LIMIT 1"  # far quicker than the next
_OF_A_SERVER = """SELECT 1 FROM chosen WHERE time_source = 'server'
    HAVING count(DISTINCT host) >= 20"""


@dataclass(frozen=True)
class RenderedComparison:
    """One comparison, with all that the page says of it."""

    comparison: Comparison
    number: int  # its place in the result, by which its picture is asked for
    detail: list[Block]  # all but the headline
    post: ForumPost

    @classmethod
    def of(cls, result: Comparisons, number: int) -> "RenderedComparison":
        """Render the comparison at this index of the result."""
        alone = _only(result, number)
        detail: list[Block] = [
            block
            for block in shown(alone.document(), details=True)
            if not (isinstance(block, Paragraph) and block.kind)
        ]
        return cls(result[number], number, detail, post(alone))

    def task_links(self, params: Params) -> dict[str, str]:
        """The address of each task that its text may name."""
        return {
            task.name: params.link_selected("/task", host=task.host, task=task.name)
            for task in self.comparison.hung_tasks
            if task.name
        }

    def on_the_bar(self, speedup: float) -> float:
        """A speedup's position in per cent along a bar whose middle is no change."""
        each = self.comparison
        ends = [abs(end - 1) for end in (each.low, each.speedup, each.high) if end is not None]
        half_width = 1.25 * max([*ends, _NARROWEST_SCALE])
        return round(50 + 50 * (speedup - 1) / half_width, 1)


def _only(result: Comparisons, number: int) -> Comparisons:
    alone = replace(result[number], bench=None)  # the page has a button for that
    return replace(result, comparisons=[alone], ranking=[], notes=[])


def _in_order(result: Comparisons) -> list[int]:
    """The comparisons' indices, in the order in which the command prints them."""
    numbers = {id(each): number for number, each in enumerate(result)}
    return [numbers[id(each)] for each in newest_first(result)]


def _rendered(result: Comparisons, numbers: list[int]) -> list[RenderedComparison]:
    return [RenderedComparison.of(result, number) for number in numbers]


def chosen(params: Params) -> Comparisons:
    """Run the selection's comparison. The field `only` picks one of its answers."""
    result = params.db.compare(**params.selection.question)
    numbers = {str(number): number for number in range(len(result))}
    only = numbers.get(params.text("only"))
    return result if only is None else _only(result, only)


def latest(params: Params) -> str:
    """Each card's and app's newest verdict, this computer's first."""
    of_versions = params.only(params.filters)
    if params.db.rows(_ANY_OF_A_SERVER)[1] and records(of_versions, _OF_A_SERVER):
        return _of_a_project(of_versions)
    result = chosen(of_versions)
    if not result and not has_tasks(params) and not params.db.summary().setups:
        return render_template("parts/welcome", params)
    if result and result.question.pool:
        return _of_a_project(of_versions)
    newest: dict[tuple[object, ...], int] = {}
    for number in _in_order(result):
        setup = result[number].setup
        newest.setdefault(tuple(setup.get(key) for key in ("host", "gpu", "app")), number)
    numbers = sorted(newest.values(), key=lambda number: _relevance(result[number]))
    first = _rendered(result, numbers[:_MOST_ON_THE_OVERVIEW])
    return render_template(
        "parts/verdicts", of_versions, result=result, shown=first, in_all=len(result)
    )


def _of_a_project(params: Params) -> str:
    """The first findings, and the table and chart, grouped so as to show where failures rose."""
    found = params.db.explain(**params.filters)
    params = params.selecting(pool=tuple(found.pool) or ("architecture",))
    result = chosen(params)
    lead = list(shown(result.document(), False))
    findings = [each for each in found if each.group is not None][:_MOST_ON_THE_OVERVIEW]
    return render_template(
        "parts/project_verdict", params, result=result, lead=lead, findings=findings
    )


def _relevance(each: Comparison) -> tuple[bool, bool, bool]:
    """A sort key that puts this computer's GPU results first, and published figures last."""
    here = socket.gethostname().partition(".")[0].lower()
    host = str(each.setup.get("host")).partition(".")[0].lower()
    return each.published, host != here, each.setup.get("resource") == "cpu"


def of_a_card(params: Params) -> str:
    """One card's latest comparisons of versions."""
    of_versions = params.only(params.filters)
    result = chosen(of_versions)
    first = _rendered(result, _in_order(result)[:_MOST_ON_THE_OVERVIEW])
    return render_template("parts/card_verdicts", of_versions, shown=first, in_all=len(result))


def comparisons(params: Params) -> str:
    """The Compare page's results. A ranking, a pool, a curve or a long list is summed up first."""
    selection = params.selection
    if selection.by == BY_DATE and not selection.split:
        return render_template("parts/comparisons", params, result=None)
    result = chosen(params)
    has_chart = bool(result.ranking) or (selection.by in ("gpu", "power") and len(result) > 1)
    has_chart |= bool(result.question.pool)
    is_summed_up = has_chart or len(result) > _MOST_ON_A_PAGE
    return render_template(
        "parts/comparisons",
        params,
        result=result,
        shown=_rendered(result, _in_order(result)[:_MOST_ON_A_PAGE]),
        lead=list(shown(replace(result, notes=[]).document(), False)) if is_summed_up else [],
        has_chart=has_chart,
    )
