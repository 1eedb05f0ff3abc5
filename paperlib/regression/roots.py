"""The choice of one root of the adjusted score equation, which may have several."""

import numpy as np

from paperlib._numerics.arrays import Array, Indices, Mask
from paperlib._numerics.precision.inversion import invert_positive_definite
from paperlib.regression.count_responses import CountResponse
from paperlib.regression.design import Design
from paperlib.regression.scoring import ScoringProblem, ScoringResult, run_scoring

MAX_ACCELERATED_ITERATIONS = 16
MAX_ACCELERATED_LEVERAGE = 0.5
# A covariate so extreme that its rows' responses all agree gives their predictor a variance of at
# least 2 at Firth's fit. The penalised likelihood may then be higher where they lose their weight.
HIGH_VARIANCE, MAX_HIGH_VARIANCE_SUM = 1.8, 2.15
SEARCH_TOLERANCE, SEARCH_ITERATIONS = 5e-3, 30  # enough to rank the maxima
MAX_SEARCH_ROUNDS = 3


def find_count_roots(problem: ScoringProblem, origins: Array) -> ScoringResult:
    """Fit a binomial or Poisson regression. With a canonical link, return the highest maximum."""
    result = ScoringResult.from_initial_points(origins)
    if len(origins) > 1 and not problem.design.is_small:
        for index, totals in enumerate(problem.totals):
            if (root := fit_accelerated(problem, totals, origins[index])) is not None:
                result.points[index], result.converged[index] = root, True
    if len(pending := np.flatnonzero(~result.converged)):
        fit = _search_firth_roots if problem.strength else run_scoring
        result.update(pending, fit(problem.select(pending), origins[pending]))
    return result


def _search_firth_roots(problem: ScoringProblem, origins: Array) -> ScoringResult:
    """Start near the MLE, and search on where that gives no root or perhaps a lower maximum."""
    mle_problem, is_canonical = problem._replace(strength=0.0), problem.response.is_canonical
    if is_canonical:
        points = run_scoring(mle_problem, origins, max_iterations=2).points
    else:
        points = run_scoring(_add_pseudocounts(mle_problem), origins).points
    result = run_scoring(problem, points)
    needs_search = is_canonical and _may_have_higher_maximum(problem, result.points)
    pending = np.flatnonzero(~result.converged | needs_search)
    for _ in range(MAX_SEARCH_ROUNDS):
        if len(pending):
            best = np.where(result.converged[:, None], result.points, points)[pending]
            starts = _list_alternative_starts(problem.select(pending), best)
            pending = improve_roots(problem, result, pending, starts)
    return result


def _add_pseudocounts(problem: ScoringProblem) -> ScoringProblem:
    """Spread half a success and half a failure for each coefficient over the observations.

    The MLE is then finite. It is where brglm2 starts, so both tend to choose the same root.
    """
    assert isinstance(problem.response, CountResponse)
    design, counts = problem.design, problem.counts
    added = design.column_count / 2 * counts / (counts + np.zeros(design.row_count)).sum()
    counts = counts + 2 * added * problem.response.has_trials
    return problem._replace(totals=problem.totals + added, counts=counts, tolerance=0.05)


def _compute_variances(design: Design, weights: Array) -> tuple[Array, Array]:
    """Return the inverse of the information, and the variance of each row's predictor."""
    inverse = invert_positive_definite(design.compute_gram(weights))
    return inverse, design.compute_quadratic_forms(inverse)


def _may_have_higher_maximum(problem: ScoringProblem, points: Array) -> Mask:
    """Sum hat value times variance over the rows of high variance that are like some one row."""
    design, weights = problem.design, problem.compute_terms(points).information[0, 0]
    inverse, variances = _compute_variances(design, weights)
    hat_values = weights * variances * (problem.strength * variances > HIGH_VARIANCE)
    sums = design.compute_quadratic_forms(inverse @ design.compute_gram(hat_values) @ inverse)
    return (problem.strength * sums > MAX_HIGH_VARIANCE_SUM * variances).any(axis=1)


def _list_alternative_starts(problem: ScoringProblem, points: Array) -> Array:
    """Return (samples, 4, d): two points on the way to the MLE, and two that each remove the
    weight of one of the rows that are most likely to hold the fit back."""
    design, mle_problem = problem.design, problem._replace(strength=0.0, tolerance=1e-2)
    near = run_scoring(mle_problem, points, max_iterations=4).points
    far = run_scoring(mle_problem, near, max_iterations=8).points
    terms = problem.compute_terms(points)
    inverse, variances = _compute_variances(design, weights := terms.information[0, 0])
    rows = np.argsort(-weights * variances * np.minimum(variances, 20))[:, :2]
    lengths = np.take_along_axis(10 * np.sign(terms.scores[0]) / variances, rows, axis=1)
    released = points[:, None] + design.basis.T[rows] @ inverse * lengths[..., None]
    return np.concatenate([near[:, None], far[:, None], released], axis=1)


def improve_roots(
    problem: ScoringProblem, result: ScoringResult, samples: Indices, starts: Array
) -> Indices:
    """Update and return the `samples` in which one of `starts` (samples, k, d) leads higher."""
    _, k, d = starts.shape
    repeated = problem.select(samples.repeat(k))._replace(tolerance=SEARCH_TOLERANCE)
    others = run_scoring(repeated, starts.reshape(-1, d), SEARCH_ITERATIONS).points
    candidates = np.concatenate([result.points[samples, None], others.reshape(starts.shape)], 1)
    # Most runs come back to the known root, and need no objective.
    z, has_root = problem.design.compute_row_points(candidates), result.converged[samples]
    is_same = (abs(z - z[:, :1]) < 0.02 * (2 + abs(z[:, :1]))).all(axis=(2, 3))
    is_new = ~(is_same & has_root[:, None] & (not problem.design.shared_count))
    is_new[:, 0] = has_root & is_new.any(axis=1)
    values, subset = np.full(is_new.shape, -np.inf), problem.select(samples[is_new.nonzero()[0]])
    values[is_new] = _compute_objective(subset, candidates[is_new])
    if (is_higher := values.max(axis=1) > values[:, 0] + 1e-6).any():
        best = candidates[is_higher, values[is_higher].argmax(axis=1)]
        result.update(samples[is_higher], run_scoring(problem.select(samples[is_higher]), best))
    return samples[is_higher]


def _compute_objective(problem: ScoringProblem, points: Array) -> Array:
    """Return the log-likelihood, penalised by Jeffreys' prior to the power `strength`."""
    design, z = problem.design, problem.design.compute_row_points(points)
    rows = problem.response.compute_log_likelihood(z, problem.totals, problem.counts, np.s_[:1])[0]
    values = rows.sum(axis=-1)
    if problem.strength and len(points):
        information = design.sum_matrices(problem.compute_terms(points).information)
        values += problem.strength / 2 * np.linalg.slogdet(information).logabsdet
    return np.where(np.isnan(values), -np.inf, values)


def fit_accelerated(problem: ScoringProblem, totals: Array, gamma: Array) -> Array | None:
    """Fit one sample with few matrix products, or return None if that is not reliable.

    A cycle is `period` steps that share one inverse of the information. In the warm-up steps a
    multiple of the identity stands for it, since the basis is orthonormal.
    """
    design, counts, strength = problem.design, problem.counts, problem.strength
    assert isinstance(problem.response, CountResponse)
    basis, compute_terms = design.basis, problem.response.compute_count_terms
    mean_hat = design.column_count / design.row_count
    period, best_rate = (1, 0.2) if design.is_small else (2, mean_hat**2)
    warm_up = 2 if design.is_small and design.row_count < 100 else 3  # cheaper than a cycle
    variance = np.einsum("in,in->n", basis, basis)
    if np.maximum.reduce(variance) > MAX_ACCELERATED_LEVERAGE:
        return None
    target = last_step = gamma
    square, cycle_size = 0.0, np.inf  # of the last step; of the last cycle's first step
    for iteration in range(-warm_up, MAX_ACCELERATED_ITERATIONS):
        predictors = gamma.dot(basis) + design.offset if design.has_offset else gamma.dot(basis)
        score, weight, adjustment = compute_terms(predictors, totals, counts)
        if starts_cycle := iteration >= 0 and iteration % period == 0:
            inverse = invert_positive_definite(design.compute_gram(weight))
            variance = design.compute_quadratic_forms(inverse) if strength else variance
        if strength:  # the hat values always add up to the number of columns
            scale = 1 if starts_cycle else design.column_count / weight.dot(variance)
            adjustment *= weight * variance
            score += adjustment if strength * scale == 1 else adjustment * (strength * scale)
        gradient = basis.dot(score)
        step = (
            gradient * (design.row_count / np.add.reduce(weight))
            if iteration < 0
            else inverse.dot(gradient)
        )
        last_target, last_square, square = target, square, float(step.dot(step))
        size = (square / design.row_count) ** 0.5  # the root mean square change of the predictors
        gamma = target = gamma + (step if size < 1.5 else step / size)
        is_comparable = not starts_cycle or (iteration and period == 1)
        if square < last_square < 2 * design.row_count and is_comparable:
            # The secant through two steps of one kind, as in Anderson's acceleration.
            cross = float(step.dot(last_step))
            share = (square - cross) / max(square - 2 * cross + last_square, 1e-300)
            gamma = target + max(share, -1) * (last_target - target)
        last_step = step
        if starts_cycle:
            rate, cycle_size = size / max(cycle_size, 1e-300), size
            if not (rate < 0.9 or size > 0.5):
                break
            error = size * max(rate, best_rate) if iteration else size
        if iteration >= 0 and (iteration + 1) % period == 0 and error < problem.tolerance:
            # This bounds the sums in `_may_have_higher_maximum`, and is quicker.
            high = variance * (variance > HIGH_VARIANCE / max(strength, 1e-100))
            return gamma if strength * weight.dot(high * high) <= MAX_HIGH_VARIANCE_SUM else None
    return None
