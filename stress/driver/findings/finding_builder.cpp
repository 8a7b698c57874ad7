#include "stress/driver/findings/finding_builder.h"

#include <fmt/core.h>

#include "stress/driver/runtime_descriptions.h"

namespace coalmine::stress {
namespace {

Moment moment_of(const Death& sweep, const Calls& calls) {
  const std::string point =
      fmt::format("(context {}, hit {})", context_name(sweep.point.context), sweep.point.hit);
  const auto told = [&](const char* role, const std::string& what) {
    return moment_at(role, what, sweep.snapshot, calls);
  };
  if (sweep.was_moved) return told("moved", "by a collection " + point);
  switch (sweep.cause) {
    case Death::Cause::release:
      return told("freed", "by the program or its collector, with nothing injected");
    case Death::Cause::own_collection: return told("collected", "by one of the runtime's own collections");
    case Death::Cause::injected_young:
      return told("collected", "by a collection injected at a checkpoint " + point);
    case Death::Cause::refusal: return told("refused", "by an injected refusal " + point);
    default: return told("collected", "by an injected collection " + point);
  }
}

// Whether only an emergency collection can run where this one did. The others run at checkpoints.
bool needs_emergency(const Finding& finding) {
  for (const Moment& moment : finding.moments) {
    for (const StackFrame& frame : moment.role == "collected" ? moment.stack : std::vector<StackFrame>{}) {
      for (const RuntimeDescription& runtime : runtime_descriptions()) {
        if (!runtime.api_prefix.empty() && frame.function.starts_with(runtime.api_prefix))
          return std::ranges::count(runtime.checkpoints, frame.function) == 0;
      }
    }
  }
  return true;
}

struct Access {
  std::string verb;
  std::string manner;
};

Access access_of(const Incident& incident) {
  if (incident.kind == Incident::Kind::release) return {"freed again", "by a second free"};
  const bool is_write = incident.kind == Incident::Kind::write;
  return {is_write ? "written" : "read",
          fmt::format("by a {} at byte {}{}", is_write ? "write" : "read", incident.offset,
                      incident.in_collection ? ", in the collector" : "")};
}

void add_fix(Finding& finding, const Process& process, const std::string& holder) {
  for (const RuntimeDescription& runtime : runtime_descriptions()) {
    const auto fix = runtime.fixes.find(runtime.fixes.contains(holder) ? holder : "other");
    if (runtime.name == process.runtime.view() && fix != runtime.fixes.end())
      finding.notes.push_back(fix->second);
  }
}

std::string signal_name(int signal) { return Exit{.signal = signal}.text(); }

// Of the innermost function that a script called, unless its symbol says as much.
void add_scripts_name(Finding& finding, const Calls& calls) {
  auto call = std::ranges::find_if(calls, &ResolvedCall::is_called_by_script);
  if (call == calls.end()) return;
  while (call + 1 != calls.end() && call[1].frame == call->frame) ++call;  // past what was inlined into it
  if (call->scripts_name.empty() || call->scripts_name.ends_with(call->source.function)) return;
  const std::string note = fmt::format("scripts know {} as {}", call->source.function, call->scripts_name);
  if (std::ranges::count(finding.notes, note) == 0) finding.notes.push_back(note);
}

}  // namespace

void add_distinct(std::vector<Bug>& bugs, const Bug& bug) {
  const auto is_same = [&](const Bug& known) { return known.finding.signature == bug.finding.signature; };
  if (std::ranges::none_of(bugs, is_same)) bugs.push_back(bug);
}

Finding FindingBuilder::unset_field(const Run& run, const Incident& incident) {
  const Session& session = run.session();
  const Calls born = symbolizer_.calls_in(incident.birth.snapshot, session);
  const std::string maker = name_of(Blame(symbolizer_, session, incident.process).allocating(born));
  Finding finding = make_finding(
      FindingKind::crash, maker,
      fmt::format("{} followed a field that was never set, at offset {} of a block born in {}",
                  incident.in_collection ? "the collector" : "the program", incident.offset, maker));
  finding.moments = {
      moment_at("born", fmt::format("as {} bytes", incident.birth.size), incident.birth.snapshot, born),
      moment_at("used", "as a pointer", incident.use, symbolizer_.calls_in(incident.use, session))};
  if (incident.in_collection) {
    finding.moments.insert(finding.moments.end() - 1,
                           moment_of(incident.sweep, symbolizer_.calls_in(incident.sweep.snapshot, session)));
  }
  finding.notes.emplace_back(
      "set every field that the collector or a finalizer reads before the next allocation");
  return finding;
}

HolderStory FindingBuilder::holder_of(const Run& run, const Incident& incident,
                                      const RepeatWithSearch& repeat) {
  if (incident.was_never_set) return {};
  if (!incident.blames_collection()) return find_holder(run, incident, repeat, symbolizer_);
  const Calls collection = symbolizer_.calls_in(incident.collection.snapshot, run.session());
  const std::string place =
      name_of(Blame(symbolizer_, run.session(), incident.process).allocating(collection));
  return {place, fmt::format("a collection ran in {} while a reachable object still pointed to it", place),
          moment_of(incident.collection, collection)};
}

Finding FindingBuilder::freed_block(const Run& run, const Incident& incident, const HolderStory& holder) {
  const Session& session = run.session();
  const auto calls_in = [&](const StackSnapshot& snapshot) {
    return symbolizer_.calls_in(snapshot, session);
  };
  const Access access = access_of(incident);
  const char* end = incident.sweep.was_moved                        ? "a collection moved it"
                    : incident.sweep.cause == Death::Cause::release ? "it was freed"
                                                                    : "a collection swept it";
  Finding finding = make_finding(FindingKind::swept_in_flight, holder.place,
                                 fmt::format("a block of {} bytes was {} after {}; {}", incident.birth.size,
                                             access.verb, end, holder.sentence));
  finding.moments = {moment_at("born", fmt::format("as {} bytes", incident.birth.size),
                               incident.birth.snapshot, calls_in(incident.birth.snapshot)),
                     moment_of(incident.sweep, calls_in(incident.sweep.snapshot)),
                     moment_at("used", access.manner, incident.use, calls_in(incident.use))};
  if (holder.moment) finding.moments.insert(finding.moments.end() - 1, *holder.moment);
  for (const StackSnapshot* snapshot : {&incident.birth.snapshot, &incident.sweep.snapshot, &incident.use})
    add_scripts_name(finding, calls_in(*snapshot));
  add_fix(finding, session.processes[incident.process], incident.sweep.was_moved ? "moved" : holder.kind);
  return finding;
}

Bug FindingBuilder::stale_use(const Run& run, const Incident& incident, const RepeatWithSearch& repeat) {
  const HolderStory holder = holder_of(run, incident, repeat);
  Bug bug{incident.was_never_set ? unset_field(run, incident) : freed_block(run, incident, holder),
          run,
          incident.exposing_collection(),
          incident.birth,
          incident.process,
          incident.consult,
          holder};
  add_notes(bug);
  return bug;
}

Bug FindingBuilder::after_mark(const Run& run, FindingKind kind, const std::string& effect,
                               const Incident* incident) {
  const Session& session = run.session();
  const bool is_marked = session.marked;
  Bug bug{.run = run,
          .sweep = session.mark,
          .process = incident != nullptr ? incident->process : session.marked_process};
  const Calls used = incident != nullptr ? symbolizer_.calls_in(incident->use, session) : Calls{};
  const Calls collected = is_marked ? symbolizer_.calls_in(session.mark.snapshot, session) : Calls{};
  Blame blame(symbolizer_, session, bug.process);
  const std::string place = name_of(is_marked ? blame.allocating(collected) : blame.user(used));
  const char* cause = !is_marked                                    ? "once freed blocks are overwritten"
                      : session.mark.cause == Death::Cause::refusal ? "after a refusal"
                                                                    : "after a collection";
  bug.finding = make_finding(kind, place, fmt::format("{} {}, in {}", effect, cause, place));
  if (is_marked) {
    bug.finding.moments.push_back(moment_of(session.mark, collected));
  } else {
    bug.finding.notes.emplace_back(
        "no injection is needed: look for a use after free, a read of memory that was never "
        "written, or a block from coalmine_malloc that goes to libc's free");
  }
  if (incident != nullptr && incident->kind == Incident::Kind::crash) {
    bug.finding.moments.push_back(
        moment_at("crashed", "with " + signal_name(incident->signal), incident->use, used));
  }
  add_notes(bug);
  return bug;
}

Bug FindingBuilder::symptom(const Run& run, const Symptom& symptom) {
  const int signal = symptom.incident != nullptr ? symptom.incident->signal : run.exit.signal;
  const std::string effect = symptom.kind == FindingKind::crash ? "the program dies of " + signal_name(signal)
                             : symptom.kind == FindingKind::hang ? "the program hangs"
                             : symptom.kind == FindingKind::diverged
                                 ? fmt::format("the program fails ({})", run.exit.text())
                                 : "a freed block is written to";
  Bug bug = after_mark(run, symptom.kind, effect, symptom.incident);
  if (symptom.kind == FindingKind::diverged) {
    bug.finding.notes.emplace_back(
        "it passes without stress; a test that depends on when finalizers run or weak "
        "references clear fails in this way too");
  }
  return bug;
}

Bug FindingBuilder::leak(const Run& run, const Leak& leak) {
  Bug bug = after_mark(run, FindingKind::leak, fmt::format("{} bytes are lost", leak.bytes), nullptr);
  const Calls born = leak.module.empty() ? Calls{} : symbolizer_.calls_at(leak.module, leak.offset);
  if (!born.empty()) {
    bug.finding.moments.insert(bug.finding.moments.begin(), moment_at("born", "from malloc", {}, born));
  }
  return bug;
}

void FindingBuilder::add_notes(Bug& bug) const {
  std::vector<std::string>& notes = bug.finding.notes;
  if (bug.sweep.cause == Death::Cause::injected_emergency && needs_emergency(bug.finding)) {
    notes.emplace_back(
        "only an emergency collection can run at this allocation, so unless the value is also lost across "
        "another, production meets the bug only when memory runs out");
  }
  const std::vector<std::string> process = bug.run.command_of(bug.process);
  if (!process.empty() && !command_.empty() && process != command_)
    notes.push_back("in the process " + shell_command(process));
  if (!symbolizer_.is_installed())
    notes.emplace_back("install llvm-symbolizer (Debian's llvm) for names and lines");
}

}  // namespace coalmine::stress
