"""`explain`: what went wrong and what is harmless, worst first."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ..cohorts.selection import Connection, Selection
from ..render.document import Block, Notes, Paragraph
from ..render.figures import count
from ..render.steps import worded
from ..showing import Shown
from ..timeline.results import Timeline
from ..timeline.tracing import timeline
from . import devices, logs, slowdowns, usage
from .finding import Finding, Locate

_WORST_FIRST = ("error", "warning", "info")
_LEADS = {"error": "Problem", "warning": "Worth a look", "info": "For information"}


@dataclass(frozen=True)
class Findings(Shown):
    findings: list[Finding]
    notes: list[str] = field(default_factory=list)  # what the data can't tell

    def document(self) -> Iterator[Block]:
        if not self.findings:
            yield Paragraph("Nothing was found wrong.")
        for each in self.findings:
            lead = "Harmless" if each.code == "harmless-message" else _LEADS[each.severity]
            yield Paragraph(f"{lead} ({each.code}): {each.message}", each.severity)
            yield Notes([*each.evidence, *([f"To try: {each.advice}"] if each.advice else [])])
        yield from map(Paragraph, self.notes)


def explain(
    db: Connection,
    selection: Selection,
    locate: Locate | None = None,
    steps: Timeline | None = None,
) -> Findings:
    locate = locate or (lambda *_: None)
    selection.define_views(db)
    found = [
        *logs.findings(db, locate),
        *devices.findings(db),
        *slowdowns.findings(db, (steps or worded(timeline(db, selection))).tracks),
        *usage.findings(db, locate),
    ]
    found.sort(
        key=lambda each: (
            _WORST_FIRST.index(each.severity),
            each.code == "harmless-message",
            -each.tasks,
        )
    )
    return Findings(found, [*usage.what_files_cant_tell(db), *_blind_spots(db)])


def _blind_spots(db: Connection) -> Iterator[str]:
    ((tasks, logged_only, cut),) = db.execute(
        """SELECT count(*), count(*) FILTER (failures_seen IS NOT TRUE AND time_source = 'job log'),
            (SELECT count(*) FROM stderr SEMI JOIN chosen USING (project, name) WHERE truncated) FROM chosen"""
    ).fetchall()
    if not tasks:
        yield "There are no tasks to look at. Run `crunchbench import`, or name a log: crunchbench explain FILE"
    elif logged_only == tasks:
        yield "A job log lists only successes, so failures can't be seen here. The project's task list pages show them."
    if cut:
        yield f"Part of {count(cut, 'log')} is missing, so an earlier error or restart may have been lost."
