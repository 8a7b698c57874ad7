#include "stress/agent/refusals/isolation.h"

#include <fcntl.h>
#include <linux/audit.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <ucontext.h>

#include <cerrno>
#include <cstddef>
#include <optional>
#include <vector>

#include "stress/agent/machine/traps.h"
#include "system/filter_loading.h"

// The filter knows the call by the address of its instruction.
extern "C" [[gnu::visibility("hidden")]] long coalmine_exempt_call(long a, long b, long c, long d,
                                                                   long number);
extern "C" [[gnu::visibility("hidden")]] const char coalmine_exempt_return[];
asm(R"(
  .pushsection .text
  .globl coalmine_exempt_call, coalmine_exempt_return
coalmine_exempt_call:
  .cfi_startproc
  mov %rcx, %r10
  mov %r8, %rax
  syscall
coalmine_exempt_return:
  ret
  .cfi_endproc
  .popsection)");

namespace coalmine::stress {
namespace {

// They touch only the process itself, or look at the system.
constexpr std::array private_calls{
    SYS_brk,          SYS_munmap,         SYS_mremap,       SYS_mprotect,        SYS_madvise,
    SYS_mincore,      SYS_futex,          SYS_close,        SYS_chdir,           SYS_getcwd,
    SYS_stat,         SYS_lstat,          SYS_fstat,        SYS_newfstatat,      SYS_statx,
    SYS_access,       SYS_faccessat,      SYS_readlink,     SYS_readlinkat,      SYS_uname,
    SYS_sysinfo,      SYS_getrandom,      SYS_getrusage,    SYS_times,           SYS_time,
    SYS_gettimeofday, SYS_clock_gettime,  SYS_clock_getres, SYS_clock_nanosleep, SYS_nanosleep,
    SYS_alarm,        SYS_setitimer,      SYS_timer_create, SYS_timer_settime,   SYS_timer_delete,
    SYS_sigaltstack,  SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_sched_yield,     SYS_sched_getaffinity,
    SYS_getpid,       SYS_gettid,         SYS_getuid,       SYS_geteuid,         SYS_getgid,
    SYS_getegid};

// The control: the handler answers this call, which no kernel has.
constexpr long control_call = 0x3fff;

// Any other call goes to the handler.
std::vector<sock_filter> filter_exempting(std::initializer_list<CodeRange> ranges) {
  std::vector<sock_filter> filter;
  const auto load = [&](std::size_t offset) {
    filter.push_back({BPF_LD | BPF_W | BPF_ABS, 0, 0, static_cast<std::uint32_t>(offset)});
  };
  const auto skip = [&](int test, std::uintptr_t value, std::uint8_t if_true, std::uint8_t if_false) {
    filter.push_back(
        {static_cast<std::uint16_t>(BPF_JMP | test), if_true, if_false, static_cast<std::uint32_t>(value)});
  };
  const auto give = [&](std::uint32_t action) { filter.push_back({BPF_RET, 0, 0, action}); };

  load(offsetof(seccomp_data, arch));
  skip(BPF_JEQ, AUDIT_ARCH_X86_64, 1, 0);
  give(SECCOMP_RET_KILL_PROCESS);
  load(offsetof(seccomp_data, nr));
  for (const int call : private_calls) {
    skip(BPF_JEQ, call, 0, 1);
    give(SECCOMP_RET_ALLOW);
  }
  // Glibc sets the action for SIGABRT with every signal blocked, and then no handler can answer.
  skip(BPF_JEQ, SYS_rt_sigaction, 0, 4);
  load(offsetof(seccomp_data, args[0]));
  skip(BPF_JEQ, SIGSYS, 1, 0);
  give(SECCOMP_RET_ALLOW);
  load(offsetof(seccomp_data, nr));
  skip(BPF_JEQ, SYS_mmap, 0, 3);
  load(offsetof(seccomp_data, args[3]));
  skip(BPF_JSET, MAP_SHARED, 1, 0);
  give(SECCOMP_RET_ALLOW);
  for (const CodeRange& range : ranges) {
    load(offsetof(seccomp_data, instruction_pointer) + sizeof(std::uint32_t));
    skip(BPF_JEQ, range.start >> 32, 0, 4);
    load(offsetof(seccomp_data, instruction_pointer));
    skip(BPF_JGE, range.start, 0, 2);
    skip(BPF_JGE, range.end, 1, 0);
    give(SECCOMP_RET_ALLOW);
  }
  give(SECCOMP_RET_TRAP);
  return filter;
}

// Nothing if the call may not be made.
using Answer = std::optional<long>;

OnEnd tell_of_end = nullptr;

// By descriptor, once it has been read. The kernel's stay where the first fork found them.
std::array<std::optional<off_t>, 1024> offsets;

// Such as /dev/null and /dev/urandom.
bool is_memory_device(const struct stat& file) { return S_ISCHR(file.st_mode) && major(file.st_rdev) == 1; }

// Reading a pipe or a terminal would take from others. And a file that is the output lacks what was dropped.
bool is_safe_to_read(const struct stat& file) {
  const auto is_behind = [&](int stream) {
    struct stat output{};
    return fstat(stream, &output) == 0 && output.st_dev == file.st_dev && output.st_ino == file.st_ino;
  };
  return is_memory_device(file) ||
         (S_ISREG(file.st_mode) && !is_behind(STDOUT_FILENO) && !is_behind(STDERR_FILENO));
}

Answer open_file(long folder, long path, long flags) {
  if ((flags & (O_ACCMODE | O_CREAT | O_TRUNC)) != O_RDONLY) return std::nullopt;
  struct stat file{};
  if (fstatat(static_cast<int>(folder), reinterpret_cast<const char*>(path), &file, 0) != 0) return -errno;
  if (!is_safe_to_read(file)) return std::nullopt;
  const long opened = exempt_call(SYS_openat, folder, path, flags);
  if (static_cast<std::size_t>(opened) < offsets.size()) offsets[opened] = 0;
  return opened;
}

off_t* offset_in(int descriptor, struct stat& file) {
  if (static_cast<std::size_t>(descriptor) >= offsets.size() || fstat(descriptor, &file) != 0 ||
      !is_safe_to_read(file))
    return nullptr;
  std::optional<off_t>& offset = offsets[descriptor];
  if (!offset) offset = exempt_call(SYS_lseek, descriptor, 0, SEEK_CUR);
  return &*offset;
}

Answer read_from(int descriptor, long buffer, long size) {
  struct stat file{};
  off_t* offset = offset_in(descriptor, file);
  if (offset == nullptr) return std::nullopt;
  const long count = exempt_call(SYS_pread64, descriptor, buffer, size, *offset);
  *offset += std::max(count, 0L);
  return count;
}

bool is_output(int descriptor) { return descriptor == STDOUT_FILENO || descriptor == STDERR_FILENO; }

Answer seek(int descriptor, long distance, int origin) {
  if (distance == 0 && origin == SEEK_CUR && exempt_call(SYS_lseek, descriptor, 0, SEEK_CUR) == -ESPIPE)
    return -ESPIPE;
  struct stat file{};
  off_t* offset = offset_in(descriptor, file);
  if (offset == nullptr || origin > SEEK_END) return std::nullopt;
  const off_t target = distance + (origin == SEEK_SET ? 0 : origin == SEEK_CUR ? *offset : file.st_size);
  return target < 0 ? -EINVAL : *offset = target;
}

long total_size(std::span<const iovec> pieces) {
  std::size_t size = 0;
  for (const iovec& piece : pieces) size += piece.iov_len;
  return static_cast<long>(size);
}

Answer answer(long number, long a, long b, long c, long d) {
  const auto made_if = [&](bool is_private) {
    return is_private ? Answer(exempt_call(number, a, b, c, d)) : std::nullopt;
  };
  const auto first = static_cast<int>(a);
  const auto second = static_cast<int>(b);
  switch (number) {
    case control_call: return 0;
    case SYS_open: return open_file(AT_FDCWD, a, b);
    case SYS_openat: return open_file(a, b, c);
    case SYS_read: return read_from(first, b, c);
    case SYS_pread64: return made_if(true);
    case SYS_lseek: return seek(first, b, static_cast<int>(c));
    case SYS_write: return is_output(first) ? Answer(c) : std::nullopt;
    case SYS_writev:
      if (!is_output(first)) return std::nullopt;
      return total_size({reinterpret_cast<const iovec*>(b), static_cast<std::size_t>(c)});
    case SYS_mkdir:
      return access(reinterpret_cast<const char*>(a), F_OK) == 0 ? Answer(-EEXIST) : std::nullopt;
    case SYS_ioctl: return made_if(second == TCGETS || second == TIOCGWINSZ);
    case SYS_fcntl: return made_if(second == F_GETFD || second == F_SETFD || second == F_GETFL);
    case SYS_prlimit64: return made_if(first == 0);
    case SYS_kill:
    case SYS_tgkill: return made_if(first == getpid());
    case SYS_rt_sigaction: return exempt_call(number, a, 0, c, d);  // for SIGSYS, which stays the handler's
    default: return std::nullopt;
  }
}

void on_call(int, siginfo_t* signal, void* context) {
  greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  const int programs_errno = errno;
  const long number = signal->si_code > 0 ? signal->si_syscall : -1;
  const Answer result =
      answer(number, registers[REG_RDI], registers[REG_RSI], registers[REG_RDX], registers[REG_R10]);
  if (!result) {
    tell_of_end(number == SYS_exit_group);
    exempt_call(SYS_exit_group);
  }
  registers[REG_RAX] = result.value_or(0);
  errno = programs_errno;
}

}  // namespace

long exempt_call(long number, long a, long b, long c, long d) {
  return coalmine_exempt_call(a, b, c, d, number);
}

bool isolate(OnEnd on_end, CodeRange exempt) {
  tell_of_end = on_end;
  struct sigaction action{};
  action.sa_sigaction = on_call;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigfillset(&action.sa_mask);
  __sigaction(SIGSYS, &action, nullptr);
  unblock_traps();
  const auto own = reinterpret_cast<std::uintptr_t>(coalmine_exempt_return);
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         load_filter(filter_exempting({{own, own + 1}, exempt})) && syscall(control_call) == 0;
}

}  // namespace coalmine::stress
