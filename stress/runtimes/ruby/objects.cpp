#include "stress/runtimes/ruby/objects.h"

#include <algorithm>
#include <array>
#include <deque>
#include <unordered_map>
#include <utility>
#include <vector>

#include "stress/runtimes/ruby/collections.h"
#include "stress/runtimes/ruby/object_space.h"
#include "stress/runtimes/ruby/process.h"

namespace coalmine::stress::ruby::objects {
namespace {

constexpr std::size_t most_held = 2048;
constexpr std::size_t header_size = 16;  // the collector reads it in every slot, dead or alive
constexpr std::size_t smallest_slot = 40;

// It follows one word of header or two, by the version.
struct Zombie {
  Value next;
  void (*release)(void*);  // of data that may not be freed during a collection
  void* data;
};

std::size_t zombie_offset = 0;
Zombie& zombie_at(Value object) { return *reinterpret_cast<Zombie*>(object + zombie_offset); }

enum class Fate { alive, swept, moved };

struct Record {
  Fate fate;
  std::size_t size;  // past the header
};

// Addresses are kept inverted, or the search for a stale value's holder would find them here.
struct Tables {
  std::unordered_map<Value, Record> records;
  std::vector<Value> dying;
  std::deque<Value> held;
  std::vector<Value> spared;     // kept alive, to get past a known bug
  std::vector<Value> stand_ins;  // zombies that nobody is interested in
  std::size_t stand_ins_wanted = 0;
};
Tables* tables = nullptr;
Value* zombie_list = nullptr;

// Most values have no record, and still fewer are dead. These say so without a search.
struct Counts {
  std::uint16_t records, ended;
};
std::array<Counts, 1 << 15> counts_by_hash;
Counts& counts_like(Value object) { return counts_by_hash[object / 8 % counts_by_hash.size()]; }

Record* record_of(Value object) {
  if (counts_like(object).records == 0) return nullptr;
  const auto found = tables->records.find(~object);
  return found != tables->records.end() ? &found->second : nullptr;
}

void* body_of(Value object) { return reinterpret_cast<void*>(object + header_size); }

std::size_t body_size(Value object) {
  return (rb_gc_obj_slot_size != nullptr ? rb_gc_obj_slot_size(object) : smallest_slot) - header_size;
}

void add_record(Value object) {
  tables->records[~object] = {Fate::alive, body_size(object)};
  ++counts_like(object).records;
}

void end_life(Value object, Fate fate) {
  record_of(object)->fate = fate;
  ++counts_like(object).ended;
}

void erase(Value object) {
  const auto record = tables->records.extract(~object);
  --counts_like(object).records;
  if (record.mapped().fate != Fate::alive) --counts_like(object).ended;
}

void forget(Value object) {
  agent->forget(heap, body_of(object));
  erase(object);
}

// Says whether the agent has done with the slot.
bool let_go(const coalmine_caller& caller, Value object, std::size_t size) {
  if (agent->swept(heap, &caller, body_of(object), size) == 0) return false;
  erase(object);
  return true;
}

void give_back(Value object, void (*release)(void*) = nullptr, void* data = nullptr) {
  Zombie& zombie = zombie_at(object);
  zombie.release = release;
  zombie.data = data;
  zombie.next = std::exchange(*zombie_list, object);
}

// It begins with the newest, which leads to the one before.
void find_zombie_list() {
  if (tables->dying.size() < 2) return;
  const Value newest = ~tables->dying.back();
  for (const std::size_t offset : {8, 16}) {
    zombie_offset = offset;
    if (zombie_at(newest).next != ~tables->dying.rbegin()[1]) continue;
    zombie_list = object_space::word_that_holds(newest);
    return;
  }
}

// Takes the dying off Ruby's list, and says which it found.
std::vector<Value> take_zombies() {
  std::vector<Value> taken;
  std::ranges::sort(tables->dying);
  for (Value* link = zombie_list; *link != 0;) {
    Zombie& zombie = zombie_at(*link);
    if (!std::ranges::binary_search(tables->dying, ~*link)) {
      link = &zombie.next;
      continue;
    }
    taken.push_back(~std::exchange(*link, zombie.next));
  }
  tables->dying.clear();
  return taken;
}

void hold(const coalmine_caller& caller, Value object) {
  const Zombie zombie = zombie_at(object);
  const Record* record = record_of(object);
  if (record == nullptr) return tables->stand_ins.push_back(~object);
  // Its data must still be freed on time, so a stand-in takes its place on the list.
  if (zombie.release != nullptr) {
    if (tables->stand_ins.empty()) {
      forget(object);
      return give_back(object, zombie.release, zombie.data);
    }
    give_back(~tables->stand_ins.back(), zombie.release, zombie.data);
    tables->stand_ins.pop_back();
    ++tables->stand_ins_wanted;
  }
  if (let_go(caller, object, record->size)) return give_back(object);
  end_life(object, Fate::swept);
  tables->held.push_back(~object);
}

// Ruby calls this during a compaction, once it has moved all that it will.
void note_moves(void* /*data*/) {
  if (!is_on) return;
  std::vector<std::pair<Value, Value>> moves;
  for (const auto& [inverted, record] : tables->records) {
    const Value to = record.fate == Fate::alive ? rb_gc_location(~inverted) : ~inverted;
    if (to != ~inverted) moves.emplace_back(inverted, ~to);
  }
  for (const auto& [from, to] : moves) {
    agent->moved(heap, &collections::caller(), body_of(~from), body_of(~to));
    if (record_of(~to) != nullptr) erase(~to);
    add_record(~to);
    end_life(~from, Fate::moved);
  }
}

// Nothing keeps Ruby from using the slot that an object has left.
void forget_if_reused(Value object) {
  const Record* record = record_of(object);
  if (record != nullptr && record->fate == Fate::moved && type_of(object) != Type::none &&
      type_of(object) != Type::moved)
    forget(object);
}

}  // namespace

bool start() {
  static int releases = 0;
  static constexpr DataType observer{.name = "coalmine",
                                     .mark = [](void*) { std::ranges::for_each(tables->spared, rb_gc_mark); },
                                     .compact = note_moves};
  tables = new Tables;
  rb_gc_register_mark_object(rb_data_typed_object_wrap(0, tables, &observer));

  // Once all other garbage has gone, the newest zombie is one of these.
  rb_eval_string("GC.start(full_mark: false)");
  tables->stand_ins_wanted = 256;
  for (int i = 0; i < 32; ++i) rb_ary_new();
  collections::run_now(false);
  tables->stand_ins_wanted = 0;
  if (tables->stand_ins.size() < 2) return false;
  const auto is_zombie = [](Value inverted) { return type_of(~inverted) == Type::zombie; };
  const bool are_kept = std::ranges::all_of(tables->stand_ins, is_zombie);
  give_back(~tables->stand_ins.back(), [](void*) { ++releases; });
  tables->stand_ins.pop_back();
  rb_eval_string("GC.start(full_mark: false)");
  return are_kept && releases == 1 && std::ranges::all_of(tables->stand_ins, is_zombie);
}

void follow(const coalmine_site& site, Value value) {
  // Past symbols come the interpreter's own kinds.
  if (!is_on_heap(value) || type_of(value) == Type::none || type_of(value) > Type::symbol) return;
  forget_if_reused(value);
  if (record_of(value) != nullptr) return;
  constexpr int is_to_be_spared = 2;
  const int answer = agent->born(heap, &site, body_of(value), body_size(value));
  if (answer != 0) add_record(value);
  if (answer == is_to_be_spared) tables->spared.push_back(value);
}

void check(const coalmine_caller& caller, Value value, bool is_thorough) {
  if (!is_on_heap(value) || (!is_thorough && counts_like(value).ended == 0)) return;
  forget_if_reused(value);
  if (is_thorough || record_of(value) != nullptr) agent->check(heap, &caller, body_of(value));
}

bool is_followed_data(Value value) { return record_of(value) != nullptr && type_of(value) == Type::data; }

void forget_living() {
  std::vector<Value> living;
  for (const auto& [inverted, record] : tables->records) {
    if (record.fate != Fate::swept) living.push_back(inverted);
  }
  for (const Value inverted : living) forget(~inverted);
}

void freeing(Value object, bool is_injected) {
  if (tables == nullptr) return;
  const Record* record = record_of(object);
  const bool is_followed = record != nullptr;
  const bool can_hold = is_injected && (flags_of(object) & has_finalizer) == 0;
  if (is_followed && (!can_hold || record->fate == Fate::moved)) return forget(object);
  if (!is_followed) {
    const bool is_plain = type_of(object) == Type::array;
    if (!can_hold || !is_plain || tables->stand_ins_wanted == 0) return;
    --tables->stand_ins_wanted;
  }
  flags_of(object) |= has_finalizer;
  tables->dying.push_back(~object);
}

void hold_swept(const coalmine_caller& caller) {
  if (tables == nullptr || tables->dying.empty()) return;
  if (zombie_list == nullptr) find_zombie_list();
  for (const Value inverted : tables->dying) flags_of(~inverted) &= ~has_finalizer;
  if (zombie_list == nullptr) return tables->dying.clear();
  for (const Value inverted : take_zombies()) hold(caller, ~inverted);
  while (tables->held.size() > most_held) {
    const Value oldest = ~tables->held.front();
    if (!let_go(caller, oldest, record_of(oldest)->size)) break;
    tables->held.pop_front();
    give_back(oldest);
  }
}

}  // namespace coalmine::stress::ruby::objects
