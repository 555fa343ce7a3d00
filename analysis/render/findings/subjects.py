"""Say which tasks and cards a problem is about, so that a page can link to them."""

from ...cohorts.selection import Row
from ...explain import results as found
from ...explain.results import Problem, Subject
from ...timeline.results import Drift

_MOST_TASKS = 5


def of_problem(problem: Problem) -> list[Subject]:
    """Return its latest tasks, or else its card or host."""
    match problem:
        case found.TroubledTasks(cases=cases):
            return [_task(case.task) for case in cases[:_MOST_TASKS]]
        case found.HungTasks(tasks=tasks) | found.RanOnCpu(tasks=tasks):
            return list(map(_task, tasks[:_MOST_TASKS]))
        case found.UnevenFailures(host=host, app=app):
            return [Subject(host, app=app, outcome="failed")]
        case found.Slowdown(step=step):
            return [_card(step.setup, step.at.timestamp())]
        case Drift(setup=setup, since=since):
            return [_card(setup, since.timestamp())]
        case found.IdleCard(card=card) | found.UnderusedCard(card=card):
            return [_card(card)]
        case found.NarrowLink(card=card):
            return [Subject(card["host"], card["name"])]
        case found.LoggedErrors(lines=[*_, line]) | found.MissingGpu(event=line):
            return [Subject(line["host"])]
        case found.DriverFaults(host=host):
            return [Subject(host)]
    return []


def _card(row: Row, at: float | None = None) -> Subject:
    return Subject(row["host"], row.get("gpu"), row.get("resource"), row.get("app"), at)


def _task(row: Row) -> Subject:
    return Subject(
        **{column: row[column] for column in ("host", "gpu", "resource", "app", "project")},
        at=row["ended"],
        task=row["name"],
        outcome="error" if row["outcome"] == "error" else None,
    )
