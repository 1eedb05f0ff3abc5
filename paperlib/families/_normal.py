"""The normal family, with unknown mean and standard deviation."""

from functools import cache

import numpy as np
import sympy as sp

from paperlib._numerics.arrays import Array
from paperlib._numerics.parameter_space import ParameterSpace
from paperlib.distributions.divergences import (
    JensenDivergence,
    get_exponents,
    log_ratio,
    normal_jensen,
    scale_change,
)
from paperlib.distributions.exponential_family import ExponentialFamily, average_samples
from paperlib.distributions.log_density import SymbolicLogDensity
from paperlib.distributions.sampling_distributions import NormalMeanAndSpread
from paperlib.geometry.declared import ExponentialGeometry
from paperlib.model import Model

x, mu = sp.symbols("x mu", real=True)
sigma = sp.Symbol("sigma", positive=True)


def _compute_jensen_change(
    start: Array, truth: Array, offset: Array, step: Array, alpha: float
) -> Array:
    a, b = get_exponents(alpha)
    ratio = log_ratio(start[..., 1], truth[..., 1], offset[..., 1])
    log_step = log_ratio(start[..., 1] + step[..., 1], start[..., 1], step[..., 1])
    shift, mean_step = offset[..., 0] / truth[..., 1], step[..., 0] / truth[..., 1]
    variance = a + b * np.exp(2 * ratio)
    growth = b * np.exp(2 * ratio) * np.expm1(2 * log_step)
    location = (mean_step * (2 * shift + mean_step) - shift**2 * growth / variance) / (
        variance + growth
    )
    return (location + scale_change(2 * ratio, 2 * log_step, alpha)) / 2


class Normal(ExponentialFamily):
    name = "normal"
    sampling_distribution = NormalMeanAndSpread()
    log_density: SymbolicLogDensity = SymbolicLogDensity(
        -sp.log(2 * sp.pi) / 2 - sp.log(sigma) - ((x - mu) / sigma) ** 2 / 2,
        x,
        (mu, sigma),
        sp.Reals,
        tails=tuple(sp.erfc(sign * (x - mu) / (sigma * sp.sqrt(2))) / 2 for sign in (-1, 1)),
    )
    geometry = ExponentialGeometry(
        ParameterSpace((mu, sigma)),
        natural=[mu / sigma**2, -1 / (2 * sigma**2)],
        mean=[mu, mu**2 + sigma**2],
        cumulant=mu**2 / (2 * sigma**2) + sp.log(sigma),
    )
    divergence = JensenDivergence(normal_jensen, _compute_jensen_change)

    def get_degenerate_values(self, point: Array, n: int, alpha: float) -> Array:
        return point[: int(n <= 3 if alpha == 1 else alpha == -1 and n == 1)]

    def compute_mle(self, values: Array, counts: Array | None = None) -> Array:
        centred = values - values[:, :1]  # exactly 0 for equal observations
        power = np.frexp(abs(centred).max(axis=1))[1]  # a unit in which no square overflows
        mean = average_samples(centred, counts)
        variance = average_samples(np.ldexp(centred - mean[:, None], -power[:, None]) ** 2, counts)
        return np.stack([values[:, 0] + mean, np.ldexp(np.sqrt(variance), power)], axis=-1)

    def compute_shrinkage_step(self, point: Array, target: Array, weight: float) -> Array:
        shift, sd = target[0] - point[..., 0], point[..., 1]
        growth = weight * (target[1] ** 2 - sd**2 + (1 - weight) * shift**2)
        total = sd + np.sqrt(sd**2 + growth)
        return np.stack([weight * shift, growth / np.where(total > 0, total, 1)], axis=-1)

    def draw_mles(self, rng: np.random.Generator, point: Array, n: int, size: int) -> Array:
        means = rng.normal(point[0], point[1] / np.sqrt(n), size)
        return np.stack([means, point[1] * np.sqrt(2 * rng.gamma((n - 1) / 2, size=size) / n)], -1)

    def draw_observations(
        self, rng: np.random.Generator, point: Array, shape: tuple[int, ...]
    ) -> Array:
        return rng.normal(point[..., 0], point[..., 1], shape)


@cache
def normal() -> Model:
    """Return the normal family. See :doc:`/book/02-geometry`.

    Returns
    -------
    Model
        In the coordinates ``(mu, sigma)``.
    """
    return Model(Normal())
