"""Estimators that add a multiple of 1/n to the MLE."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import sympy as sp

from paperlib._numerics.arrays import Array
from paperlib._numerics.formulas.symbolic import Symbols, require_only_symbols
from paperlib.estimation.base import AffineMap, Estimator, copy_sequence, describe_invalid_estimate
from paperlib.fitting.field_evaluation import create_field_evaluator
from paperlib.fitting.mle import FittedBatch
from paperlib.geometry.base import ContractionWeights
from paperlib.geometry.charts import mask_infeasible_steps
from paperlib.geometry.fields import Field, FieldLike, NaturalGradientField
from paperlib.model import Model


@lru_cache(maxsize=256)
def _match_affine_field(field: tuple[sp.Expr, ...], coords: Symbols) -> AffineMap | None:
    """Return (A, B) if the field is A - B * coords, for one number B."""
    slope = -sp.expand_mul(field[0]).coeff(coords[0])
    intercepts = [sp.expand_mul(entry + slope * x) for entry, x in zip(field, coords, strict=True)]
    if all(entry.is_number and entry.is_real for entry in [slope, *intercepts]):
        return np.array(intercepts, dtype=float), float(slope)
    return None


class Correction(Estimator):
    """The estimator MLE + h(MLE)/n in the model's chart, where h is its field."""

    can_overshoot = True

    def get_affine_map(self, model: Model, n: int) -> AffineMap | None:
        if not model.geometry.is_flat:
            return None
        affine_map = _match_affine_field(
            tuple(self.get_field(model).evaluate(model.get_symbolic_geometry())), model.coords
        )
        return affine_map and (affine_map[0] / n, affine_map[1] / n)

    def get_formulas(self, model: Model) -> tuple[sp.Expr, ...]:
        return self.get_field(model).formulas

    def _compute_steps(self, model: Model, batch: FittedBatch) -> Array:
        require_only_symbols(model.coords, (h := self.get_field(model)).formulas, "h")
        chart, evaluate_field = model.chart, create_field_evaluator(model.geometry, h)
        starts = chart.from_family(batch.mle)
        steps, has_start = np.full(starts.shape, np.nan), np.isfinite(starts).all(axis=1)
        steps[has_start] = evaluate_field(starts[has_start]) / batch.n
        if batch.fit.barrier_path is None:
            return steps
        is_stand_in = batch.fit.on_boundary & model.family.space.contains(batch.mle)
        if len(rows := np.flatnonzero(is_stand_in & chart.space.contains(starts + steps))):
            # The corrected distributions must converge along the path, as the fitted ones do.
            path = chart.from_family(batch.fit.barrier_path[:, rows]).reshape(3 * len(rows), -1)
            path = path + mask_infeasible_steps(chart.space, path, evaluate_field(path) / batch.n)
            ends = chart.to_family(path).reshape(3, len(rows), -1)
            is_feasible = np.isfinite(ends).all(axis=(0, 2))
            ends, divergence = ends[:, is_feasible], batch.likelihood.divergence
            early, late = divergence.compute(ends[1:], ends[:2], np.diff(ends, axis=0), 0.0)
            steps[rows[is_feasible][late > np.maximum(early / 2, 1e-4 / batch.n)]] = np.nan
        return steps

    @np.errstate(all="ignore")
    def compute_correction(self, model: Model, batch: FittedBatch) -> Array:
        start = model.chart.from_family(batch.mle)
        step = model.chart.step_to_family(start, self._compute_steps(model, batch), batch.mle)
        return np.where(
            batch.likelihood.is_valid_parameter(batch.mle + step)[:, None], step, np.nan
        )

    @np.errstate(all="ignore")
    def describe_failure(self, model: Model, batch: FittedBatch, row: int) -> str:
        mle, start = batch.mle[row], model.chart.from_family(batch.mle[row])
        if not batch.fit.is_attained.any() or np.isnan(mle).any():
            return batch.describe_mle_failure(row)
        if not np.isfinite(start).all():
            return (
                f"the MLE, {model.family.space.describe(mle)}, is on the boundary and has no "
                f"coordinates {model.coords} to correct: use Firth, ConjugateBayes or PosteriorMode"
            )
        location, end = model.space.describe(start), start + self._compute_steps(model, batch)[row]
        location += "" if batch.fit.is_attained[row] else " (on the way to the boundary)"
        if not np.isfinite(end).all():
            if batch.fit.is_attained[row]:
                return f"h has no finite value or limit at the MLE, {location}"
            reason = batch.describe_mle_failure(row)
            return f"h has no finite limit in samples such as one where {reason}"
        reason = describe_invalid_estimate(model, end)
        return f"the correction leaves the model from the MLE {location}: {reason}"


@dataclass(frozen=True)
class Corrected(Correction):
    r"""The estimator :math:`\hat\theta + h(\hat\theta)/n`, in the model's own chart.

    Where the formula for `h` is undefined at the MLE but has a limit, as :math:`p\log p` has at
    0, the limit is used. Write a case such as ``p > 0`` in ``model.coords`` or a plain Symbol:
    SymPy decides it as it is typed for a symbol that you declared positive yourself.
    See :doc:`/book/03-theorem-1`.

    Parameters
    ----------
    h : sequence
        One SymPy expression in ``model.coords`` for each coordinate, in order or by name.

    Examples
    --------
    >>> import paperlib as pl
    >>> model = pl.families.bernoulli()
    >>> (p,) = model.coords
    >>> pl.estimate(model, counts=[8, 2], estimator=pl.Corrected(1 - 2 * p)).round(4)
    array([0.26])
    """

    h: FieldLike

    def __post_init__(self) -> None:
        object.__setattr__(self, "h", copy_sequence(self.h))

    def get_field(self, model: Model) -> Field:
        return model.parse_field(self.h)


@dataclass(frozen=True)
class CoxSnell(Correction):
    r"""The MLE minus its estimated bias of order :math:`1/n`, after :cite:t:`cox1968`.

    .. math:: \hat\theta + h(\hat\theta)/n, \qquad h^i = \tfrac12 g^{jk}\Gamma^{(-1)i}_{jk}

    Bias depends on the chart, and this removes it in the model's. :class:`Firth` has the same
    field, and so the same limit gain. In the expectation coordinates of an exponential family both
    are the MLE itself. Unlike Firth's, this estimate needs the MLE to exist.

    Examples
    --------
    >>> import paperlib as pl
    >>> pl.estimate(pl.families.normal(), [1, 2, 4, 9], pl.CoxSnell()).round(3)
    array([4.  , 3.66])
    """

    needs_censoring_model = True

    def get_field(self, model: Model) -> Field:
        return NaturalGradientField(weights=ContractionWeights(bias=1))
