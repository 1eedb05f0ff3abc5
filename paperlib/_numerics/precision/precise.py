"""SymPy expressions in arbitrary precision, for the points where floating point fails."""

from collections.abc import Callable
from functools import lru_cache, partial
from itertools import count
from threading import RLock
from typing import Any

import mpmath
import numpy as np
import sympy as sp
from sympy.printing.pycode import MpmathPrinter, PythonCodePrinter
from sympy.utilities.lambdify import implemented_function

from paperlib._numerics.arrays import Array

_FUNCTION_IDS = count()
_PRECISION_LOCK = RLock()  # mpmath has one working precision for all threads


class CallPrinter:
    """Prints each function as a call. SymPy inlines some as sums, and omits the parentheses."""

    _default_settings = PythonCodePrinter._default_settings | {"fully_qualified_modules": False}

    def _print(self, expr: Any, **options: Any) -> str:
        if isinstance(expr, sp.Function) and not expr.is_Piecewise:
            return f"{expr.func.__name__}({', '.join(map(self._print, expr.args))})"
        return super()._print(expr, **options)  # type: ignore[misc]

    def _print_ComplexInfinity(self, expr: sp.Expr) -> str:
        return self._print(sp.nan)


class _Printer(CallPrinter, MpmathPrinter):
    pass


def _evaluate_in_sympy(function: sp.FunctionClass, *arguments: Any) -> Any:
    # SymPy evaluates some functions only at integers, and is slow at large ones.
    exact = (int(a) if mpmath.isint(a) and abs(a) < 100 else a for a in arguments)
    return mpmath.mpmathify(sp.sympify(function(*exact)).evalf(mpmath.mp.dps))


# The functions that agree with SymPy's of the same name. SymPy evaluates the others, more slowly.
_IN_MPMATH = """log sin cos tan sinh cosh tanh atan sech sign floor gamma loggamma factorial beta
    binomial polygamma zeta erf erfc besselj bessely besseli besselk hyper meijerg betainc expm1"""
_MPMATH_FUNCTIONS = {name: getattr(mpmath, name) for name in _IN_MPMATH.split()} | {
    # mpmath would fill the memory with the exponent of exp(exp(exp(100))).
    "exp": lambda z: mpmath.exp(z if abs(z) < 1e15 else z * mpmath.inf),
    "betainc_regularized": partial(mpmath.betainc, regularized=True),
    "lowergamma": lambda a, z: z**a / a * mpmath.hyp1f1(a, a + 1, -z),  # gammainc fails at z < 0
    "uppergamma": mpmath.gammainc,
    "Abs": abs,
}


def rename_arguments(symbols: tuple[sp.Symbol, ...]) -> dict[sp.Symbol, sp.Symbol]:
    """Map symbols to real ones with names that shadow nothing, as gamma or pi would.

    lambdify's `dummify` would rewrite every expression once for each symbol.
    """
    return {
        s: sp.Symbol(f"_a{i}", **{"real": True} | s.assumptions0) for i, s in enumerate(symbols)
    }


def _lambdify(symbols: tuple[sp.Symbol, ...], expressions: sp.Tuple, cse: bool = False) -> Any:
    """Compile expressions into one function of mpmath numbers, which returns a list."""
    calls = expressions.atoms(sp.Function)
    in_sympy = {c.func.__name__: partial(_evaluate_in_sympy, c.func) for c in calls}
    modules = [_MPMATH_FUNCTIONS, in_sympy, "mpmath"]
    renamed = rename_arguments(symbols)
    inputs, outputs = list(renamed.values()), list(expressions.xreplace(renamed))
    return sp.lambdify(inputs, outputs, modules, _Printer(), cse=cse, docstring_limit=0)


def _wrap_derivative(derivative: sp.Derivative) -> sp.Expr:
    symbols = tuple(sp.ordered(derivative.free_symbols))
    function = _lambdify(symbols, sp.Tuple(derivative.expr))
    orders = [dict(derivative.variable_count).get(symbol, 0) for symbol in symbols]
    name = f"_mpmath{next(_FUNCTION_IDS)}"
    return implemented_function(
        name, lambda *at: mpmath.diff(lambda *x: function(*x)[0], at, orders)
    )(*symbols)


@lru_cache(maxsize=256)
def vectorize_mpmath(
    expressions: tuple[sp.Expr, ...], symbols: tuple[sp.Symbol, ...], digits: int = 80
) -> Callable[..., list[Any]]:
    """Compile to a function from arrays of floats or fractions to floats, with `digits` digits."""
    combined = sp.Tuple(*expressions)
    combined = combined.replace(lambda e: e.is_Derivative, _wrap_derivative)
    combined = combined.replace(sp.Subs, lambda e, old, new: e.subs(zip(old, new, strict=True)))
    function = _lambdify(symbols, combined, not combined.has(sp.hyper, sp.meijerg))

    @lru_cache(maxsize=4096)
    def evaluate_at(*arguments: float) -> Array:
        try:
            with _PRECISION_LOCK, mpmath.workdps(digits):
                values = np.array([complex(v) for v in function(*map(mpmath.convert, arguments))])
        except ArithmeticError, ValueError, TypeError, mpmath.libmp.NoConvergence:
            return np.full(len(expressions), np.nan)  # as NumPy does at a pole
        return np.where(np.abs(values.imag) <= 1e-15 * np.abs(values.real), values.real, np.nan)

    batched = np.vectorize(evaluate_at, signature=",".join(["()"] * len(symbols)) + "->(k)")
    return lambda *arguments: list(np.moveaxis(batched(*arguments), -1, 0))


def wrap_mpmath(expression: sp.Expr) -> sp.Expr:
    """Return a call that mpmath evaluates, for what SciPy lacks, such as dK_nu(z)/dnu."""
    symbols = tuple(sp.ordered(expression.free_symbols))
    function = vectorize_mpmath((expression,), symbols, digits=20)
    return implemented_function(f"_mpmath{next(_FUNCTION_IDS)}", lambda *a: function(*a)[0])(
        *symbols
    )
