"""Sums over the counts in cells: multinomial if their total is fixed, and Poisson if it is not."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import special

from paperlib._numerics.arrays import Array, Indices
from paperlib._numerics.parameter_space import ROUNDING
from paperlib.distributions.divergences import ONE_CELL, CellDivergence, cell_loss
from paperlib.exceptions import ExactRiskUnavailableError, InvalidArgumentError, UndefinedRiskError
from paperlib.risks.exact.terms import (
    FAILED,
    MASS,
    MAX_COUNT,
    NEGLIGIBLE_PROBABILITY,
    LossEvaluator,
)
from paperlib.risks.outcomes import CAP_ADVICE, LOSS_INDICES, Outcomes

MAX_ENUMERATED_COUNTS = 5e7  # outcomes times cells, for one true parameter
BATCH_SIZE = 2**14


def _compute_stirling_remainder(counts: Array) -> Array:
    """Return log k! - k log k + k, which is all of log k! that the loss does not supply."""
    k = np.maximum(counts, 1.0)
    r = 1 / (k * k)
    series = np.log(2 * np.pi * k) / 2 + (1 / 12 - (1 / 360 - (1 / 1260 - r / 1680) * r) * r) / k
    if (is_small := counts < 24).any():
        k = counts[is_small]
        series[is_small] = special.gammaln(k + 1) - special.xlogy(k, k) + k
    return series


def _compute_log_weights(counts: Array, cells: Array, offset: Array, n: int) -> Array:
    """Return the log of each count's Poisson probability; a multinomial's is a product of them."""
    return -n * cell_loss(counts / n, cells, offset, -1) - _compute_stirling_remainder(counts)


def _compute_deviations(counts: Array, cells: Array, n: int, fixed_total: bool) -> Array:
    """Return counts less their means. The largest cell of a multinomial follows from the rest."""
    deviation = counts - n * cells
    if fixed_total:
        largest = np.arange(len(cells)), cells.argmax(axis=-1)
        deviation[largest] = 0.0
        deviation[largest] = -deviation.sum(axis=-1)
    return deviation


def _bound_deviations(cells: Array, n: int, fixed_total: bool) -> Array:
    """Return a bound on |count - mean| that fails with probability 1e-34 (Bernstein)."""
    tail = 80 + np.log(cells.shape[-1])
    return tail / 3 + np.sqrt(tail**2 / 9 + 2 * tail * n * cells * (1 - fixed_total * cells))


def _iterate_ranges(lengths: Array) -> Iterator[tuple[Indices, Array]]:
    """Yield, in chunks, each pair (i, j) with j < lengths[i], as two arrays."""
    ends = np.cumsum(lengths.astype(int))
    for start in range(0, ends[-1], BATCH_SIZE):
        flat = np.arange(start, min(start + BATCH_SIZE, ends[-1]))
        range_index = np.searchsorted(ends, flat, side="right")
        yield range_index, flat - (ends[range_index] - lengths[range_index])


def _accumulate_terms(totals: Array, rows: Indices, terms: Array) -> None:
    """Add terms to the totals of their rows, which are sorted."""
    starts = np.flatnonzero(np.diff(rows, prepend=-1))
    totals[:, rows[starts]] += np.add.reduceat(terms, starts, axis=1)


def _enumerate_outcomes(
    low: Array, high: Array, total: int | None
) -> Iterator[tuple[Indices, Array]]:
    """Yield every vector of counts within the bounds, with the row of bounds that it is for."""
    min_after, max_after = (x.sum(axis=1, keepdims=True) - x.cumsum(axis=1) for x in (low, high))

    def append_cell(rows: Indices, counts: Array) -> Iterator[tuple[Indices, Array]]:
        cell = counts.shape[1]
        first, last = low[rows, cell], high[rows, cell]
        if total:
            remaining = total - counts.sum(axis=1)
            first = np.maximum(first, remaining - max_after[rows, cell])
            last = np.minimum(last, remaining - min_after[rows, cell])
        for parent, index in _iterate_ranges(last - first + 1):
            yield rows[parent], np.column_stack([counts[parent], first[parent] + index])

    stack = [append_cell(np.arange(len(low)), np.empty((len(low), 0)))]
    while stack:
        if (chunk := next(stack[-1], None)) is None:
            stack.pop()
        elif len(stack) < low.shape[1]:
            stack.append(append_cell(*chunk))
        else:
            yield chunk


def _average_over_outcomes(evaluator: LossEvaluator, cells: Array, fixed_total: bool) -> Array:
    n, (point_count, width) = evaluator.n, cells.shape
    total, max_deviation = n if fixed_total else None, _bound_deviations(cells, n, fixed_total)
    low = np.ceil(n * cells - max_deviation).clip(0)
    high = np.floor(n * cells + max_deviation).clip(0, total)
    # Common logarithms of two bounds on the number of outcomes. A total determines one count.
    size = np.sort(np.log10(high - low + 1))[:, : width - fixed_total].sum(axis=1).max()
    size = min(size, math.log10(math.comb(n + width - 1, n))) if fixed_total else size
    size = max(size, np.log10(max_deviation.max()))
    if size > np.log10(MAX_ENUMERATED_COUNTS / width / evaluator.estimator.relative_cost):
        raise ExactRiskUnavailableError(
            f"the exact sum at n = {n} has about 10^{size:.0f} outcomes, and does not split by "
            "cell: use simulate_risk"
        )

    def compute_terms(counts: Array, truth: Array, zero_weight: bool = False) -> Array:
        mle, offset = counts / n, _compute_deviations(counts, truth, n, fixed_total) / n
        step = evaluator.compute_steps(mle[:, int(fixed_total) :])
        if fixed_total:
            step = CellDivergence(width).prepend_cell_zero(step, 0)
            step[:, 0] = np.where(mle[:, 0] + step[:, 0] <= 2 * ROUNDING, -mle[:, 0], step[:, 0])
        # The divisor is the Poisson probability of the total, which keeps weights from underflow.
        log_weight = np.einsum("...i->...", _compute_log_weights(counts, truth, offset, n))
        weight = np.exp(
            log_weight + fixed_total * _compute_stirling_remainder(np.array([float(n)]))
        )
        return evaluator.compute_terms(
            Outcomes(mle, truth, offset, step), weight * (not zero_weight)
        )

    totals = np.zeros((evaluator.term_count, point_count))
    for rows, counts in _enumerate_outcomes(low, high, total):
        _accumulate_terms(totals, rows, compute_terms(counts, cells[rows]))
    if evaluator.loss.can_be_infinite_on_boundary:
        # An empty cell is possible, however unlikely it is.
        corners = np.eye(width) * n * fixed_total
        totals += compute_terms(corners, np.tile(cells[0], (width, 1)), zero_weight=True).sum(
            axis=1, keepdims=True
        )
    return totals / totals[MASS]


def _average_over_marginals(
    evaluator: LossEvaluator,
    cells: Array,
    fixed_total: bool,
    shift: Array,
    slope: float,
) -> Array | None:
    """Return the averages for each cell of each point, when its step is shift - slope * mle.

    A cap on the sum of the cells' losses couples them. If one may bind, return None.
    """
    n, truth = evaluator.n, cells.reshape(-1, 1)
    shift = np.tile(CellDivergence(cells.shape[1]).prepend_cell_zero(shift, slope), len(cells))
    max_deviation = _bound_deviations(cells, n, fixed_total).ravel()
    if fixed_total:
        truth = np.column_stack([truth, 1 - truth])
        # A cell that is nearly full is counted by its complement, which is known to more digits.
        largest = np.arange(len(cells)), cells.argmax(axis=-1)
        others = cells.copy()
        others[largest] = 0.0
        truth.reshape(*cells.shape, 2)[(*largest, 1)] = others.sum(axis=-1)
    counted = truth.argmin(axis=-1)
    sign, mean = 1 - 2 * counted, n * truth.min(axis=-1)
    center = np.floor(mean)
    # By Poisson's summation formula, four or more nodes in each standard deviation give the same
    # sum to over 100 digits. So the cost does not grow with n.
    stride = np.where(max_deviation < mean / 2, np.maximum(1, np.floor(max_deviation / 60)), 1)
    below = np.ceil(np.minimum(max_deviation, center) / stride)
    above = np.ceil(np.minimum(max_deviation + 1, n - center if fixed_total else np.inf) / stride)

    def compute_terms(rows: Indices, distance: Array, weight: Array | None = None) -> Array:
        count, deviation = center[rows] + distance, (center - mean)[rows] + distance
        share = np.where(counted[rows], n - count, count)[:, None] / n
        cell, offset = truth[rows, :1], (sign[rows] * deviation)[:, None] / n
        log_weight = _compute_log_weights(count, mean[rows] / n, deviation / n, n)
        if fixed_total:
            log_weight += _compute_log_weights(n - count, 1 - mean[rows] / n, -deviation / n, n)
        step = shift[rows, None] - slope * share
        rounding = 4 * ROUNDING * (abs(shift[rows, None]) + (1 + abs(slope)) * share)
        step = np.where(abs(share + step) <= rounding, -share, step)
        step[share + step < 0] = np.nan
        weight = np.exp(log_weight) if weight is None else weight
        return evaluator.compute_terms(
            Outcomes(share, cell, offset, step), weight, ONE_CELL if fixed_total else None
        )

    all_rows = np.arange(len(truth))
    if evaluator.loss.cap < np.inf:
        # Each loss is convex in the count, so it is largest at an end.
        ends = np.maximum(
            *(compute_terms(all_rows, side * stride, np.ones(())) for side in (-below, above))
        )
        worst = ends[LOSS_INDICES].reshape(3, *cells.shape).sum(axis=-1)
        if (worst >= evaluator.loss.cap).any() or ends[FAILED].any():
            return None
    totals = np.zeros((evaluator.term_count, len(truth)))
    for rows, index in _iterate_ranges(below + above + 1):
        _accumulate_terms(totals, rows, compute_terms(rows, (index - below[rows]) * stride[rows]))
    if evaluator.loss.can_be_infinite_on_boundary:
        totals += compute_terms(all_rows, np.where(counted, n, 0) - center, np.zeros(()))
    return (totals / totals[MASS]).reshape(evaluator.term_count, *cells.shape)


def average_over_counts(evaluator: LossEvaluator, cells: Array, fixed_total: bool) -> Array:
    """`cells` has shape (points, cells): the mean counts in one observation, cell 0 included."""
    if evaluator.n * cells.max() > MAX_COUNT:
        raise InvalidArgumentError(
            f"n and at give an expected count of {evaluator.n * cells.max():g}, and exact_risk "
            f"supports at most {MAX_COUNT:g}"
        )
    estimator, n = evaluator.estimator, evaluator.n
    affine = None if evaluator.loss.estimand else estimator.get_affine_map(evaluator.model, n)
    by_cell = _average_over_marginals(evaluator, cells, fixed_total, *affine) if affine else None
    if by_cell is None:
        return _average_over_outcomes(evaluator, cells, fixed_total)
    if (by_cell[FAILED].sum(axis=-1) <= NEGLIGIBLE_PROBABILITY).all():
        return by_cell.sum(axis=-1)
    # Cells can fail together, so how often an estimate does is a question about whole outcomes.
    try:
        return _average_over_outcomes(evaluator, cells, fixed_total)
    except ExactRiskUnavailableError:
        raise UndefinedRiskError(
            f"the estimate leaves the model at n = {n}: a cell is negative with "
            f"probability about {by_cell[FAILED].max():.2g}. For a correction, {CAP_ADVICE}"
        ) from None


def _compute_empty_cell_probability(cells: Array, n: int) -> float:
    """Return P(some cell is empty) for one multinomial, in time linear in the cells."""
    if n < len(cells):
        return 1.0
    # Two cells are empty together less often than if they were independent.
    if (first_order := np.exp(n * np.log1p(-cells)).sum()) < 1e-9:
        return first_order
    # Poisson counts are independent. Cauchy's formula picks out their total of n.
    nodes = 2 * math.isqrt(25 * n) + 61
    angles = 2 * np.pi / nodes * np.arange(min(nodes // 2, 64) + 1)
    total = np.exp(n * (special.expm1(1j * angles) - 1j * angles)) * np.where(angles, 2, 1)
    none_empty = special.log1p(-np.exp(-n * np.outer(np.exp(1j * angles), cells))).sum(axis=1)
    return min(-(total @ special.expm1(none_empty)).real / total.sum().real, 1.0)


def average_over_cells(evaluator: LossEvaluator, truth: Array) -> tuple[Array, Array]:
    """Return the means of the terms over multinomial counts, and P(some cell is empty)."""
    truth = CellDivergence(len(evaluator.center) + 1).prepend_cell_zero(truth)
    means = average_over_counts(evaluator, truth, fixed_total=True)
    return means, np.array([_compute_empty_cell_probability(cells, evaluator.n) for cells in truth])
