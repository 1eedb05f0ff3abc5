"""A field that needs quadrature, such as the bias of the MLE, at thousands of estimates."""

from collections.abc import Callable
from functools import partial

import numpy as np

from paperlib._numerics.arrays import Array, Indices
from paperlib._numerics.formulas.breaks import find_break_functions
from paperlib._numerics.interpolation import Interpolant
from paperlib._numerics.parameter_space import ParameterSpace
from paperlib._numerics.row_errors import compute_rows_skipping_errors
from paperlib.distributions.log_density.moments import Product, compute_score_moments
from paperlib.distributions.log_density_family import MomentGeometry
from paperlib.geometry.fields import Field


def _integrate_moments(geometry: MomentGeometry, points: Array) -> Array:
    """Return the moments for g, T and dg from one pass of quadrature; NaN where it fails."""
    d = points.shape[1]
    products: list[Product] = [((i,), (j,)) for i, j in np.ndindex(d, d)]
    for i, j, k in np.ndindex(d, d, d):
        products += [((i,), (j,), (k,)), ((min(i, k), max(i, k)), (j,))]
    return compute_rows_skipping_errors(
        lambda rows: compute_score_moments(geometry.log_density, products, points[rows], 1e-4),
        (len(points), len(products)),
    )


def _integrate_field(geometry: MomentGeometry, h: Field, as_covector: bool, points: Array) -> Array:
    """Return the values, and the scales against which their errors are measured."""
    moments, d = _integrate_moments(geometry, points), points.shape[1]

    def evaluate_rows(rows: Indices) -> Array:
        numeric = geometry.evaluate_at(points[rows])
        numeric.metric = moments[rows, : d * d].reshape(-1, d, d)
        numeric.skewness, mixed = np.moveaxis(moments[rows, d * d :].reshape(-1, d, d, d, 2), -1, 0)
        numeric.metric_derivative = numeric.skewness + mixed + mixed.swapaxes(1, 2)
        values = h.get_evaluator(as_covector)(numeric)
        units = np.einsum("mii->mi", numeric.inverse_metric) ** (-0.5 if as_covector else 0.5)
        return np.stack([values, units + abs(values)], axis=1)

    is_finite = np.isfinite(moments).all(axis=1)
    return compute_rows_skipping_errors(evaluate_rows, (len(points), 2, d), is_finite).swapaxes(
        0, 1
    )


@np.errstate(all="ignore")
def _extrapolate_to_faces(
    function: Callable[[Array], Array], space: ParameterSpace, points: Array
) -> Array:
    """Return `function` at interior points. On a face, where it may fail, return its limit."""
    values, is_interior = np.empty(points.shape), space.contains(points)
    values[is_interior] = function(points[is_interior])
    if len(faces := points[~is_interior]):
        inwards = np.where(faces == 0, space.test_points[0], 0)
        inwards = np.where(
            inwards.any(axis=1, keepdims=True), inwards, space.test_points[0] - faces
        )
        far, near, nearest = (function(faces + k * 1e-5 * inwards) for k in (4, 2, 1))
        limits = (8 * nearest - 6 * near + far) / 3
        limits[abs(limits) < 1e-2 * abs(nearest) + 1e-9] = 0
        converges = abs(nearest - near) <= 0.8 * abs(near - far) + 1e-6 * (1 + abs(near))
        values[~is_interior] = np.where(converges, limits, np.nan)
    return values


def interpolate_field(
    geometry: MomentGeometry, h: Field, as_covector: bool
) -> Callable[[Array], Array]:
    """Return a function from points to h, or to g h if `as_covector`; NaN where it has no value."""
    integrate = partial(_integrate_field, geometry, h, as_covector)
    if find_break_functions(h.formulas):
        return partial(_extrapolate_to_faces, lambda points: integrate(points)[0], geometry.space)
    powers = np.eye(len(geometry.coords)) * (1 if as_covector else -1)
    interpolant = Interpolant(integrate, geometry.space, powers)
    return partial(_extrapolate_to_faces, interpolant, geometry.space)
