"""Look up projects and apps by any of their names, and define shared stored values."""

import re
from enum import StrEnum
from functools import cache

from . import table

UNKNOWN = "unknown"

# Among the outputs of a run of `bench`, the name of what it printed.
STDOUT = "-"

# The pseudonyms of hosts and tasks in a shared file start with this.
SHARED_PREFIX = "shared-"

# Reasons in the `left_out` column that both the store and the analysis know.
ACROSS_A_CHANGE = "ran across a change"
EMPTY_SLOT = "ran beside an empty slot"
VERSION_CHANGING = "ran while the version changed"
TIMES_DISAGREE = "sources disagree on its time"
WRONG_CLOCK = "dated by a wrong clock"

# The `error` of a result that counts as invalid only since it missed its deadline.
TOO_LATE = "too late to validate"

# The source of an event log's second record of a restarted task: how long it ran after its last
# restart. That is never the task's time, but it shows whether the client's timer began again.
SINCE_RESTART = "event log, since restart"

# The `version_source` of a task whose version was worked out from the date of a download.
INFERRED = "inferred"

# The kind of event after which a client downloads the programs that it already had.
PROJECT_RESET = "project reset"


class NotTimed(StrEnum):
    """Why a task that ran during `tune` does not count. Its journal holds these values."""

    SWITCH = "switch"
    QUEUE_DRY = "queue dry"
    CARD_SHARED = "card shared"
    PAUSED = "paused"
    NOT_HELD = "setting not held"


def project_key(spelling: str) -> str:
    """The same key for a project's URL, in any spelling, and for its job log's file name."""
    bare = re.sub(r"^(https?(://|_+))?(www\.)?", "", spelling.strip().lower())
    return re.sub(r"[^\w.@-]", "_", bare).strip("_")


@cache
def known_projects() -> dict[str, str]:
    """Project key to display name."""
    return {
        project_key(alias): row["project"]
        for row in table("projects")
        for alias in [row["project"], *row["aliases"].split()]
    }


@cache
def known_apps() -> dict[str, dict[str, str]]:
    """Any name of an app, in lower case, to its row in apps.csv."""
    return {
        alias.lower(): row
        for row in table("apps")
        for alias in [row["app"], *row["aliases"].split("|")]
    }


def short_app_name(app: str) -> str:
    """What volunteers call it: BRP6 for einsteinbinary_BRP6."""
    row = known_apps().get(app.lower())
    return row["app"] if row else app
