/* Writes: each makes its bytes OWN, and their page dirty. */
#include <string.h>

#include "shadow/accesses.h"
#include "shadow/own_storage.h"
#include "shadow/probes.h"
#include "shadow/writes.h"

/* An attached pointer stays SYNCED, so that the next write to it is seen too. */
static uint64_t unwatched_lanes(uintptr_t block) {
  unsigned bits = *watched_of(block) >> (block / 8 % 8);
  uint64_t lanes = 0;
  for (int word = 0; word < 4; word++)
    if (!(bits >> word & 1)) lanes |= 0x5555ull << 16 * word;
  return lanes;
}

/* The write has changed some byte's state. */
static inline __attribute__((always_inline)) void note_news(uintptr_t address, size_t size,
                                                            unsigned how, void *caller) {
  if (is_own_storage(address)) return;
  if (this_device < 0) remember_write(address, size, caller);
  else if (footprint_makers) pending_observer.first_written(address, size, how | WRITES, caller);
}

/* Whole blocks on one page. Says whether any state changed. */
static bool clear_blocks(uintptr_t begin, uintptr_t end, void *caller) {
  size_t count = (end - begin) / BLOCK;
  if (!*summary_of(begin) || has_only(block_of(begin), count, OWN)) return false;
  if (end - begin == PAGE_SIZE) set_page(begin, OWN);
  else memset(block_of(begin), OWN, count * sizeof(uint64_t));
  mark_dirty(begin, end, caller);
  return true;
}

static __attribute__((noinline)) void store_slowly(uintptr_t address, size_t size, unsigned how,
                                                   void *caller) {
  uintptr_t end = address + size;
  touch_probes(address, size, PROBE_WRITE);
  bool watched = any_watched(address, end), strayed = false, is_news = false;
  if (watched) ask(TRAP_WATCHED_WRITE, address, size, caller);
  FOR_EACH_BLOCK(block, lanes, address, end) {
    uintptr_t stop = page_end(block, end) & -BLOCK;
    bool is_first_whole = lanes == ALL_LANES && (block % PAGE_SIZE == 0 || block < address + BLOCK);
    if (!watched && is_first_whole && !any_near(block, stop, SPECIAL)) {
      is_news |= clear_blocks(block, stop, caller);
      block = stop - BLOCK;
      continue;
    }
    uint64_t states = *block_of(block), special = lanes & lanes_with(states, SPECIAL);
    if (special && special_means_stray(block)) {
      if (!strayed)
        ask(TRAP_SPECIAL_WRITE, first_of(block, special), end - first_of(block, special), caller);
      strayed = true;
      lanes &= ~special;
    }
    if (watched) lanes &= unwatched_lanes(block);
    if (!(lanes & ~lanes_with(states, OWN))) continue;
    is_news = true;
    set_lanes(block, lanes, OWN);
    if (lanes != ALL_LANES) take_digests(block, lanes & lanes_with(states, BAD), 0);
    if (!(*flags_of(block) & DIRTY)) mark_dirty(first_of(block, lanes), block + BLOCK, caller);
  }
  if (is_news) note_news(address, size, how, caller);
}

/* `states` are the block's, as they were. Other threads may be changing its other lanes. */
static inline void clear_lanes(uintptr_t block, uint64_t states, uint64_t lanes) {
  __atomic_fetch_and(block_of(block), ~(3 * lanes), __ATOMIC_RELAXED);
  if (lanes &= lanes_with(states, BAD)) take_digests(block, lanes, 0);
}

/* No other thread's bytes share the shadow of whole groups, so this needs no atomic operation. */
static inline void clear_groups(uintptr_t address, size_t size) {
  for (size_t at = 0; at < size; at += GROUP) *(volatile uint8_t *)shadow_of(address + at) = OWN;
}

/* Another thread may be writing the rest of the group, so these bits must change atomically. */
static inline uint8_t bits_in_group(uintptr_t address, size_t size) {
  return ((1 << 2 * size) - 1) << 2 * (address % GROUP);
}

/* Whether the bytes lie on one page, whose writes need nothing but their states cleared. */
static inline bool is_on_plain_page(uintptr_t address, size_t size) {
  return (*flags_of(address) & (DIRTY | WATCHED)) == DIRTY && is_on_one_page(address, size);
}

/* A small struct, or a number that `change` does not take. */
static __attribute__((noinline)) void change_several(uintptr_t address, size_t size, unsigned how,
                                                     void *caller) {
  if (size <= BLOCK && is_on_plain_page(address, size)) {
    uint64_t states = states_from(address), lanes = first_lanes(size);
    bool is_in_groups = (address | size) % GROUP == 0;
    unsigned offset = address % BLOCK;
    if (!(lanes & lanes_with(states, SPECIAL)) && (is_in_groups || offset + size <= BLOCK)) {
      if (!(states & 3 * lanes)) return;
      if (is_in_groups) clear_groups(address, size);
      else clear_lanes(address - offset, states << 2 * offset, lanes << 2 * offset);
      return note_news(address, size, how, caller);
    }
  }
  store_slowly(address, size, how, caller);
}

/* The usual case is one number. Only its own groups are loaded, since a load of the whole block
   would have to wait for the last element's store to it. */
static inline __attribute__((always_inline)) void change(uintptr_t address, size_t size,
                                                         unsigned how, void *caller) {
  uint8_t *place = shadow_of(address);
  unsigned states;
  if (!is_on_plain_page(address, size)) return store_slowly(address, size, how, caller);
  if (size == 8 && address % GROUP == 0 && !lanes_with(states = *(uint16_t *)place, SPECIAL)) {
    *(uint16_t *)place = OWN;
  } else if (size == 4 && address % GROUP == 0 && !lanes_with(states = *place, SPECIAL)) {
    *place = OWN;
  } else if (address % GROUP + size <= GROUP && !((states = *place) & ALL_LANES << 1)) {
    if (!(states & bits_in_group(address, size))) return;
    __atomic_fetch_and(place, ~bits_in_group(address, size), __ATOMIC_RELAXED);
  } else {
    return change_several(address, size, how, caller);
  }
  if (states) note_news(address, size, how, caller);
}

void change_to_own(uintptr_t address, size_t size, unsigned how, void *caller) {
  change(address, size, how, caller);
}

static __attribute__((noinline)) void store_observed(uintptr_t address, size_t size, unsigned how,
                                                     void *caller) {
  if (!observe(address, size, how | WRITES, caller)) change(address, size, how, caller);
}

/* Each way ends in a tail call, so that the quickest needs no frame. */
static inline __attribute__((always_inline)) void store(uintptr_t address, size_t size,
                                                        unsigned how, void *caller) {
  if (!checking || !size) return;
  if (sees_every_access()) store_observed(address, size, how, caller);
  else change(address, size, how, caller);
}

void check_store(uintptr_t address, size_t size, void *caller) { store(address, size, 0, caller); }

void check_possible_store(uintptr_t address, size_t size, void *caller) {
  if (checking && !tofrom_find_state(address, size, BAD)) check_store(address, size, caller);
}

static bool may_clear_together(uintptr_t begin, uintptr_t end) {
  return is_on_plain_page(begin, end - begin) && !sees_every_access() && !footprint_makers &&
         !any_near(begin, end, SPECIAL);
}

static void clear_elements(uintptr_t first, size_t stride, size_t count, size_t size) {
  if ((first | stride | size) % GROUP == 0) {
    for (size_t offset = 0; offset < size; offset += GROUP) {
      uint8_t *states = shadow_of(first + offset);
      for (size_t i = 0; i < count; i++) states[i * (stride / GROUP)] = OWN;
    }
    return;
  }
  uintptr_t end = first + stride * (count - 1) + size;
  if (stride >= BLOCK / 2 && stride % GROUP == 0 && first % GROUP + size <= GROUP &&
      !any_near(first, end, BAD)) {
    uint8_t *states = shadow_of(first), bits = bits_in_group(first, size);
    /* If another thread writes the rest of a group just now, its bytes may stay SYNCED. That can
       only hide a finding, and an atomic operation would take five times as long. */
    for (; count; count--, states += stride / GROUP) *states &= ~bits;
    return;
  }
  for (uintptr_t block = first & -BLOCK; block < end; block += BLOCK) {
    uint64_t lanes = 0, states = *block_of(block);
    for (; first < end && first < block + BLOCK; first += stride) {
      lanes |= lanes_between(block, first, first + size);
      if (first + size > block + BLOCK) break; /* its rest is in the next block */
    }
    if (states & 3 * lanes) clear_lanes(block, states, lanes);
  }
}

void check_stores(uintptr_t first, size_t stride, size_t count, size_t size, void *caller) {
  enum { FEWEST_WORTHWHILE = 8 };
  while (checking && count) {
    size_t room = PAGE_SIZE - first % PAGE_SIZE;
    size_t on_page = room < size ? 0 : (room - size) / stride + 1;
    if (on_page > count) on_page = count;
    uintptr_t end = first + stride * (on_page - 1) + size;
    if (on_page >= FEWEST_WORTHWHILE && may_clear_together(first, end)) {
      clear_elements(first, stride, on_page, size);
      if (this_device < 0) remember_writes(first, stride, on_page, size, caller);
    } else {
      /* The first write that changes a state makes the page dirty, so the rest may be plain. */
      size_t most = on_page ?: 1;
      bool was_dirty = *flags_of(first) & DIRTY;
      for (on_page = 0; on_page < most && (was_dirty || !(*flags_of(first) & DIRTY)); on_page++) {
        uintptr_t at = first + stride * on_page;
        if (sees_every_access() || size >= BLOCK || states_from(at) & 3 * first_lanes(size))
          store(at, size, 0, caller);
      }
    }
    first += stride * on_page;
    count -= on_page;
  }
}

EXPORT void __tofrom_store(const void *address, size_t size) {
  store((uintptr_t)address, size, 0, CALLER);
}

void check_atomic_store(uintptr_t address, size_t size, void *caller) {
  store(address, size, IS_ATOMIC, caller);
}
