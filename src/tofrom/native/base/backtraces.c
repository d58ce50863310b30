#include "base/backtraces.h"

#include <execinfo.h>
#include <link.h>

int tofrom_backtrace(uintptr_t first, uintptr_t *frames, int capacity) {
  void *all[160];
  int count = backtrace(all, sizeof all / sizeof *all), at = 0, kept = 0;
  while (at < count && (uintptr_t)all[at] != first) at++;
  frames[kept++] = first;
  while (++at < count && kept < capacity) frames[kept++] = (uintptr_t)all[at];
  return kept;
}

int backtrace_of_signal(const ucontext_t *context, uintptr_t *frames, int capacity) {
  int count = tofrom_backtrace(instruction_of(context), frames, capacity);
  frames[0]++;
  return count;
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
