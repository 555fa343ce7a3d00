"""Read the stderr of one or more tasks, pasted into a text file."""

import html
import re
from collections.abc import Iterator
from itertools import pairwise

import re2

from ... import data
from ...advice import Action, advise
from ...errors import UnreadableError
from .. import limits
from ..observations import Found, SourceName, Task
from ..source import Source
from ..stderr.app_rules import app_of
from ..stderr.messages import known_lines
from ..stderr.pasted import cleaned
from ..text import fingerprint

KIND = "stderr"

_MARKER = re2.compile(
    r"(?m)(?:<|&lt;)(?:core_client_version|stderr_txt|message)(?:>|&gt;)|called boinc_finish"
    r"|^(?:\d{4}-\d\d-\d\d )?\d\d:\d\d:\d\d(?:\.\d+)? \(\d+\)[: ]"
)


def recognises(source: Source) -> bool:
    """Whether the text has the client's tags, or a known app's or message's lines."""
    text = source.opening
    if "\0" in text.strip("\0")[:1000] or source.root_tag in ("html", "scheduler_reply"):
        return False
    if source.options.task or _MARKER.search(text):
        return True
    if (app := app_of(text)) and not data.rules("stderr_apps")[app].get("generic"):
        return True
    return bool(known_lines(text, {}).messages)


def read(source: Source) -> Iterator[Found]:
    """Yield a task for each log."""
    source.refuse_above(limits.STDERR_BYTES, "stderr")
    text = source.text
    if "&lt;" in text and "<" not in text:  # copied from a page's source
        text = html.unescape(text)
    logs = _logs_in(cleaned(text))
    if len(logs) > 1 and source.options.task:
        raise UnreadableError(
            f"it holds the stderr of {len(logs)} tasks, and " + advise(Action.ONE_TASK)
        )
    for log in logs:
        yield _task(source, log)


def _logs_in(text: str) -> list[str]:
    """Each task's log begins with the client's version."""
    starts = [found.start() for found in re.finditer("<core_client_version>", text)]
    return [text[start:end].rstrip() for start, end in pairwise([0, *starts[1:], len(text)])]


def _task(source: Source, log: str) -> Task:
    host, assumed = source.owner()
    project = source.options.project
    task = Task(
        source=SourceName.STDERR, host=host, host_assumed=assumed, project=project, stderr=log
    )
    typed = source.options.task or ""
    if typed.isdecimal():
        task.site_id = typed
    else:
        # Removing the commonest white space first leaves little to split.
        words = log.encode().translate(None, b" \n").decode().split()
        task.name = typed or "#stderr-" + fingerprint("".join(words))
    return task
