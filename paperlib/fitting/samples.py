"""Batches of samples of one size. They contain data and no algorithms."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from paperlib._numerics.arrays import Array
from paperlib.exceptions import UnsupportedError

MAX_EXPANDED_OBSERVATIONS = 1e8


class SampleBatch(Protocol):
    """Samples of size `n`, whether observed, drawn or enumerated."""

    @property
    def n(self) -> int: ...

    @property
    def observations(self) -> Array:
        """Shape (samples, n, ...): what an estimator that `needs_sample` is given."""

    def __len__(self) -> int: ...


@dataclass(frozen=True, eq=False)
class RawSampleBatch:
    """One sample in each row of `values`. Each value occurs once, or as often as `counts` says."""

    values: Array
    counts: Array | None = None
    # (2, n), for one sample with censoring that its family does not describe: the ends of the
    # interval of each observation. `values` then has a finite end in place of each censored one.
    bounds: Array | None = None

    def __len__(self) -> int:
        return len(self.values)

    @property
    def n(self) -> int:
        return self.values.shape[1] if self.counts is None else int(self.counts[0].sum())

    @cached_property
    def observations(self) -> Array:
        if self.counts is None:
            return self.values
        if self.n > MAX_EXPANDED_OBSERVATIONS:
            raise UnsupportedError(
                f"`counts` sum to {self.n:.3g}; a function estimator supports at most "
                f"{MAX_EXPANDED_OBSERVATIONS:g} observations"
            )
        rows = zip(self.values, self.counts.astype(int), strict=True)
        return np.array([values.repeat(counts, axis=0) for values, counts in rows])


@dataclass(frozen=True, eq=False)
class SufficientStatisticBatch:
    """Samples from a full exponential family, reduced to their MLEs, and `raw` if it was kept."""

    mle: Array
    n: int
    raw: RawSampleBatch | None = None
    allow_interpolation: bool = False  # false for exact risks, which need every digit

    def __len__(self) -> int:
        return len(self.mle)

    @property
    def observations(self) -> Array:
        if self.raw is None:
            raise UnsupportedError(
                "`estimator` reads the observations, but only the MLEs were kept: "
                "set needs_sample = True in its class"
            )
        return self.raw.observations
