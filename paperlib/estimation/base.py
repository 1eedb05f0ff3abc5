"""The base class of the estimators, the MLE itself, and a user's function as an estimator."""

from collections.abc import Callable
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy as sp

from paperlib._numerics.arrays import Array, PointsLike
from paperlib._validation.containers import get_labeled_entries
from paperlib.exceptions import (
    EstimationError,
    InvalidArgumentError,
    PaperlibError,
    UnsupportedError,
)
from paperlib.fitting.mle import FittedBatch
from paperlib.geometry.fields import Field
from paperlib.model import Model

type AffineMap = tuple[Array, float]
type EstimatorLike = Estimator | Callable[[Array], PointsLike] | None


class Estimator:
    """The base class of the estimators, for annotations and for subclasses.

    A subclass defines ``compute_estimates(model, batch)`` or ``compute_correction(model, batch)``.
    Both return one row for each sample of the batch, in the coordinates of the model's family. The
    correction is the estimate minus ``batch.mle``. It is best computed directly, because that
    difference loses half its digits at :math:`n = 10^8`. With ``get_field(model)``, the theorems
    apply too. An estimator that depends on how censoring arose sets ``needs_censoring_model``, and
    then refuses a ``scipy.stats.CensoredData``.

    Examples
    --------
    >>> import paperlib as pl
    >>> class Inflated(pl.Estimator):
    ...     def compute_correction(self, model, batch):
    ...         return batch.mle / batch.n
    >>> pl.estimate(pl.families.exponential(), [1, 2, 3, 6], Inflated())
    array([3.75])
    """

    needs_sample = False  # it reads `batch.samples.observations`, and not only the likelihood
    needs_censoring_model = False  # it depends on how censoring arose, which a CensoredData omits
    can_overshoot = False  # NaN then means an estimate outside the model, which a cap can score
    relative_cost = 1  # of one correction, as a multiple of the cost of a formula

    def get_field(self, model: Model) -> Field:
        """Return h, where the correction is h(MLE)/n to first order."""
        raise UnsupportedError(
            f"{self!r} has no field, so its gain has no formula: use simulate_risk"
        )

    def get_affine_map(self, model: Model, n: int) -> AffineMap | None:
        """Return (A, B) if the correction is A - B * MLE, so that cells are summed separately."""
        return None

    def get_formulas(self, model: Model) -> tuple[sp.Expr, ...]:
        """Return the user's expressions, which show where the correction may jump or peak."""
        return ()

    def compute_estimates(self, model: Model, batch: FittedBatch) -> Array:
        """Return an estimate for each sample; NaN where there is none."""
        if not (is_attained := batch.fit.is_attained).any():
            return np.full(batch.mle.shape, np.nan)
        estimates = batch.mle + self.compute_correction(model, batch)
        return np.where(is_attained[:, None], estimates, np.nan)

    def compute_correction(self, model: Model, batch: FittedBatch) -> Array:
        """Return the estimate minus the MLE for each sample; NaN where there is no estimate."""
        return self.compute_estimates(model, batch) - batch.mle

    def describe_failure(self, model: Model, batch: FittedBatch, row: int) -> str:
        """Return the reason why sample `row` has no estimate."""
        return batch.describe_mle_failure(row)


@dataclass(frozen=True)
class MaximumLikelihood(Estimator):
    """The MLE itself, which users ask for with None."""

    def get_field(self, model: Model) -> Field:
        return model.parse_field([0] * len(model.coords))

    def get_affine_map(self, model: Model, n: int) -> AffineMap:
        return np.zeros(len(model.coords)), 0.0

    def compute_correction(self, model: Model, batch: FittedBatch) -> Array:
        return 0 * batch.mle


def describe_invalid_estimate(model: Model, point: Array) -> str:
    """Return why a point in the model's chart is not one of its distributions."""
    for space, coordinates in (
        (model.space, point),
        (model.family.space, model.chart.to_family(point)),
    ):
        if not space.contains(coordinates, boundary=True):
            return space.describe_violation(coordinates, boundary=True)
    return f"{model.space.describe(point)} is not a distribution of the model"


def copy_sequence(value: Any) -> Any:
    """Copy a sequence with its labels, so that editing it later does not change an estimator."""
    if get_labeled_entries(value, "the field") is not None:
        return copy(value)
    is_sequence = np.iterable(value) and not isinstance(value, str | set | frozenset)
    return tuple(value) if is_sequence else value


@dataclass(frozen=True, repr=False)
class FunctionEstimator(Estimator):
    """A function from one sample to a point in the model's chart.

    Its estimate is NaN where it raises or returns NaN. It is infinite where the point lies outside
    the model, which a capped loss can score.
    """

    function: Callable[[Array], Any]
    needs_sample = True
    relative_cost = 100

    def __repr__(self) -> str:
        return f"the function {getattr(self.function, '__name__', repr(self.function))}"

    def _call_function(self, model: Model, sample: Array) -> Array:
        try:
            # astype copies, so that a sort in place does not affect the other estimators.
            result = self.function(sample.astype(int if model.family.is_integer_valued else float))
        except Exception as error:  # the user's code: any failure is counted, and then reported
            raise EstimationError(f"{type(error).__name__}: {error}") from error
        if type(result) not in (np.ndarray, tuple, list, float, np.float64):
            result = model.parse_components(result, "its result")
        try:
            point = np.asarray(result)
            if point.dtype.kind in "biufO":
                return point.astype(float).reshape(len(model.coords))
        except TypeError, ValueError:
            pass
        raise InvalidArgumentError(
            f"it must return a real number for each of {model.coords}, not {result!r}"
        )

    def compute_estimates(self, model: Model, batch: FittedBatch) -> Array:
        points = np.full((len(batch), len(model.coords)), np.nan)
        for row, sample in enumerate(batch.samples.observations):
            with suppress(PaperlibError):
                points[row] = self._call_function(model, sample)
        estimates = model.chart.to_family(points)
        is_valid = model.space.contains(points, boundary=True)
        is_valid &= batch.likelihood.is_valid_parameter(estimates)
        fill_values = np.where(np.isnan(points).any(axis=1), np.nan, np.inf)
        return np.where(is_valid[:, None], estimates, fill_values[:, None])

    def describe_failure(self, model: Model, batch: FittedBatch, row: int) -> str:
        sample = batch.samples.observations[row]
        text = np.array2string(sample, precision=4, threshold=8, max_line_width=200)
        try:
            point = self._call_function(model, sample)
        except PaperlibError as error:
            return f"{self!r} failed on the sample {text}: {error}"
        if np.isnan(point).any():
            reason = f"it returned NaN, as {model.space.describe(point)}"
        else:
            reason = describe_invalid_estimate(model, point)
        return f"{self!r} gave no estimate from the sample {text}: {reason}"


def parse_estimator(estimator: EstimatorLike) -> Estimator:
    """Return an `Estimator` unchanged, and convert None or a function of the sample to one."""
    if estimator is None:
        return MaximumLikelihood()
    if isinstance(estimator, Estimator):
        return estimator
    if isinstance(estimator, type) and issubclass(estimator, Estimator):
        raise InvalidArgumentError(f"estimator is a class: call it, as in {estimator.__name__}()")
    if callable(estimator) and not isinstance(estimator, sp.Basic):
        return FunctionEstimator(estimator)
    raise InvalidArgumentError(
        "estimator must be CoxSnell(), Firth(), Corrected(h), ConjugateBayes(m, chi), "
        f"PosteriorMode(log_prior) or a function of the sample, not {estimator!r}"
    )
