"""Log-likelihoods of many samples at once, with their derivatives."""

from itertools import product

import numpy as np

from paperlib._numerics.arrays import Array, Indices
from paperlib._numerics.integration.supports import DiscreteSupport
from paperlib._numerics.objectives import ObjectiveValues
from paperlib.distributions.log_density import VALUE, LogDensity, list_derivatives
from paperlib.distributions.log_density.probabilities import compute_log_probability
from paperlib.distributions.log_density.protocol import Derivatives

BATCH_SIZE = 2**14  # observations, few enough that temporaries stay in the processor's cache


class LogLikelihood:
    """The log-likelihood of each row of `values`, as an objective for Newton's method.

    `counts`, of the same shape, is the frequency of each value; by default, 1.
    """

    def __init__(self, log_density: LogDensity, values: Array, counts: Array | None = None) -> None:
        self.log_density, self.values, self.counts = log_density, values, counts
        if counts is None and isinstance(log_density.support, DiscreteSupport):
            distinct, (size, n) = np.unique(values), values.shape
            if len(distinct) < n:
                cells = np.searchsorted(distinct, values) + len(distinct) * np.arange(size)[:, None]
                table = np.bincount(cells.ravel(), minlength=size * len(distinct))
                self.values, self.counts = distinct[None], table.reshape(size, -1).astype(float)

    @np.errstate(all="ignore")
    def compute_sums(self, derivatives: Derivatives, rows: Indices, points: Array) -> Array:
        """Sum derivatives of the log-density over sample `rows[i]`, at `points[i]`."""
        width = self.values.shape[1]
        sums, step = np.zeros((len(derivatives), len(rows))), max(1, BATCH_SIZE // max(width, 1))
        for top, left in product(range(0, len(rows), step), range(0, width, BATCH_SIZE)):
            batch, columns = slice(top, top + step), slice(left, left + BATCH_SIZE)
            x = self.values[rows[batch] if len(self.values) > 1 else slice(1), columns]
            counts = None if self.counts is None else self.counts[rows[batch], columns]
            terms = self.log_density.evaluate(derivatives, x, points[batch, None])
            for total, term in zip(sums[:, batch], terms, strict=True):
                if counts is None:
                    total += np.einsum("ij->i", term)
                else:  # a value with frequency 0 does not count, even if it is impossible
                    total += np.einsum("ij,ij->i", np.where(counts, term, 0), counts)
        return sums.T

    def compute_values(self, rows: Indices, points: Array) -> Array:
        return self.compute_sums(VALUE, rows, points)[:, 0]

    def __call__(self, rows: Indices, points: Array) -> ObjectiveValues:
        sums = self.compute_sums(list_derivatives(points.shape[1]), rows, points)
        return ObjectiveValues.from_columns(sums, points.shape[1])


class CensoredLogLikelihood(LogLikelihood):
    """The log-likelihood of one sample, in which observation i lies in [lower[i], upper[i]]."""

    def __init__(self, log_density: LogDensity, lower: Array, upper: Array) -> None:
        super().__init__(log_density, lower[None, lower == upper])
        # Left, right and interval censoring are apart, since only tails may have closed forms.
        kinds = lower == -np.inf, upper == np.inf, np.isfinite(upper - lower) & (lower < upper)
        self.groups = [_count_intervals(lower[kind], upper[kind]) for kind in kinds if kind.any()]

    def compute_sums(self, derivatives: Derivatives, rows: Indices, points: Array) -> Array:
        sums = super().compute_sums(derivatives, rows, points)
        for lower, upper, counts in self.groups if len(rows) else []:
            logs = compute_log_probability(
                self.log_density, derivatives, lower, upper, points[:, None]
            )
            sums += np.transpose([log @ counts for log in logs])
        return sums


def _count_intervals(lower: Array, upper: Array) -> tuple[Array, Array, Array]:
    """Return the distinct intervals and their frequencies."""
    pairs, counts = np.unique(np.column_stack([lower, upper]).view(complex), return_counts=True)
    return pairs.real, pairs.imag, counts.astype(float)
