"""The Gumbel and Weibull families. Minus the logarithm of a Weibull variable is a Gumbel one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
import sympy as sp
from scipy import special

from paperlib._numerics.arrays import Array, Tensor
from paperlib._numerics.formulas.symbolic import as_tensor
from paperlib._numerics.parameter_space import ParameterSpace
from paperlib.distributions.divergences import exprel2, log_ratio
from paperlib.distributions.exponential_family import average_samples
from paperlib.distributions.family import Family
from paperlib.distributions.log_density import SymbolicLogDensity
from paperlib.distributions.log_density.divergence import integrate_divergence
from paperlib.distributions.log_density.sampling import require_representable
from paperlib.geometry.declared import ExplicitGeometry
from paperlib.model import Model

x, location = sp.symbols("x location", real=True)
k, scale = sp.symbols("shape scale", positive=True)

# Moments of the standard Gumbel's scores, by how many of them are for the scale.
_C, _Z2, _Z3 = 1 - sp.EulerGamma, sp.pi**2 / 6, sp.zeta(3)
_STANDARD_SCORES = {
    2: [1, -_C, _C**2 + _Z2],
    3: [
        -2,
        2 * _C + 2,
        -2 * _C**2 - 4 * _C - 2 * _Z2 + 2,
        2 * _C**3 + 6 * _C**2 + 6 * _C * (_Z2 - 1) + 6 * _Z2 - 4 * _Z3,
    ],
}
_LOG_GAMMA_SERIES = [*(special.zeta(j) * (-1) ** j / j for j in range(9, 1, -1)), 0, 0]


def _create_tensor(order: int, scores: list[tuple[int, sp.Expr]]) -> Tensor:
    """Return g or T, where each score is a factor times the standard one for location or scale."""
    entries = [
        _STANDARD_SCORES[order][sum(scores[i][0] for i in index)]
        * sp.Mul(*(scores[i][1] for i in index))
        for index in np.ndindex((2,) * order)
    ]
    return as_tensor(entries).reshape((2,) * order)


@np.errstate(all="ignore")
def _compute_kullback_leibler(shift: Array, log_scale: Array) -> Array:
    """Return the divergence of Gumbel(shift, exp(log_scale)) from Gumbel(0, 1)."""
    scale_change = np.expm1(log_scale)
    direct = special.gammaln(np.exp(log_scale)) + np.euler_gamma * scale_change
    scale_term = np.where(
        abs(scale_change) < 0.01, np.polyval(_LOG_GAMMA_SERIES, scale_change), direct
    )
    exponent = scale_term - np.euler_gamma * scale_change + log_scale - shift
    return scale_term + exponent**2 * exprel2(exponent)


def _standardize_gumbel(estimate: Array, truth: Array, offset: Array) -> tuple[Array, Array]:
    """Return the estimate's location and log scale, in the units of the truth."""
    log_scale = log_ratio(estimate[..., 1], truth[..., 1], offset[..., 1])
    return offset[..., 0] / truth[..., 1], log_scale


def _standardize_weibull(estimate: Array, truth: Array, offset: Array) -> tuple[Array, Array]:
    logs = log_ratio(estimate, truth, offset)
    return -truth[..., 0] * logs[..., 1], -logs[..., 0]


@dataclass(frozen=True)
class ExtremeValueDivergence:
    """Kullback-Leibler in closed form, and the other alpha-divergences by quadrature."""

    log_density: SymbolicLogDensity
    standardize: Callable[[Array, Array, Array], tuple[Array, Array]]

    def compute(self, estimate: Array, truth: Array, offset: Array, alpha: float) -> Array:
        if abs(alpha) < 1:
            return integrate_divergence(self.log_density, truth, offset, alpha, estimate=estimate)
        pair = (estimate, truth, offset) if alpha < 0 else (truth, estimate, -offset)
        return _compute_kullback_leibler(*self.standardize(*pair))


class Gumbel(Family):
    name = "gumbel"
    confusable_names = ("mu", "sigma", "beta")
    log_density = SymbolicLogDensity(
        -sp.log(scale) - (x - location) / scale - sp.exp((location - x) / scale),
        x,
        (location, scale),
        sp.Reals,
        tails=(
            sp.exp(-sp.exp((location - x) / scale)),
            1 - sp.exp(-sp.exp((location - x) / scale)),
        ),
    )
    geometry = ExplicitGeometry(
        ParameterSpace((location, scale)),
        *(_create_tensor(order, [(0, 1 / scale), (1, 1 / scale)]) for order in (2, 3)),
    )
    divergence = ExtremeValueDivergence(log_density, _standardize_gumbel)

    @np.errstate(all="ignore")
    def compute_mle(self, values: Array, counts: Array | None = None) -> Array:
        """Maximize the profile likelihood, which is concave in the rate 1/scale."""
        lowest = values.min(axis=1)
        excess = values - lowest[:, None]
        mean = average_samples(excess, counts)
        excess /= mean[:, None]
        squares = excess * excess
        # The root of 1/rate = 1 - (the mean under weights exp(-rate x)) is at least 1.
        rate = np.maximum(1, 1.28 / np.sqrt(average_samples(squares, counts) - 1))
        for _ in range(100):
            weights = np.exp(-rate[:, None] * excess) * (1 if counts is None else counts)
            first, second = (average_samples(power, weights) for power in (excess, squares))
            step = (1 / rate - 1 + first) / (rate**-2 + second - first**2)
            step = np.maximum(step, (1 - rate) / 2)
            rate += step
            if not (abs(step) > 1e-8 * rate).any():
                break
        shift = np.log(average_samples(np.exp(-rate[:, None] * excess), counts))
        return np.stack([lowest - shift * mean / rate, mean / rate], axis=-1)

    def draw_observations(
        self, rng: np.random.Generator, point: Array, shape: tuple[int, ...]
    ) -> Array:
        return rng.gumbel(point[..., 0], point[..., 1], shape)


class Weibull(Family):
    name = "weibull"
    confusable_names = ("k", "lambda", "lamda", "lam")
    log_density = SymbolicLogDensity(
        sp.log(k / scale) + (k - 1) * sp.log(x / scale) - (x / scale) ** k,
        x,
        (k, scale),
        sp.Interval.open(0, sp.oo),
        tails=(1 - sp.exp(-((x / scale) ** k)), sp.exp(-((x / scale) ** k))),
    )
    geometry = ExplicitGeometry(
        ParameterSpace((k, scale)),
        *(_create_tensor(order, [(1, -1 / k), (0, -k / scale)]) for order in (2, 3)),
    )
    divergence = ExtremeValueDivergence(log_density, _standardize_weibull)

    @np.errstate(all="ignore")
    def compute_mle(self, values: Array, counts: Array | None = None) -> Array:
        gumbel_location, gumbel_scale = Gumbel().compute_mle(-np.log(values), counts).T
        return np.stack([1 / gumbel_scale, np.exp(-gumbel_location)], axis=-1)

    def draw_observations(
        self, rng: np.random.Generator, point: Array, shape: tuple[int, ...]
    ) -> Array:
        require_representable(1e-300 ** point[..., 0], self.coords, point)
        return point[..., 1] * rng.standard_exponential(shape) ** (1 / point[..., 0])


@cache
def gumbel() -> Model:
    r"""Return the distribution of maxima, :math:`F(x) = \exp\{-e^{-(x - \mu)/\sigma}\}`.

    Returns
    -------
    Model
        In the coordinates ``(location, scale)``, which are :math:`\mu` and :math:`\sigma`.
    """
    return Model(Gumbel())


@cache
def weibull() -> Model:
    r"""Return the Weibull family, :math:`F(x) = 1 - \exp\{-(x/\lambda)^k\}` for :math:`x > 0`.

    Returns
    -------
    Model
        In the coordinates ``(shape, scale)``, which are :math:`k` and :math:`\lambda`.
    """
    return Model(Weibull())
