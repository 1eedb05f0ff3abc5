"""The normal family in d dimensions, with unit covariance."""

from functools import cache, cached_property

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from paperlib._numerics.arrays import Array, Tensor
from paperlib._numerics.formulas.symbolic import Symbols, as_tensor
from paperlib._numerics.parameter_space import ParameterSpace
from paperlib._validation.data import parse_count, parse_vectors
from paperlib.distributions.divergences import JensenDivergence
from paperlib.distributions.exponential_family import ExponentialFamily
from paperlib.distributions.log_density import SymbolicLogDensity
from paperlib.distributions.sampling_distributions import NormalMeans
from paperlib.geometry.declared import FlatGeometry
from paperlib.model import Model

x = sp.Symbol("x", real=True)


class EuclideanGeometry(FlatGeometry):
    def __init__(self, coords: Symbols) -> None:
        cumulant = sp.Add(*(coord**2 for coord in coords)) / 2
        super().__init__(ParameterSpace(coords), coords, coords, cumulant)
        self.skewness_trace = as_tensor([0] * len(coords))

    @cached_property
    def metric(self) -> Tensor:
        return as_tensor(np.eye(len(self.coords), dtype=int))

    @cached_property
    def inverse_metric(self) -> Tensor:
        return self.metric


def _compute_jensen(estimate: Array, truth: Array, offset: Array, alpha: float) -> Array:
    return np.einsum("...i,...i->...", offset, offset) / 2


def _compute_jensen_change(
    start: Array, truth: Array, offset: Array, step: Array, alpha: float
) -> Array:
    return np.einsum("...i,...i->...", step, offset + step / 2)


class NormalMean(ExponentialFamily):
    confusable_names = ("theta",)
    divergence = JensenDivergence(_compute_jensen, _compute_jensen_change)

    def __init__(self, d: int) -> None:
        self.name, self.sampling_distribution = f"normal_mean({d})", NormalMeans(d)
        self.geometry = EuclideanGeometry(sp.symbols(f"theta1:{d + 1}", real=True))
        if d == 1:
            expression = -(sp.log(2 * sp.pi) + (x - self.coords[0]) ** 2) / 2
            self.log_density = SymbolicLogDensity(expression, x, self.coords, sp.Reals)

    def parse_observations(self, data: ArrayLike, name: str) -> Array:
        return parse_vectors(data, [coord.name for coord in self.coords])

    def draw_mles(self, rng: np.random.Generator, point: Array, n: int, size: int) -> Array:
        return rng.normal(point, 1 / np.sqrt(n), (size, len(point)))

    def draw_observations(
        self, rng: np.random.Generator, point: Array, shape: tuple[int, ...]
    ) -> Array:
        return rng.normal(point, size=(*shape, point.shape[-1]))


@cache
def normal_mean(d: int) -> Model:
    r"""Return :math:`N(\theta, I_d)`. See :doc:`/book/04-james-stein`.

    Parameters
    ----------
    d : int
        The number of means.

    Returns
    -------
    Model
        In the coordinates ``(theta1, ..., thetad)``.
    """
    return Model(NormalMean(parse_count(d, "d")))
