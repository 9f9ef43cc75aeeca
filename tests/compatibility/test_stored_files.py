"""Files that an earlier release wrote open, resume and merge."""

import gzip
from pathlib import Path

import h5py
import numpy as np
import pytest
from program import (assert_same_datasets, attribute, faultline as program, strict_json,
                     without_p05_and_p95)

import faultline
from faultline import report

HERE = Path(__file__).parent
SCENARIO = HERE / "format-1.toml"
NEW = ["--set", "run.warmup=0h"]


@pytest.fixture(autouse=True)
def stored():
    for path in HERE.glob("*.h5.gz"):
        Path(path.stem).write_bytes(gzip.decompress(path.read_bytes()))


def summary_of(name):
    return strict_json(program("summary", f"{name}.h5", "--json").stdout)


def numbers(summary):
    return {name: value for name, value in summary.items() if name != "warnings"}


@pytest.mark.parametrize("name", ["format-1", "release-0.2", "release-0.3", "outdated-0.3-0",
                                  "no-pods-0.3", "few-racks-0.3-0"])
def test_a_stored_result_opens(name):
    assert "Service reliability" in program("summary", f"{name}.h5").stdout
    with faultline.open(f"{name}.h5") as result:
        assert "Stored " in report.html(result)
        assert result.json["goodput"] == summary_of(name)["goodput"]


@pytest.mark.parametrize("name", ["format-1", "release-0.3", "unrepaired-0.3"])
def test_a_stored_scenario_that_was_right_gives_the_same_numbers(name):
    old = numbers(summary_of(name))
    with faultline.open(f"{name}.h5") as result:
        Path("stored.toml").write_text(result.scenario)
    new = strict_json(program("run", "stored.toml", "--json").stdout)
    for account in old["time"].values():  # earlier releases let an interval start below 0
        account["ci95"][0] = max(account["ci95"][0], 0)
    assert without_p05_and_p95({name: new[name] for name in old}) == old
    assert "completed" in program("trace", f"{name}.h5", "--trajectory", 3).stdout


@pytest.mark.parametrize("name", ["release-0.3", "unrepaired-0.3", "no-pods-0.3"])
def test_a_stored_run_that_was_right_goes_on_as_if_it_were_new(name):
    program("run", HERE / f"{name}.toml", "-n", 90, "-o", "whole.h5")
    resumed = program("run", HERE / f"{name}.toml", "-n", 90, "--resume")
    assert "going on after 40" in resumed.stderr
    assert_same_datasets("whole.h5", f"{name}.h5")


def test_a_stored_run_with_prices_goes_on_though_its_samples_have_no_cost():
    words = ["run", HERE / "priced.toml", "-n", 90, "--json"]
    whole = strict_json(program(*words, "-o", "whole.h5").stdout)
    assert strict_json(program(*words, "--resume").stdout) == whole
    with h5py.File("whole.h5") as new, h5py.File("priced.h5") as resumed:
        assert np.array_equal(resumed["samples/wall_time"], new["samples/wall_time"])
        assert np.isnan(resumed["samples/cost"][:40]).all()
        assert np.array_equal(resumed["samples/cost"][40:], new["samples/cost"][40:])


@pytest.mark.parametrize("name, arguments, reason", [
    ("release-0.2", [HERE / "release-0.2.toml", "-n", 90], "counted a corrupt model as a success"),
    ("outdated-0.3-0", [HERE / "outdated-0.3.toml", "-n", 40, "--shard", "0/2"],
     "began with nothing in repair"),
])
def test_a_stored_run_that_was_wrong_is_kept_and_not_resumed(name, arguments, reason):
    before = Path(f"{name}.h5").read_bytes()
    assert reason in program("run", *arguments, "-o", f"{name}.h5", "--resume", status=2).stderr
    assert Path(f"{name}.h5").read_bytes() == before


def test_a_stored_run_is_replayed_only_if_its_trajectories_are_the_same():
    assert "corrupt model" in program("trace", "release-0.2.h5", "--trajectory", 3, status=2).stderr
    assert "completed" in program("trace", "outdated-0.3-0.h5", "--trajectory", 3).stdout


def test_outdated_shards_merge_with_one_another_and_with_no_others():
    merged = strict_json(program("merge", "outdated-0.3-0.h5", "outdated-0.3-1.h5", "-o", "all.h5",
                                 "--json").stdout)
    halves = [summary_of(f"outdated-0.3-{shard}")["goodput"]["mean"] for shard in (0, 1)]
    assert merged["goodput"]["mean"] == pytest.approx(sum(halves) / 2)
    assert "out of date" in merged["warnings"][-1]
    assert attribute("all.h5", "sampler_version") == 1

    program("run", HERE / "outdated-0.3.toml", "-n", 40, "--shard", "1/2", "-o", "new.h5", *NEW)
    for shards in (["outdated-0.3-0.h5", "new.h5"], ["new.h5", "outdated-0.3-0.h5"]):
        assert "sampler version 1" in program("merge", *shards, "-o", "mixed.h5", status=2).stderr


def test_a_shard_that_states_a_needless_warm_up_as_0_3_did_merges_in_either_order():
    run = ["run", HERE / "unrepaired-0.3.toml", "-n", 40]
    program(*run, "-o", "whole.h5")
    program(*run, "--shard", "0/2", "-o", "old.h5", *NEW)
    program(*run, "--shard", "1/2", "-o", "new.h5")
    for shards in (["old.h5", "new.h5"], ["new.h5", "old.h5"]):
        program("merge", *shards, "-o", "all.h5", "--force")
        assert_same_datasets("whole.h5", "all.h5")


def test_shards_of_a_workload_that_is_now_refused_merge_with_the_work_of_their_day():
    assert "need 2 racks" in program("check", HERE / "few-racks-0.3.toml", status=2).stderr
    shards = [f"few-racks-0.3-{shard}.h5" for shard in (0, 1)]
    merged = program("merge", *shards, "-o", "all.h5")
    assert "earlier step model" in merged.stderr and "allow for doubt" not in merged.stdout
    with faultline.open("all.h5") as whole, faultline.open(shards[0]) as part:
        productive = whole.json["time"]["productive"]["mean"]
        assert whole.setting("work") == part.setting("work") == pytest.approx(productive)
    assert "cannot be replayed" in program("trace", "all.h5", "--trajectory", 0, status=2).stderr


def test_a_stored_sweep_opens():
    assert summary_of("release-0.2-sweep")["kind"] == "sweep"
    with faultline.open("release-0.2-sweep.h5") as result:
        assert "checkpoint.interval" in report.html(result)


def test_a_stored_sweep_goes_on_only_if_every_point_was_right():
    sweep = ["sweep", HERE / "unrepaired-0.3.toml", "-n", 40, "--vary", "failure.n.repair=1h,2d",
             "-o", "unrepaired-0.3-sweep.h5", "--resume", "--json"]
    assert "began with nothing in repair" in program(*sweep, status=2).stderr
    old = summary_of("unrepaired-0.3-sweep")
    assert strict_json(program(*sweep, *NEW).stdout)["points"] == old["points"]


def test_a_stored_run_goes_on_and_merges_as_if_it_were_new():
    program("run", SCENARIO, *NEW, "-n", 120, "-o", "whole.h5")
    program("run", SCENARIO, *NEW, "-n", 120, "--shard", "0/2", "-o", "first.h5")
    program("merge", "first.h5", "format-1-shard.h5", "-o", "merged.h5")
    assert "going on after 60" in program("run", SCENARIO, *NEW, "-n", 120, "--resume").stderr
    assert_same_datasets("whole.h5", "format-1.h5")
    assert_same_datasets("whole.h5", "merged.h5")
