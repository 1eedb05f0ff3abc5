import mpmath as mp
import numpy as np
import pytest
import sympy as sp
from scipy import integrate, stats

import paperlib as pl
from paperlib import families

(mean,) = families.exponential().coords
mu, sigma = families.normal().coords
(theta,) = families.normal_mean(1).coords


@pytest.mark.parametrize("alpha", [-1, 0.2])
@pytest.mark.parametrize("n", [1, 4, 10**8])
@pytest.mark.parametrize("h", [sp.sqrt(mean), sp.Abs(mean - 2), sp.Heaviside(mean - 2)])
@mp.workdps(30)
def test_exponential_against_high_precision(h, n, alpha):
    field, a = sp.lambdify(mean, h, "mpmath"), (1 - mp.mpf(alpha)) / 2

    def loss(ratio):
        if alpha == -1:
            return ratio - 1 - mp.log(ratio)
        return (1 - ratio ** (1 - a) / (a + (1 - a) * ratio)) / (a * (1 - a))

    def compute_loss_reduction(x):
        density = mp.exp(n * mp.log(n * x) - n * x - mp.loggamma(n)) / x
        return n**2 * density * (loss(x) - loss(x + field(2 * x) / (2 * n)))

    pieces = [0, 1, 8, 90] if n < 100 else [0.999, 1, 1.001]
    result = pl.exact_risk(families.exponential(), pl.Corrected(h), 2, n, alpha)
    assert result.gain == pytest.approx(
        float(mp.quad(compute_loss_reduction, pieces, maxdegree=5)), rel=1e-9
    )


@pytest.mark.parametrize("n", [2, 4, 30, 10**8])
@mp.workdps(40)
def test_normal_with_a_scaled_sigma_has_closed_forms(n):
    estimator = pl.Corrected([0, sigma / 2])
    mean_log = mp.digamma(mp.mpf(n - 1) / 2) + mp.log(mp.mpf(2) / n)
    squares = 1, (1 + mp.mpf(1) / (2 * n)) ** 2
    risks = {-1: [(mp.mpf(1 + c * (n - 1)) / n - 1 - mean_log - mp.log(c)) / 2 for c in squares]}
    if n > 3:
        risks[1] = [(mp.mpf(n + 1) / (c * (n - 3)) - 1 + mean_log + mp.log(c)) / 2 for c in squares]
    for alpha, (mle_risk, risk) in risks.items():
        result = pl.exact_risk(families.normal(), estimator, [5, 3], n, alpha)
        expected = [float(x) for x in (mle_risk, risk, n**2 * (mle_risk - risk))]
        np.testing.assert_allclose([result.mle_risk, result.risk, result.gain], expected, rtol=1e-9)


@pytest.mark.parametrize("n", [1, 5])
def test_normal_conjugate_bayes_against_scipy(n):
    def loss(average, squares):
        centre = n * average / (n + 2)
        variance = (squares + n * average**2 + 2 * 0.25) / (n + 2) - centre**2
        total = variance + 4
        return 4 - 4 * np.sqrt(4 * variance**0.5 / total) * np.exp(-((centre - 1) ** 2) / 4 / total)

    def integrate_over_mean(squares):
        weighted = lambda z: np.exp(-z * z / 2) * loss(1 + 2 * z / n**0.5, squares)  # noqa: E731
        return integrate.quad(weighted, -9, 9, epsabs=1e-12)[0] / np.sqrt(2 * np.pi)

    expected = (
        integrate_over_mean(0) if n == 1 else stats.chi2(n - 1, scale=4).expect(integrate_over_mean)
    )
    result = pl.exact_risk(families.normal(), pl.ConjugateBayes(2, [0, 0.5]), [1, 2], n, alpha=0)
    assert result.risk == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("n", [100, 10**8])
def test_a_mean_far_from_zero_costs_no_digits(n):
    far, near = (
        pl.exact_risk(families.normal(), pl.ConjugateBayes(2, [at, 2 * unit]), [at, unit], n)
        for at, unit in ((1e4, 0.01), (0, 1))
    )
    assert far.gain == pytest.approx(near.gain, rel=1e-9)


def test_a_kink_across_the_axes():
    model = families.normal_mean(2)
    first, second = model.coords
    result = pl.exact_risk(model, pl.Corrected([abs(first - second), 0]), [1, 1], n=5)
    assert result.gain == pytest.approx(-1 / 5, rel=1e-9)  # the cross term vanishes by symmetry


def test_soft_thresholding_and_a_removable_singularity():
    model, n = families.normal_mean(1), 4
    for h, kinks in (-sp.sign(theta) * sp.Min(n * abs(theta), 1), 0.25), (sp.sin(theta) / theta, 0):
        field = sp.lambdify(theta, h)
        expected = integrate.quad(
            lambda x, f=field: stats.norm.pdf(x, scale=0.5) * (x + f(x) / n) ** 2 / 2,
            *(-6, 6),
            points=[-kinks, kinks],
            epsabs=1e-13,
        )[0]
        assert pl.exact_risk(model, pl.Corrected(h), 0, n).risk == pytest.approx(expected, rel=1e-9)


def test_an_estimator_that_is_always_right():
    result = pl.exact_risk(families.exponential(), pl.Corrected(3 * (1 - mean)), at=1, n=3)
    assert result.risk < 1e-28
    assert result.gain == pytest.approx(9 * result.mle_risk)


@pytest.mark.parametrize(("power", "n", "finite"), [(1, 1, False), (1, 2, True), (5, 1, False)])
def test_a_pole_at_the_boundary(power, n, finite):
    result = pl.exact_risk(families.exponential(), pl.Corrected(mean**-power), at=1, n=n)
    assert np.isfinite(result.risk) if finite else result.gain == -np.inf


@pytest.mark.parametrize(
    ("model", "estimator", "at", "n", "alpha"),
    [
        (families.normal_mean(1), pl.Corrected(sp.exp(theta**4)), 0, 10, -1),
        (families.normal_mean(1), pl.Corrected(-1 / theta), 0, 10, -1),
        (families.normal(), pl.ConjugateBayes(2, [0, 0]), [0.3, 1], 2, 1),
    ],
)
def test_other_divergent_integrals_give_no_number(model, estimator, at, n, alpha):
    with pytest.raises(ValueError, match="infinite"):
        pl.exact_risk(model, estimator, at, n, alpha)


def test_leaving_the_model_is_reported_with_its_probability():
    with pytest.raises(ValueError, match=f"probability {stats.gamma.cdf(1, 5):.4g} "):
        pl.exact_risk(families.exponential(), pl.Corrected(-1), at=1, n=5)
    with pytest.raises(ValueError, match=f"probability {stats.chi2.cdf(0.1, 9):.4g} .*sigma > 0"):
        pl.exact_risk(families.normal(), pl.Corrected([0, -1]), at=[0, 1], n=10)
    assert np.isfinite(pl.exact_risk(families.exponential(), pl.Corrected(-1), at=1, n=30).gain)
