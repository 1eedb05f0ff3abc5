"""Simplify a formula in bounded time.

`simplify` may never end on the multinomial, and `factor` takes seconds. So each denominator D gets
a symbol q of its own, the formula becomes a polynomial, and dividing by qD - 1 leaves partial
fractions.
"""

from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import cache, lru_cache
from itertools import compress
from math import comb, prod

import sympy as sp
from sympy.functions.elementary.hyperbolic import HyperbolicFunction
from sympy.functions.elementary.trigonometric import TrigonometricFunction
from sympy.polys.rings import PolyElement

from paperlib._numerics.formulas.numeric_function import NumericFunction

# Factoring costs exponential time in the number of variables, so it is kept for small formulas.
MAX_FACTOR_VARIABLES = 7
MAX_FACTOR_LENGTH = 300
MAX_FACTOR_DENOMINATORS = 8
MAX_FACTOR_DEGREE = 40
# A part of higher degree, of more angles, or that expands to more terms, is left unchanged.
MAX_ANGLES = 6
MAX_DEGREE = 64
MAX_TERMS = 2000


def apply_as_real(operation: Callable[..., sp.Basic], *formulas: sp.Basic) -> sp.Basic:
    """Apply an operation with plain symbols taken as real, and restore the original symbols."""
    symbols = sp.Tuple(*formulas).free_symbols
    reals = {s: sp.Symbol(s.name, real=True) for s in symbols if s.is_real is None}
    reals = {s: real for s, real in reals.items() if real not in symbols and not s.is_Dummy}
    result = operation(*(formula.xreplace(reals) for formula in formulas))
    return result.xreplace({real: s for s, real in reals.items()})


def _split_exponent(formula: sp.Expr) -> list[tuple[sp.Expr, sp.Expr]]:
    """Return the terms of the exponent: (2, 1) and (1/3, b) for x**(2 + b/3)."""
    terms = sp.Add.make_args(sp.expand_mul(formula.as_base_exp()[1]))
    return [term.as_coeff_Mul(rational=True) for term in terms]


class _Generators:
    """Rewrites a formula as a polynomial in new symbols, and records how they are related."""

    def __init__(self) -> None:
        self.symbols: dict[sp.Expr, sp.Dummy] = defaultdict(sp.Dummy)  # by their definitions
        self.denominators: dict[sp.Dummy, sp.Expr] = {}
        self.relations: dict[sp.Dummy, sp.Expr] = {}  # polynomials that equal 0
        self.convert = cache(self._convert)

    def _convert(self, formula: sp.Expr) -> sp.Expr:
        if formula.is_Add or formula.is_Mul:
            return formula.func(*map(self.convert, formula.args))
        if formula.is_Pow or isinstance(formula, sp.exp):
            base, terms = formula.as_base_exp()[0], _split_exponent(formula)
            return sp.Mul(*(self._convert_power(base**unit, multiple) for multiple, unit in terms))
        return formula if formula.is_Rational else self.symbols[formula]

    def _convert_base(self, base: sp.Expr) -> sp.Expr:
        irreducible = (base.is_Pow and not base.exp.is_Rational) or isinstance(base, sp.exp)
        return self.symbols[base] if irreducible else self.convert(base)

    def _convert_power(self, base: sp.Expr, exponent: sp.Rational) -> sp.Expr:
        quotient, part = divmod(exponent.p, exponent.q)
        convert = self._convert_base if quotient >= 0 else self._convert_reciprocal
        power = convert(base) ** abs(quotient)
        if part:
            converted, root = self._convert_base(base), self.symbols[sp.root(base, exponent.q)]
            self.relations[root] = root**exponent.q - converted
            power *= root**part
        return power

    def _convert_reciprocal(self, base: sp.Expr) -> sp.Expr:
        if base.is_Add and (-base) ** -1 in self.symbols:  # 1 - p and p - 1 share a symbol
            return -self.symbols[(-base) ** -1]
        if base**-1 not in self.symbols:
            split = _factor(_simplify_trig(base), [base]) if base.is_Add else base
            is_power = split.is_Pow and split.exp.is_Rational
            has_new_base = not split.is_Add and split.as_base_exp()[0] != base.as_base_exp()[0]
            if split.is_Rational or split.is_Mul or is_power or has_new_base:
                return self.convert(1 / split)
            converted, reciprocal = self._convert_base(base), self.symbols[base**-1]
            self.relations[reciprocal] = reciprocal * converted - 1
            self.denominators[reciprocal] = base
        return self.symbols[base**-1]


def _is_too_large(part: sp.Expr) -> bool:
    if isinstance(part, TrigonometricFunction):  # expanding a sum or a multiple doubles it
        angles = sp.Add.make_args(part.args[0])
        return sum(max(abs(angle.as_coeff_Mul()[0]), 1) for angle in angles) > MAX_ANGLES
    return (
        part.is_Float
        or part.as_base_exp()[1].has(sp.Float)
        or any(max(abs(m.p), m.q) > MAX_DEGREE for m, _ in _split_exponent(part))
        or _count_terms(part) > MAX_TERMS + 10 * _count_symbols(part)
    )


@lru_cache(maxsize=4096)
def _count_terms(formula: sp.Expr) -> int:
    """Bound the terms of the expanded formula, in which a denominator counts as one symbol."""
    if formula.is_Add or formula.is_Mul:
        return (sum if formula.is_Add else prod)(map(_count_terms, formula.args))
    base, exponent = formula.as_base_exp()
    quotient = int(exponent.as_coeff_Add()[0]) if base.is_Add else 0
    return comb(_count_terms(base) + quotient - 1, quotient) if quotient > 0 else 1


def count_rational_terms(formula: sp.Expr) -> int:
    """Bound the terms of the formula as a ratio of two expanded polynomials."""
    return _count_terms(formula) * prod(map(_count_terms, _find_denominators(formula).values()))


def mask_large_subexpressions(formula: sp.Basic) -> tuple[sp.Basic, dict[sp.Dummy, sp.Expr]]:
    """Replace floats, and parts such as x**0.123 that expand to huge polynomials, by dummies."""
    kinds = sp.Float, sp.Pow, sp.Mul, sp.exp, TrigonometricFunction
    parts = sp.ordered(filter(_is_too_large, formula.atoms(*kinds)))
    dummies = {part: sp.Dummy(real=part.is_real, positive=part.is_positive) for part in parts}
    return formula.xreplace(dummies), {symbol: part for part, symbol in dummies.items()}


def _find_denominators(formula: sp.Expr) -> dict[sp.Expr, sp.Expr]:
    """Return each sum in a denominator, with its highest power there."""
    powers = (p for p in formula.atoms(sp.Pow) if p.base.is_Add and p.exp.is_negative)
    return {p.base: 1 / p for p in sorted(powers, key=lambda p: _count_terms(1 / p))}


def _is_small(formula: sp.Expr) -> bool:
    functions = formula.atoms(sp.Function)
    variables = formula.xreplace({f: sp.Dummy() for f in functions}).free_symbols
    return (
        len(variables) <= MAX_FACTOR_VARIABLES
        and len(_find_denominators(formula)) <= MAX_FACTOR_DENOMINATORS
        and _count_symbols(formula) <= MAX_FACTOR_LENGTH
        and _estimate_degree(formula) <= MAX_FACTOR_DEGREE
        and count_rational_terms(formula) <= MAX_TERMS
    )


@lru_cache(maxsize=4096)
def _estimate_degree(formula: sp.Expr) -> int:
    """Estimate the degree of a formula in its symbols and functions."""
    if formula.is_Add or formula.is_Mul:
        return (max if formula.is_Add else sum)(map(_estimate_degree, formula.args))
    if formula.is_Pow or isinstance(formula, sp.exp):
        multiplicity = sum(abs(multiple.p) for multiple, _ in _split_exponent(formula))
        return _estimate_degree(formula.as_base_exp()[0]) * multiplicity
    return int(not formula.is_Number)


@lru_cache(maxsize=4096)
def _count_symbols(formula: sp.Basic) -> int:
    """Count the occurrences of symbols."""
    return 1 if formula.is_Symbol else sum(map(_count_symbols, formula.args))


def _simplify_trig(formula: sp.Expr) -> sp.Expr:
    """Use the identities of sines and cosines, where they shorten a small formula."""
    if formula.has(TrigonometricFunction, HyperbolicFunction) and _is_small(formula):
        return min(formula, sp.trigsimp(formula), key=_count_symbols)
    return formula


def _factor(formula: sp.Expr, preferred: Collection[sp.Expr]) -> sp.Expr:
    """Factor, with p - 1 written 1 - p where that is in `preferred`, or saves a minus sign."""
    factored = sp.factor(formula) if _is_small(formula) else sp.factor_terms(formula)
    coefficient, product = factored.as_coeff_Mul()
    powers, factors = [factor.as_base_exp() for factor in sp.Mul.make_args(product)], []
    # The preferred bases come first, because they decide the sign that is left for the others.
    for base, exponent in sorted(powers, key=lambda power: -power[0] not in preferred):
        has_minus = base.is_Add and any(term.could_extract_minus_sign() for term in base.args)
        saves_minus = coefficient < 0 and exponent.is_odd and has_minus and base not in preferred
        if base.is_Add and exponent.is_Integer and (-base in preferred or saves_minus):
            base, coefficient = -base, coefficient * (-1) ** exponent
        factors.append(base**exponent)
    return sp.Mul(coefficient, *factors)


def _factor_if_shorter(formula: sp.Expr, preferred: Collection[sp.Expr]) -> sp.Expr:
    return min(_factor(formula, preferred), formula, key=_count_symbols)


class _ExpansionLimitError(Exception):
    """A polynomial exceeded its limit on the number of terms."""


def _compute_remainder(polynomial: PolyElement, relations: list[PolyElement]) -> PolyElement:
    """Divide as `PolyElement.rem` does, but raise if the number of terms grows."""
    ring, rest = polynomial.ring, polynomial.copy()
    remainder, leading = ring.zero, [(relation.LT, relation) for relation in relations]
    for _ in range(MAX_TERMS + 4 * len(polynomial)):
        if not rest:
            return remainder
        powers, coefficient = rest.LT
        for (lead, unit), relation in leading:
            if (quotient := ring.monomial_div(powers, lead)) is not None:
                rest = rest - relation.mul_term((quotient, coefficient / unit))
                break
        else:
            remainder[powers] = rest.pop(powers)
    raise _ExpansionLimitError


def _reduce(polynomial: PolyElement, relations: list[PolyElement]) -> PolyElement:
    """Divide by the relations, and keep the remainder with the fewest terms."""
    ring, remainder = polynomial.ring, _compute_remainder(polynomial, relations)
    simple = [relation for relation in relations if len(relation) == 2 and relation.coeff(1) == -1]
    if len(simple) == len(relations) or not 1 < len(remainder) * ring.ngens < 20_000:
        return remainder
    # A factor q = 1/x can hide the x that a longer denominator needs in order to cancel. So clear
    # such factors, divide again, and put them back.
    products = (r.LM for r in simple if sum(r.LM) == r.LM.count(1) == 2 and r.LC == 1)
    pairs = [tuple(compress(ring.gens, powers)) for powers in products]
    clear = prod(x ** remainder.degree(q) for q, x in pairs)
    restore = prod(q ** remainder.degree(q) for q, _ in pairs)
    cleared = _compute_remainder(_compute_remainder(remainder * clear, simple), relations)
    return min(remainder, _compute_remainder(cleared * restore, simple), key=len)


def _split_fractions(formula: sp.Expr) -> sp.Expr:
    """Return partial fractions, or their product form if that is no longer."""
    generators = _Generators()
    polynomial = generators.convert(formula)
    # Later symbols are defined through earlier ones, so division must remove them first.
    definitions = {symbol: value for value, symbol in reversed(generators.symbols.items())}
    ring = sp.ring(list(definitions), sp.QQ)[0]
    remainder = _reduce(ring(polynomial), list(map(ring, generators.relations.values())))

    numerators = defaultdict(list)
    for powers, coefficient in remainder.items():
        upper, lower = [sp.QQ.to_sympy(coefficient)], [sp.S.One]
        for (symbol, definition), power in compress(
            zip(definitions.items(), powers, strict=True), powers
        ):
            (lower if symbol in generators.denominators else upper).append(definition**power)
        numerators[sp.Mul(*lower)].append(sp.Mul(*upper))

    preferred = set(generators.denominators.values())
    fractions = defaultdict(list)
    for lower, terms in numerators.items():
        fractions[_factor_if_shorter(sp.Add(*terms), preferred)].append(lower)
    terms = [sp.Mul(*upper.primitive(), sp.Add(*lower)) for upper, lower in fractions.items()]
    return _factor_if_shorter(sp.Add(*terms), preferred)


def tidy(formula: sp.Expr) -> sp.Expr:
    """Return a short form of `formula`: partial fractions, or a product if that is no longer.

    A part that would expand to thousands of terms is left unchanged, so the time is bounded.

    Parameters
    ----------
    formula
        A SymPy expression, or a matrix or array of them.

    Returns
    -------
    sympy.Expr
        An equal formula; or a matrix or array of the same shape.

    Examples
    --------
    >>> import sympy as sp, paperlib as pl
    >>> p = sp.Symbol("p")
    >>> pl.tidy(1 / p + 1 / (1 - p))
    1/(p*(1 - p))
    """
    formula = sp.sympify(formula)
    is_array = isinstance(formula, sp.MatrixBase | sp.NDimArray)
    return formula.applyfunc(_tidy) if is_array else _tidy(formula)


@lru_cache(maxsize=4096)
def _tidy(formula: sp.Expr) -> sp.Expr:
    if not (formula.is_Atom or formula.has(NumericFunction)):
        with suppress(_ExpansionLimitError):
            tidied = apply_as_real(_tidy_real, formula)
            if _count_symbols(tidied) <= max(_count_symbols(formula), MAX_FACTOR_LENGTH):
                return tidied
    return formula


def _tidy_real(formula: sp.Expr) -> sp.Expr:
    formula, restore = mask_large_subexpressions(formula)
    if formula.has(TrigonometricFunction):
        formula = sp.expand_trig(formula.replace(sp.tan, lambda x: sp.sin(x) / sp.cos(x)))
        if _count_terms(formula) > MAX_TERMS:
            raise _ExpansionLimitError
    return _simplify_trig(_split_fractions(formula)).xreplace(restore)
