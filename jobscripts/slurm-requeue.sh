#!/bin/bash
# A run that is longer than the time limit, or may be pre-empted. It requeues itself until done.
#
#     sbatch slurm-requeue.sh SCENARIO.toml [faultline options]
#
#SBATCH --job-name=faultline
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=64
#SBATCH --time=04:00:00
#SBATCH --signal=USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail
: "${1:?usage: sbatch slurm-requeue.sh SCENARIO.toml [faultline options]}"

# USR1 goes to the ranks and not to this shell. TERM means scancel, or pre-emption, after which
# Slurm requeues the job itself. Either way the shell must outlive srun, and must not requeue.
terminated=false
trap 'terminated=true' TERM

# pmi2 suits MPICH. For another MPI, set SLURM_MPI_TYPE to one of: srun --mpi=list
# Since Slurm 22.05, srun may not inherit --cpus-per-task.
status=0
srun --mpi="${SLURM_MPI_TYPE:-pmi2}" --cpus-per-task="$SLURM_CPUS_PER_TASK" \
  "${FAULTLINE:-faultline}" run "$@" --resume || status=$?

if ((status == 75)) && ! $terminated; then
  if ((${SLURM_RESTART_COUNT:-0} < ${MOST_REQUEUES:-100})); then
    scontrol requeue "$SLURM_JOB_ID"
  else
    echo "Not requeued: the job has reached MOST_REQUEUES. Submit it again to go on." >&2
  fi
fi
exit "$status"
