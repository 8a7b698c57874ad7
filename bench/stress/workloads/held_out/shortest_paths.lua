local size = 300
local function key(x, y) return x .. "," .. y end

local distance, queue, first = { [key(1, 1)] = 0 }, { { 1, 1 } }, 1
while queue[first] do
  local x, y = table.unpack(queue[first])
  first = first + 1
  for _, step in ipairs { { 0, 1 }, { 1, 0 }, { 0, -1 }, { -1, 0 } } do
    local a, b = x + step[1], y + step[2]
    if a >= 1 and a <= size and b >= 1 and b <= size and (a * 7 + b * 13) % 11 ~= 0 and not distance[key(a, b)] then
      distance[key(a, b)] = distance[key(x, y)] + 1
      queue[#queue + 1] = { a, b }
    end
  end
end
print(#queue)
return distance
