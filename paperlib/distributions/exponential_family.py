"""Full exponential families, in which the MLE is a sufficient statistic."""

from abc import ABC, abstractmethod

import numpy as np
import sympy as sp

from paperlib._numerics.arrays import Array
from paperlib._numerics.evaluation import evaluate
from paperlib._numerics.parameter_space import ParameterSpace
from paperlib.distributions.cumulant_divergence import CumulantDivergence
from paperlib.distributions.family import Family
from paperlib.geometry.declared import CumulantGeometry, ExponentialGeometry


def average_samples(entries: Array, counts: Array | None) -> Array:
    """Return the mean over each sample, which is the second axis, weighted by any `counts`."""
    if counts is None:
        return entries.mean(axis=1)
    return np.einsum("mk...,mk->m...", entries, counts / counts.sum(axis=1, keepdims=True))


class ExponentialFamily(Family, ABC):
    """The density exp{beta . s(x) - psi}. The defaults are for s(x) = x and coordinates E x."""

    geometry: ExponentialGeometry

    @abstractmethod
    def draw_observations(
        self, rng: np.random.Generator, point: Array, shape: tuple[int, ...]
    ) -> Array: ...

    @abstractmethod
    def draw_mles(self, rng: np.random.Generator, point: Array, n: int, size: int) -> Array:
        """Draw the MLEs of `size` samples of `n`."""

    def compute_mle(self, values: Array, counts: Array | None = None) -> Array:
        return average_samples(np.atleast_3d(values), counts)

    def compute_shrinkage_step(self, point: Array, target: Array, weight: float) -> Array:
        """Return the step from `point` to its average with `target` in expectation coordinates."""
        return weight * (target - point)


class MomentMatchingFamily(ExponentialFamily):
    """The MLE solves E s(x) = the sample mean of s(x), an equation that may have no root."""

    @abstractmethod
    def compute_statistic(self, observations: Array) -> Array:
        """Return s(x), along a new last axis."""

    @abstractmethod
    def from_mean(self, mean: Array) -> Array:
        """Return the points at which E s(x) is `mean`; NaN where there is none."""

    def compute_mle(self, values: Array, counts: Array | None = None) -> Array:
        return self.from_mean(average_samples(self.compute_statistic(values), counts))

    def compute_shrinkage_step(self, point: Array, target: Array, weight: float) -> Array:
        formulas = self.geometry.dual_coordinates.mean
        start, end = (evaluate(formulas, self.coords, p) for p in (point, target))
        return self.from_mean(start + weight * (end - start)) - point


class CumulantFamily(Family):
    """A family known only by its cumulant function: it has a geometry and a divergence."""

    def __init__(self, psi: sp.Expr, space: ParameterSpace) -> None:
        self.name = f"with the cumulant function {psi}"
        self.geometry = CumulantGeometry(space, psi)
        self.divergence = CumulantDivergence(self.geometry)
