"""Strip BBCode, Markdown and quotation marks from a post's lines."""

import html
import re

from ...text import numbered_lines

Line = tuple[int, str]  # its number, and its text

_QUOTED = re.compile(r"^(?: ?>)+ ?")
_BETWEEN_CELLS = re.compile(r"\[/t[dh]\] ?\[t[dh]\]", re.I)
_BBCODE = re.compile(
    r"\[/?(?:[biu]|pre|code|quote|size|color|font|list|table|t[rdh])(?:=[^\[\]]{0,80})?\]", re.I
)
_MARKDOWN = re.compile(r"^#{1,6} |^```.*|(?<!\\)\*\*")
_ESCAPED = re.compile(r"\\([\\`*_\[\]~#!/])")
# As CSV has it: the quotes enclose a whole cell. An inch sign or a quotation in prose does not.
_QUOTED_CELL = r'(?<![^,;\t\n])"(?:[^"]|""){0,2000}+"(?![^,;\t\n])'
_ROW_WITH_QUOTES = re.compile(rf'(?m)^(?!{_QUOTED_CELL}$)[^"\n]*+(?:{_QUOTED_CELL}[^"\n]*+)++$')
_RULE = re.compile(r"[-=:+|\s]+")


def plain_lines(text: str) -> list[Line]:
    """The numbered lines, without markup."""
    return [(number, _plain(line)) for number, line in numbered_lines(_with_whole_cells(text))]


def _with_whole_cells(text: str) -> str:
    """Join the lines of each quoted cell. Blank lines after its row keep the others' numbers."""

    def joined(row: re.Match[str]) -> str:
        return re.sub(r"\s*\n\s*", " ", row[0]) + "\n" * row[0].count("\n")

    return _ROW_WITH_QUOTES.sub(joined, text) if '"' in text else text


def _plain(line: str) -> str:
    line = _QUOTED.sub("", line.replace("\N{NO-BREAK SPACE}", " "))
    line = _BBCODE.sub("", _BETWEEN_CELLS.sub("\t", line))
    line = _ESCAPED.sub(r"\1", _MARKDOWN.sub("", line))
    return re.sub("&(?:amp|lt|gt);", lambda found: html.unescape(found[0]), line).rstrip(" ")


def is_rule(text: str) -> bool:
    """Whether a line is the dashes under a table's headings."""
    return _RULE.fullmatch(text) is not None and ("--" in text or "==" in text)
