import numpy as np
import pytest
import sympy as sp
from examples import EXAMPLES, create_generic_field, list_nearby_points
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import paperlib as pl

every_family = pytest.mark.parametrize(("model", "point"), EXAMPLES.values(), ids=EXAMPLES)


def as_log_density_model(model):
    density = model.family.log_density
    return pl.Model.from_log_density(
        density.expression, density.x, model.coords, density.support_set
    )


@every_family
def test_formulas_agree_with_arrays(model, point):
    h, u, points = (
        create_generic_field(model),
        sum(create_generic_field(model)),
        list_nearby_points(point),
    )
    calls = [
        lambda at: pl.christoffel(model, 0.5, at),
        lambda at: pl.grad(model, u, at),
        lambda at: pl.skewness_vector(model, at),
        lambda at: pl.gain(model, h, 0.5, at),
    ]
    for call in calls:
        values = call(points)
        assert_allclose(model.evaluate(call(None), points), values, atol=1e-12, rtol=1e-9)


@every_family
def test_div_is_the_change_in_volume(model, point):
    h, volume = create_generic_field(model), sp.sqrt(model.metric().det(method="berkowitz"))
    flux = sum(sp.diff(volume * entry, c) for entry, c in zip(h, model.coords, strict=True))
    assert_allclose(pl.div(model, h, point), model.evaluate(flux / volume, point), rtol=1e-9)


@every_family
def test_the_skewness_vector_is_the_trace_of_the_tensor(model, point):
    inverse = np.linalg.inv(model.metric(point))
    trace = np.einsum("il,ljk,jk", inverse, model.skewness(point), inverse)
    assert_allclose(pl.skewness_vector(model, point), trace, atol=1e-12)


@pytest.mark.parametrize(
    "name", [name for name in EXAMPLES if EXAMPLES[name][0].family.log_density]
)
@given(seed=st.integers(0, 1000), alpha=st.floats(-1, 1))
@settings(derandomize=True, max_examples=4, deadline=None)
def test_closed_forms_agree_with_quadrature(name, seed, alpha):
    model, point = EXAMPLES[name]
    at = point * np.random.default_rng(seed).uniform(0.3, 3, len(point))
    numerical, h = as_log_density_model(model), create_generic_field(model)
    for call in (
        lambda m: m.metric(at),
        lambda m: m.skewness(at),
        lambda m: pl.christoffel(m, alpha, at),
        lambda m: pl.gain(m, h, alpha, at),
    ):
        assert_allclose(call(numerical), call(model), rtol=1e-8, atol=1e-10)


def test_the_multinomial_agrees_with_a_sum_over_its_cells():
    model, x = pl.families.multinomial(3), sp.Symbol("x")
    p1, p2 = model.coords
    mass = sp.Piecewise((p1, sp.Eq(x, 1)), (p2, sp.Eq(x, 2)), (1 - p1 - p2, True))
    summed = pl.Model.from_log_density(sp.log(mass), x, model.coords, sp.Range(3), p1 + p2 < 1)
    assert_allclose(pl.christoffel(summed, 1, (0.2, 0.3)), pl.christoffel(model, 1, (0.2, 0.3)))


def test_a_laplacian_by_quadrature_differentiates_the_inverse_metric():
    model, point = EXAMPLES["gamma"]
    u = sum(create_generic_field(model))
    assert_allclose(
        pl.laplacian(as_log_density_model(model), u, point), pl.laplacian(model, u, point)
    )


@every_family
@given(weights=st.tuples(*[st.integers(1, 3)] * 3), alpha=st.floats(-1, 1))
@settings(derandomize=True, max_examples=2, deadline=None)
def test_the_gain_is_the_same_in_another_chart(model, point, weights, alpha):
    new = sp.symbols(f"w:{len(point)}", positive=True)
    old = sp.Matrix([w**2 * (new[i - 1] if i else 1) for i, w in enumerate(new)])
    chart, h = model.reparametrize(new, old), create_generic_field(model, weights)
    moved = old.jacobian(new).LUsolve(sp.Matrix(h).subs(dict(zip(model.coords, old, strict=True))))
    at = [np.sqrt(point[0])]
    for value in point[1:]:
        at.append(np.sqrt(value / at[-1]))
    assert_allclose(pl.gain(chart, moved, alpha, at), pl.gain(model, h, alpha, point), rtol=1e-9)


@pytest.mark.parametrize("convert", [lambda model: model, as_log_density_model])
def test_is_gradient(convert):
    model = convert(pl.families.gamma())
    k, rate = model.coords
    field = pl.grad(model, k * sp.log(rate) + sp.sqrt(k))
    assert pl.is_gradient(model, field)
    assert not pl.is_gradient(model, field + sp.Matrix([0, k / 1000]))


def test_a_field_with_a_constant_is_a_gradient_only_if_it_always_is():
    model, a = pl.families.normal_mean(2), sp.Symbol("a")
    x, y = model.coords
    assert pl.is_gradient(model, [a * y * sp.cos(x * y), a * x * sp.cos(x * y)])
    assert not pl.is_gradient(model, [a * y * sp.cos(x * y), x * sp.cos(x * y)])
