"""The negative binomial family, whose information has no closed form."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import sympy as sp

from paperlib._numerics.arrays import Array, Tensor
from paperlib._numerics.formulas.symbolic import as_tensor, substitute
from paperlib._numerics.parameter_space import ParameterSpace
from paperlib.distributions.log_density import SymbolicLogDensity
from paperlib.distributions.log_density_family import (
    LogDensityFamily,
    MomentGeometry,
    QuadratureDivergence,
)
from paperlib.families._negative_binomial_integrals import (
    SizeMoments,
    compute_kullback_leibler,
    mean,
    size,
    sum_divergence,
)
from paperlib.geometry.charts import ReparametrizedChart
from paperlib.geometry.declared import ExplicitGeometry
from paperlib.geometry.pullback import PulledBackGeometry
from paperlib.model import Model

x = sp.Symbol("x", real=True)
MAX_SIZE = 1e25  # stands for infinity, the Poisson limit


@cache
def _declare_geometry() -> ExplicitGeometry:
    information, connection = (SizeMoments()[name, 0, 0] for name in ("information", "connection"))
    precision = size / (mean * (mean + size))
    # The entries of T, by how many of its three scores are for the size.
    entries = [
        (1 + 2 * mean / size) * precision**2,
        -1 / (mean + size) ** 2,
        information.diff(mean),
        2 * connection - information.diff(size),
    ]
    skewness = as_tensor(entries)[np.indices((2, 2, 2)).sum(axis=0)]
    metric = [[precision, sp.S.Zero], [sp.S.Zero, information]]
    return ExplicitGeometry(ParameterSpace((mean, size)), metric, skewness)


@dataclass(frozen=True, kw_only=True)
class _Divergence(QuadratureDivergence):
    """General quadrature is the last resort, since it needs mpmath near the Poisson limit."""

    chart: ReparametrizedChart

    def compute(self, estimate: Array, truth: Array, offset: Array, alpha: float) -> Array:
        shape = np.broadcast_shapes(estimate.shape, truth.shape)
        arrays = [np.broadcast_to(a, shape).reshape(-1, 2) for a in (estimate, truth, offset)]
        pair = arrays[1::-1] if alpha == 1 else arrays[:2]
        first, second = (np.minimum(self.chart.to_family(a), MAX_SIZE) for a in pair)
        if abs(alpha) == 1:
            change = self.chart.compute_loss_offset(*pair)
            change = np.where(np.maximum(first, second) < MAX_SIZE, change, first - second)
            losses = compute_kullback_leibler(first, second, change)
        else:
            losses = sum_divergence(first, second, alpha)
        if (is_missing := np.isnan(losses)).any():
            estimate, truth, offset = (a[is_missing] for a in arrays)
            losses[is_missing] = super().compute(estimate, truth, offset, alpha)
        return losses.reshape(shape[:-1])


class NegativeBinomial(LogDensityFamily):
    """In any chart: `old_in_new` gives the mean and the size in the coordinates of `space`."""

    geometry: MomentGeometry
    confusable_names = ("mu", "theta")
    limit_note = (
        ", the Poisson limit of the negative binomial. The counts are not overdispersed: use "
        "poisson_regression"
    )
    relative_cost = 1

    def __init__(self, space: ParameterSpace, old_in_new: Tensor) -> None:
        pulled_back = PulledBackGeometry(_declare_geometry(), space, old_in_new)
        self.chart = ReparametrizedChart(space, pulled_back, tuple(old_in_new), None)
        ways = sp.loggamma(x + size) - sp.loggamma(size) - sp.loggamma(x + 1)
        odds = x * sp.log(mean / size) - (x + size) * sp.log(1 + mean / size)
        expression = self.chart.substitute(ways + odds)
        log_density = SymbolicLogDensity(expression, x, space.coords, sp.Naturals0)
        super().__init__(log_density, space, "negative_binomial")
        # The integrals in one variable replace the sums over the counts.
        self.geometry.metric, self.geometry.skewness = pulled_back.metric, pulled_back.skewness
        self.divergence = _Divergence(self.log_density, chart=self.chart)

    def reparametrize(self, space: ParameterSpace, old_in_new: Tensor) -> NegativeBinomial:
        return NegativeBinomial(space, substitute(self.chart.old_in_new, self.coords, old_in_new))

    def draw_observations(
        self, rng: np.random.Generator, point: Array, shape: tuple[int, ...]
    ) -> Array:
        means, sizes = np.moveaxis(self.chart.to_family(point), -1, 0)
        return rng.poisson(rng.gamma(sizes, means / sizes, shape)).astype(float)


@cache
def negative_binomial() -> Model:
    r"""Return the counts with mean :math:`\mu` and variance :math:`\mu + \mu^2/k`.

    As :math:`k` grows they tend to the Poisson. That limit is the MLE of a sample whose variance
    is at most its mean.

    Returns
    -------
    Model
        In the coordinates ``(mean, size)``, which are :math:`\mu` and :math:`k`.
    """
    return Model(NegativeBinomial(ParameterSpace((mean, size)), as_tensor([mean, size])))
