"""Poles and narrow peaks of a user's formulas, which quadrature nodes and replicates can miss."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import sympy as sp

from paperlib._numerics.arrays import Array
from paperlib._numerics.evaluation import evaluate
from paperlib._numerics.formulas.symbolic import as_tensor
from paperlib.estimation.base import Estimator
from paperlib.estimation.corrections import Correction
from paperlib.exceptions import UndefinedRiskError
from paperlib.model import Model
from paperlib.risks.outcomes import CAP_ADVICE, LossFunction

SEARCH_RADIUS = 12  # standard errors; beyond them a normal tail has probability under 1e-30
MAX_SEARCH_DIMENSION = 64  # of a correction; the search's cost is quadratic in it
MAX_SMOOTH_EXPONENT = 20  # a higher power can have a peak between two nodes


def find_peak_functions(formulas: Sequence[sp.Expr]) -> list[sp.Expr]:
    """Return expressions such that one has a steep minimum wherever a formula has a narrow peak.

    Such a peak is where a denominator is least, or where a function's argument passes 0 quickly.

    >>> x = sp.Symbol("x", real=True)
    >>> find_peak_functions([x**2 + sp.tanh(9 * x)])
    [81*x**2 + 1]
    """
    functions = set()
    for term in sp.Tuple(*formulas).atoms(sp.Function, sp.Pow):
        if isinstance(term, sp.Pow) and term.exp.is_number and abs(term.exp) <= MAX_SMOOTH_EXPONENT:
            if term.exp < 0 and not (term.base.is_Symbol and term.base.is_nonzero):
                functions.add(term.base)
        elif isinstance(term, sp.Pow):
            functions.add(1 + (term.exp * sp.log(term.base**2)) ** 2)
        elif not isinstance(term, sp.Piecewise | sp.hyper | sp.meijerg):
            functions.update(1 + argument**2 for argument in term.args)
    return [function for function in sp.ordered(functions) if function.free_symbols]


def require_no_poles(
    model: Model, estimators: Sequence[Estimator | None], loss: LossFunction, truths: Array, n: int
) -> None:
    """Raise if the MLE can reach a pole of the estimand, or of a correction to a continuous MLE."""
    if loss.is_bounded:
        return
    named: list[tuple[str, Sequence[sp.Expr]]] = []
    if loss.estimand:
        named += [(f"estimand = {loss.estimand.expression}", [loss.estimand.expression])]
    if len(model.coords) <= MAX_SEARCH_DIMENSION and not model.family.is_integer_valued:
        named += [("h", x.get_formulas(model)) for x in estimators if isinstance(x, Correction)]
    named = [(name, formulas) for name, formulas in named if find_peak_functions(formulas)]
    for (name, formulas), truth in product(named, truths):
        if len(poles := _find_poles(model, formulas, model.chart.from_family(truth), n)):
            raise UndefinedRiskError(
                f"at n = {n} the risk is infinite or undefined, because {name} has a pole at "
                f"{model.space.describe(poles[0].round(6) + 0.0)}: {CAP_ADVICE}"
            )


@np.errstate(all="ignore")
def _find_poles(model: Model, formulas: Sequence[sp.Expr], point: Array, n: int) -> Array:
    """Return poles on the lines from `point` along which one coordinate's MLE moves."""
    indices = [i for i, coord in enumerate(model.coords) if sp.Tuple(*formulas).has(coord)]
    covariance = model.geometry.evaluate_at(point).inverse_metric[indices] / n
    errors = covariance / np.sqrt(covariance[range(len(indices)), indices])[:, None]
    # The lines miss the truth, and so an isolated pole such as James and Stein's, which may be
    # integrable. They still cross a pole along a surface.
    point = point + 0.01 * np.cos(indices) @ errors
    grid, lines = np.linspace(-1, 1, 201), np.arange(len(indices))
    centers, radius, baselines = np.zeros(len(indices)), float(SEARCH_RADIUS), []
    # Along each line, refine the grid around the highest local maximum of the absolute value.
    for _ in range(5):
        positions = centers[:, None] + radius * grid
        points = point + positions[..., None] * errors[:, None]
        values = abs(evaluate(as_tensor(formulas), model.coords, points)).sum(axis=-1)
        values = np.where(model.space.contains(points), values, np.nan)
        neighbors = np.maximum(values[:, 2:], values[:, :-2])
        best = np.where(values[:, 1:-1] >= neighbors, values[:, 1:-1], 0).argmax(axis=1)
        baselines.append(neighbors[lines, best])
        centers, radius = positions[lines, best + 1], radius / 50
    # Each grid is 50 times finer than the last, so a pole of order 1/2 grows 7 times on it.
    is_pole = values[lines, best + 1] > np.maximum(5**2 * baselines[2], 5 * baselines[3])
    return points[lines, best + 1][is_pole]
