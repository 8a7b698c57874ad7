#include "engine/builtins/builtins.h"

namespace coalmine {

void add_builtins(FunctionTable& table) {
  add_value_functions(table);
  add_store_functions(table);
  add_heap_functions(table);
  add_builder_functions(table);
  add_json_parser_functions(table);
  add_json_writer_functions(table);
  add_descriptor_functions(table);
  add_callback_functions(table);
  add_wrapper_functions(table);
  table.begin_group("embedder");
}

}  // namespace coalmine
