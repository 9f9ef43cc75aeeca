import json
from collections import defaultdict
from pathlib import Path

import h5py
import pytest
from program import HEADLINE, LARGE, faultline, strict_json


@pytest.mark.parametrize("scenario", [HEADLINE, LARGE])
def test_a_trace_is_the_row_of_the_run(scenario):
    faultline("run", scenario, "-n", 20, "--seed", 3, "-o", "r.h5")
    arguments = ["--trajectory", 17, "--json"]
    trace = strict_json(faultline("trace", scenario, "--seed", 3, *arguments).stdout)
    assert strict_json(faultline("trace", "r.h5", *arguments).stdout) == trace
    with h5py.File("r.h5") as file:
        row = {name: column[17] for name, column in file["samples"].items()}
    assert len(trace["time"]) == 8
    assert trace["time"] == {account: row[account] for account in trace["time"]}
    assert (trace["wall_time"], trace["goodput"]) == (row["wall_time"], row["goodput"])
    times = [event["time"] for event in trace["events"]]
    assert len(times) > row["interruptions"] > 0 and times == sorted(times)


def test_the_timeline_has_no_overlap_on_a_track():
    listed = faultline("trace", LARGE, "--trajectory", 0, "-o", "t.json").stdout
    assert all(word in listed for word in ["interrupts the job", "repaired", "completed"])
    tracks = defaultdict(list)
    for event in json.loads(Path("t.json").read_text())["traceEvents"]:
        if event["ph"] == "X":
            tracks[event["pid"], event["tid"]].append((event["ts"], event["ts"] + event["dur"]))
    assert len(tracks) > 100
    for slices in tracks.values():
        assert slices[0][0] >= 0
        assert all(earlier[1] <= later[0] for earlier, later in zip(slices, slices[1:]))
    assert "--force" in faultline("trace", LARGE, "--trajectory", 0, "-o", "t.json",
                                  status=2).stderr


def test_a_trajectory_must_be_named():
    assert "--trajectory I" in faultline("trace", LARGE, status=2).stderr
    assert "whole number" in faultline("trace", LARGE, "--trajectory=-1", status=2).stderr
