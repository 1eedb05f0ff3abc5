"""Estimates from observed data, and their standard errors."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from paperlib._numerics.arrays import Array, PointsLike
from paperlib._validation.data import parse_sample_sizes
from paperlib.distributions.log_density_family import LogDensityFamily
from paperlib.estimation.base import EstimatorLike, parse_estimator
from paperlib.exceptions import EstimationError, InvalidArgumentError, UnsupportedError
from paperlib.fitting.batches import parse_batch
from paperlib.geometry.manifold import require_model
from paperlib.model import Model


def estimate(
    model: Model,
    data: ArrayLike | None = None,
    estimator: EstimatorLike = None,
    *,
    counts: ArrayLike | Mapping[float, int] | None = None,
    start: PointsLike | None = None,
) -> Array:
    r"""Return :math:`\hat\theta`, or an estimator's :math:`\hat\theta^*`, from observed data.

    For a model from a log-density, Newton's method starts from points that the data suggest, and
    the MLE is the highest maximum that it finds. See :doc:`/book/14-your-own-model`.

    Parameters
    ----------
    model : Model
        The model, in the chart of the estimate.
    data : array_like
        The observations. A multinomial's are cell labels from 0 to d. A
        ``scipy.stats.CensoredData`` may have any pattern of censoring for the MLE and
        :class:`PosteriorMode`; :class:`CoxSnell` and :class:`Firth` need :meth:`Model.censor`.
    estimator : optional
        :class:`CoxSnell`, :class:`Firth`, :class:`Corrected`, :class:`ConjugateBayes`,
        :class:`PosteriorMode`, or a function that takes the sample as an array and returns the
        coordinates, in order or by name. The array has integers if the observations are counts or
        cell labels. By default, the MLE.
    counts : array_like or mapping, optional
        How often each value of `data` was seen. Counts that are labelled by their values, such as
        a ``Counter`` or a ``value_counts()``, need no `data`. Nor do a multinomial's, listed from
        cell 0 on: for a Bernoulli, the failures and then the successes.
    start : array_like, optional
        One more initial value, in case the search misses the maximum. If Firth's equation in a
        regression has several roots and no objective, this selects one.

    Returns
    -------
    numpy.ndarray
        The estimate, with one entry for each of ``model.coords``.

    Raises
    ------
    ValueError
        If there is no estimate, as when the likelihood only rises towards a limit. The message
        names the limit.

    Examples
    --------
    >>> import paperlib as pl
    >>> model = pl.families.normal()
    >>> mu, sigma = model.coords
    >>> pl.estimate(model, [1, 2, 4, 9]).round(3)
    array([4.   , 3.082])
    >>> pl.estimate(model, [1, 2, 4, 9], pl.Corrected([0, sigma / 2])).round(3)
    array([4.   , 3.467])
    >>> pl.estimate(pl.families.poisson(), [0, 1, 2, 3], counts=[10, 6, 3, 1])
    array([0.75])
    """
    model = require_model(model)
    if data is None and counts is None:
        raise InvalidArgumentError(
            "data and counts are both None: give data, or counts= for a frequency table"
        )
    estimator, starts = parse_estimator(estimator), np.empty((0, len(model.coords)))
    if start is not None:
        given = model.space.parse_points(start, "start").reshape(-1, len(model.coords))
        starts = model.chart.to_family(given)
    batch = parse_batch(model.family, data, counts, starts)
    # The observations of such a batch have a limit in place of each censored value.
    has_bounds = getattr(batch.samples, "bounds", None) is not None
    if has_bounds and (estimator.needs_censoring_model or estimator.needs_sample):
        raise UnsupportedError(
            f"`estimator` = {estimator!r} depends on how the censoring arose, which a CensoredData "
            "does not record: it needs a censored model, such as model.censor(right=limit). The "
            "MLE and PosteriorMode take any pattern of censoring"
        )
    if not np.isfinite(points := estimator.compute_estimates(model, batch)).all():
        raise EstimationError(estimator.describe_failure(model, batch, 0))
    if isinstance(model.family, LogDensityFamily):
        model.family.require_normalized(points)
    if not np.isfinite(result := model.chart.from_family(points[0])).all():
        raise EstimationError(
            f"the estimate, {model.family.space.describe(points[0])}, is on the boundary or beyond "
            f"this chart, and has no coordinates {model.coords}"
        )
    return result


def standard_errors(model: Model, at: PointsLike, n: ArrayLike | None = None) -> Array:
    r"""Return :math:`\sqrt{g^{ii}/n}`, the large-sample standard error of each coordinate.

    To first order it is the same for the MLE and for every correction of order :math:`1/n`.

    Parameters
    ----------
    model : Model
        The model, whose Fisher information is :math:`g`.
    at : array_like
        A point, usually the estimate, or a batch of points.
    n : int or array_like
        The sample size, or a batch of sizes. For a regression it counts repeats of the design,
        and is 1 by default.

    Returns
    -------
    numpy.ndarray
        Of shape ``(..., d)``, in the order of ``model.coords``.

    Examples
    --------
    >>> import paperlib as pl
    >>> pl.standard_errors(pl.families.normal(), at=[0, 2], n=50).round(3)
    array([0.283, 0.2  ])
    """
    model = require_model(model)
    variances = np.einsum("...ii->...i", model.get_numeric_geometry(at).inverse_metric)
    sizes = parse_sample_sizes(n, at, model.family.row_count).astype(float)
    return np.sqrt(variances / sizes[..., None])
