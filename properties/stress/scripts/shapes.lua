-- lua5.4 shapes.lua MODULE CASE
local m = package.loadlib(arg[1], "luaopen_shapes")()
package.loaded.shapes = m

local function fresh() return ("text "):rep(12) end
local function work() for i = 1, 5 do local _ = { i } end end
local function long(letter) return setmetatable({}, { __tostring = function() return letter:rep(3000) end }) end

local cases = {}
function cases.settings() m.configure(fresh()) work() m.separator() end
function cases.new_reader() local reader = m.new_reader(fresh()) work() m.read_byte(reader) end
function cases.new_cursor() local cursor = m.new_cursor(m.new_reader "constant") work() m.tell(cursor) end
function cases.join_names() m.join_names(long "a", long "b") end
function cases.describe() m.describe { width = 640.5, height = 480.5 } end
function cases.reject_key() pcall(function() m.reject_key {} end) end
function cases.run_arguments() m.run_arguments(1.5, 2.5, 3.5) end
function cases.worker() m.start_worker() work() m.worker_status() end
function cases.register_reader()
  local registry = { reader = false }
  m.register_reader(m.new_reader "constant", registry)
  work()
  m.registered_position(registry)
end
function cases.wrap_text() local reader = m.wrap_text(fresh()) work() m.read_byte(reader) end
function cases.copy_name() m.copy_name "name" end
function cases.shares_a_helper() m.shout(1.5) m.ask(2.5) end
function cases.reuse_buffer() m.reuse_buffer(os.getenv "WAY") end
function cases.sort_numbers() m.sort_numbers() end

cases[arg[2]]()
