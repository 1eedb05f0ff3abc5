"""A design matrix, kept as orthonormal columns, and the sums over its rows."""

from collections.abc import Sequence
from functools import cached_property, reduce

import numpy as np
from scipy.linalg import lapack

from paperlib._numerics.arrays import Array
from paperlib._numerics.precision.inversion import identity
from paperlib._validation.data import parse_numbers
from paperlib._validation.regression import DesignInput
from paperlib.exceptions import InvalidArgumentError

# The entries of each row's tensor, of shape (samples, rows), by sorted index. Zeros are omitted.
type Entries = dict[tuple[int, ...], Array]

CACHE_SIZE = 2**16  # floats
MAX_CANCELLATION = 1e8  # in X @ beta, which then keeps 8 digits
COLLINEAR_CANCELLATION = 1e14  # only rounding separates such a column from the others


class Design:
    """X @ beta as `gamma @ basis`, where the rows of `basis` are orthonormal.

    Raw years make X'X lose six digits. In gamma they lose none, and only three on the way back.
    A point in gamma, like one in beta, ends with the `shared_count` shared coordinates.
    """

    def __init__(self, given: DesignInput, shared_count: int) -> None:
        matrix, self.offset, self.trials = given.matrix, given.offset, given.trials
        self.column_names, self.rows = given.column_names, given.rows
        self.row_count, self.column_count = matrix.shape
        self.shared_count = shared_count
        if self.row_count < self.column_count:
            raise InvalidArgumentError(
                f"X has {self.column_count} columns but only {self.row_count} rows, so the "
                "coefficients are not identifiable: give one row for each response"
            )
        # A row with no trials has no weight, and must not count towards the rank.
        if has_empty_rows := isinstance(self.trials, np.ndarray) and not self.trials.all():
            matrix = matrix * np.c_[self.trials > 0]
        triangle, inverse = self._factorize(matrix, has_empty_rows)
        self.to_gamma, self.to_beta = self._extend(triangle), self._extend(inverse)
        self.basis = inverse.T.dot(matrix.T)
        self.has_offset = isinstance(self.offset, np.ndarray) or self.offset != 0
        self.origin = self.project(0.0) if self.has_offset else 0.0
        self.is_small = self.column_count * self.basis.size <= CACHE_SIZE // 2
        step = max(256, CACHE_SIZE // self.column_count)
        self._blocks = [slice(start, start + step) for start in range(0, self.row_count, step)]

    @np.errstate(all="ignore")
    def _factorize(self, matrix: Array, has_empty_rows: bool) -> tuple[Array, Array]:
        """Return R of X = QR, and its inverse."""
        gram = matrix.T.dot(matrix)
        triangle, failed = lapack.dpotrf(gram)
        inverse = lapack.dtrtri(triangle)[0]
        if not failed and gram.diagonal().dot(inverse * inverse).max() < 1e6:
            return triangle, inverse
        # Cholesky is five times as fast, but loses twice as many digits.
        triangle = np.triu(lapack.dgeqrf(parse_numbers(matrix, "X"))[0][: self.column_count])
        scales = abs(triangle).max(axis=0)
        scaled = np.nan_to_num(triangle / scales)
        np.fill_diagonal(scaled, np.where(scaled.diagonal(), scaled.diagonal(), 1e-20))
        inverse = lapack.dtrtri(scaled)[0]
        cancellations = abs(inverse).max(axis=0)  # in what is left of a column after projection
        for j in np.flatnonzero(~(cancellations < MAX_CANCELLATION)):
            labels = list(map(repr, self.column_names or range(self.column_count)))
            others = ", ".join(
                labels[i] for i in np.flatnonzero(abs(inverse[:j, j]) > 1e-7 * cancellations[j])
            )
            where = " in the rows with `trials` above 0" if has_empty_rows else ""
            # An earlier column that nearly cancels, as a raw timestamp does, hides a later one.
            if cancellations[j] < COLLINEAR_CANCELLATION or (
                scales[j] and cancellations[:j].max() ** 2 > 1e-2 * COLLINEAR_CANCELLATION
            ):
                raise InvalidArgumentError(
                    f"X is ill-conditioned{where}: to 8 digits, column {labels[j]} equals a "
                    f"combination of the others ({others}). Centre each covariate before taking "
                    "its powers or products, or drop the column if it is redundant"
                )
            reason = f"a combination of the others ({others})" if scales[j] else "all 0"
            raise InvalidArgumentError(
                f"column {labels[j]} of X is {reason}{where}, so its coefficient is not "
                "identifiable: drop it"
            )
        return triangle, inverse / scales[:, None]

    def _extend(self, block: Array) -> Array:
        """Return the matrix that applies `block` to the coefficients, and keeps the rest."""
        matrix = identity(self.column_count + self.shared_count).copy()
        matrix[: self.column_count, : self.column_count] = block
        return matrix

    @cached_property
    def jacobians(self) -> Array:
        """[i, a, row] is the derivative of that row's a-th coordinate in the i-th of gamma."""
        p, k = self.column_count, self.shared_count
        jacobians = np.zeros((p + k, 1 + k, self.row_count))
        jacobians[:p, 0], jacobians[p:, 1:] = self.basis, np.eye(k)[..., None]
        return jacobians

    def project(self, predictors: Array | float) -> Array:
        """Return the coefficients in gamma whose predictors are nearest to `predictors`."""
        return (predictors - self.offset + np.zeros(self.row_count)).dot(self.basis.T)

    def compute_row_points(self, gamma: Array) -> Array:
        """Return each row's predictor and the shared coordinates, in shape (..., rows, m)."""
        predictors = gamma[..., : self.column_count].dot(self.basis)
        predictors = predictors + self.offset if self.has_offset else predictors
        if not self.shared_count:
            return predictors[..., None]
        points = np.empty((1 + self.shared_count, *predictors.shape))  # each coordinate contiguous
        points = points.transpose(*range(1, points.ndim), 0)
        points[..., 0], points[..., 1:] = predictors, gamma[..., None, self.column_count :]
        return points

    def compute_row_points_at(self, beta: Array) -> Array:
        return self.compute_row_points(beta @ self.to_gamma.T)

    @cached_property
    def _column_products(self) -> Array:
        """With these, the sums for a whole batch take one matrix product."""
        return (self.basis[:, None] * self.basis).reshape(-1, self.row_count)

    def compute_gram(self, weights: Array) -> Array:
        """Return the sum of w q q' over the rows q, for weights w >= 0 on the last axis."""
        if self.is_small:
            sums = weights.dot(self._column_products.T)
            return sums.reshape(*weights.shape[:-1], self.column_count, self.column_count)
        roots = np.sqrt(weights)[..., None, :]
        parts = (self.basis[:, block] * roots[..., block] for block in self._blocks)
        return reduce(np.add, (part @ part.mT for part in parts))

    def compute_quadratic_forms(self, matrices: Array) -> Array:
        """Return q' M q for each matrix M and each row q."""
        if self.is_small:
            return matrices.reshape(*matrices.shape[:-2], -1).dot(self._column_products)
        parts = (self.basis[:, block] for block in self._blocks)
        return np.concatenate([np.einsum("...in,in->...n", matrices @ q, q) for q in parts], -1)

    def sum_covectors(self, entries: Sequence[Array]) -> Array:
        """Sum the rows' covectors in gamma, given m entries of shape (..., rows)."""
        head, shared = entries[0].dot(self.basis.T), entries[1:]
        return (
            np.concatenate([head, *(x.sum(-1, keepdims=True) for x in shared)], -1)
            if shared
            else head
        )

    def sum_matrices(self, entries: Entries) -> Array:
        """Sum the rows' symmetric matrices in gamma."""
        gram, p = self.compute_gram(entries[0, 0]), self.column_count
        if not self.shared_count:
            return gram
        total = np.zeros((len(gram), p + self.shared_count, p + self.shared_count))
        total[:, :p, :p] = gram
        for (a, b), entry in entries.items():
            if a:
                total[:, p + a - 1, p + b - 1] = total[:, p + b - 1, p + a - 1] = entry.sum(axis=1)
            elif b:
                total[:, :p, p + b - 1] = total[:, p + b - 1, :p] = entry.dot(self.basis.T)
        return total

    def compute_row_covariances(self, covariances: Array) -> Entries:
        """Return the covariances of each row's coordinates, from those of gamma."""
        p = self.column_count
        entries: Entries = {(0, 0): self.compute_quadratic_forms(covariances[:, :p, :p])}
        for b in range(1, 1 + self.shared_count):
            entries[0, b] = covariances[:, p + b - 1, :p].dot(self.basis)
            entries |= {(a, b): covariances[:, p + b - 1, p + a - 1, None] for a in range(1, b + 1)}
        return entries
