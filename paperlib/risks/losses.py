"""The loss of one estimate: an alpha-divergence from it to the truth."""

import numpy as np

from paperlib._numerics.arrays import Array, PointsLike
from paperlib._validation.rows import align_batch
from paperlib._validation.scalars import parse_alpha
from paperlib.exceptions import InvalidArgumentError, NumericalError
from paperlib.geometry.manifold import require_model
from paperlib.model import Model


def loss(model: Model, estimate: PointsLike, truth: PointsLike, alpha: float = -1) -> float | Array:
    r"""Return :math:`D_\alpha(q, p)` for the estimated density q and the true density p.

    .. math:: D_\alpha(q, p) = \frac{4}{1 - \alpha^2}
              \Bigl(1 - \int q^{(1 - \alpha)/2}\,p^{(1 + \alpha)/2}\Bigr)

    The default, ``alpha=-1``, is the paper's loss :math:`\int q\log(q/p)`, with the expectation
    under the *estimate*. The more familiar direction, :math:`\int p\log(p/q)`, is ``alpha=1``.
    See :doc:`/book/01-question` and :doc:`/book/09-alpha-divergences`.

    Parameters
    ----------
    model
        The family of distributions, in any chart.
    estimate, truth
        Points in ``model.coords``, or batches of them that broadcast. Either may lie on the
        boundary, as a multinomial with an empty cell does.
    alpha
        A number in :math:`[-1, 1]`.

    Returns
    -------
    float or numpy.ndarray
        The loss, which may be infinite; an array for a batch.

    Examples
    --------
    >>> import paperlib as pl
    >>> model = pl.families.bernoulli()
    >>> pl.loss(model, estimate=[0, 0.25, 0.5], truth=0.5).round(4)
    array([0.6931, 0.1308, 0.    ])
    >>> pl.loss(model, estimate=0, truth=0.5, alpha=1)
    inf
    """
    model, alpha = require_model(model), parse_alpha(alpha)
    estimate = align_batch(estimate, truth, "estimate", "truth")
    estimate = model.space.parse_points(estimate, "estimate", boundary=True)
    truth = model.space.parse_points(truth, "truth", boundary=True)
    try:
        estimate, truth = np.broadcast_arrays(estimate, truth)
    except ValueError:
        raise InvalidArgumentError(
            f"estimate and truth are batches of shapes {estimate.shape[:-1]} and "
            f"{truth.shape[:-1]}, which do not broadcast"
        ) from None
    chart = model.chart
    offset = chart.compute_loss_offset(estimate, truth)
    values = model.family.divergence.compute(
        chart.to_loss_coordinates(estimate), chart.to_loss_coordinates(truth), offset, alpha
    )
    # Only a formula that is no family's, such as a concave cumulant, goes below 0 beyond rounding.
    if (undefined := ~np.greater(values, -1e-12)).any():
        index = tuple(np.argwhere(undefined)[0])
        raise NumericalError(
            f"the loss has no value at the estimate {model.space.describe(estimate[index])} and "
            f"the truth {model.space.describe(truth[index])}: one of them is not a distribution, "
            "or is too extreme for floating point"
        )
    return np.maximum(values, 0) if np.ndim(values) else max(float(values), 0.0)
