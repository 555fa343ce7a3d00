"""A page of a project's site, or some of its rows, copied into a text file."""

import re
from collections.abc import Iterable

from .. import limits
from ..observations import Found
from ..source import Source
from ..text import numbered_lines
from . import table

KIND = "pasted page"

_SIGN = re.compile(
    r"\d{4},?(?: \|)? \d{1,2}:\d\d:\d\d|^[> \t]{0,20}(?:server ?stat|cpu.typ|(?:#|number of) tasks|anzahl der)",
    re.I | re.M,
)
_SHORT_PAGE = 6000
# What the table reader makes of a site's own headings.
_SITE_COLUMNS = {
    "name",
    "site_id",
    "host",
    "finished_by",
    "outcome",
    "elapsed_s",
    "cpu_s",
    "credit",
    "app",
}


def recognises(source: Source) -> bool:
    text = source.opening.replace("\xa0", " ")
    if source.root_tag or "\0" in text or not (len(text) < _SHORT_PAGE or _SIGN.search(text)):
        return False
    from ..site import labels, pasted_rows
    from ..site.contents import NO_TASKS
    from ..site.refusals import refusal_in

    def starts_a_line(field: str) -> bool:
        return re.search(rf"(?m)^[> \t]{{0,20}}{labels.pattern(field)}", text) is not None

    if pasted_rows.has_rows(text):
        return not _is_spreadsheet(source)
    pages = (("name", "server_state", "outcome"), ("cpu", "cpu_cores", "os"), ("tasks_completed",))
    if any(all(map(starts_a_line, fields)) for fields in pages):
        return True
    if len(text) >= _SHORT_PAGE:
        return False
    is_empty_list = NO_TASKS.search(text) or (
        pasted_rows.header_in(text) and not re.search(r"\t\d", text)
    )
    return bool(is_empty_list or refusal_in("", text.split("\n")))


def _is_spreadsheet(source: Source) -> bool:
    """Rows from a site with columns of the user's own, or with a spreadsheet's quotation marks."""
    from ..site.labels import field_of

    if (header := table.find_header(source)) is None:
        return False
    fields = [field_of(heading) for heading in header.titles if heading.strip()]
    # The seventh column from "Sent" is the app's, which Einstein@Home heads with a menu.
    later = fields[fields.index("sent") :] if "sent" in fields else []
    added = None in later[:6] + later[7:] or header.columns.keys() - _SITE_COLUMNS
    return bool(added) or '\t"' in source.opening


def read(source: Source) -> Iterable[Found]:
    from ..site import contents

    source.refuse_above(limits.PAGE_BYTES, "a pasted page")
    text = "\n".join(line for _, line in numbered_lines(source.text))
    return contents.of_text(
        text, contents.Context(source.options, source.saved_at, source.owner)
    ).found
