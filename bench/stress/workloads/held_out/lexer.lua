local lpeg = require "lpeg"
local P, R, S, C, Cc, Ct, Cp = lpeg.P, lpeg.R, lpeg.S, lpeg.C, lpeg.Cc, lpeg.Ct, lpeg.Cp

local function token(kind, pattern) return Ct(Cc(kind) * Cp() * C(pattern)) end
local letter, digit = R("az", "AZ") + "_", R "09"
local lexer = Ct((S " \n" ^ 1 + token("name", letter * (letter + digit) ^ 0) + token("number", digit ^ 1) +
  token("text", '"' * (1 - P '"') ^ 0 * '"') + token("mark", 1)) ^ 0)

local count = 0
for round = 1, 400 do
  local source = ('if (total_%d > 100) { print("large", total_%d * 3); }\n'):format(round, round):rep(50)
  count = count + #lexer:match(source)
end
print(count)
