local mime, ltn12, url = require "mime", require "ltn12", require "socket.url"

local sum = 0
for i = 1, 60000 do
  local link = url.parse(("http://example.org/inbox/%d?from=a%%20b#part"):format(i))
  local parts = {}
  ltn12.pump.all(ltn12.source.string((url.build(link) .. " = café\n"):rep(20)),
    ltn12.sink.chain(ltn12.filter.chain(mime.encode "base64", mime.wrap "base64"), (ltn12.sink.table(parts))))
  sum = sum + #mime.unb64(table.concat(parts))
end
print(sum)
