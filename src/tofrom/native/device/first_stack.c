/* Linux puts the arguments, the environment and the auxiliary vector on the first stack, and the
   loader and the C library keep private pointers to them. So the stack's contents are copied, and
   every word in the libraries' data that points at the original is pointed at the copy. No number
   or text is likely to pass for an address in so narrow a range. */
#include "first_stack.h"

#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "../common.h"

struct move {
  uintptr_t begin, end, copy;
};

static struct move find_first_stack(void) {
  struct move stack = {0};
  char line[512];
  FILE *maps = fopen("/proc/self/maps", "re");
  if (!maps) fail("the emulated device needs /proc: %s", strerror(errno));
  while (fgets(line, sizeof line, maps))
    if (strstr(line, "[stack]") && sscanf(line, "%lx-%lx", &stack.begin, &stack.end)) break;
  fclose(maps);
  return stack;
}

static void protect(uintptr_t begin, uintptr_t end, int protection) {
  if (mprotect((void *)begin, end - begin, protection))
    fail("the emulated device cannot leave its first stack: %s", strerror(errno));
}

static void repoint(uintptr_t begin, uintptr_t end, const struct move *move) {
  for (uintptr_t *word = (uintptr_t *)(begin & -sizeof *word); (uintptr_t)word < end; word++)
    if (move->begin <= *word && *word < move->end) *word += move->copy - move->begin;
}

static int repoint_file(struct dl_phdr_info *file, UNUSED size_t size, void *move) {
  uintptr_t sealed_begin = 0, sealed_end = 0; /* the data that the loader has made read-only */
  for (const Elf64_Phdr *each = file->dlpi_phdr; each < file->dlpi_phdr + file->dlpi_phnum; each++)
    if (each->p_type == PT_GNU_RELRO) {
      sealed_begin = (file->dlpi_addr + each->p_vaddr) & -PAGE_SIZE;
      sealed_end = (file->dlpi_addr + each->p_vaddr + each->p_memsz) & -PAGE_SIZE;
    }
  protect(sealed_begin, sealed_end, PROT_READ | PROT_WRITE);
  for (const Elf64_Phdr *each = file->dlpi_phdr; each < file->dlpi_phdr + file->dlpi_phnum; each++) {
    uintptr_t begin = file->dlpi_addr + each->p_vaddr;
    /* Our own data holds the stack that this runs on, and so `move` itself. */
    bool is_ours = (uintptr_t)move - begin < each->p_memsz;
    if (each->p_type == PT_LOAD && each->p_flags & PF_W && !is_ours)
      repoint(begin, begin + each->p_memsz, move);
  }
  protect(sealed_begin, sealed_end, PROT_READ);
  return 0;
}

void give_up_first_stack(void) {
  struct move move = find_first_stack();
  size_t size = move.end - move.begin;
  if (!size) return;
  void *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (copy == MAP_FAILED) fail("out of memory");
  move.copy = (uintptr_t)memcpy(copy, (void *)move.begin, size);
  repoint(move.copy, move.copy + size, &move);
  dl_iterate_phdr(repoint_file, &move);
  protect(move.begin, move.end, PROT_NONE);
}
