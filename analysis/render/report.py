"""`report`: everything, as one HTML page that needs no network."""

import base64
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

import jinja2
from markupsafe import Markup
from matplotlib.figure import Figure

from ..cohorts.families import families
from ..cohorts.selection import Connection, Selection
from ..cohorts.setup import factors_of, noun
from ..compare.answering import compare_families
from ..compare.results import Comparisons, Question
from ..explain import explain
from ..explain.gaps import gaps
from ..summary.setups import summarise_families
from ..timeline.tracing import timeline_of
from . import steps, verdicts
from .charts import comparisons as comparison_charts
from .charts import style
from .charts import timeline as timeline_chart
from .document import Block, Notes, Paragraph, Table
from .figures import count
from .formats import printable, render
from .layout import changes, document

MOST_CHARTS = 120


@dataclass
class Section:
    title: str
    parts: list[Markup] = field(default_factory=list)


class _Page:
    def __init__(self, progress: Callable[[str], None]) -> None:
        self._progress, self.charts = progress, 0

    @staticmethod
    def html(blocks: Iterable[Block]) -> Markup:
        return Markup(render(blocks, "html"))

    def chart(self, draw: Callable[..., Figure], *of: object) -> Markup:
        self.charts += 1
        if self.charts > MOST_CHARTS:
            return Markup()
        self._progress(f"Drawing chart {self.charts}")
        figure = draw(*of)
        picture = base64.b64encode(style.as_png(figure)).decode()
        markup = Markup('<figure><img src="data:image/png;base64,{}" alt="Chart. {}"></figure>')
        return markup.format(picture, " ".join(figure.get_suptitle().split()))


def report(db: Connection, selection: Selection, progress: Callable[[str], None]) -> str:
    found, page = families(db, selection), _Page(progress)
    factors = [*factors_of(cohort.setup for family in found for cohort in family)]
    answers = {
        factor: verdicts.worded(compare_families(db, found, Question(factor))) for factor in factors
    }
    summary, timeline = summarise_families(db, found), steps.worded(timeline_of(found))
    findings = explain(db, selection, steps=timeline)

    top = [
        _answers(page, factor, result)
        for factor, result in answers.items()
        if result or factor == "version"
    ]
    cards: dict[tuple[str, str], Section] = {}

    def card(setup: dict[str, object]) -> Section:
        name = str(setup["gpu"] or ("CPU" if setup["resource"] == "cpu" else "card unknown"))
        return cards.setdefault(
            (str(setup["host"]), name), Section(printable(f"{setup['host']}: {name}"))
        )

    rows = defaultdict(list)
    for row in summary.setups:
        rows[card(row.setup).title].append(row)
    for section in cards.values():
        section.parts.append(
            page.html(document(replace(summary, setups=rows[section.title], notes=[])))
        )
    for factor, result in answers.items():
        own = defaultdict(list)
        for each in result if factor != "gpu" else ():
            card(each.setup).parts += [
                page.html(
                    [Paragraph(each.headline, each.verdict), changes(each), Notes(each.notes)]
                ),
                page.chart(comparison_charts.draw, [each]),
            ]
            own[card(each.setup).title].append(each)
        for group in own.values() if factor in ("concurrency", "pcie") else ():
            if group := [each for each in group if each.speedup]:
                kind = "link" if factor == "pcie" else factor
                card(group[0].setup).parts.append(page.chart(comparison_charts.draw, group, kind))
    for track in timeline.tracks:
        if len(track.timings) >= 10:
            card(track.setup).parts.append(page.chart(timeline_chart.draw, [track]))

    missing = gaps(db)
    blocks: list[Block] = (
        [Table(["What", "Missing for", "How to get it"], missing, words=3)] if missing else []
    )
    blocks += (
        [Notes(summary.notes)]
        if summary.notes
        else []
        if missing
        else [Paragraph("Nothing is missing.")]
    )
    if page.charts > MOST_CHARTS:
        blocks.append(
            Paragraph(
                f"Only {MOST_CHARTS} charts are drawn. For the rest, make a report with --host."
            )
        )
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string(
        Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    )
    tasks, hosts = (
        sum(row.n for row in summary.setups),
        len({row.setup["host"] for row in summary.setups}),
    )
    return template.render(
        about=f"{count(tasks, 'timed task')} on {count(hosts, 'host')}. Made on {date.today()}. ",
        answers=top,
        cards=[cards[key] for key in sorted(cards)],
        findings=page.html(findings.document()),
        missing=page.html(blocks),
    )


def _answers(page: _Page, factor: str, result: Comparisons) -> Section:
    title = {"version": "Is the new app faster?", "gpu": "Which card does most?"}.get(factor)
    section = Section(printable(title or f"Does the {noun(factor)} matter?"))
    blocks = list(document(result))[:1] if result.ranking and result else []
    blocks += [
        Paragraph(each.headline, each.verdict)
        for each in result
        if factor != "gpu" or len(result) < 3
    ]
    section.parts.append(page.html([*blocks, *map(Paragraph, result.notes)]))
    if factor != "gpu" and sum(bool(each.speedup) for each in result) > 2:
        section.parts.insert(0, page.chart(comparison_charts.draw, result.comparisons, "forest"))
    return section
