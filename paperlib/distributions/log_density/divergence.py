"""The alpha-divergence between two points of a model by quadrature, at any distance."""

from dataclasses import dataclass, replace
from itertools import batched
from operator import mul

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from paperlib._numerics.arrays import Array, Indices, format_point
from paperlib._numerics.integration.quadrature import exponentiate, integrate
from paperlib._numerics.integration.supports import DiscreteSupport
from paperlib.distributions.divergences import contrast, relative_contrast
from paperlib.distributions.log_density.moments import integrate_mass, require_finite_points
from paperlib.distributions.log_density.peaks import find_peaks
from paperlib.distributions.log_density.protocol import VALUE, LogDensity
from paperlib.exceptions import NumericalError

_BATCH_SIZE = 500  # pairs
_PILOT_COUNT = 32
_BOOLE = np.array([7, 32, 12, 32, 7]) / 90
_SIMPSON = np.array([1, 0, 4, 0, 1]) / 6


@np.errstate(all="ignore")
def integrate_divergence(
    log_density: LogDensity,
    truth: ArrayLike,
    offset: ArrayLike,
    alpha: float,
    atol: ArrayLike = 0.0,
    estimate: ArrayLike | None = None,
) -> Array:
    """Return the loss of the estimate truth + offset. Both have shape (..., d), and broadcast.

    Raise unless both densities have mass 1 and the result meets the log-density's tolerance.
    `atol`, of shape (...), is an absolute error that is also allowed, in the loss and the masses.
    `estimate` gives the digits that the sum loses in a coordinate far smaller than the truth's.
    """
    total = np.asarray(truth, float) + np.asarray(offset)
    estimate = np.where(
        abs(total) < abs(np.asarray(truth)) / 2, total if estimate is None else estimate, total
    )
    shape, points = total.shape[:-1], np.array(np.broadcast_arrays(truth, offset, estimate), float)
    require_finite_points(log_density.coords, points)
    pairs = _Pairs(
        log_density,
        float(alpha),
        points.reshape(3, -1, total.shape[-1]),
        np.broadcast_to(atol, shape).ravel(),
    )
    result, pending = np.full(len(pairs.atol), np.nan), np.arange(len(pairs.atol))
    is_progressing = True
    while is_progressing and len(pending) > 4 * _PILOT_COUNT:
        result[pending] = pairs[pending].integrate_on_shared_nodes()
        remaining = np.flatnonzero(np.isnan(result))
        pending, is_progressing = remaining, len(remaining) < 0.9 * len(pending)
    for rows in map(np.array, batched(pending, _BATCH_SIZE, strict=False)):
        result[rows] = pairs[rows].integrate_adaptively()
        for row in rows[np.isnan(result[rows])]:
            result[row] = pairs[[row]].integrate_with_fallbacks()
    if -1 < alpha < 1:
        result = np.minimum(result, 4 / (1 - alpha**2))
    return result.reshape(shape)


@dataclass(frozen=True)
class _Pairs:
    """Pairs of members of a family, and the methods of integration, from general to fast."""

    log_density: LogDensity
    alpha: float
    points: Array  # (3, pairs, d): the truths, the offsets and the estimates
    atol: Array
    precise: bool = False

    def __getitem__(self, rows: Indices | list[int] | slice) -> _Pairs:
        return replace(self, points=self.points[:, rows], atol=self.atol[rows])

    @property
    def rtol(self) -> float:
        return self.log_density.structure.rtol

    def compute_log_density(self, u: Array, points: Array) -> Array:
        return self.log_density.evaluate_on_axis(VALUE, u, points, self.precise)[0]

    def compute_scores(self, u: Array, points: Array) -> list[Array]:
        gradient = tuple((i,) for i in range(points.shape[-1]))
        return self.log_density.evaluate_on_axis(gradient, u, points, self.precise)

    def compute_log_ratio(self, u: Array, truth: Array, offset: Array, difference: Array) -> Array:
        """Where the `difference` of the log-densities has cancelled, integrate the score."""
        path = [truth, *(truth + step * offset for step in (0.25, 0.5, 0.75, 1))]
        scores = [self.compute_scores(u, point) for point in path]
        slopes = [sum(offset[..., i] * s for i, s in enumerate(score)) for score in scores]
        fine, coarse = (sum(map(mul, rule, slopes, strict=True)) for rule in (_BOOLE, _SIMPSON))
        size = sum(abs(offset[..., i] * s) for i, s in enumerate(scores[0]))
        rounding = (offset - (truth + offset - truth)) * (abs(offset) < abs(truth) / 2)
        correction = sum(rounding[..., i] * s for i, s in enumerate(scores[-1]))
        correction = np.where(np.isfinite(correction), correction, 0)  # a score may overflow
        is_accurate = np.abs(fine - coarse) < self.rtol * np.minimum(size, 1)
        return np.where(is_accurate, fine, difference + correction)

    def compute_integrands(
        self, u: Array, truth: Array, offset: Array, estimate: Array
    ) -> list[Array]:
        """Return both densities, the contrast, and the density where the contrast is infinite."""
        base, other = (self.compute_log_density(u, point) for point in (truth, estimate))
        ratio = self.compute_log_ratio(u, truth, offset, other - base)
        # Where one density is undefined the other's mass is not counted, so the mass check fails.
        masses = np.where(
            np.isnan(base) | np.isnan(other), np.nan, np.exp(np.broadcast_arrays(base, other))
        )
        terms = contrast(masses[1], masses[0], ratio, self.alpha)
        larger = exponentiate(self.log_density.support, np.maximum(base, other), u)
        is_infinite = terms == np.inf
        terms = np.where(larger == 0, 0, np.where(terms == 0, 0 * larger, terms))
        return [*masses, terms, is_infinite * larger]

    def integrate_adaptively(self, thorough: bool = False) -> Array:
        """Give each row panels about the peaks of both densities; NaN where that fails."""
        support, rtol = self.log_density.support, self.rtol

        def integrand(u: Array, rows: Indices) -> Array:
            return np.stack(self.compute_integrands(u, *self.points[:, rows, None]), 1)

        self.log_density.structure.require_fixed_support(np.vstack([*self.points[::2]]))
        peaks = [find_peaks(self.log_density, p, thorough, self.precise) for p in self.points[::2]]
        layout = support.create_layout(*np.concatenate(peaks, 2))
        min_scale = np.maximum([0, 0, 0, 1], self.atol[:, None] / rtol)
        max_splits = 3000 if thorough else 80 if self.precise else 200
        result = integrate(support, integrand, layout, lambda _: min_scale, max_splits, rtol / 50)

        value, singular_mass = result.value[:, 2:].T
        is_infinite = singular_mass > rtol * np.minimum(value, 1)
        is_infinite |= result.truncation_error[:, 2] > 1e-3
        converged = ~is_infinite & (result.error[:, 2] < rtol)
        if not isinstance(support, DiscreteSupport):
            # A continuous density that is 0 where the other is not has only underflowed.
            is_infinite &= (singular_mass < 1e-200) | (value > 1e100)
        is_normalized = np.abs(result.value[:, :2] - 1).max(axis=1) < rtol + self.atol
        return np.select([~is_normalized, is_infinite, converged], [np.nan, np.inf, value], np.nan)

    def integrate_with_fallbacks(self) -> float:
        """Integrate one row with a finer search, and on failure in multiple precision."""
        log_density, (truth, _, estimate) = self.log_density, self.points[:, 0]
        if np.isnan(value := self.integrate_adaptively(thorough=True)[0]):
            for point in (truth, estimate):
                integrate_mass(log_density, point)
            value = replace(self, precise=True).integrate_adaptively()[0]
        if np.isnan(value):
            raise NumericalError(
                f"the loss of {format_point(log_density.coords, estimate)} against "
                f"{format_point(log_density.coords, truth)} cannot be computed to "
                f"{log_density.structure.digits} digits"
            )
        return value

    def create_shared_rule(self) -> tuple[Array, Array, Array]:
        """Return nodes for all these pairs, their weights, and columns that estimate errors."""
        truths, support = self.points[0], self.log_density.support

        def integrand(u: Array, rows: Indices) -> Array:
            values = self.compute_integrands(u[:, None], *self.points[:, :, None])
            return np.concatenate(values[::2], axis=1)

        self.log_density.structure.require_fixed_support(truths[:1])
        min_scale = np.tile(self.atol, 2) / self.rtol
        layout = support.create_layout(*find_peaks(self.log_density, truths[:1]))
        pilot = integrate(support, integrand, layout, lambda _: min_scale, 100, self.rtol / 50)
        rule = support.create_rule(*support.truncate_panels(*pilot.panels), pilot.scalings)
        u, jacobian, fine = rule.u.ravel(), rule.jacobian.ravel(), rule.weights[:, 0].ravel()
        # Negligible nodes are dropped. The errors are the rules' differences on each panel, and
        # the integrand at each node beyond which nothing is summed.
        keep = (np.exp(self.compute_log_density(u, truths[:, None])) * jacobian > 1e-40).any(axis=0)
        omitted = np.pad(~keep, 1, constant_values=np.isinf(pilot.panels[[0, 1], [0, -1]]))
        last = np.flatnonzero(keep & (omitted[:-2] | omitted[2:]))
        differences = linalg.block_diag(*(rule.weights[:, 0] - rule.weights[:, 1])).T
        errors = np.hstack([differences, np.equal.outer(range(len(u)), last) * jacobian[last]])
        keep &= (fine != 0) | errors.any(axis=1)  # a short discrete panel is padded with zeros
        return (
            np.append(u[keep], support.atoms),
            np.append(fine[keep], np.ones_like(support.atoms)),
            np.pad(errors[keep], ((0, len(support.atoms)), (0, 0))),
        )

    def integrate_on_shared_nodes(self) -> Array:
        """Fit panels to a few pairs and use them for all, with NaN where they are inaccurate."""
        (truths, offsets, estimates), rtol = self.points, self.rtol
        pilots = np.s_[:: len(offsets) // _PILOT_COUNT]
        u, weights, errors = self[pilots].create_shared_rule()
        has_one_truth, result = (truths == truths[0]).all(), np.full(len(offsets), np.nan)

        # Rounding the estimate changes a difference of log-densities by about 1e-16 times this.
        mass = np.exp(self.compute_log_density(u, truths[pilots, None]))
        squares = [mass * score**2 for score in self.compute_scores(u, truths[pilots, None])]
        deviations = np.sqrt((np.nan_to_num(squares, posinf=0) @ weights).max(axis=1))
        rounding = 1 + np.abs(truths) @ deviations
        batch_size, is_distant = 1 + 20_000 // (1 + len(u)), np.abs(offsets) @ deviations > 1e-6
        for near in (False, True):
            pending = np.flatnonzero(np.isnan(result) & (near | is_distant))
            for rows in map(np.array, batched(pending, batch_size, strict=False)):
                truth = truths[:1, None] if has_one_truth else truths[rows, None]
                base, offset = self.compute_log_density(u, truth), offsets[rows, None]
                mass = np.exp(base)
                ratio = self.compute_log_density(u, estimates[rows, None]) - base
                if near:
                    ratio = self.compute_log_ratio(u, truth, offset, ratio)
                if not mass.all():
                    ratio[(mass == 0) & ~(base + ratio > -700)] = 0  # both densities underflow
                terms = mass * relative_contrast(ratio, self.alpha, near=1e-4 * near)
                value, atol = terms @ weights, self.atol[rows]
                valid = np.abs(terms @ errors).sum(axis=1) <= rtol / 4 * value + atol
                # Neither density has mass that the nodes miss.
                valid &= np.abs(mass @ weights - 1) < rtol + atol
                valid &= np.abs((mass * np.expm1(ratio)) @ weights) <= rtol * np.sqrt(value) + atol
                valid &= np.isfinite(value) & (near | (np.sqrt(value) > 1e-6 * rounding[rows]))
                result[rows[valid]] = value[valid]
        return result
