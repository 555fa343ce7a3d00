"""Scores as tables, for a terminal or in Markdown."""

from .scoring import Row, Totals

Table = list[list[str]]  # the first row holds the headings

KEY = """\
In per cent of simulated hosts, but bias and rms error are in points of speed-up. "0" is where
nothing changed, and "10" a true change of 10 % either way. Open is unsure, confounded or no answer.
The timeline's averages leave out the rows in which speed really steps or wanders, or in which
scatter hides a step."""


def report(rows: list[Row], totals: Totals, markdown: bool = False) -> str:
    by_row = _laid_out(_by_row(rows), text_columns=2, markdown=markdown)
    overall = _laid_out(_overall(totals), text_columns=1, markdown=markdown)
    return "\n\n".join([by_row, KEY, overall])


def _by_row(rows: list[Row]) -> Table:
    cells = [
        {
            "scenario": row.scenario.name,
            "asked": row.asked,
            "covers": _figure(row.covers),
            "0: wrong": _figure(row.unchanged.wrong),
            "0: same": _figure(row.unchanged.right),
            "0: open": _figure(row.unchanged.open),
            "10: wrong": _figure(row.changed.wrong),
            "10: right": _figure(row.changed.right),
            "10: open": _figure(row.changed.open),
            "confounded": _figure(row.confounded),
            "bias": _figure(row.bias, "+.1f"),
            "rms": _figure(row.rms_error, ".1f"),
            "false steps": _figure(row.false_steps),
            "missed": _figure(row.missed_steps),
        }
        for row in rows
    ]
    return [list(cells[0]), *(list(each.values()) for each in cells)]


def _overall(totals: Totals) -> Table:
    rates = {
        "wrong verdict when nothing changed": totals.wrong_on_unchanged,
        "wrong when nothing changed, in the worst row": totals.worst_wrong_on_unchanged,
        "`same` when nothing changed": totals.same_on_unchanged,
        "wrong verdict on a true change of 10 %": totals.wrong_on_changed,
        "right verdict on a true change of 10 %": totals.right_on_changed,
        "the interval covers the truth": totals.covers,
        "the interval covers it, in the worst row": totals.worst_covers,
        "timeline: false steps": totals.false_steps,
        "timeline: missed steps": totals.missed_steps,
    }
    lines = [[name, _figure(rate, ".1f")] for name, rate in rates.items()]
    return [["averaged over the rows", "% of simulated hosts"], *lines]


def _figure(value: float | None, form: str = ".0f") -> str:
    return "-" if value is None else format(value, form)


def _laid_out(table: Table, text_columns: int, markdown: bool) -> str:
    """The first `text_columns` are set to the left, and the figures to the right."""
    columns = range(len(table[0]))
    if markdown:
        rule = ["---" if column < text_columns else "--:" for column in columns]
        return "\n".join(f"| {' | '.join(row)} |" for row in [table[0], rule, *table[1:]])
    widths = [max(len(row[column]) for row in table) for column in columns]
    forms = [f"{'<' if column < text_columns else '>'}{widths[column]}" for column in columns]
    return "\n".join("  ".join(map(format, row, forms)) for row in table)
