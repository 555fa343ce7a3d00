"""Read statistics_PROJECT.xml, where the client keeps its total credit for the last 30 days.

The client adds an entry on each day (in UTC) on which it contacts the project, and updates it at
every further contact that day. The user's own totals, which span all their hosts, are not read.
"""

from collections.abc import Iterator

from .. import values
from ..boinc_xml import Element
from ..observations import Credit, Found, Problem, SourceName
from ..source import Source
from ..text import line_number

KIND = "credit history"

# The second is the reply to get_statistics, which has one of the first for each project.
_ROOTS = ("project_statistics", "statistics")


def recognises(source: Source) -> bool:
    """Whether the XML's root is <project_statistics>, or a list of those."""
    return source.root_tag in _ROOTS and "<project_statistics>" in source.opening


def read(source: Source) -> Iterator[Found]:
    """Yield the host's total credit on each day."""
    project = source.project_in_name("statistics_") or source.options.project
    for each in entries(source.xml, source.owner()[0], project):
        if isinstance(each, Credit):
            yield each
        else:
            line = line_number(source.text, each.start)
            yield Problem("this entry lacks its day or its host_total_credit", line)
    if source.xml.end is None:
        yield Problem("the file is cut off", line_number(source.text, len(source.text)))


def entries(root: Element, host: str, project: str | None = None) -> Iterator[Credit | Element]:
    """Yield each day's credit in a file or a reply, or the entry itself if it can't be read."""
    for statistics in root.walk():
        if statistics.tag != "project_statistics":
            continue
        for entry in statistics.all("daily_statistics"):
            day = values.moment(entry.get("day"))
            total = values.real(entry.get("host_total_credit"))
            if day is None or total is None or total < 0:
                yield entry
                continue
            yield Credit(
                source=SourceName.STATISTICS,
                host=host,
                project=statistics.get("master_url") or project,
                day=day,
                total=total,
                average=values.real(entry.get("host_expavg_credit")),
            )
