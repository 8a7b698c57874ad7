local function tree(depth)
  if depth == 0 then return {} end
  return { tree(depth - 1), tree(depth - 1) }
end

local function count(node)
  return node[1] and 1 + count(node[1]) + count(node[2]) or 1
end

local kept, sum = { tree(16), tree(13) }, 0
for _ = 1, tonumber(... or 400) do sum = sum + count(tree(12)) end
print(sum + count(kept[1]))
return kept
