"""A regression as one family, whose observation is the whole vector of responses."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from hashlib import sha256

import numpy as np
import sympy as sp

from paperlib._numerics.arrays import Array, Mask
from paperlib._numerics.parameter_space import ParameterSpace
from paperlib.distributions.family import Family
from paperlib.exceptions import InvalidArgumentError
from paperlib.regression.design import Design
from paperlib.regression.geometry import RegressionGeometry
from paperlib.regression.response_families import ResponseFamily


@lru_cache(maxsize=64)
def _create_space(columns: tuple[str, ...] | int, base: ParameterSpace) -> ParameterSpace:
    """Return the coefficients and the shared coordinates, with the conditions on the latter."""
    (predictor, *shared), conditions = base.coords, sp.And.make_args(base.domain)
    names = [f"beta{j}" for j in range(columns)] if isinstance(columns, int) else [*columns]
    for j, name in enumerate(names):
        if name in [*names[:j], *map(str, shared)]:
            raise InvalidArgumentError(
                f"the column {name!r} of X has another coordinate's name: rename it"
            )
    coords = (*(sp.Symbol(name, real=True) for name in names), *shared)
    return ParameterSpace(coords, sp.And(*(c for c in conditions if not c.has(predictor))))


@dataclass(frozen=True, kw_only=True)
class _RowwiseSpace(ParameterSpace):
    """The points at which a bounded predictor, such as a Poisson mean, is valid in every row."""

    design: Design
    base: ParameterSpace
    to_gamma: Array = field(compare=False)

    def contains(self, points: Array, boundary: bool = False) -> Mask:
        z = self.design.compute_row_points(points @ self.to_gamma.T)
        return self.base.contains(z, boundary).all(axis=-1)

    def describe_violation(self, point: Array, boundary: bool = False) -> str:
        z = self.design.compute_row_points(self.to_gamma @ point)
        row = np.argmin(self.base.contains(z, boundary))
        return f"in row {row}, {self.base.describe_violation(z[row], boundary)}"


@dataclass(frozen=True)
class _RowSumDivergence:
    design: Design
    response: ResponseFamily

    def compute(self, estimate: Array, truth: Array, offset: Array, alpha: float) -> Array:
        estimate, truth = map(self.design.compute_row_points_at, (estimate, truth))
        losses = self.response.compute_loss(estimate, truth, alpha)
        weights = self.design.trials + np.zeros(self.design.row_count)
        return (losses if weights.all() else np.where(weights, losses, 0)) @ weights


class Regression(Family):
    """Row i has the response's distribution at (X[i] @ beta + offset[i], shared coordinates)."""

    def __init__(self, name: str, design: Design, response: ResponseFamily) -> None:
        self.name, self.design, self.response = name, design, response
        self.row_count, base = design.row_count, response.base.chart.space
        space = self.gamma_space = _create_space(design.column_names or design.column_count, base)
        if not response.is_unbounded:
            space, self.gamma_space = (
                _RowwiseSpace(space.coords, space.domain, design=design, base=base, to_gamma=matrix)
                for matrix in (design.to_gamma, np.eye(len(space.coords)))
            )
        self.geometry = RegressionGeometry(design, response, space)
        self.divergence = _RowSumDivergence(design, response)
        self.is_integer_valued = response.base.family.is_integer_valued
        # Any integral in the loss is one for each row.
        self.relative_cost = 1 + (response.base.family.relative_cost - 1) * design.row_count

    @cached_property
    def key(self) -> Hashable:
        design = self.design
        arrays = design.basis, design.to_gamma, design.offset, design.trials
        digest = sha256(b"".join(np.array(x).tobytes() for x in arrays)).digest()
        return self.response, self.coords, digest
