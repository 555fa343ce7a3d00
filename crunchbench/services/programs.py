"""`programs`: list the copies of GPU programs, and set their disk limit."""

import re
from pathlib import Path

from .. import arguments as check
from ..collector.client.kept_programs import DEFAULT_LIMIT, ProgramStore
from ..results.programs import KeptProgram, KeptPrograms

_UNITS = {"m": 2**20, "g": 2**30}


def programs(path: Path, keep: object, limit: object) -> KeptPrograms:
    """Apply any change of the settings, and list the copies."""
    store = ProgramStore(path)
    if keep is not None and not check.flag("keep", keep):
        store.set_limit(0)
    elif limit is not None:
        store.set_limit(_bytes(limit))
    elif keep and not store.limit:
        store.set_limit(DEFAULT_LIMIT)
    kept = [
        KeptProgram(each.project_title, each.app, each.version, each.plan_class or None, each.size)
        for each in (copy.version for copy in store.copies())
    ]
    return KeptPrograms(kept, store.size, store.limit, str(store.folder))


def _bytes(limit: object) -> int:
    """A bare number is refused, since a mistaken unit would delete copies that can't be remade."""
    if limit in (0, "0"):
        return 0
    found = re.fullmatch(r"(\d{1,7}(?:[.,]\d{1,2})?) ?([mg])i?b?", str(limit).strip().lower())
    if not found:
        raise check.refusal("The limit", limit, "a size such as 500MB or 2GB")
    return round(float(found[1].replace(",", ".")) * _UNITS[found[2]])
