"""Wording and layout of a `tune` experiment and of its plan."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from ...data.names import NotTimed
from ...util.words import count, listing
from ..stats.thresholds import MARGIN
from ..tune.results import Experiment, Plan, Setting
from .document import Block, Bullets, Code, Paragraph, Table
from .figures import amount, interval, percent, roughly, signed

_NOT_TIMED: dict[str, str] = {
    NotTimed.SWITCH: "ran across a switch",
    NotTimed.QUEUE_DRY: "ran while the queue was dry",
    NotTimed.CARD_SHARED: "shared the card with another app",
    NotTimed.PAUSED: "were paused",
    NotTimed.NOT_HELD: "ran at another number than the one set",
}

NOTHING_APPLIED = "Nothing was applied, since no setting was shown to be the one to use."


def resumed(app: str, blocks: int) -> str:
    """Say that an unfinished experiment goes on."""
    return f"Going on with {app}, after {blocks} blocks."


def block_started(now: datetime, round: int, setting: int) -> str:
    """Say which setting is being tried."""
    return f"{now:%H:%M:%S} Round {round}: {setting} at a time"


def applied(winner: int, copy: Path | None) -> str:
    """Say that the winner is kept, and where the earlier file is."""
    copied = f" The file as it was is in {copy}" if copy else ""
    return f"BOINC now runs {winner} at a time.{copied}"


def about_wrapper(wrapper: str) -> str:
    """Say that a setting for a Docker app holds for others too."""
    return (
        f"These lines name {wrapper}, so they hold for all of this project's Docker apps on a GPU."
    )


def worded(result: Experiment) -> Experiment:
    """Fill in the experiment's headline and notes."""
    notes = [*_about_settings(result), *_about_figures(result), *_about_tasks(result)]
    return replace(result, headline=_headline(result), notes=notes)


def _headline(result: Experiment) -> str:
    app, best, baseline = result.app, result.recommended, result.baseline
    allowed = {each.tasks: each for each in result.settings if not each.dropped}
    if not allowed:
        return f"No answer: every setting of {app} was dropped."
    if best is None or baseline is None:
        return f"No answer yet: too few tasks of {app} were timed to compare two settings."
    if len(allowed) == 1:
        return f"Of the settings tried for {app}, only {best} at a time was not dropped."
    lead = f"Run {app} {best} at a time"
    if not result.settled:
        lead = f"Not settled. The best guess for {app} is {best} at a time"
    if result.verdict == "faster":
        return f"{lead}: it does {_gain(allowed[best], baseline)}."
    if result.settled:
        return f"{lead}: no other setting does as much as {MARGIN * 100:g} % more work a day."
    return (
        f"{lead}, but no setting is yet shown to do more than {baseline} at a time. "
        "A longer experiment may tell."
    )


def _gain(best: Setting, baseline: int) -> str:
    gain, low, high = (
        percent(each or 1) for each in (best.speedup, best.speedup_low, best.speedup_high)
    )
    return f"{gain} more work a day than {baseline} at a time, between {low} and {high}"


def _about_settings(result: Experiment) -> Iterator[str]:
    for each in result.settings:
        if each.dropped:
            yield f"{each.tasks} at a time was dropped: {each.dropped}."
    for wish in result.caveats.card_optima:
        yield (
            f"The cards want different settings: {_card_name(wish.card)} does "
            f"{percent(wish.speedup)} more at {wish.setting} at a time than at "
            f"{result.recommended}. BOINC gives an app one share on all cards, "
            "so the advice is for their total."
        )
    if rounds := result.caveats.rounds_with_unlike_work:
        yield (
            f"In {count(rounds, 'round')} the work changed during a switch; "
            "only like work was compared."
        )


def _about_figures(result: Experiment) -> Iterator[str]:
    with_interval = [each for each in result.settings if each.speedup_low]
    if with_interval:
        intervals = listing([f"{interval(each.change)} for {each.tasks}" for each in with_interval])
        yield (
            f"Change is against {result.baseline} at a time, within rounds, so drift cancels. "
            f"Allowing for a look after every round, its 95 % interval is {intervals}."
        )
    if len(result.cards) > 1:
        yield f"Tasks a day are for {len(result.cards)} cards together."
    if cards := listing(list(map(_card_name, result.caveats.unsteady_cards))):
        yield f"Left out of the totals, having often run other work or none: {cards}."
    if any(each.tasks_per_kwh for each in result.settings):
        yield "Per kWh counts the cards' power only, not the rest of the computer's."


def _about_tasks(result: Experiment) -> Iterator[str]:
    reasons = [
        f"{number:,} {_NOT_TIMED.get(reason, reason)}"
        for reason, number in result.caveats.not_timed.most_common()
    ]
    if reasons:
        yield f"Tasks that were done but not timed: {listing(reasons)}."
    if any(each.n for each in result.settings):
        yield (
            "Results are validated later. "
            "If you change the setting, look for invalid tasks on the project's site."
        )


def _card_name(card: str) -> str:
    make, _, device = card.rpartition(" ")
    return f"GPU {device}" if make == "gpu" else f"{make.upper()} GPU {device}"


def laid_out(result: Experiment) -> Iterator[Block]:
    """The recommendation, a row for each setting, and the lines for app_config.xml."""
    yield Paragraph(result.headline, result.verdict)
    cells = list(map(_cells, result.settings))
    headings = [heading for heading in cells[0] if any(row[heading] for row in cells)]
    yield Table(headings, [[row[heading] for heading in headings] for row in cells], words=0)
    yield Bullets(result.notes)
    if not result.app_config:
        return
    if result.applied:
        yield Paragraph("app_config.xml now says:")
    else:
        yield Paragraph(
            f"To run {result.recommended} at a time, put this in app_config.xml, "
            "and choose Options > Read config files in BOINC Manager:"
        )
    yield Code(result.app_config)


def _cells(each: Setting) -> dict[str, str]:
    return {
        "At a time": str(each.tasks),
        "Tasks a day": "dropped" if each.dropped else amount(each.tasks_per_day),
        "95 % interval": f"{amount(each.low)} to {amount(each.high)}" if each.low else "",
        "Change": signed(each.speedup) if each.speedup else "",
        "Per kWh": amount(each.tasks_per_kwh) if each.tasks_per_kwh else "",
        "Timed": f"{each.n:,}",
        "Failed": f"{each.failed:,}",
    }


def plan_laid_out(plan: Plan) -> Iterator[Block]:
    """What `tune` is about to do, which file it changes, and how long it takes."""
    rows = [[f"{each['tasks']:g}", f"{each['gpu_usage']:g}"] for each in plan.settings]
    yield Paragraph(
        f"Plan: run {plan.app} ({plan.project}) at {listing([tasks for tasks, _ in rows])} tasks "
        f"a GPU, in rounds of random order, on your own queued tasks. It runs {plan.current} at a "
        f"time now. The file that will be {'changed' if plan.file_exists else 'made'} is:"
    )
    yield Code(plan.file)
    yield Table(["Tasks a GPU", "gpu_usage"], rows, words=0)

    length = f"at most {roughly(plan.budget_s)}"
    if plan.shortest_s:
        length = f"about {roughly(plan.shortest_s)} if one setting is far ahead, and {length}"
    ending = "A winner is kept; without one" if plan.apply else "At the end, or if you stop it,"
    yield Paragraph(f"It will take {length}. {ending} your set-up is put back as it is.")
    notes = list(plan.notes)
    if plan.shortest_s and plan.shortest_s > plan.budget_s:
        notes.append(
            "The budget is too short for three rounds, which is the least that can be sure."
        )
    yield Bullets(notes)
