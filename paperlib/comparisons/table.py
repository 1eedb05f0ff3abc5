"""The result of `compare`: its rows, and the cells and notes that display them."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import batched
from textwrap import fill
from typing import NamedTuple

import numpy as np
import sympy as sp
lazy from matplotlib.axes import Axes

from paperlib.comparisons.formatting import (
    TextTable,
    format_distinct,
    format_estimate,
    format_percentage,
)
lazy from paperlib.comparisons.plots import plot_gains, plot_risk_ratios

LOSS_NAMES = {
    -1.0: "Kullback-Leibler, averaged under the estimate",
    0.0: "Hellinger",
    1.0: "Kullback-Leibler, averaged under the truth",
}
MIN_REPORTED_SHARE = 5e-4
MAX_COORDINATE_COLUMNS = 3
MAX_HEADING_COORDINATES = 6


class Verdict(NamedTuple):
    """One row of a :class:`Comparison`. A number that has no value is NaN.

    Attributes
    ----------
    name
        The estimator's key in `estimators`.
    at
        The true parameter.
    n
        The sample size; in a regression, the number of repeats of the design.
    limit
        The limit of `gain` as n grows, for an estimator that has a field.
    gain
        n² times the baseline's risk less the estimator's.
    gain_se
        The standard error of `gain`. Like every standard error here, it is 0 if `is_exact`.
    saved
        The percentage of the baseline's risk that the estimator saves; NaN if a risk is infinite.
    on_boundary
        The probability that the MLE lies on the boundary of the model.
    verdict
        "better" or "worse" if the 95% interval of `gain` excludes 0; else "same" or "cannot tell".
    note
        Why a number is missing or infinite, and anything else that decides the verdict.
    saved_se
        The standard error of `saved`, in percentage points.
    risk
        The estimator's mean loss: with an estimand, its mean squared error.
    risk_se
        The standard error of `risk`.
    bias
        The mean error in the estimand, if there is one. A cap c clips each error to ±√c.
    bias_se
        The standard error of `bias`.
    capped_share
        The probability that the estimator's loss is capped, from 0 to 1.
    is_exact
        Whether the numbers come from exact sums, and not from simulation.
    """

    name: Hashable
    at: tuple[float, ...]
    n: int
    limit: float = np.nan
    gain: float = np.nan
    gain_se: float = np.nan
    saved: float = np.nan
    on_boundary: float = np.nan
    verdict: str = "cannot tell"
    note: str = ""
    saved_se: float = np.nan
    risk: float = np.nan
    risk_se: float = np.nan
    bias: float = np.nan
    bias_se: float = np.nan
    capped_share: float = np.nan
    is_exact: bool = False


def _format_name(name: Hashable) -> str:
    return " ".join(str(name).split())


@dataclass(frozen=True, repr=False)
class Comparison(Mapping[Hashable, Verdict | list[Verdict]]):
    """A table of estimators against a baseline, and a mapping from their names to their rows.

    ``table[name]`` is a :class:`Verdict`, or for a batch a list with one for each setting.

    Attributes
    ----------
    rows
        A :class:`Verdict` for each setting and estimator, ready for ``pandas.DataFrame``.
    coords
        The names of the coordinates.
    alpha
        The index of the loss, or None if the loss is the squared error of `estimand`.
    cap
        The value at which every loss was capped, or None.
    estimand
        The expression whose squared error is the loss, or None.
    baseline
        The name of the estimator that the others are compared with, or None for the MLE.
    baseline_rows
        A :class:`Verdict` for each setting, with the baseline's own risk and bias.
    design_rows
        The number of rows in a regression's design, or None for any other model.
    """

    rows: tuple[Verdict, ...]
    coords: tuple[str, ...]
    alpha: float | None
    cap: float | None
    estimand: sp.Expr | None
    baseline: Hashable | None
    baseline_rows: tuple[Verdict, ...]
    design_rows: int | None

    def __getitem__(self, name: Hashable) -> Verdict | list[Verdict]:
        if not (rows := [row for row in self.rows if row.name == name]):
            raise KeyError(name)
        return rows[0] if len(rows) == 1 else rows

    def __iter__(self) -> Iterator[Hashable]:
        return iter(dict.fromkeys(row.name for row in self.rows))

    def __len__(self) -> int:
        return len(self.rows) // len(self.baseline_rows)

    def _is_compared(self, row: Verdict) -> bool:
        return self.baseline is None or row.name != self.baseline

    @property
    def _baseline_label(self) -> str:
        return "the MLE" if self.baseline is None else _format_name(self.baseline)

    @cached_property
    def _variables(self) -> list[tuple[str, dict[float, str]]]:
        """For each coordinate, and then for n: its name, and a label for each of its values."""
        columns = zip(*(row.at for row in self.baseline_rows), strict=True)
        sizes: dict[float, str] = {row.n: str(row.n) for row in self.baseline_rows}
        return [
            *zip(self.coords, map(format_distinct, columns), strict=True),
            ("repeats" if self.design_rows else "n", sizes),
        ]

    def _format_setting(self, row: Verdict, varying: bool) -> list[tuple[str, str]]:
        """Return (name, value) for the parts of a setting that vary among rows, or the others.

        The index of the point replaces too many varying coordinates.
        """
        pairs = zip(self._variables, (*row.at, row.n), strict=True)
        parts = [(name, labels[x]) for (name, labels), x in pairs if (len(labels) > 1) == varying]
        count = sum(len(labels) > 1 for _, labels in self._variables[:-1])
        if varying and count > MAX_COORDINATE_COLUMNS:
            points = list(dict.fromkeys(other.at for other in self.baseline_rows))
            parts[:count] = [("point", str(points.index(row.at)))]
        return parts

    def _format_label(self, row: Verdict, omitted: str | None = None) -> str:
        parts = (f"{k} = {x}" for k, x in self._format_setting(row, varying=True) if k != omitted)
        return ", ".join([_format_name(row.name), *parts])

    def _format_heading(self) -> list[str]:
        parts = list(map(" = ".join, self._format_setting(self.rows[0], varying=False)))
        if len(parts) > MAX_HEADING_COORDINATES + 1:
            parts[MAX_HEADING_COORDINATES - 2 : -1] = ["..."]
        if self.design_rows:
            has_one_size = len({row.n for row in self.rows}) == 1
            parts.insert(len(parts) - has_one_size, f"rows = {self.design_rows}")
        loss = (
            f"squared error of {self.estimand}"
            if self.alpha is None
            else f"{LOSS_NAMES.get(self.alpha, 'alpha-divergence')} (alpha = {self.alpha:g})"
        )
        return [
            f"Against {self._baseline_label}" + f", at {', '.join(parts)}" * bool(parts),
            f"Loss: {loss}" + (f", cap {self.cap:g}" if self.cap else ""),
        ]

    def _format_cells(self, row: Verdict) -> list[tuple[str, str]]:
        """Return (column, text) for each cell of a row."""
        gain = format_estimate(row.gain, row.gain_se)
        relative_cells = [
            ("limit gain", format_estimate(row.limit)),
            ("gain at n", gain + " exact" * bool(row.is_exact and np.isfinite(row.gain))),
            ("risk saved", format_percentage(row.saved, row.saved_se)),
        ]
        return [
            ("estimator", _format_name(row.name)),
            *self._format_setting(row, varying=True),
            *[("bias", format_estimate(row.bias, row.bias_se))] * (self.alpha is None),
            ("MSE" if self.alpha is None else "risk", format_estimate(row.risk, row.risk_se)),
            *((column, text * (row.verdict != "baseline")) for column, text in relative_cells),
            ("verdict", row.verdict),
        ]

    def _format_notes(self, rows: list[Verdict]) -> Iterator[str]:
        if shares := [row.on_boundary for row in rows if row.on_boundary >= MIN_REPORTED_SHARE]:
            bound = "up to " * (len(self.baseline_rows) > 1)
            yield f"The MLE is on the boundary in {bound}{max(shares):.1%} of samples."
        for note in dict.fromkeys(row.note for row in rows if row.note):
            matches = [row for row in rows if row.note == note]
            names = Counter(row.name for row in matches)
            is_in_every_setting = set(names.values()) == {len(self.baseline_rows)}
            labels = (
                map(_format_name, names)
                if is_in_every_setting
                else map(self._format_label, matches)
            )
            yield f"{'; '.join(labels)}: {note}."

    def _build_table(self) -> TextTable:
        groups = zip(self.baseline_rows, batched(self.rows, len(self), strict=True), strict=True)
        rows = [row for first, rest in groups for row in (first, *filter(self._is_compared, rest))]
        cells = list(map(self._format_cells, rows))
        header, body = [column for column, _ in cells[0]], [[x for _, x in row] for row in cells]
        return TextTable(self._format_heading(), header, body, list(self._format_notes(rows)))

    def __repr__(self) -> str:
        return self._build_table().render_text()

    def _repr_html_(self) -> str:
        return self._build_table().render_html()

    def to_markdown(self) -> str:
        """Return the heading, the table and its notes as Markdown, with names escaped.

        Returns
        -------
        str
            A pipe table, as GitHub, Pandoc and MyST read it.
        """
        return self._build_table().render_markdown()

    def to_latex(self) -> str:
        """Return the table as LaTeX, with the heading as its caption and names escaped.

        Returns
        -------
        str
            A ``table`` environment that needs no package.
        """
        return self._build_table().render_latex()

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the table, with 95% intervals and the limits.

        For a batch of `n` or of one coordinate, each curve is an estimator's risk over the
        baseline's, and the dashed curve is that ratio if the gain were its limit. If both vary,
        the one with more values is on the x-axis. Any other table shows the gain of each row.

        Parameters
        ----------
        ax
            Matplotlib axes to draw on; by default, those of a new figure.

        Returns
        -------
        matplotlib.axes.Axes
        """
        title = "\n".join(fill(line, 75) for line in self._format_heading())
        counts = [len(labels) for _, labels in self._variables]
        is_single_coordinate = sum(count > 1 for count in counts[:-1]) == 1
        index = int(np.argmax(counts)) if is_single_coordinate else len(self.coords)
        rows = filter(self._is_compared, self.rows)
        if counts[index] == 1:
            gains = [(self._format_label(row), row.gain, row.gain_se, row.limit) for row in rows]
            return plot_gains(ax, gains, title, f"gain over {self._baseline_label}")
        variable = self._variables[index][0]
        baseline_risks = {(row.at, row.n): row.risk for row in self.baseline_rows}
        curves: dict[str, list[tuple[float, ...]]] = {}
        for row in rows:
            risk = baseline_risks[row.at, row.n]
            limit = 1 - row.limit / row.n**2 / risk if 0 < risk < np.inf else np.nan
            curves.setdefault(self._format_label(row, omitted=variable), []).append(
                ((*row.at, row.n)[index], 1 - row.saved / 100, row.saved_se / 100, limit)
            )
        ylabel = f"{'MSE' if self.alpha is None else 'risk'} relative to {self._baseline_label}"
        return plot_risk_ratios(ax, curves, title, variable, ylabel)
