"""Fetching a computer's task list, page by page."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from ...errors import CrunchbenchError
from ..observations import Task
from ..store import spool
from . import stored
from .addresses import address_of, origin_of
from .fetch_run import FetchRun, batches
from .http import SAVE_INSTEAD, MissingError, RefusedError, resolved
from .page import Page

MOST_PAGES = 5000
# New work pushes rows down, so a page can repeat the one before. This many in a row is a loop.
_MOST_REPEATS = 3
# Sites delete tasks all the time. If a whole page of more than this is missing, that is a fault.
_MOST_MISSING = 3


@dataclass
class Paging:
    fetch_run: FetchRun
    details: bool
    everything: bool
    _listed: set[str] = field(default_factory=set)
    _nameless: dict[str, None] = field(default_factory=dict)  # ids, in the list's order

    def run(self) -> None:
        """Read from the newest page down, until the list ends or nothing older can be new."""
        run, address = self.fetch_run, self.fetch_run.address
        had = stored.tasks_of(run.database, address.base, run.options.project, address.host)
        if address.host and (address.kind != "list" or run.http.login):
            self._read_computer()
        gap = self._gap_marker()
        may_stop = not self.everything and not gap.exists()
        for tasks, page, has_more in self._pages(address.first_list()):
            if has_more:
                gap.touch()
            fresh = self._count_page(tasks, had)
            wanted = self._lacking_details(fresh, had)
            self._read_details(wanted)
            could_stop_here = may_stop and has_more and fresh and not wanted
            if could_stop_here and self._nothing_older_is_new(tasks, page, had):
                run.note(
                    "It stopped at a page of settled tasks that you have already; "
                    "--all reads every page."
                )
                break
        self._learn_names()
        gap.unlink(missing_ok=True)

    def _gap_marker(self) -> Path:
        """While this file exists the stored list has a gap, so known tasks are
        no reason to stop.
        """
        run = self.fetch_run
        digest = hashlib.sha256(run.address.first_list().encode()).hexdigest()[:16]
        return spool.folder(run.database) / f"fetch-{digest}"

    def _count_page(self, tasks: list[Task], had: stored.StoredTasks) -> dict[str, Task]:
        """Report a page, and return by id its tasks that no earlier page listed."""
        run = self.fetch_run
        fresh = {
            task.site_id: task
            for task in tasks
            if task.site_id and task.site_id not in self._listed
        }
        for site_id, task in fresh.items():
            self._listed.add(site_id)
            if not task.name and site_id not in had.named:
                self._nameless[site_id] = None
        run.report.pages += 1
        run.report.tasks = len(self._listed)
        run.report.new_tasks += len(fresh.keys() - had.listed)
        run.progress(f"Page {run.report.pages:,}: {len(self._listed):,} tasks")
        return fresh

    def _lacking_details(self, tasks: dict[str, Task], had: stored.StoredTasks) -> list[str]:
        if not self.details:
            return []
        reported = [site_id for site_id, task in tasks.items() if task.finished_by]
        return [site_id for site_id in reported if site_id not in had.detailed]

    def _read_computer(self) -> None:
        run, address = self.fetch_run, self.fetch_run.address
        # The list matters more, and if that is refused too, it says why.
        with suppress(RefusedError):
            held, _, _ = run.read(address.host_page(), "host")
            if held.strangers and run.http.login and not address.drupal:
                run.http.login = None
                run.note(
                    f"The site does not show computer {address.host} as yours, "
                    "so your login was not used further."
                )
            if address.kind != "list":
                run.read(address.apps_page(), "apps")

    def _pages(self, first: str) -> Iterator[tuple[list[Task], Page, bool]]:
        """Each page's tasks, the page itself, and whether another follows."""
        url: str | None = first
        seen: set[str | None] = set()
        repeats = 0
        for _ in range(MOST_PAGES):
            if url is None:
                return
            held, page, reply = self.fetch_run.read(url, "list")
            if held.found and not held.tasks:
                raise CrunchbenchError(f"No row of the task list could be read. {SAVE_INSTEAD}")
            ids = {task.site_id for task in held.tasks}
            repeats = repeats + 1 if ids <= seen else 0
            seen |= ids
            url = _next_page(page, reply.url) if ids else None
            if url and repeats >= _MOST_REPEATS:
                raise CrunchbenchError(
                    f"{origin_of(url)} gives the same tasks on every page. {SAVE_INSTEAD}"
                )
            yield held.tasks, page, url is not None
        if url:
            raise CrunchbenchError(
                f"The list is longer than the limit of {MOST_PAGES:,} pages. Fetch one app's list."
            )

    def _nothing_older_is_new(self, tasks: list[Task], page: Page, had: stored.StoredTasks) -> bool:
        address = self.fetch_run.address
        if not all(task.site_id in had.settled and stored.is_settled(task) for task in tasks):
            return False
        if address.drupal and int(tasks[0].site_id or 0) < int(tasks[-1].site_id or 0):
            return False  # the site has not put the newest first
        # The user may have imported only the first pages, so the site's total must be accounted
        # for. Of the totals shown, the larger counts some tasks twice.
        totals = [
            int(total) for total in re.findall(r"\bAlle? \((\d{1,9})\)", "\n".join(page.lines))
        ]
        return address.filtered or min(totals, default=0) <= len(had.on_host | self._listed)

    def _read_details(self, ids: list[str]) -> None:
        run, missing = self.fetch_run, 0
        for site_id in ids:
            run.progress(f"Page {run.report.pages:,}: task {site_id}")
            try:
                held, _, _ = run.read(run.address.task_page(site_id), "task", site_id)
            except MissingError:
                if (missing := missing + 1) == len(ids) > _MOST_MISSING:
                    raise
                run.note(
                    "Some tasks were deleted from the site before their details could be read."
                )
                continue
            if held.tasks:
                run.report.details += 1
                self._nameless.pop(site_id, None)

    def _learn_names(self) -> None:
        """Tasks join a job log's only by name, and a classic list in order of time has none."""
        run = self.fetch_run
        if run.address.drupal:
            return
        try:
            self._ask_for_names()
        except RefusedError:
            with suppress(RefusedError):
                self._read_list_of_names()
            if self._nameless:
                run.note(
                    f"The site gave no names for {len(self._nameless):,} tasks, "
                    "so they can't join a job log's."
                )

    def _ask_for_names(self) -> None:
        run = self.fetch_run
        for batch in batches(list(self._nameless)):
            run.progress(f"Asking for the names of {len(self._nameless):,} tasks")
            found = run.statuses("ids", batch)
            for each in found:
                # The list has the versions, and rightly none for an anonymous platform.
                if isinstance(each, Task):
                    each.version = None
            self._got_names(run.keep(found))

    def _read_list_of_names(self) -> None:
        for tasks, _, _ in self._pages(self.fetch_run.address.first_list(names=True)):
            self._got_names(tasks)
            if not self._nameless or not any(task.name for task in tasks):
                break

    def _got_names(self, tasks: list[Task]) -> None:
        for task in tasks:
            if task.name and task.site_id:
                self._nameless.pop(task.site_id, None)


def _next_page(page: Page, url: str) -> str | None:
    """The nearest later page of the same list that this one links to, whatever the link says."""

    def place(url: str) -> int:
        query = parse_qs(urlsplit(url).query)
        number = (query.get("offset") or query.get("page") or ["0"])[0]
        return int(number) if re.fullmatch(r"[0-9]{1,9}", number) else 0

    here = address_of(url)
    later = [
        target
        for link in page.links
        if (target := resolved(url, link.href))
        and place(target) > place(url)
        and address_of(target) == here
    ]
    return min(later, key=place, default=None)
