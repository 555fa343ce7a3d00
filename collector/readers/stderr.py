"""The stderr of a task, or of several, pasted into a text file."""

import hashlib
import html
import re
from collections.abc import Iterator
from itertools import pairwise

from ... import data
from ...errors import UnreadableError
from .. import limits
from ..boinc_xml import unescape
from ..observations import Found, Task
from ..source import Source
from ..stderr.facts import app_of

KIND = "stderr"

_SIGN = re.compile(
    r"(?:<|&lt;)(?:core_client_version|stderr_txt|message)(?:>|&gt;)|called boinc_finish"
    r"|^(?:\d{4}-\d\d-\d\d )?\d\d:\d\d:\d\d(?:\.\d+)? \(\d+\)[: ]",
    re.M,
)


def recognises(source: Source) -> bool:
    text = source.opening
    if "\0" in text.strip("\0")[:1000] or source.root_tag in ("html", "scheduler_reply"):
        return False
    if source.options.task or _SIGN.search(text) or app_of(text) not in (None, "sycl"):
        return True
    return any(re.search(row["pattern"], text) for row in data.rules("messages").values())


def read(source: Source) -> Iterator[Found]:
    source.refuse_above(limits.STDERR_BYTES, "stderr")
    text = source.text
    if "&lt;" in text and "<" not in text:  # copied from a page's source
        text = html.unescape(text)
    text = cleaned(text)
    host, assumed = source.owner()
    starts = [found.start() for found in re.finditer("<core_client_version>", text)][1:]
    if starts and source.options.task:
        raise UnreadableError(
            f"it holds the stderr of {len(starts) + 1} tasks, and --task names one"
        )
    for start, end in pairwise([0, *starts, len(text)]):
        log = text[start:end].rstrip()
        task = Task(
            source="stderr",
            host=host,
            host_assumed=assumed,
            project=source.options.project,
            stderr=log,
        )
        if (named := source.options.task) and named.isdecimal():
            task.site_id = named
        else:
            task.name = (
                named or f"#stderr-{hashlib.sha256(''.join(log.split()).encode()).hexdigest()[:12]}"
            )
        yield task


def cleaned(text: str) -> str:
    """The log as the app wrote it, with its lines where they were."""
    lines = unescape(text, bytes_only=True).replace("\xa0", " ").replace("\0", "").split("\n")
    if all(line.startswith(">") for line in lines if line.strip()):  # quoted in a forum
        lines = [line[1:].removeprefix(" ") for line in lines]
    return "\n".join(line.rstrip() for line in lines).rstrip()
