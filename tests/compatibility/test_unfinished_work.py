"""What was killed before runs and studies shared one runner goes on to the result of its day.

unfinished.tar.gz holds the .resume folder that each of these commands left when it was killed, and
the JSON that it printed when it was not.
"""

import json
import tarfile
from pathlib import Path

import pytest
from program import assert_same_datasets, faultline, strict_json

HERE = Path(__file__).parent
COMMANDS = {
    "run": [],
    "sweep": ["--vary", "failure.n.repair=1h,never,2d"],
    "compare": ["--set-b", "recovery.restart=20min"],
    "tornado": ["--key", "recovery.restart"],
    "predict": ["--draws", 10],
    "optimize": ["--objective", "goodput", "--vary", "checkpoint.interval=59min,60min,61min"],
}


def words(name):
    return [name, HERE / "unfinished.toml", *COMMANDS[name], "-o", f"{name}.h5", "--json"]


def within(old, new):
    """A later release may add fields, and word its warnings and reasons otherwise."""
    if isinstance(old, dict):
        return all(key in ("warnings", "reason", "scenario") or within(value, new[key])
                   for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(within, old, new))
    return old == new


@pytest.fixture(autouse=True)
def stored():
    with tarfile.open(HERE / "unfinished.tar.gz") as archive:
        for member in archive:
            Path(member.name).parent.mkdir(exist_ok=True)
            Path(member.name).write_bytes(archive.extractfile(member).read())


@pytest.mark.parametrize("name", COMMANDS)
def test_killed_work_goes_on_to_the_numbers_of_its_day(name):
    old = json.loads(Path(f"{name}.json").read_text())
    resumed = faultline(*words(name), "--resume", ranks=2)
    assert "going on" in resumed.stderr and "cannot be used" not in resumed.stderr
    assert within(old, strict_json(resumed.stdout))
    assert within(old, strict_json(faultline(*words(name), "--force").stdout))


def test_a_sweep_without_tallies_is_extended_by_sampling_it_again():
    assert "sampled again" in faultline(*words("sweep"), "-n", 1000, "--resume").stderr
    faultline(*words("sweep"), "-n", 1000, "-o", "whole.h5")
    assert_same_datasets("whole.h5", "sweep.h5")
