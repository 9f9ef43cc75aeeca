"""Submits 250 random jobs to a private Slurm of 32 nodes, and saves what sacct then shows.

    FAULTLINE_BUILD=build python3 tests/validation/record_slurm.py backfill FILE

It takes ten minutes, so the records are stored beside it, and slurm_replay_test.cpp replays them.
Slurm keeps whole seconds and limits in whole minutes, so shorter jobs would show mostly rounding.
"""

import random
import sys
import time
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "support"))
from private_slurm import PrivateSlurm  # noqa: E402

NODES, JOBS, MEAN_GAP = 32, 250, 2.1  # which offers about all that the nodes can carry
SIZES, WEIGHTS = [1, 2, 3, 4, 8, 12, 20], [35, 20, 10, 15, 10, 6, 4]
FIELDS = "JobID,Submit,Start,End,Elapsed,Timelimit,NNodes,State"


def record(scheduler):
    """`scheduler` is Slurm's own name of one: builtin, which is FIFO, or backfill."""
    dice = random.Random(1)
    settings = [f"SchedulerType=sched/{scheduler}", "PriorityType=priority/basic",
                "SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1,"
                "bf_interval=1,bf_resolution=1"]
    with PrivateSlurm(nodes=NODES, cpus=1, settings=settings, accounting=True) as slurm:
        due = time.monotonic()
        for _ in range(JOBS):
            due += dice.expovariate(1 / MEAN_GAP)
            time.sleep(max(0, due - time.monotonic()))
            slurm.sbatch(f"--nodes={dice.choices(SIZES, WEIGHTS)[0]}", "--output=/dev/null",
                         f"--time={dice.randint(1, 20)}", f"--wrap=sleep {dice.randint(5, 30)}")
        while slurm.run("squeue", "--noheader"):
            time.sleep(5)
        slurm.wait_until(lambda: slurm.sacct("State") == JOBS * [{"State": "COMPLETED"}])
        return slurm.run("sacct", "--allusers", "--allocations", "--parsable2",
                         "--starttime=now-1days", f"--format={FIELDS}")


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(record(sys.argv[1]))
