from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray
from program import (MINIMAL, assert_same_datasets, call, datasets, faultline, run_json,
                     unreadable_files)

ODD_NAME = 'a/b <é> "x"'
ODD_MODE = ["--set", "failure.'" + ODD_NAME + "'={ unit = 'job', mtbf = '9 d' }"]


def test_every_dataset_is_labelled_and_netcdf_tools_open_every_group():
    faultline("run", MINIMAL, "-n", 500, *ODD_MODE)
    groups = ["/"]

    def check(name, item):
        if isinstance(item, h5py.Group):
            groups.append(name)
        else:
            assert item.attrs["units"] and item.attrs["long_name"], name

    with h5py.File("minimal.h5") as file:
        assert (file.attrs["format"], file.attrs["format_version"]) == ("faultline", 1)
        file.visititems(check)
    dump = call(["ncdump", "minimal.h5"]).stdout
    assert "double goodput(trajectory)" in dump and "phony" not in dump
    for group in groups:
        xarray.load_dataset("minimal.h5", group=group, engine="netcdf4")
    summary = xarray.load_dataset("minimal.h5", group="summary")
    assert summary.failures.sel(mode=ODD_NAME, statistic="mean") > 2


def test_summary_distributions_and_curves_agree_with_the_samples():
    summary = run_json(MINIMAL, "-n", 50_000, "--set", "run.horizon=31d")

    def group(name):
        return xarray.load_dataset("minimal.h5", group=name)

    samples = group("samples")
    assert np.array_equal(samples.trajectory, np.arange(50_000))
    assert np.allclose(sum(samples[name] for name in summary["time"]), samples.wall_time)
    times = np.sort(samples.wall_time[samples.completed == 1].values)
    assert 0 < summary["censored"] == 50_000 - len(times)
    assert summary["completion_time"]["mean"] == pytest.approx(times.mean(), rel=1e-12)
    assert summary["completion_time"]["sd"] == pytest.approx(times.std(ddof=1), rel=1e-10)
    assert group("summary").goodput.sel(statistic="p10") == summary["goodput"]["p10"]

    table = group("distributions/completion_time")
    assert np.array_equal(table["count"].cumsum(), np.searchsorted(times, table.bin_high, "right"))
    exact = np.quantile(times, table.level[4:-4], method="inverted_cdf")
    assert np.abs(table["quantile"][4:-4] - exact).max() < 0.01 * times.std()

    curves = group("curves")
    served = np.searchsorted(times, curves.deadline, "right") / 50_000
    assert np.array_equal(curves.service_reliability, served)
    assert curves.service_reliability.sel(deadline=720) == summary["service_reliability"]["mean"]
    assert (curves.availability_low <= curves.availability).all()
    assert curves.reliability[0] == 1


def test_the_stored_scenario_gives_the_same_numbers_again():
    faultline("run", MINIMAL, "-n", 300, "--seed", 9, "--set", "job.work=27.123456789d", *ODD_MODE)
    with h5py.File("minimal.h5") as file:
        Path("again.toml").write_bytes(file["scenario"][()])
    faultline("run", "again.toml")
    assert_same_datasets("minimal.h5", "again.h5")


def test_samples_can_be_left_out():
    kept = run_json(MINIMAL, "-n", 300, "-o", "with.h5")
    assert run_json(MINIMAL, "-n", 300, "--set", "run.samples=false") == kept
    assert not any(name.startswith("samples") for name in datasets("minimal.h5"))


def test_a_file_that_is_not_a_whole_result_gets_a_clear_message():
    faultline("run", MINIMAL, "-n", 300)
    for path, message in unreadable_files("minimal.h5"):
        error = faultline("summary", path, status=2).stderr
        assert message in error and len(error.splitlines()) == 1
