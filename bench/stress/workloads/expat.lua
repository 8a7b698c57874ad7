local lom = require "lxp.lom"

local books = {}
for i = 1, 1500 do
  books[i] = ('<book id="%d"><title>Title %d</title><price unit="EUR">%d</price></book>'):format(i, i, i % 90)
end
local xml = "<shelf>" .. table.concat(books) .. "</shelf>"

local sum, shelf = 0, nil
for _ = 1, tonumber(... or 80) do
  shelf = lom.parse(xml)
  for _, book in ipairs(shelf) do sum = sum + tonumber(book[2][1]) end
end
print(sum)
return shelf
