"""The location and the width of the mass of a density."""

from collections.abc import Callable
from functools import partial

import numpy as np

from paperlib._numerics.arrays import Array, Indices
from paperlib._numerics.integration.supports import Support
from paperlib.distributions.log_density.protocol import VALUE, LogDensity

_SCAN_NODES = np.arange(17)


def find_peaks(
    log_density: LogDensity, points: Array, thorough: bool = False, precise: bool = False
) -> Array:
    """Return centres and widths on the support's axis, as an array of shape (2, points, peaks).

    The log-density increases towards its peak even where the density underflows, so a coarse scan
    brackets the peak and finer scans refine it. Each term of a mixture is searched separately.
    A thorough search scans more finely, and refines several local maxima. A discontinuity counts
    as a peak, so that it falls between two panels.
    """
    support, peaks = log_density.support, []
    grid = support.create_scan_grid(4001 if thorough else 33)
    for component in log_density.components:
        function = partial(_evaluate_finite, component, precise)
        values = function(grid, points)
        best = _find_peak_indices(values) if thorough else np.argmax(values, axis=1)[:, None]
        brackets = grid[np.clip(best.reshape(-1, 1) + [-1, 1], 0, len(grid) - 1)]
        rows = np.repeat(points, best.shape[1], axis=0)
        peaks.append(_refine_peaks(support, function, rows, brackets).reshape(2, *best.shape))
    centre, width = peaks[0][..., 0]
    for u in map(support.from_observation, log_density.structure.locate_breakpoints(points)):
        # A cusp is resolved best from a centre that lies exactly on it.
        centre[:] = np.where(np.abs(u - centre) < width, u, centre)
        peaks.append(np.array([np.where(np.isfinite(u), u, centre), width])[..., None])
    return np.concatenate(peaks, axis=2)


def _evaluate_finite(log_density: LogDensity, precise: bool, u: Array, points: Array) -> Array:
    """Return the log-density, of shape (points, nodes), with -inf in place of inf and NaN."""
    (values,) = log_density.evaluate_on_axis(VALUE, u, points[:, None], precise)
    return np.broadcast_to(np.where(values < np.inf, values, -np.inf), (len(points), u.shape[-1]))


def _find_peak_indices(values: Array) -> Indices:
    """Return the indices of each row's twelve highest local maxima, padded with the highest."""
    padded = np.pad(values, ((0, 0), (1, 1)), constant_values=-np.inf)
    maxima = np.where((values > padded[:, :-2]) & (values >= padded[:, 2:]), values, -np.inf)
    best = np.argsort(-maxima, axis=1)[:, :12]
    return np.where(np.take_along_axis(maxima, best, 1) > -np.inf, best, best[:, :1])


def _refine_peaks(
    support: Support,
    function: Callable[[Array, Array], Array],
    points: Array,
    brackets: Array,
) -> Array:
    """Shrink each bracket until the log-density falls by less than 1 around its best node."""
    result, rows = np.empty((2, len(points))), np.arange(len(points))
    for _ in range(120):
        low, high = brackets.T
        step = np.maximum((high - low) / _SCAN_NODES[-1], support.resolution)
        u = np.minimum(low[:, None] + step[:, None] * _SCAN_NODES, high[:, None])
        values = function(u := support.round_to_resolution(u), points[rows])
        # The best node and its two neighbours.
        nodes = np.clip(np.argmax(values, axis=1)[:, None] + [-1, 0, 1], 0, _SCAN_NODES[-1])
        u = np.take_along_axis(u, nodes, 1)
        curvature = np.take_along_axis(values, nodes, 1) @ [-1, 2, -1]
        result[:, rows] = u[:, 1], step / np.sqrt(np.fmin(np.maximum(curvature, 1e-4), 1))
        active = (curvature > 1) & (step > np.maximum(1e-13 * np.abs(u[:, 1]), support.resolution))
        if not active.any():
            break
        rows, brackets = rows[active], u[active, ::2]
    return result
