"""Evaluate formulas through their removable singularities, such as p log p at p = 0."""

from fractions import Fraction

import numpy as np
import sympy as sp

from paperlib._numerics.arrays import Array, Tensor
from paperlib._numerics.evaluation import evaluate
from paperlib._numerics.formulas.numeric_function import NumericFunction
from paperlib._numerics.formulas.simplification import tidy
from paperlib._numerics.formulas.symbolic import Symbols, map_entries
from paperlib._numerics.parameter_space import ParameterSpace
from paperlib._numerics.precision.precise import vectorize_mpmath


def _to_fraction(value: float) -> Fraction:
    """Return 7/10 for 0.7, so that cells which should sum to one do."""
    simple = Fraction(value).limit_denominator(10**9)
    return simple if float(simple) == value else Fraction(value)


def _compute_limit(formula: sp.Expr, coords: Symbols, point: Array, origins: Array) -> float:
    """Return the limit along lines from several origins, or NaN if they do not agree on one."""
    end = np.array([_to_fraction(value) for value in point])
    directions = np.frompyfunc(Fraction, 1, 1)(origins) - end
    nearby = np.concatenate([end + directions / 10**50, end + directions / 10**100])
    (values,) = vectorize_mpmath((formula,), coords, digits=250)(*nearby.T)
    limit = values[-1] if abs(values[-1]) > 1e-15 else 0.0
    return limit if np.allclose(values, limit, rtol=1e-12, atol=1e-12) else np.nan


@np.errstate(all="ignore")
def evaluate_with_limits(formulas: Tensor, space: ParameterSpace, points: Array) -> Array:
    """Return a field at points of shape (m, d), with its limit wherever it has no value."""
    values = evaluate(formulas, space.coords, points)
    is_finite = np.isfinite(values).all()
    if is_finite or sp.Tuple(*formulas).has(NumericFunction) or not len(space.test_points):
        return values
    cancelled = evaluate(map_entries(tidy, formulas), space.coords, points)
    values = np.where(np.isfinite(values), values, cancelled)

    is_undefined = ~np.isfinite(values).all(axis=-1)
    distinct, first, repeats = np.unique(points[is_undefined], True, True, axis=0)
    limits, origins = values[is_undefined][first], space.test_points[:3]
    # High precision is slow, so it is used only where floats appear to converge.
    far, near, nearest = (
        evaluate(formulas, space.coords, distinct + distance * (origins[0] - distinct))
        for distance in (1e-3, 1e-5, 1e-7)
    )
    converges = abs(nearest - near) <= 0.9 * abs(near - far) + 1e-2 * abs(near)
    for row, entry in np.argwhere(~np.isfinite(limits) & converges):
        limits[row, entry] = _compute_limit(formulas[entry], space.coords, distinct[row], origins)
    values[is_undefined] = limits[repeats]
    return values
