"""Turn one estimator's mean losses into a row of a comparison, with its verdict and notes."""

from collections.abc import Hashable, Iterable, Iterator, Mapping

import numpy as np

from paperlib.comparisons.formatting import format_estimate
from paperlib.comparisons.table import MIN_REPORTED_SHARE, Verdict
from paperlib.estimation.base import Estimator
from paperlib.exceptions import PaperlibError
from paperlib.risks.outcomes import (
    CAP_ADVICE,
    LEG,
    LOSS,
    LOSS_REDUCTION,
    MLE_CAPPED,
    MLE_ERROR,
    MLE_LOSS,
    LossFunction,
)
from paperlib.risks.simulation.accumulator import MeanTerms

# A gain under this multiple of n times the risk is the rounding error of 0. In a simulation the
# tolerance of a solver, or of a Python function's own, gives a larger error.
ZERO_GAIN_RTOL, SOLVER_ZERO_GAIN_RTOL = 1e-10, 1e-5
MIN_DECISIVE_SHARE = 0.1  # of the gain, or of the samples, that is at the cap


@np.errstate(all="ignore")
def _add_risk(row: Verdict, result: MeanTerms, loss: LossFunction, is_baseline: bool) -> Verdict:
    """Return `row` with the risk, bias and capped share of the baseline or of the estimator."""
    means, errors = result.means.tolist(), result.errors.tolist()
    shift = 0 if is_baseline else LOSS - MLE_LOSS  # the baseline has the terms of the MLE
    row = row._replace(
        risk=means[MLE_LOSS + shift],
        risk_se=errors[MLE_LOSS + shift],
        capped_share=means[MLE_CAPPED + shift] if loss.cap < np.inf else 0.0,
        on_boundary=float(result.on_boundary),
        is_exact=result.is_exact,
    )
    if not loss.estimand:
        return row
    bias = means[MLE_ERROR + shift]
    is_zero = abs(bias) < 1e-9 * np.nan_to_num(row.risk, posinf=0) ** 0.5
    return row._replace(bias=0.0 if is_zero else bias, bias_se=errors[MLE_ERROR + shift])


def create_baseline_row(
    row: Verdict,
    results: Iterable[MeanTerms | PaperlibError],
    loss: LossFunction,
    baseline: Hashable | None,
) -> Verdict:
    """Return the baseline's row in the setting of `row`, from the first usable result."""
    row = Verdict("MLE" if baseline is None else baseline, row.at, row.n, verdict="baseline")
    rows = (_add_risk(row, x, loss, is_baseline=True) for x in results if isinstance(x, MeanTerms))
    return next(rows, row)


@np.errstate(all="ignore")
def complete_row(
    row: Verdict,
    result: MeanTerms | PaperlibError,
    loss: LossFunction,
    estimators: Mapping[Hashable, Estimator],
    baseline: Hashable | None,
) -> Verdict:
    """Return `row` with the numbers and the verdict of `result`, or with its error as a note."""
    if isinstance(result, PaperlibError):
        return row._replace(note="; ".join(filter(None, dict.fromkeys([str(result), row.note]))))
    row, baseline_row = (_add_risk(row, result, loss, is_baseline) for is_baseline in (False, True))
    scale, is_finite = float(row.n) ** 2, np.isfinite(baseline_row.risk + row.risk)
    reduction = result.means[LOSS_REDUCTION] if is_finite else baseline_row.risk - row.risk
    gain, gain_se = scale * reduction, scale * result.errors[LOSS_REDUCTION]
    verdict = "cannot tell" if not abs(gain) > 1.96 * gain_se else "better" if gain > 0 else "worse"
    unit = row.n * baseline_row.risk if is_finite else 0.0
    pair = (x for name, x in estimators.items() if name in (row.name, baseline))
    has_solver = not row.is_exact and any(x.needs_sample or x.relative_cost > 1 for x in pair)
    is_imprecise = has_solver and not abs(row.limit) > ZERO_GAIN_RTOL * unit
    if abs(gain) + gain_se <= (SOLVER_ZERO_GAIN_RTOL if is_imprecise else ZERO_GAIN_RTOL) * unit:
        gain, gain_se, verdict = np.float64(0), 0.0, "same"
    limit_unit = unit + scale * np.nan_to_num(result.means[LEG], posinf=0)
    row = row._replace(
        limit=0.0 if abs(row.limit) < ZERO_GAIN_RTOL * limit_unit else row.limit,
        gain=float(gain),
        gain_se=float(gain_se),
        verdict=verdict,
        saved=float(100 * gain / scale / baseline_row.risk) if is_finite else np.nan,
        saved_se=float(100 * result.ratio_se * (verdict != "same")) if is_finite else np.nan,
    )
    label = "the MLE" if baseline is None else str(baseline)
    notes = _generate_notes(row, baseline_row._replace(name=label), result.failure_share, loss)
    return row._replace(note="; ".join(filter(None, [row.note, *notes])))


def _generate_notes(
    row: Verdict, baseline: Verdict, failure_share: float, loss: LossFunction
) -> Iterator[str]:
    """Yield a sentence for each thing that decides the verdict and that the numbers do not show."""
    risks = {f"{baseline.name}'s risk": baseline.risk, "its risk": row.risk}
    if infinite := [name for name, risk in risks.items() if risk == np.inf]:
        state = "infinite or undefined" if loss.estimand else "infinite"
        yield (
            f"{' and '.join(infinite)} {'are' if len(infinite) > 1 else 'is'} {state}, so there is "
            f"no percentage: to rank the estimators, {CAP_ADVICE}"
        )
    # This is also the derivative of the gain with respect to log(cap).
    capped_gain = (
        row.n**2 * loss.cap * (baseline.capped_share - row.capped_share)
        if loss.cap < np.inf
        else 0.0
    )
    share = max(row.capped_share, baseline.capped_share)
    is_decisive = row.verdict != "same" and abs(capped_gain) > MIN_DECISIVE_SHARE * (
        abs(row.gain) + row.gain_se
    )
    if is_decisive or share >= MIN_REPORTED_SHARE:
        own, other = (
            f"{x:.1%}" if x >= MIN_REPORTED_SHARE else "under 0.1%"
            for x in (row.capped_share, baseline.capped_share)
        )
        yield f"its loss is capped in {own} of samples, and {baseline.name}'s in {other}"
    if is_decisive:
        yield (
            f"the cap decides the gain, since the capped losses contribute "
            f"{format_estimate(capped_gain)} to it"
            + ", which determines its sign"
            * bool((row.gain - capped_gain) * row.gain < 0)
        )
    elif share >= MIN_DECISIVE_SHARE:
        yield "the cap decides the risks"
    if failure_share > 1e-9:
        yield f"the risks omit samples with no estimate, of probability about {failure_share:.0e}"
    if row.verdict in ("better", "worse") and row.limit * row.gain < 0:
        yield "the limit and the gain at n disagree in sign, and the verdict is for this n"
