/* The C library's allocator, watched. The byte after each block is SPECIAL, so that a section
   which runs past the block can be seen, and a trailer after it says who allocated the block.
   C++ and Fortran allocate through these too. */
#include <dlfcn.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "../runtime/crossing.h"
#include "../runtime/faults.h"
#include "../runtime/stacks.h"
#include "lifetimes.h"
#include "shadow.h"

#define WATCHED_FUNCTIONS(each)                                                                    \
  each(malloc) each(calloc) each(realloc) each(memalign) each(posix_memalign) each(munmap)         \
      each(free)
#define DECLARE(name) __typeof__(name) *name;
#define FIND(name) next.name = (__typeof__(name) *)dlsym(RTLD_NEXT, #name);

static struct {
  WATCHED_FUNCTIONS(DECLARE)
} next;

/* All at once and early: later on, dlsym would free the last dlerror message, through us. From
   glibc 2.34 on it allocates nothing. */
static void find_next_allocator(void) { WATCHED_FUNCTIONS(FIND) }

#define NEXT(name) (next.name ?: (find_next_allocator(), next.name))

static bool marks_blocks(void) { return checking && this_device < 0 && can_cross(); }

struct __attribute__((packed)) trailer {
  uint8_t marker;
  uint16_t stack;
  uint64_t size : 40;
};

static size_t with_marker(size_t size) {
  return marks_blocks() && size < 1ull << 47 ? size + sizeof(struct trailer) : size;
}

/* In glibc's allocator, the byte before a block is its header's, and so is free to mark too. */
static size_t header(void) {
  extern void *__libc_malloc(size_t);
  return NEXT(malloc) == __libc_malloc;
}

static void *marked(void *block, size_t size, void *caller) {
  if (!block || !marks_blocks() || malloc_usable_size(block) < size + sizeof(struct trailer))
    return block;
  *(struct trailer *)(block + size) =
      (struct trailer){.stack = tofrom_remember_stack((uintptr_t)caller), .size = size};
  tofrom_set_state((uintptr_t)block - header(), header(), SPECIAL);
  tofrom_set_state((uintptr_t)block + size, 1, SPECIAL);
  return block;
}

static bool is_special(uintptr_t address) { return tofrom_find_state(address, 1, SPECIAL); }

/* Stores the begin, the end and the allocating stack of the block that holds an address, and says
   whether one does. Its end must be at most `reach` bytes away. */
EXPORT int64_t tofrom_heap_block(uintptr_t address, size_t reach, int64_t found[HEAP_BLOCK_WORDS]) {
  uintptr_t end = address < (1ull << 47) - reach ? tofrom_find_state(address, reach, SPECIAL) : 0;
  struct trailer trailer;
  if (!end || tofrom_copy(&trailer, (void *)end, sizeof trailer) || trailer.marker) return false;
  uintptr_t begin = end - trailer.size;
  if (trailer.size > end || begin > address || end == address || begin % 8) return false;
  found[0] = begin;
  found[1] = end;
  found[2] = trailer.stack;
  return !header() || is_special(begin - 1);
}

static void release(void *block, void *caller) {
  if (!block || !checking) return;
  if (is_device_memory((uintptr_t)block) && can_cross())
    PYTHON(device_memory_freed, WORD(caller), WORD(block));
  tofrom_forget((uintptr_t)block - header(), header());
  end_object((uintptr_t)block, malloc_usable_size(block), ENDING_FREED, caller);
}

EXPORT void *malloc(size_t size) { return marked(NEXT(malloc)(with_marker(size)), size, CALLER); }

EXPORT void *calloc(size_t count, size_t each) {
  size_t size;
  if (__builtin_mul_overflow(count, each, &size)) return NEXT(calloc)(count, each);
  return marked(NEXT(calloc)(1, with_marker(size)), size, CALLER);
}

/* Python must hear of a block's end while its bytes can still be read, and only if it does end.
   So a block that Python knows moves by hand. Any other loses just its markers. */
EXPORT void *realloc(void *block, size_t size) {
  if (!block || !size || !checking || is_device_memory((uintptr_t)block)) {
    release(block, CALLER);
    return marked(NEXT(realloc)(block, size ? with_marker(size) : 0), size, CALLER);
  }
  size_t room = malloc_usable_size(block);
  if (any_mapped((uintptr_t)block, (uintptr_t)block + room)) {
    void *moved = marked(NEXT(malloc)(with_marker(size)), size, CALLER);
    if (!moved) return NULL;
    memcpy(moved, block, room < size ? room : size);
    release(block, CALLER);
    NEXT(free)(block);
    return moved;
  }
  uintptr_t marker = tofrom_find_state((uintptr_t)block, room, SPECIAL);
  release(block, CALLER);
  void *moved = NEXT(realloc)(block, with_marker(size));
  if (!moved && marker) marked(block, marker - (uintptr_t)block, CALLER);
  return marked(moved, size, CALLER);
}

EXPORT void *aligned_alloc(size_t alignment, size_t size) {
  return marked(NEXT(memalign)(alignment, with_marker(size)), size, CALLER);
}

EXPORT void *memalign(size_t alignment, size_t size) {
  return marked(NEXT(memalign)(alignment, with_marker(size)), size, CALLER);
}

EXPORT int posix_memalign(void **block, size_t alignment, size_t size) {
  int error = NEXT(posix_memalign)(block, alignment, with_marker(size));
  if (!error) marked(*block, size, CALLER);
  return error;
}

EXPORT void free(void *block) {
  release(block, CALLER);
  NEXT(free)(block);
}

EXPORT int munmap(void *begin, size_t size) {
  bool is_valid = (uintptr_t)begin % PAGE_SIZE == 0 && size < 1ull << 47 &&
                  (uintptr_t)begin + size < 1ull << 47;
  if (checking && is_valid)
    end_object((uintptr_t)begin, size, ENDING_FREED, CALLER);
  return NEXT(munmap)(begin, size);
}
