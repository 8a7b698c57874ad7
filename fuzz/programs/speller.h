// Tree to script: helpers, modules, the settings, and then a statement a line.
#pragma once

#include <optional>
#include <string_view>

#include "engine/language/scenario.h"
#include "fuzz/programs/language.h"
#include "fuzz/programs/program_source.h"

namespace coalmine {

// Nothing, if the tree calls a function that the language lacks.
std::optional<ForeignScript> spell_script(const Language& language, const Scenario& program,
                                          std::string_view settings);

}  // namespace coalmine
