"""The arguments that `exact_risk`, `simulate_risk` and `compare` share."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paperlib._numerics.arrays import Array, ExpressionLike, PointsLike
from paperlib._validation.data import parse_sample_sizes
from paperlib._validation.scalars import parse_alpha, parse_number
from paperlib.exceptions import InvalidArgumentError
from paperlib.model import Model
from paperlib.risks.estimand_errors import Estimand
from paperlib.risks.outcomes import LossFunction

type SizesLike = ArrayLike
type SeedLike = int | np.random.Generator


def parse_loss_function(
    model: Model, at: PointsLike, alpha: float, cap: float | None, estimand: ExpressionLike | None
) -> LossFunction:
    if cap is not None:
        expected = "one positive number, or None"
        parse_number(cap, "cap", expected, lambda x: x > 0 and not isinstance(cap, str))
    return LossFunction(
        parse_alpha(alpha),
        np.inf if cap is None else float(cap),
        None if estimand is None else Estimand(model, model.parse_estimand(estimand, alpha, at)),
    )


def parse_settings(
    model: Model, at: PointsLike, n: SizesLike | None
) -> tuple[NDArray[np.int64], Array]:
    """Return sample sizes, of shape (...), and true points, of shape (..., d), broadcast."""
    points = model.space.parse_points(at)
    sizes = parse_sample_sizes(n, at, model.family.row_count)
    if (largest := sizes.max(initial=0)) >= 2**63:
        raise InvalidArgumentError(
            f"n must be at most {2**63 - 1:.1e}, not {largest:.1e}: gain gives the limit"
        )
    try:
        shape = np.broadcast_shapes(sizes.shape, points.shape[:-1])
    except ValueError:
        raise InvalidArgumentError(
            f"n and at are batches of shapes {sizes.shape} and {points.shape[:-1]}, which do not "
            "broadcast: for every pair, give n as a column, such as [[10], [20]]"
        ) from None
    return np.full(shape, sizes, np.int64), np.broadcast_to(points, (*shape, points.shape[-1]))


def get_reported_n(n: SizesLike | None, sizes: NDArray[np.int64]) -> int | NDArray[np.int64]:
    """Return `sizes` if `n` is a batch, and otherwise the one sample size."""
    return np.array(sizes) if np.ndim(np.array(n)) or not sizes.size else int(sizes.flat[0])
