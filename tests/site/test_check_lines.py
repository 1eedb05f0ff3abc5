"""A check's line shows the computed value, and labels it as computed."""

import re

import pytest
from page_checks import BOOK, WAIT_FOR_LAYOUT, open_page

SUMMARY = re.compile(
    r"\[("
    r"(limit: )?(computed|simulated) .+, expected .+"
    r"|printed .+, computed .+"
    r"|remainder ∝ .+, (expected|not) .+"
    r"|.+ [<≤] .+"
    r"|identically|\d+ equal entries"  # the sides are equal, and too long to show
    r")\]"
)


def read_visible_summaries(page, name, selector="article"):
    open_page(page, f"book/{name}.html")
    page.evaluate(WAIT_FOR_LAYOUT)
    return page.locator(f"{selector} .check-line .check-evidence:visible").all_inner_texts()


@pytest.mark.parametrize("name", [path.stem for path in sorted(BOOK.glob("[0-9]*.ipynb"))])
def test_every_check_line_shows_its_values(page, name):
    summaries = read_visible_summaries(page, name)
    assert len(summaries) == page.locator(".check-line").count() > 0
    assert not [summary for summary in summaries if not SUMMARY.fullmatch(summary)]


@pytest.mark.parametrize(
    ("name", "section", "formula_value"),
    [
        ("12-small-samples", "exercise-2", 1 / 24),
        ("15-regression", "exercise-3", -6 * (3 * 6 - 4) / (8 * 4000 * 0.1)),
    ],
)
def test_approximate_check_shows_the_formula_only_as_expected(page, name, section, formula_value):
    summary, *_ = read_visible_summaries(page, name, f"section[id^='{section}']")
    computed, expected = re.search(r"computed (\S+), expected ([^];]+)", summary).groups()
    assert expected == f"{formula_value:g}"
    assert computed != expected
    assert float(computed) == pytest.approx(formula_value, rel=0.03)
