import mpmath
import numpy as np
import pytest
import sympy as sp
from scipy import special

from paperlib._numerics.formulas.numeric import vectorize
from paperlib._numerics.precision.precise import vectorize_mpmath

z, a = sp.symbols("z a", real=True)
log, exp = sp.log, sp.exp


def evaluate_exactly(expression, at):
    return float(expression.subs({z: sp.Float(at, 500), a: sp.Rational(5, 2)}).evalf(30, maxn=2000))


@pytest.mark.parametrize(
    ("expression", "values"),
    [
        (log(1 + exp(z)), [-700, -40, 0, 1e4]),
        (exp(z) / (1 + exp(z)) ** 2, [-600, 1, 600]),
        (log(exp(-(z**2)) / 3 + a * exp(-((z - 1) ** 2))), [0.5, -100, 100]),
        (log(sp.cosh(z)), [-1e4, 2, 1e4]),
        (log(sp.sinh(z)), [1e-12, 2, 1e4]),
        (log(1 + z), [1e-18, 3]),
        (log(1 - exp(-z)), [1e-18, 3]),
        (1 - exp(-z), [1e-18, 3]),
        (log(exp(z) - 1), [1e-18, 3, 1e4]),
        (log(sp.besseli(0, z)), [2, -2e3, 1e10]),
        (sp.besseli(a, z) / sp.besseli(1, z), [2, 1e4]),
        (log(sp.besselk(a, z)), [0.1, 1e4]),
        (log(1 + sp.erf(z)), [-20, 0.3]),
        (1 + sp.erf(log(z)), [1e-4, 3]),
        (exp(-(z**2)) / sp.erfc(z), [-3, 50]),
        (log(sp.gamma(z)), [0.1, 1e6]),
        (sp.gamma(z + a) / sp.gamma(z), [-0.3, 300]),
        (log(a**z / sp.factorial(z)), [3, 1e4]),
        (log(sp.beta(z, a * z)), [0.5, 1e4]),
        (log(sp.binomial(2000, z)), [3, 1000]),
        (1 / sp.binomial(z, 3), [7, 40]),
        (1 / sp.RisingFactorial(a, z), [4]),
        (1 / sp.lowergamma(a, z), [0.7]),
        (sp.uppergamma(a, z) ** 2, [0.7]),
        (z + sp.loggamma(3001), [1]),
        (log(z / sp.factorial(300)), [2]),
        (sp.polygamma(2, z) + sp.polygamma(0, z), [0.1, 30]),
        (sp.zeta(z), [1.01, 4]),
        (sp.hyper([a], [3], z), [0.4]),
        (sp.LambertW(z), [2]),
        (sp.KroneckerDelta(z, 0) + z, [1, 2]),
    ],
    ids=lambda value: "" if isinstance(value, list) else sp.srepr(value.func)[-20:-2],
)
def test_values_agree_with_mpmath(expression, values):
    (result,) = vectorize((expression,), (z, a))(np.array(values, dtype=float), 2.5)
    assert result == pytest.approx(
        [evaluate_exactly(expression, v) for v in values], rel=1e-11, abs=0
    )


@pytest.mark.parametrize("order", [1, 2, 4])
def test_derivatives_of_zeta(order):
    values = [1.05, 2, 9]
    (result,) = vectorize((sp.zeta(z + 1).diff(z, order),), (z,))(np.array(values) - 1)
    assert result == pytest.approx([float(mpmath.zeta(s, 1, order)) for s in values], rel=1e-10)


def test_derivative_of_a_bessel_function_in_its_order():
    (result,) = vectorize((sp.besselk(a, z).diff(a),), (z, a))(np.array([2.0]), 1.0)
    assert result == pytest.approx(float(mpmath.besselk(0, 2)) / 2)


def test_constants_stay_scalars_and_poles_are_silent():
    constant, pole = vectorize((sp.Integer(3), 1 / z), (z,))(np.array([0.0, 2.0]))
    assert constant == 3
    assert pole.tolist() == [np.inf, 0.5]


def test_mpmath_avoids_cancellation_and_gives_nan_off_the_real_line():
    function = vectorize_mpmath(((sp.sin(z) - z) / z**3, log(z)), (z,))
    ratio, logarithm = function(np.array([1e-12, -1e-12]))
    assert ratio == pytest.approx([-1 / 6, -1 / 6])
    assert np.isnan(logarithm).tolist() == [False, True]


@pytest.mark.parametrize("order", range(1, 7))
def test_polygamma_of_a_long_array(order):
    z, values = sp.Symbol("z"), np.geomspace(1e-5, 1e8, 500)
    (actual,) = vectorize((sp.polygamma(order, z),), (z,))(values)
    np.testing.assert_allclose(actual, special.polygamma(order, values), rtol=1e-14)


@pytest.mark.parametrize(
    "formula",
    ["log(z**500 * (1 - z)**700)", "log(1 + z**10)", "log(1 - z**11)", "z**400 / (z + 1/100)**400"],
)
def test_a_high_power_keeps_its_digits(formula):
    z = sp.Symbol("z", real=True)
    expression = sp.sympify(formula, {"z": z})
    expected = expression.subs(z, sp.Rational(1, 64)).evalf(50)
    assert vectorize((expression,), (z,))(np.array(1 / 64))[0] == pytest.approx(
        float(expected), rel=1e-11, abs=0
    )
