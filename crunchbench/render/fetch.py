"""Wording of the report of `fetch`."""

from collections.abc import Iterator

from ..advice import Action, advise
from ..analysis.render.document import Block, Paragraph
from ..collector.site.report import FetchReport
from ..util.words import count
from .view import View, frame_of


def _document(report: FetchReport) -> Iterator[Block]:
    if report.is_of_database:
        yield Paragraph(f"Read {count(report.tasks, 'task')}, {report.new_tasks:,} new.")
    elif report.asked:
        yield Paragraph(
            f"Asked for {count(report.asked, 'task')}: the site still holds {report.tasks:,}, "
            f"and gave {count(report.versions, 'version')}."
        )
    elif report.pages:
        details = f", and the details of {report.details:,}" if report.details else ""
        yield Paragraph(
            f"Read {count(report.pages, 'page')}: {count(report.tasks, 'task')}, "
            f"{report.new_tasks:,} new{details}."
        )
    if report.workunits or report.computers:
        yield Paragraph(
            f"Wingmen: read {count(report.workunits, 'workunit')} and "
            f"{count(report.computers, 'computer')}. See "
            + advise(Action.COMPARE_BY, factor="gpu")
            + "."
        )


def _warnings(report: FetchReport) -> list[str]:
    warnings = list(report.notes)
    if report.used_login_from_environment:
        warnings.insert(0, "Using the login from the environment.")
    kept = " What came before is kept; " + advise(Action.FETCH_AGAIN) + "." if report.tasks else ""
    if report.interrupted:
        warnings.append("Interrupted." + kept)
    elif report.failure:
        warnings.append("Error: " + report.failure + kept)
    return warnings


VIEWS = {
    FetchReport: View[FetchReport](
        _document, lambda report: frame_of(FetchReport, [report]), warnings=_warnings
    )
}
