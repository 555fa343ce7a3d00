"""Read the tasks of the workunits that both the user and a wingman ran."""

from dataclasses import dataclass, field

from ..cohorts.cohort import Cohort
from ..cohorts.loader import load
from ..cohorts.selection import Connection, Selection

_IS_WINGMAN = "host IN (FROM wingmen)"


class _WithWingmen(Selection):
    """The filters choose among the user's tasks. Wingmen count whenever they ran the workunit."""

    IS_HOST_BY_HOST = False

    def where(self, db: Connection) -> tuple[str, dict[str, object]]:
        chosen, parameters = super().where(db)
        theirs = f"SELECT workunit FROM tasks WHERE {_IS_WINGMAN}"
        own = f"{chosen} AND NOT is_shared AND workunit IN ({theirs})"
        return f"({_IS_WINGMAN} OR ({own}))", parameters


@dataclass(frozen=True)
class Wingmen:
    """The timed tasks of the user, and of the wingmen."""

    own: list[Cohort] = field(default_factory=list)
    others: list[Cohort] = field(default_factory=list)

    @classmethod
    def read(cls, db: Connection, selection: Selection) -> "Wingmen":
        """Read them, if there are any."""
        if not db.execute("FROM wingmen LIMIT 1").fetchone():
            return cls()
        cohorts = load(db, _WithWingmen(**vars(selection)), None)
        timed = [cohort for cohort in cohorts if len(cohort.timings)]
        return cls(
            [cohort for cohort in timed if not cohort.shared],
            [cohort for cohort in timed if cohort.shared],
        )

    def of_app(self, project: str, app: str) -> list[Cohort]:
        """The wingmen's tasks of one app."""
        return [
            each for each in self.others if (each.setup.project, each.setup.app) == (project, app)
        ]
