#!/bin/bash
# PBS Professional or OpenPBS: one MPI rank on each node, and a thread on each core. After a stop
# (exit status 75) or a crash, submit it again to go on.
#
#     qsub -v SCENARIO=study.toml,FAULTLINE=/path/to/faultline pbs.sh
#     COMMAND=sweep OPTIONS='--vary job.work=20d,30d' qsub -v SCENARIO=a.toml,COMMAND,OPTIONS pbs.sh
#
#PBS -N faultline
#PBS -l select=4:ncpus=64:mpiprocs=1
#PBS -l place=scatter
#PBS -l walltime=01:00:00
#PBS -j oe
set -euo pipefail
: "${SCENARIO:?usage: qsub -v SCENARIO=study.toml pbs.sh}"
cd "$PBS_O_WORKDIR"

# PBS may not confine a rank to its cores. NCPUS is the cores of a whole chunk, unless ompthreads
# is set, and the node file has a line for each rank.
ranks=$(wc -l <"$PBS_NODEFILE")
ranks_per_node=$(sort "$PBS_NODEFILE" | uniq -c | awk '$1 > most { most = $1 } END { print most }')
threads=$((NCPUS > ranks_per_node ? NCPUS / ranks_per_node : 1))

# Open MPI 4 and 5 would bind each rank to one core or one socket.
export OMPI_MCA_hwloc_base_binding_policy=none PRTE_MCA_hwloc_default_binding_policy=none

# xargs splits OPTIONS into words and respects quotes, but runs nothing that is in them.
words=$(xargs -r printf '%s\n' <<<"${OPTIONS:-}")
mapfile -t options < <(printf '%s' "$words")

# PBS gives no early signal, so keep MAX_WALL_TIME a few minutes below the walltime above.
mpiexec -n "$ranks" "${FAULTLINE:-faultline}" "${COMMAND:-run}" "$SCENARIO" --resume \
  --threads "$threads" --max-wall-time "${MAX_WALL_TIME:-55min}" "${options[@]}"
