"""What runs in a kernel's process. The fork server imports this module once, for all the kernels.

Importing the libraries takes longer than the cells of most notebooks do.
"""

import os

# Matplotlib and tqdm read these on import. Progress bars go to stderr, which fails the build.
os.environ.update(MPLBACKEND="module://matplotlib_inline.backend_inline", TQDM_DISABLE="1")

import gc
import multiprocessing
from pathlib import Path
from threading import Thread

import matplotlib.pyplot  # noqa: F401
import paperlib.plotting  # noqa: F401
import scipy.stats  # noqa: F401
from ipykernel.kernelapp import IPKernelApp
from matplotlib.figure import Figure

# Load the fonts and build the parser of formulas.
Figure().text(0, 0, r"$\gamma$").figure.draw_without_rendering()
gc.freeze()  # a collection would otherwise copy the pages that hold the libraries' objects


class QuietKernelApp(IPKernelApp):
    def log_connection_info(self) -> None:
        """Omit the instructions for connecting a console."""


def exit_with_parent() -> None:
    multiprocessing.parent_process().join()
    os._exit(1)


def run_kernel(arguments: list[str], directory: Path) -> None:
    os.chdir(directory)
    Thread(target=exit_with_parent, daemon=True).start()
    QuietKernelApp.launch_instance(["--ext=clipped_curves", *arguments])
