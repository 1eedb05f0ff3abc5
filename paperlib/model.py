"""A statistical model: a family of distributions, seen in one chart."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, overload

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from paperlib._numerics.arrays import Array, DesignLike, ExpressionLike, PointsLike, SymbolsLike
from paperlib._numerics.domains import DomainLike, infer_domain, parse_domain
from paperlib._numerics.formulas.symbolic import (
    as_tensor,
    map_entries,
    parse_expression,
    parse_symbols,
    require_only_symbols,
    substitute,
)
from paperlib._numerics.parameter_space import ParameterSpace
from paperlib._validation.containers import get_labeled_entries
from paperlib.distributions.censored_family import CensoredFamily, parse_limits
from paperlib.distributions.exponential_family import CumulantFamily
from paperlib.distributions.family import Family
from paperlib.distributions.log_density.scipy_distributions import (
    ScipyDistribution,
    parse_scipy_distribution,
)
from paperlib.distributions.log_density_family import LogDensityFamily, parse_log_density
from paperlib.exceptions import InvalidArgumentError
from paperlib.geometry.charts import Chart, ReparametrizedChart
from paperlib.geometry.fields import (
    ComponentsLike,
    Field,
    FieldLike,
    HasField,
)
from paperlib.geometry.manifold import Manifold
from paperlib.geometry.numeric import ModelGeometry
from paperlib.geometry.pullback import PulledBackGeometry, pull_back_domain
from paperlib.regression.construction import create_regression, get_response_family
from paperlib.regression.family import Regression


@dataclass(frozen=True, repr=False)
class Model(Manifold):
    """A family of distributions with coordinates.

    Take one from :mod:`paperlib.families`, or build one with :meth:`from_log_density` or
    :meth:`from_cumulant`. Without `at`, a result is a SymPy expression. With it, the result is
    numerical: `at` has shape ``(d,)`` or ``(..., d)``, or maps the coordinates' names to values.
    With one coordinate, a number is a point and a flat array is a batch.
    """

    family: Family
    reparametrization: ReparametrizedChart | None = None
    former_names: frozenset[str] = frozenset()

    @classmethod
    def from_log_density(
        cls,
        log_density: ExpressionLike,
        x: sp.Symbol,
        coords: SymbolsLike,
        support: sp.Set,
        domain: DomainLike = None,
    ) -> Model:
        r"""Build a model from :math:`\log f(x; \theta)`, for one observed variable.

        Expectations come by quadrature or summation, to 8 digits, or raise an error. In a symbolic
        result they stand as unevaluated moments, which :meth:`evaluate` turns into numbers.
        See :doc:`/book/14-your-own-model`.

        Parameters
        ----------
        log_density
            The normalised log-density, constants included.
        x, coords
            The symbols of the observation and of the parameters.
        support
            For example ``sp.Reals``, ``sp.Interval(0, sp.oo)`` or ``sp.Naturals0``.
        domain
            A condition on the parameters, beyond the signs that their symbols assume. What the
            formula plainly needs, as ``log(1 - p)`` needs ``p < 1``, goes without saying.

        Returns
        -------
        Model

        Examples
        --------
        >>> import sympy as sp, paperlib as pl
        >>> x, mu = sp.symbols("x mu")
        >>> log_f = mu - x - 2 * sp.log(1 + sp.exp(mu - x))
        >>> pl.Model.from_log_density(log_f, x, [mu], sp.Reals).metric(at=40).round(8)
        array([[0.33333333]])
        """
        parsed = parse_log_density(log_density, x, parse_symbols(coords), support, domain)
        return cls(LogDensityFamily(*parsed, "of your log-density"))

    @classmethod
    def from_scipy(cls, distribution: ScipyDistribution, /, **fixed: float) -> Model:
        """Build a model from a univariate distribution of ``scipy.stats``.

        Derivatives are finite differences, so results have 5 digits or raise an error.
        See :doc:`/book/limits` for the distributions that are refused.

        Parameters
        ----------
        distribution
            A continuous or discrete family with no parameter values: classic, as
            ``scipy.stats.fisk`` is, or a new-style class, as ``scipy.stats.Normal`` is.
        **fixed
            Parameters to fix. Integer parameters must be fixed, and so must those that move the
            support, as ``loc`` usually does.

        Returns
        -------
        Model
            Its coordinates are the other parameters, in SciPy's order.

        Examples
        --------
        >>> import scipy.stats, paperlib as pl
        >>> model = pl.Model.from_scipy(scipy.stats.fisk, loc=0)
        >>> model.coords
        (c, scale)
        >>> model.metric(at=[3, 1]).round(4)
        array([[0.1589, 0.    ],
               [0.    , 3.    ]])
        """
        return cls(LogDensityFamily(*parse_scipy_distribution(distribution, fixed)))

    @classmethod
    def from_cumulant(
        cls, psi: ExpressionLike, coords: SymbolsLike, domain: DomainLike = None
    ) -> Model:
        r"""Build the exponential family :math:`\exp\{x^\top\beta - \psi(\beta)\}`.

        The coordinates are the natural parameters. The model has geometry and losses, but no
        sampler. See :doc:`/book/05-conjugate-priors`.

        Parameters
        ----------
        psi, coords
            A convex SymPy expression, and its symbols.
        domain
            As for :meth:`from_log_density`.

        Returns
        -------
        Model

        Examples
        --------
        >>> import sympy as sp, paperlib as pl
        >>> beta = sp.Symbol("beta", real=True)
        >>> pl.Model.from_cumulant(sp.exp(beta), [beta]).metric()
        Matrix([[exp(beta)]])
        """
        coords = parse_symbols(coords)
        psi = parse_expression(psi, coords, "psi")
        require_only_symbols(coords, [psi], "psi")
        domain = parse_domain(domain, coords) & infer_domain(psi, coords)
        return cls(CumulantFamily(psi, ParameterSpace(coords, domain)))

    @cached_property
    def chart(self) -> Chart:
        return self.reparametrization or Chart(self.family.space, self.family.geometry)

    @property
    def geometry(self) -> ModelGeometry:
        return (self.reparametrization or self.family).geometry

    @property
    def confusable_names(self) -> tuple[str, ...]:
        return self.family.confusable_names

    @overload
    def metric(self, at: None = None) -> sp.ImmutableMatrix: ...
    @overload
    def metric(self, at: PointsLike = ...) -> Array: ...
    def metric(self, at: PointsLike | None = None) -> sp.ImmutableMatrix | Array:
        r"""Return the Fisher information :math:`g_{ij} = E(\partial_i\ell\,\partial_j\ell)`.

        See :doc:`/book/02-geometry`.

        Parameters
        ----------
        at
            Any points at which to evaluate.

        Returns
        -------
        Formulas, or with `at` an array of shape ``(..., d, d)``.

        Examples
        --------
        >>> import paperlib as pl
        >>> pl.families.bernoulli().metric()
        Matrix([[1/(p*(1 - p))]])
        >>> pl.families.poisson().metric(at=[1, 2, 4])[:, 0, 0]
        array([1.  , 0.5 , 0.25])
        """
        geometry = self.get_geometry(at)
        return geometry.to_result(geometry.metric)

    @overload
    def skewness(self, at: None = None) -> sp.Array: ...
    @overload
    def skewness(self, at: PointsLike = ...) -> Array: ...
    def skewness(self, at: PointsLike | None = None) -> sp.Array | Array:
        r"""Return :math:`T_{ijk} = E(\partial_i\ell\,\partial_j\ell\,\partial_k\ell)`.

        See :doc:`/book/02-geometry`.

        Parameters
        ----------
        at
            Any points at which to evaluate.

        Returns
        -------
        Formulas, or with `at` an array of shape ``(..., d, d, d)``.

        Examples
        --------
        >>> import paperlib as pl
        >>> pl.families.poisson().skewness()
        [[[mean**(-2)]]]
        """
        geometry = self.get_geometry(at)
        return geometry.to_result(geometry.skewness)

    def reparametrize(
        self, coords: SymbolsLike, old_in_new: ComponentsLike, domain: DomainLike = None
    ) -> Model:
        """Return the same distributions in new coordinates.

        See :doc:`/book/02-geometry`.

        Parameters
        ----------
        coords
            The symbols of the new coordinates.
        old_in_new
            Each present coordinate as a function of the new ones, in order or by name.
        domain
            A condition on the new coordinates. The present ranges carry over.

        Returns
        -------
        Model

        Examples
        --------
        >>> import sympy as sp, paperlib as pl
        >>> root = sp.Symbol("root", positive=True)
        >>> pl.families.poisson().reparametrize([root], [root**2]).metric()
        Matrix([[4]])
        """
        geometry = self.get_symbolic_geometry()
        coords = parse_symbols(coords)
        if len(coords) != len(self.coords):
            raise InvalidArgumentError(
                f"a chart for {self.coords} needs as many coordinates, not {coords}"
            )
        given = self.parse_components(old_in_new, "old_in_new")
        formulas = as_tensor([parse_expression(f, coords, "old_in_new") for f in given])
        require_only_symbols(coords, list(formulas), "old_in_new")
        if unused := set(coords) - sp.Tuple(*formulas).free_symbols:
            raise InvalidArgumentError(
                f"old_in_new does not depend on {unused.pop()}, so it is not a chart"
            )
        domain = parse_domain(domain, coords) & pull_back_domain(self.space, formulas)
        if domain is sp.false:
            raise InvalidArgumentError(
                f"{tuple(formulas)} never lies in the range of {self.coords}"
            )
        names = {c.name for c in coords}
        former_names = (self.former_names | {c.name for c in self.coords}) - names
        space, family = ParameterSpace(coords, domain), self.family
        if isinstance(family, LogDensityFamily):
            return Model(family.reparametrize(space, formulas), None, former_names)
        if isinstance(geometry, PulledBackGeometry):
            formulas = substitute(geometry.old_in_new, self.coords, formulas)
            geometry = geometry.base
        pulled_back = PulledBackGeometry(geometry, space, formulas)
        chart = ReparametrizedChart(space, pulled_back, tuple(formulas), family.loss_coordinates)
        return Model(family, chart, former_names)

    def censor(self, left: float | None = None, right: float | None = None) -> Model:
        """Return the model of an observation that is censored at fixed limits.

        A value beyond a limit is recorded as that limit, which therefore has a point mass. The
        loss compares the censored distributions; for the uncensored one, use an `estimand`.
        A regression is censored at the same limits in every row. See :doc:`/book/limits`.

        Parameters
        ----------
        left, right
            A detection limit, and the time at which a test stops. Either may be omitted.

        Returns
        -------
        Model
            In the same coordinates. In its data, a value at a limit is censored there.

        Examples
        --------
        Two failures, and one unit that survives to the end of the test:

        >>> import paperlib as pl
        >>> model = pl.families.exponential().censor(right=10)
        >>> pl.estimate(model, [2, 5, 10]).round(6)
        array([8.5])
        """
        if isinstance(family := self.family, Regression):
            response = get_response_family(family.response.base.censor(left, right))
            return Model(Regression(f"{family.name}, censored", family.design, response))
        if np.isinf(limits := parse_limits(self.family, left, right)).all():
            return self
        base_coords = self.reparametrization.old_in_new if self.reparametrization else self.coords
        return Model(
            CensoredFamily(family, limits, self.space, base_coords), None, self.former_names
        )

    def regression(self, X: DesignLike, offset: ArrayLike = 0) -> Model:
        r"""Return the model in which row i has the first coordinate :math:`x_i^\top\beta + o_i`.

        The other coordinates are shared by the rows, and come last. A link is a change of chart,
        made first with :meth:`reparametrize`. The whole vector of responses is one observation:
        the metric and the loss are sums over the rows, and `n` counts repeats of the design and is
        1 by default. Results are numerical, so they need `at`. See :doc:`/book/15-regression`.

        Parameters
        ----------
        X
            The design, with its own intercept: an array, or a data frame whose columns name the
            coefficients. Those of an array are ``beta0``, ``beta1`` and so on.
        offset
            The numbers :math:`o_i`: one for all the rows, or one for each.

        Returns
        -------
        Model
            Its data are one response for each row, in the order of `X`.

        Examples
        --------
        A Weibull regression, with the log of the scale linear in a covariate:

        >>> import sympy as sp, paperlib as pl
        >>> eta, shape = sp.Symbol("eta", real=True), sp.Symbol("shape", positive=True)
        >>> base = pl.families.weibull().reparametrize([eta, shape], [shape, sp.exp(eta)])
        >>> base.regression([[1, x] for x in range(10)]).coords
        (beta0, beta1, shape)
        """
        return Model(create_regression("of your regression", get_response_family(self), X, offset))

    def evaluate(self, formula: FieldLike, at: PointsLike) -> float | Array:
        """Return the value of an expression or a field at a point or a batch of points.

        Parameters
        ----------
        formula, at
            An expression, a field or a tensor in the coordinates, and the points.

        Returns
        -------
        A number or an array, with the axes of the batch first.

        Examples
        --------
        >>> import paperlib as pl
        >>> model = pl.families.bernoulli()
        >>> model.evaluate(pl.skewness_vector(model), at=0.25)
        array([0.5])
        """
        geometry = self.get_numeric_geometry(at)
        if isinstance(formula, Field | HasField):
            return geometry.to_result(self.parse_field(formula).evaluate(geometry))
        is_field = isinstance(formula, sp.MatrixBase) and formula.cols == 1
        entries: Any = np.ravel(np.array(formula, object)) if is_field else formula
        if get_labeled_entries(formula, "the formula") is not None:
            entries = self.parse_components(formula, "the formula")
        formulas = map_entries(
            lambda f: self.parse_scalar(f, "the formula"), np.array(entries, object)
        )
        return geometry.to_result(geometry.evaluate(formulas, "the formula"))

    def __repr__(self) -> str:
        return f"<Model {self.family.name} in ({', '.join(map(str, self.coords))})>"
