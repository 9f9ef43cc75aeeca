"""The job scripts under a real Slurm, whose one cluster serves all of these tests."""

import glob
import os
import signal
import sys
from pathlib import Path

import pytest
from private_slurm import PrivateSlurm
from program import (HEADLINE, MINIMAL, ROOT, assert_same_datasets, attribute, descendants,
                     faultline, ranks_under, send)

sys.path.append(str(ROOT / "tests" / "diagnosis"))
from recorded_job import Job as TrainingJob  # noqa: E402

SCRIPTS = ROOT / "jobscripts"
SNAPSHOT = Path("my run.h5.resume/snapshot")
ENDLESS_RUN = ["s.toml", "-o", "my run.h5", "--set", "run.snapshot_every=50ms"]
SWEEP = ["sweep", MINIMAL, "-n", 300, "--vary", "job.work=20 d,28 d"]
TWO_NODES = ["--nodes=2", "--cpus-per-task=1"]


@pytest.fixture(scope="module")
def slurm():
    settings = ["KillWait=2", "PreemptType=preempt/partition_prio", "PreemptMode=REQUEUE",
                "PartitionName=low Nodes=n[1-6] Default=YES",
                "PartitionName=high Nodes=n[1-6] PriorityTier=2", "PartitionName=aside Nodes=n7"]
    with PrivateSlurm(nodes=7, settings=settings, accounting=True) as cluster:
        if faultline("--pmi").stdout.strip() not in cluster.run("srun", "--mpi=list"):
            pytest.skip("this Slurm lacks the plugin that the linked MPI needs")
        yield cluster
        processes = descendants(cluster.shell.pid)
    assert processes and not any(Path(f"/proc/{pid}").exists() for pid in processes)


def set_trajectories(count):
    Path("s.toml").write_text(f"include = ['{HEADLINE}']\nrun.trajectories = {count}\n")


def start_endless(slurm, script, **variables):
    set_trajectories(10**9)
    job = slurm.sbatch(*TWO_NODES, SCRIPTS / script, *ENDLESS_RUN, **variables)
    job.wait_until(SNAPSHOT.exists, seconds=30)
    return job


def finish_and_compare(job):
    """Gives a requeued endless run an end, which must be that of an unbroken run."""
    set_trajectories(attribute("my run.h5", "trajectories") + 100)
    job.start_now()
    assert job.wait() == 0 and job.log.endswith("Done.\n"), job.log
    faultline("run", *ENDLESS_RUN, "-o", "whole.h5")
    assert_same_datasets("whole.h5", "my run.h5")


# On its first start, this hangs after sampling, like a run whose last write takes too long.
SLOW_TO_STOP = """#!/bin/bash
[[ -n $SLURM_STEP_ID && -z $SLURM_RESTART_COUNT ]] || exec faultline "$@"
trap '' USR1 TERM
faultline "$@" -n 50
sleep 600
"""


@pytest.fixture(scope="module", autouse=True)
def overdue_job(slurm, tmp_path_factory):
    """Slurm looks for overdue jobs every 30 s, so this one waits beside the other tests."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("overdue"))
        Path("slow").write_text(SLOW_TO_STOP)
        Path("slow").chmod(0o755)
        job = slurm.sbatch("--partition=aside", "--nodes=1", "--cpus-per-task=1",
                           SCRIPTS / "slurm-requeue.sh", MINIMAL, "-n", 100, FAULTLINE="./slow")
        job.wait_until(Path("minimal.h5").exists)
        job.update("EndTime=now")
    return job


def test_a_scenario_alone_is_run_on_the_cores_of_the_job(slurm):
    job = slurm.sbatch("--cpus-per-task=1", SCRIPTS / "slurm-single-node.sh", "-n", 500, MINIMAL)
    assert job.wait() == 0 and "Service reliability" in job.log, job.log
    assert (attribute("minimal.h5", "trajectories"), attribute("minimal.h5", "threads")) == (500, 1)


def test_a_study_on_several_nodes_gives_the_bits_of_one_process(slurm):
    job = slurm.sbatch(*TWO_NODES, SCRIPTS / "slurm-hybrid.sh", *SWEEP)
    faultline(*SWEEP, "-o", "alone.h5")
    assert job.wait() == 0, job.log
    assert attribute("minimal.sweep.h5", "ranks") == 2
    assert_same_datasets("alone.h5", "minimal.sweep.h5")


def test_the_users_choice_of_pmi_holds_and_a_wrong_one_gets_advice(slurm):
    job = slurm.sbatch(*TWO_NODES, SCRIPTS / "slurm-hybrid.sh", MINIMAL, SLURM_MPI_TYPE="none")
    assert job.wait() != 0 and "separate rank 0" in job.log, job.log
    assert not Path("minimal.h5").exists()


@pytest.mark.parametrize("words, name", [(["run", MINIMAL, "-n", 900], "minimal"),
                                         (SWEEP, "minimal.sweep")])
def test_an_array_and_its_merge_give_the_bits_of_one_job(slurm, words, name):
    array = ["--cpus-per-task=1", SCRIPTS / "slurm-array.sh", *words]
    jobs = [slurm.sbatch("--array=0,2", *array, SHARDS="3"),
            slurm.sbatch("--array=1", *array, SHARDS="3")]
    merge = slurm.sbatch(f"--dependency=afterok:{jobs[0].id}:{jobs[1].id}",
                         f"--wrap=faultline merge {name}.shard-*-of-3.h5 -o merged.h5")
    faultline(*words, "-o", "whole.h5")
    assert [job.wait() for job in jobs] == [0, 0], jobs[0].log
    assert merge.wait() == 0 and len(glob.glob("*.shard-*")) == 3, merge.log
    assert_same_datasets("whole.h5", "merged.h5")


def test_a_job_requeues_itself_at_the_notice_of_its_time_limit(slurm):
    job = start_endless(slurm, "slurm-requeue.sh")
    assert "--signal=USR1@" in (SCRIPTS / "slurm-requeue.sh").read_text()
    job.cancel("--signal=USR1")
    job.wait_for_requeue()
    finish_and_compare(job)
    assert "Requeued: the run stopped early" in job.log and "going on after" in job.log


def test_a_pre_empted_job_goes_on(slurm):
    job = start_endless(slurm, "slurm-requeue.sh")
    slurm.sbatch("--partition=high", "--nodes=6", "--exclusive", "--wrap=true")
    job.wait_for_requeue()
    finish_and_compare(job)
    assert "Requeued by Slurm" in job.log and job.fields()[0]["Restarts"] == "1"
    job.wait_until(lambda: [row["State"] for row in slurm.sacct("State", jobs=[job])]
                   == ["PREEMPTED", "COMPLETED"], seconds=20)


@pytest.mark.parametrize("options, most, said", [([], "9", "the job was cancelled"),
                                                 (["--signal=USR1"], "0", "MOST_REQUEUES")])
def test_the_chain_ends_with_a_result_and_says_why(slurm, options, most, said):
    job = start_endless(slurm, "slurm-requeue.sh", MOST_REQUEUES=most)
    job.cancel(*options)
    job.wait()
    assert said in job.log and job.fields()[0]["Restarts"] == "0", job.log
    assert attribute("my run.h5", "complete") == 0


@pytest.mark.parametrize("script, victim", [("slurm-hybrid.sh", 0), ("slurm-requeue.sh", 1)])
def test_a_job_ends_when_a_rank_is_killed(slurm, script, victim):
    job = start_endless(slurm, script)
    ranks = [pid for pid in ranks_under(slurm.shell.pid)
             if f"SLURM_PROCID={victim}".encode() in Path(f"/proc/{pid}/environ").read_bytes()]
    assert len(ranks) == 1
    send(signal.SIGKILL, ranks)
    assert job.wait(seconds=30) not in (0, 75)
    assert ("Not requeued: faultline failed" in job.log) == (script == "slurm-requeue.sh")
    resumed = faultline("run", *ENDLESS_RUN, "--resume", "--max-wall-time", "0s", status=75)
    assert "going on after" in resumed.stderr


# The ranks of a start leave the dumps that are ready for it and fail, or succeed if none are.
TRAINING = """
ready=ready-$(basename "$(dirname "$TORCH_FR_DUMP_TEMP_FILE")" | cut -d - -f 3)
[ "$LOCAL_RANK" = 0 ] && echo "$RANK $SLURMD_NODENAME" >>"nodes-$ready"
[ -d "$ready" ] || exec echo "rank $RANK of $WORLD_SIZE at $MASTER_ADDR"
cp "$ready"/*_"$RANK" "$TORCH_FR_DUMP_TEMP_FILE$RANK"
exit 1
"""


@pytest.mark.parametrize("faults, cut, starts, said", [
    ([[5], [1]], [5], ["n1 n2 n3 n4", "n1 n3 n4 n5", "n3 n4 n5 n6"], "rank 15 of 16 at n3"),
    ([[5, 10], [1]], [], ["n1 n2 n3 n4", "n1 n4 n5 n6"], "too few spare nodes"),
    ([[]], [], ["n1 n2 n3 n4"], "no node is at fault")])
def test_training_restarts_without_the_faulty_nodes(slurm, faults, cut, starts, said):
    for start, ranks in enumerate(faults, 1):
        training = TrainingJob(tensor=4, data=4, stages=1)
        for rank in ranks:
            training.freeze(rank, 12)
        training.run().write(f"ready-{start}")
    for rank in cut:  # it died while it dumped, just after a byte that also ends a whole pickle
        [dump] = Path("ready-1").glob(f"*_{rank}")
        os.truncate(dump, dump.read_bytes().index(b".") + 1)

    job = slurm.sbatch("--nodes=6", "--ntasks-per-node=4", "--gpus-per-node=0",
                       SCRIPTS / "slurm-drain.sh", "sh", "-c", TRAINING, SPARES="2")
    assert job.wait() == (0 if said.startswith("rank") else 1) and said in job.log, job.log
    for start, nodes in enumerate(starts, 1):
        assert set(Path(f"nodes-ready-{start}").read_text().splitlines()) == {
            f"{4 * place} {node}" for place, node in enumerate(nodes.split())}
    assert [path.name for path in Path("dumps").glob("*-cut/*")] == [f"rank_{rank}" for rank in cut]


def test_the_chain_survives_a_write_that_outlasts_the_time_limit(overdue_job):
    overdue_job.wait_for_requeue()
    overdue_job.start_now()
    assert overdue_job.wait() == 0, overdue_job.log
    assert "Requeued: the job reached its time limit" in overdue_job.log
    assert "going on after 50" in overdue_job.log
