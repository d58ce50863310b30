/* An image's calls to libraries go through a table, which we rewrite. So the same binary serves
   with and without --races, and under unified memory the host keeps libomp to itself. */
#include "imports.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

#include "../device/images.h"
#include "strands.h"

extern const struct stand_in __start_tofrom_stand_ins[], __stop_tofrom_stand_ins[];

static void *stand_in_for(const char *name) {
  for (const struct stand_in *each = __start_tofrom_stand_ins; each < __stop_tofrom_stand_ins; each++)
    if (!strcmp(each->name, name)) return each->function;
  return NULL;
}

static void redirect(const struct image *image, const uintptr_t *dynamic, int table, int size) {
  const Elf64_Rela *first = (const Elf64_Rela *)dynamic[table];
  for (const Elf64_Rela *each = first; each < first + dynamic[size] / sizeof *first; each++) {
    const Elf64_Sym *symbol = (const Elf64_Sym *)dynamic[DT_SYMTAB] + ELF64_R_SYM(each->r_info);
    if (!symbol->st_name || symbol->st_shndx != SHN_UNDEF) continue;
    void *function = stand_in_for((const char *)dynamic[DT_STRTAB] + symbol->st_name);
    uintptr_t slot = image->bias + each->r_offset;
    if (!function) continue;
    if (mprotect((void *)(slot & -PAGE_SIZE), PAGE_SIZE, PROT_READ | PROT_WRITE))
      fail("--races cannot take over a kernel's calls: %s", strerror(errno));
    *(void **)slot = function;
  }
}

static void redirect_image(struct image *image) {
  if (image->is_redirected) return;
  image->is_redirected = true;
  uintptr_t dynamic[DT_NUM] = {0};
  for (const Elf64_Dyn *each = image->dynamic; each->d_tag != DT_NULL; each++)
    if (each->d_tag < DT_NUM) dynamic[each->d_tag] = each->d_un.d_val;
  redirect(image, dynamic, DT_RELA, DT_RELASZ);
  redirect(image, dynamic, DT_JMPREL, DT_PLTRELSZ);
}

void redirect_imports(void) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&lock);
  for_each_image(redirect_image);
  pthread_mutex_unlock(&lock);
}
