#!/usr/bin/env bash
# Run in a folder with {any,blackwell,winners}/kernel.cu and plan/plan.cu. Compiles each by the
# command at its top, then links them into libraries that call a fake CUDA, and into the example.
set -euo pipefail
here=$(dirname "$(realpath "$0")")

compile() {
  cd "$1"
  read -ra command < <(sed -n '1,5s|^// *nvcc|nvcc|p' kernel.cu)
  "${command[@]}" -Xptxas=-v -Xcompiler=-fPIC,-Wall,-Wextra,-Wno-missing-field-initializers 2>&1 |
    tee compiler.log
  nvcc -x c++ -std=c++17 -Xcompiler=-fPIC -I. -I"$here/../../library/"{kernels,include} \
    -DPROBE="probe_$1" -c "$here/probe.cu"
}

compile any &
first=$!
(compile blackwell)
(
  cd plan
  read -ra command < <(sed -n '1,5s|^// *nvcc|nvcc|p' plan.cu)
  "${command[@]}" -Xcompiler=-fPIC
  nvcc -Xcompiler=-std=c99,-Wall,-Wextra,-Werror -I. -c "$here/../../examples/call_plan.c"
)
(
  compile winners
  nvcc -x c++ -std=c++17 -I. -c "$here/../../examples/call_exported.cu"
)
wait "$first"

fakes=$(grep -o '__wrap_[A-Za-z_]*' "$here/fake_cuda.cpp" | sed 's/__wrap_/--wrap=/' | paste -sd,)
link() { nvcc --no-device-link "$@"; }
link -shared -Xlinker="$fakes" {any,blackwell,winners}/{kernel,probe}.o -o all.so
link -shared -Xlinker="$fakes" winners/kernel.o -o winners.so
link winners/{kernel,call_exported}.o -o call_exported
link -shared -Xlinker="$fakes" plan/plan.o -o plan.so
link plan/{plan,call_plan}.o -o call_plan
