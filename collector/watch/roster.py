"""Choose the clients that a `watch` follows: those named to it, or else the saved list."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from ...advice import Action, advise
from .client_list import ClientEntry, ClientList
from .passwords import KeyringError
from .targets import Target


class Roster:
    """The clients to follow, which can change while `watch` runs."""

    def __init__(
        self,
        farm: ClientList,
        named: Sequence[ClientEntry],
        password_file: Path | None,
        remember: bool,
    ) -> None:
        """With none `named`, use the saved list. `password_file` is then its default."""
        self._farm, self._remember = farm, remember
        self._password_file = str(password_file.absolute()) if password_file else None
        known = farm.remembered()
        self._named = {each.place: each.completed_by(known.get(each.place)) for each in named}
        self.is_remembered_farm = bool(known and not named)
        self._began_at = time.time()
        self._read_at: int | None = None
        self._told: set[str] = set()

    @property
    def has_changed(self) -> bool:
        """Whether the saved list has changed since `members` was last called."""
        return self._farm.changed_at() != self._read_at

    def members(self) -> dict[str, ClientEntry]:
        """The clients to follow now, by normalised address."""
        self._read_at = self._farm.changed_at()
        if self._named:
            stopped = self._farm.stopped_since(self._began_at)
            return {at: each for at, each in self._named.items() if each.digest not in stopped}
        return {each.place: self._with_a_password(each) for each in self._farm.followed()}

    def _with_a_password(self, member: ClientEntry) -> ClientEntry:
        if member.password_file or member.keyring_entry:
            return member
        return replace(member, password_file=self._password_file)

    def answered(self, target: Target, tell: Callable[[str], None]) -> None:
        """Save a client that has answered, and its password, if clients are to be remembered."""
        if not self._remember or not self._is_still_wanted(target.member):
            return
        try:
            if target.keep_password():
                self._tell_once(tell, "Passwords that no file holds go to the system's keyring.")
        except KeyringError as error:
            self._tell_once(tell, "The password is not remembered. " + str(error))
        member = target.member
        known = self._farm.remembered().get(member.place)
        if known is None or (known, known.own_name) != (member, member.own_name):
            self._farm.remember(member)
        if self._named and known is None:
            self._tell_once(
                tell,
                "Clients that answer are remembered: next time, "
                + advise(Action.WATCH)
                + " will do.",
            )

    def _is_still_wanted(self, member: ClientEntry) -> bool:
        """The user may have forgotten or changed a client of the farm while it was answering."""
        if self._named:
            return member.digest not in self._farm.stopped_since(self._began_at)
        listed = map(self._with_a_password, self._farm.followed())
        return member in listed

    def _tell_once(self, tell: Callable[[str], None], text: str) -> None:
        if text not in self._told:
            self._told.add(text)
            tell(text)
