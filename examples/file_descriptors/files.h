// Real file descriptors for guest code: `open`, `read` and `close`. A file that the guest forgets is closed
// by its finalizer.
#pragma once

#include "engine/vm/function_table.h"

void add_file_functions(coalmine::FunctionTable& table);
