"""Decide which host each file of an import belongs to, and which options apply to it."""

import os
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...advice import Action, advise
from ...data.names import known_projects, project_key
from ...errors import CrunchbenchError, UnreadableError
from ..boinc_xml import Element
from ..client import ids
from ..client.ids import ClientIds, JobLogs
from ..observations import Observation, SourceName
from ..source import Folders, ImportOptions, Source, this_machine
from ..sql import Connection, has_table, rows
from ..store import source_options
from ..store.computers import Computers
from ..store.source_options import SourceOptions
from .host_folders import HostFolders

# What a client writes in its own folder. They can be older than a change of its ids or name.
_CLIENTS_OWN = re.compile(r"client_state(_prev|_next)?\.xml|sched_request_.*|stdoutdae\..*")
_FROM_A_SITE = (SourceName.SITE, SourceName.SITE_LIST, SourceName.SITE_PAGE, SourceName.SITE_STATUS)

SiteNumber = tuple[str, str]  # a project, and a computer's number there


class WrongProjectError(CrunchbenchError):
    """--project contradicts a file. It ends the import, as other files would be misread too."""


@dataclass
class Owners(Folders):
    """Finds each file's host by BOINC's ids and the options given now or before."""

    typed: ImportOptions = field(default_factory=ImportOptions)
    named: list[Path] = field(default_factory=list)  # the paths that `typed` is for
    host_folders: HostFolders = field(default_factory=lambda: HostFolders([]))
    computers: Computers = field(default_factory=Computers)
    remembered: SourceOptions = field(default_factory=SourceOptions)
    site_hosts: dict[SiteNumber, str] = field(default_factory=dict)
    unnamed: set[SiteNumber] = field(
        default_factory=set
    )  # site computers that --host must not apply to

    recalled: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    _clients: dict[Path, ClientIds] = field(default_factory=dict)  # by their files
    _hosts: dict[Path, str] = field(default_factory=dict)
    _owners: dict[tuple[Path, str | None], tuple[str, bool]] = field(default_factory=dict)
    _on_pages: dict[str, set[SiteNumber]] = field(default_factory=lambda: defaultdict(set))

    def load(self, db: Connection) -> None:
        """Load the known computers and the remembered options."""
        self.computers = Computers.load(db)
        self.host_folders.load(db)
        if not self.typed.are_copies:
            self.remembered = SourceOptions.load(db)
        if has_table(db, "site_hosts"):
            query = """SELECT alias, site_host, host FROM site_hosts
                JOIN project_keys USING (project) ANTI JOIN other_hosts USING (host)"""
            for project, number, host in rows(db, query):
                self.site_hosts[ids.project_of(project), number] = host

    def options_for(self, source: Source) -> ImportOptions:
        """Return the options typed now, with remembered ones for the rest."""
        typed = source_options.as_texts(self.typed)
        earlier = self.remembered.of(source.shown_path)
        earlier = {name: value for name, value in earlier.items() if name not in typed}
        project = self.typed.project or earlier.get("project")
        if project and (own := self._other_project(source, project)):
            if self.typed.project:
                raise WrongProjectError(
                    f"{source.shown_path} is of {own}, and "
                    + advise(Action.OTHER_PROJECT)
                    + ": it is for files that don't name theirs. Nothing was imported."
                )
            del earlier["project"]
        for name, value in earlier.items():
            self.recalled[name].add(value)
        if "host" not in typed | earlier and (host := self.host_folders.host_of(source.shown_path)):
            earlier["host"] = host
        return source_options.applied(source.options, earlier)

    def _other_project(self, source: Source, given: str) -> str | None:
        """The project in the name of a client's file, if it is surely not the given one."""
        address = source.project_in_name("job_log_") or source.project_in_name("sched_request_")
        if not address or ids.project_of(address) == ids.project_of(given):
            return None
        title = known_projects().get(project_key(address))
        if not title and (state := source.sibling("client_state.xml")):
            for project in _state_in(state).all("project"):
                if project_key(project.get("master_url") or "") == project_key(address):
                    title = project.get("project_name")
        return title if title and ids.project_of(title) != ids.project_of(given) else None

    def owner(
        self, source: Source, name: str | None, several: bool, told: Element | str | None
    ) -> tuple[str, bool]:
        """See `Source.owner`."""
        if told is not None or (source.path, name) not in self._owners:
            client = _client_in(source, name, told) if name and told is not None else None
            self._owners[source.path, name] = self._owner(source, name, several, client)
        return self._owners[source.path, name]

    def _owner(
        self, source: Source, name: str | None, several: bool, client: ClientIds | None
    ) -> tuple[str, bool]:
        if name and several:
            has_ids = client and client.has_ids
            return (self._host(client, None) if client and has_ids else name), False
        given = source.options.host
        if found := self.client_file(source.folder):
            if client and found[0] == source.folder / source.path.name:
                self._clients.setdefault(found[0], client)
            own = self._client_of(*found)
            if not name or _is_from(own, source, client or ClientIds(name=name)):
                # A name for one file of a client's folder is not a name for the client.
                if given and given != self._given(self.shown(found[0]))[0]:
                    return given, False
                if found[0] not in self._hosts:
                    self._hosts[found[0]] = self._host(own, self.shown(found[0]), found[0].parent)
                return self._hosts[found[0]], False
        if client and client.has_ids:
            return self._host(client, source.shown_path), False
        return given or self.computers.called(name or this_machine()), not (given or name)

    def _client_of(self, file: Path, name: str) -> ClientIds:
        if file not in self._clients:
            source = Source(file)
            told = _state_in(source) if file.suffix == ".xml" else source.logged_ids()
            self._clients[file] = _client_in(source, name, told)
        return self._clients[file]

    def _given(self, shown: Path) -> tuple[str | None, bool]:
        """The --host for a file that may not be in this import, and whether it was typed now."""
        whole = Path(os.path.abspath(shown))
        if self.typed.host and any(whole.is_relative_to(os.path.abspath(p)) for p in self.named):
            return self.typed.host, True
        if host := self.remembered.of(shown).get("host"):
            return host, False
        host = self.host_folders.host_of(shown)
        return host, host is not None

    def _host(self, client: ClientIds, shown: Path | None, folder: Path | None = None) -> str:
        given, is_typed = self._given(shown) if shown else (None, False)
        has_place = shown and not self.typed.are_copies
        file = ids.digest_of(os.path.realpath(shown)) if shown and has_place else None
        placed = replace(client, file=file, given=given)
        return self.computers.host_of(placed, JobLogs(folder), is_typed)

    def check_site_host(self, found: Observation) -> None:
        """Record which of a site's computers got a --host, and remove it from the `unnamed`."""
        if found.host and found.site_host and found.source in _FROM_A_SITE:
            number = ids.project_of(found.project or ""), found.site_host
            if number in self.unnamed:
                found.host = None
            else:
                self._on_pages[found.host].add(number)

    def misnamed(self) -> set[SiteNumber]:
        """A site's computers that got a --host which may have been meant for another."""
        wrong = set()
        for host, numbers in self._on_pages.items():
            label = self.computers.label(host)
            own = {number for number, each in self.site_hosts.items() if each == label}
            rivals = numbers if self.typed.host else numbers | own
            for project, number in numbers - own:
                if any(other == project and theirs != number for other, theirs in rivals):
                    wrong.add((project, number))
        return wrong


def _state_in(source: Source) -> Element:
    with suppress(OSError, UnreadableError):  # reading it as a file of the import says why
        return source.xml.first("client_state")
    return Element("")


def _client_in(source: Source, name: str, told: Element | str) -> ClientIds:
    if isinstance(told, str):
        return replace(ids.in_event_log(told), name=name)
    return replace(ids.in_state(told, source.project_in_name("sched_request_")), name=name)


def _is_from(own: ClientIds, source: Source, client: ClientIds) -> bool:
    """Return whether a file that describes `client` is from the client in whose folder it lies."""
    if _CLIENTS_OWN.fullmatch(source.path.name):
        return own.has_name_of(client) or own.shares_an_id(client)
    return own.has_name_of(client) and not own.differs(client)
