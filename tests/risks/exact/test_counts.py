from itertools import product

import mpmath as mp
import numpy as np
import pytest
import sympy as sp
from scipy import special, stats

import paperlib as pl
from paperlib import families

p1, p2, p3 = families.multinomial(4).coords
(p,) = families.bernoulli().coords
(mean,) = families.poisson().coords


def get_numbers(result):
    return [result.mle_risk, result.risk, result.gain, result.gap]


def compute_divergence(q, p, alpha):
    if alpha == -1:
        return special.rel_entr(q, p).sum(axis=-1)
    affinity = (q ** ((1 - alpha) / 2) * p ** ((1 + alpha) / 2)).sum(axis=-1)
    return 4 * (1 - affinity) / (1 - alpha**2)


def enumerate_counts(n, cells):
    return np.array(
        [(n - sum(k), *k) for k in product(range(n + 1), repeat=cells - 1) if sum(k) <= n]
    )


@pytest.mark.parametrize("alpha", [-1, -0.5, 0.8])
@pytest.mark.parametrize("n", [2, 13])
@pytest.mark.parametrize(
    "h",
    [
        [1 - 4 * p1, 1 - 4 * p2, 1 - 4 * p3],
        [1 - p1, -p2, -p3],
        [-p1, -p2 / 2, -p3],
        [p2 * p3, -p2 * p3, sp.Piecewise((-p3, p1 > p2), (0, True))],
    ],
)
def test_multinomial_against_every_outcome(h, n, alpha):
    n = max(n, 4) if h[0] == 1 - 4 * p1 else n
    truth, counts = np.array([0.1, 0.55, 0.3, 0.05]), enumerate_counts(n, 4)
    field = sp.lambdify([p1, p2, p3], h, "math")
    steps = np.array([field(*k[1:] / n) for k in counts])
    estimates = (counts + np.column_stack([-steps.sum(axis=1), steps])).round(13) / n
    weights = stats.multinomial.pmf(counts, n, truth)
    pairs = (counts / n, truth), (estimates, truth), (counts / n, estimates)
    mle_risk, risk, leg = (weights @ compute_divergence(*pair, alpha) for pair in pairs)
    result = pl.exact_risk(families.multinomial(4), pl.Corrected(h), truth[1:], n, alpha)
    expected = [mle_risk, risk, n**2 * (mle_risk - risk), n**2 * (mle_risk - risk - leg)]
    np.testing.assert_allclose(get_numbers(result), expected, rtol=1e-10)


@pytest.mark.parametrize(("at", "n"), [(3, 7), (1e-9, 10**9), (1e-25, 3), (50, 200)])
@pytest.mark.parametrize("h", [sp.S.Half, sp.sqrt(mean)])
@mp.workdps(80)
def test_poisson_against_high_precision(h, at, n):
    field, total = sp.lambdify(mean, h, "mpmath"), n * mp.mpf(at)
    reach = 12 * float(total) ** 0.5 + 40

    def hellinger(x, y):
        return -4 * mp.expm1(-((mp.sqrt(x) - mp.sqrt(y)) ** 2) / 2)

    mle_risk = risk = 0
    for k in range(max(0, int(total - reach)), int(total + reach)):
        mle, weight = mp.mpf(k) / n, mp.exp(k * mp.log(total) - total - mp.loggamma(k + 1))
        mle_risk += weight * hellinger(mle, at)
        risk += weight * hellinger(mle + field(mle) / n, at)
    result = pl.exact_risk(families.poisson(), pl.Corrected(h), at, n, alpha=0)
    expected = [float(x) for x in (mle_risk, risk, n**2 * (mle_risk - risk))]
    np.testing.assert_allclose(get_numbers(result)[:3], expected, rtol=1e-10)


@pytest.mark.parametrize(("at", "n"), [(0.3, 10**8), (1 - 1e-9, 10**9), (0.999, 10**7), (0.5, 1)])
def test_the_sum_by_cell_is_the_sum_by_outcome(at, n):
    disguised = sp.Piecewise(((1 - 2 * p) / 2, p < 2), (0, True))
    by_cell, by_outcome = (
        get_numbers(pl.exact_risk(families.bernoulli(), pl.Corrected(h), at, n, alpha=-0.2))
        for h in ((1 - 2 * p) / 2, disguised)
    )
    np.testing.assert_allclose(by_cell, by_outcome, rtol=1e-9)


def test_a_tiny_step_from_an_empty_cell():
    n, m, k = 3, 1e-13, np.arange(4)
    logit = special.logit((k[1:3]) / n) - special.logit(0.25)
    from_inside = stats.binom.pmf(k[1:3], n, 0.25) @ (logit * m * (0.5 - k[1:3] / n) / n)
    step = m / (2 * n)
    from_edges = sum(
        rest**n * step * (np.log(step * rest / (1 - rest)) - 1) for rest in (0.25, 0.75)
    )
    result = pl.exact_risk(families.bernoulli(), pl.ConjugateBayes(m, 0.5), 0.25, n)
    assert result.gain == pytest.approx(-(n**2) * (from_inside + from_edges), rel=1e-10, abs=0)


def test_many_cells_with_three_names_for_add_one():
    cells, n = 40, 100
    model, centre = families.multinomial(cells), [1 / cells] * (cells - 1)
    k = np.arange(n + 1)
    one_cell = stats.binom.pmf(k, n, 1 / cells) @ special.rel_entr((k + 1) / (n + cells), 1 / cells)
    for estimator in (
        pl.ConjugateBayes(cells, centre),
        pl.Corrected([n * (1 - cells * x) / (n + cells) for x in model.coords]),
        pl.PosteriorMode(sp.log(sp.prod(model.coords) * (1 - sum(model.coords)))),
    ):
        result = pl.exact_risk(model, estimator, centre, n)
        assert result.risk == pytest.approx(cells * one_cell, rel=1e-12)


def test_an_empty_cell_counts_however_unlikely():
    result = pl.exact_risk(families.bernoulli(), pl.Corrected(p * (1 - p)), 0.5, 10**4, alpha=1)
    assert result.mle_risk == result.risk == np.inf


def test_leaving_the_model_is_reported_with_its_probability():
    either_is_empty = 0.8**6 + 0.7**6 - 0.5**6
    with pytest.raises(ValueError, match=f"probability {either_is_empty:.4g} "):
        pl.exact_risk(families.multinomial(3), pl.Corrected([-1, -1]), at=[0.2, 0.3], n=6)
    with pytest.raises(ValueError, match=f"probability about {0.95**100:.2g}"):
        pl.exact_risk(families.multinomial(20), pl.Corrected([-1] * 19), at=[0.05] * 19, n=100)


def test_only_tails_under_1e_minus_30_are_left_out():
    with pytest.raises(ValueError, match=f"probability {np.exp(-69):.4g} "):
        pl.exact_risk(families.poisson(), pl.Corrected(-1), at=1, n=69)
    assert np.isfinite(pl.exact_risk(families.poisson(), pl.Corrected(-1), at=1, n=70).gain)


@pytest.mark.parametrize(("alpha", "cap"), [(1, 3), (-1, 0.2), (-1, 50)])
def test_a_cap_against_every_outcome(alpha, cap):
    n, truth, counts = 8, np.array([0.5, 0.2, 0.3]), enumerate_counts(8, 3)

    def compute_mean_loss(q, p):
        losses = compute_divergence(*(q, p)[::-alpha], -1)
        return stats.multinomial.pmf(counts, n, truth) @ np.minimum(losses, cap)

    mle, estimate = counts / n, (counts + 0.5) / (n + 1.5)
    add_half = pl.ConjugateBayes(1.5, [1 / 3] * 2)
    result = pl.exact_risk(families.multinomial(3), add_half, truth[1:], n, alpha, cap=cap)
    expected = [
        compute_mean_loss(mle, truth),
        compute_mean_loss(estimate, truth),
        n**2 * compute_mean_loss(mle, estimate),
    ]
    np.testing.assert_allclose([result.mle_risk, result.risk, result.leg], expected, rtol=1e-11)


def test_a_capped_gain_has_the_same_limit():
    model, h, at = families.multinomial(4), [1 - 4 * p1, 1 - 4 * p2, 1 - 4 * p3], [0.1, 0.2, 0.3]
    result = pl.exact_risk(model, pl.Corrected(h), at, 10**12, alpha=1, cap=1)
    assert result.gain == pytest.approx(pl.gain(model, h, 1, at=at), rel=1e-8)


@pytest.mark.parametrize("n", [3, 4, 9, 40, 60, 300, 10**4, 10**12])
@pytest.mark.parametrize("cells", [[0.3], [1e-12], [0.2, 0.3, 0.25], [1e-3, 2e-3, 0.9]])
@mp.workdps(60)
def test_the_chance_of_an_empty_cell(cells, n):
    every = [1 - mp.fsum(cells), *cells]
    subsets = (s for s in product([0, 1], repeat=len(every)) if any(s))
    expected = -sum((-1) ** sum(s) * (1 - mp.fdot(s, every)) ** n for s in subsets)
    result = pl.exact_risk(families.multinomial(len(every)), None, cells, n)
    assert result.on_boundary == pytest.approx(float(expected), rel=1e-8, abs=0)


def test_a_correction_that_leaves_the_model_costs_the_cap():
    k, model, overshoot = np.arange(11), families.bernoulli(), pl.Corrected(-5)
    estimate = np.maximum(k - 5, 0) / 10
    losses = special.rel_entr(estimate, 0.7) + special.rel_entr(1 - estimate, 0.3)
    expected = stats.binom.pmf(k, 10, 0.7) @ np.where(k < 5, 2, losses)
    assert pl.exact_risk(model, overshoot, 0.7, 10, cap=2).risk == pytest.approx(expected, 1e-11)
    with pytest.raises(ValueError, match="undefined.*cap="):
        pl.exact_risk(model, overshoot, 0.7, 10)
