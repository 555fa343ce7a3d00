"""Recognise pasted text of a project's task, computer or app page, and have it parsed."""

import re
from collections.abc import Iterable

import re2

from .. import limits
from ..observations import Found
from ..source import Source
from ..stderr.prefilter import is_found
from ..text import numbered_lines
from .tables.delimited import find_header

KIND = "pasted page"

_MARKER = re2.compile(
    r"(?im)\pN{4},?(?: \|)? \pN{1,2}:\pN\pN:\pN\pN|^[> \t]{0,20}(?:server ?stat|cpu.typ|"
    r"(?:#|number of) tasks|anzahl der)"
)
# An empty list, or an error page, is shorter than this.
_SHORT_PAGE = 6000
# The labels that show a task's page, a computer's, and its application details.
_LABELS_OF_PAGES = (
    ("name", "server_state", "outcome"),
    ("cpu", "cpu_cores", "os"),
    ("tasks_completed",),
)
# What the table reader makes of a site's own headings.
_SITE_COLUMNS = {
    "name", "site_id", "host", "finished_by", "outcome", "elapsed_s", "cpu_s", "credit", "app",
    "workunit",
}  # fmt: skip


def recognises(source: Source) -> bool:
    """Whether the text has a task list's rows, or the labels of a known page."""
    text = source.opening.replace("\xa0", " ")
    is_short = len(text) < _SHORT_PAGE
    if source.root_tag or "\0" in text or not (is_short or _MARKER.search(text)):
        return False
    from ..site import forum_markup, pasted_rows

    text = forum_markup.without_markup(text)
    if pasted_rows.has_rows(text):
        return not _is_spreadsheet(source)
    return _has_labels_of_a_page(text) or (is_short and _is_page_without_tasks(text))


def _has_labels_of_a_page(text: str) -> bool:
    from ..site import labels

    def starts_a_line(field: str) -> bool:
        return is_found(re.compile(rf"(?m)^[> \t]{{0,20}}{labels.pattern(field)}"), text)

    return any(all(map(starts_a_line, fields)) for fields in _LABELS_OF_PAGES)


def _is_page_without_tasks(text: str) -> bool:
    from ..site import contents, error_pages, pasted_rows

    has_only_headings = pasted_rows.header_in(text) and not re.search(r"\t\d", text)
    is_empty_list = contents.NO_TASKS.search(text) or has_only_headings
    return bool(is_empty_list or error_pages.detect_error_page("", text.split("\n")))


def _is_spreadsheet(source: Source) -> bool:
    """Rows from a site with columns of the user's own, or with a spreadsheet's quotation marks."""
    from ..site.labels import field_of

    if (header := find_header(source)) is None:
        return False
    fields = [field_of(heading) for heading in header.titles if heading.strip()]
    # The seventh column from "Sent" is the app's, which Einstein@Home heads with a menu.
    later = fields[fields.index("sent") :] if "sent" in fields else []
    added = None in later[:6] + later[7:] or header.columns.keys() - _SITE_COLUMNS
    return bool(added) or '\t"' in source.opening


def read(source: Source) -> Iterable[Found]:
    """The page's tasks, computer or app versions."""
    from ..site import contents

    source.refuse_above(limits.PAGE_BYTES, "a pasted page")
    text = "\n".join(line for _, line in numbered_lines(source.text))
    return contents.of_text(
        text, contents.PageContext(source.options, source.saved_at, source.owner)
    ).found
