#include "fuzz/programs/test_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "fuzz/programs/outline.h"
#include "system/text.h"
#include "system/text_file.h"
#include "system/usage_error.h"

namespace coalmine {
namespace {

namespace fs = std::filesystem;

// A test's neighbours, such as its expected output, may be as many as the tests.
bool is_companion(const fs::path& file) {
  static const std::set<fs::path> extensions{".md", ".txt", ".out", ".expected", ".log", ".json", ".yml"};
  return extensions.contains(file.extension());
}

std::set<fs::path> files_under(const fs::path& folder) {
  std::set<fs::path> files;
  for (fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied), end;
       entry != end; ++entry) {
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file()) {
      files.insert(entry->path());
    }
  }
  return files;
}

std::string commonest_extension(const std::set<fs::path>& files) {
  std::map<std::string, std::pair<bool, int>> ranks;
  for (const fs::path& file : files) {
    auto& [is_script, count] = ranks[file.extension()];
    is_script = !is_companion(file);
    ++count;
  }
  const auto best = std::ranges::max_element(ranks, {}, [](const auto& rank) { return rank.second; });
  return best == ranks.end() ? "" : best->first;
}

std::string text_of_test(const fs::path& file) {
  std::error_code unreadable;  // `read_text_file` says why
  if (fs::file_size(file, unreadable) > largest_test && !unreadable)
    throw UsageError(fmt::format("{}: a test may have {} KiB at most", file.string(), largest_test >> 10));
  std::string text = read_text_file(file);
  if (text.find_first_not_of(" \t\n") == std::string::npos) throw UsageError(file.string() + ": it is empty");
  return text;
}

}  // namespace

std::vector<fs::path> scripts_under(const fs::path& folder, const std::string& extension) {
  const std::set<fs::path> files = files_under(folder);
  const auto having = [&](const std::string& wanted) {
    std::vector<fs::path> found;
    std::ranges::copy_if(files, std::back_inserter(found),
                         [&](const fs::path& file) { return file.extension() == wanted; });
    return found;
  };
  return having(!extension.empty() && !having(extension).empty() ? extension : commonest_extension(files));
}

TestFiles read_test_files(const std::vector<fs::path>& paths, const std::string& extension) {
  TestFiles tests;
  for (const fs::path& path : paths) {
    const std::size_t before = tests.usable.size();
    std::string why = path.string() + ": the folder holds no tests";
    for (const fs::path& file : is_directory(path) ? scripts_under(path, extension) : std::vector{path}) {
      try {
        tests.usable.push_back({absolute(file), text_of_test(file)});
      } catch (const UsageError& error) {
        why = tests.left_out.emplace_back(error.what());
      }
    }
    if (tests.usable.size() == before) throw UsageError(why);
  }
  return tests;
}

std::vector<std::string> strings_in(std::string_view script) {
  std::set<std::string> strings;
  for (const Span& span : Outline(script).strings) {
    const std::string_view written = span.inside().of(script);
    std::string bytes;
    for (std::size_t i = 0; i < written.size(); ++i) {
      const bool is_escape = written[i] == '\\' && i + 1 < written.size();
      const std::size_t known =
          is_escape ? std::string_view("ntr\\\"'").find(written[i + 1]) : std::string::npos;
      bytes += known == std::string::npos ? written[i] : "\n\t\r\\\"'"[known];
      i += known == std::string::npos ? 0 : 1;
    }
    strings.insert(std::move(bytes));
  }
  return {strings.begin(), strings.end()};
}

bool observes_collector(std::string_view script) {
  std::string words;
  for (const unsigned char c : script)
    words += std::isalpha(c) != 0 ? static_cast<char>(std::tolower(c)) : ' ';
  words = ' ' + words + ' ';
  const auto has = [&](const char* part) { return words.find(part) != std::string::npos; };
  return std::ranges::any_of(std::array{"weak", "finaliz", "finalis", "garbage", "objectspace", " gc "},
                             has) ||
         script.find("__mode") != std::string_view::npos;
}

}  // namespace coalmine
