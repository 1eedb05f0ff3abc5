"""Contrast functions: the losses of Theorem 2, and the connections that they generate."""

from dataclasses import dataclass
from typing import overload

import numpy as np
import sympy as sp

from paperlib._numerics.arrays import Array, ExpressionLike, PointsLike, SymbolsLike, Tensor
from paperlib._numerics.formulas.symbolic import (
    as_real,
    as_tensor,
    differentiate_tensor,
    parse_expression,
    parse_symbols,
    substitute,
)
from paperlib._validation.scalars import parse_alpha
from paperlib.exceptions import InvalidArgumentError
from paperlib.geometry.base import Geometry
from paperlib.geometry.field_functionals import evaluate_field_functional
from paperlib.geometry.fields import FieldLike
from paperlib.geometry.identities import is_sum_zero
from paperlib.geometry.manifold import Manifold, require_model
from paperlib.paper.geometry import (
    compute_alpha_connection,
    compute_connection_trace,
    compute_divergence,
    create_gradient_field,
)


@dataclass(frozen=True)
class Contrast:
    r"""A loss :math:`\rho(\theta_1, \theta_2)`, given as a SymPy expression.

    Where its two arguments meet, :math:`\rho` and its gradient must vanish, and its Hessian must
    be the Fisher metric (4.1). See :doc:`/book/08-contrast-functions`.

    Parameters
    ----------
    rho
        The expression.
    estimate, truth
        The symbols of its two arguments, each in the order of the model's coordinates.

    Examples
    --------
    >>> import sympy as sp, paperlib as pl
    >>> a, b = sp.symbols("a b", positive=True)
    >>> pearson = pl.Contrast((a - b) ** 2 / (2 * b), estimate=a, truth=b)
    >>> pl.gain(pl.families.poisson(), 1, contrast=pearson)
    -1/(2*mean)
    """

    rho: sp.Expr
    estimate: SymbolsLike
    truth: SymbolsLike


@dataclass(frozen=True)
class ContrastConnections:
    r"""The connections of a contrast function; ``[..., i, j, k]`` is :math:`\Gamma_{ij,k}`.

    Attributes
    ----------
    primal
        :math:`\Gamma^{(\rho)}`, from two derivatives in the estimate and one in the truth.
    dual
        :math:`{}^*\Gamma^{(\rho)}`, from two in the truth and one in the estimate.
    tilde
        :math:`\tilde\Gamma = \Gamma^{(\rho)} + \frac12{}^*\Gamma^{(\rho)} - \frac12\Gamma^{(m)}`.
    """

    primal: sp.Array | Array
    dual: sp.Array | Array
    tilde: sp.Array | Array


def _derive_connections(
    model: Manifold, geometry: Geometry, contrast: Contrast
) -> tuple[Tensor, Tensor, Tensor]:
    if not isinstance(contrast, Contrast):
        raise InvalidArgumentError(
            f"contrast must be a Contrast(rho, estimate, truth), not {contrast!r}"
        )
    d = len(model.coords)
    first, second = (parse_symbols(s, "each argument") for s in (contrast.estimate, contrast.truth))
    if not len(first) == len(second) == d:
        raise InvalidArgumentError(
            f"contrast has the arguments {first} and {second}, but each needs one symbol for "
            f"each of {model.coords}"
        )
    both = as_real(parse_symbols(first + second, "estimate and truth together"))
    first, second = both[:d], both[d:]
    rho = parse_expression(contrast.rho, both, "rho")
    if foreign := {s.name for s in rho.free_symbols - set(both)} & {c.name for c in model.coords}:
        raise InvalidArgumentError(
            f"rho contains {foreign.pop()}, which is in neither of its arguments"
        )

    def differentiate_on_diagonal(*arguments: tuple[sp.Symbol, ...]) -> Tensor:
        derivatives = differentiate_tensor(rho, *arguments)
        formulas = as_tensor(substitute(derivatives, both, model.coords * 2))
        if sp.Tuple(*formulas.flat).has(sp.nan, sp.zoo, sp.DiracDelta):
            raise InvalidArgumentError(
                f"rho = {rho}, as written, has no third derivative where its arguments meet"
            )
        return formulas

    conditions = {
        "is not 0": [differentiate_on_diagonal()],
        "has a gradient that is not 0": [differentiate_on_diagonal(first)],
        "has a Hessian that is not the Fisher metric, as (4.1) requires,": [
            differentiate_on_diagonal(first, first),
            -model.get_symbolic_geometry().metric,
        ],
    }
    for violation, terms in conditions.items():
        if not is_sum_zero(model, np.stack(terms), geometry.points):
            raise InvalidArgumentError(f"rho {violation} where its two arguments meet")

    primal = -geometry.evaluate(
        differentiate_on_diagonal(first, first, second), "a derivative of rho"
    )
    dual = -geometry.evaluate(
        differentiate_on_diagonal(second, second, first), "a derivative of rho"
    )
    return primal, dual, primal + dual / 2 - compute_alpha_connection(geometry, -1) / 2


def contrast_connections(
    model: Manifold, contrast: Contrast, at: PointsLike | None = None
) -> ContrastConnections:
    r"""Return :math:`\Gamma^{(\rho)}`, :math:`{}^*\Gamma^{(\rho)}` and :math:`\tilde\Gamma`.

    All three are derived from :math:`\rho` itself. See :doc:`/book/08-contrast-functions`.

    Parameters
    ----------
    model, contrast, at
        The model, a :class:`Contrast`, and any points at which to evaluate.

    Returns
    -------
    ContrastConnections

    Examples
    --------
    >>> import sympy as sp, paperlib as pl
    >>> a, b = sp.symbols("a b", positive=True)
    >>> kl = pl.Contrast(a * sp.log(a / b) - a + b, estimate=a, truth=b)
    >>> pl.contrast_connections(pl.families.poisson(), kl).dual
    [[[-1/mean**2]]]
    """
    geometry = require_model(model).get_geometry(at)
    return ContrastConnections(
        *map(geometry.to_result, _derive_connections(model, geometry, contrast))
    )


def parse_loss_index(index: sp.Expr | float) -> sp.Expr | float:
    """Validate alpha: a number from -1 to 1, or in a formula a symbol."""
    if not getattr(index, "free_symbols", None):
        parse_alpha(index)
    return index


def compute_tilde_trace(
    model: Manifold, geometry: Geometry, alpha: ExpressionLike, contrast: Contrast | None
) -> Tensor:
    """Return the trace of the connection that a loss puts in (4.2)."""
    if contrast is None:
        return compute_connection_trace(
            geometry, (1 + parse_loss_index(geometry.parse_constant(alpha, "alpha"))) / 2
        )
    if alpha != -1:
        raise InvalidArgumentError(f"alpha = {alpha} and `contrast` are both given: pass only one")
    return geometry.contract(_derive_connections(model, geometry, contrast)[2])


@overload
def tilde_div(
    model: Manifold,
    h: FieldLike,
    alpha: ExpressionLike = -1,
    at: None = None,
    *,
    contrast: Contrast | None = None,
) -> sp.Expr: ...
@overload
def tilde_div(
    model: Manifold,
    h: FieldLike,
    alpha: ExpressionLike = -1,
    at: PointsLike = ...,
    *,
    contrast: Contrast | None = None,
) -> float | Array: ...
def tilde_div(
    model: Manifold,
    h: FieldLike,
    alpha: ExpressionLike = -1,
    at: PointsLike | None = None,
    *,
    contrast: Contrast | None = None,
) -> sp.Expr | float | Array:
    r"""Return the divergence (4.2), :math:`\partial_i h^i + h^i g^{jk}\tilde\Gamma_{ij,k}`.

    For the :math:`\alpha`-divergence, :math:`\tilde\Gamma` is the
    :math:`\frac{1+\alpha}{2}`-connection. See :doc:`/book/08-contrast-functions`.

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
    >>> pl.tilde_div(pl.families.poisson(), 1, alpha=1)
    -1/mean
    """
    h = require_model(model).parse_field(h)

    def compute_tilde_div(geometry: Geometry) -> Tensor:
        return compute_divergence(
            geometry, h, compute_tilde_trace(model, geometry, alpha, contrast)
        )

    return evaluate_field_functional(compute_tilde_div, model, h, at)


@overload
def tilde_laplacian(
    model: Manifold,
    u: ExpressionLike,
    alpha: ExpressionLike = -1,
    at: None = None,
    *,
    contrast: Contrast | None = None,
) -> sp.Expr: ...
@overload
def tilde_laplacian(
    model: Manifold,
    u: ExpressionLike,
    alpha: ExpressionLike = -1,
    at: PointsLike = ...,
    *,
    contrast: Contrast | None = None,
) -> float | Array: ...
def tilde_laplacian(
    model: Manifold,
    u: ExpressionLike,
    alpha: ExpressionLike = -1,
    at: PointsLike | None = None,
    *,
    contrast: Contrast | None = None,
) -> sp.Expr | float | Array:
    r"""Return :math:`\tilde\Delta u`, the divergence (4.2) of :math:`\operatorname{grad} u`.

    See :doc:`/book/08-contrast-functions`.

    Parameters
    ----------
    model, u, alpha, at, contrast
        As for :func:`prior_gap`.

    Returns
    -------
    A formula, or with `at` a number for each point.

    Examples
    --------
    >>> import paperlib as pl
    >>> model = pl.families.poisson()
    >>> pl.tilde_laplacian(model, model.coords[0], alpha=1)
    0
    """
    return tilde_div(model, create_gradient_field(model, u), alpha, at, contrast=contrast)  # type: ignore[arg-type, misc]
