"""A log-density that is a SymPy expression, with exact derivatives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from paperlib._numerics.arrays import Array
from paperlib._numerics.formulas.numeric import vectorize
from paperlib._numerics.formulas.symbolic import Symbols, match_names, parse_symbols, substitute
from paperlib._numerics.integration.supports import DiscreteSupport, create_support
from paperlib._numerics.precision.precise import vectorize_mpmath
from paperlib.distributions.log_density.protocol import (
    VALUE,
    Derivative,
    Derivatives,
    LogDensity,
)
from paperlib.distributions.log_density.structure import ExpressionStructure

_STEP_FUNCTIONS = sp.sign, sp.floor, sp.ceiling  # SymPy leaves their derivatives unevaluated


@dataclass(frozen=True)
class SymbolicLogDensity(LogDensity):
    """An expression in one observed variable `x`, on a fixed set.

    A symbol with no assumptions is taken as real. `tails` are P(X <= x) and P(X >= x), if they have
    closed forms: censoring then needs no quadrature for them.
    """

    expression: sp.Expr
    x: sp.Symbol
    coords: Symbols
    support_set: sp.Set
    tails: tuple[sp.Expr, ...] = ()

    def __post_init__(self) -> None:
        parse_symbols([self.x, *self.coords], "x and coords")
        object.__setattr__(self, "support", create_support(self.support_set))

    @cached_property
    @lru_cache(maxsize=256)  # noqa: B019 (shared by equal instances, such as unpickled copies)
    def structure(self) -> ExpressionStructure:  # type: ignore[override]
        """The expression as a sum of logarithms, in symbols that have the known signs."""
        support, lowest = self.support, self.support_set.inf
        is_positive = lowest > 0 or (lowest == 0 and not isinstance(support, DiscreteSupport))
        x = sp.Symbol(self.x.name, real=True, positive=True if is_positive else None)
        coords = tuple(sp.Symbol(c.name, real=True, positive=c.is_positive) for c in self.coords)
        expression = match_names(self.expression, (x, *coords)).replace(sp.log, _expand_log)
        return ExpressionStructure(expression, x, coords, support)

    @cached_property
    def components(self) -> tuple[LogDensity, ...]:
        return self, *(replace(self, expression=e) for e in self.structure.list_mixture_terms())

    @cached_property
    def log_tails(self) -> tuple[LogDensity, ...]:
        return tuple(replace(self, expression=sp.log(tail)) for tail in self.tails)

    def substitute(self, coords: Symbols, old_in_new: Sequence[sp.Expr]) -> SymbolicLogDensity:
        expression, *tails = substitute([self.expression, *self.tails], self.coords, old_in_new)
        return replace(self, expression=expression, coords=coords, tails=tuple(tails))

    def evaluate(self, derivatives: Derivatives, x: ArrayLike, points: ArrayLike) -> list[Array]:
        return self.structure.evaluate(_get_expressions(self, derivatives), x, points)

    def evaluate_on_axis(
        self, derivatives: Derivatives, u: Array, points: Array, precise: bool = False
    ) -> list[Array]:
        coordinates = (points[..., i] for i in range(len(self.coords)))
        function = _compile_on_axis(self, derivatives, precise)
        return function(*self.support.compute_variables(u), *coordinates)


def _expand_log(argument: sp.Expr) -> sp.Expr:
    """Return the logarithm of a product as a sum, whose derivatives are far shorter."""
    if argument == 0:
        return -sp.oo
    if isinstance(argument, sp.Piecewise):
        return sp.Piecewise(*((_expand_log(value), test) for value, test in argument.args))
    logs, remaining = [], []
    for factor in sp.Mul.make_args(argument):
        base, power = factor.as_base_exp()
        if isinstance(base, sp.gamma | sp.factorial):
            logs.append(power * sp.loggamma(base.args[0] + int(isinstance(base, sp.factorial))))
        elif isinstance(factor, sp.Piecewise) and all(v.is_nonnegative for v, _ in factor.args):
            logs.append(_expand_log(factor))
        elif base.is_positive or not (power.is_Integer or base.is_negative):
            logs.append(power * (_expand_log(base) if base.is_Mul else sp.log(base)))
        else:
            remaining.append(factor)
    return sp.Add(*logs, sp.log(sp.Mul(*remaining)))


@lru_cache(maxsize=4096)
def _differentiate(structure: ExpressionStructure, indices: Derivative) -> sp.Expr:
    """Return a derivative, less any point masses at a kink: Bartlett's identities detect those."""
    if not indices:
        return structure.expression
    x, coords, support = structure.x, structure.coords, structure.support
    # SymPy cannot tell that (x - mu)/sigma is real, and would differentiate its modulus as complex.
    previous = _differentiate(structure, indices[:-1]).replace(sp.Abs, lambda z: z * sp.sign(z))
    result = previous.diff(coords[indices[-1]]).replace(
        lambda e: e.is_Derivative and e.expr.func in _STEP_FUNCTIONS, lambda e: sp.S.Zero
    )
    result = result.replace(sp.DiracDelta, lambda *_: sp.S.Zero).replace(
        sp.Subs, lambda inner, *where: inner if inner == 0 else sp.Subs(inner, *where)
    )
    if (
        isinstance(support, DiscreteSupport)
        and result.has(sp.log(x))
        and support.contains(np.zeros(()))
    ):
        # At x = 0 the derivative of x**b in b would be 0 log 0.
        at_zero = structure.expression.subs(x, 0).diff(*(coords[i] for i in indices))
        return sp.Piecewise((at_zero, sp.Eq(x, 0)), (result, True))
    return result


@lru_cache(maxsize=1024)
def _get_expressions(
    log_density: SymbolicLogDensity, derivatives: Derivatives
) -> tuple[sp.Expr, ...]:
    """Return the derivatives. In a discrete value alone 0 log 0 = 0, since an MLE may be p = 0."""
    structure = log_density.structure

    def guard_product(*factors: sp.Expr) -> sp.Expr:
        term = sp.Mul(*factors)
        count, factor = term.as_independent(*structure.coords, as_Add=False)
        can_vanish = count.has(structure.x) and isinstance(factor, sp.log)
        return sp.Piecewise((0, sp.Eq(count, 0)), (term, True)) if can_vanish else term

    if derivatives == VALUE and isinstance(log_density.support, DiscreteSupport):
        return (structure.expression.replace(sp.Mul, guard_product),)
    return tuple(_differentiate(structure, indices) for indices in derivatives)


@lru_cache(maxsize=512)
def _compile_on_axis(
    log_density: SymbolicLogDensity, derivatives: Derivatives, precise: bool
) -> Callable[..., list[Array]]:
    support, structure = log_density.support, log_density.structure
    pairs = zip(derivatives, _get_expressions(log_density, derivatives), strict=True)
    expressions = tuple(
        support.rewrite(expression, structure.x) + (0 if indices else support.log_jacobian)
        for indices, expression in pairs
    )
    compiler = vectorize_mpmath if precise else vectorize
    return compiler(expressions, (*support.variables, *structure.coords))
