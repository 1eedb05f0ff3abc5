"""A result does not depend on how the data are ordered, stored, scaled or parametrised."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import polars
import pytest
import sympy as sp
import xarray
from conformance.problems import (
    build_estimators,
    build_field,
    check_cases,
    choose_cap,
    choose_for,
    create_rng,
    estimate_or_none,
    generate_problems,
    generate_samples,
)
from conformance.reference import Continuous
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

import paperlib as pl
from paperlib.exceptions import UnsupportedError

SCALES = [sp.Integer(10) ** exponent for exponent in (-9, 9, 4, -3)]
CONTAINERS = {
    "pandas": lambda values: (pd.Series if values.ndim == 1 else pd.DataFrame)(values),
    "polars": lambda values: (polars.Series if values.ndim == 1 else polars.DataFrame)(values),
    "xarray": xarray.DataArray,
    "list": np.ndarray.tolist,
    "masked": np.ma.array,
}


def assert_same_estimate(actual, expected, problem, name):
    assert (actual is None) == (expected is None), f"{name}: {actual} and {expected}"
    if expected is not None:
        units = problem.reference.get_units(problem.truth)[0]
        assert_allclose(actual / units, expected / units, 1e-5, 1e-5, err_msg=name)


def shuffle_rows(problem, rng):
    if not problem.case.is_regression:
        return replace(problem, sample=rng.permutation(problem.sample))
    order = rng.permutation(len(problem.X))
    options = {name: values[order] for name, values in problem.options.items()}
    return replace(problem, X=problem.X[order], options=options, sample=problem.sample[:, order])


@check_cases(lambda case: case.has_data, examples=1, is_slow=True)
def test_row_order_containers_and_frequency_tables(case, data):
    problem = data.draw(generate_samples(case, ("tied", "typical", "extreme")))
    shuffled = shuffle_rows(problem, create_rng(data.draw))
    wrap = CONTAINERS[data.draw(choose_for(case, CONTAINERS))]
    model, observations = problem.model, problem.observations
    if case.is_regression:
        options = {name: wrap(values) for name, values in shuffled.options.items()}
        X = wrap(shuffled.X)
        X = X.rename(lambda name: name.replace("column_", "beta")) if hasattr(X, "lazy") else X
        variants = [(case.build_model(X, **options), {"data": wrap(shuffled.observations)})]
    else:
        values, counts = np.unique(problem.sample, axis=0, return_counts=True)
        table = {"data": values[:, 0] if observations.ndim == 1 else values, "counts": counts}
        variants = [(model, {"data": wrap(shuffled.observations)}), (model, table)]
    for name, estimator in build_estimators(problem).items():
        expected = estimate_or_none(model, observations, estimator)
        for other_model, arguments in variants:
            actual = estimate_or_none(other_model, estimator=estimator, **arguments)
            assert_same_estimate(actual, expected, problem, name)
    labeled_truth = pd.Series(problem.truth, [coord.name for coord in model.coords])[::-1]
    expected = pl.gain(model, pl.Firth(), at=problem.truth)
    assert pl.gain(variants[0][0], pl.Firth(), at=labeled_truth) == pytest.approx(expected)


def is_uncensored_variable(case):
    response = case.response
    is_continuous = (
        isinstance(response, Continuous) and np.isinf([response.left, response.right]).all()
    )
    return is_continuous and case.has_data and case.fixed_design is None and not case.is_regression


@check_cases(is_uncensored_variable, examples=1, is_slow=True)
def test_censored_data_against_the_censored_model(case, data):
    """An estimator that does not depend on how the censoring arose takes either; others refuse."""
    problem = data.draw(generate_samples(case, ("typical",)))
    model, estimators = problem.model, build_estimators(problem)
    limit = np.quantile(problem.observations, 0.8)
    values = np.minimum(problem.observations, limit)
    censored = stats.CensoredData.right_censored(values, values == limit)
    for name in "MLE", "PosteriorMode", "Corrected":
        expected = estimate_or_none(
            model.censor(right=limit), values, estimator := estimators.pop(name)
        )
        assert_same_estimate(estimate_or_none(model, censored, estimator), expected, problem, name)
    for estimator in *estimators.values(), lambda sample: problem.truth:
        with pytest.raises(UnsupportedError, match="depends on how the censoring arose"):
            pl.estimate(model, censored, estimator)


def map_point(formulas, coords, point):
    return np.array(sp.lambdify(coords, list(formulas))(*point), dtype=float)


def apply_symmetries(problem, scale, is_mirrored):
    """Return the problem after a change of units and a reflection, and the map of its points."""
    case, coords = problem.case, problem.model.coords
    formulas, X, options = coords, problem.X, dict(problem.options)
    sample = np.nan if problem.sample is None else problem.sample
    if case.mirror and is_mirrored:
        sample, formulas = case.mirror[0](sample, options.get("trials")), case.mirror[1](*coords)
        options |= {"offset": -options["offset"]} if "offset" in options else {}
    if case.rescale:
        sample, formulas = float(scale) * sample, case.rescale(scale, *formulas)
    if case.is_regression:
        X, formulas = X / [1, float(scale)], [formulas[0], scale * formulas[1], *formulas[2:]]
    truth = map_point(formulas, coords, problem.truth)
    return replace(problem, truth=truth, X=X, options=options, sample=sample), sp.Matrix(formulas)


def push_forward(estimator, problem, formulas):
    """Return the estimator that corresponds to this one under an affine map of the coordinates."""
    coords = sp.Matrix(problem.model.coords)
    jacobian, origin = formulas.jacobian(coords), formulas.subs(dict.fromkeys(coords, 0))
    inverse = dict(zip(coords, jacobian.inv() * (coords - origin), strict=True))
    match estimator:
        case pl.Corrected():
            return pl.Corrected(list(jacobian * sp.Matrix(estimator.h).xreplace(inverse)))
        case pl.PosteriorMode():
            return pl.PosteriorMode(estimator.log_prior.xreplace(inverse))
        case pl.ConjugateBayes():
            return pl.ConjugateBayes(estimator.m, map_point(formulas, list(coords), estimator.chi))
    return estimator


def draw_image(problem, data):
    """Return a transformed problem, its estimators, and the Jacobian of the map of the points."""
    scale = data.draw(choose_for(problem.case, SCALES))
    is_mirrored = data.draw(st.sampled_from([True, False]))
    image, formulas = apply_symmetries(problem, scale, is_mirrored)
    estimators = build_estimators(problem)
    images = {name: push_forward(e, problem, formulas) for name, e in estimators.items()}
    return image, images, np.array(formulas.jacobian(problem.model.coords), dtype=float)


def has_symmetry(case):
    return case.mirror or case.rescale or case.is_regression


@check_cases(has_symmetry, examples=1, is_slow=True)
def test_fits_at_extreme_scales_and_in_a_mirror(case, data):
    problem = data.draw(generate_samples(case))
    image, images, jacobian = draw_image(problem, data)
    for name, estimator in build_estimators(problem).items():
        expected = estimate_or_none(problem.model, problem.observations, estimator)
        actual = estimate_or_none(image.model, image.observations, images[name])
        if actual is not None:
            actual = problem.truth + np.linalg.solve(jacobian, actual - image.truth)
        assert_same_estimate(actual, expected, problem, name)


@check_cases(has_symmetry, examples=1, is_slow=True)
def test_gains_at_extreme_scales_and_in_a_mirror(case, data):
    problem = data.draw(generate_problems(case, (40, 60), covariates=("normal", "skewed")))
    estimators, (image, images, _) = build_estimators(problem), draw_image(problem, data)
    options = {"n": problem.n, "cap": choose_cap(problem), "replicates": 20}
    table = pl.compare(problem.model, estimators, problem.truth, **options)
    image_table = pl.compare(image.model, images, image.truth, **options)
    for name in estimators:
        row, image_row = table[name], image_table[name]
        assert image_row.limit == pytest.approx(row.limit, case.rtol, 1e-9), name
        margin = 6 * np.hypot(row.gain_se, image_row.gain_se) + 1e-6 * (1 + abs(row.gain))
        assert_allclose(image_row.gain, row.gain, atol=margin, err_msg=f"{table}\n{image_table}")


@cache
def build_log_chart(model):
    """Return the model with each positive coordinate in logarithms, and both coordinate maps."""
    coords = sp.symbols(f"u:{len(model.coords)}", real=True)
    pairs = list(zip(model.coords, coords, strict=True))
    old_in_new = [sp.exp(u) if c.is_positive else 2 * u - 1 for c, u in pairs]
    new_in_old = [sp.log(c) if c.is_positive else (c + 1) / 2 for c, _ in pairs]
    return model.reparametrize(coords, old_in_new), sp.Matrix(old_in_new), sp.Matrix(new_in_old)


@check_cases(lambda case: not case.is_regression, examples=1)
def test_a_change_of_chart(case, data):
    problem = data.draw(generate_samples(case, ("typical",)))
    model, truth, n = problem.model, problem.truth, problem.n
    chart, old_in_new, new_in_old = build_log_chart(model)
    new_truth = map_point(new_in_old, model.coords, truth)
    field, alpha = build_field(problem), data.draw(choose_for(case, [-1, 0.5, 1]))
    substitution = dict(zip(model.coords, old_in_new, strict=True))
    new_field = (new_in_old.jacobian(model.coords) * sp.Matrix(field)).xreplace(substitution)
    expected = pl.gain(model, field, alpha, truth)
    assert pl.gain(chart, new_field, alpha, new_truth) == pytest.approx(expected, case.rtol, 1e-9)
    estimand = model.coords[0] * model.coords[-1]
    expected = pl.gain(model, field, at=truth, estimand=estimand)
    actual = pl.gain(chart, new_field, at=new_truth, estimand=estimand.xreplace(substitution))
    assert actual == pytest.approx(expected, 10 * case.rtol, 1e-9)
    expected = pl.loss(model, 0.9 * truth, truth, alpha)
    new_estimate = map_point(new_in_old, model.coords, 0.9 * truth)
    assert pl.loss(chart, new_estimate, new_truth, alpha) == pytest.approx(expected, rel=case.rtol)
    if not case.has_data:
        return
    estimators = {"MLE": (None, None)}
    if case.has_conjugate_prior:
        estimators["ConjugateBayes"] = pl.ConjugateBayes(2, truth), pl.ConjugateBayes(2, new_truth)
    for name, (estimator, new_estimator) in estimators.items():
        expected = estimate_or_none(model, problem.observations, estimator)
        actual = estimate_or_none(chart, problem.observations, new_estimator)
        if expected is None or expected.all():  # 0 has no logarithm
            actual = None if actual is None else map_point(old_in_new, chart.coords, actual)
            assert_same_estimate(actual, expected, problem, name)
    if not case.has_conjugate_prior:
        return  # the other estimators depend on the chart
    options = {"n": n, "alpha": alpha, "cap": 2, "replicates": 100}
    result = pl.simulate_risk(model, estimator, truth, **options)
    new_result = pl.simulate_risk(chart, new_estimator, new_truth, **options)
    assert abs(new_result.gain - result.gain) <= 6 * result.gain_se + 1e-9
