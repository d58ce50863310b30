/* The slow path of each checked access. It changes only this side's states, and leaves all
   judgement to Python. */
#include "../device/traps.h"
#include "../profile/probes.h"
#include "../races/history.h"
#include "../races/locks.h"
#include "../runtime/faults.h"
#include "mutes.h"
#include "pending.h"
#include "shadow.h"
#include "writes.h"

enum { ORIGINS = 256 };

/* Where recently copied BAD bytes came from, so that a finding can name the mapped variable. */
static struct origin {
  uintptr_t to, from;
  size_t size;
} origins[ORIGINS];
static unsigned origin_count;

static uintptr_t origin_of(uintptr_t address) {
  for (unsigned age = 1; age <= ORIGINS && age <= origin_count; age++) {
    const struct origin *origin = &origins[(origin_count - age) % ORIGINS];
    if (address - origin->to < origin->size) return origin->from + (address - origin->to);
  }
  return 0;
}

static int ask(int kind, uintptr_t address, size_t size, void *caller) {
  if (kind != TRAP_STALE_COPY && is_muted(caller, address)) return REPLY_MUTE;
  struct trap trap = {kind, address, size, origin_of(address), (uintptr_t)&trap,
                      .frame_count = 1, .frames = {(uintptr_t)caller}};
  /* On the host, Python walks the stack itself if it needs to. */
  if (this_device >= 0 && kind != TRAP_STALE_COPY)
    trap.frame_count = tofrom_backtrace((uintptr_t)caller, trap.frames, MAX_FRAMES);
  int reply = raise_trap(&trap);
  if (reply == REPLY_MUTE) mute(caller, trap.muted_begin, trap.muted_end);
  return reply;
}

static uintptr_t first_of(uintptr_t block, uint64_t lanes) {
  return block + __builtin_ctzll(lanes) / 2;
}

/* Python clears what turns out to be harmless, so each block is looked at until it is clean. */
static int judge_block(uintptr_t block, uint64_t lanes, uintptr_t end,
                              bool undefined_is_fine, void *caller) {
  for (;;) {
    uint64_t states = *block_of(block);
    uint64_t special = lanes & lanes_with(states, SPECIAL), bad = lanes & lanes_with(states, BAD);
    uint64_t rewritten = rewritten_lanes(block, bad, 0), poisoned = poisoned_lanes(block, bad, 0);
    if (undefined_is_fine) bad &= ~poisoned;
    uint64_t chosen = special ? special : rewritten ? rewritten : bad;
    if (!chosen) return REPLY_GO_ON;
    uint64_t first = chosen & -chosen;
    int kind = special            ? TRAP_SPECIAL_READ
               : rewritten        ? TRAP_REWRITTEN
               : poisoned & first ? TRAP_UNDEFINED_READ
                                  : TRAP_STALE_READ;
    int reply = ask(kind, first_of(block, first), end - first_of(block, first), caller);
    if (reply == REPLY_MUTE) return reply;
    if (reply == REPLY_CLEAR) set_lanes(block_of(block), rewritten, SYNCED);
    lanes &= ~first;
  }
}

/* Look for races, and say whether the access needs nothing more. */
static inline bool observe(uintptr_t address, size_t size, unsigned how, void *caller) {
  if (!sees_every_access()) return false;
  if (history) note_access(address, size, how, caller);
  check_pending(address, size, how, caller);
  uint64_t lanes = how & WRITES ? -1ull : ALL_LANES << 1;
  return size < BLOCK && !(states_from(address) & lanes & ((1ull << 2 * size) - 1));
}

bool observe_range(uintptr_t first, size_t stride, size_t count, size_t size, uint64_t mask,
                   void *caller) {
  unsigned how = mask & 1 ? WRITES : 0;
  if (touches_pending(first, stride * (count - 1) + size, how)) return false;
  if (!history) return true;
  if (how & WRITES || !(mask & RANGE_ALWAYS_HAPPENS)) return false;
  note_reads(first, stride, count, size, caller);
  return true;
}

static inline void check_read(uintptr_t address, size_t size, unsigned how, bool undefined_is_fine,
                              void *caller) {
  if (!checking || !size || observe(address, size, how, caller)) return;
  touch_probes(address, size, PROBE_READ);
  FOR_EACH_BLOCK(block, lanes, address, address + size)
    if (*block_of(block) >> 1 & lanes &&
        (is_muted(caller, first_of(block, lanes)) ||
         judge_block(block, lanes, address + size, undefined_is_fine, caller)))
      return;
}

void check_load(uintptr_t address, size_t size, void *caller) {
  check_read(address, size, 0, false, caller);
}

void check_output(uintptr_t address, size_t size, void *caller) {
  check_read(address, size, 0, true, caller);
}

/* An attached pointer stays SYNCED, so that the next write to it is seen too. */
static uint64_t unwatched_lanes(uintptr_t block) {
  unsigned bits = *watched_of(block) >> (block / 8 % 8);
  uint64_t lanes = 0;
  for (int word = 0; word < 4; word++)
    if (!(bits >> word & 1)) lanes |= 0x5555ull << 16 * word;
  return lanes;
}

/* The write has changed some byte's state. */
static inline void note_news(uintptr_t address, size_t size, unsigned how, void *caller) {
  if (this_device < 0) remember_write(address, size, caller);
  else if (footprint_makers) add_to_footprint(address, size, how | WRITES, caller);
}

static void store_slowly(uintptr_t address, size_t size, unsigned how, void *caller) {
  uintptr_t end = address + size;
  touch_probes(address, size, PROBE_WRITE);
  bool watched = any_watched(address, end), strayed = false, is_news = false;
  if (watched) ask(TRAP_WATCHED_WRITE, address, size, caller);
  FOR_EACH_BLOCK(block, lanes, address, end) {
    if (!watched && starts_page(block, lanes) && page_is_all(block, end, SYNCED)) {
      is_news = true;
      set_page(block, OWN);
      mark_dirty(block, block + PAGE_SIZE, caller);
      SKIP_PAGE(block);
      continue;
    }
    uint64_t states = *block_of(block), special = lanes & lanes_with(states, SPECIAL);
    if (special && is_device_memory(block)) {
      if (!strayed)
        ask(TRAP_SPECIAL_WRITE, first_of(block, special), end - first_of(block, special), caller);
      strayed = true;
      lanes &= ~special;
    }
    if (watched) lanes &= unwatched_lanes(block);
    if (!(lanes & ~lanes_with(states, OWN))) continue;
    is_news = true;
    set_lanes(block_of(block), lanes, OWN);
    if (lanes != ALL_LANES) take_digests(block, lanes & lanes_with(states, BAD), 0);
    if (!(*flags_of(block) & DIRTY)) mark_dirty(first_of(block, lanes), block + BLOCK, caller);
  }
  if (is_news) note_news(address, size, how, caller);
}

/* The usual case, a whole aligned element on a page that is already dirty, needs no atomics. */
static inline void store(uintptr_t address, size_t size, unsigned how, void *caller) {
  if (observe(address, size, how | WRITES, caller)) return;
  if ((*flags_of(address) & (DIRTY | WATCHED)) == DIRTY && !(address & (size - 1))) {
    uint8_t *states = shadow_of(address);
    if (size == 8 && !lanes_with(*(uint16_t *)states, SPECIAL)) {
      if (*(uint16_t *)states) note_news(address, size, how, caller);
      *(uint16_t *)states = OWN;
      return;
    }
    if (size == 4 && !lanes_with(*states, SPECIAL)) {
      if (*states) note_news(address, size, how, caller);
      *states = OWN;
      return;
    }
  }
  store_slowly(address, size, how, caller);
}

void check_store(uintptr_t address, size_t size, void *caller) {
  if (checking && size) store(address, size, 0, caller);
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
  uintptr_t earlier = origin_of(from);
  origins[origin_count++ % ORIGINS] = (struct origin){to, earlier ? earlier : from, size};
}

/* Stale bytes that equal their twins are harmless, but only Python knows the twins. */
static void examine(uintptr_t begin, uintptr_t end, void *caller) {
  for (uintptr_t bad; begin < end && (bad = tofrom_find_state(begin, end - begin, BAD));) {
    if (!(*flags_of(bad) & EXAMINED)) ask(TRAP_STALE_COPY, bad, end - bad, caller);
    flag_pages(bad, bad + 1, EXAMINED);
    begin = (bad | (PAGE_SIZE - 1)) + 1;
  }
}

void check_possible_store(uintptr_t address, size_t size, void *caller) {
  if (checking && !tofrom_find_state(address, size, BAD)) check_store(address, size, caller);
}

void check_copy(uintptr_t to, uintptr_t from, size_t size, void *caller) {
  if (!checking || !size || to == from) return;
  observe(from, size, 0, caller);
  touch_probes(from, size, PROBE_READ);
  uintptr_t stray = is_device_memory(from) ? tofrom_find_state(from, size, SPECIAL) : 0;
  if (stray) ask(TRAP_SPECIAL_READ, stray, from + size - stray, caller);
  bool carries = tofrom_find_state(from, size, BAD);
  if (carries) examine(from, from + size, caller);
  store(to, size, 0, caller);
  if (carries) carry_bad_bytes(to, from, size);
}

EXPORT void __tofrom_load(const void *address, size_t size) {
  check_read((uintptr_t)address, size, 0, false, CALLER);
}

EXPORT void __tofrom_output(const void *address, size_t size) {
  check_read((uintptr_t)address, size, 0, true, CALLER);
}

EXPORT void __tofrom_store(const void *address, size_t size) {
  if (checking && size) store((uintptr_t)address, size, 0, CALLER);
}

EXPORT void __tofrom_copy(const void *to, const void *from, size_t size) {
  check_copy((uintptr_t)to, (uintptr_t)from, size, CALLER);
}

EXPORT void __tofrom_volatile_load(const void *address, size_t size) {
  if (schedule) poll_address((uintptr_t)address, size);
  check_read((uintptr_t)address, size, 0, false, CALLER);
}

static inline void load_atomically(uintptr_t address, size_t size, bool acquires, void *caller) {
  if (schedule) poll_address(address, size);
  if (history) read_atomically(address, acquires);
  check_read(address, size, IS_ATOMIC, false, caller);
}

static inline void store_atomically(uintptr_t address, size_t size, bool releases, void *caller) {
  if (checking) store(address, size, IS_ATOMIC, caller);
  if (history) write_atomically(address, releases);
}

EXPORT void __tofrom_atomic_load(const void *address, size_t size) {
  load_atomically((uintptr_t)address, size, false, CALLER);
}

EXPORT void __tofrom_acquiring_load(const void *address, size_t size) {
  load_atomically((uintptr_t)address, size, true, CALLER);
}

EXPORT void __tofrom_atomic_store(const void *address, size_t size) {
  store_atomically((uintptr_t)address, size, false, CALLER);
}

EXPORT void __tofrom_releasing_store(const void *address, size_t size) {
  store_atomically((uintptr_t)address, size, true, CALLER);
}

EXPORT void __tofrom_fence(void) {
  if (schedule) fence();
}

/* Under --races, kernels call stand-ins for these two. */
EXPORT void __tofrom_announce_loop(UNUSED int may_deal) {}
EXPORT bool __tofrom_next_chunk(UNUSED int *is_last, UNUSED void *lower, UNUSED void *upper) {
  return false;
}
