"""The state of one run of `fetch`: request a page, parse it, and spool its observations at once."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from ...errors import CrunchbenchError, UnreadableError
from ...util.progress import Progress
from .. import boinc_xml
from ..observations import Observation, Problem, Task
from ..source import ImportOptions
from ..store import spool
from ..store.spool import Activity, SpoolPeriod
from . import contents, page, status
from .addresses import SiteAddress, origin_of
from .contents import PageContents, PageContext
from .error_pages import ErrorPageError, ErrorPageKind
from .http import SAVE_INSTEAD, HttpClient, HttpReply, MissingError, RefusedError, robot_check
from .identity import PageIdentity
from .report import FetchReport

# Servers refuse addresses much beyond 8,000 characters.
_BATCH_TASKS, _BATCH_CHARS = 100, 4000


@dataclass
class FetchRun:
    """The HTTP client, the spool and the report of one run."""

    database: Path
    address: SiteAddress
    http: HttpClient
    options: ImportOptions
    progress: Progress
    report: FetchReport = field(default_factory=FetchReport)
    period: SpoolPeriod = field(default_factory=lambda: SpoolPeriod.of_its_own(Activity.FETCH))

    def _context(self, task: str | None = None) -> PageContext:
        asked = PageIdentity(
            self.address.base, host=self.address.host, task=task, workunit=self.address.workunit
        )
        return PageContext(self.options, float(int(time.time())), asked=asked)

    def read(
        self, url: str, kind: str, task: str | None = None
    ) -> tuple[PageContents, page.Page, HttpReply]:
        """Fetch and spool a page. Raises RefusedError unless it is of the expected kind."""
        reply = self.http.get(url)
        held, parsed = self._parse(reply, task)
        if held.kind != kind:
            raise RefusedError(
                f"{origin_of(reply.url)} answered with another page than was asked for. "
                + SAVE_INSTEAD
            )
        self.keep(held.found)
        return held, parsed, reply

    def _parse(self, reply: HttpReply, task: str | None = None) -> tuple[PageContents, page.Page]:
        try:
            parsed = page.parse(reply.text)
            return contents.of_page(parsed, self._context(task)), parsed
        except ErrorPageError as error_page:
            raise self._error_for(error_page, reply.url) from None
        except UnreadableError:
            raise RefusedError(
                f"{origin_of(reply.url)} answered with a page that crunchbench can't read. "
                + SAVE_INSTEAD
            ) from None

    def _error_for(self, error_page: ErrorPageError, url: str) -> CrunchbenchError:
        site = origin_of(url)
        match error_page.kind:
            case ErrorPageKind.LOGIN:
                return self.http.login_error(url)
            case ErrorPageKind.MAINTENANCE:
                return CrunchbenchError(f"{site} is down for maintenance. Try again later.")
            case ErrorPageKind.ERROR:
                return MissingError(
                    f"{site} answered with an error page: {error_page.detail[:100]!r}. Check "
                    "the address in your browser. " + SAVE_INSTEAD
                )
            case ErrorPageKind.ROBOT_CHECK:
                return robot_check(url)

    def statuses(self, by: str, tasks: list[str]) -> list[Observation | Problem]:
        """Ask result_status.php about these ids or names. The answer is not spooled."""
        reply = self.http.get(self.address.status_page(by, tasks))
        if boinc_xml.root_tag(reply.text[:2000]) != "results":
            self._parse(reply)  # a project that is down answers with a page
            raise RefusedError(f"{origin_of(reply.url)} did not answer with the tasks' status.")
        asked = set(tasks)
        found = status.tasks_in(boinc_xml.parse(reply.text))
        wanted: list[Observation | Problem] = [
            each for each in found if isinstance(each, Problem) or {each.name, each.site_id} & asked
        ]
        return contents.assign_project_and_host(wanted, PageIdentity(), self._context())

    def keep(self, found: list[Observation | Problem]) -> list[Task]:
        """Spool the observations, report the problems, and return the tasks."""
        observations = (each for each in found if isinstance(each, Observation))
        spool.append(self.database, observations, self.period)
        for problem in (each for each in found if isinstance(each, Problem)):
            self.note("A task could not be read: " + problem.cause + ".")
        return [each for each in found if isinstance(each, Task)]

    def note(self, text: str) -> None:
        """Add a note to the report, once."""
        if text not in self.report.notes and len(self.report.notes) < 20:
            self.report.notes.append(text)


def batches(tasks: list[str]) -> Iterator[list[str]]:
    """Split ids or names into batches that fit in one URL."""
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
