// What an embedder supplies to a fuzz target. See coalmine_add_fuzzer.
#pragma once

namespace coalmine {
class FunctionTable;
}

// Adds the functions to fuzz. The table already has the builtins and `canary()`.
void coalmine_add_functions(coalmine::FunctionTable& table);
