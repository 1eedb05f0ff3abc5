"""Compute a batch in which some rows may have no value."""

from collections.abc import Callable

import numpy as np

from paperlib._numerics.arrays import Array, Indices, Mask
from paperlib.exceptions import PaperlibError


def compute_rows_skipping_errors(
    compute: Callable[[Indices], Array], shape: tuple[int, ...], mask: Mask | bool = True
) -> Array:
    """Return `compute(rows)` for the rows in `mask`; NaN for others, and for those that raise."""
    output, pending = np.full(shape, np.nan), [np.flatnonzero(np.broadcast_to(mask, shape[0]))]
    while pending and len(rows := pending.pop()):
        try:
            output[rows] = compute(rows)
        except PaperlibError:  # bisect, to find the rows that cause it
            pending += np.array_split(rows, 2)[::-1] if len(rows) > 1 else []
    return output
