"""The figures of a comparison. Only this module imports Matplotlib, which is slow to load."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from paperlib.plotting.style import BLUE, COLOR_CYCLE, GREY, VERMILLION

MARKERS = "os^Dv"
MAX_MARKED_POINTS = 15


def plot_gains(
    ax: Axes | None, gains: Sequence[tuple[str, float, float, float]], title: str, xlabel: str
) -> Axes:
    """Draw each (label, gain, standard error, limit) on its own line."""
    ax = ax or plt.subplots(figsize=(6, 1.9 + 0.35 * len(gains)), layout="constrained")[1]
    positions = np.arange(len(gains))
    numbers = np.reshape([entry[1:] for entry in gains], (-1, 3))
    values, errors, limits = np.where(np.isfinite(numbers), numbers, np.nan).T
    ax.axvline(0, color=GREY, linewidth=1)
    ax.errorbar(
        values, positions, xerr=1.96 * errors, fmt="o", color=BLUE, label="at n, 95% interval"
    )
    ax.plot(limits, positions, "|", color=VERMILLION, markersize=15, mew=2, label="limit")
    labels = [k + f" (gain {gain})" * (not np.isfinite(gain)) for k, gain, _, _ in gains]
    ax.set_yticks(positions, labels, parse_math=False)
    ax.set(ylabel="estimator", ylim=(len(gains) - 0.5, -0.5))
    ax.set_xlabel(xlabel, parse_math=False)
    ax.set_title(title, fontsize="small", loc="right", parse_math=False)
    ax.figure.legend(loc="outside lower right", ncols=2, fontsize="small")
    return ax


def plot_risk_ratios(
    ax: Axes | None,
    curves: Mapping[str, Sequence[tuple[float, ...]]],
    title: str,
    xlabel: str,
    ylabel: str,
) -> Axes:
    """Draw a curve through the points (x, ratio, standard error, limit) for each label."""
    ax = ax or plt.subplots(figsize=(6, 4.2), layout="constrained")[1]
    ax.axhline(1, color=GREY, linewidth=1)
    handles: list[Artist] = []
    for (label, points), color, marker in zip(curves.items(), cycle(COLOR_CYCLE), cycle(MARKERS)):
        x, ratios, errors, limits = np.transpose(sorted(points))
        label += " (gaps: no finite ratio)" * bool(np.isnan(ratios).any())
        marked = marker * (len(x) <= MAX_MARKED_POINTS)
        handles += ax.plot(x, ratios, marker=marked, color=color, label=label)
        ax.fill_between(
            x, ratios - 1.96 * errors, ratios + 1.96 * errors, color=color, alpha=0.2, lw=0
        )
        # The limit diverges near a boundary, so it must not set the range, as `plot` would.
        ax.add_artist(Line2D(x, limits, color=color, ls="--", lw=1.2))
    x, _, errors, limits = np.vstack([np.empty((0, 4)), *curves.values()]).T
    ax.update_datalim(np.column_stack([x, x]), updatey=False)
    legend_keys = {
        Line2D([], [], color=GREY, ls="--", lw=1.2, label="limit"): np.isfinite(limits),
        Patch(color=GREY, alpha=0.2, lw=0, label="95% interval"): errors > 0,
    }
    handles += [handle for handle, is_drawn in legend_keys.items() if is_drawn.any()]
    low, high = ax.dataLim.intervalx
    if 0 < 5 * low <= high:
        ax.set_xscale("log")
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
        ax.xaxis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter())
    ax.set_xlabel(xlabel, parse_math=False)
    ax.set_ylabel(ylabel, parse_math=False)
    ax.set_title(title, fontsize="small", loc="left", parse_math=False)
    plt.setp(ax.legend(handles=handles, fontsize="small").get_texts(), parse_math=False)
    return ax
