"""Theory, exact sums and simulation give one number, in whatever chart."""

import numpy as np
import pytest
import sympy as sp
from examples import EXAMPLES, create_generic_field
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import paperlib as pl

EXACT = ["bernoulli", "multinomial", "poisson", "exponential", "normal", "normal_mean"]

seeded = settings(derandomize=True, deadline=None, max_examples=5)
alphas = st.sampled_from([-1, -0.6, 0, 0.5])
factors = st.floats(0.7, 1.2)


def create_field(name):
    """Return a field that the exact route can sum at any n, and that stays in the model."""
    model = EXAMPLES[name][0]
    if name == "normal_mean":
        theta = sp.Matrix(model.coords)
        return list(-theta / (1 + theta.dot(theta)))
    if name in ("bernoulli", "multinomial"):
        return [sp.Rational(1, 2 + i) - 2 * p for i, p in enumerate(model.coords)]
    return [entry / (1 + sum(c**2 for c in model.coords)) for entry in create_generic_field(model)]


def reparametrize_example(name):
    """Return the model in coordinates u, where the old are u + u^2, or sinh u if they are real."""
    model = EXAMPLES[name][0]
    new = [sp.Symbol(f"u{i}", **c.assumptions0) for i, c in enumerate(model.coords)]
    old = [u + u**2 if u.is_positive else sp.sinh(u) for u in new]
    new_in_old = [
        (sp.sqrt(1 + 4 * c) - 1) / 2 if c.is_positive else sp.asinh(c) for c in model.coords
    ]
    return model.reparametrize(new, old), old, new_in_old


def transform_estimator(name, n):
    """Return the model in another chart, with the field that makes the same estimates at this n."""
    model = EXAMPLES[name][0]
    chart, old, new_in_old = reparametrize_example(name)
    moved = {c: c + entry / n for c, entry in zip(model.coords, create_field(name), strict=True)}
    in_new = dict(zip(model.coords, old, strict=True))
    ends = [formula.xreplace(moved).xreplace(in_new) for formula in new_in_old]
    return chart, [n * (end - u) for end, u in zip(ends, chart.coords, strict=True)], new_in_old


def get_numbers(result):
    return [result.mle_risk, result.risk, result.gain, result.gap]


@pytest.mark.parametrize("name", EXACT)
@seeded
@given(factor=factors, alpha=alphas)
def test_the_exact_gain_tends_to_the_theorem(name, factor, alpha):
    (model, point), h = EXAMPLES[name], create_field(name)
    at = factor * np.array(point)
    at_n, at_twice_n = (pl.exact_risk(model, pl.Corrected(h), at, n, alpha) for n in (1e5, 2e5))
    limits = [2 * at_twice_n.gain - at_n.gain, 2 * at_twice_n.gap - at_n.gap]
    theory = [pl.gain(model, h, alpha, at), pl.pythagorean_gap(model, h, alpha, at)]
    assert_allclose(limits, theory, rtol=1e-6, atol=1e-8)


@pytest.mark.parametrize("name", EXACT)
@seeded
@given(factor=factors, alpha=alphas, n=st.integers(10, 60))
def test_a_simulation_finds_the_exact_gain(name, factor, alpha, n):
    model, point = EXAMPLES[name]
    arguments = model, pl.Corrected(create_field(name)), factor * np.array(point), n, alpha
    exact, simulated = pl.exact_risk(*arguments), pl.simulate_risk(*arguments, rng=n)
    assert abs(simulated.gain - exact.gain) < 4 * simulated.gain_se
    assert abs(simulated.gap - exact.gap) < 4 * simulated.gap_se
    assert simulated.gain_se < 0.05 * (1 + abs(exact.gain))  # or agreement would say little


@pytest.mark.parametrize("name", EXAMPLES)
@pytest.mark.parametrize("alpha", [-1, 0.5])
def test_the_simulated_gain_tends_to_the_theorem(name, alpha):
    (model, at), h = EXAMPLES[name], create_field(name)
    at_n, at_twice_n = (
        pl.simulate_risk(model, pl.Corrected(h), at, n, alpha, replicates=2000, rng=n)
        for n in (400, 800)
    )
    error = np.hypot(at_n.gain_se, 2 * at_twice_n.gain_se)
    assert abs(2 * at_twice_n.gain - at_n.gain - pl.gain(model, h, alpha, at)) < 4 * error < 0.2


@pytest.mark.parametrize("name", EXACT)
@pytest.mark.parametrize("alpha", [-1, 0.5])
def test_an_exact_risk_is_the_same_in_another_chart(name, alpha):
    (model, at), (chart, h, new_in_old) = EXAMPLES[name], transform_estimator(name, 12)
    expected = pl.exact_risk(model, pl.Corrected(create_field(name)), at, 12, alpha)
    actual = pl.exact_risk(chart, pl.Corrected(h), model.evaluate(new_in_old, at), 12, alpha)
    assert_allclose(get_numbers(actual), get_numbers(expected), rtol=1e-8)


@pytest.mark.parametrize("name", EXAMPLES)
@pytest.mark.parametrize("alpha", [-1, 0.5])
def test_a_simulated_risk_is_the_same_in_another_chart(name, alpha):
    (model, at), (chart, h, new_in_old) = EXAMPLES[name], transform_estimator(name, 30)
    expected = pl.simulate_risk(model, pl.Corrected(create_field(name)), at, 30, alpha, 500)
    actual = pl.simulate_risk(
        chart, pl.Corrected(h), model.evaluate(new_in_old, at), 30, alpha, 500
    )
    assert_allclose(get_numbers(actual), get_numbers(expected), rtol=1e-8)


@pytest.mark.parametrize("name", [*EXACT, "gamma"])
def test_conjugate_bayes_is_the_same_in_another_chart(name):
    (model, at), (chart, _, new_in_old) = EXAMPLES[name], reparametrize_example(name)
    route = pl.exact_risk if name in EXACT else pl.simulate_risk
    chi = 0.8 * np.array(at)
    expected = route(model, pl.ConjugateBayes(2, chi), at, 15)
    new_chi, new_at = model.evaluate(new_in_old, [chi, at])
    actual = route(chart, pl.ConjugateBayes(2, new_chi), new_at, 15)
    assert_allclose(get_numbers(actual), get_numbers(expected), rtol=1e-8)
