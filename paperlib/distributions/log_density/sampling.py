"""Random draws from a log-density, by a fine table of its distribution.

Unlike SciPy's `NumericalInversePolynomial`, a table also covers discrete supports and mixtures of
separated components.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.stats.sampling import DiscreteGuideTable

from paperlib._numerics.arrays import Array, format_point
from paperlib._numerics.formulas.symbolic import Symbols
from paperlib.distributions.log_density.moments import integrate_mass
from paperlib.distributions.log_density.protocol import VALUE, LogDensity
from paperlib.exceptions import NumericalError

_CELLS_PER_PANEL, _MAX_ROUNDED_MASS = 512, 1e-4


def require_representable(rounded_mass: Array | float, coords: Symbols, points: Array) -> None:
    """Raise if, at one of the points, so much mass rounds to an endpoint that it biases a fit."""
    if (largest := np.max(rounded_mass, initial=0)) > _MAX_ROUNDED_MASS:
        point = points.reshape(-1, len(coords))[np.argmax(rounded_mass)]
        raise NumericalError(
            f"cannot draw observations at {format_point(coords, point)}: a share {largest:.2g} of "
            "them would round to an end of the support in floating point"
        )


@np.errstate(all="ignore")
def create_sampler(
    log_density: LogDensity, point: ArrayLike
) -> Callable[[np.random.Generator, int], Array]:
    """Return a function of a generator and a number of draws, for a support without atoms."""
    support, point = log_density.support, np.asarray(point, dtype=float)
    integral = integrate_mass(log_density, point)
    edges = np.linspace(*support.truncate_panels(*integral.panels), _CELLS_PER_PANEL + 1)
    edges = np.unique(support.round_to_resolution(edges))
    low, length = edges[:-1], np.diff(edges)
    rule = support.create_rule(low, edges[1:], integral.scalings)
    values = np.exp(log_density.evaluate_on_axis(VALUE, rule.u, point)[0])
    terms = np.nan_to_num(values * rule.weights[:, 0], posinf=0)
    mass = terms.sum(axis=1)
    if abs(mass.sum() - 1) > 1e-5:
        raise NumericalError(
            f"cannot sample at {format_point(log_density.coords, point)}: the log-density loses "
            "too many digits in floating point"
        )
    x, (lower, upper) = support.to_observation(rule.u), support.interior_bounds
    require_representable(float(terms[(x < lower) | (x > upper)].sum()), log_density.coords, point)
    # The density in a cell is 1 + slope (2 s - 1) for s from 0 to 1, and has the cell's true mean.
    mean = np.vecdot(terms, rule.t - low[:, None]) / (length * mass)
    slopes = np.clip(np.nan_to_num(6 * mean - 3), -0.999, 0.999)
    cells = np.flatnonzero(mass > 1e-20)

    @np.errstate(over="ignore")
    def draw_observations(rng: np.random.Generator, size: int) -> Array:
        cell = cells[DiscreteGuideTable(mass[cells], random_state=rng).rvs(size)]
        t = low[cell]
        if (length[cells] != support.resolution).any():  # else each cell is one value
            uniform, slope = rng.random(size), slopes[cell]
            root = np.sqrt((1 - slope) ** 2 + 4 * slope * uniform)
            t += length[cell] * 2 * uniform / (1 - slope + root)
        u = support.from_panel_coordinate(t, integral.scalings[0])
        return np.clip(support.to_observation(u), lower, upper)

    return draw_observations
