"""A modelled step time is uncertain, and forecasts include that uncertainty."""

import math
from pathlib import Path

import h5py
import numpy as np
import pytest
from program import ROOT, faultline, run_json, strict_json

COUNT = 4000
WITHOUT_FAULTS = """cluster.nodes = 8
[workload]
gpu = "H100"
tokens = 1e11
global_batch = 64
model = { layers = 24, hidden = 2048, heads = 16, sequence = 2048, vocabulary = 50000 }
parallel = { data = 64, zero = 1 }
"""
EXPERTS = "--set=workload.model={ experts = 8, active_experts = 2 }"
OWN = '--set=prior={ "workload.step_factor" = { low = 1.0, high = 4.0 } }'


@pytest.fixture(autouse=True)
def scenario_file():
    Path("w.toml").write_text(WITHOUT_FAULTS)


def workload(*options):
    return strict_json(faultline("check", "w.toml", "--json", *options).stdout)["workload"]


def sampled_steps(*options):
    """Without faults, a trajectory's time is its steps."""
    faultline("run", "w.toml", "-n", COUNT, "--force", *options)
    with h5py.File("w.h5") as file:
        return file["samples/wall_time"][()] * 3600 / workload(*options)["steps"]


@pytest.mark.parametrize("options", [
    [], [EXPERTS], ["--set=workload.step_factor=1.5"], [OWN],
    ['--set=prior={ "workload.storage.write_gb_s" = { low = 100.0, high = 400.0 } }']])
def test_the_forecast_has_the_range_that_check_shows(options):
    low, high = workload(*options)["step_range_seconds"]
    deviation = math.log(high / low) / (2 * 1.96)
    logs = np.log(sampled_steps(*options))
    assert deviation > 0.03
    assert logs.mean() == pytest.approx(math.log(low * high) / 2, abs=4 * deviation / COUNT**0.5)
    assert logs.std() == pytest.approx(deviation, rel=4 / (2 * COUNT)**0.5)


def test_the_range_follows_the_kind_of_run_unless_the_user_gives_one():
    def factors(*options):
        found = workload(*options)
        return [end / found["modelled_step_seconds"] for end in found["step_range_seconds"]]

    assert 1 < factors("--set=workload.gpu=A100")[1] < factors()[1] < factors(EXPERTS)[1]
    assert factors(OWN) == pytest.approx([1, 4])
    assert "published runs of dense models" in faultline("check", "w.toml").stdout
    assert "the modelled step time" in faultline("run", "w.toml", "-n", 10).stdout


@pytest.mark.parametrize("option", ["--point", "--set=workload.step_time=2s"])
def test_a_point_forecast_and_a_measured_step_are_exact(option):
    assert sampled_steps(option) == pytest.approx(workload(option)["step_seconds"])


def test_a_printed_scenario_can_be_given_its_measured_step():
    Path("again.toml").write_text(faultline("check", "w.toml").stdout)
    assert run_json("again.toml", "-n", 20)["completion_time"] == run_json(
        "w.toml", "-n", 20)["completion_time"]
    assert "the modelled step time" not in faultline("run", "again.toml", "-n", 20, "--force",
                                                     "--set=workload.step_time=2s").stdout


def test_studies_draw_the_step_time_too():
    gpt3 = ROOT / "inputs" / "gpt3-175b.toml"
    assert "Over 20 draws" in faultline("predict", gpt3, "-n", 400, "--draws", 20).stdout
    ranking = strict_json(faultline("tornado", gpt3, "-n", 20, "--json").stdout)["ranking"]
    assert any(each["parameter"].startswith("failure.") for each in ranking)
