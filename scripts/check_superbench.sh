#!/usr/bin/env bash
# Runs SuperBench's gemm-flops commands for an H100, and reads each figure as SuperBench does.
# Usage: check_superbench.sh [PROGRAM [SIZE [FLAG...]]]
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$(realpath "$0")")/common.sh"

program=${1:-$build_dir/bin/cutlass_profiler}
size=${2:-16384}
shift $(($# < 2 ? $# : 2))
[[ -x $program ]] || die "$program is not a program; scripts/run.sh --version builds it"

kernels=(
  cutlass_simt_dgemm_128x128_8x2
  cutlass_simt_sgemm_128x128_8x2
  cutlass_simt_hgemm_256x128_8x2
  cutlass_tensorop_d884gemm_128x128_16x3
  cutlass_tensorop_tf32_s1688gemm_tf32_256x128_16x3
  cutlass_tensorop_bf16_s16816gemm_bf16_256x128_32x3
  cutlass_tensorop_h16816gemm_256x128_32x3
  cutlass_tensorop_s8_i16832gemm_s8_256x128_64x3
)
flags=(--warmup-iterations=5 --operation=gemm "--n=$size" "--k=$size" "--m=$size"
  --profiling-iterations=2 "$@")
[[ $(basename "$program") == cutlass_profiler ]] || flags+=(--compat)

# Prints the best figure, and fails unless there are rows and each one passed and has a figure.
read_figure() {
  awk -F, -v marker="gemm,$1" '
    index($0, marker) {
      rows++
      if ($0 !~ /,passed,success,/ || !($NF + 0 > 0)) faults++
      if ($NF + 0 > best) best = $NF + 0
    }
    END {
      printf "%10.1f GFLOP/s, %d of %d rows passed", best, rows - faults, rows
      exit !rows || faults
    }'
}

failures=0
for kernel in "${kernels[@]}"; do
  start=$SECONDS status=0 verdict=ok
  output=$("$program" "${flags[@]}" "--kernels=${kernel}_*" 2>&1) || status=$?
  figure=$(read_figure "$kernel" <<<"$output") && ((status == 0)) || verdict=FAILED
  printf '%-6s %-52s %s, exit %d, %d s\n' "$verdict" "$kernel" "$figure" "$status" \
    $((SECONDS - start))
  if [[ $verdict != ok ]]; then
    grep -E -A2 '^gemmprof:|Reason:' <<<"$output" >&2 || true
    failures=$((failures + 1))
  fi
done
((failures == 0))
