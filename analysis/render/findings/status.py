"""Word and lay out `status`: a headline for the farm, and a message for each card."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime

from ....advice import Action, advise
from ....data.times import DAY
from ....util.words import count, date_of, day, joined, listing
from ...status.results import (
    CardCheck,
    CardId,
    CardStatus,
    FarmCheck,
    Health,
    Losses,
    LossRun,
    RunningTask,
    Status,
    state_of,
)
from ..document import Block, Brief, Bullets, Details, Paragraph, Table
from ..figures import roughly, signed
from . import troubles
from .troubles import name_of as name_of

_MOST_NAMED = 4
_MOST_ROWS_IN_BRIEF, _MOST_ADVICE_IN_BRIEF = 8, 4
HEALTH_WORDS = {
    Health.SILENT: "silent",
    Health.FAILING: "failing",
    Health.INVALID: "returning invalid results",
    Health.SLOW: "slow",
}

# A day with less than this share of the usual hours is mentioned, but is not a fault.
_FEW_HOURS = 0.6


def worded(farm: FarmCheck) -> Status:
    """Return the result of `status`, with its sentences."""
    return Status(
        cards=_cards(farm),
        headline=_headline(farm),
        at=_moment(farm.at),
        last_news=_moment(farm.last_news) if farm.last_news else None,
        out_of_date=farm.out_of_date,
        # A mistyped name or path in a crontab must not pass for good health.
        all_ok={each.state for each in farm.cards} == {Health.OK} and not farm.stuck,
        stuck=farm.stuck,
        notes=[*_retired(farm), *_blind_spots(farm)],
        brief_notes=list(_brief_notes(farm)),
    )


def place_of(card: CardId) -> str:
    """Name a card with its host, such as "study's RTX 3060"."""
    return f"{card.host}'s {name_of(card)}" if card.resource else card.host


def _cards(farm: FarmCheck) -> list[CardStatus]:
    cards = [_with_stuck_tasks(_card(each, farm), farm.stuck) for each in farm.cards]
    return sorted(cards, key=lambda card: card.state is Health.OK)


def _with_stuck_tasks(card: CardStatus, stuck: list[RunningTask]) -> CardStatus:
    own = [task for task in stuck if _may_run_on(task, card)]
    if not own:
        return card
    if card.state is not Health.OK:
        return replace(card, also=[*card.also, Health.STUCK])
    return replace(card, state=Health.STUCK, message=" ".join(task.message for task in own))


def _may_run_on(task: RunningTask, card: CardStatus) -> bool:
    same = (task.gpu, card.gpu), (task.gpu_index, card.gpu_index)
    is_its_kind = card.resource == task.resource or (
        card.resource == "gpu" and task.resource != "cpu"
    )
    return task.host == card.host and is_its_kind and all(None in p or p[0] == p[1] for p in same)


def _card(checked: CardCheck, farm: FarmCheck) -> CardStatus:
    card, silence = checked.card, checked.silence
    runs = {
        each.state: LossRun(_moment(each.since), each.lost)
        for each in checked.troubles
        if isinstance(each, Losses)
    }
    return CardStatus(
        host=card.host,
        gpu=card.gpu,
        state=checked.state,
        last_seen=_moment(checked.last_seen),
        message=_message(checked, farm),
        name=name_of(card),
        resource=card.resource,
        gpu_index=card.gpu_index,
        pci_address=card.pci_address,
        tasks_last_day=checked.tasks_last_day,
        tasks_usual_day=checked.tasks_usual_day,
        speed=checked.speed,
        errors=checked.errors,
        invalid=checked.invalid,
        since=_moment(checked.troubles[0].since) if checked.troubles else None,
        silence=silence.why if silence else None,
        also=[state_of(each) for each in checked.troubles[1:]],
        version_speed=checked.slower_app.speed if checked.slower_app else None,
        has_longer_work=checked.longer_work is not None,
        hours_last_day=checked.hours_last_day,
        hours_usual_day=checked.hours_usual_day,
        error_run=runs.get(Health.FAILING),
        invalid_run=runs.get(Health.INVALID),
    )


def _message(checked: CardCheck, farm: FarmCheck) -> str:
    of_the_app = troubles.slower_app(checked.slower_app, farm) if checked.slower_app else ""
    if checked.longer_work:
        of_the_app = joined(of_the_app, troubles.longer_work(checked.longer_work))
    if not checked.troubles:
        return of_the_app or _all_is_well(checked)
    worst, *others = (
        troubles.describe_trouble(each, checked.card, farm) for each in checked.troubles
    )
    return joined(worst.what, worst.advice, *(each.what for each in others), of_the_app)


def _has_news(card: CardStatus) -> bool:
    """Whether a card that is fine has a message worth showing."""
    return bool(card.version_speed or card.has_longer_work)


def _all_is_well(checked: CardCheck) -> str:
    usual = checked.tasks_usual_day
    if checked.is_resting:
        return "Nothing to do: a pause like this is usual for it."
    if usual is None:
        return "Nothing is wrong so far, but its record is too short to know its usual."
    if usual >= 10 and (checked.hours_last_day or 0) < _FEW_HOURS * (checked.hours_usual_day or 0):
        return "Nothing is wrong with its tasks, though it worked less than usual."
    return "Working as usual."


def _chose_nothing(farm: FarmCheck) -> bool:
    return bool(farm.last_news) and not (farm.cards or farm.retired)


def _headline(farm: FarmCheck) -> str:
    if not farm.stuck:
        return _of_the_cards(farm)
    tasks = f"{len(farm.stuck):,} tasks seem" if farm.stuck[1:] else "a task seems"
    stuck = f"{tasks} stuck on {_some({task.host for task in farm.stuck}, 'computer')}."
    if any(each.troubles for each in farm.cards):
        return f"{_of_the_cards(farm)} Also, {stuck}"
    return f"Something needs a look: {stuck}"


def _of_the_cards(farm: FarmCheck) -> str:
    if _chose_nothing(farm):
        return (
            "None of your tasks fits those filters. "
            + advise(Action.LIST_HOSTS)
            + " lists the computers."
        )
    if not farm.cards:
        return (
            "There are no tasks of your own with dates to judge. "
            + advise(Action.IMPORT)
            + ", or leave "
            + advise(Action.LEAVE_RUNNING)
            + "."
        )
    if farm.out_of_date:
        return _of_old_files(farm)
    troubled = [each for each in farm.cards if each.troubles]
    if troubled:
        return f"{_lead(troubled, farm)}: {_named(troubled, farm, 'is')}."
    hosts = sorted({each.card.host for each in farm.cards})
    where = hosts[0] if len(hosts) == 1 else count(len(hosts), "computer")
    has_slower_app = any(each.slower_app for each in farm.cards)
    return f"Nothing is wrong on {where}{', but the app is slower' * has_slower_app}."


def _of_old_files(farm: FarmCheck) -> str:
    last = max(each.last_seen for each in farm.cards)
    hosts = sorted({each.card.host for each in farm.cards})
    who = (
        f"{hosts[0]} has finished no task" if len(hosts) == 1 else "No computer has finished a task"
    )
    text = f"{who} since {day(last)}, {roughly(farm.at - last)} ago, as far as the files go"
    troubled = [
        each
        for each in farm.cards
        if (each.state is not Health.SILENT and each.troubles)
        or (each.silence and each.silence.others_are_active)
    ]
    return f"{text}; by then {_named(troubled, farm, 'was')}." if troubled else f"{text}."


def _lead(troubled: list[CardCheck], farm: FarmCheck) -> str:
    hosts, all_hosts = ({each.card.host for each in cards} for cards in (troubled, farm.cards))
    if len(all_hosts) == 1:
        return "Something needs a look"
    return f"{len(hosts)} of {len(all_hosts)} computers need{'s' * (len(hosts) == 1)} a look"


def _named(troubled: list[CardCheck], farm: FarmCheck, verb: str) -> str:
    parts = []
    for each in troubled:
        if each.card.host not in farm.last_of_silent_hosts:
            parts.append(f"{place_of(each.card)} {verb} {HEALTH_WORDS[each.state]}")
        elif not farm.is_reported_with_its_host(each):
            parts.append(f"{each.card.host} {verb} silent")
    if more := parts[_MOST_NAMED:]:
        parts[_MOST_NAMED:] = [f"there are {len(more):,} more"] if more[1:] else more
    return listing(parts)


def _out_of_use(farm: FarmCheck) -> dict[str, tuple[bool, float]]:
    """Map each retired host or card to whether it was replaced, and its last task's time."""
    working = {each.card.host for each in farm.cards}
    gone = {}
    for each in sorted(farm.retired, key=lambda each: each.last_seen):
        if each.card.host not in working:
            gone[each.card.host] = False, each.last_seen
        elif each.card.resource or not each.was_replaced:
            gone[place_of(each.card)] = each.was_replaced, each.last_seen
    return gone


def _retired(farm: FarmCheck) -> Iterator[str]:
    if named := [
        f"{name}, {'replaced on' if was_replaced else 'since'} {date_of(last)}"
        for name, (was_replaced, last) in _out_of_use(farm).items()
    ]:
        yield f"Taken to be out of use: {'; '.join(named)}."


def _hosts_without_outcomes(farm: FarmCheck) -> tuple[str, str]:
    """Name the hosts whose errors no source shows, and those whose invalid results none shows."""
    hosts = {each.card.host for each in farm.cards}
    with_errors = {each.card.host for each in farm.cards if each.errors is not None}
    with_invalid = {each.card.host for each in farm.cards if each.invalid is not None}
    return _some(hosts - with_errors, "computer"), _some(hosts - with_invalid, "computer")


def _some(names: set[str], thing: str) -> str:
    return count(len(names), thing) if len(names) > _MOST_NAMED else listing(sorted(names))


def _blind_spots(farm: FarmCheck) -> Iterator[str]:
    no_errors, no_invalid = _hosts_without_outcomes(farm)
    if no_errors:
        yield (
            f"Errors can't be seen on {no_errors}: a job log lists only successes. "
            + advise(Action.WATCH)
            + " sees them."
        )
    if no_invalid:
        yield (
            f"Invalid results can't be seen on {no_invalid}: only the project's site knows "
            "them. " + advise(Action.FETCH_INVALID) + "."
        )


def _brief_notes(farm: FarmCheck) -> Iterator[str]:
    """Yield only what could hide a fault: outcomes that can't be seen, and cards left out."""
    if farm.out_of_date:
        return
    no_errors, no_invalid = _hosts_without_outcomes(farm)
    if no_errors and no_errors == no_invalid:
        yield f"Errors and invalid results can't be seen on {no_errors}."
    else:
        unseen = {"Errors": no_errors, "Invalid results": no_invalid}
        yield from (f"{what} can't be seen on {hosts}." for what, hosts in unseen.items() if hosts)
    if stopped := {name for name, (replaced, _) in _out_of_use(farm).items() if not replaced}:
        yield f"Taken to be out of use: {_some(stopped, 'device')}."


def _moment(at: float) -> datetime:
    return datetime.fromtimestamp(int(at), UTC)


def headline(status: Status) -> Paragraph:
    """Return the headline as a block."""
    return Paragraph(status.headline, "same" if status.all_ok else "warning")


def laid_out(status: Status) -> Iterator[Block]:
    """Yield the blocks of `status`."""
    yield headline(status)
    if not status.cards:
        yield Bullets(what_to_do(status))
        return
    yield Brief(list(_brief(status)))
    yield Details([table(status), Bullets(what_to_do(status)), *map(Paragraph, status.notes)])


def _brief(status: Status) -> Iterator[Block]:
    """A large farm's table has only the cards that need a look."""
    cards, advice = status.cards, what_to_do(status)
    if len(cards) > _MOST_ROWS_IN_BRIEF:
        cards = [each for each in cards if each.state is not Health.OK or _has_news(each)]
        cards = cards[:_MOST_ROWS_IN_BRIEF]
    if cards:
        yield table(replace(status, cards=cards))
    yield Bullets(advice[:_MOST_ADVICE_IN_BRIEF])
    notes = status.brief_notes
    if len(cards) < len(status.cards) or len(advice) > _MOST_ADVICE_IN_BRIEF:
        notes = [*notes, advise(Action.ALL_CARDS) + f" {count(len(status.cards), 'card')}."]
    if notes:
        yield Paragraph(joined(*notes))


def table(status: Status) -> Table:
    """Return the table with a row for each card."""
    headings = ["Host", "Card", "State", "Last task", "Hours (usual)", "Speed", "Errors", "Invalid"]
    return Table(headings, [_row(card, status.at) for card in status.cards], words=4)


def _row(card: CardStatus, at: datetime) -> list[str]:
    hours = _hours(card.hours_last_day)
    if card.hours_usual_day is not None:
        hours += f" ({_hours(card.hours_usual_day)})"
    return [
        card.host,
        card.name,
        card.state,
        _ago((at - card.last_seen).total_seconds()),
        hours,
        "?" if card.speed is None else signed(card.speed),
        _lost(card.errors, card.error_run),
        _lost(card.invalid, card.invalid_run),
    ]


def _lost(last_day: int | None, run: LossRun | None) -> str:
    """A card in trouble may have lost none in the last day, so its whole run is counted."""
    if run:
        return f"{run.lost:,}"
    return "?" if last_day is None else f"{last_day:,}"


def _hours(hours: float | None) -> str:
    return "?" if hours is None else f"{hours:.1f}" if 0 < hours < 2 else f"{hours:,.0f}"


def _ago(seconds: float) -> str:
    if seconds < 7200:
        return f"{max(0, seconds) / 60:.0f} min ago"
    return f"{seconds / 3600:.0f} h ago" if seconds < 2 * DAY else f"{seconds / DAY:,.0f} d ago"


def what_to_do(status: Status) -> list[str]:
    """Return a line for each card in trouble. A silent host, or stale data, gets just one."""
    lines = [f"{task.host}, {task.card}: {task.message}" for task in status.stuck]
    has_old_files = False
    for card in status.cards:
        own = [each for each in status.cards if each.host == card.host]
        if not all(each.state is Health.SILENT and not each.also for each in own):
            if card.state not in (Health.OK, Health.STUCK) or (
                card.state is Health.OK and _has_news(card)
            ):
                lines.append(f"{card.host}, {card.name}: " + card.message)
        elif _is_as_old_as_the_rest(card, status):
            has_old_files = True
        elif card is max(own, key=lambda each: each.last_seen):
            lines.append(f"{card.host}: " + card.message)
    if has_old_files:
        lines.append("Import fresh files. If these are fresh, check the power and the network.")
    return lines


def _is_as_old_as_the_rest(card: CardStatus, status: Status) -> bool:
    newest = max(each.last_seen for each in status.cards)
    is_one_of_several = any(each.host != card.host for each in status.cards)
    is_as_old = (newest - card.last_seen).total_seconds() < DAY
    return status.out_of_date and is_one_of_several and is_as_old
