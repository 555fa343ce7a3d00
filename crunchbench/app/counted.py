"""The address field `counted`, which narrows the list of tasks to those behind one count.

The filters can't: a task that fails at once may name no version or card, and is counted with its
neighbours in time. So the field has each counted setup, and the time within which its tasks ended.
"""

import json
from typing import TYPE_CHECKING

from ..errors import CrunchbenchError

if TYPE_CHECKING:
    from ..render.comparison_parts import LostTasks

_SETUP = ("host", "app", "resource", "gpu", "version", "plan_class")
_MOST_SETUPS = 200  # the server refuses a much longer address
_OUTCOMES = {(False,): "error", (True,): "invalid", (False, True): "failed"}

# The condition on the tasks view. Its parameter is what `parse` returns.
CONDITION = """EXISTS (FROM (SELECT unnest($4::VARCHAR[][]) AS s) WHERE host = s[1] AND app = s[2]
    AND coalesce(resource = s[3], true) AND coalesce(gpu = s[4], true)
    AND coalesce(version = s[5], true) AND coalesce(plan_class = s[6], true)
    AND coalesce(epoch(finished_at), 0)
        BETWEEN try_cast(s[7] AS DOUBLE) AND try_cast(s[8] AS DOUBLE)
    AND (outcome IS NOT DISTINCT FROM 'error') = (s[9] = 'error'))"""


def address_fields(tasks: "list[LostTasks]") -> dict[str, str]:
    """The fields of the list of these tasks, or none if they are too many to name."""
    setups = [
        [getattr(each.setup, name) for name in _SETUP]
        + [str(each.since), str(each.until), _OUTCOMES[each.are_invalid,]]
        for each in tasks
    ]
    outcome = _OUTCOMES[tuple(sorted({each.are_invalid for each in tasks}))]
    fields = {"outcome": outcome, "counted": json.dumps(setups, separators=(",", ":"))}
    return fields if len(tasks) <= _MOST_SETUPS else {}


def parse(field: str) -> list[list[str | None]]:
    """Read the field."""
    try:
        return [[each if each is None else str(each) for each in row] for row in json.loads(field)]
    except (ValueError, TypeError, RecursionError):
        raise CrunchbenchError("There is no such list of tasks. Choose Tasks at the top.") from None
