import multiprocessing
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import loky
import numpy as np
import pytest
from dask.distributed import Client
from tqdm import tqdm

import paperlib as pl
from paperlib.risks.simulation import execution

POISSON = pl.families.poisson()


@pytest.fixture
def short_delay(monkeypatch):
    def create_bar(**options):
        return tqdm(**{"disable": False} | options)  # whatever TQDM_DISABLE is

    monkeypatch.setattr(execution, "tqdm", create_bar)
    monkeypatch.setattr(execution, "PROGRESS_DELAY", 0.2)
    monkeypatch.setattr(execution, "REFRESH_INTERVAL", 0.05)


def create_slow_estimator():
    delays = [0.6]

    def estimate_mean(sample):
        time.sleep(delays.pop() if delays else 0)
        return sample.mean()

    return estimate_mean


@pytest.mark.usefixtures("short_delay")
def test_progress_appears_by_elapsed_time_even_within_one_chunk(capsys):
    pl.compare(POISSON, {"slow": create_slow_estimator()}, 1, 10, replicates=60)
    output = capsys.readouterr().err
    assert (" 0/60" in output, "60/60" in output) == (True, True)


@pytest.mark.usefixtures("short_delay")
def test_progress_can_be_forced_on_or_off(capsys, monkeypatch):
    pl.simulate_risk(POISSON, create_slow_estimator(), 1, 10, replicates=40, progress=False)
    monkeypatch.setattr(execution, "PROGRESS_DELAY", 600)
    pl.simulate_risk(POISSON, None, 1, 10)
    assert not capsys.readouterr().err
    pl.simulate_risk(POISSON, None, 1, [10, 20], progress=True)
    assert "20000/20000" in capsys.readouterr().err


def test_the_environment_turns_the_default_off():
    code = (
        "from paperlib.risks.simulation import execution; execution.PROGRESS_DELAY = 0\n"
        "for progress, total in (None, 7), (True, 9):\n"
        "    with execution.show_progress(progress, total) as report: report(total)"
    )
    environment = os.environ | {"TQDM_DISABLE": "1"}
    output = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True
    ).stderr
    assert (b"7/7" in output, b"9/9" in output) == (False, True)


@pytest.mark.parametrize("source", ["worker", "caller"])
def test_an_interrupt_cancels_the_pending_chunks(source, monkeypatch):
    call_count, is_interrupted = 0, threading.Event()

    def interrupt(*_):
        is_interrupted.set()
        raise KeyboardInterrupt

    def estimate_mean(sample):
        nonlocal call_count
        call_count += 1
        if call_count == 10 and source == "worker":
            interrupt()
        time.sleep(0.001)
        return sample.mean()

    monkeypatch.setattr(
        "paperlib.risks.simulation.accumulator.LossAccumulator.add_chunk", interrupt
    )
    with pytest.raises(KeyboardInterrupt), ThreadPoolExecutor(1) as executor:
        pl.simulate_risk(POISSON, estimate_mean, 1, 10, executor=executor)
    assert is_interrupted.is_set()
    assert call_count <= 1000  # of 12,500


def test_a_process_pool_refuses_a_function_that_workers_cannot_import(monkeypatch):
    def estimate_in_notebook(sample):
        return sample.mean()

    estimate_in_notebook.__module__, estimate_in_notebook.__qualname__ = (
        "__main__",
        "estimate_in_notebook",
    )
    monkeypatch.setattr(
        sys.modules["__main__"], "estimate_in_notebook", estimate_in_notebook, False
    )
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        for function in estimate_in_notebook, lambda sample: sample.mean():
            with pytest.raises(ValueError, match=r"cannot import the function.*loky.*Dask"):
                pl.simulate_risk(POISSON, function, 1, 10, executor=executor)
        assert executor.submit(abs, -1).result() == 1


def test_loky_and_dask_take_a_lambda_and_change_no_number():
    call = POISSON, {"add-half": lambda sample: (sample.sum() + 0.5) / len(sample)}, 1, 10
    expected = pl.compare(*call, replicates=300)
    with loky.ProcessPoolExecutor(1) as executor:
        assert repr(pl.compare(*call, replicates=300, executor=executor)) == repr(expected)
    with Client(processes=False, dashboard_address=None) as client:
        table = pl.compare(*call, replicates=300, executor=client.get_executor())
        with pytest.raises(ValueError, match="get_executor"):
            pl.compare(*call, executor=client)
    assert np.array_equal(table["add-half"].gain, expected["add-half"].gain)
