#include "fuzz/replay/promote.h"

#include <fmt/core.h>

#include "findings/formats/summary.h"
#include "fuzz/replay/file_names.h"
#include "fuzz/replay/scenario_files.h"
#include "fuzz/replay/worker.h"
#include "system/files.h"
#include "system/text.h"

namespace coalmine {
namespace {

namespace fs = std::filesystem;

// A regression scenario must be clean by itself. The rest of the text stays, comments and all.
std::string without_faults(std::string text) {
  while (const int number = read_scenario(text).fault_line) {
    const std::vector<std::string_view> lines = lines_of(text);
    const auto start_of = [&](std::size_t index) {
      return index < lines.size() ? static_cast<std::size_t>(lines[index].data() - text.data()) : text.size();
    };
    text.erase(start_of(number - 1), start_of(number) - start_of(number - 1));
  }
  return text;
}

}  // namespace

Verdict promote_finding(const PromoteOptions& options) {
  const fs::path file = options.file;
  const bool bytes = holds_bytes(file);
  const Header header = bytes ? Header{.target = reader_target} : read_scenario_file(file).header;
  if (options.target.empty() && header.target.empty())
    throw UsageError(options.file + " has no `target` line: give --target");
  Worker worker(find_target(!options.target.empty() ? options.target : plain_name(header.target)));
  const Replay before = worker.replay({.file = file, .stacks = false});
  if (before.check.verdict == Verdict::bad_input) throw UsageError(before.check.detail);

  const std::string name = !options.name.empty()       ? options.name
                           : header.faults.size() == 1 ? header.faults.front()
                                                       : file.stem().string();
  const fs::path promoted =
      fs::path(options.corpus) / "regressions" / worker.target().name / (plain_name(name) + ".scenario");
  const std::string text = bytes ? read_scenario_text(file) : without_faults(read_scenario_text(file));
  if (exists(promoted) && read_file(promoted) != text)
    throw UsageError(promoted.string() + " exists: choose another --name");
  write_file(promoted, text);

  const Check check = worker.replay({.file = promoted, .stacks = false}).check;
  fmt::print("wrote {}\n{}: {}\n", printable(promoted.string()), word_for(check.verdict),
             printable(check.detail));
  if (check.verdict == Verdict::finding)
    fmt::print("It fails each replay of the corpus until the bug is fixed.\n");
  if (check.verdict == Verdict::vacuous)
    fmt::print("Give it some evidence, such as a canary in flight, before you check it in.\n");
  return Verdict::clean;
}

}  // namespace coalmine
