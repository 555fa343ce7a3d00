"""The selection in a page's address: which tasks the page is about, and what is compared."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any

from ..arguments import Filters
from ..errors import CrunchbenchError
from ..render.wording import OF_MACHINES

BY_DATE = "period"
# Two values of `gpu` that are no model.
CPU, UNKNOWN_CARD = "cpu", "unknown"


def applies(option: str, by: str) -> bool:
    """Whether `compare` takes this option together with this factor."""
    return {
        "split": by == BY_DATE,
        "baseline": by != BY_DATE,
        "pool": by not in OF_MACHINES,
        "rank": by == "gpu",
    }.get(option, True)


@dataclass(frozen=True)
class Selection:
    """Each field has the name that it has in the address and in the API. None selects all."""

    host: str | None = None
    gpu: str | None = None
    project: str | None = None
    app: str | None = None
    version: str | None = None
    since: str | None = None
    until: str | None = None

    by: str | None = None
    split: str | None = None
    pool: tuple[str, ...] = ()
    baseline: str | None = None
    rank: str | None = None
    all_tasks: bool = False

    @classmethod
    def parse(cls, pairs: Iterable[tuple[str, str]]) -> "Selection":
        """Read an address's fields. Those that don't apply, or are not its own, are ignored."""
        pairs = list(pairs)
        last = dict(pairs)
        by = last.get("by", BY_DATE if "split" in last else "").strip().lower()
        names = {each.name for each in fields(cls) if applies(each.name, by)}
        pairs = [(name, value) for name, value in pairs if name in names]
        given: dict[str, Any] = dict(pairs) | {"by": by or None}
        given["pool"] = tuple(value for name, value in pairs if name == "pool" and value != by)
        given["all_tasks"] = "all_tasks" in given
        if given.get("gpu", "").lower() in (CPU, UNKNOWN_CARD):
            given["gpu"] = given["gpu"].lower()
        return cls(**given)

    @property
    def fields(self) -> dict[str, object]:
        """What is chosen, as an address's fields."""
        return {name: value for name, value in vars(self).items() if value}

    @property
    def model(self) -> str | None:
        """The card without its device number: "GTX 660" for "GTX 660:1"."""
        model, _, number = (self.gpu or "").rpartition(":")
        return model if model and number.isdecimal() else self.gpu

    @property
    def question(self) -> dict[str, Any]:
        """The keywords that ask for this comparison in the API's `compare` and `report`."""
        if self.by == BY_DATE and not self.split:
            raise CrunchbenchError("Choose the date on which something changed.")
        return {
            "by": "version" if self.by in (None, BY_DATE) else self.by,
            "split": self.split,
            "pool": self.pool,
            "baseline": self.baseline,
            "rank": self.rank,
            "all_tasks": self.all_tasks,
            **self.filters,
        }

    @property
    def filters(self) -> Filters:
        """The keywords that select these tasks in the API."""
        return Filters(
            host=self.host,
            gpu=self.gpu,
            project=self.project,
            app=self.app,
            version=self.version,
            since=self.since,
            until=self.until,
        )
