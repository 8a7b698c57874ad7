local database = require("luasql.sqlite3").sqlite3():connect ":memory:"
database:execute "create table people (id integer, name text, town text)"
for i = 1, 5000 do database:execute(("insert into people values (%d, 'person %d', 'town %d')"):format(i, i, i % 50)) end

local sum, people = 0, {}
for _ = 1, tonumber(... or 60) do
  local cursor = database:execute "select * from people"
  for row in function() return cursor:fetch({}, "a") end do
    people[row.id] = row
    sum = sum + #row.name
  end
end
print(sum)
return people
