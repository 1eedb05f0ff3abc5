"""Risks by simulation: the loss, averaged over samples that are drawn and fitted."""

from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass
from numbers import Number
from typing import Any

import numpy as np

from paperlib._numerics.arrays import ExpressionLike, PointsLike
from paperlib._validation.data import parse_count
from paperlib.estimation.base import EstimatorLike, parse_estimator
from paperlib.exceptions import PaperlibError
from paperlib.geometry.manifold import require_model
from paperlib.model import Model
from paperlib.risks.arguments import (
    SeedLike,
    SizesLike,
    get_reported_n,
    parse_loss_function,
    parse_settings,
)
from paperlib.risks.outcomes import LEG, LOSS_REDUCTION
from paperlib.risks.result import Risk, Values, build_fields
from paperlib.risks.simulation.accumulator import LossAccumulator, MeanTerms
from paperlib.risks.simulation.execution import map_in_order, require_usable_executor, show_progress
from paperlib.risks.simulation.experiment import Experiment, call_or_get_error

# The attribute for the standard error of each term's mean.
ERROR_FIELDS = "mle_risk_se", "risk_se", "gain_se", "gap_se", None, None, "mle_bias_se", "bias_se"


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class SimulatedRisk(Risk):
    """A :class:`Risk` that was simulated, with standard errors. An infinite value has error 0.

    `leg` is NaN if the losses between the two estimates have no variance, although the risks do.
    See :doc:`/book/14-your-own-model`.
    """

    replicates: int
    """The number of samples drawn at the true parameter."""
    gain_se: Values
    """The standard error of ``gain``, as an estimate of the gain at this n."""
    gap_se: Values
    """The standard error of ``gap``."""
    risk_se: Values
    """The standard error of ``risk``."""
    mle_risk_se: Values
    """The standard error of ``mle_risk``."""
    bias_se: Values | None = None
    """The standard error of ``bias``."""
    mle_bias_se: Values | None = None
    """The standard error of ``mle_bias``."""
    failure_share: Values = 0.0
    """The probability of samples with no estimate that only importance sampling found.

    Both risks omit those samples.
    """

    def _format_title(self) -> str:
        return f"{super()._format_title()}, from {self.replicates:,} replicates"

    def _list_attributes(self) -> list[tuple[str, str]]:
        names = ["bias"] * (self.estimand is not None) + ["gain", "gap"]
        errors = [(f"{name}_se", f"standard error of the {name}") for name in names]
        shares = [
            ("on_boundary", "share of MLEs on the boundary"),
            ("failure_share", "share of samples omitted, for lack of an estimate"),
        ]
        shown = [share for share in shares if np.any(getattr(self, share[0]) > 1e-9)]
        return super()._list_attributes() + errors + shown


def parse_entropy(rng: SeedLike) -> tuple[int, ...]:
    """Return the entropy from which every chunk's seed is derived."""
    if isinstance(rng, Number | str) and not (isinstance(rng, int | np.integer) and rng >= 0):
        rng = parse_count(rng, "rng, as a seed,", least=0)
    return tuple(np.random.default_rng(rng).integers(2**63, size=4).tolist())


def run_experiment(
    experiment: Experiment,
    executor: Executor | None,
    report_progress: Callable[[int], object],
    use_controls: bool = True,
) -> list[MeanTerms | PaperlibError]:
    """Return for each estimator its means on common samples, or the error that occurred for it."""
    experiment = experiment.add_proposals()
    states = [
        call_or_get_error(LossAccumulator, experiment, estimator, use_controls)
        for estimator in experiment.estimators
    ]
    with closing(
        map_in_order(experiment.compute_chunk, experiment.iterate_jobs(), executor)
    ) as chunks:
        while not all(isinstance(state, PaperlibError) for state in states) and (
            chunk := next(chunks, None)
        ):
            report_progress(chunk.replicate_count)
            for index, (state, terms) in enumerate(zip(states, chunk.terms, strict=True)):
                match state, terms:
                    case LossAccumulator(), PaperlibError():
                        states[index] = terms
                    case LossAccumulator(), np.ndarray():
                        state.add_chunk(chunk, terms)
    return [
        state
        if isinstance(state, PaperlibError)
        else call_or_get_error(state.compute_means, executor)
        for state in states
    ]


def simulate_risk(
    model: Model,
    estimator: EstimatorLike,
    at: PointsLike,
    n: SizesLike | None = None,
    alpha: float = -1,
    replicates: int = 10_000,
    rng: SeedLike = 0,
    executor: Executor | None = None,
    control_variates: bool = True,
    cap: float | None = None,
    *,
    estimand: ExpressionLike | None = None,
    progress: bool | None = None,
) -> SimulatedRisk:
    r"""Estimate :math:`n^2\{R(\hat\theta) - R(\hat\theta^*)\}` from samples of size n.

    Both estimators see the same samples. The mean score :math:`S` and the products
    :math:`S_iS_j - g_{ij}/n` have mean 0 by definition, and serve as control variates. So that rare
    outcomes are seen, a quarter as many samples again are drawn at parameters a few standard errors
    from the truth, and each sample is weighted by its likelihood ratio. The result is for this n:
    it can lie many standard errors from the limit that :func:`gain` gives.
    See :doc:`/book/14-your-own-model`, and :doc:`/book/accuracy` for the coverage of its intervals.

    Parameters
    ----------
    model : Model
        Any model that can be sampled.
    estimator : estimator, function or None
        An estimator such as :class:`Corrected`, a function from a sample to the model's
        coordinates, or ``None`` for the MLE itself.
    at, n : array_like
        The true parameter and the sample size, or batches that broadcast. In a regression, `n`
        counts repeats of the design, and is 1 if left out.
    alpha : float
        The index of the loss. At -1 the expectation in the divergence is under the estimate,
        and at 1 under the truth.
    replicates : int
        The number of samples to draw at each true parameter.
    rng : int or numpy.random.Generator
        The seed, or the source of one. Every entry of a batch has the same seed.
    executor : concurrent.futures.Executor, optional
        Workers to share the samples among. They do not change the numbers. A
        ``ProcessPoolExecutor`` needs an estimator that its workers can import. The executors of
        loky and Dask also take a lambda, or a function that a notebook defines.
    control_variates : bool
        False leaves the control variates out, and keeps the weights.
    cap : float, optional
        Count each loss as ``min(loss, cap)``, and an estimate outside the model as `cap`.
        That risk is finite, and has the same limit.
    estimand : sympy.Expr, optional
        A smooth expression in ``model.coords``. The loss is then its squared error in place of a
        divergence, and the result has the biases too. See :doc:`/book/17-squared-error`.
    progress : bool, optional
        Whether to show a progress bar on standard error. By default one appears after 2 seconds,
        unless the environment variable ``TQDM_DISABLE`` is set.

    Returns
    -------
    SimulatedRisk
        The two risks, the gain, the leg and the gap, with standard errors.

    Raises
    ------
    ValueError
        If a replicate has no estimate: the message says how often. Also if the losses
        have no variance, or if rare samples dominate them, as when the risk is infinite: then pass
        `cap`. Samples with a total probability under :math:`10^{-30}` do not count.

    Examples
    --------
    >>> import paperlib as pl
    >>> model = pl.families.poisson()
    >>> result = pl.simulate_risk(model, pl.Corrected(0.5), at=2, n=100)
    >>> round(result.gain, 3), result.gain_se < 1e-3
    (0.063, True)

    Dask's workers give the same numbers:

    >>> from dask.distributed import Client
    >>> with Client(processes=False, dashboard_address=None) as client:
    ...     shared = pl.simulate_risk(
    ...         model, pl.Corrected(0.5), at=2, n=100, executor=client.get_executor()
    ...     )
    >>> shared.gain == result.gain
    True
    """
    model, estimators = require_model(model), (parse_estimator(estimator),)
    loss = parse_loss_function(model, at, alpha, cap, estimand)
    replicates = parse_count(replicates, "replicates", least=2)
    (sizes, points), entropy = parse_settings(model, at, n), parse_entropy(rng)
    require_usable_executor(executor, estimators)
    truths = model.chart.to_family(points).reshape(-1, len(model.coords))
    experiments = [
        Experiment(model, estimators, truth, int(size), loss, entropy, replicates)
        for truth, size in zip(truths, sizes.flat, strict=True)
    ]
    results = []
    with show_progress(progress, sizes.size * replicates) as report_progress:
        for experiment in experiments:
            (result,) = run_experiment(experiment, executor, report_progress, control_variates)
            if isinstance(result, PaperlibError):
                raise result
            results.append(result)
    means, on_boundary, errors, _, failure_share, _ = (
        np.transpose(column).reshape(np.shape(column[0]) + sizes.shape)
        for column in zip(*results, strict=True)
    )
    errors[LOSS_REDUCTION : LEG + 1] *= np.square(sizes, dtype=float)
    extra = {name: x for name, x in zip(ERROR_FIELDS, errors, strict=False) if name}
    extra["failure_share"] = failure_share
    fields: dict[str, Any] = {name: x if sizes.ndim else float(x) for name, x in extra.items()}
    return SimulatedRisk(
        **build_fields(loss, get_reported_n(n, sizes), means, on_boundary),
        **fields,
        replicates=replicates,
    )
