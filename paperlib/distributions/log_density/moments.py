"""Expectations of products of derivatives of a log-density, to a stated accuracy or an error."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache, partial
from itertools import chain

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike
from sympy.utilities.iterables import multiset_partitions

from paperlib._numerics.arrays import Array, Indices, format_point
from paperlib._numerics.formulas.numeric_function import NumericFunctionGroup
from paperlib._numerics.formulas.symbolic import Symbols
from paperlib._numerics.integration.quadrature import RTOL, Integrals, exponentiate, integrate
from paperlib.distributions.log_density.peaks import find_peaks
from paperlib.distributions.log_density.protocol import Derivative, LogDensity
from paperlib.distributions.log_density.symbolic import SymbolicLogDensity
from paperlib.exceptions import NumericalError

type Product = tuple[Derivative, ...]  # ((0, 1), (1,)) is l_01 l_1
_BATCH_SIZE = 1024  # points


@cache
def list_partitions(indices: Derivative) -> list[Product]:
    """Return the products whose sum is a derivative of the density, divided by the density."""
    partitions = multiset_partitions(len(indices)) if indices else [[]]
    return [tuple(sorted(tuple(indices[i] for i in block) for block in p)) for p in partitions]


class _MomentIntegrator:
    """Integrates the density times each column, which is a product of derivatives of its log.

    Besides the requested products, the columns are the mass; the informations, which give the
    others a scale; and the terms of Bartlett's identities, which detect a kink, missed mass, and
    cancellation in a derivative.
    """

    def __init__(self, log_density: LogDensity, products: tuple[Product, ...]) -> None:
        indices = range(len(log_density.coords) if products else 0)
        orders = [1 if log_density.structure.is_smooth else 2, *map(len, chain(*products))]
        self.identities = {
            (i, order): list_partitions((i,) * order)
            for order in range(1, max(orders) + 1)
            for i in indices
        }
        informations = [((i,), (i,)) for i in indices]
        requested = [tuple(sorted(product)) for product in products]
        columns = list(
            dict.fromkeys(chain([()], informations, requested, *self.identities.values()))
        )
        self.log_density, self.columns, self.rtol = log_density, columns, log_density.structure.rtol
        self.derivatives = ((), *sorted(set(chain(*columns))))
        self.requested_columns = list(map(columns.index, requested))
        self.powers = np.array([[sum(c, ()).count(i) / 2 for i in indices] for c in columns])
        self.identity_weights = np.array(
            [[terms.count(c) for terms in self.identities.values()] for c in columns], float
        )

    def get_min_scale(self, sizes: Array) -> Array:
        # The columns of the informations follow that of the mass.
        scales = np.prod(sizes[:, None, 1 : 1 + self.powers.shape[1]] ** self.powers, axis=2)
        scales[:, 0] = 0  # a mass that seems tiny must be resolved: it may be beside a jump
        return scales

    def integrate(
        self, points: Array, peaks: Array, max_splits: int = 200, precise: bool = False
    ) -> Integrals:
        support, evaluate = self.log_density.support, self.log_density.evaluate_on_axis
        self.log_density.structure.require_fixed_support(points)

        def integrand(u: Array, rows: Indices) -> Array:
            evaluated = evaluate(self.derivatives, u, points[rows, None], precise)
            factors = dict(zip(self.derivatives, evaluated, strict=True))
            values = np.empty((len(self.columns), *u.shape))
            values[0] = density = exponentiate(support, factors[()], u)
            for product, column in zip(values[1:], self.columns[1:], strict=True):
                np.multiply(density, factors[column[0]], out=product)  # in place, for speed
                for indices in column[1:]:
                    product *= factors[indices]
            values[:, (density == 0) & (factors[()] == -np.inf)] = 0
            return values.transpose(1, 0, 2)

        layout = support.create_layout(*peaks)
        return integrate(support, integrand, layout, self.get_min_scale, max_splits, self.rtol / 50)

    def compute_errors(self, result: Integrals) -> Array:
        """Return relative errors: of the mass against 1, of each column, and of each identity."""
        weights = self.identity_weights
        identities = np.abs(result.value @ weights) / (result.scale @ weights)
        if (is_cubic := self.powers.sum(axis=1) == 1.5).any():
            # In a nearly normal model a gain rests on small third moments, which need more digits.
            size = np.abs(result.value / result.scale)[:, is_cubic].max(axis=1, keepdims=True)
            identities *= np.clip(0.1 / size, 1, self.rtol / RTOL)
        errors = np.hstack([np.abs(result.value[:, :1] - 1), result.error, identities])
        return np.where(np.isnan(errors), np.inf, errors)

    def describe_failure(self, result: Integrals, point: Array) -> str:
        """Return the reason that the one row of a result is not accurate."""
        log_density, errors = self.log_density, self.compute_errors(result)[0]
        location, mass = f"at {format_point(log_density.coords, point)}", result.value[0, 0]
        column_errors, violations = np.split(errors[1:], [len(self.columns)])
        unconverged = column_errors > self.rtol
        if mass == 0:
            return (
                f"the density has no finite, positive total mass {location}: it overflows, or the "
                "log-density is nowhere a real number. Check the support and the point"
            )
        if errors[0] > self.rtol + 10 * result.error[0, 0] * result.scale[0, 0]:
            return (
                f"the density has total mass {mass:.10g}, not 1, on {log_density.support} "
                f"{location}. Check the normalising constant and the support"
                + _describe_sign_conflict(log_density)
            )
        if unconverged.any() or errors.max() < 100 * self.rtol:
            column = np.argmax(unconverged if unconverged.any() else result.error[0])
            moment = Moments(log_density).format_text(self.columns[column])
            subject = f"the moment {moment} of the log-density l" if column else "the total mass"
            if result.truncation_error[0, column] > self.rtol:
                return (
                    f"{subject} diverges {location}, or converges too slowly for floating point: "
                    "the integrand is not negligible where it ceases to be a finite number"
                )
            return (
                f"{subject} cannot be computed to {log_density.structure.digits} digits "
                f"{location}: it diverges at a singularity, or the integrand is too rough or too "
                "narrow for floating point"
            )
        index, order = list(self.identities)[np.argmax(violations)]
        name = log_density.coords[index]
        if order == 1:
            score = (result.value @ self.identity_weights)[0, np.argmax(violations)]
            return (
                f"the mean score for {name} is {score:.3g}, not 0, {location}: the model is not "
                "regular, or the density is not normalised at nearby points"
            )
        cause = "is singular" if log_density.structure.is_smooth else f"has a kink in {name}"
        cause += " or a large rounding error" * (self.rtol > RTOL)
        return (
            f"the model is not regular enough {location}: the log-density {cause}, so that the "
            f"density's derivative of order {order} in {name} does not integrate to 0"
        )

    @np.errstate(all="ignore")
    def integrate_with_fallbacks(self, point: Array) -> Integrals:
        """Integrate at one point; on failure with a finer search, then in multiple precision."""
        points = point[None]
        search = partial(find_peaks, self.log_density, points)
        result = self.integrate(points, peaks := search())
        if self.compute_errors(result).max() > self.rtol:
            result = self.integrate(points, peaks := search(thorough=True), max_splits=3000)
        if self.compute_errors(result).max() <= self.rtol:
            return result
        peaks = peaks if result.value[0, 0] > 0.5 else search(precise=True)
        precise = self.integrate(points, peaks, max_splits=80, precise=True)
        if self.compute_errors(precise).max() > self.rtol:
            raise NumericalError(self.describe_failure(result, point))
        return precise

    @np.errstate(all="ignore")
    def compute_moments(self, points: Array, extra_rtol: float) -> Array:
        """Integrate at all the points together, then again at each where that is not accurate."""
        peaks = find_peaks(self.log_density, points)
        result = self.integrate(points, peaks, max_splits=30 if extra_rtol else 200)
        failed = self.compute_errors(result).max(axis=1) > self.rtol + extra_rtol
        values = np.where(failed[:, None], np.nan, result.value)
        modes = self.log_density.support.to_observation(peaks[0, :, 0])
        rounding = np.finfo(float).eps * self.log_density.structure.compute_magnitude(modes, points)
        if extra_rtol:
            # Among many estimates, only cancellation or a missed peak is worth a fallback.
            failed &= (result.value[:, 0] < 0.999) | (rounding > 1e-10)
        else:
            # Rounding in the log-density's large terms may dominate a small moment. The skewness of
            # a Poisson with mean 10^6 is one: a thousandth of its integrand's size.
            ratios = np.abs(values / result.scale)[:, self.requested_columns].T
            is_imprecise = (rounding > np.maximum(1e-12, self.rtol * ratios)) & (rounding < ratios)
            for row in np.flatnonzero(is_imprecise.any(axis=0) & (ratios < 0.1).any(axis=0)):
                precise = self.integrate(points[[row]], peaks[:, [row]], 80, precise=True)
                if self.compute_errors(precise).max() <= self.rtol:
                    values[row] = precise.value[0]
        for row in np.flatnonzero(failed):
            with suppress(*([NumericalError] if extra_rtol else [])):
                values[row] = self.integrate_with_fallbacks(points[row]).value[0]
        # Dividing by the mass removes the rounding error of a large normalising constant.
        return values[:, self.requested_columns] / values[:, :1]


def _describe_sign_conflict(log_density: LogDensity) -> str:
    """Warn that a sign declared for x may have removed a case from the expression."""
    x = log_density.x if isinstance(log_density, SymbolicLogDensity) else sp.S.Zero
    if not (x.is_positive and log_density.support.contains(np.array([0.0, -1.0])).any()):
        return ""
    return (
        f". Also, {x} is declared positive and the support says otherwise: SymPy drops a case such "
        f"as Eq({x}, 0) as it is typed, so use a plain Symbol"
    )


def require_finite_points(coords: Symbols, points: Array) -> None:
    if not (is_finite := np.isfinite(points).all(axis=-1)).all():
        raise NumericalError(
            f"the point {format_point(coords, points[~is_finite][0])} is not finite"
        )


_get_integrator = lru_cache(maxsize=256)(_MomentIntegrator)


def integrate_mass(log_density: LogDensity, point: Array) -> Integrals:
    """Return the integral of the density at one point, with its panels; raise unless it is 1."""
    return _get_integrator(log_density, ()).integrate_with_fallbacks(point)


def require_unit_mass(log_density: LogDensity, points: ArrayLike) -> None:
    """Raise unless the density has total mass 1 at each of the points (m, d)."""
    compute_score_moments(log_density, [], points)


def compute_score_moments(
    log_density: LogDensity, products: Sequence[Product], points: ArrayLike, extra_rtol: float = 0.0
) -> Array:
    """Return the means, (m, products), of products of derivatives of the log-density at (m, d).

    Raise `NumericalError` if the mass is not 1, the model is not regular, or a moment cannot be
    computed to the log-density's relative tolerance. With `extra_rtol`, which is added to that
    tolerance, such a row is NaN instead.
    """
    integrator, points = _get_integrator(log_density, tuple(products)), np.asarray(points, float)
    require_finite_points(log_density.coords, points)
    moments = np.empty((len(points), len(products)))
    for start in range(0, len(points), _BATCH_SIZE):
        batch = slice(start, start + _BATCH_SIZE)
        moments[batch] = integrator.compute_moments(points[batch], extra_rtol)
    return moments


class Moments(NumericFunctionGroup):
    """The means of products of derivatives of a log-density l, as functions that SymPy can use."""

    def __init__(self, log_density: LogDensity) -> None:
        self.log_density, self.coords = log_density, log_density.coords
        self.identity = repr(log_density) + sp.srepr(self.coords)  # the latter has their signs

    def get_moment(self, factors: Product) -> sp.Expr:
        return self[tuple(sorted(tuple(sorted(factor)) for factor in factors))]

    @np.errstate(all="ignore")
    def evaluate(self, keys: Sequence[Product], points: Array, inputs: Array) -> Array:
        d = len(self.coords)
        pairs = [((min(pair),), (max(pair),)) for pair in np.ndindex(d, d)]
        products = sorted({*pairs, *keys})
        moments = compute_score_moments(self.log_density, products, points)
        metric = moments[:, list(map(products.index, pairs))].reshape(-1, d, d)
        # The rounding error of a moment that vanishes by symmetry is set to 0. But with correlated
        # scores the error of one moment cancels that of another, and must stay.
        deviations = np.sqrt(np.einsum("mii->mi", metric))
        noise = 1e-10 * np.linalg.det(metric / deviations[:, None] / deviations[:, :, None]) ** 2
        atol = np.transpose([noise * deviations[:, sum(key, ())].prod(axis=1) for key in keys])
        values = moments[:, list(map(products.index, keys))]
        return np.where(abs(values) < atol, 0, values)

    def differentiate(self, key: Product, index: int) -> sp.Expr:
        # Either one factor is differentiated, or the density is, which multiplies by a score.
        terms = [(*key[:n], (*factor, index), *key[n + 1 :]) for n, factor in enumerate(key)]
        return sp.Add(*map(self.get_moment, [*terms, (*key, (index,))]))

    def format_text(self, key: Product) -> str:
        factors = (",".join(self.coords[i].name for i in factor) for factor in key)
        return f"E[{'*'.join(f'l_{factor}' for factor in factors)}]"

    def format_latex(self, key: Product) -> str:
        factors = (" ".join(sp.latex(self.coords[i]) for i in factor) for factor in key)
        return r"\mathrm{E}[" + "".join(rf"\ell_{{{factor}}}" for factor in factors) + "]"
