"""The normal mean in any dimension, for estimators that move the MLE along rays from a center.

The loss then depends on the MLE only through its distance from the center and its angle to the
truth, so a risk in d dimensions is an integral in two.
"""

from functools import partial

import numpy as np
from scipy import special

from paperlib._numerics.arrays import Array, Indices
from paperlib._numerics.integration.variables import IntegrationVariable
from paperlib._numerics.integration.zeros import find_zeros
from paperlib.distributions.sampling_distributions import (
    STANDARD_NORMAL,
    NormalMeans,
    create_log_gamma_variable,
)
from paperlib.exceptions import ExactRiskUnavailableError
from paperlib.risks.exact.continuous import Integral, average_over_variables
from paperlib.risks.exact.terms import LossEvaluator
from paperlib.risks.outcomes import Outcomes

_ANGLE_NODES, _ANGLE_WEIGHTS = np.polynomial.legendre.leggauss(56)


def _normalize_vectors(vectors: Array) -> Array:
    """Scale vectors to length 1; a zero vector becomes the first axis."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.where(lengths > 0, vectors / lengths, np.eye(1, vectors.shape[-1])[0])


def _is_radial(evaluator: LossEvaluator, center: Array, ray: Array, outcomes: Array) -> bool:
    """Test the steps at these outcomes, and in each shell between two breakpoints."""

    def get_ray_points(radii: Array) -> Array:
        return center + radii[..., None] * ray

    evaluate_breaks = partial(evaluator.evaluate_functions, evaluator.correction_breaks)
    radii = np.linalg.norm(outcomes - center, axis=-1)
    at_outcomes, at_ray = evaluate_breaks(outcomes), evaluate_breaks(get_ray_points(radii))
    if not np.allclose(at_outcomes, at_ray, rtol=1e-6, atol=0, equal_nan=True):
        return False
    grid = np.linspace(0, radii.max(), 129)
    ends = np.sort(find_zeros(lambda _, r: evaluate_breaks(get_ray_points(r)), 1, grid)[1])
    shells = np.repeat(ends - np.diff(ends, prepend=0) / 2, 4)
    directions = np.random.default_rng(0).standard_normal((len(shells), len(ray)))
    outcomes = np.vstack([outcomes, center + shells[:, None] * _normalize_vectors(directions)])
    radii = np.append(radii, shells)

    steps = evaluator.compute_steps(outcomes)
    lengths = evaluator.compute_steps(get_ray_points(radii)) @ ray
    expected = lengths[:, None] * _normalize_vectors(outcomes - center)
    rtol = np.clip(1e-14 * np.linalg.norm(center) / radii, 1e-10, 1e-8)
    tolerance = rtol * np.fmax(abs(lengths), np.median(np.nan_to_num(abs(lengths))))
    both_fail = np.isnan(lengths) & np.isnan(steps).any(axis=-1)
    return bool(((abs(expected - steps).max(axis=-1) <= tolerance) | both_fail).all())


def _find_peaks(evaluator: LossEvaluator, vertices: Array) -> Array:
    """Return the correction's narrow peaks on the segments that join successive `vertices`."""

    def get_points(rows: Indices, shares: Array) -> Array:
        return vertices[rows, None] + shares[..., None] * np.diff(vertices, axis=0)[rows, None]

    def evaluate_peaks(rows: Indices, shares: Array) -> Array:
        return evaluator.evaluate_functions(evaluator.correction_peaks, get_points(rows, shares))

    rows, shares = find_zeros(evaluate_peaks, len(vertices) - 1, np.linspace(0, 1, 33))
    return get_points(rows, shares[:, None])[:, 0]


def _find_center(evaluator: LossEvaluator, truth: Array) -> Array | None:
    """Return the center of the steps, tested at outcomes from likely to negligible, or None."""
    d, rng = len(truth), np.random.default_rng(0)
    scatter = rng.standard_normal((128, d)) * np.geomspace(0.3, 6, 128)[:, None]
    extremes = 12 * np.concatenate([np.eye(d), -np.eye(d)])
    outcomes = truth + np.concatenate([extremes, scatter]) / np.sqrt(evaluator.n)
    outcomes = np.vstack([outcomes, _find_peaks(evaluator, outcomes[-16:])])
    if _is_radial(evaluator, np.zeros(d), _normalize_vectors(truth), outcomes):
        return np.zeros(d)
    # Otherwise the candidate is the point nearest to the lines along which distant MLEs move.
    distant = truth + (1 + np.linalg.norm(truth)) * scatter
    steps = evaluator.compute_steps(distant)
    moving = np.linalg.norm(steps, axis=-1) > 0
    distant, lines = distant[moving], _normalize_vectors(steps[moving])
    perpendicular = distant - lines * (lines * distant).sum(axis=-1, keepdims=True)
    normal_matrix = len(distant) * np.eye(d) - lines.T @ lines
    center = np.linalg.lstsq(normal_matrix, perpendicular.sum(axis=0))[0]
    ray = _normalize_vectors(truth - center)
    return center if _is_radial(evaluator, center, ray, outcomes) else None


def _find_angle_mode(d: int, concentration: Array) -> tuple[Array, Array]:
    """Return the mode and approximate width of sin(a)^(d - 2) exp(concentration cos a)."""
    root = np.hypot(d - 2, 2 * concentration)
    angle = np.arctan2(np.sqrt(2 * (d - 2) * (d - 2 + root)), 2 * concentration)
    return angle, 1 / np.sqrt(root * (d - 1) / d)


def _average_over_spheres(evaluator: LossEvaluator, center: Array, truth: Array) -> Array:
    """Return the averages at one point, of shape (terms, 1)."""
    # Lengths are in standard errors, and the first variable is t = log(radius/typical).
    d, error, ray = len(truth), evaluator.n**-0.5, _normalize_vectors(truth - center)
    distance = np.linalg.norm(truth - center) / error
    typical = np.hypot(distance, np.sqrt(d))
    low = (np.log(d) + create_log_gamma_variable(d / 2).low) / 2 - np.log(typical)
    low = np.log1p(-13 / typical) if typical > 14 else low
    peak = _find_angle_mode(d, typical * distance)[0]

    def get_outcomes(t: Array, share: Array) -> tuple[Outcomes, Array, Array]:
        """Return the outcomes at this share of the angle's range, their radii and weights."""
        radius = typical * np.exp(t)
        radial_offset = d / (typical + distance) + typical * np.expm1(t)
        mode, width = _find_angle_mode(d, radius * distance)
        start, end = np.maximum(mode - 12 * width, 0), np.minimum(mode + 12 * width, np.pi)
        angle = start + (end - start) * share
        sine, versine = np.sin(angle), 2 * np.sin(angle / 2) ** 2
        log_density = d * t - (radial_offset**2 - (d / (typical + distance)) ** 2) / 2
        log_density = log_density - distance * (
            radius * versine - typical * 2 * np.sin(peak / 2) ** 2
        )
        if d > 2:
            log_density += (d - 2) * np.log(sine / np.sin(peak))
        # In the plane of the center, the truth and the MLE, with the truth at the origin.
        offset = error * np.stack([radial_offset - radius * versine, radius * sine], axis=-1)
        on_ray = center + error * radius[..., None] * ray
        length = evaluator.compute_steps(on_ray) @ ray
        step = np.stack([length * (1 - versine), length * sine], axis=-1)
        weight = np.exp(log_density) * (end - start)
        return Outcomes(offset, np.zeros(2), offset, step), on_ray, weight

    def compute_terms(_indices: Indices, weight: Array, t: Array, *z: Array) -> Array:
        if z:
            outcomes, _, density = get_outcomes(t, special.ndtr(*z))
            return evaluator.compute_terms(outcomes, weight * density)
        outcomes, _, density = get_outcomes(t[..., None], (1 + _ANGLE_NODES) / 2)
        return evaluator.compute_terms(outcomes, density * _ANGLE_WEIGHTS).sum(axis=-1)

    def evaluate_breaks(_: Indices, t: Array, *z: Array) -> Array:
        get_all = partial(get_outcomes, t, special.ndtr(*z or [0.0]))
        return evaluator.evaluate_breaks([t, *z], lambda: get_all()[1], lambda: get_all()[0])

    # A fixed rule serves for the angle, unless a cap puts kinks in it: then it is a variable too.
    radii = IntegrationVariable(low, np.log1p(13 / typical), np.zeros_like, is_log=True)
    variables = [radii, STANDARD_NORMAL] if evaluator.loss.cap < np.inf else [radii]
    return Integral(compute_terms, evaluate_breaks, variables, evaluator).compute_means(1)


def average_over_normal_means(
    evaluator: LossEvaluator, distribution: NormalMeans, truth: Array
) -> Array:
    if (d := distribution.d) == 1 or (d == 2 and evaluator.loss.estimand):
        return average_over_variables(evaluator, distribution, truth)
    columns = []
    for point in truth:
        if not evaluator.loss.estimand and (center := _find_center(evaluator, point)) is not None:
            columns.append(_average_over_spheres(evaluator, center, point))
        elif d == 2:
            columns.append(average_over_variables(evaluator, distribution, point[None]))
        else:
            raise ExactRiskUnavailableError(
                f"an exact risk for {d} normal means needs no estimand and a radial "
                "estimator, which moves the MLE along rays from one center by a length that "
                "depends on the distance alone: use simulate_risk"
            )
    return np.hstack(columns)
