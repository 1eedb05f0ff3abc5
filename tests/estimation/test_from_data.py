import pickle

import densities as d
import numpy as np
import pytest
import sympy as sp
from examples import EXAMPLES
from numpy.testing import assert_allclose
from scipy import optimize, stats
from sympy.stats import Binomial, Rayleigh

import paperlib as pl
from paperlib._numerics.formulas.numeric import vectorize

LOCATIONS_AND_SCALES = [(1e4, 1e-2), (0, 1e-6), (-1e8, 1e3)]


@pytest.mark.parametrize(
    ("model", "law", "truth"),
    [
        (d.WEIBULL, lambda k, s: stats.weibull_min(k, scale=s), [0.5, 1e-6]),
        (d.WEIBULL, lambda k, s: stats.weibull_min(k, scale=s), [1e6, 1e4]),
        (d.LOG_NORMAL, lambda m, s: stats.lognorm(s, scale=np.exp(m)), [9.2, 1e-6]),
        (d.STUDENT, stats.t, [3, 1e4, 1e-2]),
        (d.BETA, stats.beta, [0.3, 0.4]),
        (d.BETA, stats.beta, [2000, 50]),
        (d.NEGATIVE_BINOMIAL, stats.nbinom, [3, 1e-4]),
        (d.NEGATIVE_BINOMIAL, stats.nbinom, [2, 0.3]),
        (pl.families.gamma(), lambda k, rate: stats.gamma(k, scale=1 / rate), [0.05, 1e6]),
        (pl.families.cauchy(), stats.cauchy, [1e4, 1e-2]),
        (pl.families.curved_normal(), lambda theta: stats.norm(theta, theta), [1e-6]),
    ],
)
def test_an_optimiser_that_starts_at_the_truth_does_no_better(model, law, truth):
    data = law(*truth).rvs(200, random_state=1)
    basis = np.linalg.cholesky(np.linalg.inv(200 * model.metric(at=truth)))

    def compute_objective(point):
        frozen = law(*point)
        return -getattr(frozen, "logpdf" if hasattr(frozen, "pdf") else "logpmf")(data).sum()

    reference = optimize.minimize(
        lambda v: compute_objective(truth + basis @ v), np.zeros(len(truth)), method="Powell"
    )
    assert -0.01 < compute_objective(pl.estimate(model, data)) - reference.fun < 1e-6


@pytest.mark.parametrize(("location", "size"), LOCATIONS_AND_SCALES)
@pytest.mark.parametrize("model", [d.NORMAL, d.GUMBEL, pl.families.normal(), pl.families.cauchy()])
def test_the_estimate_follows_the_data(model, location, size):
    data = np.random.default_rng(0).normal(size=30)
    moved = (pl.estimate(model, location + size * data) - [location, 0]) / size
    assert_allclose(moved, pl.estimate(model, data), atol=1e-8)


def test_a_gamma_of_huge_shape_is_nearly_normal():
    data = 1e4 + 1e-2 * np.array([-1.0, 0.0, 1.0])
    assert_allclose(pl.estimate(pl.families.gamma(), data)[0], 1e8 / data.var(), rtol=1e-8)


def test_a_mixture_finds_both_components():
    rng = np.random.default_rng(0)
    first, second = rng.normal(1e4, 1e-2, 70), rng.normal(1e4 + 0.2, 2e-2, 30)
    weight, *rest = pl.estimate(d.MIXTURE, np.append(first, second))
    found = sorted([(*rest[:2], weight), (*rest[2:], 1 - weight)])
    assert_allclose(found, [(x.mean(), x.std(), len(x) / 100) for x in (first, second)], rtol=1e-7)


def test_a_periodic_location_lies_among_the_data():
    data = np.random.default_rng(0).vonmises(5, 3, 50) % (2 * np.pi)
    assert_allclose(pl.estimate(d.VON_MISES, data)[1], stats.circmean(data))


def test_a_scale_of_either_sign_comes_out_positive():
    x, m, s = sp.symbols("x m s")
    log_f = -sp.log(2 * sp.pi * s**2) / 2 - (x - m) ** 2 / (2 * s**2)
    model, data = pl.Model.from_log_density(log_f, x, [m, s], sp.Reals), np.array([-1, -2, -4])
    assert_allclose(pl.estimate(model, data), [data.mean(), data.std()])


@pytest.mark.parametrize("seed", range(10))
def test_the_highest_of_many_maxima_is_taken(seed):
    data = 30 * np.random.default_rng(seed).standard_cauchy(6)
    grid = np.append(
        np.add.outer(data, np.linspace(-2, 2, 401)), pl.estimate(d.CAUCHY_LOCATION, data)
    )
    depths = np.log1p(np.subtract.outer(grid, data) ** 2).sum(axis=1)
    assert depths[-1] <= depths.min() + 1e-12


def test_a_start_reaches_a_maximum_that_the_data_do_not_suggest():
    log_f = -sp.log(2 * sp.pi) / 2 - (d.x - sp.log(d.m - 2 * 10**13)) ** 2 / 2
    model = pl.Model.from_log_density(log_f, d.x, [d.m], sp.Reals)
    assert_allclose(pl.estimate(model, [29, 31], start=3e13), [2e13 + np.exp(30)])


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_family_recovers_its_parameter(name):
    model, point = EXAMPLES[name]
    data = model.family.draw_observations(np.random.default_rng(0), np.array(point), (20_000,))
    error = pl.estimate(model, data) - point
    assert 20_000 * error @ model.metric(at=point) @ error < 16


def create_model(log_f, coords):
    return pl.Model.from_log_density(log_f, d.x, coords, sp.Reals)


@pytest.mark.parametrize(
    ("model", "data", "cause"),
    [
        (d.WEIBULL, [2, 2, 2], "no strict maximum"),
        (d.WEIBULL, [3e40] * 5, "no strict maximum"),
        (pl.families.weibull(), [2, 2, 2], "no strict maximum"),
        (pl.families.beta(), [0.3, 0.3], "no strict maximum"),
        (d.NEGATIVE_BINOMIAL, [2, 3, 2, 3], "no strict maximum"),
        (d.STUDENT, np.random.default_rng(1).random(50), "no strict maximum"),
        (pl.families.cauchy(), [1, 2], "no strict maximum"),
        (pl.families.cauchy(), [1, 1, 2, 3], "no strict maximum"),
        (pl.families.gamma(), [2, 2], "no strict maximum"),
        (d.WEIBULL, [1, 2, 0], r"data\[2\] = 0"),
        (create_model(-sp.log(d.s) - d.z**2, [d.m, d.s]), [1, 2, 4], "total mass 1.772"),
        (create_model(-(d.z**2), [d.m, d.s]), [1, 2, 4], "total mass"),
        (create_model(-sp.log(2 * d.s) - abs(d.z), [d.m, d.s]), [1, 2, 4], "kink in m"),
    ],
)
def test_no_maximum_names_its_cause(model, data, cause):
    with pytest.raises(ValueError, match=cause):
        pl.estimate(model, data)


def test_a_posterior_mode_may_exist_where_the_mle_does_not():
    assert_allclose(pl.estimate(d.POISSON, [0, 0], pl.PosteriorMode(sp.log(d.s))), [0.5])


def test_a_small_component_that_a_coarse_sample_hides_is_found():
    w, a, b = sp.Symbol("w", positive=True), *sp.symbols("a b", real=True)
    first, second = (sp.exp(-((d.x - centre) ** 2) / 2) / sp.sqrt(2 * sp.pi) for centre in (a, b))
    model = pl.Model.from_log_density(
        sp.log(w * first + (1 - w) * second), d.x, [w, a, b], sp.Reals, w < 1
    )
    rng = np.random.default_rng(14)
    noise, centres = rng.normal(size=700), [0, 2.5, rng.uniform(-6, 8)]
    sample = noise + rng.choice(centres, 700, p=[0.6, 0.35, 0.05])

    def compute_deviance(point):
        return (
            -2 * np.log(stats.norm.pdf(sample[:, None], point[1:]) @ [point[0], 1 - point[0]]).sum()
        )

    bounds = [(0.001, 0.999), (-8, 8), (-8, 8)]
    runs = (
        optimize.minimize(compute_deviance, [0.3, c, sample.mean()], bounds=bounds) for c in centres
    )
    assert compute_deviance(pl.estimate(model, sample)) <= min(run.fun for run in runs) + 1e-6


def test_three_far_observations_among_thousands_get_a_component():
    w, a, b = sp.Symbol("w", positive=True), *sp.symbols("a b", real=True)
    components = [sp.exp(-(((d.x - centre) / d.s) ** 2) / 2) for centre in (a, b)]
    log_f = sp.log((w * components[0] + (1 - w) * components[1]) / (d.s * sp.sqrt(2 * sp.pi)))
    model = pl.Model.from_log_density(log_f, d.x, [w, a, b, d.s], sp.Reals, w < 1)
    bulk = np.random.default_rng(0).normal(np.repeat([0, 2], 2500))
    found = pl.estimate(model, [*bulk, 12, 13, 14])
    assert_allclose(sorted(found[1:3]), [bulk.mean(), 13], rtol=1e-5)


@pytest.mark.parametrize(
    ("model", "law", "fixed", "kept"),
    [
        (pl.families.weibull(), stats.weibull_min, {"floc": 0}, [0, 2]),
        (pl.families.gumbel(), stats.gumbel_r, {}, [0, 1]),
        (pl.families.beta(), stats.beta, {"floc": 0, "fscale": 1}, [0, 1]),
    ],
)
def test_a_ready_made_family_fits_as_scipy_does(model, law, fixed, kept):
    data = np.random.default_rng(0).beta(2, 5, 40)
    assert_allclose(pl.estimate(model, data), np.take(law.fit(data, **fixed), kept), rtol=1e-3)


@pytest.mark.parametrize(
    "name",
    ["normal", "lognormal", "gamma", "weibull", "cauchy", "curved_normal", "negative_binomial"],
)
def test_a_frequency_table_is_its_sample(name):
    model, values, counts = getattr(pl.families, name)(), [1, 2, 3, 5, 14], [4, 3, 0, 2, 2]
    expected = pl.estimate(model, np.repeat(values, counts))
    assert_allclose(pl.estimate(model, values, counts=counts), expected)
    assert_allclose(pl.estimate(model, counts=dict(zip(values, counts, strict=True))), expected)
    assert_allclose(pl.estimate(model, values, counts=10**9 * np.array(counts)), expected)


def test_standard_errors_allow_for_correlation():
    errors = pl.standard_errors(pl.families.weibull(), [2, 80], n=[25, 100])
    assert_allclose(errors, np.outer([0.2, 0.1], [2 * 0.779697, 40 * 1.052932]), rtol=1e-6)


@pytest.mark.parametrize(
    ("law", "data", "expected"),
    [(Rayleigh("X", d.s), [1, 7], 12.5**0.5), (Binomial("X", 5, d.s), [1, 2, 3], 0.4)],
)
def test_a_density_may_come_from_sympy_stats(law, data, expected):
    density = law.pspace.distribution
    model = pl.Model.from_log_density(sp.log(density(d.x)), d.x, [d.s], density.set)
    assert_allclose(pl.estimate(model, data), [expected])


@pytest.mark.parametrize("model", [d.WEIBULL, pl.families.negative_binomial()])
def test_a_pickled_model_finds_its_compiled_formulas(model):
    pl.estimate(model, [1, 2, 9])
    copy, before = pickle.loads(pickle.dumps(model)), vectorize.cache_info().misses
    pl.estimate(copy, [1, 2, 9])
    assert copy == model
    assert vectorize.cache_info().misses == before


@pytest.mark.parametrize("seed", range(6))
def test_the_higher_of_two_smooth_maxima_is_taken(seed):
    log_f = -sp.log(2 * sp.pi * (1 + d.m**2)) / 2 - (d.x - d.m**3 + 6 * d.m) ** 2 / (2 + 2 * d.m**2)
    model, rng = create_model(log_f, [d.m]), np.random.default_rng(seed)
    data = rng.normal(rng.uniform(-5, 5), rng.uniform(1, 3), (30, 1))
    grid = np.append(np.linspace(-5, 5, 2001), pl.estimate(model, data))
    log_likelihoods = stats.norm.logpdf(data, grid**3 - 6 * grid, np.hypot(1, grid)).sum(axis=0)
    assert log_likelihoods[-1] >= log_likelihoods.max() - 1e-9
