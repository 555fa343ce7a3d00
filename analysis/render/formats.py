"""Blocks as text, Markdown, BBCode and HTML, and rows as CSV. In each, users' text stays text."""

import csv
import html
import io
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence

from .document import Block, Code, Heading, Notes, Paragraph, Table

WIDTH = 80
FORMULA = r"^('*[-=+@\t\r])"

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Without the characters that would drive a terminal or reorder a line."""
    return _CONTROL.sub(lambda found: " " if found[0] in "\n\t" else "?", text)


def wrapped(text: str, first: str = "", rest: str = "") -> str:
    wrapper = textwrap.TextWrapper(
        WIDTH, first, rest, break_on_hyphens=False, break_long_words=False
    )
    return "\n".join(_wrap(printable(text), wrapper))


def _wrap(text: str, wrapper: textwrap.TextWrapper) -> list[str]:
    """A per cent sign stays with its number."""
    return [line.replace("\0", " ") for line in wrapper.wrap(text.replace(" %", "\0%"))]


def render(blocks: Iterable[Block], format: str) -> str:
    dress = {"text": _text, "markdown": _markdown, "bbcode": _bbcode, "html": _html}[format]
    return "\n\n".join(
        dress(block) for block in blocks if not (isinstance(block, Notes) and not block.items)
    )


def grid(table: Table, most: int = WIDTH) -> str:
    """Aligned columns. Where they are too wide, the widest wrap."""
    rows = [[printable(cell) for cell in row] for row in (table.headings, *table.rows)]
    widths = [max(1, *map(len, column)) for column in zip(*rows, strict=True)]
    while (excess := sum(widths) + 2 * (len(widths) - 1) - most) > 0 and max(widths) > 10:
        widest = widths.index(max(widths))
        widths[widest] -= max(1, min(excess, widths[widest] - sorted([10, *widths])[-2]))
    rows.insert(1, ["-" * width for width in widths])
    lines = []
    for row in rows:
        cells = [
            _wrap(cell, textwrap.TextWrapper(width)) if len(cell) > width else [cell]
            for cell, width in zip(row, widths, strict=True)
        ]
        for depth in range(max(map(len, cells))):
            parts = ["".join(cell[depth : depth + 1]) for cell in cells]
            aligned = (
                p.ljust(w) if at < table.words else p.rjust(w)
                for at, (p, w) in enumerate(zip(parts, widths, strict=True))
            )
            lines.append("  ".join(aligned).rstrip())
    return "\n".join(lines)


def _lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def _text(block: Block) -> str:
    match block:
        case Heading(text):
            return (title := wrapped(text)) + "\n" + "=" * min(WIDTH, len(title))
        case Paragraph(text):
            return wrapped(text)
        case Table():
            return grid(block)
        case Notes(items):
            return "\n".join(wrapped(item, "- ", "  ") for item in items)
        case Code(text):
            return textwrap.indent(_lines(text), "    ")


def _markdown(block: Block) -> str:
    def plain(text: str) -> str:
        escaped = re.sub(r"([\\`*_\[\]|~#!])", r"\\\1", html.escape(printable(text), quote=False))
        return escaped.replace("://", ":\\/\\/")

    match block:
        case Heading(text):
            return f"### {plain(text)}"
        case Paragraph(text, kind):
            return f"**{plain(text)}**" if kind else plain(text)
        case Table(headings, rows, words):
            rule = ["---" if at < words else "--:" for at in range(len(headings))]
            lines = [list(map(plain, headings)), rule, *(list(map(plain, row)) for row in rows)]
            return "\n".join(f"| {' | '.join(line)} |" for line in lines)
        case Notes(items):
            return "\n".join(f"- {plain(item)}" for item in items)
        case Code():
            return _text(block)


def _bbcode(block: Block) -> str:
    """BOINC's forums have no table tag, and no way to escape a bracket."""

    def plain(text: str) -> str:
        return _lines(text).replace("[", "(").replace("]", ")")

    match block:
        case Heading(text):
            return f"[b][u]{plain(printable(text))}[/u][/b]"
        case Paragraph(text, kind):
            return f"[b]{plain(printable(text))}[/b]" if kind else plain(printable(text))
        case Table():
            return f"[pre]{plain(grid(block))}[/pre]"
        case Notes(items):
            return "\n".join(f"- {plain(printable(item))}" for item in items)
        case Code(text):
            return f"[code]{plain(text)}[/code]"


def _html(block: Block) -> str:
    def plain(text: str) -> str:
        return re.sub(r"`([^`]+)`", r"<code>\1</code>", html.escape(printable(text))).replace(
            " %", "&nbsp;%"
        )

    def cells(tag: str, row: list[str], words: int) -> str:
        sides = ["left"] * words + ["right"] * len(row)
        return "".join(
            f'<{tag} style="text-align:{side}">{plain(cell)}</{tag}>'
            for side, cell in zip(sides, row, strict=False)
        )

    match block:
        case Heading(text):
            return f"<h4>{plain(text)}</h4>"
        case Paragraph(text, kind):
            return (
                f'<p class="verdict {kind}"><strong>{plain(text)}</strong></p>'
                if kind
                else f"<p>{plain(text)}</p>"
            )
        case Table(headings, rows, words):
            body = "".join(f"<tr>{cells('td', row, words)}</tr>" for row in rows)
            head = f"<thead><tr>{cells('th', headings, words)}</tr></thead>"
            return f'<div class="scroll"><table>{head}<tbody>{body}</tbody></table></div>'
        case Notes(items):
            return (
                '<ul class="notes">'
                + "".join(f"<li>{plain(item)}</li>" for item in items)
                + "</ul>"
            )
        case Code(text):
            return f"<pre>{html.escape(_lines(text))}</pre>"


def spreadsheet(rows: Sequence[Mapping[str, object]], columns: Sequence[str] = ()) -> str:
    """CSV in which no text can run as a formula."""

    def safe(cell: object) -> object:
        return printable(re.sub(FORMULA, r"'\1", cell)) if isinstance(cell, str) else cell

    columns = columns or list(dict.fromkeys(name for row in rows for name in row))
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(
        [map(safe, columns), *([safe(row.get(name)) for name in columns] for row in rows)]
    )
    return out.getvalue().removesuffix("\n")
