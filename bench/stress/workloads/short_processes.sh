#!/bin/sh
# A suite that starts an interpreter for each of its tests.
set -e
for n in $(seq 400); do
  lua5.4 -e "local cjson = require 'cjson'
             local list = {}
             for i = 1, $n % 50 + 1 do list[i] = {id = i, name = 'item ' .. i} end
             print(#cjson.decode(cjson.encode(list)))"
done
