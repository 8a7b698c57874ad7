#!/bin/sh
# A suite of 800 processes, each of which makes a few dozen values.
#
#   short_pebbles.sh PEBBLE
set -e
for n in $(seq 800); do
  "$1" nil "$n" cons two cons three four concat cons dup reverse cons dup reverse print greeting cons reverse print
done
