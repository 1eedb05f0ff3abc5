"""Evaluate a scalar functional of a field, with checks for kinks and for cancellation."""

from typing import Any

import numpy as np

from paperlib._numerics.arrays import Array, PointsLike
from paperlib._numerics.evaluation import evaluate
from paperlib._numerics.formulas.breaks import find_break_functions
from paperlib._numerics.formulas.symbolic import as_tensor
from paperlib.exceptions import NumericalError
from paperlib.geometry.fields import Field
from paperlib.geometry.manifold import Manifold
from paperlib.geometry.numeric import Functional


def evaluate_field_functional(
    functional: Functional, model: Manifold, h: Field, at: PointsLike | None
) -> Any:
    """Return a formula in `h` and its first derivatives, or its values at the points `at`."""
    if at is None:
        return (symbolic := model.get_symbolic_geometry()).to_result(functional(symbolic))
    geometry = model.get_numeric_geometry(at)
    _require_smooth(functional, model, h, geometry.points.reshape(-1, len(model.coords)))
    values, lengths = np.array(geometry.to_result(functional(geometry))), abs(h.evaluate(geometry))
    # Near a boundary, a gain is a small difference of terms as large as |h|^2.
    sizes = geometry.bound_squared_norm(lengths)
    # A gain has no units, so an error far below 1 is harmless even where the gain is 0.
    if (cancels := sizes > 1e6 * np.maximum(abs(values), 1e-3)).any():
        points, sizes, rounded = geometry.points[cancels], sizes[cancels], values[cancels]
        precise = model.geometry.evaluate_simplified(functional, points)
        if (failed := np.isnan(precise) & (sizes > 1e6 * np.maximum(abs(rounded), 10))).any():
            raise NumericalError(
                f"at {model.space.describe(points[failed][0])} the result is a difference of terms "
                f"of size {sizes[failed][0]:.0e}, so 8 digits are out of reach (5 for a SciPy "
                "distribution): stay further from the boundary"
            )
        values[cancels] = np.where(np.isfinite(precise), precise, rounded)
    return geometry.to_result(values)


def _require_smooth(functional: Functional, model: Manifold, h: Field, points: Array) -> None:
    """Refuse a point on a discontinuity of `h`, unless the pieces that meet there agree."""
    if not (breaks := find_break_functions(h.formulas)):
        return
    jitter = np.random.default_rng(0).uniform(-4e-15, 4e-15, (8, 1, points.shape[1]))
    offsets = np.vstack([0 * jitter[:1], jitter, -jitter]) * np.maximum(abs(points), 1e-30)
    nearby: Array = points + offsets.astype(float)
    nearby = np.where(model.space.contains(nearby)[..., None], nearby, points)
    signs = np.sign(evaluate(as_tensor(breaks), model.coords, nearby, "h"))
    for row in np.flatnonzero((abs(signs - signs[0]) > 0).any(axis=(0, 2))):
        geometry = model.geometry.evaluate_at(nearby[:, row])
        lengths = h.evaluate(geometry) * np.sqrt(np.einsum("mii->mi", geometry.metric))
        values = np.column_stack([functional(geometry), lengths])
        if not np.allclose(values, values[0], rtol=1e-6, atol=1e-6):
            raise NumericalError(
                f"h jumps or has a kink at {model.space.describe(points[row])}, so it has no "
                "divergence there and the theorems give no limit: use exact_risk or simulate_risk"
            )
