local uv = require "luv"

local left, sum = 60000, 0
local function step()
  local timer = uv.new_timer()
  timer:start(0, 0, function()
    sum = sum + #uv.fs_stat("/").type
    left = left - 1
    timer:close(left > 0 and step or nil)
  end)
end
step()
uv.run()
print(sum)
