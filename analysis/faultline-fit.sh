#!/bin/sh
# Starts the fitter with a Python that has its dependencies, and with the engine that lies beside it.
here=$(dirname "$(readlink -f "$0")")
export FAULTLINE_PROGRAM="${FAULTLINE_PROGRAM:-$here/faultline}"
needed="bs4 ClusterShell h5netcdf h5py jinja2 matplotlib pandas scipy tomlkit xarray"
has_all='import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, sys.argv[1].split())))'
start='import sys; sys.path[0] = sys.argv.pop(1); from faultline.fit.cli import main; sys.exit(main())'

for python in "${FAULTLINE_PYTHON:-python3}" /usr/bin/python3; do
  "$python" -c "$has_all" "$needed" 2>/dev/null &&
    exec "$python" -B -c "$start" "$here/../lib/python3/dist-packages" "$@"
done
echo "error: no Python has all of: $needed; install them, or name one that has them in" \
  "FAULTLINE_PYTHON" >&2
exit 2
