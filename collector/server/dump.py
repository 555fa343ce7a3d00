"""Stream a mysqldump or mariadb-dump file into scratch files of the wanted columns."""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache
from typing import IO

import re2

from .. import limits
from ..source import Source
from . import schema, tables
from .tables import Table, TableError

_NAME = rb"(?:[`\"]?[\w$-]+[`\"]?\.)?[`\"]?(\w+)[`\"]?"
_CREATE = re.compile(rb"CREATE (?:OR REPLACE )?TABLE (?:IF NOT EXISTS )?" + _NAME, re.I)
_INSERT = re.compile(
    rb"(?:INSERT|REPLACE) +(?:(?:IGNORE|DELAYED) +)*INTO +%b *(?:\(([^()]*)\) *)?VALUES" % _NAME,
    re.I,
)
_STRING = rb"'(?:[^'\\\n]++|\\.|'')*+'"
# In CREATE TABLE, what may hold a comma that separates no columns; and the start of a column.
_NESTED = re.compile(rb"(?s)%b|/\*.*?\*/|-- [^\n]*|\((?:[^()]|\([^()]*\))*+\)" % _STRING)
_DEFINITION = re.compile(
    rb"(?:^|,)\s*+(?!(?i:PRIMARY|KEY|UNIQUE|INDEX|FULLTEXT|CONSTRAINT|FOREIGN)\b)[`\"]?(\w+)"
)
_ANY = rb"(?:(?:_\w++ ?)?+%b|[^,()'\s]++)" % _STRING
_TEXT = rb"(?:_\w++ ?)?+(%b|0x(?:[0-9A-Fa-f]{2})*+|NULL)" % _STRING
_NUMBER = rb"'?+([-+.\deE]++|NULL)'?+"
_SIGN = re2.compile(
    r"(?m)^(?:-- (?:MySQL|MariaDB) dump|(?:INSERT(?: +IGNORE)? +INTO|REPLACE INTO|CREATE TABLE)"
    rf" [`\"]?(?:{'|'.join(schema.COLUMNS)})[`\" ])"
)
# What a dump starts, and how it ends that. A dump that is cut between statements leaves one open.
_BRACKETS = {
    re.compile(rb"-- (?:MySQL|MariaDB) dump \d"): b"-- Dump completed",
    re.compile(rb"/\*!\d+ SET @OLD_SQL_MODE="): b"SQL_MODE=@OLD_SQL_MODE",
    re.compile(rb"LOCK TABLES "): b"UNLOCK TABLES",
}
_CUT = "the dump is cut short: make it again, or copy all of it"
# mysqldump's longest statement is max_allowed_packet, which is 24 MB by default.
_LONGEST_LINE = 256 * limits.MB
_BLOCK_BYTES = limits.MB


def is_dump(source: Source) -> bool:
    """Return whether the file is a dump of a MySQL or MariaDB database."""
    return bool(_SIGN.search(source.opening))


def open_dump(source: Source) -> list[Table]:
    """Read the dump once, and return the tables of BOINC's that it holds."""
    with ExitStack() as files:
        dump = _Dump(source, files)
        dump.read()
    if not dump.found:
        raise TableError(source.shown_path, "the dump has no result table")
    return dump.found


@cache
def _row_pattern(table: str, columns: tuple[str, ...]) -> re.Pattern[bytes]:
    """Match a row and capture its wanted values, or else capture the rest of the text."""
    kinds = map(schema.WANTED[table].get, columns)
    values = [_TEXT if kind == schema.TEXT else _NUMBER if kind else _ANY for kind in kinds]
    return re.compile(rb"\s*+(?:\(%b\)[,;]|((?s:.+)))" % rb", ?+".join(values))


@dataclass
class _Dump:
    source: Source
    files: ExitStack
    found: list[Table] = field(default_factory=list)
    _number: int = 0  # of the last line that was read
    _defined: dict[str, list[str]] = field(default_factory=dict)
    _outputs: dict[tuple[str, tuple[str, ...]], IO[bytes]] = field(default_factory=dict)

    def read(self) -> None:
        lines = self._lines()
        awaited: set[bytes] = set()
        databases: set[bytes] = set()
        for line in lines:
            if insert := _INSERT.match(line):
                self._insert(insert, self._blocks(line[insert.end() :], lines))
            elif create := _CREATE.match(line):
                self._create(create[1].decode().lower(), line, lines)
            elif line.startswith(b"USE "):
                databases.add(line)
                if len(databases) > 1:  # their ids would be mixed up
                    raise self._error("it holds several databases: dump only one", self._number)
            else:
                awaited = {end for end in awaited if end not in line}
                awaited.update(end for start, end in _BRACKETS.items() if start.match(line))
        if awaited:
            raise self._error(_CUT, self._number)
        for table in self._defined.keys() - {each.name for each in self.found}:
            self._output(table, self._defined[table])

    def _error(self, cause: str, line: int) -> TableError:
        return TableError(self.source.shown_path, cause, line)

    def _lines(self) -> Iterator[bytes]:
        rest = b""
        for chunk in tables.plain_chunks(self.source):
            *lines, rest = (rest + chunk).split(b"\n")
            if len(rest) > _LONGEST_LINE:
                raise self._error("the line is longer than a dump's can be", self._number + 1)
            for line in lines:
                self._number += 1
                yield line.rstrip()
        if rest:
            self._number += 1
            yield rest.rstrip()

    def _create(self, table: str, line: bytes, lines: Iterator[bytes]) -> None:
        statement = b"\n".join(block for _, block in self._blocks(line, lines))
        if table in schema.COLUMNS:
            body = _NESTED.sub(b"", statement.partition(b"(")[2])
            self._defined[table] = [name.decode().lower() for name in _DEFINITION.findall(body)]

    def _blocks(self, first: bytes, lines: Iterator[bytes]) -> Iterator[tuple[int, bytes]]:
        """Yield the rest of a statement in blocks of lines, each with its first line's number."""
        block, size, number = [first], len(first), self._number
        while not block[-1].endswith(b";"):
            if (line := next(lines, None)) is None:
                raise self._error(_CUT, self._number)
            if size > _BLOCK_BYTES:
                yield number, b"\n".join(block)
                block, size, number = [], 0, self._number
            block.append(line)
            size += len(line)
        yield number, b"\n".join(block)

    def _insert(self, insert: re.Match[bytes], blocks: Iterator[tuple[int, bytes]]) -> None:
        table = insert[1].decode().lower()
        listed = re.findall(r"\w+", (insert[2] or b"").decode().lower())
        for number, block in blocks:
            if table not in schema.COLUMNS:
                continue
            columns = listed or self._defined.get(table) or _by_position(table, block)
            output = self._output(table, columns)
            pattern = _row_pattern(table, tuple(columns))
            block = block.replace(b"\t", b"\\t")
            rows = pattern.findall(block)
            if rows and (rest := rows[-1][-1]):
                line = number + block.count(b"\n") - rest.count(b"\n")
                cause = f"a row does not fit the {len(columns)} columns of the {table} table"
                raise self._error(cause, line)
            output.write(b"".join([b"\t".join(row[:-1]) + b"\n" for row in rows]))

    def _output(self, table: str, columns: list[str]) -> IO[bytes]:
        wanted = [name for name in columns if name in schema.WANTED[table]]
        key = table, tuple(wanted)
        if key not in self._outputs:
            if complaint := schema.lacks(table, set(wanted)):
                raise self._error(complaint, self._number)
            path = self.source.scratch.new_path()
            self._outputs[key] = self.files.enter_context(path.open("wb"))
            self.found.append(tables.of_literals(table, wanted, path, self.source.shown_path))
        return self._outputs[key]


def _by_position(table: str, block: bytes) -> list[str]:
    """Name the first row's values in BOINC's order, as the server's own code does."""
    row = re.match(rb"\s*\((?:%b, ?)*+%b\)" % (_ANY, _ANY), block)
    count = len(re.findall(_ANY, row[0])) if row else len(schema.COLUMNS[table])
    return (schema.COLUMNS[table] + [""] * count)[:count]
