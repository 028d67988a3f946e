# shellcheck shell=bash
# Bash completion for gemmprof. It asks the program for its commands, flags and values each time.

# The names that the main command's flag takes, which it lists when it refuses another.
_gemmprof_values() {
  local program=$1 flag=$2
  "$program" --help | grep -qE -- "^  $flag NAMES?( |\$)" || return 0
  "$program" "$flag=?" --version 2>&1 | sed -nE 's/.* is not one of //p' |
    sed -E 's/ \([^)]*\)//g; s/.*: //; s/;.*//; s/,//g'
}

_gemmprof() {
  local program=${COMP_WORDS[0]/#\~/$HOME} current=$2 previous=$3 command=() choices=
  ((COMP_CWORD > 1)) && [[ ${COMP_WORDS[1]} != -* ]] && command=("${COMP_WORDS[1]}")
  # Bash makes three words of --flag=value.
  if [[ ${COMP_WORDS[COMP_CWORD]} == = ]]; then
    current=
  elif [[ $previous == = ]]; then
    previous=${COMP_WORDS[COMP_CWORD - 2]}
  fi

  if [[ $current == -* ]]; then
    choices="--help $("$program" "${command[@]}" --help 2>/dev/null |
      sed -nE 's/^  (--[[:alnum:]_-]+) .*/\1/p')"
  elif ((COMP_CWORD == 1)); then
    choices=$("$program" --help | sed -nE '/^Commands/,$ s/^  ([a-z]+)  .*/\1/p')
  elif [[ $previous == --* && ${#command[@]} == 0 ]]; then
    choices=$(_gemmprof_values "$program" "$previous")
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$current")
}

complete -o default -F _gemmprof gemmprof
