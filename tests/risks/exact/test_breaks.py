"""Thresholds between the nodes, and the kinks that a cap makes."""

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, special, stats

import paperlib as pl
from paperlib import families
from paperlib._numerics.integration.zeros import find_turns
from paperlib.exceptions import ExactRiskUnavailableError

line, plane, space = (families.normal_mean(d) for d in (1, 2, 3))
(theta,) = line.coords
N = 10
ERROR = N**-0.5


def create_thresholded_estimator(condition, coords):
    return pl.Corrected([sp.Piecewise((-N * x, condition), (0, True)) for x in coords])


def compute_loss_reduction(x, truth):
    """The gain's integrand in one coordinate, where the estimate is 0."""
    return N**2 * ((x - truth) ** 2 - truth**2) / 2 * stats.norm.pdf(x, truth, ERROR)


def integrate_piecewise(function, *ends):
    return integrate.fixed_quad(function, *ends, n=30)[0]


@pytest.mark.parametrize(
    "condition", [abs(theta) < 0.01, theta**2 < 1e-4, (theta > -0.01) & (theta < 0.01)]
)
def test_a_narrow_threshold(condition):
    gain = pl.exact_risk(line, create_thresholded_estimator(condition, [theta]), 0.5, N).gain
    assert gain == pytest.approx(-4.8184205e-5, rel=1e-7)
    assert gain == pytest.approx(
        integrate_piecewise(lambda x: compute_loss_reduction(x, 0.5), -0.01, 0.01), rel=1e-9
    )


def test_a_narrow_threshold_in_each_coordinate():
    def create_estimator(model):
        return pl.Corrected(
            [create_thresholded_estimator(abs(x) < 0.01, [x]).h[0] for x in model.coords]
        )

    assert pl.exact_risk(plane, create_estimator(plane), [0.5] * 2, N).gain == pytest.approx(
        2 * -4.8184205e-5, rel=1e-7
    )
    with pytest.raises(ExactRiskUnavailableError, match="radial"):
        pl.exact_risk(space, create_estimator(space), [0.5] * 3, N)


def test_a_small_ball():
    x = np.array(space.coords)
    inside = sum(x**2) < 1e-4

    def integrate_over_sphere(
        r,
    ):  # the MLE's density, times 100 (r^2/2 - r cos/2), over the sphere of radius r
        pull = N * r / 2
        angular = r**2 * special.spherical_in(0, pull) - r * special.spherical_in(1, pull)
        return 200 * np.pi * r**2 * angular * np.exp(-5 * (r**2 + 0.25)) * (5 / np.pi) ** 1.5

    gain = pl.exact_risk(space, create_thresholded_estimator(inside, x), [0.5, 0, 0], N).gain
    assert gain == pytest.approx(
        integrate_piecewise(integrate_over_sphere, 0, 0.01), rel=1e-8, abs=0
    )
    with pytest.raises(ExactRiskUnavailableError, match="radial"):
        pl.exact_risk(
            space, pl.Corrected([sp.Piecewise((1, inside), (0, True)), 0, 0]), [0.5, 0, 0], N
        )


def test_a_small_disc_and_a_crossing_are_found_between_the_nodes():
    def evaluate_curves(x, y):
        return np.array([(x - 0.33) ** 2 + (y - 0.52) ** 2 - 1e-6, x - y + 0.7, x + y - 0.1])

    grid = np.linspace(-1, 1, 21)
    actual = find_turns(evaluate_curves, grid, grid, crossed_count=2)
    assert abs(actual[:, None] - [0.329, 0.331, -0.3]).min(axis=0).max() < 1e-8


def compute_capped_half_square(law, cap):
    return integrate.quad(law.sf, 0, 2 * N * cap, epsabs=0, epsrel=1e-11)[0] / (2 * N)


@pytest.mark.parametrize(("d", "cap"), [(1, 1e-6), (1, 0.1), (5, 0.3)])
def test_a_cap_on_normal_means(d, cap):
    model = families.normal_mean(d)
    result = pl.exact_risk(model, pl.Corrected([-x for x in model.coords]), [0.4] * d, N, cap=cap)
    shrunk = stats.ncx2(d, N * d * (0.04 / 0.9) ** 2, scale=0.81)
    expected = [compute_capped_half_square(law, cap) for law in (stats.chi2(d), shrunk)]
    assert [result.mle_risk, result.risk] == pytest.approx(expected, rel=1e-9, abs=0)


def test_a_cap_on_an_infinite_normal_risk():
    def integrate_over_mean(v):  # the loss is base + z^2/(4v) at n = 2
        base = (np.log(v) + 1 / v - 1) / 2
        edge = 4 * v * max(2 - base, 0)
        below = base * stats.chi2.cdf(edge, 1) + stats.chi2.cdf(edge, 3) / (4 * v)
        return (2 - below - 2 * stats.chi2.sf(edge, 1)) * stats.chi2.pdf(2 * v, 1) * 2

    first = -1 / special.lambertw(-np.exp(-5), -1).real
    expected = 2 - integrate.quad(integrate_over_mean, first, 40, epsabs=1e-12, epsrel=1e-12)[0]
    result = pl.exact_risk(families.normal(), None, [1, 3], 2, alpha=1, cap=2)
    assert result.mle_risk == pytest.approx(expected, rel=1e-9)


def test_a_cap_on_a_pole():
    def compute_capped_term(x):
        return min((x - 1 / (N * x)) ** 2 / 2, 1) * stats.norm.pdf(x, 0, ERROR)

    kinks = (np.sqrt(2 + 4 / N) + np.array([-1, 1]) * np.sqrt(2)) / 2
    expected = 2 * integrate.quad(compute_capped_term, 0, 5, points=kinks, epsabs=1e-13)[0]
    pole = pl.Corrected(-1 / theta)
    assert pl.exact_risk(line, pole, 0, N, cap=1).risk == pytest.approx(expected, rel=1e-9)
    with pytest.raises(ValueError, match="cap="):
        pl.exact_risk(line, pole, 0, N)


def test_a_cap_on_a_field_that_overflows():
    def compute_capped_term(x):
        return min((x + np.exp(min(x**4, 50))) ** 2 / 2, 1) * stats.norm.pdf(x)

    expected = integrate.quad(
        compute_capped_term, -9, 9, points=[-1, 0, 1], epsabs=1e-12, epsrel=0, limit=200
    )[0]
    result = pl.exact_risk(line, pl.Corrected(sp.exp(theta**4)), 0, n=1, cap=1)
    assert result.risk == pytest.approx(expected, rel=1e-9)


def test_a_high_cap_on_a_pole_in_the_plane():
    x = np.array(plane.coords)
    low, high = (
        pl.exact_risk(plane, pl.Corrected(-x / sum(x**2)), [0.3, 0], N, cap=c).risk
        for c in (1e3, 1e4)
    )
    # Near the pole the loss is 1/(2 N^2 r^2), so the risk grows like the logarithm of the cap.
    density = stats.multivariate_normal.pdf([0, 0], [0.3, 0], 1 / N)
    assert high - low == pytest.approx(np.pi * density / (2 * N**2) * np.log(10), rel=1e-3)


def test_a_mean_corrected_below_zero_costs_the_cap():
    def compute_weighted_loss(root):  # the estimate is root^2, and the MLE is 1/5 more
        loss = 4 - 8 * root / (1 + root**2)
        return loss * stats.gamma.pdf(root**2 + 0.2, 5, scale=0.2) * 2 * root

    expected = integrate.quad(compute_weighted_loss, 0, 5, epsabs=1e-13)[0] + 6 * stats.gamma.cdf(
        1, 5
    )
    result = pl.exact_risk(families.exponential(), pl.Corrected(-1), 1, 5, alpha=0, cap=6)
    assert result.risk == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("cap", [1, 10])
@pytest.mark.parametrize("field", ["sigma * tanh(mu)", "tanh(3 * mu / sigma)"])
def test_a_cap_with_a_smooth_nonlinear_field(field, cap):
    """The losses' level curves nearly coincide, which is no discontinuity of the estimator."""
    compute_field = sp.lambdify(sp.symbols("mu sigma"), sp.sympify(field))
    z, log_ratio = np.linspace(-9, 9, 1501), np.linspace(-5, 2, 1501)[:, None]
    mean, sd = 0.3 + ERROR * z, np.exp(log_ratio)
    weights = stats.norm.pdf(z) * stats.chi2.pdf(N * sd**2, N - 1) * sd**2
    mle_loss, loss = (
        np.minimum(((x - 0.3) ** 2 + sd**2 - 1) / 2 - log_ratio, cap)
        for x in (mean, mean + compute_field(mean, sd) / N)
    )
    result = pl.exact_risk(families.normal(), pl.Corrected([field, 0]), (0.3, 1), N, cap=cap)
    assert result.gain == pytest.approx(N**2 * np.average(mle_loss - loss, weights=weights), 1e-6)


def test_many_steps_in_the_outer_variable_are_refused():
    estimator = pl.Corrected([0, "floor(3000 * sigma) / 3000"])
    with pytest.raises(ExactRiskUnavailableError, match="use simulate_risk|needs simulate_risk"):
        pl.exact_risk(families.normal(), estimator, (0, 1), N)
