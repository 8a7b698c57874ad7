// The values that packages were handed. One that a collection finds dead is buried: taken off R's
// lists, so that its address stands for no other value and a package that passes it to R is caught.
#pragma once

#include <coalmine/adapter.h>

#include <deque>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "stress/runtimes/r/heap_layout.h"

namespace coalmine::stress::r {

class FollowedValues {
 public:
  FollowedValues(const coalmine_agent& agent, coalmine_heap* heap, const Internals& internals)
      : agent_(agent), heap_(heap), internals_(internals) {}

  bool is_followed(Node* node) const { return living_.contains(node); }
  bool is_worth_following(Node* node) const;
  void follow(Node* node, const coalmine_site& site);

  // Watching memory is dear, so it is kept for values that can be used without being passed to R again.
  void note_pointer_into(Node* node);
  void note_being_passed(Node* node) { being_passed_.push_back(node); }
  void forget_passed() { being_passed_.clear(); }
  coalmine_watch choose_watch(Node* node, coalmine_watch advice) const;

  // Any thread may ask.
  static bool is_buried(const Node* node) { return node->next == &graveside; }
  // Ends the process with a finding if this word is a buried value.
  void check(std::uintptr_t word, const coalmine_caller& caller) const;

  // At the end of marking: of a young collection, with all that it found dead, or of any other.
  void sweep_young(std::span<Node* const> dead, const coalmine_caller& caller);
  void sweep_all(const coalmine_caller& caller, bool is_injected);

 private:
  struct Followed {
    std::uintptr_t first_born_of;   // the call, or 0 if that has given a value before
    std::uint64_t pointed_into_by;  // the latest activation to take a pointer to its data, or 0
  };
  struct Grave {
    std::uintptr_t inverted_address;  // or the search for a value's holder would take this for one
    std::size_t size;
    std::array<std::uintptr_t, 2> lengths;
  };

  void forget(Node* node);
  void sweep(Node* node, const coalmine_caller& caller);
  bool exhume(const Grave& grave, const coalmine_caller& caller);
  void make_room(const coalmine_caller& caller);

  static inline Node graveside{};

  const coalmine_agent& agent_;
  coalmine_heap* heap_;
  const Internals& internals_;
  std::unordered_map<Node*, Followed> living_;
  std::vector<Node*> being_passed_;
  std::deque<Node*> birth_order_;
  std::unordered_set<std::uintptr_t> birthplaces_;
  // A static variable is mostly set once, and may be used much later.
  std::deque<Grave> first_born_graves_;
  std::deque<Grave> other_graves_;
  std::vector<Grave> large_graves_;
  std::ptrdiff_t earlier_large_graves_ = 0;
};

}  // namespace coalmine::stress::r
