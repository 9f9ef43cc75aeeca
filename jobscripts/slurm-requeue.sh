#!/bin/bash
# A run or a study that is longer than the time limit, or may be pre-empted. It requeues itself
# until it is done, at most MOST_REQUEUES times, and its log says why each start ended.
#
#     sbatch slurm-requeue.sh [COMMAND] SCENARIO.toml [options]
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
: "${1:?usage: sbatch slurm-requeue.sh [COMMAND] SCENARIO.toml [options]}"
faultline=${FAULTLINE:-faultline}
if [[ -f $1 || $1 == -* || $1 == *[./]* ]]; then set -- run "$@"; fi # a scenario alone means run
restarts=${SLURM_RESTART_COUNT:-0}

requeue() { # REASON
  if ((restarts >= ${MOST_REQUEUES:-100})); then
    echo "Not requeued: $1, but it has reached MOST_REQUEUES. Submit it again to go on." >&2
  elif scontrol requeue "$SLURM_JOB_ID"; then
    echo "Requeued: $1." >&2
  else
    echo "Not requeued: $1, but Slurm refused. Submit it again to go on." >&2
  fi
}

# TERM only ends the first wait below. KILL follows it soon, so the job must decide whether to
# requeue at once, while the ranks may still be writing.
terminated=false
trap 'terminated=true' TERM

# The ranks meet through the plugin that the linked MPI needs, if Slurm has it. Otherwise the
# site's default holds. To choose, set SLURM_MPI_TYPE.
pmi=$("$faultline" --pmi)
if [[ -z ${SLURM_MPI_TYPE:-} && -n $pmi && $(srun --mpi=list 2>&1) == *"$pmi"* ]]; then
  export SLURM_MPI_TYPE=$pmi
fi

# Without --kill-on-bad-exit, the other ranks would wait for a dead one until the time limit.
# Since Slurm 22.05, srun may not inherit --cpus-per-task.
srun --kill-on-bad-exit=1 --cpus-per-task="$SLURM_CPUS_PER_TASK" "$faultline" "$@" --resume &
step=$!
wait "$step" || true
trap '' TERM

# The time limit, scancel and pre-emption all send TERM, and only Slurm can tell them apart.
read -r state count reason < <(squeue -h -j "$SLURM_JOB_ID" -O State,RestartCnt,Reason) || true
$terminated || state=${state:-RUNNING}
if ((${count:-0} > restarts)); then
  echo "Requeued by Slurm, after pre-emption or scontrol requeue." >&2
elif [[ $reason == TimeLimit ]]; then
  requeue "the job reached its time limit"
elif [[ $state != RUNNING ]]; then
  echo "Not requeued: the job was cancelled. Submit it again to go on." >&2
fi

status=0
wait "$step" || status=$?
if [[ $state == RUNNING ]]; then
  case $status in
    0) echo "Done." >&2 ;;
    75 | 138) requeue "the run stopped early" ;; # 138 is USR1 before the run could catch it
    *) echo "Not requeued: faultline failed with status $status." >&2 ;;
  esac
fi
exit "$status"
