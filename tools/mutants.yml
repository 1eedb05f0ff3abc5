# The mutants that tools/mutation_test.py applies, one at a time.
# Each is  name: [snippet, replacement].  Ignoring whitespace, the snippet occurs exactly once in paperlib/.

# Geometry
a sign in div:
  - + sum_last_axis(h.evaluate(geometry) * trace)
  - '- sum_last_axis(h.evaluate(geometry) * trace)'
div without its volume term:
  - compute_connection_trace(f, 0)
  - 0 * compute_connection_trace(f, 0)
a missing factor of 1/2 in the volume gradient:
  - (volume - bias / 2) / 2
  - volume - bias / 4
wrong indices in the volume gradient:
  - '"metric_derivative", "jki")'
  - '"metric_derivative", "ijk")'
grad lowers where it should raise:
  - self.inverse_metric * covector[
  - self.metric * covector[
inner ignores its second field:
  - h if other is None else
  - h if True else
a sign in the Laplacian:
  - return div(model,
  - return -div(model,
the skewness vector left lowered:
  - field(model, SKEWNESS_VECTOR, at)
  - (g := model.get_geometry(at)).to_result(SKEWNESS_VECTOR.evaluate_covector(g))
transposed Christoffel indices:
  - '...ijl->...kij'
  - '...ijl->...ikj'
transposed indices in the Levi-Civita connection:
  - np.einsum("...ikj->...ijk", dg) - dg)
  - dg - np.einsum("...ikj->...ijk", dg))
the other alpha convention in the connection:
  - else levi_civita -
  - else levi_civita +
a missing factor of 1/2 in the connection's trace:
  - skewness=-alpha / 2
  - skewness=-alpha
is_gradient always true:
  - is_sum_zero(model, np.concatenate(
  - True or is_sum_zero(model, np.concatenate(
is_gradient omits the metric's derivative:
  - np.einsum("ikj,k->kij"
  - 0 * np.einsum("ikj,k->kij"

# Theorems
a gain 1% too large:
  - evaluate_field_functional(compute_gain,
  - 'evaluate_field_functional(lambda g: compute_gain(g) * 101 / 100,'
a missing factor of 1/2 in the gain:
  - (geometry, h, h) / 2
  - (geometry, h, h)
the other alpha convention in Theorem 2:
  - (1 + parse_loss_index(geometry
  - (1 - parse_loss_index(geometry
prior_gap ignores alpha:
  - pythagorean_gap(model, create_gradient_field(model, u), alpha,
  - pythagorean_gap(model, create_gradient_field(model, u), -1,
is_pythagorean always true:
  - is_sum_zero(model, as_tensor(terms), at)
  - 'True'
is_pythagorean tests u in place of exp(u):
  - trace), compute_inner_product(geometry, h, h)]
  - trace)]
a sign in skewness_alignment:
  - u), SKEWNESS_VECTOR, at)
  - -u), SKEWNESS_VECTOR, at)
improves_for_every_alpha ignores the skewness:
  - superharmonic & (skewness_alignment(model, u, at) >= -rounding)
  - superharmonic
improves_for_every_alpha ignores the Laplacian:
  - prior_gap(model, u, at=at) >= -rounding
  - 'True'
a sign in conjugate_field:
  - weight * (centre @
  - -weight * (centre @
conjugate_gap without the dimension:
  - '"m") * len(model.coords)'
  - '"m")'
a missing factor of 1/2 in conjugate_gap:
  - h, SKEWNESS_VECTOR) / 2
  - h, SKEWNESS_VECTOR)

# Contrast functions
primal and dual swapped:
  - return primal, dual, primal
  - return dual, primal, primal
primal and dual swapped in the tilde connection:
  - primal + dual / 2
  - dual + primal / 2
the tilde connection traced over the wrong indices:
  - contrast)[2])
  - contrast)[2], "jki")
tilde_laplacian ignores alpha:
  - tilde_div(model, create_gradient_field(model, u), alpha,
  - tilde_div(model, create_gradient_field(model, u), -1,

# Charts
a transposed Jacobian:
  - np.tensordot(formulas, matrix, axes=(0, 0))
  - np.tensordot(formulas, matrix, axes=(0, 1))
a transposed Jacobian in the inverse metric:
  - new_by_old.T
  - new_by_old
the skewness transformed to a chart without the Jacobian:
  - self._transform_tensor(self.base.skewness, self.jacobian)
  - self.rewrite(self.base.skewness)
a correction added in the family's chart, not the user's:
  - origin, change)
  - origin, step)

# Families
a sign in the skewness of exponential families:
  - mixture - exponential)
  - exponential - mixture)
a sign in the multinomial's skewness:
  - -(self.rest**-2)
  - self.rest**-2
the multinomial's metric without its last cell:
  - 1 / self.rest, rank=2
  - sp.S.Zero, rank=2
a sign in the multinomial's inverse metric:
  - np.outer(-self.mean, self.mean)
  - np.outer(self.mean, self.mean)
the normal's second moment without the mean:
  - '[mu, mu**2 + sigma**2]'
  - '[mu, sigma**2]'
a missing factor of 1/2 in the Cauchy's metric:
  - / (2 * scale**2)
  - / scale**2
the curved normal's metric without the mean's term:
  - 3 / theta**2
  - 2 / theta**2
the curved normal's skewness without its cross term:
  - 14 / theta**3
  - 8 / theta**3
a sign in the gamma's mean of log x:
  - sp.digamma(k) - sp.log(rate)
  - sp.digamma(k) + sp.log(rate)

# Losses
swapped arguments of the loss:
  - (truth), offset, alpha
  - (truth), offset, -alpha
the other alpha convention in the divergences:
  - return (1 - alpha) / 2, (1 + alpha) / 2
  - return (1 + alpha) / 2, (1 - alpha) / 2
the other alpha convention in a log-density's divergence:
  - _Pairs(log_density, float(alpha)
  - _Pairs(log_density, -float(alpha)
Renyi's divergence for the alpha-divergence:
  - -np.expm1(-a * b * jensen) / (a * b) if a * b else jensen
  - jensen
the normal's divergence scaled by the wrong variance:
  - a**0.5 * truth[..., 1], b**0.5 * estimate[..., 1]
  - b**0.5 * truth[..., 1], a**0.5 * estimate[..., 1]
a missing factor of 1/2 in the normal mean's divergence:
  - offset, offset) / 2
  - offset, offset)
swapped arguments of the exponential's divergence:
  - scale_jensen(log_ratio(estimate, truth, offset),
  - scale_jensen(-log_ratio(estimate, truth, offset),
swapped arguments of the Poisson's divergence:
  - JensenDivergence(ONE_CELL.compute,
  - 'JensenDivergence(lambda q, p, offset, alpha: ONE_CELL.compute(p, q, -offset, alpha),'
the multinomial's divergence without its last cell:
  - np.einsum("...i->...", losses)
  - np.einsum("...i->...", losses[..., min(1, self.cell_count - 1):])
swapped arguments of the gamma's divergence:
  - middle = a * estimate + b * truth
  - a, b = b, a; middle = a * estimate + b * truth
the Cauchy's divergence in its small-distance form:
  - np.log1p(half**2)
  - half**2
the Cauchy's alpha-divergence without its normalisation:
  - total) / (nodes * a * b)
  - total) / nodes

# Exact risks
swapped arguments of the leg:
  - (mle, estimate, -step,
  - (estimate, mle, step,
an exact gain scaled by n(n + 1):
  - np.square(n, dtype=float)
  - np.square(n, dtype=float) + n
the leg added to the gap:
  - np.nan) - self.leg
  - np.nan) + self.leg
n for n + m in the exact sums:
  - return self.get_weight(n) * self.get_centre(model), self.get_weight(n)
  - return self.m / n * self.get_centre(model), self.m / n
n degrees of freedom for the normal's variance:
  - create_log_gamma_variable((n - 1) / 2)
  - create_log_gamma_variable(n / 2)
one dimension too many in the radial integral:
  - (d - 2) * np.log(sine
  - (d - 1) * np.log(sine
a sign in Stirling's series:
  - / 2 + (1 / 12 - (1 / 360
  - / 2 - (1 / 12 - (1 / 360

# Estimators
n for n + m in ConjugateBayes:
  - (model), self.get_weight(batch.n)
  - (model), self.m / batch.n
ConjugateBayes averages the normal's variances alone:
  - ' + (1 - weight) * shift**2)'
  - )
a correction divided by n + 1:
  - '[has_start]) / batch.n'
  - '[has_start]) / (batch.n + 1)'
the posterior mode counts one observation too many:
  - (self.samples.n, mean)
  - (self.samples.n + 1, mean)
the posterior mode of a conjugate prior taken to first order:
  - affine_map[0] / (n + affine_map[1]), affine_map[1] / (n + affine_map[1])
  - affine_map[0] / n, affine_map[1] / n
the posterior mode counts the prior twice:
  - (1, _change_basis(prior, basis))
  - (2, _change_basis(prior, basis))
estimate ignores the estimator after a numerical fit:
  - points := estimator.
  - points := (parse_estimator(None) if isinstance(model.family, LogDensityFamily) else estimator).
estimate drops the wrong cell of the counts:
  - table[:, 1:] / table
  - table[:, :-1] / table
the normal's MLE divides by n - 1:
  - np.ldexp(np.sqrt(variance), power)
  - np.ldexp(np.sqrt(variance / (1 - 1 / values.shape[1])), power)

# Simulation
the gamma's sampler takes the rate for the scale:
  - mean * point[0] / point[1])
  - mean * point[0] * point[1])
the gamma's fit stops after one step:
  - 'for _ in range(15):'
  - 'for _ in range(1):'
the Cauchy's sampler omits the extreme angles:
  - np.tan(np.pi * (rng.random(shape) - 0.5))
  - np.tan(0.97 * np.pi * (rng.random(shape) - 0.5))
the curved normal's fit takes the wrong root:
  - (mean + np.sqrt(mean**2 + 4 * square))
  - (np.sqrt(mean**2 + 4 * square) - mean)
n degrees of freedom in the normal's sampler:
  - rng.gamma((n - 1) / 2, size=size)
  - rng.gamma(n / 2, size=size)
the multinomial's sampler drops the wrong cell:
  - size)[:, :-1] / n
  - size)[:, 1:] / n
a log-density's sampler flattens the masses:
  - DiscreteGuideTable(mass[cells],
  - DiscreteGuideTable(mass[cells]**0.9,
a biased control variate:
  - (z * z).sum(axis=1) - d]
  - (z * z).sum(axis=1) - 1.05 * d]
standard errors twice too large:
  - np.sqrt(variance + omitted**2)
  - 2 * np.sqrt(variance + omitted**2)

# Quadrature and the best correction
a moment differentiated without its density:
  - '[*terms, (*key, (index,))]'
  - terms
a sign in the derivative of the inverse information:
  - return -sp.Add(*(np.outer(
  - return sp.Add(*(np.outer(
best_correction ignores alpha:
  - alpha, contrast), fields
  - -1, contrast), fields
best_correction with a transposed Cholesky factor:
  - metric).mT
  - metric)
best_correction reports the mean gain for the worst:
  - (at=points).min()
  - (at=points).mean()

# Named corrections, Bayes rules and regression
a missing factor of 1/2 in the bias:
  - (bias / 2, "metric
  - (bias, "metric
Firth ignores its strength:
  - bias=self.strength
  - bias=1
a Bayes rule that omits Jeffreys' prior:
  - volume=-1,
  - volume=0,
a regression's gain without the sum over pairs of rows:
  - return trace - products
  - return trace
a missing factor of 1/2 in Firth's logistic score:
  - q -= _HALF
  - q = 2 * q - 1
