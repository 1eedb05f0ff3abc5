"""Multistart maximization, which follows a barrier path where the supremum is on the boundary."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import sympy as sp

from paperlib._numerics.arrays import Array, Mask
from paperlib._numerics.formulas.symbolic import Symbols
from paperlib._numerics.newton import (
    ScoreAdjustment,
    estimate_scales,
    get_log_scale_mask,
    maximize_newton,
)
from paperlib._numerics.objectives import (
    Objective,
    compile_objective,
    select_problems,
    sum_objectives,
)
from paperlib._numerics.parameter_space import ParameterSpace

BARRIER_WEIGHTS = 10.0 ** -np.arange(9)  # each lowers the maximum by about its own value


class MaximizationResult(NamedTuple):
    """For each problem a strict maximum, or a point so near the boundary that it is as good."""

    on_boundary: Mask
    barrier_path: Array  # (3, m, d): the last points of the approach to the boundary
    primary_end_points: Array  # where the run from the problem's own start ended

    @property
    def points(self) -> Array:
        """NaN where there is neither a maximum nor a limit."""
        return self.barrier_path[-1]


@np.errstate(all="ignore")
def extrapolate_limits(barrier_path: Array, space: ParameterSpace) -> Array:
    """Return the end of each path by Aitken's extrapolation; infinite where it diverges."""
    first, second, last = barrier_path
    ratio = np.nan_to_num((last - second) / (second - first), posinf=0, neginf=0)
    diverges = (ratio > 0.8) & (abs(last - second) > 0.05)
    ratio = ratio.clip(0, 0.8)
    limits = np.where(diverges, last, last + (last - second) * ratio / (1 - ratio))
    if (is_outside := ~space.contains(limits, boundary=True) & space.contains(last)).any():
        inner, outer = last[is_outside], limits[is_outside]
        for _ in range(50):
            is_inside = space.contains(middle := (inner + outer) / 2)[:, None]
            inner, outer = np.where(is_inside, middle, inner), np.where(is_inside, outer, middle)
        limits[is_outside] = inner
    # A coordinate that approaches an integer, such as 0 or 1, ends there.
    is_near = abs(limits - limits.round()) < 0.2 * abs(limits - last)
    rounded = np.where(is_near, limits.round(), limits)
    limits = np.where(space.contains(rounded, boundary=True)[:, None], rounded + 0.0, limits)
    return np.where(diverges, np.copysign(np.inf, last - second), limits)


@lru_cache(maxsize=64)
def _build_barrier(space: ParameterSpace) -> tuple[sp.Expr, Symbols]:
    """Return a formula that falls slowly to -inf, at each face and at infinity."""
    coords, is_log_scale = space.coords, get_log_scale_mask(space)
    centre, unit = ([sp.Dummy(real=True) for _ in coords] for _ in range(2))
    slacks = [c.gts - c.lts for c in sp.And.make_args(space.domain) if hasattr(c, "gts")]
    slacks += [coord for coord, sign in zip(coords, space.signs, strict=True) if sign]
    at_centre = dict(zip(coords, centre, strict=True))
    distances = [sp.log(slack / slack.xreplace(at_centre)) for slack in slacks]
    distances += [(coords[i] - centre[i]) / unit[i] for i in np.flatnonzero(~is_log_scale)]
    return -sp.Add(*(sp.sqrt(1 + distance**2) for distance in distances)), (*centre, *unit)


def _follow_barrier_path(
    objective: Objective, space: ParameterSpace, starts: Array, adjustment: ScoreAdjustment | None
) -> tuple[Array, Array, Array]:
    """Follow the maxima as the barrier's weight falls, for as long as their digits last.

    Return the last three points, the last objective value, and the decrease of the barrier.
    """
    active, (formula, constants) = np.arange(len(starts)), _build_barrier(space)
    units = estimate_scales(objective(active, starts).hessian, starts)
    barrier = compile_objective(formula, space.coords, constants, np.hstack([starts, units]))
    path, values = np.stack([starts] * 3), np.full(len(starts), -np.inf)
    barrier_values = np.full((len(BARRIER_WEIGHTS), len(starts)), np.nan)
    for stage, weight in enumerate(BARRIER_WEIGHTS[:6] if adjustment else BARRIER_WEIGHTS):
        scale = 0.01 / weight  # so that the barrier sets the scale of the Newton decrement

        def evaluate_adjustment(points: Array, scale: float = scale) -> Array:
            return scale * adjustment(points)  # type: ignore[misc]

        result = maximize_newton(
            sum_objectives((scale, objective), (0.01, barrier)),
            space,
            active,
            path[-1, active],
            evaluate_adjustment if adjustment else None,
            margin=0,
        )
        active, points = active[result.converged], result.points[result.converged]
        path[:, active] = [*path[1:, active], points]
        values[active] = result.objective_values[result.converged] / scale
        barrier_values[stage, active] = barrier(active, points).value
    # Where the objective rises without bound, a barrier of small weight gives no maximum.
    path[:, np.isnan(barrier_values[2])] = np.nan
    early = np.where(np.isnan(barrier_values[3]), barrier_values[1], barrier_values[2])
    return path, values, early - np.fmin.reduce(barrier_values)


@np.errstate(all="ignore")
def maximize_multistart(
    objective: Objective,
    space: ParameterSpace,
    starts: Array,
    shared_starts: Array,
    adjustment: ScoreAdjustment | None = None,
) -> MaximizationResult:
    """Maximize problem i from `starts[i]` and from all `shared_starts`, and keep the best.

    The earlier start wins a tie, as between the labellings of a mixture. If the objective is
    highest towards the boundary, and bounded there, the result lies on the path to it.
    """
    (count, d), run_count = starts.shape, 1 + len(shared_starts)
    problems, shared = np.arange(count), np.broadcast_to(shared_starts, (count, run_count - 1, d))
    all_starts = np.concatenate([starts[:, None], shared], axis=1)
    result = maximize_newton(
        objective, space, problems.repeat(run_count), all_starts.reshape(-1, d), adjustment
    )
    maxima, unconverged = (
        np.where(mask, result.objective_values, -np.inf).reshape(count, run_count)
        for mask in (result.converged, ~result.converged)
    )
    best = maxima.max(axis=1, keepdims=True)
    best_runs = np.argmax(maxima >= best - 1e-8 - 1e-13 * abs(best), axis=1)
    points = result.maxima.reshape(all_starts.shape)[problems, best_runs]
    barrier_path, on_boundary = np.stack([points] * 3), np.zeros(count, bool)

    if len(rows := np.flatnonzero(unconverged.max(axis=1) > best[:, 0] + 1e-3)):
        origins = all_starts[rows, unconverged[rows].argmax(axis=1)]
        path, values, decrease = _follow_barrier_path(
            select_problems(objective, rows), space, origins, adjustment
        )
        # A path that stays inside leads to a maximum that the first runs missed, or to a ridge.
        is_interior = ~(decrease > 0.5)
        path[:, is_interior] = maximize_newton(
            objective, space, rows[is_interior], path[-1, is_interior], adjustment
        ).maxima
        is_better = np.isfinite(path[-1, :, 0]) & (values > best[rows, 0])
        barrier_path[:, rows[is_better]] = path[:, is_better]
        on_boundary[rows[is_better]] = ~is_interior[is_better]
    return MaximizationResult(on_boundary, barrier_path, result.points[::run_count])
