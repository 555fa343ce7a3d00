"""Renaming hosts. Giving one the name of another merges the two."""

from ...errors import CrunchbenchError
from ..derive import steps
from ..derive.views.noted import matching_names
from ..sql import Connection
from ..text import quoted
from .database import transaction


def rename(db: Connection, old: str, new: str) -> None:
    """The old name stays as an alias, so later imports and old notes follow."""
    if len(found := matching_names(db, "host", old)) != 1 or not new.strip():
        raise CrunchbenchError(
            f"Can't rename {quoted(old)} to {quoted(new)}. `crunchbench hosts` lists the names."
        )
    shown = dict(
        db.execute("SELECT lower(host), host FROM host_keys WHERE host != ?", found).fetchall()
    )
    name = shown.get(new.strip().lower(), new.strip())
    aliases = [
        alias
        for (alias,) in db.execute("SELECT alias FROM host_keys WHERE host = ?", found).fetchall()
    ]
    with transaction(db):
        for alias in {*aliases, *found, name}:
            db.execute("DELETE FROM host_renames WHERE lower(alias) = lower(?)", [alias])
            db.execute("INSERT INTO host_renames VALUES (?, ?)", [alias, name])
        steps.everything(db)
