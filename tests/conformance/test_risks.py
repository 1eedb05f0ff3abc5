"""Geometry, losses and risks by every route, against enumeration and plain Monte Carlo."""

from itertools import combinations_with_replacement, product

import numpy as np
import pytest
import sympy as sp
from conformance.problems import (
    IS_LONG_PROFILE,
    build_estimators,
    build_field,
    check_cases,
    choose_cap,
    choose_for,
    create_rng,
    estimate_or_none,
    generate_problems,
)
from conformance.reference import Binomial, Categorical
from numpy.testing import assert_allclose
from scipy import special, stats

import paperlib as pl
from paperlib.exceptions import UndefinedRiskError

ALPHAS = (-1, -0.4, 0, 1)


@check_cases(examples=1)
def test_tensors_and_losses_equal_their_integrals(case, data):
    problem = data.draw(generate_problems(case, (8, 30)))
    model, reference, truth = problem.model, problem.reference, problem.truth
    information, skewness, _ = reference.compute_moments(truth)
    scales = np.diag(information) ** -0.5
    for actual, expected, axes in (
        (model.metric(truth), information, "ij,i,j->ij"),
        (model.skewness(truth), skewness, "ijk,i,j,k->ijk"),
    ):
        assert (
            abs(np.einsum(axes, actual - expected, *[scales] * expected.ndim)).max()
            < 10 * case.rtol
        )
    estimate = truth + reference.get_units(truth)[0] * create_rng(data.draw).uniform(-0.2, 0.2)
    for alpha in ALPHAS:
        (expected,) = reference.compute_loss(estimate, truth, alpha)
        assert pl.loss(model, estimate, truth, alpha) == pytest.approx(expected, case.rtol, 1e-11)


def enumerate_samples(problem):
    """Return every sample of a finite model, up to order, and its number of orderings."""
    if problem.case.is_regression:
        trials = problem.options["trials"]
        samples = np.array(list(product(*map(range, trials + 1))), float)
        return samples[:, None], special.comb(trials, samples).prod(axis=1)
    cells = np.arange(len(problem.truth) + 1.0)
    samples = np.array(list(combinations_with_replacement(cells, problem.n)))[..., None]
    factorials = special.factorial((samples == cells).sum(axis=1))
    return samples, special.factorial(problem.n) / factorials.prod(axis=1)


@check_cases(lambda case: isinstance(case.response, Binomial | Categorical), examples=1)
def test_exact_risks_equal_a_sum_over_the_estimates_of_every_sample(case, data):
    problem = data.draw(generate_problems(case, (4, 4), max_trials=2))
    model, reference, truth = problem.model, problem.reference, problem.truth
    alpha = data.draw(choose_for(case, ALPHAS))
    samples, orderings = enumerate_samples(problem)
    probabilities = orderings * np.exp(reference.compute_log_likelihood(samples, truth))
    for name, estimator in build_estimators(problem).items():
        if case.is_regression and name not in ("Firth", "PosteriorMode"):
            continue  # the others have no estimate on a separated sample
        estimates = np.array([pl.estimate(model, sample.ravel(), estimator) for sample in samples])
        expected = probabilities @ np.minimum(reference.compute_loss(estimates, truth, alpha), 3)
        result = pl.exact_risk(model, estimator, truth, problem.n, alpha, cap=3)
        assert result.risk == pytest.approx(expected, rel=1e-6), name


def assert_is_mean(actual, terms, name):
    assert abs(actual - terms.mean()) < 6 * terms.std() / len(terms) ** 0.5, name


@check_cases(lambda case: case.has_data, examples=1, is_slow=True)
def test_risks_agree_with_plain_monte_carlo(case, data):
    problem = data.draw(generate_problems(case, (50, 60), covariates=("normal",)))
    model, reference, truth, n = problem.model, problem.reference, problem.truth, problem.n
    # The reference integrates under each estimate for a negative alpha, which is slow.
    alphas = (0, 1) if case.is_regression and not IS_LONG_PROFILE else ALPHAS
    alpha, rng = data.draw(choose_for(case, alphas)), create_rng(data.draw)
    field, cap, replicates = build_field(problem), 3 / n, 150
    mles = reference.fit_mle_batch(reference.draw(rng, truth, n, replicates), truth)
    estimates = mles + np.transpose(sp.lambdify(model.coords, field)(*mles.T)) / n
    arguments = model, pl.Corrected(field), truth, n

    mle_losses, losses = (
        np.minimum(reference.compute_loss(points, truth, alpha), cap)
        for points in (mles, estimates)
    )
    result = pl.simulate_risk(*arguments, alpha, replicates, cap=cap)
    assert_is_mean(result.mle_risk, mle_losses, "mle_risk")
    assert_is_mean(result.risk, losses, "risk")
    assert_is_mean(result.gain, n**2 * (mle_losses - losses), "gain")

    estimand = model.coords[0] + sp.atan(model.coords[-1])
    compute_estimand, cap = sp.lambdify(model.coords, estimand), 1
    mle_errors, errors = (
        np.clip(compute_estimand(*points.T) - compute_estimand(*truth), -1, 1)
        for points in (mles, estimates)
    )
    result = pl.simulate_risk(*arguments, replicates=replicates, cap=cap, estimand=estimand)
    assert_is_mean(result.risk, errors**2, "risk of the estimand")
    assert_is_mean(result.bias, errors, "bias")
    assert_is_mean(result.gain, n**2 * (mle_errors**2 - errors**2), "gain of the estimand")

    draws = pl.simulate_estimates(*arguments, replicates)
    assert (stats.ks_2samp(draws.round(6), estimates.round(6), method="asymp").pvalue > 1e-5).all()


@check_cases(lambda case: case.has_data, examples=1, is_slow=True)
def test_the_routes_agree_on_every_estimator(case, data):
    problem = data.draw(generate_problems(case, (150, 150), covariates=("normal",), max_trials=8))
    model, truth, n = problem.model, problem.truth, problem.n
    alpha, estimators = data.draw(choose_for(case, ALPHAS)), build_estimators(problem)
    options = {"replicates": 50, "cap": choose_cap(problem)}
    table = pl.compare(model, estimators, truth, n, alpha, **options)
    for name, estimator in estimators.items():
        row, field = table[name], pl.field(model, estimator or 0 * truth, at=truth)
        # The gain at n differs from its limit by O(1/n), relative to the terms of that limit.
        margin = 0.2 * (abs(row.limit) + field @ model.metric(truth) @ field) + 1e-9
        assert abs(row.gain - row.limit) < 5 * row.gain_se + margin, name
        if row.is_exact and estimator is not None:
            result = pl.simulate_risk(model, estimator, truth, n, alpha, **options)
            assert abs(result.gain - row.gain) < 6 * result.gain_se + margin / 100, name


@check_cases(lambda case: case.has_data, examples=1, is_slow=True)
def test_a_baseline_subtracts_its_own_gain_for_an_estimand(case, data):
    problem = data.draw(generate_problems(case, (40, 60), covariates=("normal", "skewed")))
    model, truth, n = problem.model, problem.truth, problem.n
    estimators = {name: build_estimators(problem)[name] for name in ("CoxSnell", "Corrected")}
    estimand, cap = model.coords[0], choose_cap(problem)
    table = pl.compare(model, estimators, truth, n, estimand=estimand, cap=cap, replicates=20)
    options = {"estimand": 3 * estimand + 1, "cap": cap and 9 * cap, "baseline": "Corrected"}
    relative = pl.compare(model, estimators, truth, n, replicates=20, **options)["CoxSnell"]
    row, baseline = table["CoxSnell"], table["Corrected"]
    actual = relative.gain, relative.limit, relative.bias
    expected = 9 * (row.gain - baseline.gain), 9 * (row.limit - baseline.limit), 3 * row.bias
    assert_allclose(actual, expected, 1e-5, 1e-8, equal_nan=False)


@check_cases(lambda case: case.has_data, examples=1, is_slow=True)
def test_the_mle_wrapped_in_a_function_gains_nothing(case, data):
    problem = data.draw(generate_problems(case, (12, 30)))
    model, n = problem.model, data.draw(choose_for(case, [1, 2])) * problem.n
    estimates = {}  # every setting has the same seed, and so fits the same samples

    def estimate_mle(sample):
        if (key := sample.tobytes()) not in estimates:
            estimates[key] = estimate_or_none(model, sample)
        return pl.estimate(model, sample) if estimates[key] is None else estimates[key]

    # With no cap at alpha = 1 or -1, the test for heavy tails may fit thousands of samples.
    settings = [(-1, 2), (0, None), (1, 2)]
    if isinstance(case.response, Binomial | Categorical) or case.canonical_variance:
        settings += [(1, None)]
    if IS_LONG_PROFILE:
        settings += [(-1, None)] * case.has_conjugate_prior + [(-0.4, 2)]
    estimators = {"wrapped": estimate_mle, "MLE": None}
    for alpha, cap in settings:
        try:
            table = pl.compare(model, estimators, problem.truth, n, alpha, cap=cap, replicates=8)
        except UndefinedRiskError:
            assert abs(alpha) == 1
            assert cap is None  # only such a risk can be infinite
            continue
        row = table["wrapped"]
        assert row.verdict != "better", table
        if cap and all(estimate is not None for estimate in estimates.values()):
            assert row.verdict == "same", table
