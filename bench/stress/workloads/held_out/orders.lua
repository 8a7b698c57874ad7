-- A long run, whose heap grows to tens of megabytes.
local cjson = require "cjson"

local customers, sum = {}, 0
for i = 1, 600000 do
  local order = cjson.decode(cjson.encode {
    customer = "c" .. i % 40000,
    lines = { { item = "item " .. i % 977, count = i % 5 }, { item = "postage", count = 1 } },
  })
  customers[order.customer] = order
  for _, line in ipairs(order.lines) do sum = sum + line.count end
end
print(sum)
return customers
