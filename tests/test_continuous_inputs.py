"""What all the continuous measures share: kinds of input, refusals, plots and long runs."""

import signal
import threading
import time

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from matplotlib import pyplot

import condep
from condep._core import mic as kernels
from condep._core.montecarlo import Effort
from condep._data.variables import Numeric

X, Y, Z = np.random.default_rng(0).integers(40, size=(3, 60))

MEASURES = {
    "mic": lambda x, y, z, **options: condep.mic(x, y, **options),
    "distance": lambda x, y, z, **options: condep.distance_correlation(x, y, **options),
    "interaction": condep.interaction_mic,
    "residual": condep.residual_distance_correlation,
}

STORAGE = {
    "list": np.ndarray.tolist,
    "tuple": tuple,
    "int8": lambda v: v.astype(np.int8),
    "float16": lambda v: v.astype(np.float16),
    "big-endian": lambda v: v.astype(">f8"),
    "strided": lambda v: np.repeat(v[::-1].astype(float), 3)[::-3],
    "objects": lambda v: v.astype(object),
    "masked": np.ma.array,
    "wide integers": lambda v: v + 2**62,
    "offset": lambda v: v + 1e15,
    "tiny": lambda v: v * 2.0**-1000,
    "nullable": lambda v: pd.Series(v, dtype="Int64"),
    "polars": lambda v: pytest.importorskip("polars").Series(v),
    "pyarrow": pa.array,
}


@pytest.fixture(params=MEASURES)
def measure(request):
    return MEASURES[request.param]


@pytest.mark.parametrize("storage", STORAGE)
def test_storage_changes_nothing(measure, storage):
    expected = measure(X, Y, Z, n_resamples=19, rng=0)
    result = measure(*map(STORAGE[storage], (X, Y, Z)), n_resamples=19, rng=0)
    assert result.statistic == pytest.approx(expected.statistic, abs=1e-9)
    assert result.pvalue == expected.pvalue


@pytest.mark.parametrize("blank", [np.nan, None, pd.NA])
def test_incomplete_rows_are_dropped_and_reported(measure, blank):
    columns = [blank, 1, *X], [2, blank, *Y], [3, 4, *Z]
    result = measure(*columns, n_resamples=19, rng=0)
    expected = measure(X, Y, Z, n_resamples=19, rng=0)
    assert (result.statistic, result.pvalue) == (expected.statistic, expected.pvalue)
    assert (result.n, result.n_dropped) == (60, 2)
    assert "Dropped 2 of 62 rows" in str(result)
    with pytest.raises(ValueError, match="missing values in 1 of 62 rows"):
        measure(*columns, missing="raise")


@pytest.mark.parametrize(
    ("x", "error", "message"),
    [
        ([np.inf, *X[1:]], ValueError, "holds infinity"),
        (X[1:], ValueError, "unequal lengths"),
        ([np.nan] * 60, ValueError, "no complete rows"),
        ([10**400, *X[1:]], ValueError, "too large"),
        (X.astype(str), TypeError, "real numbers"),
        (X + 1j, TypeError, "real numbers"),
        (X.astype("datetime64[D]"), TypeError, "real numbers"),
        (None, TypeError, "one-dimensional"),
        (np.ones((60, 2, 2)), TypeError, "one-dimensional"),
    ],
)
def test_bad_columns_are_refused(measure, x, error, message):
    with pytest.raises(error, match=message):
        measure(x, Y, Z)


def test_no_rows_are_refused(measure):
    with pytest.raises(ValueError, match="no rows"):
        measure([], [], [])


@pytest.mark.parametrize("name", ["mic", "interaction", "residual"])
def test_plots_keep_labels_as_text(name):
    pyplot.switch_backend("agg")
    result = MEASURES[name](pd.Series(X, name=r"$\nonsense$"), Y, Z)
    figure = result.plot()
    figure.canvas.draw()
    panel = figure.axes[0]
    assert any(r"\$\nonsense\$" in axes.get_xlabel() for axes in figure.axes)
    assert len(panel.collections[0].get_offsets()) == 60
    if name != "residual":
        assert len(panel.lines) == len(result.grid.x) + len(result.grid.y)
    pyplot.close(figure)


def test_progress_goes_to_stderr(measure, capsys):
    measure(X, Y, Z, progress=True)
    captured = capsys.readouterr()
    assert "100%" in captured.err
    assert not captured.out


def test_a_kernel_reports_its_share_done():
    shares = []

    def report(share):
        shares.append(share)
        if len(shares) == 2:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        kernels.mic(X, Y, 0.6, 15, False, Effort(0, 10**7), report)
    assert 0 < shares[0] < shares[1] < 1


@pytest.mark.parametrize(
    ("name", "shape", "n_resamples"),
    [
        ("mic", (200_000,), 0),
        ("mic", (300,), 10**7),
        ("interaction", (100_000,), 0),
        ("distance", (1000,), 10**7),
        ("distance", (400_000, 2), 0),
        ("residual", (1000,), 10**7),
    ],
)
def test_ctrl_c_stops_a_long_run(name, shape, n_resamples):
    columns = np.random.default_rng(0).normal(size=(3, *shape))
    before = MEASURES[name](X, Y, Z).statistic
    timer = threading.Timer(0.3, signal.raise_signal, [signal.SIGINT])
    start = time.monotonic()
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            MEASURES[name](*columns, n_resamples=n_resamples, workers=2)
    finally:
        timer.cancel()
    assert time.monotonic() - start < 5  # Each would run for minutes.
    assert MEASURES[name](X, Y, Z).statistic == before


@pytest.mark.parametrize("name", [*MEASURES, "scan"])
def test_too_much_work_is_refused_before_any_sorting_or_fitting(name, monkeypatch):
    def too_late(*_):
        raise AssertionError

    monkeypatch.setattr(Numeric, "ranks", too_late)
    monkeypatch.setattr(Numeric, "shifted", too_late)
    x = np.arange(6e6)
    calls = MEASURES | {"scan": lambda x, y, z, **_: condep.mic_scan({"x": x, "y": y})}
    with pytest.raises(ValueError, match="limit"):
        calls[name](x, x, x, n_resamples=10**7)


@pytest.mark.parametrize("option", ["alpha", "c"])
def test_options_too_large_for_a_float_are_refused(option):
    with pytest.raises(ValueError, match=f"{option} must be"):
        condep.mic(X, Y, **{option: 10**400})
