#!/bin/bash
# One shard of a run or a study in each task of an array. It needs no MPI between nodes.
#
#     sbatch --array=0-15 slurm-array.sh [COMMAND] study.toml [options, but not -o]
#     sbatch --dependency=afterok:JOB --wrap 'faultline merge study.shard-*-of-16.h5 -o study.h5'
#
# To finish only some tasks, say how many shards there are:
#
#     SHARDS=16 sbatch --array=3,7 slurm-array.sh study.toml
#
#SBATCH --job-name=faultline
#SBATCH --array=0-15
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=16
#SBATCH --time=00:30:00
#SBATCH --signal=USR1@120
#SBATCH --open-mode=append
set -euo pipefail
: "${1:?usage: sbatch slurm-array.sh [COMMAND] SCENARIO.toml [options]}"
faultline=${FAULTLINE:-faultline}
if [[ -f $1 || $1 == -* || $1 == *[./]* ]]; then set -- run "$@"; fi # a scenario alone means run

# Even one task needs srun, because --signal reaches job steps only. Since Slurm 22.05, srun may
# not inherit --cpus-per-task.
srun --cpus-per-task="$SLURM_CPUS_PER_TASK" "$faultline" "$@" --resume \
  --shard "$SLURM_ARRAY_TASK_ID/${SHARDS:-$SLURM_ARRAY_TASK_COUNT}"
