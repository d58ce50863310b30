/* Holding the dynamic loader's lock.

   dlopen and dlclose run a library's constructors and destructors under that lock, and those enter
   the runtime. So a thread that needs both locks must take the loader's first. The C library has
   no call for that, but dlsym holds the lock while it runs an indirect function's resolver. */
#include <dlfcn.h>

#include "base/crossing.h"

static THREAD_LOCAL void (*waiting_work)(void *);
static THREAD_LOCAL void *waiting_argument;

static void do_nothing(void) {}

static void (*resolve_gate(void))(void) {
  void (*work)(void *) = waiting_work;
  waiting_work = NULL;
  if (work) work(waiting_argument);
  return do_nothing;
}

EXPORT void tofrom_loader_gate(void) __attribute__((ifunc("resolve_gate")));

void tofrom_under_loader(void (*work)(void *), void *argument) {
  waiting_work = work;
  waiting_argument = argument;
  if (!dlsym(RTLD_DEFAULT, "tofrom_loader_gate")) fail("%s", dlerror());
}
