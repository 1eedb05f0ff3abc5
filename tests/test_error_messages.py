"""Each refusal is one of the library's errors, and names the parameter and its value."""

from collections import Counter

import numpy as np
import pytest
import sympy as sp

import paperlib as pl
from paperlib import families
from paperlib.exceptions import PaperlibError

a, b = sp.symbols("a b", positive=True)
t, u = sp.symbols("t u", real=True)
poisson, normal = families.poisson(), families.normal()
PEARSON = pl.Contrast((a - b) ** 2 / (2 * b), a, b)
X = [[1, 0], [1, 1], [1, 2]]


class SampleReader(pl.Estimator):
    """It reads the observations, but does not set `needs_sample`."""

    def compute_estimates(self, model, batch):
        return batch.samples.observations[:, :1]


def compute_gain_with_contrast(rho, estimate=a, truth=b):
    return pl.gain(poisson, 1, contrast=pl.Contrast(rho, estimate, truth))


# From a regular expression for the message to a call that raises it.
REFUSALS = {
    # Models
    "coords must be a list or a tuple, not {t}": lambda: pl.Model.from_cumulant(t**2, {t}),
    "coords must be one or more SymPy symbols, not 't'": lambda: pl.Model.from_cumulant(t**2, "t"),
    "domain must be a SymPy condition .* not 't > 0'": lambda: pl.Model.from_cumulant(
        t**2, t, "t > 0"
    ),
    r"domain Eq\(t, 1\) has no interior": lambda: pl.Model.from_cumulant(t**2, t, sp.Eq(t, 1)),
    "singular in column 1": lambda: pl.gain(
        normal.reparametrize([t, u], [t + u, sp.exp(t + u)]), (1, 0)
    ),
    "old_in_new = .* cannot be solved for": lambda: pl.estimate(
        poisson.reparametrize(a, a + sp.sin(a)), [1]
    ),
    r"the model multinomial\(3\) lacks": lambda: families.multinomial(3).regression(X),
    # Fields and losses
    r"h is a class: call it, as in Firth\(\)": lambda: pl.gain(poisson, pl.Firth),
    "h must be a list or a tuple, not {1, 2}": lambda: pl.gain(normal, {1, 2}),
    "m = -1 and chi = .* m must not be negative": lambda: pl.conjugate_field(poisson, -1, 1),
    r"chi = \(0, 1\) has no finite expectation": lambda: pl.conjugate_field(
        families.gamma(), 1, (0, 1)
    ),
    "contrast must be a Contrast.* not a - b": lambda: pl.gain(poisson, 1, contrast=a - b),
    r"arguments \(a, t\) and \(b,\), but": lambda: compute_gain_with_contrast(a - b, (a, t)),
    "rho contains mean": lambda: compute_gain_with_contrast((a - b) ** 2 / poisson.coords[0]),
    r"rho = Abs\(a - b\).* no third derivative": lambda: compute_gain_with_contrast(abs(a - b)),
    "alpha = 1 and `contrast` are both given": lambda: pl.gain(poisson, 1, 1, contrast=PEARSON),
    "estimand='mean'.* excludes contrast=": lambda: pl.gain(
        poisson, 1, contrast=PEARSON, estimand="mean"
    ),
    "no value at the estimate t = 1 and the truth t = 2": lambda: pl.loss(
        pl.Model.from_cumulant(-(t**2), t), 1, 2
    ),
    # Estimates
    "data and counts are both None": lambda: pl.estimate(poisson),
    r"estimator is a class: call it, as in Firth\(\)": lambda: pl.estimate(poisson, [1], pl.Firth),
    r"chi must be one point .* not \(1, 2\)": lambda: pl.estimate(
        poisson, [1], pl.ConjugateBayes(1, [1, 2])
    ),
    "m, the prior's weight, must be .* not 'one'": lambda: pl.ConjugateBayes("one", 0.5),
    "does not say what is observed": lambda: pl.estimate(pl.Model.from_cumulant(t**2, t), [1]),
    r"`counts` sum to 2e\+08": lambda: pl.estimate(
        poisson, None, np.mean, counts=Counter({1: 2 * 10**8})
    ),
    r"data\[1\] = -- is not": lambda: pl.estimate(poisson, [1, np.ma.masked]),
    # Regression
    "trials is 0 in every row": lambda: families.logistic_regression(X, trials=0),
    r"X has shape \(1, 3, 2\)": lambda: families.linear_regression([X]),
    r"columns of X .* \[\(2,\), \(3,\)\]": lambda: families.linear_regression(
        {"a": [1, 2], "b": [1, 2, 4]}
    ),
    "and no `counts`": lambda: pl.estimate(
        families.linear_regression(X), [1, 2, 4], counts=[1, 1, 2]
    ),
    # Risks
    r"n must be at most 9.2e\+18, not 1.0e\+19": lambda: pl.exact_risk(poisson, None, 1, 10**19),
    "cap must be one positive number, or None, not True": lambda: pl.exact_risk(
        poisson, None, 1, 5, cap=True
    ),
    r"at has a mean 2.0e\+15 standard errors from 0": lambda: pl.exact_risk(
        normal, None, (1e15, 1), 4
    ),
    "set needs_sample = True": lambda: pl.simulate_risk(poisson, SampleReader(), 1, 5),
    "progress must be True, False or None, not 1": lambda: pl.simulate_risk(
        poisson, None, 1, 5, progress=1
    ),
    r"at and n have the batch shape \(0,\)": lambda: pl.compare(poisson, {"MLE": None}, 1, []),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_a_refusal_names_its_cause(message):
    with pytest.raises(PaperlibError, match=message):
        REFUSALS[message]()
