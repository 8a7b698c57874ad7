/* A runtime that keeps a tree of 100 MiB, and collects whenever its heap has doubled. Its work starts once
 * the tree is built, so that each injected collection has all of it to mark. */
#include <coalmine/probe.h>
#include <stdio.h>

typedef struct Node {
  struct Node *next, *left, *right;
  long is_marked, payload[3];
} Node;

enum { KEPT_NODES = (100 << 20) / sizeof(Node), ROUNDS = 2000 };

static Node *nodes, *roots[64];
static size_t root_count, node_count, threshold = 10000, made;

static void mark(Node* node) {
  for (; node && !node->is_marked; node = node->right) {
    node->is_marked = 1;
    mark(node->left);
  }
}

static void collect(void) {
  coalmine_collecting();
  for (size_t i = 0; i < root_count; ++i) mark(roots[i]);
  for (Node** link = &nodes; *link;) {
    Node* node = *link;
    if (node->is_marked) {
      node->is_marked = 0;
      link = &node->next;
    } else {
      *link = node->next;
      coalmine_free(node);
      --node_count;
    }
  }
  threshold = 10000 + 2 * node_count;
  coalmine_collected();
}

__attribute__((noinline)) static Node* new_node(void) {
  if (coalmine_consult(sizeof(Node), 0) == COALMINE_COLLECT || node_count > threshold) collect();
  Node* node = coalmine_malloc(sizeof *node);
  if (!node) abort();
  *node = (Node){.next = nodes};
  ++node_count, ++made;
  return nodes = node;
}

__attribute__((noinline)) static Node* new_tree(size_t size) {
  if (size == 0) return NULL;
  Node* tree = roots[root_count++] = new_node();
  tree->left = new_tree((size - 1) / 2);
  tree->right = new_tree(size / 2);
  --root_count;
  return tree;
}

__attribute__((noinline)) static Node* mirrored(const Node* tree) {
  if (!tree) return NULL;
  Node* copy = roots[root_count++] = new_node();
  copy->left = mirrored(tree->right);
  copy->right = mirrored(tree->left);
  --root_count;
  return copy;
}

int main(void) {
  Node* kept = new_tree(KEPT_NODES);
  roots[root_count++] = kept;
  for (int round = 0; round < ROUNDS; ++round) {
    Node* small = new_tree(1000 + round);
    roots[root_count++] = small;
    kept->left->left->payload[0] += mirrored(small)->left != NULL;
    --root_count;
  }
  printf("%zu %ld\n", made, kept->left->left->payload[0]);
  return 0;
}
