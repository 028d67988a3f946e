#!/usr/bin/env bash
# Usage: completion_test.sh PROGRAM
set -u
# shellcheck source=scripts/completion.bash
source "$(dirname "$0")/../../scripts/completion.bash"
program=$1
status=0

# expect COMPLETIONS WORD... The words are split as Bash splits them, and the last is completed.
expect() {
  local wanted=$1
  shift
  COMP_WORDS=("$program" "$@")
  COMP_CWORD=$#
  _gemmprof "$program" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
  [[ ${COMPREPLY[*]} == "$wanted" ]] && return
  echo "'$*' gives '${COMPREPLY[*]}', not '$wanted'"
  status=1
}

expect "--plugin --plugin-flags" --plug
expect "--verification-providers" --m = 64 --verification-p
expect "report" rep
expect "--output" report old.json --outp
expect "" report --plug
expect "one quick full" --search =
expect "dry_run" --mode = d
expect "cublas cublas_tuned" --providers cu
expect "h100" --arch = h1
expect "" --plugin = "" # File names are left to Bash.
exit $status
