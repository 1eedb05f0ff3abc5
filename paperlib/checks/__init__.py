"""What a notebook asserts with.

A check that passes prints one stable line. It starts with ✓ where a statement is confirmed, and
with ✗ where a printed form is refuted. It ends with the computed and the expected value; of a long
array it shows one entry. A check that fails raises an `AssertionError` with both values and the
likely cause. All the checks share three parameters.

claim
    The id of the row of the book's list of claims that the check supports, or None.
what
    A few words on what is compared.
meaning
    A sentence on what a failure may mean, in place of the usual one for that kind of check.
"""

from collections.abc import Sequence
from numbers import Real
from typing import Any, SupportsFloat

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from paperlib._numerics.arrays import Array
from paperlib._numerics.formulas.simplification import tidy
from paperlib.checks.extrapolation import Extrapolation, estimate_decay_rate, extrapolate

__all__ = [
    "Extrapolation",
    "close",
    "equal",
    "extrapolate",
    "identical",
    "less",
    "limit",
    "order",
    "refuted",
    "refuted_order",
    "simulated_limit",
]

type ValuesLike = ArrayLike | sp.Basic | sp.MatrixBase | sp.NDimArray

RATE_TOLERANCE = 0.1
STANDARD_ERRORS = 3.5
MAX_SHOWN_ENTRIES = 3

VALUE_MISMATCH = "The statement is false for these values, or only one side uses an edited value."
ASYMPTOTIC_MISMATCH = "The sample sizes are too small for these values, or the formula is wrong."
SIMULATION_MISMATCH = "The replicates are too few, the sample sizes too small, or the limit wrong."
NOT_REFUTED = "The printed form happens to be right for these values; try others."


def _report(
    claim: str | None,
    what: str,
    meaning: str,
    *,
    passed: Any,
    expected: object,
    computed: object,
    summary: str,
    mark: str = "✓",
) -> None:
    """Print `summary` if the check has passed, and otherwise raise with both values."""
    __tracebackhide__ = True
    if not passed:
        check = "a check" if claim is None else f"the check of claim '{claim}'"
        raise AssertionError(
            f"{check} failed: {what}\n  expected: {expected!s}\n  computed: {computed!s}\n"
            f"  what it may mean: {meaning}"
        )
    # With no claim there are two spaces, so that a first word and a colon cannot pass for an id.
    label = "" if claim is None else f"{claim}:"
    print(f"{mark} {label} {what} [{summary}]")


def _convert_to_arrays(*sides: Any) -> Sequence[Array]:
    """Return the sides as float arrays of one shape. Only a scalar is broadcast."""
    arrays = [np.array(s.tolist() if hasattr(s, "tolist") else s, float).squeeze() for s in sides]
    if len({array.shape for array in arrays} - {()}) > 1 or any(a.size == 0 for a in arrays):
        shapes = [array.shape for array in arrays]
        raise AssertionError(f"the sides must be nonempty and of one shape; got shapes {shapes}")
    return np.broadcast_arrays(*arrays)


def _convert_to_expressions(side: Any) -> Any:
    entries = np.array(side.tolist() if hasattr(side, "tolist") else side, dtype=object).squeeze()
    return np.vectorize(sp.sympify, otypes=[object])(entries)


def _format_numbers(values: Any, zero_threshold: float = 0, digits: int = 6) -> str:
    # Rounded twice, so that an error in the last bits cannot change how 1/512 is rounded.
    rounded = [float(f"{v:.9g}") if abs(v) > zero_threshold else 0 for v in np.ravel(values)]
    text = ", ".join(f"{float(f'{value:.{digits}g}'):g}" for value in rounded)
    return text if len(rounded) == 1 else f"({text})"


def _format_comparison(computed: Any, expected: Any, rtol: float, atol: float) -> str:
    """Show `computed` to two digits past the tolerance: later ones may differ between machines."""
    magnitude = np.max(abs(computed), initial=atol, where=np.isfinite(computed)) or 1
    digits = int(np.clip(3 - np.log10(max(rtol + atol / magnitude, 1e-6)), 2, 6))
    zero_threshold = min(atol, 1e-5)
    return (
        f"computed {_format_numbers(computed, zero_threshold, digits)}, "
        f"expected {_format_numbers(expected, zero_threshold)}"
    )


def _select_entries(priority: Array, label: str, *sides: Array) -> tuple[list[Array], str]:
    """Return short `sides` whole, or else their entry of highest `priority` and a note."""
    if priority.size <= MAX_SHOWN_ENTRIES:
        return list(sides), ""
    # Entries that tie up to rounding give the first index on every machine.
    index = np.argmax(np.isclose(priority, priority.max(), rtol=1e-6, atol=1e-9))
    return [side.ravel()[[index]] for side in sides], f"; {label} of {priority.size} entries"


def _format_rate(rate: float) -> str:
    return {0: "1", 1: "1/n"}.get(rate, f"n^{-rate:g}")  # type: ignore[call-overload]


def close(
    claim: str | None,
    what: str,
    left: ValuesLike,
    right: ValuesLike,
    rtol: float = 1e-8,
    atol: float = 0,
    *,
    meaning: str = VALUE_MISMATCH,
) -> None:
    """Assert that ``abs(left - right) <= atol + rtol * abs(right)``, entry by entry.

    Parameters
    ----------
    claim, what, meaning
        As for every check; see `paperlib.checks`.
    left, right
        The computed and the expected value: numbers, or arrays of one shape.
    rtol, atol
        The relative and the absolute tolerance.

    Examples
    --------
    >>> from paperlib import checks
    >>> checks.close("example", "a sum against its value", 0.1 + 0.2, 0.3)
    ✓ example: a sum against its value [computed 0.3, expected 0.3]
    """
    computed, expected = _convert_to_arrays(left, right)
    entries, note = _select_entries(abs(expected), "largest", computed, expected)
    _report(
        claim,
        what,
        meaning,
        passed=np.isclose(computed, expected, rtol=rtol, atol=atol).all(),
        expected=f"{expected}, with {rtol=:g} and {atol=:g}",
        computed=computed,
        summary=_format_comparison(entries[0], entries[1], rtol, atol) + note,
    )


def equal(
    claim: str | None,
    what: str,
    left: ValuesLike,
    right: ValuesLike,
    *,
    meaning: str = VALUE_MISMATCH,
) -> None:
    """Assert exact equality, for truth values, counts and signs.

    Parameters
    ----------
    claim, what, meaning
        As for every check; see `paperlib.checks`.
    left, right
        The computed and the expected value.

    Examples
    --------
    >>> from paperlib import checks
    >>> checks.equal(None, "the odd digits", sum(k % 2 for k in range(10)), 5)
    ✓  the odd digits [computed 5, expected 5]
    """
    entries, note = np.asarray(left).ravel(), ""
    is_number = (isinstance(v, Real | sp.Number) and type(v) is not bool for v in entries.tolist())
    if entries.size and all(is_number):
        numbers = entries.astype(float)
        (numbers,), note = _select_entries(abs(numbers), "largest", numbers)
        text = _format_numbers(numbers)
    else:
        text = ", ".join(map(str, entries.tolist())).replace("[", "(").replace("]", ")")
        text = text if entries.size == 1 else f"({text})"
    summary = f"computed {text}, expected {text}{note}"
    _report(
        claim,
        what,
        meaning,
        passed=np.array_equal(left, right),
        expected=right,
        computed=left,
        summary=summary if len(text) <= 36 else f"{entries.size} equal entries",
    )


def less(
    claim: str | None,
    what: str,
    smaller: ValuesLike,
    larger: ValuesLike,
    strict: bool = True,
    *,
    meaning: str = "The inequality is true only in a range, and these values are outside it.",
) -> None:
    """Assert that one number or array lies below another, entry by entry.

    Parameters
    ----------
    claim, what, meaning
        As for every check; see `paperlib.checks`.
    smaller, larger
        Numbers, or arrays of one shape.
    strict
        Whether equality fails.
    """
    smaller, larger = _convert_to_arrays(smaller, larger)
    with np.errstate(invalid="ignore"):
        sides, note = _select_entries(smaller - larger, "closest", smaller, larger)
    texts = (_format_numbers(side, 1e-12, digits=6 if np.size(side) == 1 else 4) for side in sides)
    _report(
        claim,
        what,
        meaning,
        passed=(smaller < larger if strict else smaller <= larger).all(),
        expected=f"{'less than' if strict else 'at most'} {larger}",
        computed=smaller,
        summary=(" < " if strict else " ≤ ").join(texts) + note,
    )


def identical(
    claim: str | None,
    what: str,
    left: ValuesLike,
    right: ValuesLike,
    *,
    meaning: str = "The formulas differ, or agree only under an assumption that the symbols lack.",
) -> None:
    """Assert that algebra reduces the difference of two formulas, or tensors of them, to 0.

    Parameters
    ----------
    claim, what, meaning
        As for every check; see `paperlib.checks`.
    left, right
        The computed and the expected value: SymPy expressions, or arrays of them of one shape.

    Examples
    --------
    >>> import sympy as sp
    >>> from paperlib import checks
    >>> p = sp.Symbol("p")
    >>> checks.identical("example", "two forms of g", 1 / p + 1 / (1 - p), 1 / (p - p**2))
    ✓ example: two forms of g [identically]
    """
    first, second = _convert_to_expressions(left), _convert_to_expressions(right)
    comparable = first.size and (first.shape == second.shape or second.shape == ())
    passed = comparable and all(
        (difference := tidy(entry)) == 0 or sp.simplify(difference) == 0
        for entry in np.ravel(first - second)
    )
    _report(
        claim, what, meaning, passed=passed, expected=right, computed=left, summary="identically"
    )


def refuted(
    claim: str | None,
    what: str,
    printed: ValuesLike,
    actual: ValuesLike,
    margin: float = 0.01,
    *,
    meaning: str = NOT_REFUTED,
) -> None:
    """Assert that a number that the paper gives differs from the computed one.

    Parameters
    ----------
    claim, what, meaning
        As for every check; see `paperlib.checks`.
    printed, actual
        The paper's value and the computed one: numbers, or arrays that must differ in some entry.
    margin
        The least difference, as a fraction of the larger of the two.

    Examples
    --------
    >>> from paperlib import checks
    >>> checks.refuted("example", "the printed gain", printed=0.125, actual=0.0625)
    ✗ example: the printed gain [printed 0.125, computed 0.0625]
    """
    printed, actual = _convert_to_arrays(printed, actual)
    scale = np.maximum(abs(printed), abs(actual))
    with np.errstate(invalid="ignore"):
        passed = (abs(printed - actual) >= margin * scale) & (printed != actual) & (scale > 1e-9)
    zero_threshold = 1e-7 * scale[np.isfinite(scale)].max(initial=0)
    sides, note = _select_entries(np.where(passed, scale, 0), "largest mismatch", printed, actual)
    texts = (_format_numbers(side, zero_threshold) for side in sides)
    _report(
        claim,
        what,
        meaning,
        passed=passed.any(),
        expected=f"at least {100 * margin:g}% away from the printed {printed}",
        computed=actual,
        summary="printed {}, computed {}".format(*texts) + note,
        mark="✗",
    )


def limit(
    claim: str | None,
    what: str,
    ns: ArrayLike,
    values: ValuesLike,
    expected: SupportsFloat,
    rtol: float = 1e-6,
    atol: float = 0,
    rate: float = 1,
    *,
    meaning: str = ASYMPTOTIC_MISMATCH,
) -> None:
    """Assert that exact values tend to a limit as n grows.

    Parameters
    ----------
    claim, what, meaning
        As for every check; see `paperlib.checks`.
    ns, values
        Three or more increasing sample sizes, and the value at each.
    expected
        The limit.
    rtol, atol
        The relative and the absolute tolerance for the values' extrapolation in 1/n.
    rate
        Their distance from the limit must shrink like ``n**-rate`` or faster, unless it is already
        within the tolerance.

    Examples
    --------
    >>> from paperlib import checks
    >>> ns = [100, 200, 400, 800]
    >>> checks.limit("example", "n/(n + 1)", ns, [n / (n + 1) for n in ns], 1)
    ✓ example: n/(n + 1) [limit: computed 1, expected 1; error ∝ 1/n]
    """
    ns, values, expected = np.asarray(ns, float), *_convert_to_arrays(values), float(expected)
    value, tolerance = extrapolate(ns, values).value, atol + rtol * abs(expected)
    errors = abs(values - expected)
    converged = errors[-1] <= tolerance
    observed = np.inf if converged else estimate_decay_rate(ns[-2:], errors[-2:])
    note = "" if converged else f"; error ∝ {_format_rate(round(2 * observed, 0) / 2)}"
    _report(
        claim,
        what,
        meaning,
        passed=abs(value - expected) <= tolerance and observed > rate - RATE_TOLERANCE,
        expected=f"limit {expected:.9g} to within {tolerance:.2g}, error ∝ {_format_rate(rate)}",
        computed=f"limit {value:.9g}, error ∝ n^{-observed:.2f}, extrapolated from {values!s}",
        summary=f"limit: {_format_comparison(value, expected, rtol, atol)}{note}",
    )


def simulated_limit(
    claim: str | None,
    what: str,
    ns: ArrayLike,
    values: ValuesLike,
    errors: ArrayLike,
    expected: SupportsFloat,
    resolution: float,
    degree: int = 1,
    *,
    meaning: str = SIMULATION_MISMATCH,
) -> None:
    """Assert that simulated values tend to a limit as n grows.

    Parameters
    ----------
    claim, what, meaning
        As for every check; see `paperlib.checks`.
    ns, values, errors
        Increasing sample sizes, and an independent value and its standard error at each.
    expected
        The limit, which the extrapolation must meet within 3.5 of its standard errors.
    resolution
        The most that those 3.5 standard errors may come to, so that noise cannot pass.
    degree
        The degree of the polynomial in 1/n, which must fit the values with a p-value over 0.001.
    """
    fit, expected = extrapolate(ns, values, errors, degree), float(expected)
    width = STANDARD_ERRORS * fit.error
    _report(
        claim,
        what,
        meaning,
        passed=abs(fit.value - expected) <= width <= resolution and fit.fit_p_value > 1e-3,
        expected=f"limit {expected:.6g}, standard error under {resolution / STANDARD_ERRORS:.2g}",
        computed=f"limit {fit}, extrapolated from {values!s} with p-value {fit.fit_p_value:.2g}",
        summary=f"limit: simulated {fit}, expected {_format_numbers(expected, 1e-9)}",
    )


def order(
    claim: str | None,
    what: str,
    ns: ArrayLike,
    remainders: ValuesLike,
    rate: float,
    *,
    meaning: str = ASYMPTOTIC_MISMATCH,
) -> None:
    """Assert that a remainder shrinks like ``n**-rate``, no slower and no faster.

    Parameters
    ----------
    claim, what, meaning
        As for every check; see `paperlib.checks`.
    ns, remainders
        Two or more increasing sample sizes, and the remainder at each.
    rate
        The exponent, which the slope on logarithmic axes must meet to within 0.1.

    Examples
    --------
    >>> from paperlib import checks
    >>> checks.order("example", "1/n - 1/(n + 1)", [1e2, 1e4], [1 / 10100, 1 / 100010000], 2)
    ✓ example: 1/n - 1/(n + 1) [remainder ∝ n^-2.00, expected n^-2]
    """
    observed = estimate_decay_rate(ns, *_convert_to_arrays(remainders))
    _report(
        claim,
        what,
        meaning,
        passed=abs(observed - rate) < RATE_TOLERANCE,
        expected=f"remainder ∝ {_format_rate(rate)}",
        computed=f"{remainders!s}, ∝ n^{-observed:.2f}",
        summary=f"remainder ∝ n^{-observed:z.2f}, expected n^{-rate:zg}",
    )


def refuted_order(
    claim: str | None,
    what: str,
    ns: ArrayLike,
    remainders: ValuesLike,
    needed: float,
    *,
    meaning: str = NOT_REFUTED,
) -> None:
    """Assert that a printed expansion leaves a remainder that shrinks slower than ``n**-needed``.

    Parameters
    ----------
    claim, what, meaning
        As for every check; see `paperlib.checks`.
    ns, remainders
        Two or more increasing sample sizes, and the remainder at each.
    needed
        The exponent that the expansion promises. The slope must fall short of it by 0.2 or more.
    """
    observed = estimate_decay_rate(ns, *_convert_to_arrays(remainders))
    _report(
        claim,
        what,
        meaning,
        passed=observed < needed - 2 * RATE_TOLERANCE,
        expected=f"slower than {_format_rate(needed)}",
        computed=f"{remainders!s}, ∝ n^{-observed:.2f}",
        summary=f"remainder ∝ n^{-observed:z.2f}, not n^{-needed:zg}",
        mark="✗",
    )
