"""The normal, t and binomial distributions, which most questions need a few values of.

Importing `scipy.special` takes longer than such a question. A test holds these to its values.
The app's server imports this module, so it must not load NumPy.
"""

import math
from functools import lru_cache
from statistics import NormalDist

# From here on, the series for t's quantile is exact to ten digits.
_MANY_DEGREES = 1000
_TOLERANCE = 1e-12


def normal_cdf(values: list[float]) -> list[float]:
    """The probability that a standard normal variable is below each value."""
    scale = -math.sqrt(0.5)
    return [math.erfc(z * scale) / 2 for z in values]


def binomial_tail(least: int, trials: int, probability: float) -> float:
    """The probability of at least this many events."""
    if not 0 < least <= trials:
        return float(least <= 0)
    return _incomplete_beta(least, trials - least + 1, probability, 1 - probability)


@lru_cache(1024)
def t_limit(degrees: float, risk: float) -> float:
    """The value that Student's t exceeds in size with probability `risk`."""
    z = -NormalDist().inv_cdf(risk / 2)
    if not degrees > 0:
        return math.nan
    if degrees >= _MANY_DEGREES:  # Abramowitz and Stegun, 26.7.5
        terms = (
            z,
            (z**3 + z) / 4,
            (5 * z**5 + 16 * z**3 + 3 * z) / 96,
            (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
            (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
        )
        return sum(term * (1 / degrees) ** power for power, term in enumerate(terms))
    # Newton's method on the logs of t and its tail, which lie on nearly a straight line.
    t, step = z, 1.0
    while abs(step) > math.sqrt(_TOLERANCE):
        if t > 1e100:
            return math.inf
        shape = degrees / 2, 1 / 2, degrees / (degrees + t * t), t * t / (degrees + t * t)
        tail = _incomplete_beta(*shape)
        step = min(math.log(tail / risk) * tail / (2 * _beta_term(*shape)), 300)
        t *= math.exp(step)
    return t


def _beta_term(a: float, b: float, x: float, rest: float) -> float:
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    return math.exp(a * math.log(x) + b * math.log(rest) - log_beta)


def _incomplete_beta(a: float, b: float, x: float, rest: float) -> float:
    """The regularised function, by its series (DLMF 8.17.8). `rest` is 1 - x, with its digits."""
    if x <= 0 or rest <= 0:
        return float(x > 0)
    is_mirrored = x > (a + 1) / (a + b + 2)  # the terms fall quickly only below this
    if is_mirrored:
        a, b, x, rest = b, a, rest, x
    total, term, n = 1.0, 1.0, 0
    while term > _TOLERANCE * rest * total:
        term *= (a + b + n) / (a + 1 + n) * x
        total, n = total + term, n + 1
    value = total * _beta_term(a, b, x, rest) / a
    return 1 - value if is_mirrored else value
