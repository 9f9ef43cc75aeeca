#!/bin/sh
# Starts the report with a Python that has its dependencies, which may not be the first on PATH.
packages="$(dirname "$(readlink -f "$0")")/../lib/python3/dist-packages"

for python in "${FAULTLINE_PYTHON:-python3}" /usr/bin/python3; do
  if "$python" -c 'import importlib.util as u, sys
sys.exit(not all(map(u.find_spec, ["h5py", "matplotlib", "pandas", "xarray"])))' 2>/dev/null; then
    exec "$python" -B -c 'import sys
sys.path[0] = sys.argv.pop(1)
from faultline.cli import main
sys.exit(main())' "$packages" "$@"
  fi
done
echo "error: no Python has h5py, matplotlib, pandas and xarray; install them, or name one that has" \
  "them in FAULTLINE_PYTHON" >&2
exit 2
