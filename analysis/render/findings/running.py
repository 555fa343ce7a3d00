"""Word and lay out the tasks that are running now."""

from collections.abc import Iterator
from dataclasses import replace

from ....advice import Action, advise
from ....util.words import count, joined
from ...status.results import Basis, CardId, Running, RunningHost, RunningTask, Stuck
from ..document import Block, Bullets, Paragraph, Table
from ..figures import UNKNOWN, clock, roughly
from ..setups import app_name
from .troubles import name_of

_ADVICE = "Suspend and resume it in BOINC Manager, or restart BOINC. If it stays so, abort it."


def worded(hosts: list[RunningHost]) -> Running:
    """Return the result, with its headline and each task's words."""
    hosts = [replace(host, tasks=list(map(_with_words, host.tasks))) for host in hosts]
    tasks = [task for host in hosts for task in host.tasks]
    if not hosts:
        return Running(
            "No computer is being recorded. " + advise(Action.START_RECORDING) + ".", hosts
        )
    running = sum(task.is_running for task in tasks)
    where = hosts[0].host if len(hosts) == 1 else count(len(hosts), "computer")
    stuck = sum(bool(task.stuck) for task in tasks)
    headline = joined(
        f"{count(running, 'task') if running else 'No task'} {'are' if running > 1 else 'is'} "
        f"running on {where}.",
        f"{stuck:,} {'seem' if stuck > 1 else 'seems'} stuck." if stuck else "",
    )
    return Running(headline, hosts)


def _with_words(task: RunningTask) -> RunningTask:
    card = CardId(
        task.host, task.resource, task.gpu, task.gpu_index, has_twin=task.gpu_index is not None
    )
    return replace(task, card=name_of(card), message=_message(task))


def _message(task: RunningTask) -> str:
    which = joined("The", task.app and app_name(task.app, task.app_title), "task", task.name)
    if task.stuck is Stuck.STALLED:
        return (
            f"{which} has stayed at {_progress(task)} for {roughly(task.standstill_s)} of "
            f"running. {_ADVICE}"
        )
    if task.stuck is Stuck.OVERDUE:
        return (
            f"{which} has run for {roughly(task.elapsed_s)}, and similar tasks take "
            f"{roughly(task.usual_s or 0)}. {_ADVICE}"
        )
    return ""


def _progress(task: RunningTask) -> str:
    return UNKNOWN if task.fraction_done is None else f"{100 * task.fraction_done:.1f} %"


def laid_out(result: Running) -> Iterator[Block]:
    """The headline, a row for each task, and what to do about the stuck ones."""
    yield Paragraph(result.headline)
    rows = [
        [
            task.host,
            task.card,
            joined(app_name(task.app or UNKNOWN, task.app_title), task.version),
            "stuck" if task.stuck else "running" if task.is_running else "waiting",
            _progress(task),
            clock(task.left_s) + " (BOINC)" * (task.left_basis is Basis.BOINC),
        ]
        for task in result
    ]
    if rows:
        yield Table(["Host", "Card", "App", "State", "Done", "Left"], rows, words=4)
    yield Bullets([f"{task.host}: {task.message}" for task in result if task.stuck])
