"""The distribution of one row's response, given its linear predictor and the shared coordinates.

Row points z have shape (..., rows, m): the predictor, then the m - 1 shared coordinates.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations_with_replacement, product
from typing import NamedTuple, Protocol

import numpy as np
import sympy as sp
from numpy.random import Generator

from paperlib._numerics.arrays import Array, Mask, Tensor
from paperlib._numerics.evaluation import evaluate
from paperlib._numerics.formulas.numeric import vectorize
from paperlib._numerics.formulas.simplification import tidy
from paperlib._numerics.formulas.symbolic import as_tensor, differentiate_tensor
from paperlib._numerics.interpolation import MIN_POINTS, Interpolant
from paperlib._numerics.newton import get_log_scale_mask
from paperlib._numerics.row_errors import compute_rows_skipping_errors
from paperlib.distributions.family import Family
from paperlib.distributions.log_density import LogDensity, list_derivatives
from paperlib.distributions.log_density_family import MomentGeometry
from paperlib.fitting.batches import parse_observations, require_sampler
from paperlib.geometry.charts import Chart
from paperlib.regression.design import Entries
from paperlib.regression.links import IDENTITY, PREDICTOR, Link

type Formulas = dict[tuple[int, ...], sp.Expr]
type Counts = Array | float  # of observations: one number for all the rows, or one for each
# By `is_adjusted`. Each fit has its own cache, so that no earlier fit affects an interpolant.
type TensorCache = dict[bool, Callable[[Array], Sequence[Array]]]


class BaseModel(Hashable, Protocol):
    """What a regression needs of a `Model`."""

    @property
    def family(self) -> Family: ...

    @property
    def chart(self) -> Chart: ...

    def reparametrize(
        self, coords: Sequence[sp.Symbol], old_in_new: Sequence[sp.Expr]
    ) -> BaseModel: ...

    def censor(self, left: float | None, right: float | None) -> BaseModel: ...


class ScoringTerms(NamedTuple):
    """Each row's share of the adjusted score. Arrays have shape (samples, rows).

    Firth adds to `scores[a]` each `adjustment[a, b, c]` times the covariance of the row's
    coordinates b <= c.
    """

    predictors: Array
    scores: list[Array]
    information: Entries
    adjustment: Entries


@dataclass(frozen=True)
class ResponseFamily:
    """A model with a log-density, whose first coordinate follows the predictor through `link`.

    Its `totals` have shape (samples, repeats, rows), and each is one observation.
    """

    unlinked: BaseModel
    link: Link = IDENTITY
    # An initial shared coordinate, from the standard deviation of the linked responses' residuals.
    guess_shared: Callable[[Array], Array] | None = None

    is_pooled = False  # whether the total of a row's repeats is sufficient

    @cached_property
    def base(self) -> BaseModel:
        """The model of one row, whose first coordinate is the predictor."""
        if self.link == IDENTITY:
            return self.unlinked
        shared = self.unlinked.chart.coords[1:]
        return self.unlinked.reparametrize([PREDICTOR, *shared], [self.link.inverse, *shared])

    @cached_property
    def log_density(self) -> LogDensity:
        assert self.base.family.log_density
        return self.base.family.log_density.reparametrize(self.base.chart)

    @cached_property
    def is_count(self) -> bool:
        """Whether the responses are whole numbers from 0 on."""
        is_inside = self.log_density.support.contains(np.array([0, 0.3, 1]))
        return is_inside.tolist() == [True, False, True]

    @cached_property
    def is_unbounded(self) -> bool:
        """Whether the predictor may take any value. Far out, only rounding could say otherwise."""
        ends = np.tile(self.base.chart.space.test_points[0], (2, 1))
        ends[:, 0] = -5, 5
        return bool(self.base.chart.space.contains(ends).all())

    @cached_property
    def is_log_scale(self) -> Mask:
        """Which of the shared coordinates keep their sign."""
        return get_log_scale_mask(self.base.chart.space)[1:]

    @cached_property
    def needs_quadrature(self) -> bool:
        """Whether the Fisher information has no closed form."""
        return isinstance(self.base.family.geometry, MomentGeometry)

    @cached_property
    def is_canonical(self) -> bool:
        """Whether Firth's adjustment is known to be the gradient of the log of Jeffreys' prior."""
        return False

    def evaluate_tensor(self, name: str, z: Array, order: int = 0) -> Array:
        """Return the metric, metric_derivative or skewness, differentiated `order` times."""
        return evaluate(_differentiate_tensor(self.base, name, order), self.base.chart.coords, z)

    def compute_log_likelihood(
        self, z: Array, totals: Array, counts: Counts, entries: slice
    ) -> list[Array]:
        """Return these `entries` of each row's value, gradient and flattened Hessian."""
        derivatives = list_derivatives(z.shape[-1])[entries]
        values = self.log_density.evaluate(derivatives, totals, z[..., None, :, :])
        return [x[:, 0] if totals.shape[1] == 1 else x.sum(axis=1) for x in values]

    def compute_log_likelihood_table(self, z: Array, totals: Array, counts: Counts) -> Array:
        """Return (samples, k): the log-likelihoods at the k row points, up to a constant."""
        columns = [self.compute_log_likelihood(x, totals, counts, np.s_[:1])[0].sum(1) for x in z]
        return np.transpose(columns)

    @cached_property
    def _scoring_formulas(self) -> tuple[Formulas, Formulas]:
        """The entries of `ScoringTerms`: the information alone, and with the adjustment."""
        g, dg, skewness = (
            _differentiate_tensor(self.base, name, 0)
            for name in ("metric", "metric_derivative", "skewness")
        )
        pairs = list(combinations_with_replacement(range(len(g)), 2))
        information: Formulas = {pair: g[pair] for pair in pairs if g[pair] != 0}
        simplify = sp.expand_mul if self.needs_quadrature else tidy
        twice_connection = dg + dg.transpose(0, 2, 1) - dg.transpose(2, 0, 1) + skewness
        adjustment = {
            (a, b, c): simplify(twice_connection[a, b, c] / (4 if b == c else 2))
            for a, (b, c) in product(range(len(g)), pairs)
            if not b == 0 < c or any(g[0, 1:])  # else the covariance of b and c is 0
        }
        return information, information | {key: f for key, f in adjustment.items() if f != 0}

    def _compile_tensors(self, entries: Formulas) -> Callable[[Array], Sequence[Array]]:
        """Return the entries as a function of z. It interpolates any that need quadrature."""
        chart, m = self.base.chart, len(self.base.chart.coords)
        if not self.needs_quadrature:
            function = vectorize(tuple(entries.values()), chart.coords)
            # A term in the shared coordinates alone is evaluated once for each sample.
            return lambda z: function(z[..., 0], *z[:, :1, 1:].transpose(2, 0, 1))
        formulas = as_tensor(list(entries.values()))
        powers = np.array([np.bincount(key, minlength=m) for key in entries], float)
        diagonal = [list(entries).index((a, a)) for a in range(m)]

        def evaluate_with_scales(points: Array) -> Array:
            values = compute_rows_skipping_errors(
                lambda rows: evaluate(formulas, chart.coords, points[rows]),
                (len(points), len(entries)),
            )
            scales = np.exp(np.log(values[:, diagonal]) @ powers.T / 2)
            return np.stack([values, scales + abs(values)])

        interpolant = Interpolant(evaluate_with_scales, chart.space, powers)

        def interpolate(z: Array) -> list[Array]:
            points = z.reshape(-1, m)
            is_small = len(z) == 1 and len(points) < MIN_POINTS  # so no patch would be fitted
            values = evaluate_with_scales(points)[0] if is_small else interpolant(points)
            return list(values.T.reshape(-1, *z.shape[:-1]))

        return interpolate

    def compute_terms(
        self, z: Array, totals: Array, counts: Counts, is_adjusted: bool, cache: TensorCache
    ) -> ScoringTerms:
        formulas = self._scoring_formulas[is_adjusted]
        if is_adjusted not in cache:
            cache[is_adjusted] = self._compile_tensors(formulas)
        scores = self.compute_log_likelihood(z, totals, counts, slice(1, 1 + z.shape[-1]))
        terms, weights = ScoringTerms(z[..., 0], scores, {}, {}), np.full(z.shape[:-1], counts)
        for key, value in zip(formulas, cache[is_adjusted](z), strict=True):
            (terms.information if len(key) == 2 else terms.adjustment)[key] = weights * value
        return terms

    def compute_loss(self, estimate: Array, truth: Array, alpha: float) -> Array:
        estimate, truth = map(self.base.chart.to_family, (estimate, truth))
        return self.base.family.divergence.compute(estimate, truth, estimate - truth, alpha)

    def draw_totals(
        self, rng: Generator, z: Array, counts: Counts, shape: tuple[int, ...]
    ) -> Array:
        sampler, points = require_sampler(self.base.family), self.base.chart.to_family(z)
        return sampler.draw_observations(rng, points, shape).reshape(shape)

    def require_possible(self, y: Array, trials: Counts) -> None:
        parse_observations(self.base.family, y.ravel(), "data")


@lru_cache(maxsize=256)
def _differentiate_tensor(base: BaseModel, name: str, order: int) -> Tensor:
    return differentiate_tensor(getattr(base.chart.geometry, name), *[base.chart.coords] * order)
