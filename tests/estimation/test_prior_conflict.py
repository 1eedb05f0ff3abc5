"""A prior that conflicts with the data can give the posterior a higher, diffuse mode."""

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose
from scipy import optimize, stats

import paperlib as pl
from paperlib import families
from paperlib._numerics.parameter_space import ParameterSpace
from paperlib.exceptions import ExactRiskUnavailableError
from paperlib.fitting import posterior

NORMAL = families.normal()
mu, sigma = NORMAL.coords
t = sp.Symbol("t", real=True)
SAMPLE = 9 + 0.3 * np.random.default_rng(0).normal(size=8)
DESIGN = np.column_stack([np.ones(8), np.linspace(-1, 1, 8)])
# A model, its log-density from SciPy, and a prior that has no mode.
CASES = {
    "normal": (NORMAL, stats.norm.logpdf, "-mu**2/2"),
    "log_chart": (
        NORMAL.reparametrize([mu, t], [mu, sp.exp(t)]),
        lambda y, mean, log_sd: stats.norm.logpdf(y, mean, np.exp(log_sd)),
        "-mu**2/2 - t",
    ),
    "heavy_tails": (NORMAL, stats.norm.logpdf, "-4*log(1 + 1000*mu**2)"),
    "cauchy": (families.cauchy(), stats.cauchy.logpdf, "-location**2/2"),
    "gamma": (
        families.gamma(),
        lambda y, shape, rate: stats.gamma.logpdf(y, shape, scale=1 / rate),
        "-12*log(shape/rate)**2",
    ),
    "weibull": (
        families.weibull(),
        lambda y, shape, scale: stats.weibull_min.logpdf(y, shape, scale=scale),
        "-10*scale",
    ),
    "regression": (
        families.linear_regression(DESIGN),
        lambda y, intercept, slope, sd: stats.norm.logpdf(y, DESIGN @ [intercept, slope], sd),
        "-(beta0**2 + beta1**2)/2",
    ),
}


@pytest.mark.parametrize(("model", "log_density", "log_prior"), CASES.values(), ids=CASES)
def test_the_diffuse_mode_is_found(model, log_density, log_prior):
    names = {coord.name: coord for coord in model.coords}
    evaluate_prior = sp.lambdify(model.coords, sp.sympify(log_prior, names))
    bounds = [(1e-3 if coord.is_positive else None, None) for coord in model.coords]

    def minimize_from(start):
        return optimize.minimize(
            lambda point: -log_density(SAMPLE, *point).sum() - evaluate_prior(*point),
            start,
            method="Nelder-Mead",
            bounds=bounds,
            options={"xatol": 1e-7},
        )

    diffuse = minimize_from([0.5, *[5] * (len(bounds) - 1)])
    assert diffuse.fun < minimize_from(pl.estimate(model, SAMPLE)).fun - 1
    assert_allclose(pl.estimate(model, SAMPLE, pl.PosteriorMode(log_prior)), diffuse.x, atol=1e-5)


@pytest.mark.parametrize("unit", [1e-6, 1, 1e7])
@pytest.mark.parametrize("origin", [0, -9, 2000])
def test_in_any_units(unit, origin):
    # Given the mean m, the mode of sigma^2 is a multiple of v + (mean - m)^2. That leaves a cubic.
    mean, variance = SAMPLE.mean(), SAMPLE.var()
    expected = np.roots([1, -2 * mean, variance + mean**2 + 9, -9 * mean]).real.min()
    log_prior = -((mu / unit - origin) ** 2) / 2 - sp.log(sigma)
    actual = pl.estimate(NORMAL, unit * (origin + SAMPLE), pl.PosteriorMode(log_prior))[0]
    assert actual / unit - origin == pytest.approx(expected, rel=1e-7)


def test_a_simulation_finds_the_same_modes():
    estimator = pl.PosteriorMode(-(mu**2) / 2)
    means = pl.simulate_estimates(NORMAL, estimator, (12, 0.3), 8, replicates=200)[:, 0]
    assert_allclose(means, 8 / 12, rtol=0.15)


def test_a_mode_at_zero_is_one_start():
    log_prior = -(mu**2) / (2 * sigma**2) - 3 * sp.log(sigma) - 1 / sigma**2
    modes = posterior._find_prior_modes(log_prior, ParameterSpace((mu, sigma)))
    assert_allclose(modes, [[0, (2 / 3) ** 0.5]], atol=1e-9)


def test_compare_simulates_where_the_mode_jumps():
    estimator = pl.PosteriorMode(-(mu**2) / 2 - sp.log(sigma))
    with pytest.raises(ExactRiskUnavailableError, match="needs simulate_risk"):
        pl.exact_risk(NORMAL, estimator, (0.5, 2), 3)
    row = pl.compare(NORMAL, {"mode": estimator}, (0.5, 2), 3, replicates=2000)["mode"]
    assert not row.is_exact
    assert row.gain_se > 0
