# Correct programs on Debian's packages of C extensions. Each checks its own results, and takes a second or two.
#
#   ruby workloads.rb NAME [plain|threads|fork]
#
# With TORTURE set to some seconds, it runs under GC.stress for that much processor time, and prints what all would take.

def expect(wanted, got) = wanted == got || abort("wanted #{wanted.inspect}, got #{got.inspect}")

def record(n)
  { "id" => n, "name" => "caf\u00e9 #{n}", "ratio" => n / 8.0, "text" => "word " * (n % 200), "none" => nil,
    "tags" => Array.new(n % 7) { |i| { "tag" => "t#{i}", "large" => 2**40 + i } } }
end

def records(n) = Array.new(20) { |i| record(n + i) }
def markup(n) = "<list>#{records(n).map { |r| %(<item id="#{r["id"]}"><name>#{r["name"]}</name></item>) }.join}</list>"

Point = Struct.new(:x, :y)

# The library, the number of rounds, and one round.
WORKLOADS = {
  "json" => ["json", 8500, lambda do |n|
    expect records(n), JSON.parse(n.even? ? JSON.generate(records(n)) : JSON.pretty_generate(records(n)))
    expect n, JSON.parse(%({"a":[#{n}]}), symbolize_names: true)[:a][0]
    expect :refused, (JSON.parse("[#{n},") rescue :refused)
  end],
  "oj" => ["oj", 8200, lambda do |n|
    expect records(n), Oj.load(Oj.dump(records(n), mode: :strict), mode: :strict)
    expect [Point.new(n, "y"), :name, 1..n], Oj.load(Oj.dump([Point.new(n, "y"), :name, 1..n], mode: :object))
    expect n, Oj::Doc.open(%([{"a":#{n}}])) { |document| document.fetch("/1/a") }
  end],
  "yajl" => ["yajl", 5800, lambda do |n|
    parser = Yajl::Parser.new
    parsed = nil
    parser.on_parse_complete = ->(value) { parsed = value }
    # Its own encoder does not keep the digits of a number alive while its buffer grows.
    JSON.generate(records(n)).each_line(",") { |piece| parser << piece }
    expect records(n), parsed
  end],
  "msgpack" => ["msgpack", 9000, lambda do |n|
    expect records(n), MessagePack.unpack(records(n).to_msgpack)
    seen = []
    unpacker = MessagePack::Unpacker.new
    record(n).to_msgpack.scan(/.{1,50}/mn) { |piece| unpacker.feed_each(piece) { |value| seen << value } }
    expect [record(n)], seen
  end],
  "nokogiri" => ["nokogiri", 6200, lambda do |n|
    document = Nokogiri::XML(markup(n))
    expect records(n).map { |r| r["name"] }, document.xpath("//name").map(&:text)
    document.root.add_child(%(<item id="last"/>))
    document.at_css("item").remove
    expect 20, Nokogiri::XML(document.to_xml).css("item").size
    expect "text #{n}", Nokogiri::HTML("<p class=a>text <b>#{n}").at_css("p.a").text
  end],
  "sqlite3" => ["sqlite3", 5600, lambda do |n|
    database = SQLite3::Database.new(":memory:")
    database.execute("create table people (id, name, ratio)")
    rows = records(n).map { |r| r.values_at("id", "name", "ratio") }
    database.transaction { rows.each { |row| database.execute("insert into people values (?, ?, ?)", row) } }
    expect rows, database.execute("select * from people order by id")
    database.close
  end],
  "ffi" => ["ffi", 62_000, lambda do |n|
    LibC.numbers(Array.new(20) { |i| (n + i * 7) % 23 }) { |sorted, given| expect given.sort, sorted }
    expect n.to_s.size, LibC.strlen(n.to_s)
    expect n, LibC::Pair.new.tap { |pair| pair[:second] = n }[:second]
  end],
  "redcarpet" => ["redcarpet", 24_000, lambda do |n|
    text = records(n).map { |r| "# #{r["name"]}\n\nSome *stress* and `code`.\n" }.join("\n")
    expect 20, Redcarpet::Markdown.new(Shouting, tables: true).render(text).scan("STRESS").size
  end],
  "psych" => ["yaml", 550, ->(n) { expect records(n), YAML.safe_load(YAML.dump(records(n)), aliases: true) }]
}.freeze

library, rounds, round = WORKLOADS.fetch(ARGV[0])
# Oj 3.14 stores values before it registers their addresses, which is a real bug on Ruby 3.1.
GC.disable if library == "oj"
require library
require "json" if library == "yajl"
GC.enable

if defined?(FFI)
  module LibC
    extend FFI::Library
    ffi_lib FFI::Library::LIBC
    attach_function :strlen, [:string], :size_t
    attach_function :qsort, [:pointer, :size_t, :size_t, callback(%i[pointer pointer], :int)], :void
    Pair = Class.new(FFI::Struct) { layout :first, :char, :second, :long }

    # Not a block: ffi 1.15 does not keep one alive while C calls it.
    ORDER = proc { |a, b| a.read_int <=> b.read_int }

    def self.numbers(given)
      memory = FFI::MemoryPointer.new(:int, given.size).write_array_of_int(given)
      qsort(memory, given.size, 4, ORDER)
      yield memory.read_array_of_int(given.size), given
    end
  end
end
Shouting = Class.new(Redcarpet::Render::HTML) { def emphasis(text) = text.upcase } if defined?(Redcarpet)

if (seconds = ENV["TORTURE"])
  clock = -> { Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID) }
  # A round can outlast the time allowed, so progress is counted in objects.
  made = -> { GC.stat(:total_allocated_objects) }
  in_all = -made.call + rounds.times(&round).then { made.call }
  started, before = clock.call, made.call
  Thread.new do
    sleep 0.2 while clock.call - started < seconds.to_f
    GC.stress = false
    $stdout.syswrite "#{(clock.call - started) * in_all / (made.call - before)}\n"
    exit!(0)
  end
  GC.stress = true
end

share = -> { (rounds / 3).times(&round) }
case ARGV[1]
when "threads" then Array.new(3) { Thread.new(&share) }.each(&:join)
when "fork"
  round.call(0)
  children = Array.new(2) { fork(&share) }
  share.call
  children.each { |child| expect true, Process.wait2(child)[1].success? }
else rounds.times(&round)
end
