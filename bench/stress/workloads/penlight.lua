local lfs = require "lfs"
local List, dir, pretty = require "pl.List", require "pl.dir", require "pl.pretty"
local stringx, tablex, template = require "pl.stringx", require "pl.tablex", require "pl.template"

local library = require("pl.path").dirname(package.searchpath("pl.List", package.path))
local sum = 0
for _ = 1, tonumber(... or 25) do
  local files = List(dir.getfiles(library, "*.lua")):sort():map(function(name)
    local file <close> = assert(io.open(name))
    return { name = name, size = lfs.attributes(name, "size"), words = #stringx.split(file:read "a") }
  end)
  local copy = pretty.read(pretty.write(tablex.deepcopy(files)))
  sum = sum + #template.substitute("# for _, f in ipairs(files) do\n$(f.size) $(f.words)\n# end\n",
    { files = copy, ipairs = ipairs })
end
print(sum)
