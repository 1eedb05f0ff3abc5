"""Adaptive Clenshaw-Curtis quadrature and summation, for many integrands at many points at once."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from paperlib._numerics.arrays import Array, Indices
from paperlib._numerics.integration.supports import NODE_COUNT, DiscreteSupport, Support

# From u (panels, nodes) and each panel's row to values (panels, integrands, nodes), NaN if unknown.
type Integrand = Callable[[Array, Indices], Array]

RTOL = 1e-8
_BATCH_SIZE = 384  # panels evaluated together, few enough to stay in the processor's cache


@dataclass(frozen=True)
class Integrals:
    """Arrays of shape (rows, integrands), and the panels on which they were computed."""

    value: Array
    scale: Array  # the integral of the absolute value, or the minimum scale if that is more
    error: Array  # relative to the scale
    truncation_error: Array  # the part due to an integrand that is not small where it ends
    panels: Array  # (2, panels): lower and upper edges
    scalings: Array  # (rows, 2): the centre and the width of each row's panel coordinate


def exponentiate(support: Support, log_density: Array, u: Array) -> Array:
    """Return the density, with NaN where it underflows: a product with it is then unknown."""
    density = np.exp(log_density)
    if not density.all():
        is_zero = (log_density == -np.inf) & (np.abs(u) < 1e30)
        if isinstance(support, DiscreteSupport):  # a term may be negligible beside a large one
            is_zero |= np.abs(u) < 1e15
        density = np.where((density > 0) | is_zero, density, np.nan)
    return density


def integrate(
    support: Support,
    integrand: Integrand,
    layout: tuple[Array, Array],
    get_min_scale: Callable[[Array], Array] = np.zeros_like,
    max_splits: int = 200,
    coarse_rtol: float = RTOL / 50,
) -> Integrals:
    """Start with each row's edges and scaling, and split the panels on which two rules disagree.

    The coarse rule must meet `coarse_rtol`, and the fine rule gives the value. An infinite panel
    is split until the integrand is negligible at its last node. Each atom adds one term.
    `get_min_scale` maps the integrals of the absolute values to the least scales to resolve.
    A row stops, with a large error, after about `max_splits` splits.
    """
    edges, scalings = layout
    rows, column = np.nonzero(edges[:, 1:] > edges[:, :-1])
    panels = np.array([edges[rows, column], edges[rows, column + 1]])
    sums = _compute_panel_sums(support, integrand, panels, rows, scalings)
    atom_terms, all_rows = np.zeros((1, 1, 0)), np.arange(len(edges))
    if len(support.atoms):
        atom_terms = integrand(np.tile(support.atoms, (len(edges), 1)), all_rows)
        atom_terms[np.isnan(atom_terms)] = 0  # as on a panel; the callers check the total mass
    for _ in range(600):
        parts = _add_truncation_errors(sums, rows)
        totals = np.add.reduceat(parts, np.searchsorted(rows, all_rows))
        value, size, error, truncation_error = totals.transpose(1, 0, 2)
        size += abs(atom_terms).sum(axis=2)
        scale = np.fmax(np.fmax(size, get_min_scale(size)), np.finfo(float).tiny)
        (low, high), (start, end) = panels, support.truncate_panels(*panels)
        middle = np.where(np.isinf(low), start, support.round_to_resolution((start + end) / 2))
        middle = np.where(np.isinf(high), end, middle)
        split = (parts[:, 2] > coarse_rtol * scale[rows]).any(axis=1)
        split &= (low < middle) & (middle < high) & (np.abs(middle) < 1e300)
        split &= (np.bincount(rows) < edges.shape[1] + max_splits)[rows]
        if not split.any():
            break
        # Each split panel becomes two neighbours, which keeps the panels of a row together.
        first = np.flatnonzero(split) + np.arange(np.count_nonzero(split))
        source = np.repeat(np.arange(len(rows)), 1 + split)
        rows, panels, sums, new = rows[source], panels[:, source], sums[source], split[source]
        panels[1, first] = panels[0, first + 1] = middle[split]
        sums[new] = _compute_panel_sums(support, integrand, panels[:, new], rows[new], scalings)
    error = np.where(np.isfinite(size), error / scale, np.inf)
    truncation_error = np.where(error < np.inf, truncation_error / scale, 1)
    value += atom_terms.sum(axis=2)
    return Integrals(value, scale, error, truncation_error, panels, scalings)


def _add_truncation_errors(sums: Array, rows: Indices) -> Array:
    """Add a panel's end value to its error where the neighbouring panel's is unknown."""
    parts, right, left = sums[:, :4].copy(), sums[:-1, 5], sums[1:, 4]
    unknown = np.isnan(right)
    edge, k = np.nonzero((rows[:-1] == rows[1:])[:, None] & (unknown != np.isnan(left)))
    error = np.fmax(right[edge, k], left[edge, k])
    np.add.at(parts, (edge + unknown[edge, k], np.array([[2], [3]]), k), np.array([error] * 2))
    return parts


def _compute_panel_sums(
    support: Support, integrand: Integrand, panels: Array, rows: Indices, scalings: Array
) -> Array:
    """Return (panels, 6, k): integral, absolute integral, error, truncation error, end values."""
    batches = []
    for start in range(0, len(rows), _BATCH_SIZE):
        batch = slice(start, start + _BATCH_SIZE)
        low, high = panels[:, batch]
        rule = support.create_rule(*support.truncate_panels(low, high), scalings[rows[batch]])
        values = integrand(rule.u, rows[batch])
        values[np.isinf(low), :, 0] = values[np.isinf(high), :, -1] = np.nan
        ends = np.abs(values[..., :: NODE_COUNT - 1] * rule.jacobian[:, None, :: NODE_COUNT - 1])
        ends[np.isinf(ends)] = np.nan
        weights = rule.weights.transpose(0, 2, 1)
        both = values @ weights
        truncation = np.zeros(both.shape[:2])
        # Unknown values count as zero, which is safe only if their neighbours are negligible.
        incomplete = ~np.isfinite(both[..., 0] + ends[..., 0] + ends[..., 1]).all(axis=1)
        if incomplete.any():
            known = np.isfinite(values[incomplete] * rule.jacobian[incomplete, None])
            values[incomplete] = filled = np.where(known, values[incomplete], 0)
            weights = np.where(np.isfinite(weights), weights, 0)
            both[incomplete] = filled @ weights[incomplete]
            sizes = np.where(known, np.abs(filled) * rule.jacobian[incomplete, None], 0)
            changes = known[..., 1:] != known[..., :-1]
            truncation[incomplete] = np.vecdot(sizes[..., 1:] + sizes[..., :-1], changes)
        size = np.abs(np.abs(values, out=values) @ weights[..., :1])[..., 0]
        error = np.abs(both[..., 0] - both[..., 1]) + truncation
        batches.append(
            np.stack([both[..., 0], size, error, truncation, ends[..., 0], ends[..., 1]], axis=1)
        )
    return np.concatenate(batches)
