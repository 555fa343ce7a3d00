"""What a page holds, whichever kind it is, and whose it is."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from ...errors import UnreadableError
from ..observations import Observation, Problem, ProjectName, Task
from ..source import ImportOptions, this_machine
from . import computers, identity, labels, pasted_rows, table_rows, task_page
from .identity import Identity
from .page import Page
from .refusals import refusal_in
from .tasks import Entry, tasks_of

NO_TASKS = re.compile(r"(?im)^\s{0,40}(?:no tasks to display|keine aufgaben verfügbar)")
_UNKNOWN = "it is a page of a project's site, but not a task list, task, workunit, computer or application details"


@dataclass(frozen=True)
class Context:
    """What is known of a page from outside it."""

    options: ImportOptions
    saved_at: float
    owner: Callable[[], tuple[str, bool]] = lambda: (this_machine(), True)
    asked: Identity = field(default_factory=Identity)  # what its address says, where it was fetched


@dataclass
class Contents:
    kind: str  # list, task, host or apps
    found: list[Observation | Problem]
    strangers: bool = False  # a computer's page as others than its owner see it

    @property
    def tasks(self) -> list[Task]:
        return [each for each in self.found if isinstance(each, Task)]


def of_page(page: Page, context: Context) -> Contents:
    shown, asked = identity.of_page(page), context.asked
    shown = replace(
        shown,
        host=shown.host or asked.host,
        task=task_page.number_in_heading(page.title) or shown.task,
    )
    if (rows := list(table_rows.entries_in(page))) or any(map(table_rows.header_of, page.rows)):
        # The oldest workunit pages name the app once, above their list.
        above = labels.by_name(labels.fields_in(line for line in page.lines if "\t" in line))
        usual = {"app": above["app"].values[0]} if "app" in above else {}
        usual |= {"host": shown.host} if shown.host else {}
        rows = [
            replace(row, says=usual | row.says) if isinstance(row, Entry) else row for row in rows
        ]
        contents = Contents("list", _tasks(rows, "site list", context))
    elif entry := task_page.entry_of(
        page.lines, "".join(page.preformatted[-1:]), shown.task or asked.task
    ):
        contents = Contents("task", _tasks([entry], "site page", context))
    elif listed := list(computers.listed_in(page)):
        hardware = (computers.hardware_of(facts, host, context.saved_at) for host, facts in listed)
        contents = Contents("host", [each for found in hardware for each in found])
    else:
        contents = _without_tasks(page, page.lines, shown, context)
    return replace(contents, found=placed(contents.found, shown, context))


def of_text(text: str, context: Context) -> Contents:
    text = text.replace("\xa0", " ").replace("\u200b", "").replace("\xad", "")
    if not re.search(r"(?m)^[^>\n]", text):  # quoted in a forum or a mail
        text = re.sub(r"(?m)^> ?", "", text)
    lines, shown = text.split("\n"), identity.of_text(text)
    rows, pages = list(pasted_rows.entries_in(text)), list(task_page.pasted_entries(lines))
    if len(pages) == 1 and shown.task:
        pages[0].says.setdefault("site_id", shown.task)
    if pages and not any(isinstance(row, Entry) for row in rows):
        rows = []
    if rows or pages or pasted_rows.header_in(text):
        found = _tasks(rows, "site list", context) + _tasks(pages, "site page", context)
        contents = Contents("list" if rows or not pages else "task", found)
    else:
        contents = _without_tasks(Page(), lines, shown, context)
    return replace(contents, found=placed(contents.found, shown, context))


def _tasks(
    rows: Iterable[Entry | Problem], source: str, context: Context
) -> list[Observation | Problem]:
    rows = list(rows)
    entries = [row for row in rows if isinstance(row, Entry)]
    return [
        *tasks_of(entries, source, context.options.calendar),
        *(row for row in rows if isinstance(row, Problem)),
    ]


def _without_tasks(page: Page, lines: list[str], shown: Identity, context: Context) -> Contents:
    if facts := computers.facts_in(lines):
        strangers = "owner" in facts and "private" not in facts
        return Contents(
            "host", list(computers.hardware_of(facts, shown.host, context.saved_at)), strangers
        )
    if versions := computers.app_versions_in(lines, shown.host, context.saved_at):
        return Contents("apps", list(versions))
    if any(map(NO_TASKS.match, lines)):
        return Contents("list", [])
    raise refusal_in(page.title, lines, page.asks_password) or UnreadableError(_UNKNOWN)


def placed(
    found: list[Observation | Problem], shown: Identity, context: Context
) -> list[Observation | Problem]:
    """The same with their project and host, after the names of the project."""
    options = context.options
    project = context.asked.address or shown.address or shown.title or options.project
    seen = [each for each in found if isinstance(each, Observation)]
    one_host = len({each.site_host for each in seen}) == 1
    for each in seen:
        each.project = project
        if each.site_host:
            each.host = options.host if one_host else None
        else:
            each.host, assumed = context.owner()
            if isinstance(each, Task):
                each.host_assumed = assumed
    title = shown.title or options.project
    addresses = dict.fromkeys(filter(None, (context.asked.address, shown.address)))
    names = [
        ProjectName(source="site", project=address, title=title)
        for address in addresses
        if title and seen
    ]
    return [*names, *found]
