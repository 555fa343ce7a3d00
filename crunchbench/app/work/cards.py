"""Render the list of cards, and one card's page and chart data."""

import json
from collections.abc import Callable
from datetime import datetime
from functools import cache

from ...render.comparison_parts import distinct_cards, lost
from ...render.notes import note_in_words
from ...results.public import Note
from ..messages import Params
from ..rendering import local_time, render_template
from ..selection import BY_DATE, CPU, UNKNOWN_CARD
from .queries import Row, from_file, records

_DEVICES = "SELECT DISTINCT resource, gpu, gpu_index FROM chosen"
_MOST_CARDS = 120
# Up to this many tasks are all drawn. Beyond it, those that would be drawn on one spot share a dot.
MOST_UNTHINNED = 4_000
_COLUMNS = 300
_ROW_HEIGHT = 0.015  # as a share of the run time, so a task that is out of line has a row to itself


def card_list(params: Params) -> str:
    """The cards of the selected tasks."""
    return render_template("parts/cards", params, cards=from_file(params, "cards", _MOST_CARDS))


def history(params: Params) -> str:
    """One card's page, for the chosen app or else its latest."""
    selection, apps = params.selection, []
    if selection.host and selection.gpu:
        any_app = params.selecting(app=None)
        apps = from_file(params, "card_apps") or from_file(any_app, "card_apps")
    if not apps:
        return render_template("parts/card", params, app=None)
    return render_template("parts/card", params.selecting(app=apps[0]["app"]), app=apps[0])


def tabs(params: Params) -> str:
    """The links to the card's other apps, and to each of several like cards."""
    selection, apps = params.selection, from_file(params.selecting(app=None), "card_apps")
    model = [each for each in apps if each["app"] == selection.app]
    if not model or selection.gpu != selection.model:
        model = from_file(params.selecting(gpu=selection.model), "card_apps")
    devices = (model and model[0]["devices"]) or []
    return render_template("parts/card_tabs", params, apps=apps, devices=devices)


def figures(params: Params) -> str:
    """The card's counts of tasks, and its times for each setup."""
    counts = from_file(params, "card_apps")
    summary = params.db.summary(**params.filters)
    rows = [row for row in summary if not row.published]
    if not counts or not rows:
        return ""
    failed = lost(counts[0]["failed"], all(row.failures_seen for row in rows))
    setups = distinct_cards([row.setup for row in rows], "version", "concurrency")
    return render_template(
        "parts/card_figures",
        params,
        counts=counts[0],
        failed=failed,
        summary=summary,
        rows=list(zip(rows, setups, strict=True)),
    )


def points(params: Params) -> str:
    """The chart's points in the visible time range, as JSON columns."""
    ends = [_seconds(params.get(end)) for end in ("from", "to")]
    is_a_model = params.selection.gpu not in (CPU, UNKNOWN_CARD)
    dots = from_file(params, "points", *ends, MOST_UNTHINNED, _COLUMNS, _ROW_HEIGHT, is_a_model)
    columns = {name: [dot[name] for dot in dots] for name in (dots[0] if dots else ())}
    return json.dumps(columns)


def _seconds(text: str | None) -> float | None:
    try:
        return None if text is None else float(text)
    except ValueError:
        return None


def marks(params: Params) -> str:
    """The chart's markers as JSON: steps in speed, and notes. Zooming does not change them."""
    db = params.db

    def mark(at: datetime, kind: str, text: str) -> dict[str, object]:
        split = local_time(at).replace(" ", "T")
        compare = params.link("/compare", by=BY_DATE, split=split, **params.filters)
        return {"at": at.timestamp(), "kind": kind, "text": text, "compare": compare}

    @cache
    def devices(gpu: str | None) -> list[Row]:
        return records(params.selecting(gpu=gpu), _DEVICES)

    steps = [mark(step.at, "step", step.headline) for step in db.timeline(**params.filters)]
    notes = [
        mark(
            note.since, "note", f"Noted for {local_time(note.since)}: {note_in_words(note.facts)}."
        )
        for note in db.notes()
        if note.has_start and _is_about(note, params, devices)
    ]
    return json.dumps(steps + notes)


def _is_about(note: Note, params: Params, devices: Callable[[str | None], list[Row]]) -> bool:
    """Whether a note is about the selected tasks. `devices` gives those of a card."""
    selection = params.selection
    if not note.is_about(host=selection.host, app=selection.app, project=selection.project):
        return False
    if note.apps and selection.app not in note.apps:  # one on the driver covers no CPU app
        return False
    if note.gpu is None:
        return True
    return any(each in devices(selection.gpu) for each in devices(note.gpu))
