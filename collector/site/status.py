"""The XML of result_status.php. It has unrounded times and the version, but no app name or plan class."""

from collections.abc import Iterator

from .. import values
from ..boinc_xml import Element
from ..client.outcomes import outcome_of_state
from ..observations import Problem, Task
from .tasks import number_in

_OVER = 5
_SUCCESS, _CLIENT_ERROR, _VALIDATE_ERROR = 1, 3, 6
_VALIDATIONS = {0: "pending", 1: "valid", 2: "invalid", 3: "invalid", 4: "pending", 5: "invalid"}


def tasks_in(root: Element) -> Iterator[Task | Problem]:
    """A task that the server no longer holds comes as an <error>, which is no fault."""
    results = root.first("results")
    for result in results.all("result"):
        if (result.get("name") or number_in(result.get("id"))) and result.has("server_state"):
            yield _task(result)
        else:
            yield Problem("a result has no name, id or state")
    if results.end is None:
        yield Problem("it is cut short; the tasks before the cut were read")


def _task(result: Element) -> Task:
    state, outcome, client_state, validation, code = (
        values.whole(result.get(tag))
        for tag in ("server_state", "outcome", "client_state", "validate_state", "exit_status")
    )
    # flops_estimate is left out: here it is the device's speed, not the size of the work.
    task = Task(
        source="site status",
        name=(result.get("name") or "")[:1000] or None,
        site_id=number_in(result.get("id")),
        site_host=number_in(result.get("hostid")),
        version=values.version_from_number(result.get("app_version_num")),
        outcome="aborted" if state == _OVER else "unfinished",
    )
    if state != _OVER or outcome not in (_SUCCESS, _CLIENT_ERROR, _VALIDATE_ERROR):
        return task
    task.exit_code = code and values.exit_code(code)
    if outcome == _CLIENT_ERROR:
        stated = outcome_of_state(client_state, task.exit_code, reportable=True)
        task.outcome = "aborted" if stated == "aborted" else "error"
    else:
        task.outcome = "success"
        task.validation = (
            "invalid" if outcome == _VALIDATE_ERROR else _VALIDATIONS.get(validation or 0)
        )
    task.finished_by = values.moment(result.get("received_time"))
    task.elapsed_s = values.seconds(result.get("elapsed_time")) or None
    task.cpu_s = values.seconds(result.get("cpu_time")) if task.elapsed_s else None
    credit = values.real(result.get("granted_credit"))
    if (
        credit is not None
        and 0 <= credit < 1e12
        and (credit or task.validation in ("valid", "invalid"))
    ):
        task.credit = credit
    return task
