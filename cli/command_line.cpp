#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include <algorithm>

#include "cli/command.h"
#include "cli/flag_values.h"
#include "system/quantities.h"

namespace coalmine {
namespace {

using Words = std::vector<std::string>;

constexpr auto overview = R"(Exit codes:
  0 clean, 1 finding, 2 bad usage or input, 3 the run verified nothing, 4 Coalmine itself failed

For a command's options and examples: coalmine COMMAND --help)";

bool is_positional(const Option& option) { return !option.name.starts_with('-'); }

// Declares one option to CLI11, by the type of its value. A value that is set beforehand is the default.
struct Declare {
  CLI::App& app;
  const Option& option;
  std::string name = option.bare_name();

  CLI::Option* operator()(bool* value) const { return app.add_flag(name, *value, option.help); }
  CLI::Option* operator()(unsigned* value) const { return number(value, "N"); }
  CLI::Option* operator()(double* value) const { return number(value, "NUMBER"); }
  CLI::Option* operator()(std::string* value) const {
    return app.add_option(name, *value, option.help)->type_name(value_name())->default_str(*value);
  }
  CLI::Option* operator()(Words* value) const {
    // A repeated flag takes one word each time, so that it does not swallow the files after it.
    return app.add_option(name, *value, option.help)
        ->type_name(value_name())
        ->allow_extra_args(is_positional(option));
  }
  CLI::Option* operator()(ByteSize* value) const {
    return parsed("SIZE", [value](const std::string& text) { value->bytes = parse_size(text); })
        ->default_str(value->bytes > 0 ? size_text(value->bytes) : "");
  }
  CLI::Option* operator()(Duration* value) const {
    return parsed("TIME", [value](const std::string& text) { value->seconds = parse_duration(text); })
        ->default_str(value->seconds > 0 ? duration_text(value->seconds) : "");
  }

  std::string value_name() const {
    if (name != option.name) return option.name.substr(name.size() + 1);
    return is_positional(option) ? "" : "TEXT";
  }

  template <typename Number>
  CLI::Option* number(Number* value, const char* type) const {
    return parsed(type, [value](const std::string& text) { *value = parse_number<Number>(text); })
        ->default_str(*value > 0 ? fmt::to_string(*value) : "");
  }

  CLI::Option* parsed(const char* type, const std::function<void(const std::string&)>& parse) const {
    const auto naming_the_flag = [parse, flag = name](const std::string& text) {
      try {
        parse(text);
      } catch (const UsageError& error) {
        throw CLI::ValidationError(flag, error.what());
      }
    };
    return app.add_option_function<std::string>(name, naming_the_flag, option.help)->type_name(type);
  }
};

// "corpus merge" becomes a subcommand of the group "corpus".
CLI::App& add_subcommand(CLI::App& root, const Command& command) {
  const std::size_t space = command.name.find(' ');
  if (space == std::string::npos) return *root.add_subcommand(command.name, command.summary);
  const std::string group_name = command.name.substr(0, space);
  const std::string name = command.name.substr(space + 1);
  const auto groups = root.get_subcommands([&](CLI::App* app) { return app->get_name() == group_name; });
  CLI::App* group = groups.empty() ? root.add_subcommand(group_name) : groups.front();
  group->description(groups.empty() ? "Commands: " + name : group->get_description() + ", " + name);
  return *group->add_subcommand(name, command.summary);
}

CLI::App& declare(CLI::App& root, const Command& command, ReportPaths& paths) {
  CLI::App& app = add_subcommand(root, command);
  app.footer(command.examples.empty() ? "" : "Examples:\n" + command.examples);
  for (const Option& option : command.options) {
    // CLI11 never sees the words after `--`, so it cannot tell whether a positional one is missing.
    std::visit(Declare{app, option}, option.value)->required(option.required && !is_positional(option));
  }
  if (std::holds_alternative<std::function<Report()>>(command.run)) {
    for (const ReportFormat& format : report_formats()) {
      app.add_option(format.flag, paths[format.flag], format.help)->type_name("FILE")->group("Reports");
    }
  }
  return app;
}

// CLI11 would read meaning into these words: it splits "[a,b]", for one.
Words take_verbatim_words(Words& arguments) {
  const auto mark = std::find(arguments.begin(), arguments.end(), "--");
  if (mark == arguments.end()) return {};
  Words verbatim(mark + 1, arguments.end());
  arguments.erase(mark, arguments.end());
  return verbatim;
}

void fill_positionals(const Command& command, const CLI::App& app, Words verbatim) {
  const auto is_missing = [&](const Option& option) {
    return is_positional(option) && option.required && app.count(option.name) == 0;
  };
  if (command.runtime_command != nullptr && std::ranges::none_of(command.options, is_missing))
    command.runtime_command->swap(verbatim);
  for (const Option& option : command.options) {
    if (!is_positional(option)) continue;
    const bool given = app.count(option.name) > 0;
    if (option.required && !given && verbatim.empty()) throw CLI::RequiredError(option.name);
    if (auto* const* list = std::get_if<Words*>(&option.value)) {
      (*list)->insert((*list)->end(), verbatim.begin(), verbatim.end());
      verbatim.clear();
    } else if (!given && !verbatim.empty()) {
      *std::get<std::string*>(option.value) = verbatim.front();
      verbatim.erase(verbatim.begin());
    }
  }
  if (!verbatim.empty()) throw CLI::ExtrasError(verbatim);
}

// The part of the command line that was understood, such as "coalmine corpus".
std::string words_understood(const CLI::App& app) {
  const auto chosen = app.get_subcommands();
  return chosen.empty() ? app.get_name() : app.get_name() + " " + words_understood(*chosen.front());
}

}  // namespace

int run_command_line(const std::vector<Command>& commands, Words arguments) {
  CLI::App root(COALMINE_DESCRIPTION ".", "coalmine");
  root.set_version_flag("--version", "coalmine " COALMINE_VERSION);
  root.require_subcommand(0, 1);
  root.get_formatter()->label("SUBCOMMAND", "COMMAND");
  root.group("Commands");
  ReportPaths paths;
  std::vector<const CLI::App*> apps;
  apps.reserve(commands.size());
  for (const Command& command : commands) apps.push_back(&declare(root, command, paths));
  root.footer(overview);

  try {
    const Words verbatim = take_verbatim_words(arguments);
    root.parse(Words(arguments.rbegin(), arguments.rend()));
    for (std::size_t i = 0; i < commands.size(); ++i) {
      if (!apps[i]->parsed()) continue;
      fill_positionals(commands[i], *apps[i], verbatim);
      return static_cast<int>(execute(commands[i], paths));
    }
    fmt::print(stderr, "{}", root.help());
  } catch (const CLI::Success& request) {
    return root.exit(request);
  } catch (const CLI::ParseError& error) {
    fmt::print(stderr, "coalmine: {}\nSee '{} --help'.\n", printable(error.what()), words_understood(root));
  }
  return static_cast<int>(Verdict::bad_input);
}

}  // namespace coalmine
