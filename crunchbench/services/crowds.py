"""Keep the questions that are answered host by host from being asked of a whole project."""

from dataclasses import replace
from pathlib import Path

from ..analysis.cohorts.selected import Selected
from ..analysis.render.crowds import none_is_own
from ..analysis.summary.crowd import Crowd, crowd_in
from ..arguments import CheckedFilters
from .selection import selected


def crowd_of(path: Path, filters: CheckedFilters) -> Crowd | None:
    """The size of the selection, if it has too many hosts to answer for each."""
    with selected(path, filters) as (db, selection):
        return crowd_in(db, selection)


def tasks_or_crowd(path: Path, filters: CheckedFilters) -> Selected | Crowd:
    """The selected tasks, or only their number if they have too many hosts."""
    with selected(path, filters) as (db, selection):
        return crowd_in(db, selection) or Selected.read(db, selection)


def own_part(filters: CheckedFilters, crowd: Crowd) -> CheckedFilters:
    """The filters, narrowed to the user's own computers. There must be some."""
    return replace(filters, hosts=crowd.own_hosts)


def why_empty(path: Path, filters: CheckedFilters) -> str | None:
    """The headline of an empty answer about the user's computers, if the tasks are a project's."""
    crowd = crowd_of(path, filters)
    return none_is_own(crowd) if crowd and not crowd.own_hosts else None
