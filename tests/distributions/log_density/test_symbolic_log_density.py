import pickle

import numpy as np
import pytest
import sympy as sp

import paperlib as pl
from paperlib.distributions.log_density import SymbolicLogDensity, compute_score_moments

x, mu = sp.symbols("x mu")
theta = sp.Symbol("theta", positive=True)
POSITIVE = sp.Interval.open(0, sp.oo)


@pytest.mark.parametrize(
    ("log_density", "support", "message"),
    [
        (-sp.log(theta), sp.Interval(0, theta), "not regular"),
        (sp.Piecewise((-sp.log(theta), x < theta), (-sp.oo, True)), POSITIVE, "not regular"),
        (sp.log(sp.Piecewise((1 / theta, x < theta), (0, True))), POSITIVE, "not regular"),
        (sp.log(sp.Heaviside(x - theta) * sp.exp(theta - x)), sp.Reals, "not regular"),
        (sp.log(theta) - theta * x * mu, POSITIVE, "unknown symbols mu"),
        (sp.log(theta) - theta * x, sp.Interval(0, mu), "with symbols"),
        (sp.log(theta) - theta * x, (0, 1), "`support` must be"),
        (sp.log(theta) - theta * x, sp.EmptySet, "`support` must be"),
        (sp.log(theta), POSITIVE, "does not depend on the observation"),
        (sp.Function("f")(x, theta), POSITIVE, "closed form"),
    ],
)
def test_a_bad_declaration_is_refused(log_density, support, message):
    with pytest.raises(ValueError, match=message):
        pl.Model.from_log_density(log_density, x, [theta], support)


def test_repeated_names_are_refused():
    with pytest.raises(ValueError, match="repeats a name"):
        SymbolicLogDensity(-theta * x, x, (theta, sp.Symbol("theta")), POSITIVE)


def test_symbols_are_matched_by_name():
    unsigned = sp.Symbol("theta")
    expression = sp.log(unsigned) - unsigned * sp.Symbol("x", real=True)
    density = pl.Model.from_log_density(expression, x, [theta], POSITIVE).family.log_density
    assert density.evaluate(((0,),), 3.0, [2.0]) == [1 / 2 - 3]


def test_a_symbol_without_assumptions_is_real():
    density = SymbolicLogDensity(-abs(x - mu), x, (mu,), sp.Reals)
    assert density.evaluate(((0,),), 2.0, [1.0]) == [1]


def test_evaluate_broadcasts_even_a_constant(densities):
    normal = densities["normal"]
    points = np.array([[[0.0, 1.0]], [[1.0, 2.0]]])
    score, constant = normal.evaluate(((0,), (0, 0, 0)), [1.0, 2.0, 3.0], points)
    assert score.tolist() == [[1, 2, 3], [0, 0.25, 0.5]]
    assert constant.shape == (2, 3)


@pytest.mark.parametrize(
    ("support", "inside", "outside"),
    [
        (sp.Reals, [-1e300, 0], []),
        (sp.Interval.Lopen(0, 1), [1e-300, 1], [0, 1.1]),
        (sp.Naturals0, [0, 7], [-1, 0.5]),
        (sp.Naturals, [1], [0]),
        (sp.Integers, [-3], [2.5]),
        (sp.Range(11, 0, -3), [2, 11], [-1, 3, 14]),
        (sp.FiniteSet(-1, 2.5), [-1, 2.5], [0]),
    ],
)
def test_contains(support, inside, outside):
    density = SymbolicLogDensity(theta * x, x, (theta,), support)
    assert density.support.contains(np.array(inside, float)).all()
    assert not density.support.contains(np.array([*outside, np.nan, np.inf, -np.inf])).any()


def test_a_used_density_survives_pickling(densities):
    gamma, products = densities["gamma"], [((1,), (1,))]
    before = compute_score_moments(gamma, products, [[3, 1.5]])
    copy = pickle.loads(pickle.dumps(gamma))
    assert {copy} == {gamma}
    assert compute_score_moments(copy, products, [[3, 1.5]]) == before
