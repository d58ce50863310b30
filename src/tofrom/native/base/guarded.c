#include "base/guarded.h"

#include <dlfcn.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <string.h>

static THREAD_LOCAL sigjmp_buf *volatile guard;
static THREAD_LOCAL volatile uintptr_t guarded_fault;

uintptr_t guarded(void (*operation)(void *), void *context) {
  sigjmp_buf here;
  guarded_fault = 0;
  if (!sigsetjmp(here, 0)) {
    guard = &here;
    atomic_signal_fence(memory_order_seq_cst);
    operation(context);
    atomic_signal_fence(memory_order_seq_cst);
  }
  guard = NULL;
  return guarded_fault;
}

void abandon_guarded(uintptr_t fault_address) {
  if (!guard) return;
  guarded_fault = fault_address + 1;
  siglongjmp(*guard, 1);
}

struct copy {
  void *to;
  const void *from;
  size_t size;
};

static void move(void *context) {
  const struct copy *copy = context;
  memmove(copy->to, copy->from, copy->size);
}

uintptr_t tofrom_copy(void *to, const void *from, size_t size) {
  return guarded(move, &(struct copy){to, from, size});
}

/* The C library's own, which is behind any sanitizer's in load order. */
static void *(*plain_memmove)(void *, const void *, size_t);
__attribute__((constructor)) static void find_memmove(void) { plain_memmove = dlsym(RTLD_NEXT, "memmove"); }

static void move_unseen(void *context) {
  const struct copy *copy = context;
  plain_memmove(copy->to, copy->from, copy->size);
}

/* Like tofrom_copy, for bytes that the program never asked us to read. */
EXPORT uintptr_t tofrom_peek(void *to, const void *from, size_t size) {
  return guarded(move_unseen, &(struct copy){to, from, size});
}

/* Whether a word among the bytes lies between two addresses. Packed structs may have it anywhere. */
EXPORT int64_t tofrom_holds_address(const char *bytes, size_t size, uintptr_t low, uintptr_t high) {
  bool found = false;
  for (size_t at = 0; at + sizeof low <= size; at++) {
    uintptr_t word;
    memcpy(&word, bytes + at, sizeof word);
    found |= word - low < high - low;
  }
  return found;
}
