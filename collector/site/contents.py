"""Detect a page's kind, extract its observations, and assign them a project and host."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from ...errors import UnreadableError
from ..observations import Observation, Problem, ProjectName, SourceName, Task
from ..source import ImportOptions, this_machine
from . import computers, identity, labels, pasted_rows, saved_rows, task_page, workunit_page
from .error_pages import detect_error_page
from .forum_markup import without_markup
from .identity import PageIdentity
from .page import Page
from .tasks import TaskEntry, tasks_of

NO_TASKS = re.compile(r"(?im)^\s{0,40}(?:no tasks to display|keine aufgaben verfügbar)")
_UNKNOWN = (
    "it is a page of a project's site, "
    "but not a task list, task, workunit, computer or application details"
)


@dataclass(frozen=True)
class PageContext:
    """What is known of a page from outside it."""

    options: ImportOptions
    saved_at: float
    owner: Callable[[], tuple[str, bool]] = lambda: (this_machine(), True)
    asked: PageIdentity = field(
        default_factory=PageIdentity
    )  # what its address says, where it was fetched


@dataclass
class PageContents:
    """A page's kind and observations."""

    kind: str  # list, workunit, task, host or apps
    found: list[Observation | Problem]
    is_public_view: bool = False  # a computer's page as others than its owner see it

    @property
    def tasks(self) -> list[Task]:
        """The tasks among the observations."""
        return [each for each in self.found if isinstance(each, Task)]


def of_page(page: Page, context: PageContext) -> PageContents:
    """Read a saved or fetched page. Raises UnreadableError for an unknown kind or an error page."""
    shown = identity.of_page(page)
    shown = replace(
        shown,
        host=shown.host or context.asked.host,
        task=task_page.number_in_heading(page.title) or shown.task,
        workunit=context.asked.workunit or shown.workunit,
    )
    contents = _read_page(page, shown, context)
    return replace(contents, found=assign_project_and_host(contents.found, shown, context))


def _read_page(page: Page, shown: PageIdentity, context: PageContext) -> PageContents:
    rows = list(saved_rows.entries_in(page))
    workunit = workunit_page.described_in([page.title, *page.lines], rows, shown.workunit)
    if workunit or rows or any(map(saved_rows.header_of, page.rows)):
        common = _common_to_rows(page, shown)
        for row in rows:
            if isinstance(row, TaskEntry):
                row.texts = common | row.texts
        if workunit:
            return _of_workunit(workunit, rows, context)
        return PageContents("list", _tasks(rows, SourceName.SITE_LIST, context))

    stderr = "".join(page.preformatted[-1:])
    if entry := task_page.entry_of(page.lines, stderr, shown.task or context.asked.task):
        return PageContents("task", _tasks([entry], SourceName.SITE_PAGE, context))

    hardware: list[Observation | Problem] = []
    for host, facts in computers.listed_in(page):
        hardware += computers.hardware_of(facts, host, context.saved_at)
    if hardware:
        return PageContents("host", hardware)
    return _without_tasks(page, page.lines, shown, context)


def _of_workunit(
    workunit: workunit_page.Workunit, rows: list[TaskEntry | Problem], context: PageContext
) -> PageContents:
    for row in rows:
        if isinstance(row, TaskEntry) and workunit.number:
            row.texts["workunit"] = workunit.number
    contents = PageContents("workunit", _tasks(rows, SourceName.WORKUNIT_PAGE, context))
    for task in contents.tasks:
        task.workunit = workunit.name
    return contents


def _common_to_rows(page: Page, shown: PageIdentity) -> dict[str, str]:
    """What is said once, above a list: its computer and, on the oldest workunit pages, the app."""
    common = {}
    above = labels.by_name(labels.fields_in(line for line in page.lines if "\t" in line))
    if "app" in above:
        common["app"] = above["app"].values[0]
    if shown.host:
        common["host"] = shown.host
    return common


def of_text(text: str, context: PageContext) -> PageContents:
    """As `of_page`, for a page that was copied as text."""
    linked_to = identity.of_text(text).address  # the links go with the markup
    text = without_markup(text)
    shown = identity.of_text(text)
    shown = replace(shown, address=shown.address or linked_to)
    contents = _read_text(text, shown, context)
    return replace(contents, found=assign_project_and_host(contents.found, shown, context))


def _read_text(text: str, shown: PageIdentity, context: PageContext) -> PageContents:
    lines = text.split("\n")
    rows = list(pasted_rows.entries_in(text))
    pages = list(task_page.pasted_entries(lines))
    if len(pages) == 1 and shown.task:
        pages[0].texts.setdefault("site_id", shown.task)
    # The dates on a task's page can look like damaged rows.
    if pages and not any(isinstance(row, TaskEntry) for row in rows):
        return PageContents("task", _tasks(pages, SourceName.SITE_PAGE, context))
    if rows and (workunit := workunit_page.described_in(lines, rows, shown.workunit)):
        return _of_workunit(workunit, rows, context)
    if rows or pasted_rows.header_in(text):
        found = _tasks(rows, SourceName.SITE_LIST, context) + _tasks(
            pages, SourceName.SITE_PAGE, context
        )
        return PageContents("list", found)
    return _without_tasks(Page(), lines, shown, context)


def _tasks(
    rows: Iterable[TaskEntry | Problem], source: str, context: PageContext
) -> list[Observation | Problem]:
    rows = list(rows)
    entries = [row for row in rows if isinstance(row, TaskEntry)]
    return [
        *tasks_of(entries, source, context.options.calendar),
        *(row for row in rows if isinstance(row, Problem)),
    ]


def _without_tasks(
    page: Page, lines: list[str], shown: PageIdentity, context: PageContext
) -> PageContents:
    if facts := computers.facts_in(lines):
        is_public_view = "owner" in facts and "private" not in facts
        return PageContents(
            "host", list(computers.hardware_of(facts, shown.host, context.saved_at)), is_public_view
        )
    if versions := computers.app_versions_in(lines, shown.host, context.saved_at):
        return PageContents("apps", list(versions))
    if any(map(NO_TASKS.match, lines)):
        return PageContents("list", [])
    raise detect_error_page(page.title, lines, page.asks_password) or UnreadableError(_UNKNOWN)


def assign_project_and_host(
    found: list[Observation | Problem], shown: PageIdentity, context: PageContext
) -> list[Observation | Problem]:
    """Set each observation's project and host, and put the project's names first."""
    seen = [each for each in found if isinstance(each, Observation)]
    if not seen:
        return found
    project = context.asked.address or shown.address or shown.title or context.options.project
    for each in seen:
        each.project = project
    _set_hosts(seen, context)
    return [*_project_names(shown, context), *found]


def _set_hosts(seen: list[Observation], context: PageContext) -> None:
    # --host can name a site's computer only if the page is about a single one.
    is_one_host = len({each.site_host for each in seen}) == 1
    given = context.options.host if is_one_host else None
    for each in seen:
        if each.site_host:
            each.host = given
            continue
        each.host, assumed = context.owner()
        if isinstance(each, Task):
            each.host_assumed = assumed


def _project_names(shown: PageIdentity, context: PageContext) -> list[ProjectName]:
    title = shown.title or context.options.project
    if not title:
        return []
    addresses = dict.fromkeys(filter(None, (context.asked.address, shown.address)))
    return [
        ProjectName(source=SourceName.SITE, project=address, title=title) for address in addresses
    ]
