"""Exit codes and error numbers, in words."""

import re
from functools import cache

from ...data import table

Row = dict[str, str]


@cache
def _rows() -> dict[tuple[str, int], Row]:
    return {(row["giver"], int(row["code"])): row for row in table("exit_codes")}


def meaning_of(code: int | None, *givers: str) -> Row | None:
    return next(
        (_rows()[giver, code] for giver in givers if code is not None and (giver, code) in _rows()),
        None,
    )


def of_signal(number: int) -> Row:
    return meaning_of(number, "signal") or {"meaning": f"it was ended by signal {number}"}


def of_exit(code: int | None, scheduler: str | None, program: str | None) -> Row | None:
    if code is None:
        return None
    if not scheduler:
        is_brp = "BRP" in (program or "")
        own = meaning_of(code, *["brp"] * is_brp, "boinc", "windows", *["shell"] * (not is_brp))
        return own or (meaning_of(code - 128, "signal") if not is_brp else None)
    if 128 < code < 160 or 256 < code < 320:
        return of_signal(code % 128)
    if (
        scheduler == "pbs"
        and (torque := meaning_of(code, "torque"))
        and (pro := meaning_of(code, "pbspro"))
    ):
        doubt = f"the files don't say which PBS this is: in Torque {torque['meaning']}; in PBS Pro {pro['meaning']}"
        return {"meaning": doubt}
    return meaning_of(
        code, scheduler, "pbs", "shell", *(["torque", "pbspro"] if scheduler == "pbs" else [])
    )


def of_error_line(line: str | None) -> Row | None:
    """The driver's own number, where the line quotes one."""
    if not line or not (
        found := re.search(r"(?i)\b(?:error|code|status|returns)[: =]{1,3}\(?(-?\d{1,4})\b", line)
    ):
        return None
    if "cuda" in line.lower():
        return meaning_of(int(found[1]), "cuda")
    return meaning_of(int(found[1]), "opencl") if re.search(r"OpenCL|\bcl[A-Z]|CL_", line) else None
