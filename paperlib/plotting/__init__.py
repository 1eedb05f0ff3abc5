"""The book's figures: one style, the 2-simplex as a triangle, and sliders that need no server."""

from paperlib.plotting.simplex import simplex_frame, simplex_grid, simplex_xy
from paperlib.plotting.sliders import Control, Slider, slider
from paperlib.plotting.style import (
    BLACK,
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PURPLE,
    SKY,
    VERMILLION,
    YELLOW,
    use_style,
)

__all__ = [
    "BLACK",
    "BLUE",
    "GREEN",
    "GREY",
    "ORANGE",
    "PURPLE",
    "SKY",
    "VERMILLION",
    "YELLOW",
    "Control",
    "Slider",
    "simplex_frame",
    "simplex_grid",
    "simplex_xy",
    "slider",
    "use_style",
]
