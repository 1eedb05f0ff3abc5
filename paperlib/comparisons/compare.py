"""`compare`: several estimators against a baseline, each by the best route that it has."""

from collections.abc import Hashable, Mapping
from concurrent.futures import Executor

import numpy as np

from paperlib._numerics.arrays import Array, ExpressionLike, PointsLike
from paperlib._validation.data import parse_count
from paperlib.comparisons.limits import compute_limit
from paperlib.comparisons.table import Comparison, Verdict
from paperlib.comparisons.verdicts import complete_row, create_baseline_row
from paperlib.estimation.base import Estimator, EstimatorLike, parse_estimator
from paperlib.exceptions import (
    ExactRiskUnavailableError,
    InvalidArgumentError,
    PaperlibError,
    UndefinedRiskError,
)
from paperlib.geometry.manifold import require_model
from paperlib.model import Model
from paperlib.risks.arguments import SeedLike, SizesLike, parse_loss_function, parse_settings
from paperlib.risks.exact.dispatch import compute_exact_means
from paperlib.risks.outcomes import LossFunction, replace_baseline
from paperlib.risks.simulation.accumulator import MeanTerms
from paperlib.risks.simulation.execution import require_usable_executor, show_progress
from paperlib.risks.simulation.experiment import Experiment
from paperlib.risks.simulation.simulate import parse_entropy, run_experiment

type Results = dict[Hashable, MeanTerms | PaperlibError]


def compare[Name: Hashable](
    model: Model,
    estimators: Mapping[Name, EstimatorLike],
    at: PointsLike,
    n: SizesLike | None = None,
    alpha: float = -1,
    *,
    cap: float | None = None,
    estimand: ExpressionLike | None = None,
    baseline: Name | None = None,
    replicates: int = 10_000,
    rng: SeedLike = 0,
    executor: Executor | None = None,
    progress: bool | None = None,
) -> Comparison:
    r"""Say whether each estimator has a smaller risk than the MLE, at this parameter and n.

    By default the loss measures how far the fitted distribution is from the true one. For the
    bias and the mean squared error of one quantity, pass `estimand`. The gain
    :math:`n^2\{R(\hat\theta) - R(\hat\theta^*)\}` is exact where it can be, and otherwise
    simulated on common samples. An estimator with no gain keeps its row, with the reason; if none
    has one, that is an error. See :doc:`/book/14-your-own-model` and :doc:`/book/17-squared-error`.

    Parameters
    ----------
    estimators
        A mapping from names to estimators, to functions of a sample, or to None for the MLE.
    at, n
        The true parameter and the sample size. A batch gives a row for each setting. Batches
        broadcast, so to cross sizes with points, give `n` as a column: ``[[10], [20]]``.
    baseline
        A key of `estimators`, with which the others are compared in place of the MLE.
    model, alpha, cap, estimand, replicates, rng, executor, progress
        As for :func:`simulate_risk`.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> import paperlib as pl
    >>> rules = {"add-half": pl.ConjugateBayes(1, 0.5), "add-ten": pl.ConjugateBayes(20, 0.5)}
    >>> pl.compare(pl.families.bernoulli(), rules, at=0.2, n=10)
    Against the MLE, at p = 0.2, n = 10
    Loss: Kullback-Leibler, averaged under the estimate (alpha = -1)
    estimator     risk  limit gain     gain at n  risk saved  verdict
    MLE        0.05722                                        baseline
    add-half   0.04149       1.281   1.573 exact       27.5%  better
    add-ten     0.1083      -81.25  -5.113 exact      -89.4%  worse
    The MLE is on the boundary in 10.7% of samples.
    """
    model = require_model(model)
    if not isinstance(estimators, Mapping) or not estimators:
        raise InvalidArgumentError(
            f"estimators must be a dict such as {{'name': rule}}, not {estimators!r}"
        )
    if baseline is not None and baseline not in list(estimators):
        raise InvalidArgumentError(
            f"baseline must be one of the keys {list(estimators)}, not {baseline!r}"
        )
    named: dict[Hashable, Estimator] = {
        name: parse_estimator(estimator) for name, estimator in estimators.items()
    }
    loss = parse_loss_function(model, at, alpha, cap, estimand)
    sizes, points = parse_settings(model, at, n)
    if not sizes.size:
        raise InvalidArgumentError(
            f"at and n have the batch shape {sizes.shape}, which contains no setting"
        )
    replicates, entropy = parse_count(replicates, "replicates", least=2), parse_entropy(rng)
    require_usable_executor(executor, list(named.values()))
    reference = None if baseline is None else named[baseline]
    rows, baseline_rows = [], []
    with show_progress(progress, sizes.size * replicates) as report_progress:
        for point, size in zip(
            points.reshape(-1, len(model.coords)), sizes.ravel().tolist(), strict=True
        ):
            results = _compute_exact_results(model, named, baseline, point, size, loss)
            if rest := {name: named[name] for name in named if name not in results}:
                truth = model.chart.to_family(point)
                experiment = Experiment(
                    model, tuple(rest.values()), truth, size, loss, entropy, replicates, reference
                )
                results.update(
                    zip(rest, run_experiment(experiment, executor, report_progress), strict=True)
                )
            else:
                report_progress(replicates)
            limits = {name: compute_limit(model, x, point, loss) for name, x in named.items()}
            offset = 0.0 if baseline is None else limits[baseline][0]
            for name, (limit, note) in limits.items():
                row = Verdict(name, tuple(point.tolist()), size, limit - offset, note=note)
                rows.append(complete_row(row, results[name], loss, named, baseline))
            # The exact results come first.
            baseline_rows.append(create_baseline_row(row, results.values(), loss, baseline))
    others = [row for row in rows if baseline is None or row.name != baseline] or rows
    if all(np.isnan(row.gain) for row in others):
        raise UndefinedRiskError(f"{others[0].name}: {others[0].note}")
    return Comparison(
        rows=tuple(rows),
        coords=tuple(map(str, model.coords)),
        alpha=None if loss.estimand else loss.alpha,
        cap=None if cap is None else loss.cap,
        estimand=loss.estimand and loss.estimand.expression,
        baseline=baseline,
        baseline_rows=tuple(baseline_rows),
        design_rows=model.family.row_count,
    )


def _compute_exact_results(
    model: Model,
    estimators: Mapping[Hashable, Estimator],
    baseline: Hashable | None,
    point: Array,
    n: int,
    loss: LossFunction,
) -> Results:
    """Return the results of the estimators for which exact sums decide the comparison."""
    results: Results = {}
    for name, estimator in estimators.items():
        try:
            means, on_boundary = compute_exact_means(model, estimator, point[None], n, loss)
            results[name] = MeanTerms(means[:, 0], on_boundary[0], np.zeros(len(means)))
        except ExactRiskUnavailableError:
            continue
        except PaperlibError as error:
            results[name] = error
    if baseline is None:
        return results
    if (reference := results.get(baseline)) is None:
        return {}
    if isinstance(reference, PaperlibError):
        return dict.fromkeys(estimators, reference)
    return {
        name: x
        if isinstance(x, PaperlibError)
        else x._replace(means=replace_baseline(x.means, reference.means))
        for name, x in results.items()
    }
