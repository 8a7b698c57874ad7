// All that it takes to have the queue's functions fuzzed.
#include "fuzz/embedder.h"
#include "queue.h"

void coalmine_add_functions(coalmine::FunctionTable& table) { queues::add_queue_functions(table); }
