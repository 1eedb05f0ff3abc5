"""A regression's tensors at points, as sums over its rows in orthonormal columns."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from paperlib._numerics.arrays import Array
from paperlib._numerics.parameter_space import ParameterSpace
from paperlib._numerics.precision.inversion import invert_information, invert_positive_definite
from paperlib.fitting.field_evaluation import create_field_evaluator
from paperlib.geometry.base import ContractionWeights
from paperlib.geometry.fields import Field, NaturalGradientField
from paperlib.geometry.numeric import Functional, ModelGeometry, NumericGeometry
from paperlib.regression.design import Design
from paperlib.regression.response_families import ResponseFamily, TensorCache
from paperlib.regression.scoring import ScoringProblem, compute_gradient_and_inverse

MAX_CHUNK_SIZE = 2**20  # floats


class RegressionGeometry(ModelGeometry):
    """It has numbers at any points, and no formulas."""

    def __init__(self, design: Design, response: ResponseFamily, space: ParameterSpace) -> None:
        self.design, self.response, self.space = design, response, space
        base = response.base.family.geometry
        self.zero_rtol, self.max_variance_inflation = base.zero_rtol, base.max_variance_inflation

    def evaluate_at(self, points: Array) -> RowSums:
        return RowSums(self, points)

    def evaluate_simplified(self, functional: Functional, points: Array) -> Array:
        """Terms that cancel in beta may not in gamma, so test whether rounding has an effect."""
        perturbed = (points * (1 + k * 3e-15) for k in (0, 1, -1))
        values = np.array([functional(self.evaluate_at(each)) for each in perturbed])
        return np.where(np.ptp(values, axis=0) < 1e-7 * (1 + abs(values[0])), values[0], np.nan)


@create_field_evaluator.register
def _create_field_evaluator(
    geometry: RegressionGeometry, h: Field, as_covector: bool = False
) -> Callable[[Array], Array]:
    functional, size = h.get_evaluator(as_covector), geometry.design.jacobians.size

    @np.errstate(all="ignore")
    def evaluate_field(points: Array) -> Array:
        chunks = np.array_split(points, 1 + len(points) * size // MAX_CHUNK_SIZE)
        return np.concatenate([functional(_UncheckedRowSums(geometry, x)) for x in chunks])

    @np.errstate(all="ignore")
    def interpolate_bias_correction(points: Array) -> Array:
        """That correction is the first step of Firth's scoring for a sample with no responses."""
        totals = np.empty((len(points), 0, design.row_count))
        problem = ScoringProblem(design, response, totals, design.trials, 1, 0, tensor_cache)
        terms = problem.compute_terms(points @ design.to_gamma.T)
        gradient = compute_gradient_and_inverse(problem, terms)[0]
        inverse = _invert_unless_singular(design.sum_matrices(terms.information), design)
        return np.matvec(inverse, gradient) @ design.to_beta.T

    design, response = geometry.design, geometry.response
    tensor_cache: TensorCache = {}
    is_bias = h == NaturalGradientField(weights=ContractionWeights(bias=1)) and not as_covector
    return interpolate_bias_correction if is_bias and response.needs_quadrature else evaluate_field


def _invert_unless_singular(metric: Array, design: Design) -> Array:
    """Return NaN where the information of the coefficients has vanished, as under separation."""
    inverse, p = invert_positive_definite(metric), design.column_count
    condition = np.einsum("mii,mjj->m", metric[:, :p, :p], inverse[:, :p, :p])
    return np.where(condition[:, None, None] < 1e13, inverse, np.nan)


def pull_back_matrices(jacobians: Array, matrices: Array) -> Array:
    """Return the sum of J M J' over the rows, for J (d, m, rows) and M (..., rows, m, m)."""
    weighted = np.einsum("ian,...abn->...ibn", jacobians, np.moveaxis(matrices, -3, -1).copy())
    return weighted.reshape(*weighted.shape[:-2], -1) @ jacobians.reshape(len(jacobians), -1).T


def _compute_inner_product(jacobians: Array, tensors: Array) -> float:
    """Sum each of two `tensors` (2, rows, m, m, m) over the rows, and contract the two sums.

    Each is symmetric in its first two indices, so entries i <= j <= k are enough, once for each
    position of the third index. That is a sixth of the work if m = 1.
    """
    d, m, _ = jacobians.shape
    rotations, total = ["abc", "bca", "cab"][: 1 if m == 1 else 3], 0.0
    for indices in rotations:
        last = np.einsum(f"sn{indices},kcn->ksabn", tensors, jacobians, order="C")
        for j, column in enumerate(jacobians):
            pairs = (jacobians[: j + 1, :, None] * column).reshape(j + 1, -1)
            entries = pairs @ last.reshape(2 * d, -1)[2 * j :].T
            terms = entries[:, ::2] * entries[:, 1::2]
            # An entry stands for 6 orders of its indices; for 3 if two are equal; for 1 if all are.
            total += 6 * terms.sum() - 3 * (terms[-1].sum() + terms[:, 0].sum()) + terms[-1, 0]
    return total / len(rotations)


class RowSums(NumericGeometry):
    """Time and memory are linear in the rows. Private attributes are in gamma, not beta."""

    def __init__(self, geometry: RegressionGeometry, points: Array) -> None:
        super().__init__(geometry.space, points)
        self.geometry, self.design = geometry, geometry.design
        self._row_points = self.design.compute_row_points_at(points)
        self._row_tensors: dict[tuple[str, int], Array] = {}

    def _get_row_tensor(self, name: str, order: int = 0) -> Array:
        if (name, order) not in self._row_tensors:
            values = self.geometry.response.evaluate_tensor(name, self._row_points, order)
            shape = [-1] + [1] * (values.ndim - self._row_points.ndim + 1)
            self._row_tensors[name, order] = values * np.reshape(self.design.trials, shape)
        return self._row_tensors[name, order]

    @cached_property
    def _metric(self) -> Array:
        metric = pull_back_matrices(self.design.jacobians, self._get_row_tensor("metric"))
        return self.require_finite(metric, "the Fisher information")

    @cached_property
    def _inverse(self) -> Array:
        limit = self.geometry.max_variance_inflation
        return invert_information(self._metric, self.points, self.coords, limit)

    @cached_property
    def _row_covariances(self) -> Array:
        """The inverse metric in each row's coordinates: for one predictor, its variance."""
        raised = np.tensordot(self._inverse, self.design.jacobians, 1)
        return np.einsum("...ian,ibn->...nab", raised, self.design.jacobians)

    @cached_property
    def metric(self) -> Array:
        return self.design.to_gamma.T @ self._metric @ self.design.to_gamma

    @cached_property
    def inverse_metric(self) -> Array:
        return self.design.to_beta @ self._inverse @ self.design.to_beta.T

    def _sum_third_order(self, name: str) -> Array:
        jacobians = np.tensordot(self.design.to_gamma.T, self.design.jacobians, 1)
        tensors = self._get_row_tensor(name)
        matrices = (np.einsum("...nabc,cn->...nab", tensors, last) for last in jacobians)
        return np.stack([pull_back_matrices(jacobians, x) for x in matrices], axis=-1)

    @cached_property
    def metric_derivative(self) -> Array:
        return self._sum_third_order("metric_derivative")

    @cached_property
    def skewness(self) -> Array:
        return self._sum_third_order("skewness")

    def raise_index(self, covector: Array) -> Array:
        return np.matvec(self._inverse, covector @ self.design.to_beta) @ self.design.to_beta.T

    def lower_index(self, vector: Array) -> Array:
        return np.matvec(self._metric, vector @ self.design.to_gamma.T) @ self.design.to_gamma

    def _combine_row_tensors(self, weights: ContractionWeights, order: int) -> Array:
        """Return each row's tensor [i, j, k] to contract over j and k, or its derivatives."""
        last, shape = "l" * order, self._row_points.shape
        terms = (
            weight
            * np.einsum(f"...{indices}{last}->...ijk{last}", self._get_row_tensor(name, order))
            for weight, name, indices in self.list_terms(weights)
        )
        return sum(terms, np.zeros(shape + shape[-1:] * (2 + order)))

    def compute_contraction(self, weights: ContractionWeights) -> Array:
        tensors = self._combine_row_tensors(weights, 0)
        covectors = np.einsum("...nabc,...nbc->a...n", tensors, self._row_covariances)
        return self.design.sum_covectors(list(covectors)) @ self.design.to_gamma

    def compute_contraction_trace(self, weights: ContractionWeights) -> Array | float:
        if not any(weights):
            return 0.0
        covariances, derivatives = self._row_covariances, self._combine_row_tensors(weights, 1)
        trace = np.einsum("...nabce,...nbc,...nae->...", derivatives, covariances, covariances)
        # The derivative of g^-1 gives a sum over pairs of rows, of cubed entries of the hat matrix.
        # In whitened coordinates that is the inner product of two arrays of d^3 numbers.
        tensors = np.moveaxis(self._combine_row_tensors(weights, 0), -3, -1)
        symmetric = (tensors + tensors.swapaxes(-3, -2)) / 2
        both = np.stack([symmetric, self._get_row_tensor("metric_derivative")], axis=-5)
        roots, products = np.linalg.cholesky(self._inverse), np.zeros(self.points.shape[:-1])
        for index in np.ndindex(products.shape):
            jacobians = np.tensordot(roots[index].T, self.design.jacobians, 1)
            products[index] = _compute_inner_product(jacobians, both[index])
        return trace - products


class _UncheckedRowSums(RowSums):
    """The same at estimates, with NaN in place of an error: at a limit, g has no inverse."""

    def require_finite(self, values: Array, name: str) -> Array:
        return values

    @cached_property
    def _inverse(self) -> Array:
        return _invert_unless_singular(self._metric, self.design)
