#!/usr/bin/env bash
# Tries each way of taking gemmprof away from its checkout, after scripts/test.sh has built it.
# Usage: check_install.sh [packages] [fetch_content] [no_toolkit] [wheel]. The default is all.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$(realpath "$0")")/common.sh"

apt_install git dpkg-dev file
set_up_cmake
have ninja && export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# Shows a command's output only if it fails.
quietly() {
  "$@" >"$work/log" 2>&1 && return
  cat "$work/log" >&2
  die "this failed: $*"
}

# copy_checkout FOLDER takes changes that are not committed too.
copy_checkout() {
  mkdir "$1"
  git -C "$root" ls-files -z --cached --others --exclude-standard |
    tar -C "$root" --null --ignore-failed-read -T - -c | tar -C "$1" -x
}

# use_library FOLDER CMAKE_OPTION... builds a separate project, and runs its program.
use_library() {
  local folder=$1
  shift
  mkdir "$folder"
  cp "$root/examples/find_and_run.cpp" "$root/examples/plugins/cpu_gemm.c" "$folder"
  cp "$root/test/install/consumer.cmake" "$folder/CMakeLists.txt"
  quietly cmake -S "$folder" -B "$folder/build" "$@"
  quietly cmake --build "$folder/build"
  quietly "$folder/build/find_and_run"
}

# installed PROGRAM FLAG... runs with none of this shell's variables.
installed() { quietly env -i PATH=/usr/bin:/bin HOME="$work" "$@"; }

# profile PREFIX PLUGIN
profile() {
  installed "$1/bin/gemmprof" --device=cpu --m=64 --n=48 --k=32 --plugin="$2" --format=csv
  if ! grep -q '"gemmprof",.*,"passed"' log || ! grep -q '"row_updates","passed"' log; then
    die "$1/bin/gemmprof did not pass its own kernel and the plug-in's: $(<log)"
  fi
}

packages() {
  quietly cpack --config "$build_dir/CPackConfig.cmake" -B packed
  mkdir tar
  tar -C tar --strip-components=1 -xf packed/*.tar.gz
  dpkg-deb --extract packed/*.deb deb
  local prefix file
  for prefix in "$work/tar" "$work/deb/usr"; do
    for file in include/gemmprof/plugin.h share/gemmprof/report.schema.json \
      share/bash-completion/completions/gemmprof; do
      [[ -s $prefix/$file ]] || die "$prefix lacks $file"
    done
    [[ ! -L $prefix/bin/cutlass_profiler ]] || die "$prefix has cutlass_profiler unasked"
    if grep -rlF -e "$root/" -e "$build_dir/" "$prefix/bin" "$prefix"/lib*/cmake; then
      die "these files name the checkout"
    fi
    profile "$prefix" "$prefix/share/doc/gemmprof/examples/plugins/cpu_gemm.c"
  done
  if has_cuda; then installed tar/bin/gemmprof --mode=compile --arch=h100 --search=one; fi
  use_library from_package -DCMAKE_PREFIX_PATH="$work/tar"
  profile tar from_package/build/libcpu_gemm.so
}

fetch_content() {
  copy_checkout repository
  quietly git -C repository init --initial-branch=main
  git -C repository add --all
  quietly git -C repository -c user.name=test -c user.email= commit --message="A copy"
  use_library fetched -DGEMMPROF_URL="file://$work/repository"
}

# With the main build's settings and layout, ccache has most objects.
mapfile -t settings < <(sed -nE 's/^(CMAKE_(BUILD_TYPE|CXX_FLAGS\w*|CXX_COMPILER(_LAUNCHER)?):.*)/-D\1/p
  s/^(GEMMPROF_WERROR:.*)/-D\1/p' "$build_dir/CMakeCache.txt")

no_toolkit() {
  copy_checkout checkout
  quietly cmake -S checkout -B checkout/build "${settings[@]}" \
    -DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON -DGEMMPROF_CUTLASS_PROFILER_LINK=ON
  CCACHE_BASEDIR=$work/checkout quietly cmake --build checkout/build
  quietly cmake --install checkout/build --prefix "$work/cpu_only"
  rm -rf checkout
  if ldd cpu_only/bin/gemmprof | grep -E 'nvrtc|cuda'; then die "the build with no toolkit needs CUDA"; fi
  profile cpu_only cpu_only/share/doc/gemmprof/examples/plugins/cpu_gemm.c
  installed cpu_only/bin/cutlass_profiler --m=16 --n=16 --k=16 --A=f32:row --B=f32:row --C=f32:row
  grep -q 'Disposition: Passed' log || die "cutlass_profiler did not answer as the old tool: $(<log)"
}

# PyTorch's CPU build comes from conda-forge, since PyPI's brings gigabytes of CUDA.
wheel() {
  have micromamba || die "the check of the wheel needs micromamba, to get PyTorch"
  quietly micromamba create --yes --prefix "$work/python" --channel conda-forge \
    'pytorch-cpu>=2.13' pandas pytest pip
  copy_checkout source
  CCACHE_BASEDIR=$work/source quietly python/bin/pip wheel --no-deps --wheel-dir wheels ./source \
    -Cbuild-dir=build "${settings[@]/#/-Ccmake.args=}"
  rm -rf source
  quietly python/bin/pip install wheels/*.whl transformers 'nvidia-cuda-nvrtc-cu12==12.8.*'
  python/bin/pytest --quiet -p no:cacheprovider "$root/test/python" >&2
}

(($#)) || set -- packages fetch_content no_toolkit wheel
for check; do
  start=$SECONDS
  case $check in
    packages) packages ;;
    fetch_content) fetch_content ;;
    no_toolkit) no_toolkit ;;
    wheel) wheel ;;
    *) die "there is no check named $check" ;;
  esac
  say "$check passed in $((SECONDS - start)) s"
done
