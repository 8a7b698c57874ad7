#include "fuzz/foreign/runtime_campaign.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "fuzz/foreign/program_replayer.h"
#include "fuzz/programs/test_files.h"
#include "fuzz/replay/file_names.h"
#include "system/installation.h"
#include "system/terminal.h"
#include "system/usage_error.h"

namespace coalmine {
namespace {

namespace fs = std::filesystem;

constexpr double shortest_survey = 5;  // these are limits: most modules take less
constexpr double longest_survey = 20;
constexpr std::size_t most_tests_timed = 20;

// A folder of the corpus has this name, so it says what the inputs mean.
std::string target_name(const ProgramRecipe& recipe) {
  std::vector<std::string> parts{recipe.command.program_name()};
  std::ranges::copy(recipe.modules, std::back_inserter(parts));
  if (parts.size() == 1)
    parts.push_back(recipe.language.empty() ? "tests" : fs::path(recipe.language).stem());
  return plain_name(fmt::to_string(fmt::join(parts, "-")));
}

fs::path target_program() try {
  return installed_part("libexec/coalmine/runtime_target");
} catch (const std::runtime_error& error) {
  throw std::runtime_error(fmt::format("{}: only Clang 16 or newer builds the fuzz targets", error.what()));
}

TargetProgram target_for(const ProgramRecipe& recipe, const fs::path& program) {
  const double longest_judgement = 60 + 400 * (recipe.seconds + recipe.command.start_seconds);
  return {.name = target_name(recipe),
          .program = program,
          .runs_programs = true,
          .environment = {{recipe_variable, recipe.text()}},
          .arguments = {fmt::format("-max_len={}", recipe.splices_tests() ? 2 * largest_test : 64 << 10),
                        fmt::format("-timeout={:.0f}", longest_judgement)}};
}

// Gives the processor time that a program may take: several times what most of the tests that pass do.
// Splices of tests that all fail test little but the runtime's parser, and yet they have collections.
double time_for_splices(const RuntimeCommand& command, const std::vector<TestFile>& tests, double given) {
  TrialRunner runner(command);
  const TrialOrder order{.start = Start::forked, .seconds = given > 0 ? given : default_replay_seconds};
  std::vector<double> times;
  std::string first_failure;
  // Those that are timed are spread over the corpus.
  const std::size_t stride = 1 + tests.size() / most_tests_timed;
  for (std::size_t i = 0; i < tests.size(); i += times.empty() ? 1 : stride) {
    const ForeignScript script{tests[i].text};
    const TrialResult trial = runner.run(script, order);
    if (trial.exit.succeeded() || judge_trial(runner, script, order, trial, read_marks(trial.exit.output))) {
      times.push_back(trial.seconds - (trial.was_forked ? 0 : command.start_seconds));
    } else if (first_failure.empty()) {
      first_failure = fmt::format("{}: {}", tests[i].path.string(),
                                  trial.exit.timed_out ? "it ran past --timeout" : trial.last_words());
    }
  }
  if (times.empty())
    throw UsageError("no test of the corpus passes with nothing injected: " + printable(first_failure));
  std::ranges::sort(times);
  const double ample = 4 * times[times.size() * 9 / 10];
  if (given > 0) return given;
  if (ample <= default_program_seconds) return default_program_seconds;
  print_message(
      fmt::format("coalmine: the tests are slow, so each program may take {}\n", duration_text(ample)));
  return ample;
}

}  // namespace

Report fuzz_runtime(const FuzzOptions& options, const ProgramOptions& programs,
                    const ForeignOptions& runtime) {
  if (programs.language.empty() && programs.modules.empty() && options.corpora.empty())
    throw UsageError("say what to make programs of: give --module, --language or --corpus");
  CampaignPlan plan = plan_campaign(options);
  const fs::path program = target_program();
  const TemporaryFolder folder;
  ProgramRecipe recipe{
      .seconds = runtime.timeout.seconds > 0 ? runtime.timeout.seconds : default_program_seconds,
      .language = fs::is_regular_file(programs.language) ? fs::absolute(programs.language).string()
                                                         : programs.language,
      .modules = programs.modules,
      .survey_file = fs::absolute(folder / "survey")};
  for (const std::string& tests : options.corpora) {
    if (!fs::exists(tests)) throw UsageError(fmt::format("there is no corpus '{}'", tests));
    recipe.corpus.push_back(fs::absolute(tests));
  }

  RuntimeCommand& command = recipe.command = learn_command(runtime.command, !runtime.has_no_sandbox, "");
  const auto source = recipe.make_source(std::clamp(plan.seconds / 3, shortest_survey, longest_survey));
  const std::string set_up =
      source->spell("", TrialSettings{.bytes = command.takes_ceiling() ? 1U : 0U}.text()).text;
  // The user's language may have no empty program.
  if (const std::string failure = learn_set_up(command, source->extension(), set_up);
      !failure.empty() && !set_up.empty())
    throw UsageError(
        fmt::format("{} cannot run a program with no statements ({})", command.program_name(), failure));
  const TestFiles tests = read_test_files({recipe.corpus.begin(), recipe.corpus.end()}, source->extension());
  for (const std::string& why : tests.left_out)
    print_message(fmt::format("coalmine: left out {}\n", printable(why)));
  if (recipe.splices_tests())
    recipe.seconds = time_for_splices(command, tests.usable, runtime.timeout.seconds);
  if (command.takes_ceiling()) {
    recipe.lowest_ceiling = lowest_ceiling_of(command);
  } else if (!command.consults) {
    print_message(fmt::format(
        "coalmine: {} never consults, and the command has no {{bytes}}: only plain crashes can show\n",
        printable(command.program_name())));
  }

  plan.targets = {target_for(recipe, program)};
  return run_campaign(plan, *program_replayer(recipe, *source));
}

}  // namespace coalmine
