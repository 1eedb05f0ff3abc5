"""An IPython extension that reports a figure in which a curve crosses a vertical axis limit.

The build tags the cell ``clipped-curve``, and the site's tests require that the caption says so.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
from IPython.core.interactiveshell import InteractiveShell
from matplotlib.axes import Axes
from matplotlib.figure import Figure

TOLERANCE = 0.01  # as a fraction of the axes' height, which is about the width of a line


def has_clipped_curve(ax: Axes) -> bool:
    for line in ax.lines:
        if line.get_visible() and line.get_transform() is ax.transData:
            x, y = (ax.transData - ax.transAxes).transform(line.get_xydata()).T
            if np.any((abs(x - 0.5) <= 0.5) & (abs(y - 0.5) > 0.5 + TOLERANCE) & np.isfinite(y)):
                return True
    return False


def load_ipython_extension(shell: InteractiveShell) -> None:
    draw: Callable[..., None] = Figure.draw

    @wraps(draw)
    def draw_and_report(figure: Figure, renderer: Any) -> None:
        draw(figure, renderer)
        if any(map(has_clipped_curve, figure.axes)):
            shell.display_pub.publish({}, metadata={"tag": "clipped-curve"})

    Figure.draw = draw_and_report
