import multiprocessing
import tracemalloc
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import densities as d
import numpy as np
import pytest
import sympy as sp
from examples import EXAMPLES, create_generic_field
from numpy.testing import assert_allclose

import paperlib as pl
from paperlib.fitting.batches import draw_batch
from paperlib.risks.outcomes import LossFunction

BERNOULLI, POISSON = pl.families.bernoulli(), pl.families.poisson()
NORMAL, GAMMA, CAUCHY = pl.families.normal(), pl.families.gamma(), pl.families.cauchy()
ADD_HALF, INFLATE_SIGMA = pl.ConjugateBayes(1, 0.5), pl.Corrected([0, "sigma/2"])
t = sp.Symbol("t", real=True)
LOG_MEAN = pl.families.exponential().reparametrize([t], [sp.exp(t)])


@pytest.mark.parametrize(
    ("model", "equivalent", "estimator", "at", "n", "alpha"),
    [
        (BERNOULLI, BERNOULLI, ADD_HALF, 0.3, 10**8, -1),
        (NORMAL, NORMAL, INFLATE_SIGMA, [1e8, 1e-2], 30, -1),
        (NORMAL, NORMAL, pl.PosteriorMode("-mu**2 - sigma"), [0, 1], 30, 1),
        (LOG_MEAN, LOG_MEAN, pl.Corrected(-t), 0.5, 10, 0.5),
        (d.NORMAL, NORMAL, pl.Corrected([1, 0.5]), [1e4, 2], 20, 0),
        (d.POISSON, POISSON, pl.Corrected(0.5), 2, 40, -1),
    ],
)
def test_simulation_agrees_with_the_exact_risk(model, equivalent, estimator, at, n, alpha):
    result = pl.simulate_risk(model, estimator, at, n, alpha)
    exact = pl.exact_risk(equivalent, estimator, at, n, alpha)
    assert abs(result.gain - exact.gain) < 4 * result.gain_se < 0.1 * (abs(exact.gain) + exact.leg)
    assert abs(result.gap - exact.gap) < 4 * result.gap_se
    assert_allclose([result.mle_risk, result.risk], [exact.mle_risk, exact.risk], rtol=0.02)


@pytest.mark.parametrize("alpha", [-1, 0.5])
@pytest.mark.parametrize(
    ("model", "at"),
    [EXAMPLES["gamma"], EXAMPLES["cauchy"], EXAMPLES["curved_normal"], (d.WEIBULL, [1.5, 2])],
)
def test_simulation_extrapolates_to_the_theorem(model, at, alpha):
    h = [entry / 4 for entry in create_generic_field(model)]
    near, far = (
        pl.simulate_risk(model, pl.Corrected(h), at, n, alpha, 3000, rng=n) for n in (200, 100)
    )
    error = np.hypot(2 * near.gain_se, far.gain_se)
    assert (
        abs(2 * near.gain - far.gain - pl.gain(model, h, alpha, at))
        < 4 * error
        < 0.5 * near.leg + 0.3
    )


def test_a_posterior_mode_from_samples_agrees_with_one_from_the_mle():
    result = pl.simulate_risk(d.NORMAL, pl.PosteriorMode(-d.s), [0, 1], 20, replicates=3000)
    exact = pl.exact_risk(NORMAL, pl.PosteriorMode("-sigma"), [0, 1], 20)
    assert abs(result.gain - exact.gain) < 4 * result.gain_se < 0.1


def test_controls_remove_most_of_the_variance():
    call = GAMMA, pl.Corrected(["-shape", "-rate"]), [2, 1], 100
    controlled, plain = pl.simulate_risk(*call), pl.simulate_risk(*call, control_variates=False)
    assert controlled.gain_se < plain.gain_se / 50
    assert abs(controlled.gain - plain.gain) < 4 * plain.gain_se


def test_a_seed_gives_the_same_numbers_with_any_workers():
    call = d.WEIBULL, pl.Corrected([-d.k, 0]), [1.5, 2], 200, -1, 3000
    serial = pl.simulate_risk(*call, rng=3)
    for pool in ThreadPoolExecutor(3), ProcessPoolExecutor(1, multiprocessing.get_context("spawn")):
        with pool:
            parallel = pl.simulate_risk(*call, rng=np.random.default_rng(3), executor=pool)
        assert vars(parallel) == vars(serial)
    assert pl.simulate_risk(*call, rng=4).gain != serial.gain


def test_a_batch_of_points_matches_single_calls():
    gains = [pl.simulate_risk(POISSON, pl.Corrected(0.5), at, 30).gain for at in (1, 2, [1, 2])]
    assert gains[:2] == gains[2].tolist()


def test_a_batch_of_sizes_broadcasts_with_the_points():
    table = pl.simulate_risk(BERNOULLI, ADD_HALF, [0.2, 0.4], [[5], [9]], replicates=500)
    assert table.n.tolist() == [[5, 5], [9, 9]]
    assert table.gain[1, 0] == pl.simulate_risk(BERNOULLI, ADD_HALF, 0.2, 9, replicates=500).gain


def test_a_cap_makes_an_infinite_risk_finite():
    call = BERNOULLI, ADD_HALF, 0.3, 10, 1
    result, exact = pl.simulate_risk(*call, cap=2), pl.exact_risk(*call, cap=2)
    assert abs(result.gain - exact.gain) < 4 * result.gain_se < 0.05 * exact.gain
    assert abs(result.gap - exact.gap) < 4 * result.gap_se
    assert result.on_boundary == pytest.approx(0.7**10 + 0.3**10, abs=0.007)
    assert "on_boundary" in repr(result)


@pytest.mark.parametrize(
    ("model", "equivalent", "at", "n", "alpha"),
    [(BERNOULLI, BERNOULLI, 0.6, 10, -1), (d.POISSON, POISSON, 1, 10, 0)],
)
def test_a_correction_that_leaves_the_model_costs_the_cap(model, equivalent, at, n, alpha):
    call = pl.Corrected(-4.5), at, n, alpha
    with pytest.raises(ValueError, match=r"leaves the model.*cap=c"):
        pl.simulate_risk(model, *call, replicates=1000)
    result = pl.simulate_risk(model, *call, replicates=1000, cap=2)
    exact = pl.exact_risk(equivalent, *call, cap=2)
    assert abs(result.gain - exact.gain) < 4 * result.gain_se < 0.5 * abs(exact.gain)
    assert abs(result.gap - exact.gap) < 4 * result.gap_se


def test_a_function_that_raises_is_an_error_with_a_cap_too():
    with pytest.raises(ValueError, match=r"\(100%\).*ZeroDivisionError: division by zero$"):
        pl.simulate_risk(POISSON, lambda sample: 1 / 0, 1, 10, replicates=10, cap=2)


@pytest.mark.parametrize("invalid_size", [np.inf, -1])
def test_a_function_that_leaves_the_model_costs_the_cap(invalid_size):
    def match_moments(sample):
        excess = sample.var() - sample.mean()
        return sample.mean(), sample.mean() ** 2 / excess if excess > 1e-9 else invalid_size

    call = pl.families.negative_binomial(), match_moments, (4, 2.5), 10
    with pytest.raises(ValueError, match=r"outside the model.*cap=c"):
        pl.simulate_risk(*call, replicates=300)
    result = pl.simulate_risk(*call, replicates=300, cap=50)
    assert result.capped_share == pytest.approx(result.on_boundary, abs=0.04)
    assert result.risk > 50 * result.capped_share > 2


def test_estimators_share_their_samples_and_fail_independently():
    rules = {"leaves": pl.Corrected([0, -100]), "pole": pl.Corrected(["1/mu", 0])}
    rules |= {"inflated": INFLATE_SIGMA, "MLE": None}
    table = pl.compare(
        d.NORMAL.reparametrize(NORMAL.coords, NORMAL.coords), rules, [0, 1], 10, replicates=500
    )
    assert "leaves the model" in table["leaves"].note
    assert "h has a pole at mu = 0" in table["pole"].note
    assert table["MLE"].risk - table["inflated"].risk == pytest.approx(table["inflated"].gain / 100)


def test_a_heavy_tail_of_the_leg_alone_leaves_the_gain_defined():
    def estimate_robustly(sample):
        median = np.median(sample)
        return median, 1.4826 * np.median(abs(sample - median))

    result = pl.simulate_risk(NORMAL, estimate_robustly, [0, 1], 10)
    samples = np.random.default_rng(0).normal(size=(400_000, 10))
    median = np.median(samples, axis=1)
    robust = median, 1.4826 * np.median(abs(samples - median[:, None]), axis=1)
    mle_loss, loss = (
        (m**2 + s**2 - 1) / 2 - np.log(s)
        for m, s in [(samples.mean(axis=1), samples.std(axis=1)), robust]
    )
    assert abs(result.gain - 100 * (mle_loss - loss).mean()) < 4 * result.gain_se < 1
    assert np.isnan(result.leg)
    assert not hasattr(result, "gap")


def test_a_bug_in_the_losses_of_importance_samples_propagates(monkeypatch):
    compute_terms = LossFunction.compute_terms

    def compute_terms_with_bug(self, divergence, outcomes):
        terms = compute_terms(self, divergence, outcomes)
        is_replicates = terms.shape[1] == 10_000
        return terms if is_replicates else terms + np.ones(terms.shape[1] + 2)

    monkeypatch.setattr(LossFunction, "compute_terms", compute_terms_with_bug)
    with pytest.raises(ValueError, match="broadcast"):
        pl.simulate_risk(POISSON, pl.Corrected(0.5), 2, 20)
    with pytest.raises(ValueError, match="broadcast") as error:
        pl.compare(GAMMA, {"MLE": None}, [2, 1], 5)
    assert not isinstance(error.value, pl.exceptions.PaperlibError)


def test_samples_that_are_omitted_are_reported():
    result = pl.simulate_risk(POISSON, pl.Corrected(-0.5), 1, 14)
    assert result.failure_share == pytest.approx(np.exp(-14), rel=0.3)
    assert "failure_share" in repr(result)


def test_many_coordinates_need_no_metric_and_keep_rare_outcomes():
    model, point = pl.families.multinomial(100), [1e-7] * 99

    def add_half(sample):
        return (np.bincount(sample.astype(int), minlength=100)[1:] + 0.5) / (len(sample) + 50)

    result = pl.simulate_risk(model, add_half, point, 20, replicates=400)
    exact = pl.exact_risk(model, pl.ConjugateBayes(50, [0.01] * 99), point, 20)
    assert abs(result.gain - exact.gain) < 4 * result.gain_se
    assert result.mle_risk == pytest.approx(exact.mle_risk, rel=0.5)


def test_a_function_has_the_risk_of_the_correction_that_it_equals():
    def estimate_inflated(sample):
        return sample.mean(), 1.05 * sample.std()

    result = pl.simulate_risk(NORMAL, estimate_inflated, [0, 1], 10, alpha=0, replicates=1000)
    assert (
        abs(result.gain - pl.exact_risk(NORMAL, INFLATE_SIGMA, [0, 1], 10, 0).gain)
        < 4 * result.gain_se
        < 0.1
    )


def test_fits_are_the_global_maxima_that_estimate_finds():
    model = d.CAUCHY_LOCATION
    samples = draw_batch(model.family, np.random.default_rng(0), np.zeros(1), 5, 100)
    assert_allclose(
        samples.mle, [pl.estimate(model, x) for x in samples.samples.observations], atol=1e-9
    )


@pytest.mark.parametrize(
    ("model", "estimator", "at", "n", "gain_is_defined"),
    [
        (BERNOULLI, ADD_HALF, 0.5, 1000, True),
        (BERNOULLI, pl.Corrected("1 - p"), 0.5, 1000, False),
        (NORMAL, pl.ConjugateBayes(1, [0, 1]), [0, 1], 3, True),
        (NORMAL, INFLATE_SIGMA, [0, 1], 3, False),
        (d.POISSON, pl.Corrected(0.5), 2, 50, True),
        (d.POISSON, pl.Corrected(d.s), 2, 50, False),
    ],
)
def test_an_infinite_risk_is_found_though_never_drawn(model, estimator, at, n, gain_is_defined):
    result = pl.simulate_risk(model, estimator, at, n, alpha=1, replicates=200)
    assert result.mle_risk == np.inf
    assert result.gain == np.inf if gain_is_defined else result.risk == np.inf
    with pytest.raises(ValueError, match="undefined"):
        _ = result.gap


@pytest.mark.parametrize(
    ("model", "estimator", "at", "options", "cause"),
    [
        (POISSON, pl.Corrected(-1), 1, {"n": 5}, r"10,000 replicates \(0\.[5-8]\d*%\).*leaves"),
        (CAUCHY, None, [0, 1], {"n": 2}, r"\(100%\)"),
        (GAMMA, None, [2, 1], {"n": 3, "alpha": 1, "replicates": 500}, "a few replicates dominate"),
        (CAUCHY, None, [0, 1], {"n": 10**8}, "up to n = 10,000,000"),
        (POISSON, None, 1, {}, "n must be"),
        (POISSON, None, 1, {"n": 5, "cap": 0}, "cap must be"),
        (pl.families.poisson, None, 1, {"n": 5}, "call it"),
        (POISSON, None, -1, {"n": 5}, "mean = -1"),
        (POISSON, None, 1, {"n": 5, "replicates": 1}, "replicates"),
        (POISSON, None, 1, {"n": 5, "rng": 1.5}, "rng"),
        (POISSON, None, 1, {"n": 5, "executor": 4}, "executor"),
        (pl.Model.from_cumulant(sp.exp(t), [t]), None, 0, {"n": 5}, "no sampler"),
    ],
)
def test_a_failure_names_its_cause(model, estimator, at, options, cause):
    with pytest.raises(ValueError, match=cause):
        pl.simulate_risk(model, estimator, at, **options)


def test_memory_does_not_grow_with_the_replicates():
    peaks = []
    for replicates in (30_000, 300_000):
        tracemalloc.start()
        pl.simulate_risk(NORMAL, INFLATE_SIGMA, [0, 1], 50, replicates=replicates)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]
