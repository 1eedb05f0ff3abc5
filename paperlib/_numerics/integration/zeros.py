"""Where functions vanish, even twice between two nodes of a grid: the edges for panels."""

from collections.abc import Callable

import numpy as np

from paperlib._numerics.arrays import Array, Indices

# From rows (m,) and positions (m, nodes) to the values (k, m, nodes) of k functions.
Functions = Callable[[Indices, Array], Array]

_SUBDIVISION = np.linspace(0, 1, 17)
MAX_ZEROS = 200  # for each row; past this they are returned as they stand, to be refused


@np.errstate(all="ignore")
def find_zeros(
    functions: Functions, count: int, grid: Array, levels: int = 6
) -> tuple[Indices, Array]:
    """Return rows and positions: every zero of each row's functions, and perhaps some small minima.

    It subdivides at each change of sign, and at each minimum that is steep enough to reach zero.
    """
    values = functions(np.arange(count), np.broadcast_to(grid, (count, len(grid))))
    # There is a line of values for each pair of a function and a row.
    function_indices, rows = np.divmod(np.arange(len(values) * count), count)
    values = values.reshape(len(rows), len(grid))
    positions, zeros = np.broadcast_to(grid, values.shape), [(rows[:0], grid[:0])]
    for level in range(levels + 1):
        values = np.clip(values, -1e300, 1e300)
        size = np.pad(abs(values), ((0, 0), (1, 1)), "reflect")
        before, middle, after = size[:, :-2], size[:, 1:-1], size[:, 2:]
        crosses = ((values[:, :-1] < 0) != (values[:, 1:] < 0)) & ~np.isnan(np.diff(values))
        starts, ends = (np.pad(crosses, ((0, 0), side)) for side in ((0, 1), (1, 0)))
        is_minimum = (middle < before) & (middle <= after) & ~starts & ~ends
        steep = is_minimum & (3 * middle < before + after) & (level < levels)
        if level:
            line, node = np.nonzero(is_minimum & ~steep)
            zeros.append((rows[line], positions[line, node]))
        line, node = np.nonzero(starts | steep)
        first = np.maximum(node - steep[line, node], 0)
        last = np.minimum(node + 1, positions.shape[1] - 1)
        function_indices, rows = function_indices[line], rows[line]
        low, high = positions[line, first], positions[line, last]
        if level == levels or not 0 < len(rows) <= MAX_ZEROS * count:
            fraction = middle[line, first] / (middle[line, first] + middle[line, last])
            zeros.append((rows, low + (high - low) * fraction))
            break
        positions = low[:, None] + (high - low)[:, None] * _SUBDIVISION
        values = functions(rows, positions)[function_indices, np.arange(len(rows))]
    return np.concatenate([rows for rows, _ in zeros]), np.concatenate([at for _, at in zeros])


def find_turns(
    functions: Callable[[Array, Array], Array], outer: Array, inner: Array, crossed_count: int
) -> Array:
    """Return the x at which the zero lines of k functions of (x, y) turn back, or cross.

    There the least or the greatest value of one of them over y is 0, or the least |f| + |g|.
    Only crossings with one of the first `crossed_count` functions are sought.
    """
    if not (k := len(functions(outer[:1, None], inner[None, :1]))):
        return outer[:0]
    crossings = np.triu_indices(crossed_count, 1, k)
    first, second = np.hstack([crossings, *[np.diag_indices(k)] * 2])
    levels = 11  # more than for a change of sign, which a secant finishes
    sign = np.repeat([1, -1], [len(first) - k, k])

    def minimize_over_y(cases: Indices, x: Array) -> Array:
        lines, case = np.arange(x.size), np.repeat(cases, x.shape[1])
        y = np.broadcast_to(inner, (x.size, len(inner)))
        for _ in range(levels):
            values = functions(x.reshape(-1, 1), y)
            f, g = values[first[case], lines], values[second[case], lines]
            values = np.where((first == second)[case, None], sign[case, None] * f, abs(f) + abs(g))
            best = np.where(np.isnan(values), np.inf, values).argmin(axis=1)
            low, high = (
                y[lines, np.clip(best + side, 0, y.shape[1] - 1), None] for side in (-1, 1)
            )
            y = low + (high - low) * _SUBDIVISION
        # What the last subdivision cannot tell from 0 is 0, or its noise would pass for many zeros.
        lowest = values[lines, best]
        return np.where(abs(lowest) < np.ptp(values, axis=1), 0, lowest).reshape(1, *x.shape)

    cases, zeros = find_zeros(minimize_over_y, len(first), outer, levels)
    # Where rounding error decides whether a narrow valley in y is found, the sign is random.
    is_noise = np.bincount(cases)[cases] > MAX_ZEROS
    return np.unique(np.where(is_noise, zeros.round(3), zeros))
