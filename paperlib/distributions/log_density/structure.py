"""What the form of a SymPy expression shows about a log-density."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from paperlib._numerics.arrays import Array, format_point
from paperlib._numerics.formulas.breaks import find_break_functions
from paperlib._numerics.formulas.numeric import vectorize
from paperlib._numerics.formulas.symbolic import Symbols
from paperlib._numerics.integration.quadrature import RTOL
from paperlib._numerics.integration.supports import Support
from paperlib._numerics.newton import get_log_scale_mask
from paperlib._numerics.parameter_space import ParameterSpace
from paperlib.distributions.log_density.protocol import Structure
from paperlib.exceptions import NumericalError


@dataclass(frozen=True)
class ExpressionStructure(Structure):
    """`expression` is a sum of logarithms, in real symbols that have the known signs."""

    expression: sp.Expr
    x: sp.Symbol
    coords: Symbols
    support: Support
    digits, rtol = 8, RTOL

    def evaluate(
        self, expressions: tuple[sp.Expr, ...], x: ArrayLike, at: ArrayLike
    ) -> list[Array]:
        """Evaluate expressions in these symbols, at `x` and points (..., d), which broadcast."""
        x, at = np.asarray(x, dtype=float), np.asarray(at, dtype=float)
        values = vectorize(expressions, (self.x, *self.coords))(
            x, *at.transpose(-1, *range(at.ndim - 1))
        )
        shape = np.broadcast(x, at[..., 0]).shape
        arrays = (np.asarray(value, dtype=float) for value in values)
        return [a if a.shape == shape else np.broadcast_to(a, shape) for a in arrays]

    @cached_property
    def _terms(self) -> tuple[sp.Expr, ...]:
        return sp.Add.make_args(self.expression)

    def compute_magnitude(self, x: ArrayLike, points: Array) -> Array:
        return sum(map(abs, self.evaluate(self._terms, x, points)), np.zeros(()))

    @cached_property
    def is_smooth(self) -> bool:  # type: ignore[override]
        return not any(test.has(*self.coords) for test in find_break_functions([self.expression]))

    @cached_property
    def is_sign_invariant(self) -> list[bool]:  # type: ignore[override]
        return [self.expression.xreplace({c: -c}) == self.expression for c in self.coords]

    @cached_property
    def _breakpoints(self) -> tuple[sp.Expr, ...]:
        """The values of x at which a linear condition, or the argument of a step, changes sign."""
        tests = find_break_functions([self.expression])
        lines = (test.as_poly(self.x) for test in tests if test.has(self.x))
        roots = {-line.nth(0) / line.nth(1) for line in lines if line and line.degree() == 1}
        return tuple(sorted(roots, key=sp.default_sort_key))

    def locate_breakpoints(self, points: Array) -> list[Array]:
        return self.evaluate(self._breakpoints, 0.0, points) if self._breakpoints else []

    @cached_property
    def _log_arguments(self) -> list[sp.Expr]:
        """The arguments of logarithms that might change sign at an x set by the parameters."""
        factors = (factor for term in self._terms for factor in sp.Mul.make_args(term))
        arguments = [factor.args[0] for factor in factors if isinstance(factor, sp.log)]
        return [
            argument
            for argument in arguments
            if argument.has(*self.coords)
            and any(total.has(self.x) for total in argument.atoms(sp.Add))
        ]

    def require_fixed_support(self, points: Array) -> None:
        for argument in self._log_arguments:
            x = self.support.to_observation(self.support.create_scan_grid(33))
            values = self.evaluate((argument,), x, points[:, None])[0]
            changes_sign = (values < -1e-9).any(axis=1) & (values > 1e-9).any(axis=1)
            if changes_sign.any():
                raise NumericalError(
                    "the model is not regular at "
                    f"{format_point(self.coords, points[changes_sign][0])}: "
                    f"{argument} changes sign on {self.support}, so the support depends on the "
                    "parameters. If this point is not in the model, exclude it with `domain`"
                )

    def list_mixture_terms(self) -> list[sp.Expr]:
        """Return the log-densities of the terms of a mixture; none for any other density."""
        logs = (term for term in self._terms if isinstance(term, sp.log))
        for total in (factor for log in logs for factor in sp.Mul.make_args(log.args[0])):
            parts = [
                part
                for part in sp.Add.make_args(total)
                if part.has(self.x) and not part.could_extract_minus_sign()
            ]
            if len(parts) > 1:
                return [self.expression.xreplace({total: part}) for part in parts]
        return []

    @lru_cache(maxsize=64)  # noqa: B019 (instances are immutable, and compare by value)
    def is_likely_unimodal(self, space: ParameterSpace) -> bool:
        """Return whether the expression has nothing that commonly causes several maxima.

        That is a sum inside a logarithm or a denominator, as in mixtures and heavy tails; a part
        that is not monotone in a coordinate; and one coordinate that sets both location and scale.
        """
        unsigned = {
            c
            for c, signed in zip(self.coords, get_log_scale_mask(space), strict=True)
            if not signed
        }

        def is_simple(part: sp.Expr) -> bool:
            is_joint = part.has(self.x) and part.has(*self.coords)
            if part.is_Add:
                return all(sum(term.has(c) for term in part.args) < 2 for c in self.coords)
            if part.is_Pow:
                is_polynomial = part.exp.is_Integer and part.exp > 0
                return part.base not in unsigned and not (
                    is_joint and part.base.is_Add and not is_polynomial
                )
            if isinstance(part, sp.log | sp.loggamma):
                return not is_joint
            return part.is_Mul or part.func is sp.exp or not part.args or not part.has(*self.coords)

        parts = (part for term in self._terms for part in sp.preorder_traversal(term))
        return len(self.coords) > 1 and all(map(is_simple, parts))


def has_moving_endpoint(expression: sp.Expr, x: sp.Symbol) -> bool:
    """Return whether the density drops to zero at a threshold in x that involves a parameter."""
    for step in expression.atoms(sp.Piecewise, sp.Heaviside, sp.Max):
        if isinstance(step, sp.Piecewise):
            tests = sp.Tuple(*(piece.cond for piece in step.args)).atoms(sp.Rel)
            branches = [piece.expr for piece in step.args]
        else:
            tests, branches = {step}, step.args if isinstance(step, sp.Max) else [sp.S.Zero]
        moves = any(test.has(x) and len(test.free_symbols) > 1 for test in tests)
        if moves and any(
            expression.xreplace({step: branch}).has(-sp.oo, sp.zoo, sp.nan) for branch in branches
        ):
            return True
    return False
