"""Integrals over the one or two independent variables that a continuous MLE is made from.

The trapezoid rule converges geometrically on a smooth unimodal integrand, and usually suffices.
Otherwise, and where the terms are nonsmooth, adaptive panels have an edge at each breakpoint.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from paperlib._numerics.arrays import Array, Indices
from paperlib._numerics.integration.quadrature import RTOL, integrate
from paperlib._numerics.integration.supports import ContinuousSupport
from paperlib._numerics.integration.variables import IntegrationVariable
from paperlib._numerics.integration.zeros import MAX_ZEROS, Functions, find_turns, find_zeros
from paperlib.distributions.sampling_distributions import ContinuousDistribution
from paperlib.exceptions import ExactRiskUnavailableError, UndefinedRiskError
from paperlib.risks.exact.terms import (
    FAILED,
    MASS,
    NEGLIGIBLE_PROBABILITY,
    LossEvaluator,
)
from paperlib.risks.outcomes import (
    CAP_ADVICE,
    CAPPED,
    LOSS,
    MLE_CAPPED,
    MLE_ERROR,
    MLE_LOSS,
    Outcomes,
)

RISK_RTOL = 1e-11
# Splits of one integral's panels. A posterior mode can jump along a curve that no formula shows,
# and to locate that by bisection in two variables would take minutes of fitting.
MAX_SPLITS, MAX_NESTED_FIT_SPLITS = 200, 14
_REAL_LINE = ContinuousSupport(sp.Reals)


def _compute_tolerances(magnitudes: Array, point_indices: Indices) -> Array:
    """Return each integral's absolute tolerance, from the magnitudes of all those of its point."""
    largest = np.zeros((point_indices.max() + 1, len(magnitudes)))
    np.fmax.at(largest, point_indices, magnitudes.T)
    tolerances = RISK_RTOL * largest[point_indices].T
    tolerances[LOSS] += 1e-8 * np.minimum(tolerances[MLE_LOSS], tolerances[MASS])  # for a loss of 0
    # The indicators of the cap share the losses' breakpoints, and need no refinement of their own.
    tolerances[MLE_CAPPED : CAPPED + 1] = np.inf
    failed, mass = largest[point_indices, FAILED], largest[point_indices, MASS]
    tolerances[FAILED] = 1e-7 * failed + 1e-3 * NEGLIGIBLE_PROBABILITY * mass
    tolerances[MASS] = RISK_RTOL * mass
    # A point at which estimates fail is reported as such, and its risks are not needed.
    tolerances[:FAILED, failed > 100 * NEGLIGIBLE_PROBABILITY * mass] = np.inf
    return tolerances


def _detect_divergence(
    values: Array, variable: IntegrationVariable, tolerances: Array
) -> NDArray[np.bool_]:
    """Say which integrals diverge at the low end; raise if another is truncated by the window."""
    first = np.minimum((values[FAILED] < values[MASS] / 2).argmax(axis=-1), values.shape[-1] - 2)
    rows = np.arange(len(first))
    edge, adjacent = abs(values[:, rows, first]), abs(values[:, rows, first + 1])
    divergent = variable.is_log & (edge > tolerances) & (edge >= (1 - 1e-9) * adjacent)
    is_truncated = (np.maximum(edge, abs(values[..., -1])) > 10 * tolerances) & ~divergent
    divergent[FAILED:] = is_truncated[FAILED:] = False
    if (is_truncated & ~divergent.any(axis=0) & np.isfinite(values).all(axis=(0, 2))).any():
        raise UndefinedRiskError(
            "the risk comes from outcomes with probability under 1e-30, where the loss is huge, "
            f"and may be infinite: take a larger n, or {CAP_ADVICE}"
        )
    return divergent


def _tabulate_breakpoints(break_rows: Indices, breakpoints: Array, count: int) -> Array:
    """Return the breakpoints of each of `count` integrals as a row, padded with the grid's end."""
    order = np.argsort(break_rows, kind="stable")
    columns = np.arange(len(break_rows)) - np.searchsorted(break_rows[order], break_rows[order])
    if len(break_rows) > MAX_ZEROS * count:
        raise ExactRiskUnavailableError(
            f"estimator has about {len(break_rows) // count} discontinuities, and exact_risk "
            f"supports at most {MAX_ZEROS}: use simulate_risk"
        )
    edges = np.ones((count, columns.max(initial=-1) + 1))
    edges[break_rows[order], columns] = breakpoints[order]
    return edges


def _integrate_adaptively(
    terms: Functions,
    variable: IntegrationVariable,
    rows: Indices,
    breaks: Array,
    get_tolerances: Callable[[Array], Array],
    term_count: int,
    max_splits: int,
) -> Array:
    """Integrate some rows adaptively, to the tolerances that their magnitudes determine."""
    unbounded = np.zeros((len(rows), term_count))

    def evaluate_integrand(v: Array, indices: Indices) -> Array:
        t, jacobian = variable.map_to_window(v)
        values = (terms(rows[indices], t) * jacobian).transpose(1, 0, 2)
        if not (finite := np.isfinite(values)).all():
            np.add.at(unbounded, indices, np.where(finite, 0, values).sum(axis=-1))
        return np.where(finite, values, 0)

    def get_error_floor(magnitudes: Array) -> Array:
        return np.where(unbounded == 0, get_tolerances(magnitudes.T).T / RISK_RTOL, np.inf)

    # Each breakpoint has its own narrow panel, so that rounding puts no node on its wrong side.
    even = np.tile(np.linspace(-1, 1, 9), (len(rows), 1))
    edges = np.sort(np.clip(np.hstack([even, breaks - 1e-13, breaks + 1.6e-13]), -1, 1))
    layout = np.arcsinh(edges), np.tile([0.0, 1.0], (len(rows), 1))
    result = integrate(
        _REAL_LINE, evaluate_integrand, layout, get_error_floor, max_splits, RISK_RTOL
    )
    if (result.error[:, :FAILED] > RTOL / 10).any():
        raise ExactRiskUnavailableError(
            "the risk's integral does not converge to 8 digits, so the estimator is too irregular, "
            f"and needs simulate_risk, or the risk is infinite: {CAP_ADVICE}"
        )
    return (result.value + unbounded).T


def _integrate(
    terms: Functions,
    variable: IntegrationVariable,
    point_indices: Indices,
    break_rows: Indices,
    breakpoints: Array,
    max_splits: int,
) -> Array:
    """Integrate `terms(rows, t)` over t for each row. Each breakpoint is of its `break_rows`."""
    rows, spacing = np.arange(len(point_indices)), 2 / (len(variable.grid) - 1)
    t, jacobian = variable.map_to_window(variable.grid)
    values = terms(rows, t[None])
    magnitudes = abs(values) @ jacobian * spacing
    tolerances = _compute_tolerances(magnitudes, point_indices)
    divergent = _detect_divergence(values, variable, tolerances / min(1, variable.high))
    even, odd = (values[..., i::2] @ jacobian[i::2] * spacing for i in (0, 1))
    totals = np.where(divergent, np.copysign(np.inf, even + odd), even + odd)
    finite = np.isfinite(totals)
    is_unconverged = ((abs(even - odd) > tolerances) & finite).any(axis=0)
    rows = np.union1d(rows[is_unconverged], break_rows)

    def update_tolerances(refined_magnitudes: Array) -> Array:
        magnitudes[:, rows] = refined_magnitudes
        # An inner integral of errors can cancel to 0, so their scale is the root mean square.
        errors = magnitudes[MLE_ERROR:FAILED]
        np.maximum(errors, np.sqrt(magnitudes[: len(errors)] * magnitudes[MASS]), out=errors)
        return np.where(finite, _compute_tolerances(magnitudes, point_indices), np.inf)[:, rows]

    if len(rows):
        refined = _integrate_adaptively(
            terms,
            variable,
            rows,
            _tabulate_breakpoints(break_rows, breakpoints, len(point_indices))[rows],
            update_tolerances,
            len(values),
            max_splits,
        )
        totals[:, rows] = np.where(finite[:, rows], refined, totals[:, rows])
    return totals


@dataclass(frozen=True)
class Integral:
    """An average of terms over one or two variables. The arguments of both functions broadcast."""

    terms: Callable[..., Array]  # of (point_indices, weight, *variables)
    breaks: Callable[..., Array]  # of (point_indices, *variables)
    variables: Sequence[IntegrationVariable]
    evaluator: LossEvaluator

    @property
    def _max_splits(self) -> int:
        is_slow = len(self.variables) > 1 and self.evaluator.estimator.relative_cost > 1
        return MAX_NESTED_FIT_SPLITS if is_slow else MAX_SPLITS

    def _integrate_inner(self, point_indices: Indices, weight: Array, *fixed: Array) -> Array:
        variable = self.variables[-1]

        def compute_terms(rows: Indices, t: Array) -> Array:
            density = weight[rows, None] * np.exp(variable.log_density(t))
            return self.terms(
                point_indices[rows, None], density, *(x[rows, None] for x in fixed), t
            )

        def evaluate_breaks(rows: Indices, v: Array) -> Array:
            return self.breaks(
                point_indices[rows, None],
                *(x[rows, None] for x in fixed),
                variable.map_to_window(v)[0],
            )

        zeros = find_zeros(evaluate_breaks, len(point_indices), variable.grid)
        return _integrate(compute_terms, variable, point_indices, *zeros, self._max_splits)

    def _integrate_outer(self, point_index: int) -> Array:
        outer, inner = self.variables

        def compute_terms(rows: Indices, t: Array) -> Array:
            weight = np.exp(outer.log_density(t.ravel()))
            return self._integrate_inner(np.full(t.size, point_index), weight, t.ravel()).reshape(
                -1, *t.shape
            )

        def evaluate_breaks(u: Array, v: Array) -> Array:
            return self.breaks(point_index, outer.map_to_window(u)[0], inner.map_to_window(v)[0])

        # Only a crossing with one of the correction's breaks is a corner of a term: a peak is no
        # kink, and each loss reaches the cap on its own curve.
        crossed_count = len(self.evaluator.correction_breaks)
        breakpoints = find_turns(evaluate_breaks, outer.grid, inner.grid, crossed_count)
        return _integrate(
            compute_terms,
            outer,
            np.array([point_index]),
            np.zeros(len(breakpoints), int),
            breakpoints,
            self._max_splits,
        )

    @np.errstate(all="ignore")
    def compute_means(self, point_count: int) -> Array:
        if len(self.variables) == 2:
            totals = np.hstack(
                [self._integrate_outer(point_index) for point_index in range(point_count)]
            )
        else:
            batches = np.split(np.arange(point_count), range(128, point_count, 128))
            totals = np.hstack(
                [self._integrate_inner(batch, np.ones(len(batch))) for batch in batches]
            )
        return totals / totals[MASS]


def average_over_variables(
    evaluator: LossEvaluator, distribution: ContinuousDistribution, truth: Array
) -> Array:
    def get_outcomes(point_indices: Indices, *variables: Array) -> tuple[Outcomes, Array | float]:
        mle, offset, factor = distribution.compute_mle(
            truth[point_indices], evaluator.n, *variables
        )
        return Outcomes(mle, truth[point_indices], offset, evaluator.compute_steps(mle)), factor

    def compute_terms(point_indices: Indices, weight: Array, *variables: Array) -> Array:
        outcomes, factor = get_outcomes(point_indices, *variables)
        return evaluator.compute_terms(outcomes, weight * factor)

    def evaluate_breaks(point_indices: Indices, *variables: Array) -> Array:
        points, n = truth[point_indices], evaluator.n
        return evaluator.evaluate_breaks(
            variables,
            get_mle=lambda: distribution.compute_mle(points, n, *variables)[0],
            get_outcomes=lambda: get_outcomes(point_indices, *variables)[0],
        )

    variables = distribution.list_variables(evaluator.n)
    return Integral(compute_terms, evaluate_breaks, variables, evaluator).compute_means(len(truth))
