"""The terms that both routes to a risk average: the losses of each outcome."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from paperlib._numerics.arrays import Array
from paperlib.distributions.divergences import Divergence, SupportsChange
from paperlib.risks.estimand_errors import Estimand

# The first axis of an array of terms. The last four exist only with a cap or an estimand.
MLE_LOSS, LOSS, LOSS_REDUCTION, LEG, MLE_CAPPED, CAPPED, MLE_ERROR, ERROR = range(8)
MAX_TERM_COUNT = 8
LOSS_INDICES = [MLE_LOSS, LOSS, LEG]
CAP_ADVICE = "pass cap=c for the risk of min(loss, c), which is finite and has the same limit"


class Outcomes(NamedTuple):
    """Arrays that broadcast, with the family's own coordinates along the last axis."""

    mle: Array
    truth: Array
    offset: Array  # mle - truth, to full precision
    step: Array  # estimate - mle, to full precision; NaN if there is no estimate in the model
    mle_path: Array | None = None  # (3, ..., d): points that tend to an MLE that is only a limit


@dataclass(frozen=True)
class LossFunction:
    """An alpha-divergence or the squared error of an estimand, capped at `cap`."""

    alpha: float
    cap: float
    estimand: Estimand | None = None

    @property
    def term_count(self) -> int:
        return MAX_TERM_COUNT if self.estimand else CAPPED + 1 if self.cap < np.inf else LEG + 1

    @property
    def can_be_infinite_on_boundary(self) -> bool:
        return bool(self.estimand) or self.alpha == 1

    @property
    def is_bounded(self) -> bool:
        return self.cap < np.inf or abs(self.alpha) < 1

    @np.errstate(all="ignore")
    def compute_terms(self, divergence: Divergence, outcomes: Outcomes) -> Array:
        """Return the terms along a new first axis. A missing estimate has an infinite loss."""
        mle, truth, offset, step, mle_path = outcomes
        if (is_missing := np.isnan(np.einsum("...i->...", step))).any():
            step = np.where(is_missing[..., None], 0.0, step)
        if self.estimand:
            errors = self.estimand.compute_errors(mle, truth, offset, step, mle_path)
            mle_loss, loss, leg = np.where(np.isnan(errors), np.inf, errors**2)
        else:
            mle_loss = divergence.compute(mle, truth, offset, self.alpha)
            loss = divergence.compute(estimate := mle + step, truth, offset + step, self.alpha)
            leg = divergence.compute(mle, estimate, -step, self.alpha)
        if is_missing.any():
            loss, leg = np.where(is_missing, np.inf, loss), np.where(is_missing, np.inf, leg)
        terms = np.empty((self.term_count, *np.broadcast(mle_loss, loss, leg).shape))
        for index, values in zip(LOSS_INDICES, (mle_loss, loss, leg), strict=True):
            np.minimum(values, self.cap, out=terms[index, ...])
        np.subtract(terms[MLE_LOSS], terms[LOSS], out=terms[LOSS_REDUCTION, ...])
        # After a short step that difference has lost digits, which the factor n^2 would expose.
        if (is_short := (leg < 1e-6 * mle_loss) & (mle_loss < self.cap) & (loss < self.cap)).any():
            change = -terms[LOSS_REDUCTION]
            if self.estimand:
                change = errors[2] * (errors[0] + errors[1])
            elif isinstance(divergence, SupportsChange):
                change = divergence.compute_change(mle, truth, offset, step, self.alpha)
            np.copyto(terms[LOSS_REDUCTION, ...], -change, where=is_short & np.isfinite(change))
        if self.term_count > CAPPED:
            terms[MLE_CAPPED : CAPPED + 1] = (terms[: LOSS + 1] >= self.cap) & (self.cap < np.inf)
        if self.estimand:
            errors[1] = np.where(is_missing, np.nan, errors[1])
            terms[MLE_ERROR:] = errors[:2].clip(-(self.cap**0.5), self.cap**0.5)
        return terms


@np.errstate(all="ignore")
def replace_baseline(terms: Array, baseline_terms: Array) -> Array:
    """Return `terms`, or their means, with another estimator in the place of the MLE."""
    result = terms.copy()
    result[MLE_LOSS], result[MLE_CAPPED::2] = baseline_terms[LOSS], baseline_terms[CAPPED::2]
    reductions = terms[LOSS_REDUCTION], baseline_terms[LOSS_REDUCTION]
    # Of two equal differences, the one with the smaller operands has the smaller rounding error.
    is_short = np.abs(reductions).sum(axis=0) < terms[LOSS] + baseline_terms[LOSS]
    result[LOSS_REDUCTION] = np.where(
        is_short, np.subtract(*reductions), result[MLE_LOSS] - result[LOSS]
    )
    result[LEG] = 0.0
    return result
