"""The colours and the style of every figure."""

import matplotlib as mpl
import matplotlib.pyplot as plt

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
BLUE = "#0072B2"
VERMILLION = "#D55E00"
GREEN = "#009E73"
ORANGE = "#E69F00"
PURPLE = "#CC79A7"
SKY = "#56B4E9"
YELLOW = "#F0E442"
BLACK = "#000000"
GREY = "#6B7280"
COLOR_CYCLE = BLUE, VERMILLION, GREEN, ORANGE, PURPLE, SKY, BLACK


def use_style() -> None:
    """Give every later Matplotlib figure the book's style.

    Text stays legible on a phone for figures up to about 6.5 inches wide. The background is
    white in the light and the dark theme alike. Every chapter calls this first, as in
    :doc:`/book/01-question`.

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> from paperlib import plotting
    >>> with plt.rc_context():
    ...     plotting.use_style()
    ...     plt.rcParams["axes.prop_cycle"].by_key()["color"][0] == plotting.BLUE
    True
    """
    # Resolve the backend first: a notebook loads it lazily, which may reset rcParams.
    if "inline" in mpl.get_backend():
        from matplotlib_inline.backend_inline import set_matplotlib_formats

        set_matplotlib_formats("retina")
    mpl.rcParams.update(
        {
            "figure.figsize": (6.0, 3.8),
            "figure.dpi": 100,
            "figure.facecolor": "white",
            "figure.constrained_layout.use": True,
            "font.size": 11.5,
            "axes.titlesize": "medium",
            "axes.prop_cycle": plt.cycler(color=COLOR_CYCLE),
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.edgecolor": GREY,
            "axes.axisbelow": True,
            "grid.color": "#E5E7EB",
            "xtick.color": GREY,
            "ytick.color": GREY,
            "xtick.labelcolor": BLACK,
            "ytick.labelcolor": BLACK,
            "lines.linewidth": 2.0,
            "lines.markersize": 5.0,
            "legend.frameon": False,
            "legend.fontsize": 10.5,
            "image.cmap": "cividis",
        }
    )
