// A managed type of the embedder's own: a queue, as a list of links.
#pragma once

#include <string_view>

#include "engine/heap/member.h"
#include "engine/vm/function_table.h"

namespace queues {

struct Link : coalmine::Cell {
  static constexpr std::string_view type_name = "link";

  void trace(coalmine::Tracer& tracer) const {
    tracer.visit(value);
    tracer.visit(next);
  }

  coalmine::Member value, next;
};

class Queue : public coalmine::Cell {
 public:
  static constexpr std::string_view type_name = "queue";

  // It may collect, so the caller must hold both the queue and the value.
  void enqueue(coalmine::Heap& heap, coalmine::Value value);
  // Nil if the queue is empty. Nothing holds the result.
  coalmine::Value dequeue();

  // The last link is reached from the first.
  void trace(coalmine::Tracer& tracer) const { tracer.visit(first_); }

 private:
  coalmine::Member first_, last_;
};

void add_queue_functions(coalmine::FunctionTable& table);

}  // namespace queues
