#!/usr/bin/env bash
# For a benchmark to source: sets `root` and `build`, and moves to a folder that goes when the script ends.
set -euo pipefail
shopt -s inherit_errexit
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
# shellcheck disable=SC2034
build=$root/build
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# Prints the processor seconds that a command takes. Its messages are left in `log`, and its exit code in `code`.
timed() {
  local TIMEFORMAT='%3U %3S'
  { time { "$@" >log 2>&1 && echo 0 || echo $?; } >code; } 2>&1 | awk '{ print $1 + $2 }'
}
