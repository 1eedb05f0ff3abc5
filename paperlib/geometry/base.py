"""A model's tensors and their contractions, written once for formulas and for numbers."""

from abc import ABC, abstractmethod
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from paperlib._numerics.arrays import Array, ExpressionLike, Tensor
from paperlib._numerics.formulas.symbolic import differentiate_tensor
from paperlib._numerics.parameter_space import ParameterSpace

_differentiate = lru_cache(maxsize=64)(differentiate_tensor)


class ContractionWeights(NamedTuple):
    """Weights on the three covectors that contraction with g^jk makes of a model's tensors."""

    bias: ExpressionLike = 0  # Gamma^(m)_jk,i / 2; with i raised, -n times the bias of the MLE
    volume: ExpressionLike = 0  # d_i g_jk / 2, which gives the derivative of log sqrt(det g)
    skewness: ExpressionLike = 0  # T_ijk, which gives t_i


class Geometry(ABC):
    """The tensors in one chart: formulas, or numbers with the axes of a batch of points first."""

    def __init__(self, space: ParameterSpace, points: Array | None = None) -> None:
        self.space, self.coords, self.points = space, space.coords, points

    @cached_property
    @abstractmethod
    def metric(self) -> Tensor: ...

    @cached_property
    @abstractmethod
    def inverse_metric(self) -> Tensor: ...

    @cached_property
    @abstractmethod
    def metric_derivative(self) -> Tensor:
        """[i, j, k] is the derivative of g_ij in the k-th coordinate."""

    @cached_property
    @abstractmethod
    def skewness(self) -> Tensor: ...

    @abstractmethod
    def evaluate(self, formulas: Tensor, name: str) -> Tensor:
        """Return `formulas` as a tensor of this geometry. Errors call it `name`."""

    @abstractmethod
    def parse_constant(self, value: ExpressionLike, name: str) -> sp.Expr | float: ...

    @abstractmethod
    def to_result(self, entries: Tensor) -> Any:
        """Convert a tensor to the public type: a tidy formula, a float or an array."""

    @abstractmethod
    def compute_natural_gradient_trace(self, u: sp.Expr, weights: ContractionWeights) -> Tensor:
        """Return d_i h^i for h = raise_index(compute_covector(u, weights))."""

    def list_terms(self, weights: ContractionWeights) -> list[tuple[sp.Expr | float, str, str]]:
        """Return (weight, tensor name, subscripts) for each term to contract over j and k."""
        bias, volume, skewness = (self.parse_constant(weight, "weight") for weight in weights)
        terms = [
            (bias / 2, "metric_derivative", "ijk"),
            ((volume - bias / 2) / 2, "metric_derivative", "jki"),
            (skewness + bias / 4, "skewness", "ijk"),
        ]
        return [term for term in terms if term[0] != 0]

    def contract(self, entries: Tensor, subscripts: str = "ijk") -> Tensor:
        """Contract the indices j and k with the inverse metric, and keep i."""
        return np.einsum(f"...{subscripts},...jk->...i", entries, self.inverse_metric)

    def compute_contraction(self, weights: ContractionWeights) -> Any:
        return sum(
            self.contract(getattr(self, name), subscripts) * weight
            for weight, name, subscripts in self.list_terms(weights)
        )

    def compute_covector(self, u: sp.Expr, weights: ContractionWeights) -> Tensor:
        return self.evaluate_derivatives(u, 1) + self.compute_contraction(weights)

    def evaluate_derivatives(self, u: sp.Expr, order: int) -> Tensor:
        if u == 0:  # as for a named correction, which then compiles nothing
            return np.zeros([len(self.coords)] * order, int)
        return self.evaluate(_differentiate(u, *[self.coords] * order), "a derivative of u")

    def raise_index(self, covector: Tensor) -> Tensor:
        return sum_last_axis(self.inverse_metric * covector[..., None, :])

    def lower_index(self, vector: Tensor) -> Tensor:
        return sum_last_axis(self.metric * vector[..., None, :])


def sum_last_axis(entries: Tensor) -> Any:
    """Sum over the last axis. Adding formulas one at a time would take quadratic time."""
    if entries.dtype != object:
        return np.einsum("...i->...", entries)
    totals = [sp.Add(*row) for row in entries.reshape(-1, entries.shape[-1])]
    return np.array(totals, dtype=object).reshape(entries.shape[:-1])[()]
