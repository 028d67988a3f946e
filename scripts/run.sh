#!/usr/bin/env bash
# Sets up, builds and runs gemmprof with the arguments given.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$(realpath "$0")")/common.sh"

program=$build_dir/bin/gemmprof
stamp=$build_dir/run.stamp

# Where CMake looks for a toolkit. When this changes, a CPU-only build may gain its GPU parts.
toolkit_clues() {
  echo "$(command -v nvcc)" /usr/local/cuda* "${CUDAToolkit_ROOT-}" "${CUDA_PATH-}"
}

is_fresh() {
  [[ -x $program && -f $stamp && $(<"$stamp") == "$(toolkit_clues)" ]] &&
    [[ -z $(find "$root"/{CMakeLists.txt,cmake,library,profiler,reference} \
      -newer "$stamp" -print -quit) ]]
}

if ! is_fresh; then
  mkdir -p "$build_dir" || die "cannot build in $build_dir; set GEMMPROF_BUILD_DIR"
  {
    flock 9 # Of several that start at once, one builds.
    if ! is_fresh; then
      toolkit_clues >"$stamp.new" # Dated before the build, so that edits during it count.
      configure
      build gemmprof
      mv "$stamp.new" "$stamp"
    fi
  } 9>"$build_dir/run.lock"
fi
exec "$program" "$@"
