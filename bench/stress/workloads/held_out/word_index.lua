local state = 7
local function random(limit)
  state = (state * 1103515245 + 12345) % 2147483648
  return state // 65536 % limit + 1
end

local index, found = {}, 0
for document = 1, 20000 do
  local words = {}
  for i = 1, 60 do words[i] = "W" .. random(150) * random(150) end
  for word in table.concat(words, " "):lower():gmatch "%w+" do
    index[word] = index[word] or {}
    table.insert(index[word], document)
  end
end
for _, documents in pairs(index) do found = found + #documents end
print(found)
return index
