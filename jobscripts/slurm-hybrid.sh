#!/bin/bash
# Several nodes, with one MPI rank on each and a thread on each core. After a stop or a crash,
# submit it again to go on, on any number of nodes.
#
#     sbatch slurm-hybrid.sh [COMMAND] SCENARIO.toml [options]
#     sbatch slurm-hybrid.sh sweep study.toml --vary cluster.nodes=130:140:2
#
#SBATCH --job-name=faultline
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=64
#SBATCH --time=01:00:00
#SBATCH --signal=USR1@120
set -euo pipefail
: "${1:?usage: sbatch slurm-hybrid.sh [COMMAND] SCENARIO.toml [options]}"
faultline=${FAULTLINE:-faultline}
if [[ -f $1 || $1 == -* || $1 == *[./]* ]]; then set -- run "$@"; fi # a scenario alone means run

# The ranks meet through the plugin that the linked MPI needs, if Slurm has it. Otherwise the
# site's default holds. To choose, set SLURM_MPI_TYPE.
pmi=$("$faultline" --pmi)
if [[ -z ${SLURM_MPI_TYPE:-} && -n $pmi && $(srun --mpi=list 2>&1) == *"$pmi"* ]]; then
  export SLURM_MPI_TYPE=$pmi
fi

# Without --kill-on-bad-exit, the other ranks would wait for a dead one until the time limit.
# Since Slurm 22.05, srun may not inherit --cpus-per-task.
srun --kill-on-bad-exit=1 --cpus-per-task="$SLURM_CPUS_PER_TASK" "$faultline" "$@" --resume
