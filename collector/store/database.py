"""Opening the database, with its tables migrated and its views up to date."""

import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import duckdb

from ...errors import CrunchbenchError
from ...files import replacing
from ..derive import steps
from ..sql import Connection, one, remember, setting
from . import spool
from .batch import Batch
from .connections import connect, in_memory, log_of, room_for_the_log, turn
from .faults import explained
from .migrations import STEPS
from .updating import update_views

SCHEMA_VERSION = len(STEPS)


@contextmanager
def reading(path: Path) -> Iterator[Connection]:
    """A read-only connection. Leave it as soon as the rows are read, since it keeps writers out."""
    with explained(path), _reader(path) as db:
        yield db


def _reader(path: Path) -> Connection:
    if not spool.waiting(path):
        if not _exists(path):
            return _empty_database()
        with ExitStack() as unless_current:
            db = unless_current.enter_context(_connect_to_read(path))
            if _version(db, path) == SCHEMA_VERSION and steps.is_current(db):
                unless_current.pop_all()
                return db
    with writing(path):
        pass  # opening it to write brings it up to date
    return _connect_to_read(path)


def _connect_to_read(path: Path) -> Connection:
    with turn(path):
        return connect(path, read_only=True)


def _empty_database() -> Connection:
    """A question must not leave a file behind."""
    db = in_memory()
    _migrate(db, 0)
    update_views(db)
    return db


@contextmanager
def writing(path: Path, will_derive: bool = False) -> Iterator[Connection]:
    """A connection to a current database, made if need be. Change it only inside `transaction`.

    A caller that updates the views itself says so, and they are not derived twice.
    """
    with explained(path):
        if not _exists(path):
            _create(path)
        with _writer(path) as db:
            _catch_up(db, path, will_derive)
            yield db


@contextmanager
def _writer(path: Path) -> Iterator[Connection]:
    with ExitStack() as held:
        with turn(path, to_write=True):
            # A writer tidies the file as it opens it, which must not happen to a newer release's.
            with connect(path, read_only=True) as looking:
                _version(looking, path)
            held.enter_context(room_for_the_log(path))
            db = held.enter_context(connect(path))
        yield db


def _catch_up(db: Connection, path: Path, will_derive: bool) -> None:
    version = _version(db, path)
    is_stale = version < SCHEMA_VERSION or not (will_derive or steps.is_current(db))
    if not is_stale and not spool.waiting(path):
        return
    with Batch() as batch, spool.taken(path) as spooled, transaction(db):
        for table, fields in spooled:
            batch.add_fields(table, fields)
        _migrate(db, version)
        batch.insert(db)
        update_views(db)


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
        with replacing(path, durable=False) as draft, room_for_the_log(draft):
            log_of(draft).unlink(missing_ok=True)
            log_of(path).unlink(missing_ok=True)
            with connect(draft) as db:
                with transaction(db):
                    _migrate(db, 0)
                db.execute("CHECKPOINT")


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
            f"The database {path} was written by a newer crunchbench (schema {version}; this one "
            f"knows up to {SCHEMA_VERSION}). It has not been touched. Upgrade crunchbench to open "
            "it."
        )
    return version


def _migrate(db: Connection, version: int) -> None:
    for number, step in enumerate(STEPS[version:], version + 1):
        db.execute(step.read_text(encoding="utf-8"))
        remember(db, "schema_version", str(number))
    if setting(db, "pseudonym_salt") is None:
        remember(db, "pseudonym_salt", secrets.token_hex(16))
