"""Where long commands leave their observations, for the next command to move into the database.

A line is deleted only after it is committed, and inserting it twice changes nothing.
"""

import json
import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

from ...errors import CrunchbenchError
from ..observations import TABLES, Observation
from .records import fields_of


def folder(database: Path) -> Path:
    return Path(f"{database}.spool")


def waiting(database: Path) -> int:
    """Bytes not yet in the database."""
    try:
        return sum(file.stat().st_size for file in folder(database).glob("*.jsonl"))
    except FileNotFoundError:  # another command is draining it just now
        return 1


def append(database: Path, observations: Iterable[Observation]) -> None:
    lines = [json.dumps([each.TABLE, fields_of(each)]) for each in observations]
    if not lines:
        return
    try:
        folder(database).mkdir(parents=True, exist_ok=True)
        with _lock(database), (folder(database) / "open.jsonl").open("a", encoding="ascii") as file:
            # The first line end closes any line that a killed writer left torn.
            file.write("\n" + "\n".join(lines) + "\n")
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise CrunchbenchError(
            f"Can't write to {folder(database)}: {error.strerror}. "
            "Free some space, or name another --db."
        ) from None


@contextmanager
def taken(database: Path) -> Iterator[Iterator[tuple[str, dict[str, Any]]]]:
    """The table and fields of each observation that waits. They are deleted if the block succeeds.

    The caller holds the database.
    """
    if waiting(database):
        with _lock(database), suppress(FileNotFoundError):
            (folder(database) / "open.jsonl").rename(
                folder(database) / f"taken-{uuid.uuid4().hex}.jsonl"
            )
    files = list(folder(database).glob("taken-*.jsonl"))
    yield (record for path in files for record in _records(path))
    for path in files:
        path.unlink()


def _records(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    with path.open("rb") as file:
        for line in file:
            try:
                table, fields = json.loads(line)
            except (ValueError, TypeError):  # empty, or torn by a kill
                continue
            if table in TABLES:
                yield table, fields


def _lock(database: Path) -> AbstractContextManager[object]:
    from filelock import FileLock

    return FileLock(folder(database) / "lock")
