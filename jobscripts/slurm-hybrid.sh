#!/bin/bash
# Several nodes, with one MPI rank on each and a thread on each core. After a stop or a crash,
# submit it again to go on, on any number of nodes.
#
#     sbatch slurm-hybrid.sh SCENARIO.toml [faultline options]
#
#SBATCH --job-name=faultline
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=64
#SBATCH --time=01:00:00
#SBATCH --signal=USR1@120
set -euo pipefail
: "${1:?usage: sbatch slurm-hybrid.sh SCENARIO.toml [faultline options]}"

# pmi2 suits MPICH. For another MPI, set SLURM_MPI_TYPE to one of: srun --mpi=list
# Since Slurm 22.05, srun may not inherit --cpus-per-task.
srun --mpi="${SLURM_MPI_TYPE:-pmi2}" --cpus-per-task="$SLURM_CPUS_PER_TASK" \
  "${FAULTLINE:-faultline}" run "$@" --resume
