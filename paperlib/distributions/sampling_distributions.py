"""Sampling distributions of the MLE. A family declares one, and `exact_risk` averages over it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from paperlib._numerics.arrays import Array
from paperlib._numerics.integration.variables import SHIFT, IntegrationVariable
from paperlib.distributions.divergences import exprel2
from paperlib.exceptions import NumericalError

_LOG_ODDS = 72.0  # exp(-_LOG_ODDS) is under 1e-30
STANDARD_NORMAL = IntegrationVariable(-12.0, 12.0, lambda z: -z * z / 2)


class SamplingDistribution:
    """The distribution of the MLE from n observations, in the family's own coordinates."""


class CellCounts(SamplingDistribution):
    """n times the MLE is a multinomial's counts, but for cell 0, which has the rest."""


class PoissonCount(SamplingDistribution):
    """n times the MLE is a Poisson count."""


class ContinuousDistribution(SamplingDistribution, ABC):
    """The MLE is a function of independent continuous variables."""

    @abstractmethod
    def list_variables(self, n: int) -> list[IntegrationVariable]:
        """Return the variables, in the order in which `compute_mle` takes their values."""

    @abstractmethod
    def compute_mle(
        self, truth: Array, n: int, *values: Array
    ) -> tuple[Array, Array, Array | float]:
        """Return the MLE, its offset from the truth with all digits, and a factor on its weight."""


class ExponentialMean(ContinuousDistribution):
    """The MLE is the mean of exponential observations."""

    def list_variables(self, n: int) -> list[IntegrationVariable]:
        return [create_log_gamma_variable(n)]

    def compute_mle(
        self, truth: Array, n: int, *values: Array
    ) -> tuple[Array, Array, Array | float]:
        log_ratio = values[0][..., None]
        return truth * np.exp(log_ratio), truth * np.expm1(log_ratio), 1.0


class NormalMeanAndSpread(ContinuousDistribution):
    """The MLE is the mean and the standard deviation of normal observations."""

    def list_variables(self, n: int) -> list[IntegrationVariable]:
        # One observation has no variance, and more have n - 1 degrees of freedom.
        return (
            [create_log_gamma_variable((n - 1) / 2), STANDARD_NORMAL]
            if n > 1
            else [STANDARD_NORMAL]
        )

    def compute_mle(
        self, truth: Array, n: int, *values: Array
    ) -> tuple[Array, Array, Array | float]:
        log_ratio = (values[0] + np.log1p(-1 / n)) / 2 if n > 1 else np.array(-np.inf)
        mean, sd = truth[..., 0], truth[..., 1]
        shift, factor = _compute_normal_offset(mean, sd / n**0.5, values[-1])
        offset = np.stack(np.broadcast_arrays(shift, sd * np.expm1(log_ratio)), axis=-1)
        mle = truth + offset
        mle[..., 1] = sd * np.exp(log_ratio)
        return mle, offset, factor


@dataclass(frozen=True)
class NormalMeans(ContinuousDistribution):
    """The MLE is the mean of normal vectors of length d, with unit covariance."""

    d: int

    def list_variables(self, n: int) -> list[IntegrationVariable]:
        return [STANDARD_NORMAL] * self.d

    def compute_mle(
        self, truth: Array, n: int, *values: Array
    ) -> tuple[Array, Array, Array | float]:
        offset, factors = _compute_normal_offset(
            truth, n**-0.5, np.stack(np.broadcast_arrays(*values), -1)
        )
        return truth + offset, offset, factors.prod(axis=-1)


def create_log_gamma_variable(shape: float) -> IntegrationVariable:
    """Return log(G/shape) for a gamma variable G, with room for a loss that grows like 1/G."""
    right, left = _LOG_ODDS / shape, _LOG_ODDS / shape * (1 + 1 / shape)
    low, high = -(left + np.sqrt(left**2 + 8 * left)) / 2, np.log1p(np.sqrt(2 * right) + right)
    return IntegrationVariable(low, high, lambda t: -shape * t * t * exprel2(t), is_log=True)


def _compute_normal_offset(mean: Array, error: Array | float, z: Array) -> tuple[Array, Array]:
    """Return about error * z for a STANDARD_NORMAL z, and the factor that its weight needs.

    The nodes are scaled a little, so that mean + offset is exact in floating point. A mean
    many standard errors from 0 would otherwise pass its rounding to the estimator.
    """
    spacing = np.spacing(abs(mean) + 13 * error)
    spacing_count = error * STANDARD_NORMAL.high * SHIFT / spacing
    if (spacing_count < 20).any():
        raise NumericalError(
            f"at has a mean {np.max(abs(mean) / error):.1e} standard errors from 0, so floating "
            "point cannot tell the MLE from it: shift it nearer 0"
        )
    scale = np.round(spacing_count) / spacing_count
    return error * scale * z, np.exp(-(scale - 1) * (scale + 1) * z * z / 2)
