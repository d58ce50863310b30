/* The maps themselves: reserving them, and reading and writing ranges of one side's states. */
#include "shadow/shadow.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>

#include "shadow/probes.h"

bool checking;

void reserve_shadow(void) {
  static bool reserved;
  if (reserved) return;
  reserved = true;
  int sharing = this_device < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
  void *shadow = mmap((void *)SHADOW_BASE, SHADOW_SIZE, PROT_READ | PROT_WRITE,
                      sharing | MAP_NORESERVE | MAP_FIXED_NOREPLACE, memory_file,
                      this_device < 0 ? 0 : SHADOW_BASE);
  void *flag = mmap((void *)(EVERY_ACCESS_FLAG & -PAGE_SIZE), PAGE_SIZE, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
  if (shadow != (void *)SHADOW_BASE || flag == MAP_FAILED)
    fail("a program built with checks needs 32 TiB of address space, though little memory (%s); "
         "lift `ulimit -v`, or build with --no-check",
         strerror(errno));
  madvise(shadow, SHADOW_SIZE, MADV_DONTDUMP);
  madvise(shadow, SHADOW_SIZE, MADV_NOHUGEPAGE);
  /* Hooks read these all the time, which is slow while they share the kernel's page of zeros. */
  *(volatile bool *)EVERY_ACCESS_FLAG = false;
  __atomic_fetch_or(&probes_of(this_device)->used, 0, __ATOMIC_RELAXED);
  if (this_device >= 0) checking = true;
}

EXPORT void tofrom_set_checking(bool on) { checking = on; }

/* Pages that one store instruction made dirty, and the first address that it wrote. */
struct run {
  uintptr_t begin, end, first;
  void *caller;
};
CHECK_WORDS(run, DIRTY_RUN_WORDS);

/* Each process has a list, and the host empties them all. */
struct dirty_list {
  bool locked;
  size_t count;
  struct run runs[];
};

static struct dirty_list *dirty_list_of(int device) {
  return (struct dirty_list *)(DIRTY_BASE + (device + 1) * DIRTY_LIST_SIZE);
}

static bool share(const uint8_t *first, const uint8_t *last, int file) {
  uintptr_t begin = (uintptr_t)first & -PAGE_SIZE;
  size_t size = (uintptr_t)last + sizeof(uint64_t) - begin;
  return mmap((void *)begin, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED | MAP_NORESERVE,
              file, begin) != MAP_FAILED &&
         !madvise((void *)begin, size, MADV_DONTDUMP);
}

/* No device address is also a host address, so the host can see a device's states in the very
   place where it would keep its own for those addresses. */
EXPORT int64_t tofrom_share_states(int file, int device, uintptr_t begin, size_t size) {
  uintptr_t end = begin + size;
  const uint8_t *list = (const uint8_t *)dirty_list_of(device);
  return share(shadow_of(begin), shadow_of(end), file) &&
         share(digest_of(begin), digest_of(end), file) &&
         share(watched_of(begin), watched_of(end), file) &&
         share(flags_of(begin), flags_of(end), file) &&
         share(summary_of(begin), summary_of(end), file) &&
         share(list, list + DIRTY_LIST_SIZE - PAGE_SIZE, file);
}

/* Gives up in the end: a device may have died while it held the lock. */
static void lock_list(struct dirty_list *list) {
  for (int i = 0; i < 1000000 && __atomic_test_and_set(&list->locked, __ATOMIC_ACQUIRE); i++)
    sched_yield();
}

static void unlock_list(struct dirty_list *list) {
  __atomic_clear(&list->locked, __ATOMIC_RELEASE);
}

/* Several threads may each be extending a run of their own. */
static struct run *run_ending_at(struct dirty_list *list, uintptr_t page, void *caller) {
  for (size_t age = 1; age <= list->count && age <= 16; age++) {
    struct run *run = &list->runs[list->count - age];
    if (run->end == page && run->caller == caller) return run;
  }
  return NULL;
}

void mark_dirty(uintptr_t begin, uintptr_t end, void *caller) {
  struct dirty_list *list = dirty_list_of(this_device);
  for (uintptr_t page = begin & -PAGE_SIZE; page < end; page += PAGE_SIZE) {
    if (*flags_of(page) & DIRTY) continue;
    lock_list(list);
    if (!(__atomic_fetch_or(flags_of(page), DIRTY, __ATOMIC_RELAXED) & DIRTY)) {
      struct run *run = run_ending_at(list, page, caller);
      if (!run) *(run = &list->runs[list->count++]) = (struct run){page, page, begin, caller};
      run->end += PAGE_SIZE;
    }
    unlock_list(list);
  }
}

/* Takes one run of dirty pages into `run`, and says whether there was one. */
EXPORT int64_t tofrom_take_dirty(int device, struct run *run) {
  struct dirty_list *list = dirty_list_of(device);
  if (!list->count) return false;
  lock_list(list);
  *run = list->runs[--list->count];
  for (uintptr_t page = run->begin; page < run->end; page += PAGE_SIZE)
    __atomic_fetch_and(flags_of(page), ~DIRTY, __ATOMIC_RELAXED);
  unlock_list(list);
  return true;
}

static void prepare_map(uint8_t *first, size_t size) {
  enum { WORTH_HUGE_PAGES = 4 << 20 };
  void *page = (void *)((uintptr_t)first & -PAGE_SIZE);
  if (size >= WORTH_HUGE_PAGES) madvise(page, size, MADV_HUGEPAGE);
  madvise(page, size, POPULATE_WRITE);
}

static bool is_long_and_lacks(uintptr_t begin, size_t size, enum page_flag flag) {
  enum { WORTH_PREPARING = 256 << 10 };
  return size >= WORTH_PREPARING && !(*flags_of(begin + size / 2) & flag);
}

void prepare_states(uintptr_t begin, size_t size) {
  if (is_long_and_lacks(begin, size, TRACKED)) prepare_map(shadow_of(begin), size / GROUP);
}

void prepare_digests(uintptr_t begin, size_t size) {
  if (is_long_and_lacks(begin, size, DIGESTED)) prepare_map(digest_of(begin), size / GROUP);
}

void flag_pages(uintptr_t begin, uintptr_t end, enum page_flag flag) {
  for (uintptr_t page = begin & -PAGE_SIZE; page < end; page += PAGE_SIZE) flag_page(page, flag);
}

bool any_page(uintptr_t begin, uintptr_t end, enum page_flag flag) {
  for (uintptr_t page = begin & -PAGE_SIZE; page < end; page += PAGE_SIZE)
    if (*flags_of(page) & flag) return true;
  return false;
}

/* Skipping the other pages also keeps their shadow from taking memory. */
#define FOR_EACH_FLAGGED_PAGE(from, to, begin, end, flag)                                          \
  for (uintptr_t from = begin, to; from < (end) && (to = page_end(from, end)); from = to)          \
    if (*flags_of(from) & (flag))

/* The bits of one byte of a bitmap that stand for addresses between `begin` and `end`. */
static uint8_t bits_between(uintptr_t at, uintptr_t begin, uintptr_t end, unsigned grain) {
  unsigned first = begin > at ? (begin - at) / grain : 0;
  unsigned last = end < at + 8 * grain ? (end - 1 - at) / grain : 7;
  return (0xff << first) & (0xff >> (7 - last));
}

static bool any_bit(uint8_t *(*map)(uintptr_t), unsigned grain, uintptr_t begin, uintptr_t end) {
  if (end - begin == PAGE_SIZE) { /* a whole page, a word at a time */
    uint64_t bits = 0;
    for (size_t i = 0; i < PAGE_SIZE / grain / 64; i++) bits |= ((const uint64_t *)map(begin))[i];
    return bits;
  }
  for (uintptr_t at = begin & -(8ull * grain); at < end; at += 8 * grain)
    if (*map(at) && *map(at) & bits_between(at, begin, end, grain)) return true;
  return false;
}

static void put_bits(uint8_t *(*map)(uintptr_t), unsigned grain, uintptr_t begin, uintptr_t end,
                     bool on) {
  for (uintptr_t at = begin & -(8ull * grain); at < end; at += 8 * grain) {
    uint8_t bits = bits_between(at, begin, end, grain);
    if (bits == 0xff && (on || *map(at)))
      *map(at) = on ? bits : 0;
    else if (on)
      __atomic_fetch_or(map(at), bits, __ATOMIC_RELAXED);
    else if (*map(at) & bits)
      __atomic_fetch_and(map(at), ~bits, __ATOMIC_RELAXED);
  }
}

bool any_watched(uintptr_t begin, uintptr_t end) {
  FOR_EACH_FLAGGED_PAGE(from, to, begin, end, WATCHED)
    if (any_bit(watched_of, 8, from, to)) return true;
  return false;
}

bool any_mapped(uintptr_t begin, uintptr_t end) {
  FOR_EACH_FLAGGED_PAGE(from, to, begin, end, TRACKED)
    if (any_bit(mapped_of, MARKED_BYTES, from, to)) return true;
  return false;
}

EXPORT void tofrom_watch(uintptr_t begin, size_t size, bool on) {
  if (on) flag_pages(begin, begin + size, WATCHED);
  FOR_EACH_FLAGGED_PAGE(from, to, begin, begin + size, WATCHED)
    put_bits(watched_of, 8, from, to, on);
}

EXPORT void tofrom_mark_mapped(uintptr_t begin, size_t size, bool on) {
  if (on) flag_pages(begin, begin + size, TRACKED);
  FOR_EACH_FLAGGED_PAGE(from, to, begin, begin + size, TRACKED)
    put_bits(mapped_of, MARKED_BYTES, from, to, on);
}

void tofrom_set_state(uintptr_t begin, size_t size, byte_state state) {
  if (state != OWN) flag_pages(begin, begin + size, TRACKED);
  FOR_EACH_FLAGGED_PAGE(from, to, begin, begin + size, TRACKED) {
    if (to - from == PAGE_SIZE) {
      if (state != OWN || *summary_of(from)) set_page(from, state);
      continue;
    }
    FOR_EACH_BLOCK(block, lanes, from, to)
      if (*block_of(block) != ALL_LANES * state) set_lanes(block, lanes, state);
  }
}

EXPORT void tofrom_replace_state(uintptr_t begin, size_t size, byte_state old,
                                 byte_state new) {
  if (old == OWN) flag_pages(begin, begin + size, TRACKED);
  FOR_EACH_FLAGGED_PAGE(from, to, begin, begin + size, TRACKED) {
    if (page_is_all(from, to, old)) set_page(from, new);
    else if (any_near(from, to, old))
      FOR_EACH_BLOCK(block, lanes, from, to)
        set_lanes(block, lanes & lanes_with(*block_of(block), old), new);
  }
}

void tofrom_forget(uintptr_t begin, size_t size) {
  touch_probes(begin, size, PROBE_READ);
  tofrom_set_state(begin, size, OWN);
  tofrom_watch(begin, size, false);
}

uintptr_t tofrom_find_state(uintptr_t begin, size_t size, byte_state state) {
  FOR_EACH_FLAGGED_PAGE(from, to, begin, begin + size, TRACKED) {
    if (state >= BAD ? !any_near(from, to, state) : !may_have(from, state)) continue;
    FOR_EACH_BLOCK(block, lanes, from, to)
      if ((lanes &= lanes_with(*block_of(block), state))) return block + __builtin_ctzll(lanes) / 2;
  }
  return 0;
}

/* The first byte that has another state, or the range's end. */
EXPORT uintptr_t tofrom_skip_state(uintptr_t begin, size_t size, byte_state state) {
  FOR_EACH_BLOCK(block, lanes, begin, begin + size)
    if ((lanes &= ~lanes_with(*block_of(block), state))) return block + __builtin_ctzll(lanes) / 2;
  return begin + size;
}
