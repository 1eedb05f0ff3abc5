"""What an exact risk averages: the losses of the MLE and of an estimator, outcome by outcome."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

import numpy as np

from paperlib._numerics.arrays import Array, Tensor
from paperlib._numerics.evaluation import evaluate
from paperlib._numerics.formulas.breaks import find_break_functions
from paperlib._numerics.formulas.symbolic import as_tensor
from paperlib.distributions.divergences import Divergence
from paperlib.distributions.exponential_family import ExponentialFamily
from paperlib.estimation.base import Estimator
from paperlib.fitting.mle import FittedBatch
from paperlib.fitting.samples import SufficientStatisticBatch
from paperlib.model import Model
from paperlib.risks.outcomes import (
    ERROR,
    LEG,
    LOSS,
    LOSS_INDICES,
    MLE_ERROR,
    LossFunction,
    Outcomes,
)
from paperlib.risks.poles import find_peak_functions

# These two follow the loss function's own terms. FAILED is 1 at an outcome that has no estimate.
FAILED, MASS = -2, -1

NEGLIGIBLE_PROBABILITY = 1e-30  # outcomes with this total probability may be omitted
MAX_COUNT = 1e14  # rounding costs the gain about sqrt(n) units in the last place


@dataclass(frozen=True)
class LossEvaluator:
    """Evaluates the losses of an estimator and of the MLE, in a family's own coordinates."""

    model: Model
    estimator: Estimator
    n: int
    loss: LossFunction
    center: Array  # of the outcomes with no estimate, the nearest to this point is the example
    failures: list[tuple[float, FittedBatch, int]] = field(default_factory=list)

    @property
    def term_count(self) -> int:
        return self.loss.term_count + 2

    def compute_batch_steps(self, samples: FittedBatch) -> Array:
        step = self.estimator.compute_correction(self.model, samples)
        if np.isnan(step).any():
            rows = np.flatnonzero(np.isnan(step).any(axis=-1))
            distances = abs(samples.mle[rows] - self.center).sum(axis=-1)
            self.failures.append((distances.min(), samples, int(rows[distances.argmin()])))
            self.failures[:] = [min(self.failures, key=lambda failure: failure[0])]
        return step

    def compute_steps(self, mle: Array) -> Array:
        """Return estimate - mle for MLEs of shape (..., d), which must be sufficient statistics."""
        assert isinstance(self.model.family, ExponentialFamily)
        samples = SufficientStatisticBatch(mle.reshape(-1, mle.shape[-1]), self.n)
        return self.compute_batch_steps(FittedBatch.from_mles(self.model.family, samples)).reshape(
            mle.shape
        )

    @np.errstate(all="ignore")
    def compute_terms(
        self, outcomes: Outcomes, weight: Array, divergence: Divergence | None = None
    ) -> Array:
        """Return the terms of the outcomes, each times its weight."""
        failed = np.isnan(np.einsum("...i->...", outcomes.step))
        if self.estimator.can_overshoot and self.loss.cap < np.inf:
            failed[...] = False  # an estimate outside the model has the loss `cap`
        terms = np.empty((self.term_count, *np.broadcast_shapes(failed.shape, weight.shape)))
        terms[:FAILED] = self.loss.compute_terms(
            divergence or self.model.family.divergence, outcomes
        )
        np.copyto(terms[LOSS : LEG + 1], 0.0, where=failed)
        if self.loss.estimand:
            np.copyto(terms[ERROR, ...], 0.0, where=failed)
            is_negligible = (weight < NEGLIGIBLE_PROBABILITY) & (self.loss.cap < np.inf)
            np.copyto(terms[MLE_ERROR:FAILED], 0.0, where=is_negligible)
        terms[FAILED], terms[MASS] = failed, 1.0
        # Every outcome is possible, so an infinite loss or a failure outlasts a weight's underflow.
        np.multiply(terms, weight, out=terms, where=np.isfinite(terms))
        np.maximum(terms[FAILED], 1e-200, out=terms[FAILED, ...], where=failed)
        return terms

    @cached_property
    def correction_breaks(self) -> Tensor:
        """Functions that vanish where the step may be nonsmooth."""
        return as_tensor(find_break_functions(self.estimator.get_formulas(self.model)))

    @cached_property
    def correction_peaks(self) -> Tensor:
        return as_tensor(find_peak_functions(self.estimator.get_formulas(self.model)))

    @cached_property
    def _estimand_peaks(self) -> Tensor:
        estimand = self.loss.estimand
        return as_tensor(find_peak_functions([estimand.expression] if estimand else []))

    def evaluate_functions(self, functions: Tensor, points: Array) -> Array:
        """Return their values along a new first axis, at points in the family's coordinates."""
        values = evaluate(functions, self.model.coords, self.model.chart.from_family(points))
        return np.moveaxis(values, -1, 0)

    def evaluate_breaks(
        self,
        variables: Sequence[Array],
        get_mle: Callable[[], Array],
        get_outcomes: Callable[[], Outcomes],
    ) -> Array:
        """Return `correction_breaks`, and then functions that locate the peaks and the cap."""
        breaks: list[Array] = []
        for functions in filter(len, (self.correction_breaks, self.correction_peaks)):
            breaks.extend(self.evaluate_functions(functions, get_mle()))
        get_outcomes = cache(get_outcomes)
        if len(self._estimand_peaks):
            mle, _, _, step, _ = get_outcomes()
            for points in mle, mle + step:
                breaks.extend(self.evaluate_functions(self._estimand_peaks, points))
        if self.loss.cap < np.inf:
            uncapped = replace(self.loss, cap=np.inf)
            terms = uncapped.compute_terms(self.model.family.divergence, get_outcomes())
            breaks.extend(terms[LOSS_INDICES] - self.loss.cap)
        shape = np.broadcast_shapes(*(variable.shape for variable in variables))
        return np.reshape([np.broadcast_to(values, shape) for values in breaks], (-1, *shape))
