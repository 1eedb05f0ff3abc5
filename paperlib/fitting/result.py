"""What a solver is given, and what it returns."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from paperlib._numerics.arrays import Array, Indices, Mask


class InitialValues(NamedTuple):
    """Points in the family's own coordinates, which all the samples of a batch share."""

    primary: Array  # (d,): where every run begins; NaN if a solver is to choose
    alternatives: Array  # (k, d): from where another maximum may be reached
    fallbacks: Array  # (k, d): for samples in which those runs fail
    known_mle: Array | None = None  # (1, d), if the search for initial values has found it

    @classmethod
    def from_points(cls, points: Array) -> InitialValues:
        """Return the first of `points`, of shape (k, d), as primary, and the rest as others."""
        primary = points[0] if len(points) else np.full(points.shape[1], np.nan)
        return cls(primary, points[1:], points[:0])


class FitStatus(IntEnum):
    CONVERGED = 0  # at an interior point
    ON_BOUNDARY = 1  # at a point of the boundary that is a distribution, such as p = 0
    LIMIT = 2  # the supremum is only approached; the point is as near it as makes no difference
    FAILED = 3  # the point is NaN


@dataclass(frozen=True, eq=False)
class FitResult:
    """One point of shape (d,) and one `FitStatus` for each sample."""

    points: Array
    status: Indices
    # (3, samples, d): the last points of the approach to a LIMIT, if the solver follows one.
    barrier_path: Array | None = None

    @classmethod
    def from_points(
        cls,
        points: Array,
        on_boundary: Mask,
        boundary_status: FitStatus | Indices = FitStatus.LIMIT,
        barrier_path: Array | None = None,
    ) -> FitResult:
        status = np.where(on_boundary, boundary_status, 0)
        status[~np.isfinite(points).all(axis=1)] = FitStatus.FAILED
        return cls(points, status, barrier_path)

    @property
    def on_boundary(self) -> Mask:
        return (self.status == FitStatus.ON_BOUNDARY) | (self.status == FitStatus.LIMIT)

    @property
    def is_attained(self) -> Mask:
        """Where the point may be reported as an estimate."""
        return self.status <= FitStatus.ON_BOUNDARY
