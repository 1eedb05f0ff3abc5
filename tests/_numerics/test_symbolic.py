import pickle

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose

import paperlib as pl
from paperlib._numerics.evaluation import evaluate
from paperlib._numerics.formulas.breaks import find_break_functions
from paperlib._numerics.formulas.numeric_function import NumericFunction
from paperlib._numerics.formulas.symbolic import as_tensor, differentiate_tensor, invert_symbolic

a, b, x = sp.symbols("a b x", real=True)
POINT = np.array([0.3, -0.2])
LARGE = as_tensor(
    [[sum(k ** (i + 2 * j) / (1 + sp.exp(a + k * b)) ** 2 for k in range(1, 9)) for i in (0, 1)]
     for j in (0, 1)]
)  # fmt: skip


def test_a_small_inverse_is_in_closed_form():
    actual = invert_symbolic(as_tensor([[0, a], [1 / b, 1]]), "the matrix")
    assert actual.tolist() == [[-b / a, b], [1 / a, 0]]


def test_a_large_inverse_evaluates_and_differentiates():
    actual = invert_symbolic(LARGE, "the matrix")
    assert isinstance(actual[0, 1], NumericFunction)
    assert pickle.loads(pickle.dumps(actual[0, 1])) == actual[0, 1]

    def compute_expected(point):
        return np.linalg.inv(evaluate(LARGE, (a, b), point))

    assert_allclose(evaluate(actual, (a, b), POINT), compute_expected(POINT), rtol=1e-10)
    assert float(actual[0, 1].subs({a: 0.3, b: -0.2})) == pytest.approx(
        compute_expected(POINT)[0, 1]
    )
    slope = (compute_expected(POINT + [0, 1e-6]) - compute_expected(POINT - [0, 1e-6])) / 2e-6
    assert_allclose(
        evaluate(differentiate_tensor(actual, (b,))[..., 0], (a, b), POINT), slope, rtol=1e-6
    )


def test_a_large_singular_matrix_is_rejected_where_it_is_evaluated():
    with pytest.raises(ValueError, match="the matrix is singular.* a = 0.3"):
        evaluate(invert_symbolic(LARGE[[0, 0]], "the matrix"), (a, b), POINT)


def test_sympy_can_invert_a_metric_of_moments():
    z = (x - a) / b
    gumbel = pl.Model.from_log_density(-z - sp.log(b) - sp.exp(-z), x, [a, b], sp.Reals)
    actual = gumbel.evaluate(gumbel.metric().inv(), (1, 2))
    assert_allclose(actual, np.linalg.inv(gumbel.metric((1, 2))), rtol=1e-8)


@pytest.mark.parametrize(
    ("formula", "breakpoint_value"),
    [
        (sp.Piecewise((1, (x > 2) & (a < 1)), (0, True)), 2),
        (sp.exp(abs(x - 3)), 3),
        (sp.Max(x, 1, a), 1),
        (sp.Heaviside(2 * x - 1), sp.S.Half),
        (sp.floor(x / 3), 6),
        (sp.Mod(x, 5), 10),
    ],
)
def test_a_break_function_vanishes_at_the_break(formula, breakpoint_value):
    actual = find_break_functions([formula])
    assert 0 in [function.subs(x, breakpoint_value) for function in actual]
    assert 0 not in [function.subs(x, breakpoint_value + sp.Rational(1, 7)) for function in actual]
