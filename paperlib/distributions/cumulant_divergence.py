"""The divergence of an exponential family, computed from its cumulant function."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import special

from paperlib._numerics.arrays import Array
from paperlib._numerics.evaluation import evaluate
from paperlib._numerics.formulas.symbolic import as_tensor, differentiate_tensor
from paperlib._numerics.precision.cancellation import evaluate_with_mpmath_fallback
from paperlib.distributions.divergences import from_jensen, get_exponents
from paperlib.geometry.declared import ExponentialGeometry

_get_gauss_legendre_rule = cache(special.roots_sh_legendre)  # nodes and weights on (0, 1)


@dataclass(frozen=True)
class CumulantDivergence:
    """The coordinates of `geometry` must be linear in the natural parameter beta."""

    geometry: ExponentialGeometry

    @np.errstate(all="ignore")
    def compute(self, estimate: Array, truth: Array, offset: Array, alpha: float) -> Array:
        # The Jensen divergence is {a psi(estimate) + b psi(truth) - psi(middle)}/(ab).
        shape = np.broadcast_shapes(estimate.shape, truth.shape, offset.shape)
        estimate, truth, offset = (
            np.broadcast_to(x, shape).reshape(-1, shape[-1]) for x in (estimate, truth, offset)
        )
        a, b = get_exponents(alpha)
        middle = a * estimate + b * truth
        jensen = sum(
            weight * self._compute_remainder(middle, end, direction, weight)
            for weight, end, direction in [(b, estimate, offset), (a, truth, -offset)]
            if weight
        )
        return from_jensen(np.reshape(jensen, shape[:-1]), alpha)

    def _compute_remainder(
        self, start: Array, end: Array, direction: Array, length: float
    ) -> Array:
        """Return psi(end) less its tangent at `start`, over length^2.

        Here end = start + length * direction.
        """
        if self.geometry.check_cancellation:
            return self._integrate_remainder(start, end, direction, length)
        # No single term of a built-in cumulant cancels, so their sizes bound the rounding error.
        coords, cumulant = self.geometry.coords, self.geometry.dual_coordinates.cumulant
        first, last = (evaluate(as_tensor(cumulant.args), coords, x) for x in (start, end))
        slope = evaluate(differentiate_tensor(cumulant, coords), coords, start)
        ones = np.ones(first.shape[1])
        result = (last - first) @ ones - length * np.einsum("ni,ni->n", slope, direction)
        is_imprecise = ~(result > 1e-6 * (1 + (abs(first) + abs(last)) @ ones)) | np.isinf(result)
        result /= length**2
        start, end, direction = (x[is_imprecise] for x in (start, end, direction))
        result[is_imprecise] = self._integrate_remainder(start, end, direction, length)
        return result

    def _integrate_remainder(
        self, start: Array, end: Array, direction: Array, length: float
    ) -> Array:
        coords, cumulant = self.geometry.coords, self.geometry.dual_coordinates.cumulant
        psi = evaluate_with_mpmath_fallback(as_tensor(cumulant), coords, np.stack([start, end]))
        slope = evaluate_with_mpmath_fallback(differentiate_tensor(cumulant, coords), coords, start)
        result = ((psi[1] - psi[0]) / length - np.einsum("ni,ni->n", slope, direction)) / length
        is_vertical = np.isposinf(psi[0]) | (np.isinf(slope) & (direction != 0)).any(axis=-1)
        result[is_vertical & np.isfinite(psi[1])] = np.inf
        rounding = (1e-7 + 1e-12 * abs(psi).sum(axis=0)) / length**2
        # That difference cancels. Taylor's integral does not, and replaces it wherever it converges
        # and has not missed a narrow peak of the Hessian.
        pending = np.arange(len(start))
        for node_count in 8, 24, 96:
            nodes, weights = _get_gauss_legendre_rule(node_count)
            path = start[pending] + length * nodes[:, None, None] * direction[pending]
            hessian = evaluate_with_mpmath_fallback(self.geometry.metric, coords, path)
            curvature = np.einsum("snij,ni,nj->sn", hessian, direction[pending], direction[pending])
            integral = (weights * (1 - nodes)) @ curvature
            # The last two Legendre coefficients of the curvature estimate the error.
            basis = special.eval_sh_legendre([[node_count - 2], [node_count - 1]], nodes)
            converged = (
                2 * node_count * abs(basis * weights @ curvature).sum(axis=0) <= 1e-6 * integral
            )
            converged &= ~(abs(integral - result[pending]) > rounding[pending])
            result[pending[converged]] = integral[converged]
            if not len(pending := pending[~converged]):
                break
        return result
