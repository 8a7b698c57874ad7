#include "canaries/pointer_search.h"

#include <cxxabi.h>
#include <fmt/core.h>
#include <sanitizer/allocator_interface.h>
#include <sanitizer/common_interface_defs.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <unordered_map>

#include "canaries/backtrace.h"
#include "canaries/census.h"
#include "engine/heap/wrapper.h"
#include "engine/values/array.h"
#include "engine/values/object.h"
#include "engine/values/string.h"

// The linker's bounds of the program's globals.
extern "C" char __data_start[], _end[];

namespace coalmine {
namespace {

// How many pointers are followed from an object into the native memory that it owns. Most globals are a
// library's, and point to memory that is older than the run, so it may have stale contents.
constexpr unsigned hops_from_object = 64;
constexpr unsigned hops_from_global = 1;

thread_local bool zeroing = false;

std::uintptr_t address_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

MachineWords words_in(const void* start, std::size_t bytes) {
  return {static_cast<const std::uintptr_t*>(start), bytes / sizeof(std::uintptr_t)};
}

template <typename T>
MachineWords words_in(std::span<T> items) {
  return words_in(items.data(), items.size_bytes());
}

// Empty unless the address is the start of one.
MachineWords malloc_block_at(std::uintptr_t address) {
  const auto* start = reinterpret_cast<const void*>(address);
  const bool plausible = address > system_page_bytes && address % alignof(std::max_align_t) == 0;
  if (!plausible || __sanitizer_get_ownership(start) == 0) return {};
  return words_in(start, __sanitizer_get_allocated_size(start));
}

bool has_destructor(const Block& block) { return registered_types[block.type].destroy != nullptr; }

// Without a string's text, and the heap's own link between the cells that have destructors.
MachineWords fields_of(const Block& block) {
  if (block.type == type_id<String>) return {};
  const MachineWords words = words_in(block.body(), block.bytes);
  return has_destructor(block) ? words.subspan(sizeof(CellWithDestructor) / sizeof(void*)) : words;
}

// The part of its store that one of the engine's containers is using.
std::optional<MachineWords> contents_of(const Block& cell) {
  if (cell.type == type_id<Array>) return words_in(reinterpret_cast<const Array*>(cell.body())->elements());
  if (cell.type != type_id<Object>) return std::nullopt;
  return words_in(reinterpret_cast<const Object*>(cell.body())->properties.entries());
}

// Whether `trace` visits a block that passes the test.
template <typename Trace, typename Test>
bool visits(Trace trace, Test test) {
  struct Finder : Inspector {
    explicit Finder(Test& wanted) : test(wanted) {}
    void reached(Block& block) override { found = found || test(block); }
    Test& test;
    bool found = false;
  } finder(test);
  Tracer tracer(&finder);
  trace(tracer);
  tracer.finish_marking();
  return finder.found;
}

auto trace_of(const Block& block) {
  return [&block](Tracer& tracer) { trace_block(block, tracer); };
}

std::string name_of(const std::type_info& type) {
  char* demangled = abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr);
  std::string name = short_name(demangled != nullptr ? demangled : type.name());
  std::free(demangled);
  return name;
}

Holder field_of(const Block& cell, std::string_view part) {
  return {"field-of-" + type_of(cell),
          fmt::format("{} of a live {}, which its trace function skips", part, type_of(cell))};
}

}  // namespace

BlockSet cells_that_trace(const Heap& heap, const Block& block) {
  BlockSet cells;
  for (const Block* cell : heap.guard().blocks()) {
    if (!cell->swept && visits(trace_of(*cell), [&](const Block& other) { return &other == &block; }))
      cells.insert(cell);
  }
  return cells;
}

ZeroedAllocations::ZeroedAllocations() {
  // The hooks cannot be removed, so only a process that has had a finding pays for them.
  [[maybe_unused]] static const int installed = __sanitizer_install_malloc_and_free_hooks(
      [](const volatile void* memory, std::size_t bytes) {
        if (zeroing) std::memset(const_cast<void*>(memory), 0, bytes);
      },
      [](const volatile void*) {});
  zeroing = true;
}

ZeroedAllocations::~ZeroedAllocations() { zeroing = false; }

PointerSearch::PointerSearch(Runtime& runtime, const Block& lost) : runtime_(runtime) {
  std::unordered_map<std::uintptr_t, std::vector<const Block*>> dead_holders;  // of each dead block
  std::vector<const Block*> dead;
  for (const Block* block : runtime.heap().guard().blocks()) {
    if (block->swept) continue;
    if (!is_marked(block->body())) {
      dead.push_back(block);
      dead_holders[address_of(block->body())];
    } else if (block->type == 0) {
      marked_stores_[address_of(block->body())] = block;
    } else {
      marked_cells_.push_back(block);
    }
  }
  for (const Block* block : dead) {
    for (const std::uintptr_t word : fields_of(*block)) {
      if (const auto held = dead_holders.find(word); held != dead_holders.end())
        held->second.push_back(block);
    }
  }
  for (std::vector<const Block*> next{&lost}; !next.empty();) {
    const Block* block = next.back();
    next.pop_back();
    if (leading_.emplace(address_of(block->body()), block).second)
      std::ranges::copy(dead_holders[address_of(block->body())], std::back_inserter(next));
  }
  for (const MachineWords words : runtime.heap().native_blocks().contents())
    native_blocks_[address_of(words.data())] = words;
  // Whatever points to one of these does not own it.
  for (const Executor* executor : runtime.executors()) searched_.insert(address_of(executor));
  for (const NativeHalf* half : runtime.heap().finalizers().halves())
    searched_.insert(address_of(allocation_at(address_of(half)).data()));
}

MachineWords PointerSearch::allocation_at(std::uintptr_t address) const {
  if (const auto above = native_blocks_.upper_bound(address); above != native_blocks_.begin()) {
    const auto& [start, words] = *std::prev(above);
    if (address - start < words.size_bytes()) return words;
  }
  return malloc_block_at(address);
}

bool PointerSearch::leads_to_it(std::uintptr_t word) const {
  const auto above = leading_.upper_bound(word);
  return above != leading_.begin() && word - std::prev(above)->first < std::prev(above)->second->bytes;
}

bool PointerSearch::any_leads_to_it(MachineWords words) const {
  for (const std::uintptr_t word : words) {
    if (leads_to_it(word)) return true;
  }
  return false;
}

bool PointerSearch::owns_pointer(MachineWords words, unsigned hops) {
  if (any_leads_to_it(words)) return true;
  if (hops == 0) return false;
  for (const std::uintptr_t word : words) {
    const MachineWords owned = allocation_at(word);
    if (!owned.empty() && searched_.insert(address_of(owned.data())).second && owns_pointer(owned, hops - 1))
      return true;
  }
  return false;
}

std::optional<Holder> PointerSearch::in_root_list() const {
  const Heap& heap = runtime_.heap();
  std::string_view found;
  const ValueVisitor look = [&](std::string_view list, std::span<const Value> values) {
    if (found.empty() && any_leads_to_it(words_in(values))) found = list;
  };
  runtime_.show_values(look);
  look("nursery", heap.nursery().values());
  look("root-frames", heap.root_frames().values());
  for (const NativeHalf* half : runtime_.heap().finalizers().halves())
    look("finalizer-handles", std::array{Value(half->wrapper())});
  if (found.empty()) return std::nullopt;
  return Holder{std::string(found),
                fmt::format("in the engine's list '{}', and not marked from there", found)};
}

const Block* PointerSearch::unvisited_cell() const {
  const auto cell = std::ranges::find_if(marked_cells_, [&](const Block* marked) {
    return visits(trace_of(*marked),
                  [&](const Block& block) { return leads_to_it(address_of(block.body())); });
  });
  return cell != marked_cells_.end() ? *cell : nullptr;
}

std::optional<Holder> PointerSearch::in_field(const BlockSet& except) {
  for (const Block* cell : marked_cells_) {
    if (any_leads_to_it(contents_of(*cell).value_or(MachineWords()))) return field_of(*cell, "in the store");
    if (except.contains(cell)) continue;
    for (const std::uintptr_t& word : fields_of(*cell)) {
      if (!owns_pointer({&word, 1}, has_destructor(*cell) ? hops_from_object : 0)) continue;
      return field_of(*cell, fmt::format("{} the field at offset {}", leads_to_it(word) ? "in" : "behind",
                                         address_of(&word) - address_of(cell->body())));
    }
  }
  return std::nullopt;
}

std::optional<Holder> PointerSearch::in_store(const BlockSet& except) const {
  for (const Block* cell : marked_cells_) {
    if (except.contains(cell) || contents_of(*cell)) continue;
    for (const std::uintptr_t word : fields_of(*cell)) {
      const auto store = marked_stores_.find(word);
      if (store != marked_stores_.end() && any_leads_to_it(fields_of(*store->second)))
        return field_of(*cell, "in the store");
    }
  }
  return std::nullopt;
}

std::optional<Holder> PointerSearch::in_native_object() {
  const auto holder = [](std::string_view what, const std::type_info& type) {
    return Holder{"field-of-" + name_of(type),
                  fmt::format("by the {} {}, with no root for it", what, name_of(type))};
  };
  for (const NativeHalf* half : runtime_.heap().finalizers().halves()) {
    if (owns_pointer(allocation_at(address_of(half)), hops_from_object))
      return holder("native half", typeid(*half));
  }
  for (const Runtime::StateRecord& state : runtime_.states()) {
    if (owns_pointer(words_in(state.object.get(), state.bytes), hops_from_object))
      return holder("runtime's state", *state.type);
  }
  return in_global();
}

std::optional<Holder> PointerSearch::in_global() {
  const char* start = __data_start + -address_of(__data_start) % sizeof(void*);
  for (const std::uintptr_t& word : words_in(start, _end - start)) {
    if (word == 0 || !owns_pointer({&word, 1}, hops_from_global)) continue;
    std::array<char, 512> symbol{};
    __sanitizer_symbolize_global(const_cast<std::uintptr_t*>(&word), "%g", symbol.data(), symbol.size());
    std::string name = short_name(symbol.data());
    name.erase(std::min({name.find(" (."), name.find('.'), name.size()}));  // the optimiser's suffix
    // The sanitizers and libFuzzer keep addresses that they have merely seen.
    if (name.empty() || name.starts_with("__") || name.starts_with("fuzzer::")) continue;
    return Holder{"global-" + name, fmt::format("in the global {}, with no root for it", name), true};
  }
  return std::nullopt;
}

}  // namespace coalmine
