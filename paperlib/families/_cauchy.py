"""The Cauchy family, which is not exponential."""

from functools import cache

import numpy as np
import sympy as sp

from paperlib._numerics.arrays import Array
from paperlib._numerics.formulas.symbolic import as_tensor
from paperlib._numerics.newton import maximize_newton
from paperlib._numerics.parameter_space import ParameterSpace
from paperlib.distributions.divergences import get_exponents
from paperlib.distributions.family import Family
from paperlib.distributions.log_density import SymbolicLogDensity
from paperlib.fitting.log_likelihood import LogLikelihood
from paperlib.geometry.declared import ExplicitGeometry
from paperlib.model import Model

x, location = sp.symbols("x location", real=True)
scale = sp.Symbol("scale", positive=True)


class CauchyDivergence:
    @np.errstate(all="ignore")
    def compute(self, estimate: Array, truth: Array, offset: Array, alpha: float) -> Array:
        """Every divergence is a function of the hyperbolic distance rho between the points.

        The affinity is the Legendre function P_{-a}(cosh rho). Mehler's integral for 1 - P has a
        positive integrand, which is smooth and periodic in the angle of t = rho cos(angle).
        """
        a, b = get_exponents(alpha)
        length = np.hypot(offset[..., 0], offset[..., 1])
        half = length / (2 * np.sqrt(estimate[..., 1]) * np.sqrt(truth[..., 1]))  # sinh(rho/2)
        half = np.where(length == 0, 0.0, half)
        if not a * b:
            return np.where(half < 1e8, np.log1p(half**2), 2 * np.log(half))
        rho = np.minimum(2 * np.arcsinh(half), 700)
        nodes, total = 6 + int(4 * np.sqrt(np.nanmax(rho, initial=0))), np.zeros(())
        for angle in (np.arange(nodes) + 0.5) * np.pi / (2 * nodes):
            t, remainder = rho * np.cos(angle), rho * np.sin(angle / 2) ** 2
            weight = (
                rho
                * np.sin(angle)
                / np.sqrt(np.sinh(remainder))
                / np.sqrt(np.sinh(rho - remainder))
            )
            total = total + weight * np.sinh(a * t / 2) * np.sinh(b * t / 2)
        return np.select([half == 0, half == np.inf], [0.0, nodes], total) / (nodes * a * b)


class Cauchy(Family):
    name = "cauchy"
    confusable_names = ("mu", "sigma")
    log_density: SymbolicLogDensity = SymbolicLogDensity(
        -sp.log(sp.pi * scale) - sp.log(1 + ((x - location) / scale) ** 2),
        x,
        (location, scale),
        sp.Reals,
        tails=tuple(sp.atan2(scale, sign * (x - location)) / sp.pi for sign in (-1, 1)),
    )
    geometry = ExplicitGeometry(
        ParameterSpace((location, scale)),
        metric=as_tensor(np.eye(2, dtype=int)) / (2 * scale**2),
        skewness=np.zeros((2, 2, 2), dtype=int),
    )
    divergence = CauchyDivergence()

    @np.errstate(all="ignore")
    def compute_mle(self, values: Array, counts: Array | None = None) -> Array:
        # With both coordinates free, the likelihood has no second maximum.
        ordered, n = np.sort(values, axis=1), values.shape[1]
        # Start from the MLE of four quantiles, which has a closed form, unless two are equal.
        quantiles = ordered[:, np.array([1, 3, 5, 7]) * n // 8]
        left, middle, right = np.diff(quantiles).T
        centre = quantiles[:, 1] + middle * left / (left + right)
        width = np.sqrt(left * middle) * np.sqrt(right * (left + middle + right)) / (left + right)
        centre = np.where(width > 0, centre, ordered[:, n // 2])
        width = np.where(width > 0, width, (left + middle + right) / 3)
        standard = LogLikelihood(
            self.log_density, (values - centre[:, None]) / width[:, None], counts
        )
        starts = np.tile([0.0, 1.0], (len(values), 1))
        result = maximize_newton(standard, self.space, np.arange(len(values)), starts)
        return result.maxima * width[:, None] + np.outer(centre, [1, 0])

    def draw_observations(
        self, rng: np.random.Generator, point: Array, shape: tuple[int, ...]
    ) -> Array:
        return point[..., 0] + point[..., 1] * np.tan(np.pi * (rng.random(shape) - 0.5))


@cache
def cauchy() -> Model:
    """Return the Cauchy family, which is not exponential. See :doc:`/book/03-theorem-1`.

    Returns
    -------
    Model
        In the coordinates ``(location, scale)``.
    """
    return Model(Cauchy())
