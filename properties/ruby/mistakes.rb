# Runs cases of mistakes.c once each, as a small test would: ruby -I FOLDER mistakes.rb CASE...
# With no case, it lists them. With TORTURE set, they run under GC.stress.
require "mistakes"

class Cached; end

def expect(wanted, got) = wanted == got || abort("wanted #{wanted.inspect}, got #{got.inspect}")
def word = "wo" + "rd"
Wordy = Class.new { def to_str = word }
def fill(box) = box.tap { box.put(word) }

CASES = {
  unguarded_long_string: -> { expect true, Mistakes.unguarded_long_string },
  unguarded_short_string: -> { expect true, Mistakes.unguarded_short_string },
  copied_from_temporary: -> { expect '"' + "y" * 1999, Mistakes.copied_from_temporary("y" * 2000) },
  unguarded_across_yield: lambda do
    seen = []
    Mistakes.unguarded_across_yield(1..500, 3) { |number| seen << number.to_s }
    expect %w[1 2 3], seen
  end,
  unguarded_struct: -> { expect false, Mistakes.unguarded_struct },
  unregistered_global: -> { expect "hello", Mistakes.unregistered_global },
  kept_argument: lambda do
    Mistakes.remember(word)
    expect "word", Mistakes.recall
  end,
  unscanned_buffer: -> { expect %w[x xx xxx xxxx], Mistakes.unscanned_buffer(4) },
  unmarked_field: -> { expect "word", fill(Mistakes.unmarked_field).get },
  missing_barrier: -> { expect "word", fill(Mistakes.missing_barrier).get },
  missing_update: -> { expect "word", fill(Mistakes.missing_update).get },
  moved_class: lambda do
    Mistakes.cache_class
    expect "Cached", Mistakes.moved_class
  end,
  short_mark_loop: -> { expect "word", Mistakes.new_stack.push(word).push(word).pop },
  unmarked_parent: -> { expect 1, Mistakes.new_stack.push(1).cursor.depth },
  dynamic_symbol: -> { 2.times { expect 6, Mistakes.dynamic_symbol.size } },
  unregistered_too_soon: lambda do
    Mistakes.hold_briefly(word)
    expect 4, Mistakes.held_length
  end,
  converted_in_helper: -> { expect true, Mistakes.converted_in_helper(Wordy.new, Wordy.new) },
  raw_element_store: lambda do
    list = [nil]
    4.times { GC.start }
    Mistakes.raw_element_store(list)
    Mistakes.gather(*1..8)
    expect ["x" * 12], list
  end,
  kept_bytes: lambda do
    Mistakes.keep_bytes(word)
    expect "word", Mistakes.read_kept_bytes
  end
}.freeze

puts CASES.keys if ARGV.empty?
GC.stress = true if ENV["TORTURE"]
ARGV.each { |name| CASES.fetch(name.to_sym).call }
