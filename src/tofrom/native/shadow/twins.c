/* Operations on a range of bytes together with its twin on the other side. Python decides when;
   shadow.py says what each is for. A window is what to add to reach a side's bytes. */
#include <string.h>
#include <sys/mman.h>

#include "base/guarded.h"
#include "shadow/digests.h"

static void forget_examination(uintptr_t page) {
  if (*flags_of(page) & EXAMINED) __atomic_fetch_and(flags_of(page), ~EXAMINED, __ATOMIC_RELAXED);
}

static void spoil(uintptr_t block, uint64_t lanes, intptr_t window) {
  set_lanes(block, lanes, BAD);
  take_digests(block, lanes, window);
  forget_examination(block);
}

struct pair {
  uintptr_t begin, end;
  intptr_t window, to_twin, twin_window;
  int64_t mode;
  int64_t result;
};

/* The host may have given its memory back in a way that we did not see, so faults are caught. */
static int64_t on_pair(void (*operation)(void *), uintptr_t begin, intptr_t window, uintptr_t twin,
                       intptr_t twin_window, size_t size, int64_t mode) {
  struct pair pair = {begin, begin + size, window, twin - begin, twin_window, mode, 0};
  if (guarded(operation, &pair)) tofrom_replace_state(begin, size, BAD, OWN);
  return pair.result;
}

static bool overrules(const struct pair *pair) {
  return pair->mode == CONTEST_OVERRULE || pair->mode == CONTEST_BEFORE_COPY;
}

static VECTORISED bool outdate_mixed_page(uintptr_t page, uintptr_t twin, intptr_t window,
                                          bool is_brief) {
  enum { BLOCKS = PAGE_SIZE / BLOCK };
  uint64_t *states = block_of(page), changed[BLOCKS], any = 0;
  const uint64_t *twins = block_of(twin);
  for (size_t i = 0; i < BLOCKS; i++)
    any |= changed[i] = lanes_with(twins[i], OWN) & ~lanes_with(states[i], BAD);
  if (!any) return false;
  admit_state(page, BAD);
  /* A device is overruled only between kernels. Host threads may be writing the other bytes. */
  if (is_device_memory(page) || is_alone_with(page))
    for (size_t i = 0; i < BLOCKS; i++) states[i] = (states[i] & ~changed[i]) | changed[i] * BAD;
  else
    for (size_t i = 0; i < BLOCKS; i++) set_lanes(page + i * BLOCK, changed[i], BAD);
  if (!is_brief) take_page_digests(page, changed, window);
  return true;
}

static bool outdate_page(struct pair *pair, uintptr_t page) {
  uintptr_t twin = page + pair->to_twin;
  bool is_brief = pair->mode == CONTEST_BEFORE_COPY;
  if (page_is_all(page, pair->end, SYNCED) && page_is_all(twin, pair->end + pair->to_twin, OWN)) {
    if (!is_brief) take_all_digests(page, page + PAGE_SIZE, pair->window);
    set_page(page, BAD);
    /* Narrow writes leave a summary as it was, and this one is now known to be too wide. */
    if (twin % PAGE_SIZE == 0 && overrules(pair)) *summary_of(twin) = summary_bit(OWN);
  } else if (!overrules(pair) || page + PAGE_SIZE > pair->end || twin % BLOCK) {
    return false;
  } else if (!outdate_mixed_page(page, twin, pair->window, is_brief)) {
    return true;
  }
  forget_examination(page);
  pair->result = true;
  return true;
}

static void outdate(void *context) {
  struct pair *pair = context;
  const uintptr_t begin = pair->begin, end = pair->end;
  FOR_EACH_BLOCK(block, lanes, begin, end) {
    if (starts_page(block, lanes) && outdate_page(pair, block)) {
      SKIP_PAGE(block);
      continue;
    }
    uint64_t states = *block_of(block);
    lanes &= lanes_with(states_from(block + pair->to_twin), OWN) & ~lanes_with(states, BAD);
    if (!lanes) continue;
    uint64_t contested = overrules(pair) ? 0 : lanes & lanes_with(states, OWN);
    if (contested && pair->mode == CONTEST_DRAW) {
      set_lanes(block, contested, SYNCED);
      set_lanes_from(block + pair->to_twin, contested, SYNCED);
    }
    if (lanes == contested) continue;
    spoil(block, lanes & ~contested, pair->window);
    pair->result = true;
  }
}

/* Bytes go BAD where their twins are OWN. Says whether any did. */
EXPORT int64_t tofrom_outdate(uintptr_t begin, intptr_t window, uintptr_t twin, size_t size,
                              int contest) {
  if (contest != CONTEST_BEFORE_COPY) prepare_digests(begin, size);
  return on_pair(outdate, begin, window, twin, 0, size, contest);
}

static inline bool holds_device_address(const uint8_t *block) {
  const uintptr_t *words = (const uintptr_t *)block;
  return is_device_memory(words[0]) | is_device_memory(words[1]) | is_device_memory(words[2]) |
         is_device_memory(words[3]);
}

/* Only the bytes in `lanes` are known to be readable, and the twins may start anywhere. */
static inline uint64_t equal_lanes(const struct pair *pair, uintptr_t block, uint64_t lanes) {
  if (!lanes) return 0;
  const uint8_t *bytes = (const uint8_t *)(block + pair->window);
  const uint8_t *twins = (const uint8_t *)(block + pair->to_twin + pair->twin_window);
  bool is_readable = is_on_one_page((uintptr_t)twins, BLOCK);
  uint8_t copy[BLOCK];
  if (!is_readable) {
    unsigned first = __builtin_ctzll(lanes) / 2, last = (63 - __builtin_clzll(lanes)) / 2;
    memcpy((uint8_t *)memset(copy, 0, BLOCK) + first, twins + first, last - first + 1);
  }
  uint64_t equal = lanes_in_equal_groups(lanes, bytes, is_readable ? twins : copy);
  if (!(pair->mode & SETTLE_DEVICE_ADDRESSES) ||
      (is_readable && (uintptr_t)twins % 8 == 0 && !holds_device_address(twins)))
    return equal;
  for (uint64_t rest = lanes & ~equal; rest;) {
    unsigned at = __builtin_ctzll(rest) / 2 & -GROUP;
    uint64_t group = rest & 0xffull << 2 * at;
    if (is_device_memory(*(const uintptr_t *)((uintptr_t)(twins + at) & -8))) equal |= group;
    rest &= ~group;
  }
  return equal;
}

static void settle(void *context) {
  struct pair *pair = context;
  const uintptr_t begin = pair->begin, end = pair->end;
  FOR_EACH_BLOCK(block, lanes, begin, end) {
    if (!(lanes &= lanes_with(*block_of(block), BAD))) continue;
    uint64_t twins = states_from(block + pair->to_twin);
    uint64_t settled = pair->mode & SETTLE_ALL ? lanes : 0;
    if (pair->mode & SETTLE_WRITTEN) settled |= lanes & ~poisoned_lanes(block, lanes, pair->window);
    if (pair->mode & SETTLE_EQUAL)
      settled |= equal_lanes(pair, block, lanes & ~lanes_with(twins, BAD));
    pair->result |= settled != lanes;
    if (!settled) continue;
    set_lanes(block, settled, SYNCED);
    if (!(pair->mode & SETTLE_WITHOUT_TWINS))
      set_lanes_from(block + pair->to_twin, settled & lanes_with(twins, OWN), SYNCED);
    take_digests(block, settled, pair->window);
  }
}

/* BAD bytes become SYNCED, and their twins with them: those that the SETTLE bits in `which`
   choose. Says whether any are still BAD. */
EXPORT int64_t tofrom_settle(uintptr_t begin, intptr_t window, uintptr_t twin, intptr_t twin_window,
                             size_t size, int which) {
  return on_pair(settle, begin, window, twin, twin_window, size, which);
}

static void find_rewritten(void *context) {
  struct pair *pair = context;
  const uintptr_t begin = pair->begin, end = pair->end;
  FOR_EACH_BLOCK(block, lanes, begin, end)
    if ((lanes &= lanes_with(*block_of(block), BAD)) &&
        rewritten_lanes(block, lanes, pair->window)) {
      pair->result = true;
      return;
    }
}

EXPORT int64_t tofrom_is_rewritten(uintptr_t begin, intptr_t window, size_t size) {
  uintptr_t first = tofrom_find_state(begin, size, BAD); /* which skips whole pages */
  return first && on_pair(find_rewritten, first, window, 0, 0, begin + size - first, 0);
}

/* Both pages are being copied whole, so no other thread may be changing their states. */
static bool pass_page_on(uintptr_t page, uintptr_t end, intptr_t to_twin, bool linked) {
  uintptr_t twin = page + to_twin;
  if (page + PAGE_SIZE > end || any_near(page, page + PAGE_SIZE, SPECIAL)) return false;
  if (!linked) {
    if (any_near(twin, twin + PAGE_SIZE, BAD)) return false;
    tofrom_set_state(page, PAGE_SIZE, OWN);
    return true;
  }
  if (twin % BLOCK) return false;
  if (!page_is_all(twin, end + to_twin, OWN) &&
      (any_near(twin, twin + PAGE_SIZE, BAD) || any_near(twin, twin + PAGE_SIZE, SPECIAL)))
    return false;
  set_page(page, SYNCED);
  set_page(twin, SYNCED);
  return true;
}

/* After a copy from the twin: its BAD bytes pass their state on. If the two are `linked` by a
   mapping the rest become SYNCED; if not, the copy was a write like any other. Says whether any
   were BAD. */
EXPORT int64_t tofrom_pass_on(uintptr_t begin, intptr_t window, uintptr_t twin, size_t size,
                              bool linked) {
  bool carried = false;
  const uintptr_t end = begin + size;
  if (linked) prepare_states(begin, size), prepare_states(twin, size);
  flag_pages(begin, end, TRACKED);
  if (linked) flag_pages(twin, twin + size, TRACKED);
  else mark_dirty(begin, end, NULL);
  FOR_EACH_BLOCK(block, lanes, begin, end) {
    if (starts_page(block, lanes) && pass_page_on(block, end, twin - begin, linked)) {
      SKIP_PAGE(block);
      continue;
    }
    uint64_t old = *block_of(block), twins = states_from(block + (twin - begin));
    if (linked && old == twins && old == ALL_LANES * SYNCED) continue;
    uint64_t bad = lanes & lanes_with(twins, BAD);
    uint64_t good = lanes & ~bad & ~lanes_with(old, SPECIAL);
    set_lanes(block, good, linked ? SYNCED : OWN);
    if (linked) set_lanes_from(block + (twin - begin), lanes & lanes_with(twins, OWN), SYNCED);
    if (bad) spoil(block, bad, window);
    carried |= bad != 0;
    if (lanes != ALL_LANES) take_digests(block, good & lanes_with(old, BAD), window);
  }
  return carried;
}

static void classify_fill(void *context) {
  struct pair *pair = context;
  const uintptr_t begin = pair->begin, end = pair->end;
  int pattern[8] = {-1, -1, -1, -1, -1, -1, -1, -1}, first = -1;
  bool is_one_byte = true;
  size_t count = 0;
  FOR_EACH_BLOCK(block, lanes, begin, end)
    for (lanes &= lanes_with(*block_of(block), OWN); lanes; lanes &= lanes - 1, count++) {
      uintptr_t address = block + __builtin_ctzll(lanes) / 2;
      uint8_t byte = *(const uint8_t *)address;
      if (pattern[address % 8] >= 0 && pattern[address % 8] != byte) return;
      pattern[address % 8] = byte;
      if (first < 0) first = byte;
      is_one_byte &= byte == first;
    }
  if (count && (is_one_byte || count >= 16))
    pair->result = is_one_byte && first == 0 ? FILL_ZEROS : FILL_PATTERN;
}

/* Whether the OWN bytes of a host range repeat one byte or word: one of the FILL values. */
EXPORT int64_t tofrom_fill_of(uintptr_t begin, size_t size) {
  return on_pair(classify_fill, begin, 0, 0, 0, size, 0);
}

/* Fill new storage so that a read of it can be told from a stale one. */
EXPORT void tofrom_poison(uintptr_t begin, intptr_t window, size_t size) {
  enum { WORTH_STREAMING = 32 << 10, LONG_POISONING = 1 << 20 };
  if (size >= LONG_POISONING) madvise((void *)((begin + window) & -PAGE_SIZE), size, POPULATE_WRITE);
  if (size >= WORTH_STREAMING) fill_past_caches((char *)(begin + window), POISON, size);
  else memset((void *)(begin + window), POISON, size);
  prepare_states(begin, size);
  flag_pages(begin, begin + size, TRACKED);
  FOR_EACH_BLOCK(block, lanes, begin, begin + size) {
    if (starts_page(block, lanes) && block + PAGE_SIZE <= begin + size) {
      set_page(block, BAD);
      take_poison_digests(block);
      forget_examination(block);
      SKIP_PAGE(block);
    } else {
      spoil(block, lanes, window);
    }
  }
}

EXPORT void tofrom_written(uintptr_t begin, size_t size) {
  tofrom_set_state(begin, size, OWN);
  mark_dirty(begin, begin + size, NULL);
}
