"""Read job_log_PROJECT.txt, where the client keeps a line for every task that succeeded."""

import re
from collections.abc import Iterator

from .. import limits
from ..observations import Found, JobLog
from ..source import Source

KIND = "job log"

_LINE = re.compile(rb"\d(?:\.\d{1,9})?[ \t]+ue[ \t]+\S{1,40}[ \t]+ct[ \t]")


def recognises(source: Source) -> bool:
    """Whether the file starts with a job log's line, or is an empty job log."""
    if source.path.name.startswith("job_log_") and not source.head.strip(b"\0\r\n"):
        return True
    # Without its NULs, UTF-16 matches too. A scheduler request can quote job log lines.
    start = source.head.replace(b"\0", b"")[:2000]
    return b"</" not in start and b"ue" in start and bool(_LINE.search(start))


def read(source: Source) -> Iterator[Found]:
    """Yield one JobLog, whose lines the store parses in bulk."""
    source.refuse_above(limits.JOB_LOG_BYTES, "a job log")
    yield JobLog(
        source.path, *source.owner(), source.options.project or source.project_in_name("job_log_")
    )
