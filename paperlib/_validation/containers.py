"""The containers that the library accepts, and their alignment with the coordinates by label."""

import sys
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import is_dataclass
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paperlib.exceptions import InvalidArgumentError

# With pandas objects and dataclasses, these are the containers whose labels are read.
_CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "numpy.ndarray": lambda x: {field: x[field] for field in x.dtype.names or ()} or x,
    "numpy.void": lambda x: {field: x[field] for field in x.dtype.names},
    "builtins.tuple": lambda x: x._asdict() if hasattr(x, "_asdict") else x,
    "scipy.sparse.sparray": lambda x: x.toarray(),
    "scipy.sparse.spmatrix": lambda x: x.toarray(),
    "collections.abc.Mapping": dict,
    "polars.DataFrame": lambda x: x.to_dict(),
    "polars.Series": lambda x: x.struct.unnest().to_dict() if hasattr(x.dtype, "fields") else x,
    "pyarrow.Table": lambda x: {name: x[name] for name in x.column_names},
    "pyarrow.RecordBatch": lambda x: {name: x[name] for name in x.column_names},
    "pyarrow.StructArray": lambda x: dict(zip(x.type.names, x.flatten(), strict=True)),
    "pyarrow.ChunkedArray": lambda x: standardize_container(x.combine_chunks(), "an Arrow column"),
    # to_pandas would discard a coordinate that is not an index.
    "xarray.DataArray": lambda x: (
        x.to_pandas() if x.ndim < 3 and all(c in x.dims or not x[c].ndim for c in x.coords) else x
    ),
}
# Any other container with one of these attributes has labels, which NumPy would discard.
_LABEL_ATTRIBUTES = "index", "columns", "column_names", "colnames", "dims", "coords", "labels"
_ALTERNATIVES = {
    "polars.LazyFrame": "its `.collect()`",
    "xarray.DataArray": "its `.to_series()` to match by label, or `.values` to match by position",
    "statsmodels.base.wrapper.ResultsWrapper": "its `.params`, `.model.exog` or `.model.endog`",
}


def is_instance(value: object, class_name: str) -> bool:
    """Test against a class of an optional package, without importing that package."""
    module, _, name = class_name.rpartition(".")
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_pandas(value: object) -> bool:
    return is_instance(value, "pandas.Series") or is_instance(value, "pandas.DataFrame")


def standardize_container(value: Any, name: str) -> Any:
    """Return a pandas object, a dict of entries or columns, or a value that has no labels."""
    if isinstance(value, list | Number) or (type(value) is np.ndarray and not value.dtype.names):
        return value
    if is_dataclass(value) and not isinstance(value, type):
        value = {field: getattr(value, field) for field in value.__dataclass_fields__}
    value = next((f(value) for key, f in _CONVERTERS.items() if is_instance(value, key)), value)
    if isinstance(value, dict):
        return _join_columns({k: standardize_container(v, name) for k, v in value.items()}, name)
    if isinstance(value, np.ndarray | tuple) or is_pandas(value):
        return value
    advice = next((text for key, text in _ALTERNATIVES.items() if is_instance(value, key)), "")
    attributes = (getattr(value, attribute, len) for attribute in _LABEL_ATTRIBUTES)
    if advice or hasattr(value, "keys") or not all(map(callable, attributes)):
        raise InvalidArgumentError(
            f"{name} is a {type(value).__name__}, which is not an accepted container: pass "
            + (advice or "a dict or a pandas object, or a NumPy array to match by position")
        )
    return value


def _join_columns(columns: dict[Hashable, Any], name: str) -> Any:
    """Return a data frame if any column has row labels, and otherwise the dict itself."""
    if not (lengths := {len(column) for column in columns.values() if is_pandas(column)}):
        return columns
    with suppress(ValueError):
        if lengths == {len(frame := sys.modules["pandas"].DataFrame(columns))}:
            return frame
    raise InvalidArgumentError(f"the columns {list(columns)} of {name} differ in length or index")


def get_labeled_entries(value: Any, name: str) -> dict[Hashable, Any] | None:
    """Return the entries of a series or a record, or the columns of a table; None if unlabelled."""
    if is_pandas(value := standardize_container(value, name)) and not value.keys().is_unique:
        raise InvalidArgumentError(f"{name} repeats a label: {list(value.keys()[:10])}")
    return dict(value.items()) if is_pandas(value) or isinstance(value, dict) else None


def has_labeled_rows(value: Any, name: str) -> bool:
    """Say whether `value` is an unlabelled sequence that contains labelled values, at any depth."""
    if not isinstance(value, Sequence) or isinstance(value, str) or hasattr(value, "_asdict"):
        return False
    rows = [standardize_container(row, name) for row in {type(r): r for r in value}.values()]
    return any(isinstance(r, dict) or is_pandas(r) or has_labeled_rows(r, name) for r in rows)


def align_to_names(value: Any, names: Sequence[str], name: str) -> list[Any] | None:
    """Return the entries that `value` labels with `names`, in that order; None if it has no labels.

    A pandas object may instead label them with their indices, from 0. With one coordinate, a
    series is a batch, whose index labels its rows.
    """
    if is_pandas(value := standardize_container(value, name)):
        row_labels = {*map(str, value.index[: len(names) + 1])}
        if value.ndim == 1 and len(names) == 1 and names[0] not in row_labels:
            if len(value) != 1 or not isinstance(value.index[0], str):
                return None
        elif row_labels == {*names} != {*map(str, value.keys())}:
            value = value.T
    if (entries := get_labeled_entries(value, name)) is None:
        return None
    by_name = {str(label): entry for label, entry in entries.items()}
    if by_name.keys() == {*names} and len(entries) == len(names):
        return [by_name[key] for key in names]
    if is_pandas(value) and entries.keys() == {*range(len(names))}:
        return [entries[index] for index in range(len(names))]
    raise InvalidArgumentError(
        f"{name} has the labels {', '.join(list(by_name)[:10])}, but the coordinates are "
        f"{', '.join(names)}: use those names, or give plain values in that order"
    )


def parse_point_array(value: Any, names: Sequence[str], name: str) -> NDArray[np.float64]:
    """Return a point or a batch of points as floats of shape (..., d), in the order of `names`."""
    if has_labeled_rows(value, name):
        value = [parse_point_array(row, names, f"{name}[{i}]") for i, row in enumerate(value)]
    columns = align_to_names(value, names, name)
    try:
        parts = columns or [list(value) if is_instance(value, "sympy.MatrixBase") else value]
        if any(np.iscomplexobj(part) or np.ma.is_masked(part) for part in parts):
            raise TypeError
        points, *_ = arrays = np.broadcast_arrays(*(np.array(part, float) for part in parts))
    except TypeError, ValueError:
        raise InvalidArgumentError(
            f"{name} must give real numbers for {', '.join(names)}, not {value!r}"
        ) from None
    if columns:
        return np.stack(arrays, axis=-1)
    if len(names) == 1 and points.ndim <= 1 and points.shape != (1,):
        return points[..., None]
    if points.shape[-1:] != (len(names),):
        raise InvalidArgumentError(
            f"{name} has shape {points.shape}, but its last axis must have length {len(names)}, "
            f"for {', '.join(names)}"
        )
    return points
