/* The C library's allocator, watched. The byte after each block is SPECIAL, so that a section
   which runs past the block can be seen, and a trailer after it says who allocated the block.
   C++ and Fortran allocate through these too. */
#include <dlfcn.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/crossing.h"
#include "base/guarded.h"
#include "base/stacks.h"
#include "shadow/lifetimes.h"
#include "shadow/own_storage.h"
#include "shadow/probes.h"
#include "shadow/shadow.h"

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
  uint64_t marker : 8, stack : 16, size : 40;
};

/* What to ask the allocator for. If it is `size` itself, the block gets no marks. */
static size_t with_marker(size_t size) {
  return marks_blocks() && size < ADDRESS_LIMIT ? size + sizeof(struct trailer) : size;
}

/* In glibc's allocator, the bytes before a block are its header's, and so are free to mark too. */
static bool has_header(void) {
  extern void *__libc_malloc(size_t);
  return next.malloc == __libc_malloc;
}

/* The byte's group holds nothing of another block, so no other thread changes its states. */
static inline void mark_byte(uintptr_t address) {
  flag_page(address, TRACKED);
  admit_state(address, SPECIAL);
  *shadow_of(address) |= SPECIAL << 2 * (address % GROUP);
}

static inline __attribute__((always_inline)) void *marked(void *block, size_t size, size_t room,
                                                          void *caller) {
  if (!block || room < size + sizeof(struct trailer)) return block;
  *(struct trailer *)(block + size) =
      (struct trailer){.stack = tofrom_remember_stack((uintptr_t)caller), .size = size};
  if (has_header()) mark_byte((uintptr_t)block - 1);
  mark_byte((uintptr_t)block + size);
  return block;
}

static bool is_special(uintptr_t address) { return tofrom_find_state(address, 1, SPECIAL); }

/* Stores the begin, the end and the allocating stack of the block that holds an address, and says
   whether one does. Its end must be at most `reach` bytes away. */
EXPORT int64_t tofrom_heap_block(uintptr_t address, size_t reach, int64_t found[HEAP_BLOCK_WORDS]) {
  if (address >= ADDRESS_LIMIT) return false;
  uintptr_t end = tofrom_find_state(address, smaller(reach, ADDRESS_LIMIT - address), SPECIAL);
  struct trailer trailer;
  if (!end || tofrom_copy(&trailer, (void *)end, sizeof trailer) || trailer.marker) return false;
  uintptr_t begin = end - trailer.size;
  if (trailer.size > end || begin > address || end == address || begin % 8) return false;
  found[0] = begin;
  found[1] = end;
  found[2] = trailer.stack;
  return !has_header() || is_special(begin - 1);
}

/* For a count from `width` to twice that. */
static inline void clear_both_ends(uint8_t *first, size_t count, size_t width) {
  memset(first, OWN, width);
  memset(first + count - width, OWN, width);
}

/* A call of memset would cost more than the two stores that a small block needs. */
static inline void clear_bytes(uint8_t *first, size_t count) {
  if (count > 32 || count < 4) memset(first, OWN, count);
  else if (count >= 16) clear_both_ends(first, count, 16);
  else if (count >= 8) clear_both_ends(first, count, 8);
  else clear_both_ends(first, count, 4);
}

/* Most blocks are small, and have had nothing to do with a device. */
static inline bool forget_quickly(uintptr_t begin, uintptr_t end) {
  if (begin / PAGE_SIZE != (end - 1) / PAGE_SIZE || (begin | end) % GROUP ||
      *flags_of(begin) & WATCHED || probes_of(this_device)->used)
    return false;
  if (!(*flags_of(begin) & TRACKED)) return true;
  /* The last word may hold the marks of later blocks too, which only costs time. */
  const uint8_t *at = mapped_of(begin);
  do {
    if (word_at(at)) return false;
  } while ((at += sizeof(uint64_t)) <= mapped_of(end - 1));
  clear_bytes(shadow_of(begin), (end - begin) / GROUP);
  return true;
}

static __attribute__((noinline)) void release_slowly(uintptr_t begin, size_t header, void *caller) {
  if (is_device_memory(begin) && can_cross()) PYTHON(device_memory_freed, WORD(caller), begin);
  tofrom_forget(begin - header, header);
  end_object(begin, malloc_usable_size((void *)begin), ENDING_FREED, caller);
}

static inline __attribute__((always_inline)) void release(void *block, void *caller) {
  if (!block || !checking) return;
  uintptr_t begin = (uintptr_t)block, header = has_header() ? GROUP : 0;
  if (is_device_memory(begin) || !forget_quickly(begin - header, begin + malloc_usable_size(block)))
    release_slowly(begin, header, caller);
}

FOLLOWS_PROGRAM_POINTER
EXPORT void *malloc(size_t size) {
  size_t room = with_marker(size);
  return marked(NEXT(malloc)(room), size, room, CALLER);
}

FOLLOWS_PROGRAM_POINTER
EXPORT void *calloc(size_t count, size_t each) {
  size_t size;
  if (__builtin_mul_overflow(count, each, &size)) return NEXT(calloc)(count, each);
  size_t room = with_marker(size);
  return marked(NEXT(calloc)(1, room), size, room, CALLER);
}

/* Python must hear of a block's end while its bytes can still be read, and only if it does end.
   So a block that Python knows moves by hand. Any other loses just its markers. */
FOLLOWS_PROGRAM_POINTER
EXPORT void *realloc(void *block, size_t size) {
  if (is_own_storage((uintptr_t)block)) { /* a library resizes what a kernel allocated */
    void *moved = malloc(size);
    if (moved) memcpy(moved, block, smaller(size, size_of_own_block(block)));
    if (moved && !give_back_own_block(block)) abort();
    return moved;
  }
  size_t room = size ? with_marker(size) : 0;
  if (!block || !size || !checking || is_device_memory((uintptr_t)block)) {
    release(block, CALLER);
    return marked(NEXT(realloc)(block, room), size, room, CALLER);
  }
  size_t old_room = malloc_usable_size(block);
  if (any_mapped((uintptr_t)block, (uintptr_t)block + old_room)) {
    void *moved = marked(NEXT(malloc)(room), size, room, CALLER);
    if (!moved) return NULL;
    memcpy(moved, block, old_room < size ? old_room : size);
    release(block, CALLER);
    NEXT(free)(block);
    return moved;
  }
  uintptr_t marker = tofrom_find_state((uintptr_t)block, old_room, SPECIAL);
  release(block, CALLER);
  void *moved = NEXT(realloc)(block, room);
  if (!moved && marker) marked(block, marker - (uintptr_t)block, old_room, CALLER);
  return marked(moved, size, room, CALLER);
}

FOLLOWS_PROGRAM_POINTER
EXPORT void *aligned_alloc(size_t alignment, size_t size) {
  size_t room = with_marker(size);
  return marked(NEXT(memalign)(alignment, room), size, room, CALLER);
}

FOLLOWS_PROGRAM_POINTER
EXPORT void *memalign(size_t alignment, size_t size) {
  size_t room = with_marker(size);
  return marked(NEXT(memalign)(alignment, room), size, room, CALLER);
}

FOLLOWS_PROGRAM_POINTER
EXPORT int posix_memalign(void **block, size_t alignment, size_t size) {
  size_t room = with_marker(size);
  int error = NEXT(posix_memalign)(block, alignment, room);
  if (!error) marked(*block, size, room, CALLER);
  return error;
}

FOLLOWS_PROGRAM_POINTER
EXPORT void free(void *block) {
  if (is_own_storage((uintptr_t)block)) {
    if (!give_back_own_block(block)) abort();
    return;
  }
  release(block, CALLER);
  NEXT(free)(block);
}

EXPORT int munmap(void *begin, size_t size) {
  bool is_valid = (uintptr_t)begin % PAGE_SIZE == 0 && size < ADDRESS_LIMIT &&
                  (uintptr_t)begin + size < ADDRESS_LIMIT;
  if (checking && is_valid)
    end_object((uintptr_t)begin, size, ENDING_FREED, CALLER);
  return NEXT(munmap)(begin, size);
}
