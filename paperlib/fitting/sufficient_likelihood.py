"""The likelihood of a full exponential family, which depends on a sample only through its MLE."""

from functools import lru_cache

import numpy as np
import sympy as sp

from paperlib._numerics.arrays import Array
from paperlib._numerics.evaluation import evaluate
from paperlib._numerics.formulas.symbolic import Symbols, differentiate_tensor
from paperlib._numerics.objectives import Objective, compile_objective, sum_objectives
from paperlib.distributions.exponential_family import ExponentialFamily
from paperlib.fitting.likelihood import Likelihood
from paperlib.fitting.samples import SufficientStatisticBatch
from paperlib.geometry.charts import Chart


@lru_cache(maxsize=32)
def _build_log_likelihood(family: ExponentialFamily) -> tuple[sp.Expr, Symbols]:
    """Return the mean log-likelihood beta . eta(MLE) - psi, and the symbols of the MLE in it."""
    natural, mean, cumulant = family.geometry.dual_coordinates
    mle = tuple(sp.Dummy(real=True) for _ in family.coords)
    if family.geometry.is_flat:
        # With each logarithm's weight summed first, an empty cell leaves no large terms to cancel.
        expanded = sp.expand_mul(natural @ mle - cumulant)
        return sp.collect(expanded, list(expanded.atoms(sp.log))), mle
    # Expanding in the distance from the MLE cancels large terms, such as mu^2, symbolically.
    shifted = {coord: coord - symbol for coord, symbol in zip(family.coords, mle, strict=True)}
    expanded = sp.expand(natural @ [eta.xreplace(shifted) for eta in mean] - cumulant)
    return expanded.xreplace(dict(zip(mle, shifted.values(), strict=True))), mle


class SufficientStatisticLikelihood(Likelihood):
    family: ExponentialFamily
    samples: SufficientStatisticBatch

    def get_objective(self, chart: Chart) -> Objective:
        """Return the log-likelihoods, with their derivatives in `chart`."""
        formula, mle_symbols = _build_log_likelihood(self.family)
        mean = compile_objective(
            chart.substitute(formula), chart.coords, mle_symbols, self.samples.mle
        )
        return sum_objectives((self.samples.n, mean))

    def compute_scores(self, point: Array) -> Array:
        family, mle = self.family, self.samples.mle
        if family.geometry.is_flat:
            return (mle - point) @ family.geometry.evaluate_at(point).metric
        formula, mle_symbols = _build_log_likelihood(family)
        arguments = np.hstack([np.broadcast_to(point, mle.shape), mle])
        scores = differentiate_tensor(formula, family.coords)
        return evaluate(scores, family.coords + mle_symbols, arguments)

    def compute_log_ratios(self, points: Array, truth: Array) -> Array:
        geometry, mle, n = self.family.geometry, self.samples.mle, self.samples.n
        ends = np.vstack([truth, points])
        if geometry.is_flat and len(points) < len(truth):
            # The log-likelihood is a constant less n D(MLE, point), which compiles no formula.
            divergences = self.divergence.compute(mle[:, None], ends, mle[:, None] - ends, -1.0)
            return n * (divergences[:, :1] - divergences[:, 1:])
        # The score and the divergence keep their digits where beta . eta and psi would cancel.
        formulas, coords = geometry.dual_coordinates.natural, geometry.coords
        natural = evaluate(formulas, coords, ends)
        if geometry.is_flat:  # the metric cancels, and would cost d^2
            linear_terms = (mle - truth) @ (natural[1:] - natural[0]).T
        else:
            jacobian = evaluate(differentiate_tensor(formulas, coords), coords, truth)
            directions = np.linalg.solve(jacobian, (natural[1:] - natural[0]).T)
            linear_terms = self.compute_scores(truth) @ directions
        truths = np.broadcast_to(truth, points.shape)
        return n * (linear_terms - self.divergence.compute(truths, points, truth - points, -1.0))
