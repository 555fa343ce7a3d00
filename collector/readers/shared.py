"""Read a CSV file from `export --share`."""

from collections.abc import Iterator

from ..observations import Found, SourceName, Task
from ..source import Source
from .tables import shared_files

KIND = "shared results"


def recognises(source: Source) -> bool:
    """Whether the file is a table with the column that marks a shared file."""
    if shared_files.MARK not in source.opening[:2000].lower():
        return False
    from . import table  # most imports have no table, and its reader is slow to load

    return table.recognises(source)


def read(source: Source) -> Iterator[Found]:
    """Yield the tasks, under their pseudonyms."""
    from .tables import delimited

    header = delimited.find_header(source)
    if header is None:
        return
    if mark := header.columns.get(shared_files.MARK):
        _, first_row = next(delimited.first_rows(source, header), (0, []))
        stated = "".join(first_row[mark.at : mark.at + 1])
        shared_files.check_format(stated or shared_files.FORMAT)
    yield from delimited.tasks(source, header, Task(source=SourceName.SHARED))
