"""A downloaded chapter, edited and rerun in JupyterLab."""

import json
import os
import re
import shutil
import subprocess
import sys
import time

import pytest
from page_checks import SITE

NOTEBOOK = "06-binomial-multinomial.ipynb"
PRIOR = "prior_a, prior_b, true_p"
STARTUP_TIMEOUT = 120  # seconds

SERVER_OPTIONS = [
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--port=0",
    "--expose-app-in-browser",
    # These three would contact other hosts.
    "--LabApp.news_url=",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]

IS_KERNEL_IDLE = """() =>
  window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === "idle" """

READ_CELLS = """() => jupyterapp.shell.currentWidget.model.toJSON().cells"""

RUN_CELL = """async ([index, source]) => {
  const notebook = jupyterapp.shell.currentWidget.content;
  notebook.deselectAll();
  notebook.activeCellIndex = index;
  notebook.activeCell.model.sharedModel.setSource(source);
  await jupyterapp.commands.execute("notebook:run-cell");
}"""


class Notebook:
    """The notebook that is open in `page`, after Run All."""

    def __init__(self, page):
        self.page = page
        page.wait_for_function(IS_KERNEL_IDLE)
        page.evaluate("() => jupyterapp.commands.execute('notebook:clear-all-cell-outputs')")
        page.evaluate("() => jupyterapp.commands.execute('notebook:run-all-cells')")
        cells = enumerate(page.evaluate(READ_CELLS))
        self.original_cells = {index: cell for index, cell in cells if cell["cell_type"] == "code"}
        for cell in self.original_cells.values():
            assert cell["execution_count"]
            assert not get_error(cell)

    def run_cell(self, index, source=None):
        """Run a cell with `source`, or else with its original source, and return it."""
        self.page.evaluate(RUN_CELL, [index, source or self.original_cells[index]["source"]])
        cell = self.page.evaluate(READ_CELLS)[index]
        assert cell["execution_count"] > self.original_cells[index]["execution_count"]
        return cell

    def edit_assignment(self, target, value):
        """Return the index of the cell that assigns `target`, and its source with `value`."""
        pattern = re.compile(rf"^{target} = .*", re.MULTILINE)
        ((index, source),) = [
            (index, pattern.sub(f"{target} = {value}", cell["source"]))
            for index, cell in self.original_cells.items()
            if pattern.search(cell["source"])
        ]
        return index, source


def get_text(cell):
    return "".join(output.get("text", "") for output in cell["outputs"])


def get_error(cell):
    return "".join(f"{o['ename']}: {o['evalue']}" for o in cell["outputs"] if "ename" in o)


def get_claim_marks(cell):
    return re.findall(r"^[✓✗] \S*", get_text(cell), re.MULTILINE)


def wait_for_server(server, runtime_directory):
    """Return the URL and the token that the server writes once it has a port."""
    deadline = time.monotonic() + STARTUP_TIMEOUT
    while not any(runtime_directory.glob("jpserver-*-open.html")):  # written after the JSON file
        assert server.poll() is None, f"JupyterLab exited with status {server.returncode}"
        assert time.monotonic() < deadline, f"JupyterLab did not start in {STARTUP_TIMEOUT=} s"
        time.sleep(0.1)
    info = json.loads(next(runtime_directory.glob("jpserver-*.json")).read_text("utf-8"))
    return info["url"], info["token"]


@pytest.fixture(scope="module")
def notebook(context, tmp_path_factory):
    directory = tmp_path_factory.mktemp("lab")
    shutil.copy(SITE / "downloads" / NOTEBOOK, directory)
    names = "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"
    environment = os.environ | {name: str(directory / name) for name in names}
    command = [sys.executable, "-m", "jupyterlab", *SERVER_OPTIONS]
    with subprocess.Popen(command, cwd=directory, env=environment) as server:
        try:
            url, token = wait_for_server(server, directory / "JUPYTER_RUNTIME_DIR")
            with context.new_page() as page:
                page.route(lambda other: not other.startswith(url), lambda route: route.abort())
                page.goto(f"{url}lab/tree/{NOTEBOOK}?token={token}")
                yield Notebook(page)
        finally:
            server.terminate()


@pytest.mark.parametrize("values", ["3, 2, 0.4", "2, 1, 0.02", "0.5, 0.5, 0.3", "1, 1, 0.5"])
def test_edited_values_are_checked_under_the_same_claims(notebook, values):
    start, source = notebook.edit_assignment(PRIOR, values)
    assert not get_error(notebook.run_cell(start, source))
    texts = []
    for index in [index for index in notebook.original_cells if index > start][:4]:
        cell = notebook.run_cell(index)
        assert not get_error(cell)
        assert get_claim_marks(cell) == get_claim_marks(notebook.original_cells[index])
        texts.append(get_text(cell))
    assert "✓ binomial-gap: a = {}, b = {}, p = {}:".format(*values.split(", ")) in texts[0]


@pytest.mark.parametrize(
    ("target", "value", "message"),
    [
        (PRIOR, "0, 1, 0.3", "prior_a = 0"),
        (PRIOR, "2, 1, 1.5", "1.5"),
        ("my_cells", "[0.2, 0.3, 0.49]", "sum to 0.99"),
        ("my_n", "-5", "-5"),
        ("my_a", "-0.5", "my_a = -0.5"),
    ],
)
def test_invalid_value_is_named(notebook, target, value, message):
    index, source = notebook.edit_assignment(target, value)
    error = get_error(notebook.run_cell(index, source))
    assert not get_error(notebook.run_cell(index))
    assert message in error
    assert not error.startswith("AssertionError")


def test_checks_keep_their_claims_in_reverse_order(notebook):
    for index, original in reversed(notebook.original_cells.items()):
        if expected := get_claim_marks(original):
            cell = notebook.run_cell(index)
            assert (get_error(cell), get_claim_marks(cell)) == ("", expected)
