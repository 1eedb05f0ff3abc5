"""The log-probability of an interval, with its derivatives in the parameters."""

from itertools import chain
from math import factorial, prod
from typing import Any

import numpy as np

from paperlib._numerics.arrays import Array, Indices
from paperlib._numerics.integration.quadrature import exponentiate, integrate
from paperlib._numerics.integration.supports import ContinuousSupport
from paperlib.distributions.log_density.moments import list_partitions
from paperlib.distributions.log_density.peaks import find_peaks
from paperlib.distributions.log_density.protocol import VALUE, Derivatives, LogDensity


@np.errstate(all="ignore")
def compute_log_probability(
    log_density: LogDensity,
    derivatives: Derivatives,
    lower: Array | float,
    upper: Array | float,
    points: Array,
) -> list[Array]:
    """Return derivatives of log P(lower <= X <= upper); NaN where they cannot be computed.

    The limits broadcast with `points` (..., d), and may be infinite.
    """
    for tail, unbounded, limit in zip(
        log_density.log_tails, (lower, upper), (upper, lower), strict=False
    ):
        if np.isinf(unbounded).all():
            return tail.evaluate(derivatives, limit, points)
    *columns, lower, upper = np.broadcast_arrays(*np.moveaxis(points, -1, 0), lower, upper)
    points, limits = np.stack(columns, -1).reshape(lower.size, -1), np.stack([lower, upper])
    values = _integrate_log_probability(log_density, derivatives, limits.reshape(2, -1, 1), points)
    return [value.reshape(lower.shape) for value in values]


def _integrate_log_probability(
    log_density: LogDensity, derivatives: Derivatives, limits: Array, points: Array
) -> list[Any]:
    """Integrate derivatives of the density, and convert them as moments convert to cumulants."""
    support, rtol = log_density.support, log_density.structure.rtol
    assert isinstance(support, ContinuousSupport)
    keys = tuple(sorted({(), *chain(*chain(*map(list_partitions, derivatives)))}))
    centres, widths = find_peaks(log_density, points)
    layout = support.create_layout(centres, widths, limits)
    # Relative to its value at the centre, the density does not underflow far in a tail.
    (log_scale,) = log_density.evaluate_on_axis(VALUE, layout[1][:, :1], points[:, None])

    def integrand(u: Array, rows: Indices) -> Array:
        evaluated = log_density.evaluate_on_axis(keys, u, points[rows, None])
        factors = dict(zip(keys, evaluated, strict=True))
        density = exponentiate(support, factors[()] - log_scale[rows], u)
        sums = [sum(prod(factors[k] for k in p) for p in list_partitions(key)) for key in keys]
        return np.stack([density * total for total in sums], axis=1)

    result = integrate(support, integrand, layout, coarse_rtol=rtol / 50)
    integrals = np.where(result.error < rtol, result.value, np.nan).T
    ratios = dict(zip(keys, integrals / integrals[0], strict=True))
    return [
        sum(
            (-1) ** (len(p) - 1) * factorial(len(p) - 1) * prod(ratios[k] for k in p)
            for p in list_partitions(key)
        )
        if key
        else log_scale[:, 0] + np.log(integrals[0])
        for key in derivatives
    ]
