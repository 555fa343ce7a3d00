"""Render blocks as text, Markdown, BBCode or HTML, and rows as CSV, escaping users' text."""

import csv
import html
import io
import re
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence

from ...advice.page import plain
from ...util.words import FORMULA, WIDTH, printable, wrapped
from .document import (
    Block,
    Bullets,
    Code,
    Facts,
    Heading,
    Lines,
    Paragraph,
    Shown,
    Table,
    reworded,
    shown,
)
from .grid import grid

# A forum is wider than a terminal, and a row on one line is easier to quote and to import.
_FORUM_WIDTH = 132


def render(blocks: Iterable[Block], format: str, details: bool = True) -> str:
    """Render blocks in a format: text, markdown, bbcode or html."""
    formatter = {"text": _text, "markdown": _markdown, "bbcode": _bbcode, "html": _html}[format]
    return "\n\n".join(formatter(block) for block in shown(blocks, details) if block != Bullets([]))


def render_for_page(
    blocks: Iterable[Block], format: str, details: bool = True, word: Callable[[str], str] = plain
) -> str:
    """As `render`, with advice in a page's words. `word` may return HTML, as `Markup`."""
    return render(reworded(shown(blocks, details), word), format)


def _printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def _text(block: Shown) -> str:
    match block:
        case Heading(text):
            title = wrapped(text)
            return title + "\n" + "=" * min(WIDTH, len(title))
        case Paragraph(text):
            return wrapped(text)
        case Table():
            return grid(block)
        case Bullets(items):
            return "\n".join(wrapped(item, "- ", "  ") for item in items)
        case Lines(items):
            return "\n".join(map(wrapped, items))
        case Facts(title, items):
            return "\n".join([wrapped(title), *(wrapped(item, "  ", "    ") for item in items)])
        case Code(text):
            return textwrap.indent(_printable_lines(text), "    ")


def _markdown(block: Shown) -> str:
    match block:
        case Heading(text):
            return f"### {_escape_markdown(text)}"
        case Paragraph(text, ""):
            return _escape_markdown(text)
        case Paragraph(text):
            return f"**{_escape_markdown(text)}**"
        case Table():
            return _markdown_table(block)
        case Bullets(items):
            return "\n".join(f"- {_escape_markdown(item)}" for item in items)
        case Lines(items):
            return render(map(Paragraph, items), "markdown")
        case Facts(title, items):
            return render([Paragraph(title), Bullets(items)], "markdown")
        case Code():
            return _text(block)


def _escape_markdown(text: str) -> str:
    escaped = re.sub(r"([\\`*_\[\]|~#!])", r"\\\1", html.escape(printable(text), quote=False))
    return escaped.replace("://", ":\\/\\/")  # or it would become a link


def _markdown_table(table: Table) -> str:
    headings, *rows = (list(map(_escape_markdown, row)) for row in (table.headings, *table.rows))
    rule = ["---"] * table.words + ["--:"] * (len(headings) - table.words)
    return "\n".join(f"| {' | '.join(line)} |" for line in (headings, rule, *rows))


def _bbcode(block: Shown) -> str:
    match block:
        case Heading(text):
            return f"[b][u]{_escape_bbcode(printable(text))}[/u][/b]"
        case Paragraph(text, ""):
            return _escape_bbcode(printable(text))
        case Paragraph(text):
            return f"[b]{_escape_bbcode(printable(text))}[/b]"
        case Table():  # BOINC's forums have no table tag
            return f"[pre]{_escape_bbcode(grid(block, _FORUM_WIDTH))}[/pre]"
        case Bullets(items):
            return "\n".join(f"- {_escape_bbcode(printable(item))}" for item in items)
        case Lines(items):
            return render(map(Paragraph, items), "bbcode")
        case Facts(title, items):
            return render([Paragraph(title), Bullets(items)], "bbcode")
        case Code(text):
            return f"[code]{_escape_bbcode(_printable_lines(text))}[/code]"


def _escape_bbcode(text: str) -> str:
    """BOINC's forums have no way to escape a bracket."""
    return text.replace("[", "(").replace("]", ")")


def _html(block: Shown) -> str:
    match block:
        case Heading(text):
            return f"<h4>{_escape_html(text)}</h4>"
        case Paragraph(text, ""):
            return f"<p>{_escape_html(text)}</p>"
        case Paragraph(text, kind):
            return f'<p class="verdict {kind}"><strong>{_escape_html(text)}</strong></p>'
        case Table(headings, rows, words):
            head = _html_row("th", headings, words)
            body = "".join(_html_row("td", row, words) for row in rows)
            table = f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"
            return f'<div class="scroll">{table}</div>'
        case Bullets(items):
            listed = "".join(f"<li>{_escape_html(item)}</li>" for item in items)
            return f'<ul class="notes">{listed}</ul>'
        case Lines(items):
            return render(map(Paragraph, items), "html")
        case Facts(title, items):
            return render([Paragraph(title), Bullets(items)], "html")
        case Code(text):
            return f"<pre>{html.escape(_printable_lines(text))}</pre>"


def _escape_html(text: str) -> str:
    if hasattr(text, "__html__"):
        return str(text)
    with_code = re.sub(r"`([^`]+)`", r"<code>\1</code>", html.escape(printable(text)))
    return with_code.replace(" %", "&nbsp;%")


def _html_row(tag: str, row: list[str], words: int) -> str:
    cells = ""
    for column, cell in enumerate(row):
        side = "left" if column < words else "right"
        cells += f'<{tag} style="text-align:{side}">{_escape_html(cell)}</{tag}>'
    return f"<tr>{cells}</tr>"


def spreadsheet(rows: Sequence[Mapping[str, object]], columns: Sequence[str] = ()) -> str:
    """Render rows as CSV in which no text can run as a formula."""
    columns = columns or list(dict.fromkeys(name for row in rows for name in row))
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(map(_escape_cell, columns))
    writer.writerows([_escape_cell(row.get(name)) for name in columns] for row in rows)
    return out.getvalue().removesuffix("\n")


def _escape_cell(value: object) -> object:
    return printable(re.sub(FORMULA, r"'\1", value)) if isinstance(value, str) else value
