import re

import numpy as np
import pandas as pd
import pytest
import sympy as sp
from scipy import stats

import paperlib as pl

bernoulli, normal, gamma = pl.families.bernoulli(), pl.families.normal(), pl.families.gamma()
add_half = pl.ConjugateBayes(1, 0.5)
shrunk = pl.Corrected([-c for c in gamma.coords])


def test_an_exact_row():
    row = pl.compare(bernoulli, {"add-half": add_half}, at=0.3, n=10)["add-half"]
    assert (row.limit, row.gain) == pytest.approx((0.5 + 1 / 1.68, 1.1913750567903947))
    assert row.saved == pytest.approx(100 * (1 - 0.04274155448974507 / 0.05465530505764902))
    assert (row.gain_se, row.verdict) == (0, "better")
    assert row.on_boundary == pytest.approx(0.7**10 + 0.3**10)


def test_a_simulated_row_is_that_of_simulate_risk():
    table = pl.compare(gamma, {"shrunk": shrunk, "MLE": None}, (3, 1), 30, replicates=2000, rng=4)
    result = pl.simulate_risk(gamma, shrunk, (3, 1), 30, replicates=2000, rng=4)
    assert (table["shrunk"].gain, table["shrunk"].gain_se) == (result.gain, result.gain_se)
    assert table["MLE"].verdict == "same"
    assert "±" in repr(table)


def test_a_function_has_no_limit_and_meets_the_exact_row():
    rules = {
        "field": pl.Corrected([0, normal.coords[1]]),
        "own": lambda x: (x.mean(), 1.1 * x.std()),
    }
    field, own = pl.compare(normal, rules, (0, 1), 10, replicates=3000).rows
    assert np.isnan(own.limit)
    assert not own.note
    assert abs(own.gain - field.gain) < 4 * own.gain_se


def test_too_few_replicates_cannot_tell():
    model = pl.families.cauchy()
    tie = pl.Corrected([0, 4 * model.coords[1]])  # gains a - a^2/4 = 0 in the limit
    assert (
        pl.compare(model, {"tie": tie}, (0, 1), 2000, replicates=200)["tie"].verdict
        == "cannot tell"
    )


def test_a_batch_has_a_row_for_each_setting():
    table = pl.compare(bernoulli, {"add-half": add_half}, at=0.01, n=[10, 1000])
    assert [row.verdict for row in table["add-half"]] == ["worse", "better"]
    assert re.search(r"^add-half +1000 ", repr(table), re.M)
    assert list(pd.DataFrame(table.rows)["n"]) == [10, 1000]


def test_a_row_without_a_risk_says_why():
    table = pl.compare(bernoulli, {"good": add_half, "leaves": pl.Corrected(-5)}, 0.3, 10)
    assert table["leaves"].verdict == "cannot tell"
    assert "leaves: with probability" in repr(table)
    with pytest.raises(ValueError, match="leaves: with probability"):
        pl.compare(bernoulli, {"leaves": pl.Corrected(-5)}, 0.3, 10)


def test_an_infinite_risk_of_the_mle():
    table = pl.compare(bernoulli, {"good": add_half, "MLE": None}, 0.3, 10, alpha=1)
    assert table["good"].gain == np.inf
    assert np.isnan(table["good"].saved)
    assert re.search("the MLE's risk is infinite.*cap=c", table["good"].note)
    assert "cap" in table["MLE"].note
    assert "under the truth" in repr(table)
    capped = pl.compare(bernoulli, {"good": add_half}, 0.3, 10, alpha=1, cap=2)
    assert capped["good"].gain == pl.exact_risk(bernoulli, add_half, 0.3, 10, 1, cap=2).gain


def test_a_kink_has_a_gain_but_no_limit():
    kinked = pl.Corrected(
        sp.Abs(bernoulli.coords[0] - 0.5) * (0.5 - bernoulli.coords[0])
        + sp.Min(bernoulli.coords[0], 0.5) / 2
        - bernoulli.coords[0] / 2
    )
    row = pl.compare(bernoulli, {"kinked": kinked}, 0.5, 10)["kinked"]
    assert np.isnan(row.limit)
    assert np.isfinite(row.gain)
    assert "kink" in row.note


@pytest.mark.parametrize(
    ("estimators", "message"), [([add_half], "dict"), ({}, "dict"), ({"a": 3}, "estimator must")]
)
def test_bad_estimators_are_refused(estimators, message):
    with pytest.raises(ValueError, match=message):
        pl.compare(bernoulli, estimators, 0.3, 10)


def create_logistic(row_count=400):
    covariates = np.random.default_rng(0).normal(size=(row_count, 2))
    return pl.families.logistic_regression(np.c_[np.ones(row_count), covariates])


def test_an_estimator_with_no_estimate_under_separation_has_no_risk_at_alpha_1():
    model = create_logistic()
    rules = {"Cox-Snell": pl.CoxSnell(), "wrapped": lambda y: pl.estimate(model, y)}
    rules |= {"Firth": pl.Firth(), "constant": lambda y: [5, 5, 5]}
    table = pl.compare(model, rules, (-1, 0.5, 0), alpha=1, replicates=100)
    for name in "Cox-Snell", "wrapped":
        assert (table[name].verdict, np.isnan(table[name].gain)) == ("cannot tell", True)
        assert re.search("undefined.*separation", table[name].note)
    assert table["Firth"].risk < 2 < 1000 < table["constant"].risk < np.inf
    assert np.isnan([table["Firth"].saved, table["constant"].saved]).all()
    assert "rows = 400, repeats = 1" in repr(table)


@pytest.mark.parametrize(
    "h", [-0.5, sp.Piecewise((-1, bernoulli.coords[0] < 1e-9), (0.5 - bernoulli.coords[0], True))]
)
def test_an_exact_risk_counts_the_outcomes_that_make_the_mle_infinite(h):
    assert np.isfinite(pl.exact_risk(bernoulli, pl.Corrected(h), 0.5, 5000).gain)
    with pytest.raises(ValueError, match="risk is undefined"):
        pl.compare(bernoulli, {"h": pl.Corrected(h)}, 0.5, 5000, alpha=1)


@pytest.mark.parametrize(
    "options",
    [{}, {"alpha": 0}, {"alpha": 1, "cap": 3}, {"cap": 0.05}, {"estimand": "beta1", "cap": 1}],
)
def test_the_mle_in_a_function_is_the_same(options):
    model = pl.families.probit_regression(np.c_[np.ones(300), np.linspace(-1, 1, 300)])
    rules = {"wrapped": lambda y: pl.estimate(model, y)}
    row = pl.compare(model, rules, (0, 1), replicates=100, **options)["wrapped"]
    assert (row.gain, row.saved, row.verdict) == (0, 0, "same")


def test_the_share_at_the_cap_is_reported_when_it_decides_the_gain():
    rules = {"leaves": pl.Corrected(-1.5), "add-half": add_half}
    table = pl.compare(bernoulli, rules, 0.3, 10, cap=100)
    assert table["leaves"].capped_share == pytest.approx(stats.binom.cdf(1, 10, 0.3))
    assert re.search("capped in 14.9% of samples.*the cap decides the gain", table["leaves"].note)
    assert (table["add-half"].capped_share, table["add-half"].note) == (0, "")
    simulated = pl.simulate_risk(bernoulli, rules["leaves"], 0.3, 10, cap=100)
    assert simulated.capped_share == pytest.approx(table["leaves"].capped_share, abs=0.01)


def test_a_rare_capped_loss_is_reported_if_it_reverses_the_sign():
    p = bernoulli.coords[0]
    rules = {"h": pl.Corrected(sp.Piecewise((-1, p < 0.01), (0.5 - p, True)))}
    small, large = (pl.compare(bernoulli, rules, 0.3, 30, cap=cap)["h"] for cap in (1, 1e4))
    assert (small.verdict, small.note, large.verdict) == ("better", "", "worse")
    assert "determines its sign" in large.note


def test_the_exact_share_at_the_cap_of_a_continuous_model():
    result = pl.exact_risk(normal, pl.Corrected([1, 0]), (0, 1), 4, cap=0.5, estimand="mu")
    errors = stats.norm([0, 0.25], 0.5)
    expected = errors.sf(0.5**0.5) + errors.cdf(-(0.5**0.5))
    assert [result.mle_capped_share, result.capped_share] == pytest.approx(expected, rel=1e-6)


def test_a_note_says_when_the_limit_has_the_other_sign():
    small, large = pl.compare(bernoulli, {"add-half": add_half}, 0.01, [10, 1000]).rows
    assert ("disagree in sign" in small.note, large.note) == (True, "")


@pytest.mark.parametrize("options", [{}, {"cap": 0.2}, {"estimand": "p**2"}, {"alpha": 1}])
def test_a_baseline_replaces_the_mle(options):
    def add_one(sample):
        return (sample.sum() + 1) / (len(sample) + 2)

    rules = {"half": add_half, "one": pl.ConjugateBayes(2, 0.5), "function": add_one}
    half, one = (pl.exact_risk(bernoulli, rules[k], 0.3, 10, **options) for k in ("half", "one"))
    limits = [
        pl.gain(bernoulli, rules[k], at=0.3, **{k: x for k, x in options.items() if k != "cap"})
        for k in ("half", "one")
    ]
    table = pl.compare(bernoulli, rules, 0.3, 10, baseline="half", replicates=2000, **options)
    assert (table["half"].gain, table["half"].verdict) == (0, "same")
    assert table["one"].gain == pytest.approx(100 * (half.risk - one.risk))
    assert table["one"].limit == pytest.approx(limits[1] - limits[0])
    assert table["one"].saved == pytest.approx(100 * (1 - one.risk / half.risk))
    assert table.baseline_rows[0].risk == pytest.approx(half.risk)
    assert abs(table["function"].saved - table["one"].saved) < 4 * table["function"].saved_se + 1e-6
    assert repr(table).startswith("Against half")
    reversed_table = pl.compare(
        bernoulli, rules, 0.3, 10, baseline="function", replicates=2000, **options
    )
    assert reversed_table["one"].verdict == "same"
    assert reversed_table["half"].gain == pytest.approx(-table["function"].gain)


def test_a_baseline_is_paired():
    rules = {"Cox-Snell": pl.CoxSnell(), "Firth": pl.Firth()}
    call = pl.families.weibull(), rules, (2, 10), 30
    unpaired = pl.compare(*call, estimand="shape", replicates=1000)
    paired = pl.compare(*call, estimand="shape", replicates=1000, baseline="Firth")["Cox-Snell"]
    assert paired.gain == pytest.approx(unpaired["Cox-Snell"].gain - unpaired["Firth"].gain)
    assert paired.gain_se < unpaired["Firth"].gain_se / 3


@pytest.mark.parametrize("alpha", [-1, 0.5])
def test_the_limit_for_many_cells_is_that_of_the_formula(alpha):
    model, point = pl.families.multinomial(70), np.random.default_rng(0).dirichlet([5] * 70)[1:]
    estimator = pl.ConjugateBayes(35, [1 / 70] * 69)
    row = pl.compare(model, {"a": estimator}, point, 10**9, alpha)["a"]
    assert row.limit == pytest.approx(pl.gain(model, estimator, alpha, point), rel=1e-10)
    assert row.limit == pytest.approx(row.gain, rel=1e-5)


def test_an_unknown_baseline_is_refused():
    with pytest.raises(ValueError, match=r"baseline must be one of the keys \['a'\], not 'b'"):
        pl.compare(bernoulli, {"a": add_half}, 0.3, 10, baseline="b")


def test_the_error_of_the_percentage_matches_its_spread_over_seeds():
    call = gamma, {"h": pl.CoxSnell()}, (3, 1), 30
    rows = [pl.compare(*call, estimand="shape", replicates=500, rng=i)["h"] for i in range(40)]
    spread = np.std([row.saved for row in rows], ddof=1)
    assert spread == pytest.approx(np.mean([row.saved_se for row in rows]), rel=0.4)


def test_firth_is_the_same_where_the_mle_has_no_bias():
    """In the identity link the two fits differ only by their solvers' tolerance."""
    model = pl.families.poisson().regression(np.c_[np.ones(8), np.arange(8)])
    row = pl.compare(model, {"Firth": pl.Firth()}, (3, 1), 20, replicates=2000)["Firth"]
    assert (row.gain, row.verdict) == (0, "same")
