import numpy as np
import pytest
import sympy as sp
from claim_list import CHECK_LINE

from paperlib import checks

p = sp.Symbol("p")
ns = np.array([100, 200, 400, 800])
errors = np.full(4, 0.001)

# For each check: arguments on which it must pass, then several on which it must fail.
CASES = {
    checks.close: [
        (1, 1 + 1e-10),
        (1, 1.001),
        (np.nan, np.nan),
        ([1, 2], [1, 3]),
        (1e-12, 0),
        ([1, 2, 3, 4], [1, np.nan, np.inf, 4]),
    ],
    checks.equal: [([True, False], [True, False]), (True, False)],
    checks.less: [([1, 2], 3), (1, 1), ([1, 4], 3), (np.nan, 1)],
    checks.identical: [
        (sp.Matrix([p * (1 - p), 0]), [p - p**2, 0]),
        (p, p + sp.Rational(1, 10**30)),
        ([p, p], [p, p, p]),
        (sp.Matrix([[0, p], [0, 0]]), sp.Matrix([[0, 0], [p, 0]])),
    ],
    checks.refuted: [(2, 1), (1, 1.001), (0, 1e-17), (np.nan, 1), ([np.nan, np.inf, 0, 1],) * 2],
    checks.limit: [
        (ns, 2 + 1 / ns + 5 / ns**2, 2),
        (ns, 2 + 1 / ns, 2.001),
        (ns, 2 + 1 / ns, 2, 1e-6, 0, 2),
        (ns, 2 + 1e-4 / np.sqrt(ns), 2),
        (ns, np.nan * ns, 2),
        (ns, np.inf * ns, 2),
    ],
    checks.simulated_limit: [
        (ns, 2 + 30 / ns, errors, 2, 0.01),
        (ns, 2 + 30 / ns, errors, 2.02, 0.01),
        (ns, 2 + 30 / ns, 100 * errors, 2, 0.01),
        (ns, 2 + 30 / ns + [0, 0.01, -0.03, 0.02], errors, 2.005, 0.01),
        (ns, np.nan * ns, errors, 2, 0.01),
    ],
    checks.order: [(ns, -(ns**-2.5), 2.5), (ns, ns**-2.0, 2.5), (ns, 0 * ns, 2.5)],
    checks.refuted_order: [(ns, ns**-2.0, 2.5), (ns, ns**-2.5, 2.5), (ns, 0 * ns, 2.5)],
}


@pytest.mark.parametrize("check", CASES)
def test_a_check_that_passes_prints_one_line(check, capsys):
    check("some-claim", "this against that", *CASES[check][0])
    (line,) = capsys.readouterr().out.splitlines()
    mark = "✗" if "refuted" in check.__name__ else "✓"
    assert line.startswith(f"{mark} some-claim: this against that")


@pytest.mark.parametrize(
    ("check", "arguments"), [(check, case) for check in CASES for case in CASES[check][1:]]
)
def test_a_check_that_fails_explains_itself(check, arguments, capsys):
    message = r"(?s)'some-claim'.*\n  expected: \S.*\n  computed: \S.*\n  what it may mean: \w"
    with pytest.raises(AssertionError, match=message):
        check("some-claim", "this against that", *arguments)
    assert not capsys.readouterr().out


@pytest.mark.parametrize("check", CASES)
def test_a_failure_shows_the_meaning_given(check):
    with pytest.raises(AssertionError, match=r"(?s)^a check failed.*may mean: The coin is bent.$"):
        check(None, "this against that", *CASES[check][1], meaning="The coin is bent.")


@pytest.mark.parametrize(
    ("check", "arguments", "summary"),
    [
        (checks.close, (0.00108371, 1 / 960, 0.05), "computed 0.001084, expected 0.00104167"),
        (checks.close, (3e-17, 0, 0, 1e-9), "computed 0, expected 0"),
        (checks.close, (0.003, 0, 0, 0.01), "computed 0.003, expected 0"),
        (checks.close, (np.inf, np.inf), "computed inf, expected inf"),
        (checks.close, ([1.01, 2], [1, 2], 0.1), "computed (1.01, 2), expected (1, 2)"),
        (
            checks.close,
            ([1, -5.01, 3, 5], [1, -5, 3, 5 + 1e-14], 0.01),
            "computed -5.01, expected -5; largest of 4 entries",
        ),
        (checks.equal, ([True, False], [1, 0]), "computed (True, False), expected (True, False)"),
        (checks.equal, ([True] * 40, [True] * 40), "40 equal entries"),
        (
            checks.equal,
            ([0, 0, 0, sp.Rational(1, 3)],) * 2,
            "computed 0.333333, expected 0.333333; largest of 4 entries",
        ),
        (checks.less, ([1, 2.5, 0, -1], 3), "2.5 < 3; closest of 4 entries"),
        (checks.limit, (ns, 2.01 + 9 / ns, 2, 0.02), "limit: computed 2.01, expected 2"),
        (checks.order, (ns, ns**-1.97, 2), "remainder ∝ n^-1.97, expected n^-2"),
    ],
)
def test_a_passing_line_shows_the_computed_value(check, arguments, summary, capsys):
    check("some-claim", "label", *arguments)
    assert capsys.readouterr().out == f"✓ some-claim: label [{summary}]\n"


def test_a_check_of_no_claim_is_not_read_as_backing_one(capsys):
    checks.close(None, "coin: its risk", 1, 1)
    line = capsys.readouterr().out.strip()
    assert line.startswith("✓  coin: its risk [")
    assert CHECK_LINE.fullmatch(line)["claim"] is None


def test_arrays_of_different_shapes_are_not_broadcast():
    with pytest.raises(AssertionError, match="shapes"):
        checks.close("some-claim", "shapes", np.ones((2, 2)), np.ones(2))


def test_an_extrapolated_standard_error_is_the_spread_of_the_estimate():
    rng = np.random.default_rng(0)
    fits = [checks.extrapolate(ns, 2 + 9 / ns + rng.normal(0, errors), errors) for _ in range(500)]
    assert np.std([fit.value for fit in fits]) == pytest.approx(fits[0].error, rel=0.1)
