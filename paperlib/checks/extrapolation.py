"""From values at a few sample sizes to their limit, and to the rate at which they shrink."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from paperlib._numerics.arrays import Array


@dataclass(frozen=True)
class Extrapolation:
    """What `extrapolate` returns.

    Parameters
    ----------
    value
        The limit.
    error, fit_p_value
        Its standard error and the p-value of the fit, if the values were simulated.
    """

    value: float
    error: float = 0
    fit_p_value: float = 1

    def __float__(self) -> float:
        return self.value

    def __str__(self) -> str:
        if not self.error > 0:
            return f"{self.value:.6g}"
        decimals = max(0, -int(np.floor(np.log10(self.error))))
        return f"{round(self.value, decimals) + 0.0:.{decimals}f} ± {self.error:.{decimals}f}"


def _validate_series(ns: ArrayLike, values: ArrayLike, min_count: int) -> tuple[Array, Array]:
    ns, values = np.asarray(ns, float), np.asarray(values, float)
    if ns.ndim != 1 or ns.shape != values.shape or len(ns) < min_count or (np.diff(ns) <= 0).any():
        raise ValueError(
            f"`ns` must be {min_count} or more increasing sample sizes, with one value for each; "
            f"got ns={ns.tolist()} and values of shape {values.shape}"
        )
    return ns, values


def extrapolate(
    ns: ArrayLike, values: ArrayLike, errors: ArrayLike | None = None, degree: int = 1
) -> Extrapolation:
    """Return the value at 1/n = 0 of a polynomial in 1/n.

    Parameters
    ----------
    ns, values
        Increasing sample sizes, and the value at each. The polynomial passes through them all.
    errors
        The standard errors of independent simulations. With them it is fitted instead, by weighted
        least squares.
    degree
        The degree of a fitted polynomial.

    Returns
    -------
    Extrapolation
        The limit, with its standard error.

    Examples
    --------
    >>> from paperlib import checks
    >>> print(checks.extrapolate([1, 2, 4], [6, 3.5, 2.625]))
    2
    """
    ns, values = _validate_series(ns, values, min_count=3 if errors is None else degree + 2)
    if errors is None:
        return Extrapolation(float(np.linalg.solve(np.vander(ns[0] / ns), values)[-1]))
    errors = _validate_series(ns, errors, min_count=degree + 2)[1]
    coefficients, covariance = np.polyfit(ns[0] / ns, values, degree, w=1 / errors, cov="unscaled")
    chi_square = np.sum(((np.polyval(coefficients, ns[0] / ns) - values) / errors) ** 2)
    p_value = special.chdtrc(len(ns) - degree - 1, chi_square)
    return Extrapolation(float(coefficients[-1]), float(covariance[-1, -1] ** 0.5), float(p_value))


@np.errstate(all="ignore")
def estimate_decay_rate(ns: ArrayLike, remainders: ArrayLike) -> float:
    """Return r such that the remainders are closest to a multiple of n^-r; NaN if one is 0."""
    ns, remainders = _validate_series(ns, remainders, min_count=2)
    x, y = np.log(ns) - np.log(ns).mean(), np.log(abs(remainders))
    return float(-x @ (y - y.mean()) / (x @ x))
