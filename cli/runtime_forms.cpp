#include "cli/runtime_forms.h"

#include <fmt/format.h>

#include <algorithm>

#include "fuzz/foreign/runtime_campaign.h"
#include "fuzz/replay/repro.h"

namespace coalmine {
namespace {

struct RuntimeForm {
  std::string examples;
  std::vector<Option> options;
  std::vector<std::string> engines_options;  // the names of those that mean nothing here
  std::function<Report()> run;
};

// For an option that has no default.
bool is_given(const Option& option) {
  return std::visit(
      []<typename Value>(const Value* value) {
        if constexpr (std::is_same_v<Value, Duration>) {
          return value->seconds > 0;
        } else if constexpr (std::is_same_v<Value, ByteSize>) {
          return value->bytes > 0;
        } else {
          return *value != Value();
        }
      },
      option.value);
}

Command with_form(Command command, const std::shared_ptr<ForeignOptions>& runtime, RuntimeForm form) {
  form.options.push_back(
      {"--no-sandbox", &runtime->has_no_sandbox, "Let the runtime's programs do anything that you can"});
  std::vector<Option> engines = command.options;
  std::erase_if(engines, [&](const Option& option) {
    return std::ranges::count(form.engines_options, option.bare_name()) == 0;
  });
  command.examples += '\n' + form.examples;
  command.options.insert(command.options.end(), form.options.begin(), form.options.end());
  command.runtime_command = &runtime->command;
  command.run = [runtime, form, engines, on_engine = std::get<std::function<Report()>>(command.run)] {
    const bool has_command = !runtime->command.empty();
    const std::vector<Option>& others = has_command ? engines : form.options;
    if (const auto stray = std::ranges::find_if(others, is_given); stray != others.end()) {
      throw UsageError(stray->bare_name() +
                       (has_command ? " is for Coalmine's own engine, and cannot go with a command after --"
                                    : " needs a runtime's command after --"));
    }
    return has_command ? form.run() : on_engine();
  };
  return command;
}

std::vector<Option> replay_options(ForeignOptions& runtime) {
  return {
      {"--settings TEXT", &runtime.settings, "In place of those that a script states, such as collect=every"},
      {"--timeout", &runtime.timeout,
       fmt::format("The processor time that a script may take; by default, {}s", default_replay_seconds)}};
}

}  // namespace

Command with_runtime_form(Command command, const std::shared_ptr<FuzzOptions>& state) {
  const auto runtime = std::make_shared<ForeignOptions>();
  const auto programs = std::make_shared<ProgramOptions>();
  return with_form(
      std::move(command), runtime,
      {.examples = "  coalmine fuzz --module yaml -- lua5.4\n"
                   "  coalmine fuzz --language js -- qjs --memory-limit {bytes} {file}\n"
                   "  coalmine fuzz --corpus tests -- ./my-vm {file}",
       .options = {{"--module NAME", &programs->modules,
                    "Make programs that call this module; may be repeated"},
                   {"--language NAME", &programs->language,
                    "Make programs in this language: lua, js, ruby or a file"},
                   {"--timeout", &runtime->timeout,
                    fmt::format(
                        "The processor time that a program may take; by default, {}s, or more for slow tests",
                        default_program_seconds)}},
       .engines_options = {"TARGET", "--fault"},
       .run = [state, programs, runtime] { return fuzz_runtime(*state, *programs, *runtime); }});
}

Command with_runtime_form(Command command, const std::shared_ptr<ReproOptions>& state) {
  const auto runtime = std::make_shared<ForeignOptions>();
  return with_form(std::move(command), runtime,
                   {.examples = "  coalmine repro coalmine-out/findings/bug.lua -- lua5.4",
                    .options = replay_options(*runtime),
                    .engines_options = {"--fault", "--inject", "--executor", "--trace", "--gdb", "--target"},
                    .run = [state, runtime] { return reproduce_scripts(state->inputs, *runtime); }});
}

Command with_runtime_form(Command command, const std::shared_ptr<MinimizeOptions>& state) {
  const auto runtime = std::make_shared<ForeignOptions>();
  return with_form(std::move(command), runtime,
                   {.examples = "  coalmine minimize test.lua -- lua5.4",
                    .options = replay_options(*runtime),
                    .engines_options = {"--fault", "--target"},
                    .run = [state, runtime] { return minimize_script(*state, *runtime); }});
}

}  // namespace coalmine
