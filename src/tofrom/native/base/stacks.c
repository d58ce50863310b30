/* Unwinding takes microseconds, so each stack is unwound once. We keep where its return addresses
   lay, and a later call from the same place only has to check that they still lie there. */
#include "base/stacks.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unwind.h>

enum { BUCKET_BITS = 14, MOST_STACKS = 1 << 16, MOST_PER_BUCKET = 24 };

struct known_stack {
  uintptr_t top; /* the stack pointer when it was unwound */
  uint32_t next, count;
  struct {
    const uintptr_t *slot;
    uintptr_t address;
  } frames[REMEMBERED_FRAMES];
};

static struct known_stack *_Atomic stacks; /* the first is not used */
static _Atomic uint32_t stack_count, buckets[1 << BUCKET_BITS];
static uintptr_t unwinder_begin, unwinder_size;

/* The unwinder allocates while it holds its own lock, so its own calls cannot be unwound. */
__attribute__((constructor)) static void find_unwinder(void) {
  Dl_info file;
  if (!dladdr(_Unwind_Backtrace, &file)) return;
  const ElfW(Ehdr) *header = file.dli_fbase;
  const ElfW(Phdr) *segments = file.dli_fbase + header->e_phoff;
  unwinder_begin = (uintptr_t)file.dli_fbase;
  for (int i = 0; i < header->e_phnum; i++)
    if (segments[i].p_type == PT_LOAD) unwinder_size = segments[i].p_vaddr + segments[i].p_memsz;
}

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *argument) {
  struct known_stack *stack = argument;
  uintptr_t address = _Unwind_GetIP(context);
  if (!stack->count && address != stack->frames[0].address) return _URC_NO_REASON;
  /* Here the "CFA" is the frame's own stack pointer, just above the address that returns to it. */
  const uintptr_t *slot = (const uintptr_t *)_Unwind_GetCFA(context) - 1;
  if (!address || (uintptr_t)slot < stack->top || *slot != address) return _URC_END_OF_STACK;
  stack->frames[stack->count].slot = slot;
  stack->frames[stack->count].address = address;
  return ++stack->count < REMEMBERED_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static bool has_room(void) {
  if (!stacks) {
    size_t size = MOST_STACKS * sizeof(struct known_stack);
    struct known_stack *none = NULL, *made = mmap(NULL, size, PROT_READ | PROT_WRITE,
                                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (made != MAP_FAILED) atomic_compare_exchange_strong(&stacks, &none, made);
  }
  return stacks && stack_count < MOST_STACKS - 1;
}

static __attribute__((noinline)) uint32_t learn(_Atomic uint32_t *bucket, uintptr_t first,
                                                uintptr_t top) {
  if (first - unwinder_begin < unwinder_size || !has_room()) return 0;
  uint32_t number = ++stack_count;
  if (number >= MOST_STACKS) return 0;
  struct known_stack *stack = &stacks[number];
  stack->top = top;
  stack->frames[0].address = first;
  _Unwind_Backtrace(add_frame, stack);
  stack->next = *bucket;
  while (!atomic_compare_exchange_weak(bucket, &stack->next, number)) continue;
  return number;
}

static bool is_current(const struct known_stack *stack) {
  for (uint32_t i = 0; i < stack->count; i++)
    if (*stack->frames[i].slot != stack->frames[i].address) return false;
  return true;
}

uint32_t tofrom_remember_stack(uintptr_t first) {
  uintptr_t top = (uintptr_t)__builtin_frame_address(0);
  _Atomic uint32_t *bucket = &buckets[slot_for(first ^ top << 13, BUCKET_BITS)];
  int length = 0;
  for (uint32_t number = *bucket; number; number = stacks[number].next, length++) {
    const struct known_stack *stack = &stacks[number];
    if (stack->top == top && stack->frames[0].address == first && is_current(stack)) return number;
  }
  return length < MOST_PER_BUCKET ? learn(bucket, first, top) : 0;
}

int64_t tofrom_remembered_frames(uint32_t number, uintptr_t *frames) {
  if (!number || number > stack_count || number >= MOST_STACKS) return 0;
  uint32_t count = stacks[number].count ?: 1;
  for (uint32_t i = 0; i < count; i++) frames[i] = stacks[number].frames[i].address;
  return count;
}

struct live_frame {
  uintptr_t address;
  uint64_t known; /* a bit for each register */
  uintptr_t registers[REGISTER_COUNT];
};
CHECK_WORDS(live_frame, LIVE_FRAME_WORDS);

struct live_frames {
  struct live_frame *next, *end;
};

static _Unwind_Reason_Code add_live_frame(struct _Unwind_Context *context, void *argument) {
  struct live_frames *frames = argument;
  struct live_frame *frame = frames->next++;
  int was_interrupted;
  frame->address = _Unwind_GetIPInfo(context, &was_interrupted);
  frame->address += was_interrupted; /* as if it were a return address */
  frame->known = was_interrupted ? (1 << REGISTER_COUNT) - 1 : KEPT_ACROSS_CALLS;
  for (int i = 0; i < REGISTER_COUNT; i++)
    if (frame->known >> i & 1)
      frame->registers[i] = i == STACK_REGISTER ? _Unwind_GetCFA(context) : _Unwind_GetGR(context, i);
  return frames->next < frames->end ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* All of this thread's frames, innermost first. */
EXPORT int64_t tofrom_live_frames(struct live_frame *first, int64_t capacity) {
  struct live_frames frames = {first, first + capacity};
  _Unwind_Backtrace(add_live_frame, &frames);
  return frames.next - first;
}
