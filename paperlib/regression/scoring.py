"""Fisher scoring for the equation score + strength * g h = 0, where h is Firth's field.

Points are in gamma, the coordinates of the design's orthonormal basis.
"""

from typing import NamedTuple

import numpy as np

from paperlib._numerics.arrays import Array, Indices, Mask
from paperlib._numerics.precision.inversion import invert_positive_definite
from paperlib.regression.design import Design
from paperlib.regression.response_families import (
    Counts,
    ResponseFamily,
    ScoringTerms,
    TensorCache,
)

MAX_ITERATIONS = 150
RELAX_AFTER_ITERATIONS, RELAXED_TOLERANCE = 60, 1e-6  # rounding can keep the steps from vanishing
NEGLIGIBLE_INFORMATION = 1e-10  # of a row whose fitted distribution is nearly a point mass
# In one step, a shared coordinate or its exponential changes by a factor of at most 10.
LOG_SCALE_STEP_RANGE, STEP_RANGE = np.c_[[-0.9, 9]], np.c_[[-2.3, 2.3]]
MAX_DISTANCE = 10  # in predictor units; iterates that move every row further have diverged
MAX_DECADES = 6  # the same for a shared coordinate that keeps its sign
BOUNDARY_MARGIN = 1e-3  # in standard errors


class ScoringProblem(NamedTuple):
    """The adjusted score equations of a batch, with `counts` observations in each row."""

    design: Design
    response: ResponseFamily
    totals: Array
    counts: Counts
    strength: float
    tolerance: float
    cache: TensorCache

    def select(self, indices: Indices | Mask) -> ScoringProblem:
        return self._replace(totals=self.totals[indices])

    def compute_terms(self, points: Array) -> ScoringTerms:
        z = self.design.compute_row_points(points)
        return self.response.compute_terms(
            z, self.totals, self.counts, self.strength != 0, self.cache
        )


class ScoringResult(NamedTuple):
    """The last iterate of each sample, and whether it is a root or stands for a limit."""

    points: Array
    converged: Mask
    limit_steps: Array  # a long step towards the limit, as `apply_step` takes it; 0 at a root

    @classmethod
    def from_initial_points(cls, points: Array) -> ScoringResult:
        return cls(points.copy(), np.zeros(len(points), bool), np.zeros(points.shape))

    def update(self, indices: Indices, other: ScoringResult) -> None:
        """Set the samples at `indices` to those of `other`, where `other` has converged."""
        for destination, values in zip(self, other, strict=True):
            destination[indices[other.converged]] = values[other.converged]


class _State(NamedTuple):
    """What one iteration passes to the next, for the samples that have not converged."""

    indices: Indices
    points: Array
    gradient: Array
    step: Array
    displacement: Array
    predictor_unit: Array
    boundary_trend: Array


@np.errstate(all="ignore")
def run_scoring(
    problem: ScoringProblem, initial_points: Array, max_iterations: int = MAX_ITERATIONS
) -> ScoringResult:
    """Iterate on all the samples at once, with the step lengths of Barzilai and Borwein."""
    design, response, p = problem.design, problem.response, problem.design.column_count
    result = ScoringResult.from_initial_points(initial_points)
    observation_count = (problem.counts + np.zeros(design.row_count)).sum()
    # Where no objective ranks the roots, a step must not cross from one's basin to another's.
    max_size = 0.5 if problem.strength and not response.is_canonical else 1.0
    zeros, indices = np.zeros(initial_points.shape), np.arange(len(initial_points))
    state = _State(indices, initial_points, zeros, zeros, zeros, zeros[:, :1] + 2, zeros[:, p:])
    for iteration in range(max_iterations):
        indices, points, *_, unit, trend = state
        terms = problem.compute_terms(points)
        gradient, inverse = compute_gradient_and_inverse(problem, terms)
        step = np.vecdot(inverse, gradient[:, None])
        if not (iteration or response.is_count):  # the predictor has the response's units
            unit = 2 * (observation_count / terms.information[0, 0].sum(1, keepdims=True)) ** 0.5
        if design.shared_count:
            shared, is_log_scale = points[:, p:], response.is_log_scale
            units = np.where(is_log_scale, shared, np.copysign(1, shared) + shared / 20)
            step, trend, limit_steps = _fix_at_limits(is_log_scale, state, units, step, inverse)
            result.limit_steps[indices, p:] = limit_steps
        decrement = np.vecdot(step, gradient)
        changes = step[:, :p].dot(design.basis)
        changes /= abs(terms.predictors) + unit
        size = np.maximum.reduce(np.abs(changes, out=changes), axis=1)

        # Plain steps are slow near separation, and oscillate where hat values are large.
        curvature = np.vecdot(state.step - step, state.gradient)
        curvature /= np.vecdot(state.displacement, state.gradient)
        is_concave = not (problem.strength or design.shared_count)
        min_curvature = 0.25 if iteration < 15 else 0.05  # a root that is still far is a flat one
        curvature = np.fmax(curvature, 1.0 if is_concave or not iteration else min_curvature)
        displacement = step / np.maximum(size / max_size, curvature)[:, None]
        tolerance = max(problem.tolerance, RELAXED_TOLERANCE * (iteration > RELAX_AFTER_ITERATIONS))
        is_active = np.maximum(size * size, decrement / observation_count) > tolerance**2
        if design.shared_count and np.count_nonzero(is_long := abs(step[:, p:] / units) > 0.01):
            is_active |= is_long.any(axis=1)
            low, high = np.where(is_log_scale, LOG_SCALE_STEP_RANGE, STEP_RANGE)
            displacement[:, p:] = units * np.minimum(
                np.maximum(displacement[:, p:] / units, low), high
            )
        points = points + displacement
        if response.needs_quadrature:  # which is slow far from any root
            points[_has_diverged(problem, points, initial_points[indices], unit)] = np.nan

        if not problem.strength:
            rise = decrement / np.maximum.reduce(terms.information[0, 0], axis=1, initial=1.0)
            if (is_flat := (rise < NEGLIGIBLE_INFORMATION) & (size > 1e-4)).any():
                is_separated = result.limit_steps[indices, :p].any(axis=1)
                is_active &= ~(is_separated & (rise < 1e-17))
                if len(rows := np.flatnonzero(is_flat & ~is_separated)):
                    limit_steps = _find_recession_steps(problem.select(rows), points[rows])
                    result.limit_steps[indices[rows], :p] = limit_steps / 3
                    points[rows, :p] += limit_steps

        result.points[indices] = points
        state = _State(indices, points, gradient, step, displacement, unit, trend)
        if (active_count := np.count_nonzero(is_active)) < len(indices):
            result.converged[indices] = ~is_active & np.isfinite(decrement)
            if not active_count:
                break
            state, problem = _State(*(x[is_active] for x in state)), problem.select(is_active)
    return result


def compute_gradient_and_inverse(
    problem: ScoringProblem, terms: ScoringTerms
) -> tuple[Array, Array]:
    """Return the adjusted score, and the inverse of the information."""
    design, scores = problem.design, list(terms.scores)
    information = design.sum_matrices(terms.information)
    if not problem.strength:  # a ridge, since the information vanishes under separation
        diagonal = np.einsum("mii->mi", information)[:, : design.column_count]
        diagonal += 1e-15 * diagonal.sum(axis=1, keepdims=True) + 1e-200
    if len(information) == 1:
        inverse = invert_positive_definite(information[0])[None]
    else:
        inverse = invert_positive_definite(information)
    if problem.strength:
        covariances = design.compute_row_covariances(inverse * problem.strength)
        for (a, b, c), coefficient in terms.adjustment.items():
            scores[a] = scores[a] + coefficient * covariances[b, c]
    return design.sum_covectors(scores), inverse


def _has_diverged(problem: ScoringProblem, points: Array, initial: Array, unit: Array) -> Mask:
    design, response, p = problem.design, problem.response, problem.design.column_count
    distances = abs((points - initial)[:, :p].dot(design.basis))
    is_far = (distances > MAX_DISTANCE * unit).all(axis=1) & (problem.strength > 0)
    # A scale that collapses belongs to an exact fit. For counts it is a limit to be followed.
    factors = np.log10(points[:, p:] / initial[:, p:])[:, response.is_log_scale]
    return is_far | (abs(factors) > MAX_DECADES).any(axis=1) & (not response.is_count)


def _fix_at_limits(
    is_log_scale: Mask, state: _State, units: Array, step: Array, inverse: Array
) -> tuple[Array, Array, Array | float]:
    """Fix each shared coordinate that has all but reached 0 or infinity, and still heads there.

    Its variance in `units` is then large and not falling, as when a negative binomial nears the
    Poisson. Return the step of the others, that variance with the sign of the coordinate's growth,
    and the `limit_steps` of the shared coordinates.
    """
    p = step.shape[1] - len(is_log_scale)
    ratios = step[:, p:] / units
    if not np.count_nonzero(is_long := (ratios > 1) | (ratios < -1) & is_log_scale):
        return step, 0 * ratios, 0.0
    trend = np.sign(ratios) * inverse.diagonal(0, 1, 2)[:, p:] / units**2
    growth = trend / state.boundary_trend
    is_fixed = is_long & (abs(trend) > BOUNDARY_MARGIN**-2) & (growth > 0.95) & (growth < np.inf)
    for j, column in enumerate(is_fixed.T, start=p):
        step = step - inverse[:, j] * (column * step[:, j] / inverse[:, j, j])[:, None]
    return step, trend, is_fixed * np.sign(np.where(is_log_scale, trend, units)) * np.log(10)


def _find_recession_steps(problem: ScoringProblem, points: Array) -> Array:
    """Return a long step that leaves some predictors fixed and fits the other rows better, or 0.

    Such a step proves separation.
    """
    design, terms, p = problem.design, problem.compute_terms(points), problem.design.column_count
    score, weight = abs(terms.scores[0]), terms.information[0, 0]
    threshold = 100 * NEGLIGIBLE_INFORMATION * weight.max(axis=1, keepdims=True, initial=1.0)
    is_exact = score + weight < threshold
    other_rows = design.basis.T * ~is_exact[..., None]
    _, singular_values, axes = np.linalg.svd(other_rows, full_matrices=False)
    free = np.vecdot(axes, points[:, None, :p]) * (is_free := singular_values < 3e-9)
    steps, moved = 100 * np.vecdot(axes.mT, free[:, None]), points.copy()
    moved[:, :p] += steps
    is_no_worse = abs(problem.compute_terms(moved).scores[0]) <= 1.001 * score + 1e-290
    # A small tilt, so that every combination that the other rows leave undetermined diverges too.
    tilt = np.vecdot(axes.mT, (np.cos(np.arange(p) + 1.0) * is_free)[:, None])
    steps += 1e-5 * np.linalg.norm(steps, axis=1, keepdims=True) * tilt
    return steps * (~is_exact | is_no_worse).all(axis=1, keepdims=True)
