"""The tensors at a batch of points, and the interface of a geometry that can be evaluated."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
import sympy as sp

from paperlib._numerics.arrays import Array, ExpressionLike, Tensor
from paperlib._numerics.formulas.symbolic import parse_expression
from paperlib._numerics.parameter_space import ParameterSpace
from paperlib._numerics.precision.cancellation import evaluate_with_mpmath_fallback
from paperlib._numerics.precision.inversion import MAX_INFLATION_EXACT
from paperlib.exceptions import InvalidArgumentError, NumericalError
from paperlib.geometry.base import ContractionWeights, Geometry, sum_last_axis

type Functional = Callable[[Geometry], Tensor]  # one computation, symbolic or numeric


class NumericGeometry(Geometry):
    """The tensors at `points`, of shape (..., d). The metric is inverted numerically."""

    points: Array

    def evaluate(self, formulas: Tensor, name: str) -> Array:
        values = evaluate_with_mpmath_fallback(formulas, self.coords, self.points, name)
        return self.require_finite(values, name)

    def bound_squared_norm(self, lengths: Array) -> Array:
        return np.einsum("...i,...ij,...j->...", lengths, abs(self.metric), lengths)

    def require_finite(self, values: Array, name: str) -> Array:
        if not (is_finite := np.isfinite(values)).all():
            point = self.points[tuple(np.argwhere(~is_finite)[0][: self.points.ndim - 1])]
            location = self.space.describe(point)
            raise NumericalError(f"{name} is not a finite real number at {location}")
        return values

    def parse_constant(self, value: ExpressionLike, name: str) -> float:
        constant = parse_expression(value, (), name)
        if not (constant.is_number and constant.is_real):
            raise InvalidArgumentError(
                f"{name} must be a real number when `at` is given, not {value!r}"
            )
        return float(constant)

    def to_result(self, entries: Tensor) -> Array | float:
        values = self.require_finite(np.asarray(entries) + 0.0, "the result")
        return values if values.ndim else float(values)

    def compute_natural_gradient_trace(self, u: sp.Expr, weights: ContractionWeights) -> Array:
        # With h = g^-1 k, this is g^il d_l k_i, less a term from the derivative of g^-1.
        hessian = self.inverse_metric * self.evaluate_derivatives(u, 2)
        h = self.raise_index(self.compute_covector(u, weights))
        metric_term = h * self.compute_contraction(ContractionWeights(2, 1, -0.5))
        total = sum_last_axis(sum_last_axis(hessian)) + self.compute_contraction_trace(weights)
        return total - sum_last_axis(metric_term)

    @abstractmethod
    def compute_contraction_trace(self, weights: ContractionWeights) -> Array | float:
        """Return g^il d_l k_i for the covector k = compute_contraction(weights)."""


class ModelGeometry(ABC):
    """The geometry of a model in one chart, over its whole parameter space."""

    space: ParameterSpace
    zero_rtol = 1e-10  # a sum of tensors that is this small, relative to its terms, counts as 0
    max_variance_inflation = MAX_INFLATION_EXACT
    is_flat = False  # the chart is the expectation coordinates of an exponential family

    @abstractmethod
    def evaluate_at(self, points: Array) -> NumericGeometry:
        """Return the tensors at interior `points`, of shape (..., d)."""

    @abstractmethod
    def evaluate_simplified(self, functional: Functional, points: Array) -> Array:
        """Re-evaluate a scalar whose terms cancelled in floating point; NaN where that fails."""
