/* A signal arrives during a watch, while Coalmine is at work, and its handler gives the kernel a buffer on
 * the watched page: interrupted [nests] */
#include <coalmine/adapter.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

static struct {
  _Alignas(4096) struct itimerval buffer;
  long slots[500];
} page;

static const coalmine_agent* agent;
static coalmine_heap* heap;
static volatile sig_atomic_t awaits_signal;

static void pass_buffer(int signal) {
  (void)signal;
  if (syscall(SYS_getitimer, ITIMER_REAL, &page.buffer) != 0) _exit(1);
  awaits_signal = 0;
}

/* Coalmine calls this at a birth. It may be keeping the signal back, so the wait is bounded. */
static const char* line(void* data, int* number) {
  for (long i = 0; awaits_signal && i < 50000000; ++i) *number = 0;
  return data;
}

__attribute__((noinline)) static void sweep_a_slot(long* slot) {
  coalmine_site site = {COALMINE_CALLER()};
  agent->identify(heap, &site, 0);
  agent->born(heap, &site, slot, sizeof *slot);
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 5000}}, NULL);
  if (!agent->consult(heap, &site, &(coalmine_request){.prices.full = 1})) return;
  agent->collecting(heap, &site.caller);
  agent->swept(heap, &site.caller, slot, sizeof *slot);
  agent->collected(heap, 1);
  awaits_signal = 1;
  agent->born(heap, &site, slot + 1, sizeof *slot);
  awaits_signal = 0;
}

int main(int argc, char** argv) {
  (void)argv;
  agent = coalmine_agent_for(COALMINE_ADAPTER_VERSION);
  if (!agent) return 0;
  heap = agent->attach(&(coalmine_host){.line = line});
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = pass_buffer, .sa_flags = argc > 1 ? SA_NODEFER : 0},
            NULL);
  for (volatile int i = 0; i < 4; i += 2) sweep_a_slot(&page.slots[i]);
  return 0;
}
