"""The filters of a question, and the SQL condition that they give."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

from duckdb import DuckDBPyConnection

from ...data import gpus
from ...data.names import UNKNOWN
from .by_host import by_host, copy_of, other_than

Connection: TypeAlias = DuckDBPyConnection
Row = dict[str, Any]

_HOST_AND_MAKE = "concat(host, chr(9), resource)"
_CARDS_OF_TASKS = "SELECT DISTINCT host, resource, gpu FROM tasks"
_SETUPS_OF_TASKS = """SELECT host, resource, gpu, project, app, labels, epoch(max(finished_at))
    FROM tasks GROUP BY ALL"""
_LISTED_CARDS = "SELECT DISTINCT host, vendor AS resource, name AS gpu FROM gpus"

_CONDITIONS = {
    "hosts": "list_contains($hosts::VARCHAR[], host)",
    "projects": "list_contains($projects::VARCHAR[], project)",
    "apps": "list_contains($apps::VARCHAR[], app)",
    "gpus": f"""(list_has_any($gpus::VARCHAR[], [gpu, gpu || ':' || gpu_index,
            gpu_index::VARCHAR, resource || ':' || gpu_index, if(resource = 'cpu', 'cpu', NULL)])
        OR (gpu IS NULL AND {_HOST_AND_MAKE} IN (SELECT unnest($gpus::VARCHAR[]))))""",
    "versions": """(list_contains($versions::VARCHAR[], version)
        OR list_contains($versions::VARCHAR[], version || ' (' || plan_class || ')'))""",
    "since": "epoch(finished_at) >= $since",
    "until": "epoch(finished_at) < $until",
}

# A host may have sensor logs or faults, and no task.
_ANY_HOST = """
    FROM (SELECT host FROM hosts UNION SELECT host FROM events UNION SELECT host FROM readings)
    WHERE coalesce(list_contains(getvariable('chosen_hosts')::VARCHAR[], host),
        host NOT IN (FROM wingmen))"""


@dataclass(frozen=True)
class Selection:
    """Task filters. Names are as the views spell them; None selects all. Times are Unix seconds."""

    # Whether other hosts' tasks have no bearing on which tasks meet the condition of `where`.
    IS_HOST_BY_HOST: ClassVar[bool] = True

    hosts: list[str] | None = None
    projects: list[str] | None = None
    apps: list[str] | None = None
    gpus: list[str] | None = None  # as typed
    since: float | None = None
    until: float | None = None
    versions: list[str] | None = None

    def where(self, db: Connection) -> tuple[str, dict[str, object]]:
        """A condition on the tasks view, and its parameters. Wingmen count only if named."""
        cards = self.gpus and [name for typed in self.gpus for name in _gpu_names(db, typed)]
        given = vars(self) | {"gpus": cards}
        parameters = {name: value for name, value in given.items() if value is not None}
        conditions = [_CONDITIONS[name] for name in parameters]
        if self.hosts is None and db.execute("FROM wingmen LIMIT 1").fetchone():
            conditions.append("host NOT IN (FROM wingmen)")
        return " AND ".join(conditions) or "true", parameters

    def define_views(self, db: Connection) -> None:
        """For this connection, `chosen` is the selected tasks and `chosen_hosts` their hosts."""
        where, parameters = self.where(db)
        # A view takes no parameters, but it can read variables.
        for name, value in (parameters | {"hosts": self.hosts}).items():
            db.execute(f"SET VARIABLE chosen_{name} = ?", [value])
            where = where.replace(f"${name}", f"getvariable('chosen_{name}')")
        chosen = f"FROM {copy_of(db, self.hosts) or 'tasks'} WHERE {where}"
        db.execute(f"CREATE OR REPLACE TEMP VIEW chosen WITH (defer_binding) AS {chosen}")
        only_names_hosts = self == Selection(self.hosts)
        hosts = _ANY_HOST if only_names_hosts else "SELECT DISTINCT host FROM chosen"
        db.execute(f"CREATE OR REPLACE TEMP VIEW chosen_hosts WITH (defer_binding) AS {hosts}")

    def has_version(self, version: str | None, plan_class: str | None) -> bool:
        """Whether this version is selected, by its number or by "number (plan class)"."""
        names = {version, f"{version} ({plan_class})"}
        return self.versions is None or not names.isdisjoint(self.versions)


def _gpu_names(db: Connection, typed: str) -> list[str]:
    """What the condition on `gpus` looks for, given a card as the user typed it.

    That is "cpu", a device ("1", "nvidia:1"), a model, one device of a model ("GTX 660:1"), a word
    in models' names, or "unknown".
    """
    if device := gpus.device(typed):
        return [":".join(str(part) for part in device if part is not None)]
    if typed.strip().lower() == "cpu":
        return ["cpu"]
    name, _, number = typed.rpartition(":")
    if name and gpus.device(number):
        return [f"{model}:{int(number)}" for model in _gpu_names(db, name)]
    cards = sorted({(card.lower(), key) for card, key in _cards(db)})
    spellings = {gpus.model_name(typed).lower(), typed.lower()}
    return [key for card, key in cards if card in spellings] or [
        key for card, key in cards if card != UNKNOWN and any(each in card for each in spellings)
    ]


def _cards(db: Connection) -> Iterator[tuple[str, str]]:
    """Each card that tasks name or are assumed to be of, with its key in the `gpus` condition."""
    of_tasks = records_by_host(db, _CARDS_OF_TASKS)
    models = _only_models(db, of_tasks)
    for row in of_tasks:
        host, resource, gpu = row.values()
        if resource != "cpu":
            assumed = (resource and models.get((host, resource))) or UNKNOWN
            yield (assumed, f"{host}\t{resource or ''}") if gpu is None else (gpu, gpu)


def _only_models(db: Connection, of_tasks: list[Row]) -> dict[tuple[str, str | None], str]:
    """Where a host has had only one model of a make, its tasks that name no card ran on that.

    A default client names none for the time before its last start.
    """
    models = defaultdict(set)
    for row in (*of_tasks, *records(db, _LISTED_CARDS)):
        if row["gpu"] is not None:
            models[row["host"], row["resource"]].add(row["gpu"])
            models[row["host"], "gpu"].add(row["gpu"])
    return {key: min(found) for key, found in models.items() if len(found) == 1}


def only_models(db: Connection) -> list[tuple[object, ...]]:
    """Each host and resource for which a model is assumed, with that model."""
    models = _only_models(db, records_by_host(db, _CARDS_OF_TASKS))
    return [(*key, model) for key, model in models.items()]


def latest_setups(db: Connection) -> list[tuple[object, ...]]:
    """Each host, resource, named or assumed card, project, app and labels, with its last end."""
    rows = records_by_host(db, _SETUPS_OF_TASKS)
    models = _only_models(db, rows)
    return [
        (host, resource, gpu or models.get((host, resource)), *rest)
        for host, resource, gpu, *rest in map(dict.values, rows)
    ]


def records(db: Connection, query: str, parameters: object = None) -> list[Row]:
    """A query's rows as dictionaries."""
    result = db.execute(query, parameters)
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def records_by_host(db: Connection, query: str, parameters: object = None) -> list[Row]:
    """The rows of a query that treats each host's tasks apart, and reads nothing else.

    They are in order of host, and then in the query's order.
    """

    def read(kept: list[str]) -> dict[str, list[Row]]:
        found = defaultdict(list)
        for row in records(db, f"FROM ({query}\n) WHERE {other_than(kept)}", parameters):
            found[row["host"]].append(row)
        return found

    return [row for rows in by_host(db, (query, parameters), read).values() for row in rows]
