#include "common.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

int this_device = -1;
int memory_file = -1;
struct ident nowhere = {0, 2, 0, 22, ";unknown;unknown;0;0;;"};

void fail(const char *format, ...) {
  char message[2048];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  fflush(stdout);
  /* A device tells the host, which would otherwise only see that it had died. */
  if (this_device < 0 || send(LIFELINE, message, strlen(message), MSG_NOSIGNAL) < 0)
    dprintf(STDERR_FILENO, "tofrom: %s\n", message);
  tofrom_remove_openmp_file();
  _exit(FAILURE_STATUS);
}

/* A descriptor, or minus the error number. */
EXPORT int64_t tofrom_new_memory_file(const char *name) {
  int file = memfd_create(name, MFD_CLOEXEC);
  return file < 0 ? -errno : file;
}

void *find_in_openmp(const char *name) {
  static const char *const libraries[] = {"libomp.so.5", "libomp.so", "libiomp5.so"};
  for (size_t i = 0; i < sizeof libraries / sizeof *libraries; i++) {
    void *library = dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD);
    if (library) return dlsym(library, name);
  }
  return NULL;
}

void *openmp_symbol(const char *name) {
  void *found = find_in_openmp(name);
  if (!found) fail("the program needs %s from LLVM's libomp, which is not loaded", name);
  return found;
}

void tofrom_remove_openmp_file(void) {
  char path[64];
  snprintf(path, sizeof path, "/dev/shm/__KMP_REGISTERED_LIB_%d_%d", getpid(), getuid());
  unlink(path);
  snprintf(path, sizeof path, "/tmp/__KMP_REGISTERED_LIB_%d_%d", getpid(), getuid());
  unlink(path);
}

EXPORT const char *tofrom_openmp_path(void) {
  Dl_info info;
  void *found = find_in_openmp("__kmpc_fork_call");
  return found && dladdr(found, &info) ? info.dli_fname : "";
}

EXPORT void tofrom_write_word(void *address, int64_t word) { memcpy(address, &word, sizeof word); }
