"""Execute the notebooks in parallel, and pass each result to MyST-NB as the page's source.

MyST-NB itself runs one notebook at a time. It also merges a cell's output streams in place, so the
notebook that it saves repeats them.
"""

import os
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging

from kernel_manager import ForkKernelManager

CORE_COUNT = os.process_cpu_count() or 1

logger = logging.getLogger(__name__)

# Each thread only waits for a kernel, which is a process of its own. The extra one keeps the
# cores busy while a kernel starts.
executor = ThreadPoolExecutor(CORE_COUNT + 1)
executions: dict[str, Future[str]] = {}


def move_tags_to_cell(cell: nbformat.NotebookNode) -> None:
    """Replace each output that clipped_curves.py published by a tag of `cell`."""
    for output in [output for output in cell.get("outputs", []) if output.get("data") == {}]:
        cell.outputs.remove(output)
        cell.metadata.tags = sorted({*cell.metadata.get("tags", []), output.metadata.tag})


def execute_notebook(path: Path, timeout: int) -> str:
    """Return the executed notebook as JSON. `timeout` is in seconds for each cell."""
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(
        notebook,
        kernel_manager_class=ForkKernelManager,
        timeout=timeout,
        force_raise_errors=True,
        coalesce_streams=True,
        record_timing=False,
        resources={"metadata": {"path": path.parent}},
    ).execute(transport_encryption="auto")
    for cell in notebook.cells:
        move_tags_to_cell(cell)
    return nbformat.writes(notebook)


def submit_notebooks(app: Sphinx, env: BuildEnvironment, docnames: list[str]) -> None:
    timeout = app.config.nb_execution_timeout
    for docname in sorted(docnames, key=lambda name: name not in app.config.slow_notebooks):
        if (path := Path(env.doc2path(docname))).suffix == ".ipynb":
            executions[docname] = executor.submit(execute_notebook, path, timeout)


def replace_source(app: Sphinx, docname: str, source: list[str]) -> None:
    if docname in executions:
        try:
            source[0] = executions.pop(docname).result()
        except CellExecutionError as error:
            logger.error(str(error), location=docname)
            app.statuscode = 1
            app.env.note_reread()


def enable_parallel_writing(app: Sphinx, env: BuildEnvironment) -> None:
    """Jupyter Book has no option for it, and Sphinx's own would apply to reading too."""
    app.parallel = CORE_COUNT


def cancel_pending(app: Sphinx, exception: Exception | None) -> None:
    for execution in executions.values():
        execution.cancel()


def setup(app: Sphinx) -> dict[str, bool]:
    app.add_config_value("slow_notebooks", [], "")
    app.connect("env-before-read-docs", submit_notebooks)
    app.connect("source-read", replace_source)
    app.connect("env-updated", enable_parallel_writing)
    app.connect("build-finished", cancel_pending)
    return {"parallel_read_safe": False}
