"""Linear combinations of fields."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sympy as sp

from paperlib._numerics.formulas.symbolic import as_tensor
from paperlib.geometry.base import Geometry
from paperlib.geometry.fields import ExpressionField, Field


@dataclass(frozen=True)
class LinearCombinationField(Field):
    """A weighted sum of fields that are not all in closed form."""

    terms: tuple[tuple[sp.Rational, Field], ...]  # (weight, field)

    @property
    def formulas(self) -> tuple[sp.Expr, ...]:
        return tuple(formula for _, h in self.terms for formula in h.formulas)

    def evaluate(self, geometry: Geometry) -> Any:
        return sum(
            h.evaluate(geometry) * geometry.parse_constant(w, "weight") for w, h in self.terms
        )

    def compute_jacobian_trace(self, geometry: Geometry) -> Any:
        return sum(
            h.compute_jacobian_trace(geometry) * geometry.parse_constant(w, "weight")
            for w, h in self.terms
        )


def combine_fields(weights: Sequence[sp.Rational], fields: Sequence[Field]) -> Field:
    """Return a weighted sum. Closed forms are added symbolically, so that terms cancel exactly."""
    if all(h.is_closed_form for h in fields):
        return ExpressionField(tuple(as_tensor(weights) @ as_tensor([h.formulas for h in fields])))
    return LinearCombinationField(tuple(zip(weights, fields, strict=True)))
