import pickle

import numpy as np
import pytest
from scipy import stats

from paperlib.distributions.log_density import create_sampler


@pytest.mark.parametrize(
    ("name", "point", "distribution"),
    [
        ("normal", (1e4, 1e-2), stats.norm(1e4, 1e-2)),
        ("gamma", (0.05, 1), stats.gamma(0.05)),
        ("cauchy", (0.5, 2), stats.cauchy(0.5, 2)),
        ("lomax", (0.1, 1), stats.lomax(0.1)),
        ("beta", (0.3, 0.5), stats.beta(0.3, 0.5)),
        ("rice", (2, 1), stats.rice(2)),
        ("piecewise exponential", (2,), stats.expon(5, 0.5)),
        ("bernoulli", (0.3,), stats.bernoulli(0.3)),
        ("poisson", (2,), stats.poisson(2)),
        ("poisson", (1e6,), stats.poisson(1e6)),
        ("geometric", (1e-7,), stats.geom(1e-7, loc=-1)),
        ("two-sided geometric", (0.5,), stats.dlaplace(np.log(2))),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_draws_follow_the_distribution_into_its_tails(densities, name, point, distribution):
    draws = create_sampler(densities[name], point)(np.random.default_rng(0), 1_000_000)
    assert densities[name].support.contains(draws).all()
    for quantile in distribution.ppf([1e-4, 0.01, 0.2, 0.5, 0.8, 0.99, 1 - 1e-4]):
        assert (
            stats.binomtest(
                np.sum(draws <= quantile), draws.size, distribution.cdf(quantile)
            ).pvalue
            > 1e-4
        )


def test_a_heavy_discrete_tail(densities):
    draws = create_sampler(densities["zeta"], (1.5,))(np.random.default_rng(0), 1_000_000)
    for quantile in (1, 2, 1000):
        assert (
            stats.binomtest(
                np.sum(draws <= quantile), draws.size, stats.zipf(1.5).cdf(quantile)
            ).pvalue
            > 1e-4
        )


def test_both_components_of_a_mixture_are_drawn(densities):
    draws = create_sampler(densities["mixture"], (0.3, 0, 1e3, 0.01))(
        np.random.default_rng(0), 100_000
    )
    assert stats.binomtest(np.sum(draws < 500), draws.size, 0.3).pvalue > 1e-4
    assert stats.kstest(draws[draws > 500], stats.norm(1e3, 0.01).cdf).pvalue > 1e-4


def test_the_sampler_of_a_pickled_density_repeats_the_draws_of_a_seed(densities):
    copies = densities["weibull"], pickle.loads(pickle.dumps(densities["weibull"]))
    first, second = (create_sampler(c, (2, 3))(np.random.default_rng(1), 20) for c in copies)
    assert first.shape == (20,)
    assert np.array_equal(first, second)


def test_draws_that_floating_point_cannot_represent_are_refused(densities):
    with pytest.raises(ValueError, match="round to an end of the support"):
        create_sampler(densities["beta"], (0.02, 0.01))
