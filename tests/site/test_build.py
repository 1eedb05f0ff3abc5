"""The book's settings and extensions, tested on a book of one page."""

import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import nbformat
import pytest
import yaml
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from page_checks import FIND_UNMENTIONED_CLIPPING
from store_notebooks import METADATA

ROOT = Path(__file__).parents[2]
REPOSITORY_URL = "https://github.com/owner/project"


def build_book(directory, *cells, repository_url=""):
    for name in ("book/_ext", "book/_static", "paperlib"):
        shutil.copytree(ROOT / name, directory / name)
    for name in (
        "book/references.bib",
        "book/claims.yml",
        "pyproject.toml",
        "README.md",
        "LICENSE",
    ):
        shutil.copy(ROOT / name, directory / name)
    config = yaml.safe_load((ROOT / "_config.yml").read_text("utf-8"))
    config["repository"]["url"] = repository_url
    (directory / "_config.yml").write_text(yaml.safe_dump(config))
    (directory / "_toc.yml").write_text("format: jb-book\nroot: book/index\n")
    notebook = new_notebook(cells=[new_markdown_cell("# Title"), *cells], metadata=METADATA)
    nbformat.write(notebook, directory / "book/index.ipynb")
    command = [Path(sys.executable).with_name("jupyter-book"), "build", directory, "-W", "-n"]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize("repository_url", ["", REPOSITORY_URL])
def test_repository_url_enables_the_links(tmp_path, repository_url):
    result = build_book(tmp_path, new_code_cell("1 + 1"), repository_url=repository_url)
    assert result.returncode == 0, result.stderr
    page = (tmp_path / "_build/html/book/index.html").read_text("utf-8")
    binder = "https://mybinder.org/v2/gh/owner/project/main?urlpath=lab/tree/book/index.ipynb"
    assert (binder in page) == ("mybinder.org" in page) == bool(repository_url)
    assert (f"{REPOSITORY_URL}/blob/main/book/index.ipynb" in page) == bool(repository_url)


def test_download_has_each_flushed_line_once(tmp_path):
    result = build_book(tmp_path, new_code_cell("print(1, flush=True)\nprint(2, flush=True)"))
    assert result.returncode == 0, result.stderr
    cells = nbformat.read(tmp_path / "_build/html/downloads/index.ipynb", 4).cells
    assert [output.text for output in cells[-1].outputs] == ["1\n2\n"]


def test_curve_that_leaves_its_axes_unmentioned_is_detected(page, tmp_path):
    plot = "figure, ax = plt.subplots()\nax.plot([0, 1], [0, top])\nax.set_ylim(0, 1)\n"
    slider = "plotting.slider(draw, alt='A line.', top=plotting.Control('top', [1, 2]))"
    sources = {
        "Whole.": "draw(1);",
        "Clipped.": "draw(2);",
        "The line leaves the axes.": "draw(2);",
        "Clipped in one frame.": slider,
    }
    setup = "import matplotlib.pyplot as plt\nfrom paperlib import plotting\ndef draw(top):\n"
    cells = [
        new_code_cell(source, metadata={"mystnb": {"figure": {"caption": caption}}})
        for caption, source in sources.items()
    ]
    setup_cell = new_code_cell(setup + textwrap.indent(f"{plot}return figure", "    "))
    result = build_book(tmp_path, setup_cell, *cells)
    assert result.returncode == 0, result.stderr
    page.goto((tmp_path / "_build/html/book/index.html").as_uri())
    errors = page.evaluate(FIND_UNMENTIONED_CLIPPING)
    assert [re.search(r"Clipped.*?\.|$", error)[0] for error in errors] == [
        "Clipped.",
        "Clipped in one frame.",
    ]


def test_check_line_shows_the_computed_value(page, tmp_path):
    source = """
from paperlib import checks
checks.close(None, "close", 0.123, 0.125, rtol=0.02)
checks.limit(None, "limit", [1, 2, 4], [1.123, 0.623, 0.373], 0.125, rtol=0.02)
checks.refuted(None, "refuted", printed=0.125, actual=0.123)
"""
    result = build_book(tmp_path, new_code_cell(source))
    assert result.returncode == 0, result.stderr
    page.goto((tmp_path / "_build/html/book/index.html").as_uri())
    text = " ".join(page.locator(".check-line:visible").all_inner_texts())
    assert re.findall(r"computed ([\d.]+)", text) == ["0.123"] * 3
    assert re.findall(r"(?:expected|printed) ([\d.]+)", text) == ["0.125"] * 3


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (new_code_cell("assert 1 + 1 == 3"), "AssertionError"),
        (new_markdown_cell('(label)=\n## Heading\n\n[text](label "0.275")'), "does not follow"),
        (new_markdown_cell("[](claim:unlisted)"), "not in claims.yml"),
    ],
)
def test_error_fails_the_build(tmp_path, cell, message):
    result = build_book(tmp_path, cell)
    assert result.returncode != 0
    assert message in result.stderr
