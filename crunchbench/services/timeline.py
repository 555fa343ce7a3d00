"""`timeline`: the steps and drifts in each card's speed."""

from dataclasses import replace
from pathlib import Path

from ..advice import Action, advise
from ..analysis.cohorts.selected import Selected
from ..analysis.render.crowds import FOR_ALL, only_own
from ..analysis.render.timeline import worded
from ..analysis.summary.crowd import Crowd
from ..analysis.timeline.results import Timeline
from ..analysis.timeline.tracks import build_timeline
from ..analysis.wingmen.slowdowns import in_timeline
from ..analysis.wingmen.tasks import Wingmen
from ..arguments import CheckedFilters
from .crowds import own_part, tasks_or_crowd
from .selection import selected


def timeline(path: Path, filters: CheckedFilters) -> Timeline:
    """Find the changes in speed among the selected tasks."""
    tasks = tasks_or_crowd(path, filters)
    if isinstance(tasks, Crowd):
        own = timeline(path, own_part(filters, tasks)) if tasks.own_hosts else Timeline([])
        note = f"{only_own(tasks, 'steps are')} " + advise(Action.CHOOSE_HOST) + ". " + FOR_ALL
        return replace(own, notes=[*own.notes, note])
    return worded(changes_in(path, filters, tasks), tasks.app_titles)


def changes_in(path: Path, filters: CheckedFilters, tasks: Selected) -> Timeline:
    """The timeline of these tasks. Wingmen are read only if there is a change to attribute."""
    found = build_timeline(tasks.families)
    if not (tasks.has_others and (found.changes or found.drifts)):
        return found
    with selected(path, filters) as (db, selection):
        wingmen = Wingmen.read(db, selection)
    return in_timeline(found, wingmen)
