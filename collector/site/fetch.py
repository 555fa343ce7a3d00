"""Fetch tasks from a project's site: the entry point of `fetch`."""

from contextlib import closing
from pathlib import Path

from ...advice import Action, advise
from ...errors import ArgumentError, CancelledError, CrunchbenchError
from ...util.progress import Progress
from ..observations import ProjectName, SourceName, Task
from ..source import ImportOptions
from . import stored
from .addresses import SiteAddress, address_of
from .fetch_run import FetchRun, batches
from .http import HttpClient
from .list_fetch import ListFetch
from .login import Login
from .report import FetchReport
from .wingmen import WingmenFetch

# A site deletes its oldest tasks first. If it held none of this many batches, it has no older ones.
_MAX_MISSES = 3


def fetch(
    database: Path,
    url: str,
    *,
    details: bool,
    versions: bool,
    everything: bool,
    login: str | None,
    host: str | None,
    project: str | None,
    pause: float,
    progress: Progress,
    wingmen: bool = False,
) -> FetchReport:
    """Fetch a computer's task list or, with `versions`, the versions of the tasks that have none.

    Each page is in the spool before the next is asked for. Wrong arguments raise CrunchbenchError.
    A refusal, a failing site or Ctrl+C ends the run, and the report says so beside what was got.
    """
    if versions and (details or wingmen):
        other = "details" if details else "wingmen"
        raise ArgumentError(f"Ask for {other} and for versions in separate runs.")
    address = _address(url, versions)
    secret = Login.from_environment() if login is None else Login.of(login)
    with closing(HttpClient(address.base, secret, pause, progress)) as http:
        options = ImportOptions(None if versions else host, project)
        run = FetchRun(database, address, http, options, progress)
        if versions and host:
            run.note(advise(Action.HOST_NOT_USED) + ": each task keeps the host that it has.")
        _run(run, details, versions, wingmen, everything)
    run.report.requests = http.requests
    run.report.used_login_from_environment = login is None and secret is not None
    return run.report


def _run(run: FetchRun, details: bool, versions: bool, wingmen: bool, everything: bool) -> None:
    try:
        if versions:
            _fetch_versions(run, everything)
        else:
            ListFetch(run, details, everything).run()
        if wingmen:
            WingmenFetch(run, everything).run()
    except (KeyboardInterrupt, CancelledError):
        run.report.interrupted = True
    except CrunchbenchError as error:
        run.report.failure = str(error)


def _address(url: str, versions: bool) -> SiteAddress:
    # The messages don't repeat the address: some of a site's addresses hold the account key.
    url = url.strip()
    address = address_of(url if "://" in url else f"https://{url}")
    if not address.base:
        raise CrunchbenchError(
            "That is not a web address. Copy it from your browser's address bar."
        )
    has_list = address.host or (
        address.kind == "list" and (address.drupal or "userid" in address.query)
    )
    if not versions and not has_list:
        raise CrunchbenchError(
            "That is not the address of a computer or of a task list. On the project's site, "
            "open your account, then your computers, then Tasks, and copy that address. Put it "
            "in double quotes."
        )
    return address


def _fetch_versions(run: FetchRun, everything: bool) -> None:
    """Ask for the tasks that have no version, newest first."""
    project, names = stored.without_version(run.database, run.address.base, run.options.project)
    if not names:
        run.note(
            f"No task of {project or 'this project'} lacks a version. "
            "If you expected some, import the job log."
        )
    askable = [name for name in names if "," not in name]  # commas separate the names in a request
    misses = 0
    for batch in batches(askable):
        run.progress(f"Asking for versions: {run.report.asked:,} of {len(names):,} tasks")
        held = _ask_for_versions(run, batch, project)
        misses = 0 if held else misses + 1
        left = len(names) - run.report.asked
        if misses == _MAX_MISSES and left and not everything:
            run.note(
                f"The {left:,} older tasks were not asked for; "
                + advise(Action.FETCH_ALL)
                + " asks for them too."
            )
            break


def _ask_for_versions(run: FetchRun, names: list[str], project: str | None) -> list[Task]:
    """Keep and return those of the tasks that the site still holds."""
    found = run.statuses("names", names)
    held = [each for each in found if isinstance(each, Task)]
    if held and project:  # the site knows the project's tasks, so this is its address
        found.insert(
            0, ProjectName(source=SourceName.SITE, project=run.address.base, title=project)
        )
    run.keep(found)
    run.report.asked += len(names)
    run.report.tasks += len(held)
    run.report.versions += sum(task.version is not None for task in held)
    return held
