import os
import signal
import struct
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from program import (HEADLINE, MINIMAL, MPIEXEC, assert_same_datasets, attribute, call, command,
                     datasets, faultline, in_background, ranks_under, run_json, send, strict_json,
                     wait_until)

OFTEN = ["--set", "run.snapshot_every=50ms"]
SNAPSHOT = Path("r.h5.resume/snapshot")


@pytest.mark.parametrize("number, ranks, target", [
    (signal.SIGTERM, None, 0), (signal.SIGINT, None, 0), (signal.SIGUSR1, None, 0),
    (signal.SIGTERM, 2, "launcher"), (signal.SIGINT, 2, "launcher"),
    (signal.SIGUSR1, 2, "launcher"), (signal.SIGUSR1, 1, "launcher"),
    (signal.SIGUSR1, 3, 2), (signal.SIGTERM, 3, 0),
])
def test_a_signal_stops_the_run_with_a_result_of_its_first_trajectories(number, ranks, target):
    arguments = ["run", HEADLINE, "-n", 10**8, "-o", "r.h5", *OFTEN]
    with in_background(command(*arguments, ranks=ranks)) as process:
        wait_until(SNAPSHOT.exists)
        send(number, [process.pid if target == "launcher" else ranks_under(process.pid)[target]])
        _, errors = process.communicate(timeout=60)
    is_open_mpi = "Open MPI" in call([MPIEXEC, "--version"]).stdout
    if is_open_mpi and target == "launcher" and number != signal.SIGUSR1:
        # Its launcher kills the ranks, so the run is saved from its last snapshot.
        errors = faultline(*arguments, "--resume", "--max-wall-time", "0s", status=75).stderr
        assert "going on after" in errors
    else:
        assert process.returncode == 75, errors
    assert "--resume" in errors and os.listdir() == ["r.h5"]
    stopped = strict_json(faultline("summary", "r.h5", "--json").stdout)
    assert stopped["complete"] is False and attribute("r.h5", "complete") == 0

    whole = run_json(HEADLINE, "-n", stopped["trajectories"], "-o", "short.h5")
    assert stopped["completion_time"] == whole["completion_time"]
    assert datasets("r.h5")["samples/goodput"] == datasets("short.h5")["samples/goodput"]


def test_a_trajectory_of_many_seconds_is_abandoned():
    Path("long.toml").write_text(
        "cluster.nodes = 1\njob.nodes = 1\nrun.horizon = '9e7 s'\nfailure.a = { unit = 'node', "
        "lifetime = { dist = 'gamma', shape = 2, mean = '1 s' } }")
    stopped = run_json("long.toml", "--max-wall-time", "0.2s", status=75)
    assert (stopped["trajectories"], stopped["goodput"]) == (0, None)
    assert "Stopped early" in faultline("summary", "long.h5").stdout


def test_resuming_with_any_ranks_and_threads_ends_as_an_unbroken_run():
    arguments = ["run", HEADLINE, "-n", 100_000, "--resume"]
    faultline(*arguments, "-o", "whole.h5")
    for ranks, threads in [(None, 1), (3, 1), (2, 2)]:
        faultline(*arguments, "-o", "r.h5", "--max-wall-time", "0.1s", "--threads", threads,
                  ranks=ranks, status=75)
    assert 0 < attribute("r.h5", "trajectories") < 100_000
    faultline(*arguments, "-o", "r.h5", ranks=2)
    assert_same_datasets("whole.h5", "r.h5")

    before = Path("r.h5").read_bytes()
    assert "Service reliability" in faultline(*arguments, "-o", "r.h5").stdout
    assert Path("r.h5").read_bytes() == before


@pytest.mark.parametrize("samples", ["true", "false"])
def test_a_finished_run_is_extended(samples):
    arguments = ["run", MINIMAL, "--set", f"run.samples={samples}"]
    faultline(*arguments, "-n", 50_000, "-o", "whole.h5")
    faultline(*arguments, "-n", 123, "-o", "r.h5", "--set", "title=an earlier title")
    assert "going on after 123" in faultline(*arguments, "-n", 50_000, "-o", "r.h5",
                                             "--resume").stderr
    assert_same_datasets("whole.h5", "r.h5")


@pytest.mark.parametrize("change, message", [
    (["--seed", 2], "run.seed is 1 there and 2 here"),
    (["--set", "failure.gpu.mtbf=7y"], 'failure.gpu.mtbf is "6 y" there and "7 y" here'),
    (["--set", "job.min_goodput=0.5"], "job.min_goodput is not set there"),
    (["-n", 99], "it has 100 trajectories already"),
    (["--shard", "1/2"], "--shard"),
])
def test_another_run_is_not_resumed(change, message):
    faultline("run", MINIMAL, "-n", 100, "-o", "r.h5")
    before = Path("r.h5").read_bytes()
    assert message in faultline("run", MINIMAL, "-o", "r.h5", "--resume", *change, status=2).stderr
    assert Path("r.h5").read_bytes() == before and os.listdir() == ["r.h5"]


def test_a_frozen_rank_holds_nothing_up_once_it_thaws():
    arguments = ["run", HEADLINE, "-n", 40_000, *OFTEN]
    with in_background(command(*arguments, "-o", "r.h5", ranks=3)) as process:
        wait_until(SNAPSHOT.exists)
        _, _, last = ranks_under(process.pid)
        send(signal.SIGSTOP, [last])
        time.sleep(1)
        assert process.poll() is None
        send(signal.SIGCONT, [last])
        assert process.wait(120) == 0
    faultline(*arguments, "-o", "whole.h5")
    assert_same_datasets("whole.h5", "r.h5")


def precision(measure, half_width):
    return ["--set", f"run.precision.measure={measure}",
            "--set", f"run.precision.half_width={half_width}"]


def test_a_run_stops_at_its_precision_whatever_the_ranks_and_stops():
    arguments = [MINIMAL, *precision("service_reliability", 0.005)]
    summary = run_json(*arguments, "-o", "whole.h5")
    low, high = summary["service_reliability"]["ci95"]
    assert summary["complete"] and 0.005 / 1.2**0.5 < (high - low) / 2 <= 0.005
    faultline("run", *arguments, "-o", "three.h5", ranks=3)
    assert "was not reached" in faultline("run", *arguments, "-o", "r.h5", "-n", 2345).stderr
    for _ in range(2):
        faultline("run", *arguments, "-o", "r.h5", "--resume")
    for other in ["three.h5", "r.h5"]:
        assert_same_datasets("whole.h5", other)

    low, high = run_json(MINIMAL, *precision("time.wait", "20min"))["time"]["wait"]["ci95"]
    assert 0.25 < (high - low) / 2 <= 1 / 3


@pytest.mark.parametrize("arguments, message", [
    (precision("godput", 0.1), 'did you mean "goodput"?'),
    (precision("completion_time", 0.1), "give a duration"),
    (precision("goodput", "1h"), "give a plain number"),
    (precision("goodput", 0), "0 is not allowed"),
    ([*precision("goodput", 0.1), "--shard", "0/2"], "drop --shard"),
    (["--shard", "3/2"], "write I/N"),
    (["--max-wall-time", "1:00:00"], "--max-wall-time"),
])
def test_bad_options(arguments, message):
    assert message in faultline("run", MINIMAL, *arguments, status=2).stderr


def test_samples_that_would_not_fit_get_a_warning():
    arguments = ["run", MINIMAL, "-n", "1e12", "--max-wall-time", "0s", "--force"]
    assert "will not fit" in faultline(*arguments, status=75).stderr
    assert "will not fit" not in faultline(*arguments, "--set", "run.samples=false",
                                           status=75).stderr


def test_32_ranks_on_few_cores_give_the_same_bits():
    faultline("run", MINIMAL, "-o", "many.h5", ranks=32)
    faultline("run", MINIMAL, "-o", "one.h5")
    assert_same_datasets("one.h5", "many.h5")
    with h5py.File("many.h5") as file:
        assert file.attrs["ranks"] == 32


def test_a_stored_tally_that_lacks_a_counter_is_not_resumed():
    faultline("run", MINIMAL, "-n", 5, "-o", "r.h5")
    with h5py.File("r.h5", "r+") as file:
        state = file["state/run"][()].tobytes()
        # The tally comes last: its length, its trajectories, and its counters after their number.
        at = next(at for at in range(len(state))
                  if state[at:at + 16] == struct.pack("<QQ", len(state) - at - 8, 5))
        size, _, counters = struct.unpack_from("<QQQ", state, at)
        end = at + 24 + 8 * counters
        cut = (state[:at] + struct.pack("<QQQ", size - 8, 5, counters - 1) + state[at + 24:end - 8]
               + state[end:])
        del file["state/run"]
        file["state/run"] = np.frombuffer(cut, np.uint8)
    refused = faultline("run", MINIMAL, "-n", 9, "-o", "r.h5", "--resume", status=2)
    assert "its tally is damaged" in refused.stderr
