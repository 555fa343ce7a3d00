"""Render the list of cards, and one card's page and chart data."""

import json
from collections.abc import Callable
from datetime import datetime
from functools import cache

from ...render.comparison_parts import distinct_cards, lost
from ...results.public import Note
from ..messages import Params
from ..rendering import local_time, render_template
from ..selection import BY_DATE, CPU, UNKNOWN_CARD
from .queries import from_file, records

_MOST_CARDS = 120
# Up to this many tasks are all drawn. Beyond it, those that would be drawn on one spot share a dot.
MOST_UNTHINNED = 4_000
_COLUMNS = 300
_ROW_HEIGHT = 0.015  # as a share of the run time, so a task that is out of line has a row to itself


def card_list(params: Params) -> str:
    """The cards of the selected tasks."""
    return render_template("parts/cards", params, cards=from_file(params, "cards", _MOST_CARDS))


def history(params: Params) -> str:
    """One card's page, for the chosen app or else its latest. Its figures are parts of their own."""
    selection, apps = params.selection, []
    if selection.host and selection.gpu:
        any_app = params.selecting(app=None)
        apps = from_file(params, "card_apps") or from_file(any_app, "card_apps")
    if not apps:
        return render_template("parts/card", params, app=None)
    return render_template("parts/card", params.selecting(app=apps[0]["app"]), app=apps[0])


def tabs(params: Params) -> str:
    """The links to the card's other apps, and to each of several like cards."""
    apps = from_file(params.selecting(app=None), "card_apps")
    model = from_file(params.selecting(gpu=params.selection.model), "card_apps")
    devices = model[0]["devices"] if model else []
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

    steps = [mark(step.at, "step", step.headline) for step in db.timeline(**params.filters)]
    notes = [
        mark(note.since, "note", f"You noted {note.says}, from {local_time(note.since)}.")
        for note in filter(_test_for_notes(params), db.notes())
    ]
    return json.dumps(steps + notes)


def _test_for_notes(params: Params) -> Callable[[Note], bool]:
    """A test of whether a note is about the selected card and app.

    A note keeps its names as they were typed, so it is asked which kinds of task they select.
    """

    @cache
    def kinds(about: Params) -> set[tuple[object, ...]]:
        query = "SELECT DISTINCT host, project, app, resource, gpu, gpu_index FROM chosen"
        return {tuple(row.values()) for row in records(about, query)}

    own = kinds(params)
    other_hosts = {each.host for each in params.db.hosts()} - {kind[0] for kind in own}

    def is_about_it(note: Note) -> bool:
        # A note on the driver, for one, covers no CPU app.
        if note.host in other_hosts or (note.apps and params.selection.app not in note.apps):
            return False
        scope = {name: getattr(note, name) for name in ("host", "project", "app", "gpu")}
        return not own.isdisjoint(kinds(params.only(scope)))

    return is_about_it
