"""Render the results of `status` and `explain`, and the running tasks."""

from datetime import timedelta

from ...results.public import CardStatus
from ..messages import Answer, Params
from ..rendering import render_template
from .queries import records

_MOST_SHOWN = 5  # more reasons than this would push the rest of the overview off the screen


def status(params: Params) -> str:
    """The overview's status section, or nothing if there are no cards."""
    at = None
    if params.is_example:  # its tasks are years old
        at = records(params, "SELECT max(finished_at) AS at FROM tasks")[0]["at"].isoformat() + "Z"
    result = params.db.status(at=at)
    if not len(result) and not result.stuck:
        return ""
    return render_template(
        "parts/status",
        params,
        status=result,
        most_shown=_MOST_SHOWN,
        day_before=result.at - timedelta(days=1),
        selector=lambda card: _selector(card, result.cards),
    )


def _selector(card: CardStatus, cards: list[CardStatus]) -> str | None:
    """The `gpu` filter for a card's tasks. A host's only card also has those that name none."""
    others = [each for each in cards if each.host == card.host and each is not card]
    if card.resource == "cpu":
        return "cpu"
    if card.gpu and card.gpu_index is not None and any(each.gpu == card.gpu for each in others):
        return f"{card.gpu}:{card.gpu_index}"
    return card.gpu if others else None


def running(params: Params) -> Answer:
    """The tasks in hand. It is asked for every few seconds, and so leaves the spool alone."""
    result = params.db.running(**params.filters)
    return Answer(render_template("parts/running", params, result=result).encode(), revision="")
