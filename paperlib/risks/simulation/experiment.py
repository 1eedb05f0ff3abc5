"""Draw samples in chunks, fit them once, weight them, and evaluate every estimator's losses."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from paperlib._numerics.arrays import Array, Indices, Mask
from paperlib._numerics.row_errors import compute_rows_skipping_errors
from paperlib.estimation.base import Estimator
from paperlib.exceptions import EstimationError, PaperlibError, UnsupportedError
from paperlib.fitting.batches import count_draws, draw_batch
from paperlib.fitting.mle import FittedBatch
from paperlib.model import Model
from paperlib.risks.estimand_errors import get_mle_path
from paperlib.risks.outcomes import (
    CAP_ADVICE,
    LOSS_INDICES,
    LossFunction,
    Outcomes,
    replace_baseline,
)
from paperlib.risks.simulation.importance_sampling import (
    MAX_METRIC_DIMENSION,
    choose_proposal_points,
)

MAX_CHUNK_NUMBERS = 2**18  # or 8 times as many, where a function's calls dominate the cost
MAX_DRAWN_OBSERVATIONS, MAX_SUMMARIZED_OBSERVATIONS = 10**7, 10**12  # in one sample
# A Python function may be slow, so its calls are divided into this many chunks. Workers can then
# share them, and an interrupt waits for only one.
FUNCTION_CHUNK_COUNT, MIN_FUNCTION_CHUNK_SIZE = 40, 100


class ChunkJob(NamedTuple):
    start: int
    size: int
    proposal_rows: range | None = None  # None for replicates, which are drawn at the truth


class Chunk(NamedTuple):
    mle: Array  # NaN on the boundary
    scores: Array  # whitened, so that under the truth they have mean 0 and unit covariance
    weights: Array  # the likelihood under the truth, over its mean at the truth and the proposals
    replicate_count: int
    boundary_count: int  # among the replicates
    terms: list[Array | PaperlibError]  # for each estimator

    def get_terms(self, index: int) -> Array:
        """Return one estimator's terms, or raise the error that occurred for it."""
        if isinstance(terms := self.terms[index], PaperlibError):
            raise terms
        return terms


def call_or_get_error[*Arguments, Result](
    function: Callable[[*Arguments], Result], *arguments: *Arguments
) -> Result | PaperlibError:
    """Return an error as a value, so that one estimator's failure does not stop the others."""
    try:
        return function(*arguments)
    except PaperlibError as error:
        return error


@dataclass(frozen=True, eq=False)
class Experiment:
    """All that a worker needs. Points are in the family's own coordinates."""

    model: Model
    estimators: tuple[Estimator, ...]
    truth: Array
    n: int
    loss: LossFunction
    entropy: tuple[int, ...]
    replicates: int
    baseline: Estimator | None = None  # in place of the MLE
    proposal_points: Array = field(default_factory=lambda: np.empty(0))
    samples_per_proposal: int = 1

    def __post_init__(self) -> None:
        count = count_draws(self.model.family, self.n, self.keeps_observations)
        max_n = (
            MAX_DRAWN_OBSERVATIONS * self.n // count
            if count > MAX_DRAWN_OBSERVATIONS
            else MAX_SUMMARIZED_OBSERVATIONS
        )
        if self.n > max_n:
            raise UnsupportedError(
                f"n = {self.n:,}, but this model is simulated up to n = {max_n:,}: "
                "gain gives the limit"
            )

    @property
    def keeps_observations(self) -> bool:
        return any(
            estimator and estimator.needs_sample for estimator in (*self.estimators, self.baseline)
        )

    @property
    def control_dimension(self) -> int:
        """The number of coordinates whose scores are control variates: all of them, or none."""
        return len(self.truth) * (len(self.truth) <= MAX_METRIC_DIMENSION)

    def add_proposals(self) -> Experiment:
        """Return the experiment with one importance sample for every four replicates."""
        points = choose_proposal_points(self.model.family, tuple(self.truth), self.n)
        count = 1 + self.replicates // (4 * len(points) + 1)
        return replace(self, proposal_points=points, samples_per_proposal=count)

    def iterate_jobs(self) -> Iterator[ChunkJob]:
        count = count_draws(self.model.family, self.n, self.keeps_observations)
        size = max(1, MAX_CHUNK_NUMBERS // (count + 16 + len(self.truth)))
        if self.keeps_observations:
            size = min(
                8 * size, max(MIN_FUNCTION_CHUNK_SIZE, self.replicates // FUNCTION_CHUNK_COUNT)
            )
        for start in range(0, self.replicates, size):
            yield ChunkJob(start, min(size, self.replicates - start))
        row_count = max(1, size // self.samples_per_proposal)
        for first in range(0, len(self.proposal_points), row_count):
            for start in range(0, self.samples_per_proposal, size):
                rows = range(len(self.proposal_points))[first : first + row_count]
                yield ChunkJob(start, min(size, self.samples_per_proposal - start), rows)

    def draw_samples(self, job: ChunkJob) -> FittedBatch:
        """Each job has its own seed, so the result does not depend on the workers."""
        rows = job.proposal_rows
        key, points = (
            ([job.start, rows[0]], self.proposal_points[rows]) if rows else ([job.start], None)
        )
        rng = np.random.default_rng(np.random.SeedSequence(self.entropy, spawn_key=key))
        return draw_batch(
            self.model.family, rng, self.truth, self.n, job.size, self.keeps_observations, points
        )

    @np.errstate(all="ignore")
    def compute_chunk(self, job: ChunkJob) -> Chunk:
        # Once glibc has freed a block this large, it keeps the memory of later temporaries, whose
        # page faults would otherwise take a quarter of the time. The block is never written to.
        np.empty(8 * MAX_CHUNK_NUMBERS)
        samples, truth = self.draw_samples(job), self.truth
        drawn_count = 0 if job.proposal_rows else job.start + job.size
        distinct = {id(each): each for each in (*self.estimators, self.baseline) if each}
        computed = {
            key: call_or_get_error(self.compute_terms, estimator, samples, drawn_count)
            for key, estimator in distinct.items()
        }
        terms = [computed[id(estimator)] for estimator in self.estimators]
        if isinstance(baseline_terms := computed.get(id(self.baseline)), PaperlibError):
            terms = [baseline_terms] * len(terms)
        elif baseline_terms is not None:
            terms = [
                x if isinstance(x, PaperlibError) else replace_baseline(x, baseline_terms)
                for x in terms
            ]

        scores = np.empty((len(samples), 0))
        if self.control_dimension:
            metric = self.model.family.geometry.evaluate_at(truth).metric.astype(float)
            whitening = np.linalg.inv(np.linalg.cholesky(metric)).T
            scores = np.sqrt(self.n) * samples.likelihood.compute_scores(truth) @ whitening
        ratios = np.exp(samples.likelihood.compute_log_ratios(self.proposal_points, truth)).sum(1)
        total = self.replicates + self.samples_per_proposal * len(self.proposal_points)
        weights = total / (self.replicates + self.samples_per_proposal * ratios)
        # An importance sample that overflows has a negligible probability under the truth.
        weights[~np.isfinite(scores).all(axis=1) | np.isnan(weights)] = 0
        scores[weights == 0] = 0
        counts = (0, 0) if job.proposal_rows else (job.size, int(samples.fit.on_boundary.sum()))
        mle = np.where(
            samples.fit.on_boundary[:, None], np.nan, samples.mle[:, : self.control_dimension]
        )
        return Chunk(mle, scores, weights, *counts, terms)

    def compute_terms(
        self, estimator: Estimator, samples: FittedBatch, drawn_count: int = 0
    ) -> Array:
        """Return the terms, with NaN for each sample that has none.

        Among replicates, of which `drawn_count` have been drawn, such a sample is an error.
        """

        def require_all(is_valid: Mask, describe_failure: Callable[[int], str]) -> None:
            if drawn_count and len(rows := np.flatnonzero(~is_valid)):
                raise EstimationError(
                    f"in {len(rows):,} of the first {drawn_count:,} replicates "
                    f"({100 * len(rows) / drawn_count:.3g}%), {describe_failure(int(rows[0]))}"
                )

        def compute_rows(rows: Indices | slice) -> Array:
            path = get_mle_path(samples.fit)[:, rows] if self.loss.estimand else None
            outcomes = Outcomes(mle[rows], self.truth, mle[rows] - self.truth, steps[rows], path)
            return self.loss.compute_terms(samples.likelihood.divergence, outcomes).T

        has_mle = np.isfinite(mle := samples.mle).all(axis=1)
        require_all(has_mle, samples.describe_mle_failure)
        steps = estimator.compute_correction(self.model, samples)
        # An infinite step marks a point outside the model, as NaN does for a correction.
        is_outside = np.isinf(steps).any(axis=1) | estimator.can_overshoot
        steps = np.where(np.isinf(steps), np.nan, steps)
        is_valid = has_mle & (
            ~np.isnan(steps).any(axis=1) | (is_outside & (self.loss.cap < np.inf))
        )
        advice = f". To count such samples, {CAP_ADVICE}"
        require_all(
            is_valid,
            lambda i: (
                estimator.describe_failure(self.model, samples, i) + advice * int(is_outside[i])
            ),
        )
        if not drawn_count:
            shape = len(mle), self.loss.term_count
            return compute_rows_skipping_errors(compute_rows, shape, is_valid).T
        terms, describe = compute_rows(slice(None)).T, self.model.family.space.describe
        require_all(
            ~np.isnan(terms[LOSS_INDICES]).any(axis=0),
            lambda i: f"the loss has no value at the MLE {describe(mle[i])}",
        )
        return terms
