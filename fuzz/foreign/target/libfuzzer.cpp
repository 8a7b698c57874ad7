// The libFuzzer target whose executor is the user's runtime. It has no instrumented code of its own: all that
// guides libFuzzer is copied from each trial.
#include <fmt/format.h>

#include <fstream>
#include <set>

#include "fuzz/foreign/program_recipe.h"
#include "fuzz/foreign/trial_oracles.h"
#include "fuzz/replay/file_names.h"
#include "fuzz/targets/job_salt.h"
#include "fuzz/targets/protocol.h"

namespace coalmine {
namespace {

constexpr double seconds_between_counts = 0.25;

// libFuzzer finds these counters by their section.
[[gnu::used, gnu::section("__libfuzzer_extra_counters")]] struct {
  decltype(stress::TrialFeedback::consults) consults;
  decltype(stress::TrialFeedback::edges) edges;
  std::array<std::uint8_t, 1024> errors;
  std::array<std::uint8_t, 4096> calls;
  std::array<std::uint8_t, 256> endings;
} features;

class RuntimeFuzzer {
 public:
  explicit RuntimeFuzzer(ProgramRecipe recipe)
      : recipe_(std::move(recipe)), source_(recipe_.make_source(0)), runner_(recipe_.command) {
    for (std::string& function : source_->functions()) functions_.insert(std::move(function));
  }
  ~RuntimeFuzzer() { append_to_journal({.counts = counts_}); }

  // Returns whether the input may join the corpus.
  bool test(std::string_view text) {
    const CorpusEntry entry = CorpusEntry::parse(text);
    const ForeignScript script = source_->spell(entry.input, entry.settings.text());
    // A user's test may change what the next one would rely on.
    const TrialOrder order{.settings = entry.settings,
                           .start = recipe_.splices_tests() ? Start::forked : Start::reused,
                           .seconds = recipe_.seconds,
                           .compares = pressure() != Pressure::light || entry.settings.seed % 4 == 0};
    const TrialResult trial = runner_.run(script, order);
    const Marks marks = read_marks(trial.exit.output);
    note_features(trial, marks);
    count(script, entry.settings, trial, marks);
    const std::optional<Sighting> sighting = judge_trial(runner_, script, order, trial, marks);
    if (sighting) announce(*sighting, script, text);
    if (since_journal_.seconds() > seconds_between_counts) {
      append_to_journal({.counts = std::exchange(counts_, {})});
      since_journal_ = {};
    }
    return !sighting && !trial.exit.timed_out;
  }

  // Either input may be empty.
  std::size_t mutate(std::string_view text, std::string_view mate, std::span<std::uint8_t> out,
                     unsigned seed) {
    CorpusEntry entry = CorpusEntry::parse(text);
    const unsigned choice = (seed * 0x9e3779b9U >> 16) % 100;
    if (entry.input.empty() || choice < 15) {
      entry.input = source_->fresh(seed);
    } else if (!mate.empty()) {
      entry.input = source_->cross(entry.input, CorpusEntry::parse(mate).input, seed);
    } else if (choice >= 30) {
      entry.input = source_->mutate(entry.input, seed);
    }
    entry.settings = random_settings(seed, recipe_.lowest_ceiling, pressure());
    const std::string mutant = entry.text();
    return mutant.size() > out.size() ? 0 : std::ranges::copy(mutant, out.begin()).out - out.begin();
  }

 private:
  Pressure pressure() const {
    if (recipe_.splices_tests()) return Pressure::heaviest;
    return recipe_.modules.empty() && !recipe_.command.loop.empty() ? Pressure::light : Pressure::heavy;
  }

  static void note_features(const TrialResult& trial, const Marks& marks) {
    const stress::TrialFeedback& feedback = trial.run->session().trial_feedback;
    features.consults = feedback.consults;
    if (feedback.has_edges) features.edges = feedback.edges;
    for (const std::uint64_t error : marks.kinds_of_error)
      features.errors[error % features.errors.size()] = 1;
    for (const Marks::Call& call : marks.successful_calls)
      features.calls[std::hash<std::string>()(call.function) % features.calls.size()] = 1;
    if (!trial.exit.errors.empty()) {
      const std::string gist = gist_of_error(trial.exit.errors.substr(trial.exit.errors.find(' ') + 1));
      features.errors[std::hash<std::string>()(gist) % features.errors.size()] = 1;
    }
    features.endings[static_cast<std::uint8_t>(trial.exit.code * 2 + (marks.caught_refusal ? 1 : 0))] = 1;
  }

  void count(const ForeignScript& script, const TrialSettings& settings, const TrialResult& trial,
             const Marks& marks) {
    const stress::TrialRecord& record = trial.record;
    // A runtime that gives no lines can only say that it collected somewhere.
    const auto collected_at = [&](std::size_t line) {
      return record.collected_at_line[record.has_lines ? std::min(line, stress::most_trial_lines - 1) : 0];
    };
    const bool has_own_ceiling = settings.bytes != 0;
    std::set<std::string_view> called;
    for (const Marks::Call& call : marks.successful_calls) {
      if ((collected_at(call.line) || has_own_ceiling) && functions_.contains(call.function))
        called.insert(call.function);
    }
    for (const std::string_view function : called)
      ++counts_[std::string(function_count_prefix).append(function)];

    const auto add = [&](const char* name, std::uint64_t number) {
      if (number > 0) counts_[name] += number;
    };
    add("programs", 1);
    add("programs.past_first_statement",
        has_marks(trial.exit.output) ? marks.passed_first_statement : trial.exit.succeeded());
    add("programs.collected", record.collections > 0);
    add("programs.in_flight", std::ranges::any_of(script.canary_lines, collected_at));
    add("programs.reached_ceiling", has_own_ceiling ? was_refused(script, trial, marks)
                                                    : settings.ceiling.refusals > 0 && record.refusals > 0);
    add("programs.reached_module", !recipe_.modules.empty() && !called.empty());
    add("programs.with_edges", trial.run->session().trial_feedback.has_edges);
    add("programs.out_of_time", trial.exit.timed_out);
    add("consults", record.consults);
    add("collections", record.collections);
    add("refusals", record.refusals);
  }

  // By the runtime's own ceiling.
  bool was_refused(const ForeignScript& script, const TrialResult& trial, const Marks& marks) {
    if (marks.caught_refusal || trial.exit.succeeded() || trial.exit.timed_out) return marks.caught_refusal;
    // A script with marks that printed none was refused before it began.
    if (!recipe_.splices_tests() && trial.exit.output.empty()) return false;
    return runner_.run(script, {.seconds = recipe_.seconds}).exit.succeeded();
  }

  // The jobs share a file for each key, which has the length of the shortest input that was announced. A new
  // fork has to agree, since an earlier program may be to blame.
  void announce(const Sighting& sighting, const ForeignScript& script, std::string_view input) {
    const std::string key = sighting.key();
    const std::string shortest_file = "announced-" + digest(key);
    std::size_t shortest = 0;
    if (std::ifstream(shortest_file) >> shortest && input.size() > shortest * 2 / 3) return;
    TrialOrder order = sighting.order;
    order.start = Start::forked;
    if (sighting.kind != FindingKind::hang && !examine_script(runner_, script, order).sighting) {
      ++counts_["programs.not_repeatable"];
      return;
    }
    std::ofstream(shortest_file) << input.size();
    append_to_journal(
        {.findings = {{.kind = sighting.kind,
                       .signature = fmt::format("{} (a program of {} bytes)", key, input.size()),
                       .scenario = std::string(input)}}});
  }

  const ProgramRecipe recipe_;
  const std::unique_ptr<ProgramSource> source_;
  TrialRunner runner_;
  std::set<std::string> functions_;
  Counts counts_;
  Stopwatch since_journal_;
};

// Made at its first use, so that libFuzzer's parent, which runs no input, starts no runtime.
RuntimeFuzzer& fuzzer() {
  static RuntimeFuzzer instance(ProgramRecipe::parse(std::getenv(recipe_variable)));
  return instance;
}

std::string_view as_text(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

unsigned salt = 0;

}  // namespace
}  // namespace coalmine

using namespace coalmine;

extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  if (std::getenv(recipe_variable) == nullptr) {
    fmt::print(stderr, "This program is a part of `coalmine fuzz -- COMMAND`.\n");
    _exit(static_cast<int>(Verdict::bad_input));
  }
  salt = job_salt(std::span(*arguments, *count));
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  return fuzzer().test(as_text(data, size)) ? 0 : -1;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t max_size,
                                               unsigned seed) {
  return fuzzer().mutate(as_text(data, size), {}, {data, max_size}, seed ^ salt);
}

extern "C" std::size_t LLVMFuzzerCustomCrossOver(const std::uint8_t* one, std::size_t one_size,
                                                 const std::uint8_t* other, std::size_t other_size,
                                                 std::uint8_t* out, std::size_t max_size, unsigned seed) {
  // libFuzzer would ask every other time.
  return seed % 4 != 0 ? 0
                       : fuzzer().mutate(as_text(one, one_size), as_text(other, other_size), {out, max_size},
                                         seed ^ salt);
}
