#!/usr/bin/env bash
# Called by ./bootstrap fuzz: run.sh BUILD_FOLDER [SECONDS_EACH [TARGET]...]
# Each target's corpus is kept in the build folder, so a later run goes on from this one.
set -euo pipefail
fuzzer=$1/bin/faultline-fuzz
work=$1/fuzzing
seconds=${2:-60}
targets=("${@:3}")
if [[ ! $seconds =~ ^[1-9][0-9]*$ ]]; then
  echo "error: \"$seconds\" is not a number of seconds; write it as in ./bootstrap fuzz 60" >&2
  exit 2
fi
((${#targets[@]} > 0)) || mapfile -t targets < <(env -u FUZZ_TARGET "$fuzzer")

# Stacks of allocations, and libFuzzer's entropic schedule, would each take a third of the time.
export ASAN_OPTIONS=${ASAN_OPTIONS:-detect_leaks=0:malloc_context_size=0}
export UBSAN_OPTIONS=${UBSAN_OPTIONS:-print_stacktrace=1}

status=0
for target in "${targets[@]}"; do
  mkdir -p "$work/$target"
  log=$work/$target.log
  if FUZZ_TARGET=$target "$fuzzer" -max_total_time="$seconds" -timeout=20 -entropic=0 \
    -artifact_prefix="$work/$target-" "$work/$target" >"$log" 2>&1; then
    echo "$target: $(tail -n 1 "$log")"
  else
    echo "$target: FAILED; see $log"
    sed -n "s|.*Test unit written to |  repeat it with: FUZZ_TARGET=$target $fuzzer |p" "$log"
    status=1
  fi
done
exit "$status"
