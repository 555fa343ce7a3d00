"""Copy the wanted columns from a running MariaDB or MySQL server, through a read-only account."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

import pymysql
from pymysql.constants import CR, ER
from pymysql.cursors import SSCursor

from ...advice import Action, advise
from ...errors import CrunchbenchError
from ...util.progress import Progress
from ..source import Scratch
from . import schema, tables
from .tables import Table

PASSWORD_VARIABLES = ("CRUNCHBENCH_MYSQL_PASSWORD", "MYSQL_PWD")
_HOW_TO_LOG_IN = advise(Action.SERVER_LOGIN, variable=PASSWORD_VARIABLES[0]) + "."
_ROWS_AT_ONCE = 2000
# A change is stamped a moment before others can see it.
_COMMIT_DELAY_S = 5
_CHANGED = "FROM result WHERE hostid > 0 {}"
# Most of a project's hosts have long had no results.
_REFERRED_TO_BY = {"host": "hostid", "workunit": "workunitid"}


@dataclass(frozen=True)
class Address:
    """Where a project's database is. It holds no password."""

    user: str
    host: str
    port: int
    database: str
    ssl_ca: str | None = None

    @classmethod
    def of(cls, url: str) -> "Address":
        """Parse mysql://USER@HOST[:PORT]/DB. No message repeats it, as it may hold a password."""
        wrong = CrunchbenchError("Write the address as mysql://USER@HOST/DB or USER@HOST:PORT/DB.")
        login, _, place = url.partition("://")[2].rpartition("@")
        try:
            parts = urlsplit(f"//{place}")
            port, options = parts.port or 3306, dict(parse_qsl(parts.query))
        except ValueError:
            raise wrong from None
        if ":" in login or "passw" in url.partition("?")[2].lower():
            raise CrunchbenchError(
                "Leave the password out of the address, where others can see it. " + _HOW_TO_LOG_IN
            )
        database = unquote(parts.path.strip("/"))
        if not (login and parts.hostname and database) or options.keys() - {"ssl_ca"}:
            raise wrong
        return cls(unquote(login), parts.hostname, port, database, options.get("ssl_ca"))

    def __str__(self) -> str:
        return f"{self.host}:{self.port}/{self.database}"


@dataclass(frozen=True)
class Copy:
    """The tables as they were at one moment."""

    tables: list[Table]
    taken_at: float
    complete_until: float  # any later change has a mod_time of at least this; 0 if there is none


def copy(
    address: Address, password: str | None, since: float, scratch: Scratch, progress: Progress
) -> Copy:
    """Copy the results that changed from `since` on, and what they refer to, to scratch files."""
    if password is None:
        password = next(filter(None, map(os.environ.get, PASSWORD_VARIABLES)), "")
    with _connected(address, password) as cursor:
        cursor.execute("SET time_zone = '+00:00', net_write_timeout = 600")
        cursor.execute("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY")
        now = _number(cursor, "SELECT UNIX_TIMESTAMP()")
        columns = {table: _columns(cursor, table) for table in schema.WANTED}
        changed, until = _CHANGED.format(""), 0.0
        if "mod_time" in columns["result"]:
            changed = _CHANGED.format(f"AND mod_time >= FROM_UNIXTIME({int(since)})" * bool(since))
            latest = _number(cursor, f"SELECT UNIX_TIMESTAMP(max(mod_time)) {changed}")
            until = max(since, min(latest, now - _COMMIT_DELAY_S))
        copies = []
        for table, wanted in columns.items():
            rows = changed if table == "result" else f"FROM {table}"
            if (key := _REFERRED_TO_BY.get(table)) in columns["result"]:
                rows += f" WHERE id IN (SELECT {key} {changed})"
            path = scratch.new_path()
            cursor.execute(f"SELECT {_as_one_line(table, wanted)} {rows}")
            _write(cursor, path, table, progress)
            copies.append(tables.of_literals(table, wanted, path, Path(address.database)))
    return Copy(copies, now, until)


@contextmanager
def _connected(address: Address, password: str) -> Iterator[SSCursor]:
    """Connect with TLS if the server has it. With a certificate given, insist on it."""
    try:
        with pymysql.connect(
            host=address.host,
            port=address.port,
            user=address.user,
            password=password.encode(),
            database=address.database,
            ssl_ca=address.ssl_ca,
            ssl_verify_identity=bool(address.ssl_ca),
            use_unicode=False,
            read_timeout=3600,
        ) as connection:
            yield connection.cursor(SSCursor)
    except pymysql.MySQLError as error:
        raise CrunchbenchError(f"{_explained(error, address)} Nothing was stored.") from None
    except FileNotFoundError:
        raise CrunchbenchError(f"There is no certificate file {address.ssl_ca}.") from None


def _explained(error: pymysql.MySQLError, address: Address) -> str:
    code, message = error.args[0], str(error.args[-1]).rstrip(".")
    if code in (ER.ACCESS_DENIED_ERROR, 1698):  # the second is for an account with no password
        return f"{address} refused the user {address.user} or its password. " + _HOW_TO_LOG_IN
    if code == CR.CR_CONN_HOST_ERROR:
        return f"{address} can't be reached: {message}."
    if code == CR.CR_SERVER_LOST:
        return f"{address} broke off the connection, or is not a MySQL server."
    return f"{address} says: {message}."


def _number(cursor: SSCursor, query: str) -> float:
    cursor.execute(query)
    return float(cursor.fetchall()[0][0] or 0)


def _columns(cursor: SSCursor, table: str) -> list[str]:
    """Return the wanted columns that the table has, and that the account may read."""
    cursor.execute(
        """SELECT lower(column_name) FROM information_schema.columns
        WHERE table_schema = database() AND table_name = %s""",
        [table],
    )
    shown = {name.decode() for (name,) in cursor.fetchall()}
    complaint = schema.lacks(table, shown) if shown else f"there is no {table} table"
    if complaint:
        raise CrunchbenchError(
            f"In this database {complaint}, or the account may not read it. Nothing was stored."
        )
    return [name for name in schema.WANTED[table] if name in shown]


def _as_one_line(table: str, columns: list[str]) -> str:
    """Have the server write each row as `of_literals` reads it, since Python would be slow to."""
    values = [
        f"CONCAT('0x', HEX(CONCAT({name})))" if schema.WANTED[table][name] == schema.TEXT else name
        for name in columns
    ]
    cells = ", ".join(f"IFNULL({value}, 'NULL')" for value in values)
    return f"CONCAT_WS(CHAR(9), {cells})"


def _write(cursor: SSCursor, path: Path, table: str, progress: Progress) -> None:
    with path.open("wb") as file:
        while lines := cursor.fetchmany(_ROWS_AT_ONCE):
            file.writelines(line + b"\n" for (line,) in lines)
            progress(f"Reading the {table} table: {cursor.rownumber:,} rows")
