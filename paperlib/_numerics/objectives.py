"""Batches of functions to be maximized, with their first two derivatives."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import sympy as sp

from paperlib._numerics.arrays import Array, Indices, Tensor
from paperlib._numerics.evaluation import evaluate
from paperlib._numerics.formulas.symbolic import Symbols, differentiate_tensor


class ObjectiveValues(NamedTuple):
    value: Array  # (m,)
    gradient: Array  # (m, d)
    hessian: Array  # (m, d, d)

    @classmethod
    def from_columns(cls, columns: Array, d: int) -> ObjectiveValues:
        """Return views of a compiled function's output, which is one array."""
        return cls(columns[:, 0], columns[:, 1 : 1 + d], columns[:, 1 + d :].reshape(-1, d, d))


# Of the indices of m problems, and a point for each.
type Objective = Callable[[Indices, Array], ObjectiveValues]


@lru_cache(maxsize=64)
def _differentiate_twice(formula: sp.Expr, coords: Symbols) -> Tensor:
    gradient = differentiate_tensor(formula, coords)
    entries = [formula, *gradient, *differentiate_tensor(gradient, coords).flat]
    return np.array([entry.replace(sp.DiracDelta, lambda *_: sp.S.Zero) for entry in entries])


def compile_objective(
    formula: sp.Expr, coords: Symbols, constants: Symbols, values: Array
) -> Objective:
    """In problem i the symbols `constants` have `values[i]`. A single row serves all problems."""

    def evaluate_formula(problems: Indices, points: Array) -> ObjectiveValues:
        arguments = np.hstack([points, values.take(problems, axis=0, mode="clip")])
        columns = evaluate(_differentiate_twice(formula, coords), coords + constants, arguments)
        return ObjectiveValues.from_columns(columns, len(coords))

    return evaluate_formula


def sum_objectives(*terms: tuple[float, Objective]) -> Objective:
    """Return the weighted sum of `terms`, each a weight and an objective."""

    def evaluate_sum(problems: Indices, points: Array) -> ObjectiveValues:
        parts = [
            [x if weight == 1 else weight * x for x in objective(problems, points)]
            for weight, objective in terms
        ]
        return ObjectiveValues(*(sum(rest, first) for first, *rest in zip(*parts, strict=True)))

    return evaluate_sum


def select_problems(objective: Objective, problems: Indices) -> Objective:
    """Return the objective whose problem i is `problems[i]`."""
    return lambda indices, points: objective(problems[indices], points)
