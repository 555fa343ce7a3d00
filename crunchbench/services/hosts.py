"""`hosts`: forget, rename or merge a computer, after asking."""

import os
import time
from collections.abc import Callable
from pathlib import Path

from ..collector.client.data_directory import STATE_FILE, candidates
from ..collector.client.ids import digest_of
from ..collector.client.kept_programs import ProgramStore
from ..collector.sql import Connection
from ..collector.store import computers, database, hosts
from ..collector.store.local_host import host_of
from ..collector.store.removal import deletion
from ..collector.watch.client_list import LOCAL, ClientEntry, ClientList
from ..results.records import Removal
from .imports import Confirm, confirmed_removal


def forget_host(path: Path, name: str, confirm: Confirm) -> Removal:
    """Remove a computer, and stop recording it, or its next task would bring it back."""
    farm = ClientList(path)

    def forget(db: Connection, dry_run: bool) -> Removal:
        host = hosts.host_called(db, name)
        known = computers.Computers.load(db)
        members = [each for each in farm.members() if _host_of(each, known) == host]
        addresses = {each.address for each in known.clients if each.address}
        watched = {each for each in addresses if known.label_at(each) == host}
        digests = sorted(watched | {each.digest for each in members})
        removed = deletion.forget(db, host, dry_run)
        if not dry_run:
            ProgramStore(path).remove(lambda c: host_of(c.data_directory, c.host, known) == host)
        if digests and not dry_run:
            computers.stop_recording(db, digests, now := time.time())
            farm.stop(digests, now)
            for member in members:
                farm.remove(member)
        of = f"the computer {host}" + (", and its recording" if members else "")
        return Removal(of, not dry_run, **vars(removed))

    return confirmed_removal(path, forget, confirm)


def _host_of(member: ClientEntry, known: computers.Computers) -> str | None:
    """Find a client's host by its address or, if it was never recorded, its folder or name."""
    usual = candidates() if member == ClientEntry(LOCAL) else []
    folders = [Path(member.data_dir)] if member.data_dir else usual
    places = [member.digest, *(digest_of(os.path.realpath(each / STATE_FILE)) for each in folders)]
    if label := next(filter(None, map(known.label_at, places)), None):
        return label
    name = member.host or (member.own_name and known.called(member.own_name))
    return known.label(name) if name else None


def rename_host(
    path: Path, old: str, new: str, confirm: Callable[[hosts.Merge], bool] | None
) -> None:
    """Rename a computer. If another is called `new`, ask `confirm` whether to merge them."""
    if confirm:
        with database.reading(path) as db:
            host, other = hosts.plan_rename(db, old, new)
        if other and not confirm(hosts.Merge(host, other)):
            return
    with database.writing(path) as db:
        hosts.rename(db, old, new)
