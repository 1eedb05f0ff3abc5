import numpy as np
import pytest
import sympy as sp
from examples import EXAMPLES, create_generic_field, list_nearby_points
from numpy.testing import assert_allclose

import paperlib as pl

# Log-density, coordinates, support, field, point, metric; then the gain, the gap and the gain at
# alpha = 0, computed from the definitions in at least 25 digits.
LIMITS = {
    "gamma": (
        "k*log(r) - loggamma(k) + (k - 1)*log(x) - r*x",
        "k r",
        sp.Interval(0, sp.oo),
        ["-2*k", "-2*r"],
        [3.0, 1.5],
        [[0.39493406684822646, -0.6666666666666666], [-0.6666666666666666, 1.3333333333333333]],
        [-0.20307536969247916, -1.311888572960555, 1.3440557135197224],
    ),
    "cauchy": (
        "-log(pi*s) - log(1 + ((x - mu)/s)**2)",
        "mu s",
        sp.Reals,
        ["0", "s"],
        [0.5, 2.0],
        [[0.125, 0.0], [0.0, 0.125]],
        [0.75, 0.5, 0.75],
    ),
    "logistic": (
        "-((x - mu)/s) - log(s) - 2*log(1 + exp(-((x - mu)/s)))",
        "mu s",
        sp.Reals,
        ["-mu", "s/2"],
        [0.5, 1.5],
        [[0.14814814814814814, 0.0], [0.0, 0.6355360198068819]],
        [1.3027369759107958, 1.105473951821592, 1.7153217015217266],
    ),
    "student t": (
        "loggamma((nu + 1)/2) - loggamma(nu/2) - log(pi*nu)/2 - log(s)"
        " - (nu + 1)/2*log(1 + ((x - mu)/s)**2/nu)",
        "mu s nu",
        sp.Reals,
        ["0", "s/2", "-nu"],
        [0.0, 1.0, 5.0],
        [
            [0.75, 0.0, 0.0],
            [0.0, 1.25, -0.041666666666666664],
            [0.0, -0.041666666666666664, 0.0030225889796687737],
        ],
        [-0.3232773663373682, -0.6214763952498945, 1.022595135708386],
    ),
    "negative binomial": (
        "loggamma(x + r) - loggamma(r) - loggamma(x + 1) + r*log(r/(r + mu)) + x*log(mu/(r + mu))",
        "mu r",
        sp.Naturals0,
        ["1/2", "-r"],
        [3.0, 2.0],
        [[0.13333333333333333, 0.0], [0.0, 0.03844679563243677]],
        [-0.10758309020350534, -0.20114334813504556, 0.3269922117918569],
    ),
    "curved normal": (
        "-log(t) - (x - t)**2/(2*t**2) - log(2*pi)/2",
        "t",
        sp.Reals,
        ["1 - t"],
        [1.5],
        [[1.3333333333333333]],
        [0.5, 0.3333333333333333, 0.1111111111111111],
    ),
}
x, a, b = sp.symbols("x a b", positive=True)


@pytest.mark.parametrize("row", LIMITS.values(), ids=LIMITS)
def test_limits_from_a_log_density(row):
    log_density, names, support, h, at, metric, expected = row
    model = pl.Model.from_log_density(log_density, sp.Symbol("x"), sp.symbols(names), support)
    found = pl.gain(model, h, at=at), pl.pythagorean_gap(model, h, at=at), pl.gain(model, h, 0, at)
    assert_allclose(model.metric(at), metric, rtol=1e-8, atol=1e-11)
    assert_allclose(found, expected, rtol=1e-8)


@pytest.mark.parametrize("d", [1, 2, 5, 10])
def test_the_gap_of_add_half_is_a_plain_number(d):
    model = pl.families.multinomial(d + 1)
    assert (
        pl.pythagorean_gap(model, [0.5 - (d + 1) * p / 2 for p in model.coords])
        == sp.S(d * (d + 1)) / 2
    )


def test_the_multinomial_from_its_cumulant_has_the_same_gap():
    beta = sp.symbols("beta:3")
    model = pl.Model.from_cumulant(sp.log(1 + sum(map(sp.exp, beta))), beta)
    assert pl.pythagorean_gap(model, pl.skewness_vector(model) / 2) == 6


@pytest.mark.parametrize("name", sorted(EXAMPLES.keys() - {"cauchy", "curved_normal"}))
def test_the_conjugate_formula_is_theorem_1(name):
    model, chi = EXAMPLES[name]
    points = list_nearby_points(chi)
    theorem = pl.pythagorean_gap(model, pl.conjugate_field(model, 3, chi), at=points)
    assert_allclose(pl.conjugate_gap(model, 3, chi, points), theorem, rtol=1e-9)


@pytest.mark.parametrize("name", EXAMPLES)
def test_corollary_1_is_a_laplacian(name):
    model, point = EXAMPLES[name]
    u = sum(create_generic_field(model))
    expected = -pl.laplacian(model, sp.exp(u), point) * model.evaluate(sp.exp(-u), point)
    assert_allclose(pl.prior_gap(model, u, at=point), expected, rtol=1e-9)


def test_a_prior_mean_in_floating_point():
    model = pl.Model.from_cumulant(sp.log(1 + sp.exp(a) + sp.exp(b)), [a, b])
    logits = pl.conjugate_gap(model, 2, np.log([2.0, 4.0]), at=np.log([1.5, 2.5]))
    cells = pl.conjugate_gap(pl.families.multinomial(3), 2, (2 / 7, 4 / 7), at=(0.3, 0.5))
    assert logits == pytest.approx(cells, rel=1e-12)


def test_a_contrast_gives_what_its_alpha_gives():
    model, alpha = pl.families.poisson(), sp.Rational(1, 3)
    w = (1 + alpha) / 2
    rho = (1 - sp.exp(a ** (1 - w) * b**w - (1 - w) * a - w * b)) / (w * (1 - w))
    h, contrast = create_generic_field(model), pl.Contrast(rho, a, b)
    assert pl.gain(model, h, contrast=contrast) == pl.gain(model, h, alpha)
    assert pl.gain(model, h, at=2, contrast=contrast) == pytest.approx(pl.gain(model, h, alpha, 2))


@pytest.mark.parametrize(
    ("rho", "message"),
    [
        ((a - b) ** 2, "not the Fisher metric"),
        ((a - b) ** 2 / (2 * b) + 1, "rho is not 0"),
        (a * sp.log(a / b), "gradient"),
        (abs(a - b) ** 2.5, "derivative|Fisher"),
    ],
)
def test_what_is_no_contrast_is_refused(rho, message):
    with pytest.raises(ValueError, match=message):
        pl.gain(pl.families.poisson(), 1, contrast=pl.Contrast(rho, a, b))


@pytest.mark.parametrize("alpha", [2, float("nan"), [0, 1], "kl"])
def test_a_bad_alpha_is_refused(alpha):
    with pytest.raises(ValueError, match="alpha"):
        pl.gain(pl.families.poisson(), 1, alpha, at=1)


def test_a_conjugate_prior_needs_an_exponential_family():
    with pytest.raises(ValueError, match="full exponential family"):
        pl.conjugate_gap(pl.families.cauchy(), 1, (0, 1))
