"""One estimator's mean losses in a simulation, and the tests that those means exist."""

from concurrent.futures import Executor
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from paperlib._numerics.arrays import Array
from paperlib.distributions.sampling_distributions import ContinuousDistribution
from paperlib.estimation.base import Estimator, MaximumLikelihood
from paperlib.exceptions import UndefinedRiskError
from paperlib.fitting.batches import create_degenerate_batch
from paperlib.risks.outcomes import (
    CAP_ADVICE,
    LEG,
    LOSS,
    LOSS_REDUCTION,
    MLE_CAPPED,
    MLE_ERROR,
    MLE_LOSS,
    replace_baseline,
)
from paperlib.risks.poles import require_no_poles
from paperlib.risks.simulation.control_variates import ControlVariateEstimator
from paperlib.risks.simulation.experiment import Chunk, Experiment
from paperlib.risks.simulation.tail_diagnostics import (
    detect_heavy_tails,
    require_negligible_remote_losses,
)


class MeanTerms(NamedTuple):
    """One estimator's result in one setting. The defaults are for an exact one."""

    means: Array  # of the terms
    on_boundary: float
    errors: Array  # the standard errors of `means`, but at LEG that of LOSS_REDUCTION - LEG
    ratio_se: float = 0.0  # of the ratio of the two risks
    failure_share: float = 0.0  # the probability of the importance samples that have no loss
    is_exact: bool = True


class LossAccumulator:
    """The running sums of one estimator's terms."""

    def __init__(self, experiment: Experiment, estimator: Estimator, use_controls: bool) -> None:
        self.experiment = replace(experiment, estimators=(estimator,))
        self.sums = ControlVariateEstimator(
            experiment.control_dimension,
            experiment.loss.term_count,
            experiment.replicates,
            use_controls and experiment.control_dimension > 0,
        )
        require_no_poles(
            experiment.model,
            [estimator, experiment.baseline],
            experiment.loss,
            experiment.truth[None],
            experiment.n,
        )
        self.nonfinite_sums = self._evaluate_degenerate_samples(estimator)
        self.boundary_count, self.failure_weight = 0, 0.0

    @np.errstate(all="ignore")
    def _evaluate_degenerate_samples(self, estimator: Estimator) -> Array:
        """Return inf for each mean that possible samples, too rare to be drawn, make infinite."""
        experiment, loss = self.experiment, self.experiment.loss
        family, zeros = experiment.model.family, np.zeros(loss.term_count)
        if loss.cap < np.inf or (
            loss.estimand and isinstance(family.sampling_distribution, ContinuousDistribution)
        ):
            return zeros
        alpha = 1 if loss.estimand else loss.alpha
        samples = create_degenerate_batch(
            family, experiment.truth, experiment.n, alpha, experiment.keeps_observations
        )
        if samples is None:
            return zeros
        mle_terms = experiment.compute_terms(MaximumLikelihood(), samples)
        if not loss.estimand:
            mle_terms[:] = np.inf
        if not np.isinf(mle_terms[LOSS]).any():
            return zeros
        all_terms = []
        for each in filter(None, (estimator, experiment.baseline)):
            all_terms.append(terms := experiment.compute_terms(each, samples))
            if len(rows := np.flatnonzero(np.isnan(terms[LOSS]) & np.isinf(mle_terms[LOSS]))):
                raise UndefinedRiskError(
                    "the risk is undefined: rare samples make the MLE's risk infinite, and on "
                    f"those {each.describe_failure(experiment.model, samples, int(rows[0]))}"
                    + f". To count such samples, {CAP_ADVICE}"
                    * each.can_overshoot
                )
            terms[MLE_LOSS] = mle_terms[LOSS]
        terms = replace_baseline(*all_terms) if experiment.baseline else all_terms[0]
        return np.where(np.isinf(terms), terms, 0).sum(axis=1)

    @np.errstate(all="ignore")
    def add_chunk(self, chunk: Chunk, terms: Array) -> None:
        # An importance sample with no loss is an outcome so rare that no replicate had it.
        failed = np.isnan(terms[: LOSS + 1]).any(axis=0)
        is_counted = ~np.isfinite(terms) if chunk.replicate_count else np.isinf(terms)
        self.nonfinite_sums += terms.sum(axis=1, where=is_counted & ~failed)
        responses = np.where(np.isfinite(terms) & ~failed, terms, 0.0)
        responses[LEG] = responses[LOSS_REDUCTION] - responses[LEG]
        self.sums.add_samples(chunk.scores, chunk.weights, responses.T, chunk.mle)
        self.boundary_count += chunk.boundary_count
        self.failure_weight += chunk.weights @ failed

    @np.errstate(all="ignore")
    def compute_means(self, executor: Executor | None) -> MeanTerms:
        """Return the means, or raise if a risk's losses have no variance."""
        residuals = abs(self.sums.compute_residuals()[:, : LEG + 1])
        is_heavy = detect_heavy_tails(self.experiment, residuals, self.sums.labels, executor)
        is_heavy &= self.nonfinite_sums[[MLE_LOSS, LOSS, LEG, LEG]] == 0
        if is_heavy[: LOSS + 1].any() or is_heavy[LOSS_REDUCTION:].all():
            raise UndefinedRiskError(
                f"at n = {self.experiment.n} a few replicates dominate the mean loss: the risk is "
                "infinite, or so nearly that an average has no standard error. To compare "
                f"estimators, {CAP_ADVICE}"
            )
        identity = np.eye(len(self.nonfinite_sums))
        means, errors = self.sums.estimate_means(identity)
        # The delta method for the ratio of the two risks.
        slope = (
            identity[LOSS_REDUCTION] - identity[MLE_LOSS] * means[LOSS_REDUCTION] / means[MLE_LOSS]
        )
        ratio_se = self.sums.estimate_means(slope[:, None])[1][0] / means[MLE_LOSS]
        means[LEG] = np.nan if is_heavy[LEG] else means[LOSS_REDUCTION] - means[LEG]
        means[MLE_CAPPED:MLE_ERROR] = means[MLE_CAPPED:MLE_ERROR].clip(0, 1)
        # Controls can explain all the variance, and then the rounding of the losses remains.
        errors = np.maximum(errors, 1e-9 * abs(np.nan_to_num(means)))
        errors[LOSS_REDUCTION : LEG + 1] += (
            1e-9 * abs(np.nan_to_num(means[LOSS_REDUCTION : LEG + 1])).sum()
        )
        means += self.nonfinite_sums
        require_negligible_remote_losses(self.experiment, means[: LOSS + 1], executor)
        # Where the mean squared error is infinite, an average error has no standard error.
        biases = means[MLE_ERROR:]
        biases[np.isfinite(biases) & np.isinf(means[: len(biases)])] = np.nan
        errors = np.where(np.isfinite(means), errors, np.where(np.isnan(means), np.nan, 0))
        if not np.isfinite(means[: LOSS + 1]).all():
            errors[LOSS_REDUCTION : LEG + 1], ratio_se = 0, np.nan
        on_boundary = self.boundary_count / self.experiment.replicates
        return MeanTerms(
            means,
            on_boundary,
            errors,
            ratio_se,
            self.failure_weight / self.sums.count,
            is_exact=False,
        )
