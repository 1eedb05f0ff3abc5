"""Initial values for maximising a likelihood: near the truth in a simulation, or from the data."""

from functools import lru_cache
from typing import Any

import numpy as np
import sympy as sp

from paperlib._numerics.arrays import Array, Mask
from paperlib._numerics.newton import apply_step, get_log_scale_mask, maximize_newton
from paperlib._numerics.parameter_space import ParameterSpace
from paperlib.distributions.censored_family import CensoredFamily
from paperlib.distributions.family import Family, HasClosedFormMLE, SupportsSampling
from paperlib.distributions.log_density import LogDensity
from paperlib.exceptions import EstimationError
from paperlib.fitting.log_likelihood import LogLikelihood
from paperlib.fitting.result import InitialValues

PILOT_OBSERVATIONS = 2**12
MAX_DEFICIT = 5  # a second maximum within this log-likelihood may be the first in another sample
SCANNED_COUNT, CANDIDATE_COUNT = 8, 32  # points that are varied by coordinate; points that are kept
COARSE_SIZE, FINE_SIZE = 64, 512  # values that represent a sample in a search


def is_computable(log_density: LogDensity, x: Array | float, points: Array) -> Mask:
    """Exclude points where the log-density's terms are so large that it is mostly rounding."""
    return log_density.structure.compute_magnitude(x, points) < 1e12


@lru_cache(maxsize=4)
def choose_starts_near_truth(family: Family, truth: tuple[float, ...], n: int) -> InitialValues:
    """Start at the truth, and on all sides of it, at the standard errors of one observation.

    Every sample uses all these starts if, in a pilot, they reach a second maximum close to the
    first. That is far commoner than a higher maximum, and commoner in small samples.
    """
    space, is_log_scale, point = family.space, get_log_scale_mask(family.space), np.array(truth)
    rng, metric = np.random.default_rng(0), family.geometry.evaluate_at(point).metric
    directions = rng.normal(size=(8, len(point)))
    directions *= (np.geomspace(0.3, 5, 8) / np.linalg.norm(directions, axis=1))[:, None]
    steps = np.vstack([directions, -directions]) @ np.linalg.inv(np.linalg.cholesky(metric))
    steps = np.where(is_log_scale, np.clip(steps / np.where(is_log_scale, point, 1), -3, 3), steps)
    starts = apply_step(point, steps, space)
    for _ in range(10):
        starts = np.where(space.contains(starts)[:, None], starts, (starts + point) / 2)

    if (pilot_n := min(n, 256)) <= 2:  # most runs of such a pilot would end at the iteration limit
        return InitialValues(point, starts, starts)
    size = min(256, PILOT_OBSERVATIONS // pilot_n)
    assert family.log_density and isinstance(family, SupportsSampling)  # noqa: PT018
    pilot = LogLikelihood(family.log_density, family.draw_observations(rng, point, (size, pilot_n)))
    rows = np.repeat(np.arange(size), 1 + len(starts))
    result = maximize_newton(pilot, space, rows, np.tile(np.vstack([point, starts]), (size, 1)))
    maxima = np.where(result.converged, result.objective_values, np.nan).reshape(size, -1)
    margins = maxima[:, 1:] - maxima[:, :1]
    is_multimodal = ((abs(margins) > 1e-3) & (margins * n / pilot_n > -MAX_DEFICIT)).any()
    return InitialValues(point, starts if is_multimodal else starts[:0], starts)


def _compress_sample(values: Array, counts: Array | None, size: int) -> tuple[Array, Array]:
    """Return at most `size` sorted values that represent a sample, and their frequencies.

    No group spans one of the widest gaps, so that a few outlying observations are kept.
    """
    order = np.argsort(values)
    values, counts = values[order], np.ones(len(values)) if counts is None else counts[order]
    if len(values) <= size:
        return values, counts
    cumulative = np.append(0, np.cumsum(counts))
    levels = (1 - np.cos(np.linspace(0, np.pi, size * 3 // 4))) / 2  # finer in the tails
    gaps = 1 + np.argpartition(np.diff(values), -size // 4)[-size // 4 :]
    edges = np.union1d(np.searchsorted(cumulative, levels * cumulative[-1]), [*gaps, len(values)])
    return values[(edges[:-1] + edges[1:]) // 2], np.diff(cumulative[edges])


def _list_candidate_values(values: Array, counts: Array, space: ParameterSpace) -> Array:
    """Return values that a location, a scale, a rate or a shape might take."""
    weights, levels = counts / counts.sum(), [0.25, 0.75, *np.arange(1, 10) / 10]
    lower, upper, *deciles = np.interp(levels, weights.cumsum(), values)
    logs = np.log(abs(np.where(values, values, 1)))
    mean, log_mean = weights @ values, weights @ logs
    sd, log_sd = np.sqrt(np.square([values - mean, logs - log_mean]) @ weights)
    ratio = abs(mean) / sd
    scales = np.array(
        [abs(mean), sd, upper - lower, sd**2, ratio, ratio**2, sd / ratio, log_sd, np.exp(log_mean)]
    )
    bounds = np.array(sorted(space.domain.atoms(sp.Number)), dtype=float)
    constants = [log_mean, 0.1, 0.3, 0.5, 0.7, 1, 2, 5, 20, 0, -0.5, -1]
    near_bounds = [*(bounds - 1), *(bounds + 1), *((bounds[1:] + bounds[:-1]) / 2)]
    candidates = np.hstack(
        [scales, 1 / scales, np.log(scales[:3]), deciles, constants, near_bounds]
    )
    return candidates[np.isfinite(candidates)]


@np.errstate(all="ignore")
def _find_local_maxima(
    log_density: LogDensity, space: ParameterSpace, values: Array, counts: Array, thorough: bool
) -> tuple[Array, Array]:
    """Maximise the likelihood of a compressed sample, from the best of many candidate points.

    Return the distinct maxima, best first, and starts whose runs ended higher without converging.
    """
    likelihood, d = LogLikelihood(log_density, values[None], counts[None]), len(space.coords)
    median = values[len(values) // 2]

    def select_best(points: Array, count: int) -> Array:
        points = points[space.contains(points) & is_computable(log_density, median, points)]
        objective_values = likelihood.compute_values(np.zeros(len(points), int), points)
        finite = np.isfinite(objective_values)
        return points[finite][np.unique(-objective_values[finite], return_index=True)[1][:count]]

    candidates, rng = _list_candidate_values(values, counts, space), np.random.default_rng(0)
    signs = np.where(get_log_scale_mask(space) & (space.signs == 0), 1, space.signs)
    shape = ((1000 if thorough else 100) * d, d)
    points = rng.choice(candidates, shape)
    points = np.vstack([np.where(signs, abs(points) * signs, points), space.test_points])
    points = random_points = select_best(points, CANDIDATE_COUNT if thorough else 3)
    if thorough:
        # A mixture needs all its locations among the data at once, which those seldom have.
        sizes = rng.choice([values.std(), values.std() / 3, 0.3, 0.7], shape)
        at_data = np.where(signs, signs * sizes, rng.choice(values, shape))
        at_data = select_best(at_data, SCANNED_COUNT)
        # Then vary one coordinate at a time. A heavy tail can put a maximum at any observation.
        grid = [
            candidates,
            -candidates,
            np.log(abs(candidates)),
            10.0 ** np.arange(-12, 13),
            values,
        ]
        scan = np.unique(np.hstack(grid))
        scanned = select_best(np.vstack([random_points, at_data]), SCANNED_COUNT)
        for coordinate in list(range(d)) * min(d, 2):
            trials = np.repeat(scanned[:, None], len(scan), axis=1)
            trials[..., coordinate] = scan
            count = CANDIDATE_COUNT if d == 1 else SCANNED_COUNT
            scanned = select_best(np.vstack([scanned, *trials]), count)
        points = np.vstack([scanned, random_points, at_data])

    result = maximize_newton(likelihood, space, np.zeros(len(points), int), points)
    converged = result.converged & is_computable(log_density, median, result.points)
    if not converged.any():
        magnitudes = log_density.structure.compute_magnitude(median, random_points[:SCANNED_COUNT])
        return points[:0], np.vstack([random_points[np.argsort(magnitudes)], points[:1]])
    maxima, maximum_values = result.points[converged], result.objective_values[converged]
    unsigned = np.where(log_density.structure.is_sign_invariant, abs(maxima), maxima)
    maxima = np.where(space.contains(unsigned)[:, None], unsigned, maxima)
    best = maximum_values.max()
    # Among equals, such as the copies of a periodic location, prefer the one nearest the data.
    distances = abs(maxima - median) @ (space.signs == 0)
    levels = ((best - maximum_values) / (1e-7 + 1e-11 * abs(best))).round()
    order = np.lexsort([distances, levels])
    is_higher = ~converged & (result.objective_values > best + 1e-3)
    return maxima[order[np.unique(levels[order], return_index=True)[1]]], points[is_higher][-2:]


def choose_starts_from_data(
    log_density: LogDensity,
    space: ParameterSpace,
    values: Array,
    counts: Array | None,
    user_starts: Array,
) -> InitialValues:
    """Start at `user_starts`, and at the maxima that a search finds.

    Each search costs several times the last, and runs only if that one's runs disagree. The first
    is for a likelihood that is likely unimodal.
    """
    searches = [(COARSE_SIZE, False)] if log_density.structure.is_likely_unimodal(space) else []
    # A coarse sample can hide a small component of a mixture.
    if len(values) > COARSE_SIZE and len(log_density.components) == 1:
        searches.append((COARSE_SIZE, True))
    for size, thorough in *searches, (FINE_SIZE, True):
        sample = _compress_sample(values, counts, size)
        maxima, unconverged = _find_local_maxima(log_density, space, *sample, thorough)
        if len(maxima) == 1 and not len(unconverged):
            break
    starts = np.vstack([user_starts, maxima, unconverged])
    if not len(starts):
        raise EstimationError(
            f"found no {space.coords} at which the likelihood is finite: pass one as `start`"
        )
    is_final = len(values) <= COARSE_SIZE and len(maxima) == len(starts)
    return InitialValues(starts[0], starts[1:], starts[:0], maxima[:1] if is_final else None)


@np.errstate(all="ignore")
def choose_censored_starts(
    family: Family, bounds: Array, counts: Array | None, user_starts: Array
) -> InitialValues:
    """Start at the uncensored fit to two values imputed in each interval bounds[:, i]."""
    log_density: Any = getattr(family.log_density, "base", family.log_density)
    u = log_density.support.from_observation(bounds)
    reach = 2 * u[np.isfinite(u)].std()
    low, high = np.where(np.isinf(u), u[::-1] + np.c_[[-1, 1]] * (reach if reach > 1e-12 else 1), u)
    imputed = log_density.support.to_observation(low + (high - low) * np.c_[[0.2, 0.8]])
    values = np.where(bounds[0] == bounds[1], bounds[0], imputed).ravel()
    counts = np.tile(np.ones(bounds.shape[1]) if counts is None else counts, 2)[np.isfinite(values)]
    values = values[np.isfinite(values)]
    if isinstance(family, CensoredFamily) and family.base_coords == family.coords:
        family = family.base
    if isinstance(family, HasClosedFormMLE) and family.space.contains(
        mle := family.compute_mle(values[None], counts[None])
    ):
        return InitialValues.from_points(np.vstack([user_starts, mle]))
    starts = choose_starts_from_data(log_density, family.space, values, counts, user_starts)
    return starts._replace(known_mle=None)
