"""Estimators that solve score + g h = 0, and so may exist where the MLE does not."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import lru_cache
from numbers import Real

import numpy as np
import sympy as sp

from paperlib._numerics.arrays import Array, ExpressionLike
from paperlib._numerics.formulas.breaks import find_break_functions
from paperlib._numerics.formulas.symbolic import require_only_symbols
from paperlib.estimation.base import AffineMap, Estimator
from paperlib.estimation.score_equation import compute_root_correction, solve_adjusted_score
from paperlib.exceptions import InvalidArgumentError
from paperlib.fitting.mle import FittedBatch
from paperlib.geometry.base import ContractionWeights
from paperlib.geometry.conjugate import get_dual_coordinates
from paperlib.geometry.fields import NaturalGradientField
from paperlib.model import Model


class AdjustedScore(Estimator, ABC):
    """The root of score + g h in the model's chart, where h is its field."""

    relative_cost = 20

    @abstractmethod
    def get_field(self, model: Model) -> NaturalGradientField: ...

    def get_formulas(self, model: Model) -> tuple[sp.Expr, ...]:
        return self.get_field(model).formulas

    def _get_numeric_field(self, model: Model) -> NaturalGradientField:
        if (h := self.get_field(model)).u.free_symbols:
            require_only_symbols(model.coords, h.formulas, "log_prior")
        return h

    def compute_estimates(self, model: Model, batch: FittedBatch) -> Array:
        fit = solve_adjusted_score(batch, model.chart, self._get_numeric_field(model))
        return np.where(fit.is_attained[:, None], fit.points, np.nan)

    def compute_correction(self, model: Model, batch: FittedBatch) -> Array:
        return compute_root_correction(batch, model.chart, self._get_numeric_field(model))


def _describe_sample(batch: FittedBatch, row: int) -> str:
    if batch.likelihood.family.row_count and batch.fit.on_boundary[row]:
        return batch.describe_mle_failure(row)
    if not batch.fit.is_attained[row]:
        return f"n = {batch.n} and the likelihood has no strict maximum inside the model"
    return f"n = {batch.n} and the MLE is {batch.likelihood.family.space.describe(batch.mle[row])}"


@dataclass(frozen=True)
class Firth(AdjustedScore):
    r"""The root of :math:`\text{score} + s\,g\,h`, after :cite:t:`firth1993`.

    Here :math:`h` is the field of :class:`CoxSnell`, so the two differ by :math:`O(1/n^2)` at
    :math:`s = 1`, and both remove the bias of order :math:`1/n` in the model's chart. The root
    often exists where the MLE does not. In the natural coordinates of an exponential family it is
    the :class:`PosteriorMode` under Jeffreys' prior to the power :math:`s`; in the expectation
    coordinates it is the MLE. Where the equation is the gradient of a penalised likelihood, as in
    logistic regression, the estimate is the highest maximum that a multistart search finds.

    Parameters
    ----------
    strength : float
        The multiple :math:`s` of the adjustment. At 0 the estimate is the MLE.

    Examples
    --------
    The log-odds of a coin that has shown no success in 8 tosses:

    >>> import sympy as sp, paperlib as pl
    >>> t = sp.Symbol("t", real=True)
    >>> logit = pl.families.bernoulli().reparametrize([t], [1 / (1 + sp.exp(-t))])
    >>> pl.estimate(logit, [0] * 8, pl.Firth()).round(4)
    array([-2.8332])
    """

    strength: float = 1
    needs_censoring_model = True

    def __post_init__(self) -> None:
        if not isinstance(self.strength, Real | sp.Expr) or not self.strength - self.strength == 0:
            raise InvalidArgumentError(f"strength must be one real number, not {self.strength!r}")

    def get_field(self, model: Model) -> NaturalGradientField:
        return NaturalGradientField(weights=ContractionWeights(bias=self.strength))

    def get_affine_map(self, model: Model, n: int) -> AffineMap | None:
        return (np.zeros(len(model.coords)), 0.0) if model.geometry.is_flat else None

    def describe_failure(self, model: Model, batch: FittedBatch, row: int) -> str:
        context = _describe_sample(batch, row)
        return f"Firth's equation has no root in {model.coords} that could be found when {context}"


@lru_cache(maxsize=256)
def _match_conjugate_prior(model: Model, log_prior: sp.Expr) -> AffineMap | None:
    """Return (m chi, m) if the prior is the likelihood of m observations with mean chi."""
    (natural, _, cumulant), first = get_dual_coordinates(model), model.coords[0]
    log_prior = sp.expand_mul(sp.expand_log(log_prior, force=True))
    counts = [log_prior.coeff(sp.log(x)) for x in model.coords]
    rest = log_prior - sp.Add(*natural * counts)
    m = -rest.diff(first) / cumulant.diff(first)
    if not all(x.is_number for x in [m, *counts, rest + m * cumulant]):
        return None
    # With m = 0 the prior must be flat, or add to a count that has no upper limit.
    added = np.array(counts, dtype=float)
    is_proper = m >= 0 and model.space.contains(added / max(float(m), 1e-100), boundary=True)
    return (added, float(m)) if is_proper else None


@dataclass(frozen=True)
class PosteriorMode(AdjustedScore):
    r"""The maximiser of :math:`\sum_i \log f(x_i;\theta) + \log\pi(\theta)`.

    The prior is a density in the model's own chart, so the estimator depends on that chart. To
    order :math:`1/n` it is the correction :math:`h = \operatorname{grad}\log\pi`.
    See :doc:`/book/13-best-correction`.

    Parameters
    ----------
    log_prior : sympy.Expr
        An expression in ``model.coords``. The prior need not be proper.

    Examples
    --------
    >>> import sympy as sp, paperlib as pl
    >>> model = pl.families.bernoulli()
    >>> (p,) = model.coords
    >>> pl.estimate(model, [0] * 8, pl.PosteriorMode(sp.log(p * (1 - p)))).round(4)
    array([0.1])
    """

    log_prior: ExpressionLike

    def get_field(self, model: Model) -> NaturalGradientField:
        return NaturalGradientField(model.parse_scalar(self.log_prior, "log_prior"))

    def get_affine_map(self, model: Model, n: int) -> AffineMap | None:
        affine_map = (
            _match_conjugate_prior(model, self.get_field(model).u)
            if model.geometry.is_flat
            else None
        )
        return affine_map and (
            affine_map[0] / (n + affine_map[1]),
            affine_map[1] / (n + affine_map[1]),
        )

    def describe_failure(self, model: Model, batch: FittedBatch, row: int) -> str:
        context = _describe_sample(batch, row)
        if find_break_functions(self.get_formulas(model)):
            return (
                f"the posterior has no smooth mode when {context}, and log_prior has a kink: round "
                "it off, as sqrt(t**2 + 1e-8) does for |t|"
            )
        return f"the posterior has no mode in {model.coords} when {context}"
