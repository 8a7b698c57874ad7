#!/bin/sh
# Pebble builds a list of 100 MiB, and works beside it.
#
#   long_list.sh PEBBLE
{
  echo nil
  yes item cons | head -n 550000
  yes left right concat drop | head -n 400000
  echo greeting print
} | "$1" --script /dev/stdin
