import functools
import os
import random
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from program import (HEADLINE, MINIMAL, assert_same_datasets, attribute, command, descendants,
                     faultline, in_background, send, wait_until, with_failing_io)

SNAPSHOT = Path("r.h5.resume/snapshot")


def resumed_after(errors):
    found = re.search(r"going on after ([\d,]+)", errors)
    return int(found[1].replace(",", "")) if found else 0


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    """Gives the result of an undisturbed run, which is sampled once for all tests."""
    @functools.cache
    def result_of(*arguments):
        folder = tmp_path_factory.mktemp("unbroken")
        faultline(*arguments, cwd=folder)
        return next(folder.glob("*.h5"))
    return result_of


@pytest.mark.parametrize("ranks, no_locks", [(None, 0), (2, 0), (None, 1)])
def test_kills_at_random_moments_lose_no_snapshot(unbroken, ranks, no_locks):
    arguments = ["run", HEADLINE, "-n", 50_000, "--set", "run.snapshot_every=30ms", "--resume"]
    environment = with_failing_io(NO_LOCKS=no_locks)
    arguments += ["--threads", 1]
    whole = unbroken(*arguments)
    span = attribute(whole, "wall_time") / 8
    moments = random.Random(1)
    starts = []
    while not Path("r.h5").exists():
        words = command(*arguments, "-o", "r.h5", ranks=ranks)
        with in_background(words, env=environment) as process:
            time.sleep(moments.uniform(0, span + 0.02 * len(starts)))
            send(signal.SIGKILL, [*descendants(process.pid), process.pid])
            errors = process.communicate()[1]
        assert "warning" not in errors and "error:" not in errors
        starts.append(resumed_after(errors))
    progress = [start for start in starts if start > 0]
    assert len(progress) > 2 and progress == sorted(progress)
    faultline(*arguments, "-o", "r.h5", env=environment)
    assert_same_datasets(whole, "r.h5")
    assert no_locks or os.listdir() == ["r.h5"]


EXTENSION = ["run", MINIMAL, "--set", "run.snapshot_every=1ms", "--threads", 1, "--resume"]


def extend_with(**trouble):
    """Extends a copy of earlier.h5, checks that nothing is lost, and returns how the try went."""
    arguments = [*EXTENSION, "-n", 3000, "-o", "r.h5"]
    shutil.copy("earlier.h5", "r.h5")
    done = subprocess.run(command(*arguments), text=True, capture_output=True,
                          env=with_failing_io(**trouble))
    if done.returncode != 0:
        untouched = Path("r.h5").read_bytes() == Path("earlier.h5").read_bytes()
        assert untouched or attribute("r.h5", "trajectories") == 3000
        assert "warning" not in faultline(*arguments, env=with_failing_io()).stderr
    assert_same_datasets("whole.h5", "r.h5")
    assert not Path("r.h5.resume").exists()
    return done


@pytest.fixture
def earlier_result(unbroken):
    shutil.copy(unbroken(*EXTENSION, "-n", 3000), "whole.h5")
    shutil.copy(unbroken(*EXTENSION, "-n", 1000), "earlier.h5")


@pytest.mark.parametrize("trouble", ["KILL_AT_WRITE", "FAIL_WRITES_FROM"])
def test_trouble_at_any_write_of_an_extension_damages_nothing(earlier_result, trouble):
    write = 1
    while (done := extend_with(**{trouble: write})).returncode != 0:
        if trouble == "FAIL_WRITES_FROM":
            assert done.returncode == 1 and done.stderr.count("No space left") == 1, done.stderr
        write += random.Random(write).randint(1, 3 + write // 2)
    assert write > 100


@pytest.mark.parametrize("at_sync", [0, 1], ids=["at close", "at sync"])
@pytest.mark.parametrize("file", [1, 2, 3], ids=["rows", "snapshot", "later snapshot"])
def test_a_lost_write_of_an_extension_damages_nothing(earlier_result, file, at_sync):
    done = extend_with(LOSE_FILE=file, LOSS_AT_SYNC=at_sync)
    assert done.returncode == 1 and "quota exceeded" in done.stderr, done.stderr


def killed_after_a_snapshot(*arguments):
    with in_background(command(*arguments)):
        wait_until(SNAPSHOT.exists)


KILLED = ["run", HEADLINE, "-o", "r.h5", "-n", 50_000, "--threads", 1,
          "--set", "run.snapshot_every=20ms"]


def test_a_lost_write_keeps_the_earlier_snapshot():
    arguments = [*KILLED, "--set", "run.samples=false"]
    killed_after_a_snapshot(*arguments)
    before = resumed_after(faultline(*arguments, status=1, env=with_failing_io(LOSE_FILE=1)).stderr)
    errors = faultline(*arguments, "--max-wall-time", "0s", status=75).stderr
    assert resumed_after(errors) >= before > 0 and "cannot be used" not in errors


def test_a_snapshot_is_given_up_only_with_force():
    killed_after_a_snapshot(*KILLED)
    assert "run.seed is 1 there" in faultline(*KILLED, "--seed", 2, status=2).stderr
    assert resumed_after(faultline(*KILLED, "--max-wall-time", "0s", status=75).stderr) > 0
    killed_after_a_snapshot(*KILLED, "--seed", 2, "--force")
    assert attribute("r.h5", "seed") == 1
    assert resumed_after(faultline(*KILLED, "--seed", 2, "--resume").stderr) > 0
    assert attribute("r.h5", "seed") == 2


@pytest.mark.parametrize("damaged", ["snapshot", "*.rows"])
def test_damaged_state_is_named_and_sampled_again(damaged):
    killed_after_a_snapshot(*KILLED)
    for file in SNAPSHOT.parent.glob(damaged):
        file.write_bytes(file.read_bytes()[:50])
    assert "cannot be used" in faultline(*KILLED, "--resume").stderr
    assert attribute("r.h5", "trajectories") == 50_000


def test_leave_to_replace_one_file_is_not_leave_to_replace_another():
    arguments = [*KILLED, "--set", "run.samples=false", "--resume"]
    faultline(*arguments, "-n", 10)
    killed_after_a_snapshot(*arguments)
    faultline("run", MINIMAL, "-n", 10, "-o", "other.h5")
    os.rename("other.h5", "r.h5")
    assert "cannot go on" in faultline(*arguments, status=2).stderr


@pytest.mark.parametrize("disturb, status", [
    (lambda: os.rename("r.h5", "moved.h5"), 0),
    (lambda: next(SNAPSHOT.parent.glob("*.rows")).unlink(), 0),
    (lambda: shutil.copy("other.h5", "r.h5"), 1),
], ids=["result moved", "rows removed", "result overwritten"])
def test_an_extension_never_takes_rows_from_another_file(unbroken, disturb, status):
    faultline(*KILLED, "-n", 100)
    faultline(*KILLED, "-n", 100, "--seed", 7, "-o", "other.h5")
    with in_background(command(*KILLED, "--resume")) as process:
        wait_until(SNAPSHOT.exists)
        disturb()
        errors = process.communicate(timeout=120)[1]
    assert process.returncode == status, errors
    if status == 0:
        assert_same_datasets(unbroken(*KILLED, "--seed", 1), "r.h5")


def test_a_second_run_on_one_output_is_turned_away():
    with in_background(command(*KILLED, "-n", 10**8)):
        wait_until(SNAPSHOT.exists)
        assert "another run is writing" in faultline(*KILLED, "--force", status=2).stderr


@pytest.mark.parametrize("flag", ["--force", "--resume"])
def test_without_locks_two_runs_on_one_output_leave_a_whole_result(unbroken, flag):
    options = {"env": with_failing_io(NO_LOCKS=1)}
    with in_background(command(*KILLED, flag, "--seed", 1), **options) as first:
        with in_background(command(*KILLED, flag, "--seed", 2), **options) as second:
            statuses = [first.wait(120), second.wait(120)]
    assert 0 in statuses and set(statuses) <= {0, 1, 2}
    assert_same_datasets(unbroken(*KILLED, "--seed", attribute("r.h5", "seed")), "r.h5")
