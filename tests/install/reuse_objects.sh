#!/bin/sh
# A compiler launcher that spares a wheel's build the minutes of compiling: it copies each object
# from FAULTLINE_BUILD. The program's own few files are compiled, as they depend on the MPI.
for word; do
  [ "${previous:-}" = -o ] && object=$PWD/$word
  previous=$word
done
built=$FAULTLINE_BUILD/${object#*/build-wheel/*/}
case $built in
  */faultline_cli.dir/*) ;;
  *) [ -f "$built" ] && exec cp "$built" "$object" ;;
esac
exec "$@" -O0 -U_FORTIFY_SOURCE
