"""The beta family."""

from functools import cache

import numpy as np
import sympy as sp
from scipy import special

from paperlib._numerics.arrays import Array
from paperlib._numerics.formulas.symbolic import as_tensor, differentiate_tensor
from paperlib._numerics.newton import maximize_newton
from paperlib._numerics.objectives import compile_objective
from paperlib._numerics.parameter_space import ParameterSpace
from paperlib.distributions.cumulant_divergence import CumulantDivergence
from paperlib.distributions.exponential_family import MomentMatchingFamily
from paperlib.distributions.log_density import SymbolicLogDensity
from paperlib.distributions.log_density.sampling import require_representable
from paperlib.geometry.declared import ExponentialGeometry
from paperlib.model import Model

x, logs = sp.Symbol("x", real=True), sp.symbols("log_x log_complement", real=True)
a, b = sp.symbols("a b", positive=True)
coords, cumulant = (a, b), sp.loggamma(a) + sp.loggamma(b) - sp.loggamma(a + b)


class Beta(MomentMatchingFamily):
    name = "beta"
    confusable_names = ("beta",)
    log_density = SymbolicLogDensity(
        (a - 1) * sp.log(x) + (b - 1) * sp.log(1 - x) - cumulant, x, coords, sp.Interval.open(0, 1)
    )
    geometry = ExponentialGeometry(
        ParameterSpace(coords), coords, differentiate_tensor(cumulant, coords), cumulant
    )
    divergence = CumulantDivergence(geometry)

    def compute_statistic(self, observations: Array) -> Array:
        return np.stack([np.log(observations), np.log1p(-observations)], axis=-1)

    @np.errstate(all="ignore")
    def from_mean(self, mean: Array) -> Array:
        formula, means = as_tensor(coords) @ logs - cumulant, mean.reshape(-1, 2)
        likelihood = compile_objective(formula, self.coords, tuple(logs), means)
        # The start takes digamma(t) for log(t - 1/2). Equal observations make the deficit 0.
        deficit = -np.expm1(special.logsumexp(means, axis=1, keepdims=True))
        starts = 0.5 + np.exp(means) / np.where(deficit > 1e-14, 2 * deficit, np.nan)
        result = maximize_newton(likelihood, self.space, np.arange(len(means)), starts)
        return result.maxima.reshape(mean.shape)

    def draw_mles(self, rng: np.random.Generator, point: Array, n: int, size: int) -> Array:
        # As logarithms of gamma variables, since with a small b many draws would round to 1.
        gammas = np.log(rng.standard_gamma(point + 1, (size, n, 2)))
        gammas -= rng.standard_exponential((size, n, 2)) / point
        return self.from_mean(-np.logaddexp(0, gammas[..., ::-1] - gammas).mean(axis=1))

    def draw_observations(
        self, rng: np.random.Generator, point: Array, shape: tuple[int, ...]
    ) -> Array:
        first, second = point[..., 0], point[..., 1]
        rounded = special.betainc(first, second, 1e-300) + special.betainc(second, first, 2**-53)
        require_representable(rounded, coords, point)
        return rng.beta(first, second, shape).clip(1e-300, 1 - 2**-53)


@cache
def beta() -> Model:
    r"""Return the family with density proportional to :math:`x^{a-1}(1 - x)^{b-1}` on (0, 1).

    Returns
    -------
    Model
        In the coordinates ``(a, b)``.
    """
    return Model(Beta())
