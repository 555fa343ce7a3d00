"""Read a page of a project's site as a browser saves it, or rows cut from one."""

import re
from collections.abc import Iterable

import re2

from ...errors import UnreadableError
from ...util.files import read_bytes
from .. import limits
from ..observations import Found
from ..source import Source
from ..text import decode

KIND = "web page"

_HTML_ROOTS = {
    None, "html", "head", "meta", "title", "body", "br", "b", "p", "div", "center", "h1", "h2",
    "table", "thead", "tbody", "tr", "td", "th", "link", "script", "style", "form", "span", "a",
}  # fmt: skip
_MARKUP = re.compile(r"<!doctype html|<(?:html|head|title|table|tr|td)[\s>]", re.I)
_MARKER = re2.compile(
    r"(?i)(?:result|results|workunit|show_host_detail|host_app_versions|rss_main|login_action)\.php|"
    r"pb_boinc"
    r"|/(?:task|host|workunit)/\d|task-(?:app|name)\b|@home</title>"
    r"|>[\s\pZ]{0,40}(?:Time reported|Meldezeit|Server ?stat|"
    r"Number of (?:processors|tasks completed)|Completed and valid)"
)


def recognises(source: Source) -> bool:
    """Whether the file is HTML or MHTML from a project's site."""
    if _is_archive(source):
        return True
    if (source.root_tag and source.root_tag.lower()) not in _HTML_ROOTS or not _MARKUP.search(
        source.opening, 0, 4000
    ):
        return False
    if _MARKER.search(source.opening):
        return True
    from ..site.error_pages import detect_error_page

    title = re.search(r"<title>([^<]{1,200})<", source.opening, re.I)
    if title and detect_error_page(title[1].strip(), []):
        return True
    # Styles and images saved into a page can push its text far down.
    return source.path.stat().st_size > limits.PAGE_BYTES or bool(_MARKER.search(source.text))


def read(source: Source) -> Iterable[Found]:
    """The page's tasks, computers or app versions."""
    from ..site import contents, page

    source.refuse_above(limits.PAGE_BYTES, "a page")
    parsed = page.parse(_unpacked(source) if _is_archive(source) else source.text)
    held = contents.of_page(
        parsed, contents.PageContext(source.options, source.saved_at, source.owner)
    )
    if held.kind == "workunit" and not held.found:
        raise UnreadableError("this workunit shows no tasks yet. Save it again once it is complete")
    return held.found


def _is_archive(source: Source) -> bool:
    """Chrome's and Edge's 'Webpage, single file', which is written as a mail."""
    return source.head.startswith((b"From: <Saved by", b'From: "Saved by'))


def _unpacked(source: Source) -> str:
    from email import message_from_bytes

    data = read_bytes(source.path)
    if len(re.findall(rb"(?i)multipart/|message/", data)) > limits.NESTING:
        raise UnreadableError(f"its parts nest deeper than the limit of {limits.NESTING}")
    for part in message_from_bytes(data).walk():
        if part.get_content_type() != "text/html":
            continue
        html = part.get_payload(decode=True)
        if isinstance(html, bytes):
            # The page's address goes where a browser puts it in a plain saved page.
            address = f"<!-- saved from url=(0){part.get('Content-Location', '')} -->"
            return (address + decode(html)).replace("\r\n", "\n")
    raise UnreadableError("it holds no page. Save the page again as 'Webpage, HTML only'")
