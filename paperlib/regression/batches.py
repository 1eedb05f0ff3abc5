"""A regression's batches of samples: observed, drawn, degenerate or enumerated."""

from collections.abc import Iterator
from functools import cached_property
from math import prod

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy import special

from paperlib._numerics.arrays import Array
from paperlib._validation.regression import parse_responses
from paperlib.distributions.sampling_distributions import SamplingDistribution
from paperlib.exceptions import InvalidArgumentError
from paperlib.fitting.batches import (
    count_draws,
    create_degenerate_batch,
    draw_batch,
    parse_array_batch,
)
from paperlib.fitting.mle import FittedBatch, fit_mle
from paperlib.fitting.result import InitialValues
from paperlib.regression.count_responses import BinomialResponse
from paperlib.regression.family import Regression
from paperlib.regression.likelihood import RegressionLikelihood, RegressionSampleBatch

TOLERANCE = 1e-8
SIMULATION_TOLERANCE = 1e-5  # far under the noise of any simulation, and a third faster


def _create_batch(
    family: Regression, samples: RegressionSampleBatch, starts: Array, tolerance: float = TOLERANCE
) -> FittedBatch:
    likelihood = RegressionLikelihood(family, samples, tolerance)
    return FittedBatch(likelihood, InitialValues.from_points(starts))


@parse_array_batch.register(Regression)
def _parse_batch(
    family: Regression, data: ArrayLike, counts: ArrayLike | None, starts: Array
) -> FittedBatch:
    if counts is not None:
        raise InvalidArgumentError(
            "a regression takes one response for each row, and no `counts`: for the successes in "
            "several trials, build the model with `trials`"
        )
    design, is_binomial = family.design, isinstance(family.response, BinomialResponse)
    y = parse_responses(data, design.rows, design.trials if is_binomial else None)
    family.response.require_possible(y, design.trials)
    totals = y.reshape(1, -1, design.row_count)
    return _create_batch(family, RegressionSampleBatch(totals, totals.shape[1], True), starts)


def _count_pooled(family: Regression, n: int, keep_observations: bool) -> int:
    """Return how many of a row's `n` observations are drawn as one total."""
    return n if family.response.is_pooled and not keep_observations else 1


@count_draws.register
def _count_draws(family: Regression, n: int, keep_observations: bool = False) -> int:
    return family.design.row_count * n // _count_pooled(family, n, keep_observations)


@draw_batch.register
def _draw_batch(
    family: Regression,
    rng: Generator,
    truth: Array,
    n: int,
    size: int,
    keep_observations: bool = False,
    proposal_points: Array | None = None,
) -> FittedBatch:
    points = truth[None] if proposal_points is None else proposal_points
    pooled_count = _count_pooled(family, n, keep_observations)
    z = family.design.compute_row_points_at(points)[:, None, None]
    shape = len(points), size, n // pooled_count, family.design.row_count
    totals = family.response.draw_totals(rng, z, family.design.trials * pooled_count, shape)
    samples = RegressionSampleBatch(totals.reshape(-1, *shape[2:]), n)
    return _create_batch(family, samples, truth[None], SIMULATION_TOLERANCE)


@create_degenerate_batch.register
def _create_degenerate_batch(
    family: Regression, truth: Array, n: int, alpha: float, keep_observations: bool = False
) -> FittedBatch | None:
    """The fit of a separated sample rules out responses that the truth allows."""
    design, response = family.design, family.response
    if alpha < 1 or not response.is_count:
        return None
    is_positive = design.basis[0] > 0
    patterns = np.array([0 * is_positive, is_positive, ~is_positive, is_positive | ~is_positive])
    pooled_count = _count_pooled(family, n, keep_observations)
    totals = np.repeat((patterns * design.trials * pooled_count)[:, None], n // pooled_count, 1)
    likelihood = RegressionLikelihood(family, RegressionSampleBatch(totals, n), TOLERANCE)
    fit = fit_mle(likelihood, InitialValues.from_points(truth[None]))
    separated = RegressionSampleBatch(totals[likelihood.find_separated(fit)], n)
    return _create_batch(family, separated, truth[None]) if len(separated) else None


class BinomialRegression(Regression):
    """A regression with finitely many outcomes, so that its risks have exact sums."""

    response: BinomialResponse

    @cached_property
    def sampling_distribution(self) -> BinomialOutcomes:  # type: ignore[override]
        return BinomialOutcomes(self)


class BinomialOutcomes(SamplingDistribution):
    """Every outcome of a binomial regression. Equal rows form a group with one total."""

    def __init__(self, family: BinomialRegression) -> None:
        self.family, design, zeros = family, family.design, np.zeros(family.design.row_count)
        table = np.column_stack([design.basis.T, design.offset + zeros]).round(13) + 0.0
        _, self.first_rows, self.groups = np.unique(
            table, return_index=True, return_inverse=True, axis=0
        )
        self.trials = np.bincount(self.groups, design.trials + zeros)

    def count_entries(self, n: int) -> float:
        """Return the number of outcomes times the number of groups, without listing them."""
        return prod((n * self.trials + 1).tolist()) * len(self.trials)

    def iterate_outcomes(self, truth: Array, n: int) -> Iterator[tuple[FittedBatch, Array]]:
        """Yield chunks of outcomes, with their probabilities at truths (m, d) as (m, chunk)."""
        design, groups = self.family.design, self.groups
        shares, trials = design.trials / np.maximum(self.trials[groups], 1), n * self.trials
        z = design.compute_row_points_at(truth)[:, None, self.first_rows]
        success, failure = self.family.response.compute_probabilities(z)
        shape, chunk_size = [int(t) + 1 for t in trials], 1 + 2**15 // design.row_count
        for start in range(0, prod(shape), chunk_size):
            indices = np.arange(start, min(start + chunk_size, prod(shape)))
            k = np.stack(np.unravel_index(indices, shape), axis=-1)
            logs = -special.betaln(k + 1, trials - k + 1) - np.log1p(trials)
            logs = logs + special.xlogy(k, success) + special.xlogy(trials - k, failure)
            samples = RegressionSampleBatch(k[:, None, groups] * shares, n)
            yield _create_batch(self.family, samples, truth[:1]), np.exp(logs.sum(axis=-1))
