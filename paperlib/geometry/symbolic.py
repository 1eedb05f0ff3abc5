"""The tensors as SymPy formulas, and the evaluation of those formulas at points."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import sympy as sp

from paperlib._numerics.arrays import Array, ExpressionLike, Tensor
from paperlib._numerics.evaluation import evaluate
from paperlib._numerics.formulas.simplification import tidy
from paperlib._numerics.formulas.symbolic import (
    as_tensor,
    differentiate,
    differentiate_tensor,
    invert_symbolic,
    map_entries,
    parse_expression,
)
from paperlib._numerics.precision.cancellation import evaluate_with_mpmath_fallback
from paperlib._numerics.precision.inversion import SINGULAR_INFLATION, invert_information
from paperlib.geometry.base import ContractionWeights, Geometry, sum_last_axis
from paperlib.geometry.numeric import Functional, ModelGeometry, NumericGeometry

MAX_SIMPLIFIED_COORDS = 40  # with more coordinates, simplification takes over a second


class DualCoordinates(NamedTuple):
    """beta, eta = E s(x) and psi of the density exp{beta . s(x) - psi}, as formulas."""

    natural: Tensor
    mean: Tensor
    cumulant: sp.Expr


class SymbolicGeometry(Geometry, ModelGeometry):
    """A subclass defines `metric` and `skewness`. Each formula is built on first use."""

    check_cancellation = False  # true for a user's formulas, whose terms may cancel

    @cached_property
    def dual_coordinates(self) -> DualCoordinates | None:
        """None unless the family is a full exponential family."""
        return None

    @cached_property
    def inverse_metric(self) -> Tensor:
        return invert_symbolic(self.metric, "the Fisher information", self.coords)

    @cached_property
    def metric_derivative(self) -> Tensor:
        return differentiate_tensor(self.metric, self.coords)

    def evaluate(self, formulas: Tensor, name: str) -> Tensor:
        return formulas

    def parse_constant(self, value: ExpressionLike, name: str) -> sp.Expr:
        return parse_expression(value, (), name)

    def to_result(self, entries: Tensor) -> sp.Basic:
        entries = map_entries(tidy, as_tensor(entries))
        if entries.ndim == 0:
            return entries.item()
        return (sp.ImmutableMatrix if entries.ndim <= 2 else sp.Array)(entries.tolist())

    def contract(self, entries: Tensor, subscripts: str = "ijk") -> Tensor:
        return map_entries(tidy, super().contract(entries, subscripts))

    def raise_index(self, covector: Tensor) -> Tensor:
        return map_entries(tidy, super().raise_index(covector))

    def compute_natural_gradient_trace(self, u: sp.Expr, weights: ContractionWeights) -> sp.Expr:
        h = self.raise_index(self.compute_covector(u, weights))
        return sp.Add(*map(differentiate, h, self.coords, strict=True))

    def validate(self) -> None:
        """Raise if the formulas describe no distribution. It runs before a symbolic result."""

    def evaluate_at(self, points: Array) -> NumericGeometry:
        return EvaluatedGeometry(self, points)

    def evaluate_simplified(self, functional: Functional, points: Array) -> Array:
        if len(self.coords) > MAX_SIMPLIFIED_COORDS:
            return np.full(len(points), np.nan)
        formula = as_tensor(self.to_result(functional(self)))
        return evaluate_with_mpmath_fallback(formula, self.coords, points)


class EvaluatedGeometry(NumericGeometry):
    """The formulas of `source`, evaluated at points."""

    def __init__(self, source: SymbolicGeometry, points: Array) -> None:
        super().__init__(source.space, points)
        self.source = source

    def evaluate_tensor(self, formulas: Tensor, name: str) -> Array:
        """Evaluate a tensor of the model. A built-in family's formulas do not cancel."""
        if self.source.check_cancellation:
            return self.evaluate(formulas, name)
        return self.require_finite(evaluate(formulas, self.coords, self.points, name), name)

    @cached_property
    def metric(self) -> Array:
        metric = self.evaluate_tensor(self.source.metric, "the Fisher information")
        if self.source.check_cancellation:
            invert_information(metric, self.points, self.coords, SINGULAR_INFLATION)
        return metric

    @cached_property
    def inverse_metric(self) -> Array:
        max_inflation = self.source.max_variance_inflation
        return invert_information(self.metric, self.points, self.coords, max_inflation)

    @cached_property
    def metric_derivative(self) -> Array:
        return self.evaluate_tensor(self.source.metric_derivative, "the derivative of the metric")

    @cached_property
    def skewness(self) -> Array:
        return self.evaluate_tensor(self.source.skewness, "the skewness")

    def compute_contraction_trace(self, weights: ContractionWeights) -> Array | float:
        # The inverse enters three times, so it must be more accurate than a gain needs.
        max_inflation = self.source.max_variance_inflation / 10
        inverse = invert_information(self.metric, self.points, self.coords, max_inflation)
        inverse_derivative = -np.einsum(
            "...ja,...abl,...bk->...jkl", inverse, self.metric_derivative, inverse
        )
        trace = 0.0
        for weight, name, axes in self.list_terms(weights):
            formulas = differentiate_tensor(getattr(self.source, name), self.coords)
            derivative = self.evaluate_tensor(formulas, name)
            jacobian = np.einsum(f"...{axes}l,...jk->...il", derivative, inverse)
            jacobian += np.einsum(
                f"...{axes},...jkl->...il", getattr(self, name), inverse_derivative
            )
            trace += weight * sum_last_axis(sum_last_axis(inverse * jacobian))
        return trace
