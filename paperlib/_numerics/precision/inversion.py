"""Invert many small matrices, and reject those that are ill-conditioned."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import sympy as sp
from scipy.linalg import lapack

from paperlib._numerics.arrays import Array, format_point
from paperlib.exceptions import NumericalError

# Inverting loses as many digits as the largest variance inflation factor g_ii g^ii has.
SINGULAR_INFLATION = 1e12
MAX_INFLATION_EXACT = 3e7
MAX_INFLATION_NUMERIC = 3e3

identity = cache(np.eye)


def invert_gauss_jordan(matrices: Array) -> Array:
    """Invert (d, d, ...) by Gauss-Jordan along the batch; NaN where a pivot is not positive.

    LAPACK takes a batch one small matrix at a time, and stops at the first singular one.
    """
    swept = matrices.copy()
    for k in range(len(swept)):
        pivot = np.where(swept[k, k] > 0, swept[k, k], np.nan)
        row, column = swept[k] / pivot, swept[:, k].copy()
        swept -= column[:, None] * row
        swept[k], swept[:, k], swept[k, k] = row, column / pivot, -1 / pivot
    return -swept


def invert_positive_definite(matrices: Array) -> Array:
    """Invert matrices of shape (..., d, d), by LAPACK where the matrices are few or large."""
    d = matrices.shape[-1]
    if matrices.ndim == 2:
        _, inverse, failed = lapack.dposv(matrices, identity(d))
        return matrices * np.nan if failed else inverse.T
    if matrices.size > 30 * d * d and d < 12:
        inverse = invert_gauss_jordan(np.moveaxis(matrices, (-2, -1), (0, 1)))
        return np.moveaxis(inverse, (0, 1), (-2, -1))
    return np.reshape([invert_positive_definite(matrix) for matrix in matrices], matrices.shape)


@np.errstate(all="ignore")
def invert_information(
    metric: Array, points: Array, coords: Sequence[sp.Symbol], limit: float
) -> Array:
    """Invert matrices that should be positive definite."""
    inverse = invert_positive_definite(metric)
    inflation = np.einsum("...ii,...ii->...i", metric, inverse)
    _require_precision(inflation, points, coords, limit, "the Fisher information")
    return inverse


@np.errstate(all="ignore")
def invert_general(
    matrices: Array, points: Array, coords: Sequence[sp.Symbol], limit: float, name: str
) -> Array:
    """Invert any square matrices."""
    is_regular = np.isfinite(np.linalg.slogdet(matrices)[1])
    inverse = np.full(matrices.shape, np.nan)
    inverse[is_regular] = np.linalg.inv(matrices[is_regular])
    _require_precision(abs(matrices * inverse.mT).max(axis=-1), points, coords, limit, name)
    return inverse


def _require_precision(
    inflation: Array, points: Array, coords: Sequence[sp.Symbol], limit: float, name: str
) -> None:
    if (is_accurate := inflation < limit).all():
        return
    index = tuple(np.argwhere(~is_accurate)[0][:-1])
    point = format_point(coords, points[index])
    if (largest := inflation[index].max()) < SINGULAR_INFLATION:
        raise NumericalError(
            f"{name} is nearly singular at {point} (variance inflation {largest:.1e}), "
            "so 8 digits are out of reach (5 for a SciPy distribution): use less correlated "
            "coordinates"
        )
    raise NumericalError(
        f"{name} is singular or not positive definite at {point}: "
        f"the model is not regular there, or {', '.join(map(str, coords))} are not identifiable"
    )
