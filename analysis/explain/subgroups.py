"""Find the group of hosts on which a failure rate rose: a likelihood-ratio scan over groups.

Each host's earlier tasks give a posterior for its own rate. A hypothesis says that a share of a
group's hosts fail an extra share of their tasks. Any host may also just break, whatever its
group, which bounds the evidence that one host can give.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ...util.arrays import Codes, Flags, Floats

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# The rates that a host can have, evenly spaced in their standard errors.
_RATES = np.sin((np.arange(32) + 0.5) * np.pi / 64) ** 2
_EXTRA_RATES = (0.01, 0.025, 0.05, 0.1, 0.17, 0.27, 0.4, 0.6, 0.8, 1.0)
_SHARES_OF_HOSTS = (1.0, 0.6, 0.3, 0.1)

# The chance that a host breaks by itself. So no host gives odds of more than 20 to 1.
_BROKEN = 0.05

# Failures come in bursts, so further tasks of one host add no evidence.
_MOST_TASKS = 100

_EM_STEPS = 15
_ALPHA = 0.01
_MIN_HOSTS = 3

# A rise matters if the rate is this many times as high, and higher by this much.
_RISE_RATIO, _MIN_RISE = 1.5, 0.01

# A group accounts for a rise only if its own is this many times that of the other hosts.
_CONTRAST = 2


@dataclass(frozen=True)
class Counts:
    """An entry for each card that ran tasks after a change. Columns are failures and tasks."""

    before: Floats
    after: Floats
    weight: Floats  # a host's entries add up to 1
    kind: Codes  # entries of one kind are in the same groups


@dataclass(frozen=True)
class Groups:
    """The groups to search."""

    kinds: "csr_array"  # a row for each group, with 1 for each kind in it
    penalty: Floats  # minus the log of its share of the significance level


@dataclass(frozen=True)
class Found:
    """A group whose rate rose."""

    group: int | None  # None for all hosts outside the groups that were found before it
    kinds: Flags
    evidence: float  # the log of the likelihood ratio
    hosts_affected: float  # the share of its hosts that fits best


def scan(counts: Counts, groups: Groups, searches: int = 1) -> list[Found]:
    """The groups that account for a rise, allowing for these groups and this many searches."""
    if not counts.before[:, 1].any() or not counts.after[:, 0].any():
        return []
    search = _Search(counts, groups, np.log(searches / _ALPHA))
    found, rest = [], np.ones(groups.kinds.shape[1], dtype=bool)
    while (group := search.best_within(rest)) is not None:
        kinds = rest & search.kinds_of(group)
        while (smaller := search.best_within(kinds)) is not None:
            narrowed = kinds & search.kinds_of(smaller)
            # Otherwise its name would claim hosts outside the larger group.
            if not search.has_the_same_hosts(narrowed, rest & search.kinds_of(smaller)):
                break
            group, kinds = smaller, narrowed
        found.append(search.described(group, kinds))
        rest = rest & ~kinds
    if search.rose(rest):
        found.append(search.described(None, rest))
    return found


class _Search:
    """Sums for each kind of host, from which any group is scored."""

    def __init__(self, counts: Counts, groups: Groups, threshold: float) -> None:
        from scipy.sparse import csr_array

        self._groups, self._threshold = groups, threshold
        entries = len(counts.kind)
        by_kind = csr_array(
            (counts.weight, (counts.kind, np.arange(entries))), (groups.kinds.shape[1], entries)
        )
        self._scores = np.asarray(by_kind @ _log_likelihood_ratios(counts.before, counts.after))
        sides = [_rate_and_vote(side) for side in (counts.before, counts.after)]
        self._rates = np.asarray(by_kind @ np.hstack([*sides, np.ones((entries, 1))]))
        self._usual = self._rates[:, 0].sum() / self._rates[:, 1].sum()

    def kinds_of(self, group: int) -> Flags:
        return np.asarray(self._groups.kinds[[group]].toarray()[0] > 0)

    def has_the_same_hosts(self, kinds: Flags, others: Flags) -> bool:
        return not self._rates[kinds != others, -1].any()

    def best_within(self, kinds: Flags) -> int | None:
        """The group that differs most from the rest of these kinds, if that is beyond chance."""
        scores, rates = self._scores * kinds[:, None], self._rates * kinds[:, None]
        inside, total = np.asarray(self._groups.kinds @ scores), scores.sum(axis=0)
        gain = inside.max(axis=1) + (total - inside).max(axis=1).clip(0) - max(total.max(), 0)
        own = np.asarray(self._groups.kinds @ rates)
        before, after = self._means(own)
        others_before, others_after = self._means(rates.sum(axis=0) - own)
        stands_out = after - before > _CONTRAST * (others_after - others_before)
        is_fit = (own[:, -1] >= _MIN_HOSTS) & _is_large(before, after) & stands_out
        margin = np.where(is_fit, gain - self._groups.penalty - self._threshold, 0)
        return int(margin.argmax()) if (margin > 0).any() else None

    def rose(self, kinds: Flags) -> bool:
        before, after = self._means(self._rates[kinds].sum(axis=0)[None])
        evidence = self._scores[kinds].sum(axis=0).max()
        return bool(_is_large(before, after)[0] and evidence > self._threshold)

    def described(self, group: int | None, kinds: Flags) -> Found:
        scores = self._scores[kinds].sum(axis=0)
        share = _SHARES_OF_HOSTS[scores.argmax() // len(_EXTRA_RATES)]
        return Found(group, kinds, float(scores.max()), share)

    def _means(self, sums: Floats) -> tuple[Floats, Floats]:
        """Rates before and after. Hosts with no earlier tasks are expected to be like the rest."""
        tiny = 1e-6
        before = (sums[:, 0] + tiny * self._usual) / (sums[:, 1] + tiny)
        return before, (sums[:, 2] + tiny * self._usual) / (sums[:, 3] + tiny)


def _is_large(before: Floats, after: Floats) -> Flags:
    return after > np.maximum(_RISE_RATIO * before, before + _MIN_RISE)


def _rate_and_vote(side: Floats) -> Floats:
    """Each entry's rate times its vote, and the vote. A few tasks give less than a whole one."""
    return np.asarray(side / (side[:, [1]] + 5))


def _log_likelihood_ratios(before: Floats, after: Floats) -> Floats:
    """For each entry and hypothesis, how much better that fits than no change does."""
    earlier, later = _likelihoods(before), _likelihoods(after)
    # Empirical Bayes: the distribution of hosts' rates is fitted to their earlier tasks.
    prior = np.full(len(_RATES), 1 / len(_RATES))
    known = earlier[before[:, 1] > 0]
    for _ in range(_EM_STEPS):
        prior = prior * ((1 / (known @ prior)) @ known) + 1 / len(_RATES)
        prior /= prior.sum()
    posterior = earlier * prior

    def fit(extra: float) -> Floats:
        nearest = np.abs(_RATES - (_RATES + extra * (1 - _RATES))[:, None]).argmin(axis=1)
        return np.asarray(np.einsum("ij,ij->i", posterior, later[:, nearest]))

    same, raised = fit(0)[:, None], np.column_stack(list(map(fit, _EXTRA_RATES)))
    broken = _BROKEN / (1 - _BROKEN) * np.maximum(raised.max(axis=1, keepdims=True), same)
    mixed = np.hstack([share * raised + (1 - share) * same for share in _SHARES_OF_HOSTS])
    return np.asarray(np.log((mixed + broken) / (same + broken)))


def _likelihoods(side: Floats) -> Floats:
    """The binomial likelihood of each of `_RATES`, relative to the best."""
    failed, tasks = (side * _MOST_TASKS / np.maximum(side[:, [1]], _MOST_TASKS)).T
    logs = np.outer(failed, np.log(_RATES)) + np.outer(tasks - failed, np.log1p(-_RATES))
    return np.asarray(np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -200)))
