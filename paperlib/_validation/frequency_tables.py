"""The values and the counts of a frequency table, paired by position or by label."""

from collections import Counter
from collections.abc import Hashable
from contextlib import suppress
from typing import Any

import numpy as np

from paperlib._numerics.arrays import Array
from paperlib._validation.containers import (
    get_labeled_entries,
    is_instance,
    is_pandas,
    standardize_container,
)
from paperlib._validation.data import parse_column, parse_numbers, require_entries
from paperlib._validation.rows import align_rows
from paperlib.exceptions import InvalidArgumentError

_COUNT_COLUMNS = {"count", "counts"}  # in value_counts() of pandas, polars and Arrow


def _parse_label(label: Any) -> float:
    """Return the number that a label names: "1", True and (1,) all name 1."""
    label = label[0] if isinstance(label, tuple) and len(label) == 1 else label
    with suppress(TypeError, ValueError):
        if np.isfinite(float(label)):
            return float(label)
    raise InvalidArgumentError(
        f"counts has labels such as {label!r}, which name no value or cell: label the counts "
        "with numbers, or pass a plain list in order"
    )


def _split_counts(counts: Any) -> tuple[Any, list[Hashable] | None, bool]:
    """Return the column of counts, its labels, and whether the container declares them values."""
    if (entries := get_labeled_entries(counts, "counts")) is None:
        return counts, None, False
    if not all(map(np.iterable, entries.values())):
        column = standardize_container(counts, "counts")
        column = column if is_pandas(column) else list(entries.values())
        return column, list(entries), isinstance(counts, Counter)
    count_columns = list(entries.keys() & _COUNT_COLUMNS)
    if len(entries) == 2 and len(count_columns) == 1:
        return np.asarray(entries.pop(count_columns[0])), np.ravel(*entries.values()).tolist(), True
    if len(entries) == 1 and (count_columns or len(*entries.values()) > 1):
        return _split_counts(*entries.values())
    raise InvalidArgumentError(
        f"counts is a table with the columns {list(entries)[:10]}: pass the column of values as "
        "data and the column of counts as counts, or a dict from each value to its count"
    )


def parse_frequency_table(
    data: Any, counts: Any, cell_count: int | None = None
) -> tuple[Any, Array | None]:
    """Return the values and their counts, or `data` and None if there are no counts.

    With no data, the values are the labels of `counts`, or else the cells of a multinomial.
    """
    if counts is None:
        return data, None
    column, labels, are_labels_values = _split_counts(counts)
    if labels is not None and data is not None:
        data, column = _pair_labeled_counts(data, column, labels, are_labels_values)
    elif labels is not None:
        data = list(map(_parse_label, labels))
    frequencies = parse_column(column, "counts")
    require_entries(frequencies >= 0, frequencies, "counts", "negative")
    require_entries(frequencies % 1 == 0, frequencies, "counts", "not a whole number")
    if not frequencies.any():
        raise InvalidArgumentError("counts are all 0: an estimate needs at least one observation")
    if data is None and len(frequencies) != cell_count:
        raise InvalidArgumentError(
            f"counts needs {cell_count} entries, from cell 0 on, but has {len(frequencies)}"
            if cell_count
            else "counts needs the values that were counted, as data or as its labels; data is None"
        )
    return np.arange(len(frequencies)) if data is None else data, frequencies


def _pair_labeled_counts(
    data: Any, column: Any, labels: list[Hashable], are_labels_values: bool
) -> tuple[Any, Any]:
    """Pair the values with their counts, unless the labels could be either rows or values."""
    table, index = standardize_container(data, "data"), getattr(column, "index", None)
    if is_pandas(table) and is_pandas(column):
        if table.index.identical(index) or {*labels} != {*np.ravel(table)}:
            return data, align_rows(column, table.index, "counts", "data")
    elif labels == [*range(len(labels))] and is_instance(index, "pandas.RangeIndex"):
        return data, column  # the default index, which labels nothing
    values = parse_numbers(data, "data").ravel().tolist()
    is_unambiguous = are_labels_values or (labels == values and not is_pandas(table))
    if is_unambiguous and {*(labeled_values := list(map(_parse_label, labels)))} <= {*values}:
        return labeled_values, column
    raise InvalidArgumentError(
        f"counts has the labels {labels[:10]}, and data has the values {values[:10]}. If those "
        "labels are the values that were counted, leave out data. If they are row labels, pass "
        "counts as a plain list or array in the order of data"
    )
