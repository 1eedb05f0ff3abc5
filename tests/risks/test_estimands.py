"""Squared errors and biases, against closed forms, plain enumeration and the limit."""

import itertools

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose
from scipy import special, stats

import paperlib as pl
from paperlib import families

BERNOULLI, POISSON, NORMAL = families.bernoulli(), families.poisson(), families.normal()
EXPONENTIAL, ADD_HALF = families.exponential(), pl.ConjugateBayes(1, 0.5)
t = sp.Symbol("t", real=True)
LOGIT = BERNOULLI.reparametrize([t], [1 / (1 + sp.exp(-t))])
TWO_GROUPS = families.logistic_regression([[1, 0], [1, 1]], trials=[4, 6])


def get_numbers(result):
    return [result.mle_bias, result.bias, result.mle_risk, result.risk]


def average_errors(weights, mle_errors, errors, cap=np.inf):
    clipped = np.clip([mle_errors, errors], -(cap**0.5), cap**0.5)
    return [*clipped @ weights, *clipped**2 @ weights]


def test_the_unbiased_exponential_rate():
    n, rate = np.array([3, 10, 1e9]), 2
    unbiased = pl.Corrected("mean * 10 / 9")
    result = pl.exact_risk(EXPONENTIAL, unbiased, 1 / rate, n, estimand="1/mean")
    assert_allclose(result.mle_bias, rate / (n - 1), rtol=1e-8)
    assert_allclose(result.mle_risk, rate**2 * (n + 2) / (n - 1) / (n - 2), rtol=1e-8)
    assert_allclose([result.bias[1], result.risk[1]], [0, rate**2 / 8], rtol=1e-8, atol=1e-12)
    assert pl.gain(EXPONENTIAL, "mean", estimand="1/mean") == 3 / EXPONENTIAL.coords[0] ** 2


def test_an_infinite_mean_squared_error_can_have_a_finite_bias():
    result = pl.exact_risk(EXPONENTIAL, None, 1, [1, 2], estimand="-1/mean")
    assert result.mle_risk.tolist() == [np.inf, np.inf]
    assert_allclose(result.mle_bias, [-np.inf, -1], rtol=1e-8)
    with pytest.raises(ValueError, match="dominate.*cap=c"):
        pl.simulate_risk(EXPONENTIAL, None, 1, 2, estimand="1/mean")


@pytest.mark.parametrize("cap", [None, 0.3])
@pytest.mark.parametrize(
    ("model", "estimator", "at", "estimand", "function"),
    [
        (BERNOULLI, ADD_HALF, 0.3, "p * log(p)", lambda p: special.xlogy(p, p)),
        (BERNOULLI, ADD_HALF, 0.3, "log(p / (1 - p))", special.logit),
        (BERNOULLI, ADD_HALF, 0.3, "1 / p", lambda p: 1 / p),
        (LOGIT, pl.Firth(), special.logit(0.3), t, special.logit),
        (LOGIT, pl.Firth(), special.logit(0.3), 1 / (1 + sp.exp(-t)), lambda p: p),
    ],
)
@np.errstate(all="ignore")
def test_binomial_sums_take_limits_on_the_boundary(model, estimator, at, estimand, function, cap):
    counts = np.arange(11)
    errors = (function(p) - function(0.3) for p in (counts / 10, (counts + 0.5) / 11))
    expected = average_errors(stats.binom.pmf(counts, 10, 0.3), *errors, cap or np.inf)
    options = {"estimand": estimand, "cap": cap}
    assert_allclose(
        get_numbers(pl.exact_risk(model, estimator, at, 10, **options)), expected, 1e-8, 1e-9
    )
    result = pl.simulate_risk(model, estimator, at, 10, replicates=2000, **options)
    errors = np.array([result.mle_bias_se, result.bias_se, result.mle_risk_se, result.risk_se])
    is_finite = np.isfinite(expected)
    assert np.isfinite(get_numbers(result)).tolist() == is_finite.tolist()
    assert (abs(np.subtract(get_numbers(result), expected)) <= 4 * errors + 1e-9)[is_finite].all()


@pytest.mark.parametrize("route", [pl.exact_risk, pl.simulate_risk])
@pytest.mark.parametrize(
    ("model", "estimator", "at", "estimand"),
    [
        (POISSON, pl.Corrected(0.5), 5, "log(mean)"),
        (families.multinomial(3), pl.ConjugateBayes(1, [0.3, 0.3]), [0.3, 0.3], "p1 / (p1 + p2)"),
    ],
)
def test_a_boundary_outcome_counts_however_rare(route, model, estimator, at, estimand):
    result = route(model, estimator, at, 300, estimand=estimand)
    assert (result.mle_risk, result.gain, np.isfinite(result.mle_bias)) == (np.inf, np.inf, False)
    assert np.isfinite([result.risk, result.bias]).all()


@pytest.mark.parametrize("cap", [None, 4])
@pytest.mark.parametrize(
    ("estimand", "function"),
    [
        ("beta0", lambda p, q: special.logit(p)),
        ("beta0 + beta1", lambda p, q: special.logit(q)),
        ("1 / (1 + exp(-beta0 - beta1))", lambda p, q: q),
        ("exp(beta0) / (1 + exp(beta0))", lambda p, q: p),
    ],
)
@np.errstate(all="ignore")
def test_under_separation_a_coefficient_is_infinite_and_a_probability_is_not(
    estimand, function, cap
):
    counts, trials = np.array(list(itertools.product(range(5), range(7)))), np.array([4, 6])
    truth = special.expit([-0.5, 0.5])
    weights = stats.binom.pmf(counts, trials, truth).prod(axis=1)
    fits = counts / trials, (counts + 0.5) / (trials + 1)
    expected = average_errors(
        weights, *(function(*p.T) - function(*truth) for p in fits), cap or np.inf
    )
    result = pl.exact_risk(TWO_GROUPS, pl.Firth(), [-0.5, 1], estimand=estimand, cap=cap)
    assert_allclose(get_numbers(result), expected, rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize("scale", [1e-7, 1, 1e7])
def test_only_a_correction_of_an_infinite_coefficient_is_infinite(scale):
    model = families.logistic_regression([[1, 0], [1, scale]], trials=[4, 6])
    call = (-0.5, 1 / scale), None, -1, None
    estimators = pl.Firth(), pl.Corrected([0.1, -0.3 / scale])
    firth, shifted = (pl.exact_risk(model, x, *call, estimand="beta1") for x in estimators)
    assert (shifted.risk, firth.mle_risk) == (np.inf, np.inf)
    assert 1 < firth.risk * scale**2 < 2


def test_separation_counts_in_a_large_design():
    model = families.logistic_regression(np.c_[np.ones(300), np.linspace(-1, 1, 300)])
    rules = {"Firth": pl.Firth(), "Cox-Snell": pl.CoxSnell()}
    table = pl.compare(model, rules, (0, 1), estimand="beta1", replicates=200)
    assert (table.baseline_rows[0].risk, table["Firth"].gain) == (np.inf, np.inf)
    assert "undefined" in table["Cox-Snell"].note
    for row in pl.compare(model, rules, (0, 1), estimand="beta1", replicates=200, cap=4).rows:
        assert row.gain == pytest.approx(row.limit, rel=0.15)


def test_an_infinite_size_is_not_a_number():
    model, shrunk = families.negative_binomial(), pl.Corrected([0, "-2 * size"])
    size, dispersion = (
        pl.simulate_risk(model, shrunk, (4, 2.5), 10, replicates=100, estimand=estimand, cap=cap)
        for estimand, cap in [("size", None), ("1 / size", 1e30)]
    )
    assert (size.mle_risk, size.risk, size.mle_bias) == (np.inf, np.inf, np.inf)
    assert dispersion.on_boundary > 0
    assert dispersion.mle_capped_share < 1e-4


@pytest.mark.parametrize("route", [pl.exact_risk, pl.simulate_risk])
def test_a_pole_inside_the_model_is_refused_without_a_cap(route):
    call = NORMAL, pl.Corrected([0, "sigma"]), (2, 1), 10
    with pytest.raises(ValueError, match=r"infinite.*estimand = .* has a pole at mu = 0.*cap=c"):
        route(*call, estimand="sigma / mu")
    assert route(*call, estimand="sigma / mu", cap=1).risk < 1
    assert route(NORMAL, None, (0.1, 1), 10, estimand="(exp(mu) - 1) / mu").risk < 1


@pytest.mark.parametrize(
    ("model", "estimator", "at", "estimand"),
    [
        (POISSON, pl.Corrected("sqrt(mean) - 1 / (1 + mean)**2 + 1"), 2, "exp(-mean)"),
        (LOGIT, pl.Firth(), 0.7, sp.tanh(t)),
        (LOGIT, pl.Firth(), -5, 1 / (1 + sp.exp(-t))),
        (BERNOULLI, pl.PosteriorMode("log(p) + 2 * log(1 - p)"), 0.01, "sqrt(p)"),
        (
            NORMAL,
            pl.Corrected(["-mu * sigma / (1 + mu**2)", "sigma"]),
            (1, 2),
            "mu + 1.5 * sigma**2",
        ),
        (NORMAL, pl.CoxSnell(), (1e4, 2), "mu - 2 * sigma"),
        (
            families.normal_mean(2),
            pl.Corrected(["theta2", "-theta1**2"]),
            (1, 2),
            "theta1 * theta2",
        ),
    ],
)
def test_the_exact_gain_tends_to_the_limit(model, estimator, at, estimand):
    near, far = pl.exact_risk(model, estimator, at, [1e6, 2e6], estimand=estimand).gain
    assert pl.gain(model, estimator, at=at, estimand=estimand) == pytest.approx(
        2 * far - near, 1e-5
    )


def test_the_limit_of_a_named_correction_agrees_with_its_formula():
    model, points = families.weibull(), [(2, 10), (0.3, 1e-3), (40, 1e5)]
    estimand = "scale * (-log(9/10))**(1/shape)"
    formula = pl.gain(model, pl.CoxSnell(), estimand=estimand)
    values = pl.gain(model, pl.CoxSnell(), at=points, estimand=estimand)
    assert_allclose(values, model.evaluate(formula, points), rtol=1e-7)


def test_the_limit_in_a_regression_is_that_of_its_groups():
    expected = pl.gain(LOGIT, pl.Firth(), at=0.5, estimand=t) / 6**2
    assert pl.gain(TWO_GROUPS, pl.Firth(), at=(-0.5, 1), estimand="beta0 + beta1") == pytest.approx(
        expected
    )


def test_a_weibull_shape_against_plain_monte_carlo():
    # Means and standard errors from plain Monte Carlo, without the library.
    expected, errors = [0.20993, 0.00367, 0.29790, 20.077], [0.0008, 0.00072, 0.00106, 0.096]
    result = pl.simulate_risk(
        families.weibull(), pl.Corrected(["-1.4 * shape", 0]), (2, 10), 15, estimand="shape"
    )
    values = [result.mle_bias, result.bias, result.mle_risk, result.gain]
    own_errors = [result.mle_bias_se, result.bias_se, result.mle_risk_se, result.gain_se]
    assert (abs(np.subtract(values, expected)) < 4 * np.hypot(errors, own_errors)).all()


@pytest.mark.parametrize("route", [pl.exact_risk, pl.simulate_risk, pl.gain])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"estimand": "p", "alpha": 0}, "excludes alpha=0"),
        ({"estimand": 3}, "estimand must be smooth.*not 3"),
        ({"estimand": "Abs(p - 1/2)"}, "must be smooth.*Abs"),
        ({"estimand": "p * q"}, "q"),
        ({"estimand": "log(p - 1/2)"}, "estimand.*p = 0.3"),
        ({"estimand": ["p", "p**2"]}, "estimand"),
    ],
)
def test_a_bad_estimand_is_refused(route, options, message):
    with pytest.raises(ValueError, match=message):
        route(BERNOULLI, ADD_HALF, at=0.3, **options, **{} if route is pl.gain else {"n": 10})
