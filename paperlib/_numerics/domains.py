"""Conditions on parameters: those that a user gives, and those that a formula implies."""

from collections.abc import Sequence

import sympy as sp
from sympy.logic.boolalg import Boolean, BooleanAtom, BooleanFunction

from paperlib._numerics.formulas.simplification import apply_as_real
from paperlib._numerics.formulas.symbolic import Symbols, match_names, require_only_symbols
from paperlib.exceptions import InvalidArgumentError

type DomainLike = Boolean | Sequence[Boolean] | None


def parse_domain(domain: DomainLike, coords: Symbols) -> Boolean:
    """Return a condition, or a list of them, as one condition in `coords`."""
    parts = domain if isinstance(domain, list | tuple) else [] if domain is None else [domain]
    if not all(isinstance(part, sp.Rel | BooleanFunction | BooleanAtom | bool) for part in parts):
        raise InvalidArgumentError(
            f"domain must be a SymPy condition such as p < 1, not {domain!r}"
        )
    condition = match_names(sp.to_nnf(sp.And(*parts), simplify=False), coords)
    require_only_symbols(coords, [condition], "domain")
    if condition is sp.false or condition.has(sp.Eq):
        raise InvalidArgumentError(
            f"the domain {condition} has no interior: drop a coordinate or widen it"
        )
    return condition


def _create_positivity_condition(formula: sp.Expr) -> Boolean:
    """Return `formula > 0` as a person would write it: p < 1 for 2/(1 - p) > 0."""
    factors = sp.Mul.make_args(formula.as_content_primitive()[1])
    powers = (factor.as_base_exp() for factor in factors if not factor.is_positive)
    rest = sp.Mul(*(base ** (power % 2 if power.is_Integer else power) for base, power in powers))
    below = -sp.Add(*(term for term in sp.Add.make_args(rest) if term.could_extract_minus_sign()))
    return (rest + below > below).canonical


def _is_overflow_safe(condition: sp.Rel) -> bool:
    """Say whether no overflow or underflow can put a point on the wrong side of a condition."""
    bounded = condition.gts.is_number and condition.atoms(sp.Function) == condition.atoms(sp.exp)
    return bounded or bool((condition.lhs - condition.rhs).is_rational_function())


def infer_domain(formula: sp.Expr, coords: Symbols) -> Boolean:
    """Return the simple conditions on `coords` that a formula's logarithms and roots need."""
    conditions, parts = [], sp.preorder_traversal(formula)
    for part in parts:
        is_root = part.is_Pow and part.exp.is_Rational and not part.exp.is_Integer
        if isinstance(part, sp.Piecewise):
            parts.skip()  # a branch need not have a value everywhere
        elif (is_root or isinstance(part, sp.log | sp.loggamma)) and part.free_symbols:
            conditions.append(
                match_names(apply_as_real(_create_positivity_condition, part.args[0]), coords)
            )
    own = (c for c in conditions if c.is_Relational and c.free_symbols <= set(coords))
    return sp.And(*filter(_is_overflow_safe, own))
