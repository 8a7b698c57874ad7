// The benchmark game's binary trees: a tree of depth 18 stays alive while trees of depth 4 to 18 come and go.
#include <fmt/core.h>
#include <gc.h>

#include <cstdlib>

#include "bench/engine/trial.h"
#include "engine/heap/member.h"
#include "engine/heap/nursery.h"

namespace coalmine::bench {
namespace {

constexpr int max_depth = 18;

template <typename Make>
void churn(Make count_new_tree) {
  for (int depth = 4; depth <= max_depth; depth += 2) {
    for (int trees = 1 << (max_depth - depth + 4); trees > 0; --trees)
      require(count_new_tree(depth) == (2 << depth) - 1, "tree");
  }
}

const ConsultSite node_site{"tree-node"};
const RootSite kept_root{"kept-tree"};

struct TreeNode : Cell {
  static constexpr std::string_view type_name = "tree";
  TreeNode(const TreeNode* one, const TreeNode* other) : left(one), right(other) {}
  void trace(Tracer& tracer) const {
    tracer.visit(left);
    tracer.visit(right);
  }
  Member left, right;
};

const TreeNode* engine_tree(Heap& heap, int depth) {
  const TreeNode* left = depth > 0 ? engine_tree(heap, depth - 1) : nullptr;
  return &heap.make<TreeNode>(node_site, left, depth > 0 ? engine_tree(heap, depth - 1) : nullptr);
}

int count(Value tree) {
  const auto& node = static_cast<const TreeNode&>(tree.cell());
  return node.left.get().is_nil() ? 1 : 1 + count(node.left) + count(node.right);
}

void on_engine() {
  Heap heap;
  NurseryScope nursery(heap);
  const Persistent kept(heap, kept_root, engine_tree(heap, max_depth));
  churn([&](int depth) {
    nursery.safe_point();
    return count(engine_tree(heap, depth));
  });
  require(count(kept.value) == (2 << max_depth) - 1, "kept tree");
}

struct PlainNode {
  const PlainNode* left;
  const PlainNode* right;
};

const PlainNode* boehm_tree(int depth) {
  const PlainNode* left = depth > 0 ? boehm_tree(depth - 1) : nullptr;
  const PlainNode* right = depth > 0 ? boehm_tree(depth - 1) : nullptr;
  return new (GC_MALLOC(sizeof(PlainNode))) PlainNode{left, right};
}

int count(const PlainNode* node) {
  return node->left == nullptr ? 1 : 1 + count(node->left) + count(node->right);
}

void on_boehm() {
  setenv("GC_MARKERS", "1", 1);
  GC_INIT();
  const PlainNode* kept = boehm_tree(max_depth);
  churn([](int depth) { return count(boehm_tree(depth)); });
  require(count(kept) == (2 << max_depth) - 1, "kept tree");
}

}  // namespace

void compare_with_boehm() {
  const auto [ours, theirs] = side_by_side(on_engine, on_boehm);
  const double speed = theirs.seconds / ours.seconds;
  const double memory = static_cast<double>(ours.peak_bytes) / static_cast<double>(theirs.peak_bytes);
  print_row("Binary trees", "Boehm",
            fmt::format("{:.2f}x as fast ({:.2f} s against {:.2f} s)", speed, ours.seconds, theirs.seconds),
            "2x", speed >= 2);
  print_row(
      "Binary trees, peak memory", "Boehm",
      fmt::format("{:.2f}x ({} MiB against {} MiB)", memory, ours.peak_bytes >> 20, theirs.peak_bytes >> 20),
      "at most 1x", memory <= 1);
}

}  // namespace coalmine::bench
