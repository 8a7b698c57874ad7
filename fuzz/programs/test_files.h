// The user's own tests and scripts, as `--corpus` and `repro` name them.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace coalmine {

constexpr std::size_t largest_test = 256 << 10;

struct TestFile {
  std::filesystem::path path;  // absolute
  std::string text;            // as from read_text_file
};

struct TestFiles {
  std::vector<TestFile> usable;
  std::vector<std::string> left_out;  // "PATH: why"
};

// In order, hidden ones aside: the files that have this extension or, if none has, the commonest one.
std::vector<std::filesystem::path> scripts_under(const std::filesystem::path& folder,
                                                 const std::string& extension);

// A folder stands for the scripts under it. Throws UsageError if a path gives no test.
TestFiles read_test_files(const std::vector<std::filesystem::path>& paths, const std::string& extension);

// What stands between quotes, with the escapes that most languages share undone. Each comes once.
std::vector<std::string> strings_in(std::string_view script);

// Whether it seems to use weak references, finalizers or the collector's own functions. What it prints may
// then rightly depend on when collections run.
bool observes_collector(std::string_view script);

}  // namespace coalmine
