"""What a job asked for, from a PBS resource list."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from ... import data
from ...errors import BadValueError
from .. import limits, values
from ..observations import Task
from ..text import quoted

_SHOWN = ("select", "nodes", "neednodes", "tasks")
_MOST_BYTES = 2**62


def seconds(text: str | None) -> float | None:
    """PBS writes [[hours:]minutes:]seconds, with any number of hours."""
    if not text:
        return None
    if re.fullmatch(r"(?:\d{1,9}:){0,2}\d{1,12}(?:\.\d{1,9})?", text):
        total = sum(float(part) * 60.0**at for at, part in enumerate(reversed(text.split(":"))))
        # A limit or a sum over many cores can pass for years, but not for millennia.
        if total <= 1000 * limits.SECONDS:
            return total
    raise BadValueError(f"{quoted(text)} is not a duration")


def size(text: str | None) -> float | None:
    """Bytes from 3500kb, 30GB or 12.27M. A w counts words of eight bytes."""
    found = re.fullmatch(
        r"(\d{1,20}(?:\.\d{1,9})?) ?([kmgtp]?)([bw]?)", (text or "").strip().lower()
    )
    if not found:
        return None
    amount = (
        float(found[1]) * 1024.0 ** " kmgtp".index(found[2] or " ") * (8 if found[3] == "w" else 1)
    )
    return float(round(amount)) if amount < _MOST_BYTES else None


def count(text: str | None) -> int | None:
    return int(text) if text and re.fullmatch(r"[0-9]{1,8}", text) else None


@dataclass
class _Totals:
    nodes: int = 0
    slots: int = 0
    gpus: int = 0
    memory_bytes: float = 0


def _gpus_promised(properties: list[str]) -> int:
    promised = {row["property"]: int(row["gpus"]) for row in data.table("gpu_nodes")}
    return max((promised.get(each, 0) for each in properties), default=0)


def _add_up(spec: str) -> _Totals:
    """Torque's 2:gpu:ppn=4+node7, or PBS Pro's 4:ncpus=16:ngpus=1: amounts are for each node or chunk."""
    totals = _Totals()
    for chunk in filter(None, spec.lower().partition("#")[0].split("+")):
        parts = chunk.split(":")
        amounts = dict(part.partition("=")[::2] for part in parts if "=" in part)
        times = count(parts[0]) or 1
        gpus = next(
            (count(amounts[key]) for key in ("ngpus", "gpus", "gpu") if count(amounts.get(key))),
            None,
        )
        totals.nodes += times
        totals.slots += times * (
            count(amounts.get("ppn") or amounts.get("ncpus") or amounts.get("lprocs")) or 1
        )
        totals.gpus += times * (gpus or _gpus_promised(parts))
        totals.memory_bytes += times * (size(amounts.get("mem") or amounts.get("memory")) or 0)
    return totals


def note_request(task: Task, asked: Mapping[str, str]) -> None:
    """`asked` maps the resource list's lower-case names to their values."""
    if not asked:
        return
    key = next((key for key in _SHOWN if asked.get(key)), None)
    # Some sites' filters leave the node request under nodect.
    spec = asked[key] if key else asked.get("nodect", "") if ":" in asked.get("nodect", "") else ""
    totals = _add_up(spec)
    plain = [
        f"{name}={asked[name]}" for name in ("ncpus", "procs", "ngpus", "gpus") if name in asked
    ]
    task.requested = (f"{key or 'nodes'}={spec}" if spec else ",".join(plain))[:300] or None
    task.requested_walltime_s = seconds(asked.get("walltime"))
    task.requested_cpu_s = seconds(asked.get("cput"))
    task.requested_memory_bytes = size(asked.get("mem")) or totals.memory_bytes or None
    # Torque fills in ncpus=1 beside a node request that says more.
    slots = max(totals.slots, count(asked.get("ncpus")) or 0, count(asked.get("procs")) or 0)
    task.requested_slots = values.whole(str(slots)) or None
    task.requested_nodes = (
        count(asked.get("nodect"))
        or (values.whole(str(totals.nodes)) if key != "tasks" else 0)
        or None
    )
    stated = [count(asked[name]) for name in ("ngpus", "gpus", "gpu") if name in asked]
    features = re.split(r"[:,|]", asked.get("feature", "").lower())
    gpus = (
        next(filter(None, stated), 0)
        or totals.gpus
        or _add_up(asked.get("neednodes", "")).gpus
        or _gpus_promised(features)
    )
    task.requested_gpus = values.whole(str(gpus)) if gpus or spec or stated else None
