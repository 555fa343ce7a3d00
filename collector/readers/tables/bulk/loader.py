"""Load a large table's rows into a Parquet file of tasks. The package's docstring has the steps."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import compress
from pathlib import Path

from .....errors import BadValueError
from .....util.sql_files import sql_file
from .... import limits
from ....dates import RepeatedTime
from ....observations import Bulk, Problem, Task
from ....repeated_hour import TASK_TIMES, second_pass
from ....source import Scratch
from ....sql import Connection, file_literal, has_repeats, iter_rows, literal, one, put, rows
from ....store.batch import rows_of
from ..row_parser import RowParser, name_clash, too_many_rows
from . import grouping
from .simple_cells import simple_columns
from .table import CELL_END, TableSql
from .templates import Templates

_DAY_S = 86_400
# The file is read once or twice. The low limit soon ends the search for repeats in names and times.
_QUICK_PARQUET = """FORMAT parquet, COMPRESSION uncompressed, WRITE_BLOOM_FILTER false,
    DICTIONARY_SIZE_LIMIT 1000"""


class SecondHeaderError(Exception):
    """The file holds a second table with other columns, so it must be parsed row by row."""


class BulkLoader:
    """Loads one table. Call `scan`, and then `tasks`."""

    def __init__(
        self, db: Connection, table: TableSql, parser: RowParser, scratch: Scratch
    ) -> None:
        self._db, self._table, self._parser, self._scratch = db, table, parser, scratch
        self._simple = simple_columns(parser.columns, table.cells, parser.mark)
        self._repeated = _RepeatedTimes()

    def scan(self) -> int:
        """Parse the simple cells, and return the number of rows."""
        self._db.execute("DROP TABLE IF EXISTS cells")
        count: int = one(self._db, grouping.cells_query(self._table, self._parser, self._simple))
        if count > limits.TABLE_ROWS:
            raise too_many_rows()
        return count

    def tasks(self) -> list[Bulk | Problem]:
        """The problems with single rows, in order, and then the tasks as one Bulk."""
        grouping.create_grouped_view(self._db, self._table, self._parser, self._simple)
        templates = self._build_templates()
        rejected = "SELECT place FROM grouped JOIN templates USING (group_id) WHERE is_rejected"
        problems = []
        if one(self._db, "SELECT count(is_rejected) FROM templates"):
            problems = list(self._problems(rejected))
        if not templates.count:
            return list(problems)
        bulk = self._write(templates)
        if not bulk.are_distinct:
            problems += self._clashes(bulk, templates)
        return [*sorted(problems, key=lambda problem: problem.line or 0), bulk]

    def _build_templates(self) -> Templates:
        path = self._scratch.new_path()
        self._db.execute(
            "CREATE TABLE firsts AS SELECT min(place) AS place FROM grouped GROUP BY group_id"
        )
        with path.open("w", encoding="utf-8") as lines:
            templates = Templates(lines)
            for _, row, group_id, are_simple in self._rows("FROM firsts"):
                try:
                    parsed = self._parser.parse(row, self._table.width)
                except BadValueError:
                    templates.add_rejected(group_id)
                    continue
                if parsed:
                    simple = {each.field for each in compress(self._simple, are_simple)}
                    templates.add_task(group_id, parsed, simple)
                    self._repeated.add(group_id, parsed.task)
        templates.load(self._db, path)
        return templates

    def _rows(self, places: str) -> Iterator[tuple[int, Sequence[str], int, list[bool]]]:
        """Yield the line, cells, group and simple-cell flags of the rows that a query selects."""
        table = self._table
        are_simple = ", ".join(f"{each.field} IS NOT NULL" for each in self._simple)
        whole_rows = "SELECT rowid AS place, whole_row FROM cells"
        if table.place:
            cells = ", ".join(cell.text for cell in table.cells)
            whole_rows = f"""SELECT {table.place} AS place, [{cells}] AS whole_row {table.rows}
                WHERE {table.place} IN ({places})"""
        result = self._db.execute(
            f"""SELECT line, whole_row, group_id, [{are_simple}]
            FROM (FROM grouped WHERE place IN ({places})) JOIN ({whole_rows}) USING (place)
            ORDER BY place"""
        )
        for line, row, group_id, simple in iter_rows(result):
            yield line, row if table.place else row.split(CELL_END), group_id, simple

    def _problems(self, places: str) -> Iterator[Problem]:
        """Parse rejected rows one by one, since each message quotes its own row."""
        columns = self._parser.columns
        rejected = ((line, row) for line, row, _, _ in self._rows(places))
        for found in self._parser.read(rejected, self._table.width):
            if isinstance(found, Problem):
                yield found
        if self._parser.columns is not columns:
            raise SecondHeaderError

    def _write(self, templates: Templates) -> Bulk:
        tasks = "FROM grouped r JOIN templates t USING (group_id) WHERE is_rejected IS NULL"
        fields = self._repeated.resolved(self._db, templates.fields(), tasks)
        key = "name" if "name" in fields else "site_id"
        # Most fields are constant in each group, and writing them for every row would take longest.
        by_group = [field for field, sql in fields.items() if sql == f"t.{field}" and field != key]
        columns = [f"{sql} AS {field}" for field, sql in fields.items() if field not in by_group]
        if templates.has_nameless:
            columns.append(f"left(sha256({templates.identity()}), 16) AS digest")
        query = f"SELECT r.place, group_id, {', '.join(columns)} {tasks}"
        if templates.has_nameless:
            query = sql_file(__file__, "generated_names", tasks=query)
        path, count = self._saved(query)
        groups, _ = self._saved(f"SELECT group_id, {', '.join(by_group)} FROM templates")
        keys = f"SELECT hash({key}) FROM read_parquet({file_literal(path)})"
        return Bulk(Task, path, count, not has_repeats(self._db, keys), groups)

    def _saved(self, query: str) -> tuple[Path, int]:
        path = self._scratch.new_path()
        return path, one(self._db, f"COPY ({query}) TO {literal(str(path))} ({_QUICK_PARQUET})")

    def _clashes(self, bulk: Bulk, templates: Templates) -> list[Problem]:
        filled = templates.fields().keys()
        if not {"name", "elapsed_s"} <= filled & self._parser.columns.keys():
            return []
        query = sql_file(
            __file__,
            "name_clashes",
            tasks=rows_of(bulk),
            same_task=", ".join(field for field in RowParser.SAME_TASK if field in filled),
        )
        return [name_clash(*clash) for clash in rows(self._db, query)]


class _RepeatedTimes:
    """Resolves times in the hour that repeats when summer time ends.

    All rows of a group with such a time have the same time.
    """

    def __init__(self) -> None:
        self._by_field: dict[str, dict[int, RepeatedTime]] = defaultdict(dict)

    def add(self, group_id: int, task: Task) -> None:
        """Record a group's first task."""
        for field in TASK_TIMES:
            if isinstance(time := getattr(task, field), RepeatedTime):
                self._by_field[field][group_id] = time

    def resolved(self, db: Connection, fields: dict[str, str], tasks: str) -> dict[str, str]:
        """`fields`, with times in the repeat shifted. `tasks` is their FROM and WHERE clause."""
        resolved, host = dict(fields), fields.get("host", "NULL")
        for field, repeated in self._by_field.items():
            days = {int(time // _DAY_S) + near for time in repeated.values() for near in (-1, 0, 1)}
            query = f"""SELECT list((place, group_id, time) ORDER BY place) FROM (
                SELECT r.place, group_id, {fields[field]} AS time, {host} AS host {tasks})
                WHERE floor(time / {_DAY_S}) IN ({", ".join(map(str, days))}) GROUP BY host"""
            moved = [each for (near,) in rows(db, query) for each in _moved(near, repeated)]
            put(db, f"moved_{field}", "place BIGINT, time DOUBLE", moved)
            later = f"SELECT time FROM moved_{field} m WHERE m.place = r.place"
            resolved[field] = f"coalesce(({later}), {fields[field]})"
        return resolved


def _moved(
    near: list[tuple[int, int, float]], repeated: dict[int, RepeatedTime]
) -> Iterator[tuple[int, float]]:
    places, templates, times = zip(*near, strict=True)
    shifts = {
        at: repeated[group_id].shift
        for at, group_id in enumerate(templates)
        if group_id in repeated
    }
    for at, time in second_pass(times, shifts).items():
        yield places[at], time
