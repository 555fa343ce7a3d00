"""The report: every answer on one self-contained HTML page."""

import base64
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import jinja2
from markupsafe import Markup

from ...advice import Action, advise
from ...data.factors import Factor, noun
from ...util.progress import Progress
from ...util.words import count, day, printable
from ..compare.results import Comparison, Comparisons
from ..costs.results import Costs
from ..explain.results import Findings, MissingFact, MissingFacts
from ..status.results import Status
from ..summary.crowd import Crowd
from ..summary.results import Summary
from ..timeline.results import Timeline, Track
from . import comparison_layout, rankings, report_overview, summary, wingmen
from .arrivals import has_no_tasks
from .charts import sparkline
from .costs import tables as costs
from .document import Block, Bullets, Paragraph, Table
from .findings import diagnosis, status
from .formats import render_for_page
from .setups import SetupFacts, card_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Each takes a few tenths of a second to draw, and some 100 KB of the page.
MOST_CHARTS = 120

# With more hosts nobody reads the page through, and their charts would take a minute to draw.
# It then opens with an overview, and each host is folded away with small pictures.
MOST_HOSTS_IN_FULL = 8

_MOST_FINDINGS_UNFOLDED = 5  # on such a page
_LEAST_TASKS_FOR_A_TIMELINE = 10
_MOST_WITHOUT_AN_OVERVIEW = 2

_QUESTIONS: dict[str, str] = {
    Factor.VERSION: "Is the new app faster?",
    Factor.GPU: "Which card does most?",
}
_CHART_OF_ALL_LEVELS: dict[str, str] = {
    Factor.CONCURRENCY: "concurrency",
    Factor.PCIE: "link",
    Factor.POWER: "power",
}

_REMEDIES = {
    MissingFact.VERSION: (
        "App version",
        "Tick cpu_sched under Options > Event Log options in BOINC Manager, "
        "or import the project's task list pages.",
    ),
    MissingFact.CARD: (
        "Card",
        "Tick coproc_debug under Options > Event Log options, or leave "
        + advise(Action.LEAVE_RUNNING)
        + ".",
    ),
    MissingFact.LINK: ("PCIe link", "Run " + advise(Action.PROBE) + " while the card is busy."),
    MissingFact.CONCURRENCY: (
        "Tasks per card",
        "Import the whole BOINC data directory, or state it: "
        + advise(Action.NOTE, key="concurrency", example="2")
        + ".",
    ),
    MissingFact.VALIDATION: (
        "Validation and credit",
        "Save the project's task list pages and import them.",
    ),
    MissingFact.POWER: (
        "Power",
        "Leave " + advise(Action.LEAVE_RUNNING) + ", or import a GPU-Z log.",
    ),
}


@dataclass(frozen=True)
class Contents:
    """The results that the report shows, with their wording filled in."""

    status: Status
    answers: dict[str, Comparisons]  # by factor
    costs: Costs
    summary: Summary
    timeline: Timeline
    findings: Findings
    gaps: MissingFacts
    asked: str | None = None  # the factor of a comparison that the user asked for


@dataclass
class ReportSection:
    """A titled part of the page."""

    title: str
    parts: list[Markup] = field(default_factory=list)


@dataclass
class HostSection:
    """A host's folded part of the page, in a report on many hosts."""

    name: str
    cards: str
    badges: list[report_overview.Badge]
    sections: list[ReportSection]


def page(contents: Contents, progress: Progress) -> str:
    """Return the report's HTML."""
    setups = contents.summary.setups
    published = replace(contents.summary, setups=[row for row in setups if row.published], notes=[])
    own = replace(contents.summary, setups=[row for row in setups if not row.published])
    contents = replace(contents, summary=own)
    is_farm = len({row.setup["host"] for row in contents.summary.setups}) > MOST_HOSTS_IN_FULL
    builder = _FarmPage(progress) if is_farm else _Page(progress)
    answers = [
        builder.pool(factor, result) if result.question.pool else builder.question(factor, result)
        for factor, result in contents.answers.items()
        if result.comparisons or factor in (Factor.VERSION, contents.asked)
    ]
    builder.add_cards(contents)

    return _template().render(
        about=_about(contents.summary),
        status=builder.status(contents.status),
        answers=answers,
        costs=builder.costs(contents.costs),
        published=_html(summary.lay_out(published)),
        cards=[builder.cards[card] for card in sorted(builder.cards)],
        hosts=_hosts(builder.cards, contents.answers.get(Factor.VERSION)) if is_farm else [],
        findings=builder.findings(contents.findings),
        missing=_html(_what_is_missing(contents, builder.charts)),
    )


def project_page(
    crowd: Crowd, answer: Comparisons, findings: Findings, setups: Summary, progress: Progress
) -> str:
    """Return the HTML of a report on a whole project. Its size does not grow with the hosts."""
    builder = _FarmPage(progress)
    chart, in_full = builder.pool(answer.question.by, answer).parts
    table = Markup(render_for_page(comparison_layout.lay_out(answer), "html", details=False))
    about = f"{count(crowd.tasks, 'task')} on {count(crowd.hosts, 'host')}"
    details = {
        "Every finding, with its evidence": builder.findings(findings),
        "Every group": in_full,
        "Every card and version": _html(summary.lay_out(setups)),
    }
    return _template().render(
        about=f"{about}. Made on {date.today()}.",
        project=[
            ReportSection(
                "Findings", [Markup(render_for_page(diagnosis.laid_out(findings), "html", False))]
            ),
            ReportSection(_question(answer.question.by, answer), [table, chart]),
            ReportSection("Details", [_folded(title, part) for title, part in details.items()]),
        ],
    )


def _template() -> jinja2.Template:
    source = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return environment.from_string(source)


class _Page:
    """Builds the parts of a report on a few hosts, with full charts."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self.charts = 0
        self.cards: dict[tuple[str, str], ReportSection] = {}

    def question(self, factor: str, result: Comparisons) -> ReportSection:
        section = ReportSection(_question(factor, result), [_html(_headlines(result))])
        timed = [each for each in result.comparisons if each.speedup]
        if factor == Factor.GPU:
            section.parts.insert(0, self._result_chart(result) if result.ranking else Markup())
        elif len(timed) > _MOST_WITHOUT_AN_OVERVIEW:
            section.parts.insert(0, self._comparison_chart(result.comparisons, "forest"))
        return section

    def pool(self, factor: str, result: Comparisons) -> ReportSection:
        chart = self._result_chart(result) if result else Markup()
        return ReportSection(
            _question(factor, result), [chart, _html(comparison_layout.lay_out(result))]
        )

    def status(self, result: Status) -> Markup:
        return _html(status.laid_out(result))

    def costs(self, result: Costs) -> Markup:
        return _html(costs.laid_out(result))

    def findings(self, result: Findings) -> Markup:
        return _html(diagnosis.laid_out(result))

    def add_cards(self, contents: Contents) -> None:
        self._add_summaries(contents.summary)
        self._add_answers(contents.answers)
        self._add_timelines(contents.timeline)

    def _add_answers(self, answers: dict[str, Comparisons]) -> None:
        for factor, result in answers.items():
            if factor != Factor.GPU:  # a ranking belongs to no single card
                self._add_comparisons(factor, result)

    def _add_summaries(self, whole: Summary) -> None:
        by_card = defaultdict(list)
        for row in whole.setups:
            by_card[_card(row.setup)].append(row)
        for card, rows in by_card.items():
            self._add(card, _html(summary.lay_out(replace(whole, setups=rows, notes=[]))))

    def _add_comparisons(self, factor: str, result: Comparisons) -> None:
        timed = defaultdict(list)
        for each in result.comparisons:
            if each.is_pooled or each.published:  # they belong to no card of the user's
                continue
            card = _card(each.setup)
            self._add(card, _html(comparison_layout.answer(each)))
            if not has_no_tasks(each):
                self._add(card, self._comparison_chart([each]))
            if each.speedup:
                timed[card].append(each)
        if kind := _CHART_OF_ALL_LEVELS.get(factor):
            for card, comparisons in timed.items():
                self._add(card, self._comparison_chart(comparisons, kind))

    def _add_timelines(self, timeline: Timeline) -> None:
        for track in timeline.tracks:
            if len(track.timings) >= _LEAST_TASKS_FOR_A_TIMELINE:
                self._add(_card(track.setup), self._timeline_chart(track))

    def _add(self, card: tuple[str, str], part: Markup) -> None:
        self.cards.setdefault(card, ReportSection(printable(": ".join(card)))).parts.append(part)

    def _comparison_chart(self, comparisons: list[Comparison], kind: str | None = None) -> Markup:
        from .charts.comparisons import draw

        return self._chart(draw, comparisons, kind)

    def _result_chart(self, result: Comparisons) -> Markup:
        from .charts.comparisons import draw_result

        return self._chart(draw_result, result)

    def _timeline_chart(self, track: Track) -> Markup:
        from .charts.timeline import draw

        return self._chart(draw, [track])

    def _chart(self, draw: Callable[..., "Figure"], *of: object) -> Markup:
        from .charts.style import as_png

        self.charts += 1
        if self.charts > MOST_CHARTS:
            return Markup()
        self._progress(f"Drawing chart {self.charts}")
        figure = draw(*of)
        return _figure("png", as_png(figure), figure.get_suptitle())


class _FarmPage(_Page):
    """Builds the parts of a report on many hosts, with long parts folded and small pictures."""

    def question(self, factor: str, result: Comparisons) -> ReportSection:
        if factor == Factor.GPU:
            return super().question(factor, result)
        return ReportSection(
            _question(factor, result), [_html(report_overview.tally_table(result))]
        )

    def status(self, result: Status) -> Markup:
        advice = status.what_to_do(result)
        shown = _html([status.headline(result), Bullets(advice[:_MOST_FINDINGS_UNFOLDED])])
        rest = Bullets(advice[_MOST_FINDINGS_UNFOLDED:] + result.notes)
        return shown + _folded("Every card's status", _html([status.table(result), rest]))

    def costs(self, result: Costs) -> Markup:
        headline, *tables = costs.laid_out(result)
        return _html([headline]) + _folded("Every card's output and cost", _html(tables))

    def findings(self, result: Findings) -> Markup:
        worst = result.findings[:_MOST_FINDINGS_UNFOLDED]
        shown = super().findings(replace(result, findings=worst))
        if rest := result.findings[_MOST_FINDINGS_UNFOLDED:]:
            shown += _folded(count(len(rest), "more finding"), super().findings(Findings(rest)))
        return shown

    def add_cards(self, contents: Contents) -> None:
        """The pictures come first, as the quickest overview of a host."""
        self._add_timelines(contents.timeline)
        self._add_answers(contents.answers)
        self._add_summaries(contents.summary)

    def _comparison_chart(self, comparisons: list[Comparison], kind: str | None = None) -> Markup:
        return Markup()

    def _timeline_chart(self, track: Track) -> Markup:
        return _figure(
            "svg+xml", sparkline.draw(track).encode(), f"Run times. {sparkline.title(track)}"
        )


def _folded(title: str, content: Markup) -> Markup:
    return Markup("<details><summary>{}</summary>{}</details>").format(title, content)


def _figure(format: str, picture: bytes, title: str) -> Markup:
    markup = Markup('<figure><img src="data:image/{};base64,{}" alt="Chart. {}"></figure>')
    return markup.format(format, base64.b64encode(picture).decode(), " ".join(title.split()))


def _question(factor: str, result: Comparisons) -> str:
    if split := result.question.split:
        return f"Did it change on {day(split.timestamp())}?"
    return printable(_QUESTIONS.get(factor) or f"Does the {noun(factor)} matter?")


def _hosts(
    cards: dict[tuple[str, str], ReportSection], of_versions: Comparisons | None
) -> list[HostSection]:
    answers, own = defaultdict(list), defaultdict(list)
    for each in of_versions.comparisons if of_versions else ():
        answers[each.setup["host"]].append(each)
    for host, card in sorted(cards):
        own[host].append(card)
    return [
        HostSection(
            printable(host),
            printable(", ".join(own[host])),
            report_overview.badges(answers[host]),
            [cards[host, card] for card in own[host]],
        )
        for host in sorted(own, key=_natural_order)
    ]


def _natural_order(name: str) -> str:
    """Sort key that puts rig-2 before Rig-10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name.casefold())


def _card(setup: SetupFacts) -> tuple[str, str]:
    return str(setup["host"]), card_of(setup) or "card unknown"


def _html(blocks: Iterable[Block]) -> Markup:
    return Markup(render_for_page(blocks, "html"))


def _headlines(result: Comparisons) -> Iterator[Block]:
    answers = comparison_layout.newest_first(comparison_layout.without_wingmen(result))
    if result.ranking and answers:
        yield from comparison_layout.ranked(rankings.with_friendly_names(result))
    if result.question.by != Factor.GPU or len(answers) <= _MOST_WITHOUT_AN_OVERVIEW:
        yield from (Paragraph(each.headline, each.verdict) for each in answers)
    yield from wingmen.lay_out([each for each in result.comparisons if each.of_wingmen], False)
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
    yield Bullets(notes)
    if charts > MOST_CHARTS:
        yield Paragraph(
            f"Only {MOST_CHARTS} charts are drawn. For the rest, "
            + advise(Action.REPORT_ON_HOST)
            + "."
        )
