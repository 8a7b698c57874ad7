local cjson = require "cjson"

local users = {}
for i = 1, 3500 do users[i] = { id = i, name = "user " .. i, tags = { "a" .. i % 50, "b" .. i % 7 }, score = i / 8 } end

local sum = 0
for _ = 1, tonumber(... or 100) do
  local text = cjson.encode(users)
  for _, user in ipairs(cjson.decode(text)) do sum = sum + #user.name + #user.tags end
end
print(sum)
return users
