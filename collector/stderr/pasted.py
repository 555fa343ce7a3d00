"""Undo the escaping and quoting that a web page or a forum adds to a log."""

from ..boinc_xml import unescape


def cleaned(text: str) -> str:
    """The log as the app wrote it, with its lines where they were."""
    lines = unescape(text, bytes_only=True).replace("\xa0", " ").replace("\0", "").split("\n")
    is_quoted = all(line.startswith(">") for line in lines if line.strip())
    if is_quoted:
        lines = [line[1:].removeprefix(" ") for line in lines]
    return "\n".join(map(str.rstrip, lines)).rstrip()
