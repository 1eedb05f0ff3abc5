"""The Bayes estimator under a conjugate prior."""

from dataclasses import dataclass

import numpy as np

from paperlib._numerics.arrays import Array, PointsLike
from paperlib._numerics.evaluation import evaluate
from paperlib._validation.scalars import parse_number
from paperlib.distributions.exponential_family import ExponentialFamily, MomentMatchingFamily
from paperlib.estimation.base import AffineMap, Estimator, copy_sequence
from paperlib.exceptions import InvalidArgumentError, UnsupportedError
from paperlib.fitting.mle import FittedBatch
from paperlib.geometry.conjugate import NO_CONJUGATE_PRIOR, create_conjugate_field
from paperlib.geometry.fields import Field
from paperlib.model import Model


def _require_exponential_family(model: Model) -> ExponentialFamily:
    if isinstance(model.family, ExponentialFamily):
        return model.family
    raise UnsupportedError(NO_CONJUGATE_PRIOR.format(model))


@dataclass(frozen=True)
class ConjugateBayes(Estimator):
    r"""The Bayes estimator :math:`(m\chi + n\hat\eta)/(n + m)` of equation (3.1).

    The average is taken in the expectation coordinates of an exponential family, whatever the
    model's chart. See :doc:`/book/05-conjugate-priors`.

    Parameters
    ----------
    m : float
        The weight of the prior, as a number of observations.
    chi : array_like
        The centre of the prior: a point in ``model.coords``, which may lie on the boundary.

    Examples
    --------
    Add one half to each of three cells:

    >>> import paperlib as pl
    >>> add_half = pl.ConjugateBayes(1.5, [1 / 3, 1 / 3])
    >>> 23 * pl.estimate(pl.families.multinomial(3), counts=[0, 3, 7], estimator=add_half)
    array([ 7., 15.])
    """

    m: float
    chi: PointsLike
    needs_censoring_model = True

    def __post_init__(self) -> None:
        parse_number(
            self.m, "m, the prior's weight,", "a number, at least 0", lambda x: 0 <= x < np.inf
        )
        object.__setattr__(self, "chi", copy_sequence(self.chi))

    def get_centre(self, model: Model) -> Array:
        """Return chi in the family's own coordinates."""
        chi = model.space.parse_points(self.chi, "chi", boundary=True)
        if chi.ndim > 1:
            raise InvalidArgumentError(f"chi must be one point in {model.coords}, not {self.chi!r}")
        return model.geometry.evaluate_at(chi).require_finite(
            model.chart.to_family(chi), "the distribution at chi"
        )

    def get_weight(self, n: int) -> float:
        return float(self.m) / (n + float(self.m))

    def get_field(self, model: Model) -> Field:
        return create_conjugate_field(model, self.m, self.chi)

    def get_affine_map(self, model: Model, n: int) -> AffineMap:
        return self.get_weight(n) * self.get_centre(model), self.get_weight(n)

    def compute_correction(self, model: Model, batch: FittedBatch) -> Array:
        family = _require_exponential_family(model)
        return family.compute_shrinkage_step(
            batch.mle, self.get_centre(model), self.get_weight(batch.n)
        )

    def compute_estimates(self, model: Model, batch: FittedBatch) -> Array:
        family = _require_exponential_family(model)
        if batch.fit.is_attained.all() or not isinstance(family, MomentMatchingFamily):
            return super().compute_estimates(model, batch)
        # The statistics have a mean even where no point of the model has it.
        means = family.compute_statistic(batch.samples.observations).mean(axis=1)
        centre = evaluate(
            family.geometry.dual_coordinates.mean, family.coords, self.get_centre(model)
        )
        return family.from_mean(means + self.get_weight(batch.n) * (centre - means))

    def describe_failure(self, model: Model, batch: FittedBatch, row: int) -> str:
        if not batch.fit.is_attained[row]:
            return batch.describe_mle_failure(row)
        return (
            f"chi and the MLE, {model.family.space.describe(batch.mle[row])}, have no finite "
            "average in expectation coordinates"
        )
