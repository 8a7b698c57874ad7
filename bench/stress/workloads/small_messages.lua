-- The dearest case for young collections: nearly every allocation is a module's, and the heap is tiny.
local cjson = require "cjson"

local message = cjson.encode { ids = { 1, 2, 3 }, user = { name = "someone", groups = { { 1 }, { 2 } } }, kind = "ping" }
local sum = 0
for _ = 1, 1000 * tonumber(... or 300) do sum = sum + #cjson.decode(message).user.groups end
print(sum)
