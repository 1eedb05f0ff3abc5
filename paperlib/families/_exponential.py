"""The exponential distributions."""

from functools import cache

import numpy as np
import sympy as sp

from paperlib._numerics.arrays import Array
from paperlib._numerics.formulas.boundary_symbol import BoundarySymbol
from paperlib._numerics.parameter_space import ParameterSpace
from paperlib.distributions.divergences import (
    JensenDivergence,
    get_exponents,
    log_ratio,
    scale_change,
    scale_jensen,
)
from paperlib.distributions.exponential_family import ExponentialFamily
from paperlib.distributions.log_density import SymbolicLogDensity
from paperlib.distributions.sampling_distributions import ExponentialMean
from paperlib.geometry.declared import ExponentialGeometry
from paperlib.model import Model

x, eta = sp.Symbol("x", real=True), BoundarySymbol("mean", positive=True)


def _compute_jensen(estimate: Array, truth: Array, offset: Array, alpha: float) -> Array:
    return scale_jensen(log_ratio(estimate, truth, offset), *get_exponents(alpha))[..., 0]


def _compute_jensen_change(
    start: Array, truth: Array, offset: Array, step: Array, alpha: float
) -> Array:
    ratio = log_ratio(start, truth, offset)
    return scale_change(ratio, log_ratio(start + step, start, step), alpha)[..., 0]


class Exponential(ExponentialFamily):
    name = "exponential"
    sampling_distribution = ExponentialMean()
    confusable_names = ("eta", "mu", "rate")
    log_density = SymbolicLogDensity(
        -sp.log(eta) - x / eta,
        x,
        (eta,),
        sp.Interval(0, sp.oo),
        tails=(1 - sp.exp(-x / eta), sp.exp(-x / eta)),
    )
    geometry = ExponentialGeometry(
        ParameterSpace((eta,)), natural=[-1 / eta], mean=[eta], cumulant=sp.log(eta)
    )
    divergence = JensenDivergence(_compute_jensen, _compute_jensen_change)

    def get_degenerate_values(self, point: Array, n: int, alpha: float) -> Array:
        return np.zeros(int(alpha == 1 and n == 1))

    def draw_mles(self, rng: np.random.Generator, point: Array, n: int, size: int) -> Array:
        return rng.gamma(n, point / n, (size, 1))

    def draw_observations(
        self, rng: np.random.Generator, point: Array, shape: tuple[int, ...]
    ) -> Array:
        return rng.exponential(point[..., 0], shape)


@cache
def exponential() -> Model:
    r"""Return the exponential distributions. See :doc:`/book/07-exponential-poisson`.

    Returns
    -------
    Model
        In the coordinate ``mean``. The paper's :math:`\eta` is minus the mean.
    """
    return Model(Exponential())
