"""Studies are sharded, extended and run to a precision, as runs are."""

import glob
import math
import os
import subprocess
from pathlib import Path

import pytest
from program import ROOT, assert_same_datasets, command, faultline, run_json, with_failing_io
from studies import (MTBF, OUTAGE, POISSON, WORK, ask, assert_near, poisson_cdf, poisson_goodput,
                     scenario)

from faultline import cli

PRIOR = '[prior]\n"failure.crash.mtbf" = { events = 400 }\n'
STUDIES = {
    "sweep": ["--point", "--vary", "recovery.restart=1h,never,2h,3h"],
    "compare": ["--point", "--set-b", "recovery.restart=30min"],
    "tornado": ["--point", "--key", "recovery.restart", "--factor", 1.5],
    "predict": ["--draws", 10],
}


def study(name, count, *more):
    return [name, scenario(POISSON + PRIOR), *STUDIES[name], "-n", count, "--threads", 1, *more]


def precision(measure, half_width):
    return ["--set", f'run.precision={{ measure = "{measure}", half_width = {half_width} }}']


@pytest.mark.parametrize("name, count, shards", [
    ("sweep", 1001, 3), ("compare", 2001, 5), ("tornado", 1001, 7), ("predict", 1005, 3),
    ("compare", 2, 5)])
def test_merged_shards_are_the_one_study(name, count, shards):
    whole = faultline(*study(name, count), "-o", "whole.h5")
    for number in range(1, shards + 1):
        ranks = 2 if number == 2 else None
        assert "one shard" in faultline(*study(name, count), "--shard", f"{number}/{shards}",
                                        ranks=ranks).stderr
    os.remove("s.toml")
    files = sorted(glob.glob(f"s.{name}.shard-*-of-{shards}.h5"), reverse=True)
    assert faultline("merge", *files, "-o", "merged.h5").stdout == whole.stdout
    assert_same_datasets("whole.h5", "merged.h5")


@pytest.mark.parametrize("words", [
    ["sweep", "llama3-405b-workload.toml", "--vary", "recovery.restart=5min,9min"],
    ["tornado", "minimal.toml", "--key", "spares", "--set",
     'today={ work_done = "2 d", elapsed = "60 h", failures = { gpu = 9 } }',
     "--set", 'prior={ "failure.gpu.mtbf" = { events = 9 } }'],
], ids=["workload", "today"])
def test_a_merge_knows_what_was_derived_and_learned(words):
    words = [words[0], ROOT / "inputs" / words[1], *words[2:], "-n", 20]
    faultline(*words, "-o", "whole.h5")
    for number in range(2):
        faultline(*words, "--shard", f"{number}/2", "-o", f"{number}.h5")
    faultline("merge", "0.h5", "1.h5", "-o", "merged.h5")
    assert_same_datasets("whole.h5", "merged.h5")


def test_merge_refuses_what_is_not_one_whole_study():
    def shard(which, name, *more, **options):
        return faultline(*study("sweep", 99), "--shard", which, "-o", f"{name}.h5", *more,
                         **options)

    for number in range(3):
        shard(f"{number}/3", number)
    shard("1/2", "half")
    shard("0/1", "whole")
    shard("2/3", "seed", "--seed", 2)
    shard("2/3", "longer", "-n", 100)
    shard("2/3", "grid", "--vary", "cluster.nodes=1,2")
    shard("2/3", "stopped", "--max-wall-time", "0s", status=75)
    faultline("run", "s.toml", "-n", 99, "--shard", "2/3", "-o", "run.h5")
    for names, message in [
        ("0 2", "gap: shard 1 is missing"), ("2", "gap: shards 0 to 1 are missing"),
        ("0 1 1 2", "1.h5: overlaps 1.h5 in shard 1"), ("0 half", "number of shards is 2 there"),
        ("0 1 seed", "run.seed is 2 there and 1 here"), ("0 1 longer", "run.trajectories is 100"),
        ("0 1 grid", "choice of what to vary"), ("0 1 stopped", "this shard stopped early"),
        ("run 0 1", "run.h5: is the result of a run"), ("whole", "not a shard"),
        ("0 1 none", "No such file"),
    ]:
        files = [f"{name}.h5" for name in names.split()]
        assert message in faultline("merge", *files, "-o", "all.h5", status=2).stderr
        assert not any(name.startswith("all") for name in os.listdir())

    assert "use its --shard" in shard("1/3", "2", "--resume", status=2).stderr
    assert "extend the merged" in shard("2/3", "2", "--resume", "-n", 200, status=2).stderr
    shard("2/3", "stopped", "--resume")
    assert cli.main(["0.h5"]) == 0 and "one shard" in Path("report.html").read_text()
    faultline("merge", "0.h5", "1.h5", "stopped.h5", "-o", "all.h5")
    assert_same_datasets("whole.h5", "all.h5")


@pytest.mark.parametrize("words, message", [
    ("optimize --objective goodput --vary recovery.restart=1h,2h --shard 0/2", "shard a sweep"),
    ("sweep --vary recovery.restart=1h,2h --shard 0/2", "drop --shard"),
    ("optimize --objective goodput --vary recovery.restart=1h,2h", "give -n"),
    ("tornado", "tornado does not keep interruptions"),
])
def test_what_cannot_be_sharded_or_run_to_a_precision_is_refused(words, message):
    name, *options = words.split()
    refused = faultline(name, scenario(POISSON), *options, *precision("interruptions", 1), status=2)
    assert message in refused.stderr and os.listdir() == ["s.toml"]


def test_an_extended_sweep_is_the_longer_sweep():
    faultline(*study("sweep", 3000), "-o", "whole.h5")
    short = ask(*study("sweep", 123), "-o", "r.h5")
    stopped = ask(*study("sweep", 10**9), "-o", "r.h5", "--resume", "--max-wall-time", "0s",
                  status=75)
    assert (stopped["trajectories"], stopped["points"]) == (123, short["points"])
    longer = faultline(*study("sweep", 3000), "-o", "r.h5", "--resume", ranks=3)
    assert f"sampling {4 * (3000 - 123):,} trajectories" in longer.stderr
    assert_same_datasets("whole.h5", "r.h5")
    assert "raise -n" in faultline(*study("sweep", 2999), "-o", "r.h5", "--resume", status=2).stderr


def killed_until_done(*words):
    """Kills each start a few writes later than the last, and counts those that resumed."""
    resumed, write = 0, 1
    while True:
        done = subprocess.run(command(*words, "--resume"), capture_output=True, text=True,
                              env=with_failing_io(KILL_AT_WRITE=write))
        assert done.returncode in (0, -9) and "cannot be used" not in done.stderr, done.stderr
        resumed += "going on" in done.stderr
        if done.returncode == 0:
            return resumed
        write += 1 + write // 2


@pytest.mark.parametrize("name", ["compare", "predict"])
def test_kills_change_neither_a_shard_nor_an_extension(name):
    often = ["--set", "run.snapshot_every=1ms"]
    faultline(*study(name, 3000), *often, "-o", "whole.h5", ranks=5)
    for number in (0, 2):
        faultline(*study(name, 3000), *often, "--shard", f"{number}/3", "-o", f"{number}.h5")
    assert killed_until_done(*study(name, 3000), *often, "--shard", "1/3", "-o", "1.h5") > 2
    faultline("merge", "0.h5", "1.h5", "2.h5", "-o", "r.h5")
    assert_same_datasets("whole.h5", "r.h5")
    faultline(*study(name, 5000), *often, "-o", "whole.h5", "--resume", ranks=3)
    killed_until_done(*study(name, 5000), *often, "-o", "r.h5")
    assert_same_datasets("whole.h5", "r.h5")


def test_an_extended_comparison_has_the_longer_ones_means_and_a_right_interval():
    whole = ask(*study("compare", 4000), "-o", "whole.h5")["measures"]["completion_time"]
    for count in (150, 2000):
        faultline(*study("compare", count), "-o", "r.h5", "--resume")
    found = ask(*study("compare", 4000), "-o", "r.h5", "--resume", ranks=2)
    found = found["measures"]["completion_time"]
    assert (found["a"], found["b"]) == (whole["a"], whole["b"])
    assert found["difference"]["mean"] == whole["difference"]["mean"]
    # The difference is half an outage for each fault. 400 batches give its error to 1 / sqrt(800).
    exact = OUTAGE / 2 * math.sqrt(WORK / MTBF / 4000)
    assert found["difference"]["stderr"] == pytest.approx(exact, rel=4 / math.sqrt(800))


def test_an_extended_prediction_uses_each_trajectory_once():
    """With inputs that are all but certain, its draws together are a run."""
    sure = ["--set", 'prior={ "failure.crash.mtbf" = { low = "9.9999999 h", high = "10 h" } }']
    words = ["predict", scenario(POISSON), *sure, "--draws", 10, "-o", "r.h5", "--resume"]
    faultline(*words, "-n", 300)
    found = ask(*words, "-n", 1000, ranks=2)["interruptions"]["mean"]
    assert found == pytest.approx(run_json("s.toml", *sure, "-n", 1000)["interruptions"]["mean"],
                                  rel=1e-9)


def test_a_sweep_stops_where_the_run_of_its_hardest_point_does():
    goal = precision("service_reliability", 0.02)
    words = ["sweep", scenario(POISSON), "--vary", "job.deadline=110.5h,120.5h", *goal]
    found = ask(*words, "-o", "whole.h5")
    alone = run_json("s.toml", "--set", "job.deadline=110.5h", *goal)
    assert found["trajectories"] == alone["trajectories"] > 1000 and found["warnings"] == []
    assert_near(found["points"][0]["service_reliability"], poisson_cdf(10, WORK / MTBF))
    assert "was not reached" in faultline(*words, "-o", "r.h5", "-n", 1500).stderr
    faultline(*words, "-o", "r.h5", "--resume", ranks=2)
    assert_same_datasets("whole.h5", "r.h5")


def test_a_comparison_goes_on_until_its_difference_is_precise():
    """A gamma lifetime has a stream of its own, so the difference is wider than either mean."""
    gamma = 'lifetime = { dist = "gamma", shape = 1.1, mean = "10 h" }'
    other = scenario(POISSON.replace('mtbf = "10 h"', gamma), "b.toml")
    goal = precision("goodput", 0.001)
    found = ask("compare", scenario(POISSON), other, *goal)
    low, high = found["measures"]["goodput"]["difference"]["ci95"]
    assert (high - low) / 2 <= 0.001
    assert found["trajectories"] > 1.4 * run_json("s.toml", *goal)["trajectories"]
    assert_near(found["measures"]["goodput"]["a"], poisson_goodput())


def test_a_prediction_reaches_its_precision_or_asks_for_more_draws():
    words = ["predict", scenario(POISSON + PRIOR), "--force"]
    found = ask(*words, "--draws", 200, *precision("goodput", 0.0012))
    low, high = found["goodput"]["ci95"]
    assert (high - low) / 2 <= 0.0012 and found["trajectories"] > 1000
    assert "raise --draws" in faultline(*words, "--draws", 10, *precision("goodput", 0.001)).stderr


def test_a_run_and_a_study_leave_each_others_snapshot_alone():
    Path("r.h5.resume").mkdir()
    Path("r.h5.resume/journal").write_text("hours of work")
    refused = faultline("run", scenario(POISSON), "-o", "r.h5", status=2)
    assert "holds an unfinished study" in refused.stderr
    os.rename("r.h5.resume/journal", "r.h5.resume/snapshot")
    assert "unfinished run" in faultline(*study("sweep", 9), "-o", "r.h5", status=2).stderr
    assert Path("r.h5.resume/snapshot").read_text() == "hours of work"
