"""Every answer as one HTML page that needs no network."""

import base64
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

import jinja2
from markupsafe import Markup
from matplotlib.figure import Figure

from ...progress import Progress
from ...words import count, printable
from ..cohorts.factors import Factor, noun
from ..compare.results import Comparisons
from ..explain.results import Findings, Gap, Gaps
from ..summary.results import Summary
from ..timeline.results import Timeline
from . import layout, summary
from .charts import comparisons as comparison_charts
from .charts import style
from .charts import timeline as timeline_chart
from .document import Block, Notes, Paragraph, Table
from .findings import diagnosis
from .formats import render
from .setups import SetupFacts, card_of

# Each takes a few tenths of a second to draw, and some 100 KB of the page.
MOST_CHARTS = 120

_LEAST_TASKS_FOR_A_TIMELINE = 10
_MOST_WITHOUT_AN_OVERVIEW = 2

_QUESTIONS: dict[str, str] = {
    Factor.VERSION: "Is the new app faster?",
    Factor.GPU: "Which card does most?",
}
_CHART_OF_ALL_LEVELS: dict[str, str] = {Factor.CONCURRENCY: "concurrency", Factor.PCIE: "link"}

_REMEDIES = {
    Gap.VERSION: (
        "App version",
        "Tick cpu_sched under Options > Event Log options in BOINC Manager, "
        "or import the project's task list pages.",
    ),
    Gap.CARD: (
        "Card",
        "Tick coproc_debug under Options > Event Log options, or leave `crunchbench watch` "
        "running.",
    ),
    Gap.LINK: ("PCIe link", "Run `crunchbench probe` while the card is busy."),
    Gap.CONCURRENCY: (
        "Tasks per card",
        "Import the whole BOINC data directory, or state it: "
        "`crunchbench note --from DATE concurrency=2`.",
    ),
    Gap.VALIDATION: (
        "Validation and credit",
        "Save the project's task list pages and import them.",
    ),
    Gap.POWER: ("Power", "Leave `crunchbench watch` running, or import a GPU-Z log."),
}


@dataclass(frozen=True)
class Contents:
    """All in words already."""

    answers: dict[str, Comparisons]  # by factor
    summary: Summary
    timeline: Timeline
    findings: Findings
    gaps: Gaps


@dataclass
class Section:
    title: str
    parts: list[Markup] = field(default_factory=list)


def page(contents: Contents, progress: Progress) -> str:
    drawn = _Page(progress)
    answers = [
        drawn.question(factor, result)
        for factor, result in contents.answers.items()
        if result.comparisons or factor == Factor.VERSION
    ]
    drawn.add_summaries(contents.summary)
    for factor, result in contents.answers.items():
        if factor != Factor.GPU:  # that one is not about one card
            drawn.add_comparisons(factor, result)
    drawn.add_timelines(contents.timeline)

    source = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return environment.from_string(source).render(
        about=_about(contents.summary),
        answers=answers,
        cards=[drawn.cards[card] for card in sorted(drawn.cards)],
        findings=_html(diagnosis.laid_out(contents.findings)),
        missing=_html(_what_is_missing(contents, drawn.charts)),
    )


class _Page:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self.charts = 0
        self.cards: dict[tuple[str, str], Section] = {}

    def question(self, factor: str, result: Comparisons) -> Section:
        title = _QUESTIONS.get(factor) or f"Does the {noun(factor)} matter?"
        section = Section(printable(title), [_html(_in_brief(result))])
        timed = [each for each in result.comparisons if each.speedup]
        if factor != Factor.GPU and len(timed) > _MOST_WITHOUT_AN_OVERVIEW:
            section.parts.insert(
                0, self._chart(comparison_charts.draw, result.comparisons, "forest")
            )
        return section

    def add_summaries(self, whole: Summary) -> None:
        by_card = defaultdict(list)
        for row in whole.setups:
            by_card[_card(row.setup)].append(row)
        for card, rows in by_card.items():
            self._add(card, _html(summary.laid_out(replace(whole, setups=rows, notes=[]))))

    def add_comparisons(self, factor: str, result: Comparisons) -> None:
        timed = defaultdict(list)
        for each in result.comparisons:
            card = _card(each.setup)
            self._add(card, _html(layout.answer(each)))
            self._add(card, self._chart(comparison_charts.draw, [each]))
            if each.speedup:
                timed[card].append(each)
        if kind := _CHART_OF_ALL_LEVELS.get(factor):
            for card, comparisons in timed.items():
                self._add(card, self._chart(comparison_charts.draw, comparisons, kind))

    def add_timelines(self, timeline: Timeline) -> None:
        for track in timeline.tracks:
            if len(track.timings) >= _LEAST_TASKS_FOR_A_TIMELINE:
                self._add(_card(track.setup), self._chart(timeline_chart.draw, [track]))

    def _add(self, card: tuple[str, str], part: Markup) -> None:
        self.cards.setdefault(card, Section(printable(": ".join(card)))).parts.append(part)

    def _chart(self, draw: Callable[..., Figure], *of: object) -> Markup:
        self.charts += 1
        if self.charts > MOST_CHARTS:
            return Markup()
        self._progress(f"Drawing chart {self.charts}")
        figure = draw(*of)
        picture = base64.b64encode(style.as_png(figure)).decode()
        markup = Markup('<figure><img src="data:image/png;base64,{}" alt="Chart. {}"></figure>')
        return markup.format(picture, " ".join(figure.get_suptitle().split()))


def _card(setup: SetupFacts) -> tuple[str, str]:
    return str(setup["host"]), card_of(setup) or "card unknown"


def _html(blocks: Iterable[Block]) -> Markup:
    return Markup(render(blocks, "html"))


def _in_brief(result: Comparisons) -> Iterator[Block]:
    answers = result.comparisons
    if result.ranking and answers:
        yield layout.ranking(result.ranking)
    if result.question.by != Factor.GPU or len(answers) <= _MOST_WITHOUT_AN_OVERVIEW:
        yield from (Paragraph(each.headline, each.verdict) for each in answers)
    yield from map(Paragraph, result.notes)


def _about(whole: Summary) -> str:
    tasks = count(sum(row.n for row in whole.setups), "timed task")
    hosts = count(len({row.setup["host"] for row in whole.setups}), "host")
    return f"{tasks} on {hosts}. Made on {date.today()}. "


def _what_is_missing(contents: Contents, charts: int) -> Iterator[Block]:
    gaps, notes = contents.gaps, contents.summary.notes
    if gaps.lacking:
        table = Table(["What", "Missing for", "How to get it"], words=3)
        for gap, lacking in gaps.lacking.items():
            what, remedy = _REMEDIES[gap]
            table.rows.append([what, f"{lacking:,} of {count(gaps.tasks, 'task')}", remedy])
        yield table
    elif not notes:
        yield Paragraph("Nothing is missing.")
    yield Notes(notes)
    if charts > MOST_CHARTS:
        yield Paragraph(
            f"Only {MOST_CHARTS} charts are drawn. For the rest, make a report with --host."
        )
