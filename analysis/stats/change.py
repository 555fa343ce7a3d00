"""Effect sizes, their variances and confidence intervals, and the verdict that follows."""

import math
from dataclasses import dataclass
from typing import Literal

from .distributions import t_limit
from .thresholds import MARGIN

# An interval inside this many margins shows a change to be small, even if not which way it went.
_SMALL_IN_MARGINS = 2.5

Verdict = Literal["faster", "slower", "same", "unsure", "confounded"]

NORMAL_LIMIT = 1.96  # standard errors to either end of a 95 % interval
_WIDEST = 50  # keeps a hopeless interval finite

# In a final answer, a small estimate counts as small if its interval is inside this many margins.
_FINAL_SMALL_IN_MARGINS = 4


@dataclass(frozen=True)
class Variance:
    """The estimated variance of a logarithm, with its degrees of freedom."""

    value: float
    degrees_of_freedom: float = math.inf

    def __add__(self, other: "Variance") -> "Variance":
        """Combine the degrees of freedom by the Welch-Satterthwaite equation."""
        total = self.value + other.value
        spread = self.value**2 / self.degrees_of_freedom + other.value**2 / other.degrees_of_freedom
        return Variance(
            total,
            total**2 / spread if spread else self.degrees_of_freedom + other.degrees_of_freedom,
        )

    @property
    def half_width(self) -> float:
        """Half the width of the 95 % interval."""
        return self.half_width_at(0.05)

    def half_width_at(self, risk: float) -> float:
        """Half the width of Student's t interval at significance level `risk`."""
        return min(_WIDEST, t_limit(float(self.degrees_of_freedom), risk) * math.sqrt(self.value))


@dataclass(frozen=True)
class Change:
    """A ratio with its 95 % interval.

    The bounds are None where the tasks are too few to give any.
    """

    ratio: float
    low: float | None = None
    high: float | None = None

    @classmethod
    def of(cls, ratio: float, variance: Variance | None) -> "Change":
        """A ratio with the interval that the variance of its logarithm gives."""
        if variance is None:
            return cls(ratio)
        return cls(
            ratio, ratio * math.exp(-variance.half_width), ratio * math.exp(variance.half_width)
        )

    def is_within(self, margin: float) -> bool:
        """Whether the whole interval is within `margin` of no change."""
        return bool(
            self.low and self.high and self.low >= 1 / (1 + margin) and self.high <= 1 + margin
        )


@dataclass(frozen=True)
class Effect:
    """The logarithm of the candidate's time over the baseline's."""

    size: float
    variance: Variance | None

    def __add__(self, other: "Effect") -> "Effect":
        variance = self.variance + other.variance if self.variance and other.variance else None
        return Effect(self.size + other.size, variance)

    def __neg__(self) -> "Effect":
        return Effect(-self.size, self.variance)

    def widened(self, times: float) -> "Effect":
        """The same effect, with its standard error multiplied by `times`."""
        return Effect(
            self.size,
            self.variance
            and Variance(self.variance.value * times**2, self.variance.degrees_of_freedom),
        )

    @property
    def time(self) -> Change:
        """The ratio of the candidate's time to the baseline's."""
        return Change.of(math.exp(self.size), self.variance)

    @property
    def speedup(self) -> Change:
        """The ratio of the candidate's speed to the baseline's."""
        return Change.of(math.exp(-self.size), self.variance)

    @property
    def z_score(self) -> float:
        """The absolute z-score: the distance from no change, in standard errors."""
        if self.variance is None:
            return 0
        return abs(self.size) * NORMAL_LIMIT / max(self.variance.half_width, 1e-9)


NO_EFFECT = Effect(0, Variance(0))


def verdict_of(speedup: Change, margin: float = MARGIN, followed: bool = False) -> Verdict:
    """The verdict for an interval.

    Drift can mimic a small change between sides that `followed` one another, so there a change must
    clear the margin.
    """
    if speedup.low is None or speedup.high is None:
        return "unsure"
    if speedup.is_within(margin):
        return "same"
    bar = 1 + margin if followed else 1
    if speedup.low > bar:
        return "faster"
    return "slower" if speedup.high < 1 / bar else "unsure"


def is_small(speedup: Change, margin: float, final: bool = False) -> bool:
    """Whether the change is at most a few per cent, whichever way it went."""
    small = _SMALL_IN_MARGINS * margin
    if final and 1 / (1 + small) <= speedup.ratio <= 1 + small:
        return speedup.is_within(_FINAL_SMALL_IN_MARGINS * margin)
    return speedup.is_within(small)


def more_tasks_needed(
    speedup: Change, tasks: int, margin: float = MARGIN, followed: bool = False
) -> int:
    """Roughly how many more tasks a side would settle an unsure verdict, if the estimate holds."""
    if speedup.high is None:
        return max(8 - tasks, 3)
    size, bar = abs(math.log(speedup.ratio)), math.log1p(margin)
    wanted = max(size - bar if followed else size, bar - size, bar / 4, 1e-4)
    # With few tasks most of the width is the t factor, which falls as tasks are added.
    t_factor = Variance(1, max(1, tasks - 1)).half_width
    half_width = math.log(speedup.high / speedup.ratio) * min(1, 2.2 / t_factor)
    more = max(3.0, tasks * (1.5 * (half_width / wanted) ** 2 - 1))
    return int(float(f"{more:.{1 if more < 100 else 2}g}"))
