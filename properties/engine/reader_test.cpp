#include "properties/support/script.h"

namespace coalmine {
namespace {

using namespace std::string_literals;

// "LINE: cause", from reading and then resolving the text.
std::string complaint(const std::string& text) {
  try {
    const Program program(read_scenario(text).body, language);
    return "accepted";
  } catch (const ScenarioError& error) {
    return std::to_string(error.line) + ": " + error.what();
  }
}

std::string nested(std::size_t depth) {
  std::string text = "coalmine 1\n";
  for (std::size_t i = 0; i < depth; ++i) text += "do(";
  return text + std::string(depth, ')');
}

TEST(Reader, IgnoresWhatEditorsAndPeopleAdd) {
  const Scenario plain = read_scenario("coalmine 1\nceiling 65536\na = object()\nset(a, \"#\", 1)\n");
  for (const std::string text : {
           "coalmine 1\r\nceiling 65536\r\n\r\na = object()\r\nset(a,\r\n\"#\", 1)\r\n",
           "coalmine 1\rceiling 65536 # old Mac\ra = object() # too\rset(a, \"#\", 1)",
           "\xef\xbb\xbf"
           "coalmine 1\nceiling 65536\na = object()\nset(a, \"#\", 1)",
           "\tcoalmine\t1\t\nceiling\t65536\n\ta\t=\tobject()\nset\t(a,\t\"#\",\t1)\t",
           "# why\n\ncoalmine 1 # version\n# more\nceiling 65536\na = object() # a\nset(a, # key\n\"#\", 1) "
           "#",
           "Coalmine 1\nCeiling: 64k\na=object();set(a,\"#\",1,);",
       }) {
    EXPECT_EQ(read_scenario(text), plain) << text;
  }
}

TEST(Reader, TakesEveryUnitAsAPowerOf1024) {
  for (const char* size : {"65536", "64k", "64K", "64kb", "64KiB", "64 KiB", "0.0625M", "65536 bytes"}) {
    EXPECT_EQ(read_size(size), 64 * KiB) << size;
  }
  for (const char* size : {"", "k", "-1", "64q", "64kk", "1e3", "inf", "nan", ".", "1.2.3", "8388608T"}) {
    EXPECT_EQ(read_size(size), std::nullopt) << size;
  }
  EXPECT_EQ(read_size("0.1k"), 102U);
  EXPECT_EQ(read_size("8388607.99999999999999999999T"), std::size_t{INT64_MAX});
  EXPECT_EQ(transcript("print(64k); print(-1MiB); print(1_000)"), "65536 -1048576 1000");
}

TEST(Reader, ReadsEveryHeaderLineAndThePrinterWritesItBack) {
  const std::string text =
      "coalmine 1\ntarget budget\nfault one\nfault two\nceiling 3MiB\ninject at string:2\nexecutor tree\n"
      "automatic off\ndepth 4\ninterrupt 5\nsteps 6\nexpect refusal\n\n";
  const Scenario scenario = read_scenario(text);
  EXPECT_EQ(scenario.header, (Header{3 * MiB,
                                     "at string:2",
                                     ExecutorKind::tree,
                                     false,
                                     Ending::refusal,
                                     6,
                                     4,
                                     5,
                                     "budget",
                                     {"one", "two"}}));
  EXPECT_EQ(print_scenario(scenario), text);
}

TEST(Reader, TakesAHeaderWordAsANameWhereItIsUsedAsOne) {
  EXPECT_EQ(transcript("depth = 3\nsteps=depth\nprint(steps)"), "3");
}

TEST(Reader, ReadsBackEveryByteAndTheExtremeIntegersAsPrinted) {
  Scenario scenario;
  Node& bytes = scenario.body.emplace_back(Node::Kind::string);
  for (int byte = 0; byte < 256; ++byte) bytes.text += static_cast<char>(byte);
  scenario.body.push_back({Node::Kind::integer, Value::min_integer});
  scenario.body.push_back({Node::Kind::integer, Value::max_integer});
  EXPECT_EQ(read_scenario(print_scenario(scenario)), scenario);
}

TEST(Reader, AcceptsAMebibyteAndANestingOf200AndNoMore) {
  std::string text = "coalmine 1\n#";
  text.resize(MiB, '-');
  EXPECT_EQ(complaint(text), "accepted");
  EXPECT_EQ(complaint(text + "-"), "1: the file is too large: the limit is 1 MiB");
  EXPECT_EQ(complaint(nested(200)), "accepted");
  EXPECT_EQ(complaint(nested(201)), "2: nested too deeply: the limit is 200");
  EXPECT_EQ(complaint(nested(200'000)), "2: nested too deeply: the limit is 200");
}

TEST(Reader, NamesTheLineAndTheCauseOfAnError) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "1: the file is empty"},
      {"# only a comment\n", "1: the file is empty"},
      {"\xff\xfe\x63\0"s, "1: the file is UTF-16"},
      {"coalmine 1\n\0"s, "2: the file is binary"},
      {"\nprint(1)", "2: not a scenario"},
      {"coalmine 2", "1: format version 2 is newer"},
      {"coalmine one", "1: 'coalmine' takes a positive whole number"},
      {"coalmine 1\nceiling lots", "2: 'ceiling' takes a size"},
      {"coalmine 1\nceiling 0", "2: 'ceiling' takes a size"},
      {"coalmine 1\nceiling 17GiB", "2: 'ceiling' takes a size"},
      {"coalmine 1\nceiling 1k\nceiling 2k", "3: 'ceiling' is given twice"},
      {"coalmine 1\nexecutor jit", "2: 'executor' takes tree, bytecode or both"},
      {"coalmine 1\ncieling 1k", "2: unknown header line 'cieling'"},
      {"coalmine 1\ngc()\nceiling 1k", "3: 'ceiling' belongs in the header"},
      {"coalmine 1\r\n\r\ndo(\r\nnope())", "4: unknown function 'nope'"},
      {"coalmine 1\n\nprint(a)", "3: unknown name 'a'"},
      {"coalmine 1\nprint(gc)", "2: unknown name 'gc': nothing assigns it; to call it, add ()"},
      {"coalmine 1\nset(1)", "2: 1 operand does not fit set("},
      {"coalmine 1\nobject(1, 2, 3)", "2: 3 operands do not fit object("},
      {"coalmine 1\nlocal(1)", "2: 'local' takes a name"},
      {"coalmine 1\nprint(1\n\n", "2: the call to 'print' has no closing ')'"},
      {"coalmine 1\ndo(1\n2)", "3: expected ',' or ')'"},
      {"coalmine 1\ngc() gc()", "2: expected the end of the line"},
      {"coalmine 1\na =", "2: expected an expression, but found the end of the file"},
      {"coalmine 1\n\"open\n\"", "2: the string has no closing quote"},
      {"coalmine 1\n\"\\q\"", "2: unknown escape"},
      {"coalmine 1\nprint(“a”)", "2: expected an expression, but found a curly quote"},
      {"coalmine 1\n1.5", "2: numbers are whole"},
      {"coalmine 1\n12abc", "2: '12abc' is not an integer"},
      {"coalmine 1\n4611686018427387904", "2: the integer does not fit"},
      {"coalmine 1\n99999999999999999999", "2: the integer does not fit"},
      {"coalmine 1\n4194304T", "2: the integer does not fit"},
      {"coalmine 1\n4611686018427387904k", "2: the integer does not fit"},
      {"coalmine 1\n-k", "2: 'k' is not an integer"},
  };
  for (const auto& [text, start] : cases) EXPECT_THAT(complaint(text), testing::StartsWith(start));
}

TEST(Reader, ForAHostThatChargesTheProgramStopsAtTheCeiling) {
  std::string text = "coalmine 1\nceiling 64KiB\n";
  for (int i = 0; i < 200; ++i) text += "1\n";
  EXPECT_EQ(read_scenario_under_ceiling(text).program_bytes, 0U);
  for (int i = 0; i < 200; ++i) text += "1\n";
  EXPECT_THAT(
      [&] { read_scenario_under_ceiling(text); },
      testing::ThrowsMessage<ScenarioError>("the program is too large to fit under a ceiling of 64KiB"));
  EXPECT_GT(read_scenario(text).program_bytes, 64 * KiB);
  EXPECT_EQ(read_scenario_under_ceiling(text, MiB).header.ceiling, MiB);
}

}  // namespace
}  // namespace coalmine
