"""The fields of Bayes estimators: Section 3's conjugate priors, and the Bayes rule of any prior."""

from typing import overload

import sympy as sp

from paperlib._numerics.arrays import Array, ExpressionLike, PointsLike, Tensor
from paperlib._numerics.formulas.symbolic import parse_expression
from paperlib.geometry.base import ContractionWeights, Geometry
from paperlib.geometry.conjugate import create_conjugate_field
from paperlib.geometry.field_functionals import evaluate_field_functional
from paperlib.geometry.fields import ComponentsLike, Field, NaturalGradientField
from paperlib.geometry.manifold import Manifold, require_model
from paperlib.paper.contrast import parse_loss_index
from paperlib.paper.geometry import SKEWNESS_VECTOR, compute_inner_product, field


def conjugate_field(model: Manifold, m: ExpressionLike, chi: ComponentsLike) -> sp.ImmutableMatrix:
    r"""(3.1): the field :math:`m(\chi - \eta)` of the conjugate Bayes estimator.

    It has that form in the expectation coordinates :math:`\eta`.
    See :doc:`/book/05-conjugate-priors`.

    Parameters
    ----------
    model
        A full exponential family.
    m, chi
        The prior's weight, and its centre: a point of the model. Both may contain symbols.

    Returns
    -------
    A column of formulas, in the model's own chart.

    Examples
    --------
    >>> import paperlib as pl
    >>> pl.conjugate_field(pl.families.bernoulli(), m=2, chi=0.5)
    Matrix([[1 - 2*p]])
    """
    return field(model, create_conjugate_field(require_model(model), m, chi))


@overload
def conjugate_gap(
    model: Manifold, m: ExpressionLike, chi: ComponentsLike, at: None = None
) -> sp.Expr: ...
@overload
def conjugate_gap(
    model: Manifold, m: ExpressionLike, chi: ComponentsLike, at: PointsLike = ...
) -> float | Array: ...
def conjugate_gap(
    model: Manifold, m: ExpressionLike, chi: ComponentsLike, at: PointsLike | None = None
) -> sp.Expr | float | Array:
    r"""(3.2), corrected: :math:`\delta = md - \langle h, h - t/2\rangle`, for the paper's loss.

    Parameters
    ----------
    model, m, chi
        As for :func:`conjugate_field`, which gives :math:`h`.
    at
        Any points at which to evaluate.

    Returns
    -------
    A formula, or with `at` a number for each point.

    Examples
    --------
    The four examples of Section 3. Adding one half to each cell gives the gap 1 for the binomial,
    and :math:`d(d + 1)/2` for the multinomial:

    >>> import paperlib as pl
    >>> pl.conjugate_gap(pl.families.bernoulli(), m=1, chi=1 / 2)
    1
    >>> pl.conjugate_gap(pl.families.multinomial(4), m=2, chi=[1 / 4] * 3)
    6

    For the exponential and the Poisson, the gap changes sign as the mean varies:

    >>> pl.conjugate_gap(pl.families.exponential(), m=2, chi=3, at=[1, 3, 30]).round(2)
    array([-10.  ,   2.  ,  -3.04])
    >>> pl.conjugate_gap(pl.families.poisson(), m=2, chi=3, at=[1, 3, 30]).round(2)
    array([-12. ,   2. , -96.1])
    """
    h = create_conjugate_field(require_model(model), m, chi)

    def compute_gap(geometry: Geometry) -> Tensor:
        md = geometry.parse_constant(m, "m") * len(model.coords)
        return (
            md
            - compute_inner_product(geometry, h, h)
            + compute_inner_product(geometry, h, SKEWNESS_VECTOR) / 2
        )

    return evaluate_field_functional(compute_gap, model, h, at)


def bayes_field(
    model: Manifold, log_prior: ExpressionLike, alpha: ExpressionLike = -1
) -> sp.ImmutableMatrix | Field:
    r"""Return :math:`\operatorname{grad}\log(\pi/\pi_J) + \frac{1+\alpha}{4}t`.

    This is the field of the Bayes rule, which minimises the posterior mean of :math:`D_\alpha`;
    :math:`\pi_J` is Jeffreys' prior.
    Unlike a posterior mode, it does not depend on the chart. Under the paper's loss it has the
    field of :class:`PosteriorMode` for :math:`\pi/\pi_J`, so Jeffreys' prior gives back the MLE.
    See :doc:`/book/16-bayes-rules`, and :cite:t:`komaki1996` for the same field in prediction.

    Parameters
    ----------
    model, alpha
        The model, and the index of the loss.
    log_prior
        The logarithm of a density in ``model.coords``, which need not be proper.

    Returns
    -------
    A column of formulas; for a regression, which has none, a field that is known at points.

    Examples
    --------
    >>> import paperlib as pl
    >>> pl.bayes_field(pl.families.bernoulli(), log_prior=0, alpha=1)
    Matrix([[1 - 2*p]])
    """
    log_prior = require_model(model).parse_scalar(log_prior, "log_prior")
    weights = ContractionWeights(
        volume=-1, skewness=(1 + parse_loss_index(parse_expression(alpha, (), "alpha"))) / 4
    )
    return model.convert_field_to_result(NaturalGradientField(log_prior, weights))
