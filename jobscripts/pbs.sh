#!/bin/bash
# PBS Professional or OpenPBS: one MPI rank on each node, and a thread on each core. After a stop
# (exit status 75) or a crash, submit it again to go on.
#
#     qsub -v SCENARIO=study.toml,FAULTLINE=/path/to/faultline pbs.sh
#
#PBS -N faultline
#PBS -l select=4:ncpus=64:mpiprocs=1
#PBS -l walltime=01:00:00
#PBS -j oe
set -euo pipefail
: "${SCENARIO:?usage: qsub -v SCENARIO=study.toml pbs.sh}"
cd "$PBS_O_WORKDIR"

# PBS gives no early signal, so keep MAX_WALL_TIME a few minutes below the walltime above. It may
# not confine a rank to its cores either, hence --threads.
mpiexec -n "$(wc -l <"$PBS_NODEFILE")" "${FAULTLINE:-faultline}" run "$SCENARIO" --resume \
  --threads "$NCPUS" --max-wall-time "${MAX_WALL_TIME:-55min}"
