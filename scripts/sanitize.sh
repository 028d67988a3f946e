#!/usr/bin/env bash
# Runs kernels of every kind on ragged sizes under compute-sanitizer's memcheck. It needs an H100.
# Usage: scripts/sanitize.sh [PROGRAM]
set -euo pipefail
program=${1:-$(dirname "$(realpath "$0")")/../build/bin/gemmprof}
problems=$(mktemp --suffix=.csv)
trap 'rm -f "$problems"' EXIT

cat >"$problems" <<'CSV'
m,n,k,batch_count,A,B,D,beta
200,136,328,3,bf16:row,bf16:column,bf16:column,0
264,72,1096,1,f16:column,f16:row,f16:row,2
131,67,259,2,bf16:row,bf16:column,bf16:row,1
75,130,301,1,s8:column,s8:row,s32:column,0
37,50,333,2,s4:row,s4:column,s32:row,1
33,65,77,2,cf64:column,cf64:column,cf64:column,1
CSV

check() {
  compute-sanitizer --tool=memcheck --target-processes=all --error-exitcode=1 "$program" \
    --problems="$problems" --providers=gemmprof --profiling-enabled=false --format=csv "$@" |
    grep -E '^=========' # The sanitizer's own lines.
}

check --kernels='*'
check --kernels='*_64x64x*' --split_k_mode=serial,parallel --split_k_slices=2
