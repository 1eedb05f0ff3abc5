"""A costly smooth function at many points, by Chebyshev interpolants that are checked."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from paperlib._numerics.arrays import Array, Indices, Mask
from paperlib._numerics.newton import get_log_scale_mask
from paperlib._numerics.parameter_space import ParameterSpace

RTOL = 1e-7
TRIAL_NODES = 25  # nodes along each axis, from which its degree is chosen
MIN_POINTS = 200  # points; for fewer the function itself is cheaper
MARGIN = 0.1  # around the points, which an iteration may go on to need


@cache
def _get_nodes(count: int) -> tuple[Array, Array]:
    """Return Chebyshev nodes, and the matrix that turns values there into coefficients."""
    nodes = chebyshev.chebpts1(count)
    return nodes, np.linalg.inv(chebyshev.chebvander(nodes, count - 1)).astype(float)


class _Patch(NamedTuple):
    centre: Array
    radius: Array
    coefficients: Array  # an axis for each coordinate, and one for the outputs

    def covers(self, points: Array) -> Mask:
        return np.asarray((abs(points - self.centre) <= self.radius).all(axis=1))

    def __call__(self, points: Array) -> Array:
        first, *rest = (
            chebyshev.chebvander(column, size - 1)
            for column, size in zip(
                ((points - self.centre) / self.radius).T, self.coefficients.shape, strict=False
            )
        )
        values = np.tensordot(first, self.coefficients, 1)
        for basis in rest:
            values = np.einsum("mk,mk...->m...", basis, values)
        return values


def _find_distinct_rows(points: Array) -> tuple[Array, Indices | slice]:
    """Return the rows, without their repeats if those are common, and the index of each row."""
    if len(np.unique(points[:MIN_POINTS, 0])) < len(points[:MIN_POINTS]):
        keys = points @ np.cos(np.arange(points.shape[1]))  # one key sorts far faster than rows
        _, first, inverse_indices = np.unique(keys, return_index=True, return_inverse=True)
        if np.array_equal(points[first][inverse_indices], points):
            return points[first], inverse_indices
    return points, slice(None)


class Interpolant:
    """Approximates a function of points (m, d) wherever many of them lie close together.

    The function returns (2, m, k): entries of tensors, and the scales against which their errors
    are measured. `powers[entry, coordinate]` counts lower indices less upper ones. Positive
    coordinates are taken on a logarithmic scale, where the entries are nearly polynomials. Where no
    interpolant is accurate enough, the points are bisected, and at last passed to the function,
    as are points on the boundary.
    """

    def __init__(
        self, function: Callable[[Array], Array], space: ParameterSpace, powers: Array
    ) -> None:
        self.function, self.space, self.powers = function, space, powers
        self.is_log_scale, self.signs = get_log_scale_mask(space), np.where(space.signs < 0, -1, 1)
        self.patches: list[_Patch] = []

    def _compute_scale_factors(self, points: Array) -> Array:
        return np.exp(np.log(abs(points[:, self.is_log_scale])) @ self.powers.T[self.is_log_scale])

    def _evaluate_exactly(self, scaled: Array) -> Array:
        points = np.where(self.is_log_scale, self.signs * np.exp(scaled), scaled)
        values = np.full((2, len(points), len(self.powers)), np.nan)
        if (is_inside := self.space.contains(points)).any():
            factors = self._compute_scale_factors(points[is_inside])
            values[:, is_inside] = self.function(points[is_inside]) * factors
        return values

    @np.errstate(all="ignore")
    def __call__(self, points: Array) -> Array:
        points, inverse_indices = _find_distinct_rows(points)
        scaled = np.where(self.is_log_scale, np.log(abs(points)), points)
        values = np.full((len(points), len(self.powers)), np.nan)
        rows = np.flatnonzero(self.space.contains(points))
        for patch in self.patches:
            covered = patch.covers(scaled[rows])
            values[rows[covered]], rows = patch(scaled[rows[covered]]), rows[~covered]
        self._add_patches(scaled, rows, values)
        values /= self._compute_scale_factors(points)
        if (is_missing := np.isnan(values[:, 0])).any():
            values[is_missing] = self.function(points[is_missing])[0]
        return values[inverse_indices]

    def _add_patches(self, scaled: Array, rows: Indices, output: Array) -> None:
        """Set `output[rows]` from new patches, wherever they cost less than the function does."""
        if len(points := scaled[rows]) < MIN_POINTS:
            return
        low, high, d = points.min(axis=0), points.max(axis=0), points.shape[1]
        centre = (low + high) / 2
        radius = (high - low) / 2 * (1 + MARGIN) + 1e-9 * (1e-9 + abs(centre))
        nodes, transform = _get_nodes(TRIAL_NODES)
        lines = centre + np.eye(d)[:, None] * nodes[:, None] * radius
        values, sizes = self._evaluate_exactly(lines.reshape(-1, d)).reshape(2, d, TRIAL_NODES, -1)
        is_negligible = abs(transform @ values) <= RTOL / 4 * sizes.min(axis=1, keepdims=True)
        counts = 2 + np.where(is_negligible.all(axis=2), 0, np.arange(TRIAL_NODES)).max(axis=1)
        is_resolved = counts.max() < TRIAL_NODES
        if is_resolved and counts.prod() > len(points) / 2:
            return
        if is_resolved and (patch := self._fit_patch(points, centre, radius, counts)):
            self.patches.append(patch)
            output[rows] = patch(points)
        elif (is_lower := (points < centre)[:, counts.argmax()]).any():
            self._add_patches(scaled, rows[is_lower], output)
            self._add_patches(scaled, rows[~is_lower], output)

    def _fit_patch(
        self, points: Array, centre: Array, radius: Array, counts: Indices
    ) -> _Patch | None:
        """Return the patch with `counts` nodes along the axes, if it is accurate at `points`."""
        grid = np.stack(np.meshgrid(*(_get_nodes(k)[0] for k in counts), indexing="ij"), axis=-1)
        # The check is at the outermost points, and at some of the rest.
        outermost = [*points.argmin(axis=0), *points.argmax(axis=0)]
        checks = np.vstack([points[outermost], points[:: len(points) // 12]])
        values, sizes = self._evaluate_exactly(
            np.vstack([checks, centre + radius * grid.reshape(-1, len(counts))])
        )
        coefficients = values[len(checks) :].reshape(*counts, -1)
        for axis, k in enumerate(counts):
            coefficients = np.moveaxis(
                np.tensordot(_get_nodes(k)[1], coefficients, (1, axis)), 0, axis
            )
        patch = _Patch(centre, radius, coefficients)
        errors = abs(patch(checks) - values[: len(checks)])
        return patch if (errors <= RTOL * sizes[: len(checks)]).all() else None
