"""Keeping a change in the work from passing for a setting's effect, or from hiding one."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from ..stats.arrays import Floats

_MOST_KINDS = 300


@dataclass(frozen=True)
class Timing:
    round: int
    setting: int
    card: str
    work: Hashable  # tasks with the same value are alike in size
    elapsed_s: float
    concurrency: float


def _about_their_mean(tasks: Sequence[Timing]) -> Floats:
    logs = np.log([each.elapsed_s for each in tasks])
    return np.asarray(logs - logs.mean())


def sizes_of(timings: Sequence[Timing]) -> dict[Hashable, float]:
    """How much longer each kind of work takes, judged only where two kinds met on one card in one block.

    That can't be mistaken for a setting's effect. Differences that never show in this way are left to the random order.
    """
    from scipy.special import fdtrc

    blocks = defaultdict(list)
    for each in timings:
        blocks[each.round, each.setting, each.card].append(each)
    mixed = [tasks for tasks in blocks.values() if len({each.work for each in tasks}) > 1]
    kinds = [
        kind for kind, _ in Counter(each.work for tasks in mixed for each in tasks).most_common()
    ]
    if not 0 < len(kinds) <= _MOST_KINDS:
        return {}
    column = {kind: at for at, kind in enumerate(kinds)}
    marks = [np.eye(len(kinds))[[column[each.work] for each in tasks]] for tasks in mixed]
    design = np.concatenate([each - each.mean(axis=0) for each in marks])
    scatter = sum(float(np.sum(_about_their_mean(tasks) ** 2)) for tasks in blocks.values())
    times = np.concatenate([_about_their_mean(tasks) for tasks in mixed])
    effects, _, rank, _ = np.linalg.lstsq(design, times, rcond=1e-9)
    explained, freedom = (
        float(np.sum((design @ effects) ** 2)),
        len(timings) - len(blocks) - int(rank),
    )
    if (
        freedom < 2
        or fdtrc(rank, freedom, explained / rank / max((scatter - explained) / freedom, 1e-12))
        > 0.001
    ):
        return {}
    return dict(zip(kinds, map(math.exp, effects), strict=True))


def unlike_blocks(timings: Sequence[Timing]) -> frozenset[tuple[int, int, int]]:
    """Each round and pair of settings between whose blocks the work changed unseen, as it can during a switch.

    They are told by the tasks' names, never their times. Where they are the rule, the random order must do instead.
    """
    kinds: dict[int, dict[int, set[Hashable]]] = defaultdict(lambda: defaultdict(set))
    for each in timings:
        kinds[each.round][each.setting].add(each.work)
    unlike, pairs = set(), 0
    for round, blocks in kinds.items():
        for setting, other in permutations(blocks, 2):
            linked = blocks[setting].union(
                *(each for each in blocks.values() if each & blocks[setting])
            )
            pairs += 1
            if not linked & blocks[other]:
                unlike.add((round, setting, other))
    return frozenset(unlike if len(unlike) <= pairs / 3 else ())
