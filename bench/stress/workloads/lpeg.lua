local lpeg = require "lpeg"
local re = require "re"

local space = lpeg.S " " ^ 0
local expression = lpeg.P {
  "sum",
  sum = lpeg.Ct(lpeg.V "product" * (lpeg.C(lpeg.S "+-") * space * lpeg.V "product") ^ 0),
  product = lpeg.Ct(lpeg.V "atom" * (lpeg.C(lpeg.S "*/") * space * lpeg.V "atom") ^ 0),
  atom = (lpeg.R "09" ^ 1 / tonumber + lpeg.C(lpeg.R "az" * lpeg.R "09" ^ 0) + "(" * lpeg.V "sum" * ")") * space,
}

local sources, trees = {}, {}
for i = 1, 1500 do sources[i] = ("x%d * (%d + y%d) - %d / z"):format(i, i * 7, i % 13, i) end

local sum = 0
for _ = 1, tonumber(... or 120) do
  for i, source in ipairs(sources) do
    trees[i] = expression:match(source)
    sum = sum + #trees[i]
  end
  sum = sum + #re.gsub(table.concat(sources, "\n", 1, 100), "[0-9]+", "<%0>")
end
print(sum)
return trees
