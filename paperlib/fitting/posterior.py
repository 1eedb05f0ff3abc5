"""Maximize a likelihood times a prior, or solve an adjusted score equation, by Newton's method."""

from functools import lru_cache
from itertools import product

import numpy as np
import sympy as sp

from paperlib._numerics.arrays import Array, Indices, Mask
from paperlib._numerics.constrained_maximization import MaximizationResult, maximize_multistart
from paperlib._numerics.formulas.numeric_function import NumericFunction
from paperlib._numerics.newton import estimate_scales, get_log_scale_mask, maximize_newton
from paperlib._numerics.objectives import (
    Objective,
    ObjectiveValues,
    compile_objective,
    sum_objectives,
)
from paperlib._numerics.parameter_space import ParameterSpace
from paperlib._numerics.precision.overflow import MAX_DIRECT_POWER
from paperlib.fitting.field_evaluation import create_field_evaluator
from paperlib.geometry.fields import NaturalGradientField
from paperlib.geometry.numeric import ModelGeometry


def _compile_prior(log_prior: sp.Expr, space: ParameterSpace) -> Objective:
    return compile_objective(log_prior, space.coords, (), np.empty((1, 0)))


def _find_maxima(objective: Objective, space: ParameterSpace, problem: int, starts: Array) -> Array:
    """Return the maxima of one problem that `starts` lead to, each once."""
    maxima = maximize_newton(objective, space, np.full(len(starts), problem), starts).maxima
    if not len(maxima := maxima[~np.isnan(maxima[:, 0])]):
        return maxima
    # In standard errors, since the copies of a coordinate that is 0 share no digit.
    scales = estimate_scales(objective(np.full(len(maxima), problem), maxima).hessian, maxima)
    return maxima[np.unique((maxima / scales.min(axis=0)).round(3), True, axis=0)[1]]


@lru_cache(maxsize=64)
def _find_prior_modes(log_prior: sp.Expr, space: ParameterSpace) -> Array:
    """Return the modes of a prior: at odds with the data, it gives the posterior another near one.

    A narrow component of a mixture is invisible from afar, so each is also maximized separately.
    """
    if log_prior.has(NumericFunction):
        return space.test_points[:0]
    sums = [f for log in log_prior.atoms(sp.log) for f in sp.Mul.make_args(log.args[0]) if f.is_Add]
    components = [
        sp.Add(*(power * sp.log(base) for base, power in factors if (base**power).free_symbols))
        for term in sp.ordered({term for total in sums for term in total.args})
        if term.has(sp.exp)
        or any(p.exp.is_number and abs(p.exp) > MAX_DIRECT_POWER for p in term.atoms(sp.Pow))
        for factors in [[factor.as_base_exp() for factor in sp.Mul.make_args(term)]]
    ]
    priors = (_compile_prior(formula, space) for formula in (log_prior, *components))
    return np.vstack([_find_maxima(prior, space, 0, space.test_points[::2]) for prior in priors])


def _find_conflict_modes(
    prior: Objective, posterior: Objective, space: ParameterSpace, starts: Array, n: int
) -> Array:
    """Return the posterior's modes for the sample that conflicts most with the prior.

    The posterior may then have a higher mode at a diffuse distribution, even if the prior has no
    mode. The search runs if the log-prior can increase by more than half the sample size `n`.
    """
    value, gradient, hessian = prior(np.zeros(len(starts), int), starts)
    curvatures = abs(np.einsum("mii->mi", hessian))
    steps = np.where(curvatures > 0, gradient / curvatures, np.sign(gradient) * abs(starts))
    predicted_increases = np.fmax(np.vecdot(steps, gradient) / 2, 0)  # z^2/2 for a normal prior
    row, is_log_scale = int(predicted_increases.argmax()), get_log_scale_mask(space)
    # A line search in the locations, since the quadratic model underestimates a heavy tail.
    location_step = np.where(~is_log_scale & (curvatures[row] > 0), steps[row], 0)
    trials = starts[row] + np.outer(0.5 ** np.arange(40), location_step)
    values = np.fmax(prior(np.zeros(len(trials), int), trials).value, -np.inf)
    if not max(predicted_increases[row], values.max() - value[row]) > n / 2:
        return starts[:0]
    origin, offsets = trials[values.argmax()], space.test_points  # of every order of magnitude
    perturbed_starts = np.where(is_log_scale, origin * abs(offsets), origin + offsets)
    return _find_maxima(posterior, space, row, perturbed_starts)


def _move_into_support(
    starts: Array, log_prior: sp.Expr, space: ParameterSpace, posterior: Objective
) -> Array:
    """Return `starts`, each replaced by a point of high `posterior` if the prior excludes it."""

    def is_supported(points: Array) -> Mask:
        value, gradient, hessian = _compile_prior(log_prior, space)(
            np.zeros(len(points), int), points
        )
        return space.contains(points) & np.isfinite(value + gradient.sum(1) + hessian.sum((1, 2)))

    if not len(rows := np.flatnonzero(~is_supported(starts))):
        return starts
    # The ends of a support are usually among the numbers in the formula, up to their signs.
    ends = np.array([0, *log_prior.atoms(sp.Rational, sp.Float)], float)
    ends = np.unique([ends, -ends])
    values = np.concatenate([(ends[1:] + ends[:-1]) / 2, 2 * ends, space.test_points.ravel()])
    candidates = np.random.default_rng(0).choice(values, (4096, starts.shape[1]))
    # Try each candidate with the sample's own values of the other coordinates, and whole.
    masks = [log_prior.has(coord) for coord in space.coords], True
    starts, best = starts.copy(), np.full(len(rows), -np.inf)
    for candidate, mask in product(candidates[is_supported(candidates)][:16], masks):
        trials = np.where(mask, candidate, starts[rows])
        trial_values = posterior(rows, trials).value
        is_better = (trial_values > best) & is_supported(trials)
        starts[rows[is_better]], best[is_better] = trials[is_better], trial_values[is_better]
    return starts


def _change_basis(objective: Objective, basis: Array) -> Objective:
    """Return the objective whose value at x is that of `objective` at `basis` @ x."""

    def evaluate_in_basis(problems: Indices, points: Array) -> ObjectiveValues:
        value, gradient, hessian = objective(problems, points @ basis.T)
        return ObjectiveValues(value, gradient @ basis, basis.T @ hessian @ basis)

    return objective if np.array_equal(basis, np.eye(len(basis))) else evaluate_in_basis


@np.errstate(all="ignore")
def maximize_posterior(
    likelihood: Objective,
    space: ParameterSpace,
    starts: Array,
    shared_starts: Array,
    h: NaturalGradientField,
    geometry: ModelGeometry,
    n: int,
    basis: Array | None = None,
) -> MaximizationResult:
    """Solve score + g h = 0. If g h is a gradient, return the highest maximum that is found.

    The result and the first four arguments, which are those of `maximize_multistart`, are in the
    solver's coordinates. `h` and `geometry` are in the model's, which are `basis` times those.
    Each sample has `n` observations.
    """
    basis = np.eye(starts.shape[1]) if basis is None else basis
    objective = likelihood
    if len(starts) and not h.u.is_number:
        prior, inverse = _compile_prior(h.u, geometry.space), np.linalg.inv(basis)
        objective = sum_objectives((1, likelihood), (1, _change_basis(prior, basis)))
        posterior = _change_basis(objective, inverse)
        points = _move_into_support(starts @ basis.T, h.u, geometry.space, posterior)
        modes = _find_conflict_modes(prior, posterior, geometry.space, points, n)
        modes = np.vstack([_find_prior_modes(h.u, geometry.space), modes])
        starts, shared_starts = points @ inverse.T, np.vstack([shared_starts, modes @ inverse.T])
    if not any(h.weights):
        return maximize_multistart(objective, space, starts, shared_starts)
    field = create_field_evaluator(geometry, NaturalGradientField(weights=h.weights), True)

    def adjust_score(points: Array) -> Array:
        return field(points @ basis.T) @ basis

    return maximize_multistart(objective, space, starts, shared_starts, adjust_score)
