import glob
import os
from pathlib import Path

import pytest
from program import MINIMAL, assert_same_datasets, attribute, faultline


def shard(which, *more, **options):
    return faultline("run", MINIMAL, "-n", 1000, "--shard", which, *more, **options)


@pytest.mark.parametrize("count, numbers, samples", [
    (50_001, [0, 1, 2], "true"), (50_001, [1, 2, 3], "false"), (2, [0, 1, 2], "true")])
def test_merged_shards_are_the_one_run(count, numbers, samples):
    options = ["-n", count, "--set", f"run.samples={samples}"]
    whole = faultline("run", MINIMAL, *options, "--json").stdout
    for number in numbers:
        assert "one shard" in shard(f"{number}/3", *options, ranks=number or None).stderr
    files = sorted(glob.glob("minimal.shard-*-of-3.h5"), reverse=True)
    assert faultline("merge", *files, "-o", "merged.h5", "--json").stdout == whole
    assert_same_datasets("minimal.h5", "merged.h5")
    faultline("run", MINIMAL, *options, "-n", count + 5, "-o", "merged.h5", "--resume")
    assert attribute("merged.h5", "trajectories") == count + 5


def test_merge_refuses_what_is_not_one_whole_run():
    for number in range(3):
        shard(f"{number}/3", "-o", f"{number}.h5")
    shard("1/2", "-o", "half.h5")
    shard("2/3", "-o", "seed.h5", "--seed", 2)
    shard("2/3", "-o", "longer.h5", "-n", 1001)
    shard("2/3", "-o", "stopped.h5", "--max-wall-time", "0s", status=75)
    for names, message in [
        ("0 2", "gap: trajectories 333 to 665"), ("1 2", "gap: trajectories 0 to 332"),
        ("0 1", "gap: trajectories 666 to 999"), ("0 1 1 2", "1.h5: overlaps 1.h5"),
        ("0 1 half", "overlaps 1.h5 in trajectories 500 to 665"),
        ("0 1 seed", "run.seed is 2 there and 1 here"), ("0 1 longer", "run.trajectories is 1001"),
        ("0 1 stopped", "stopped.h5: this shard stopped early"), ("0 1 none", "No such file"),
    ]:
        files = [f"{name}.h5" for name in names.split()]
        assert message in faultline("merge", *files, "-o", "all.h5", status=2).stderr
        assert not any(name.startswith("all") for name in os.listdir())

    shard("2/3", "-o", "stopped.h5", "--resume")
    Path("old.h5").touch()
    assert "--force" in faultline("merge", "0.h5", "1.h5", "2.h5", "-o", "old.h5", status=2).stderr
    faultline("merge", "0.h5", "1.h5", "stopped.h5", "-o", "all.h5")
