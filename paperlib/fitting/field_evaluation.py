"""Evaluate a field at many estimates, which may lie on the boundary."""

from collections.abc import Callable
from functools import partial, singledispatch

import sympy as sp

from paperlib._numerics.arrays import Array
from paperlib._numerics.formulas.numeric_function import NumericFunction
from paperlib._numerics.precision.limits import evaluate_with_limits
from paperlib.distributions.log_density_family import MomentGeometry
from paperlib.fitting.interpolated_field import interpolate_field
from paperlib.geometry.fields import Field, NaturalGradientField
from paperlib.geometry.numeric import ModelGeometry
from paperlib.geometry.symbolic import SymbolicGeometry


@singledispatch
def create_field_evaluator(
    geometry: ModelGeometry, h: Field, as_covector: bool = False
) -> Callable[[Array], Array]:
    """Return a function from points (m, d) to h, or to g h; NaN where that has no limit.

    `as_covector` needs a `NaturalGradientField`. A geometry without formulas registers its own.
    """
    assert isinstance(geometry, SymbolicGeometry)
    is_natural_gradient = isinstance(h, NaturalGradientField)
    if isinstance(geometry, MomentGeometry) and (
        is_natural_gradient or sp.Tuple(*h.formulas).has(NumericFunction)
    ):
        return interpolate_field(geometry, h, as_covector)
    return partial(evaluate_with_limits, h.get_evaluator(as_covector)(geometry), geometry.space)
