"""An estimator's limit gain at one point."""

from dataclasses import dataclass

import numpy as np

from paperlib._numerics.arrays import Array
from paperlib.estimation.base import Estimator
from paperlib.exceptions import PaperlibError
from paperlib.geometry.base import Geometry
from paperlib.geometry.fields import Field
from paperlib.geometry.numeric import NumericGeometry
from paperlib.model import Model
from paperlib.paper.theorems import gain
from paperlib.risks.outcomes import LossFunction

MAX_SYMBOLIC_DIMENSION = 64
LARGE_N = 2**100  # at which n times an estimator's step is its field, to rounding


@dataclass(frozen=True, eq=False)
class _AffineField(Field):
    """The field shift - slope * theta in numbers, which spares compiling a formula per cell."""

    shift: Array
    slope: float
    formulas = ()

    def evaluate(self, geometry: Geometry) -> Array:
        assert isinstance(geometry, NumericGeometry)
        return self.shift - self.slope * geometry.points

    def compute_jacobian_trace(self, geometry: Geometry) -> Array:
        return np.array(-self.slope * len(self.shift))


def compute_limit(
    model: Model, estimator: Estimator, point: Array, loss: LossFunction
) -> tuple[float, str]:
    """Return the limit gain, which is NaN for a Python function, and the message of any error."""
    if estimator.needs_sample:
        return np.nan, ""
    h: Estimator | Field = estimator
    is_large = model.geometry.is_flat and len(point) > MAX_SYMBOLIC_DIMENSION
    estimand = loss.estimand and loss.estimand.expression
    try:
        if is_large and (affine := estimator.get_affine_map(model, LARGE_N)):
            h = _AffineField(float(LARGE_N) * affine[0], LARGE_N * affine[1])
        return float(gain(model, h, loss.alpha, point, estimand=estimand)), ""
    except PaperlibError as error:
        return np.nan, str(error)
