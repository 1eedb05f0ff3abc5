"""Detect the tails of a loss that an average of replicates does not measure."""

from concurrent.futures import Executor
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from paperlib._numerics.arrays import Array
from paperlib.exceptions import UndefinedRiskError
from paperlib.risks.outcomes import CAP_ADVICE, LEG, LOSS, LOSS_REDUCTION
from paperlib.risks.simulation.execution import map_in_order
from paperlib.risks.simulation.experiment import Experiment
from paperlib.risks.simulation.importance_sampling import (
    choose_proposal_points,
    filter_sampleable_points,
)

# A tail P(loss > t) ~ t^(-1/index) has no variance from index 1/2 on, and no mean from 1 on.
SCREENING_TAIL_INDEX, MAX_TAIL_INDEX = 0.3, 0.57
MAX_REMOTE_WEIGHT = 1e-7  # samples with a smaller likelihood ratio are beyond the proposals' reach
MAX_REMOTE_SHARE = 0.01  # of a risk
REMOTE_SAMPLE_COUNT = 2  # at each point


def _sample_losses(
    experiment: Experiment, points: Array, size: int, executor: Executor | None
) -> tuple[Array, Array]:
    """Return the first four terms and the weights of `size` new samples at each of `points`."""
    probe = replace(
        experiment,
        entropy=(*experiment.entropy, size),
        replicates=0,
        proposal_points=points,
        samples_per_proposal=size,
    )
    chunks = list(map_in_order(probe.compute_chunk, probe.iterate_jobs(), executor))
    losses = np.hstack([chunk.get_terms(0)[: LEG + 1] for chunk in chunks])
    return losses, np.concatenate([chunk.weights for chunk in chunks])


@np.errstate(all="ignore")
def require_negligible_remote_losses(
    experiment: Experiment, risks: Array, executor: Executor | None
) -> None:
    """Raise if samples with probabilities down to 1e-30 would change one of the two `risks`."""
    family, truth, n = experiment.model.family, experiment.truth, experiment.n
    if experiment.loss.is_bounded or not len(
        points := choose_proposal_points(family, tuple(truth), n, is_remote=True)
    ):
        return
    losses, weights = _sample_losses(experiment, points, REMOTE_SAMPLE_COUNT, executor)
    contributions = losses[: LOSS + 1] * weights * (weights < MAX_REMOTE_WEIGHT) / len(weights)
    if (np.nansum(contributions, axis=1) > MAX_REMOTE_SHARE * risks).any():
        raise UndefinedRiskError(
            f"at n = {n} samples that are too rare to be drawn have losses so large that they "
            f"dominate the risk, which may be infinite: {CAP_ADVICE}"
        )


@np.errstate(all="ignore")
def detect_heavy_tails(
    experiment: Experiment, residuals: Array, mles: Array, executor: Executor | None
) -> NDArray[np.bool_]:
    """Return whether each of the first four terms has no variance, for the one estimator.

    A few outliers do not distinguish a pole from chance. So if one sample dominates a column of
    `residuals`, more are drawn at its row of `mles`: 1,000, and more if those are inconclusive.
    """
    tail = np.sort(residuals, axis=0)[-15:]
    dominance = np.nan_to_num(tail[-1] / (tail[0] + 1e-6 * tail[0, 0]))
    point = (
        mles[[residuals[:, dominance.argmax()].argmax()]] if mles.size else experiment.truth[None]
    )
    family, truth = experiment.model.family, experiment.truth
    # Without MLEs the further samples are drawn at the truth, and can confirm only a clear case.
    min_dominance = 2 if mles.size else 4
    if (
        experiment.loss.is_bounded
        or dominance.max() < min_dominance
        or not len(filter_sampleable_points(family, truth, point))
    ):
        return np.zeros(LEG + 1, bool)
    final_size = int(np.clip(experiment.replicates, 3000, 10_000))
    for size, max_index in (1000, SCREENING_TAIL_INDEX), (final_size, MAX_TAIL_INDEX):
        is_heavy = _estimate_tail_indices(experiment, point, size, executor) > max_index
        if not is_heavy.any():
            break
    return is_heavy


def _estimate_tail_indices(
    experiment: Experiment, point: Array, size: int, executor: Executor | None
) -> Array:
    """Return Hill's estimate of each loss's tail index, from the largest 2% of `size` samples."""
    losses, weights = _sample_losses(experiment, point, size, executor)
    losses = np.nan_to_num(abs(losses), posinf=0)
    # A weak pole shows in the leg sooner than in the risk. But a heavy tail of the leg alone, as
    # from an estimated scale near 0, leaves the gain finite.
    losses[LOSS_REDUCTION] = losses[LOSS_REDUCTION:].min(axis=0)
    losses += 1e-6 * np.median(losses[0]) + 1e-300  # so that rounding errors have no tail
    count = size // 50
    top = np.argsort(-losses)[:, : 2 * count]
    logs = np.log(np.take_along_axis(losses, top, axis=1))
    index, upper = (logs[:, :k].mean(axis=1) - logs[:, k] for k in (count, count // 4))
    lower, whole = ((logs[:, k - 1] - logs[:, count]) / np.log(count / k) for k in (count // 4, 1))
    # A power law is steep throughout. A cluster of large losses makes only one part of it steep.
    index = np.min([index, 2 * upper, 2 * lower, 1.25 * whole], axis=0)
    # Where the weights fall as the losses grow, the tail is lighter under the truth than here.
    log_weights = np.log(weights + 1e-300)[top]
    decay = (log_weights[:, count:] - log_weights[:, :count]).mean(axis=1) / np.log(4)
    return index / (1 + np.maximum(decay, 0))
