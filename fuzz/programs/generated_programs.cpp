#include "fuzz/programs/generated_programs.h"

#include <algorithm>
#include <map>
#include <utility>

#include "fuzz/grammar/mutator.h"
#include "fuzz/grammar/shrinker.h"
#include "fuzz/programs/scaffolding.h"
#include "fuzz/programs/speller.h"

namespace coalmine {
namespace {

// A motif from a user's test may be long, and is worth nothing in part.
Language with_room_for_motifs(Language language) {
  Vocabulary& vocabulary = language.vocabulary;
  for (const Node& motif : vocabulary.motifs)
    vocabulary.max_nodes = std::max(vocabulary.max_nodes, count_nodes(motif.operands) * 3 / 2);
  return language;
}

class GeneratedPrograms : public ProgramSource {
 public:
  explicit GeneratedPrograms(Language language)
      : language_(with_room_for_motifs(std::move(language))),
        generator_(language_.vocabulary),
        mutator_(generator_) {}

  std::string fresh(std::uint64_t seed) override { return input_for(generator_.scenario(seed)); }

  std::string mutate(std::string_view input, std::uint64_t seed) override {
    Scenario program = read(input);
    if (program.body.empty()) return fresh(seed);
    choose_subject(program, seed);
    mutator_.mutate(program, seed);
    return input_for(std::move(program));
  }

  std::string cross(std::string_view input, std::string_view other, std::uint64_t seed) override {
    Scenario program = read(input);
    if (program.body.empty()) return fresh(seed);
    choose_subject(program, seed);
    mutator_.cross(program, read(other), seed);
    return input_for(std::move(program));
  }

  ForeignScript spell(std::string_view input, std::string_view settings) const override {
    std::optional<ForeignScript> script = spell_script(language_, scaffolded(read(input)), settings);
    return script ? std::move(*script)
                  : spell_script(language_, scaffolded({}), settings).value_or(ForeignScript());
  }

  std::string shrink(std::string_view input, std::string_view settings,
                     const ScriptTest& keeps) const override {
    std::map<std::string, bool> verdicts{{spell(input, settings).text, true}};
    const auto passes = [&](const Scenario& program) {
      const std::optional<ForeignScript> script = spell_script(language_, program, settings);
      if (!script) return false;
      const auto [verdict, is_new] = verdicts.try_emplace(script->text);
      return is_new ? verdict->second = keeps(script->text) : verdict->second;
    };
    // An empty object is the plainest value that can be swept.
    const std::string plain_value = "object";
    const Scenario bare = coalmine::shrink(read(input), plain_value, [&](const Scenario& program) {
      return is_sound(program.body) && passes(scaffolded(program));
    });
    const std::vector<Scenario> plainer = with_less_scaffolding(language_, bare);
    const auto found = std::ranges::find_if(plainer, passes);
    Scenario least =
        coalmine::shrink(found != plainer.end() ? *found : scaffolded(bare), plain_value, passes);
    prefer_plain_calls(least, least.body, passes);
    return spell_script(language_, least, settings).value_or(spell(input, settings)).text;
  }

  std::string extension() const override { return language_.extension; }
  std::vector<std::string> functions() const override { return language_.titles(); }

 private:
  bool is_sound(const std::vector<Node>& nodes) const {
    return std::ranges::all_of(nodes, [&](const Node& node) {
      if (node.kind != Node::Kind::call) return is_sound(node.operands);
      const FunctionSignature* function = generator_.find(node.text);
      return function != nullptr && node.operands.size() >= function->min_operands() &&
             node.operands.size() <= function->max_operands() && is_sound(node.operands);
    });
  }

  // Empty, if it is not a program of this language.
  Scenario read(std::string_view input) const {
    Scenario program;
    if (try_read_scenario(input, program) || !is_sound(program.body)) return {};
    // Sizes are drawn against this. The real ceiling is among a script's settings.
    program.header.ceiling = 16 << 10;
    return program;
  }

  static std::string input_for(Scenario program) {
    program.header = {.steps = program.header.steps};
    return print_scenario(program);
  }

  void choose_subject(const Scenario& program, std::uint64_t seed) {
    generator_.subject = "any1";
    for (std::size_t i = 0; i < program.body.size(); ++i) {
      const Node& node = program.body[(seed + i) % program.body.size()];
      if (node.kind == Node::Kind::assign &&
          std::ranges::count(language_.vocabulary.subjects, generator_.kind_of_variable(node.text)) > 0)
        generator_.subject = node.text;
    }
  }

  Scenario scaffolded(Scenario program) const {
    return with_scaffolding(language_, generator_, std::move(program));
  }

  // A call may give way to another that takes the same operands and needs fewer helpers.
  void prefer_plain_calls(Scenario& program, std::vector<Node>& nodes,
                          const std::function<bool(const Scenario&)>& passes) const {
    const auto lines = [&] {
      return std::ranges::count(spell_script(language_, program, "").value_or(ForeignScript()).text, '\n');
    };
    for (Node& node : nodes) {
      prefer_plain_calls(program, node.operands, passes);
      const FunctionSignature* called = node.kind == Node::Kind::call ? generator_.find(node.text) : nullptr;
      if (called == nullptr || called->form != Form::native || called->operands.empty()) continue;
      for (const FunctionSignature& other : language_.vocabulary.functions) {
        if (!std::ranges::equal(other.operands, called->operands, {}, &Operand::kinds, &Operand::kinds))
          continue;
        const auto lines_before = lines();
        const std::string name = std::exchange(node.text, other.name);
        if (lines() >= lines_before || !passes(program)) node.text = name;
      }
    }
  }

  const Language language_;
  Generator generator_;
  Mutator mutator_;
};

}  // namespace

std::unique_ptr<ProgramSource> generated_programs(Language language) {
  return std::make_unique<GeneratedPrograms>(std::move(language));
}

}  // namespace coalmine
