"""The log-density of an observation that is censored at fixed limits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from paperlib._numerics.arrays import Array
from paperlib._numerics.formulas.symbolic import Symbols
from paperlib._numerics.integration.supports import ContinuousSupport
from paperlib.distributions.log_density.probabilities import compute_log_probability
from paperlib.distributions.log_density.protocol import Derivatives, LogDensity


@dataclass(frozen=True)
class CensoredLogDensity(LogDensity):
    """Equal to `base` between the limits. At a limit, the log-probability of the tail beyond it."""

    base: LogDensity
    support: ContinuousSupport

    def __post_init__(self) -> None:
        vars(self).update(coords=self.base.coords, structure=self.base.structure)

    @property
    def components(self) -> tuple[LogDensity, ...]:
        return self.base.components

    def substitute(self, coords: Symbols, old_in_new: Sequence[sp.Expr]) -> CensoredLogDensity:
        return replace(self, base=self.base.substitute(coords, old_in_new))

    def evaluate(self, derivatives: Derivatives, x: ArrayLike, points: ArrayLike) -> list[Array]:
        values = self.base.evaluate(derivatives, x, points)
        return self._insert_atoms(
            derivatives, values, x, self.support.end_atoms, np.asarray(points)
        )

    def evaluate_on_axis(
        self, derivatives: Derivatives, u: Array, points: Array, precise: bool = False
    ) -> list[Array]:
        values = self.base.evaluate_on_axis(derivatives, u, points, precise)
        return self._insert_atoms(derivatives, values, u, (-np.inf, np.inf), points)

    def _insert_atoms(
        self,
        derivatives: Derivatives,
        values: list[Array],
        positions: ArrayLike,
        atoms: tuple[float, float],
        points: Array,
    ) -> list[Array]:
        """Replace the values at those `positions` that equal the left or the right atom."""
        left, right = self.support.end_atoms
        for atom, tail in zip(atoms, [(-np.inf, left), (right, np.inf)], strict=True):
            if tail[0] < tail[1] and (is_atom := np.asarray(positions) == atom).any():
                logs = compute_log_probability(self.base, derivatives, *tail, points)
                values = [np.where(is_atom, *pair) for pair in zip(logs, values, strict=True)]
        return values
