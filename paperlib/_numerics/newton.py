"""Many maximizations at once, by Newton's method with safeguards."""

from collections.abc import Callable
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import sympy as sp

from paperlib._numerics.arrays import Array, Indices, Mask
from paperlib._numerics.objectives import Objective, ObjectiveValues
from paperlib._numerics.parameter_space import ParameterSpace
from paperlib._numerics.precision.inversion import invert_gauss_jordan

# From points to a covector at each, which is added to the gradient and need not be one itself.
type ScoreAdjustment = Callable[[Array], Array]

MAX_ITERATIONS, PRUNE_AFTER_ITERATIONS = 300, 40
# An adjustment may need quadrature, and an equation with no root must fail soon.
MAX_ADJUSTED_ITERATIONS, MAX_UNDEFINED_ADJUSTMENTS = 80, 5
# On the Newton decrement, which is the squared length of a Newton step in standard errors.
FULL_STEP_THRESHOLD, CONVERGENCE_TOLERANCE = 1e-4, 1e-12
MIN_RELATIVE_CURVATURE = 1e-11  # against the curvatures along the axes; less is a ridge


class NewtonStatus(IntEnum):
    CONVERGED = 0  # to a strict maximum inside the parameter space
    RUNNING = 1  # in a result: stopped at the limit on iterations
    STALLED = 2  # no step improves the objective, or the start is infeasible
    NOT_STRICT = 3  # on a ridge or a plateau, or at a face
    PRUNED = 4  # slow, and below a maximum that another run found or at a face


class NewtonResult(NamedTuple):
    points: Array
    objective_values: Array
    status: Indices

    @property
    def converged(self) -> Mask:
        return self.status == NewtonStatus.CONVERGED

    @property
    def maxima(self) -> Array:
        """The points; NaN where the run did not converge."""
        return np.where(self.converged[..., None], self.points, np.nan)


@lru_cache(maxsize=64)
def get_log_scale_mask(space: ParameterSpace) -> Mask:
    """Return which coordinates are optimized on a logarithmic scale.

    They are those that keep their sign, unless that would bend a face such as p1 + p2 = 1.
    """
    faces = [r.lhs - r.rhs for r in space.domain.atoms(sp.Rel) if len(r.free_symbols) > 1]
    flat = [f for f in faces if all(len(t.free_symbols) < 2 for t in sp.Add.make_args(f))]
    is_positive = [(c > 0) in sp.And.make_args(space.domain) for c in space.coords]
    is_free = [not any(face.has(c) for face in flat) for c in space.coords]
    return ((space.signs != 0) | is_positive) & is_free


def apply_step(points: Array, steps: Array, space: ParameterSpace) -> Array:
    is_log_scale = get_log_scale_mask(space)
    return points + np.where(is_log_scale, points * np.expm1(steps * is_log_scale), steps)


def estimate_scales(hessian: Array, points: Array) -> Array:
    """Return each coordinate's conditional standard error, or its size where that is smaller."""
    return np.fmin(abs(np.einsum("mii->mi", hessian)) ** -0.5, 1 + abs(points))


def _compute_modified_newton_step(curvature: Array, gradient: Array) -> Array:
    """Return Newton's step with absolute eigenvalues, for a batch on the last axis."""
    scale = np.sqrt(abs(np.einsum("iim->im", curvature)))
    scale[scale == 0] = 1
    scaled = ((curvature + curvature.swapaxes(0, 1)) / (2 * scale * scale[:, None])).T
    eigenvalues, eigenvectors = np.linalg.eigh(np.where(np.isfinite(scaled), scaled, 0))
    components = np.einsum("im,mik->mk", gradient / scale, eigenvectors)
    components /= np.maximum(abs(eigenvalues), MIN_RELATIVE_CURVATURE)
    return np.einsum("mik,mk->im", eigenvectors, components) / scale


def _compute_newton_step(
    gradient: Array, hessian: Array, points: Array, is_log_scale: Mask
) -> tuple[Array, Array, Array]:
    """Return an ascent step, its decrement, and the covariance, which is NaN unless definite."""
    # The batch goes on the last axis, where NumPy is fast with small matrices.
    is_log_scale = is_log_scale[:, None]
    unit = np.where(is_log_scale, points.T.copy(), 1)
    gradient = gradient.T.copy() * unit
    curvature = np.moveaxis(hessian, 0, -1).copy() * -unit * unit[:, None]
    diagonal = np.einsum("iim->im", curvature)
    diagonal -= gradient * is_log_scale
    covariance = invert_gauss_jordan(curvature)
    step = np.einsum("ijm,jm->im", covariance, gradient)
    decrement = (step * gradient).sum(axis=0)
    inflation = (diagonal * np.einsum("iim->im", covariance)).max(axis=0)
    if (is_flat := ~((inflation < 1 / MIN_RELATIVE_CURVATURE) & (decrement >= 0))).any():
        step[:, is_flat] = _compute_modified_newton_step(
            curvature[..., is_flat], gradient[:, is_flat]
        )
        decrement[is_flat], covariance[..., is_flat] = np.inf, np.nan
    step /= np.maximum(1, abs(step * is_log_scale).max(axis=0) / 4)
    return step.T, decrement, covariance.T


class _NewtonSolver:
    """The state of a batch of runs. Each array has one row for each run."""

    def __init__(
        self,
        objective: Objective,
        adjustment: ScoreAdjustment | None,
        space: ParameterSpace,
        problems: Indices,
        starts: Array,
    ) -> None:
        self.objective, self.adjustment, self.problems = objective, adjustment, problems
        self.space, self.is_log_scale, count = space, get_log_scale_mask(space), len(starts)
        self.points, self.values = starts.copy(), np.full(count, -np.inf)
        self.steps, self.adjustments = np.zeros((2, *starts.shape))
        self.step_fractions, self.decrements = np.ones(count), np.full(count, np.inf)
        self.variances = np.full(starts.shape, np.nan)
        # Consecutive short steps, with and without stable variances.
        self.stable_counts, self.unstable_counts = np.zeros((2, count))
        self.undefined_counts = np.zeros(count)
        self.status = np.where(space.contains(starts), NewtonStatus.RUNNING, NewtonStatus.STALLED)

    def propose_points(self, runs: Indices) -> Array:
        steps = self.step_fractions[runs, None] * self.steps[runs]
        return apply_step(self.points[runs], steps, self.space)

    def evaluate(self, runs: Indices, points: Array) -> tuple[ObjectiveValues, Array]:
        """Return the objective's derivatives with the adjustment's added, and the adjustment."""
        value, gradient, hessian = self.objective(self.problems[runs], points)
        if not self.adjustment:
            return ObjectiveValues(value, gradient, hessian), points[:, :0]
        d, widths = points.shape[1], estimate_scales(hessian, points)
        widths = 1e-5 * np.where(self.space.signs, np.minimum(widths, abs(points)), widths)
        stencil = points + np.eye(d + 1, d, -1)[:, None] * widths
        stencil = np.where(self.space.contains(stencil)[..., None], stencil, points)
        centre, *shifted = self.adjustment(stencil.reshape(-1, d)).reshape(stencil.shape)
        jacobian = np.nan_to_num(np.moveaxis(shifted - centre, 0, -1) / widths[:, None])
        return ObjectiveValues(value, gradient + centre, hessian + jacobian), centre

    def iterate(self, runs: Indices) -> None:
        """Try each run's step. Accept it if the objective rises, and shorten it otherwise."""
        trials, current = self.propose_points(runs), self.points[runs]
        is_inside = self.space.contains(trials)
        (value, gradient, hessian), adjustment = self.evaluate(
            runs, np.where(is_inside[:, None], trials, current)
        )
        rises = value > self.values[runs]
        if self.adjustment:
            # The rise includes the adjustment's line integral, by the trapezoid rule, which holds
            # only while the adjustment changes little.
            adjustment = adjustment * np.where(self.is_log_scale, trials, 1)
            step = self.step_fractions[runs, None] * self.steps[runs]
            start, end = np.vecdot(self.adjustments[runs], step), np.vecdot(adjustment, step)
            rises = (value + (start + end) / 2 > self.values[runs]) & (abs(end - start) < 1)
        # Close to a maximum, the rise is lost in the rounding of the objective.
        is_accepted = is_inside & (rises | (self.decrements[runs] < FULL_STEP_THRESHOLD))
        is_accepted &= np.isfinite(value) & np.isfinite(gradient).all(axis=1)
        is_accepted &= np.isfinite(hessian).all(axis=(1, 2))

        accepted, rejected = runs[is_accepted], runs[~is_accepted]
        self.status[runs[~is_accepted & (trials == current).all(axis=1)]] = NewtonStatus.STALLED
        self.step_fractions[rejected] *= np.clip(1000 * self.step_fractions[rejected], 1e-3, 0.3)
        if self.adjustment:
            self.adjustments[accepted] = adjustment[is_accepted]
            self.undefined_counts[runs] += ~np.isfinite(adjustment).all(axis=1)
            self.status[self.undefined_counts >= MAX_UNDEFINED_ADJUSTMENTS] = NewtonStatus.STALLED
        self.points[accepted], self.values[accepted] = trials[is_accepted], value[is_accepted]
        self.steps[accepted], self.decrements[accepted], covariance = _compute_newton_step(
            gradient[is_accepted], hessian[is_accepted], trials[is_accepted], self.is_log_scale
        )
        self.test_convergence(accepted, np.diagonal(covariance, axis1=1, axis2=2))
        self.step_fractions[accepted] = 1

    def test_convergence(self, runs: Indices, variances: Array) -> None:
        # The decrement also vanishes on the way to a supremum at infinity, or along a ridge, but
        # there the variances do not stabilize.
        is_stable = (abs(variances / self.variances[runs] - 1) < 0.1).all(axis=1)
        is_stable &= self.step_fractions[runs] == 1
        is_short, self.variances[runs] = self.decrements[runs] < FULL_STEP_THRESHOLD, variances
        self.stable_counts[runs] = (self.stable_counts[runs] + 1) * (is_stable & is_short)
        self.unstable_counts[runs] = (self.unstable_counts[runs] + 1) * (~is_stable & is_short)
        # Rounding may keep the decrement above the tolerance; several stable steps then suffice.
        converged = is_stable & (self.decrements[runs] < CONVERGENCE_TOLERANCE)
        self.status[runs[converged | (self.stable_counts[runs] > 5)]] = NewtonStatus.CONVERGED
        self.status[runs[self.unstable_counts[runs] > 8]] = NewtonStatus.NOT_STRICT

    def is_clear_of_faces(self, margin: float) -> Mask:
        reach = margin * np.sqrt(np.fmax(self.variances, 0)) * ~self.is_log_scale
        return self.space.contains(self.points - reach) & self.space.contains(self.points + reach)

    def prune_runs(self, margin: float) -> None:
        converged = self.status == NewtonStatus.CONVERGED
        best = np.full(self.problems.max(initial=0) + 1, -np.inf)
        np.maximum.at(best, self.problems[converged], self.values[converged])
        is_promising = (self.values >= best[self.problems]) & self.is_clear_of_faces(margin)
        self.status[(self.status == NewtonStatus.RUNNING) & ~is_promising] = NewtonStatus.PRUNED

    def is_stable_maximum(self, runs: Indices, axes: Indices) -> Mask:
        """Return whether Newton's method undoes a perturbation of the coordinates `axes`.

        Far out on a plateau, rounding alone can give a zero gradient and a negative curvature.
        """

        def compute_step(runs: Indices, points: Array) -> tuple[Array, Array, Array]:
            _, gradient, hessian = self.evaluate(runs, points)[0]
            return _compute_newton_step(gradient, hessian, points, self.is_log_scale)

        indices = np.arange(len(runs))
        column = compute_step(runs, self.points[runs])[2][indices, axes]
        initial = 1e-3 * column / np.sqrt(column[indices, axes, None])
        initial /= np.maximum(1, 100 * abs(initial * self.is_log_scale).max(axis=1, keepdims=True))
        remaining = initial = np.vstack([initial, -initial / 3])
        points = self.points[runs := np.tile(runs, 2)]
        for _ in range(3):
            perturbed = apply_step(points, remaining, self.space)
            is_inside = self.space.contains(perturbed)[:, None]
            step = compute_step(runs, np.where(is_inside, perturbed, points))[0]
            remaining = is_inside * (remaining + step)
        fractions = abs(remaining / initial).reshape(2, len(indices), -1)[:, indices, axes]
        return np.isfinite(column[:, 0]) & (fractions < 0.1).all(axis=0)


@np.errstate(all="ignore")
def maximize_newton(
    objective: Objective,
    space: ParameterSpace,
    problems: Indices,
    starts: Array,
    adjustment: ScoreAdjustment | None = None,
    *,
    margin: float = 3e-5,
) -> NewtonResult:
    """Maximize problem `problems[i]` from `starts[i]`; with an `adjustment`, solve gradient + it.

    Within `margin` standard errors of a face, a maximum cannot be told from one on the face.
    """
    solver = _NewtonSolver(objective, adjustment, space, problems, starts)
    points, status, is_log_scale = solver.points, solver.status, solver.is_log_scale
    for iteration in range(MAX_ADJUSTED_ITERATIONS if adjustment else MAX_ITERATIONS):
        if iteration >= PRUNE_AFTER_ITERATIONS and iteration % 10 == 0:
            solver.prune_runs(margin)
        if not len(runs := np.flatnonzero(status == NewtonStatus.RUNNING)):
            break
        solver.iterate(runs)

    converged = status == NewtonStatus.CONVERGED
    points[converged] = solver.propose_points(np.flatnonzero(converged))
    # A peak narrower than the spacing of floats is due to rounding, unless it was given exactly.
    spacing = 1e-15 * np.where(is_log_scale, 1 + abs(np.log(abs(points))), abs(points) / 4)
    spacing[(points == starts) & ~is_log_scale] = 0
    is_strict = solver.is_clear_of_faces(margin) & (solver.variances > spacing**2).all(axis=1)
    runs, axes = np.nonzero((converged & is_strict)[:, None] & (solver.variances > 10))
    if len(runs):
        is_strict[runs[~solver.is_stable_maximum(runs, axes)]] = False
    status[converged & ~is_strict] = NewtonStatus.NOT_STRICT
    return NewtonResult(points, solver.values, status)
