"""Lay out the result of `summary`, and write its notes."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace

from ...advice import Action, advise
from ...data.factors import Factor, as_watts
from ...util.words import count, date_of, joined
from ..summary.results import SetupFigures, Summary
from . import post_line, published_notes, side_tables
from .document import Block, Brief, Bullets, Details, Heading, MinorNote, Paragraph, Table
from .figures import UNKNOWN, amount, clock
from .setups import (
    app_of,
    card_of,
    describe,
    distinct_cards,
    hardware_line,
    hardware_list,
    with_app_title,
)

# A note is given if its test is true of any row.
_NOTES: dict[str, Callable[[SetupFigures], object]] = {
    "Where the number of cards is unknown, concurrency and work a day are per host.": lambda row: (
        row.n and row.work_per == "host" and row.setup["resource"] != "cpu"
    ),
    "Where concurrency is unknown, work a day is for one running task.": lambda row: (
        row.elapsed and row.concurrency is None
    ),
    "Where failures are not seen, the files list only successes.": lambda row: (
        row.n and not row.failures_seen and not row.published
    ),
    MinorNote(
        "Work and credit count the time that was lost to failed and invalid tasks."
    ): lambda row: row.lost_share,
    published_notes.IN_A_SUMMARY: lambda row: row.published,
}
_ALWAYS_SHOWN = ("Version", "Tasks a day", "Failed")
_OF_A_CROWD = (
    "Hosts differ in their work and in how many tasks they run at a time, so don't compare "
    "these times: " + advise(Action.COMPARE) + " allows for that. " + advise(Action.ONE_HOST) + "."
)
_MOST_ROWS_OF_A_CROWD = 24


def with_text(summary: Summary) -> Summary:
    """Return the summary with its notes and its apps' titles."""
    rows = [
        replace(row, setup=with_app_title(row.setup, summary.app_titles)) for row in summary.setups
    ]
    summary = replace(summary, setups=rows)
    if summary.crowd:
        return replace(summary, notes=[_OF_A_CROWD])
    notes = [note for note, holds in _NOTES.items() if any(map(holds, summary.setups))]
    if not summary.setups and not summary.undated_rows:
        notes = [
            "There are no finished tasks to show. "
            + advise(Action.IMPORT)
            + ", or loosen the filters."
        ]
    notes += [*_about_limits(summary.setups), *_about_draws(summary.setups)]
    notes += published_notes.about_rows_left_out(summary.own_rows, summary.undated_rows)
    return replace(summary, notes=notes)


def _card(row: SetupFigures) -> str:
    return describe({fact: row.setup.get(fact) for fact in ("host", "app", "app_title", "gpu")})


def _about_draws(rows: list[SetupFigures]) -> Iterator[str]:
    for row in rows:
        if new := row.new_draw:
            since = date_of(new.since.timestamp())
            yield (
                f"{_card(row)} has drawn {new.watts:,.0f} W since {since}, "
                f"and drew {new.watts_before:,.0f} W before. It now does "
                f"{amount(new.tasks_per_day)} tasks a day, and {amount(new.tasks_per_kwh)} per "
                "kWh. Its row blends the two, until a note of `power` separates them."
            )


def _about_limits(rows: list[SetupFigures]) -> Iterator[str]:
    """Say which power limit is the current one, for each card that has had several."""
    cards = defaultdict(list)
    for row in rows:
        if row.setup["power_limit_w"]:
            cards[_card(row)].append(row)
    for card, own in cards.items():
        latest = [row for row in own if row.latest]
        if len(latest) == 1 and len({row.setup["power_limit_w"] for row in own}) > 1:
            (row,) = latest
            per_kwh = f", and {amount(row.tasks_per_kwh)} per kWh" if row.tasks_per_kwh else ""
            yield (
                f"{card} last ran with power {as_watts(row.setup['power_limit_w'])}: "
                f"{amount(row.tasks_per_day or 0)} tasks a day{per_kwh}. "
                + advise(Action.COMPARE_BY, factor="power")
                + " compares its limits."
            )


def lay_out(summary: Summary, forum: bool = False) -> Iterator[Block]:
    """Yield the blocks of both forms. A forum post ends with its machine-readable line."""
    if crowd := summary.crowd:
        yield Heading(f"{count(crowd.tasks, 'task')} on {count(crowd.hosts, 'host')}")
        yield Brief(_of_a_crowd(summary.setups, _MOST_ROWS_OF_A_CROWD))
        yield Details(_of_a_crowd(summary.setups, len(summary.setups)))
        yield Bullets(summary.notes)
        return
    yield Brief(_short_form(summary, forum))
    yield Details(_full_form(summary, forum))
    yield Bullets(summary.notes)
    if forum and summary.setups:
        yield post_line.for_summary(summary.setups)


def _of_a_crowd(rows: list[SetupFigures], most: int) -> Iterator[Block]:
    """One table of the rows with the most tasks, in their order."""
    largest = set(sorted(range(len(rows)), key=lambda number: -rows[number].n)[:most])
    shown = [row for number, row in enumerate(rows) if number in largest]
    apps = [app_of(row.setup) for row in shown]
    columns = {"App": apps} if len(set(apps)) > 1 else {}
    columns["Card"] = [card_of(row.setup) or UNKNOWN for row in shown]
    columns["Version"] = [row.label for row in shown]
    words = len(columns)
    columns["Hosts"] = [f"{row.hosts:,}" for row in shown]
    columns["Tasks"] = [f"{row.n:,}" for row in shown]
    columns["Mean time"] = [clock(row.elapsed_s) for row in shown]
    columns["Failed"] = [side_tables.failed(row) for row in shown]
    columns["Invalid"] = [f"{row.invalid:,}" if row.validated else "?" for row in shown]
    yield Table.of_columns(columns, words)
    if rest := len(rows) - len(shown):
        yield Paragraph(advise(Action.MORE_DETAILS) + f" {count(rest, 'more row')}.")


def _short_form(summary: Summary, forum: bool) -> Iterator[Block]:
    """Give each app one table, with a row for each setup. A post numbers the hosts."""
    hosts = list(dict.fromkeys(row.setup["host"] for row in summary.setups))
    names = {host: str(number) if forum else host for number, host in enumerate(hosts, 1)}
    apps = defaultdict(list)
    for row in summary.setups:
        apps[row.published, row.setup["project"], app_of(row.setup)].append(row)
    for (published, project, app), rows in apps.items():
        title = joined(*(name for name in (project, app) if name != UNKNOWN), by=", ") or "All"
        whose = (
            "published figures" if published else count(sum(row.n for row in rows), "timed task")
        )
        own_hosts = {row.setup["host"] for row in rows}
        where = rows[0].setup["host"] if len(hosts) == 1 and not forum else None
        yield Heading(f"{title}: {whose} on {where or count(len(own_hosts), 'host')}")
        yield _overview(rows, names if len(hosts) > 1 else {})
    if forum and len(hosts) == 1:
        latest = max(summary.setups, key=lambda row: row.latest)
        yield from hardware_line(latest.setup, summary.hosts)


def _overview(rows: list[SetupFigures], hosts: dict[str, str]) -> Table:
    columns = {"Host": [hosts[row.setup["host"]] or UNKNOWN for row in rows]} if hosts else {}
    columns["Card"] = distinct_cards(
        [row.setup for row in rows], Factor.VERSION, Factor.CONCURRENCY
    )
    columns["Version"] = _versions(rows)
    words = len(columns)
    columns["At a time"] = [str(row.setup["concurrency"] or "?") for row in rows]
    columns["Tasks"] = [f"{row.n:,}" for row in rows]
    columns["Mean time"] = [clock(row.elapsed_s) for row in rows]
    columns["Tasks a day"] = [amount(row.tasks_per_day) for row in rows]
    columns["Failed"] = [side_tables.failed(row) for row in rows]
    if any(row.invalid for row in rows):
        columns["Invalid"] = [
            f"{row.invalid:,}" if row.invalid_rate is not None else "?" for row in rows
        ]
    return Table.of_columns(columns, words)


def _versions(rows: list[SetupFigures]) -> list[str]:
    """Name each row's version, with its plan class only where one card ran it in several."""
    labels = defaultdict(set)
    keys = [(row.setup["host"], row.setup["gpu"], row.setup["version"]) for row in rows]
    for key, row in zip(keys, rows, strict=True):
        labels[key].add(row.label)
    return [
        key[2] if key[2] and len(labels[key]) == 1 else row.label
        for key, row in zip(keys, rows, strict=True)
    ]


def _full_form(summary: Summary, forum: bool) -> Iterator[Block]:
    """Give each setup a section, in which its versions stand together."""
    groups = defaultdict(list)
    for row in summary.setups:
        name = describe(row.setup, leave_out=[Factor.VERSION])
        groups[name, row.setup["project"], row.setup["resource"], row.published].append(row)
    for rows in groups.values():
        yield _heading(rows, forum)
        if forum:
            yield from hardware_list(rows[0].setup, summary.hosts)
        if any(row.elapsed for row in rows):
            yield side_tables.spreads(rows)
        yield _figures(rows)


def _heading(rows: list[SetupFigures], forum: bool) -> Heading:
    leave_out = [Factor.VERSION, Factor.HOST] if forum else [Factor.VERSION]
    text = describe(rows[0].setup, leave_out, rows[0].published)
    if any(row.concurrency_estimated for row in rows):
        text += " (concurrency estimated)"
    return Heading(text)


def _figures(rows: list[SetupFigures]) -> Table:
    cells = list(map(_cells, rows))
    headings = [
        heading
        for heading in cells[0]
        if heading in _ALWAYS_SHOWN or any(row[heading] not in (UNKNOWN, "0") for row in cells)
    ]
    return Table(headings, [[row[heading] for heading in headings] for row in cells])


def _cells(row: SetupFigures) -> dict[str, str]:
    return {
        "Version": row.label,
        "Tasks a day": amount(row.tasks_per_day),
        "Credit a day": amount(row.credit_per_day),
        "Tasks per kWh": amount(row.tasks_per_kwh),
        "Failed": side_tables.failed(row),
        "Invalid": side_tables.invalid(row),
        "Time lost": _time_lost(row.lost_share),
        "Aborted": f"{row.aborted:,}",
        "Left out": f"{row.left_out:,}",
    }


def _time_lost(share: float | None) -> str:
    if share is None:
        return UNKNOWN
    return f"{share * 100:.1f} %" if share else "0"
