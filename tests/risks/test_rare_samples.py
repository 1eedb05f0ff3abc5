"""Both routes see narrow peaks, and every sample with a probability above about 1e-30."""

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, stats

import paperlib as pl
from paperlib import families
from paperlib.exceptions import UndefinedRiskError

LINE, NORMAL = families.normal_mean(1), families.normal()
N, CENTER = 10, 0.3
ERROR = N**-0.5
PEAKS = {
    "gaussian": lambda u: 5 * sp.exp(-(u**2)),
    "lorentzian": lambda u: 5 / (1 + u**4),
    "two_steps": lambda u: sp.tanh(u) - sp.tanh(u - 2),
    "variable_exponent": lambda u: 2 ** -(u**2),
    "large_exponent": lambda u: (1 + u**2 / 500) ** -500,
}


def integrate_gain(create_peak, width):
    """The gain of a correction to one normal mean, on panels that resolve the peak."""
    h = sp.lambdify(u := sp.Symbol("u"), create_peak(u))

    def compute_integrand(u):
        mle = CENTER + width * u
        return -(N * mle * h(u) + h(u) ** 2 / 2) * stats.norm.pdf(mle, 0, ERROR) * width

    edges = [-1e3, -100, -10, 0, 10, 100, 1e3]
    return sum(
        integrate.fixed_quad(compute_integrand, *edges[i : i + 2], n=200)[0] for i in range(6)
    )


@pytest.mark.parametrize("width", [1e-2 * ERROR, 1e-3 * ERROR, 1e-5 * ERROR])
@pytest.mark.parametrize("create_peak", PEAKS.values(), ids=PEAKS)
def test_a_narrow_peak_of_a_correction_is_integrated(create_peak, width):
    h = create_peak((LINE.coords[0] - CENTER) / width)
    gain = pl.exact_risk(LINE, pl.Corrected(h), 0, N).gain
    assert gain == pytest.approx(integrate_gain(create_peak, width), rel=1e-6)


def test_a_narrow_peak_of_a_prior_is_integrated():
    """The posterior is log-concave, so the MLE increases with the mode, which is the variable."""
    (theta,), width, n, truth = LINE.coords, 1e-3, 10, 0.2
    log_prior = 2 * width**2 * sp.exp(-(((theta - 0.37) / width) ** 2) / 2)
    modes = np.linspace(0.37 - 12 * width, 0.37 + 12 * width, 2001)
    slope, curvature = (sp.lambdify(theta, log_prior.diff(theta, k))(modes) for k in (1, 2))
    mles = modes - slope / n
    density = stats.norm.pdf(mles, truth, n**-0.5) * (1 - curvature / n)
    expected = n**2 * np.trapezoid(
        ((mles - truth) ** 2 - (modes - truth) ** 2) / 2 * density, modes
    )
    gain = pl.exact_risk(LINE, pl.PosteriorMode(log_prior), truth, n).gain
    assert gain == pytest.approx(expected, rel=1e-6, abs=0)


def test_a_narrow_peak_in_one_of_two_coordinates():
    # The loss separates, so a correction to the mean gains what it does with a known variance.
    create_peak, width = PEAKS["gaussian"], 1e-3 * ERROR
    h = [create_peak((NORMAL.coords[0] - CENTER) / width), 0]
    gain = pl.exact_risk(NORMAL, pl.Corrected(h), (0, 1), N).gain
    assert gain == pytest.approx(integrate_gain(create_peak, width), rel=1e-6)


def test_a_narrow_peak_keeps_a_correction_from_being_radial():
    create_peak, width = PEAKS["gaussian"], 1e-3 * ERROR
    plane = families.normal_mean(2)
    h = [create_peak((plane.coords[0] - CENTER) / width), 0]
    gain = pl.exact_risk(plane, pl.Corrected(h), (0, 1), N).gain
    assert gain == pytest.approx(integrate_gain(create_peak, width), rel=1e-6)


def test_a_narrow_peak_of_an_estimand_is_integrated():
    # The estimate MLE + 1/N reaches the peak from another MLE, and the true value is 0.
    width = 1e-3 * ERROR
    estimand = sp.exp(-(((LINE.coords[0] - CENTER) / width) ** 2))
    result = pl.exact_risk(LINE, pl.Corrected(1), 0, N, estimand=estimand)
    expected = np.pi**0.5 * width * stats.norm.pdf([CENTER, CENTER - 1 / N], 0, ERROR)
    assert [result.mle_bias, result.bias] == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("route", [pl.exact_risk, pl.simulate_risk])
@pytest.mark.parametrize("distance", [7, 10, 11.5])
@pytest.mark.parametrize("create_pole", [lambda u: 1 / u, lambda u: 1 / sp.tanh(u)])
def test_a_distant_pole_of_a_correction_is_refused_without_a_cap(route, distance, create_pole):
    estimator = pl.Corrected(create_pole(LINE.coords[0] - distance * ERROR))
    with pytest.raises(
        UndefinedRiskError, match=f"h has a pole at theta1 = {distance * ERROR:.6f}"
    ):
        route(LINE, estimator, 0, N)
    h = sp.lambdify(LINE.coords, estimator.h)
    expected = stats.norm(0, ERROR).expect(lambda x: (x + h(x) / N) ** 2 / 2, lb=-2, ub=2)
    assert route(LINE, estimator, 0, N, cap=5).risk == pytest.approx(expected, rel=1e-3)


def test_a_pole_between_the_values_of_a_count_is_harmless():
    model = families.poisson()
    estimator = pl.Corrected(0.01 / (model.coords[0] - 2.05) ** 2)
    simulated = pl.simulate_risk(model, estimator, 2, N)
    assert abs(simulated.gain - pl.exact_risk(model, estimator, 2, N).gain) < 4 * simulated.gain_se


def test_a_rare_poisson_limit_makes_the_error_of_the_size_infinite():
    model = families.negative_binomial()
    options = {"at": (4, 2.5), "n": 300, "replicates": 100, "estimand": model.coords[1]}
    with pytest.raises(UndefinedRiskError, match="too rare to be drawn"):
        pl.simulate_risk(model, None, **options)
    assert np.isfinite(pl.simulate_risk(model, None, cap=100, **options).risk)


def test_rare_large_shapes_dominate_the_reverse_loss_of_a_weibull():
    with pytest.raises(UndefinedRiskError, match="too rare to be drawn"):
        pl.simulate_risk(families.weibull(), None, (2, 1), 20, alpha=1, replicates=2000)


@pytest.mark.parametrize(("alpha", "n"), [(-1, 10), (1, 60)])
def test_an_accepted_weibull_risk_is_that_of_any_large_cap(alpha, n):
    uncapped, capped = (
        pl.simulate_risk(families.weibull(), None, (2, 1), n, alpha, 2000, cap=cap).risk
        for cap in (None, 1e12)
    )
    assert uncapped == pytest.approx(capped, rel=1e-12)
