"""The likelihood of independent observations, summed from the family's log-density."""

from dataclasses import replace
from functools import cached_property
from itertools import compress

import numpy as np

from paperlib._numerics.arrays import Array, Mask
from paperlib._numerics.constrained_maximization import MaximizationResult, extrapolate_limits
from paperlib.distributions.divergences import Divergence
from paperlib.distributions.family import Family
from paperlib.distributions.log_density_family import LogDensityFamily, QuadratureDivergence
from paperlib.fitting.likelihood import Likelihood
from paperlib.fitting.log_likelihood import CensoredLogLikelihood, LogLikelihood
from paperlib.fitting.result import FitResult
from paperlib.fitting.samples import RawSampleBatch
from paperlib.geometry.charts import Chart


class RawLikelihood(Likelihood):
    samples: RawSampleBatch

    def __init__(self, family: Family, samples: RawSampleBatch) -> None:
        super().__init__(family, samples)
        assert family.log_density
        self.log_density, self.rows = family.log_density, np.arange(len(samples))

    @cached_property
    def objective(self) -> LogLikelihood:
        return self.get_objective(Chart(self.family.space, self.family.geometry))

    def get_objective(self, chart: Chart) -> LogLikelihood:
        """Return the log-likelihoods, with their derivatives in `chart`."""
        log_density, samples = self.log_density.reparametrize(chart), self.samples
        if samples.bounds is not None:
            return CensoredLogLikelihood(log_density, *samples.bounds)
        return LogLikelihood(log_density, samples.values, samples.counts)

    def compute_log_likelihood(self, points: Array) -> Array:
        """Return each sample's log-likelihood at its point, which may lie on the boundary."""
        return self.objective.compute_values(self.rows, points)

    def compute_scores(self, point: Array) -> Array:
        scores, points = tuple(np.ndindex(len(point))), np.tile(point, (len(self.rows), 1))
        return self.objective.compute_sums(scores, self.rows, points) / self.samples.n

    def compute_log_ratios(self, points: Array, truth: Array) -> Array:
        at_truth, *values = (
            self.compute_log_likelihood(np.tile(point, (len(self.rows), 1)))
            for point in (truth, *points)
        )
        return (np.reshape(values, (-1, len(at_truth))) - at_truth).T

    @property
    def divergence(self) -> Divergence:
        if isinstance(self.family.divergence, QuadratureDivergence):
            return replace(self.family.divergence, typical_value=self.samples.values[0, 0])
        return self.family.divergence

    def is_valid_parameter(self, points: Array) -> Mask:
        is_valid = super().is_valid_parameter(points)
        if isinstance(self.family, LogDensityFamily):
            # A user's domain may be wider than the set on which the formula is a density.
            is_undefined = np.isnan(self.compute_log_likelihood(points))
            is_valid &= ~(is_undefined & self.family.space.contains(points))
        return is_valid

    def project_to_boundary_limits(self, result: MaximizationResult, chart: Chart) -> Array:
        """Return the family's points, replaced by their limits where the formula holds there."""
        points, rows = chart.to_family(result.points).copy(), np.flatnonzero(result.on_boundary)
        if len(rows):
            limits = extrapolate_limits(result.barrier_path[:, rows], chart.space)
            limits = chart.to_family(np.where(np.isinf(limits), result.points[rows], limits))
            before, after = (self.objective.compute_values(rows, p) for p in (points[rows], limits))
            points[rows] = np.where(abs(after - before)[:, None] < 0.01, limits, points[rows])
        return points

    def describe_mle_failure(self, fit: FitResult, row: int) -> str:
        space = self.family.space
        # An error in the model itself takes precedence.
        _ = self.family.geometry.evaluate_at(space.test_points[:1]).metric
        has_only_intervals = (
            self.samples.bounds is not None and np.diff(self.samples.bounds.T).all()
        )
        prefix = "`data` has no uncensored value, and " if has_only_intervals else ""
        if not fit.on_boundary[row]:
            return prefix + super().describe_mle_failure(fit, row)
        if np.isin(self.samples.values[row], getattr(self.family, "limits", ())).all():
            return (
                f"the MLE is on the boundary: none of the {self.samples.n} values is uncensored, "
                "so the likelihood has no maximum. PosteriorMode may give an estimate"
            )
        path = fit.points[[row] * 3] if fit.barrier_path is None else fit.barrier_path[:, row]
        limit = extrapolate_limits(path[:, None], space)[0]
        # A coordinate's limit is known if it leaves the space, or if the path has converged to it.
        is_known = ~space.contains(np.where(np.eye(len(limit), dtype=bool), limit, path[-1]))
        is_known |= abs(path[1] - limit) < 1e-6 * abs(limit)
        named = [
            f"{coord} = {f'{value:.5g}'.replace('inf', 'infinity')}"
            for coord, value in compress(zip(space.coords, limit, strict=True), is_known)
        ]
        return (
            f"{prefix}the MLE is on the boundary: the likelihood has no strict maximum inside the "
            f"model, and rises towards {', '.join(named) or 'its boundary'}. Firth() or "
            "PosteriorMode may give an estimate inside"
        )
