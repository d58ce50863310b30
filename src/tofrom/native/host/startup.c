/* Finding the Python that tofrom was installed for, and loading the bridge to it. */
#include <dlfcn.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/crossing.h"
#include "host/startup.h"

void *first_library;

/* `tofrom run` sets the variable; the compiler commands link the symbol into the program. */
static const char *setting(const char *variable, const char *symbol) {
  const char *value = getenv(variable);
  if (value && *value) return value;
  /* Not RTLD_DEFAULT, which would keep the library that has the symbol loaded for good. */
  if ((value = dlsym(dlopen(NULL, RTLD_LAZY), symbol))) return value;
  Dl_info info;
  if (!dladdr(first_library, &info)) return NULL;
  void *library = dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  if (!library) return NULL;
  value = dlsym(library, symbol);
  dlclose(library); /* or the program could never unload it */
  return value;
}

static char *symbolizer;

EXPORT const char *tofrom_symbolizer(void) { return symbolizer ? symbolizer : ""; }

/* The process's cores, before libomp or the program binds a thread to one of them. */
static cpu_set_t first_cores[8];

__attribute__((constructor)) static void note_cores(void) {
  sched_getaffinity(0, sizeof first_cores, first_cores);
}

EXPORT void tofrom_use_first_cores(void) { sched_setaffinity(0, sizeof first_cores, first_cores); }

static void cut_last_name(char *path) { *strrchr(path, '/') = '\0'; }

static bool python_is_running(void) {
  int (*is_initialized)(void) = (int (*)(void))dlsym(RTLD_DEFAULT, "Py_IsInitialized");
  return is_initialized && is_initialized();
}

static const char *load_python(void) {
  const char *python = setting("TOFROM_PYTHON", "__tofrom_python");
  const char *library = setting("TOFROM_LIBPYTHON", "__tofrom_libpython");
  if (!python || !library)
    fail("this program does not say which Python to use; start it with `tofrom run`");
  /* Global, so that extension modules find Python's symbols. */
  if (!dlopen(library, RTLD_LAZY | RTLD_GLOBAL))
    fail("cannot load Python (%s); start the program with `tofrom run`, or link it again",
         dlerror());
  return python;
}

static void require_our_version(void) {
  const char *(*version)(void) = (const char *(*)(void))dlsym(RTLD_DEFAULT, "Py_GetVersion");
  if (!version) fail("TOFROM_LIBPYTHON does not name Python's shared library");
  if (strncmp(version(), PYTHON_VERSION ".", sizeof PYTHON_VERSION))
    fail("this tofrom was built for Python " PYTHON_VERSION ", but the program has Python %.*s; "
         "install tofrom for that one",
         (int)strcspn(version(), " "), version());
}

static const struct bridge *load_bridge(void) {
  const char *python = python_is_running() ? NULL : load_python();
  require_our_version();
  const char *named = setting("TOFROM_SYMBOLIZER", "__tofrom_symbolizer");
  symbolizer = named ? strdup(named) : NULL; /* the library that names it may be unloaded */

  Dl_info self;
  char folder[PATH_MAX], path[PATH_MAX + 16];
  if (!dladdr((void *)load_bridge, &self) || !realpath(self.dli_fname, folder))
    fail("cannot find the folder that libtofrom.so lies in");
  cut_last_name(folder);
  snprintf(path, sizeof path, "%s/bridge.so", folder);
  void *library = dlopen(path, RTLD_LAZY);
  if (!library) fail("%s; install tofrom again", dlerror());

  for (int i = 0; i < 3; i++) cut_last_name(folder); /* tofrom/native/lib */
  const struct bridge *bridge = dlsym(library, "tofrom_bridge");
  const char *error = bridge->start(python, folder);
  if (error) fail("cannot start Python: %s", error);
  return bridge;
}

__attribute__((constructor)) static void offer_bridge(void) { start_python = load_bridge; }
