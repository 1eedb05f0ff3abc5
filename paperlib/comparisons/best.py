"""Choose the correction whose worst gain is largest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
import sympy as sp

from paperlib._numerics.arrays import Array, PointsLike
from paperlib._numerics.maximin import compute_whitening, solve_maximin
from paperlib.exceptions import InvalidArgumentError, PaperlibError
from paperlib.geometry.combinations import combine_fields
from paperlib.geometry.fields import Field, FieldLike
from paperlib.geometry.manifold import require_model
from paperlib.geometry.numeric import NumericGeometry
from paperlib.model import Model
from paperlib.paper.contrast import Contrast, compute_tilde_trace
from paperlib.paper.geometry import compute_divergence
from paperlib.paper.theorems import gain

TEST_POINT_COUNT = 400
EXTRAPOLATION_FRACTION = 0.25  # of the points' range in each coordinate


@dataclass(frozen=True, repr=False, eq=False)
class BestCorrection:
    """The best combination of some fields over some points, and its gain away from them.

    A large `gain` with a negative `gain_nearby` is only shrinkage towards the points.

    Attributes
    ----------
    h
        The field.
    coefficients
        One for each field of the basis.
    gain
        The smallest gain of `h` over `points`.
    points
        The points, of shape ``(count, d)``.
    alpha
        The index of the loss, or None for a :class:`Contrast`.
    gain_between
        The smallest gain found at 400 points between `points`; -inf if one has no gain.
    gain_nearby
        The same with 400 more, which lie up to a quarter of the range of `points` beyond them.
    """

    h: sp.ImmutableMatrix | Field
    coefficients: Array
    gain: float
    points: Array
    alpha: float | None
    _model: Model
    _compute_gain: Callable[..., Array] = field(repr=False)

    @cached_property
    def gain_between(self) -> float:
        rng, ordered = np.random.default_rng(0), np.unique(self.points, axis=0)
        first, second = rng.integers(len(ordered), size=(2, TEST_POINT_COUNT))
        second[::2] = np.minimum(first[::2] + 1, len(ordered) - 1)  # neighbours too
        start, end = ordered[first], ordered[second]
        return min(
            self.gain, self._find_min_gain(start, (end - start) * rng.random((TEST_POINT_COUNT, 1)))
        )

    @cached_property
    def gain_nearby(self) -> float:
        rng, points = np.random.default_rng(0), self.points
        # Where the points do not vary, the unit is the standard error from one observation.
        errors = np.diagonal(self._model.metric(points[0])) ** -0.5
        ranges = np.where(np.ptp(points, axis=0) > 0, np.ptp(points, axis=0), errors)
        extremes = points[
            rng.choice([*points.argmin(axis=0), *points.argmax(axis=0)], TEST_POINT_COUNT)
        ]
        steps = EXTRAPOLATION_FRACTION * ranges * rng.integers(-1, 2, extremes.shape)
        return min(self.gain_between, self._find_min_gain(extremes, steps))

    def _find_min_gain(self, starts: Array, steps: Array) -> float:
        """Return the smallest gain after the steps, each shortened to stay inside the model."""
        for _ in range(60):
            steps = steps / np.where(self._model.space.contains(starts + 2 * steps), 1, 2)[:, None]
        points = np.unique(starts + steps, axis=0)
        try:
            return float(self._compute_gain(at=points[self._model.space.contains(points)]).min())
        except PaperlibError:
            return -np.inf

    def __repr__(self) -> str:
        loss = "the contrast" if self.alpha is None else f"alpha = {self.alpha:g}"
        coefficients = ", ".join(f"{c:.5g}" for c in self.coefficients)
        gains = {
            f"at the {len(self.points)} given points": self.gain,
            "found between them": self.gain_between,
            "found a little outside": self.gain_nearby,
        }
        lines = (f"  worst gain {label:25}{round(g, 10) + 0.0: .5g}" for label, g in gains.items())
        return "\n".join([f"best correction for {loss}: coefficients ({coefficients})", *lines])


def best_correction(
    model: Model,
    basis: Sequence[FieldLike],
    at: PointsLike,
    alpha: float = -1,
    *,
    contrast: Contrast | None = None,
) -> BestCorrection:
    r"""Maximise :math:`\min_\theta \gamma_h(\theta)` over :math:`h = \sum_k c_k h_k`.

    The gain is a concave quadratic in :math:`c` at each point, so the maximum is global.
    See :doc:`/book/13-best-correction`.

    Parameters
    ----------
    basis
        A list of fields :math:`h_k`, or of estimators that have one.
    at
        The points over which the minimum is taken. The guarantee covers those only.
    model, alpha, contrast
        As for :func:`gain`.

    Returns
    -------
    BestCorrection

    Examples
    --------
    >>> import paperlib as pl
    >>> model = pl.families.normal()
    >>> mu, sigma = model.coords
    >>> pl.best_correction(model, [(0, sigma)], at=[(0, 1), (3, 2)])
    best correction for alpha = -1: coefficients (0.5)
      worst gain at the 2 given points     0.25
      worst gain found between them        0.25
      worst gain found a little outside    0.25
    """
    if not isinstance(basis, list | tuple | np.ndarray) or not len(basis):
        raise InvalidArgumentError(f"basis must be a list of one or more fields, not {basis!r}")
    fields = [require_model(model).parse_field(h, f"basis[{k}]") for k, h in enumerate(basis)]
    points = model.space.parse_points(at).reshape(-1, len(model.coords))
    if not len(points):
        raise InvalidArgumentError(f"at must contain a point, but is {at!r}")
    geometry = model.geometry.evaluate_at(points)
    exact, optimum = _solve_coefficients(
        geometry, compute_tilde_trace(model, geometry, alpha, contrast), fields
    )
    # Short coefficients are easier to read, but those of nearly dependent fields need many digits.
    for digits in 10, 20, 40, 80:
        h = combine_fields([sp.Rational(str(c.evalf(digits))) for c in exact], fields)
        compute_gain = partial(gain, model, h, alpha, contrast=contrast)
        if (min_gain := float(compute_gain(at=points).min())) >= optimum - 1e-8 * abs(optimum):
            break
    index, coefficients = None if contrast else float(alpha), np.array(list(exact), float)
    return BestCorrection(
        model.convert_field_to_result(h), coefficients, min_gain, points, index, model, compute_gain
    )


def _solve_coefficients(
    geometry: NumericGeometry, trace: Array, fields: Sequence[Field]
) -> tuple[sp.Matrix, float]:
    """Return the best coefficients, as exact numbers, and their worst gain.

    Powers of a year are dependent in floating point. So the basis is changed by exact
    algebra, and evaluated afresh, until it is well conditioned.
    """
    root, change, current = np.linalg.cholesky(geometry.metric).mT, sp.eye(len(fields)), fields
    for _ in range(5 if all(h.is_closed_form for h in fields) else 1):
        # At each point the gain is slopes . c - |lengths c|^2 / 2.
        slopes = np.stack([-compute_divergence(geometry, h, trace) for h in current], axis=-1)
        lengths = root @ np.stack([h.evaluate(geometry) for h in current], axis=-1)
        whitening, condition = compute_whitening(slopes, lengths)
        if condition < 1e7:
            coefficients, optimum = solve_maximin(slopes, lengths)
            return change * sp.Matrix(coefficients).applyfunc(sp.Rational), optimum
        change *= sp.Matrix(whitening).applyfunc(sp.Rational)
        current = [combine_fields(list(change.col(k)), fields) for k in range(len(fields))]
    raise InvalidArgumentError(
        f"the {len(fields)} fields of basis are linearly dependent at the {len(geometry.points)} "
        "points of at: drop a field, or add points"
    )
