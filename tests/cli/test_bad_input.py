import os
import resource
from pathlib import Path

import pytest
from program import FAULTLINE, MINIMAL, MPIEXEC, call, faultline, run_json


def test_problems_are_reported_together_and_once_and_every_rank_exits_2():
    Path("bad.toml").write_text(
        "[cluster]\nnodes = 4\n[job]\nnodes = 8\nwork = 48\ndedline = '5 d'\n")
    script = f"'{FAULTLINE}' run bad.toml -o no/such/r.h5 --threads 0; echo status $?"
    done = call([MPIEXEC, "-n", "3", "sh", "-c", script])
    assert done.stdout.split() == ["status", "2"] * 3
    expected = ["--threads", "bad.toml:4: job.nodes", "bad.toml:5: job.work",
                "bad.toml:6: job.dedline", "no/such/r.h5"]
    lines = done.stderr.splitlines()
    assert len(lines) == len(expected)
    assert all(line.startswith(f"error: {start}: ") for line, start in zip(lines, expected))
    assert os.listdir() == ["bad.toml"]


@pytest.mark.parametrize("arguments, message", [
    ([], "no command"),
    (["rnu"], "did you mean run?"),
    (["run"], "SCENARIO.toml is missing"),
    (["run", MINIMAL, "--thread", 2], "did you mean --threads?"),
    (["run", MINIMAL, "--set", "job.work=3", "d"], "needs quotes"),
    (["run", MINIMAL, "-n", "-5"], "-n: run.trajectories"),
    (["run", MINIMAL, "-n", "1e13"], "1,000,000,000,000"),
    (["run", MINIMAL, "--seed", "x"], "--seed: run.seed"),
    (["run", MINIMAL, "-o", "."], "not a regular file"),
    (["run", MINIMAL, "-o", "a.toml", "--force"], "named like a scenario"),
    (["check", "absent.toml"], "No such file"),
    (["check", MINIMAL, "--set", "failure.gpu.mtbf=1s", "--set", "checkpoint.interval=continuous",
      "--set", "recovery.restart=0s"], "minimal.toml:25: failure.gpu: a trajectory"),
])
def test_bad_usage(arguments, message):
    done = faultline(*arguments, status=2)
    assert message in done.stderr
    assert done.stdout == "" and os.listdir() == []


def test_an_existing_result_is_replaced_only_with_force():
    Path("minimal.h5").write_text("precious")
    assert "--force" in faultline("run", MINIMAL, "-n", 10, status=2).stderr
    assert Path("minimal.h5").read_text() == "precious"
    faultline("run", MINIMAL, "-n", 10, "--force")
    assert os.listdir() == ["minimal.h5"]
    faultline("summary", "minimal.h5")


@pytest.mark.parametrize("ranks", [None, 2])
@pytest.mark.parametrize("count", [1_000_000, 190_000], ids=["samples", "result"])
def test_a_failed_write_leaves_the_earlier_result(count, ranks):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000_000, 20_000_000))

    Path("minimal.h5").write_text("precious")
    done = faultline("run", MINIMAL, "-n", count, "--force", ranks=ranks, status=1,
                     preexec_fn=limit_file_size)
    assert done.stderr.count("File too large") == 1
    assert Path("minimal.h5").read_text() == "precious"


def test_the_stated_sizes_work():
    modes = "".join(f"failure.m{i} = {{ unit = 'gpu', fit = 1, repair = '1 h' }}\n"
                    for i in range(1000))
    Path("huge.toml").write_text(
        "cluster.nodes = 1_250_100\njob = { nodes = 1_250_000, work = '1 d' }\n"
        "checkpoint.interval = 'continuous'\n" + modes)
    summary = run_json("huge.toml", "-n", 50)
    assert len(summary["failures"]) == 1000
    assert abs(summary["interruptions"]["mean"] - 240) < 4 * (240 / 50)**0.5


def test_a_title_cannot_drive_the_terminal():
    title = r'title="a\u001b[2Jb"'
    for words in (["run", MINIMAL, "-n", 10], ["check", MINIMAL]):
        printed = faultline(*words, "--set", title).stdout
        assert "[2Jb" in printed and "\033" not in printed
