"""Fetch a computer's task list: decide how far to read, and check that nothing was missed."""

from contextlib import suppress

from ...advice import Action, advise
from ...util.words import count
from ..observations import Task
from . import stored
from .fetch_run import FetchRun, batches
from .http import MissingError, RefusedError
from .list_pages import ListPage, ListPass, Totals
from .stored import ResumeState

# Sites delete tasks all the time. If a whole page of more than this is missing, that is a fault.
_MAX_MISSING = 3


class ListFetch:
    """Fetches one list, with its tasks' names and, on request, their own pages."""

    def __init__(self, run: FetchRun, details: bool, everything: bool) -> None:
        address = run.address
        self.fetch_run, self._details = run, details
        self._stored = stored.tasks_of(
            run.database, address.base, run.options.project, address.host
        )
        self._resume = ResumeState(run.database, address.first_list())
        self._pending = self._resume.pending()
        self._may_stop = not everything and not self._resume.has_gap
        self._listed: set[str] = set()
        self._nameless: dict[str, None] = {}  # ids, in the list's order

    def run(self) -> None:
        """Read from the newest page down, until the list ends or nothing older can be new."""
        run, address = self.fetch_run, self.fetch_run.address
        if address.host and (address.kind != "list" or run.http.login):
            self._read_computer()
        walk = ListPass(run, address.first_list())
        for page in walk.pages():
            if page.next_url:
                self._resume.mark_gap()
            self._record_page(page)
            if self._may_stop and page.next_url and self._can_stop_at(page, walk):
                run.note(
                    "It stopped at a page of settled tasks that you have already; "
                    + advise(Action.FETCH_ALL)
                    + " reads every page."
                )
                break
        else:
            self._find_missing(walk)
            for deleted in self._pending.outcomes.keys() - self._listed:
                del self._pending.outcomes[deleted]
        self._fetch_names()
        self._pending.uncounted = self._pending.excess_over(walk.totals)
        self._resume.keep(self._pending)
        if not run.report.missing:
            self._resume.close_gap()

    def _record_page(self, page: ListPage) -> None:
        """Count the tasks that no earlier page listed, and get their details."""
        run, known = self.fetch_run, self._stored
        fresh = {task.site_id: task for task in page.tasks if task.site_id}
        fresh = {site_id: task for site_id, task in fresh.items() if site_id not in self._listed}
        for site_id, task in fresh.items():
            self._listed.add(site_id)
            if stored.is_settled(task):
                self._pending.outcomes.pop(site_id, None)
            else:
                self._pending.outcomes[site_id] = task.outcome or ""
            if site_id not in known.named:
                self._nameless[site_id] = None
        self._got_names(page.tasks)
        run.report.pages += 1
        run.report.tasks = len(self._listed)
        run.report.new_tasks += len(fresh.keys() - known.listed)
        run.progress(f"Page {run.report.pages:,}: {len(self._listed):,} tasks")
        self._read_details([site_id for site_id in fresh if self._lacks_details(fresh[site_id])])

    def _lacks_details(self, task: Task) -> bool:
        return (
            self._details and bool(task.finished_by) and task.site_id not in self._stored.detailed
        )

    def _read_computer(self) -> None:
        run, address = self.fetch_run, self.fetch_run.address
        # The list matters more, and if that is refused too, it says why.
        with suppress(RefusedError):
            held, _, _ = run.read(address.host_page(), "host")
            if held.is_public_view and run.http.login and not address.drupal:
                run.http.login = None
                run.note(
                    f"The site does not show computer {address.host} as yours, "
                    "so your login was not used further."
                )
            if address.kind != "list":
                run.read(address.apps_page(), "apps")

    def _can_stop_at(self, page: ListPage, walk: ListPass) -> bool:
        if not page.tasks or not all(map(self._is_done_with, page.tasks)):
            return False
        if walk.rows_swapped or self._older_tasks_changed(page.totals):
            return False
        if not self._total_is_accounted_for(walk.totals.tasks):
            return False
        if not self.fetch_run.address.drupal:
            return True
        is_newest_first = int(page.tasks[0].site_id or 0) >= int(page.tasks[-1].site_id or 0)
        self._may_stop = is_newest_first and self._has_the_latest_sent()
        return self._may_stop

    def _is_done_with(self, task: Task) -> bool:
        was_settled = task.site_id in self._stored.settled
        return was_settled and stored.is_settled(task) and not self._lacks_details(task)

    def _older_tasks_changed(self, totals: Totals) -> bool:
        """Whether the site's counts show that an older pending task has changed state."""
        if self._pending.outcomes.keys() <= self._listed:
            return False
        uncounted = self._pending.excess_over(totals)
        return uncounted is None or uncounted != self._pending.uncounted

    def _total_is_accounted_for(self, total: int | None) -> bool:
        """The user may have imported only the first pages."""
        known = len(self._stored.on_host | self._listed)
        if self.fetch_run.address.state:
            # Tasks enter one state's list at any depth, and deleted ones would hide them in a sum.
            return total == known
        return (total or 0) <= known

    def _has_the_latest_sent(self) -> bool:
        """Ids are given when tasks are made, so one that was sent today can lie far down."""
        run = self.fetch_run
        for page in ListPass(run, run.address.latest_sent()).pages():
            if page.ids - self._listed - self._stored.listed:
                return False
            if page.ids <= self._stored.listed:
                break
        return True

    def _find_missing(self, first: ListPass) -> None:
        """If tasks are missing, read the list in another order, and report any still missing."""
        run = self.fetch_run
        if len(self._listed) >= first.expected and not first.rows_swapped:
            return
        self._resume.mark_gap()
        second = ListPass(run, run.address.first_list(names=True))
        with suppress(RefusedError):
            for page in second.pages():
                self._record_page(page)
        expected = min(first.expected, second.expected) if second.totals.tasks else first.expected
        run.report.missing = max(0, expected - len(self._listed))
        if run.report.missing:
            run.note(
                f"The site counts {count(expected, 'task')}, but its pages showed only "
                f"{len(self._listed):,}: {run.report.missing:,} missing. "
                "The same command will look for them again."
            )

    def _read_details(self, ids: list[str]) -> None:
        run, missing = self.fetch_run, 0
        for site_id in ids:
            run.progress(f"Page {run.report.pages:,}: task {site_id}")
            try:
                held, _, _ = run.read(run.address.task_page(site_id), "task", site_id)
            except MissingError:
                if (missing := missing + 1) == len(ids) > _MAX_MISSING:
                    raise
                run.note(
                    "Some tasks were deleted from the site before their details could be read."
                )
                continue
            if held.tasks:
                run.report.details += 1
                self._nameless.pop(site_id, None)

    def _fetch_names(self) -> None:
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
        run = self.fetch_run
        for page in ListPass(run, run.address.first_list(names=True)).pages():
            self._got_names(page.tasks)
            if not self._nameless or not any(task.name for task in page.tasks):
                break

    def _got_names(self, tasks: list[Task]) -> None:
        for task in tasks:
            if task.name and task.site_id:
                self._nameless.pop(task.site_id, None)
