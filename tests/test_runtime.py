"""Threads, processes, Ctrl-C and the choice of an instruction set."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

import condep
from condep._core import runtime
from tables import T, simulated


def active_isa(name):
    program = "from condep._core import runtime; print(runtime.active_isa())"
    environment = os.environ | {"CONDEP_ISA": name}
    return subprocess.run(
        [sys.executable, "-c", program], env=environment, capture_output=True, text=True
    )


@pytest.mark.parametrize("name", runtime.supported_isas())
def test_the_environment_chooses_a_path(name):
    assert active_isa(name).stdout.strip() == name


def test_an_unknown_path_is_refused():
    assert "CONDEP_ISA" in active_isa("sse9").stderr


def pvalue(dataset, j):
    options = {"method": "permutation", "n_resamples": 20_000, "rng": j, "workers": 2}
    return condep.independence_test(dataset, [f"x{j % 5}", "x5"], given="z", **options).pvalue


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning")
@pytest.mark.parametrize(
    "start", ["threads", *sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods()))]
)
def test_threads_and_processes_share_a_dataset(start):
    data = simulated(6, 3, 4, 3000)
    expected = [pvalue(condep.Dataset(data), j) for j in range(12)]
    pool = (
        ThreadPoolExecutor(6) if start == "threads" else multiprocessing.get_context(start).Pool(2)
    )
    with pool:
        assert list(pool.map(partial(pvalue, condep.Dataset(data)), range(12))) == expected


@pytest.mark.parametrize("workers", [1, 4])
@pytest.mark.parametrize("shape", [(2, 2, 2, 500), (3, 6, 2, 50_000), (12, 3, 1, 200_000)])
def test_ctrl_c_stops_a_kernel_that_has_released_the_gil(shape, workers):
    dataset = condep.Dataset(simulated(*shape))
    condep.independence_test(dataset, given="z", method="chi2")
    sent = []

    def interrupt():
        sent.append(time.monotonic())
        signal.raise_signal(signal.SIGINT)

    threading.Timer(0.2, interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        condep.independence_test(
            dataset, given="z", method="permutation", n_resamples=10**10, workers=workers
        )
    assert time.monotonic() - sent[0] < 1
    assert condep.independence_test(T).pvalue == pytest.approx(17 / 35)
