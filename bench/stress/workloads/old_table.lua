-- Keeps writing a module's results into one large old table, which every young collection has to walk.
local cjson = require "cjson"

local cache = {}
for i = 1, 50000 do cache[i] = "entry " .. i end

local sum = 0
for i = 1, 10000 * tonumber(... or 60) do
  local slot = 1 + i * 7919 % #cache
  cache[slot] = cjson.encode { slot, "value" }
  sum = sum + #cache[slot]
end
print(sum)
return cache
