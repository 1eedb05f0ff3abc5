"""The multinomial family, and the Bernoulli as its case of two cells."""

from functools import cache, cached_property

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from paperlib._numerics.arrays import Array, Tensor
from paperlib._numerics.formulas.boundary_symbol import BoundarySymbol
from paperlib._numerics.formulas.symbolic import Symbols, as_tensor
from paperlib._numerics.parameter_space import ParameterSpace
from paperlib._validation.data import parse_column, parse_count, require_entries
from paperlib.distributions.divergences import CellDivergence
from paperlib.distributions.exponential_family import ExponentialFamily
from paperlib.distributions.sampling_distributions import CellCounts
from paperlib.geometry.base import ContractionWeights
from paperlib.geometry.declared import EvaluatedFlatGeometry, FlatGeometry
from paperlib.geometry.numeric import NumericGeometry
from paperlib.geometry.symbolic import DualCoordinates, SymbolicGeometry
from paperlib.model import Model


class MultinomialGeometry(FlatGeometry):
    def __init__(self, coords: Symbols) -> None:
        # Not ExponentialGeometry's constructor: thousands of logarithms are built only on demand.
        domain = sp.Lt(sp.Add(*coords), 1, evaluate=False)
        SymbolicGeometry.__init__(self, ParameterSpace(coords, domain))
        self.mean, self.rest = as_tensor(coords), 1 - sp.Add(*coords)

    @cached_property
    def dual_coordinates(self) -> DualCoordinates:  # type: ignore[override]
        natural = as_tensor([sp.log(p) - sp.log(self.rest) for p in self.coords])
        return DualCoordinates(natural, self.mean, -sp.log(self.rest))

    def _fill_tensor(self, diagonal: Tensor, constant: sp.Expr, rank: int) -> Tensor:
        entries = np.full([len(diagonal)] * rank, constant, dtype=object)
        np.fill_diagonal(entries, diagonal + constant)
        return entries

    @cached_property
    def metric(self) -> Tensor:
        return self._fill_tensor(1 / self.mean, 1 / self.rest, rank=2)

    @cached_property
    def skewness(self) -> Tensor:
        return self._fill_tensor(self.mean**-2, -(self.rest**-2), rank=3)

    @cached_property
    def metric_derivative(self) -> Tensor:
        return self._fill_tensor(-(self.mean**-2), self.rest**-2, rank=3)

    @cached_property
    def inverse_metric(self) -> Tensor:
        inverse = np.outer(-self.mean, self.mean)
        np.fill_diagonal(inverse, self.mean * (1 - self.mean))
        return inverse

    @cached_property
    def skewness_trace(self) -> Tensor:  # type: ignore[override]
        return 1 / self.mean - 1 / self.rest

    def evaluate_at(self, points: Array) -> NumericGeometry:
        return _EvaluatedMultinomialGeometry(self, points)


class _EvaluatedMultinomialGeometry(EvaluatedFlatGeometry):
    """The contractions that a gain needs, in time linear in the number of cells."""

    def lower_index(self, vector: Array) -> Array:
        rest = 1 - self.points.sum(axis=-1, keepdims=True)
        return vector / self.points + vector.sum(axis=-1, keepdims=True) / rest

    def bound_squared_norm(self, lengths: Array) -> Array:
        return np.vecdot(lengths, self.lower_index(lengths))

    def compute_contraction(self, weights: ContractionWeights) -> Array:
        _, volume, skewness = (self.parse_constant(weight, "weight") for weight in weights)
        rest = 1 - self.points.sum(axis=-1, keepdims=True)
        return (skewness - volume / 2) * (1 / self.points - 1 / rest)


class Multinomial(ExponentialFamily):
    """One trial, observed as the label 0, ..., d of its cell."""

    sampling_distribution = CellCounts()
    confusable_names = ("p", "p0", "p1")
    cell_count: int
    divergence: CellDivergence

    def __init__(self, name: str, coords: Symbols) -> None:
        self.name, self.cell_count = name, len(coords) + 1
        self.geometry = geometry = MultinomialGeometry(coords)
        self.divergence = CellDivergence(self.cell_count)
        self.loss_coordinates = as_tensor([geometry.rest, *coords])

    def get_degenerate_values(self, point: Array, n: int, alpha: float) -> Array:
        return np.arange(float(self.cell_count * (alpha == 1)))

    def parse_observations(self, data: ArrayLike, name: str) -> Array:
        labels = parse_column(data, name)
        reason = f"not a cell label from 0 to {self.cell_count - 1}"
        reason += "; for the count in each cell, use counts=" * (name == "data")
        require_entries(np.isin(labels, np.arange(self.cell_count)), labels, name, reason)
        return labels

    def compute_mle(self, values: Array, counts: Array | None = None) -> Array:
        labels = values.astype(int) + self.cell_count * np.arange(len(values))[:, None]
        weights = None if counts is None else counts.ravel()
        flat = np.bincount(labels.ravel(), weights, self.cell_count * len(values))
        table = flat.reshape(-1, self.cell_count)
        return table[:, 1:] / table.sum(axis=1, keepdims=True)

    def draw_mles(self, rng: np.random.Generator, point: Array, n: int, size: int) -> Array:
        return rng.multinomial(n, [*point, 1 - point.sum()], size)[:, :-1] / n

    def draw_observations(
        self, rng: np.random.Generator, point: Array, shape: tuple[int, ...]
    ) -> Array:
        cumulative = np.cumsum(self.divergence.prepend_cell_zero(point), axis=-1)[..., :-1]
        if point.ndim == 1:
            return np.searchsorted(cumulative, rng.random(shape), side="right").astype(float)
        return (rng.random(shape)[..., None] >= cumulative).sum(axis=-1, dtype=float)


@cache
def bernoulli() -> Model:
    """Return the Bernoulli family. See :doc:`/book/06-binomial-multinomial`.

    Returns
    -------
    Model
        In the probability ``p`` of a success.
    """
    return Model(Multinomial("bernoulli", (BoundarySymbol("p", positive=True),)))


@cache
def multinomial(cells: int) -> Model:
    """Return the multinomial family. See :doc:`/book/06-binomial-multinomial`.

    Parameters
    ----------
    cells : int
        The number of cells, at least 2.

    Returns
    -------
    Model
        In ``(p1, ..., pd)``, with ``d = cells - 1``. Cell 0 has the rest of the probability.
    """
    cells = parse_count(cells, "cells", least=2)
    return Model(
        Multinomial(
            f"multinomial({cells})", sp.symbols(f"p1:{cells}", positive=True, cls=BoundarySymbol)
        )
    )
