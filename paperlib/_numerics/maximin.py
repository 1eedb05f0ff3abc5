"""Maximise the smallest of many concave quadratics, slopes . c - |lengths c|^2 / 2."""

import numpy as np
lazy from scipy import linalg, optimize

from paperlib._numerics.arrays import Array
from paperlib.exceptions import NumericalError

MAX_ITERATIONS = 1000
RTOL, ATOL = 1e-12, 1e-24  # of the gain; under ATOL it is the square of a rounding error
GAP_REDUCTION = 0.1  # the factor on the duality gap that each step aims for
MAX_STEP_FRACTION = 0.95  # of the distance at which a slack or a multiplier would reach 0


def _compute_svd(rows: Array) -> tuple[Array, Array]:
    """Return the singular values and directions of stacked rows, one for each column."""
    count = rows.shape[-1]
    padded = np.concatenate([rows.reshape(-1, count), np.zeros((count, count))])
    return np.linalg.svd(padded, full_matrices=False)[1:]


def _equilibrate_rows(slopes: Array, lengths: Array) -> tuple[Array, Array]:
    """Return each point's rows on a common scale, and the size that each column was divided by."""
    rows = np.concatenate([lengths, slopes[:, None]], axis=1)
    # Points near a boundary have huge entries, which must not hide a difference elsewhere.
    size = np.array([np.median(s[s > 0]) if s.any() else 1 for s in abs(rows).max(axis=1).T])
    rows /= size
    return rows / np.maximum(abs(rows).max(axis=(1, 2), keepdims=True), np.finfo(float).tiny), size


def compute_whitening(slopes: Array, lengths: Array) -> tuple[Array, float]:
    """Return a change of basis that makes the problem well scaled, and its condition number."""
    rows, size = _equilibrate_rows(slopes, lengths)
    singular, directions = _compute_svd(rows)
    scale_factors = 1 / np.maximum(singular / (singular[0] or 1), 1e-12)
    return directions.T * scale_factors / size[:, None], scale_factors[-1]


def _require_bounded(slopes: Array, lengths: Array) -> None:
    rows = _equilibrate_rows(slopes, lengths)[0]
    # A combination that vanishes at every point costs nothing, so its slopes must disagree.
    costs, combinations = _compute_svd(rows[:, :-1])
    free = rows[:, -1] @ combinations[costs <= 1e-14 * _compute_svd(rows)[0][0]].T
    ones = np.ones(len(free))
    if free.size and optimize.linprog(0 * free[0], -free, -ones, bounds=(None, None)).success:
        raise NumericalError(
            "the gain is unbounded: a combination of `basis` vanishes at every point of `at` "
            "while its divergence does not. Add points"
        )


@np.errstate(all="ignore")
def solve_maximin(slopes: Array, lengths: Array) -> tuple[Array, float]:
    """Return the best coefficients and their smallest gain; the first axis runs over points.

    A primal-dual interior-point method maximises t over z = (c, t), subject to gain - t = slack
    and slack >= 0 at each point. Its steps do not depend on the scales of the fields or the gains.
    """
    _require_bounded(slopes, lengths)
    slopes = np.column_stack([slopes, -np.ones(len(slopes))])
    lengths = np.pad(lengths, [(0, 0), (0, 0), (0, 1)])
    z, slacks = np.zeros(slopes.shape[1]), np.linalg.norm(slopes, axis=1)
    multipliers = 1 / slacks / np.sum(1 / slacks)
    for _ in range(MAX_ITERATIONS):
        vectors = lengths @ z
        margins = slopes @ z - np.vecdot(vectors, vectors) / 2
        gap, tolerance = multipliers @ slacks, RTOL * abs(z[-1]) + ATOL
        if gap < tolerance and margins.min() > -tolerance:
            return (z[:-1], float(z[-1])) if z[-1] > ATOL else (np.zeros(len(z) - 1), 0.0)
        # Near a boundary a gain is a small difference of huge terms, so it must clear its rounding.
        rounding = 1e-15 * (abs(slopes) + np.vecmat(abs(vectors), abs(lengths))) @ abs(z)
        residuals = margins - rounding - slacks
        target = GAP_REDUCTION * max(gap, multipliers @ abs(residuals)) / len(slacks)
        jacobian = slopes - np.vecmat(vectors, lengths)
        # Newton's matrix is the Gram matrix of these rows, and too ill-conditioned to be formed.
        rows = np.concatenate([lengths, (jacobian / np.sqrt(slacks[:, None]))[:, None]], axis=1)
        root = np.linalg.qr((rows * np.sqrt(multipliers[:, None, None])).reshape(-1, len(z)), "r")
        ascent = np.eye(len(z))[-1] + (target - multipliers * residuals) / slacks @ jacobian
        step = linalg.cho_solve((root, False), ascent, check_finite=False)
        slack_step = jacobian @ step + residuals
        multiplier_step = (target - multipliers * slack_step) / slacks - multipliers
        decrease = -np.min([slack_step / slacks, multiplier_step / multipliers])
        fraction = 1 / max(1, decrease / MAX_STEP_FRACTION)
        z += fraction * step
        slacks += fraction * slack_step
        multipliers += fraction * multiplier_step
    raise NumericalError(
        f"best_correction did not converge in {MAX_ITERATIONS} iterations, with {len(z) - 1} "
        "fields in `basis`: use fewer"
    )
