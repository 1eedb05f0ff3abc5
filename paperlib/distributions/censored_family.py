"""A continuous family whose observations are censored at fixed limits."""

from collections.abc import Sequence
from numbers import Real

import numpy as np
import sympy as sp

from paperlib._numerics.arrays import Array, Tensor
from paperlib._numerics.evaluation import evaluate
from paperlib._numerics.formulas.symbolic import as_tensor, substitute
from paperlib._numerics.integration.supports import ContinuousSupport
from paperlib._numerics.parameter_space import ParameterSpace
from paperlib.distributions.family import Family, SupportsSampling
from paperlib.distributions.log_density.censored import CensoredLogDensity
from paperlib.distributions.log_density_family import LogDensityFamily
from paperlib.exceptions import InvalidArgumentError, UnsupportedError


def require_continuous_support(family: Family) -> ContinuousSupport:
    if family.log_density and isinstance(family.log_density.support, ContinuousSupport):
        return family.log_density.support
    raise UnsupportedError(
        f"censoring needs one continuous observed variable, which the model {family.name} lacks"
    )


def parse_limits(family: Family, left: float | None, right: float | None) -> tuple[float, float]:
    """Return the censoring limits; infinite on a side where no observation is censored."""
    support = require_continuous_support(family)
    limits = [-np.inf if left is None else left, np.inf if right is None else right]
    is_real = all(
        isinstance(x, Real | sp.Expr) and not isinstance(x, bool) and sp.S(x).is_comparable
        for x in limits
    )
    (start, end), (lower, upper) = support.endpoints, support.end_atoms
    if not (is_real and max(limits[0], lower, start) < min(limits[1], upper, end)):
        raise InvalidArgumentError(
            f"`left` = {left!r} and `right` = {right!r} must each be one number or None, and have "
            f"part of the support {support} between them"
        )
    lower, upper = max(float(limits[0]), lower), min(float(limits[1]), upper)
    return lower if lower > start else -np.inf, upper if upper < end else np.inf


class CensoredFamily(LogDensityFamily):
    """`base`, whose coordinates are `base_coords` in `space`, with values clipped to `limits`."""

    log_density: CensoredLogDensity

    def __init__(
        self,
        base: Family,
        limits: tuple[float, float],
        space: ParameterSpace,
        base_coords: Sequence[sp.Expr],
    ) -> None:
        self.base, self.limits, self.base_coords = base, limits, tuple(base_coords)
        assert base.log_density
        uncensored = base.log_density.substitute(space.coords, base_coords)
        uncensored = uncensored.base if isinstance(uncensored, CensoredLogDensity) else uncensored
        support = ContinuousSupport(uncensored.support.values, limits)
        name = f"{base.name} censored to [{limits[0]:.10g}, {limits[1]:.10g}]"
        super().__init__(CensoredLogDensity(uncensored, support), space, name)
        self.confusable_names = base.confusable_names

    def reparametrize(self, space: ParameterSpace, old_in_new: Tensor) -> Family:
        return CensoredFamily(
            self.base, self.limits, space, substitute(self.base_coords, self.coords, old_in_new)
        )

    def require_normalized(self, points: Array) -> None:
        if isinstance(self.base, LogDensityFamily):
            self.base.require_normalized(evaluate(as_tensor(self.base_coords), self.coords, points))

    def draw_observations(
        self, rng: np.random.Generator, point: Array, shape: tuple[int, ...]
    ) -> Array:
        assert isinstance(self.base, SupportsSampling)
        point = evaluate(as_tensor(self.base_coords), self.coords, point)
        return np.clip(self.base.draw_observations(rng, point, shape).reshape(shape), *self.limits)
