"""A file from `export --share`, as CSV."""

from collections.abc import Iterator

from .. import strangers
from ..observations import Found, Task
from ..source import Source

KIND = "shared results"


def recognises(source: Source) -> bool:
    from . import table

    return strangers.MARK in source.opening[:2000].lower() and table.recognises(source)


def read(source: Source) -> Iterator[Found]:
    from . import table

    if header := table.find_header(source):
        if mark := header.columns.get(strangers.MARK):
            rows = (
                row for line, row in table.rows(source.text, header.separator) if line > header.line
            )
            strangers.check_format("".join(next(rows, [])[mark.at :][:1]) or strangers.FORMAT)
        yield from strangers.confined(table.tasks(source, header, Task(source="shared")))
