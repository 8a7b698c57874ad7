// Turns what a campaign on another runtime suspects into confirmed, shrunk scripts.
#pragma once

#include "fuzz/campaign/replayer.h"
#include "fuzz/foreign/program_recipe.h"

namespace coalmine {

// It refers to both for as long as it lives.
std::unique_ptr<Replayer> program_replayer(const ProgramRecipe& recipe, const ProgramSource& source);

}  // namespace coalmine
