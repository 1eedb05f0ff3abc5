"""A simulation's interval covers the exact gain, or the simulation refuses to give one."""

import densities as d
import numpy as np
import pytest
import sympy as sp

import paperlib as pl
from paperlib import families
from paperlib.risks.simulation import importance_sampling

BERNOULLI = families.bernoulli(), pl.ConjugateBayes(1, 0.5)
POISSON = families.poisson(), pl.Corrected(0.5)
INFLATED_NORMAL = families.normal(), pl.Corrected([0, "sigma/2"])
WEIBULL = families.weibull(), pl.Corrected(["-shape", 0])


def create_add_half(cells):
    return families.multinomial(cells), pl.ConjugateBayes(cells / 2, [1 / cells] * (cells - 1))


def create_pole(dimension, strength=1):
    model = families.normal_mean(dimension)
    theta = sp.Matrix(model.coords)
    return model, pl.Corrected(-strength * theta / theta.dot(theta))


@pytest.mark.parametrize(
    ("pair", "at", "n", "options"),
    [
        (BERNOULLI, 0.3, 3, {}),
        (INFLATED_NORMAL, [0, 1], 5, {"alpha": 0}),
        (BERNOULLI, 0.1, 100, {"alpha": 0.9}),
        (POISSON, 1, 10, {"alpha": 0.5}),
        (create_add_half(3), [0.1, 0.4], 100, {"alpha": 0.9}),
        (create_add_half(3), [1e-6, 0.3], 30, {}),
        (create_pole(2), [0.3, 0], 10, {"cap": 2}),
    ],
)
def test_intervals_cover_the_exact_gain_95_times_in_100(pair, at, n, options):
    exact = pl.exact_risk(*pair, at, n, **options).gain
    results = [
        pl.simulate_risk(*pair, at, n, **options, replicates=1000, rng=i) for i in range(100)
    ]
    errors = np.array([(result.gain - exact) / result.gain_se for result in results])
    assert np.mean(abs(errors) < 1.96) > 0.95 - 3 * np.sqrt(0.95 * 0.05 / 100)
    assert errors.std() > 0.6


@pytest.mark.parametrize("use_controls", [True, False])
@pytest.mark.parametrize(
    ("pair", "equivalent", "at"),
    [
        (BERNOULLI, BERNOULLI, 1e-6),
        (BERNOULLI, BERNOULLI, 1 - 1e-6),
        (POISSON, POISSON, 1e-6),
        ((BERNOULLI[0], lambda x: (x.sum() + 0.5) / (len(x) + 1)), BERNOULLI, 1e-6),
    ],
)
def test_an_event_that_no_replicate_shows_still_counts(pair, equivalent, at, use_controls):
    result = pl.simulate_risk(*pair, at, 20, replicates=1000, control_variates=use_controls)
    exact = pl.exact_risk(*equivalent, at, 20)
    assert result.on_boundary == 1
    assert abs(result.gain - exact.gain) < 4 * result.gain_se < 1e-5 * abs(exact.gain)
    assert result.mle_risk == pytest.approx(exact.mle_risk, rel=0.3)


def test_a_rare_outcome_of_a_log_density_counts():
    result = pl.simulate_risk(d.POISSON, POISSON[1], 1, 10, alpha=0.95, replicates=1000)
    exact = pl.exact_risk(*POISSON, 1, 10, alpha=0.95)
    assert result.on_boundary == 0
    assert abs(result.gain - exact.gain) < 4 * result.gain_se < 100 * exact.on_boundary * 40


def test_a_threshold_four_standard_errors_away_counts():
    model = families.normal_mean(1)
    jump = pl.Corrected(sp.Piecewise((-5, model.coords[0] > 1.3), (0, True)))
    result, exact = pl.simulate_risk(model, jump, 0, 10), pl.exact_risk(model, jump, 0, 10)
    assert abs(result.gain - exact.gain) < 4 * result.gain_se < exact.gain / 2


@pytest.mark.parametrize(
    ("pair", "at", "n", "alpha"),
    [
        (WEIBULL, [2, 80], 10, 1),
        (create_pole(1), 1, 10, -1),
        (create_pole(2), [0.3, 0], 10, -1),
        (create_pole(2, strength=0.01), [0.5, 0.5], 10, -1),
    ],
)
def test_an_infinite_risk_is_refused_and_a_capped_one_is_given(pair, at, n, alpha):
    for seed in range(3):
        with pytest.raises(ValueError, match=r"(a few replicates dominate|h has a pole).*cap=c"):
            pl.simulate_risk(*pair, at, n, alpha, replicates=3000, rng=seed)
    capped = pl.simulate_risk(*pair, at, n, alpha, replicates=3000, cap=1)
    assert capped.cap == 1 > capped.risk > 0 < capped.gain_se


@pytest.mark.parametrize(
    ("pair", "at", "n", "alpha"),
    [
        (WEIBULL, [2, 80], 5, -1),
        (WEIBULL, [2, 80], 40, 1),
        (INFLATED_NORMAL, [0, 1], 8, 1),
        (create_pole(5, strength=3), [0] * 5, 5, -1),
        ((families.cauchy(), pl.Firth()), [0, 1], 30, -1),
        ((POISSON[0], pl.Corrected(-1)), 1, 16, -1),
    ],
)
def test_a_tail_with_a_variance_is_not_refused(pair, at, n, alpha):
    results = [pl.simulate_risk(*pair, at, n, alpha, replicates=1000, rng=i) for i in range(3)]
    assert np.ptp([result.gain for result in results]) < 6 * max(
        result.gain_se for result in results
    )


def test_proposal_points_lie_at_their_distances_or_near_the_boundary():
    points = importance_sampling.choose_proposal_points(BERNOULLI[0].family, (1e-6,), 20)[:, 0]
    distances = np.sqrt(2 * 20 * pl.loss(BERNOULLI[0], points, 1e-6))
    assert distances[:3] == pytest.approx(importance_sampling.PROPOSAL_DISTANCES, rel=0.1)
    assert (points[3:] < 1e-7).all()


def test_without_importance_samples_every_weight_is_one(monkeypatch):
    monkeypatch.setattr(importance_sampling, "MAX_RELATIVE_COST", 0)
    estimates = []

    def estimate_inflated(sample):
        estimates.append((sample.mean(), 2 * sample.std()))
        return estimates[-1]

    result = pl.simulate_risk(
        INFLATED_NORMAL[0], estimate_inflated, [0, 7], 9, 0, 100, control_variates=False
    )
    assert len(estimates) == 100
    assert result.risk == pytest.approx(pl.loss(INFLATED_NORMAL[0], estimates, [0, 7], 0).mean())
