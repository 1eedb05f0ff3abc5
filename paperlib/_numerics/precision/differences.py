"""The change of a function over a short step, with the digits that a subtraction loses."""

from collections.abc import Callable

import numpy as np

from paperlib._numerics.arrays import Array

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(4)


@np.errstate(all="ignore")
def refine_difference(
    difference: Array, origin: Array, jacobian: Callable[[Array], Array], start: Array, step: Array
) -> Array:
    """Return the Jacobian's integral along `step`, where it equals `difference` to its rounding.

    `difference` and `origin`, the function's value at `start`, have the outputs on their last axis.
    """
    mean_jacobian = sum(
        weight / 2 * jacobian(start + (1 + node) / 2 * step)
        for node, weight in zip(_NODES, _WEIGHTS, strict=True)
    )
    integral = np.einsum("...ai,...i->...a", mean_jacobian, step)
    sizes = abs(origin) + np.einsum("...ai,...i->...a", np.abs(mean_jacobian), abs(start))
    agrees = abs(integral - difference) <= 16 * np.finfo(float).eps * sizes
    return np.where(agrees & np.isfinite(integral), integral, difference)
