#!/usr/bin/env bash
# Sets up, builds and runs the tests. Arguments go to ctest, as in `scripts/test.sh -R Worker`.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$(realpath "$0")")/common.sh"

configure_with_tests
build all
# The tests share one GPU and its memory, so few run at once.
CTEST_PARALLEL_LEVEL=${CTEST_PARALLEL_LEVEL:-2} \
  exec ctest --test-dir "$build_dir" --output-on-failure --no-tests=error "$@"
