"""Links: how the linear predictor sets the first coordinate of a response's distribution."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import sympy as sp
from scipy import special

from paperlib._numerics.arrays import Array

PREDICTOR = sp.Symbol("eta", real=True)

# From the predictors, successes and trials: each row's score and information, and the term that
# Firth adds to its score for each unit of its hat value.
type BinomialTerms = Callable[[Array, Array, Array | float], tuple[Array, Array, Array]]


class Link(NamedTuple):
    """`inverse` is the first coordinate as a formula in PREDICTOR. The rest is only for speed."""

    inverse: sp.Expr
    function: Callable[[Array], Array] | None = None  # of the responses, for initial values
    symmetric_cdf: Callable[[Array], Array] | None = None
    compute_binomial_terms: BinomialTerms | None = None


# NumPy would convert a Python float on each call, which slows a fit that has few rows.
_MAX_EXPONENT, _ONE, _HALF = np.array(700.0), np.array(1.0), np.array(0.5)


def _compute_logit_terms(
    eta: Array, successes: Array, trials: Array | float
) -> tuple[Array, Array, Array]:
    p = np.exp(np.minimum(eta, _MAX_EXPONENT))
    q = np.reciprocal(_ONE + p)
    p *= q  # in place, since allocation takes most of the time in a large batch
    score = (successes - trials) * p
    score += successes * q
    p *= q
    if isinstance(trials, np.ndarray) or trials != 1:
        p *= trials
    q -= _HALF
    return score, p, q


def _compute_probit_terms(
    eta: Array, successes: Array, trials: Array | float
) -> tuple[Array, Array, Array]:
    up, down = np.sqrt(2 / np.pi) / special.erfcx([-eta / 2**0.5, eta / 2**0.5])  # the hazards
    return successes * up - (trials - successes) * down, trials * up * down, -eta / 2


IDENTITY = Link(PREDICTOR, np.asarray)
LOG = Link(sp.exp(PREDICTOR), np.log)
LOGIT = Link(1 / (1 + sp.exp(-PREDICTOR)), special.logit, special.expit, _compute_logit_terms)
PROBIT = Link((1 + sp.erf(PREDICTOR / sp.sqrt(2))) / 2, None, special.ndtr, _compute_probit_terms)
CLOGLOG = Link(1 - sp.exp(-sp.exp(PREDICTOR)))
