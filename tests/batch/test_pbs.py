"""pbs.sh, in the environment that the manual of PBS describes. Debian has no PBS to run it in."""

import os
import shutil
from pathlib import Path

import pytest
from program import FAULTLINE, MINIMAL, MPIEXEC, ROOT, attribute, call


def run_job(hosts, status=0, **variables):
    """A job starts in the home folder, and its node file has a line for each rank."""
    home = Path("home").resolve()
    home.mkdir(exist_ok=True)
    (home / "nodes").write_text("".join(f"{host}\n" for host in hosts.split()))
    # The hosts do not exist, so the real mpiexec must not see them.
    (home / "mpiexec").write_text(
        f"#!/bin/sh\nunset PBS_NODEFILE\nexec '{shutil.which(MPIEXEC)}' \"$@\"\n")
    (home / "mpiexec").chmod(0o755)
    call([ROOT / "jobscripts" / "pbs.sh"], status, cwd=home, env=os.environ | {
        "PATH": f"{home}:{FAULTLINE.parent}:{os.environ['PATH']}", "PBS_O_WORKDIR": os.getcwd(),
        "PBS_NODEFILE": str(home / "nodes"), "NCPUS": "2", "SCENARIO": str(MINIMAL), **variables})


def test_a_job_stops_in_time_and_goes_on():
    run_job("a", MAX_WALL_TIME="0s", status=75)
    run_job("a", OPTIONS="-n 1000")
    assert attribute("minimal.h5", "trajectories") == 1000


@pytest.mark.parametrize("hosts, threads", [("a b", 2), ("a a", 1), ("a a a", 1)])
def test_the_ranks_of_a_node_share_its_cores(hosts, threads):
    run_job(hosts, OPTIONS="-n 100")
    assert attribute("minimal.h5", "ranks") == len(hosts.split())
    assert attribute("minimal.h5", "threads") == threads


def test_a_job_takes_any_command_and_options_with_spaces():
    run_job("a", COMMAND="sweep", OPTIONS="-n 100 --vary 'job.work=3 d,4 d' -o '$(a) *.h5'")
    assert attribute("$(a) *.h5", "complete") == 1
    run_job("a", OPTIONS="-o 'unmatched", status=1)
