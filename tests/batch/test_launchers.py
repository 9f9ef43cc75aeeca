"""What the tasks of one launcher do: one run together, or each its own."""

import os
import shutil
from pathlib import Path

import pytest
from program import (FAULTLINE, MINIMAL, MPIEXEC, assert_same_datasets, attribute, call, faultline,
                     strict_json)

RUN = f"'{FAULTLINE}' run '{MINIMAL}' -n 100 --quiet"
CORES = sorted(os.sched_getaffinity(0))


def in_tasks(count, script, status=0, **variables):
    """Runs a shell script in each task, with its number in $task."""
    script = "task=${PMI_RANK:-$OMPI_COMM_WORLD_RANK}; " + script
    return call([MPIEXEC, "-n", str(count), "sh", "-c", script], status, env=os.environ | variables)


@pytest.mark.parametrize("options", ["--seed $task", "-o r$task.h5", "--shard $task/2",
                                     "$(test $task = 1 && echo --unknown)"])
def test_ranks_whose_arguments_differ_are_refused(options):
    errors = in_tasks(2, f"{RUN} {options}", status=2).stderr
    assert errors.count("the ranks have different arguments") == 1
    assert "FAULTLINE_IGNORE_LAUNCHER=1" in errors and os.listdir() == []


def test_ranks_in_different_folders_are_refused():
    errors = in_tasks(2, f"mkdir $task && cd $task && {RUN}", status=2).stderr
    assert "different folders" in errors and list(Path().glob("*/*")) == []


def test_ranks_may_have_different_threads():
    in_tasks(2, f"{RUN} --threads $((task + 1))")
    assert (attribute("minimal.h5", "ranks"), attribute("minimal.h5", "threads")) == (2, 2)


def test_tasks_that_ignore_the_launcher_each_run_alone():
    in_tasks(2, f"{RUN} --seed $task -o r$task.h5", FAULTLINE_IGNORE_LAUNCHER="1")
    for seed in [0, 1]:
        faultline("run", MINIMAL, "-n", 100, "--seed", seed, "-o", f"alone{seed}.h5")
        assert_same_datasets(f"alone{seed}.h5", f"r{seed}.h5")
        assert attribute(f"r{seed}.h5", "ranks") == 1


def test_one_task_does_many_runs_in_turn():
    in_tasks(1, f"{RUN} -o a.h5 && {RUN} -o b.h5")
    assert sorted(os.listdir()) == ["a.h5", "b.h5"]


def test_a_command_that_does_not_sample_waits_for_no_other_task():
    script = f"if [ $task = 1 ]; then '{FAULTLINE}' check '{MINIMAL}' --json; fi; exit"
    assert strict_json(in_tasks(2, script).stdout)["gpus"] == 1024


def test_a_command_that_does_not_sample_runs_once_if_the_launcher_starts_it():
    faultline("run", MINIMAL, "-n", 100)
    done = faultline("merge", "minimal.h5", "-o", "copy.h5", ranks=2)
    assert done.stdout.count("Service reliability") == 1
    assert "rank 1 leaves this command to rank 0" in done.stderr


@pytest.mark.parametrize("variable", ["OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"])
def test_a_launcher_of_another_mpi_is_found_out(variable):
    errors = faultline("run", MINIMAL, env=os.environ | {variable: "4"}, status=2).stderr
    assert f"--mpi={faultline('--pmi').stdout.strip()} " in errors and os.listdir() == []


@pytest.mark.skipif(len(CORES) < 2, reason="a binding needs two cores to choose from")
def test_threads_that_are_bound_to_too_few_cores_get_a_warning():
    def warns(launcher, *options, **variables):
        words = [*launcher, FAULTLINE, "run", MINIMAL, "-n", "10", "--force", *options]
        return "bound to 1 core where" in call(words, env=os.environ | variables).stderr

    one_core = [shutil.which("taskset"), "-c", str(CORES[0])]
    assert warns(one_core, "--threads", "2") and warns(one_core, SLURM_CPUS_PER_TASK="2")
    assert warns([MPIEXEC, "-n", "1", *one_core])
    assert not warns(one_core) and not warns(one_core, "--threads", "1", SLURM_CPUS_PER_TASK="2")
    assert not warns([], "--threads", "3")
