"""The negative binomial's moments and divergences. Most are integrals in one variable.

A sum over the counts takes time proportional to the mean, and cancels near the Poisson limit.
These integrals do neither. Write r = mean/(mean + size) and L(x) = -log(1 - x) - x. Expanding the
derivatives of the density in Meixner polynomials gives series in r with beta functions for
coefficients, and so, for the score s in `size` and its derivative s',

    E[s^2]          =  integral of (1 - u)^(size - 1) L(ru)/u                   over 0 < u < 1,
    E[(s' + s^2) s] = -integral of (1 - u)^(size - 1) {L(ru)^2 + (ru)^2/size}/u over 0 < u < 1.
"""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import sympy as sp
from sympy.codegen.cfunctions import expm1

from paperlib._numerics.arrays import Array, Indices
from paperlib._numerics.formulas.boundary_symbol import BoundarySymbol
from paperlib._numerics.formulas.numeric_function import NumericFunctionGroup
from paperlib.distributions.divergences import cell_loss, contrast, exprel2

# The name of a moment, and the orders of its derivatives in the mean and in the size.
type MomentKey = tuple[str, int, int]

mean, size = BoundarySymbol("mean", positive=True), sp.Symbol("size", positive=True)
BLOCK_SIZE = 512  # points, whose integrands then fit in the cache
MAX_TERMS = 3000
MAX_RATIO = 1e10  # of the mean to the size; beyond it 1 - r has lost too many digits


class _LogRemainder(sp.Function):
    """The function L."""

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return self.args[0] / (1 - self.args[0])

    @staticmethod
    def _imp_(x: Array) -> Array:
        log = np.log1p(-x)
        return log * log * exprel2(log)


@cache
def _compile_integrands(keys: tuple[MomentKey, ...]) -> Callable[..., list[Array]]:
    """Return the integrands against exp(-t) dt, where 1 - u = exp(-t/size)."""
    u = -expm1(-(t := sp.Dummy(positive=True)) / size)
    remainder = _LogRemainder(x := u * mean / (mean + size))
    moments = {"information": remainder, "connection": -(remainder**2) - x**2 / size}
    integrands = [(moments[name] / (u * size)).diff(mean, i, size, j) for name, i, j in keys]
    return sp.lambdify([t, mean, size], integrands, cse=True)


def _get_quadrature_rule(low: float, high: float, spacing: float) -> tuple[Array, Array]:
    """Return nodes t up to `high`, and weights for dt/t. Under `low` they thin out quickly."""
    steps = np.arange(-3, np.log(high / low) + spacing, spacing)
    return low * np.exp(steps - np.exp(-steps)), spacing * (1 + np.exp(-steps))


def _split_rows(rows: Indices) -> list[Indices]:
    return np.array_split(rows, 1 + len(rows) // BLOCK_SIZE)


class SizeMoments(NumericFunctionGroup):
    """The two moments above, and their derivatives."""

    coords, identity = (mean, size), "negative binomial"

    @np.errstate(all="ignore")
    def evaluate(self, keys: Sequence[MomentKey], points: Array, inputs: Array) -> Array:
        values, ratios = np.full((len(points), len(keys)), np.nan), points[:, 0] / points[:, 1]
        rows = np.flatnonzero((ratios >= 0) & (ratios < MAX_RATIO) & (points[:, 1] > 1 / MAX_RATIO))
        # A singularity nears the axis of log t as mean/size grows, so similar ratios share a rule.
        for block in _split_rows(rows[np.argsort(ratios[rows])]):
            means, sizes = points[block].T[..., None]
            spacing = 0.45 / np.log1p(ratios[block]).max(initial=1.8)
            nodes, weights = _get_quadrature_rule(sizes.min(initial=1), 45, spacing)
            integrands = _compile_integrands(tuple(keys))(nodes, means, sizes)
            values[block] = np.transpose(
                [x @ (weights * nodes * np.exp(-nodes)) for x in integrands]
            )
        return values

    def differentiate(self, key: MomentKey, index: int) -> sp.Expr:
        return self[key[0], key[1] + (index == 0), key[2] + (index == 1)]

    def format_text(self, key: MomentKey) -> str:
        moment = "l_size*l_size" if key[0] == "information" else "(l_size,size + l_size**2)*l_size"
        return "d_mean " * key[1] + "d_size " * key[2] + f"E[{moment}]"

    def format_latex(self, key: MomentKey) -> str:
        score, operators = r"\ell_{size}", r"\partial_{mean}" * key[1] + r"\partial_{size}" * key[2]
        factor = score if key[0] == "information" else rf"(\ell_{{size size}} + {score}^2)"
        return rf"{operators}\mathrm{{E}}[{factor}{score}]"


@np.errstate(all="ignore")
def compute_kullback_leibler(first: Array, second: Array, offset: Array) -> Array:
    """Return E log(first/second) under `first`, for points (m, 2) and offset = first - second.

    Malmsten's integral for log Gamma(y + size) is linear in exp(-ty), whose mean is known.
    """
    means, (other_means, other_sizes) = first[:, 0], second.T
    parts = []
    for block in _split_rows(np.arange(len(first))):
        mu, k = first[block].T[..., None]
        other_size, change = other_sizes[block], offset[block, 1]
        rates = np.nan_to_num([*k.T, other_size, *(mu + mu / k).T], nan=1).clip(1e-30, 1e30)
        t, weights = _get_quadrature_rule(
            1 / rates.max(initial=1), 40 / rates[:2].min(initial=1), 0.28
        )
        # The rows of a regression share their sizes, and so their kernel.
        is_new = np.diff([*k.T, other_size, change], prepend=np.nan).any(axis=0)
        decay, exponent = np.exp(-k[is_new] * t), np.minimum(change[is_new, None] * t, 500)
        kernel = decay - np.exp(-other_size[is_new, None] * t)
        # The term that is linear in the change integrates to the mean score, which is 0.
        is_near = abs(change[is_new, None]) < k[is_new] / 2
        kernel = np.where(is_near, -decay * exponent**2 * exprel2(exponent), kernel) * weights
        u = -np.expm1(-t)
        integrand = np.expm1(-k * np.log1p(mu / k * u)) / u - np.expm1(-mu * t) / t
        parts.append(np.vecdot(integrand, kernel[np.cumsum(is_new) - 1]))
    shifted = cell_loss(means + other_sizes, other_means + other_sizes, offset[:, 0], -1)
    return np.concatenate(parts) + cell_loss(means, other_means, offset[:, 0], -1) - shifted


@np.errstate(all="ignore")
def sum_divergence(first: Array, second: Array, alpha: float) -> Array:
    """Return the alpha-divergence of points (m, 2) as a sum over counts; NaN if that is long."""
    means, sizes = np.array([first.T, second.T]).swapaxes(0, 1)
    spreads = 1 + means / sizes
    lengths = (means + 8 * np.sqrt(means * spreads) + 24 * spreads).max(axis=0)
    losses, rows = np.full(len(first), np.nan), np.flatnonzero(lengths < MAX_TERMS)
    for block in _split_rows(rows[np.argsort(lengths[rows])]):
        mu, k = means[:, block, None], sizes[:, block, None]
        counts = np.arange(lengths[block].max(initial=1))
        terms = np.log((k + (counts - 1)) * mu / (k + mu) / counts)  # of successive probabilities
        terms[..., :1] = -k * np.log1p(mu / k)
        ratios = np.cumsum(terms[0] - terms[1], axis=1)
        q, p = np.exp(terms.cumsum(axis=2))
        losses[block] = contrast(q, p, ratios, alpha).sum(axis=1)
    return losses
