#include "faults.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../device/traps.h"
#include "../device/images.h"
#include "crossing.h"
#include "debugger.h"
#include "endings.h"

static THREAD_LOCAL sigjmp_buf *volatile guard;
static THREAD_LOCAL volatile uintptr_t guarded_fault;
static struct sigaction earlier[NSIG];

uintptr_t guarded(void (*operation)(void *), void *context) {
  sigjmp_buf here;
  guarded_fault = 0;
  if (!sigsetjmp(here, 0)) {
    guard = &here;
    atomic_signal_fence(memory_order_seq_cst);
    operation(context);
    atomic_signal_fence(memory_order_seq_cst);
  }
  guard = NULL;
  return guarded_fault;
}

void abandon_guarded(uintptr_t fault_address) {
  if (!guard) return;
  guarded_fault = fault_address + 1;
  siglongjmp(*guard, 1);
}

struct copy {
  void *to;
  const void *from;
  size_t size;
};

static void move(void *context) {
  const struct copy *copy = context;
  memmove(copy->to, copy->from, copy->size);
}

uintptr_t tofrom_copy(void *to, const void *from, size_t size) {
  return guarded(move, &(struct copy){to, from, size});
}

/* The C library's own, which is behind any sanitizer's in load order. */
static void *(*plain_memmove)(void *, const void *, size_t);
__attribute__((constructor)) static void find_memmove(void) { plain_memmove = dlsym(RTLD_NEXT, "memmove"); }

static void move_unseen(void *context) {
  const struct copy *copy = context;
  plain_memmove(copy->to, copy->from, copy->size);
}

/* Like tofrom_copy, for bytes that the program never asked us to read. */
EXPORT uintptr_t tofrom_peek(void *to, const void *from, size_t size) {
  return guarded(move_unseen, &(struct copy){to, from, size});
}

int tofrom_backtrace(uintptr_t first, uintptr_t *frames, int capacity) {
  void *all[160];
  int count = backtrace(all, sizeof all / sizeof *all), at = 0, kept = 0;
  while (at < count && (uintptr_t)all[at] != first) at++;
  frames[kept++] = first;
  while (++at < count && kept < capacity) frames[kept++] = (uintptr_t)all[at];
  return kept;
}

int backtrace_of_signal(const ucontext_t *context, uintptr_t *frames, int capacity) {
  int count = tofrom_backtrace(context->uc_mcontext.gregs[REG_RIP], frames, capacity);
  frames[0]++;
  return count;
}

bool fault_is_write(const ucontext_t *context) { return context->uc_mcontext.gregs[REG_ERR] & 2; }

static void pass_on(int number, siginfo_t *info, void *context) {
  const struct sigaction *next = &earlier[number];
  if (next->sa_handler != SIG_DFL && next->sa_handler != SIG_IGN) {
    next->sa_sigaction(number, info, context);
    return;
  }
  signal(number, SIG_DFL);
  tofrom_tell_debugger("crash");
  save_before_dying(number);
  raise(number);
}

static bool is_in_c_library(uintptr_t address) {
  int64_t here[2], library[2];
  return tofrom_file_at(address, here) && tofrom_file_at((uintptr_t)abort, library) &&
         here[0] == library[0];
}

/* The program is about to die. Python may know which directive is to blame, but it cannot run if
   the C library has crashed while holding a lock. */
static void explain_crash(const siginfo_t *info, const ucontext_t *context) {
  static _Atomic bool explained;
  bool is_handled = earlier[SIGSEGV].sa_handler != SIG_DFL && can_cross();
  if (is_handled || is_in_c_library(context->uc_mcontext.gregs[REG_RIP]) ||
      atomic_exchange(&explained, true))
    return;
  struct trap trap = {TRAP_HOST_CRASH, (uintptr_t)info->si_addr, .size = fault_is_write(context)};
  trap.frame_count = backtrace_of_signal(context, trap.frames, MAX_FRAMES);
  cross_for_the_last_time(&trap);
}

static void on_signal(int number, siginfo_t *info, void *context) {
  uintptr_t address = (uintptr_t)info->si_addr;
  if (number == SIGSEGV || number == SIGBUS) abandon_guarded(address);
  if (can_cross() && has_images()) {
    struct trap trap = signal_trap(number, info, context);
    for (int i = 0; i < trap.frame_count; i++)
      if (device_of_code(trap.frames[i]) >= 0) raise_trap(&trap);
  }
  if (can_cross() && number == SIGSEGV && info->si_code > 0) {
    struct trap trap = {.kind = TRAP_HOST_FAULT, .address = address, .size = fault_is_write(context)};
    /* A device's image and heap lie outside its memory's range, so Python is asked about all. */
    if (PYTHON(is_device_address, address)) {
      trap.frame_count = backtrace_of_signal(context, trap.frames, MAX_FRAMES);
      if (raise_trap(&trap) == REPLY_RETRY) return;
    }
  }
  if (number == SIGSEGV && info->si_code > 0) explain_crash(info, context);
  pass_on(number, info, context);
}

EXPORT void tofrom_catch_signal(int number) {
  struct sigaction ours = {.sa_sigaction = on_signal,
                           .sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK};
  struct sigaction current;
  sigaction(number, &ours, &current);
  if (current.sa_sigaction != on_signal) earlier[number] = current;
}

void catch_host_faults(void) {
  static bool caught;
  if (caught) return;
  caught = true;
  tofrom_catch_signal(SIGSEGV);
  tofrom_catch_signal(SIGBUS);
}

struct search {
  uintptr_t address;
  int64_t *found;
};

static int look_in_file(struct dl_phdr_info *file, UNUSED size_t size, void *context) {
  const struct search *search = context;
  for (int i = 0; i < file->dlpi_phnum; i++) {
    const Elf64_Phdr *segment = &file->dlpi_phdr[i];
    if (segment->p_type == PT_LOAD &&
        search->address - (file->dlpi_addr + segment->p_vaddr) < segment->p_memsz) {
      search->found[0] = file->dlpi_addr;
      search->found[1] = WORD(file->dlpi_name);
      return true;
    }
  }
  return false;
}

/* Stores the load bias and the path of the file that holds an address, and says whether one does.
   Unlike dladdr, this does not wait for a dlopen or dlclose in another thread. */
EXPORT int64_t tofrom_file_at(uintptr_t address, int64_t found[2]) {
  return dl_iterate_phdr(look_in_file, &(struct search){address, found});
}

static int stop_status;
static void stop_now(UNUSED int number) { _exit(stop_status); }

/* End the program without its destructors, but with its output. A flush can hang or abort when
   the program was stopped in the middle of printing. */
EXPORT void tofrom_stop(int status) {
  stop_status = status;
  tofrom_remove_openmp_file();
  signal(SIGALRM, stop_now);
  signal(SIGABRT, stop_now);
  signal(SIGSEGV, stop_now);
  alarm(5);
  fflush(NULL);
  flush_host_fortran();
  _exit(status);
}
