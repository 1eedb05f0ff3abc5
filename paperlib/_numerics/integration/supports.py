"""A support as an axis u, divided into panels that each have two nested quadrature rules."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import sympy as sp
from numpy.polynomial import chebyshev
from numpy.typing import NDArray

from paperlib._numerics.arrays import Array, Mask
from paperlib._numerics.formulas.special import EULER_MACLAURIN
from paperlib.exceptions import InvalidArgumentError

NODE_COUNT = 33
_CHEBYSHEV = (1 - np.cos(np.linspace(0, np.pi, NODE_COUNT))) / 2
# Not dummies, which would differ from a pickled support's in another process.
_LOG_BELOW, _LOG_ABOVE, _POSITION = sp.symbols("_log_below _log_above _position", real=True)


def _compute_nested_weights(nodes: Array, moments: Array) -> Array:
    """Return weights that match Chebyshev moments, on all nodes in [0, 1] and alternate ones."""
    basis = chebyshev.chebvander(2 * nodes - 1, NODE_COUNT - 1).T
    weights, coarse = np.zeros((2, NODE_COUNT)), slice(NODE_COUNT // 2 + 1)
    weights[0] = np.linalg.solve(basis, moments)
    weights[1, ::2] = np.linalg.solve(basis[coarse, ::2], moments[coarse])
    return weights


_CHEBYSHEV_MEANS = np.array([0 if k % 2 else 1 / (1 - k * k) for k in range(NODE_COUNT)])
_CLENSHAW_CURTIS = _compute_nested_weights(_CHEBYSHEV, _CHEBYSHEV_MEANS)


@dataclass(frozen=True)
class QuadratureRule:
    """Nodes on panels. A value times `jacobian` is a density on a logarithmic scale of distance."""

    t: Array  # (panels, NODE_COUNT): the panel coordinate
    u: Array  # (panels, NODE_COUNT)
    jacobian: Array  # (panels, NODE_COUNT)
    weights: Array  # (panels, 2, NODE_COUNT): the fine rule and the coarse rule


@dataclass(frozen=True)
class ContinuousSupport:
    """An interval, mapped on to the real line by a logarithm at each finite endpoint.

    Panels are intervals of t, where u = centre + width sinh(t), so that any tail is short.
    The finite `end_atoms` are censoring limits. Each has a point mass, at u = -inf or u = inf, and
    the panels cover only the part of the axis between them.
    """

    values: sp.Interval
    end_atoms: tuple[float, float] = -np.inf, np.inf
    resolution = 0.0

    def __str__(self) -> str:
        limits = " censored to [{:.10g}, {:.10g}]".format(*self.end_atoms)
        return f"{self.values}{limits if len(self.atoms) else ''}"

    @cached_property
    def atoms(self) -> Array:
        """The values of u that have a point mass."""
        return np.array([-np.inf, np.inf])[np.isfinite(self.end_atoms)]

    @cached_property
    def endpoints(self) -> Array:
        return np.array([self.values.start, self.values.end], dtype=float)

    @property
    def interior_bounds(self) -> Array:
        """The least and the greatest observation that is not an endpoint."""
        return np.nextafter(self.endpoints, self.endpoints[::-1])

    def contains(self, x: Array) -> Mask:
        is_open = bool(self.values.left_open), bool(self.values.right_open)
        lower, upper = np.where(is_open, self.interior_bounds, self.endpoints)
        return (x >= max(lower, self.end_atoms[0])) & (x <= min(upper, self.end_atoms[1]))

    @cached_property
    def variables(self) -> tuple[sp.Symbol, ...]:
        """The logarithms of the distances to the finite endpoints, or else the position."""
        pairs = (_LOG_BELOW, self.values.start), (_LOG_ABOVE, self.values.end)
        return tuple(symbol for symbol, endpoint in pairs if endpoint.is_finite) or (_POSITION,)

    @property
    def log_jacobian(self) -> sp.Expr:
        logs = set(self.variables) - {_POSITION}
        return sp.Add(*logs, sp.log(self.values.measure) if len(logs) == 2 else 0)

    def rewrite(self, expression: sp.Expr, x: sp.Symbol) -> sp.Expr:
        """Write an expression in `variables`, so that it resolves points very near an endpoint."""
        if self.variables == (_POSITION,):
            return expression.xreplace({x: _POSITION})
        start, end = self.values.start, self.values.end
        length = end - start if len(self.variables) == 2 else 1
        below, above = length * sp.exp(_LOG_BELOW), length * sp.exp(_LOG_ABOVE)
        position = start + below if start.is_finite else end - above
        substitution = {x: position}
        for total in expression.atoms(sp.Add):
            if total.free_symbols == {x} and total.is_polynomial(x):
                quotient, roots = total, sp.S.One
                for root, distance in ((start, below), (end, -above)):
                    while root.is_finite and quotient.has(x) and quotient.subs(x, root).is_zero:
                        quotient, roots = sp.quo(quotient, x - root, x), roots * distance
                substitution[total] = roots * quotient.xreplace({x: position})
        return expression.xreplace(substitution)

    def compute_variables(self, u: Array) -> list[Array]:
        """Return the values of `variables`."""
        if len(self.variables) == 1:
            return [-u if self.variables == (_LOG_ABOVE,) else u]
        shared = np.log1p(np.exp(-np.abs(u)))
        return [np.minimum(u, 0) - shared, np.minimum(-u, 0) - shared]

    def to_observation(self, u: Array) -> Array:
        """Return x, which increases with u."""
        start, end = self.endpoints
        if self.variables == (_POSITION,):
            return u
        if len(self.variables) == 2:
            distance = (end - start) / (1 + np.exp(np.abs(u)))
            return np.where(u < 0, start + distance, end - distance)
        return start + np.exp(u) if np.isfinite(start) else end - np.exp(-u)

    @np.errstate(divide="ignore")
    def from_observation(self, x: Array) -> Array:
        """Return u, which is infinite outside the open interval."""
        pairs = zip((1, -1), self.endpoints, strict=True)
        logs = [s * np.log(np.maximum(s * (x - end), 0)) for s, end in pairs if np.isfinite(end)]
        return np.sum(logs, axis=0) if logs else x

    def create_scan_grid(self, size: int) -> Array:
        """Return increasing values of u, of every order of magnitude."""
        extent = 4.5 if self.variables == (_POSITION,) else 2.7
        # Off centre, so that no node falls on a removable singularity at a round number.
        return np.sinh(np.sinh(np.linspace(-extent, extent, size) + 0.01))

    def create_layout(
        self, centres: Array, widths: Array, limits: Array | None = None
    ) -> tuple[Array, Array]:
        """Return initial panel edges about each row's peaks, and the row's centre and width.

        `limits`, of shape (2, rows, 1), are the limits of integration in x; by default `end_atoms`.
        """
        bounds = self.from_observation(np.array(self.end_atoms) if limits is None else limits)
        centres, narrowest = np.clip(centres, *bounds), np.argmin(widths, axis=1)[:, None]
        centre, width = (np.take_along_axis(a, narrowest, 1) for a in (centres, widths))
        steps = np.sinh([-3.0, -2.2, -1.2, 0, 1.2, 2.2, 3.0])
        u = ((centres - centre)[..., None] + widths[..., None] * steps).reshape(len(centres), -1)
        lower, upper = bounds[0] - centre, bounds[1] - centre
        edges = np.arcsinh(np.hstack([lower, np.clip(u, lower, upper), upper]) / width)
        return np.sort(edges), np.hstack([centre, width])

    def truncate_panels(self, low: Array, high: Array) -> tuple[Array, Array]:
        """Return the finite part of each panel, which its rule covers."""
        return (
            np.where(np.isinf(low), 1.6 * high, low),
            np.where(np.isinf(high), 1.6 * low, high),
        )

    def round_to_resolution(self, t: Array) -> Array:
        return t

    def from_panel_coordinate(self, t: Array, scaling: Array) -> Array:
        """Return u. The last axis of `scaling` has the centre and the width."""
        return scaling[..., :1] + scaling[..., 1:] * np.sinh(t)

    def create_rule(self, low: Array, high: Array, scaling: Array) -> QuadratureRule:
        length = (high - low)[:, None]
        t = low[:, None] + length * _CHEBYSHEV
        jacobian = scaling[:, 1:] * np.cosh(t)
        # The end nodes move just inside, since an edge may be a discontinuity or a singularity.
        ends = np.s_[:, :: NODE_COUNT - 1]
        rounding = 2e-15 * (1 + np.abs(t[ends]) + np.abs(scaling[:, :1]) / jacobian[ends])
        t[ends] += np.minimum(rounding, 1e-3 * length) * [1, -1]
        weights = (length * jacobian)[:, None] * _CLENSHAW_CURTIS
        return QuadratureRule(t, self.from_panel_coordinate(t, scaling), jacobian, weights)


@lru_cache(maxsize=4096)
def _create_summation_rule(count: float) -> Array:
    """Return integer nodes in [0, count), over two rows of weights that sum a smooth function."""
    index = np.arange(NODE_COUNT)
    if count <= NODE_COUNT:
        return np.array([np.minimum(index, count - 1), index < count, index < count])
    nodes = index + np.round((count - NODE_COUNT) * _CHEBYSHEV)
    if count < 8 * NODE_COUNT:
        # Interpolation is unstable here. Rules that disagree get the panel split, if it matters.
        return np.array([nodes, np.full(NODE_COUNT, count / NODE_COUNT), np.zeros(NODE_COUNT)])
    # The sums of the Chebyshev polynomials, by Euler-Maclaurin: its terms fall 500-fold each.
    moments = (count - 1) * _CHEBYSHEV_MEANS + (index % 2 == 0)
    derivatives: NDArray[np.floating] = np.eye(NODE_COUNT)
    for order, coefficient in enumerate(EULER_MACLAURIN[:5]):
        derivatives = chebyshev.chebder(derivatives, 2 if order else 1, scl=2 / (count - 1))
        moments += coefficient * 2 * derivatives.sum(axis=0) * (index % 2 == 0)
    return np.vstack([nodes, _compute_nested_weights(nodes / (count - 1), moments)])


@dataclass(frozen=True)
class DiscreteSupport:
    """A discrete set, indexed by the integers u from `first` to `last`.

    The observation is `table[u]`, or else `origin + step * u`. A panel has the integers from its
    lower edge up to its upper edge. A long one is summed from a few of its terms. The methods are
    those of `ContinuousSupport`.
    """

    values: sp.Set
    first: float
    last: float
    origin: float = 0.0
    step: float = 1.0
    table: tuple[float, ...] = ()
    resolution = 1.0
    log_jacobian = sp.S.Zero
    interior_bounds = -np.inf, np.inf
    variables = (_POSITION,)
    atoms = np.empty(0)  # apart from the panels, which cover every value

    def __str__(self) -> str:
        return str(self.values)

    @property
    def end_atoms(self) -> tuple[float, float]:
        return float(self.values.inf), float(self.values.sup)

    def contains(self, x: Array) -> Mask:
        return np.isfinite(x) & (self.to_observation(self.from_observation(x)) == x)

    def rewrite(self, expression: sp.Expr, x: sp.Symbol) -> sp.Expr:
        return expression.xreplace({x: _POSITION})

    def compute_variables(self, u: Array) -> list[Array]:
        return [self.to_observation(u)]

    def to_observation(self, u: Array) -> Array:
        return np.array(self.table)[u.astype(int)] if self.table else self.origin + self.step * u

    def from_observation(self, x: Array) -> Array:
        u = np.searchsorted(self.table, x) if self.table else (x - self.origin) / self.step
        return np.clip(np.ceil(u), self.first, self.last)

    def create_scan_grid(self, size: int) -> Array:
        extent = np.arcsinh(np.clip([self.first, self.last], -1e12, 1e12))
        return np.unique(np.round(np.sinh(np.linspace(extent[0], extent[1], size))))

    def create_layout(self, centres: Array, widths: Array) -> tuple[Array, Array]:
        blocks = NODE_COUNT * 2 ** np.ceil(np.log2(np.maximum(2 * widths / NODE_COUNT, 1)))
        u = (centres[..., None] + blocks[..., None] * np.arange(-2, 3)).reshape(len(centres), -1)
        ends = np.broadcast_to([-np.inf, np.inf], (len(u), 2))
        edges = np.clip(np.hstack([u, ends]), self.first, self.last + 1)
        return np.sort(edges), np.hstack([centres[:, :1], widths[:, :1]])

    def truncate_panels(self, low: Array, high: Array) -> tuple[Array, Array]:
        return (
            np.where(np.isinf(low), high - np.maximum(3 * np.abs(high), NODE_COUNT), low),
            np.where(np.isinf(high), low + np.maximum(3 * np.abs(low), NODE_COUNT), high),
        )

    def round_to_resolution(self, t: Array) -> Array:
        return np.round(t)

    def from_panel_coordinate(self, t: Array, scaling: Array) -> Array:
        return np.floor(t)

    def create_rule(self, low: Array, high: Array, scaling: Array) -> QuadratureRule:
        counts, inverse_indices = np.unique(high - low, return_inverse=True)
        capped = np.minimum(counts, 2.0**50)
        rules = np.array([_create_summation_rule(count) for count in capped])
        rules = (rules * (counts / capped)[:, None, None])[inverse_indices]
        u = low[:, None] + rules[:, 0]
        return QuadratureRule(u + 0.5, u, 1 + np.abs(u - scaling[:, :1]), rules[:, 1:])


type Support = ContinuousSupport | DiscreteSupport


def create_support(support: sp.Set) -> Support:
    """Return the support that has the elements of a SymPy set."""
    if isinstance(support, sp.Interval):
        return ContinuousSupport(support)
    if support in (sp.Naturals0, sp.Naturals, sp.Integers) or (
        isinstance(support, sp.Range) and support.size > 0
    ):
        step = abs(float(getattr(support, "step", 1)))
        ends = float(support.inf), float(support.sup)
        origin = next(filter(np.isfinite, ends), 0.0) % step
        first, last = ((end - origin) / step for end in ends)
        return DiscreteSupport(support, first, last, origin, step)
    if isinstance(support, sp.FiniteSet) and all(value.is_real for value in support):
        table = tuple(sorted(map(float, support)))
        return DiscreteSupport(support, 0, len(table) - 1, table=table)
    raise InvalidArgumentError(
        "`support` must be sp.Reals, an sp.Interval, sp.Naturals0, sp.Naturals, sp.Integers, "
        f"an sp.Range or an sp.FiniteSet of numbers, and not empty; got {support}"
    )
