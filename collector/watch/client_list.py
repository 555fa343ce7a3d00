"""The saved list of clients that `watch` follows when none is named.

The list holds addresses, so it is a file beside the database, and no part of it.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path

from filelock import FileLock

from ...advice import Action, advise
from ...errors import BadValueError, CrunchbenchError
from ...util.files import replacing
from ..client import data_directory, rpc
from ..client.ids import digest_of
from ..text import quoted
from . import passwords, saved_state

LOCAL = "localhost"


@dataclass(frozen=True)
class ClientEntry:
    """One client, and how to watch it."""

    address: str
    host: str | None = None  # to record it under, instead of its own name
    data_dir: str | None = None
    password_file: str | None = None
    keyring_entry: str | None = None
    own_name: str | None = field(default=None, compare=False)  # when it last answered

    @property
    def client(self) -> rpc.RpcClient:
        return rpc.RpcClient(*rpc.address_and_port(self.address))

    @property
    def place(self) -> str:
        """The normalised address, which identifies the client in the list."""
        return saved_state.place_of(self.client)

    @property
    def digest(self) -> str:
        """The hash of `place`, which the database stores instead of the address."""
        return digest_of(self.place)

    def completed_by(self, known: "ClientEntry | None") -> "ClientEntry":
        """This entry, with its missing settings taken from the saved one."""
        if not known:
            return self
        said = {name: value for name, value in asdict(self).items() if value}
        if self.password_file or self.keyring_entry:
            known = replace(known, password_file=None, keyring_entry=None)
        return replace(known, **said)


@dataclass
class _SavedList:
    members: dict[str, ClientEntry] = field(default_factory=dict)  # by place
    leaves_out_local: bool = False  # the user has said to forget this computer's client
    stopped: dict[str, float] = field(default_factory=dict)  # when each was, by its digest


class ClientList:
    """Reads and changes clients.json."""

    def __init__(self, database: Path) -> None:
        self._database = database
        self._path = saved_state.folder(database) / "clients.json"

    def remembered(self) -> dict[str, ClientEntry]:
        """The saved clients, by normalised address."""
        return self._read().members

    def members(self) -> list[ClientEntry]:
        """The saved clients, after this computer's own if BOINC is installed here."""
        listed, local = self._read(), ClientEntry(LOCAL)
        members = sorted(listed.members.values(), key=_order)
        if listed.leaves_out_local or local.place in listed.members:
            return members
        # A client that uses the usual directory on another port is this computer's own.
        taken = {Path(each.data_dir) for each in members if each.data_dir}
        folders = [each for each in data_directory.candidates() if _is_data_directory(each)]
        if folders and taken.isdisjoint(each.resolve() for each in folders):
            return [local, *members]
        return members

    def followed(self) -> list[ClientEntry]:
        """The clients to poll. With no others, the local one is tried even if not found."""
        if members := self.members():
            return members
        return [] if self._read().leaves_out_local else [ClientEntry(LOCAL)]

    def changed_at(self) -> int | None:
        """The list's modification time, or None if there is no list."""
        try:
            return self._path.stat().st_mtime_ns
        except OSError:
            return None

    def remember(self, member: ClientEntry) -> None:
        """Add or replace a client."""
        with self._changing() as listed:
            before = listed.members.get(member.place)
            listed.members[member.place] = member
        if before and before.keyring_entry and before.keyring_entry != member.keyring_entry:
            passwords.forget(before.keyring_entry)

    def forget(self, name: str) -> None:
        """Remove a client by its address, or by the name that it is recorded under."""
        self.remove(self._find_by_name(name))

    def stop(self, digests: list[str], at: float) -> None:
        """Make any `watch` that started before `at` stop following these clients."""
        with self._changing() as listed:
            listed.stopped |= dict.fromkeys(digests, at)

    def stopped_since(self, moment: float) -> set[str]:
        """The digests of the clients that were stopped at or after this time."""
        return {place for place, at in self._read().stopped.items() if at >= moment}

    def has_stopped_local(self) -> bool:
        """Whether this computer was forgotten, and its client has not been added since."""
        with suppress(CrunchbenchError):  # `watch` reports a damaged list
            listed, local = self._read(), ClientEntry(LOCAL)
            is_stopped = listed.leaves_out_local and local.digest in listed.stopped
            return is_stopped and local.place not in listed.members
        return False

    def remove(self, member: ClientEntry) -> None:
        """Remove a client, and its password from the keyring."""
        with self._changing() as listed:
            listed.members.pop(member.place, None)
            listed.leaves_out_local |= member.place == ClientEntry(LOCAL).place
        if member.keyring_entry:
            passwords.forget(member.keyring_entry)

    def _find_by_name(self, name: str) -> ClientEntry:
        members = self.members()
        try:
            found = [each for each in members if each.place == ClientEntry(name).place]
        except BadValueError:  # a computer's name need not be an address
            found = []
        wanted = name.strip().lower()
        found = found or [m for m in members if (m.host or m.own_name or "").lower() == wanted]
        if len(found) != 1:
            trouble = "More than one remembered client is" if found else "No remembered client is"
            raise CrunchbenchError(
                f"{trouble} called {quoted(name)}. " + advise(Action.LIST_CLIENTS) + "."
            )
        return found[0]

    def _read(self) -> _SavedList:
        try:
            saved = json.loads(self._path.read_bytes())
            members = map(_member, saved["clients"])
            by_place = {each.place: each for each in members}
            return _SavedList(by_place, saved.get("local") is False, dict(saved.get("stopped", {})))
        except (FileNotFoundError, NotADirectoryError):
            return _SavedList()
        except OSError as error:
            raise CrunchbenchError(f"Can't read {self._path}: {error.strerror}.") from None
        except (ValueError, TypeError, KeyError, AttributeError):
            raise CrunchbenchError(
                f"The list of clients, {self._path}, is damaged. Mend it, or delete it and name "
                "the clients again."
            ) from None

    @contextmanager
    def _changing(self) -> Iterator[_SavedList]:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self._path.with_suffix(".lock")):
                yield (listed := self._read())
                clients = [asdict(each) for each in listed.members.values()]
                saved = {"clients": clients, "local": not listed.leaves_out_local}
                saved |= {"stopped": listed.stopped} if listed.stopped else {}
                with replacing(self._path) as draft:
                    draft.write_text(json.dumps(saved, indent=2), encoding="ascii")
        except OSError as error:
            raise saved_state.unwritable(self._database, error) from None


def _order(member: ClientEntry) -> tuple[bool, str, int]:
    client = member.client
    return not client.is_local, client.address.lower(), client.port


def _member(saved: dict[str, object]) -> ClientEntry:
    """A client from its JSON. Keys that a later release adds are ignored."""
    known = (each.name for each in fields(ClientEntry))
    return ClientEntry(**{name: str(saved[name]) for name in known if saved.get(name) is not None})


def _is_data_directory(folder: Path) -> bool:
    try:
        return (folder / data_directory.STATE_FILE).is_file()
    except PermissionError:  # it is there, and its client can be watched without it
        return True
