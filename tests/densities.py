"""Models from log-densities, as a user would write them."""

import sympy as sp
from sympy import exp, log, loggamma, pi

import paperlib as pl

x, m, m2 = sp.symbols("x m m2", real=True)
s, s2, k, w = sp.symbols("s s2 k w", positive=True)
z, HALF_LINE, model = (x - m) / s, sp.Interval(0, sp.oo), pl.Model.from_log_density

NORMAL = model(-log(2 * pi) / 2 - log(s) - z**2 / 2, x, [m, s], sp.Reals)
GUMBEL = model(-log(s) - z - exp(-z), x, [m, s], sp.Reals)
CAUCHY_LOCATION = model(-log(pi) - log(1 + (x - m) ** 2), x, [m], sp.Reals)
STUDENT = model(
    loggamma((k + 1) / 2)
    - loggamma(k / 2)
    - log(k * pi * s**2) / 2
    - (k + 1) / 2 * log(1 + z**2 / k),
    x,
    [k, m, s],
    sp.Reals,
)
MIXTURE = model(
    log(w * exp(-(z**2) / 2) / s + (1 - w) * exp(-(((x - m2) / s2) ** 2) / 2) / s2)
    - log(2 * pi) / 2,
    x,
    [w, m, s, m2, s2],
    sp.Reals,
    w < 1,
)
WEIBULL = model(log(k / s) + (k - 1) * log(x / s) - (x / s) ** k, x, [k, s], HALF_LINE)
LOG_NORMAL = model(
    -log(2 * pi) / 2 - log(s * x) - ((log(x) - m) / s) ** 2 / 2, x, [m, s], HALF_LINE
)
BETA = model(
    (k - 1) * log(x) + (s - 1) * log(1 - x) - log(sp.beta(k, s)), x, [k, s], sp.Interval(0, 1)
)
VON_MISES = model(
    k * sp.cos(x - m) - log(2 * pi * sp.besseli(0, k)), x, [k, m], sp.Interval(0, 2 * pi)
)
POISSON = model(x * log(s) - s - loggamma(x + 1), x, [s], sp.Naturals0)
NEGATIVE_BINOMIAL = model(
    loggamma(x + k) - loggamma(k) - loggamma(x + 1) + k * log(w) + x * log(1 - w),
    x,
    [k, w],
    sp.Naturals0,
    w < 1,
)
