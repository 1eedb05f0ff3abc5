"""Each response family and link: against R, against SciPy's densities, and at its limits."""

from functools import partial
from itertools import product

import formulaic
import numpy as np
import pandas as pd
import pytest
import sympy as sp
from scipy import special, stats

import paperlib as pl
from paperlib import families
from paperlib.exceptions import EstimationError, InvalidArgumentError
from paperlib.regression import likelihood

X = np.column_stack([np.ones(12), [0.2, 0.5, 0.9, 1.1, 1.6, 2, 2.4, 3.1, 3.3, 4, 5.2, 7.5]])
BINARY = np.array([0, 0, 1, 0, 0, 1, 0, 1, 1, 1, 1, 1])
COUNTS = np.array([0, 3, 1, 0, 7, 2, 1, 9, 4, 15, 3, 28])
POSITIVE = np.array([1.2, 0.4, 2.9, 1.1, 3.5, 0.9, 4.8, 2.2, 7.1, 3.0, 12.5, 9.4])
LINE = np.column_stack([np.ones(10), np.arange(10)])
UNDERDISPERSED = [3, 4, 4, 5, 6, 6, 8, 9, 10, 12]
eta, tau = sp.symbols("eta tau", real=True)
k = sp.Symbol("k", positive=True)

# The data, and SciPy's distribution of a row from its predictor and the shared coordinate.
SHARED = {
    "gamma": (POSITIVE, lambda eta, phi: stats.gamma(1 / phi, scale=np.exp(eta) * phi)),
    "negative_binomial": (
        COUNTS,
        lambda eta, phi: stats.nbinom(1 / phi, 1 / (1 + phi * np.exp(eta))),
    ),
    "beta": (POSITIVE / 13, lambda eta, phi: stats.beta(*phi * special.expit([eta, -eta]))),
    "weibull": (POSITIVE, lambda eta, shape: stats.weibull_min(shape, scale=np.exp(eta))),
}


def create_model(name, design=X, **options):
    return getattr(families, f"{name}_regression")(design, **options)


def create_count_regression(size, design):
    coords = [eta, *size.free_symbols]
    base = families.negative_binomial().reparametrize(coords, [sp.exp(eta), size])
    return base.regression(design)


@pytest.mark.parametrize(
    ("name", "y", "estimator", "expected"),
    [  # Firth's are from brglm2 0.9.2, and the MLEs from MASS::glm.nb and survival::survreg.
        ("cloglog", BINARY, pl.Firth(), [-1.053752403, 0.353468915]),
        ("cloglog", np.repeat([0, 1], 6), pl.Firth(), [-3.432974492, 1.284082564]),
        ("linear", POSITIVE, pl.Firth(), [0.3273612496, 1.417347956, 5.826481468**0.5]),
        ("gamma", POSITIVE, pl.Firth(), [0.2468487244, 0.3612862643, 0.4237934632]),
        ("negative_binomial", COUNTS, pl.Firth(), [0.3101010775, 0.4375566999, 0.6088632964]),
        ("negative_binomial", COUNTS, None, [0.301309503, 0.4158673132, 0.4483621549]),
        ("weibull", POSITIVE, None, [0.3729996978, 0.3466591935, 1.877979899]),
    ],
)
def test_estimates_agree_with_r(name, y, estimator, expected):
    assert pl.estimate(create_model(name), y, estimator) == pytest.approx(expected, rel=1e-7)


def test_firth_depends_on_the_chart_as_in_brglm2():
    actual = pl.estimate(create_count_regression(k, X), COUNTS, pl.Firth())
    assert actual == pytest.approx([0.2936348333, 0.4530581016, 1.08191498], rel=1e-7)


@pytest.mark.parametrize(("name", "strength"), list(product(SHARED, [0, 1, 0.5])))
def test_estimates_solve_the_adjusted_score_equation(name, strength):
    (y, create_distribution), offset = SHARED[name], np.linspace(-0.5, 0.5, 12)

    def compute_log_likelihood(point):
        distribution = create_distribution(X @ point[:2] + offset, point[2])
        return (getattr(distribution, "logpmf", None) or distribution.logpdf)(y).sum()

    model = create_model(name, offset=offset)
    point = pl.estimate(model, y, pl.Firth(strength))
    steps = 1e-5 * np.eye(3)
    score = [compute_log_likelihood(point + e) - compute_log_likelihood(point - e) for e in steps]
    expected = -strength * model.metric(point) @ pl.field(model, pl.Firth(), point)
    assert np.divide(score, 2e-5) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("name", SHARED)
def test_losses_agree_with_scipy(name):
    estimate, truth = np.array([0.5, -0.2, 2.5]), np.array([0.1, 0.1, 3.5])

    def compute_row_loss(row):
        q, p = (SHARED[name][1](row @ point[:2], point[2]) for point in (estimate, truth))
        if name == "negative_binomial":
            return special.rel_entr(q.pmf(counts := np.arange(600)), p.pmf(counts)).sum()
        return q.expect(lambda y: q.logpdf(y) - p.logpdf(y))

    actual = pl.loss(create_model(name, X[[0, 5]]), estimate, truth)
    assert actual == pytest.approx(sum(map(compute_row_loss, X[[0, 5]])), rel=1e-6)


@pytest.mark.parametrize(
    ("name", "shared"), [("gamma", 0.5), ("negative_binomial", 0.5), ("beta", 8), ("weibull", 2)]
)
def test_simulation_approaches_the_limit_gain(name, shared):
    model, at = create_model(name, X[::3]), [1, -0.1, shared]
    simulated = pl.simulate_risk(model, pl.Firth(), at, n=100, replicates=600)
    limit = pl.gain(model, pl.Firth(), at=at)
    assert abs(simulated.gain - limit) < 3.5 * simulated.gain_se + 0.05 * abs(limit) < 0.3


@pytest.mark.parametrize(
    "base",
    [
        families.normal(),
        families.gumbel(),
        families.gamma().reparametrize([eta, tau], [sp.exp(tau), sp.exp(tau - eta)]),
        families.weibull().reparametrize([eta, k], [k, sp.exp(eta)]).censor(right=8),
    ],
    ids=["normal", "gumbel", "log shape", "censored"],
)
def test_a_users_chart_is_fitted_by_scoring_and_newton_alike(base, monkeypatch):
    model, y = base.regression(X), POSITIVE.clip(max=8)
    with monkeypatch.context() as patch:
        patch.delattr(likelihood, "maximize_posterior")
        by_scoring = pl.estimate(model, y, pl.Firth())
    monkeypatch.setattr(
        likelihood, "run_scoring", partial(likelihood.run_scoring, max_iterations=1)
    )
    by_newton = pl.estimate(model, y, pl.Firth())
    assert by_scoring == pytest.approx(by_newton, rel=1e-6)


def test_a_regression_can_be_censored():
    base = families.weibull().reparametrize([eta, k], [k, sp.exp(eta)]).censor(right=8)
    model, y = families.weibull_regression(X).censor(right=8), POSITIVE.clip(max=8)
    assert [coord.name for coord in model.coords] == ["beta0", "beta1", "shape"]
    assert pl.estimate(model, y) == pytest.approx(pl.estimate(base.regression(X), y))


@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_the_units_of_a_response_do_not_matter(scale):
    for model in families.linear_regression(X), families.gumbel().regression(X):
        expected = scale * (pl.estimate(model, POSITIVE, pl.Firth()) + [1e5, 0, 0])
        assert pl.estimate(model, scale * (POSITIVE + 1e5), pl.Firth()) == pytest.approx(
            expected, rel=1e-6, abs=0
        )


@pytest.mark.parametrize("name", ["linear", "gamma", "weibull"])
@pytest.mark.parametrize("estimator", [None, pl.Firth()])
def test_an_exact_fit_has_no_estimate(name, estimator):
    y = X @ [1, 0.5] if name == "linear" else np.exp(X @ [1, 0.5])
    with pytest.raises(EstimationError, match="no strict maximum|on the boundary"):
        pl.estimate(create_model(name), y, estimator)


@pytest.mark.parametrize(
    ("model", "limit"),
    [
        (families.negative_binomial_regression(LINE), "dispersion = 0"),
        (create_count_regression(k, LINE), "k = infinity"),
        (create_count_regression(sp.exp(tau), LINE), "tau = infinity"),
        (create_count_regression(sp.exp(tau) ** -1, LINE), "tau = -infinity"),
    ],
)
def test_underdispersed_counts_name_the_poisson_limit(model, limit):
    for estimator in None, pl.CoxSnell():
        with pytest.raises(EstimationError, match=f"{limit}, the Poisson limit"):
            pl.estimate(model, UNDERDISPERSED, estimator)


def test_firth_names_the_poisson_limit_too():
    with pytest.raises(EstimationError, match="no root.*the Poisson limit"):
        pl.estimate(families.negative_binomial_regression(LINE), UNDERDISPERSED, pl.Firth())


def test_a_group_of_zero_counts_is_separation():
    model = families.negative_binomial_regression(np.repeat([[1, 0], [1, 1]], 5, axis=0))
    y = [0, 9, 2, 30, 1, 0, 0, 0, 0, 0]
    with pytest.raises(EstimationError, match="separation"):
        pl.estimate(model, y)
    assert pl.estimate(model, y, pl.Firth())[1] < -3


@pytest.mark.parametrize(
    ("probability", "sign"), [(1 - sp.exp(-sp.exp(eta)), 1), (sp.exp(-sp.exp(-eta)), -1)]
)
def test_a_link_that_overflows_has_its_limits(probability, sign):
    model = families.bernoulli().reparametrize([eta], [probability]).regression(LINE[:8])
    at = sign * np.array([-2, 0.5])
    exact = pl.exact_risk(model, pl.Firth(), at)
    assert [exact.mle_risk, exact.risk] == pytest.approx([1.46931270, 0.69853320], rel=1e-7)
    simulated = pl.simulate_risk(model, pl.Firth(), at, replicates=1000)
    assert abs(simulated.gain - exact.gain) < 3.5 * simulated.gain_se < 0.2
    assert pl.exact_risk(model, pl.Firth(), at, alpha=1).mle_risk == np.inf


@pytest.mark.parametrize("probability", [(1 + sp.tanh(eta / 2)) / 2, 1 - 1 / (1 + sp.exp(eta))])
def test_the_way_that_a_link_is_written_does_not_matter(probability):
    model = families.bernoulli().reparametrize([eta], [probability]).regression(LINE[:8])
    actual, expected = (
        pl.exact_risk(each, pl.Firth(), [-2, 0.5], alpha=1, cap=100)
        for each in (model, families.logistic_regression(LINE[:8]))
    )
    assert [actual.mle_risk, actual.risk] == pytest.approx([expected.mle_risk, expected.risk])


def test_a_row_beyond_the_overflow_of_a_link_adds_nothing():
    model = families.cloglog_regression(np.vstack([X, [1, 5000]]))
    expected = pl.gain(families.cloglog_regression(X), pl.Firth(), at=[-1, 0.4])
    assert pl.gain(model, pl.Firth(), at=[-1, 0.4]) == pytest.approx(expected)


def test_rows_without_trials_have_no_effect():
    trials, at = np.array([3, 0, 2, 0, 4]), [-1, 0.4]
    design = np.column_stack([np.ones(5), [0, 1e4, 2, -7, 5]])
    full, reduced = (
        families.cloglog_regression(design[rows], trials[rows])
        for rows in (trials >= 0, trials > 0)
    )
    expected = pl.estimate(reduced, [1, 0, 4], pl.Firth())
    assert pl.estimate(full, [1, 0, 0, 0, 4], pl.Firth()) == pytest.approx(expected)
    assert pl.gain(full, pl.Firth(), at=at) == pytest.approx(pl.gain(reduced, pl.Firth(), at=at))
    actual, expected = (pl.exact_risk(model, pl.Firth(), at).gain for model in (full, reduced))
    assert actual == pytest.approx(expected)
    with pytest.raises(InvalidArgumentError, match="all 0 in the rows with `trials` above 0"):
        families.logistic_regression([[1, 0], [1, 1], [1, 0]], [2, 0, 2])


@pytest.mark.parametrize(
    ("covariate", "degree"),
    [(np.arange(1990, 2021), 4), (np.arange(2011, 2023), 6), (1.7e9 + np.arange(100), 2)],
)
def test_raw_powers_are_called_ill_conditioned(covariate, degree):
    with pytest.raises(InvalidArgumentError, match="ill-conditioned.*Centre"):
        families.linear_regression(np.vander(covariate * 1.0, degree + 1, increasing=True))


def test_formulaic_supplies_the_design_and_its_names():
    frame = pd.DataFrame({"dose": X[:, 1], "arm": list("abc") * 4, "count": COUNTS})
    y, design = formulaic.model_matrix("count ~ log(dose) + arm", frame)
    model = families.negative_binomial_regression(design)
    names = ["Intercept", "log(dose)", "arm[T.b]", "arm[T.c]", "dispersion"]
    assert [coord.name for coord in model.coords] == names
    plain = np.column_stack([np.ones(12), np.log(X[:, 1]), np.tile(np.eye(3)[:, 1:], (4, 1))])
    expected = pl.estimate(families.negative_binomial_regression(plain), COUNTS, pl.Firth())
    assert pl.estimate(model, y, pl.Firth()) == pytest.approx(expected)


@pytest.mark.parametrize("alpha", [-1, 0])
def test_a_simulation_scores_the_poisson_limit(alpha):
    options = {"alpha": alpha, "replicates": 300}
    by_dispersion, by_size = (
        pl.simulate_risk(model, None, [1.5, 0.1, shared], **options)
        for model, shared in [
            (create_model("negative_binomial"), 0.02),
            (create_count_regression(k, X), 50),
        ]
    )
    assert 0.5 < by_dispersion.on_boundary == by_size.on_boundary < 0.9
    assert by_dispersion.mle_risk == pytest.approx(by_size.mle_risk, rel=0.02)


def test_firth_may_have_no_root_when_few_counts_are_positive():
    with pytest.raises(EstimationError, match="no root"):
        pl.estimate(create_model("negative_binomial"), [0] * 5 + [9] + [0] * 6, pl.Firth())


def test_a_prior_may_exclude_the_initial_point():
    model = create_model("gamma")
    slope, dispersion = model.coords[1:]
    mode = pl.estimate(model, POSITIVE, pl.PosteriorMode(sp.log(dispersion - 2) + sp.log(-slope)))
    assert mode[1] < 0 < 2 < mode[2]


def test_a_function_receives_counts_as_integers():
    dtypes = set()
    model = create_model("negative_binomial")
    pl.simulate_risk(
        model, lambda y: dtypes.add(y.dtype.kind) or [1, 0, 1], [1, 0, 1], replicates=5, cap=9
    )
    assert dtypes == {"i"}


def test_a_slope_that_separation_leaves_undetermined_has_no_finite_error():
    model = families.logistic_regression(np.c_[np.ones(300), np.linspace(-1, 1, 300)])
    result = pl.simulate_risk(model, pl.Firth(), (0, 1), estimand="beta1", replicates=200)
    assert result.mle_risk == np.inf


@pytest.mark.parametrize("name", SHARED)
def test_cox_snell_adds_its_field_to_the_mle(name):
    model, y = create_model(name), SHARED[name][0]
    mle = pl.estimate(model, y)
    expected = mle + pl.field(model, pl.CoxSnell(), mle)
    assert pl.estimate(model, y, pl.CoxSnell()) == pytest.approx(expected)


def test_firth_refuses_a_regression_with_every_response_censored():
    with pytest.raises(EstimationError, match="no root"):
        pl.estimate(families.weibull_regression(LINE).censor(right=2), [2] * 10, pl.Firth())


def test_bases_with_equal_coordinates_keep_their_own_tensors():
    for limit in 2, 5:
        model = families.weibull_regression([[1]]).censor(right=limit)
        base = families.weibull().reparametrize([eta, k], [k, sp.exp(eta)]).censor(right=limit)
        assert model.metric([0.5, 1]) == pytest.approx(base.metric([0.5, 1]))


def test_an_exact_fit_of_the_uncensored_rows_has_no_mle():
    model = families.normal().censor(left=0).regression(LINE)
    with pytest.raises(EstimationError, match="no strict maximum"):
        pl.estimate(model, [0] * 8 + [1, 3])


@pytest.mark.parametrize("limits", [{"right": 8}, {"right": 80}, {"left": 2}])
def test_firth_names_an_exact_fit_of_a_censored_regression(limits):
    y = np.exp(LINE @ [0, 0.3]).clip(limits.get("left"), limits.get("right"))
    with pytest.raises(EstimationError, match="no root.*no strict maximum"):
        pl.estimate(families.weibull_regression(LINE).censor(**limits), y, pl.Firth())
