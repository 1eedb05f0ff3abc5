import mpmath
import numpy as np
import pytest
import sympy as sp
from mpmath import log, loggamma
from scipy import special, stats

from paperlib.distributions.log_density import SymbolicLogDensity, integrate_divergence

# Exponential families: natural parameters from the coordinates, and the cumulant function.
FAMILIES = {
    "normal": (
        lambda m, s: [m / s**2, 1 / s**2],
        lambda p, q: p**2 / (2 * q) - log(q) / 2,
    ),
    "gamma": (lambda k, r: [k, r], lambda k, r: loggamma(k) - k * log(r)),
    "beta": (lambda p, q: [p, q], lambda p, q: log(mpmath.beta(p, q))),
    "poisson": (lambda mean: [log(mean)], mpmath.exp),
    "geometric": (lambda p: [log(1 - p)], lambda t: -log(1 - mpmath.exp(t))),
}


@mpmath.workdps(100)
def compute_closed_form(name, truth, offset, alpha):
    natural, psi = FAMILIES[name]
    truth = mpmath.matrix(list(truth))
    start, end = (mpmath.matrix(natural(*p)) for p in (truth, truth + mpmath.matrix(list(offset))))
    power = (1 - mpmath.mpf(alpha) * (1 - mpmath.mpf(10) ** -25)) / 2
    log_affinity = (
        psi(*(start + power * (end - start))) - (1 - power) * psi(*start) - power * psi(*end)
    )
    return float(-mpmath.expm1(log_affinity) / (power * (1 - power)))


@pytest.mark.parametrize("alpha", [-1, -1 + 1e-10, -0.4, 0, 0.7, 1])
@pytest.mark.parametrize(
    ("name", "truth", "offsets"),
    [
        ("normal", (0, 1), [(1e-9, 0), (1e-5, -1e-5), (0.1, 0.02), (1e3, 0), (5, 99), (1, -0.999)]),
        ("normal", (1e4, 1e-2), [(1e-9, 1e-12), (1e-5, 0), (0.02, 0.01)]),
        ("gamma", (3, 1.5), [(1e-9, -1e-9), (0.3, 0.1), (-2.95, 0), (1e4, 1)]),
        ("gamma", (1e6, 1), [(1e-3, 0), (1e3, 0)]),
        ("beta", (0.2, 0.1), [(1e-9, 1e-9), (3, -0.05)]),
        ("poisson", (5e-11,), [(1e-20,), (1e-10,), (10,)]),
        ("poisson", (1e4,), [(1e-9,), (50,), (-9999,)]),
        ("geometric", (1e-4,), [(1e-13,), (0.5,)]),
    ],
)
def test_near_and_far(densities, name, truth, offsets, alpha):
    expected = [compute_closed_form(name, truth, offset, alpha) for offset in offsets]
    np.testing.assert_allclose(
        integrate_divergence(densities[name], truth, offsets, alpha), expected, 1e-8
    )


@pytest.mark.parametrize("alpha", [-1, -0.5, 0, 1])
@pytest.mark.parametrize(
    ("name", "truth"), [("gamma", (3, 1.5)), ("normal", (1e4, 1e-2)), ("poisson", (20,))]
)
def test_many_offsets_of_all_sizes_from_one_truth(densities, name, truth, alpha):
    rng = np.random.default_rng(0)
    sizes = 10 ** rng.uniform(-10, 0, (300, 1))
    offsets = truth[-1] * np.expm1(sizes * rng.uniform(-1, 1, (300, len(truth))))
    expected = [compute_closed_form(name, truth, offset, alpha) for offset in offsets]
    np.testing.assert_allclose(
        integrate_divergence(densities[name], truth, offsets, alpha), expected, 1e-8
    )


def test_heavy_tails_with_outlying_estimates(densities):
    rng = np.random.default_rng(0)
    shift, scale = rng.standard_cauchy(2000) / 10, np.exp(rng.normal(size=2000) / 2)
    result = integrate_divergence(
        densities["cauchy"], (0, 1), np.column_stack([shift, scale - 1]), -1
    )
    np.testing.assert_allclose(result, np.log1p((shift**2 + (scale - 1) ** 2) / (4 * scale)), 1e-8)


def test_a_kink_needs_no_regularity(densities):
    shifts = np.array([1e-3, 0.5, 30])
    result = integrate_divergence(densities["laplace"], (1, 1), np.outer(shifts, [1, 0]), -1)
    np.testing.assert_allclose(result, shifts + np.expm1(-shifts), 1e-8)


def test_separated_components_are_compared_one_by_one(densities):
    result = integrate_divergence(densities["mixture"], (0.25, 0, 1e3, 0.01), (0, 2, 0.01, 0), -1)
    assert result == pytest.approx(0.25 * 2 + 0.75 * 0.5, 1e-8)


@pytest.mark.parametrize("weight", [0.25, 1e-10])
@pytest.mark.parametrize(("location", "scale"), [(20, 1e-3), (1e3, 0.01)])
def test_a_narrow_or_rare_component_is_found(densities, weight, location, scale):
    truth, offset = (1 - weight, 0, location, scale), (0, 0, scale, 0)
    result = integrate_divergence(densities["mixture"], truth, offset, -1)
    assert result == pytest.approx(weight / 2, rel=1e-5, abs=0)


def test_shared_nodes_cover_separated_components(densities):
    shifts = np.random.default_rng(0).normal(size=(300, 2))
    offsets = np.pad(shifts * [1, 0.01], ((0, 0), (1, 1)))
    result = integrate_divergence(densities["mixture"], (0.25, 0, 1e3, 0.01), offsets, -1)
    np.testing.assert_allclose(result, shifts**2 @ [0.25, 0.75] / 2, 1e-8)


@pytest.mark.parametrize(
    ("name", "truth", "offset", "alpha", "expected"),
    [
        ("bernoulli", 0.3, 1e-9, -1, 1e-18 / 0.42),
        ("bernoulli", 0.3, 0, 0, 0),
        ("bernoulli", 0.25, -0.25, -1, -np.log(0.75)),
        ("bernoulli", 0.25, 0.75, 0, 2),
        ("bernoulli", 0.25, 0.75, 1, np.inf),
        ("poisson", 2, -2, -1, 2),
        ("poisson", 2, -2, 1, np.inf),
        ("poisson", 1e-308, 10, -1, 7104.987937),
        ("negated exponential", 1, 0.5, 3, (1 / (1.5 * 0.5) - 1) / 2),
        ("negated exponential", 1, 2, 3, np.inf),
    ],
)
def test_boundaries_and_infinities(densities, name, truth, offset, alpha, expected):
    result = integrate_divergence(densities[name], [truth], [offset], alpha)
    assert result == pytest.approx(expected, rel=1e-8, abs=0)


def test_truths_and_offsets_broadcast(densities):
    truths, offsets = np.array([[[0, 1]], [[5, 2]]]), np.array([[1, 0], [2, 0], [0, 0]])
    result = integrate_divergence(densities["normal"], truths, offsets, 1)
    np.testing.assert_allclose(result, [[0.5, 2, 0], [0.125, 0.5, 0]], 1e-8)


def test_an_estimate_outside_the_model_is_refused(densities):
    with pytest.raises(ValueError, match="positive total mass at a = 3, b = -1"):
        integrate_divergence(densities["gamma"], (3, 1), (0, -2), -1)


def test_a_density_that_rounds_to_zero_does_not_make_the_divergence_infinite():
    x, m = sp.symbols("x m")
    logistic = SymbolicLogDensity(sp.log((1 - sp.tanh((x - m) / 2) ** 2) / 4), x, (m,), sp.Reals)
    assert integrate_divergence(logistic, [0], [30], -1) == pytest.approx(
        30 / np.tanh(15) - 2, 1e-8
    )


@pytest.mark.parametrize("alpha", [-1, 1])
def test_a_score_that_overflows_in_a_tail(alpha):
    """A zero-inflated Poisson's score overflows where the probability is subnormal."""
    x, w, mean = sp.Symbol("x", real=True), *sp.symbols("w mean", positive=True)
    mass = w * sp.KroneckerDelta(x, 0) + (1 - w) * sp.exp(-mean) * mean**x / sp.factorial(x)
    log_density = SymbolicLogDensity(sp.log(mass), x, (w, mean), sp.Naturals0)
    truth, offsets = np.array([0.3, 3]), np.random.default_rng(0).normal(0, [0.03, 0.1], (100, 2))

    def compute_probabilities(points):
        shares, counts = points[..., :1], np.arange(60)
        return shares * (counts == 0) + (1 - shares) * stats.poisson.pmf(counts, points[..., 1:])

    pair = map(compute_probabilities, [truth + offsets, truth][::-alpha])
    actual = integrate_divergence(log_density, truth, offsets, alpha)
    assert actual == pytest.approx(special.rel_entr(*pair).sum(axis=1), rel=1e-8)
