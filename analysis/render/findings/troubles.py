"""Word a card's current trouble: silence, lost tasks or slowness."""

from typing import NamedTuple, assert_never

from ....advice import Action, advise
from ....util.words import count, date_of, day, joined
from ...status.results import (
    CardId,
    FarmCheck,
    Health,
    Losses,
    Sign,
    Silence,
    SilenceReason,
    SlowerApp,
    Slowness,
    Trouble,
)
from ..figures import percent, roughly
from ..setups import app_name
from ..wingmen import about_change

_MAKES = {"nvidia": "NVIDIA", "amd": "AMD", "intel": "Intel", "apple": "Apple"}


class Description(NamedTuple):
    """What is wrong, and what to do about it."""

    what: str
    advice: str


def name_of(card: CardId) -> str:
    """Name a card within its host, such as "RTX 3060 (device 1)"."""
    if card.resource == "cpu":
        return "CPU"
    if card.resource is None:
        return "card unknown"
    name = card.gpu or joined(_MAKES.get(card.resource), "GPU")
    if card.has_twin:
        return f"{name} (device {card.gpu_index})"
    return f"{card.like_cards} x {name}" if card.like_cards > 1 else name


def device_noun(resource: str | None, gpu: str | None) -> str:
    """Return what to call the device that ran some tasks. A job log doesn't say which it was."""
    if resource == "cpu":
        return "CPU"
    return "card" if resource or gpu else "computer"


def describe_trouble(trouble: Trouble, card: CardId, farm: FarmCheck) -> Description:
    """Word one trouble of a card."""
    match trouble:
        case Silence():
            return _silence(trouble, farm.at)
        case Losses():
            return _losses(trouble, card, _app(trouble.app, farm))
        case Slowness():
            return _slowness(trouble, card, _app(trouble.app, farm))
    assert_never(trouble)


def _app(app: str | None, farm: FarmCheck) -> str | None:
    return app and app_name(app, farm.app_titles.get(app))


def _silence(silence: Silence, at: float) -> Description:
    since = f"{roughly(at - silence.since)}, since {day(silence.since)}"
    known_at = day(silence.known_at or at)
    if silence.why is SilenceReason.NOT_IMPORTED:
        return Description(
            f"Its files have not been imported since {known_at}, and it was at work until then.",
            "Import them again, or leave " + advise(Action.LEAVE_RUNNING) + ".",
        )
    if silence.sign is Sign.UNREACHABLE:
        return Description(
            f"It has been silent for {since}, and its client did not answer at {known_at}.",
            "Check that the computer is on, that BOINC runs, and the network.",
        )
    if silence.sign is Sign.GPU_MISSING:
        return Description(
            f"It has finished no task for {since}, and on {known_at} BOINC found no GPU.",
            "Check the driver, and restart BOINC.",
        )
    if silence.sign is Sign.ABORTING:
        return Description(
            f"It has finished no task for {since}, and the computer aborted one at {known_at}.",
            "BOINC's event log says why. If tasks miss their deadline, store less work.",
        )
    if silence.sign is Sign.OTHER_WORK:
        return Description(
            f"It has finished no task for {since}, though the computer's other work goes on.",
            "Check in BOINC Manager that it has work, and is not suspended or stuck on a task.",
        )
    if silence.sign is Sign.CLIENT_SEEN:
        return Description(
            f"It has finished no task for {since}, though the computer was on at {known_at}.",
            "Check in BOINC Manager that it has work, and is not suspended or stuck on a task.",
        )
    others = ", while other computers went on" if silence.others_are_active else ""
    return Description(
        f"It has been silent for {since}{others}.",
        "Check that it is on and has work; if so, import its latest files.",
    )


def _losses(losses: Losses, card: CardId, app: str | None) -> Description:
    tasks = joined(app, "tasks")
    verb = "failed" if losses.state is Health.FAILING else "were invalid"
    if losses.were_late:
        verb = "were invalid, as too late,"
    if losses.state is Health.INVALID:
        tasks = f"checked {tasks}"
    what = (
        f"{losses.lost:,} of {losses.tasks:,} {tasks} {verb} since {day(losses.since)} "
        f"({_share(losses.lost / losses.tasks)}"
    )
    what += ")." if losses.usual is None else f"; usually {_share(losses.usual)})."
    if losses.were_late:
        advice = "Deadlines were missed: store less work in BOINC's preferences, or run it longer."
    elif losses.new_version:
        advice = "That began with a new app version: go back if you can, and tell the project."
    elif losses.app:
        advice = "Its other apps are sound, so look at the project's forum, or turn this app off."
    elif losses.state is Health.FAILING:
        suspect = "memory" if card.resource == "cpu" else "driver"
        advice = f"Restart the computer, and check its cooling and its {suspect}. "
        advice += advise(Action.EXPLAIN_ERRORS)
    elif card.resource == "cpu":
        advice = "Undo any overclock, check the cooling, and test the memory."
    else:
        advice = "Undo any overclock or undervolt, and check the cooling and the driver."
    return Description(what, advice)


def _share(share: float) -> str:
    return "none" if share == 0 else "under 1 %" if share < 0.01 else f"{100 * share:.0f} %"


def _slowness(slowness: Slowness, card: CardId, app: str | None) -> Description:
    if slowness.at_a_time:
        before, now = slowness.at_a_time
        return Description(
            f"It has run {count(now, 'task')} at a time instead of {before} since "
            f"{day(slowness.since)}, and they are no quicker.",
            "Unless you chose that, check that BOINC still finds every card, and has work.",
        )
    work = app or "work"
    on_what = f" on like {work}" if slowness.series_known else f" on {work}" * bool(slowness.app)
    since = f" since {day(slowness.since)}"
    if slowness.is_gradual:
        since = f", after a gradual slowdown since {date_of(slowness.since)}"
    what = (
        f"It is {percent(slowness.speed)} slower than usual{on_what}{since} "
        f"({slowness.tasks:,} tasks)."
    )
    what = joined(what, about_change(slowness.wingmen))
    return Description(what, _slowness_advice(slowness, card))


def _slowness_advice(slowness: Slowness, card: CardId) -> str:
    is_cpu = card.resource == "cpu"
    if slowness.new_link and not is_cpu:
        return "Its PCIe link changed then: reseat the card, and check its riser."
    if slowness.new_driver and not is_cpu:
        return "Its driver changed then: try the earlier one."
    checks = "its temperature, its power plan" if is_cpu else "its clocks and temperature"
    checks += ", and what else is running"
    if not (slowness.series_known or slowness.wingmen):
        return (
            "The tasks may have grown, since no file names their data series. If their credit "
            f"has not, check {checks}."
        )
    return f"Check {checks}." if is_cpu else f"Check {checks}; a restart may cure it."


def longer_work(slowness: Slowness) -> str:
    """Word a slowdown that wingmen share."""
    return joined(
        f"Its tasks take {percent(1 / slowness.speed)} longer since {day(slowness.since)}.",
        about_change(slowness.wingmen),
    )


def slower_app(app: SlowerApp, farm: FarmCheck) -> str:
    """Word what a slower new version costs."""
    return (
        f"The app is slower: {_app(app.app, farm)} does {percent(app.speed)} less work since "
        f"its new version began, on {date_of(app.since)}. "
        + advise(Action.COMPARE)
        + " gives the verdict."
    )
