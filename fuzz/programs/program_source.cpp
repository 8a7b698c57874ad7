#include "fuzz/programs/program_source.h"

#include <fmt/core.h>

#include "fuzz/grammar/literals.h"
#include "fuzz/programs/generated_programs.h"
#include "fuzz/programs/spliced_programs.h"
#include "fuzz/programs/survey/survey.h"
#include "system/files.h"
#include "system/text.h"
#include "system/usage_error.h"

namespace coalmine {
namespace {

Language language_for(const SourceOptions& options) {
  if (!options.language.empty()) return load_language(options.language);
  if (std::optional<Language> language = language_of_program(options.program)) return std::move(*language);
  throw UsageError(fmt::format("say with --language which language '{}' runs", printable(options.program)));
}

void add_strings(Language& language, const std::vector<TestFile>& tests) {
  constexpr std::size_t longest = 2000;
  for (const TestFile& test : tests) {
    for (const std::string& text : strings_in(test.text)) {
      if (text.size() <= longest) language.vocabulary.kinds["text"].examples.push_back(string_node(text));
    }
  }
}

}  // namespace

std::unique_ptr<ProgramSource> make_program_source(const SourceOptions& options) {
  if (options.language.empty() && options.modules.empty()) {
    const std::optional<Language> language = language_of_program(options.program);
    return spliced_programs(read_test_files(options.corpus, language ? language->extension : "").usable,
                            language ? language->comment : "");
  }
  Language language = language_for(options);
  const std::vector<TestFile> tests = read_test_files(options.corpus, language.extension).usable;
  add_strings(language, tests);
  if (!options.modules.empty()) {
    if (!exists(options.survey_file))
      write_file(options.survey_file, survey_modules(language, tests, options));
    language.make_way_for_modules();
    language.read(read_file(options.survey_file), options.survey_file);
  }
  return generated_programs(std::move(language));
}

}  // namespace coalmine
