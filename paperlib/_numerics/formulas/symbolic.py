"""Tensors of SymPy expressions: parsing, differentiation and inversion."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
import sympy as sp
from sympy.core.function import AppliedUndef

from paperlib._numerics.arrays import Array, Tensor
from paperlib._numerics.formulas.numeric_function import NumericFunction, NumericFunctionGroup
from paperlib._numerics.formulas.simplification import (
    MAX_TERMS,
    apply_as_real,
    count_rational_terms,
    mask_large_subexpressions,
    tidy,
)
from paperlib._numerics.precision.inversion import (
    MAX_INFLATION_EXACT,
    MAX_INFLATION_NUMERIC,
    invert_general,
)
from paperlib.exceptions import InvalidArgumentError

MAX_EXACT_POWER = 24
Symbols = tuple[sp.Symbol, ...]
MAX_EXACT_DIGITS = 100  # digits in an exact number
_STEP_FUNCTIONS = sp.sign, sp.Heaviside, sp.KroneckerDelta
MAX_INVERSE_TERMS = 60  # in one entry of an elimination
MAX_INVERSE_COST = 50_000  # terms times variables, over all its steps


def parse_symbols(symbols: Any, name: str = "coords") -> Symbols:
    """Return one symbol, or several with distinct names, as a tuple."""
    if isinstance(symbols, set | frozenset):
        raise InvalidArgumentError(
            f"{name} must be a list or a tuple, not {symbols}: a set has no order"
        )
    parsed = tuple(symbols) if np.iterable(symbols) else (symbols,)
    if not parsed or not all(isinstance(symbol, sp.Symbol) for symbol in parsed):
        raise InvalidArgumentError(f"{name} must be one or more SymPy symbols, not {symbols!r}")
    if len({symbol.name for symbol in parsed}) < len(parsed):
        raise InvalidArgumentError(f"{name} repeats a name: {parsed}")
    return parsed


def as_real(symbols: Symbols) -> Symbols:
    """Take symbols with no assumptions as real, so that |x| has a plain derivative."""
    return tuple(s if s.is_real else sp.Symbol(s.name, real=True) for s in symbols)


def parse_expression(value: Any, symbols: Symbols, name: str) -> sp.Expr:
    """Return `value` with its symbols matched to `symbols` by name and its decimals exact."""
    try:
        expression = sp.sympify(value, locals={symbol.name: symbol for symbol in symbols})
    except sp.SympifyError:
        expression = None
    if not isinstance(expression, sp.Expr) or expression.is_Matrix:
        raise InvalidArgumentError(f"{name} must be a SymPy expression or a number, not {value!r}")
    if expression.has(sp.nan, sp.zoo):
        raise InvalidArgumentError(f"{name} is undefined: {expression}")
    # Python refuses to print very long integers, such as the factorial in loggamma(2000).
    long = (n for n in expression.atoms(sp.Rational) if max(abs(n.p), n.q) > 10**MAX_EXACT_DIGITS)
    numbers = {n: n.evalf(MAX_EXACT_DIGITS) for n in long}
    numbers |= {n: _rationalize(float(n)) for n in expression.atoms(sp.Float) if n.num == float(n)}
    # To learn a polynomial's sign SymPy finds its roots, which takes minutes for a mixture of beta
    # densities. With a float for an exponent it is no polynomial.
    powers = (power for total in expression.atoms(sp.Add) for power in total.atoms(sp.Pow))
    high = (p for p in powers if p.base.is_Add and p.exp.is_Integer and p.exp > MAX_EXACT_POWER)
    numbers |= {p: p.base.xreplace(numbers) ** sp.Float(p.exp, 30) for p in high}
    # sympy.stats writes Contains(x, Integers), and lambdify would iterate over all the integers.
    expression = expression.xreplace(numbers).replace(sp.Contains, lambda x, s: s.as_relational(x))
    return match_names(_keep_boundary_cases(expression, symbols), symbols)


def _keep_boundary_cases(expression: sp.Expr, symbols: Symbols) -> sp.Expr:
    """SymPy drops a case p = 0 once p is positive, but an MLE on the boundary needs it."""
    if not expression.has(sp.Rel, *_STEP_FUNCTIONS):
        return expression
    signed = tuple(sp.Dummy(symbol.name, **symbol.assumptions0) for symbol in symbols)
    steps = (s for s in expression.atoms(*_STEP_FUNCTIONS) if match_names(s, signed).is_number)
    cases = {s: 2 * sp.Heaviside(*s.args) - 1 if s.func is sp.sign else s for s in steps}
    expression = expression.xreplace({s: case.rewrite(sp.Piecewise) for s, case in cases.items()})
    decided = (r for r in expression.atoms(sp.Rel) if not match_names(r, signed).is_Relational)
    return expression.xreplace({r: _offset_relation(r) for r in decided})


def _offset_relation(relation: sp.Rel) -> sp.Rel:
    """Shift a relation by 1e-300, so that the signs of its symbols do not decide it."""
    tiny = sp.Float(1e-300)
    if isinstance(relation, sp.Eq | sp.Ne):
        distance = abs(relation.lhs - relation.rhs)
        return distance < tiny if isinstance(relation, sp.Eq) else distance > tiny
    return relation.gts - relation.lts > (tiny if isinstance(relation, sp.Gt | sp.Lt) else -tiny)


def _rationalize(number: float) -> sp.Number:
    """Return 0.1 as 1/10 and 1/3 as itself, so that algebra is exact; other floats stay floats."""
    candidates = sp.Rational(f"{number:.12g}"), sp.Rational(number).limit_denominator(1000)
    return next((c for c in candidates if float(c) == number), sp.Float(number, 17))


def match_names(expression: sp.Basic, symbols: Symbols) -> sp.Basic:
    by_name = {symbol.name: symbol for symbol in symbols}
    return expression.xreplace(
        {s: by_name[s.name] for s in expression.free_symbols if by_name.get(s.name, s) != s}
    )


def require_only_symbols(
    symbols: Symbols, expressions: Sequence[sp.Basic], name: str, ignore: Symbols = ()
) -> None:
    """Raise unless the expressions are functions of `symbols` and nothing else."""
    unknown = set().union(*(e.free_symbols | e.atoms(AppliedUndef) for e in expressions))
    if unknown := unknown - {*symbols, *ignore}:
        raise InvalidArgumentError(
            f"{name} contains {', '.join(sorted(map(str, unknown)))}, but the coordinates are "
            f"{symbols}: write it in those, and substitute numbers for any constants"
        )


def as_tensor(entries: Any) -> Tensor:
    return map_entries(sp.sympify, np.array(entries, dtype=object))


def map_entries(function: Callable[[sp.Expr], Any], entries: Tensor) -> Tensor:
    """Apply `function` once to each distinct entry: tensors here are mostly repeats."""
    return np.asarray(np.frompyfunc(cache(function), 1, 1)(entries), dtype=object)


@lru_cache(maxsize=16384)
def differentiate(expression: sp.Expr, symbol: sp.Symbol) -> sp.Expr:
    return apply_as_real(sp.diff, expression, symbol)


def differentiate_tensor(entries: Any, *axes: Symbols) -> Tensor:
    """Differentiate a tensor in the symbols of each of `axes`, which adds a last index for each."""
    entries = np.asarray(entries, dtype=object)
    for symbols in axes:
        entries = np.frompyfunc(differentiate, 2, 1)(entries[..., None], np.array(symbols, object))
    return entries


def substitute(entries: Any, old: Iterable[sp.Basic], new: Iterable[Any]) -> Any:
    """Replace the symbols `old` by `new` in a tensor, a sequence or a single formula."""
    mapping = dict(zip(old, new, strict=True))
    return map_entries(lambda entry: entry.xreplace(mapping), np.array(entries, object))[()]


class _Inverse(NumericFunctionGroup):
    """The entries of the inverse of a matrix of formulas, by their row and column."""

    def __init__(self, matrix: Tensor, name: str, axes: Symbols) -> None:
        self.matrix, self.name, self.inputs = matrix, name, tuple(matrix.flat)
        self.axes = axes or tuple(map(sp.Integer, range(len(matrix))))
        constants = sp.Tuple(*self.inputs).free_symbols - set(axes)
        self.coords = (*axes, *sp.ordered(constants))
        self.is_symmetric = bool((matrix == matrix.T).all())
        groups = {entry.group.identity for entry in sp.Tuple(*self.inputs).atoms(NumericFunction)}
        self.identity = sp.srepr((self.inputs, self.coords, sorted(groups)))
        self.max_inflation = MAX_INFLATION_NUMERIC if groups else MAX_INFLATION_EXACT

    @property
    def entries(self) -> Tensor:
        pairs = np.ndindex(self.matrix.shape)
        keys = (tuple(sorted(pair)) if self.is_symmetric else pair for pair in pairs)
        return as_tensor([self[key] for key in keys]).reshape(self.matrix.shape)

    def evaluate(self, keys: Sequence[Any], points: Array, inputs: Array) -> Array:
        matrices = inputs.reshape(-1, *self.matrix.shape)
        inverse = invert_general(matrices, points, self.coords, self.max_inflation, self.name)
        return inverse[:, *np.transpose(keys)]

    def differentiate(self, key: Any, index: int) -> sp.Expr:
        partials = differentiate_tensor(self.matrix, self.coords[index : index + 1])[..., 0]
        return -sp.Add(*(np.outer(self.entries[key[0]], self.entries[:, key[1]]) * partials).flat)

    def format_text(self, key: Any) -> str:
        return f"{'g' if self.is_symmetric else 'J'}_inv[{self.axes[key[0]]},{self.axes[key[1]]}]"

    def format_latex(self, key: Any) -> str:
        letter = "g" if self.is_symmetric else "(J^{-1})"
        return f"{letter}^{{{' '.join(sp.latex(self.axes[i]) for i in key)}}}"


def _invert_in_closed_form(matrix: Tensor, name: str) -> Tensor | None:
    """Eliminate among rational functions while they stay small: SymPy's `inv` may never end."""
    formulas, restore = mask_large_subexpressions(sp.Tuple(*matrix.flat))
    if formulas.has(NumericFunction) or max(map(count_rational_terms, set(formulas))) > MAX_TERMS:
        return None
    d, (field, entries) = len(matrix), sp.sfield(list(formulas), domain=sp.QQ)
    rows = np.hstack([np.fromiter(entries, object).reshape(d, d), np.eye(d, dtype=int) * field.one])
    cost = 0
    for k in range(d):
        if not (pivots := [i for i in range(k, d) if rows[i, k]]):
            raise InvalidArgumentError(
                f"{name} is singular in column {k}: the coordinates are not identifiable"
            )
        rows[[k, pivots[0]]] = rows[[pivots[0], k]]
        others = [i for i in range(d) if i != k and rows[i, k]]
        sizes = [len(entry.numer) + len(entry.denom) for entry in rows[[k, *others]].flat if entry]
        cost += field.ngens * sum(sizes)
        if cost > MAX_INVERSE_COST or max(sizes) > MAX_INVERSE_TERMS:
            return None
        rows[k] /= rows[k, k]
        rows[others] -= np.outer(rows[others, k], rows[k])
    return map_entries(lambda entry: tidy(entry.as_expr().xreplace(restore)), rows[:, d:])


def invert_symbolic(matrix: Tensor, name: str, axes: Symbols = ()) -> Tensor:
    """Invert in bounded time: in closed form if that is small, and otherwise as numeric functions.

    `axes` are the coordinates that the rows stand for, by which such entries are printed.
    """
    inverse = _invert_in_closed_form(matrix, name)
    return _Inverse(matrix, name, axes).entries if inverse is None else inverse
