// Two types of one name in one namespace share their constructors and destructors, and the linker says
// nothing.
#include <map>
#include <regex>

#include "properties/layout/product_source.h"
#include "system/text.h"

namespace coalmine {
namespace {

std::map<std::string, std::string> homes;  // by the type's full name

Breaches types_defined_elsewhere(const std::string& path, const std::string& text) {
  static const std::regex definition(R"((?:class|struct|enum class) (\w+)( final)? [{:].*)");
  Breaches breaches;
  std::string scope;
  for (const std::string_view line : lines_of(path.ends_with(".h") ? std::string_view(text) : "")) {
    if (line.starts_with("namespace ")) scope = line;
    std::cmatch match;
    if (!std::regex_match(line.begin(), line.end(), match, definition)) continue;
    const std::string& home = homes.try_emplace(scope + match.str(1), path).first->second;
    if (home != path) breaches.push_back(match.str(1) + " of " + home);
  }
  return breaches;
}

TEST(TypeNames, EachHasOneHeader) { expect_product_obeys(types_defined_elsewhere); }

TEST(TypeNames, ASecondDefinitionIsSeen) {
  EXPECT_EQ(types_defined_elsewhere("a.h", "namespace one {\nstruct Twin {\n"), Breaches());
  EXPECT_EQ(types_defined_elsewhere("b.h", "namespace two {\nstruct Twin {\n"), Breaches());
  EXPECT_EQ(types_defined_elsewhere("c.h", "namespace one {\nclass Twin : Base {\n"),
            Breaches{"Twin of a.h"});
}

}  // namespace
}  // namespace coalmine
