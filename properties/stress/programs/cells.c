/* A mark-and-sweep runtime of cells. Each word sets it up or runs some code: cells paged threaded local */
#include <coalmine/probe.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline))

enum { PAGE = 4096 };

typedef struct Cell Cell;
typedef struct Body {
  long number;
  Cell* child;
  Cell* cache; /* the marker forgets this one */
} Body;
struct Cell {
  Cell* next;
  long is_marked;
  Body body;
};

static int is_paged, hides_births, hides_deaths, page_access = PROT_READ | PROT_WRITE;
static Cell *cells, *free_cells, *roots[8];
static size_t root_count;
static volatile long result;

APART static void mark(Cell* cell) {
  for (; cell && !cell->is_marked; cell = cell->body.child) cell->is_marked = 1;
}

static int give_back(Cell* cell) {
  if (!is_paged) {
    if (!hides_deaths) coalmine_free(cell);
    return 1;
  }
  if (!hides_deaths && !coalmine_swept(&cell->body, sizeof cell->body)) return 0;
  cell->next = free_cells;
  free_cells = cell;
  return 1;
}

APART static void collect(void) {
  coalmine_collecting();
  for (size_t i = 0; i < root_count; ++i) mark(roots[i]);
  for (Cell** link = &cells; *link;) {
    Cell* cell = *link;
    Cell* next = cell->next;
    if (!cell->is_marked && give_back(cell)) {
      *link = next;
    } else {
      cell->is_marked = 0;
      link = &cell->next;
    }
  }
  coalmine_collected();
}

/* Its body is not set. */
APART static Cell* allocate(void) {
  static size_t births;
  if (coalmine_consult(sizeof(Cell), 0) == COALMINE_COLLECT || ++births % 1000 == 0) collect();
  if (is_paged && !free_cells) {
    Cell* page = mmap(NULL, PAGE, page_access, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 1; i < PAGE / sizeof *page; ++i) page[i].next = free_cells, free_cells = &page[i];
  }
  Cell* cell = is_paged ? free_cells : hides_births ? malloc(sizeof *cell) : coalmine_malloc(sizeof *cell);
  if (!cell) abort();
  if (is_paged) free_cells = cell->next;
  if (is_paged && !hides_births) coalmine_born_unset(&cell->body, sizeof cell->body);
  cell->next = cells;
  cell->is_marked = 0;
  return cells = cell;
}

APART static Cell* box(long number) {
  Cell* cell = allocate();
  cell->body = (Body){.number = number};
  return cell;
}

static Cell* rooted(Cell* cell) { return roots[root_count++] = cell; }

/* Correct code. */

APART static void churn(void) {
  for (long i = 0; i < 20000; ++i) {
    const Cell* first = rooted(box(i));
    if (box(1)->body.number + first->body.number != i + 1) abort();
    --root_count;
  }
}

static void* wait_for_ever(void* nothing) { return pause() ? nothing : NULL; }

static void threaded(void) { pthread_create(&(pthread_t){0}, NULL, wait_for_ever, NULL); }

static void read_heap_and_call_kernel(int signal) { result = roots[0]->body.number + getppid() + signal; }

static void start_timer(int timer, int signal, int masks_all) {
  rooted(box(1));
  struct sigaction action = {.sa_handler = read_heap_and_call_kernel, .sa_flags = SA_RESTART};
  if (masks_all) sigfillset(&action.sa_mask);
  sigaction(signal, &action, NULL);
  setitimer(timer, &(struct itimerval){{0, 300}, {0, 300}}, NULL);
}

static void timer(void) { start_timer(ITIMER_REAL, SIGALRM, 0); }
static void masked_timer(void) { start_timer(ITIMER_REAL, SIGALRM, 1); }
static void profiler(void) { start_timer(ITIMER_PROF, SIGPROF, 0); }

/* The child goes on with the next word. */
static void forks(void) {
  int status = 0;
  if (fork() != 0 && wait(&status) > 0) _exit(status != 0);
}

static void* page_of(Cell* cell) { return (char*)cell - (size_t)cell % PAGE; }

static void runs_code_beside_cells(void) {
  page_access |= PROT_EXEC;
  unsigned char* code = page_of(rooted(box(1)));
  *code = 0xc3; /* return */
  for (int i = 0; i < 20; ++i) {
    box(i);
    ((void (*)(void))code)();
  }
}

/* The kernel says whether the page is still read-only. */
static void protects_its_page(void) {
  void* page = page_of(rooted(box(1)));
  for (int i = 0; i < 20; ++i) {
    box(i);
    mprotect(page, PAGE, PROT_READ);
    coalmine_free(coalmine_malloc(8));
    if (getcwd(page, 2) || getitimer(ITIMER_REAL, page) == 0) abort();
    mprotect(page, PAGE, page_access);
  }
}

static void frees_scratch(void) { coalmine_free(coalmine_realloc(coalmine_malloc(8), 800)); }

/* Mistakes. */

APART static void local(void) {
  const Cell* lost = box(1);
  box(2);
  result = lost->body.number;
}

APART static Cell* new_pair(void) {
  Cell* lost = box(3);
  result = box(4)->body.number;
  return lost;
}

APART static Cell* gc_list(void) {
  Cell* lost = box(5);
  result = box(6)->body.number + 1;
  return lost;
}

APART static void uses_what_others_lost(void) {
  result = new_pair()->body.number;
  result = gc_list()->body.number;
}

APART static long innocent_sum(const Cell* operand) {
  const long other = box(7)->body.number;
  return other + operand->body.number;
}

APART static void churn_once(void) { result = box(20)->body.number; }

APART static void hands_on(void) { result = innocent_sum(box(8)); }

/* As large as an interpreter's loop, with two mistakes. */
APART static void dispatch(void) {
  __asm__(".fill 9000, 1, 0x90");
  const Cell* operand = box(18);
  churn_once();
  result = operand->body.number;
  result = innocent_sum(box(19));
}

static volatile int wants_collection = 1;

static inline __attribute__((always_inline)) void safe_point(void) {
  if (wants_collection) collect();
}

APART static void passes_safe_point(void) {
  const Cell* lost = box(21);
  safe_point();
  result = lost->body.number;
}

static Cell* volatile current_token;

APART static void scan(void) { current_token = box(9); }
APART static void peek(void) { result = current_token->body.number; }
APART static void statement(void) { scan(), box(10), peek(); }
APART static void expression(void) { scan(), box(11), box(12), peek(); }
APART static void global(void) { statement(), expression(), result = 0; }

APART static Cell* make_table(void) { return rooted(box(13)); }
APART static void fill_cache(Cell* table) { table->body.cache = box(14); }
APART static void look_up(const Cell* table) { result = table->body.cache->body.number; }

APART static void field(void) {
  Cell* table = make_table();
  fill_cache(table), box(15), look_up(table);
  fill_cache(table), box(16), look_up(table);
  result = 0;
}

APART static void half_made(void) {
  Cell* cell = rooted(allocate());
  cell->body.child = box(17);
}

/* Whoever calls these, each value is born in one context and swept in another. */
APART static Cell* literal(void) { return box(22); }
APART static void safe_place(void) { result = box(23)->body.number; }

static Cell* volatile last_key, * volatile last_value;

APART static void use_key(void) { result = last_key->body.number; }
APART static void use_value(void) { result = last_value->body.number + 1; }

static volatile int rounds = 16;

/* Only the last round loses its value in the second way. */
APART static void loses_literals_in_two_ways(void) {
  for (int i = 1; i <= rounds; ++i) {
    Cell* volatile* const holder = i < rounds ? &last_key : &last_value;
    void (*volatile const use)(void) = i < rounds ? use_key : use_value;
    *holder = literal();
    safe_place();
    use();
  }
}

APART static void loses_two_at_once(void) {
  last_key = rooted(box(24));
  last_value = rooted(box(25));
  root_count -= 2;
  safe_place(), use_key(), use_value(), result = 0;
}

APART static void loses_a_chain(void) {
  Cell* head = last_key = rooted(box(26));
  head->body.child = box(27);
  --root_count;
  safe_place(), use_key(), result = last_key->body.child->body.number;
}

APART static Cell* make_other_table(void) { return rooted(box(28)); }

APART static void field_of_two_makers(void) {
  Cell* table = make_table();
  fill_cache(table), box(29), look_up(table);
  table = make_other_table();
  fill_cache(table), box(30), look_up(table);
  result = 0;
}

#define WORD(function) {#function, function}

int main(int argc, char** argv) {
  static const struct {
    const char* word;
    void (*run)(void);
  } words[] = {{"ready", coalmine_ready},
               {"never_ends_a_collection", coalmine_collecting},
               WORD(frees_scratch),
               WORD(churn),
               WORD(threaded),
               WORD(timer),
               WORD(masked_timer),
               WORD(profiler),
               WORD(forks),
               WORD(runs_code_beside_cells),
               WORD(protects_its_page),
               WORD(local),
               WORD(uses_what_others_lost),
               WORD(hands_on),
               WORD(passes_safe_point),
               WORD(dispatch),
               WORD(global),
               WORD(field),
               WORD(half_made),
               WORD(loses_literals_in_two_ways),
               WORD(loses_two_at_once),
               WORD(loses_a_chain),
               WORD(field_of_two_makers),
               {"pause", coalmine_pause},
               {"resume", coalmine_resume}};
  for (int i = 1; i < argc; ++i) {
    is_paged |= strcmp(argv[i], "paged") == 0;
    hides_births |= strcmp(argv[i], "hides_births") == 0;
    hides_deaths |= strcmp(argv[i], "hides_deaths") == 0;
    for (size_t j = 0; j < sizeof words / sizeof *words; ++j) {
      if (strcmp(argv[i], words[j].word) == 0) words[j].run();
    }
  }
  return puts("done") < 0;
}
