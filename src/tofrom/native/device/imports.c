/* Each import that we stand in for becomes an absolute symbol of the image's own, which the loader
   binds without a search. So a binary from any compiler serves, its constructors included; a device
   process never loads libomp; and under unified memory the host keeps libomp to itself. */
#include "device/imports.h"

#include <elf.h>
#include <string.h>

#include "base/traps.h"
#include "kernel/stand_ins.h"

/* The parts of an image that are read or changed here. Any may be null. */
struct tables {
  char *bytes;
  char *names;
  Elf64_Sym *symbols;
  Elf64_Half *versions;
  uint64_t openmp_versions; /* a bit for the number of each */
  bool asks_about_threads;
};

static const Elf64_Phdr *segments_of(const struct tables *image, int *count) {
  const Elf64_Ehdr *header = (const void *)image->bytes;
  *count = header->e_ident[EI_CLASS] == ELFCLASS64 ? header->e_phnum : 0;
  return (const void *)(image->bytes + header->e_phoff);
}

/* Where the file holds what will be loaded at this address. */
static void *in_file(const struct tables *image, uint64_t address) {
  int count;
  for (const Elf64_Phdr *each = segments_of(image, &count); address && count--; each++)
    if (each->p_type == PT_LOAD && address - each->p_vaddr < each->p_filesz)
      return image->bytes + each->p_offset + (address - each->p_vaddr);
  return NULL;
}

static Elf64_Dyn *dynamic_section(const struct tables *image) {
  int count;
  for (const Elf64_Phdr *each = segments_of(image, &count); count--; each++)
    if (each->p_type == PT_DYNAMIC) return in_file(image, each->p_vaddr);
  return NULL;
}

static uint64_t value_of(const Elf64_Dyn *each, int64_t tag) {
  while (each->d_tag != DT_NULL && each->d_tag != tag) each++;
  return each->d_tag == tag ? each->d_un.d_val : 0;
}

static bool is_openmp_library(const char *name) {
  return !strncmp(name, "libomp.so", 9) || !strncmp(name, "libiomp5.so", 11);
}

/* Versions that are weak need not exist in the library that takes libomp's place. */
static void note_openmp_versions(struct tables *image, char *file, uint64_t count) {
  for (; count--; file += ((Elf64_Verneed *)file)->vn_next) {
    const Elf64_Verneed *need = (const void *)file;
    char *next = file + need->vn_aux;
    for (int i = 0; i < need->vn_cnt && is_openmp_library(image->names + need->vn_file); i++) {
      Elf64_Vernaux *version = (void *)next;
      version->vna_flags |= VER_FLG_WEAK;
      image->openmp_versions |= 1ull << smaller(version->vna_other, 63);
      next += version->vna_next;
    }
  }
}

static bool is_from_openmp(const struct tables *image, size_t symbol) {
  return image->openmp_versions &&
         image->openmp_versions >> smaller(image->versions[symbol], 63) & 1;
}

/* A routine of libomp's that we lack is refused when a kernel calls it, so the rest still run. */
#define EACH_REFUSAL(each) each(0) each(1) each(2) each(3) each(4) each(5) each(6) each(7)
static const char *refused[8];
#define DEFINE_REFUSAL(number)                                                                     \
  static void refuse_##number(void) { refuse_in_kernel(refused[number]); }
#define LIST_REFUSAL(number) refuse_##number,
EACH_REFUSAL(DEFINE_REFUSAL)

static void refuse_unnamed(void) { refuse_in_kernel("one of libomp's rarer routines"); }

static void *refusal_of(const char *name) {
  static void *const refusals[] = {EACH_REFUSAL(LIST_REFUSAL)};
  for (size_t i = 0; i < sizeof refused / sizeof *refused; i++) {
    if (!refused[i] && !(refused[i] = strdup(name))) break;
    if (!strcmp(refused[i], name)) return refusals[i];
  }
  return refuse_unnamed;
}

static const struct stand_in *stand_in_for(const char *name) {
  extern const struct stand_in __start_tofrom_stand_ins[], __stop_tofrom_stand_ins[];
  for (const struct stand_in *each = __start_tofrom_stand_ins; each < __stop_tofrom_stand_ins;
       each++)
    if (!strcmp(each->name, name)) return each;
  return NULL;
}

static void bind_relocations(struct tables *image, const Elf64_Rela *each, uint64_t size) {
  for (; each && size >= sizeof *each; each++, size -= sizeof *each) {
    size_t number = ELF64_R_SYM(each->r_info);
    Elf64_Sym *symbol = &image->symbols[number];
    if (!symbol->st_name || symbol->st_shndx != SHN_UNDEF) continue;
    const char *name = image->names + symbol->st_name;
    const struct stand_in *ours = stand_in_for(name);
    if (!ours && !is_from_openmp(image, number)) continue;
    image->asks_about_threads |= ours && ours->tells_threads_apart;
    symbol->st_value = WORD(ours ? ours->function : refusal_of(name));
    symbol->st_shndx = SHN_ABS;
    symbol->st_other = STV_HIDDEN;
  }
}

bool bind_imports(void *bytes) {
  struct tables image = {.bytes = bytes};
  const Elf64_Dyn *dynamic = dynamic_section(&image);
  if (!dynamic) return false;
  image.names = in_file(&image, value_of(dynamic, DT_STRTAB));
  image.symbols = in_file(&image, value_of(dynamic, DT_SYMTAB));
  image.versions = in_file(&image, value_of(dynamic, DT_VERSYM));
  char *needs = in_file(&image, value_of(dynamic, DT_VERNEED));
  if (!image.names || !image.symbols) return false;
  if (needs && image.versions)
    note_openmp_versions(&image, needs, value_of(dynamic, DT_VERNEEDNUM));
  bind_relocations(&image, in_file(&image, value_of(dynamic, DT_RELA)),
                   value_of(dynamic, DT_RELASZ));
  bind_relocations(&image, in_file(&image, value_of(dynamic, DT_JMPREL)),
                   value_of(dynamic, DT_PLTRELSZ));
  /* The C library is always there, and its name is no longer than any of libomp's. */
  for (; dynamic->d_tag != DT_NULL; dynamic++)
    if (dynamic->d_tag == DT_NEEDED && is_openmp_library(image.names + dynamic->d_un.d_val))
      strcpy(image.names + dynamic->d_un.d_val, "libc.so.6");
  return image.asks_about_threads;
}
