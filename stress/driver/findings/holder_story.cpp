#include "stress/driver/findings/holder_story.h"

#include <fmt/core.h>

#include <utility>

namespace coalmine::stress {
namespace {

// One this large is an interpreter's loop, and its name alone would stand for many bugs.
constexpr std::uint32_t huge_function = 8 << 10;

// How many of their outermost functions two chains of inlined calls share.
std::size_t shared_depth(const Calls& a, const Calls& b) {
  std::size_t depth = 0;
  for (auto i = a.rbegin(), j = b.rbegin(); i != a.rend() && j != b.rend(); ++i, ++j) {
    if (i->source.function != j->source.function) break;
    ++depth;
    if (i->source.line != j->source.line) break;  // whatever they call next, it is two calls
  }
  return depth;
}

class Teller {
 public:
  Teller(Symbolizer& symbolizer, const Session& session, const Incident& incident, Blame& blame,
         std::optional<ResolvedCall> user)
      : symbolizer_(symbolizer),
        session_(session),
        incident_(incident),
        holder_(incident.holder),
        blame_(blame),
        user_(std::move(user)) {}

  HolderStory tell() {
    const auto of_kind = [&](const char* kind, HolderStory story) {
      story.kind = kind;
      story.is_alive = !holder_.is_owner_dead;
      return story;
    };
    switch (holder_.kind) {
      case HolderRecord::Kind::local: return of_kind("local", local());
      case HolderRecord::Kind::global: return of_kind("global", global());
      case HolderRecord::Kind::per_thread: return of_kind("global", per_thread());
      case HolderRecord::Kind::field: return of_kind("field", field());
      case HolderRecord::Kind::unfollowed_memory:
        return by_use("it was held in memory whose birth was not seen");
      default: return by_use("who held it could not be told");
    }
  }

 private:
  HolderStory by_use(const std::string& sentence) const {
    return {name_of(user_), fmt::format("{}, so the finding is named for {}", sentence, name_of(user_))};
  }

  HolderStory local() {
    Calls calls = symbolizer_.calls_in(holder_.snapshot, session_);
    if (calls.empty()) return by_use("who held it could not be told");
    calls.erase(calls.begin(), calls.begin() + inlined_callees(calls));
    // Unless it was seen to be taken up there, a pointer in the interpreter's frame came from a module.
    const auto holder = holder_.was_followed ? blame_.first(calls) : blame_.user(calls);
    if (!holder) return by_use("it was held by a library");
    // A function that ended by calling the interpreter has left no frame.
    if (const Calls born = symbolizer_.calls_in(incident_.birth.snapshot, session_);
        blame_.is_interpreter(*holder) && !blame_.has_module_code(calls) && blame_.has_module_code(born)) {
      const std::string maker = name_of(blame_.user(born));
      return {maker, fmt::format("it was held by the interpreter, to which {} had handed it", maker)};
    }
    const StackFrame& source = holder->source;
    HolderStory story{name_of(holder), "it was held by a local of " + name_of(holder)};
    if (source.line > 0) story.sentence += fmt::format(" ({}:{})", file_name(source.file), source.line);
    // The same helper may serve many functions.
    if (const ResolvedCall& own = calls.front();
        own.source.function.empty() && !source.function.empty() && own.module == holder->module) {
      story.sentence += "'s helper " + name_of(own);
      if (holder_.was_followed) story.identity = name_of(own);
    }
    // Scripts have no name for a callback, but they do for the function that set up its data.
    if (const auto maker = blame_.user(symbolizer_.calls_in(holder_.owner.snapshot, session_));
        source.function.empty() && maker && maker->is_called_by_script && maker->module == holder->module) {
      story.place = name_of(maker);
      story.sentence += ", a callback whose data were made by " + story.place;
      return story;
    }
    const Calls callee = symbolizer_.calls_in(std::span(&holder_.callee, 1), session_);
    const bool is_whole_function = calls.size() == 1 || calls[1].frame != holder->frame;
    if (holder_.function_size >= huge_function && holder->frame == calls.front().frame && is_whole_function &&
        !callee.empty()) {
      story.place += ':' + name_of(callee.back());
      story.sentence += ", across its call of " + name_of(callee.back());
    }
    return story;
  }

  // Functions that were inlined into the holder share its frame. It is the innermost that ran throughout.
  std::ptrdiff_t inlined_callees(const Calls& calls) {
    const auto is_outer = [&](const ResolvedCall& call) { return call.frame != calls.front().frame; };
    const Calls chain(calls.begin(), std::ranges::find_if(calls, is_outer));
    std::size_t depth = chain.size();
    for (const std::uint32_t offset : run_while_holding()) {
      const Calls ran = symbolizer_.calls_at(chain.front().module, offset);
      const std::size_t shared = ran.empty() || ran.front().source.line == 0 ? 0 : shared_depth(chain, ran);
      if (shared != 0) depth = std::min(depth, shared);
    }
    while (depth > 1 && blame_.is_allocator(chain[chain.size() - depth])) --depth;
    return static_cast<std::ptrdiff_t>(chain.size() - depth);
  }

  // Instructions of the holder's frame. Without a trail, the birth or the use gives one.
  std::vector<std::uint32_t> run_while_holding() const {
    std::vector offsets(holder_.trail.begin(), holder_.trail.begin() + holder_.trail_length);
    const Activation& holding = holder_.snapshot.stack.front();
    for (const StackSnapshot* snapshot : {&incident_.birth.snapshot, &incident_.use}) {
      const auto same = std::ranges::find(snapshot->calls(), holding.frame, &Activation::frame);
      if (holder_.was_followed || same == snapshot->calls().end() || same->function != holding.function)
        continue;
      offsets.push_back(same->at.offset);
      break;
    }
    return offsets;
  }

  HolderStory global() {
    const std::string module(session_.modules[holder_.global.module].view());
    if (blame_.is_library(module)) return in_memory_of(module);
    const std::optional<GlobalVariable> variable = symbolizer_.variable_at(module, holder_.global.offset);
    if (const auto story = popped(variable ? variable->size : 0)) return *story;
    std::string name = variable ? without_suffix(variable->name)
                                : fmt::format("{}+{:#x}", file_name(module), holder_.global.offset);
    // Each field of a structure is a bug of its own, and the elements of an array are one.
    const HolderRecord::Store& store = holder_.store;
    if (variable && variable->size > sizeof(void*) && store.snapshot.depth > 0 && !store.is_indexed &&
        (store.is_absolute || (store.distance == variable->offset && store.distance != 0)))
      name += fmt::format("[{}]", variable->offset);
    return {name, fmt::format("it was held in the global {}, which the collector does not mark", name),
            stored()};
  }

  HolderStory per_thread() {
    const std::string module(session_.modules[holder_.global.module].view());
    if (blame_.is_library(module)) return in_memory_of(module);
    const std::string name =
        without_suffix(thread_local_at(module, holder_.global.offset)
                           .value_or(fmt::format("{}+tls+{:#x}", file_name(module), holder_.global.offset)));
    return {name, fmt::format("it was held in the thread-local {}, which the collector does not mark", name)};
  }

  // A stack serves every function, so the one to blame is the one that ran from the collection to the use.
  std::optional<HolderStory> popped(std::uint64_t owner_size) {
    // A bare pointer may also be to a field, but then the owner is seldom this large.
    constexpr std::uint64_t smallest_stack = 256;
    if (!holder_.is_past_marked || incident_.in_collection ||
        (!holder_.store.is_indexed && owner_size < smallest_stack))
      return std::nullopt;
    const auto collected = incident_.sweep.snapshot.calls();
    for (const Activation& call : incident_.use.calls()) {
      const auto same = std::ranges::find(collected, call.frame, &Activation::frame);
      if (same == collected.end() || same->function != call.function) continue;
      const Calls then = symbolizer_.calls_in({same, 1}, session_);
      const auto depth = std::max<std::ptrdiff_t>(
          1, static_cast<std::ptrdiff_t>(shared_depth(then, symbolizer_.calls_in({&call, 1}, session_))));
      if (then.empty() || blame_.is_interpreter(then.back()) || blame_.is_library(then.back())) break;
      const std::string name = name_of(then.end()[-depth]);
      return HolderStory{
          name,
          fmt::format("it had been popped from a stack that the collector marks, and {} still used it", name),
          stored()};
    }
    return std::nullopt;
  }

  HolderStory field() {
    const Calls born = symbolizer_.calls_in(holder_.owner.snapshot, session_);
    const bool is_librarys = !born.empty() && blame_.is_library(born.front().module) &&
                             !born.front().source.function.starts_with("operator new");
    const bool is_interpreters =
        !born.empty() && !blame_.has_module_code(born) && user_ && !blame_.is_interpreter(*user_);
    if (is_librarys || is_interpreters) return in_memory_of(born.front().module);

    if (const auto story = popped(holder_.owner.size)) return *story;

    // A bare pointer that reaches past any header has been moved along an array.
    constexpr std::uint64_t largest_header = 40;
    const HolderRecord::Store& store = holder_.store;
    const bool is_element =
        holder_.is_element || store.is_indexed ||
        (store.snapshot.depth > 0 && store.distance == 0 && holder_.offset > largest_header);
    const std::string maker = maker_of(born);
    HolderStory story{is_element ? maker + "[]" : fmt::format("{}[{}]", maker, holder_.offset),
                      fmt::format("it was held at offset {} of a block born in {}", holder_.offset, maker),
                      moment_at("held",
                                fmt::format("at byte {} of {} bytes that were born here", holder_.offset,
                                            holder_.owner.size),
                                holder_.owner.snapshot, born)};
    // Blocks from several makers are of one type if one instruction sets this field in them.
    if (const Calls storing = symbolizer_.calls_in(store.snapshot, session_);
        !is_element && store.distance != 0 && !storing.empty() && !blame_.is_library(storing.front()) &&
        !blame_.is_interpreter(storing.front()))
      story.identity = fmt::format("{}+{:#x}", storing.front().module, store.snapshot.stack[0].at.offset);
    return story;
  }

  // A helper that allocates for many callers is not the maker, if its caller goes on to fill the field.
  std::string maker_of(const Calls& born) {
    const std::string allocating = name_of(blame_.allocating(born));
    const auto storing = blame_.user(symbolizer_.calls_in(holder_.store.snapshot, session_));
    const auto helper =
        std::ranges::find(born, allocating, [](const ResolvedCall& call) { return name_of(call); });
    const bool is_caller = storing && born.end() - helper > 1 && name_of(helper[1]) == name_of(storing) &&
                           helper[1].frame == storing->frame;
    return is_caller ? name_of(storing) : allocating;
  }

  // Of a library or the interpreter, which was only handed the pointer.
  HolderStory in_memory_of(const std::string& module) {
    const std::string sentence = fmt::format("it was held in {}'s own memory", file_name(module));
    const Calls calls = symbolizer_.calls_in(holder_.store.snapshot, session_);
    if (!blame_.has_module_code(calls)) return by_use(sentence);
    const std::string giver = name_of(blame_.user(calls));
    return {giver, fmt::format("{}, to which {} had handed it", sentence, giver), stored()};
  }

  std::optional<Moment> stored() {
    const StackSnapshot& snapshot = holder_.store.snapshot;
    if (snapshot.depth == 0) return std::nullopt;
    return moment_at("held", "from here on", snapshot, symbolizer_.calls_in(snapshot, session_));
  }

  Symbolizer& symbolizer_;
  const Session& session_;
  const Incident& incident_;
  const HolderRecord& holder_;
  Blame& blame_;
  std::optional<ResolvedCall> user_;
};

}  // namespace

HolderStory tell_of_holder(const Incident& incident, const Session& session, Symbolizer& symbolizer,
                           Blame& blame, const std::optional<ResolvedCall>& user) {
  return Teller(symbolizer, session, incident, blame, user).tell();
}

}  // namespace coalmine::stress
