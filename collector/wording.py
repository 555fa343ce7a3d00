"""How sites, and spreadsheets copied from them, word a task's status and its application."""

import re
from functools import lru_cache

from ..data import table
from ..data.gpus import vendor_of
from . import values

PLATFORM = r"(?:windows_|(?:x86_64|x86|i[36]86|amd64|aarch64|arm\w{0,6}|riscv64|ppc\w{0,6})-|powerpc|mips|sparc)[\w.-]*"
ANONYMOUS = r"(?:Unknown )?(?:Anonymous platform|Anonyme Plattform)"


@lru_cache(maxsize=1024)
def _status_row(text: str) -> dict[str, str] | None:
    words = " ".join(text[:200].lower().split()).rstrip(".")
    return next((row for row in table("statuses") if re.search(row["pattern"], words)), None)


def status(text: str) -> tuple[str, str | None] | None:
    """Outcome and validation."""
    row = _status_row(text)
    return (row["outcome"], row["validation"] or None) if row else None


def was_reported(text: str) -> bool:
    """False for a status beside which a site shows the deadline."""
    row = _status_row(text)
    return row is not None and row["reported"] != "no"


@lru_cache(maxsize=1024)
def application(text: str) -> dict[str, str]:
    """A task's fields from 'NAME v1.52 (cuda55) platform'. Names hold brackets and digits, so read from the right."""
    text = " ".join(text[:400].split())
    if found := re.fullmatch(rf"(.*?) ?\(?{ANONYMOUS},? ?\(?([^()]*)\)?", text, re.I):
        device = found[2].upper()
        resource = (
            "cpu" if "CPU" in device else vendor_of(device) or ("gpu" if "GPU" in device else None)
        )
        facts = {"app": found[1], "resource": resource}
    elif re.fullmatch(r"missing app version \d+|-+|", text, re.I):
        facts = {}
    elif found := (
        re.fullmatch(r"(.*?) ?\bv(\d+\.\d\d)(?: ?\(([^()]*)\))?(?: ([a-z][\w.-]*))?", text, re.I)
        or re.fullmatch(
            rf"(.*?) ?(?:\bv| |^)(\d+\.\d\d)(?: ?\(([^()]*)\))? ?({PLATFORM})?", text, re.I
        )
    ):
        version = found[2] if found[2] != "0.00" else None
        # Einstein@Home's lists print empty brackets for any plan class: only their absence means a plain CPU app.
        plain = version and found[4] and found[3] is None
        resource = "cpu" if plain else values.resource_of(found[3])
        facts = {"app": found[1], "version": version, "plan_class": found[3], "resource": resource}
    else:
        facts = {"app": text.removesuffix(" ---")}
    return {name: value for name, value in facts.items() if value}
