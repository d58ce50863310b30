#include "device/loading.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "device/imports.h"

static bool write_all(int file, const char *bytes, size_t size, off_t offset) {
  for (ssize_t written; size; bytes += written, size -= written, offset += written)
    if ((written = pwrite(file, bytes, size, offset)) <= 0) return false;
  return true;
}

static void measure(struct image *image, const char *bytes) {
  const Elf64_Ehdr *header = (const void *)bytes;
  uintptr_t read_only_end = 0;
  for (int i = 0; i < header->e_phnum; i++) {
    const Elf64_Phdr *segment = (const Elf64_Phdr *)(bytes + header->e_phoff) + i;
    uintptr_t begin = image->bias + segment->p_vaddr, end = begin + segment->p_memsz;
    if (segment->p_type == PT_GNU_RELRO) read_only_end = end;
    if (segment->p_type != PT_LOAD) continue;
    image->end = (end + PAGE_SIZE - 1) & -PAGE_SIZE;
    if (!(segment->p_flags & PF_W)) continue;
    if (!image->data_begin) image->data_begin = begin & -PAGE_SIZE;
    image->data_end = image->end;
  }
  if (read_only_end > image->data_begin) image->data_begin = read_only_end & -PAGE_SIZE;
}

static bool is_zero(const char *page) { return !page[0] && !memcmp(page, page + 1, PAGE_SIZE - 1); }

/* Move the globals into the device's memory file, where the host can copy to and from them. */
static bool share_data(const struct image *image) {
  size_t size = image->data_end - image->data_begin;
  for (uintptr_t page = image->data_begin; page < image->data_end; page += PAGE_SIZE)
    if (!is_zero((char *)page) && !write_all(memory_file, (char *)page, PAGE_SIZE, page)) return false;
  return !size || mmap((void *)image->data_begin, size, PROT_READ | PROT_WRITE,
                       MAP_SHARED | MAP_FIXED, memory_file, image->data_begin) != MAP_FAILED;
}

/* A debugger opens this path too. Under /proc/self it would find one of its own files. */
static void name_file(struct image *image) {
  char process[16] = "";
  if (readlink("/proc/self", process, sizeof process - 1) < 0) fail("the emulated device needs /proc");
  snprintf(image->path, sizeof image->path, "/proc/%s/fd/%d", process, image->file);
}

static const char *open_image(struct image *image, const void *bytes, size_t size) {
  /* The file stays open: the loader would take a second image of the same name for the first. */
  image->file = memfd_create("tofrom-image", MFD_CLOEXEC);
  void *copy = memcpy(resized(NULL, size), bytes, size);
  image->asks_about_threads = bind_imports(copy);
  bool is_written = image->file >= 0 && write_all(image->file, copy, size, 0);
  free(copy);
  if (!is_written) return strerror(errno);
  name_file(image);
  image->handle = dlopen(image->path, RTLD_NOW);
  if (!image->handle) return dlerror();
  struct link_map *loaded;
  dlinfo(image->handle, RTLD_DI_LINKMAP, &loaded);
  image->bias = loaded->l_addr;
  measure(image, bytes);
  image->output = fortran_output_of(image->handle);
  return this_device < 0 || share_data(image) ? NULL : strerror(errno);
}

/* Inside the program's own dlclose, the loader puts ours off, so this comes later. */
static void close_unloaded_files(void) {
  for (struct image *image = images; image; image = image->next) {
    if (image->end || image->file < 0) continue;
    void *still_loaded = dlopen(image->path, RTLD_LAZY | RTLD_NOLOAD);
    if (still_loaded) {
      dlclose(still_loaded);
    } else {
      close(image->file);
      image->file = -1;
    }
  }
}

struct image *load_image(const void *bytes, size_t size, int device, struct image *description) {
  close_unloaded_files();
  struct image *image = zeroed(sizeof *image);
  const char *error = open_image(image, bytes, size);
  if (error) {
    snprintf(description->error, sizeof description->error, "%s", error);
    return NULL;
  }
  image->device = device;
  image->next = images;
  images = image;
  *description = *image;
  return image;
}

/* The record stays in the list, which other threads read without a lock. */
void unload_image(struct image *image) {
  image->output = (struct fortran_output){0};
  dlclose(image->handle);
  image->end = 0;
}
