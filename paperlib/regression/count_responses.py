"""Poisson and binomial responses, in any link. Their repeats can be pooled into one total.

A row's log-likelihood is y A(eta) + r B(eta). For a binomial, A and B are the logarithms of the
probabilities p and 1 - p, and r counts the failures. For a Poisson they are log(mean) and -mean,
and r counts the observations. Every formula follows from a = A', b = -B' and the link's curvature
mean''/mean', none of which cancels in a tail.
"""

from functools import cached_property
from typing import override

import numpy as np
import sympy as sp
from numpy.random import Generator

from paperlib._numerics.arrays import Array
from paperlib._numerics.formulas.numeric import vectorize
from paperlib._numerics.formulas.simplification import tidy
from paperlib._validation.data import require_entries
from paperlib.distributions.divergences import cell_loss
from paperlib.fitting.batches import require_sampler
from paperlib.regression.response_families import (
    Counts,
    ResponseFamily,
    ScoringTerms,
    TensorCache,
)

NEGLIGIBLE = 1e-12
LOGS, SLOPES, ALL_SLOPES = np.s_[:2], np.s_[2:5], np.s_[2:]  # of `_link_formulas`


class CountResponse(ResponseFamily):
    """A Poisson response. Pooled `totals` have shape (samples, rows)."""

    has_trials, is_count, is_pooled = False, True, True

    @cached_property
    def _link_formulas(self) -> tuple[sp.Expr, ...]:
        """A, B, a, b, the curvature and its derivative."""
        chart = self.base.chart
        mean, (eta,) = chart.substitute(self.base.family.coords[0]), chart.coords
        mean = tidy(mean.rewrite(sp.erfc, sp.erf).rewrite(sp.tanh, sp.exp))
        slope, complement = mean.diff(eta), tidy(1 - mean) if self.has_trials else sp.S.One
        logs = sp.log(mean), sp.log(complement) if self.has_trials else -mean
        a, b = (sp.together(tidy(slope / part)) for part in (mean, complement))
        curvature = tidy(slope.diff(eta) / slope)
        return *logs, a, b, curvature, tidy(curvature.diff(eta))

    @cached_property
    def _predictor_range(self) -> tuple[float, float]:
        """Where the formulas overflow, though the row has long been a point mass."""
        ends = []
        for grid in np.outer([-1, 1], 2 ** np.arange(0, 20, 0.25)):
            entries = vectorize(self._link_formulas, self.base.chart.coords)(grid)
            values = np.array(np.broadcast_arrays(*entries, grid)[:-1], float)
            last = np.argmin((abs(values) < 1e100).all(axis=0)) - 1
            is_clipped = (
                self.is_unbounded and last >= 0 and abs(values[2:4, last].prod()) < NEGLIGIBLE
            )
            ends.append(grid[last] if is_clipped else grid[0] * np.inf)
        return ends[0], ends[1]

    def _evaluate_link(self, eta: Array, entries: slice) -> list[Array]:
        """Return these `entries` of `_link_formulas`; beyond `_predictor_range`, their limits."""
        low, high = self._predictor_range
        clipped = np.minimum(np.maximum(eta, low), high)
        values = vectorize(self._link_formulas[entries], self.base.chart.coords)(clipped)
        if np.count_nonzero(is_beyond := clipped != eta):
            values = [np.where(is_beyond & (abs(x) < NEGLIGIBLE), 0, x) for x in values]
            if entries == LOGS:
                values = [
                    np.where(is_beyond & (x < np.log(NEGLIGIBLE)), -np.inf, x) for x in values
                ]
        return [x if np.ndim(x) else np.full(eta.shape, float(x)) for x in values]

    @cached_property
    def is_canonical(self) -> bool:
        a, b, curvature = self._evaluate_link(np.array([-1.3, 0.4, 2.1]), SLOPES)
        return bool(np.allclose(curvature, a - self.has_trials * b, atol=1e-12, rtol=1e-9))

    @override
    @np.errstate(all="ignore")
    def evaluate_tensor(self, name: str, z: Array, order: int = 0) -> Array:
        a, b, curvature, curvature_slope = self._evaluate_link(z[..., 0], ALL_SLOPES)
        metric, b = a * b, self.has_trials * b
        # With s = a - b, the skewness is g s, and the derivative of log g is 2 curvature - s.
        skew, skew_slope = a - b, a * (curvature - a) - b * (curvature + b)
        growth = 2 * curvature - skew
        factors: dict[str, list[Array | float]] = {
            "metric": [1.0],
            "metric_derivative": [growth, growth**2 + 2 * curvature_slope - skew_slope],
            "skewness": [skew, growth * skew + skew_slope],
        }
        rank = order + (2 if name == "metric" else 3)
        return (metric * factors[name][order]).reshape(metric.shape + (1,) * rank)

    @override
    @np.errstate(all="ignore")
    def compute_log_likelihood(
        self, z: Array, totals: Array, counts: Counts, entries: slice
    ) -> list[Array]:
        pairs, rest = [self._evaluate_link(z[..., 0], LOGS)], counts - self.has_trials * totals
        if entries.stop != 1:
            a, b, curvature = self._evaluate_link(z[..., 0], SLOPES)
            pairs += [[a, -b], [a * (curvature - a), -b * (curvature + self.has_trials * b)]]
        # Each term may be infinite where it has no weight.
        return [
            np.where(totals, totals * x, 0) + np.where(rest, rest * y, 0) for x, y in pairs[entries]
        ]

    @override
    def compute_log_likelihood_table(self, z: Array, totals: Array, counts: Counts) -> Array:
        first, second = np.maximum(self._evaluate_link(z[..., 0], LOGS), -1e200)
        return totals @ first.T + (counts - self.has_trials * totals + 0 * totals) @ second.T

    def compute_count_terms(
        self, eta: Array, totals: Array, counts: Counts
    ) -> tuple[Array, Array, Array]:
        """Return each row's score and information, and Firth's term for a hat value of 1."""
        if self.has_trials and self.link.compute_binomial_terms:
            return self.link.compute_binomial_terms(eta, totals, counts)
        a, b, curvature = self._evaluate_link(eta, SLOPES)
        rest = counts - totals if self.has_trials else counts
        return totals * a - rest * b, counts * (a * b), curvature / 2

    @override
    def compute_terms(
        self, z: Array, totals: Array, counts: Counts, is_adjusted: bool, cache: TensorCache
    ) -> ScoringTerms:
        score, weight, factor = self.compute_count_terms(z[..., 0], totals, counts)
        return ScoringTerms(
            z[..., 0],
            [score],
            {(0, 0): weight},
            {(0, 0, 0): weight * factor} if is_adjusted else {},
        )

    @override
    def draw_totals(
        self, rng: Generator, z: Array, counts: Counts, shape: tuple[int, ...]
    ) -> Array:
        means = counts * self.base.chart.to_family(z)
        return require_sampler(self.base.family).draw_observations(rng, means, shape)


class BinomialResponse(CountResponse):
    """The number of successes among a row's trials."""

    has_trials = True

    def compute_probabilities(self, z: Array) -> Array:
        """Return those of a success and of a failure, each with all its digits."""
        if self.link.symmetric_cdf:
            return self.link.symmetric_cdf(np.array([z[..., 0], -z[..., 0]]))
        return np.exp(self._evaluate_link(z[..., 0], LOGS))

    @override
    @np.errstate(all="ignore")
    def compute_loss(self, estimate: Array, truth: Array, alpha: float) -> Array:
        pairs = zip(*map(self.compute_probabilities, (estimate, truth)), strict=True)
        cells = [(q, p, q - p) for q, p in pairs]
        if alpha == -1:  # five times as fast, and it loses no digit that the offsets have
            losses = sum(q * np.log1p(np.maximum(off / p, 1e-16 - 1)) - off for q, p, off in cells)
            if np.isfinite(losses).all():
                return np.asarray(losses)
        return cell_loss(*cells[0], alpha) + cell_loss(*cells[1], alpha)

    @override
    def draw_totals(
        self, rng: Generator, z: Array, counts: Counts, shape: tuple[int, ...]
    ) -> Array:
        return rng.binomial(np.int64(counts), self.compute_probabilities(z)[0], shape).astype(float)

    @override
    def require_possible(self, y: Array, trials: Counts) -> None:
        if np.count_nonzero(np.minimum(abs(y.round()), trials) != y):
            require_entries((y >= 0) & (y == y.round()), y, "data", "not a count of successes")
            require_entries(y <= trials, y, "data", "above that row's number of `trials`")
