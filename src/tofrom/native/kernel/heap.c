/* A kernel's heap. With checks it is in own storage, and otherwise the C library's. */
#include "kernel/heap.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "kernel/stand_ins.h"
#include "shadow/observers.h"
#include "shadow/own_storage.h"

enum { USUAL_ALIGNMENT = 16 };

void *allocate_in_kernel(size_t size, size_t alignment, const struct tofrom_variable *variable,
                         void *caller) {
  void *block = take_own_block(size, alignment, variable, caller);
  if (block) return block;
  block = alignment > USUAL_ALIGNMENT ? aligned_alloc(alignment, size) : malloc(size);
  if (block) tell_renewed((uintptr_t)block, size);
  return block;
}

FOLLOWS_PROGRAM_POINTER
static size_t size_in_kernel(void *block) {
  return is_own_storage((uintptr_t)block) ? size_of_own_block(block) : malloc_usable_size(block);
}

/* `free` tells the two heaps apart, since a library may free what a kernel allocated. A library may
   also hand its own storage out again unseen, so that loses its history here. */
FOLLOWS_PROGRAM_POINTER
void free_in_kernel(void *block) {
  if (block && access_observer) tell_renewed((uintptr_t)block, size_in_kernel(block));
  free(block);
}

static void *allocate(size_t size) { return allocate_in_kernel(size, 0, NULL, CALLER); }
static void *allocate_aligned(size_t alignment, size_t size) {
  return allocate_in_kernel(size, alignment, NULL, CALLER);
}
static void *allocate_object(size_t size, size_t alignment) {
  return allocate_in_kernel(size, alignment, NULL, CALLER);
}

void *cleared(void *block, size_t size, void *caller) {
  if (block) check_store((uintptr_t)memset(block, 0, size), size, caller);
  return block;
}

static void *allocate_zeros(size_t count, size_t each) {
  size_t size;
  if (__builtin_mul_overflow(count, each, &size)) return NULL;
  return cleared(allocate_in_kernel(size, 0, NULL, CALLER), size, CALLER);
}

FOLLOWS_PROGRAM_POINTER
static int allocate_into(void **block, size_t alignment, size_t size) {
  if (alignment < sizeof block || alignment & (alignment - 1)) return EINVAL;
  void *bytes = allocate_in_kernel(size, alignment, NULL, CALLER);
  if (bytes) *block = bytes;
  return bytes ? 0 : ENOMEM;
}

FOLLOWS_PROGRAM_POINTER
void copy_block(void *block, size_t size, void *old, void *caller) {
  size_t kept = block && old ? smaller(size, size_in_kernel(old)) : 0;
  if (kept) check_copy((uintptr_t)memcpy(block, old, kept), (uintptr_t)old, kept, caller);
}

static void *resize(void *old, size_t size) {
  void *block = size || !old ? allocate_in_kernel(size, 0, NULL, CALLER) : NULL;
  copy_block(block, size, old, CALLER);
  if (block || !size) free_in_kernel(old);
  return block;
}

STAND_IN(malloc, allocate);
STAND_IN(calloc, allocate_zeros);
STAND_IN(aligned_alloc, allocate_aligned);
STAND_IN(posix_memalign, allocate_into);
STAND_IN(realloc, resize);
STAND_IN(free, free_in_kernel);
STAND_IN(_Znwm, allocate);
STAND_IN(_Znam, allocate);
STAND_IN(_ZnwmSt11align_val_t, allocate_object);
STAND_IN(_ZnamSt11align_val_t, allocate_object);
STAND_IN(_ZdlPv, free_in_kernel);
STAND_IN(_ZdaPv, free_in_kernel);
STAND_IN(_ZdlPvm, free_in_kernel);
STAND_IN(_ZdaPvm, free_in_kernel);
