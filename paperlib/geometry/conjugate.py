"""The field of a conjugate prior, which both the theorems and the estimator use."""

import sympy as sp

from paperlib._numerics.arrays import ExpressionLike
from paperlib._numerics.formulas.symbolic import as_tensor, substitute
from paperlib.exceptions import InvalidArgumentError, UnsupportedError
from paperlib.geometry.fields import ComponentsLike, ExpressionField, Field, NaturalGradientField
from paperlib.geometry.manifold import Manifold
from paperlib.geometry.symbolic import DualCoordinates, SymbolicGeometry

NO_CONJUGATE_PRIOR = (
    "a conjugate prior needs a full exponential family, and {} is not declared as one: "
    "use Corrected, Firth or PosteriorMode"
)


def get_dual_coordinates(model: Manifold) -> DualCoordinates:
    if isinstance(model.geometry, SymbolicGeometry) and model.geometry.dual_coordinates:
        return model.geometry.dual_coordinates
    raise UnsupportedError(NO_CONJUGATE_PRIOR.format(model))


def create_conjugate_field(model: Manifold, m: ExpressionLike, chi: ComponentsLike) -> Field:
    """(3.1): return the field that is m(chi - eta) in the expectation coordinates eta."""
    eta = as_tensor(model.coords) if model.geometry.is_flat else get_dual_coordinates(model).mean
    weight, point = model.parse_scalar(m, "m"), model.parse_field(chi, "chi").formulas
    if sp.Tuple(weight, *point).has(*model.coords) or weight.is_negative:
        raise InvalidArgumentError(
            f"m = {weight} and chi = {point} must be free of {model.coords}, and m must not be "
            "negative"
        )
    if not sp.Tuple(*point).free_symbols:
        model.space.parse_points(point, "chi", boundary=True)
    centre = substitute(eta, model.coords, point)
    if sp.Tuple(*centre).has(sp.nan, sp.zoo, sp.oo, -sp.oo):
        raise InvalidArgumentError(f"chi = {point} has no finite expectation coordinates")
    if tuple(eta) == model.coords:
        return ExpressionField(tuple((centre - eta) * weight))
    natural, _, cumulant = get_dual_coordinates(model)
    return NaturalGradientField(weight * (centre @ natural - cumulant))
