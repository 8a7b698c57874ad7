local cjson = require "cjson"
local tablex = require "pl.tablex"

for group = 1, 30 do
  describe("group " .. group, function()
    local record
    before_each(function() record = { id = group, tags = { "a", "b" }, nested = { depth = 1 } } end)

    for case = 1, 5 do
      it("survives encoding " .. case, function() assert.are.same(record, cjson.decode(cjson.encode(record))) end)
      it("calls back " .. case, function()
        local callback = spy.new(function(value) return value end)
        tablex.foreachi(record.tags, function(tag) callback(tag) end)
        assert.spy(callback).was.called(2)
        assert.has_error(function() cjson.decode "{" end)
      end)
    end
  end)
end
