"""The Poisson family."""

from functools import cache

import numpy as np
import sympy as sp

from paperlib._numerics.arrays import Array
from paperlib._numerics.formulas.boundary_symbol import BoundarySymbol
from paperlib._numerics.parameter_space import ParameterSpace
from paperlib.distributions.divergences import ONE_CELL, JensenDivergence
from paperlib.distributions.exponential_family import ExponentialFamily
from paperlib.distributions.log_density import SymbolicLogDensity
from paperlib.distributions.sampling_distributions import PoissonCount
from paperlib.exceptions import UnsupportedError
from paperlib.geometry.declared import ExponentialGeometry
from paperlib.model import Model

x, eta = sp.Symbol("x", real=True), BoundarySymbol("mean", positive=True)


class Poisson(ExponentialFamily):
    name = "poisson"
    sampling_distribution = PoissonCount()
    confusable_names = ("eta", "lambda", "lamda", "lam", "mu")
    log_density = SymbolicLogDensity(
        x * sp.log(eta) - eta - sp.loggamma(x + 1), x, (eta,), sp.Naturals0
    )
    geometry = ExponentialGeometry(
        ParameterSpace((eta,)), natural=[sp.log(eta)], mean=[eta], cumulant=eta
    )
    divergence = JensenDivergence(ONE_CELL.compute, ONE_CELL.compute_change)

    def get_degenerate_values(self, point: Array, n: int, alpha: float) -> Array:
        return np.zeros(int(alpha == 1))

    def draw_mles(self, rng: np.random.Generator, point: Array, n: int, size: int) -> Array:
        return self.draw_observations(rng, n * point, (size, 1)) / n

    def draw_observations(
        self, rng: np.random.Generator, point: Array, shape: tuple[int, ...]
    ) -> Array:
        if (largest := point.max()) > 1e18:
            raise UnsupportedError(
                f"cannot draw a Poisson count with mean {largest:.3g}: the limit is 1e+18, "
                "for `at` and for its product with `n`. `gain` gives the large-sample result"
            )
        return rng.poisson(point[..., 0], shape).astype(float)


@cache
def poisson() -> Model:
    """Return the Poisson family. See :doc:`/book/07-exponential-poisson`.

    Returns
    -------
    Model
        In the coordinate ``mean``.
    """
    return Model(Poisson())
