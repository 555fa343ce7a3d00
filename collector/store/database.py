"""Open the database, with its tables migrated and its views up to date.

The modules that write are imported where they are used, since a question needs none of them.
"""

import secrets
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

import duckdb

from ...advice import Action, advise
from ...errors import CrunchbenchError
from ...util.files import PRIVATE_FOLDER
from ..derive import rules
from ..sql import Connection, has_table, one, remember, setting
from . import spool
from .connections import connect, in_memory, log_of, room_for_the_log, turn
from .faults import database_errors_explained
from .migrations import STEPS

SCHEMA_VERSION = len(STEPS)
_END = "\n;\n"  # of a statement, even after a comment
_MOVING_ROWS = duckdb.StatementType.INSERT, duckdb.StatementType.UPDATE


@contextmanager
def reading(path: Path, as_stored: bool = False) -> Iterator[Connection]:
    """Open a read-only connection. Close it as soon as possible, since it keeps writers out.

    With `as_stored`, what waits in the spool is left there.
    """
    with database_errors_explained(path), _reader(path, as_stored) as db:
        yield db


def has_anything(path: Path) -> bool:
    """Whether anything has been stored or recorded. It opens no file."""
    return _exists(path) or bool(spool.waiting(path))


def _reader(path: Path, as_stored: bool) -> Connection:
    if as_stored or not spool.waiting(path):
        if not _exists(path):
            return _empty_database()
        with ExitStack() as unless_current:
            db = unless_current.enter_context(_connect_to_read(path))
            if _version(db, path) == SCHEMA_VERSION and rules.is_current(db):
                unless_current.pop_all()
                return db
    with writing(path):
        pass  # opening it to write brings it up to date
    return _connect_to_read(path)


def _connect_to_read(path: Path) -> Connection:
    with turn(path):
        return connect(path, read_only=True)


def _empty_database() -> Connection:
    """Return an empty in-memory database, so that a query leaves no file behind."""
    from .ingest import update_views

    db = in_memory()
    _migrate(db, 0)
    update_views(db)
    return db


@contextmanager
def writing(path: Path, will_derive: bool = False) -> Iterator[Connection]:
    """Open a connection for writing, creating the database if need be.

    Change it only inside `transaction`. With `will_derive` the caller updates the views itself, so
    that they are not derived twice.
    """
    with database_errors_explained(path):
        is_new = not _exists(path) and _create(path)
        with _writer(path, is_new) as db:
            _catch_up(db, path, will_derive)
            yield db


@contextmanager
def _writer(path: Path, is_new: bool) -> Iterator[Connection]:
    with ExitStack() as held:
        with turn(path, to_write=True):
            # A writer tidies the file as it opens it, which must not happen to a newer release's.
            if not is_new and _version_of(path) < SCHEMA_VERSION:
                _upgrade(path)
            held.enter_context(room_for_the_log(path))
            db = held.enter_context(connect(path))
        yield db


def _catch_up(db: Connection, path: Path, will_derive: bool) -> None:
    from ..derive import steps
    from . import computers
    from .ingest import store_spooled

    if spool.waiting(path) or not (
        rules.is_current(db) or (will_derive and not steps.have_run(db))
    ):
        with spool.taken(path) as spooled, transaction(db):
            store_spooled(db, computers.with_their_hosts(db, spooled))


@contextmanager
def transaction(db: Connection) -> Iterator[None]:
    """Commit the block's changes, or roll them back if it fails."""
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


def _create(path: Path) -> bool:
    """Create the database, and return False if another command did so first.

    It is built in a draft file, so that a killed command never leaves half a database.
    """
    from .backups import draft_of

    path.parent.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
    with _alone_at(path):
        if _exists(path):
            return False
        log_of(path).unlink(missing_ok=True)
        with draft_of(path, durable=False) as db, transaction(db):
            _migrate(db, 0)
    return True


def _upgrade(path: Path) -> None:
    """Back the file up, migrate a copy, and replace the file only when that is complete."""
    from .backups import back_up, copy_in, draft_of

    with _alone_at(path):
        version = _version_of(path)
        if version == SCHEMA_VERSION:  # another command has just done it
            return
        if log_of(path).exists():
            with connect(path) as db:  # a copy of the file would lack what is in the log
                db.execute("CHECKPOINT")
        file = path.resolve()
        before = file.stat()
        copy = back_up(file, version)
        with draft_of(file, durable=True) as db:
            copy_in(db, copy)
            with transaction(db):
                _migrate(db, version)
            if file.stat().st_mtime_ns != before.st_mtime_ns or log_of(path).exists():
                raise CrunchbenchError(
                    f"Another program wrote to {path} while it was being upgraded. Close it, and "
                    "try again; nothing was lost."
                )


def _alone_at(path: Path) -> AbstractContextManager[object]:
    from filelock import FileLock

    return FileLock(f"{path}.lock")


def _version_of(path: Path) -> int:
    with connect(path, read_only=True) as db:
        return _version(db, path)


def _version(db: Connection, path: Path) -> int:
    try:
        version = int(setting(db, "schema_version") or "")
    except (duckdb.CatalogException, duckdb.BinderException, ValueError):
        if not one(db, "SELECT count(*) FROM information_schema.tables"):
            return 0
        raise CrunchbenchError(
            f"{path} is not a crunchbench database. " + advise(Action.OTHER_FILE) + "."
        ) from None
    if version > SCHEMA_VERSION:
        raise CrunchbenchError(
            f"The database {path} was written by a newer crunchbench (schema {version}; this one "
            f"knows up to {SCHEMA_VERSION}). It has not been touched. Upgrade crunchbench to open "
            "it."
        )
    return version


def _migrate(db: Connection, version: int) -> None:
    from . import computer_upgrade, evidence

    lacks_clients = version and not has_table(db, "clients")
    # One call, since DuckDB then works on while another thread has the interpreter.
    script = _END.join(step.read_text(encoding="utf-8") for step in STEPS[version:])
    if not version:
        statements = db.extract_statements(script)
        script = _END.join(each.query for each in statements if each.type not in _MOVING_ROWS)
    db.execute(script)
    remember(db, "schema_version", str(SCHEMA_VERSION))
    evidence.define_views(db)
    if lacks_clients:
        computer_upgrade.identify_computers(db)
    if setting(db, "pseudonym_salt") is None:
        remember(db, "pseudonym_salt", secrets.token_hex(16))
