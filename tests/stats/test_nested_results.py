"""Ratios and pooled values at deep paths, in a result that has no single job."""

import json

import h5py
import numpy as np
import pytest
import xarray
from faultline import Result, ResultError, tables
from program import BUILD, call, faultline

ODD = "llama 3.1/b"


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nested")
    call([BUILD / "tests" / "faultline-tests", "[nested-file]"], cwd=folder)
    return folder / "nested.h5"


def test_the_json_nests_and_only_pooled_values_are_counted(path):
    found = json.loads(faultline("summary", path, "--json").stdout)
    assert list(found["jobs"]) == ["small", ODD, "statistic"]
    small = found["jobs"]["small"]
    wait = small["by_size"]["8"]["queue_time"]
    low, high = wait["quantile_ci95"]["p95"]
    assert wait["p90"] < wait["p95"] < wait["p99"] and low < wait["p95"] < high
    assert small["queue_time"]["values"] == round(200 * small["submitted"]["mean"])
    assert "values" not in small["submitted"]
    assert found["cluster"]["time"]["idle"] == {"mean": 0.25, "stderr": 0, "ci95": [0.25, 0.25],
                                                "count": 200}
    assert found["jobs"]["statistic"] == {"goodput": None}


def test_the_printed_summary_needs_no_single_job(path):
    assert "200 trajectories" in faultline("summary", path).stdout


def test_netcdf_reads_every_group(path):
    groups = []
    with h5py.File(path) as file:
        file.visititems(
            lambda name, item: groups.append(name) if isinstance(item, h5py.Group) else None)
    assert "distributions/jobs/small/by_size/8/queue_time" in groups
    assert "phony" not in call(["ncdump", "-h", path]).stdout
    loaded = {name: xarray.load_dataset(path, group=name, engine="netcdf4") for name in groups}
    assert loaded["summary/cluster/time"].idle.sel(statistic="mean") == 0.25


def test_python_finds_a_measure_by_its_path(path):
    with Result(path) as result:
        jobs = result.json["jobs"]
        wait = jobs["small"]["by_size"]["8"]["queue_time"]
        assert result.summary.at["jobs.small.by_size.8.queue_time", "p95"] == wait["p95"]
        assert result.group("jobs.small").at["by_size.8.queue_time", "mean"] == wait["mean"]
        assert result.subgroups("jobs") == list(jobs)
        assert result.units("cluster.node_hours") == "node h"
        assert result.long_name(f"jobs.{ODD}.retries") == "retries of a job"

        retries = result.distribution(f"jobs.{ODD}.retries")
        occupied = retries["count"][retries["count"] > 0]
        assert list(np.floor(occupied.bin_high)) == [0, 1, 2, 3]
        assert occupied.sum() == jobs[ODD]["retries"]["values"]
        waits = result.distribution("jobs.small.by_size.8.queue_time")
        assert waits["quantile"].sel(level=0.95) == wait["p95"]
        for missing in (result.distribution, result.group):
            with pytest.raises(ResultError, match="has no"):
                missing("jobs.large")


def test_tables_need_no_single_job(path):
    with Result(path) as result:
        by_job = tables.by_subgroup(result, "jobs", "p95").set_index("name")
        assert list(by_job.index) == ["small", ODD, "statistic"]
        assert by_job.at["small", "queue_time"] == result.json["jobs"]["small"]["queue_time"]["p95"]
        assert by_job.at[ODD, "retries"] == 3
        assert len(tables.summary(result)) == 8
        for table in (tables.ledger, tables.modes, tables.mechanisms, tables.curves):
            assert table(result).empty
