"""Which tasks a question is about."""

from dataclasses import dataclass
from typing import Any

from duckdb import DuckDBPyConnection as Connection

from ...data import gpus

__all__ = ["Connection", "Selection", "records"]


@dataclass(frozen=True)
class Selection:
    """Names are as the views spell them; None selects all. Times are Unix seconds."""

    hosts: list[str] | None = None
    projects: list[str] | None = None
    apps: list[str] | None = None
    gpu: str | None = None
    since: float | None = None
    until: float | None = None

    def where(self, db: Connection) -> tuple[str, dict[str, object]]:
        """A condition on the tasks view, and its parameters."""
        names = {
            "host": self.hosts,
            "project": self.projects,
            "app": self.apps,
            "gpu": self._models(db),
        }
        times = {"since": (">=", self.since), "until": ("<", self.until)}
        conditions = [
            f"list_contains(${name}::VARCHAR[], {name})"
            for name, each in names.items()
            if each is not None
        ]
        conditions += [
            f"epoch(finished_at) {sign} ${name}"
            for name, (sign, at) in times.items()
            if at is not None
        ]
        given = names | {name: at for name, (_, at) in times.items()}
        return " AND ".join(conditions) or "true", {
            name: each for name, each in given.items() if each is not None
        }

    def define_views(self, db: Connection) -> None:
        """For this connection, `chosen` is the selected tasks and `chosen_hosts` the selected hosts."""
        where, parameters = self.where(db)
        # A view takes no parameters, but it can read variables.
        for name, value in (parameters | {"hosts": self.hosts}).items():
            db.execute(f"SET VARIABLE chosen_{name} = ?", [value])
            where = where.replace(f"${name}", f"getvariable('chosen_{name}')")
        of_tasks = "SELECT DISTINCT host FROM chosen"
        any_host = """SELECT host
            FROM (SELECT host FROM hosts UNION SELECT host FROM events UNION SELECT host FROM readings)
            WHERE coalesce(list_contains(getvariable('chosen_hosts')::VARCHAR[], host), true)"""
        db.execute(
            f"""CREATE OR REPLACE TEMP VIEW chosen AS FROM tasks WHERE {where};
            CREATE OR REPLACE TEMP VIEW chosen_hosts AS {any_host if self == Selection(self.hosts) else of_tasks}"""
        )

    def _models(self, db: Connection) -> list[str] | None:
        """The model that was named or, failing that, those whose names contain the word."""
        if self.gpu is None:
            return None
        known = [
            name
            for (name,) in db.execute(
                "SELECT DISTINCT gpu FROM tasks WHERE gpu IS NOT NULL"
            ).fetchall()
        ]
        wanted = gpus.model_name(self.gpu).lower()
        exact = [name for name in known if name.lower() == wanted]
        return exact or [
            name for name in known if wanted in name.lower() or self.gpu.lower() in name.lower()
        ]


def records(db: Connection, query: str, parameters: object = None) -> list[dict[str, Any]]:
    result = db.execute(query, parameters)
    return [
        dict(zip((each[0] for each in result.description), row, strict=True))
        for row in result.fetchall()
    ]
