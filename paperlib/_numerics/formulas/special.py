"""The NumPy and SciPy functions that compiled formulas call."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from scipy import special

from paperlib._numerics.arrays import Array

# B_2j/(2j)! for j = 1, 2, ...: the coefficients of the Euler-Maclaurin formula.
EULER_MACLAURIN = special.bernoulli(16)[2::2] / special.factorial(np.arange(2, 17, 2))


def _sum_power_tail(s: Any, start: Array) -> Array:
    """Return the sum of (1 + k/start)^-s over k >= 0, for a start of 10 or more."""
    r, series = 1 / (start * start), EULER_MACLAURIN[-1]
    for j in range(len(EULER_MACLAURIN) - 1, 0, -1):
        series = EULER_MACLAURIN[j - 1] + (s + 2 * j - 1) * (s + 2 * j) * r * series
    return start / (s - 1) + 0.5 + s / start * series


def _hurwitz(s: int, x: Array) -> Array:
    """zeta(s, x) for x > 0, by ten terms and the tail: twice as fast as SciPy."""
    terms = reduce(np.multiply, [1 / np.add.outer(np.arange(11.0), x)] * s)
    return terms[:-1].sum(axis=0) + terms[-1] * _sum_power_tail(s, x + 10)


def _polygamma(order: int, x: Array) -> Array:
    # SciPy's polygamma evaluates both of these branches on every call.
    if order == 0:
        return special.digamma(x)
    factor = (-1) ** (order + 1) * special.gamma(order + 1)
    if np.size(x) >= 200 and order <= 6 and np.all(x > 0):
        return factor * _hurwitz(order + 1, x)
    x = np.where(x > -1e3, x, np.nan)  # SciPy would take -x steps to reach a positive argument
    return factor * special.zeta(order + 1, x)


def _zeta(s: Array, shift: Array | float = 1.0, order: int = 0) -> Array:
    """A derivative in s of the sum of (k + shift)^-s over k >= 0, by Cauchy's formula."""
    if order == 0:
        return special.zeta(s, shift)
    s, shift = np.asarray(s)[..., None], np.asarray(shift)[..., None]
    radius = np.minimum((s - 1) / 4, 0.5)
    circle = np.exp(2j * np.pi * np.arange(32) / 32)
    z, end = s + radius * circle, shift + 40
    # Forty terms, then the tail. A term 1^-z is constant and would only add rounding.
    total = sum((shift + k != 1) * (shift + k) ** -z for k in range(40))
    total += end**-z * _sum_power_tail(z, end)
    return special.factorial(order) * np.mean(total / (radius * circle) ** order, axis=-1).real


def _ive(order: float, x: Array) -> Array:
    # The two special cases are many times faster, and are accurate beyond 1e9.
    if np.ndim(order) == 0 and order in (0, 1):
        return special.i1e(x) if order else special.i0e(x)
    return special.ive(order, x)


def _loggamma(x: Array) -> Array:
    """log(gamma(x)), which is complex between the poles: SciPy's gammaln would be real there."""
    values = special.gammaln(x)
    return np.where((x > 0) | np.isinf(values), values, np.nan) if np.any(x < 0) else values


_IN_NUMPY = """exp expm1 log log1p log2 log10 logaddexp sin cos tan sinh cosh tanh sign floor
    asin acos atan atan2 asinh acosh atanh conjugate"""
_IN_SCIPY = "gamma beta erf erfi erfinv erfcinv"
# The functions that agree with SymPy's of the same name, as tests/conformance checks. A name with
# an underscore is one that `stabilize` introduces.
NUMPY_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in _IN_NUMPY.split()},
    **{name: getattr(special, name) for name in _IN_SCIPY.split()},
    **{
        f"_{name}": getattr(np, name)
        for name in ["exp", "expm1", "log", "log1p", "logaddexp", "abs", "sign"]
    },
    **{
        f"_{name}": getattr(special, name)
        for name in ["gammasgn", "gammaln", "betaln", "xlogy", "kve", "erfc"]
    },
    **{"Abs": np.abs, "re": np.real, "im": np.imag, "ceiling": np.ceil, "Mod": np.mod},
    **{"besselj": special.jv, "bessely": special.yv, "besseli": special.iv, "besselk": special.kv},
    **{"Ei": special.expi, "Heaviside": np.heaviside, "polygamma": _polygamma},
    **{"_gammainc": special.gammainc, "_gammaincc": special.gammaincc, "_zeta": _zeta},
    **{"loggamma": _loggamma, "_ive": _ive, "_betainc": special.betainc},
    "sinc": lambda x: np.sinc(x / np.pi),
    "DiracDelta": lambda x, order=0: np.where(x == 0, np.nan, 0.0),  # the derivative of a step
    "_erfcx": lambda x: np.where(x > 0, special.erfcx(x), special.erfc(x)),
    "_max": lambda *terms: np.clip(reduce(np.maximum, terms), -1e300, 1e300),
}
# These return NaN at some arguments where SymPy's function, or the ratio of gammas, has a value.
PARTIAL_FUNCTIONS = {"_zeta", "_gammasgn", "_gammainc", "_gammaincc", "_betainc"}
