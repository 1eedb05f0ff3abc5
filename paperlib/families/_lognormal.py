"""The lognormal family: the normal family, observed through an exponential."""

from functools import cache

import numpy as np
import sympy as sp

from paperlib._numerics.arrays import Array
from paperlib.distributions.log_density import SymbolicLogDensity
from paperlib.families._normal import Normal, x
from paperlib.model import Model


class Lognormal(Normal):
    name = "lognormal"
    log_density = SymbolicLogDensity(
        Normal.log_density.expression.subs(x, sp.log(x)) - sp.log(x),
        x,
        Normal.geometry.coords,
        sp.Interval.open(0, sp.oo),
        tails=tuple(tail.subs(x, sp.log(x)) for tail in Normal.log_density.tails),
    )

    def compute_mle(self, values: Array, counts: Array | None = None) -> Array:
        return super().compute_mle(np.log(values), counts)

    def draw_observations(
        self, rng: np.random.Generator, point: Array, shape: tuple[int, ...]
    ) -> Array:
        return np.exp(super().draw_observations(rng, point, shape))

    def get_degenerate_values(self, point: Array, n: int, alpha: float) -> Array:
        return np.exp(super().get_degenerate_values(point, n, alpha))


@cache
def lognormal() -> Model:
    r"""Return the family in which :math:`\log x` is :math:`N(\mu, \sigma^2)`.

    Returns
    -------
    Model
        In the coordinates ``(mu, sigma)``. Its geometry and its risks are the normal family's.
    """
    return Model(Lognormal())
