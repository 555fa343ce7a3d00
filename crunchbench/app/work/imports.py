"""The app's import jobs: BOINC's directory, files, uploads, project sites and `probe`."""

import os
import shutil
from dataclasses import replace
from html import escape
from pathlib import Path
from typing import Any

from ...api import example
from ...errors import CrunchbenchError
from ...render.import_files import resemblance_in_words
from ...results.public import ImportReport, Result, Skipped
from ...util.files import replacing
from ...util.progress import Progress
from ...util.words import listing
from .. import uploads
from ..jobs import JobOutcome, SupersedeQuestion
from ..messages import Params
from ..rendering import blocks_html

_OPTIONS = ("host", "project", "tz", "task", "date_order", "decimal")


def boinc(params: Params, progress: Progress) -> JobOutcome:
    """Import the local BOINC data directory."""
    return _import_outcome(params, _import(params, progress))


def typed_path(params: Params, progress: Progress) -> JobOutcome:
    """Import the file or folder whose path the user typed."""
    if not (path := params.get("path")):
        raise CrunchbenchError("Name a folder or a file.")
    return _import_outcome(params, _import(params, progress, uploads.typed_path(path)))


def uploaded(params: Params, progress: Progress) -> JobOutcome:
    """Import the uploaded files, oldest first."""
    folder = uploads.folder_of(params.database)
    in_order_of_saving = sorted(folder.iterdir(), key=lambda path: (path.stat().st_mtime, path))
    report = _import(params, progress, *in_order_of_saving, copies=True)

    def by_name(unread: list[Skipped]) -> list[Skipped]:
        return [replace(each, file=each.file.removeprefix(f"{folder}{os.sep}")) for each in unread]

    failed, skipped, problems = map(by_name, (report.failed, report.skipped, report.problems))
    return _import_outcome(
        params, replace(report, failed=failed, skipped=skipped, problems=problems)
    )


def _import_outcome(params: Params, report: ImportReport) -> JobOutcome:
    """The import's outcome, with a question for each sheet that resembles an earlier one."""
    to_ask = [each for each in report.resembles if each.earlier_import != report.number]
    questions = [
        SupersedeQuestion(
            resemblance_in_words(each), each.earlier_import, report.number or 0, each.earlier_file
        )
        for each in to_ask
    ]
    others = [each for each in report.resembles if each not in to_ask]
    outcome = _outcome(params, replace(report, resembles=others))
    if not any(report.files.values()):
        return replace(outcome, summary="", trouble="Nothing in that could be read.")
    return replace(outcome, questions=questions, has_unread_input=bool(report.failed))


def _import(params: Params, progress: Progress, *paths: Path, copies: bool = False) -> ImportReport:
    options: dict[str, Any] = {name: params.text(name).strip() or None for name in _OPTIONS}
    return params.db.import_files(
        *paths,
        **options,
        columns=params.text("columns").replace(",", " ").split(),
        copies=copies,
        list_repeats=False,
        progress=progress.listener,
        cancel=progress.cancel,
    )


def site(params: Params, progress: Progress) -> JobOutcome:
    """Fetch tasks from a project's site, and name the computers that got them."""
    before = {each.host: each.tasks for each in params.db.hosts()}
    report = params.db.fetch(
        params.text("url").strip(),
        login=params.get("login"),
        host=params.get("host"),
        project=params.get("project"),
        everything=bool(params.get("everything")),
        wingmen=params.get("read") == "wingmen",
        details=params.get("read") == "details",
        versions=params.get("read") == "versions",
        progress=progress.listener,
        cancel=progress.cancel,
    )
    outcome = replace(
        _outcome(params, report), has_unread_input=bool(report.failure or report.interrupted)
    )
    if report.failure and not report.tasks:
        return replace(outcome, trouble=report.failure, warnings=report.notes)
    hosts = [each.host for each in params.db.hosts() if each.tasks != before.get(each.host)]
    named = f"<p>Computer{'s' * (len(hosts) > 1)}: {escape(listing(hosts))}.</p>" if hosts else ""
    return replace(outcome, summary=outcome.summary + named)


def cards(params: Params, progress: Progress) -> JobOutcome:
    """Probe this computer's cards."""
    return _outcome(params, params.db.probe(progress=progress.listener, cancel=progress.cancel))


def _outcome(params: Params, result: Result[Any]) -> JobOutcome:
    summary = blocks_html(params.only({}), result.document(), details=False)
    return JobOutcome(str(summary), result.warnings)


def example_at(path: Path) -> None:
    """Create the example database at `path`."""
    made = example().path
    with replacing(path, durable=False) as draft:
        shutil.copy(made, draft)
    shutil.rmtree(made.parent, ignore_errors=True)  # a worker runs nothing at its exit
