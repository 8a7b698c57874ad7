#include "stress/runtimes/r/followed_values.h"

#include <malloc.h>

#include <algorithm>

#include "stress/runtimes/r/interpreter.h"
#include "stress/runtimes/r/routines.h"

namespace coalmine::stress::r {
namespace {

constexpr std::size_t most_living = 2000;
constexpr std::size_t most_graves = 1500;  // of each kind

// A larger one counts against R's heap for as long as it is buried.
constexpr std::size_t largest_kept_long = 4096;

// Of the values that are not followed, the most that one collection overwrites.
constexpr std::size_t most_overwritten = 64;

constexpr std::size_t lengths_size = 2 * sizeof(std::uintptr_t);

std::size_t stated_size(Node* node) {
  switch (node->type) {
    case CHARSXP: return node->length() + 1;
    case RAWSXP: return node->length();
    case LGLSXP:
    case INTSXP: return node->length() * sizeof(int);
    case CPLXSXP: return node->length() * sizeof(Rcomplex);
    default: return node->length() * sizeof(double);
  }
}

// A package may overstate the length of a vector that it drops, to correct R's count of the bytes in use.
std::size_t data_size(Node* node) {
  if (node->node_class == 0) return 0;
  const std::size_t room = node->node_class == large_class
                               ? malloc_usable_size(node) - offsetof(Node, body) - lengths_size
                               : sizeof(double) << (node->node_class - 1);
  return std::min(stated_size(node), room);
}

// The agent is given what follows a node's header, which R's collector needs.
std::size_t body_size(Node* node) {
  return node->node_class == 0 ? sizeof node->body : lengths_size + data_size(node);
}

}  // namespace

bool FollowedValues::is_worth_following(Node* node) const {
  return node != nullptr && node->type != NILSXP && node->type != SYMSXP &&
         node->node_class != custom_class && !is_buried(node) && !is_followed(node);
}

void FollowedValues::follow(Node* node, const coalmine_site& site) {
  if (agent_.born(heap_, &site, &node->body, body_size(node)) == 0) return;
  living_[node] = {birthplaces_.insert(site.caller.pc).second ? site.caller.pc : 0, 0};
  birth_order_.push_back(node);
  if (birth_order_.size() <= most_living) return;
  forget(birth_order_.front());
  birth_order_.pop_front();
}

void FollowedValues::forget(Node* node) {
  if (living_.erase(node) != 0) agent_.forget(heap_, &node->body);
}

void FollowedValues::note_pointer_into(Node* node) {
  if (const auto entry = living_.find(node); entry != living_.end())
    entry->second.pointed_into_by = running_activation();
}

void FollowedValues::check(std::uintptr_t word, const coalmine_caller& caller) const {
  agent_.check(heap_, &caller, reinterpret_cast<void*>(word + offsetof(Node, body)));
}

void FollowedValues::sweep_young(std::span<Node* const> dead, const coalmine_caller& caller) {
  std::size_t overwritten = 0;
  // The agent holds only so many, and the newest are the likeliest to be in use.
  for (std::size_t i = dead.size(); i-- > 0;) {
    Node* node = dead[i];
    if (living_.contains(node)) {
      sweep(node, caller);
    } else if (node->node_class != 0 && node->node_class != custom_class &&
               overwritten++ < most_overwritten) {
      agent_.overwrite(&node->body[2], data_size(node));
    }
  }
  make_room(caller);
}

void FollowedValues::sweep_all(const coalmine_caller& caller, bool is_injected) {
  for (std::size_t i = birth_order_.size(); i-- > 0;) {
    Node* node = birth_order_[i];
    if (!living_.contains(node) || node->is_marked != 0) continue;
    // R may be collecting because it needs that room.
    !is_injected&& body_size(node) > largest_kept_long ? forget(node) : sweep(node, caller);
  }
  make_room(caller);
}

coalmine_watch FollowedValues::choose_watch(Node* node, coalmine_watch advice) const {
  const Followed followed = living_.at(node);
  if (followed.pointed_into_by != 0 &&
      has_variable_pointing_to(followed.first_born_of, reinterpret_cast<std::uintptr_t>(&node->body[2]),
                               data_size(node)))
    return COALMINE_WATCH_CLOSELY;
  const auto is_dead = [](const Node* passed) { return passed->is_marked == 0 || is_buried(passed); };
  if (std::ranges::any_of(being_passed_, is_dead))
    return advice == COALMINE_WATCH_NOT ? COALMINE_WATCH_BRIEFLY : COALMINE_WATCH_CLOSELY;
  return is_running(followed.pointed_into_by) ? advice : COALMINE_WATCH_NOT;
}

void FollowedValues::sweep(Node* node, const coalmine_caller& caller) {
  const Grave grave{~reinterpret_cast<std::uintptr_t>(node), body_size(node), {node->body[0], node->body[1]}};
  const bool may_be_reused = agent_.swept(heap_, &caller, &node->body, grave.size) != 0;
  const Followed followed = living_.extract(node).mapped();
  if (may_be_reused) {
    std::ranges::copy(grave.lengths, node->body.begin());  // R's sweep reads them
    return;
  }
  // R neither visits a marked node nor gives back its page.
  node->unlink();
  node->is_marked = 1;
  node->next = node->previous = &graveside;
  node->attributes = node_of(R_NilValue);
  if (grave.size > largest_kept_long) return large_graves_.push_back(grave);
  (followed.first_born_of != 0 ? first_born_graves_ : other_graves_).push_back(grave);
}

// Says whether the agent let it go.
bool FollowedValues::exhume(const Grave& grave, const coalmine_caller& caller) {
  Node* node = reinterpret_cast<Node*>(~grave.inverted_address);
  if (agent_.swept(heap_, &caller, &node->body, grave.size) == 0) return false;
  std::ranges::copy(grave.lengths, node->body.begin());
  node->is_marked = 0;
  node->link_before(internals_.classes[node->node_class]->young->next);
  return true;
}

void FollowedValues::make_room(const coalmine_caller& caller) {
  // Those that have just been buried must outlast this collection.
  const auto old = large_graves_.begin() + earlier_large_graves_;
  large_graves_.erase(
      std::remove_if(large_graves_.begin(), old, [&](const Grave& grave) { return exhume(grave, caller); }),
      old);
  earlier_large_graves_ = std::ssize(large_graves_);
  for (std::deque<Grave>* graves : {&first_born_graves_, &other_graves_}) {
    // One that the agent still keeps after so long is spared for good.
    for (; graves->size() > most_graves; graves->pop_front()) exhume(graves->front(), caller);
  }
}

}  // namespace coalmine::stress::r
