import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from paperlib import tidy

x, y, z = sp.symbols("x y z", positive=True)
b = sp.Symbol("b", real=True)

LEAVES = [
    x,
    y,
    b,
    sp.S(2),
    1 - x,
    x - 1,
    1 - x - y,
    x * y,
    sp.exp(b),
    sp.exp(-2 * b),
    sp.log(x),
    x**b,
    x ** sp.Rational(693147, 10**6),
    sp.exp(0.37 * b),
]
POWERS = [-2, -1, 2, sp.S.Half, -sp.Rational(3, 2), sp.Rational(2, 3)]
formulas = st.recursive(
    st.sampled_from(LEAVES),
    lambda inner: (
        st.builds(sp.Add, inner, inner)
        | st.builds(sp.Mul, inner, inner)
        | st.builds(sp.Pow, inner, st.sampled_from(POWERS))
    ),
    max_leaves=6,
)


@given(formulas)
@settings(derandomize=True, max_examples=120, deadline=None)
def test_simplification_preserves_the_value(formula):
    if formula.has(sp.zoo, sp.nan):
        return
    point = {x: sp.Rational(3, 11), y: sp.Rational(5, 13), b: -sp.Rational(4, 7)}
    before, after = (complex(f.subs(point).evalf(30)) for f in (formula, tidy(formula)))
    assert after == pytest.approx(before, rel=1e-12, abs=1e-20)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (1 / x + 1 / (1 - x), "1/(x*(1 - x))"),
        (x / (1 - x) - 1 / (1 - x), "-1"),
        (x / (1 - x) + 1 / (x - 1), "-1"),
        ((x**2 - y**2) / (x + y), "x - y"),
        (sp.sqrt(1 - x) - (1 - x) / sp.sqrt(1 - x), "0"),
        (sp.exp(b) / (1 + sp.exp(b)) - 1 / (1 + sp.exp(-b)), "0"),
        (x ** (b + 1) / x - x**b, "0"),
        ((1 - sp.sin(x) ** 2) / sp.cos(x) ** 2, "1"),
        ((y + 2) / (8 * x), "(y + 2)/(8*x)"),
    ],
)
def test_simplified_forms(formula, expected):
    assert str(tidy(formula)) == expected


@pytest.mark.parametrize(
    "formula",
    [
        sp.Mul(*(c + y + 1 / (c + x) for c in sp.symbols("c:18"))),
        sum(1 / (1 + x ** (9 * k) * y**k + z ** (60 - k)) for k in range(1, 7)),
        (x + y + z) ** 12 * (x * y * z) ** 20 / (1 + x + y + z) ** 3 + 1 / x,
        sp.sin(40 * x + y + z) ** 3 / (2 + sp.cos(30 * x)),
        sp.sqrt(1 + x + y) ** 7 * (x + y + z) ** 20 / (1 + sp.sqrt(2 + sp.sqrt(x + y + z))) ** 9,
    ],
)
def test_a_formula_with_a_huge_expansion_stays_short(formula):
    assert sp.count_ops(tidy(formula)) <= sp.count_ops(formula)
