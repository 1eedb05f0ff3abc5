"""An estimand's values at estimates, including those on the boundary or at infinity."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import sympy as sp

from paperlib._numerics.arrays import Array, Tensor
from paperlib._numerics.evaluation import evaluate
from paperlib._numerics.formulas.symbolic import (
    Symbols,
    as_tensor,
    differentiate_tensor,
    invert_symbolic,
)
from paperlib._numerics.precision.differences import refine_difference
from paperlib.fitting.result import FitResult, FitStatus
from paperlib.geometry.charts import ReparametrizedChart
from paperlib.model import Model

BOUNDARY_DISTANCES = np.array([1e-4, 1e-7, 1e-10])  # as fractions of the distance from the truth
MIN_PATH_FRACTION = 0.6


def get_mle_path(fit: FitResult) -> Array:
    """Return three points that tend to each MLE: copies of it, unless it is only a limit."""
    earlier = np.nan if fit.barrier_path is None else fit.barrier_path[:2]
    earlier = np.where((fit.status == FitStatus.LIMIT)[:, None], earlier, [fit.points] * 2)
    return np.stack([*earlier, fit.points])


def _extrapolate_limit(values: Array, true_value: Array) -> Array:
    """Return the last of three values on a path if they converge, and ±inf if they diverge."""
    first, second, last = values
    tolerance = 1e-4 * abs(last - true_value) + 1e-12 * abs(true_value)
    diverges = abs(last - second) > 0.5 * abs(second - first) + tolerance
    return np.where(
        diverges, np.copysign(np.inf, last - second), np.where(np.isnan(second), np.nan, last)
    )


@dataclass(frozen=True)
class Estimand:
    """An expression in the model's chart, evaluated at points in the family's own coordinates."""

    model: Model
    expression: sp.Expr

    @property
    def coords(self) -> Symbols:
        return self.model.coords

    @cached_property
    def _gradient(self) -> Tensor:
        """The derivatives in the family's coordinates, as formulas in the chart's."""
        gradient = differentiate_tensor(self.expression, self.coords)
        if not isinstance(chart := self.model.chart, ReparametrizedChart):
            return gradient
        return gradient @ invert_symbolic(chart.geometry.jacobian, "the Jacobian of the chart")

    def evaluate(self, points: Array, formulas: Tensor | None = None) -> Array:
        formulas = as_tensor(self.expression) if formulas is None else formulas
        return evaluate(formulas, self.coords, self.model.chart.from_family(points), "estimand")

    def _evaluate_with_limits(self, points: Array, truth: Array, mle_path: Array | None) -> Array:
        """Return the values, and on the boundary their limits: NaN if the direction matters."""
        values = np.array(self.evaluate(points))
        is_inside = self.model.family.space.contains(points)
        if (
            mle_path is not None
            and (rows := is_inside & (mle_path[0] != mle_path[2]).any(axis=-1)).any()
        ):
            values[rows] = self._evaluate_along_paths(points[rows], mle_path[:, rows], truth)
        if not (rows := ~is_inside).any():
            return values
        ends = points[rows]
        start = truth.reshape(-1, len(self.coords))[0]
        starts = np.array([start, start * np.linspace(0.97, 0.9, len(start))])
        paths = ends + BOUNDARY_DISTANCES[:, None, None, None] * (starts[:, None] - ends)
        true_value = self.evaluate(start)
        limit, other = _extrapolate_limit(self.evaluate(paths), true_value)
        tolerance = 1e-4 * np.nan_to_num(abs(limit - true_value), posinf=0) + 1e-9 * abs(true_value)
        limit = np.where(abs(values[rows] - limit) <= tolerance, values[rows], limit)
        values[rows] = np.where((abs(limit - other) > 2 * tolerance), np.nan, limit)
        return values

    def _evaluate_along_paths(self, points: Array, mle_path: Array, truth: Array) -> Array:
        """Return the limits at estimates from samples whose MLE is only the limit of `mle_path`.

        A coordinate follows that path if it is most of the way from the truth to the path's end,
        as after a correction of an infinite size. Firth's estimate under separation is not.
        """
        family, mle = self.model.family, mle_path[-1]
        is_signed = family.space.signs != 0
        # Coefficients diverge together, so they share the fraction along the path's direction.
        covector = (
            (mle - mle_path[0]) * ~is_signed * np.diag(family.geometry.evaluate_at(truth).metric)
        )
        shared = np.vecdot(covector, points - truth) / np.vecdot(covector, mle - truth)
        fraction = np.where(
            is_signed, np.log(points / truth) / np.log(mle / truth), shared[:, None]
        )
        path = np.where(is_signed, points * (mle_path / mle), points + (mle_path - mle))
        path = np.where((fraction > MIN_PATH_FRACTION) | (points == mle), path, points)
        return _extrapolate_limit(self.evaluate(path), self.evaluate(truth))

    def compute_errors(
        self, mle: Array, truth: Array, offset: Array, step: Array, mle_path: Array | None
    ) -> Array:
        """Return the errors of the MLE and of the estimate, and the second less the first."""
        # A multinomial's points may begin with the redundant cell 0.
        mle, truth, offset, step = (x[..., -len(self.coords) :] for x in (mle, truth, offset, step))
        true_value = self.evaluate(truth)
        mle_value, value = (
            self._evaluate_with_limits(x, truth, mle_path) for x in (mle, mle + step)
        )
        differences = [
            self._refine_difference(mle_value - true_value, truth, offset),
            self._refine_difference(value - true_value, truth, offset + step),
            self._refine_difference(value - mle_value, mle, step),
        ]
        return np.array(np.broadcast_arrays(*differences))

    def _refine_difference(self, difference: Array, start: Array, step: Array) -> Array:
        origin = self.evaluate(start)[..., None]
        jacobian = partial(self.evaluate, formulas=self._gradient[None])
        return refine_difference(difference[..., None], origin, jacobian, start, step)[..., 0]
