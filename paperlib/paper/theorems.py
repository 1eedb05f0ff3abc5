r"""The paper's results on the estimator MLE + h(MLE)/n, as n grows.

The loss is the :math:`\alpha`-divergence. The default, ``alpha=-1``, is the paper's
Kullback-Leibler loss, with the expectation under the *estimate*; ``alpha=1`` is the more familiar
direction, with the expectation under the truth. ``contrast=`` takes any other loss of Theorem 2.
"""

from typing import overload

import numpy as np
import sympy as sp

from paperlib._numerics.arrays import Array, ExpressionLike, Mask, PointsLike, Tensor
from paperlib._numerics.formulas.symbolic import as_tensor, differentiate
from paperlib.exceptions import InvalidArgumentError
from paperlib.geometry.base import Geometry
from paperlib.geometry.field_functionals import evaluate_field_functional
from paperlib.geometry.fields import Field, FieldLike
from paperlib.geometry.identities import is_sum_zero
from paperlib.geometry.manifold import Manifold, require_model
from paperlib.paper.contrast import Contrast, compute_tilde_trace
from paperlib.paper.estimands import compute_estimand_gain
from paperlib.paper.geometry import (
    SKEWNESS_VECTOR,
    compute_divergence,
    compute_inner_product,
    create_gradient_field,
    inner,
    laplacian,
)


def _compute_gap(
    model: Manifold, geometry: Geometry, h: Field, alpha: ExpressionLike, contrast: Contrast | None
) -> Tensor:
    trace = compute_tilde_trace(model, geometry, alpha, contrast)
    return -(compute_divergence(geometry, h, trace) + compute_inner_product(geometry, h, h))


@overload
def pythagorean_gap(
    model: Manifold,
    h: FieldLike,
    alpha: ExpressionLike = -1,
    at: None = None,
    *,
    contrast: Contrast | None = None,
) -> sp.Expr: ...
@overload
def pythagorean_gap(
    model: Manifold,
    h: FieldLike,
    alpha: ExpressionLike = -1,
    at: PointsLike = ...,
    *,
    contrast: Contrast | None = None,
) -> float | Array: ...
def pythagorean_gap(
    model: Manifold,
    h: FieldLike,
    alpha: ExpressionLike = -1,
    at: PointsLike | None = None,
    *,
    contrast: Contrast | None = None,
) -> sp.Expr | float | Array:
    r"""Theorems 1 and 2: :math:`\delta_h = -\{\widetilde{\operatorname{div}}\,h + \|h\|^2\}`.

    This is the limit of :math:`n^2\{R(\hat\theta) - R(\hat\theta^*) - E D(\hat\theta,
    \hat\theta^*)\}`. ``alpha=-1``, the paper's loss with the expectation under the estimate,
    gives Theorem 1. See :doc:`/book/03-theorem-1` and :doc:`/book/08-contrast-functions`.

    Parameters
    ----------
    model, h, alpha, at, contrast
        As for :func:`gain`.

    Returns
    -------
    A formula, or with `at` a number for each point.

    Examples
    --------
    >>> import paperlib as pl
    >>> model = pl.families.multinomial(6)
    >>> pl.pythagorean_gap(model, pl.skewness_vector(model) / 2)
    15
    """
    h = require_model(model).parse_field(h)
    return evaluate_field_functional(
        lambda geometry: _compute_gap(model, geometry, h, alpha, contrast), model, h, at
    )


@overload
def gain(
    model: Manifold,
    h: FieldLike,
    alpha: ExpressionLike = -1,
    at: None = None,
    *,
    contrast: Contrast | None = None,
    estimand: ExpressionLike | None = None,
) -> sp.Expr: ...
@overload
def gain(
    model: Manifold,
    h: FieldLike,
    alpha: ExpressionLike = -1,
    at: PointsLike = ...,
    *,
    contrast: Contrast | None = None,
    estimand: ExpressionLike | None = None,
) -> float | Array: ...
def gain(
    model: Manifold,
    h: FieldLike,
    alpha: ExpressionLike = -1,
    at: PointsLike | None = None,
    *,
    contrast: Contrast | None = None,
    estimand: ExpressionLike | None = None,
) -> sp.Expr | float | Array:
    r"""Return the gain :math:`\gamma_h = \lim n^2\{R(\hat\theta) - R(\hat\theta^*)\}`.

    It equals :math:`\delta_h + \frac12\|h\|^2`, and is positive where the correction beats the MLE.
    The risks are those of the loss capped at any constant, and of the loss itself if rare samples
    add little to it. See :doc:`/book/03-theorem-1`.

    Parameters
    ----------
    model
        A :class:`Model`.
    h
        One expression in ``model.coords`` for each coordinate, or an estimator that has a field.
    alpha
        ``-1`` is the paper's Kullback-Leibler loss, with the expectation under the estimate;
        ``1`` is the other direction and ``0`` the Hellinger loss.
    at
        A point or a batch. Where `h` jumps or has a kink there is no limit, and that is an error.
    contrast
        A :class:`Contrast`, for a loss other than an :math:`\alpha`-divergence.
    estimand
        A smooth expression, whose squared error is then the loss: :doc:`/book/17-squared-error`.

    Returns
    -------
    A formula, or with `at` a number for each point.

    Examples
    --------
    >>> import sympy as sp, paperlib as pl
    >>> model = pl.families.poisson()
    >>> pl.gain(model, sp.Symbol("a"))
    a*(1 - a)/(2*mean)
    >>> pl.gain(model, 0.5, at=[1, 2, 4])
    array([0.125  , 0.0625 , 0.03125])
    >>> pl.gain(model, 0.5, estimand=sp.log(model.coords[0]))
    5/(4*mean**2)
    """
    h = require_model(model).parse_field(h)
    if estimand is not None:
        if contrast:
            raise InvalidArgumentError(
                f"{estimand=}, whose loss is squared error, excludes {contrast=}"
            )
        return compute_estimand_gain(model, h, model.parse_estimand(estimand, alpha, at), at)

    def compute_gain(geometry: Geometry) -> Tensor:
        return (
            _compute_gap(model, geometry, h, alpha, contrast)
            + compute_inner_product(geometry, h, h) / 2
        )

    return evaluate_field_functional(compute_gain, model, h, at)


@overload
def prior_gap(
    model: Manifold,
    u: ExpressionLike,
    alpha: ExpressionLike = -1,
    at: None = None,
    *,
    contrast: Contrast | None = None,
) -> sp.Expr: ...
@overload
def prior_gap(
    model: Manifold,
    u: ExpressionLike,
    alpha: ExpressionLike = -1,
    at: PointsLike = ...,
    *,
    contrast: Contrast | None = None,
) -> float | Array: ...
def prior_gap(
    model: Manifold,
    u: ExpressionLike,
    alpha: ExpressionLike = -1,
    at: PointsLike | None = None,
    *,
    contrast: Contrast | None = None,
) -> sp.Expr | float | Array:
    r"""Corollary 1: the gap of :math:`h = \operatorname{grad} u` is :math:`-e^{-u}\Delta e^u`.

    This `h` belongs to the maximiser of the likelihood times :math:`e^u`. Under another loss,
    :math:`\tilde\Delta` replaces :math:`\Delta`. See :doc:`/book/03-theorem-1`.

    Parameters
    ----------
    u
        An expression in ``model.coords``.
    model, alpha, at, contrast
        As for :func:`gain`.

    Returns
    -------
    A formula, or with `at` a number for each point.

    Examples
    --------
    >>> import sympy as sp, paperlib as pl
    >>> model = pl.families.bernoulli()
    >>> (p,) = model.coords
    >>> pl.prior_gap(model, sp.log(p * (1 - p)) / 2)
    1
    """
    # The same quantity, without the exponentials that would overflow.
    return pythagorean_gap(model, create_gradient_field(model, u), alpha, at, contrast=contrast)  # type: ignore[arg-type, misc]


def is_pythagorean(
    model: Manifold,
    u: ExpressionLike,
    alpha: ExpressionLike = -1,
    at: PointsLike | None = None,
    *,
    contrast: Contrast | None = None,
) -> bool:
    r"""Corollary 2: return whether :math:`\tilde\Delta e^u = 0`, so that the gap vanishes.

    See :doc:`/book/08-contrast-functions`.

    Parameters
    ----------
    model, u, alpha, contrast
        As for :func:`prior_gap`.
    at
        Where to test the equation if algebra cannot; by default, fixed points of the model.

    Returns
    -------
    bool

    Examples
    --------
    >>> import sympy as sp, paperlib as pl
    >>> model = pl.families.poisson()
    >>> u = sp.log(model.coords[0]) / 2
    >>> pl.is_pythagorean(model, u), pl.is_pythagorean(model, u, alpha=0)
    (True, False)
    """
    h, geometry = create_gradient_field(model, u), model.get_geometry()
    values, trace = h.evaluate(geometry), compute_tilde_trace(model, geometry, alpha, contrast)
    derivatives = map(differentiate, values, model.coords, strict=True)
    terms = [*derivatives, *(values * trace), compute_inner_product(geometry, h, h)]
    return is_sum_zero(model, as_tensor(terms), at)


@overload
def skewness_alignment(model: Manifold, u: ExpressionLike, at: None = None) -> sp.Expr: ...
@overload
def skewness_alignment(
    model: Manifold, u: ExpressionLike, at: PointsLike = ...
) -> float | Array: ...
def skewness_alignment(
    model: Manifold, u: ExpressionLike, at: PointsLike | None = None
) -> sp.Expr | float | Array:
    r"""Return :math:`\langle\operatorname{grad} u, t\rangle`, the term that (4.3) adds.

    See :doc:`/book/09-alpha-divergences`.

    Parameters
    ----------
    model, u, at
        As for :func:`prior_gap`.

    Returns
    -------
    A formula, or with `at` a number for each point.

    Examples
    --------
    >>> import sympy as sp, paperlib as pl
    >>> model = pl.families.poisson()
    >>> pl.skewness_alignment(model, sp.log(model.coords[0]))
    1/mean
    """
    return inner(model, create_gradient_field(model, u), SKEWNESS_VECTOR, at)


def improves_for_every_alpha(
    model: Manifold, u: ExpressionLike, at: PointsLike
) -> Mask | np.bool_ | bool:
    r"""Corollary 3: return for each point whether its two conditions hold.

    They are :math:`\Delta e^u \le 0` and :math:`\langle\operatorname{grad} u, t\rangle \ge 0`.
    Where they hold, the gain of :math:`\operatorname{grad} u` is at least
    :math:`\frac12\|\operatorname{grad} u\|^2` for every :math:`\alpha` in [-1, 1]. They are
    sufficient, not necessary. See :doc:`/book/09-alpha-divergences`.

    Parameters
    ----------
    model, u, at
        As for :func:`prior_gap`, but `at` is required.

    Returns
    -------
    A truth value for each point.

    Examples
    --------
    >>> import sympy as sp, paperlib as pl
    >>> model = pl.families.bernoulli()
    >>> u = sp.log(sp.asin(sp.sqrt(model.coords[0])))
    >>> pl.improves_for_every_alpha(model, u, at=[0.2, 0.8])
    array([ True, False])
    """
    # Either condition may hold with equality, which rounding must not turn into a failure.
    rounding = 1e-8 * (
        inner(model, create_gradient_field(model, u), at=at) + np.abs(laplacian(model, u, at))
    )
    superharmonic = prior_gap(model, u, at=at) >= -rounding
    return superharmonic & (skewness_alignment(model, u, at) >= -rounding)
