"""A model's coordinates, with the maps to and from its family's own."""

from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
import sympy as sp

from paperlib._numerics.arrays import Array, Tensor
from paperlib._numerics.evaluation import evaluate
from paperlib._numerics.formulas.numeric import vectorize
from paperlib._numerics.formulas.symbolic import (
    Symbols,
    as_real,
    as_tensor,
    differentiate_tensor,
    map_entries,
    match_names,
    substitute,
)
from paperlib._numerics.parameter_space import ROUNDING, ParameterSpace
from paperlib._numerics.precision.differences import refine_difference
from paperlib.exceptions import InvalidArgumentError, UnsupportedError
from paperlib.geometry.numeric import ModelGeometry
from paperlib.geometry.pullback import PulledBackGeometry


def mask_infeasible_steps(space: ParameterSpace, start: Array, step: Array) -> Array:
    """Return `step`, or NaN where it leaves `space`. It may end on the boundary."""
    step = np.where(abs(start + step) <= 4 * ROUNDING * abs(start), -start, step)
    return np.where(space.contains(start + step, boundary=True)[..., None], step, np.nan)


@dataclass(frozen=True)
class Chart:
    """The family's own coordinates, in which every map is the identity."""

    space: ParameterSpace
    geometry: ModelGeometry = field(compare=False)

    @property
    def coords(self) -> Symbols:
        return self.space.coords

    def substitute(self, formula: sp.Expr) -> sp.Expr:
        """Rewrite a formula from the family's coordinates into these, without simplifying it."""
        return formula

    def to_family(self, points: Array) -> Array:
        return points

    def from_family(self, points: Array) -> Array:
        """Return these coordinates; NaN for a point that has none, such as p = 0 in the logit."""
        return points

    def vector_to_family(self, vector: Tensor) -> Tensor:
        return vector

    def step_to_family(self, start: Array, step: Array, origin: Array) -> Array:
        """Return the family's step from `origin`, which is `start` here; NaN if infeasible."""
        return mask_infeasible_steps(self.space, start, step)

    def to_loss_coordinates(self, points: Array) -> Array:
        """Return `points` in the form that gives the family's divergence most digits."""
        return points

    def compute_loss_offset(self, estimate: Array, truth: Array) -> Array:
        """Return the difference of two points in that form, without cancellation."""
        return estimate - truth


@dataclass(frozen=True)
class ReparametrizedChart(Chart):
    """New coordinates, of which the family's own are the functions `old_in_new`."""

    geometry: PulledBackGeometry = field(compare=False)
    old_in_new: tuple[sp.Expr, ...]
    loss_coordinates: Tensor | None = field(compare=False)  # as the family declares them

    def substitute(self, formula: sp.Expr) -> sp.Expr:
        return substitute(formula, self.geometry.base.coords, self.old_in_new)

    def to_family(self, points: Array) -> Array:
        return evaluate(self.geometry.old_in_new, self.coords, points)

    @cached_property
    def _inverse_branches(self) -> tuple[Symbols, list[tuple[sp.Expr, ...]]]:
        old = tuple(sp.Dummy(**coord.assumptions0) for coord in self.geometry.base.coords)
        new = as_real(self.coords)
        equations = [match_names(f, new) for f in self.geometry.old_in_new - as_tensor(old)]
        try:
            solutions = sp.solve(equations, new, dict=True, check=False, simplify=False)
        except NotImplementedError:
            solutions = []
        branches = [tuple(s[c] for c in new) for s in solutions if len(s) == len(old)]
        if not branches:
            raise UnsupportedError(
                f"old_in_new = {self.old_in_new} cannot be solved for {self.coords}, which an "
                "estimate in this chart needs: declare the model in this chart with "
                "from_log_density"
            )
        return old, branches

    def from_family(self, points: Array) -> Array:
        old, branches = self._inverse_branches
        result = np.full(points.shape, np.nan)
        for branch in branches:
            # Complex arguments, because a real root of a cubic may pass through them.
            values = vectorize(branch, old)(*np.moveaxis(points + 0j, -1, 0))
            candidate = np.stack([np.broadcast_to(v, points.shape[:-1]).real for v in values], -1)
            is_valid = np.isclose(self.to_family(candidate), points, rtol=1e-9, atol=1e-14).all(-1)
            is_valid &= self.space.contains(candidate, boundary=True)
            is_distinct = is_valid & (abs(candidate - result) > 1e-6 * (1 + abs(result))).any(-1)
            if (is_distinct & self.space.contains(candidate)).any():
                raise InvalidArgumentError(
                    f"old_in_new = {self.old_in_new} is not one-to-one: "
                    f"restrict {self.coords} by assumptions or with `domain`"
                )
            result[is_valid] = candidate[is_valid]
        return result

    def vector_to_family(self, vector: Tensor) -> Tensor:
        return self.geometry.jacobian @ vector

    def step_to_family(self, start: Array, step: Array, origin: Array) -> Array:
        geometry, step = self.geometry, mask_infeasible_steps(self.space, start, step)
        change = self._compute_change(
            geometry.old_in_new, geometry.jacobian, start, start + step, step
        )
        return mask_infeasible_steps(geometry.base.space, origin, change)

    @cached_property
    def _loss_formulas(self) -> tuple[Tensor, Tensor]:
        """The loss coordinates as formulas in this chart, and their Jacobian."""
        if self.loss_coordinates is None:
            return self.geometry.old_in_new, self.geometry.jacobian
        # Over a common denominator, 1 - 1/(1 + e^x) no longer cancels.
        formulas = map_entries(sp.together, self.geometry.rewrite(self.loss_coordinates))
        return formulas, map_entries(sp.factor, differentiate_tensor(formulas, self.coords))

    def to_loss_coordinates(self, points: Array) -> Array:
        return evaluate(self._loss_formulas[0], self.coords, points)

    def compute_loss_offset(self, estimate: Array, truth: Array) -> Array:
        return self._compute_change(*self._loss_formulas, truth, estimate, estimate - truth)

    @np.errstate(all="ignore")
    def _compute_change(
        self, formulas: Tensor, jacobian: Tensor, start: Array, end: Array, step: Array
    ) -> Array:
        """Return the change of `formulas` from `start` to `end`, which is `step` further on."""
        origin = evaluate(formulas, self.coords, start)
        difference = evaluate(formulas, self.coords, end) - origin
        evaluate_jacobian = partial(evaluate, jacobian, self.coords)
        return refine_difference(difference, origin, evaluate_jacobian, start, step)
