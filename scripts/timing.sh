# What the benchmarks share. Nothing else should be running beside them.
# EVERYCASE names a built binary, and RUNS the tries of each workload, of which the best counts.
[ -z "${EVERYCASE:-}" ] || EVERYCASE=$(realpath "$EVERYCASE")
cd "$(dirname "$0")/.."
[ -n "${EVERYCASE:-}" ] || cargo build --release --quiet
built=$(realpath -m "${CARGO_TARGET_DIR:-target}")
everycase=${EVERYCASE:-$built/release/everycase}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export EVERYCASE_CACHE=$work/cache XDG_STATE_HOME=$work/state

# Prints the wall seconds and the peak MiB of the best run. One of over three seconds is not repeated, unless RUNS is set.
# A run starts with no saved work in $work/out. ALSO is an exit status to accept besides 0.
measure() {
  for _ in $(seq "${RUNS:-3}"); do
    rm -rf "$work/out/checkpoints"
    local start=$EPOCHREALTIME
    env time -q -f %M -o "$work/peak" "$@" >"$work/log" 2>&1 || (($? == ${ALSO:-0})) || { cat "$work/log" >&2; return 1; }
    awk -v start="$start" -v end="$EPOCHREALTIME" '{ print end - start, $1 / 1024; exit end - start > 3 }' "$work/peak" ||
      [ -n "${RUNS:-}" ] || break
  done | sort -g | head -n 1
}

# The same, in words.
timed() {
  measure "$@" | awk '{ printf "%8.3f s %5.0f MiB", $1, $2 }'
}

# Builds benches/peers/NAME.c as $work/NAME.
build_baseline() {
  cc -O3 -march=native -fopenmp "benches/peers/$1.c" -o "$work/$1"
}

# The ids of the claims in a file.
ids() {
  sed -n 's/^claim \([^ :]*\).*/\1/p' "$1"
}
