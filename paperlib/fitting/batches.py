"""Create a `FittedBatch` from a user's data, by simulation, or from degenerate samples.

The generic functions serve independent observations. A family with another kind of sample, as a
regression has, registers its own.
"""

from functools import partial, singledispatch
from typing import Any

import numpy as np

from paperlib._numerics.arrays import Array
from paperlib._validation.data import parse_column, require_entries
from paperlib._validation.frequency_tables import parse_frequency_table
from paperlib.distributions.censored_family import CensoredFamily
from paperlib.distributions.exponential_family import ExponentialFamily
from paperlib.distributions.family import (
    Family,
    HasClosedFormMLE,
    HasDegenerateSamples,
    HasObservationParser,
    SupportsSampling,
)
from paperlib.distributions.log_density import VALUE
from paperlib.distributions.log_density_family import LogDensityFamily
from paperlib.exceptions import InvalidArgumentError, UnsupportedError
from paperlib.fitting.censored_data import parse_censored_data
from paperlib.fitting.initial_values import (
    choose_censored_starts,
    choose_starts_from_data,
    choose_starts_near_truth,
)
from paperlib.fitting.mle import FittedBatch
from paperlib.fitting.raw_likelihood import RawLikelihood
from paperlib.fitting.result import InitialValues
from paperlib.fitting.samples import RawSampleBatch, SufficientStatisticBatch


def create_batch(family: Family, samples: RawSampleBatch, truth: Array) -> FittedBatch:
    """Wrap samples that were drawn at or near `truth`."""
    if isinstance(family, ExponentialFamily):
        mle = family.compute_mle(samples.values, samples.counts)
        reduced = SufficientStatisticBatch(mle, samples.n, samples, allow_interpolation=True)
        return FittedBatch.from_mles(family, reduced)
    if isinstance(family, HasClosedFormMLE):
        initial_values = InitialValues.from_points(truth[None])
    else:
        initial_values = choose_starts_near_truth(family, tuple(truth), samples.n)
    return FittedBatch(RawLikelihood(family, samples), initial_values)


def require_sampler(family: Family) -> SupportsSampling:
    if isinstance(family, SupportsSampling):
        return family
    raise UnsupportedError(f"the model {family.name} has no sampler")


@singledispatch
def count_draws(family: Family, n: int, keep_observations: bool = False) -> int:
    """Return how many random numbers `draw_batch` needs for one sample."""
    return n if keep_observations or not family.sampling_distribution else 1


@singledispatch
def draw_batch(
    family: Family,
    rng: np.random.Generator,
    truth: Array,
    n: int,
    size: int,
    keep_observations: bool = False,
    proposal_points: Array | None = None,
) -> FittedBatch:
    """Draw `size` samples of `n` at `truth`, or at each of `proposal_points` in turn.

    Unless `keep_observations`, they are drawn in the cheapest form that determines the likelihood.
    """
    points = [truth] if proposal_points is None else proposal_points
    if isinstance(family, ExponentialFamily) and not keep_observations:
        mle = np.concatenate([family.draw_mles(rng, point, n, size) for point in points])
        samples = SufficientStatisticBatch(mle, n, allow_interpolation=True)
        return FittedBatch.from_mles(family, samples)
    sampler = require_sampler(family)
    values = np.concatenate([sampler.draw_observations(rng, point, (size, n)) for point in points])
    return create_batch(family, RawSampleBatch(values), truth)


@singledispatch
def create_degenerate_batch(
    family: Family, truth: Array, n: int, alpha: float, keep_observations: bool = False
) -> FittedBatch | None:
    """Return samples that, however rare, make the MLE's risk infinite; None if there are none."""

    def repeat_values(values: Array) -> FittedBatch | None:
        samples = RawSampleBatch(values[:, None], np.full((len(values), 1), float(n)))
        return create_batch(family, samples, truth) if len(values) else None

    if isinstance(family, HasDegenerateSamples):
        return repeat_values(family.get_degenerate_values(truth, n, alpha))
    if alpha < 1 or not isinstance(family, LogDensityFamily):
        return None
    # A sample that lies all on an atom at one end of the support may be fitted by a point mass.
    ends = np.array(family.log_density.support.end_atoms, float)
    if (batch := repeat_values(ends := ends[np.isfinite(ends)])) is None:
        return None
    assert isinstance(batch.likelihood, RawLikelihood)
    return repeat_values(
        ends[batch.likelihood.compute_log_likelihood(batch.mle) > -1e-3 - 1e-5 * n]
    )


def parse_observations(family: Family, data: Any, name: str) -> Array:
    """Return a user's observations, one in each row, or raise for an impossible one."""
    if isinstance(family, HasObservationParser):
        return family.parse_observations(data, name)
    if not (log_density := family.log_density):
        raise UnsupportedError(f"the model {family.name} does not say what is observed")
    values = parse_column(data, name)
    if not (is_inside := log_density.support.contains(values)).all():  # SymPy prints a set slowly
        require_entries(is_inside, values, name, f"outside the support, {log_density.support}")
    return values


def parse_batch(family: Family, data: Any, counts: Any, starts: Array) -> FittedBatch:
    """Return a user's data as a batch of one sample. A search also begins at each of `starts`."""
    if hasattr(type(data), "num_censored"):  # isinstance would import scipy.stats
        data, bounds = parse_censored_data(family, data, counts)
        if bounds is not None:
            likelihood = RawLikelihood(family, RawSampleBatch(data[None], bounds=bounds))
            return FittedBatch(likelihood, choose_censored_starts(family, bounds, None, starts))
    return parse_array_batch(family, data, counts, starts)


@singledispatch
def parse_array_batch(family: Family, data: Any, counts: Any, starts: Array) -> FittedBatch:
    """Do the work of `parse_batch` for any `data` but a `scipy.stats.CensoredData`."""
    name = "the labels of counts" if data is None else "data"
    data, counts = parse_frequency_table(data, counts, family.cell_count)
    values = parse_observations(family, data, name)
    if counts is not None:
        if len(counts) != len(values):
            raise InvalidArgumentError(
                f"data has {len(values)} values, but counts has {len(counts)}"
            )
        values, counts = values[counts > 0], counts[counts > 0]
    samples = RawSampleBatch(values[None], None if counts is None else counts[None])
    if isinstance(family, HasClosedFormMLE):
        batch = create_batch(family, samples, np.full(len(family.coords), np.nan))
        if np.isfinite(batch.mle).all():
            return batch
    likelihood = RawLikelihood(family, samples)
    log_density = likelihood.log_density
    if len(points := family.space.test_points):
        evaluate = partial(log_density.evaluate, VALUE)
        is_possible = np.isfinite(evaluate(values, points[0])[0])
        retried = evaluate(values[~is_possible], points[:, None])[0]
        is_possible[~is_possible] = np.isfinite(retried).any(axis=0)
        require_entries(is_possible, values, name, "a value with no finite log-density")
    if isinstance(family, CensoredFamily):
        bounds = np.where(values == np.c_[list(family.limits)], [[-np.inf], [np.inf]], values)
        return FittedBatch(likelihood, choose_censored_starts(family, bounds, counts, starts))
    initial_values = choose_starts_from_data(log_density, family.space, values, counts, starts)
    return FittedBatch(likelihood, initial_values)
