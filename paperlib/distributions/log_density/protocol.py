"""What quadrature, sampling and fitting need from the log-density of one observation."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from paperlib._numerics.arrays import Array
from paperlib._numerics.formulas.symbolic import Symbols
from paperlib._numerics.integration.supports import Support
from paperlib._numerics.parameter_space import ParameterSpace
from paperlib.geometry.charts import Chart, ReparametrizedChart

# Sorted indices of coordinates: () is the log-density itself, (0,) a score, (0, 1) a mixed partial.
type Derivative = tuple[int, ...]
type Derivatives = tuple[Derivative, ...]

VALUE: Derivatives = ((),)


@cache
def list_derivatives(dimension: int) -> Derivatives:
    """Return the value, then the gradient, then the rows of the Hessian."""
    return tuple(tuple(sorted(i)) for order in range(3) for i in np.ndindex((dimension,) * order))


class Structure:
    """What is known about a log-density besides its values. These defaults assume nothing."""

    digits, rtol = 5, 1e-7  # of results; and the tolerance of quadrature, which gives them
    is_smooth = False  # it has no discontinuity or kink that moves with the parameters
    is_sign_invariant: Sequence[bool] = (False,)  # in each coordinate, as sigma^2 is in sigma

    def locate_breakpoints(self, points: Array) -> list[Array]:
        """Return values of x at which the density may jump or kink, for each of the points."""
        return []

    def require_fixed_support(self, points: Array) -> None:
        """Raise if the density is defined on only part of its support at one of the points."""

    def is_likely_unimodal(self, space: ParameterSpace) -> bool:
        """Return whether likelihoods can be expected to have one maximum."""
        return False

    def compute_magnitude(self, x: ArrayLike, points: Array) -> Array:
        """Return the size of the terms that are added, to which rounding error is proportional."""
        return np.zeros(points.shape[:-1])


class LogDensity(ABC):
    """A log-density l(x; theta), as numbers. An implementation is a frozen dataclass."""

    coords: Symbols
    support: Support
    structure: Structure

    @abstractmethod
    def evaluate(self, derivatives: Derivatives, x: ArrayLike, points: ArrayLike) -> list[Array]:
        """Return each derivative at observations `x` and `points` (..., d), which broadcast."""

    @abstractmethod
    def evaluate_on_axis(
        self, derivatives: Derivatives, u: Array, points: Array, precise: bool = False
    ) -> list[Array]:
        """Return the same for the density per unit of the support's u; not necessarily broadcast.

        `precise` requests multiple precision, which is slow, if the implementation has it.
        """

    @abstractmethod
    def substitute(self, coords: Symbols, old_in_new: Sequence[sp.Expr]) -> LogDensity:
        """Return the log-density in new coordinates, of which these are `old_in_new`."""

    @lru_cache(maxsize=64)  # noqa: B019 (instances are immutable, and compare by value)
    def reparametrize(self, chart: Chart) -> LogDensity:
        """Return the log-density in the coordinates of `chart`."""
        return (
            self.substitute(chart.coords, chart.old_in_new)
            if isinstance(chart, ReparametrizedChart)
            else self
        )

    @property
    def components(self) -> tuple[LogDensity, ...]:
        """Log-densities whose peaks locate all the mass, such as the terms of a mixture."""
        return (self,)

    @property
    def log_tails(self) -> tuple[LogDensity, ...]:
        """The logarithms of P(X <= x) and P(X >= x); empty if they need quadrature."""
        return ()
