"""The pieces of alpha-divergences, written so that nothing cancels and no ratio overflows.

With weights a = (1 - alpha)/2 on the estimate q and b = (1 + alpha)/2 on the truth p, the
divergence is (1 - A)/(ab), where A is the integral of q^a p^b. In an exponential family the
simpler quantity is the Jensen divergence -log(A)/(ab). Both are Kullback-Leibler at ab = 0.

An `offset` is estimate - truth, which callers know to more digits than that subtraction gives.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import factorial
from typing import Protocol, runtime_checkable

import numpy as np

from paperlib._numerics.arrays import Array
from paperlib._numerics.parameter_space import ROUNDING

_EXP_SERIES = np.array([1 / factorial(k) for k in range(12, 1, -1)])  # highest power first


def get_exponents(alpha: float) -> tuple[float, float]:
    """Return the exponents a and b of the estimate and of the truth."""
    return (1 - alpha) / 2, (1 + alpha) / 2


@np.errstate(all="ignore")
def exprel2(x: Array) -> Array:
    """Return (exp(x) - 1 - x)/x^2."""
    return np.where(abs(x) < 0.2, np.polyval(_EXP_SERIES, x), (np.expm1(x) - x) / (x * x))


@np.errstate(all="ignore")
def log_ratio(estimate: Array, truth: Array, offset: Array) -> Array:
    """Return log(estimate/truth) for numbers that are not negative; 0 if both are 0."""
    relative = np.divide(offset, truth)
    far = np.where(offset == 0, 0.0, np.log(estimate) - np.log(truth))
    return np.where(abs(relative) < 0.5, np.log1p(relative), far)


@np.errstate(all="ignore")
def from_jensen(jensen: Array, alpha: float) -> Array:
    """Return the loss that goes with a Jensen divergence."""
    a, b = get_exponents(alpha)
    return -np.expm1(-a * b * jensen) / (a * b) if a * b else jensen


@np.errstate(all="ignore")
def relative_contrast(ratio: Array, alpha: float, near: float = 0.2) -> Array:
    """Return (aq + bp - q^a p^b)/(ab) for p = 1 and q = exp(ratio): it is never negative.

    Within `near` of 0 that cancels, and its power series takes over.
    """
    a, b = get_exponents(alpha)
    if a > 0.5:
        difference = np.expm1(b * ratio) / b if b else np.maximum(ratio, -1e300)
        contrast = np.asarray((np.exp(a * ratio) * difference - np.expm1(ratio)) / a)
    else:
        contrast = np.asarray((np.expm1(ratio) - (np.expm1(a * ratio) / a if a else ratio)) / b)
    if (is_small := abs(ratio) < near).any():
        series, x = _EXP_SERIES * np.cumsum(a ** np.arange(len(_EXP_SERIES)))[::-1], ratio[is_small]
        contrast[is_small] = x * x * np.polyval(series, x)
    return contrast


@np.errstate(all="ignore")
def contrast(estimate: Array, truth: Array, ratio: Array, alpha: float) -> Array:
    """Return (aq + bp - q^a p^b)/(ab), given also log(q/p). Its integral is the loss."""
    result = truth * relative_contrast(ratio, alpha)
    if (far := ratio > 30).any():  # measured against the larger, nothing overflows
        result = np.where(far, estimate * relative_contrast(-ratio, -alpha), result)
    return result


def cell_loss(estimate: Array, truth: Array, offset: Array, alpha: float) -> Array:
    """Return one cell's share of a multinomial's loss."""
    return contrast(estimate, truth, log_ratio(estimate, truth, offset), alpha)


@np.errstate(all="ignore")
def cell_change(start: Array, truth: Array, offset: Array, step: Array, alpha: float) -> Array:
    """Return what `cell_loss` gains when its estimate moves from `start` by `step`."""
    (a, b), empty = get_exponents(alpha), start == 0
    ratio = np.where(empty, np.log(step / truth), log_ratio(start, truth, offset))
    slope = -np.expm1(-b * ratio) / b if b else ratio
    curvature = np.exp(-b * ratio) * cell_loss(start + step, start, step, alpha)
    # An empty cell has no tangent, so its change is written from the other end of the step.
    return np.where(empty, np.where(step == 0, 0, (slope - 1) * step / a), slope * step + curvature)


@np.errstate(all="ignore")
def scale_jensen(ratio: Array, a: float | Array, b: float | Array) -> Array:
    """Return the Jensen divergence of two exponentials, from the log of their means' ratio."""
    sides = (a, ratio), (b, -ratio)
    excess = sum(
        weight * log * log * exprel2(weight * log) for weight, log in sides if np.any(weight)
    )
    if not np.any(a * b):
        return np.where(np.isinf(ratio), np.inf, excess)
    jensen = np.log1p(a * b * excess) / (a * b)
    far = np.logaddexp(np.log(a) - b * ratio, np.log(b) + a * ratio) / (a * b)
    return np.where(np.isfinite(jensen), jensen, far)


@np.errstate(all="ignore")
def scale_change(ratio: Array, step: Array, alpha: float) -> Array:
    """Return what `scale_jensen` gains when the log of the ratio moves on by `step`."""
    a, b = get_exponents(alpha)
    means = np.exp(ratio)
    mixed = a + b * means
    curved = means / mixed * scale_jensen(step, a / mixed, b * means / mixed)
    return (np.expm1(ratio) * step + curved) / mixed


@np.errstate(all="ignore")
def normal_jensen(estimate: Array, truth: Array, offset: Array, alpha: float) -> Array:
    """Return the Jensen divergence of two normals, with (mu, sigma) along the last axis."""
    a, b = get_exponents(alpha)
    shift, ratio = offset[..., 0], log_ratio(estimate[..., 1], truth[..., 1], offset[..., 1])
    scale = np.hypot(a**0.5 * truth[..., 1], b**0.5 * estimate[..., 1])
    return (np.where(shift == 0, 0.0, shift / scale) ** 2 + scale_jensen(2 * ratio, a, b)) / 2


class Divergence(Protocol):
    def compute(self, estimate: Array, truth: Array, offset: Array, alpha: float) -> Array:
        """Return D_alpha(estimate, truth), where `offset` is estimate - truth."""


@runtime_checkable
class SupportsChange(Protocol):
    """A divergence whose change over a short step has a formula that does not cancel."""

    def compute_change(
        self, start: Array, truth: Array, offset: Array, step: Array, alpha: float
    ) -> Array:
        """Return D(start + step, truth) - D(start, truth), where `offset` is start - truth."""


@dataclass(frozen=True)
class JensenDivergence:
    """An exponential family's divergence, from its Jensen divergence and the change in that."""

    jensen: Callable[[Array, Array, Array, float], Array]
    jensen_change: Callable[[Array, Array, Array, Array, float], Array]

    def compute(self, estimate: Array, truth: Array, offset: Array, alpha: float) -> Array:
        return from_jensen(self.jensen(estimate, truth, offset, alpha), alpha)

    def compute_change(
        self, start: Array, truth: Array, offset: Array, step: Array, alpha: float
    ) -> Array:
        a, b = get_exponents(alpha)
        affinity = np.exp(-a * b * self.jensen(start, truth, offset, alpha)) if a * b else 1.0
        return affinity * from_jensen(self.jensen_change(start, truth, offset, step, alpha), alpha)


@dataclass(frozen=True)
class CellDivergence:
    """A sum over the cells of a table. Its arrays have all the cells, or all but cell 0."""

    cell_count: int

    def prepend_cell_zero(self, cells: Array, total: float = 1.0) -> Array:
        """Return all the cells. Cell 0 is empty if the others sum to `total` within rounding."""
        if cells.shape[-1] == self.cell_count:
            return cells
        rest = total - cells.sum(axis=-1, keepdims=True)
        rest = np.where(abs(rest) <= 2 * ROUNDING * abs(total), 0, rest)
        return np.concatenate([rest, cells], axis=-1)

    def compute(self, estimate: Array, truth: Array, offset: Array, alpha: float) -> Array:
        expand = self.prepend_cell_zero
        losses = cell_loss(expand(estimate), expand(truth), expand(offset, 0), alpha)
        return np.einsum("...i->...", losses)

    def compute_change(
        self, start: Array, truth: Array, offset: Array, step: Array, alpha: float
    ) -> Array:
        expand = self.prepend_cell_zero
        cells = expand(start), expand(truth), expand(offset, 0), expand(step, 0)
        return np.einsum("...i->...", cell_change(*cells, alpha))


ONE_CELL = CellDivergence(1)  # one term of that sum, which is also a Poisson's Jensen divergence
