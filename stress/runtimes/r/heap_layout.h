// R's heap, which its headers do not describe. calibration.cpp checks all of this before anything relies on
// it.
#pragma once

#include <Rinternals.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace coalmine::stress::r {

// Every value is a node, on one of its class's circular lists.
struct Node {
  std::uint32_t type : 5, : 3, flags : 16, is_marked : 1, : 3, generation : 1, node_class : 3;
  std::uint32_t references : 16, unboxed_type : 16;
  Node* attributes;
  Node* next;
  Node* previous;
  // What follows the header. A vector has a length and a capacity, and its elements start at the third word.
  std::array<std::uintptr_t, 3> body;

  SEXP value() { return reinterpret_cast<SEXP>(this); }
  Node* field(std::size_t index) const { return reinterpret_cast<Node*>(body[index]); }
  std::size_t length() const { return node_class == 0 ? 0 : body[0]; }
  std::span<Node*> elements() {
    const bool has_values = type == STRSXP || type == VECSXP || type == EXPRSXP || type == WEAKREFSXP;
    return {reinterpret_cast<Node**>(&body[2]), has_values ? length() : 0};
  }
  std::string_view text() const { return {reinterpret_cast<const char*>(&body[2]), length()}; }

  void unlink() const {
    previous->next = next;
    next->previous = previous;
  }
  void link_before(Node* other) {
    next = other;
    previous = other->previous;
    previous->next = this;
    other->previous = this;
  }
  void move_before(Node* other) {
    unlink();
    link_before(other);
  }
};

inline Node* node_of(SEXP value) { return reinterpret_cast<Node*>(value); }
inline Node* node_with_body(void* body) {
  return reinterpret_cast<Node*>(static_cast<char*>(body) - offsetof(Node, body));
}

// Classes below these are carved from pages.
constexpr unsigned custom_class = 6;
constexpr unsigned large_class = 7;
constexpr unsigned class_count = 8;

// A node that has survived a collection is marked, and old. Each list is named by a head that is no value.
struct NodeClass {
  std::array<Node*, 2> old;  // by generation
  Node* young;               // the nodes in use, from the earliest born, and then the free ones
  Node* first_free;
  std::array<Node, 3> heads;
  std::array<Node*, 2> remembered;  // the old nodes that may point to younger ones
  std::array<Node, 2> more_heads;
  std::array<int, 2> old_counts;
};

// The variables of R's collector. None is exported.
struct Internals {
  std::array<NodeClass*, class_count> classes;
  int* allocations_to_torture;  // gctorture's countdown, and what that then restarts from
  int* torture_step;
  int* is_collecting;
  int* generations_to_collect;  // old ones, by the next collection
  int* young_collections_left;  // before one that takes an old generation too
  std::uintptr_t* symbol_table;
  Node** string_cache;

  // What follows the last young node of a class.
  Node* end_of_young(unsigned node_class) const {
    return node_class < custom_class ? classes[node_class]->first_free : classes[node_class]->young;
  }
};

// The strings of a bucket are chained through their attributes.
inline Node*& bucket_in(Node* string_cache, std::string_view text) {
  unsigned hash = 5381;
  for (const char letter : text) hash = hash * 33 + letter;
  return string_cache->elements()[hash & (string_cache->length() - 1)];
}

inline bool is_cached_string(const Node* node) { return node->type == CHARSXP && (node->flags & 32) != 0; }

}  // namespace coalmine::stress::r
