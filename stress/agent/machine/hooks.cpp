#include "stress/agent/machine/hooks.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <map>
#include <mutex>

#include "stress/agent/machine/pages.h"

namespace coalmine::stress {
namespace {

// Each hooked function is a stub, which jumps to the one thunk with its entry in r11. An entry lies one page
// after its stub.
struct StubEntry {
  const void* thunk;
  const void* function;
  void* data;
  const coalmine_hook* hook;
};

// endbr64; lea entry(%rip), %r11; jmp *(%r11)
constexpr std::array<unsigned char, 14> stub{0xf3, 0x0f, 0x1e, 0xfa, 0x4c, 0x8d, 0x1d,
                                             0xf5, 0x0f, 0,    0,    0x41, 0xff, 0x23};

// The thunk's frame.
struct SavedCall {
  coalmine_call call;
  const StubEntry* entry;
  std::uintptr_t rax, rdx;
  std::array<std::byte, 128> vectors;
};
static_assert(offsetof(coalmine_call, caller) == 16 && offsetof(coalmine_call, arguments) == 40 &&
              offsetof(coalmine_call, result) == 88 && offsetof(SavedCall, entry) == 104 &&
              sizeof(SavedCall) == 256);

std::mutex mutex;
auto& stubs = *new std::map<std::array<const void*, 3>, const void*>;
std::uintptr_t newest_page = 0;

bool add_page() {
  void* page = mmap(nullptr, 2 * page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) return false;
  for (std::size_t offset = 0; offset < page_size; offset += sizeof(StubEntry))
    std::ranges::copy(stub, static_cast<unsigned char*>(page) + offset);
  if (mprotect(page, page_size, PROT_READ | PROT_EXEC) != 0) return false;
  newest_page = reinterpret_cast<std::uintptr_t>(page);
  return true;
}

}  // namespace
}  // namespace coalmine::stress

// How many words of arguments to copy, or -1 if `after` is not wanted.
extern "C" [[gnu::used, gnu::visibility("hidden")]] long coalmine_before_call(void* frame) {
  auto& saved = *static_cast<coalmine::stress::SavedCall*>(frame);
  const auto [thunk, function, data, hook] = *saved.entry;
  saved.call.function = function;
  saved.call.data = data;
  saved.call.result = saved.call.note = 0;
  return hook->before(&saved.call) != 0 ? static_cast<long>(hook->stack_words) : -1;
}

extern "C" [[gnu::used, gnu::visibility("hidden")]] void coalmine_after_call(void* frame) {
  auto& saved = *static_cast<coalmine::stress::SavedCall*>(frame);
  saved.entry->hook->after(&saved.call);
}

// A conservative collector would take any copy of a value for a root. So it wipes what it saved, and the
// stack that the adapter used.
extern "C" [[gnu::visibility("hidden")]] void coalmine_thunk();
asm(R"(
  .pushsection .text
  .macro wipe from, bytes
  pxor %xmm15, %xmm15
  .set wiped, 0
  .rept \bytes / 16
  movups %xmm15, \from+wiped(%rsp)
  .set wiped, wiped + 16
  .endr
  .endm
  .macro wipe_below
  sub $512, %rsp
  wipe 0, 512
  add $512, %rsp
  .endm

  .globl coalmine_thunk
  .type coalmine_thunk, @function
coalmine_thunk:
  .cfi_startproc
  endbr64
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  sub $256, %rsp
  mov 8(%rbp), %r10; mov %r10, 16(%rsp)
  lea 16(%rbp), %r10; mov %r10, 24(%rsp)
  mov (%rbp), %r10; mov %r10, 32(%rsp)
  mov %rdi, 40(%rsp); mov %rsi, 48(%rsp); mov %rdx, 56(%rsp); mov %rcx, 64(%rsp); mov %r8, 72(%rsp); mov %r9, 80(%rsp)
  mov %r11, 104(%rsp); mov %rax, 112(%rsp); movq $0, 120(%rsp)
  .irp i, 0, 1, 2, 3, 4, 5, 6, 7
  movaps %xmm\i, 128+16*\i(%rsp)
  .endr
  mov %rsp, %rdi
  call coalmine_before_call
  mov %rax, %r11
  wipe_below
  mov 40(%rsp), %rdi; mov 48(%rsp), %rsi; mov 56(%rsp), %rdx; mov 64(%rsp), %rcx; mov 72(%rsp), %r8; mov 80(%rsp), %r9
  mov 112(%rsp), %rax
  .irp i, 0, 1, 2, 3, 4, 5, 6, 7
  movaps 128+16*\i(%rsp), %xmm\i
  .endr
  wipe 40, 48
  wipe 112, 144
  test %r11, %r11
  jns 2f
  mov (%rsp), %r11
  wipe 0, 112
  .cfi_remember_state
  leave
  .cfi_def_cfa %rsp, 8
  .cfi_restore %rbp
  jmp *%r11
2:
  .cfi_restore_state
  test $1, %r11b
  jz 4f
  push $0
  jmp 4f
3:
  pushq 16(%rbp,%r11,8)
4:
  dec %r11
  jns 3b
  call *-256(%rbp)
5:
  lea -256(%rbp), %r10
  cmp %r10, %rsp
  jae 6f
  movq $0, (%rsp)
  add $8, %rsp
  jmp 5b
6:
  mov %rax, 88(%rsp); mov %rdx, 120(%rsp); movaps %xmm0, 128(%rsp); movaps %xmm1, 144(%rsp)
  mov %rsp, %rdi
  call coalmine_after_call
  wipe_below
  mov 88(%rsp), %rax; mov 120(%rsp), %rdx; movaps 128(%rsp), %xmm0; movaps 144(%rsp), %xmm1
  wipe 0, 160
  leave
  .cfi_def_cfa %rsp, 8
  ret
  .cfi_endproc
  .size coalmine_thunk, .-coalmine_thunk
  .purgem wipe
  .purgem wipe_below
  .popsection)");

namespace coalmine::stress {

const void* hooked(const void* function, void* data, const coalmine_hook& hook) {
  const std::lock_guard lock(mutex);
  if (const auto known = stubs.find({function, data, &hook}); known != stubs.end()) return known->second;
  const std::size_t offset = stubs.size() * sizeof(StubEntry) % page_size;
  if (offset == 0 && !add_page()) return nullptr;
  const std::uintptr_t start = newest_page + offset;
  *reinterpret_cast<StubEntry*>(start + page_size) = {reinterpret_cast<const void*>(&coalmine_thunk),
                                                      function, data, &hook};
  return stubs[{function, data, &hook}] = reinterpret_cast<const void*>(start);
}

}  // namespace coalmine::stress
