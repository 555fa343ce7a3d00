"""How sites, and spreadsheets copied from them, word a task's status and its application."""

import re
from functools import lru_cache

from ..data import table
from ..data.gpus import vendor_of
from . import values

_PLATFORM = r"(?:windows_|x86_64-|i686-|aarch64-|arm-|arm64-|powerpc|mips|sparc)[\w.-]*"


@lru_cache(maxsize=1024)
def status(text: str) -> tuple[str, str | None] | None:
    """Outcome and validation."""
    words = " ".join(text[:200].lower().split())
    row = next((row for row in table("statuses") if re.search(row["pattern"], words)), None)
    return (row["outcome"], row["validation"] or None) if row else None


@lru_cache(maxsize=1024)
def application(text: str) -> dict[str, str]:
    """A task's fields from 'NAME v1.52 (cuda55) platform'. Names hold brackets and digits, so read from the right."""
    text = " ".join(text[:400].split())
    if found := re.fullmatch(r"(.*?) ?\(?(?:Anonymous platform|Anonyme Plattform),? ?\(?([^()]*)\)?", text, re.I):
        resource = "cpu" if "CPU" in found[2] else vendor_of(found[2]) or ("gpu" if "GPU" in found[2] else None)
        facts = {"app": found[1], "resource": resource}
    elif re.fullmatch(r"missing app version \d+|-+|", text):
        facts = {}
    elif found := re.fullmatch(rf"(.*?) ?(?:\bv| )(\d+\.\d\d)(?: ?\(([^()]*)\))? ?({_PLATFORM})?", text):
        version = found[2] if found[2] != "0.00" else None
        plan_class = found[3] or None
        resource = values.resource_of(plan_class) if plan_class else "cpu" if version and found[4] else None
        facts = {"app": found[1], "version": version, "plan_class": plan_class, "resource": resource}
    else:
        facts = {"app": text}
    return {name: value for name, value in facts.items() if value}
