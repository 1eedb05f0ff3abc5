"""Decide whether a sum of formulas is zero throughout a model."""

from contextlib import suppress

import sympy as sp

from paperlib._numerics.arrays import Array, PointsLike, Tensor
from paperlib._numerics.formulas.simplification import tidy
from paperlib._numerics.formulas.symbolic import as_tensor, map_entries, substitute
from paperlib.exceptions import NumericalError
from paperlib.geometry.manifold import Manifold

MAX_TEST_POINTS = 24


def _is_nonzero_at_test_point(formula: sp.Expr) -> bool:
    """Evaluate a rational function at one exact point, which is far faster than `cancel`."""
    symbols = sp.ordered(formula.free_symbols)
    value = formula.xreplace({s: sp.Rational(i + 2, 1009 + i**2) for i, s in enumerate(symbols)})
    return bool(value.is_Rational and value != 0)


def is_sum_zero(model: Manifold, terms: Tensor, at: PointsLike | None = None) -> bool:
    """Return whether `terms` cancel along their first axis, for all values of any constants."""
    totals = [total for total in map_entries(tidy, as_tensor(terms.sum(axis=0))).flat if total != 0]
    if all(total.is_rational_function() and not total.has(sp.Float) for total in totals):
        is_nonzero = any(map(_is_nonzero_at_test_point, totals))
        return not is_nonzero and all(sp.cancel(total) == 0 for total in totals)

    constants = sorted(sp.Tuple(*terms.flat).free_symbols - set(model.coords), key=str)
    generic_values = [
        sp.Rational(-1 if c.is_negative else 1, 7) * sp.sqrt(2 + i) for i, c in enumerate(constants)
    ]
    terms = substitute(terms, constants, generic_values)
    if at is not None:
        return _is_zero_at(
            model, terms, model.space.parse_points(at).reshape(-1, len(model.coords))
        )
    results: list[bool] = []
    for point in model.space.test_points:
        # Symbols that assume too little let a test point fall where the formulas are undefined.
        with suppress(NumericalError):
            results.append(_is_zero_at(model, terms, point[None]))
        if len(results) == MAX_TEST_POINTS or not all(results):
            break
    if not results:
        raise NumericalError(f"found no point of {model} where the formulas have values: pass `at`")
    return all(results)


def _is_zero_at(model: Manifold, terms: Tensor, points: Array) -> bool:
    values = model.geometry.evaluate_at(points).evaluate(terms, "a term of the equation")
    tolerance = model.geometry.zero_rtol * abs(values).sum(axis=1)
    return bool((abs(values.sum(axis=1)) <= tolerance).all())
