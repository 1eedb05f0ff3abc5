"""Run the chunks of a simulation on an executor, and report progress."""

import pickle
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from threading import Event, Thread
lazy from concurrent.futures import ProcessPoolExecutor

lazy from tqdm import tqdm

from paperlib.estimation.base import Estimator
from paperlib.exceptions import InvalidArgumentError

MAX_PENDING_CHUNKS = 128
PROGRESS_DELAY = 2.0  # seconds
REFRESH_INTERVAL = 0.5  # seconds


def require_usable_executor(executor: Executor | None, estimators: Sequence[Estimator]) -> None:
    """Raise unless the workers of `executor` can load the estimators."""
    if executor is not None and not isinstance(executor, Executor):
        raise InvalidArgumentError(
            "executor must be a concurrent.futures.Executor, such as a Dask client's "
            f"get_executor(), not {executor!r}"
        )
    if not isinstance(executor, ProcessPoolExecutor):
        return
    for estimator in estimators:
        try:
            # A task that fails to unpickle breaks the pool. A task that calls `loads` does not.
            executor.submit(pickle.loads, pickle.dumps(estimator)).result()
        except (pickle.PicklingError, AttributeError, ImportError, TypeError) as error:
            raise InvalidArgumentError(
                f"executor is a ProcessPoolExecutor, whose workers cannot import {estimator!r} "
                f"({error}): define it in a module, or use loky.get_reusable_executor() or a Dask "
                "client's get_executor(), which also send a lambda or a notebook's function"
            ) from None


def map_in_order[Job, Result](
    function: Callable[[Job], Result], jobs: Iterable[Job], executor: Executor | None
) -> Generator[Result]:
    """Yield function(job) for each job. Closing the generator cancels the pending jobs."""
    if executor is None:
        yield from map(function, jobs)
    else:
        # The `map` of Dask and of loky has no `buffersize`.
        yield from Executor.map(executor, function, jobs, buffersize=MAX_PENDING_CHUNKS)


@contextmanager
def show_progress(progress: bool | None, total: int) -> Iterator[Callable[[int], object]]:
    """Yield a function that adds to the count of finished replicates."""
    if not isinstance(progress, bool | None):
        raise InvalidArgumentError(f"progress must be True, False or None, not {progress!r}")
    # Without `disable`, tqdm obeys the environment variable TQDM_DISABLE.
    options = {"delay": PROGRESS_DELAY} if progress is None else {"disable": not progress}
    with tqdm(total=total, unit=" samples", miniters=0, smoothing=0, **options) as bar:
        finished = Event()

        def refresh_until_finished() -> None:
            while not finished.wait(REFRESH_INTERVAL):
                bar.update(0)

        # A thread keeps the elapsed time moving during one long chunk, compilation or exact sum.
        (thread := Thread(target=refresh_until_finished, daemon=True)).start()
        try:
            yield bar.update
        finally:
            finished.set()
            thread.join()
