import numpy as np
import pytest
import sympy as sp
from scipy import optimize

import paperlib as pl
from paperlib._numerics.maximin import solve_maximin


@pytest.mark.parametrize("d", [1, 2, 4])
def test_the_multinomial_gives_add_one(d):
    model = pl.families.multinomial(d + 1)
    points = np.random.default_rng(0).dirichlet([1] * (d + 1), 300)[:, 1:]
    points = np.vstack([points, [1 / (d + 1)] * d, [1e-9] * d])
    best = pl.best_correction(model, [pl.skewness_vector(model)], points)
    assert best.coefficients == pytest.approx([1], rel=1e-6)
    assert best.gain == pytest.approx(d * (d + 1), rel=1e-6)
    assert best.gain_nearby == pytest.approx(best.gain, rel=1e-5)


def test_the_normal_gives_the_usual_divisor():
    model = pl.families.normal()
    sigma = model.coords[1]
    best = pl.best_correction(model, [(0, sigma)], [(0, 1e-6), (5, 1e6)])
    assert (list(best.h), best.gain) == ([0, sigma / 2], pytest.approx(0.25))


def test_the_exponential_gives_nothing():
    model = pl.families.exponential()
    best = pl.best_correction(model, [model.coords[0]], np.geomspace(0.01, 100, 50))
    assert (list(best.h), best.gain) == ([0], 0)


def test_the_reported_gain_is_that_of_the_field():
    model = pl.families.poisson()
    (mean,), points = model.coords, np.linspace(1, 5, 200)
    best = pl.best_correction(model, [1, mean, mean**2], points, alpha=0)
    assert best.gain == pytest.approx(pl.gain(model, best.h, 0, points).min(), rel=1e-7)
    assert best.gain > pl.best_correction(model, [1, mean], points, alpha=0).gain


@pytest.mark.parametrize("seed", range(12))
def test_the_solution_has_a_certificate(seed):
    """Any average of the gains bounds their minimum, so one that meets it proves optimality."""
    rng = np.random.default_rng(seed)
    count = rng.integers(1, 7)
    units, sizes = 10 ** rng.uniform(-5, 5, count), 10 ** rng.uniform(0, 3, (300, 1))
    slopes = (rng.normal(size=(300, count)) + 4) * sizes
    lengths = rng.normal(size=(300, 2, count)) * np.sqrt(sizes)[..., None]
    coefficients, gain = solve_maximin(slopes * units, lengths * units)
    c = coefficients * units
    hessians = lengths.mT @ lengths
    gains = slopes @ c - hessians @ c @ c / 2
    tight = gains < gain * (1 + 1e-4)
    gradients = np.vstack([(slopes - hessians @ c)[tight].T, np.ones(tight.sum())])
    weights = optimize.nnls(gradients, np.eye(count + 1)[-1])[0]
    slope, hessian = weights @ slopes[tight], np.tensordot(weights, hessians[tight], 1)
    bound = slope @ np.linalg.pinv(hessian) @ slope / (2 * weights.sum())
    assert gain == pytest.approx(gains.min(), rel=1e-9)
    assert gain == pytest.approx(bound, rel=1e-6)


@pytest.mark.parametrize(
    ("basis", "at", "message"),
    [
        (["p", "2*p"], [0.2, 0.4], "linearly dependent"),
        (["p", 0], [0.2, 0.4], "linearly dependent"),
        (["1 - 2*p"], 0.5, "unbounded"),
        ([1, "p"], 0.3, "unbounded"),
        ([], 0.3, "one or more fields"),
        (sp.Symbol("p"), 0.3, "list"),
        ([1], [], "must contain a point"),
    ],
)
def test_a_problem_with_no_answer_is_refused(basis, at, message):
    with pytest.raises(ValueError, match=message):
        pl.best_correction(pl.families.bernoulli(), basis, at)


@pytest.mark.parametrize("edge", [1e-6, 1e-9, 1e-10, 1e-11])
def test_points_very_near_the_boundary_do_not_stall_the_search(edge):
    points = [edge, *np.linspace(0.05, 0.95, 19), 1 - edge]
    for basis in ["1 - 2*p"], [1, "p", "p**2"]:
        best = pl.best_correction(pl.families.bernoulli(), basis, points)
        assert best.gain == pytest.approx(2, rel=1e-4)


@pytest.mark.parametrize(
    ("years", "degree"), [((1990, 2021), 3), ((2000, 2011), 3), ((1990, 2021), 6)]
)
def test_powers_of_a_year_do_as_well_as_powers_of_a_small_number(years, degree):
    model, years = pl.families.normal_mean(1), np.arange(*years)
    basis = [model.coords[0] ** k for k in range(degree + 1)]
    best, centred = (pl.best_correction(model, basis, at) for at in (years, years - 2005))
    assert best.gain == pytest.approx(centred.gain, rel=1e-7)
    exact = pl.gain(model, best.h)
    assert best.gain == pytest.approx(min(exact.subs(basis[1], int(y)) for y in years), rel=1e-7)


def test_shrinkage_towards_the_points_shows():
    model = pl.families.normal_mean(1)
    best = pl.best_correction(model, [1, model.coords[0]], [0, 0.5, 1], alpha=0.5)
    # h = 4(1/2 - theta) gains 4 - 8(theta - 1/2)^2.
    assert (best.gain, best.gain_between, best.gain_nearby) == pytest.approx((2, 2, -0.5))
    assert "alpha = 0.5" in repr(best)
    assert repr(best).endswith("-0.5")


def test_a_dip_between_the_points_shows():
    model = pl.families.normal_mean(1)
    wave = sp.sin(2 * sp.pi * model.coords[0])
    best = pl.best_correction(model, [wave, 1], [0.1, 1.15, 2.2])
    assert best.gain_between < 0 < best.gain


def test_noise_from_quadrature_is_not_a_new_direction():
    x, k, s = sp.symbols("x k s", positive=True)
    log_density = sp.log(k / s) + (k - 1) * sp.log(x / s) - (x / s) ** k
    model = pl.Model.from_log_density(log_density, x, [k, s], sp.Interval(0, sp.oo))
    # By symmetry, the skewness vector is a combination of the other two.
    basis = [(k, 0), (0, s / k), pl.skewness_vector(model)]
    with pytest.raises(ValueError, match="linearly dependent"):
        pl.best_correction(model, basis, [(1, 1), (2, 8)])


def test_estimators_in_the_basis():
    model = pl.families.gamma()
    shape, rate = model.coords
    prior, at = sp.log(shape * rate), [(1, 1), (3, 2), (5, 1)]
    named = pl.best_correction(model, [pl.PosteriorMode(prior), (shape, rate)], at)
    typed = pl.best_correction(model, [pl.grad(model, prior), (shape, rate)], at)
    assert named.coefficients == pytest.approx(typed.coefficients, rel=1e-5)
    assert pl.gain(model, named.h, at=at).min() == pytest.approx(typed.gain, rel=1e-7)
    with pytest.raises(ValueError, match="linearly dependent"):
        pl.best_correction(model, [pl.PosteriorMode(prior), pl.grad(model, prior)], at)


def test_points_that_span_many_orders_of_magnitude_keep_a_positive_gain():
    model, points = pl.families.poisson(), np.geomspace(1e-9, 1e9, 100)
    (mean,) = model.coords
    best = pl.best_correction(model, [1, mean, sp.sqrt(mean)], points)
    assert best.gain > pl.gain(model, 0.5, at=points).min() > 0


@pytest.mark.parametrize("scale", [1e-8, 1e-3, 1e5, 1e12])
def test_the_solution_does_not_depend_on_the_scale_of_the_gain(scale):
    rng = np.random.default_rng(0)
    slopes, lengths = rng.normal(size=(50, 3)) + 2, rng.normal(size=(50, 2, 3))
    expected = solve_maximin(slopes, lengths)[1] * scale**2
    for problem in (slopes * scale, lengths), (slopes, lengths / scale):
        assert solve_maximin(*problem)[1] == pytest.approx(expected, rel=1e-7, abs=0)
