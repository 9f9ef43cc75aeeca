#!/bin/bash
# Trains with PyTorch, and after a failure restarts without the nodes that `faultline diagnose`
# names. The last SPARES nodes of the allocation wait to take their place.
#
#     sbatch slurm-drain.sh python train.py [its options]
#
# The program must resume from its own checkpoints. DUMPS must be on a shared file system.
#
#SBATCH --job-name=train
#SBATCH --nodes=5
#SBATCH --ntasks-per-node=8
#SBATCH --gpus-per-node=8
#SBATCH --time=24:00:00
#SBATCH --no-kill
set -euo pipefail
: "${1:?usage: sbatch slurm-drain.sh PROGRAM [its options]}"

mapfile -t healthy < <(scontrol show hostnames "$SLURM_JOB_NODELIST")
nodes=$((${#healthy[@]} - ${SPARES:-1}))
export WORLD_SIZE=$((nodes * SLURM_NTASKS_PER_NODE)) MASTER_PORT=${MASTER_PORT:-29500}

# Older releases of PyTorch know only the names that begin with TORCH_NCCL.
export TORCH_FR_BUFFER_SIZE=2000 TORCH_NCCL_TRACE_BUFFER_SIZE=2000
export TORCH_NCCL_DUMP_ON_TIMEOUT=1 TORCH_NCCL_ENABLE_TIMING=1

for ((start = 1; ${#healthy[@]} >= nodes; start++)); do
  # Each start has a folder of its own, as a dead rank would leave its earlier dump in place.
  dumps=${DUMPS:-$PWD/dumps}/$SLURM_JOB_ID-${SLURM_RESTART_COUNT:-0}-$start
  mkdir -p "$dumps"
  printf '%s\n' "${healthy[@]:0:nodes}" >"$dumps/hosts"
  export TORCH_FR_DUMP_TEMP_FILE=$dumps/rank_ TORCH_NCCL_DEBUG_INFO_TEMP_FILE=$dumps/rank_
  export MASTER_ADDR=${healthy[0]}

  # When one rank dies, the others need their timeout, 10 min by default, before they dump.
  # shellcheck disable=SC2016 # each task expands its own variables
  srun --nodes="$nodes" --ntasks="$WORLD_SIZE" --nodelist="$(paste -sd, "$dumps/hosts")" \
    --distribution=block --kill-on-bad-exit=0 --wait="${DUMP_SECONDS:-900}" \
    bash -c 'RANK=$SLURM_PROCID LOCAL_RANK=$SLURM_LOCALID exec "$@"' task "$@" && exit 0

  # A rank that died while it dumped counts as one with no dump. Only the reader can tell which
  # dumps are cut short, as they may end in any byte.
  until drain=$("${FAULTLINE:-faultline}" diagnose "$dumps" --hosts "$dumps/hosts" --drain \
    --ranks-per-node "$SLURM_NTASKS_PER_NODE" -o "$dumps/diagnosis.json" 2>"$dumps.log"); do
    cut=$(sed -n 's|.*/\(rank_[0-9]*\):.*remove the file.*|\1|p' "$dumps.log")
    if [[ -z $cut ]]; then
      cat "$dumps.log" >&2
      echo "Not restarted: the failure could not be diagnosed." >&2
      exit 1
    fi
    mkdir -p "$dumps-cut"
    for name in $cut; do mv "$dumps/$name" "$dumps-cut"; done
  done
  cat "$dumps.log" >&2
  if [[ -z $drain ]]; then
    echo "Not restarted: no node is at fault. See $dumps/diagnosis.json." >&2
    exit 1
  fi
  echo "Drain $drain. See $dumps/diagnosis.json." >&2
  mapfile -t healthy < <(printf '%s\n' "${healthy[@]}" |
    grep -vxFf <(scontrol show hostnames "$drain"))
done
echo "Not restarted: too few spare nodes are left." >&2
exit 1
