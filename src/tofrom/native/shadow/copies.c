/* Copies: they are no reads, but pass on the states of BAD bytes. */
#include <string.h>

#include "shadow/accesses.h"
#include "shadow/own_storage.h"
#include "shadow/probes.h"

enum { ORIGINS = 1024 };

/* Where recently copied BAD bytes came from, so that a finding can name the mapped variable. */
static struct origin {
  uintptr_t to, from;
  size_t size;
} origins[ORIGINS];
static unsigned origin_count;

/* Follows a chain of copies back to its first. */
uintptr_t origin_of(uintptr_t address) {
  uintptr_t found = 0;
  for (unsigned count = origin_count, age = 1; age <= ORIGINS && age <= count; age++) {
    const struct origin *origin = &origins[(count - age) % ORIGINS];
    if (address - origin->to < origin->size) found = address = origin->from + (address - origin->to);
  }
  return found;
}

static void note_origin(uintptr_t to, uintptr_t from, size_t size) {
  origins[origin_count++ % ORIGINS] = (struct origin){to, from, size};
}

static void carry_bad_bytes(uintptr_t to, uintptr_t from, size_t size) {
  flag_pages(to, to + size, TRACKED);
  FOR_EACH_BLOCK(block, lanes, from, from + size) {
    if (!(lanes &= lanes_with(*block_of(block), BAD))) continue;
    lanes &= ~rewritten_lanes(block, lanes, 0);
    uintptr_t target = block + (to - from);
    lanes &= lanes_with(states_from(target), OWN);
    set_lanes_from(target, lanes, BAD);
    unsigned shift = 2 * (target % BLOCK);
    take_digests(target & -BLOCK, lanes << shift, 0);
    if (shift) take_digests((target & -BLOCK) + BLOCK, lanes >> (64 - shift), 0);
  }
  note_origin(to, from, size);
}

/* Stale bytes that equal their twins are harmless, but only Python knows the twins. */
static void examine(uintptr_t begin, uintptr_t end, void *caller) {
  for (uintptr_t bad; begin < end && (bad = tofrom_find_state(begin, end - begin, BAD));) {
    if (!(*flags_of(bad) & EXAMINED)) ask(TRAP_STALE_COPY, bad, end - bad, caller);
    flag_pages(bad, bad + 1, EXAMINED);
    begin = (bad | (PAGE_SIZE - 1)) + 1;
  }
}

/* Python has compared more than it was asked to. Other mappings may share the pages at the ends. */
EXPORT void tofrom_mark_examined(uintptr_t begin, size_t size) {
  flag_pages((begin + PAGE_SIZE - 1) & -PAGE_SIZE, (begin + size) & -PAGE_SIZE, EXAMINED);
}

static inline bool has_flag(uintptr_t begin, size_t size, enum page_flag flag) {
  return *flags_of(begin) & *flags_of(begin + size - 1) & flag;
}

/* The states or digests of the first `count` groups, from 1 to 8. Others may be another thread's. */
static inline void put_groups(uint8_t *place, uint64_t bytes, size_t count) {
  if (count >= 4) {
    memcpy(place, &(uint32_t){bytes}, 4);
    memcpy(place + count - 4, &(uint32_t){bytes >> 8 * (count - 4)}, 4);
  } else {
    place[0] = bytes;
    place[count / 2] = bytes >> 8 * (count / 2);
    place[count - 1] = bytes >> 8 * (count - 1);
  }
}

static __attribute__((noinline)) void copy_slowly(uintptr_t to, uintptr_t from, size_t size,
                                                  void *caller) {
  observe(from, size, 0, caller);
  touch_probes(from, size, PROBE_READ);
  uintptr_t stray = special_means_stray(from) ? tofrom_find_state(from, size, SPECIAL) : 0;
  if (stray) ask(TRAP_SPECIAL_READ, stray, from + size - stray, caller);
  bool carries = !works_for_library && tofrom_find_state(from, size, BAD);
  if (carries) examine(from, from + size, caller);
  check_store(to, size, caller);
  if (carries) carry_bad_bytes(to, from, size);
}

/* A small aligned struct, all its groups at once. `bad` has the lanes of its BAD bytes. */
static __attribute__((noinline)) void copy_groups(uintptr_t to, uintptr_t from, size_t size,
                                                  void *caller, uint64_t bad) {
  if (!is_on_one_page(to, size) || !is_on_one_page(from, BLOCK))
    return copy_slowly(to, from, size, caller);
  uint64_t digests = hash_block(from, mask_of(bad));
  bool is_rewritten = (digests ^ word_at(digest_of(from))) & whole_groups(bad);
  if (is_rewritten) return copy_slowly(to, from, size, caller);
  uint64_t bits = 3 * first_lanes(size);
  if (word_at(shadow_of(to)) & bits) {
    change_to_own(to, size, 0, caller);
    /* States remain in padding, and on an attached pointer. */
    if (word_at(shadow_of(to)) & bits) return carry_bad_bytes(to, from, size);
  }
  flag_page(to, TRACKED | DIGESTED);
  admit_state(to, BAD);
  put_groups(shadow_of(to), bad * BAD, size / GROUP);
  put_groups(digest_of(to), digests, size / GROUP);
  note_origin(to, from, size);
}

/* The hook is too long for the processor to reach the next copies by itself. GCC drops a call
   of a function that only prefetches, unless it is inlined first. */
static inline __attribute__((always_inline)) void fetch_ahead(uintptr_t from) {
  enum { COPIES_AHEAD = 32 };
  uintptr_t later = from + COPIES_AHEAD * (from - origins[(origin_count - 1) % ORIGINS].from);
  __builtin_prefetch((void *)later);
  __builtin_prefetch((void *)(later + BLOCK - 1));
  __builtin_prefetch(shadow_of(later));
  __builtin_prefetch(digest_of(later));
}

static inline __attribute__((always_inline)) void copy(uintptr_t to, uintptr_t from, size_t size,
                                                       void *caller) {
  if (!checking || !size || to == from) return;
  if (sees_every_access() || size > BLOCK || (to | from | size) % GROUP ||
      to - from + size < 2 * size || probes_of(this_device)->used)
    return copy_slowly(to, from, size, caller);
  uint64_t states = word_at(shadow_of(from)), lanes = first_lanes(size);
  uint64_t bad = lanes & states >> 1;
  if (!bad) return change_to_own(to, size, 0, caller);
  if (bad & states || !has_flag(from, size, EXAMINED)) return copy_slowly(to, from, size, caller);
  fetch_ahead(from);
  if ((word_at(shadow_of(to)) & 3 * lanes) != bad * BAD || !has_flag(to, size, DIGESTED))
    return copy_groups(to, from, size, caller, bad);
  /* No state changes. If code without checks has rewritten the source, the digests still show it. */
  put_groups(digest_of(to), word_at(digest_of(from)), size / GROUP);
  note_origin(to, from, size);
}

/* Inlined below, it would make the sized versions pay for its saved registers. */
__attribute__((noinline)) void check_copy(uintptr_t to, uintptr_t from, size_t size, void *caller) {
  copy(to, from, size, caller);
}

/* With a constant size, each version is about half as long. */
#define COPY_OF(size)                                                                              \
  static void copy_##size(uintptr_t to, uintptr_t from, void *caller) { copy(to, from, size, caller); }
#define FOR_EACH_SIZE(each) each(4) each(8) each(12) each(16) each(20) each(24) each(28) each(32)
#define CHOICE(size) [size] = copy_##size,
FOR_EACH_SIZE(COPY_OF)

EXPORT void __tofrom_copy(const void *to, const void *from, size_t size) {
  static void (*const sized[BLOCK + 1])(uintptr_t, uintptr_t, void *) = {FOR_EACH_SIZE(CHOICE)};
  if (size <= BLOCK && sized[size]) sized[size]((uintptr_t)to, (uintptr_t)from, CALLER);
  else check_copy((uintptr_t)to, (uintptr_t)from, size, CALLER);
}
