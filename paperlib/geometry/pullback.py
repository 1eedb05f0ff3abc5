"""A parameter space and a geometry, pulled back to new coordinates."""

from functools import cached_property

import numpy as np
import sympy as sp
from sympy.logic.boolalg import Boolean

from paperlib._numerics.arrays import Tensor
from paperlib._numerics.formulas.simplification import apply_as_real, tidy
from paperlib._numerics.formulas.symbolic import (
    differentiate_tensor,
    invert_symbolic,
    map_entries,
    substitute,
)
from paperlib._numerics.parameter_space import ParameterSpace
from paperlib.geometry.symbolic import DualCoordinates, SymbolicGeometry


def _drop_positive_factors(formula: sp.Expr) -> Boolean:
    """Return `formula > 0`, without the factors that are always positive."""
    factors = sp.Mul.make_args(sp.together(tidy(formula)))
    return sp.Mul(*(factor for factor in factors if not factor.is_positive)) > 0


def pull_back_domain(old: ParameterSpace, old_in_new: Tensor) -> Boolean:
    """Rewrite the conditions of `old` in new coordinates, without those that now always hold."""
    substitution = dict(zip(old.coords, old_in_new, strict=True))
    rewritten = {
        relation: relation.xreplace(substitution)
        if isinstance(relation, sp.Ne)
        else apply_as_real(
            _drop_positive_factors, (relation.gts - relation.lts).xreplace(substitution)
        )
        for relation in old.domain.atoms(sp.Rel)
    }
    slacks = (int(s) * formula for s, formula in zip(old.signs, old_in_new, strict=True) if s)
    return sp.And(
        old.domain.xreplace(rewritten), *(apply_as_real(_drop_positive_factors, s) for s in slacks)
    )


class PulledBackGeometry(SymbolicGeometry):
    """The geometry `base`, whose coordinates are the functions `old_in_new` of new ones."""

    check_cancellation = True

    def __init__(self, base: SymbolicGeometry, space: ParameterSpace, old_in_new: Tensor) -> None:
        super().__init__(space)
        self.base, self.old_in_new = base, old_in_new

    def rewrite(self, formulas: Tensor) -> Tensor:
        """Return formulas of the old coordinates in the new ones, simplified."""
        return map_entries(tidy, substitute(formulas, self.base.coords, self.old_in_new))

    def _transform_tensor(self, formulas: Tensor, matrix: Tensor) -> Tensor:
        formulas = self.rewrite(formulas)
        for _ in range(formulas.ndim):
            formulas = map_entries(tidy, np.tensordot(formulas, matrix, axes=(0, 0)))
        return formulas

    @cached_property
    def jacobian(self) -> Tensor:
        """[a, i] is the derivative of old coordinate a in new coordinate i."""
        return map_entries(tidy, differentiate_tensor(self.old_in_new, self.coords))

    @cached_property
    def dual_coordinates(self) -> DualCoordinates | None:
        dual = self.base.dual_coordinates
        return dual and DualCoordinates(*(self.rewrite(part)[()] for part in dual))

    @cached_property
    def metric(self) -> Tensor:
        return self._transform_tensor(self.base.metric, self.jacobian)

    @cached_property
    def skewness(self) -> Tensor:
        return self._transform_tensor(self.base.skewness, self.jacobian)

    @cached_property
    def inverse_metric(self) -> Tensor:
        new_by_old = invert_symbolic(self.jacobian, "the Jacobian of the chart")
        return self._transform_tensor(self.base.inverse_metric, new_by_old.T)

    def validate(self) -> None:
        self.base.validate()
