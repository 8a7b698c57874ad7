/* A runtime with mistakes that differ in where the pointer is kept: stack_machine CASE */
#include <coalmine/probe.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#define APART __attribute__((noinline))

typedef struct Object {
  struct Object *next, *left, *right;
  int is_marked;
  char text[20];
} Object;

typedef struct Machine {
  size_t depth;
  Object* stack[16];
  Object* pending_error;
  Object** constants;
  size_t constant_count;
} Machine;

static Machine* volatile machine; /* or the compiler may make a global of the whole block */
static Object* objects;
static volatile char result;

static void mark(Object* object) {
  if (!object || object->is_marked) return;
  object->is_marked = 1;
  mark(object->left);
  mark(object->right);
}

APART static void collect(void) {
  coalmine_collecting();
  for (size_t i = 0; i < machine->depth; ++i) mark(machine->stack[i]);
  for (Object** link = &objects; *link;) {
    Object* object = *link;
    if (object->is_marked) {
      object->is_marked = 0;
      link = &object->next;
    } else {
      *link = object->next;
      coalmine_free(object);
    }
  }
  coalmine_collected();
}

APART static Object* new_object(const char* text) {
  if (coalmine_consult(sizeof(Object), 0) == COALMINE_COLLECT) collect();
  Object* object = coalmine_calloc(1, sizeof *object);
  if (!object) abort();
  strncpy(object->text, text, sizeof object->text - 1);
  object->next = objects;
  return objects = object;
}

APART static void new_machine(void) {
  machine = calloc(1, sizeof *machine);
  if (!machine) abort();
}

static Object* push(Object* object) { return machine->stack[machine->depth++] = object; }

APART static void build_list(void) {
  Object* volatile items[3];
  for (int i = 0; i < 3; ++i) items[i] = new_object("item");
  result = items[0]->text[0];
}

static Object* symbols[8];

APART static Object* intern(const char* name) {
  Object** entry = &symbols[strlen(name) % 8];
  if (!*entry || strcmp((*entry)->text, name) != 0) *entry = new_object(name);
  return *entry;
}

APART static void looks_up_names(void) { intern("x"), intern("longer"), result = intern("x")->text[0]; }

APART static void raise_error(void) { machine->pending_error = new_object("error"); }
APART static void report_error(void) { result = machine->pending_error->text[0]; }
APART static void unwinds(void) { raise_error(), new_object("clean-up"), report_error(), result = 0; }

APART static void concatenate(void) {
  machine->depth -= 2;
  Object* joined = new_object("");
  joined->text[0] = machine->stack[machine->depth + 1]->text[0];
  push(joined);
}

APART static void joins(void) { push(new_object("a")), push(new_object("b")), concatenate(), result = 0; }

typedef struct Parser {
  Object *previous, *current;
} Parser;

APART static void advance(Parser* parser) {
  parser->previous = parser->current;
  parser->current = new_object("token");
}

APART static void compile(void) {
  Parser parser = {0};
  advance(&parser);
  advance(&parser);
  result = parser.previous->text[0];
}

APART static Object* copy_tree(int height) {
  Object* left = height > 0 ? copy_tree(height - 1) : NULL;
  Object* node = new_object("node");
  node->left = left;
  if (left) node->text[1] = left->text[0];
  return node;
}

APART static void copies(void) { result = copy_tree(3)->text[0]; }

static struct {
  Object* volatile input, * volatile output;
} ports;

APART static void open_ports(void) {
  ports.input = new_object("in");
  new_object("work");
  result = ports.input->text[0];
}

APART static void writes(void) {
  ports.output = new_object("out"), new_object("work"), result = ports.output->text[0];
}

static _Thread_local Object* volatile current_scope;

APART static void open_scope(void) { current_scope = new_object("scope"); }
APART static void resolve(void) { result = current_scope->text[0]; }
APART static void resolves(void) { open_scope(), new_object("name"), resolve(), result = 0; }

APART static void follow_jump(Object* volatile* table) { result = table[0]->text[0]; }

APART static void jumps(void) {
  Object* volatile* table =
      (Object* volatile*)mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  table[0] = new_object("target"), new_object("work"), follow_jump(table), result = 0;
}

static const uint64_t object_tag = 0xfffc000000000000;

APART static uint64_t boxed(const char* text) { return object_tag | (uintptr_t)new_object(text); }
APART static char first_byte(uint64_t value) { return ((Object*)(uintptr_t)(value & ~object_tag))->text[0]; }

APART static void add_boxed(void) {
  const uint64_t left = boxed("1");
  const uint64_t right = boxed("2");
  result = (char)(first_byte(left) + first_byte(right));
}

APART static void split_once(void) {
  const char* rest = strchr(new_object("key=value")->text, '=') + 1;
  push(new_object("key"));
  push(new_object(rest));
}

APART static void add_constant(Object* constant) {
  Object** grown =
      (Object**)coalmine_realloc((void*)machine->constants, (machine->constant_count + 1) * sizeof(Object*));
  if (!grown) abort();
  machine->constants = grown;
  grown[machine->constant_count++] = constant;
}

APART static void loads_constants(void) {
  add_constant(new_object("pi"));
  add_constant(new_object("e"));
  result = machine->constants[0]->text[0];
}

#define CASE(function) {#function, function}

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    void (*run)(void);
  } cases[] = {CASE(build_list), CASE(looks_up_names),  CASE(unwinds), CASE(joins),    CASE(compile),
               CASE(copies),     CASE(open_ports),      CASE(writes),  CASE(resolves), CASE(add_boxed),
               CASE(split_once), CASE(loads_constants), CASE(jumps)};
  new_machine();
  push(new_object("globals"));
  for (size_t i = 0; argc == 2 && i < sizeof cases / sizeof *cases; ++i) {
    if (strcmp(argv[1], cases[i].name) == 0) cases[i].run();
  }
  return 0;
}
