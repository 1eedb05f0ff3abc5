"""The ready-made regressions, each a response family and a link."""

from functools import cache

import sympy as sp
from numpy.typing import ArrayLike

from paperlib._numerics.arrays import DesignLike
from paperlib.families._beta import beta
from paperlib.families._extreme_values import weibull
from paperlib.families._gamma import gamma
from paperlib.families._multinomial import bernoulli
from paperlib.families._negative_binomial import negative_binomial
from paperlib.families._normal import normal
from paperlib.families._poisson import poisson
from paperlib.model import Model
from paperlib.regression.construction import create_regression
from paperlib.regression.count_responses import BinomialResponse, CountResponse
from paperlib.regression.links import CLOGLOG, IDENTITY, LOG, LOGIT, PROBIT
from paperlib.regression.response_families import ResponseFamily

mean, scale, dispersion, precision, shape = sp.symbols(
    "mean scale dispersion precision shape", positive=True
)


@cache
def _get_response(name: str) -> ResponseFamily:
    """Declare each response in coordinates that begin with the one that the link sets.

    The last argument gives an initial shared coordinate from the spread of the residuals.
    """
    declarations = {
        "logistic": lambda: BinomialResponse(bernoulli(), LOGIT),
        "probit": lambda: BinomialResponse(bernoulli(), PROBIT),
        "cloglog": lambda: BinomialResponse(bernoulli(), CLOGLOG),
        "poisson": lambda: CountResponse(poisson(), LOG),
        "linear": lambda: ResponseFamily(normal(), IDENTITY, lambda spread: spread),
        "gamma": lambda: ResponseFamily(
            gamma().reparametrize([mean, dispersion], [1 / dispersion, 1 / (mean * dispersion)]),
            LOG,
            lambda spread: spread**2 / (1 + spread**2 / 2) ** 0.5,
        ),
        "negative_binomial": lambda: ResponseFamily(
            negative_binomial().reparametrize([mean, dispersion], [mean, 1 / dispersion]),
            LOG,
            lambda spread: 0.01 + spread**2 / 2,
        ),
        "beta": lambda: ResponseFamily(
            beta().reparametrize([mean, precision], [mean * precision, (1 - mean) * precision]),
            LOGIT,
            lambda spread: 2 / spread + 4 / spread**2,
        ),
        "weibull": lambda: ResponseFamily(
            weibull().reparametrize([scale, shape], [shape, scale]),
            LOG,
            lambda spread: 1.28 / spread,
        ),
    }
    return declarations[name]()


def _create_model(name: str, X: DesignLike, offset: ArrayLike = 0, trials: ArrayLike = 1) -> Model:
    return Model(create_regression(f"{name}_regression", _get_response(name), X, offset, trials))


def logistic_regression(X: DesignLike, trials: ArrayLike = 1, offset: ArrayLike = 0) -> Model:
    r"""Return the model :math:`y_i \sim \mathrm{Bin}(m_i, p_i)` with log-odds
    :math:`x_i^\top\beta + o_i`.

    It is :meth:`~paperlib.Model.regression` for a Bernoulli in its logit.
    See :doc:`/book/15-regression`.

    Parameters
    ----------
    X
        The design, with its own intercept: an array, or a data frame whose columns name the
        coefficients. Those of an array are ``beta0``, ``beta1`` and so on.
    trials, offset
        The numbers :math:`m_i` and :math:`o_i`: one for all the rows, or one for each.

    Returns
    -------
    Model
        A response is the count of a row's successes.

    Examples
    --------
    These data are separated, so they have no MLE:

    >>> import paperlib as pl
    >>> model = pl.families.logistic_regression([[1, x] for x in range(1, 9)])
    >>> pl.estimate(model, [0, 0, 0, 0, 1, 1, 1, 1], pl.Firth()).round(4)
    array([-4.6473,  1.0327])
    """
    return _create_model("logistic", X, offset, trials)


def probit_regression(X: DesignLike, trials: ArrayLike = 1, offset: ArrayLike = 0) -> Model:
    r"""Return the model :math:`y_i \sim \mathrm{Bin}\{m_i, \Phi(x_i^\top\beta + o_i)\}`.

    Parameters
    ----------
    X, trials, offset
        As for :func:`logistic_regression`.

    Returns
    -------
    Model
        A response is the count of a row's successes.

    Examples
    --------
    >>> import paperlib as pl
    >>> model = pl.families.probit_regression([[1, x] for x in range(1, 9)])
    >>> pl.estimate(model, [0, 0, 0, 0, 1, 1, 1, 1], pl.Firth()).round(4)
    array([-2.5206,  0.5601])
    """
    return _create_model("probit", X, offset, trials)


def poisson_regression(X: DesignLike, offset: ArrayLike = 0) -> Model:
    r"""Return the model of Poisson counts with means :math:`\exp(x_i^\top\beta + o_i)`.

    Parameters
    ----------
    X, offset
        As for :func:`logistic_regression`. For rates, the offset is the log of the exposure.

    Returns
    -------
    Model
        Its coordinates are the coefficients.

    Examples
    --------
    >>> import paperlib as pl
    >>> model = pl.families.poisson_regression(3 * [[1, 0]] + 3 * [[1, 1]])
    >>> pl.estimate(model, [3, 1, 2, 0, 0, 0], pl.Firth()).round(4)
    array([ 0.7732, -2.5649])
    """
    return _create_model("poisson", X, offset)


def linear_regression(X: DesignLike) -> Model:
    r"""Return the model :math:`y_i \sim N(x_i^\top\beta, \sigma^2)`.

    Parameters
    ----------
    X
        As for :func:`logistic_regression`.

    Returns
    -------
    Model
        Its coordinates are the coefficients, and then ``sigma``.

    Examples
    --------
    >>> import paperlib as pl
    >>> model = pl.families.linear_regression([[1, x] for x in range(4)])
    >>> pl.estimate(model, [1, 2, 2, 5]).round(4)
    array([0.7   , 1.2   , 0.6708])
    """
    return _create_model("linear", X)


def cloglog_regression(X: DesignLike, trials: ArrayLike = 1, offset: ArrayLike = 0) -> Model:
    r"""Return the model :math:`y_i \sim \mathrm{Bin}(m_i, p_i)` with
    :math:`\log\{-\log(1 - p_i)\} = x_i^\top\beta + o_i`.

    Parameters
    ----------
    X, trials, offset
        As for :func:`logistic_regression`.

    Returns
    -------
    Model
        A response is the count of a row's successes.

    Examples
    --------
    >>> import paperlib as pl
    >>> model = pl.families.cloglog_regression([[1, x] for x in range(8)])
    >>> pl.estimate(model, [0, 0, 0, 0, 1, 1, 1, 1], pl.Firth()).round(4)
    array([-2.4282,  0.5508])
    """
    return _create_model("cloglog", X, offset, trials)


def gamma_regression(X: DesignLike, offset: ArrayLike = 0) -> Model:
    r"""Return the model of gamma responses with means :math:`\mu_i = \exp(x_i^\top\beta + o_i)`
    and variances :math:`\phi\mu_i^2`.

    Parameters
    ----------
    X, offset
        As for :func:`logistic_regression`.

    Returns
    -------
    Model
        Its coordinates are the coefficients, and then ``dispersion``: :math:`\phi`, or 1/shape.

    Examples
    --------
    >>> import paperlib as pl
    >>> model = pl.families.gamma_regression([[1, x] for x in range(8)])
    >>> pl.estimate(model, [1.2, 0.4, 2.9, 1.1, 3.5, 0.9, 4.8, 7.1], pl.Firth()).round(4)
    array([0.0032, 0.2534, 0.4753])
    """
    return _create_model("gamma", X, offset)


def negative_binomial_regression(X: DesignLike, offset: ArrayLike = 0) -> Model:
    r"""Return the model of counts with means :math:`\mu_i = \exp(x_i^\top\beta + o_i)` and
    variances :math:`\mu_i + \phi\mu_i^2`.

    As :math:`\phi` falls to 0 it tends to :func:`poisson_regression`. If the counts are not
    overdispersed, an estimate may lie at that limit. Then :func:`~paperlib.estimate` raises an
    error that says so, and a simulation uses the loss of the limit.

    Parameters
    ----------
    X, offset
        As for :func:`logistic_regression`.

    Returns
    -------
    Model
        Its coordinates are the coefficients, and then ``dispersion``: :math:`\phi`, or 1/size.

    Examples
    --------
    >>> import paperlib as pl
    >>> model = pl.families.negative_binomial_regression([[1, x] for x in range(8)])
    >>> pl.estimate(model, [0, 3, 1, 0, 7, 2, 15, 4], pl.Firth()).round(4)
    array([-0.0136,  0.3608,  0.8748])
    """
    return _create_model("negative_binomial", X, offset)


def beta_regression(X: DesignLike, offset: ArrayLike = 0) -> Model:
    r"""Return the model :math:`y_i \sim \mathrm{Beta}\{\mu_i\phi, (1 - \mu_i)\phi\}`, whose means
    :math:`\mu_i` have log-odds :math:`x_i^\top\beta + o_i`.

    Parameters
    ----------
    X, offset
        As for :func:`logistic_regression`.

    Returns
    -------
    Model
        Its coordinates are the coefficients, and then ``precision``, which is :math:`\phi`.

    Examples
    --------
    >>> import paperlib as pl
    >>> model = pl.families.beta_regression([[1, x] for x in range(8)])
    >>> pl.estimate(model, [0.1, 0.3, 0.2, 0.5, 0.4, 0.8, 0.6, 0.9], pl.Firth()).round(4)
    array([-1.7449,  0.4699,  8.4453])
    """
    return _create_model("beta", X, offset)


def weibull_regression(X: DesignLike, offset: ArrayLike = 0) -> Model:
    r"""Return the model of Weibull responses with scales :math:`\exp(x_i^\top\beta + o_i)`.

    This is the accelerated failure time form: a coefficient is the logarithm of a ratio of
    lifetimes.

    Parameters
    ----------
    X, offset
        As for :func:`logistic_regression`.

    Returns
    -------
    Model
        Its coordinates are the coefficients, and then ``shape``.

    Examples
    --------
    >>> import paperlib as pl
    >>> model = pl.families.weibull_regression([[1, x] for x in range(8)])
    >>> pl.estimate(model, [1.2, 0.4, 2.9, 1.1, 3.5, 0.9, 4.8, 7.1], pl.Firth()).round(4)
    array([0.1524, 0.2495, 1.2856])
    """
    return _create_model("weibull", X, offset)
