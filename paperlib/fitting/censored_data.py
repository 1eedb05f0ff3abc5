"""Read a `scipy.stats.CensoredData`, which may have any pattern of censoring."""

from typing import Any

import numpy as np

from paperlib._numerics.arrays import Array
from paperlib._validation.data import require_entries
from paperlib.distributions.censored_family import CensoredFamily, require_continuous_support
from paperlib.distributions.family import Family
from paperlib.exceptions import InvalidArgumentError


def parse_censored_data(family: Family, data: Any, counts: Any) -> tuple[Array, Array | None]:
    """Return the `values` and the `bounds` of a `RawSampleBatch`.

    There are no bounds if `family` accounts for the censoring, or if no value is censored.
    """
    if counts is not None or family.row_count:
        raise InvalidArgumentError(
            f"`data` is a CensoredData of {len(data)} values, which does not keep their order, so "
            "it cannot be paired with `counts` or with the rows of a regression. Censor the model, "
            "and pass an array in which each censored value equals its limit"
        )
    # SciPy has no public access to the values.
    exact, left, right, intervals = data._uncensored, data._left, data._right, data._interval
    if isinstance(family, CensoredFamily):
        reason = f"not censored as the model {family.name} censors: fit the uncensored model"
        require_entries(~np.isin(exact, family.limits), exact, "data.uncensored", reason)
        require_entries(left == family.limits[0], left, "data.left", reason)
        require_entries(right == family.limits[1], right, "data.right", reason)
        require_entries(np.zeros(intervals.shape, bool), intervals, "data.interval", reason)
    if isinstance(family, CensoredFamily) or not data.num_censored():
        return np.concatenate([exact, left, right]), None
    support = require_continuous_support(family)
    require_entries(
        support.contains(exact), exact, "data.uncensored", f"outside the support, {support}"
    )
    start, end = support.endpoints
    for name, values in {"data.left": left, "data.right": right}.items():
        require_entries(
            (start < values) & (values < end), values, name, f"not inside the support, {support}"
        )
    overlaps = np.column_stack([intervals[:, 0] < end, intervals[:, 1] > start])
    require_entries(overlaps, intervals, "data.interval", f"beyond the support, {support}")
    lower = np.concatenate([exact, np.full(len(left), -np.inf), right, intervals[:, 0]])
    upper = np.concatenate([exact, left, np.full(len(right), np.inf), intervals[:, 1]])
    return np.where(lower > -np.inf, lower, upper), np.array([lower, upper])
