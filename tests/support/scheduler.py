"""Stand-ins for sbatch, srun, scontrol and qsub, after the manuals of Slurm 22.05 and of PBS.

They do what the job scripts rely on, and are as unforgiving as the real ones may be:
- #SBATCH lines count only before the first command.
- --signal reaches the tasks of job steps and not the batch shell; with B: it is the reverse.
- srun does not inherit --cpus-per-task, and without --mpi=pmi2 MPICH's tasks do not meet.
- A requeued job starts from the top, and its log is truncated unless --open-mode=append.
"""

import os
import shutil
import signal
import subprocess
from pathlib import Path

from program import FAULTLINE, MPIEXEC, ROOT, descendants, in_background, ranks_under, send

SRUN = """#!/bin/bash
cpus=1 mpi=${SLURM_MPI_TYPE:-none}
while [[ $1 == --* ]]; do
  case $1 in
    --cpus-per-task=*) cpus=${1#*=} ;;
    --mpi=*) mpi=${1#*=} ;;
    *) echo "srun: unrecognized option $1" >&2; exit 255 ;;
  esac
  shift
done
echo "$cpus" >"$SCHEDULER/cpus"
echo $$ >"$SCHEDULER/step"
export SLURM_CPUS_PER_TASK=$cpus SLURM_STEP_NUM_TASKS=$TASKS
unset SLURM_JOB_ID
[[ $mpi == pmi2 ]] && exec "$REAL_MPIEXEC" -launcher fork -n "$TASKS" "$@"
exec "$@"
"""

SCONTROL = """#!/bin/sh
[ "$1 $2" = "requeue $SLURM_JOB_ID" ] && [ -n "$REQUEUEABLE" ] && touch "$SCHEDULER/requeued"
"""

PBS_MPIEXEC = """#!/bin/sh
unset PBS_NODEFILE
exec "$REAL_MPIEXEC" -launcher fork "$@"
"""


def directives(script, prefix):
    found = []
    for line in script.read_text().splitlines():
        if line.startswith(prefix):
            found.append(line.removeprefix(prefix).strip())
        elif line.strip() and not line.startswith("#"):
            break
    return found


class Job:
    def __init__(self, name, commands):
        self.script = ROOT / "jobscripts" / name
        self.folder = Path("scheduler").resolve()
        self.folder.mkdir(exist_ok=True)
        for command, text in commands.items():
            (self.folder / command).write_text(text)
            (self.folder / command).chmod(0o755)
        self.environment = os.environ | {
            "PATH": f"{self.folder}:{FAULTLINE.parent}:{os.environ['PATH']}",
            "SCHEDULER": str(self.folder), "REAL_MPIEXEC": shutil.which(MPIEXEC)}


class SlurmJob(Job):
    def __init__(self, name, *arguments, **options):
        super().__init__(name, {"srun": SRUN, "scontrol": SCONTROL})
        written = (word.removeprefix("--").partition("=")
                   for word in directives(self.script, "#SBATCH"))
        self.options = {name: value for name, _, value in written} | {
            name.replace("_", "-"): str(value) for name, value in options.items()}
        self.arguments = [str(argument) for argument in arguments]
        self.starts = 0
        self.log = ""

    @property
    def requeued(self):
        return (self.folder / "requeued").exists()

    def run(self, meanwhile=lambda job: None, **variables):
        """One start of the job. Returns its exit status."""
        for name in ["requeued", "step"]:
            (self.folder / name).unlink(missing_ok=True)
        tasks = self.options.get("ntasks") or (
            int(self.options["nodes"]) * int(self.options["ntasks-per-node"]))
        environment = self.environment | {name: str(value) for name, value in {
            "SLURM_JOB_ID": 42, "SLURM_CPUS_PER_TASK": self.options["cpus-per-task"],
            "TASKS": tasks, "REQUEUEABLE": "yes" if "requeue" in self.options else "",
            **({"SLURM_RESTART_COUNT": self.starts} if self.starts else {}), **variables}.items()}
        self.starts += 1
        with in_background([self.script, *self.arguments], env=environment) as self.shell:
            meanwhile(self)
            output = "".join(self.shell.communicate(timeout=120))
        self.log = (self.log if self.options.get("open-mode") == "append" else "") + output
        return self.shell.returncode

    def tasks(self):
        step = self.folder / "step"
        in_steps = descendants(self.shell.pid) if step.exists() else []
        return [pid for pid in ranks_under(self.shell.pid) if pid in in_steps]

    def near_time_limit(self):
        request = self.options["signal"]
        name = request.removeprefix("B:").partition("@")[0]
        send(signal.Signals[f"SIG{name}"], [self.shell.pid] if "B:" in request else self.tasks())

    def cancel(self):
        send(signal.SIGTERM, [self.shell.pid, *self.tasks()])


class PbsJob(Job):
    def __init__(self, name):
        super().__init__(name, {"mpiexec": PBS_MPIEXEC})

    def run(self, **variables):
        """It starts in the home folder, with a line in the node file for each MPI process."""
        select = next(word for word in directives(self.script, "#PBS") if "select=" in word)
        chunk = dict(part.split("=") for part in select.removeprefix("-l ").split(":"))
        nodes = self.folder / "nodes"
        nodes.write_text("localhost\n" * int(chunk["select"]) * int(chunk["mpiprocs"]))
        environment = self.environment | {"PBS_O_WORKDIR": os.getcwd(), "PBS_NODEFILE": str(nodes),
                                          "NCPUS": "2", **variables}
        return subprocess.run([self.script], cwd=self.folder, env=environment,
                              timeout=120).returncode
