#include "fuzz/targets/fatal_findings.h"

#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>
#include <sys/time.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "canaries/harness.h"
#include "canaries/idle_run.h"

namespace coalmine {
namespace {

constexpr suseconds_t tick_microseconds = 250'000;

std::function<void(Finding)>* on_fatal_finding = nullptr;

// What the sanitizers have printed. They may not allocate while they print.
std::array<char, 16 << 10> report_text;
std::size_t report_size = 0;

std::atomic<std::uint64_t> watches = 0;  // odd while one lives

// The first stack in the report, whose lines read "#0 0x55d0c8 in ...".
std::vector<std::uintptr_t> reported_stack() {
  std::vector<std::uintptr_t> stack;
  const std::string_view text(report_text.data(), report_size);
  for (std::size_t at = 0;
       (at = text.find("#" + std::to_string(stack.size()) + " 0x", at)) != std::string_view::npos;) {
    at = text.find(' ', at);
    stack.push_back(std::strtoull(&text[at], nullptr, 16));
    if (text.find("\n\n", at) < text.find('#', at)) break;
  }
  // Inlined functions share an address.
  stack.erase(std::unique(stack.begin(), stack.end()), stack.end());
  return stack;
}

Finding finding_at(FindingKind kind, std::string message, std::string role,
                   std::span<const std::uintptr_t> stack) {
  const Harness* harness = Harness::running();
  Moment moment = harness != nullptr ? harness->now(role, stack) : Moment{std::move(role), "in native code"};
  moment.stack = symbolize(stack);
  // Inline helpers in headers are shared by many bugs, and a loop passes through several.
  const auto place = std::find_if(moment.stack.begin(), moment.stack.end(), [](const StackFrame& frame) {
    return !frame.file.ends_with(".h") && frame.function.find("hash") == std::string::npos;
  });
  std::string name = place != moment.stack.end() ? place->function : "unknown";
  if (kind == FindingKind::hang) name.erase(std::min(name.find("::"), name.size()));
  // What the engine allocates it must also free, whoever asked for it.
  if (const auto frames = own_frames(stack); kind == FindingKind::leak && !frames.empty() &&
                                             frames[0].file.find("engine/heap/") != std::string::npos)
    name = frames[0].function;
  Finding finding = make_finding(kind, name, std::move(message));
  finding.moments.push_back(std::move(moment));
  return finding;
}

void say(const Finding& finding) {
  // What follows an oracle's finding is only its consequence.
  const Harness* harness = Harness::running();
  if (auto* last_words = std::exchange(on_fatal_finding, nullptr))
    (*last_words)(harness != nullptr ? harness->finding().value_or(finding) : finding);
}

void after_report(std::string_view summary) {
  watches = 0;
  const std::vector<std::uintptr_t> stack = reported_stack();
  if (summary.find(" leaked in ") != std::string_view::npos) {
    return say(finding_at(FindingKind::leak, "native memory was never freed", "born", stack));
  }
  if (const Harness* harness = Harness::running(); harness != nullptr && __asan_report_present() != 0) {
    const auto address = reinterpret_cast<std::uintptr_t>(__asan_get_report_address());
    if (std::optional<Finding> stale = harness->explain_access(address, stack)) return say(*stale);
  }
  // "SUMMARY: AddressSanitizer: SEGV place"
  summary.remove_prefix(summary.find(' ') + 1);
  summary = summary.substr(0, summary.find(' ', summary.find(' ') + 1));
  const std::string_view text(report_text.data(), report_size);
  const std::size_t cause = text.find("runtime error: ");
  if (cause != std::string_view::npos) summary = text.substr(cause, text.find('\n', cause) - cause);
  say(finding_at(FindingKind::crash, std::string(summary), "crashed", stack));
}

void on_tick(int, siginfo_t*, void* context) {
  static std::pair<std::uint64_t, std::uint64_t> last;
  static std::size_t still = 0;
  const Harness* harness = Harness::running();
  const std::pair now{watches.load(), harness != nullptr ? harness->progress() : IdleRun::progress()};
  still = std::exchange(last, now) == now && now.first % 2 == 1 ? still + 1 : 0;
  // One native call may touch the whole heap.
  if (still < 4 + (harness != nullptr ? harness->ceiling() >> 23 : 16)) return;

  watches = 0;
  const auto& registers = static_cast<const ucontext_t*>(context)->uc_mcontext;
#ifdef __aarch64__
  const auto [counter, frame] = std::pair<std::uintptr_t, std::uintptr_t>(registers.pc, registers.regs[29]);
#else
  const auto [counter, frame] =
      std::pair<std::uintptr_t, std::uintptr_t>(registers.gregs[REG_RIP], registers.gregs[REG_RBP]);
#endif
  say(finding_at(FindingKind::hang, "native code ran on without reaching the seam", "stuck",
                 backtrace_from(counter, frame)));
  end_after_finding();
}

}  // namespace

// libFuzzer takes an exit for a crash. An abort would be reported as a second finding.
void end_after_finding() { std::exit(static_cast<int>(Verdict::finding)); }

HangWatchdog::HangWatchdog() { ++watches; }
HangWatchdog::~HangWatchdog() { ++watches; }

void check_for_leaks() {
  ++watches;  // the search is not a hang
  report_size = 0;
  // The report's summary has told of it.
  if (__lsan_do_recoverable_leak_check() != 0) end_after_finding();
  ++watches;
}

void catch_fatal_findings(std::function<void(Finding)> last_words) {
  static std::function<void(Finding)> kept;
  kept = std::move(last_words);
  on_fatal_finding = &kept;

  struct sigaction action{};
  action.sa_sigaction = on_tick;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigaction(SIGVTALRM, &action, nullptr);
  const itimerval ticks{{0, tick_microseconds}, {0, tick_microseconds}};
  setitimer(ITIMER_VIRTUAL, &ticks, nullptr);
}

}  // namespace coalmine

extern "C" {

void __sanitizer_on_print(const char* text) {
  using namespace coalmine;
  const std::size_t size = std::min(std::strlen(text), report_text.size() - 1 - report_size);
  std::copy_n(text, size, &report_text[report_size]);
  report_text[report_size += size] = '\0';
}

void __sanitizer_report_error_summary(const char* summary) { coalmine::after_report(summary); }

// The engine has a quarantine of its own, and short stacks keep malloc quick. libc++'s marks on a vector's
// spare capacity go stale in the files that are left unsanitized.
const char* __asan_default_options() {
  return "handle_abort=1:handle_sigill=1:quarantine_size_mb=1:thread_local_quarantine_size_kb=128:"
         "malloc_context_size=6:max_malloc_fill_size=0:allocator_release_to_os_interval_ms=-1:"
         "detect_container_overflow=0";
}
const char* __ubsan_default_options() { return "print_stacktrace=1"; }
}
