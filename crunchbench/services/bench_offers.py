"""Offer `bench` for a version verdict that is not settled, if both programs are at hand."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..analysis.compare.results import BenchOffer, Comparison, Comparisons
from ..collector.bench.boinc import local_client
from ..collector.bench.devices import devices_for
from ..collector.bench.selection import has_app_name, is_of_project
from ..collector.client import data_directory
from ..collector.client.kept_programs import ProgramStore
from ..collector.client.runnable import LocalState, Version
from ..collector.store import database
from ..collector.store.computers import Computers
from ..collector.store.local_host import host_of
from ..collector.watch.client_list import ClientList
from ..errors import CrunchbenchError


def with_offers(path: Path, result: Comparisons) -> Comparisons:
    """Set `bench` on each comparison that a benchmark on this computer could settle."""
    comparisons = result.comparisons
    for host, state in _local_clients(path):
        with suppress(CrunchbenchError):  # `bench` itself would say what it can't read
            offers = _Offers(path, state)
            comparisons = [
                replace(each, bench=each.bench or offers.offer_for(each))
                if each.could_be_benchmarked and each.setup["host"] == host
                else each
                for each in comparisons
            ]
    return replace(result, comparisons=comparisons)


def _local_clients(path: Path) -> list[tuple[str, LocalState]]:
    """The state of each client on this computer, with its label in the database."""
    folders = [each.data_directory for each in ProgramStore(path).copies()]
    with suppress(CrunchbenchError):
        folders += [Path(c.data_dir) for c in ClientList(path).members() if c.data_dir]
    states = []
    for folder in dict.fromkeys(map(os.path.realpath, [*folders, *data_directory.candidates()])):
        with suppress(OSError, CrunchbenchError):
            states.append(LocalState.read(Path(folder)))
    if not states:
        return []
    with database.reading(path) as db:
        known = Computers.load(db)
    return [(host_of(each.folder, each.host, known), each) for each in states]


class _Offers:
    def __init__(self, path: Path, state: LocalState) -> None:
        self._state = state
        at_hand = ProgramStore(path).at_hand(state)
        self._versions = [each for each in at_hand if each.gpu_type and not each.container]
        self._data_dir: str | None = str(state.folder)
        with suppress(CrunchbenchError):
            if local_client(path, None, None).data_dir == self._data_dir:
                self._data_dir = None

    def offer_for(self, each: Comparison) -> BenchOffer | None:
        pairs = [
            (old, new)
            for old in self._at_level(each, each.levels[0])
            for new in self._at_level(each, each.levels[1])
            if old.gpu_type == new.gpu_type and old.key != new.key
        ]
        if len(pairs) != 1 or each.setup["resource"] == "cpu":
            return None
        [(old, new)] = pairs
        devices = devices_for(new, self._state)
        models, gpu = {device.model for device in devices}, each.setup["gpu"]
        if not devices or (gpu and not {gpu, None} & models):  # that card is no longer there
            return None
        projects = {version.project for version in self._versions if version.app == new.app}
        return BenchOffer(
            app=new.app,
            versions=(self._name(old), self._name(new)),
            project=new.project_title if len(projects) > 1 else None,
            gpu=gpu if len(models) > 1 and gpu in models else None,
            data_dir=self._data_dir,
        )

    def _at_level(
        self, each: Comparison, level: tuple[str, str | None] | None
    ) -> Iterator[Version]:
        number, plan_class = level or (None, None)
        for version in self._versions:
            is_of_app = has_app_name(version.app, each.setup["app"] or "")
            is_at_level = version.version == number and plan_class in (None, version.plan_class)
            if is_of_app and is_at_level and is_of_project(version, each.setup["project"] or ""):
                yield version

    def _name(self, version: Version) -> str:
        """Its number, with its plan class if another has that number."""
        alike = [v for v in self._versions if (v.app, v.number) == (version.app, version.number)]
        return version.label if len(alike) > 1 else version.version
