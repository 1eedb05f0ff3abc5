"""A log-density that is known only by its values, with derivatives by finite differences."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import combinations_with_replacement, permutations, product

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from paperlib._numerics.arrays import Array, Tensor
from paperlib._numerics.evaluation import evaluate
from paperlib._numerics.formulas.numeric import vectorize
from paperlib._numerics.formulas.symbolic import Symbols, as_tensor, substitute
from paperlib._numerics.integration.supports import Support
from paperlib.distributions.log_density.protocol import VALUE, Derivatives, LogDensity, Structure

# Each is a number of nodes on either side of the point, and their spacing in length scales.
type StencilSize = tuple[int, float]
_COARSE: StencilSize = 1, 1e-4  # 8 digits in a gradient, which is all that Newton's method needs
_FINE: StencilSize = 4, 2e-2  # 7 digits up to the third derivatives, for moments


@cache
def _create_stencil(derivatives: Derivatives, d: int, half_width: int) -> tuple[Array, Array]:
    """Return integer offsets (nodes, d) and weights (derivatives, nodes), for unit steps.

    The nodes lie on lines through the point. The derivatives of order k along the lines determine
    the partial derivatives of order k, from far fewer nodes than a grid has.
    """
    t, top = np.arange(-half_width, half_width + 1), max(map(len, derivatives))
    along_line = (
        np.linalg.inv(np.vander(t, increasing=True)) * np.cumprod([1, *range(1, len(t))])[:, None]
    )
    lines = np.array(
        [
            v
            for v in product((0, 1, -1), repeat=d)
            if v > (0,) * d
            and np.abs(v).sum() <= top
            and v.count(-1) <= (top > 2 and np.abs(v).sum() == 2)
        ]
    )
    offsets, inverse = np.unique(
        (lines[:, None] * t[:, None]).reshape(-1, d), axis=0, return_inverse=True
    )
    weights = np.zeros((len(derivatives), len(offsets)))
    for row, key in zip(weights, derivatives, strict=True):
        # Combine the k-th powers of the lines into the symmetrised unit tensor of this derivative.
        indices = list(combinations_with_replacement(range(d), len(key)))
        powers = np.array([lines[:, i].prod(axis=1) for i in indices])
        target = np.array([i == key for i in indices]) / len(set(permutations(key)))
        np.add.at(
            row, inverse, np.outer(np.linalg.pinv(powers) @ target, along_line[len(key)]).ravel()
        )
    return offsets, weights


@dataclass(frozen=True)
class NumericLogDensity(LogDensity):
    """`function(x, *parameters)`, where the parameters are expressions in the coordinates.

    `length_scales` has, for each parameter, a change within which the function stays smooth: for
    example, the distance to the end of its range. `tail_functions` give the log tail probabilities.
    """

    function: Callable[..., Array]
    parameters: tuple[sp.Expr, ...]
    length_scales: tuple[sp.Expr, ...]
    coords: Symbols
    support: Support
    tail_functions: tuple[Callable[..., Array], ...] = ()
    structure = Structure()

    @property
    def log_tails(self) -> tuple[LogDensity, ...]:
        return tuple(replace(self, function=function) for function in self.tail_functions)

    def substitute(self, coords: Symbols, old_in_new: Sequence[sp.Expr]) -> NumericLogDensity:
        parameters, scales = substitute(
            [self.parameters, self.length_scales], self.coords, old_in_new
        )
        return replace(
            self, parameters=tuple(parameters), length_scales=tuple(scales), coords=coords
        )

    @cached_property
    def _coordinate_scales(self) -> Tensor:
        """The changes in the coordinates that move the parameters by about their length scales."""
        pairs = list(zip(self.parameters, self.length_scales, strict=True))
        return as_tensor(
            [
                1 / sp.sqrt(sum((p.diff(c) / s) ** 2 + abs(p.diff(c, 2) / s) for p, s in pairs))
                for c in self.coords
            ]
        )

    def _compute_values(self, x: Array, columns: Sequence[Array] | Array) -> Array:
        return self.function(x, *vectorize(self.parameters, self.coords)(*columns))

    def _apply_stencil(
        self, derivatives: Derivatives, size: StencilSize, x: Array, points: Array, scales: Array
    ) -> list[Array]:
        """`points` and `scales` have the coordinates on their first axis."""
        offsets, weights = _create_stencil(derivatives, len(points), size[0])
        steps = (points + size[1] * scales) - points
        columns = [
            p + np.multiply.outer(k, h) for p, k, h in zip(points, offsets.T, steps, strict=True)
        ]
        values = self._compute_values(x, columns)
        centre = values[len(offsets) // 2]
        differences = np.tensordot(weights, values - centre, 1)
        return [
            difference / steps[list(key)].prod(axis=0) if key else centre
            for key, difference in zip(derivatives, differences, strict=True)
        ]

    @np.errstate(all="ignore")
    def evaluate(
        self, derivatives: Derivatives, x: ArrayLike, points: ArrayLike, coarse_order: int = 2
    ) -> list[Array]:
        x, points = np.asarray(x, dtype=float), np.asarray(points, dtype=float)
        points = points.reshape((1,) * (x.ndim + 1 - points.ndim) + points.shape)
        columns = np.moveaxis(points, -1, 0)
        if derivatives == VALUE:
            return [self._compute_values(x, columns)]
        # A narrow density changes within a fraction of the scales, which a first stencil measures.
        scales = np.moveaxis(evaluate(self._coordinate_scales, self.coords, points), -1, 0)
        d = len(columns)
        gradient = tuple((i,) for i in range(d))
        pilot = self._apply_stencil(
            gradient + tuple(i * 2 for i in gradient), _COARSE, x, columns, scales
        )
        scales = (scales**-2 + np.square(pilot[:d]) + np.abs(pilot[d:])) ** -0.5
        size = _COARSE if max(map(len, derivatives)) <= coarse_order else _FINE
        return self._apply_stencil(derivatives, size, x, columns, scales)

    def evaluate_on_axis(
        self, derivatives: Derivatives, u: Array, points: Array, precise: bool = False
    ) -> list[Array]:
        support = self.support
        values = self.evaluate(derivatives, support.to_observation(u), points, coarse_order=1)
        (log_jacobian,) = vectorize((support.log_jacobian,), support.variables)(
            *support.compute_variables(u)
        )
        return [v if key else v + log_jacobian for key, v in zip(derivatives, values, strict=True)]
