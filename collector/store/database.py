"""Opening the database. DuckDB lets one process write, so everyone holds it briefly and waits politely."""

import os
import random
import re
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb

from ...errors import CrunchbenchError
from ..derive import steps
from ..sql import Connection, one, prepared, remember, setting
from . import spool
from .migrations import STEPS

SCHEMA_VERSION = len(STEPS)

_CONFIG: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    # Beyond this DuckDB spills to disk, and leaves the memory to the volunteer's tasks.
    "memory_limit": "900MB",
    "python_enable_replacements": False,
}
_LOCKED = r"(?i)lock|being used by another process|already open|different configuration"


@contextmanager
def reading(path: Path) -> Iterator[Connection]:
    """A read-only connection, with the views up to date. A database that doesn't exist reads as empty."""
    with _explained(path):
        if not _exists(path) and not spool.waiting(path):
            with _connect(":memory:") as db:
                _migrate(db, 0)
                steps.everything(db)
                yield db
            return
        if _exists(path) and not spool.waiting(path):
            with _connect(path, read_only=True) as db:
                if _version(db, path) == SCHEMA_VERSION and steps.is_current(db):
                    yield db
                    return
        with writing(path):
            pass
        with _connect(path, read_only=True) as db:
            yield db


@contextmanager
def writing(path: Path, will_derive: bool = False) -> Iterator[Connection]:
    """A connection to a current database, made if need be. Change it only inside `transaction`.

    A caller that derives the views itself says so, and they are not derived twice.
    """
    with _explained(path):
        if not _exists(path):
            _create(path)
        # A writer tidies the file as it opens it, which must not happen to a newer release's.
        with _connect(path, read_only=True) as db:
            _version(db, path)
        with _connect(path) as db:
            version = _version(db, path)
            with spool.taken(path) as spooled:
                if version < SCHEMA_VERSION or spooled or not (will_derive or steps.is_current(db)):
                    with transaction(db):
                        _migrate(db, version)
                        if spooled:
                            spooled.insert(db)
                        steps.everything(db)
            yield db


@contextmanager
def transaction(db: Connection) -> Iterator[None]:
    db.begin()
    try:
        yield
    except BaseException:
        with suppress(duckdb.Error):
            db.rollback()
        raise
    db.commit()


def _exists(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


def _create(path: Path) -> None:
    """Built aside and moved into place, so that a killed command never leaves half a database."""
    from filelock import FileLock

    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{path}.lock"):
        if _exists(path):
            return
        new = Path(f"{path}.new")
        for leftover in (new, Path(f"{new}.wal"), Path(f"{path}.wal")):
            leftover.unlink(missing_ok=True)
        with _connect(new) as db:
            with transaction(db):
                _migrate(db, 0)
            db.execute("CHECKPOINT")
        new.replace(path)


def _connect(path: Path | str, read_only: bool = False) -> Connection:
    deadline = time.monotonic() + float(os.environ.get("CRUNCHBENCH_WAIT", 120))
    name = str(path.absolute()) if isinstance(path, Path) else path
    while True:
        try:
            db = duckdb.connect(name, read_only=read_only, config=_CONFIG)
        except (duckdb.IOException, duckdb.ConnectionException) as error:
            if not re.search(_LOCKED, str(error).replace(name, "").replace("block", "")):
                raise
            if time.monotonic() > deadline:
                raise CrunchbenchError(
                    f"The database {path} is locked by another program. Close the notebook or DuckDB shell "
                    "that has it open, or let the other import finish, and try again."
                ) from None
            time.sleep(random.uniform(0.05, 0.25))
        else:
            return prepared(db)


def _version(db: Connection, path: Path) -> int:
    try:
        version = int(setting(db, "schema_version") or "")
    except (duckdb.CatalogException, duckdb.BinderException, ValueError):
        if not one(db, "SELECT count(*) FROM information_schema.tables"):
            return 0
        raise CrunchbenchError(
            f"{path} is not a crunchbench database. Name another file with --db."
        ) from None
    if version > SCHEMA_VERSION:
        raise CrunchbenchError(
            f"The database {path} was written by a newer crunchbench (schema {version}; this one knows "
            f"up to {SCHEMA_VERSION}). It has not been touched. Upgrade crunchbench to open it."
        )
    return version


def _migrate(db: Connection, version: int) -> None:
    for number, step in enumerate(STEPS[version:], version + 1):
        db.execute(step.read_text(encoding="utf-8"))
        remember(db, "schema_version", str(number))
    if setting(db, "pseudonym_salt") is None:
        remember(db, "pseudonym_salt", secrets.token_hex(16))


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    """Turn the faults of a file or a disk into advice."""
    try:
        yield
    except (OSError, duckdb.Error) as error:
        if isinstance(error, duckdb.ProgrammingError | duckdb.DataError):
            raise
        told = str(error).partition("\n")[0]
        cause = told.replace(str(path.absolute()), "")
        if re.search(r"(?i)no space|not enough space|disk.{0,8}full|too large|quota", cause):
            advice = (
                "The disk is full. Free some space and run the command again; nothing was lost."
            )
        elif isinstance(error, duckdb.OutOfMemoryException):
            advice = "There was not enough memory or disk space. Import fewer files at a time."
        elif re.search(r"(?i)version number|newer version", cause):
            advice = "It may come from a newer release. Upgrade crunchbench to open it."
        elif re.search(
            r"(?i)not a valid|corrupt|checksum|could not read|serializ|wal\b|sqlite", cause
        ):
            advice = (
                "The file is damaged, or is not a crunchbench database. Restore a backup, or move it "
                "aside and run `crunchbench import` again."
            )
        elif isinstance(error, OSError | duckdb.IOException):
            advice = (
                "Check that you may write to it and to its folder, or name another file with --db."
            )
        else:
            raise
        raise CrunchbenchError(f"Can't use the database {path}. {advice} ({told})") from None
