"""Files that an earlier release wrote open, resume and merge."""

import gzip
from pathlib import Path

import pytest
from program import assert_same_datasets, faultline as program, strict_json

import faultline
from faultline import report

HERE = Path(__file__).parent
SCENARIO = HERE / "format-1.toml"


@pytest.fixture(autouse=True)
def stored():
    for path in HERE.glob("*.h5.gz"):
        Path(path.stem).write_bytes(gzip.decompress(path.read_bytes()))


@pytest.mark.parametrize("name", ["format-1", "release-0.2", "release-0.3"])
def test_a_stored_result_opens_and_its_scenario_gives_the_same_numbers(name):
    old = strict_json(program("summary", f"{name}.h5", "--json").stdout)
    assert "Service reliability" in program("summary", f"{name}.h5").stdout
    with faultline.open(f"{name}.h5") as result:
        Path("stored.toml").write_text(result.scenario)
        assert "Stored " in report.html(result)
    new = strict_json(program("run", "stored.toml", "--json").stdout)
    assert {name: new[name] for name in old} == old
    assert "completed" in program("trace", f"{name}.h5", "--trajectory", 3).stdout


@pytest.mark.parametrize("name", ["release-0.2", "release-0.3"])
def test_a_stored_run_with_mechanisms_goes_on_as_if_it_were_new(name):
    program("run", HERE / f"{name}.toml", "-n", 90, "-o", "whole.h5")
    resumed = program("run", HERE / f"{name}.toml", "-n", 90, "--resume")
    assert "going on after 40" in resumed.stderr
    assert_same_datasets("whole.h5", f"{name}.h5")


def test_a_stored_sweep_opens_and_has_the_numbers_of_a_new_one():
    old = strict_json(program("summary", "release-0.2-sweep.h5", "--json").stdout)
    new = program("sweep", HERE / "release-0.2.toml", "-n", 40, "--json", "--vary",
                  "checkpoint.interval=1h,2h")
    assert strict_json(new.stdout) == old
    with faultline.open("release-0.2-sweep.h5") as result:
        assert "checkpoint.interval" in report.html(result)


def test_a_stored_run_goes_on_and_merges_as_if_it_were_new():
    program("run", SCENARIO, "-n", 120, "-o", "whole.h5")
    program("run", SCENARIO, "-n", 120, "--shard", "0/2", "-o", "first.h5")
    program("merge", "first.h5", "format-1-shard.h5", "-o", "merged.h5")
    assert "going on after 60" in program("run", SCENARIO, "-n", 120, "--resume").stderr
    assert_same_datasets("whole.h5", "format-1.h5")
    assert_same_datasets("whole.h5", "merged.h5")
