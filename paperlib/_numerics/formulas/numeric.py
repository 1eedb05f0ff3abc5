"""SymPy expressions as NumPy functions."""

from collections.abc import Callable
from functools import lru_cache, reduce
from typing import Any

import numpy as np
import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.printing.numpy import SciPyPrinter

from paperlib._numerics.formulas.special import NUMPY_FUNCTIONS, PARTIAL_FUNCTIONS
from paperlib._numerics.precision.overflow import stabilize
from paperlib._numerics.precision.precise import CallPrinter, rename_arguments, vectorize_mpmath


class _Printer(CallPrinter, SciPyPrinter):
    """Joins arguments two at a time, so that they broadcast: SymPy's own printer stacks them."""

    UFUNCS = {sp.And: "logical_and", sp.Or: "logical_or", sp.Max: "maximum", sp.Min: "minimum"}

    def _print_And(self, part: sp.Basic) -> str:
        function = self._module_format(f"numpy.{self.UFUNCS[part.func]}")
        return reduce(lambda a, b: f"{function}({a}, {b})", map(self._print, part.args))

    _print_Or = _print_Max = _print_Min = _print_And


@lru_cache(maxsize=512)
def vectorize(
    expressions: tuple[sp.Expr, ...], symbols: tuple[sp.Symbol, ...]
) -> Callable[..., list[Any]]:
    """Compile expressions into one function that takes an array for each symbol.

    The function returns a list with one value for each expression. Values are not broadcast
    against one another, so a constant stays a scalar. Floating-point warnings are off: the
    caller decides what a NaN or an infinity means.

    Logarithms and ratios of fast-growing functions (exponentials, powers, gamma, beta, Bessel and
    error functions) stay finite wherever their value is. mpmath evaluates the functions that are
    not in `NUMPY_FUNCTIONS`, and the arguments outside the domain of SciPy's implementation.
    """
    renamed = rename_arguments(symbols)
    originals = [sp.sympify(expression).xreplace(renamed) for expression in expressions]
    inputs, outputs = tuple(renamed.values()), sp.Tuple(*map(stabilize, originals))
    calls = outputs.atoms(AppliedUndef)
    partial_calls = [call for call in calls if call.name in PARTIAL_FUNCTIONS]
    # lambdify's own search for implemented functions would take half of its time.
    implemented = {call.name: call._imp_ for call in calls if hasattr(call, "_imp_")}
    modules = [implemented, NUMPY_FUNCTIONS, "scipy", "numpy"]
    entries = [*outputs, *sp.ordered(partial_calls)]
    function = sp.lambdify(
        inputs, entries, modules, _Printer(), use_imps=False, cse=True, docstring_limit=0
    )

    def evaluate_with_fallback(*arguments: Any) -> list[Any]:
        values = function(*arguments)
        is_outside_domain = reduce(np.logical_or, map(np.isnan, values[len(outputs) :]))
        for i, original in enumerate(originals if is_outside_domain.any() else ()):
            if (mask := is_outside_domain & np.isnan(values[i])).any():
                value, mask, *arrays = np.broadcast_arrays(values[i], mask, *arguments)
                values[i], fallback = value.copy(), vectorize_mpmath((original,), inputs, 30)
                (values[i][mask],) = fallback(*(array[mask] for array in arrays))
        return values[: len(outputs)]

    return np.errstate(all="ignore")(evaluate_with_fallback if partial_calls else function)
