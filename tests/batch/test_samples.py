"""Ranks write their own sample rows, and the result is the same whatever happens to one of them."""

import os
import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from program import BUILD, FAULTLINE, MPIEXEC, assert_same_datasets, faultline

# Enough rows for two ranks to share the copying, and each as cheap as can be.
COUNT = 2 * 65_536 + 77
SCENARIO = """
cluster.nodes = 1
job = { nodes = 1, work = "10 h" }
checkpoint.interval = "continuous"
recovery.restart = "1 h"
failure.crash = { unit = "job", mtbf = "10 h", idle_factor = 0 }
run.snapshot_every = "50 ms"
"""
RUN = ["run", "s.toml", "-n", str(COUNT), "--threads", "1", "--resume", "-o", "r.h5"]


@pytest.fixture(scope="module")
def made_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    (folder / "s.toml").write_text(SCENARIO)
    faultline(*RUN, "-n", COUNT - 9000, cwd=folder)
    shutil.copy(folder / "r.h5", folder / "whole.h5")
    faultline(*RUN, "-o", "whole.h5", cwd=folder)
    return folder


@pytest.fixture(autouse=True)
def nearly_done(made_once, in_scratch_folder):
    shutil.copytree(made_once, ".", dirs_exist_ok=True)


def on_two_ranks(*more, **trouble):
    """Only rank 1 has the trouble."""
    words = [FAULTLINE, *RUN, *more]
    settings = [f"{name}={value}" for name, value in trouble.items()]
    preload = f"LD_PRELOAD={BUILD / 'tests' / 'libfailing_io.so'}"
    return subprocess.run([MPIEXEC, "-n", "1", *words, ":", "-n", "1", "env", preload, *settings,
                           *words], capture_output=True, text=True, timeout=300)


def assert_whole():
    assert_same_datasets("whole.h5", "r.h5")
    assert sorted(os.listdir()) == ["r.h5", "s.toml", "whole.h5"]


def test_each_row_is_in_its_place():
    with h5py.File("whole.h5") as file:
        rows = {name: values[:] for name, values in file["samples"].items()}
    assert np.array_equal(rows["trajectory"], np.arange(COUNT)) and rows["completed"].all()
    assert np.allclose(rows["wall_time"], 10 + rows["interruptions"])
    assert rows["interruptions"].mean() == pytest.approx(1, abs=4 / COUNT**0.5)


@pytest.mark.parametrize("trouble", [{}, {"NO_SHARED_FOLDER": 1}, {"LOSE_FILE": 2}],
                         ids=["none", "no shared folder", "its share of the result is lost"])
def test_the_root_does_what_a_rank_cannot(trouble):
    done = on_two_ranks(**trouble)
    assert done.returncode == 0, done.stderr
    assert_whole()


@pytest.mark.parametrize("trouble, message", [
    ({"FAIL_WRITES_FROM": 1}, "No space left"), ({"LOSE_FILE": 1}, "quota exceeded"),
    ({"LOSE_FILE": 1, "LOSS_AT_SYNC": 1}, "quota exceeded")], ids=["full", "at close", "at sync"])
def test_rows_that_a_rank_loses_are_sampled_again(trouble, message):
    before = Path("r.h5").read_bytes()
    done = on_two_ranks(**trouble)
    assert done.returncode == 1 and "rank 1: cannot write" in done.stderr, done.stderr
    assert message in done.stderr and Path("r.h5").read_bytes() == before
    faultline(*RUN)
    assert_whole()


def test_a_rank_that_is_killed_at_any_write_damages_nothing(made_once):
    write = 1
    while on_two_ranks(KILL_AT_WRITE=write).returncode != 0:
        assert "warning" not in faultline(*RUN).stderr
        assert_whole()
        shutil.copy(made_once / "r.h5", "r.h5")
        write *= 3
    assert write > 14  # its share of the result alone takes a write for each dataset
    assert_whole()
