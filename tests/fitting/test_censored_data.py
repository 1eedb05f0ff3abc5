"""Fits to censored data. The expected values come from `survreg`, in R's package survival."""

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose
from scipy import stats

import paperlib as pl
from paperlib import families
from paperlib.exceptions import EstimationError, InvalidArgumentError, UnsupportedError

WEIBULL = families.weibull()
shape, scale = WEIBULL.coords
eta = sp.Symbol("eta", real=True)
LOG_SCALE = WEIBULL.reparametrize([eta, shape], [shape, sp.exp(eta)])
MIXED = stats.CensoredData(
    [2.1, 3.4, 5.9, 7.3, 11.2],
    left=[1.5, 3, 5],
    right=[4, 9, 9, 15],
    interval=[[1, 2.5], [6, 10], [6, 10]],
)
FAILURES = [1764, 2772, 3444, 3542, 3780, 4860, 5196]  # MASS::motors, at 170 degrees
MOTORS = stats.CensoredData(FAILURES, right=[5448] * 3)


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (WEIBULL, [1 / 0.88837287063, np.exp(2.08597184712)]),
        (LOG_SCALE, [2.08597184712, 1 / 0.88837287063]),
        (families.lognormal(), [1.6842810911, 1.0733154439]),
        (families.exponential(), [np.exp(2.0870764456)]),
        (families.normal(), [6.6234594261, 5.8594874979]),
        (pl.Model.from_scipy(stats.fisk, loc=0), [1 / 0.6539055031, np.exp(1.7058503787)]),
    ],
)
def test_the_mle_takes_any_pattern_of_censoring(model, expected):
    assert_allclose(pl.estimate(model, MIXED), expected, rtol=1e-7)


def test_every_form_of_the_data_gives_the_same_estimate():
    model, expected = WEIBULL.censor(right=5448), [1 / 0.34745562983, np.exp(8.53042664852)]
    assert_allclose(pl.estimate(WEIBULL, MOTORS), expected, rtol=1e-9)
    assert_allclose(
        pl.estimate(model, [*FAILURES, 5448], counts=[1] * 7 + [3]), expected, rtol=1e-9
    )
    for estimator in None, pl.CoxSnell(), pl.Firth(), pl.PosteriorMode(-sp.log(shape)):
        from_array = pl.estimate(model, [5448] * 3 + FAILURES, estimator)
        assert_allclose(pl.estimate(model, MOTORS, estimator), from_array, rtol=1e-8)


@pytest.mark.parametrize("seed", range(20))
def test_a_weibull_fit_solves_the_likelihood_equations_under_heavy_censoring(seed):
    rng = np.random.default_rng(seed)
    unit, n = 10 ** rng.uniform(-8, 8), int(10 ** rng.uniform(0.7, 3.5))
    times = np.sort(rng.weibull(10 ** rng.uniform(-0.7, 1.5), n))
    failures = times[: rng.integers(2, 5)]
    censored = failures[-1] * rng.uniform(0.8, 1.1, n - len(failures)) ** (seed % 2)
    k, s = pl.estimate(WEIBULL, stats.CensoredData(unit * failures, right=unit * censored))
    logs = np.log(np.r_[failures, censored] * unit / s)
    assert_allclose(np.exp(k * logs).sum(), len(failures), rtol=1e-7)
    assert_allclose(
        np.exp(k * logs) @ logs, len(failures) / k + logs[: len(failures)].sum(), rtol=1e-7
    )


@pytest.mark.parametrize("failures", [[], [2.0, 5.0]])
def test_a_posterior_mode_exists_even_with_no_failure(failures):
    model = families.exponential()
    prior = pl.PosteriorMode(-3 * sp.log(model.coords[0]) - 6 / model.coords[0])
    data, expected = (
        stats.CensoredData(failures, right=[9, 9]),
        (sum(failures) + 24) / (len(failures) + 3),
    )
    assert_allclose(pl.estimate(model, data, prior), [expected])
    assert_allclose(pl.estimate(model.censor(right=9), data, prior), [expected])


def test_data_with_no_censored_value_serve_every_estimator():
    expected = pl.estimate(WEIBULL, FAILURES, pl.Firth())
    assert_allclose(pl.estimate(WEIBULL, stats.CensoredData(FAILURES), pl.Firth()), expected)


@pytest.mark.parametrize(
    ("base", "y", "expected"),
    [
        (
            LOG_SCALE.censor(right=6),
            [0.9, 2.7, 1.1, 4.2, 3.0, 6, 2.2, 6, 5.1, 6, 4.4, 6],
            [0.60698760071, 0.73885945055, 1 / 0.46651782909],
        ),
        (
            families.normal().censor(left=0),
            [0, 0, 0.4, 0, 1.3, 0.2, 0, 2.1, 1.0, 2.9, 1.7, 3.3],
            [-1.22420163263, 1.45589452761, 0.83461651525],
        ),
    ],
    ids=["accelerated failure time", "Tobit"],
)
def test_a_censored_regression_agrees_with_survreg(base, y, expected):
    X = np.c_[np.ones(12), np.arange(12) / 4]
    assert_allclose(pl.estimate(base.regression(X), y), expected, rtol=1e-7)


@pytest.mark.parametrize("estimator", [pl.CoxSnell(), pl.Firth(), pl.ConjugateBayes(1, 2), np.mean])
def test_an_estimator_that_depends_on_the_design_needs_a_censored_model(estimator):
    with pytest.raises(UnsupportedError, match="how the censoring arose.*model.censor"):
        pl.estimate(families.exponential(), MOTORS, estimator)


def test_a_subclass_of_estimator_accepts_censored_data_unless_it_declares_otherwise():
    class Doubled(pl.Estimator):
        def compute_correction(self, model, batch):
            return batch.mle

    assert_allclose(pl.estimate(WEIBULL, MOTORS, Doubled()), 2 * pl.estimate(WEIBULL, MOTORS))
    Doubled.needs_censoring_model = True
    with pytest.raises(UnsupportedError, match="how the censoring arose"):
        pl.estimate(WEIBULL, MOTORS, Doubled())


@pytest.mark.parametrize(
    ("model", "data", "error", "message"),
    [
        (
            WEIBULL.censor(right=5000),
            FAILURES,
            InvalidArgumentError,
            r"data\[6\] = 5196 is outside",
        ),
        (WEIBULL.censor(right=6000), MOTORS, InvalidArgumentError, r"data.right\[0\] = 5448"),
        (WEIBULL.censor(right=9), stats.CensoredData([1, 9]), InvalidArgumentError, "uncensored"),
        (WEIBULL, stats.CensoredData([1, 2], right=[-1]), InvalidArgumentError, r"data.right\[0\]"),
        (WEIBULL, stats.CensoredData([-1], right=[2]), InvalidArgumentError, "uncensored.* = -1"),
        (WEIBULL, stats.CensoredData([1], interval=[[-2, 0]]), InvalidArgumentError, "interval"),
        (WEIBULL, stats.CensoredData(right=[1, 2, 3]), EstimationError, "no uncensored value"),
        (families.poisson(), MOTORS, UnsupportedError, "continuous"),
        (LOG_SCALE.regression(np.ones((10, 1))), MOTORS, InvalidArgumentError, "order"),
    ],
)
def test_data_that_cannot_be_fitted_are_refused(model, data, error, message):
    with pytest.raises(error, match=message):
        pl.estimate(model, data)


def test_firth_needs_two_failures_in_a_weibull_sample():
    model = WEIBULL.censor(right=1)
    assert np.isfinite(pl.estimate(model, [0.5, 0.8] + [1] * 18, pl.Firth())).all()
    with pytest.raises(EstimationError, match="no root"):
        pl.estimate(model, [0.7] + [1] * 19, pl.Firth())
