"""`exact_risk`: risks at a finite sample size, from the loss and the MLE's distribution alone."""

import numpy as np

from paperlib._numerics.arrays import Array, ExpressionLike, PointsLike
from paperlib.distributions.sampling_distributions import (
    CellCounts,
    ContinuousDistribution,
    NormalMeans,
    PoissonCount,
)
from paperlib.estimation.base import Estimator, EstimatorLike, parse_estimator
from paperlib.exceptions import ExactRiskUnavailableError, InvalidArgumentError, UndefinedRiskError
from paperlib.geometry.manifold import require_model
from paperlib.model import Model
from paperlib.regression.batches import BinomialOutcomes
from paperlib.risks.arguments import SizesLike, get_reported_n, parse_loss_function, parse_settings
from paperlib.risks.estimand_errors import get_mle_path
from paperlib.risks.exact.continuous import average_over_variables
from paperlib.risks.exact.counts import average_over_cells, average_over_counts
from paperlib.risks.exact.radial import average_over_normal_means
from paperlib.risks.exact.terms import (
    FAILED,
    MASS,
    MAX_COUNT,
    NEGLIGIBLE_PROBABILITY,
    LossEvaluator,
)
from paperlib.risks.outcomes import CAP_ADVICE, MLE_LOSS, LossFunction, Outcomes
from paperlib.risks.poles import require_no_poles
from paperlib.risks.result import Risk, build_fields

MAX_ENUMERATED_NUMBERS = 1e7  # outcomes times the numbers in each: about 20 s of fitting


def _average_terms(evaluator: LossEvaluator, truth: Array) -> tuple[Array, Array]:
    """Return the means of the terms at truths (m, d), and P(the MLE is on the boundary)."""
    family = evaluator.model.family
    match distribution := family.sampling_distribution:
        case CellCounts():
            return average_over_cells(evaluator, truth)
        case PoissonCount():
            means = average_over_counts(evaluator, truth, fixed_total=False)
            return means, np.exp(-evaluator.n * truth[:, 0])
        case BinomialOutcomes():
            return _average_over_samples(evaluator, distribution, truth)
        case ContinuousDistribution():
            return _average_over_continuous(evaluator, distribution, truth)
    raise ExactRiskUnavailableError(
        f"the distribution of the MLE is not known exactly for the model {family.name}: "
        "use simulate_risk"
    )


def _average_over_continuous(
    evaluator: LossEvaluator, distribution: ContinuousDistribution, truth: Array
) -> tuple[Array, Array]:
    require_no_poles(evaluator.model, [evaluator.estimator], evaluator.loss, truth, evaluator.n)
    if isinstance(distribution, NormalMeans):
        return average_over_normal_means(evaluator, distribution, truth), np.zeros(len(truth))
    # One normal observation, for example, has a standard deviation of 0.
    is_degenerate = len(distribution.list_variables(evaluator.n)) < truth.shape[1]
    on_boundary = np.full(len(truth), float(is_degenerate))
    return average_over_variables(evaluator, distribution, truth), on_boundary


def _average_over_samples(
    evaluator: LossEvaluator, distribution: BinomialOutcomes, truth: Array
) -> tuple[Array, Array]:
    if distribution.count_entries(evaluator.n) > MAX_ENUMERATED_NUMBERS:
        raise ExactRiskUnavailableError(
            f"the exact sum at n = {evaluator.n} has too many outcomes, with over "
            f"{MAX_ENUMERATED_NUMBERS:,.0f} numbers in all: use simulate_risk"
        )
    totals, on_boundary = np.zeros((evaluator.term_count, len(truth))), np.zeros(len(truth))
    for samples, probabilities in distribution.iterate_outcomes(truth, evaluator.n):
        mle, step = samples.mle, evaluator.compute_batch_steps(samples)
        on_boundary += probabilities @ samples.fit.on_boundary
        for total, point, weight in zip(totals.T, truth, probabilities, strict=True):
            outcomes = Outcomes(mle, point, mle - point, step, get_mle_path(samples.fit))
            total += evaluator.compute_terms(outcomes, weight).sum(axis=1)
    return totals / totals[MASS], on_boundary / totals[MASS]


@np.errstate(all="ignore")
def compute_exact_means(
    model: Model, estimator: Estimator, points: Array, n: int, loss: LossFunction
) -> tuple[Array, Array]:
    """Return the means of the terms at points (m, d), and P(the MLE is on the boundary)."""
    if estimator.needs_sample:
        raise ExactRiskUnavailableError(
            f"estimator is {estimator!r}, which needs the observations, and an exact risk sums "
            "over the distribution of the MLE: use simulate_risk"
        )
    if n > MAX_COUNT:
        raise InvalidArgumentError(
            f"n must be at most {MAX_COUNT:g} for 8 digits, not {n:g}: gain gives the limit"
        )
    evaluator = LossEvaluator(model, estimator, n, loss, model.chart.to_family(points[0]))
    truth = model.geometry.evaluate_at(points).require_finite(
        model.chart.to_loss_coordinates(points), "the distribution"
    )
    means, on_boundary = _average_terms(evaluator, truth)
    # If outcomes of any probability count against the MLE, they count against the estimator too.
    is_undefined = means[FAILED] > np.where(np.isinf(means[MLE_LOSS]), 0, NEGLIGIBLE_PROBABILITY)
    if is_undefined.any():
        index = np.argmax(means[FAILED] * is_undefined)
        probability = f"{x:.4g}" if (x := means[FAILED, index]) > 1e-100 else "under 1e-100"
        examples = (
            estimator.describe_failure(model, *failure[1:]) for failure in evaluator.failures
        )
        raise UndefinedRiskError(
            f"with probability {probability} at n = {n} and "
            f"{model.space.describe(points[index])}, there is no estimate in the model, so the "
            f"risk is undefined. For example, {next(examples, 'an empty cell becomes negative')}"
            + f". Or {CAP_ADVICE}"
            * estimator.can_overshoot
        )
    return means[:FAILED], on_boundary


def exact_risk(
    model: Model,
    estimator: EstimatorLike,
    at: PointsLike,
    n: SizesLike | None = None,
    alpha: float = -1,
    cap: float | None = None,
    *,
    estimand: ExpressionLike | None = None,
) -> Risk:
    r"""Return :math:`E\,D_\alpha(\text{estimate}, \text{truth})` for the MLE and an estimator.

    The loss is summed or integrated over the distribution of the MLE from `n` observations, to 8
    digits, with no use of the theorems. Tails with a total probability under :math:`10^{-30}` are
    omitted, though an infinite loss on the boundary counts at any probability. If there is no
    estimate in the model at other outcomes, the error says how likely they are.
    See :doc:`/book/01-question` and :doc:`/book/12-small-samples`.

    Parameters
    ----------
    model
        The Bernoulli, multinomial, Poisson, exponential, normal or normal-mean family, in any
        chart. With three or more normal means, the estimator must move the MLE along rays from
        one centre, by a length that depends on the distance alone, as James-Stein does.
        Or a binomial regression, whose outcomes times distinct rows are at most :math:`10^7`.
    estimator
        :class:`Corrected`, :class:`ConjugateBayes`, :class:`PosteriorMode`, :class:`CoxSnell`,
        :class:`Firth`, or ``None`` for the MLE itself. A multinomial is summed cell by cell if the
        estimate of each depends on its own count alone, and no cap binds. Otherwise outcomes times
        cells may be at most :math:`5 \times 10^7`, or a twentieth of that where each needs a fit.
    at
        The true parameter, or a batch of them.
    n
        The sample size, up to :math:`10^{14}`, or a batch that broadcasts with the batch of `at`.
        In a regression it counts repeats of the design, and defaults to 1.
    alpha
        The loss, as in :func:`loss`: the default takes its expectation under the estimate. At
        ``alpha=1``, an MLE that can have an empty cell has infinite risk.
    cap
        A positive number c, for the risk of :math:`\min(D_\alpha, c)`. That is always finite, and
        its gain has the same limit. An estimate outside the model then has the loss c.
    estimand
        A smooth expression in ``model.coords``. The loss is then its squared error in place of a
        divergence, and the result has the biases too. See :doc:`/book/17-squared-error`.

    Returns
    -------
    Risk
        The two risks and the gain: floats, or arrays with the shape of the batch.

    Examples
    --------
    Adding one half to a Poisson count gains nearly :math:`1/(8\eta)`, and has larger risk where
    :math:`n\eta` is small:

    >>> import paperlib as pl
    >>> result = pl.exact_risk(pl.families.poisson(), pl.Corrected(0.5), at=[0.01, 1, 2], n=20)
    >>> result.gain.round(3)
    array([-2.733,  0.131,  0.064])

    In the other direction of the loss, a count of 0 makes the MLE's risk infinite without a cap:

    >>> result = pl.exact_risk(pl.families.poisson(), None, at=1, n=[5, 50], alpha=1, cap=10)
    >>> result.mle_risk.round(3), result.on_boundary.round(3)
    (array([0.178, 0.01 ]), array([0.007, 0.   ]))

    The MLE of an exponential rate, :math:`1/\bar x`, has the bias :math:`1/(n - 1)` at a rate of 1:

    >>> model = pl.families.exponential()
    >>> round(pl.exact_risk(model, None, at=1, n=11, estimand=1 / model.coords[0]).bias, 8)
    0.1
    """
    model, estimator = require_model(model), parse_estimator(estimator)
    loss = parse_loss_function(model, at, alpha, cap, estimand)
    sizes, points = parse_settings(model, at, n)
    means, on_boundary = np.empty((loss.term_count, *sizes.shape)), np.empty(sizes.shape)
    for size in set(sizes.ravel().tolist()):
        rows = sizes == size
        means[:, rows], on_boundary[rows] = compute_exact_means(
            model, estimator, points[rows], size, loss
        )
    return Risk(**build_fields(loss, get_reported_n(n, sizes), means, on_boundary))
