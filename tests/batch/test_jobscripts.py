import glob
import shutil
from pathlib import Path

import pytest
from program import HEADLINE, MINIMAL, assert_same_datasets, attribute, faultline, wait_until
from scheduler import PbsJob, SlurmJob

ARGUMENTS = [HEADLINE, "-n", 100_000, "-o", "my run.h5", "--threads", 1,
             "--set", "run.snapshot_every=20ms"]


def once_sampling(action):
    def meanwhile(job):
        wait_until(Path("my run.h5.resume/snapshot").exists)
        action(job)
    return meanwhile


@pytest.mark.parametrize("script, ranks", [("slurm-single-node.sh", 1), ("slurm-hybrid.sh", 4)])
def test_a_job_stops_before_its_limit_and_goes_on_when_submitted_again(script, ranks):
    job = SlurmJob(script, *ARGUMENTS, cpus_per_task=3)
    assert job.run(once_sampling(SlurmJob.near_time_limit)) == 75, job.log
    assert (job.folder / "cpus").read_text() == "3\n"
    assert job.run() == 0 and "going on after" in job.log
    assert (attribute("my run.h5", "complete"), attribute("my run.h5", "ranks")) == (1, ranks)


def test_without_pmi_the_run_stops_with_advice():
    job = SlurmJob("slurm-hybrid.sh", *ARGUMENTS)
    assert job.run(SLURM_MPI_TYPE="none") == 2 and "separate rank 0" in job.log


def test_a_job_requeues_itself_unless_it_is_cancelled_done_or_broken():
    job = SlurmJob("slurm-requeue.sh", *ARGUMENTS)
    assert job.run(once_sampling(SlurmJob.near_time_limit)) == 75 and job.requeued, job.log
    assert job.run(once_sampling(SlurmJob.cancel)) == 75 and not job.requeued
    assert job.run(once_sampling(SlurmJob.near_time_limit), MOST_REQUEUES=2) == 75
    assert not job.requeued
    assert job.run() == 0 and not job.requeued
    assert job.log.count("going on after") == 3
    faultline("run", *ARGUMENTS, "-o", "whole.h5")
    assert_same_datasets("whole.h5", "my run.h5")

    broken = SlurmJob("slurm-requeue.sh", "absent.toml")
    assert broken.run() == 2 and not broken.requeued


def test_an_array_gives_the_shards_of_one_run():
    job = SlurmJob("slurm-array.sh", MINIMAL)
    for task in [0, 1, 3]:
        assert job.run(SLURM_ARRAY_TASK_ID=task, SLURM_ARRAY_TASK_COUNT=4) == 0, job.log
    assert job.run(SLURM_ARRAY_TASK_ID=2, SLURM_ARRAY_TASK_COUNT=1, SHARDS=4) == 0
    faultline("merge", *glob.glob("minimal.shard-*-of-4.h5"), "-o", "merged.h5")
    faultline("run", MINIMAL)
    assert_same_datasets("minimal.h5", "merged.h5")


def test_a_pbs_job_stops_in_time_and_goes_on():
    shutil.copy(MINIMAL, "study.toml")
    job = PbsJob("pbs.sh")
    assert job.run(SCENARIO="study.toml", MAX_WALL_TIME="0s") == 75
    assert job.run(SCENARIO="study.toml") == 0
    assert (attribute("study.h5", "ranks"), attribute("study.h5", "threads")) == (4, 2)
