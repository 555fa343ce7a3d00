"""The data that a question needs, read at once so that the database can be closed."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

from .arrivals import AppOnHost, Arrival, read_arrivals
from .cohort import Cohort
from .families import Family, families
from .loader import load
from .selection import Connection, Row, Selection, records

_UNLIKE_CARDS = "SELECT host, vendor FROM gpus GROUP BY ALL HAVING count(DISTINCT name) > 1"
_APP_TITLES = "SELECT project, app, min(title) FROM app_versions WHERE title != '' GROUP BY ALL"


def family_key(cohort: Cohort) -> Hashable:
    """A key that is the same for all cohorts of one family."""
    return cohort.setup.host, cohort.setup.project, cohort.setup.app, cohort.setup.resource


@dataclass(frozen=True)
class Selected:
    """The selected tasks, and facts about their hosts."""

    loaded: list[Cohort]
    hosts: dict[str, Row]  # the hosts view
    with_unlike_cards: set[tuple[str, str | None]]  # a host and a make, of which it had two models
    is_filtered: bool
    arrivals: dict[AppOnHost, Arrival]
    app_titles: dict[tuple[str, str], str]  # BOINC's user_friendly_name, by project and app

    @classmethod
    def read(cls, db: Connection, selection: Selection, split: float | None = None) -> "Selected":
        """Read all that a question needs, so that the database can then be closed."""
        unlike = set(db.execute(_UNLIKE_CARDS).fetchall())
        return cls(
            load(db, selection, split),
            hosts={row["host"]: row for row in records(db, "FROM hosts")},
            with_unlike_cards=unlike | {(host, "gpu") for host, _ in unlike},
            is_filtered=selection != Selection(),
            arrivals=read_arrivals(db, selection),
            app_titles={row[:2]: row[2] for row in db.execute(_APP_TITLES).fetchall()},
        )

    @cached_property
    def families(self) -> list[Family]:
        """The cohorts, grouped into families."""
        return families(self.loaded)

    @cached_property
    def by_family(self) -> dict[Hashable, Family]:
        """The families by `family_key`."""
        return {family_key(family[0]): family for family in self.families}

    @property
    def cohorts(self) -> list[Cohort]:
        """The cohorts of all families."""
        return [cohort for family in self.families for cohort in family]

    @property
    def has_others(self) -> bool:
        """Whether the database has other people's hosts, selected or not."""
        return any(facts["is_shared"] for facts in self.hosts.values())

    def has_unlike_cards(self, cohort: Cohort) -> bool:
        """Whether the cohort's host has had more than one model of this make."""
        return (cohort.setup.host, cohort.setup.resource) in self.with_unlike_cards

    def described(self, hosts: list[str | None]) -> dict[str, Row]:
        """The rows of the hosts view for these hosts."""
        wanted = set(hosts)
        return {host: row for host, row in self.hosts.items() if host in wanted}
