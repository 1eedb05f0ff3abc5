import html
import re
import subprocess
import sys

import numpy as np
import pytest
from matplotlib.figure import Figure

from paperlib import plotting
from paperlib.plotting import Control


def draw_line(slope, intercept=0):
    figure = Figure(figsize=(1, 1))
    figure.subplots().plot([0, 1], [intercept, intercept + slope], scaley=False)
    return figure


def get_frames(slider):
    return re.search('data-frames="(.*?)"', slider.html)[1].split()


def test_importing_paperlib_does_not_import_matplotlib():
    code = "import sys, paperlib; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_simplex_is_equilateral():
    corners = np.stack(plotting.simplex_xy([[0, 0], [1, 0], [0, 1]]), axis=-1)
    sides = np.linalg.norm(corners - np.roll(corners, 1, axis=0), axis=-1)
    np.testing.assert_allclose(sides, 1)


def test_grid_fills_the_interior_of_the_frame():
    triangle = plotting.simplex_frame(Figure().subplots())
    points = np.stack(plotting.simplex_xy(plotting.simplex_grid(12)), axis=-1)
    assert len(np.unique(points, axis=0)) == 11 * 10 // 2
    assert triangle.get_path().contains_points(points).all()


def test_last_control_varies_fastest_and_start_is_shown():
    intercepts = Control("intercept", [0, 0.2, 0.4], start=0.2)
    both = plotting.slider(
        draw_line, alt="Lines.", slope=Control("slope", [0, 1], 1), intercept=intercepts
    )
    steep = plotting.slider(
        lambda intercept: draw_line(1, intercept), alt="Lines.", intercept=intercepts
    )
    assert len(set(get_frames(both))) == 6
    assert get_frames(both)[3:] == get_frames(steep)
    assert f'<img src="{get_frames(both)[4]}"' in both.html


def test_still_is_the_starting_frame():
    def get_still(values, start):
        return plotting.slider(
            draw_line, alt="A line.", slope=Control("$ a $", values, start)
        ).still

    assert get_still([0, 1], 1) == get_still([1, 0.5], 1) != get_still([0, 1], 0)


def test_labels_are_rounded_and_escaped():
    control = Control("a < b", np.arange(-0.3, 0.15, 0.1), start=0)
    markup = plotting.slider(draw_line, alt='A "line".', slope=control).html
    assert html.escape('A "line".') in markup
    assert "a &lt; b" in markup
    assert ">0</output>" in markup


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: plotting.simplex_xy([0.2, 0.3, 0.5]), "without p0"),
        (lambda: plotting.simplex_grid(2), "no interior point"),
        (lambda: Control("n", [1]), "at least two"),
        (lambda: Control("n", [1, 2], start=3), "not among"),
        (lambda: plotting.slider(draw_line, alt="A line."), "`controls` is empty"),
        (lambda: plotting.slider(draw_line, alt=" ", slope=Control("a", [0, 1])), "alt text"),
        (
            lambda: plotting.slider(draw_line, alt="A line.", slope=Control("a", range(151))),
            "at most",
        ),
        (
            lambda: plotting.slider(lambda a: None, alt="None.", a=Control("a", [0, 1])),
            "`draw` returned None",
        ),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
