"""A family known only by its log-density, whose expectations are computed by quadrature."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product

import numpy as np
import sympy as sp
from sympy.core.function import AppliedUndef

from paperlib._numerics.arrays import Array, ExpressionLike, Tensor
from paperlib._numerics.domains import DomainLike, infer_domain, parse_domain
from paperlib._numerics.formulas.symbolic import Symbols, as_tensor, parse_expression
from paperlib._numerics.parameter_space import ParameterSpace
from paperlib.distributions.family import Family
from paperlib.distributions.log_density import (
    LogDensity,
    SymbolicLogDensity,
    create_sampler,
    integrate_divergence,
)
from paperlib.distributions.log_density.moments import Moments, require_unit_mass
from paperlib.distributions.log_density.structure import has_moving_endpoint
from paperlib.exceptions import InvalidArgumentError, PaperlibError
from paperlib.geometry.numeric import Functional
from paperlib.geometry.symbolic import SymbolicGeometry

# A simulation draws many chunks at each point.
_get_sampler = lru_cache(maxsize=1024)(create_sampler)


class MomentGeometry(SymbolicGeometry):
    """Tensors whose entries are moments of the score."""

    check_cancellation = True
    zero_rtol, max_variance_inflation = 1e-7, 3e4

    def __init__(self, space: ParameterSpace, log_density: LogDensity) -> None:
        super().__init__(space)
        self.log_density = log_density

    def _get_score_moments(self, order: int) -> Tensor:
        d = len(self.coords)
        products = product([(i,) for i in range(d)], repeat=order)
        return as_tensor(list(map(Moments(self.log_density).get_moment, products))).reshape(
            [d] * order
        )

    @cached_property
    def metric(self) -> Tensor:
        return self._get_score_moments(2)

    @cached_property
    def skewness(self) -> Tensor:
        return self._get_score_moments(3)

    def evaluate_simplified(self, functional: Functional, points: Array) -> Array:
        return np.full(len(points), np.nan)


@dataclass(frozen=True)
class QuadratureDivergence:
    """The divergence by quadrature; given a `typical_value` of x, to the digits left by rounding.

    Near a limit such as the negative binomial's Poisson, the log-density's terms nearly cancel.
    Eight digits would then take seconds for each sample, and no simulation could resolve them.
    """

    log_density: LogDensity
    typical_value: float | None = None

    def compute(self, estimate: Array, truth: Array, offset: Array, alpha: float) -> Array:
        atol = np.zeros(())
        if (x := self.typical_value) is not None:
            size = np.fmax(
                *(self.log_density.structure.compute_magnitude(x, p) for p in (estimate, truth))
            )
            atol = np.where(np.isfinite(size) & (size > 1e3), np.minimum(1e-14 * size, 1e-5), 0)
        return integrate_divergence(self.log_density, truth, offset, alpha, atol, estimate)


class LogDensityFamily(Family):
    """The log-density may lose its digits, or not be a density, at some points of `space`."""

    relative_cost = 30
    log_density: LogDensity

    def __init__(self, log_density: LogDensity, space: ParameterSpace, name: str) -> None:
        self.log_density, self.name = log_density, name
        self.geometry = MomentGeometry(space, log_density)
        self.divergence = QuadratureDivergence(log_density)

    def reparametrize(self, space: ParameterSpace, old_in_new: Tensor) -> Family:
        """Quadrature in the new chart keeps the digits that correlated old scores would lose."""
        log_density = self.log_density.substitute(space.coords, tuple(old_in_new))
        return LogDensityFamily(log_density, space, self.name)

    @cached_property
    def _is_normalized(self) -> bool:
        """A simple formula is analytic, so mass 1 at generic points implies it everywhere."""
        points = self.space.test_points[:18:3]
        if len(points) and self.log_density.structure.is_likely_unimodal(self.space):
            with suppress(PaperlibError):
                require_unit_mass(self.log_density, points)
                return True
        return False

    def require_normalized(self, points: Array) -> None:
        if not self._is_normalized:
            require_unit_mass(self.log_density, points)

    def draw_observations(
        self, rng: np.random.Generator, point: Array, shape: tuple[int, ...]
    ) -> Array:
        points, indices = np.unique(point.reshape(-1, point.shape[-1]), axis=0, return_inverse=True)
        indices, draws = np.broadcast_to(indices.reshape(point.shape[:-1]), shape), np.empty(shape)
        for index, at in enumerate(points):
            selected = indices == index
            draws[selected] = _get_sampler(self.log_density, tuple(at))(rng, int(selected.sum()))
        return draws


def parse_log_density(
    log_density: ExpressionLike, x: sp.Symbol, coords: Symbols, support: sp.Set, domain: DomainLike
) -> tuple[LogDensity, ParameterSpace]:
    """Return a user's log-density, and the part of `domain` where its logarithms are real."""
    if not isinstance(x, sp.Symbol):
        raise InvalidArgumentError(
            f"x must be one SymPy symbol, not {x!r}: a model has one observed variable. For "
            "covariates, use Model.regression"
        )
    expression = parse_expression(log_density, (x, *coords), "log_density")
    if isinstance(support, set | frozenset | range):  # as sympy.stats gives a finite one
        support = sp.FiniteSet(*support)
    if unknown := sorted(map(str, expression.free_symbols - {x, *coords})):
        raise InvalidArgumentError(
            f"`log_density` has the unknown symbols {', '.join(unknown)} in {expression}: the "
            f"observation is {x} and the coordinates are {coords}"
        )
    in_endpoints = set(map(str, getattr(support, "free_symbols", ())))
    if in_endpoints - set(map(str, coords)):
        raise InvalidArgumentError(f"`support` is {support}, with symbols: give numbers")
    if in_endpoints or has_moving_endpoint(expression, x):
        raise InvalidArgumentError(
            f"the model is not regular: the support of `log_density` = {expression} on {support} "
            "depends on the parameters"
        )
    parsed = SymbolicLogDensity(expression, x, coords, support)
    if undefined := expression.atoms(AppliedUndef, sp.Integral, sp.Sum):
        raise InvalidArgumentError(
            f"`log_density` must be in closed form, but contains {undefined}"
        )
    if not expression.has(x):
        raise InvalidArgumentError(
            f"`log_density` = {expression} does not depend on the observation {x}"
        )
    implied = infer_domain(parsed.structure.expression, parsed.coords)
    return parsed, ParameterSpace(parsed.coords, parse_domain(domain, parsed.coords) & implied)
