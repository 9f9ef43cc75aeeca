"""What `check` expects of a run. bench/estimates.py compares time and memory with real runs."""

from pathlib import Path

import pytest
from program import MINIMAL, faultline, strict_json


def needs(*arguments):
    done = faultline("check", *arguments, "--json", "--pilot", "0.05s")
    return strict_json(done.stdout)["resources"]


@pytest.mark.parametrize("samples", ["true", "false"])
def test_the_estimate_of_the_result_fits_a_real_run(samples):
    """The rows take 10 MB, and the histograms, which a pilot can only guess, 4 MB."""
    arguments = [MINIMAL, "-n", 100_000, "--set", f"run.samples={samples}"]
    faultline("run", *arguments, "-o", "r.h5")
    assert needs(*arguments)["result_bytes"] == pytest.approx(Path("r.h5").stat().st_size, abs=2e6)


def test_the_needs_grow_with_the_run_but_its_memory_does_not():
    small, large = needs(MINIMAL, "-n", "1e7"), needs(MINIMAL, "-n", "1e12")
    assert large["core_hours"] > 1000 * small["core_hours"]
    assert large["rank_memory_bytes"] < 200e6
    # A trajectory's row has 13 doubles, and is on disk twice while the result is written.
    assert large["peak_disk_bytes"] == pytest.approx(2 * 104e12, rel=1e-3)


def test_a_trajectory_of_many_seconds_gives_a_lower_bound():
    Path("long.toml").write_text(
        "cluster.nodes = 1\njob.nodes = 1\nrun.horizon = '9e7 s'\nfailure.a = { unit = 'node', "
        "lifetime = { dist = 'gamma', shape = 2, mean = '1 s' } }")
    assert "core-hours         over " in faultline("check", "long.toml").stdout


def test_the_output_repeats_exactly_without_a_pilot():
    timed = faultline("check", MINIMAL).stdout
    plain = faultline("check", MINIMAL, "--pilot", "0s").stdout
    assert timed.startswith(plain) and "core-hours" in timed and "core-hours" not in plain
    assert "resources" not in strict_json(faultline("check", MINIMAL, "--json").stdout)
    assert "--pilot" in faultline("check", MINIMAL, "--pilot", "soon", status=2).stderr
