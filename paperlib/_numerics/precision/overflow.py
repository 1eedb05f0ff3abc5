"""Rewrite an expression so that it does not overflow in an intermediate result."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from paperlib._numerics.formulas.special import NUMPY_FUNCTIONS
from paperlib._numerics.precision.precise import wrap_mpmath

MAX_DIRECT_POWER = 8  # a higher one, such as p^500, is taken on the logarithmic scale

# Common functions that NumPy and SciPy lack, or define differently. mpmath would be slow for them.
_RECIPROCALS = "cot tan", "sec cos", "csc sin", "coth tanh", "sech cosh", "csch sinh"
_REWRITES: dict[str, Callable[..., sp.Expr]] = {
    **{f: lambda z, g=g: 1 / getattr(sp, g)(z) for f, g in map(str.split, _RECIPROCALS)},
    **{
        f"a{f}": lambda z, g=g: getattr(sp, f"a{g}")(1 / z) for f, g in map(str.split, _RECIPROCALS)
    },
    "factorial": lambda z: sp.gamma(z + 1),
    "FallingFactorial": lambda z, k: sp.RisingFactorial(z - k + 1, k),
    "frac": lambda z: z - sp.floor(z),
    "zeta": lambda *arguments: _call("zeta", *arguments),
    "erfc": lambda z: _call("erfc", z),  # SymPy would rebuild erfc(-z) as 2 - erfc(z)
    "betainc_regularized": lambda a, b, x, y: _call("betainc", a, b, y) - _call("betainc", a, b, x),
}
# Functions as (factor, exponent), which stands for factor * exp(exponent).
_SCALED_FORMS: dict[type, Callable[..., tuple[sp.Expr, sp.Expr]]] = {
    sp.exp: lambda z: (sp.S.One, z),
    sp.lowergamma: lambda a, z: (_call("gammainc", a, z), _call("gammaln", a)),
    sp.uppergamma: lambda a, z: (_call("gammaincc", a, z), _call("gammaln", a)),
    sp.besseli: lambda order, z: (_call("ive", order, z), _call("abs", z)),
    sp.besselk: lambda order, z: (_call("kve", order, z), -z),
    sp.erfc: lambda z: (_call("erfcx", z), -(_call("max", z, 0) ** 2)),
}
# Ratios of gamma functions, as the arguments of those in the numerator and in the denominator.
_GAMMA_RATIOS: dict[type, Callable[..., tuple[list[sp.Expr], list[sp.Expr]]]] = {
    sp.gamma: lambda z: ([z], []),
    sp.factorial: lambda z: ([z + 1], []),
    sp.RisingFactorial: lambda z, k: ([z + k], [z]),
    sp.binomial: lambda n, k: ([n + 1], [k + 1, n - k + 1]),
}


def _call(name: str, *arguments: Any) -> sp.Expr:
    """Return a call that SymPy does not evaluate: it would undo these rewrites, and slowly."""
    return sp.Function(f"_{name}")(*arguments)


def _split_gamma_ratio(upper: list[sp.Expr], lower: list[sp.Expr]) -> tuple[sp.Expr, sp.Expr]:
    signs = [_call("gammasgn", stabilize(z)) for z in upper + lower if not z.is_positive]
    logs = [[_call("gammaln", stabilize(z)) for z in side] for side in (upper, lower)]
    return sp.Mul(*signs), sp.Add(*logs[0]) - sp.Add(*logs[1])


def _split_sum(terms: tuple[sp.Expr, ...]) -> tuple[sp.Expr, sp.Expr]:
    groups: dict[sp.Expr, sp.Expr] = {}
    for factor, exponent in map(_split, terms):
        groups[exponent] = groups.get(exponent, 0) + factor
    if len(groups) == 1:
        return next((factor, exponent) for exponent, factor in groups.items())
    peak = _call("max", *groups)
    # Where the factors cancel, as in 1 - exp(z), expm1 keeps the digits.
    name = "expm1" if sp.Add(*groups.values()) == 0 else "exp"
    return sp.Add(*(f * _call(name, exponent - peak) for exponent, f in groups.items())), peak


@lru_cache(maxsize=8192)
def _split(expression: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """Write an expression as factor * exp(exponent), with all fast growth in the exponent."""
    if not expression.free_symbols:
        if (log_abs := sp.log(abs(expression.evalf(20)))).is_finite and abs(log_abs) > 40:
            return sp.sign(expression.evalf()), log_abs
        return stabilize(expression), sp.S.Zero
    match expression:
        case _ if scale := _SCALED_FORMS.get(expression.func):
            return scale(*map(stabilize, expression.args))
        case _ if list_arguments := _GAMMA_RATIOS.get(expression.func):
            return _split_gamma_ratio(*list_arguments(*expression.args))
        case sp.beta(args=(a, b)):
            sign, _ = _split_gamma_ratio([a, b], [a + b])
            return sign, _call("betaln", stabilize(a), stabilize(b))
        case sp.Add() if (erfc := _rewrite_as_erfc(expression)) is not None:
            return _split(erfc)
        case sp.Add():
            return _split_sum(expression.args)
        case sp.Mul():
            factors, exponents = zip(*map(_split, expression.args), strict=True)
            return sp.Mul(*factors), sp.Add(*exponents)
        case sp.Pow(exp=power) if power.is_number and abs(power) <= MAX_DIRECT_POWER:
            factor, exponent = _split(expression.base)
            return factor**power, power * exponent
        case sp.Pow(base=base, exp=power) if base.is_positive:
            return sp.S.One, stabilize(power) * _log(base)
        case sp.Pow(base=base, exp=power):
            (factor, exponent), power = _split(base), stabilize(power)
            log_abs = _call("xlogy", power, _call("abs", factor))
            return _call("sign", factor) ** power, log_abs + power * exponent
        case sp.cosh() | sp.sinh():
            return _split(expression.rewrite(sp.exp, deep=False))
    return stabilize(expression), sp.S.Zero


def _rewrite_as_erfc(total: sp.Add) -> sp.Expr | None:
    """Recognise a multiple of 1 + erf(z) or 1 - erf(z), which cancels in one tail."""
    constant, rest = total.as_coeff_Add()
    weight, function = rest.as_coeff_Mul()
    if isinstance(function, sp.erf) and abs(weight) == abs(constant):
        return constant * sp.erfc(-sp.sign(weight * constant) * function.args[0], evaluate=False)
    return None


def _log(argument: sp.Expr) -> sp.Expr:
    if argument.is_number:
        return stabilize(sp.log(argument))
    factor, exponent = _split(argument)
    if argument.is_Add and len(argument.args) == 2:
        (first, low), (second, high) = map(_split, argument.args)
        if first == second == 1:
            return _call("logaddexp", low, high)
    if argument.is_polynomial() and argument.as_coeff_Add()[0] == 1:  # even of a high degree
        return _call("log1p", stabilize(argument - 1))
    if exponent == 0 and factor.is_Add and sp.S.One in factor.args:
        return _call("log1p", factor - 1)
    return exponent if factor == 1 else _call("log", factor) + exponent


@lru_cache(maxsize=8192)
def stabilize(expression: sp.Basic) -> sp.Basic:
    """Rewrite in `NUMPY_FUNCTIONS`, with logarithms and products taken on the logarithmic scale."""
    if isinstance(expression, sp.Expr) and expression.is_number:
        # NumPy has no functions of an integer as long as the one in loggamma(100).
        is_long = any(max(abs(n.p), n.q) > 2**63 for n in expression.atoms(sp.Rational))
        is_special = expression.atoms(sp.Function) != expression.atoms(sp.exp, sp.log)
        return expression.evalf(20) if is_long or is_special else expression
    match expression:
        case sp.log(args=(argument,)):
            return _log(argument)
        case _ if rewrite := _REWRITES.get(expression.func.__name__):
            return stabilize(rewrite(*expression.args))
        case sp.harmonic(args=(z,)):
            return stabilize(sp.digamma(z + 1)) + sp.EulerGamma
        case sp.KroneckerDelta() | sp.SingularityFunction():
            return stabilize(expression.rewrite(sp.Piecewise))
        case sp.Derivative(expr=sp.zeta(args=(s, *shift))) if set(expression.variables) == {s}:
            return _call("zeta", s, *(shift or [1]), expression.derivative_count)
        case sp.Subs(expr=inner, variables=old, point=new):
            return stabilize(inner).xreplace(dict(zip(old, map(stabilize, new), strict=True)))
        case sp.Derivative() | sp.Integral() | sp.polygamma(args=(sp.Expr(is_Integer=False), _)):
            return wrap_mpmath(expression)
        case sp.Add() if (erfc := _rewrite_as_erfc(expression)) is not None:
            return stabilize(erfc)
        case sp.Add(args=(1 | -1 as one, other)) if isinstance(power := -one * other, sp.exp):
            return -one * _call("expm1", stabilize(power.args[0]))
        case sp.Mul() if sum(_split(factor)[1] != 0 for factor in expression.args) > 1:
            pass
        case sp.Pow(base=sp.Add() as base, exp=power) if power.is_number and _split(base)[1] != 0:
            pass
        case sp.binomial() | sp.RisingFactorial() | sp.lowergamma() | sp.uppergamma():
            pass
        case sp.Function() if not (
            expression.func.__name__ in NUMPY_FUNCTIONS
            or isinstance(expression, sp.Piecewise | AppliedUndef)
        ):
            return wrap_mpmath(expression)
        case _:
            arguments = tuple(map(stabilize, expression.args))
            return expression if arguments == expression.args else expression.func(*arguments)
    factor, exponent = _split(expression)
    return factor if exponent == 0 else factor * _call("exp", exponent)
