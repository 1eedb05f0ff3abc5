"""Observations and sample sizes as numbers, or an error that names the invalid entry."""

from collections.abc import Iterable, Iterator, KeysView, Mapping, Sequence, Set
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paperlib._numerics.arrays import Array, Mask
from paperlib._validation.containers import (
    align_to_names,
    get_labeled_entries,
    has_labeled_rows,
    standardize_container,
)
from paperlib._validation.rows import align_batch
from paperlib._validation.scalars import parse_number
from paperlib.exceptions import InvalidArgumentError

_MIN_ROWS_TO_REJECT_AS_N = 10


def require_entries(is_valid: Mask, entries: NDArray[Any], name: str, description: str) -> None:
    """Raise "`name`[i] = value is `description`" for the first invalid entry."""
    if not is_valid.all():
        index = tuple(np.argwhere(~is_valid)[0])
        entry, invalid_count = entries[index], (~is_valid).sum()
        text = repr(str(entry)) if isinstance(entry, str) else str(entry).removesuffix(".0")
        suffix = f" ({invalid_count:,} such entries)" if invalid_count > 1 else ""
        raise InvalidArgumentError(
            f"{name}[{', '.join(map(str, index))}] = {text} is {description}{suffix}"
        )


def _convert_to_float(entry: Any) -> float:
    if isinstance(entry, str | bytes) or entry is np.ma.masked:
        return np.nan
    try:
        return np.nan if np.iscomplexobj(entry) else float(entry)
    except TypeError, ValueError, OverflowError:
        return np.nan


def parse_numbers(values: Any, name: str) -> Array:
    """Return finite floats in their given order, with at least one dimension."""
    if not isinstance(standardized := standardize_container(values, name), dict):
        values = standardized
    if isinstance(values, Mapping | Set | str | bytes | None) and not isinstance(values, KeysView):
        raise InvalidArgumentError(
            f"{name} must be a sequence of numbers, not a {type(values).__name__}"
        )
    if not hasattr(values, "__array__") and isinstance(values, Iterable):
        values = list(values)
        if any(entry is np.ma.masked for entry in values):
            values = np.array(values, dtype=object)
    try:
        entries = np.atleast_1d(np.asarray(values))
    except ValueError:
        raise InvalidArgumentError(f"{name} has rows of different lengths") from None
    if entries.size == 0:
        raise InvalidArgumentError(f"{name} is empty: an estimate needs at least one observation")
    if np.ma.isMaskedArray(values):
        require_entries(~np.atleast_1d(np.ma.getmaskarray(values)), entries, name, "masked")
    if entries.dtype.kind in "mM":
        raise InvalidArgumentError(
            f"{name} has dates or durations ({entries.dtype}): convert them to numbers in some unit"
        )
    if entries.dtype.kind in "biuf":
        numbers = entries.astype(float)
    else:
        # NumPy converts a whole list to strings if one entry is a string.
        entries = np.atleast_1d(np.asarray(values, dtype=object))
        numbers = np.vectorize(_convert_to_float, [float])(entries)
    if not abs(numbers).max() < 2**53:
        require_entries(np.isfinite(numbers), entries, name, "not a finite real number")
        _require_precision(np.atleast_1d(np.asarray(values, dtype=object)), numbers, name)
    return numbers


def _require_precision(entries: NDArray[Any], numbers: Array, name: str) -> None:
    """Reject integers whose rounding to floats is not negligible against the data's spread."""
    get_error = np.vectorize(
        lambda x: abs(int(x) - int(float(x))) if isinstance(x, Integral) else 0
    )
    spread = abs(numbers - np.median(numbers, axis=0)).mean(axis=0)
    description = "too large for floating point to keep its last digits: subtract an origin first"
    require_entries(get_error(entries).astype(float) <= 1e-9 * spread, entries, name, description)


def parse_column(values: Any, name: str) -> Array:
    numbers = parse_numbers(values, name)
    if numbers.size != max(numbers.shape):
        raise InvalidArgumentError(f"{name} has shape {numbers.shape}, but must be a single column")
    return numbers.ravel()


def parse_vectors(data: Any, names: Sequence[str]) -> Array:
    """Return observations of shape (n, d). Columns that no coordinate names keep their order."""
    labels = {*map(str, get_labeled_entries(data, "data") or ())}
    if labels & {*names} or labels == {*map(str, range(len(names)))}:
        data = np.transpose(align_to_names(data, names, "data") or data)
    elif has_labeled_rows(data := list(data) if isinstance(data, Iterator) else data, "data"):
        data = [align_to_names(row, names, f"data[{i}]") or row for i, row in enumerate(data)]
    vectors, dimension = parse_numbers(data, "data"), len(names)
    if vectors.ndim == 1 and dimension in (1, len(vectors)):
        return vectors.reshape(-1, dimension)
    if vectors.shape[1:] != (dimension,):
        raise InvalidArgumentError(
            f"data has shape {vectors.shape}, but each row must have {dimension} numbers"
        )
    return vectors


def parse_count(value: Any, name: str, least: int = 1) -> int:
    """Return 100, 100.0 or 1e8 as an integer that is at least `least`."""
    expected = f"a whole number, at least {least}"
    return int(parse_number(value, name, expected, lambda x: x >= least and x % 1 == 0))


def parse_sample_sizes(n: Any, at: Any, row_count: int | None) -> NDArray[np.object_]:
    """Return `n` as integers, aligned with `at`. In a regression of `row_count` rows, None is 1."""
    if isinstance(n, Real) and row_count and n == row_count >= _MIN_ROWS_TO_REJECT_AS_N:
        raise InvalidArgumentError(
            f"n = {n} is the number of rows of X, but in a regression n counts repeats of the "
            f"whole design: leave it out for one data set, or pass n=[{n}] for {n} repeats"
        )
    given = np.array(1 if n is None and row_count else align_batch(n, at, "n", "at"), object)
    return np.vectorize(parse_count, [object])(given, "n")
