"""One run of `fetch`: asking for a page, reading it, and keeping what it holds at once."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from ...errors import CrunchbenchError, UnreadableError
from .. import boinc_xml
from ..observations import Observation, Problem, Task
from ..source import ImportOptions
from ..store import spool
from . import contents, page, status
from .addresses import Address, origin_of
from .contents import Contents, Context
from .http import SAVE_INSTEAD, HttpClient, MissingError, RefusedError, Reply
from .identity import Identity
from .refusals import RefusalPageError

# Servers refuse addresses much beyond 8,000 characters.
_BATCH_TASKS, _BATCH_CHARS = 100, 4000


@dataclass
class FetchReport:
    requests: int = 0
    pages: int = 0  # of the task list
    tasks: int = 0  # that the site listed, or still held
    new_tasks: int = 0
    details: int = 0  # task pages that were read
    asked: int = 0  # tasks whose version was asked for
    versions: int = 0
    interrupted: bool = False
    failure: str | None = None  # why it ended early; what came before is kept
    notes: list[str] = field(default_factory=list)


@dataclass
class FetchRun:
    database: Path
    address: Address
    http: HttpClient
    options: ImportOptions
    progress: Callable[[str], None]
    report: FetchReport = field(default_factory=FetchReport)

    def _context(self, task: str | None = None) -> Context:
        asked = Identity(self.address.base, host=self.address.host, task=task)
        return Context(self.options, float(int(time.time())), asked=asked)

    def read(
        self, url: str, kind: str, task: str | None = None
    ) -> tuple[Contents, page.Page, Reply]:
        """A page of the expected kind, kept."""
        reply = self.http.get(url)
        held, parsed = self._understood(reply, task)
        if held.kind != kind:
            raise RefusedError(
                f"{origin_of(reply.url)} answered with another page than was asked for. {SAVE_INSTEAD}"
            )
        self.keep(held.found)
        return held, parsed, reply

    def _understood(self, reply: Reply, task: str | None = None) -> tuple[Contents, page.Page]:
        site = origin_of(reply.url)
        try:
            parsed = page.parse(reply.text)
            return contents.of_page(parsed, self._context(task)), parsed
        except RefusalPageError as refusal:
            if refusal.kind == "login":
                raise self.http.login_wanted(reply.url) from None
            if refusal.kind == "maintenance":
                raise CrunchbenchError(
                    f"{site} is down for maintenance. Try again later."
                ) from None
            if refusal.kind == "error":
                said = f"{site} answered with an error page: {refusal.detail[:100]!r}."
                raise MissingError(
                    f"{said} Check the address in your browser. {SAVE_INSTEAD}"
                ) from None
            raise RefusedError(
                f"{site} keeps programs out with a check for robots. {SAVE_INSTEAD}"
            ) from None
        except UnreadableError:
            raise RefusedError(
                f"{site} answered with a page that crunchbench can't read. {SAVE_INSTEAD}"
            ) from None

    def statuses(self, by: str, tasks: list[str]) -> list[Observation | Problem]:
        """What result_status.php says of these ids or names; not kept yet."""
        reply = self.http.get(self.address.status_page(by, tasks))
        if boinc_xml.root_tag(reply.text[:2000]) != "results":
            self._understood(reply)  # a project that is down answers with a page
            raise RefusedError(f"{origin_of(reply.url)} did not answer with the tasks' status.")
        asked = set(tasks)
        found = status.tasks_in(boinc_xml.parse(reply.text))
        wanted: list[Observation | Problem] = [
            each for each in found if isinstance(each, Problem) or {each.name, each.site_id} & asked
        ]
        return contents.placed(wanted, Identity(), self._context())

    def keep(self, found: list[Observation | Problem]) -> list[Task]:
        spool.append(self.database, (each for each in found if isinstance(each, Observation)))
        for problem in (each for each in found if isinstance(each, Problem)):
            self.note(f"A task could not be read: {problem.cause}.")
        return [each for each in found if isinstance(each, Task)]

    def note(self, text: str) -> None:
        if text not in self.report.notes and len(self.report.notes) < 20:
            self.report.notes.append(text)


def batches(tasks: list[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for task in tasks:
        if batch and (len(batch) == _BATCH_TASKS or size + len(quote(task)) > _BATCH_CHARS):
            yield batch
            batch, size = [], 0
        batch.append(task)
        size += len(quote(task)) + 1
    if batch:
        yield batch
