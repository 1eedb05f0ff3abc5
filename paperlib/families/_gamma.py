"""The gamma family."""

from functools import cache

import numpy as np
import sympy as sp
from scipy import special

from paperlib._numerics.arrays import Array
from paperlib._numerics.parameter_space import ParameterSpace
from paperlib.distributions.cumulant_divergence import CumulantDivergence
from paperlib.distributions.divergences import exprel2, log_ratio
from paperlib.distributions.exponential_family import MomentMatchingFamily, average_samples
from paperlib.distributions.log_density import SymbolicLogDensity
from paperlib.distributions.log_density.sampling import require_representable
from paperlib.geometry.declared import ExponentialGeometry
from paperlib.model import Model

x = sp.Symbol("x", real=True)
k, rate = sp.symbols("shape rate", positive=True)
coords, cumulant = (k, rate), sp.loggamma(k) - k * sp.log(rate)

_ASYMPTOTIC_SERIES = [1 / 132, -1 / 240, 1 / 252, -1 / 120, 1 / 12, 0]


def _compute_jensen_gap(shape: Array) -> Array:
    """Return log E x - E log x, which depends on the shape alone."""
    direct = np.log(shape) - special.digamma(shape)
    if not np.any(shape > 20):
        return direct
    return np.where(shape > 20, 0.5 / shape + np.polyval(_ASYMPTOTIC_SERIES, shape**-2.0), direct)


@np.errstate(all="ignore")
def _solve_parameters(jensen_gap: Array, mean: Array) -> Array:
    """Return the shape and rate that have this Jensen gap and mean; NaN if the gap is 0."""
    shape = 0.5 / jensen_gap
    # The gap falls like a power of the shape, between 1 and 1.17, so each step gains a digit.
    for _ in range(15):
        shape = shape * (_compute_jensen_gap(shape) / jensen_gap) ** 0.93
    return np.stack([shape, shape / mean], axis=-1)


class Gamma(MomentMatchingFamily):
    name = "gamma"
    log_density = SymbolicLogDensity(
        (k - 1) * sp.log(x) - rate * x - cumulant, x, coords, sp.Interval.open(0, sp.oo)
    )
    geometry = ExponentialGeometry(
        ParameterSpace(coords),
        natural=[k, -rate],
        mean=[sp.digamma(k) - sp.log(rate), k / rate],
        cumulant=cumulant,
    )
    divergence = CumulantDivergence(geometry)

    def compute_statistic(self, observations: Array) -> Array:
        return np.stack([np.log(observations), observations], axis=-1)

    def from_mean(self, mean: Array) -> Array:
        return _solve_parameters(np.log(mean[..., 1]) - mean[..., 0], mean[..., 1])

    @np.errstate(all="ignore")
    def compute_shrinkage_step(self, point: Array, target: Array, weight: float) -> Array:
        mean = point[..., 0] / point[..., 1]
        growth = target[0] / target[1] / mean - 1
        jensen_gap = (
            (1 - weight) * _compute_jensen_gap(point[..., 0])
            + weight * _compute_jensen_gap(target[0])
            + (np.log1p(weight * growth) - weight * np.log1p(growth))
        )
        return _solve_parameters(jensen_gap, mean * (1 + weight * growth)) - point

    def compute_mle(self, values: Array, counts: Array | None = None) -> Array:
        mean = values[:, :1] + average_samples(values - values[:, :1], counts)[:, None]
        logs = log_ratio(values, mean, values - mean)
        return _solve_parameters(average_samples(logs**2 * exprel2(logs), counts), mean[:, 0])

    @np.errstate(divide="ignore")
    def draw_mles(self, rng: np.random.Generator, point: Array, n: int, size: int) -> Array:
        small = point[0] < 1  # then a draw may underflow, so its logarithm is drawn
        draws = rng.standard_gamma(point[0] + small, (size, n)) / point[0]
        logs = np.log(draws)
        if small:
            logs -= rng.standard_exponential((size, n)) / point[0]
            draws = np.exp(logs)
        mean = draws.mean(axis=1)
        jensen_gap = np.log(mean) - logs.mean(axis=1)
        return _solve_parameters(jensen_gap * (n > 1), mean * point[0] / point[1])

    def draw_observations(
        self, rng: np.random.Generator, point: Array, shape: tuple[int, ...]
    ) -> Array:
        require_representable(special.gammainc(point[..., 0], 1e-300), coords, point)
        return rng.gamma(point[..., 0], 1 / point[..., 1], shape).clip(1e-300)


@cache
def gamma() -> Model:
    """Return the gamma family. See :doc:`/book/03-theorem-1`.

    Returns
    -------
    Model
        In the coordinates ``(shape, rate)``.
    """
    return Model(Gamma())
