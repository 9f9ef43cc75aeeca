#!/bin/sh
# Starts the report with a Python that has its dependencies, which may not be the first on PATH.
here=$(dirname "$(readlink -f "$0")")
needed="h5netcdf h5py jinja2 matplotlib pandas tomlkit xarray"
has_all='import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, sys.argv[1].split())))'
start='import sys; sys.path[0] = sys.argv.pop(1); from faultline.cli import main; sys.exit(main())'

for python in "${FAULTLINE_PYTHON:-python3}" /usr/bin/python3; do
  "$python" -c "$has_all" "$needed" 2>/dev/null &&
    exec "$python" -B -c "$start" "$here/../lib/python3/dist-packages" "$@"
done
echo "error: no Python has all of: $needed; install them, or name one that has them in" \
  "FAULTLINE_PYTHON" >&2
exit 2
