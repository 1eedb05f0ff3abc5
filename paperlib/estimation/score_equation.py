"""Solve the adjusted score equation, score + g h = 0, for a batch of samples.

If g h is a gradient, the root is the highest maximum. Otherwise it is found from the MLE.
"""

import numpy as np

from paperlib._numerics.arrays import Array
from paperlib._numerics.constrained_maximization import MaximizationResult, extrapolate_limits
from paperlib._numerics.evaluation import evaluate
from paperlib._numerics.formulas.symbolic import differentiate_tensor
from paperlib._numerics.interpolation import Interpolant
from paperlib.distributions.exponential_family import ExponentialFamily
from paperlib.fitting.interior_starts import choose_interior_starts
from paperlib.fitting.likelihood import HasScoreSolver
from paperlib.fitting.mle import FittedBatch
from paperlib.fitting.posterior import maximize_posterior
from paperlib.fitting.raw_likelihood import RawLikelihood
from paperlib.fitting.result import FitResult, FitStatus
from paperlib.fitting.samples import SufficientStatisticBatch
from paperlib.fitting.sufficient_likelihood import SufficientStatisticLikelihood
from paperlib.geometry.charts import Chart
from paperlib.geometry.fields import NaturalGradientField
from paperlib.geometry.symbolic import SymbolicGeometry


def solve_adjusted_score(batch: FittedBatch, chart: Chart, h: NaturalGradientField) -> FitResult:
    """Return the roots, or their limits, in the family's coordinates."""
    likelihood, space = batch.likelihood, batch.likelihood.family.space
    if isinstance(likelihood, HasScoreSolver):
        return likelihood.solve_score(h, batch.initial_values)
    if _is_zero(chart, h):
        return batch.fit
    assert isinstance(likelihood, RawLikelihood | SufficientStatisticLikelihood)
    starts, others = choose_interior_starts(batch, chart), batch.initial_values.alternatives
    if any(h.weights):  # no objective ranks the roots, so the one near the MLE is preferred
        others = others[: 0 if batch.fit.is_attained.any() else 3]
    others = chart.from_family(others) if len(others) else others
    objective = likelihood.get_objective(chart)
    result = maximize_posterior(objective, chart.space, starts, others, h, chart.geometry, batch.n)
    if isinstance(likelihood, RawLikelihood):
        points = likelihood.project_to_boundary_limits(result, chart)
        status = np.where(space.contains(points), FitStatus.LIMIT, FitStatus.ON_BOUNDARY)
        return FitResult.from_points(points, result.on_boundary, status)
    points = _extrapolate_roots(result, batch, chart)
    return FitResult.from_points(points, ~space.contains(points), FitStatus.ON_BOUNDARY)


def compute_root_correction(batch: FittedBatch, chart: Chart, h: NaturalGradientField) -> Array:
    """Return each root minus the MLE, with all the digits that are known."""
    family, samples = batch.likelihood.family, batch.samples
    if not isinstance(samples, SufficientStatisticBatch) or _is_zero(chart, h):
        return solve_adjusted_score(batch, chart, h).points - batch.mle
    assert isinstance(family, ExponentialFamily)
    if not (samples.allow_interpolation and any(h.weights)):
        return _compute_precise_correction(family, samples.mle, samples.n, chart, h)

    def compute_with_scales(mle: Array) -> Array:
        corrections = _compute_precise_correction(family, mle, samples.n, chart, h)
        units = evaluate(family.geometry.metric.diagonal(), family.coords, mle) ** -0.5
        return np.stack([corrections, abs(corrections) + units / samples.n])

    # Simulated MLEs lie so close together that Firth's correction can be interpolated.
    return Interpolant(compute_with_scales, family.space, -np.eye(len(family.coords)))(samples.mle)


def _is_zero(chart: Chart, h: NaturalGradientField) -> bool:
    """Return whether `h` only removes the bias, which is 0 in expectation coordinates."""
    return chart.geometry.is_flat and h.u.is_number and not any(h.weights[1:])


@np.errstate(all="ignore")
def _extrapolate_roots(result: MaximizationResult, batch: FittedBatch, chart: Chart) -> Array:
    """Return an exponential family's roots or their limits; NaN where a limit is infinite."""
    roots = extrapolate_limits(result.barrier_path, chart.space)
    roots = chart.to_family(np.where(np.isfinite(roots), roots, np.nan))
    # A posterior may be unbounded. Its mode is then an MLE on the boundary, if the run ends there.
    mle = chart.from_family(batch.mle)
    ends_at_mle = abs(result.primary_end_points - mle) < 1e-9 / batch.n + 1e-15
    ends_at_mle = (ends_at_mle | (abs(roots - batch.mle) < 1e-12)).all(axis=1)
    return np.where((ends_at_mle & ~chart.space.contains(mle))[:, None], batch.mle, roots)


@np.errstate(all="ignore")
def _compute_precise_correction(
    family: ExponentialFamily, mle: Array, n: int, chart: Chart, h: NaturalGradientField
) -> Array:
    """At a root, the expectation coordinates exceed the MLE's by the image of h/n."""
    batch = FittedBatch.from_mles(family, SufficientStatisticBatch(mle, n))
    roots = solve_adjusted_score(batch, chart, h).points
    difference = roots - mle
    if not (abs(difference) < 1e-4 * abs(roots)).any():
        return difference
    assert isinstance(chart.geometry, SymbolicGeometry)
    field = chart.vector_to_family(h.evaluate(chart.geometry))
    precise = evaluate(field, chart.coords, chart.from_family(roots)) / n
    if not family.geometry.is_flat:
        jacobian = differentiate_tensor(family.geometry.dual_coordinates.mean, family.coords)
        end, middle = (
            evaluate(jacobian, family.coords, p) for p in (roots, roots - difference / 2)
        )
        is_regular = np.isfinite(middle).all(axis=(1, 2)) & (np.linalg.det(middle) != 0)
        second_order = ((end - middle) @ precise[..., None])[is_regular]
        precise[is_regular] += np.linalg.solve(middle[is_regular], second_order)[..., 0]
    return np.where(abs(precise - difference) <= 1e-13 * abs(roots), precise, difference)
