#!/usr/bin/env bash
# Verifies the tcgen05 kernels on a B200: every tile of every type and layout, then unaligned
# and padded operands, batches, an empty k and the splits of k. Nothing is timed. Arguments go to
# gemmprof.
#   GEMMPROF  the program; by default it is built
#   RESULTS   the folder for the reports; by default blackwell-check
set -euo pipefail
program=${GEMMPROF:-$(dirname "$(realpath "$0")")/run.sh}
results=${RESULTS:-blackwell-check}
arguments=("$@")
failed=()
mkdir -p "$results"

check() {
  local name=$1 status=0
  shift
  echo "checking $name" >&2
  "$program" --atom=tcgen05 --providers=gemmprof --profiling-enabled=false \
    --verification-required --verbose=false --output="$results/$name.json" "$@" \
    "${arguments[@]}" || status=$?
  ((status < 2)) || exit "$status"
  ((status == 0)) || failed+=("$results/$name.json")
}

# Every size is ragged, and the first has more tiles than the GPU has SMs.
check tiles --kernels='*' --mnk=4128x2336x1312,96x32x32 --alpha=2 --beta=-1
check unaligned --kernels='_tnn_*_128x128x' --ignore-kernels=e2m1 --mnk=261x139x333 --batch_count=3
# A line that ends inside 16 bytes, which for e2m1 only padding allows.
check padded --kernels='_tnn_*_128x128x' --mnk=264x136x330,264x136x0 --lda=352 --ldb=352 \
  --batch_count=3
check split_k --kernels='_tnn_*_128x128x' --mnk=288x160x4128 --split_k_mode=serial,parallel \
  --split_k_slices=3
# The second size leaves some blocks with no work.
check stream_k --kernels='_tnn_*_128x128x' --mnk=2336x1312x8224,288x160x96 --swizzle=stream_k

if ((${#failed[@]})); then
  echo "Some kernels were wrong or failed. See: gemmprof report ${failed[*]}"
  exit 1
fi
echo "No kernel was wrong or failed. The reports are in $results."
