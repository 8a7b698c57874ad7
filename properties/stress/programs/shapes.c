/* A Lua module with mistakes that differ in where the pointer is kept. scripts/shapes.lua calls them. */
#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))

static struct {
  lua_Integer width;
  const char* volatile separator;
} settings;

static int configure(lua_State* state) {
  settings.separator = luaL_checklstring(state, 1, NULL);
  settings.width = luaL_optinteger(state, 2, 80);
  return 0;
}

static int separator(lua_State* state) {
  lua_pushstring(state, settings.separator);
  lua_pushinteger(state, settings.width);
  return 2;
}

typedef struct Reader {
  size_t position;
  const char* input;
} Reader;

static int new_reader(lua_State* state) {
  const char* input = luaL_checkstring(state, 1);
  *(Reader*)lua_newuserdatauv(state, sizeof(Reader), 0) = (Reader){0, input};
  return 1;
}

static int read_byte(lua_State* state) {
  Reader* reader = lua_touserdata(state, 1);
  lua_pushinteger(state, reader->input[reader->position++]);
  return 1;
}

static int new_cursor(lua_State* state) {
  Reader** cursor = (Reader**)lua_newuserdatauv(state, sizeof *cursor, 0);
  *cursor = lua_touserdata(state, 1);
  return 1;
}

static int tell(lua_State* state) {
  lua_pushinteger(state, (lua_Integer)(*(Reader**)lua_touserdata(state, 1))->position);
  return 1;
}

static int join_names(lua_State* state) {
  luaL_Buffer buffer;
  luaL_buffinit(state, &buffer);
  for (int i = 1; i <= 2; ++i) {
    const char* name = luaL_tolstring(state, i, NULL);
    lua_pop(state, 1);
    luaL_addstring(&buffer, name);
  }
  luaL_pushresult(&buffer);
  return 1;
}

APART static const char* field_text(lua_State* state, const char* name) {
  lua_getfield(state, 1, name);
  const char* text = lua_tostring(state, -1);
  lua_pop(state, 1);
  return text;
}

static int describe(lua_State* state) {
  const char* width = field_text(state, "width");
  const char* height = field_text(state, "height");
  lua_pushfstring(state, "%s by %s", width, height);
  return 1;
}

static int reject_key(lua_State* state) {
  const char* key = luaL_tolstring(state, 1, NULL);
  lua_settop(state, 0);
  return luaL_error(state, "unknown key %s", key) + 1;
}

static int run_arguments(lua_State* state) {
  const int count = lua_gettop(state);
  const char* volatile* arguments = (const char* volatile*)calloc(count, sizeof *arguments);
  if (!arguments) return 0;
  for (int i = 0; i < count; ++i, lua_pop(state, 1)) arguments[i] = luaL_tolstring(state, i + 1, NULL);
  size_t length = 0;
  for (int i = 0; i < count; ++i) length += strlen(arguments[i]);
  free((void*)arguments);
  lua_pushinteger(state, (lua_Integer)length);
  return 1;
}

static lua_State* worker;

static int start_worker(lua_State* state) {
  worker = lua_newthread(state);
  return 0;
}

static int worker_status(lua_State* state) {
  lua_pushinteger(state, lua_status(worker));
  return 1;
}

static int register_reader(lua_State* state) {
  lua_pushlightuserdata(state, lua_touserdata(state, 1));
  lua_setfield(state, 2, "reader");
  return 0;
}

static int registered_position(lua_State* state) {
  lua_getfield(state, 1, "reader");
  lua_pushinteger(state, (lua_Integer)((Reader*)lua_touserdata(state, -1))->position);
  return 1;
}

static int compare(const void* left, const void* right, void* state) {
  lua_newtable(state);
  lua_pop(state, 1);
  return *(const int*)left - *(const int*)right;
}

static int sort_numbers(lua_State* state) {
  int* numbers = lua_newuserdatauv(state, 4 * sizeof *numbers, 0);
  for (int i = 0; i < 4; ++i) numbers[i] = 4 - i;
  lua_pop(state, 1);
  qsort_r(numbers, 4, sizeof *numbers, compare, state);
  lua_pushinteger(state, numbers[0]);
  return 1;
}

APART static void* new_wrapper(lua_State* state) {
  void* wrapper = lua_newuserdatauv(state, sizeof(Reader), 0);
  luaL_setmetatable(state, "wrapper");
  return wrapper;
}

static int wrap_text(lua_State* state) {
  const char* input = luaL_checkstring(state, 1);
  *(Reader*)new_wrapper(state) = (Reader){0, input};
  return 1;
}

static int copy_name(lua_State* state) {
  char* volatile name = strdup(luaL_checkstring(state, 1));
  free(name);
  lua_pushinteger(state, name[0]);  // NOLINT(clang-analyzer-unix.Malloc): this is the mistake
  return 1;
}

APART static int with_suffix(lua_State* state, const char* suffix) {
  const char* text = luaL_tolstring(state, 1, NULL);
  lua_pop(state, 1);
  lua_newtable(state);
  lua_pushfstring(state, "%s%s", text, suffix);
  return 1;
}

static int shout(lua_State* state) { return with_suffix(state, "!") - 1; }
static int ask(lua_State* state) { return with_suffix(state, "?") - 1; }

APART static void* allocate_by(const char* way) {
  void* volatile nothing = NULL;
  void* block = NULL;
  if (strcmp(way, "aligned_alloc") == 0) block = aligned_alloc(64, 128);
  if (strcmp(way, "memalign") == 0) block = memalign(64, 128);
  if (strcmp(way, "valloc") == 0) block = valloc(128);
  if (strcmp(way, "reallocarray") == 0) block = reallocarray(nothing, 2, 64);
  if (!block && posix_memalign(&block, 64, 128) != 0) abort();
  return block;
}

static int reuse_buffer(lua_State* state) {
  unsigned char* volatile buffer = memset(allocate_by(luaL_checkstring(state, 1)), 1, 128);
  free(buffer);
  lua_pushinteger(state, buffer[100]);  // NOLINT(clang-analyzer-unix.Malloc): this is the mistake
  return 1;
}

static void* allocate_nothing(void* data, void* block, size_t old_size, size_t size) {
  (void)data, (void)block, (void)old_size, (void)size;
  return NULL;
}

static int swap_allocator(lua_State* state) {
  void* data = NULL;
  const lua_Alloc before = lua_getallocf(state, &data);
  lua_setallocf(state, lua_toboolean(state, 1) ? allocate_nothing : before, data);
  lua_setallocf(state, before, data);
  lua_newtable(state);
  return 1;
}

static void* run_in_new_state(void* code) {
  lua_State* state = luaL_newstate();
  luaL_openlibs(state);
  if (luaL_dostring(state, code)) abort();
  lua_close(state);
  return NULL;
}

static int in_thread(lua_State* state) {
  pthread_t thread;
  pthread_create(&thread, NULL, run_in_new_state, (void*)luaL_checkstring(state, 1));
  return pthread_join(thread, NULL);
}

#define EXPORT(function) {#function, function}

int luaopen_shapes(lua_State* state) {
  static const luaL_Reg functions[] = {EXPORT(configure),
                                       EXPORT(separator),
                                       EXPORT(new_reader),
                                       EXPORT(read_byte),
                                       EXPORT(new_cursor),
                                       EXPORT(tell),
                                       EXPORT(join_names),
                                       EXPORT(describe),
                                       EXPORT(reject_key),
                                       EXPORT(run_arguments),
                                       EXPORT(start_worker),
                                       EXPORT(worker_status),
                                       EXPORT(register_reader),
                                       EXPORT(registered_position),
                                       EXPORT(sort_numbers),
                                       EXPORT(wrap_text),
                                       EXPORT(copy_name),
                                       EXPORT(in_thread),
                                       EXPORT(swap_allocator),
                                       EXPORT(shout),
                                       EXPORT(ask),
                                       EXPORT(reuse_buffer),
                                       {NULL, NULL}};
  luaL_newlib(state, functions);
  return 1;
}
