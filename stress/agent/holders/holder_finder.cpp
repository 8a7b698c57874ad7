#include "stress/agent/holders/holder_finder.h"

#include <sys/mman.h>

#include <map>

#include "stress/agent/agent.h"
#include "stress/agent/machine/mappings.h"
#include "stress/agent/machine/recovery.h"
#include "stress/agent/machine/thread_locals.h"
#include "stress/agent/signals.h"
#include "stress/agent/stacks/cursor.h"

namespace coalmine::stress {
namespace {

constexpr std::size_t most_aliases = 1024;
constexpr std::size_t most_frames = 2000;
constexpr std::uintptr_t largest_mapping = std::uintptr_t{16} << 30;  // a larger one is a sanitizer's shadow
constexpr std::size_t word_size = sizeof(std::uintptr_t);

std::uintptr_t& word_at(std::uintptr_t place) { return *reinterpret_cast<std::uintptr_t*>(place); }

}  // namespace

HolderFinder::HolderFinder(Agent& agent) : agent_(agent), search_(agent.plan.holder_search) {}

void HolderFinder::approach(const StackContext& context) {
  if (!is_following() && (context.id != search_.approach_context || context.hits != search_.approach_hit))
    return;
  if (life_ != nullptr || !agent_.watch.can_step()) return;
  stay_first_at_faults();
  agent_.watch.close();
  trail_.go_on();
}

void HolderFinder::born(const Life& life, void* block, const Caller& caller) {
  if (life.birth.context == search_.birth_context && is_following())
    trail_.note_birth(reinterpret_cast<std::uintptr_t>(block), caller.sp, caller.pc - 1);
  if (life.birth.context == search_.owner_context && life.birth.ordinal == search_.owner_ordinal &&
      search_.owner_offset < life.birth.size && agent_.blocks.guarded.life_of(block) == &life) {
    watch_stores(reinterpret_cast<std::uintptr_t>(block));
  } else if (life.birth.context == search_.birth_context && life.birth.ordinal == search_.birth_ordinal) {
    const Module* module = agent_.modules.with_path(search_.owner_module.view());
    if (module != nullptr && search_.owner_context == 0 && search_.owner_offset != 0)
      watch_stores(module->base);
  }
}

void HolderFinder::watch_stores(std::uintptr_t owner) {
  stay_first_at_faults();
  stores_.open(owner + search_.owner_offset, owner);
}

void HolderFinder::collected() {
  stores_.watch_marking(false);
  if (is_following()) trail_.go_on();
  holder_.kind = HolderRecord::Kind::unknown;  // the sweeper may have read a slot's header
}

bool HolderFinder::seeks(const Life& life) const {
  if (life_ != nullptr || life.birth.context != search_.birth_context) return false;
  const InjectionPoint& point = life.sweep.point;
  if (search_.injection_context == 0) return life.birth.ordinal == search_.birth_ordinal;
  return life.sweep.was_injected() && point.context == search_.injection_context &&
         point.hit == search_.injection_hit &&
         (life.birth.ordinal == search_.birth_ordinal ||
          life.sweep.consult - life.birth.consult == search_.age);
}

void HolderFinder::alias_pointers(const Life& life, void* block, std::size_t header, const Caller& caller) {
  const int callers_errno = errno;
  life_ = &life;
  start_ = reinterpret_cast<std::uintptr_t>(block) - header;
  size_ = header + life.birth.size;
  trail_.settle(start_, size_);
  stores_.close_within(nullptr, SIZE_MAX);
  holder_.is_past_marked = stores_.is_past_marked();
  if (!stores_.saw_every_store()) holder_.store = {};
  stay_first_at_faults();
  agent_.watch.close();
  agent_.watch.only_step();
  header_ = header;
  holder_.snapshot = life.sweep.snapshot;
  // With room on both sides, for a pointer that is moved before it is used.
  stride_ = page_of(size_) + 4 * page_size;
  void* region =
      mmap(nullptr, most_aliases * stride_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (region != MAP_FAILED) {
    region_ = reinterpret_cast<std::uintptr_t>(region);
    aliases_.reserve(most_aliases);
    alias_in_stack(caller);
    alias_in_memory();
  }
  errno = callers_errno;
}

// A register belongs to the outermost frame that left it where it is saved.
[[gnu::noinline]] void HolderFinder::alias_in_stack(const Caller& caller) {
  __builtin_unwind_init();  // puts every preserved register in memory
  unw_context_t registers;
  unw_cursor_t cursor;
  if (unw_getcontext(&registers) < 0 || unw_init_local(&cursor, &registers) < 0) return;
  bool has_caller = true;
  while (has_caller && value_of(cursor, UNW_REG_SP) < caller.sp) has_caller = unw_step(&cursor) > 0;

  std::map<std::uintptr_t, std::size_t> owners;
  for (std::uintptr_t place = caller.sp; has_caller && frames_.size() < most_frames;) {
    for (const unw_regnum_t name : preserved_registers) {
      unw_save_loc_t saved{};
      if (unw_get_save_loc(&cursor, name, &saved) == 0 && saved.type == UNW_SLT_MEMORY)
        owners[saved.u.addr] = frames_.size();
    }
    const std::uintptr_t instruction = value_of(cursor, UNW_REG_IP) - 1;
    const unw_proc_info_t function = function_at(cursor);
    const std::optional<Activation> call = step_out(cursor, agent_.modules, false, has_caller);
    const std::uintptr_t top = value_of(cursor, UNW_REG_SP);
    if (!has_caller || top < place) break;
    for (; place < top; place += word_size) {
      if ((word_at(place) & address_bits) - start_ < size_) owners[place] = frames_.size();
    }
    frames_.push_back({call, top, call ? instruction - call->at.offset : 0,
                       static_cast<std::uint32_t>(function.end_ip - function.start_ip)});
  }
  for (const auto& [place, frame] : owners) {
    if (frame < frames_.size()) alias(place, frame);
  }
}

void HolderFinder::alias_in_memory() {
  const auto this_frame = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  const std::uintptr_t walked = frames_.empty() ? UINTPTR_MAX : frames_.back().top;
  std::vector<unsigned char> is_resident;
  for (const Mapping& mapping : read_mappings()) {
    const std::size_t bytes = mapping.end - mapping.start;
    if ((mapping.access & PROT_WRITE) == 0 || mapping.is_shared || bytes > largest_mapping) continue;
    is_resident.assign(bytes / page_size, 1);
    mincore(reinterpret_cast<void*>(mapping.start), bytes, is_resident.data());
    const bool is_own_stack = this_frame - mapping.start < bytes;
    for (std::size_t i = 0; i < is_resident.size(); ++i) {
      if ((is_resident[i] & 1) == 0) continue;
      const std::uintptr_t page = mapping.start + i * page_size;
      completes([&] {
        for (std::uintptr_t place = page; place < page + page_size; place += word_size) {
          const bool is_walked = is_own_stack && place < walked && place + (1 << 20) > this_frame;
          if ((word_at(place) & address_bits) - start_ < size_ && !is_walked && !is_agents(place))
            alias(place, std::nullopt);
        }
      });
    }
  }
}

// Also the block's own words, which are dead with it.
bool HolderFinder::is_agents(std::uintptr_t place) {
  void* pointer = reinterpret_cast<void*>(word_at(place));
  const auto is_key_of = [&](const Life* life) {
    return reinterpret_cast<std::uintptr_t>(life) == place + word_size;
  };
  const auto& held = agent_.slots.held.held();
  const Module* module = agent_.modules.containing(place);
  return place - start_ < size_ || (module != nullptr && module->is_hidden) ||
         place - reinterpret_cast<std::uintptr_t>(&agent_) < sizeof agent_ ||
         place - reinterpret_cast<std::uintptr_t>(aliases_.data()) < most_aliases * sizeof(Alias) ||
         place - reinterpret_cast<std::uintptr_t>(held.data()) < held.capacity() * sizeof(HeldSlot) ||
         is_key_of(agent_.blocks.guarded.life_of(pointer)) || is_key_of(agent_.slots.held.life_of(pointer));
}

void HolderFinder::alias(std::uintptr_t place, std::optional<std::size_t> frame) {
  std::uintptr_t word = word_at(place);
  if ((word & address_bits) - start_ >= size_ || aliases_.size() == most_aliases) return;
  const std::uintptr_t shift = region_ + aliases_.size() * stride_ + page_size - page_of(start_);
  // Another thread may be writing there.
  if (std::atomic_ref(word_at(place)).compare_exchange_strong(word, word + shift))
    aliases_.push_back({place, frame});
}

bool HolderFinder::is_alias(std::uintptr_t word) const {
  return (word & address_bits) - region_ < aliases_.size() * stride_;
}

void* HolderFinder::resolve(void* pointer) {
  const auto word = reinterpret_cast<std::uintptr_t>(pointer);
  if (!is_alias(word)) return pointer;
  const std::size_t index = ((word & address_bits) - region_) / stride_;
  note_use(aliases_[index]);
  return reinterpret_cast<void*>(word - (region_ + index * stride_ + page_size - page_of(start_)));
}

bool HolderFinder::absorbs(const siginfo_t& signal, ucontext_t& interrupted) {
  const auto on_store = [&](const MachineInstruction::Access& access, std::uintptr_t word) {
    agent_.recorder.capture(interrupted, holder_.store.snapshot);
    holder_.store.is_indexed = access.is_indexed;
    holder_.store.is_absolute = access.base == 0;
    holder_.store.distance = word - access.base;
  };
  return stores_.absorbs(signal, interrupted, on_store) || absorbs_alias(signal, interrupted);
}

bool HolderFinder::absorbs_alias(const siginfo_t& signal, ucontext_t& interrupted) {
  if (signal.si_signo != SIGSEGV || !is_alias(reinterpret_cast<std::uintptr_t>(signal.si_addr))) return false;
  bool is_repaired = false;
  for (greg_t& value : std::span(interrupted.uc_mcontext.gregs, REG_RSP)) {
    is_repaired |= is_alias(value);
    value = reinterpret_cast<greg_t>(resolve(reinterpret_cast<void*>(value)));
  }
  // No watch sees an instruction that is run again.
  auto offset = reinterpret_cast<std::uintptr_t>(resolve(signal.si_addr)) - start_ - header_;
  // Once the watch has run out, nothing will see the access that follows one to the header.
  const bool is_collecting = this_threads_heap != nullptr && this_threads_heap->collections_open != 0;
  if (offset + header_ < header_ && !agent_.watch.is_open() && !is_collecting) offset = 0;
  if (offset < size_ - header_ && agent_.slots.held.is_held(reinterpret_cast<void*>(start_ + header_)))
    agent_.recorder.report_access(*life_, offset, is_write_fault(interrupted), interrupted);
  return is_repaired;
}

const Life* HolderFinder::owner_of(std::uintptr_t place, std::uint64_t& offset) const {
  const Life* owner = agent_.slots.held.around(place, offset);
  return owner != nullptr ? owner : agent_.blocks.guarded.around(place, offset);
}

Birth HolderFinder::youngest_owner() const {
  Birth youngest{};
  for (const Alias& alias : aliases_) {
    std::uint64_t offset = 0;
    const Life* owner = alias.frame ? nullptr : owner_of(alias.place, offset);
    if (owner != nullptr && !owner->is_over && owner->birth.consult >= youngest.consult)
      youngest = owner->birth;
  }
  return youngest;
}

void HolderFinder::note_use(const Alias& used) {
  agent_.recorder.note_holder(life_, &holder_);
  holder_.is_owner_dead = false;
  if (used.frame) {
    holder_.kind = HolderRecord::Kind::local;
    StackSnapshot& snapshot = holder_.snapshot;
    snapshot.depth = 0;
    const std::size_t blamed = trail_.blame(frames_, *used.frame, holder_);
    holder_.owner = youngest_owner();
    holder_.function_size = frames_[blamed].function_size;
    holder_.callee = blamed > 0 ? frames_[blamed - 1].call.value_or(Activation{}) : Activation{};
    for (const Frame& frame : std::span(frames_).subspan(blamed)) {
      if (frame.call && snapshot.depth < snapshot.stack.size())
        snapshot.stack[snapshot.depth++] = *frame.call;
    }
  } else if (const auto variable = as_thread_local(used.place)) {
    const Module* module = agent_.modules.containing(variable->in_module);
    holder_.kind = module != nullptr ? HolderRecord::Kind::per_thread : HolderRecord::Kind::unknown;
    if (module != nullptr) holder_.global = {module->index, static_cast<std::uint32_t>(variable->offset)};
  } else if (const Life* owner = owner_of(used.place, holder_.offset)) {
    holder_.is_owner_dead = owner->is_over;
    holder_.kind = HolderRecord::Kind::field;
    holder_.owner = owner->birth;
    holder_.is_element = agent_.contexts.with_id(owner->birth.context).sizes_differ;
  } else if (const Module* module = agent_.modules.containing(used.place)) {
    holder_.kind = HolderRecord::Kind::global;
    holder_.global = module->address_of(used.place);
  } else {
    holder_.kind = HolderRecord::Kind::unfollowed_memory;
  }
}

}  // namespace coalmine::stress
