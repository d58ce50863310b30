/* An image's calls to libraries go through a table, which we rewrite. So a binary from any compiler
   serves, and under unified memory the host keeps libomp to itself. */
#include "imports.h"

#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>

static bool redirect(const struct image *image, const uintptr_t *dynamic, int table, int size,
                     const struct stand_in *stand_ins, size_t count) {
  bool found = false;
  const Elf64_Rela *first = (const Elf64_Rela *)dynamic[table];
  for (const Elf64_Rela *each = first; each < first + dynamic[size] / sizeof *first; each++) {
    const Elf64_Sym *symbol = (const Elf64_Sym *)dynamic[DT_SYMTAB] + ELF64_R_SYM(each->r_info);
    if (!symbol->st_name || symbol->st_shndx != SHN_UNDEF) continue;
    const char *name = (const char *)dynamic[DT_STRTAB] + symbol->st_name;
    uintptr_t slot = image->bias + each->r_offset;
    for (size_t i = 0; i < count; i++) {
      if (strcmp(stand_ins[i].name, name)) continue;
      if (mprotect((void *)(slot & -PAGE_SIZE), PAGE_SIZE, PROT_READ | PROT_WRITE))
        fail("cannot take over a kernel's calls of %s: %s", name, strerror(errno));
      *(void **)slot = stand_ins[i].function;
      found = true;
    }
  }
  return found;
}

bool redirect_imports(const struct image *image, const struct stand_in *first, size_t count) {
  uintptr_t dynamic[DT_NUM] = {0};
  for (const Elf64_Dyn *each = image->dynamic; each->d_tag != DT_NULL; each++)
    if (each->d_tag < DT_NUM) dynamic[each->d_tag] = each->d_un.d_val;
  bool found = redirect(image, dynamic, DT_RELA, DT_RELASZ, first, count);
  return redirect(image, dynamic, DT_JMPREL, DT_PLTRELSZ, first, count) || found;
}
