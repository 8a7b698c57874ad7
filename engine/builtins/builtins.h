// The native functions of the scenario language, a group to a file.
#pragma once

#include "engine/vm/function_table.h"

namespace coalmine {

// Adds every group below.
void add_builtins(FunctionTable& table);

void add_value_functions(FunctionTable& table);
void add_store_functions(FunctionTable& table);
void add_heap_functions(FunctionTable& table);
void add_builder_functions(FunctionTable& table);
void add_json_parser_functions(FunctionTable& table);
void add_json_writer_functions(FunctionTable& table);
void add_descriptor_functions(FunctionTable& table);
void add_callback_functions(FunctionTable& table);
void add_wrapper_functions(FunctionTable& table);

}  // namespace coalmine
