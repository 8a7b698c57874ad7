-- A pipeline of short-lived coroutines and closures, with no module.
local function map(source, change)
  return coroutine.wrap(function()
    for item in source do coroutine.yield(change(item)) end
  end)
end

local sum = 0
for round = 1, tonumber(... or 30000) do
  local words = ("one two three four five six " .. round):gmatch "%S+"
  for item in map(map(words, string.upper), function(word) return { word = word .. round } end) do
    sum = sum + #item.word
  end
end
print(sum)
