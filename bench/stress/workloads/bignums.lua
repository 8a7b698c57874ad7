-- Userdata with finalizers, whose native halves come from malloc.
local bignum = require "openssl.bignum"

local modulus, sum = bignum.new "170141183460469231731687303715884105727", 0
for round = 1, tonumber(... or 3500) do
  local product = bignum.new(round)
  for factor = 2, 50 do product = product * bignum.new(factor) % modulus end
  sum = sum + #product:tohex()
end
print(sum)
