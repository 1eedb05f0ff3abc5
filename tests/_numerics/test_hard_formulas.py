"""Formulas that SymPy, SciPy or NumPy would mishandle, through the public interface."""

import pickle

import numpy as np
import pytest
import sympy as sp
from scipy import special, stats

import paperlib as pl
from paperlib import families

bernoulli, poisson, three_cells = families.bernoulli(), families.poisson(), families.multinomial(3)
(p,), (mean,), (p1, p2) = bernoulli.coords, poisson.coords, three_cells.coords
x, plain = sp.symbols("x p")
a, s = sp.symbols("a s", positive=True)
POISSON = x * sp.log(s) - s - sp.loggamma(x + 1)


@pytest.mark.parametrize(
    "h",
    [
        sp.expint(2, p),
        sp.li(p),
        p * sp.Shi(2) + sp.Shi(p),
        sp.elliptic_k(p),
        sp.lerchphi(p, 2, 3),
        sp.Li(p),
        sp.betainc_regularized(2, 3, 0, p),
        sp.log(1 + sp.expint(2, sp.exp(p) / (1 + sp.exp(p)))),
    ],
    ids=str,
)
def test_a_function_that_scipy_lacks(h):
    gain = -2 * h.diff(p) + (1 - 2 * p) * h / (p * (1 - p)) - h**2 / (p * (1 - p))
    expected = [float(gain.subs(p, at)) / 2 for at in (0.2, 0.3)]
    assert pl.gain(bernoulli, h, at=[0.2, 0.3]) == pytest.approx(expected, rel=1e-10)


def test_a_beta_binomial_with_many_trials():
    trials, k = 10_000, np.arange(10_001)
    mass = sp.binomial(trials, x) * sp.beta(x + a, trials - x + s) / sp.beta(a, s)
    choose = sp.loggamma(trials + 1) - sp.loggamma(x + 1) - sp.loggamma(trials - x + 1)
    score = special.digamma(k + 2) - special.digamma([[2], [trials + 5]]).sum() + special.digamma(5)
    information = stats.betabinom.pmf(k, trials, 2, 3) @ score**2
    for log_f in choose + sp.log(mass / sp.binomial(trials, x)), sp.log(mass):
        model = pl.Model.from_log_density(log_f, x, [a, s], sp.Range(trials + 1))
        assert model.metric((2, 3))[0, 0] == pytest.approx(information, rel=1e-8)


def test_a_condition_on_both_the_observation_and_a_parameter():
    log_f = sp.Piecewise((-s, sp.Eq(x, 0) & (s < 100)), (POISSON, True))
    model = pl.Model.from_log_density(log_f, x, [s], sp.Naturals0)
    assert model.metric([2, 200]).ravel() == pytest.approx([1 / 2, 1 / 200], rel=1e-8)


def add_half_unless(condition):
    return sp.Piecewise((0, condition), (0.5, True))


@pytest.mark.parametrize("q", [p, plain], ids=["coordinate", "plain"])
@pytest.mark.parametrize(
    "field",
    [
        lambda q: add_half_unless(q > 0),
        lambda q: add_half_unless(sp.Ne(q, 0)),
        lambda q: add_half_unless(sp.Lt(0, 10 * q * (2 - q))),
        lambda q: sp.Piecewise((0.5, sp.Eq(q, 0)), (0, True)),
        lambda q: (1 - sp.sign(q)) / 2,
        lambda q: 1 - sp.Heaviside(q),
        lambda q: sp.KroneckerDelta(q, 0) / 2,
    ],
)
def test_a_case_for_an_empty_cell_is_kept(field, q):
    estimator = pickle.loads(pickle.dumps(pl.Corrected(field(q))))
    assert pl.exact_risk(bernoulli, estimator, 0.1, 10).gain == pytest.approx(3.0911743, rel=1e-7)


def test_a_boundary_case_in_other_families():
    assert pl.estimate(poisson, [0, 0], pl.Corrected(add_half_unless(mean > 0))) == 0.25
    both = pl.Corrected([add_half_unless(p1 + p2 + p1 * p2 > 0)] * 2)
    assert pl.estimate(three_cells, [0, 0], both).tolist() == [0.25, 0.25]


def test_boundary_symbols_are_still_positive():
    assert (sp.sqrt(p**2), sp.log(p1 * p2).expand()) == (p, sp.log(p1) + sp.log(p2))
    assert bernoulli.metric()[0].subs(sp.Symbol("p", positive=True), sp.S.Half) == 4


def test_a_case_that_a_positive_observation_erased_is_named():
    k = sp.Symbol("k", positive=True)
    rest = sp.log(sp.S.Half) + POISSON.subs(x, k)
    log_f = sp.Piecewise((sp.log((1 + sp.exp(-s)) / 2), sp.Eq(k, 0)), (rest, True))
    with pytest.raises(ValueError, match="k is declared positive"):
        pl.Model.from_log_density(log_f, k, [s], sp.Naturals0).metric(2)


@pytest.mark.parametrize(
    "h",
    [
        2 * sp.harmonic(mean),
        1 / sp.betainc(2, 3, sp.Rational(1, 10), mean / 4),
        3 * sp.betainc_regularized(2, 3, sp.Rational(1, 10), mean / 4),
        sp.bernoulli(3, mean, evaluate=False) ** 2,
        sp.zeta(mean / 4),
        sp.zeta(sp.S.Half) * sp.uppergamma(-sp.S.One / 3, mean),
    ],
    ids=str,
)
def test_a_function_that_sympy_inlines_or_scipy_restricts(h):
    low, high = (h.subs(mean, 2 + sign * sp.Rational(1, 10**12)).evalf(40) for sign in (-1, 1))
    expected = float(-(high - low) * 10**12 / 2 + high / 4 - high**2 / 4)
    assert pl.gain(poisson, h, at=2) == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("name", ["gamma", "pi"])
def test_a_coordinate_may_have_the_name_of_a_function_or_a_constant(name):
    t = sp.Symbol(name, positive=True)
    formula = 1 / t**2 - 1 / sp.sinh(t) ** 2 + sp.pi * sp.gamma(1 + t)
    actual = poisson.reparametrize([t], [t]).evaluate(formula, at=1e-8)
    assert actual == pytest.approx(1 / 3 + np.pi * special.gamma(1 + 1e-8), rel=1e-12)
