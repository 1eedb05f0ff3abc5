"""The maximum likelihood estimate. Every route gets it from this module."""

from dataclasses import dataclass
from functools import cached_property
from itertools import batched

import numpy as np

from paperlib._numerics.arrays import Array
from paperlib._numerics.constrained_maximization import maximize_multistart
from paperlib._numerics.objectives import select_problems
from paperlib.distributions.exponential_family import ExponentialFamily
from paperlib.distributions.family import HasClosedFormMLE
from paperlib.fitting.censored_boundary import trace_paths_to_point_mass
from paperlib.fitting.initial_values import is_computable
from paperlib.fitting.likelihood import HasScoreSolver, Likelihood
from paperlib.fitting.raw_likelihood import RawLikelihood
from paperlib.fitting.result import FitResult, FitStatus, InitialValues
from paperlib.fitting.samples import SampleBatch, SufficientStatisticBatch
from paperlib.fitting.sufficient_likelihood import SufficientStatisticLikelihood
from paperlib.geometry.charts import Chart
from paperlib.geometry.fields import NaturalGradientField

RETRY_BATCH_SIZE = 32


def fit_mle(likelihood: Likelihood, initial_values: InitialValues) -> FitResult:
    """Return each sample's MLE: in closed form, by a likelihood's own solver, or by a search."""
    family = likelihood.family
    if isinstance(likelihood, SufficientStatisticLikelihood):
        points = likelihood.samples.mle
        return FitResult.from_points(points, ~family.space.contains(points), FitStatus.ON_BOUNDARY)
    if isinstance(likelihood, HasScoreSolver):
        return likelihood.solve_score(NaturalGradientField(), initial_values)
    assert isinstance(likelihood, RawLikelihood)
    if initial_values.known_mle is not None:
        points = initial_values.known_mle
    elif isinstance(family, HasClosedFormMLE) and likelihood.samples.bounds is None:
        points = family.compute_mle(likelihood.samples.values, likelihood.samples.counts)
    else:
        return _search_mle(likelihood, initial_values)
    return FitResult.from_points(points, ~family.space.contains(points))


def _search_mle(likelihood: RawLikelihood, initial_values: InitialValues) -> FitResult:
    family, log_density, objective = likelihood.family, likelihood.log_density, likelihood.objective
    starts = np.tile(initial_values.primary, (len(likelihood.samples), 1))
    known_paths = trace_paths_to_point_mass(family, likelihood.samples.values, starts[0])
    starts[is_known := ~np.isnan(known_paths[-1, :, 0])] = np.nan  # which no solver runs from
    result = maximize_multistart(objective, family.space, starts, initial_values.alternatives)
    on_boundary, path = result.on_boundary, result.barrier_path
    on_boundary[is_known], path[:, is_known] = True, known_paths[:, is_known]
    failed = np.flatnonzero(np.isnan(result.points[:, 0]))
    # Retry the failures from the fallbacks, for as long as that helps.
    for rows in map(np.array, batched(failed, RETRY_BATCH_SIZE, strict=False)):
        retry = maximize_multistart(
            select_problems(objective, rows), family.space, starts[rows], initial_values.fallbacks
        )
        on_boundary[rows], path[:, rows] = retry.on_boundary, retry.barrier_path
        if np.isnan(retry.points).all():
            break
    np.copysign(path, starts, out=path, where=log_density.structure.is_sign_invariant)
    path[:, ~is_computable(log_density, likelihood.samples.values[:, 0], path[-1])] = np.nan
    points = likelihood.project_to_boundary_limits(result, Chart(family.space, family.geometry))
    points[is_known] = path[-1, is_known]
    return FitResult.from_points(points, on_boundary, barrier_path=path)


@dataclass(frozen=True, eq=False)
class FittedBatch:
    """What an estimator is given: samples, their likelihood, and their MLEs, fitted on demand."""

    likelihood: Likelihood
    initial_values: InitialValues

    @classmethod
    def from_mles(cls, family: ExponentialFamily, samples: SufficientStatisticBatch) -> FittedBatch:
        likelihood = SufficientStatisticLikelihood(family, samples)
        return cls(likelihood, InitialValues.from_points(samples.mle[:0]))

    def __len__(self) -> int:
        return len(self.samples)

    @property
    def samples(self) -> SampleBatch:
        return self.likelihood.samples

    @property
    def n(self) -> int:
        return self.samples.n

    @cached_property
    def fit(self) -> FitResult:
        return fit_mle(self.likelihood, self.initial_values)

    @property
    def mle(self) -> Array:
        """Shape (samples, d), in the family's own coordinates; NaN where there is none."""
        return self.fit.points

    def describe_mle_failure(self, row: int) -> str:
        return self.likelihood.describe_mle_failure(self.fit, row)
