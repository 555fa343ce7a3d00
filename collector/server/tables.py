"""Open a server's tables as queries: `mysql -B` output, CSV, Parquet, and the public host.gz."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ...errors import UnreadableError
from ...util.files import open_to_read
from .. import limits
from ..source import Source
from ..sql import Connection, column_types, file_literal, literal
from . import schema

_CHUNK_BYTES = 4 * limits.MB
# A header may follow a blank line, a comment or Excel's "sep=".
_LINES_BEFORE_A_HEADER = 4
_ESCAPES = {"n": "\n", "t": "\t", "Z": "\x1a", "r": "", "0": ""}
# In every Table this column has MySQL's escapes. Logs are large, and only a few are `unescaped`.
LOG = "stderr_out"

# World Community Grid's API gives a member's results under these names, with times in hours.
_WCG = {
    "id": "ResultId",
    "workunitid": "WorkunitId",
    "hostid": "DeviceId",
    "outcome": "Outcome",
    "validate_state": "ValidateState",
    "exit_status": "ExitStatus",
    "sent_time": "SentTime",
    "received_time": "ReceivedTime",
    "elapsed_time": "ElapsedTime",
    "cpu_time": "CpuTime",
    "granted_credit": "GrantedCredit",
    "name": "Name",
    "mod_time": "ModTime",
    "app_name": "AppName",
    "host_name": "DeviceName",
}
_WCG_SIGNS = {"deviceid", "elapsedtime", "validatestate"}
# Each column's tags in host.gz. Servers before 2025 wrote `coprocs`.
_TAGS = {name: name for name in schema.WANTED["host"]} | {
    "p_ncpus": "ncpus",
    "serialnum": "(?:coprocs|serialnum)",
}


class TableError(UnreadableError):
    """A server's table can't be read. It says in which file, since several are read together."""

    def __init__(self, file: Path, cause: str, line: int | None = None) -> None:
        super().__init__(cause, line)
        self.file = file


@dataclass(frozen=True)
class Table:
    """One table of a server, or a part of one."""

    name: str
    columns: dict[str, str]  # SQL for each wanted column that it has
    rows: str  # what follows FROM
    file: Path  # as the user knows it
    scanned: Path | None = None  # the text that DuckDB reads, whose bad lines are the file's


@dataclass(frozen=True)
class Header:
    """The header of a delimited file that holds a server's table."""

    table: str
    names: list[str]
    separator: str
    lines_before: int


def header_of(source: Source) -> Header | None:
    """Return the file's header, if it is that of a server's table."""
    lines = source.opening.split("\n", _LINES_BEFORE_A_HEADER + 2)
    for number, line in enumerate(lines[: _LINES_BEFORE_A_HEADER + 1]):
        separator = max("\t,;", key=line.count)
        names = [cell.strip('" ').lower() for cell in line.split(separator, limits.TABLE_COLUMNS)]
        if table := _table_with(names, source):
            # With its outcomes in words, it is somebody's sheet.
            first_row = "".join(lines[number + 1 : number + 2]).split(separator)
            outcome = dict(zip(names, first_row, strict=False)).get("outcome", "").strip('" ')
            is_sheet = outcome.isalpha() and outcome != "NULL"
            return None if is_sheet else Header(table, names, separator, number)
    return None


def _table_with(names: list[str], source: Source) -> str | None:
    return "result" if set(names) >= _WCG_SIGNS else schema.table_with(names, source.path.name)


def open_delimited(source: Source, header: Header) -> Table:
    """Open `mysql -B` output, or a CSV file."""
    versions = {"version_num", "app_version_num", "app_version_id"}.intersection(header.names)
    if header.table == "result" and versions == {"version_num"}:
        cause = "it joins several tables: export each to a file of its own"
        raise TableError(source.shown_path, cause, header.lines_before + 1)
    copy = source.scratch.new_path()
    with copy.open("wb") as file:
        file.writelines(plain_chunks(source))
    # mysql -B escapes, and never quotes.
    is_quoted = header.separator != "\t" or re.search(
        r'(?m)(?:^|\t)"(?:[^"\t]|"")*+"(?:\t|$)', source.opening
    )
    is_wcg = set(header.names) >= _WCG_SIGNS
    wanted = schema.WANTED[header.table]
    spelt = {
        name: (_WCG[name].lower() if is_wcg else name) for name in (_WCG if is_wcg else wanted)
    }
    named = [(f"unused_{at}", schema.TEXT) for at in range(len(header.names))]
    columns = {}
    for name, spelling in spelt.items():
        if spelling not in header.names:
            continue
        kind, value = wanted.get(name, schema.TEXT), name
        if is_wcg and name in ("sent_time", "received_time"):
            kind, value = "TIMESTAMP", f"epoch({name})"
        elif is_wcg and name in ("elapsed_time", "cpu_time"):
            value = f"round({name} * 3600, 3)"
        elif kind == schema.TEXT:
            value = (_from_plain if is_quoted else _from_escaped)(name, name)
        if name == LOG:  # as mysql --binary-as-hex writes it
            value = _from_hex_or(name, value)
        elif name.endswith("name"):
            value = f"trim({value})"
        named[header.names.index(spelling)], columns[name] = (name, kind), value
    rows = scan(copy, dict(named), header.separator, '"' * bool(is_quoted), header.lines_before + 1)
    return Table(header.table, columns, rows, source.shown_path, copy)


def plain_chunks(source: Source) -> Iterator[bytes]:
    """Yield the text as valid UTF-8 with Unix line ends, which is all that DuckDB reads.

    mysql leaves a log's carriage returns and stray bytes as they are.
    """
    is_wide = source.encoding.lower().startswith(("utf-16", "utf-32"))
    decoder = codecs.getincrementaldecoder(source.encoding if is_wide else "utf-8")("replace")
    line_end = b"" if b"\n" in source.head else b"\n"
    with open_to_read(source.path) as file:
        while chunk := file.read(_CHUNK_BYTES):
            if is_wide or not chunk.isascii():
                chunk = decoder.decode(chunk).lstrip("\ufeff").replace("\ufffd", "?").encode()
            yield chunk.replace(b"\r", line_end)


def scan(path: Path, types: dict[str, str], separator: str, quote: str = "", skip: int = 0) -> str:
    """Return SQL that reads a delimited file, and lists its bad lines in reject_errors."""
    return f"""read_csv({file_literal(path)}, columns = {types}, delim = {literal(separator)},
        quote = {literal(quote)}, escape = {literal(quote)}, skip = {skip}, header = false,
        auto_detect = false, compression = 'none', hive_partitioning = false,
        nullstr = ['NULL', '\\N', ''], store_rejects = true, rejects_limit = 100)"""


def unescaped(text: str) -> str:
    """Undo MySQL's backslash escapes, and drop carriage returns and NULs."""
    plain = re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text)
    return plain.replace("\r", "").replace("\0", "")


def _from_escaped(column: str, text: str) -> str:
    """Return SQL for a column's value, from its text with MySQL's escapes."""
    if column == LOG:
        return text
    plain = rf"replace({text}, '\\', chr(1))"
    for escape, meaning in _ESCAPES.items():
        plain = rf"replace({plain}, '\{escape}', {literal(meaning)})"
    plain = rf"replace(replace({plain}, '\', ''), chr(1), '\')"
    return rf"CASE WHEN contains({text}, '\') THEN {plain} ELSE {text} END"


def _from_plain(column: str, text: str) -> str:
    return rf"replace({text}, '\', '\\')" if column == LOG else text


def _from_hex_or(column: str, otherwise: str) -> str:
    """Return SQL for a column that may be written in hex."""
    is_hex = f"starts_with({column}, '0x') AND regexp_full_match({column}, '0x[[:xdigit:]]*')"
    decoded = _from_plain(column, f"decode(unhex({column}[3:]), 'replace')")
    return f"nullif(CASE WHEN {is_hex} THEN {decoded} ELSE {otherwise} END, '')"


def of_literals(name: str, columns: list[str], path: Path, file: Path) -> Table:
    """Open a scratch file of tab-separated rows whose texts are SQL literals, quoted or in hex."""
    types = {column: schema.WANTED[name][column] for column in columns}
    values = {column: column for column in columns}
    for column in (column for column in columns if types[column] == schema.TEXT):
        values[column] = _from_hex_or(column, _from_escaped(column, f"{column}[2:-2]"))
    return Table(name, values, scan(path, types, "\t"), file)


def open_parquet(db: Connection, source: Source) -> Table | None:
    """Open a Parquet file, if it holds a server's table."""
    rows = f"read_parquet({file_literal(source.path)}, hive_partitioning = false)"
    types = {name.lower(): kind for name, kind in column_types(db, f"FROM {rows}").items()}
    table = schema.table_with(list(types), source.path.name)
    if not table:
        return None
    columns = {
        name: _from_plain(
            name, f"decode({name}, 'replace')" if types[name] == "BLOB" else f"{name}::{kind}"
        )
        for name, kind in schema.WANTED[table].items()
        if name in types
    }
    return Table(table, columns, rows, source.shown_path)


def is_host_export(source: Source) -> bool:
    """Return whether this is the unpacked host.gz of a project's public statistics."""
    return source.root_tag == "hosts" and "<id>" in source.opening


def open_host_export(source: Source) -> Table:
    """Open host.gz, by giving each host a line."""
    copy, rest = source.scratch.new_path(), b""
    with copy.open("wb") as file:
        for chunk in plain_chunks(source):
            hosts, end, rest = (rest + chunk).rpartition(b"</host>")
            if len(rest) > _CHUNK_BYTES:
                raise TableError(source.shown_path, "it is not a project's list of hosts")
            file.write((hosts + end).translate(None, b"\n\t").replace(b"</host>", b"\n"))
    if b"</hosts>" not in rest:
        raise TableError(source.shown_path, "it is cut short: download it again")
    columns = {}
    for name, kind in schema.WANTED["host"].items():
        pattern = rf"<{_TAGS[name]}>(?:<!\[CDATA\[)?(.*?)(?:\]\]>)?</{_TAGS[name]}>"
        text = f"regexp_extract(line, '{pattern}', 1)"
        for entity, sign in ("lt", "<"), ("gt", ">"), ("quot", '"'), ("amp", "&"):
            text = f"replace({text}, '&{entity};', '{sign}')"
        columns[name] = f"TRY_CAST(nullif({text}, '') AS {kind})"
    return Table("host", columns, scan(copy, {"line": schema.TEXT}, "\t"), source.shown_path)
