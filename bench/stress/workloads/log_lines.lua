local rex = require "rex_pcre2"

local entry = rex.new [[^(\S+) \[(\d+)\] (GET|POST) (\S+) (\d+)$]]
local hits = {}
for i = 1, 1000 * tonumber(... or 200) do
  local line = ("10.0.%d.%d [%d] GET /page/%d %d"):format(i % 200, i % 251, i, i % 3000, 200 + i % 3)
  local _, _, _, path = entry:match(line)
  hits[path] = (hits[path] or 0) + 1
end
print(hits["/page/7"])
return hits
