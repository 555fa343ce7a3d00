"""The selection in a page's address: which tasks the page is about, and what is compared."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any

from ..arguments import Filters

BY_DATE = "period"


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
    measure: str | None = None
    all_tasks: bool = False

    @classmethod
    def parse(cls, pairs: Iterable[tuple[str, str]]) -> "Selection":
        """Read an address's fields. Those that are not the selection's are ignored."""
        pairs = list(pairs)
        names = {each.name for each in fields(cls)}
        given: dict[str, Any] = {name: value for name, value in pairs if name in names}
        given["pool"] = tuple(value for name, value in pairs if name == "pool")
        given["all_tasks"] = "all_tasks" in given
        if given.setdefault("by", BY_DATE if "split" in given else None) != BY_DATE:
            given["split"] = None
        return cls(**given)

    @property
    def fields(self) -> dict[str, object]:
        """What is chosen, as an address's fields."""
        return {name: value for name, value in vars(self).items() if value}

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
