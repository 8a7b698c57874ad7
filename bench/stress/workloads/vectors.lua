-- Small objects that die at once, in a program that has loaded a module.
require "lfs"

local Vector = {}
Vector.__index = Vector
local function vector(x, y) return setmetatable({ x = x, y = y }, Vector) end
function Vector.__add(a, b) return vector(a.x + b.x, a.y + b.y) end
function Vector:scaled(factor) return vector(self.x * factor, self.y * factor) end

local bodies = {}
for i = 1, 1000 do bodies[i] = { place = vector(i, -i), speed = vector(1, i % 7) } end
for _ = 1, tonumber(... or 800) do
  for _, body in ipairs(bodies) do body.place = body.place + body.speed:scaled(0.5) end
end
print(math.floor(bodies[500].place.y))
return bodies
