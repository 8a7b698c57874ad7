-- A short run, in which the work budget's grant is most of the cost.
local lpeg = require "lpeg"

local field = '"' * lpeg.Cs((lpeg.P(1) - '"' + lpeg.P '""' / '"') ^ 0) * '"' + lpeg.C((1 - lpeg.S ',\n"') ^ 0)
local file = lpeg.Ct((lpeg.Ct(field * ("," * field) ^ 0) * "\n") ^ 0)

local lines = {}
for i = 1, 2000 do lines[i] = ('%d,"Name ""%d"", junior",%d.%02d,city%d\n'):format(i, i, i % 500, i % 100, i % 37) end
local text = table.concat(lines)

local sum, rows = 0, nil
for _ = 1, tonumber(... or 80) do
  rows = file:match(text)
  sum = sum + #rows + #rows[#rows][2]
end
print(sum)
return rows
