"""Count how many hosts' tasks ended. DuckDB aggregates, so that no task is fetched."""

from dataclasses import dataclass, fields

import numpy as np

from ...data import names
from ...data.times import DAY
from ...util.arrays import Codes
from ...util.sql_files import sql_file
from ..cohorts.selection import Connection, Row, Selection, records
from ..status.records import app_titles

# Fewer hosts can't show what they have in common.
_MIN_HOSTS = 10

_FACTS = "project, app, resource, version, plan_class, gpu, driver, os"
_CELLS = f"""SELECT hash(host) AS host, hash({_FACTS}) AS kind, fault, period, tasks, errors,
    invalid, validated FROM outcomes"""
_HOSTS = "SELECT DISTINCT hash(host) AS key, host FROM outcomes ORDER BY key"
_KINDS = f"SELECT DISTINCT hash({_FACTS}) AS key, {_FACTS} FROM outcomes ORDER BY key"
_FAULTS = """SELECT fault AS key, any_value(exit_code) AS exit_code, min(error) AS error
    FROM outcomes GROUP BY key ORDER BY key"""


@dataclass(frozen=True)
class Cells:
    """An entry for each host's tasks of one kind, period and error."""

    host: Codes  # these three are places in the lists of `Outcomes`
    kind: Codes
    fault: Codes
    period: Codes
    tasks: Codes
    errors: Codes
    invalid: Codes
    validated: Codes


@dataclass(frozen=True)
class Outcomes:
    """The counts, and what their numbers stand for."""

    cells: Cells
    hosts: list[str]
    kinds: list[Row]  # each distinct app, version, card, driver and system
    faults: list[Row]  # an exit code and an error line
    latest: float
    app_titles: dict[str, str]

    def start_of(self, period: int) -> float:
        """When a period of outcomes.sql began."""
        return float(self.latest - DAY * (2 ** (period / 2 + 1) - 1))


def read_outcomes(db: Connection, selection: Selection) -> Outcomes | None:
    """The outcomes of the selected tasks, or None if too few hosts record their failures."""
    if db.execute("SELECT count(*) FROM hosts").fetchall()[0][0] < _MIN_HOSTS:
        return None
    selection.define_views(db)
    latest = db.execute("SELECT epoch(max(finished_at)) FROM chosen").fetchall()[0][0] or 0
    db.execute(sql_file(__file__, "outcomes", names=names), {"latest": latest})
    hosts = db.execute(_HOSTS).fetchall()
    if len(hosts) < _MIN_HOSTS:
        return None
    kinds, faults = records(db, _KINDS), records(db, _FAULTS)
    columns = {name: np.asarray(each) for name, each in db.execute(_CELLS).fetchnumpy().items()}
    db.execute("DROP TABLE outcomes")
    for name, keys in (
        ("host", [key for key, _ in hosts]),
        ("kind", [row.pop("key") for row in kinds]),
        ("fault", [row.pop("key") for row in faults]),
    ):
        columns[name] = np.searchsorted(np.array(keys, dtype=np.uint64), columns[name])
    cells = Cells(*(columns[each.name] for each in fields(Cells)))
    return Outcomes(cells, [host for _, host in hosts], kinds, faults, latest, app_titles(db))
