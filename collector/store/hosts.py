"""List, rename and merge hosts. These change only labels, so a merge can be undone."""

from dataclasses import dataclass

from ...advice import Action, advise
from ...errors import CrunchbenchError
from ...util.sql_files import sql_file
from ..derive.identities.typed_names import hosts_called
from ..sql import Connection, column, rows
from ..text import quoted
from . import evidence
from .computers import Computers, KnownClient
from .database import transaction
from .ingest import update_names, update_views


@dataclass(frozen=True)
class Host:
    """A computer, with its hardware and its number of tasks."""

    host: str
    cpu: str | None
    cards: str | None  # those that it has now
    tasks: int


@dataclass(frozen=True)
class Merge:
    """The computer `name` became part of `into`."""

    name: str
    into: str


def listed(db: Connection) -> list[Host]:
    """Return every host."""
    return [Host(*row) for row in rows(db, sql_file(__file__, "hosts"))]


def host_called(db: Connection, name: str) -> str:
    """Return the one host that a name means, or raise an error."""
    found = hosts_called(db, name)
    if len(found) != 1:
        trouble = "More than one computer is" if found else "No computer is"
        raise CrunchbenchError(
            f"{trouble} called {quoted(name)}. " + advise(Action.LIST_HOSTS) + " lists the names."
        )
    return found[0]


def plan_rename(db: Connection, old: str, new: str) -> tuple[str, str | None]:
    """The computer that `old` means, and the other one that is called `new`, if there is one."""
    found = hosts_called(db, old)
    if len(found) != 1 or not new.strip():
        raise CrunchbenchError(
            f"Can't rename {quoted(old)} to {quoted(new)}. "
            + advise(Action.LIST_HOSTS)
            + " lists the names."
        )
    others = dict(rows(db, "SELECT lower(host), host FROM host_keys WHERE host != ?", found[0]))
    return found[0], others.get(new.strip().lower())


def rename(db: Connection, old: str, new: str) -> None:
    """The old name stays as an alias, so later imports and old notes follow.

    If another computer is called `new`, the two are merged.
    """
    host, other = plan_rename(db, old, new)
    computers, name = Computers.load(db), other or new.strip()
    is_reused = not other and computers.labels.get(name.lower(), host) != host
    with transaction(db):
        if is_reused:
            _release(db, computers, name)
        if other:
            query = """INSERT INTO host_merges
                SELECT 1 + coalesce(max(number), 0), ?, ? FROM host_merges"""
            db.execute(query, [host, computers.aliases(host)])
        computers.relabel(computers.aliases(host), name)
        computers.save_renames(db)
        (update_views if is_reused else update_names)(db)


def _release(db: Connection, computers: Computers, name: str) -> None:
    """Free a computer's former name for reuse, moving any rows that are stored under it."""
    substitute = computers.free_name(name)
    computers.relabel([substitute], computers.label(name))
    names = {"old": name, "new": substitute}
    for table in (*evidence.STORED.values(), "notes"):
        db.execute(f"UPDATE {table} SET host = $new WHERE lower(trim(host)) = lower($old)", names)
    for statement in (
        """UPDATE source_options SET value = $new
            WHERE option = 'host' AND lower(value) = lower($old)""",
        "UPDATE host_merges SET name = $new WHERE lower(name) = lower($old)",
        """UPDATE host_merges SET aliases = list_transform(
            aliases, lambda alias: if(alias = lower($old), lower($new), alias))""",
    ):
        db.execute(statement, names)
    own = [each for each in computers.clients if each.host.lower() == name.lower()]
    for each in own:
        each.host = substitute
    if not own:  # its files have no ids, and may go on giving that name
        computers.add(KnownClient(host=substitute, name=name))
    computers.save(db)


def merges(db: Connection) -> list[Merge]:
    """Return the merges that can be undone, oldest first."""
    query = """SELECT name, any_value(host) FROM host_merges
        JOIN host_keys ON lower(alias) = lower(name) GROUP BY number, name ORDER BY number"""
    return [Merge(*row) for row in rows(db, query)]


def unmerge(db: Connection, name: str) -> Merge:
    """Undo the merge of the computer that was called so, or else the last merge into it."""
    wanted, made = name.strip().lower(), merges(db)
    found = [each for each in made if each.name.lower() == wanted] or [
        each for each in made if each.into.lower() == wanted
    ]
    if not found:
        raise CrunchbenchError(
            f"No computer called {quoted(name)} was merged. "
            + advise(Action.LIST_HOSTS)
            + " lists the merges."
        )
    merge, computers = found[-1], Computers.load(db)
    had = column(db, "SELECT unnest(aliases) FROM host_merges WHERE name = ?", merge.name)
    aliases = set(had) & set(computers.aliases(merge.into))
    with transaction(db):
        db.execute("DELETE FROM host_merges WHERE name = ?", [merge.name])
        if merge.into.lower() in aliases:  # the whole has since taken a name of this part
            rest = sorted(set(computers.aliases(merge.into)) - aliases)
            merge = Merge(merge.name, computers.spellings[rest[0]])
            computers.relabel(rest, merge.into)
        computers.relabel(aliases, merge.name)
        computers.save_renames(db)
        update_names(db)
    return merge
