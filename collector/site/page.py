"""Parse HTML into rows of cells and lines of text. No other module sees markup."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple, cast

from lxml import etree
from lxml.etree import _Element

from ...errors import UnreadableError
from .. import limits

# Old pages leave tags open, so they nest deeper than they look. lxml stops at the next level.
NESTING = 255
TAGS = 200_000

# What these hold is not text, even inside a link or <pre>.
_NOT_TEXT = frozenset({"script", "style", "template", "rt", "rp"})
_HIDDEN_TAGS = _NOT_TEXT | {"select", "textarea", "svg", "button"}
_ENDS_LINE = frozenset({
    "br", "p", "div", "li", "ul", "ol", "dt", "dd", "center", "form", "hr", "nav",
    "h1", "h2", "h3", "h4",
})  # fmt: skip
_TOO_DEEP = etree.XPath(f"boolean({'/*' * (NESTING + 1)})")
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\ufeff"))


class PageLink(NamedTuple):
    """A link or a <link> element."""

    href: str
    text: str = ""
    title: str = ""
    role: str = ""  # its class and rel


@dataclass(slots=True)
class PageCell:
    """A table's cell, or a run of text outside any table."""

    lines: list[str]  # the non-empty ones, with plain whitespace
    links: list[PageLink]
    coloured: bool = False  # as sites mark a deadline
    text: str = ""  # the lines, joined by spaces


@dataclass
class PageRow:
    """A table's row, and its line in the HTML."""

    line: int | None = None
    cells: list[PageCell] = field(default_factory=list)


@dataclass
class Page:
    """A page's visible text and its links."""

    title: str = ""
    rows: list[PageRow] = field(default_factory=list)  # text outside a table is a row of one cell
    links: list[PageLink] = field(default_factory=list)
    preformatted: list[str] = field(default_factory=list)
    asks_password: bool = False

    @cached_property
    def lines(self) -> list[str]:
        """The text, with a tab between a label and its value."""
        lines = []
        for row in self.rows:
            label = row.cells[0]
            if len(row.cells) == 2 and len(label.lines) == 1 and ": " not in label.text:
                first, *more = row.cells[1].lines or [""]
                lines += [f"{label.text}\t{first}", *more]
            else:
                lines += [line for cell in row.cells for line in cell.lines]
        return lines


def _normalise(text: str) -> str:
    return " ".join((text if text.isascii() else text.translate(_INVISIBLE)).split())


def parse(html: str) -> Page:
    """Parse HTML. Raises UnreadableError if it is too large or nests too deeply."""
    if len(html) > limits.PAGE_BYTES or html.count("<") > TAGS:
        raise UnreadableError(
            f"it is larger than the limit of {limits.PAGE_BYTES // limits.MB} MB "
            f"or {TAGS:,} tags for a page"
        )
    opening = _missing_table_tags(html)
    # lxml can't take NULs, a declared encoding or lone surrogates.
    html = html.replace("\0", "")
    if declaration := re.match(r"\s*<\?xml[^>]{0,200}>", html):
        html = html[declaration.end() :]
    source = f"<html>{opening}{html}".encode(errors="replace")
    root = etree.fromstring(source, etree.HTMLParser(encoding="utf-8"))
    if _TOO_DEEP(root):
        raise UnreadableError(f"its tags nest deeper than the limit of {NESTING}")
    walk = _PageBuilder(_lines_of_rows(html))
    for element in (root, *root.itersiblings("*")):  # what follows </html> is a sibling
        walk.visit(element)
    walk.end_row()
    if saved := re.search(r"<!-- saved from url=\(\d+\)(\S+)", html[:2000]):
        walk.page.links.insert(0, PageLink(saved[1], role="canonical"))
    return walk.page


def _missing_table_tags(html: str) -> str:
    """Rows cut out of a page need their table back, or the parser drops their cells."""
    first = re.search(r"<(?P<closing>/?)(?P<tag>table|tr|td|th)\b", html, re.I)
    if not first or first["tag"].lower() == "table":
        return ""
    return "<table><td>" if first["closing"] else "<table>"


def _lines_of_rows(html: str) -> Iterator[int]:
    line, at = 1, 0
    for found in re.finditer(r"<tr\b", html, re.I):
        line, at = line + html.count("\n", at, found.start()), found.start()
        yield line


def _is_element(node: _Element) -> bool:
    """A comment is a node too, with a function for its tag."""
    return isinstance(node.tag, str)


def _texts(element: _Element) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        if _is_element(child) and child.tag not in _NOT_TEXT:
            yield from _texts(child)
        yield child.tail or ""


@lru_cache(maxsize=1024)  # every page of a site has the same menus
def _meaning(text: str, *attributes: tuple[str, str]) -> tuple[PageLink | None, bool, bool]:
    """An element's link, whether it is coloured, and whether it asks for a password."""
    given, link = dict(attributes), None
    style = given.get("class", "")
    if href := given.get("href"):
        title, role = given.get("title", ""), f"{style} {given.get('rel', '')}"
        link = PageLink(href.strip()[:2000], _normalise(text), title and _normalise(title), role)
    is_coloured = bool(given.get("color")) or "on-time" in style or "past-due" in style
    return link, is_coloured, "type" in given and given["type"].lower() == "password"


class _PageBuilder:
    def __init__(self, lines_of_rows: Iterator[int]) -> None:
        self.page = Page()
        self._lines_of_rows = lines_of_rows
        self._row = PageRow()
        self._cell: PageCell | None = None
        self._pieces: list[str] = []  # the open cell's text since its last line ended

    def end_row(self) -> None:
        self._end_line()
        for cell in self._row.cells:
            cell.text = " ".join(cell.lines)
        if any(cell.lines for cell in self._row.cells):
            self.page.rows.append(self._row)
        self._row, self._cell = PageRow(), None

    def _new_cell(self) -> PageCell:
        self._cell = PageCell([], [])
        self._row.cells.append(self._cell)
        return self._cell

    def _end_line(self) -> None:
        if self._pieces and self._cell:
            if line := _normalise("".join(self._pieces)):
                self._cell.lines.append(line)
            self._pieces.clear()

    def _add_text(self, text: str) -> None:
        if self._cell or (not text.isspace() and self._new_cell()):
            self._pieces.append(text)

    def visit(self, parent: _Element) -> None:
        if text := parent.text:
            self._add_text(text)
        if not len(parent):  # starting an iteration is slow, and most elements have no children
            return
        for child in parent:
            tag = child.tag
            if tag in ("td", "th"):
                self._end_line()
                self._new_cell()
                self.visit(child)
                self._end_line()
                self._cell = None
            elif tag in _ENDS_LINE:
                self._end_line()
                self.visit(child)
                self._end_line()
            elif isinstance(tag, str) and tag not in _HIDDEN_TAGS:
                self._visit_other(child, tag)
            if text := child.tail:
                self._add_text(text)

    def _visit_other(self, element: _Element, tag: str) -> None:
        if tag in ("table", "tr"):
            self.end_row()
            self._row.line = next(self._lines_of_rows, None) if tag == "tr" else None
            self.visit(element)
            self.end_row()
        elif tag == "title":
            self.page.title = self.page.title or _normalise("".join(_texts(element)))
        elif tag == "pre":
            self.page.preformatted.append("".join(_texts(element)))
        else:
            self._record_attributes(element, tag)
            self.visit(element)

    def _record_attributes(self, element: _Element, tag: str) -> None:
        attributes = cast("list[tuple[str, str]]", element.items())
        if not attributes:
            return
        text = element.text
        if len(element) and element.get("href"):
            text = next(filter(str.strip, _texts(element)), "")
        link, is_coloured, is_password = _meaning(text or "", *attributes)
        if link:
            self.page.links.append(link)
            if tag == "a":
                (self._cell or self._new_cell()).links.append(link)
        if is_coloured and self._cell:
            self._cell.coloured = True
        self.page.asks_password |= is_password
