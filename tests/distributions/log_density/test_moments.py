from itertools import combinations_with_replacement

import mpmath
import numpy as np
import pytest
import sympy as sp
from scipy import special

import paperlib as pl
from paperlib.distributions.log_density import SymbolicLogDensity, compute_score_moments

x, m = sp.symbols("x m")
a = sp.Symbol("a", positive=True)
EULER = (1 - np.euler_gamma) ** 2 + np.pi**2 / 6


def trigamma(value):
    return mpmath.psi(1, value)


def von_mises(mean, kappa):
    with mpmath.workdps(40):
        length = mpmath.besseli(1, kappa) / mpmath.besseli(0, kappa)
        return [kappa * length, 1 - length / kappa - length**2]


def student(location, scale, nu):
    with mpmath.workdps(40):
        nu = mpmath.mpf(nu)
        shape = (trigamma(nu / 2) - trigamma((nu + 1) / 2)) / 4
        shape -= (nu + 5) / (2 * nu * (nu + 1) * (nu + 3))
        return [(nu + 1) / (nu + 3) / scale**2, 2 * nu / (nu + 3) / scale**2, shape]


# The diagonal of the Fisher information in closed form, and the points at which to try it.
INFORMATION = {
    "normal": (
        lambda m, s: [1 / s**2, 2 / s**2],
        [(12, 2), (1e4, 1e-2), (0, 1e-20), (0, 1e20), (-1e7, 1)],
    ),
    "gamma": (
        lambda k, r: [trigamma(k), k / r**2],
        [(3, 1.5), (1e6, 1), (0.05, 1), (1e-3, 1e5), (1e9, 3)],
    ),
    "poisson": (lambda mean: [1 / mean], [(5e-11,), (2,), (1e4,), (1e6,)]),
    "even poisson": (lambda mean: [1 / mean], [(5,)]),
    "weibull": (lambda k, s: [EULER / k**2, (k / s) ** 2], [(2, 3), (0.1, 1e3), (200, 1)]),
    "logistic": (
        lambda m, s: [1 / (3 * s**2), (3 + np.pi**2) / (9 * s**2)],
        [(0.5, 1.5), (1e4, 0.01)],
    ),
    "gumbel": (lambda m, s: [1 / s**2, EULER / s**2], [(0.5, 1.5), (1e4, 0.01), (-1e4, 0.01)]),
    "cauchy": (lambda m, s: [0.5 / s**2] * 2, [(0.5, 2), (1e4, 0.01)]),
    "student": (student, [(0, 1, 5), (3, 2, 0.3), (0, 1, 1e5)]),
    "beta": (
        lambda p, q: [trigamma(p) - trigamma(p + q), trigamma(q) - trigamma(p + q)],
        [(2, 3), (0.5, 0.5), (0.02, 0.01), (1e4, 3e4)],
    ),
    "log-normal": (lambda m, s: [1 / s**2, 2 / s**2], [(0, 1), (50, 30)]),
    "inverse gaussian": (lambda m, k: [k / m**3, 0.5 / k**2], [(1, 2), (1, 1e-3), (100, 1e6)]),
    "lomax": (lambda k, s: [1 / k**2, k / (k + 2) / s**2], [(2, 1), (0.05, 10)]),
    "pareto": (lambda k: [1 / k**2], [(0.01,), (1e5,)]),
    "negated exponential": (lambda rate: [1 / rate**2], [(2,)]),
    "piecewise exponential": (lambda rate: [1 / rate**2], [(2,), (1e3,)]),
    "laplace scale": (lambda s: [1 / s**2], [(2,)]),
    "von mises": (von_mises, [(0, 2), (3.1, 1e3), (1, 1e5)]),
    "mixture": (
        lambda w, m, n, s: [1 / (w * (1 - w)), w, (1 - w) / s**2, 2 * (1 - w) / s**2],
        [(0.3, 0, 1000, 0.01), (1e-9, -500, 40, 1)],
    ),
    "geometric": (lambda p: [1 / (p**2 * (1 - p))], [(0.3,), (1e-7,)]),
    "two-sided geometric": (
        lambda q: [2 * (1 + q**2) / (q * (1 - q**2) ** 2)],
        [(0.5,), (0.9999,)],
    ),
    "binomial": (lambda p: [2000 / (p * (1 - p))], [(0.3,), (0.9999,)]),
    "bernoulli": (lambda p: [1 / (p * (1 - p))], [(0.3,), (1e-12,)]),
    "zero-inflated": (lambda k, w: [(1 - w) / k, 1 / (w * (1 - w))], [(1e4, 0.2), (1e4, 1e-5)]),
    "zeta": (
        lambda s: [
            mpmath.zeta(s, 1, 2) / mpmath.zeta(s) - (mpmath.zeta(s, 1, 1) / mpmath.zeta(s)) ** 2
        ],
        [(3,), (1.5,)],
    ),
}


@pytest.mark.parametrize("name", INFORMATION)
def test_information_matches_its_closed_form(densities, name):
    formula, points = INFORMATION[name]
    products = [((i,), (i,)) for i in range(len(points[0]))]
    expected = np.array([formula(*point) for point in points], dtype=float)
    np.testing.assert_allclose(
        compute_score_moments(densities[name], products, points), expected, 1e-8
    )


@pytest.mark.parametrize(
    ("name", "point", "breaks"),
    [
        ("kumaraswamy", (2, 3), [0, 0.5, 1]),
        ("gompertz", (0.5, 2), [0, 1, 4]),
        ("rice", (2, 1), [0, 2, 6, 14]),
        ("skew normal", (0, 1, 2), [-3.5, 0, 3, 10]),
        ("mixture", (0.3, 0, 3, 1), [-10, 0, 3, 13]),
        ("exponential power", (1, 2, 4), [-5, 1, 7]),
        ("zero-inflated", (3, 0.2), range(50)),
        ("negative binomial", (3, 2), range(120)),
    ],
)
def test_information_matches_mpmath(densities, name, point, breaks):
    density = densities[name]
    ell = sp.lambdify((density.x, *density.coords), density.expression, "mpmath")

    def integrand(value):
        score = mpmath.diff(lambda last: ell(value, *point[:-1], last), point[-1])
        return score**2 * mpmath.exp(ell(value, *point))

    with mpmath.workdps(22):
        discrete = isinstance(breaks, range)
        expected = sum(map(integrand, breaks)) if discrete else mpmath.quad(integrand, breaks)
    last = (len(point) - 1,)
    assert compute_score_moments(density, [(last, last)], [point]) == pytest.approx(
        float(expected), 1e-8
    )


def test_a_term_that_is_zero_log_zero_is_not_lost(densities):
    q, b, k = 0.8, 1.5, np.arange(1.0, 100)
    survival = np.r_[1, q ** (k**b)]
    slope = np.r_[0, survival[1:] * np.log(q) * k**b * np.log(k)]
    result = compute_score_moments(densities["discrete weibull"], [((1,), (1,))], [[q, b]])
    assert result == pytest.approx(np.sum(np.diff(slope) ** 2 / -np.diff(survival)), 1e-8)


def test_higher_moments_of_the_normal(densities):
    s = 2.0
    expected = {
        ((0,), (1,)): 0,
        ((0,), (0,), (1,)): 2 / s**3,
        ((1,), (1,), (1,)): 8 / s**3,
        ((0, 1), (0,)): -2 / s**3,
        ((0, 0), (1,)): 0,
        ((1, 1, 1),): 10 / s**3,
        ((1, 1, 1, 1),): -54 / s**4,
        ((0, 0, 0), (0,)): 0,
        (): 1,
    }
    result = compute_score_moments(densities["normal"], list(expected), [[12, s]])[0]
    assert result == pytest.approx(list(expected.values()), abs=1e-9)


def test_skewness_of_the_gamma_at_a_large_shape(densities):
    triples = [tuple((i,) for i in t) for t in combinations_with_replacement(range(2), 3)]
    k = 1e6
    result = compute_score_moments(densities["gamma"], triples, [[k, 1]])[0]
    scale = np.array([k**-1.5, k**-0.5, k**0.5, k**1.5])
    expected = np.array([special.polygamma(2, k), 0, 1, -2 * k])
    assert result / scale == pytest.approx(expected / scale, abs=1e-8)


@pytest.mark.parametrize("count", [0, 1201])
def test_any_number_of_points(densities, count):
    points = np.exp(np.random.default_rng(0).uniform(-4, 8, (count, 2)))
    result = compute_score_moments(densities["gamma"], [((0,), (0,)), ((0,), (1,))], points)
    expected = np.column_stack([special.polygamma(1, points[:, 0]), -1 / points[:, 1]])
    np.testing.assert_allclose(result, expected, 1e-8)


@pytest.mark.parametrize(
    ("log_density", "support", "point", "message"),
    [
        (
            -((x - m) ** 2) / 8 - sp.log(8 * sp.pi) / 2,
            sp.Interval(-10, 10),
            12,
            "mass 0.158655253.*m = 12",
        ),
        (-((x - m) ** 2) / 2, sp.Reals, 0, "mass 2.50662827"),
        (-m * x, sp.Interval(0, sp.oo), 1, "mean score for m is -1"),
        (sp.log(m) - m * x, sp.Interval(0, sp.oo), -1, "positive total mass at m = -1"),
        (sp.log(m) - m * x, sp.Interval(0, sp.oo), np.nan, "not finite"),
        (-abs(x - m) - sp.log(2), sp.Reals, 1, "not regular enough.*kink in m"),
        (sp.log(1 + m * (2 * x - 1)), sp.Interval(0, 1), 1, "diverges"),
        (-(1 / m + 1) * sp.log(1 + m * x), sp.Interval(0, sp.oo), -0.2, "support depends"),
    ],
)
def test_the_error_names_the_cause(log_density, support, point, message):
    with pytest.raises(ValueError, match=message):
        compute_score_moments(
            SymbolicLogDensity(log_density, x, (m,), support), [((0,), (0,))], [[point]]
        )


def test_points_of_the_wrong_length_are_refused():
    model = pl.Model.from_log_density(sp.log(a) - a * x, x, [a], sp.Interval(0, sp.oo))
    with pytest.raises(ValueError, match=r"shape \(1, 3\).*length 1, for a"):
        model.metric([[1, 2, 3]])
