#!/bin/bash
# One node, with a thread on each core. After a stop or a crash, submit it again to go on.
#
#     sbatch slurm-single-node.sh [COMMAND] SCENARIO.toml [options]
#
#SBATCH --job-name=faultline
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=16
#SBATCH --time=00:30:00
#SBATCH --signal=USR1@120
set -euo pipefail
: "${1:?usage: sbatch slurm-single-node.sh [COMMAND] SCENARIO.toml [options]}"
faultline=${FAULTLINE:-faultline}
if [[ -f $1 || $1 == -* || $1 == *[./]* ]]; then set -- run "$@"; fi # a scenario alone means run

# Even one task needs srun, because --signal reaches job steps only. Since Slurm 22.05, srun may
# not inherit --cpus-per-task.
srun --cpus-per-task="$SLURM_CPUS_PER_TASK" "$faultline" "$@" --resume
