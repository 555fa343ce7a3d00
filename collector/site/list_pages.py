"""Read a task list page by page, and detect whether a task may have been skipped.

The list changes while it is read. New work pushes rows down, so some appear twice. Deletions pull
rows up onto a page that has been read. Rows that tie in the sort order can swap places, so that one
appears twice and another never.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlencode, urlsplit

from ...errors import CrunchbenchError
from ..observations import Problem, Task
from .addresses import SiteAddress, address_of, origin_of
from .fetch_run import FetchRun
from .http import SAVE_INSTEAD, resolved
from .page import Page

_COUNT = re.compile(r"\((\d{1,9})\)")
# "State: All (69) · In progress (2) · ...", and below it the same for each application.
_MENU_OF_COUNTS = re.compile(r"[^:()]{1,20}: ?[^:()]{1,20} \(\d{1,9}\)")
_ALL, _IN_PROGRESS, _PENDING, _INCONCLUSIVE = "0", "1", "2", "3"
# With "All". Servers before 2013 have one fewer, for lack of "inconclusive".
_CLASSIC_STATES = 7

MOST_PAGES = 5000
# New work can make a page repeat the one before. This many in a row is a loop.
_MAX_REPEATS = 3
_ORDERING = ("order", "sort", "show_names")


@dataclass(frozen=True)
class Totals:
    """The counts of tasks that a site prints above a list. Each is None if not shown."""

    tasks: int | None = None
    in_progress: int | None = None
    pending: int | None = None


def totals_on(page: Page, address: SiteAddress) -> Totals:
    """Parse a list's counts, in any language."""
    by_state = _on_tabs(page) if address.drupal else _in_menus(page, address)
    if address.state:
        return Totals(by_state.get(address.state))
    pending = by_state.get(_PENDING)
    if pending is not None and len(by_state) == _CLASSIC_STATES:
        pending += by_state.get(_INCONCLUSIVE, 0)
    return Totals(by_state.get(_ALL), by_state.get(_IN_PROGRESS), pending)


def _on_tabs(page: Page) -> dict[str, int]:
    by_state = {}
    # A theme may leave the open tab without a link.
    if found := re.search(r"\bAlle? \((\d{1,9})\)", "\n".join(page.lines)):
        by_state[_ALL] = int(found[1])
    for link in reversed(page.links):
        if (found := _COUNT.search(link.text)) and (tab := address_of(link.href)).kind == "list":
            by_state[tab.state or _ALL] = int(found[1])
    return by_state


def _in_menus(page: Page, address: SiteAddress) -> dict[str, int]:
    menus = [
        [int(count) for count in _COUNT.findall(line)]
        for line in page.lines
        if _MENU_OF_COUNTS.match(line)
    ]
    if not menus:
        return {}
    states = menus[0]
    by_state = {str(number): count for number, count in enumerate(states)}
    # A task in none of the states, such as "Didn't need", is counted twice in their "All".
    apps = next((menu for menu in menus if menu != states), None)  # both stand below the list too
    if apps and "appid" not in address.query:
        by_state[_ALL] = apps[0]
    elif len(states) >= _CLASSIC_STATES - 1:
        by_state[_ALL] = sum(states) // 2
    return by_state


@dataclass(frozen=True)
class ListPage:
    """One page of a task list."""

    tasks: list[Task]
    unreadable: int  # rows
    totals: Totals  # of the whole list
    next_url: str | None

    @property
    def ids(self) -> set[str]:
        """The site's ids of the page's tasks."""
        return {task.site_id for task in self.tasks if task.site_id}


@dataclass
class ListPass:
    """One pass through a list's pages."""

    run: FetchRun
    first_url: str
    totals: Totals = field(default_factory=Totals)  # on the latest page that had any
    unreadable: int = 0
    _seen: set[str] = field(default_factory=set)
    _duplicates: int = 0
    _added: int = 0  # to the list, since its first page

    @property
    def expected(self) -> int:
        """The fewest tasks that a full pass should give. New work is left to the next run."""
        return (self.totals.tasks or 0) - self._added - self.unreadable

    @property
    def rows_swapped(self) -> bool:
        """Whether more rows appeared twice than new work can explain."""
        return self._duplicates > self._added

    def pages(self) -> Iterator[ListPage]:
        """Fetch and yield each page, following the links to the next."""
        urls = [self.first_url]
        repeats = 0
        while len(urls) <= MOST_PAGES:
            page = self._read(urls[-1])
            repeats = repeats + 1 if page.ids <= self._seen else 0
            if page.next_url and repeats >= _MAX_REPEATS:
                raise CrunchbenchError(
                    f"{origin_of(page.next_url)} gives the same tasks on every page. "
                    + SAVE_INSTEAD
                )
            yield self._with_shifted_rows(page, urls[:-1])
            if page.next_url is None:
                return
            urls.append(page.next_url)
        raise CrunchbenchError(
            f"The list is longer than the limit of {MOST_PAGES:,} pages. Fetch one app's list."
        )

    def _read(self, url: str) -> ListPage:
        held, page, reply = self.run.read(url, "list")
        unreadable = sum(isinstance(each, Problem) for each in held.found)
        if unreadable and not held.tasks:
            raise CrunchbenchError("No row of the task list could be read. " + SAVE_INSTEAD)
        totals = totals_on(page, address_of(reply.url))
        return ListPage(held.tasks, unreadable, totals, _next_url(page, reply.url))

    def _with_shifted_rows(self, page: ListPage, urls_before: list[str]) -> ListPage:
        """The page, with the rows that deletions may have pulled up out of it."""
        before, now = self.totals.tasks, page.totals.tasks
        growth = 0 if before is None or now is None else now - before
        overlap = page.ids & self._seen
        if growth < 0 and not overlap:
            page.tasks[:0] = self._reread_earlier_pages(urls_before)
        if now is not None:
            self.totals = page.totals
        self.unreadable += page.unreadable
        self._added += max(0, growth)
        self._duplicates += len(overlap)
        self._seen |= page.ids
        return page

    def _reread_earlier_pages(self, urls_before: list[str]) -> list[Task]:
        """Go back, page by page, until a task that this pass has seen."""
        tasks: list[Task] = []
        for url in reversed(urls_before):
            page = self._read(url)
            tasks[:0] = [task for task in page.tasks if task.site_id not in self._seen]
            if page.ids & self._seen:
                break
        return tasks


def _next_url(page: Page, url: str) -> str | None:
    """The nearest later page of the same list that this one links to, whatever the link says."""
    here = address_of(url)
    later = [
        target
        for link in page.links
        if (target := resolved(url, link.href))
        and _offset(target) > _offset(url)
        and address_of(target) == here
    ]
    if not later:
        return None
    nearest = min(later, key=_offset)
    # In another order, the later pages would hold other tasks.
    order = {name: value for name, value in _query(url).items() if name in _ORDERING}
    return f"{nearest.partition('?')[0]}?{urlencode(_query(nearest) | order)}"


def _query(url: str) -> dict[str, str]:
    return dict(parse_qsl(urlsplit(url).query, keep_blank_values=True))


def _offset(url: str) -> int:
    query = _query(url)
    number = query.get("offset") or query.get("page") or ""
    return int(number) if re.fullmatch(r"[0-9]{1,9}", number) else 0
