-- Each workload takes a number of rounds, prints a checksum, and returns what it keeps alive.
local json = require "dkjson"

local orders = {}
for i = 1, 60 do orders[i] = { id = i, customer = "customer " .. i, items = { i, i * 2.5, "a\n" .. i }, paid = i % 2 == 0 } end

local sum = 0
for _ = 1, tonumber(... or 400) do
  local text = json.encode(orders)
  sum = sum + #text + json.decode(text)[60].id
end
print(sum)
return orders
