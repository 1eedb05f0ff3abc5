"""The likelihoods of a batch of response vectors, and the solution of their score equations."""

from dataclasses import dataclass
from functools import partial
from numbers import Real

import numpy as np
import sympy as sp

from paperlib._numerics.arrays import Array, Indices, Mask
from paperlib._numerics.constrained_maximization import extrapolate_limits
from paperlib._numerics.newton import apply_step
from paperlib._numerics.objectives import ObjectiveValues
from paperlib._validation.regression import RepeatedResponses
from paperlib.fitting.batches import parse_batch
from paperlib.fitting.interior_starts import choose_interior_starts
from paperlib.fitting.likelihood import Likelihood
from paperlib.fitting.posterior import maximize_posterior
from paperlib.fitting.result import FitResult, InitialValues
from paperlib.geometry.fields import NaturalGradientField
from paperlib.regression.family import Regression
from paperlib.regression.geometry import pull_back_matrices
from paperlib.regression.roots import find_count_roots, fit_accelerated, improve_roots
from paperlib.regression.scoring import ScoringProblem, ScoringResult, run_scoring


@dataclass(frozen=True, eq=False)
class RegressionSampleBatch:
    """`totals[sample, repeat, row]` sums a row's observations in one or more of `n` repeats."""

    totals: Array
    n: int
    is_observed: bool = False  # by a user; other samples are drawn or enumerated

    def __len__(self) -> int:
        return len(self.totals)

    @property
    def observations(self) -> Array:
        return self.totals[:, 0] if self.n == 1 else self.totals.view(RepeatedResponses)


class RegressionLikelihood(Likelihood):
    """Fisher scoring finds the MLE and Firth's estimate, and Newton's method all that is left."""

    family: Regression
    samples: RegressionSampleBatch

    def __init__(self, family: Regression, samples: RegressionSampleBatch, tolerance: float):
        super().__init__(family, samples)
        self.design, self.response = design, response = family.design, family.response
        self.totals = samples.totals.sum(axis=1) if response.is_pooled else samples.totals
        self.counts = design.trials * samples.n
        self.tolerance = max(tolerance / samples.n, 1e-13)  # it falls with n, as a correction does
        self.is_count_glm = response.is_pooled and response.is_unbounded

    def compute_scores(self, point: Array) -> Array:
        z = self.design.compute_row_points_at(point)
        entries = slice(1, 1 + z.shape[-1])
        scores = self.response.compute_log_likelihood(z, self.totals, self.counts, entries)
        return self.design.sum_covectors(scores) @ self.design.to_gamma / self.samples.n

    def compute_log_ratios(self, points: Array, truth: Array) -> Array:
        z = self.design.compute_row_points_at(np.vstack([truth, points]))
        table = self.response.compute_log_likelihood_table(z, self.totals, self.counts)
        return table[:, 1:] - table[:, :1]

    @np.errstate(all="ignore")
    def solve_score(self, h: NaturalGradientField, initial_values: InitialValues) -> FitResult:
        (weight, *other_weights), starts = h.weights, initial_values.alternatives
        if not np.isnan(initial_values.primary[0]):
            starts = np.vstack([initial_values.primary, starts]) @ self.design.to_gamma.T
        is_firth = h.u is sp.S.Zero and not any(other_weights) and isinstance(weight, int | Real)
        strength, space = float(weight) if is_firth else 0.0, self.family.gamma_space
        points = self._choose_initial_points(starts, strength)
        starts = starts if self.samples.is_observed else starts[:0]
        if is_firth and strength >= 0:
            problem = ScoringProblem(
                self.design, self.response, self.totals, self.counts, strength, self.tolerance, {}
            )
            if (
                self.is_count_glm
                and (len(points), len(starts)) == (1, 0)
                and (root := fit_accelerated(problem, self.totals[0], points[0])) is not None
            ):
                return FitResult(self.design.to_beta.dot(root)[None], np.zeros(1, int))
            result = self._run_scoring(problem, points, starts)
            pending = np.flatnonzero(~self._is_final(result, points, strength))
            is_slow = strength > 0 and self.response.needs_quadrature
            if len(pending) and is_slow and self.samples.is_observed:
                # Newton's method would follow the unbounded likelihood of an exact fit for minutes.
                mle = self.solve_score(NaturalGradientField(), initial_values)
                if np.isnan(mle.points).all():
                    return mle
        else:
            result, pending = ScoringResult.from_initial_points(points), np.arange(len(points))
        path, is_limit = np.array([result.points] * 3), result.limit_steps.any(axis=1)
        if np.count_nonzero(is_limit):
            steps = np.multiply.outer([1, 2, 3], result.limit_steps)
            path = apply_step(result.points, steps, space)
        if len(pending):
            is_usable = result.converged & space.contains(result.points)
            points = np.where(is_usable[:, None], result.points, points)[pending]
            likelihood = partial(self._evaluate_objective, self.totals[pending])
            geometry, n = self.family.geometry, self.samples.n * self.design.row_count
            newton = maximize_posterior(
                likelihood, space, points, starts, h, geometry, n, self.design.to_beta
            )
            path[:, pending], is_limit[pending] = newton.barrier_path, newton.on_boundary
        path = path.dot(self.design.to_beta.T)
        return FitResult.from_points(path[-1], is_limit, barrier_path=path)

    def _is_final(self, result: ScoringResult, initial_points: Array, strength: float) -> Mask:
        """Return the samples that need no run of Newton's method after Fisher scoring."""
        response, space = self.response, self.family.gamma_space
        is_limit = result.limit_steps.any(axis=1)
        if self.samples.is_observed and not (strength or self.is_count_glm):
            return result.converged & is_limit  # Newton's method tests that a maximum is strict
        if not response.is_unbounded or space.domain is not sp.true:
            beyond = 1.001 * result.points - 0.001 * initial_points  # invalid for a root on a face
            return result.converged & (is_limit | space.contains(beyond))
        # Iterates that diverge have met no root of Firth's equation, and to follow them again with
        # Newton's method would take minutes of quadrature.
        has_no_root = np.isnan(result.points[:, 0]) & (strength > 0 and response.needs_quadrature)
        return result.converged | has_no_root

    def _choose_initial_points(self, starts: Array, strength: float) -> Array:
        """Return a point in gamma for each sample. A simulation's `starts` hold the truth."""
        design, response, base = self.design, self.response, self.response.base
        if self.is_count_glm:
            return np.zeros((len(self.totals), design.column_count)) + design.origin
        if response.link.function and response.guess_shared:
            linked = response.link.function(self.totals + response.is_count / 2)
            gamma = design.project(linked.sum(axis=1) / self.samples.n)
            residuals = (linked - design.offset - gamma.dot(design.basis)[:, None]).reshape(
                len(gamma), -1
            )
            divisor = residuals.shape[1] - strength * (design.column_count + 0.5)  # exact if linear
            spread = np.sqrt(np.vecdot(residuals, residuals) / max(divisor, 0.5))
            return np.concatenate([gamma, response.guess_shared(spread)[:, None]], axis=1)
        if len(starts):
            return np.tile(starts[0], (len(self.totals), 1))
        # Every row gets the distribution that fits all the data best.
        no_starts = np.empty((0, len(base.chart.coords)))
        pooled = parse_batch(base.family, self.samples.totals.ravel(), None, no_starts)
        predictor, *shared = choose_interior_starts(pooled, base.chart)[0]
        return np.append(design.project(predictor), shared)[None]

    def _run_scoring(self, problem: ScoringProblem, points: Array, starts: Array) -> ScoringResult:
        """Solve Firth's equation from `points`, and also from a user's `starts`."""
        result = (find_count_roots if self.is_count_glm else run_scoring)(problem, points)
        if len(starts) and problem.strength and not self.response.is_canonical:
            # No objective ranks these roots, so the first start selects one.
            result.update(np.arange(1), run_scoring(problem, starts[:1]))
        elif len(starts):
            improve_roots(problem, result, np.arange(1), starts[None])
        return result

    def _evaluate_objective(self, totals: Array, samples: Indices, gamma: Array) -> ObjectiveValues:
        design, m = self.design, 1 + self.design.shared_count
        values, *derivatives = self.response.compute_log_likelihood(
            design.compute_row_points(gamma), totals[samples], self.counts, np.s_[:]
        )
        hessians = np.stack(derivatives[m:], axis=-1).reshape(*values.shape, m, m)
        return ObjectiveValues(
            values.sum(axis=1),
            design.sum_covectors(derivatives[:m]),
            pull_back_matrices(design.jacobians, hessians),
        )

    def find_separated(self, fit: FitResult) -> Mask:
        """Return the samples whose MLE is a limit in which some predictor is infinite."""
        assert fit.barrier_path is not None
        first, _, last = self.design.compute_row_points_at(fit.barrier_path)[..., 0]
        is_moving = abs(last - first) > np.maximum(1, 0.01 * abs(last))
        return fit.on_boundary & is_moving.any(axis=1) & self.response.is_unbounded

    def describe_mle_failure(self, fit: FitResult, row: int) -> str:
        space, p = self.family.space, self.design.column_count
        if not fit.on_boundary[row] or fit.barrier_path is None:
            return (
                "the likelihood has no strict maximum inside the model, as when the rows are too "
                "few for the columns, or the responses are fitted exactly"
            )
        if self.find_separated(fit)[row]:
            return (
                "the MLE is infinite, because of separation: as the coefficients grow without "
                "bound, they fit some responses exactly, and the rest no worse. Firth() usually "
                "gives a finite estimate"
            )
        limit = extrapolate_limits(fit.barrier_path[:, [row]], self.family.gamma_space)[0]
        at_limit = p + np.flatnonzero(np.isin(abs(limit[p:]), [0, np.inf]))
        values = (
            f"{space.coords[j]} = " + f"{limit[j]:g}".replace("inf", "infinity") for j in at_limit
        )
        where = ", ".join(values) or space.describe(fit.points[row])
        note = self.response.base.family.limit_note
        return f"the MLE is on the boundary: the likelihood rises towards {where}{note}"
