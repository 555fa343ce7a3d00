"""Get cards and errors from `stderr_out`, which is too large to examine log by log.

DuckDB groups the logs that must give the same facts, and one log of each group is examined.
"""

from collections.abc import Iterator

from .. import limits
from ..observations import Task
from ..sql import Connection, iter_rows, one, put
from ..stderr.facts import examine
from ..stderr.privacy import masked
from .tables import unescaped

# A log takes about a millisecond to mask and examine.
MOST_KEPT, MOST_EXAMINED = 2_000, 20_000
_MOST_BYTES_KEPT = 16 * limits.MB

_FACTS = "resource VARCHAR, gpu VARCHAR, gpu_index BIGINT, driver VARCHAR, pcie_gen BIGINT"
_FACTS += ", pcie_width BIGINT, left_out VARCHAR, error VARCHAR"
_NAMES = [each.split()[0] for each in _FACTS.split(",")]

# From where a line starts to speak of a card, or of what makes a run untypical, to its end.
_OF_A_CARD = (
    r"(?:GeForce|NVIDIA|Radeon|Quadro|Tesla|[GR]TX|gfx\d|Intel|Apple|AMD|[Dd]evice|[Dd]river|Board"
    r"|GPU Summary|PCI (?:ID|Width)|result_overflow)(?:[^\\\n]|\\[^n])*"
)
# Times, process ids and memory addresses.
_INCIDENTAL = r"\d\d:\d\d:\d\d|\d{4}-\d\d-\d\d|0x[0-9a-fA-F]{9,}|\d{3,}[)\]]"
_GROUP = f"""hash(app, plan_class, outcome, exit_code, regexp_extract_all(stderr, '{_OF_A_CARD}'),
    CASE WHEN outcome = 'error' THEN regexp_replace(stderr, '{_INCIDENTAL}', '', 'g') END)"""


def group(db: Connection, tasks: str) -> None:
    """Fill `logs` with the group of each task's log. `tasks` has a column file_row_number."""
    db.execute(
        f"""CREATE TEMP TABLE logs AS
        SELECT file_row_number, {_GROUP} AS log_group, outcome = 'error' AS failed, finished_by,
            strlen(stderr) AS bytes
        FROM {tasks} WHERE stderr IS NOT NULL"""
    )


def kept(db: Connection, tasks: str) -> Iterator[Task]:
    """Yield the logs to store whole: those of failures first, and the latest first."""
    order = "ORDER BY failed DESC, finished_by DESC, file_row_number"
    chosen = f"""SELECT file_row_number FROM (FROM logs {order} LIMIT {MOST_KEPT})
        QUALIFY sum(bytes) OVER ({order}) <= {_MOST_BYTES_KEPT}"""
    names = ["source", "project", "site_host", "name", "site_id"]
    query = f"SELECT stderr, {', '.join(names)} FROM {tasks} WHERE file_row_number IN ({chosen})"
    for text, *row in iter_rows(db.execute(query)):
        yield Task(stderr=unescaped(text), **dict(zip(names, row, strict=True)))


def with_facts(db: Connection, tasks: str) -> str:
    """Return a query for the tasks, with what their logs show in place of the logs."""
    examples = f"""SELECT log_group, min(file_row_number) AS file_row_number FROM logs
        GROUP BY log_group ORDER BY count(*) DESC, bool_or(failed) DESC, log_group
        LIMIT {MOST_EXAMINED}"""
    query = f"SELECT log_group, stderr FROM {tasks} JOIN ({examples}) USING (file_row_number)"
    found = []
    for log_group, text in iter_rows(db.execute(query)):
        facts = examine(masked(unescaped(text)))
        found.append([log_group, *(getattr(facts, name) for name in _NAMES)])
    put(db, "log_facts", f"log_group UBIGINT, {_FACTS}", found)
    return f"""SELECT t.* EXCLUDE (stderr, file_row_number) REPLACE (
            coalesce(nullif(f.resource, 'gpu'), t.resource, f.resource) AS resource,
            coalesce(t.error, CASE WHEN outcome != 'success' THEN f.error END) AS error),
        f.* EXCLUDE (log_group, resource, error)
        FROM {tasks} t LEFT JOIN logs USING (file_row_number)
        LEFT JOIN log_facts f USING (log_group)"""


def count_unexamined(db: Connection) -> int:
    """Return how many logs are in the groups that were beyond the limit."""
    return int(one(db, "SELECT count(*) FROM logs ANTI JOIN log_facts USING (log_group)"))
