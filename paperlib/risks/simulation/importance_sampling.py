"""Proposals for importance sampling: points at which outcomes rare under the truth are common."""

from functools import lru_cache

import numpy as np

from paperlib._numerics.arrays import Array, Indices
from paperlib._numerics.newton import apply_step, get_log_scale_mask
from paperlib._numerics.row_errors import compute_rows_skipping_errors
from paperlib.distributions.family import Family
from paperlib.fitting.batches import draw_batch

# A sample typical of a point at distance r = sqrt(2 n KL) has a probability near exp(-r^2/2)
# under the truth. Where the MLE is normal, r counts its standard errors.
PROPOSAL_DISTANCES = (2.0, 3.7, 5.4)
REMOTE_DISTANCES = (8.5, 11.5)  # the last has a probability near 1e-30
MAX_RELATIVE_COST = 100  # of a loss; an integral for each row of a design exceeds it
# With more coordinates the metric is not computed: its cost would be quadratic in their number.
MAX_METRIC_DIMENSION = 64


def _choose_directions(family: Family, truth: Array, n: int, include_axes: bool) -> Array:
    """Return unit vectors: the natural gradient of each coordinate, and the truth's own direction.

    They lead to the usual degenerate samples: an empty cell, a variance near 0, separation.
    """
    if len(truth) > MAX_METRIC_DIMENSION:
        return np.outer([0.01, -0.01][: 2 * int(truth.any())], truth)
    metric = n * family.geometry.evaluate_at(truth).metric.astype(float)
    rays = np.linalg.inv(metric)
    if include_axes:
        rays = np.vstack([rays, np.eye(len(truth))])
    if len(truth) > 1 and truth.any():
        rays = np.vstack([rays, truth])
    rays /= np.sqrt(((rays @ metric) * rays).sum(axis=1, keepdims=True))
    return np.vstack([rays, -rays])


@np.errstate(all="ignore")
def _find_points_at_distances(
    family: Family, truth: Array, n: int, rays: Array, targets: Array
) -> Array:
    """Return the point on each ray that is at its target distance, or else near the boundary."""
    space, is_log_scale = family.space, get_log_scale_mask(family.space)
    rays = rays / np.where(is_log_scale, truth, 1)
    length = np.minimum(targets, 1 / abs(rays * is_log_scale).max(axis=1))
    lower, lower_distances = np.zeros((2, len(rays)))
    upper = np.full(len(rays), np.inf)

    def compute_distances(rows: Indices) -> Array:
        return np.sqrt(
            2 * n * family.divergence.compute(points[rows], truth, points[rows] - truth, -1)
        )

    # Double each length until it overshoots or the distance stops growing; then bisect.
    is_active = np.ones(len(rays), bool)
    while is_active.any():
        points = apply_step(truth, length[:, None] * rays, space)
        distances = compute_rows_skipping_errors(
            compute_distances, targets.shape, is_active & space.contains(points)
        )
        is_within = distances < 1.1 * targets
        is_active &= ~(
            is_within & ((distances > 0.9 * targets) | (distances < 1.01 * lower_distances))
        )
        lower[is_within] = length[is_within]
        lower_distances[is_within] = distances[is_within]
        upper[~is_within] = length[~is_within]
        is_active &= upper > 1.01 * lower + 1e-12
        length = np.where(np.isinf(upper), 2 * lower, (lower + upper) / 2)
    return apply_step(truth, lower[:, None] * rays, space)


@lru_cache(maxsize=16)
def choose_proposal_points(
    family: Family, point: tuple[float, ...], n: int, is_remote: bool = False
) -> Array:
    """Return the points at each distance in each direction: those to sample, or remote ones."""
    distances = REMOTE_DISTANCES if is_remote else PROPOSAL_DISTANCES
    truth = np.array(point)
    if family.relative_cost > MAX_RELATIVE_COST:
        return np.empty((0, len(truth)))
    rays = _choose_directions(family, truth, n, include_axes=is_remote)
    targets = np.tile(distances, len(rays))
    rays = np.repeat(rays, len(distances), axis=0)
    return filter_sampleable_points(
        family, truth, _find_points_at_distances(family, truth, n, rays, targets)
    )


def filter_sampleable_points(family: Family, truth: Array, points: Array) -> Array:
    """Return those of the points at which samples can be drawn."""

    def draw_at_rows(rows: Indices) -> Array:
        draw_batch(family, np.random.default_rng(0), truth, 2, 1, proposal_points=points[rows])
        return points[rows]

    result = compute_rows_skipping_errors(draw_at_rows, points.shape, family.space.contains(points))
    return result[~np.isnan(result[:, 0])]
