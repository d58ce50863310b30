/* What is known about each byte of memory. shadow.py explains the states and their use. */
#pragma once
#include <sys/single_threaded.h>

#include "base/common.h"
#include "instrumentation.h"

typedef unsigned byte_state;

/* The other maps lie in the shadow of the shadow, which nothing else needs. They are staggered,
   since addresses that differ only in their high bits compete for one place in the caches. */
#define SHADOW_SIZE (ADDRESS_LIMIT / GROUP)
#define STAGGER 0x13540ull
#define DIGEST_BASE (0x3c0000000000ull + STAGGER)
#define WATCHED_BASE (0x400000000000ull + 2 * STAGGER)
#define MAPPED_BASE (0x420000000000ull + 3 * STAGGER)
#define PAGES_BASE (0x430000000000ull + 4 * STAGGER)
#define SUMMARY_BASE (0x430800000000ull + 5 * STAGGER)
#define DIRTY_BASE 0x432000000000ull
#define DIRTY_LIST_SIZE (1ull << 32)

static inline uint8_t *shadow_of(uintptr_t address) {
  return (uint8_t *)(SHADOW_BASE + (address >> 2));
}

enum { GROUP = 4 }; /* the bytes whose states share a byte */

/* A hash of what the BAD bytes of a group held when they went bad. That of poison is zero.
   Addresses that are 16 TiB apart share one, which can only hide a finding. */
static inline uint8_t *digest_of(uintptr_t address) {
  return (uint8_t *)(DIGEST_BASE + ((address & ((1ull << 44) - 1)) >> 2));
}

/* A bit for each 8 bytes that hold an attached pointer. */
static inline uint8_t *watched_of(uintptr_t address) {
  return (uint8_t *)(WATCHED_BASE + (address >> 6));
}

/* A bit for each MARKED_BYTES in which something that Python remembers begins. */
static inline uint8_t *mapped_of(uintptr_t address) {
  return (uint8_t *)(MAPPED_BASE + address / (8 * MARKED_BYTES));
}

/* Eight bytes of one of those maps, from any place in it. */
static inline uint64_t word_at(const uint8_t *place) {
  uint64_t bytes;
  __builtin_memcpy(&bytes, place, sizeof bytes);
  return bytes;
}

enum page_flag {
  TRACKED = 1,  /* some byte may have a state or a bit */
  DIRTY = 2,    /* some byte has become OWN since the sides were last reconciled */
  WATCHED = 4,
  EXAMINED = 8, /* its BAD bytes are known to differ from the other side's */
  DIGESTED = 16, /* some digest may not be zero */
};

static inline uint8_t *flags_of(uintptr_t address) {
  return (uint8_t *)(PAGES_BASE + address / PAGE_SIZE);
}

static inline void flag_page(uintptr_t address, uint8_t flags) {
  if (~*flags_of(address) & flags) __atomic_fetch_or(flags_of(address), flags, __ATOMIC_RELAXED);
}

/* A bit for each state but OWN that a byte of the page may have, so that most searches can skip the
   page's shadow. Whoever sets a state admits it first. Bits go only when the whole page is known. */
static inline uint8_t *summary_of(uintptr_t address) {
  return (uint8_t *)(SUMMARY_BASE + address / PAGE_SIZE);
}

static inline uint8_t summary_bit(byte_state state) { return 1 << state >> 1; }

static inline void admit_state(uintptr_t address, byte_state state) {
  if (~*summary_of(address) & summary_bit(state))
    __atomic_fetch_or(summary_of(address), summary_bit(state), __ATOMIC_RELAXED);
}

static inline bool may_have(uintptr_t address, byte_state state) {
  return state == OWN || *summary_of(address) & summary_bit(state);
}

/* States are handled 32 at a time. "Lanes" has the low bit of each chosen byte's pair set. */
#define ALL_LANES 0x5555555555555555ull
#define BLOCK 32ull

static inline uint64_t *block_of(uintptr_t address) {
  return (uint64_t *)shadow_of(address & -BLOCK);
}

static inline uint64_t lanes_with(uint64_t states, byte_state state) {
  uint64_t same = ~(states ^ (ALL_LANES * state));
  return same & (same >> 1) & ALL_LANES;
}

/* For a size from 1 to BLOCK. */
static inline uint64_t first_lanes(size_t size) { return ALL_LANES >> (64 - 2 * size); }

/* The lanes of the block at `block` that lie between the two addresses. */
static inline uint64_t lanes_between(uintptr_t block, uintptr_t begin, uintptr_t end) {
  uint64_t lanes = ALL_LANES;
  if (begin > block) lanes <<= 2 * (begin - block);
  if (end < block + BLOCK) lanes &= (1ull << 2 * (end - block)) - 1;
  return lanes;
}

#define FOR_EACH_BLOCK(block, lanes, begin, end)                                                   \
  for (uint64_t block = (begin) & -BLOCK, lanes;                                                   \
       block < (end) && (lanes = lanes_between(block, begin, end), true); block += BLOCK)

/* Whether no other thread, of this process or of a device's, can be changing this byte's state. */
static inline bool is_alone_with(uintptr_t address) {
  return __libc_single_threaded && !is_device_memory(address);
}

/* Other threads may be changing the rest of the block. */
static inline void set_lanes(uintptr_t block, uint64_t lanes, byte_state state) {
  uint64_t *states = block_of(block);
  if (!lanes) return;
  admit_state(block, state);
  if (lanes == ALL_LANES) {
    *states = ALL_LANES * state;
    return;
  }
  if (is_alone_with(block)) {
    *states = (*states & ~(lanes * 3)) | lanes * state;
    return;
  }
  uint64_t old = *states, new;
  while ((new = (old & ~(lanes * 3)) | lanes * state) != old &&
         !__atomic_compare_exchange_n(states, &old, new, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    ;
}

/* The same for 32 bytes that start anywhere. */
static inline uint64_t states_from(uintptr_t address) {
  unsigned shift = 2 * (address % BLOCK);
  const uint64_t *states = block_of(address);
  return shift ? states[0] >> shift | states[1] << (64 - shift) : states[0];
}

static inline void set_lanes_from(uintptr_t address, uint64_t lanes, byte_state state) {
  unsigned shift = 2 * (address % BLOCK);
  set_lanes(address, lanes << shift, state);
  if (shift) set_lanes(address + BLOCK, lanes >> (64 - shift), state);
}

bool has_only(const uint64_t *states, size_t count, byte_state state);
bool has_any(const uint64_t *states, size_t count, byte_state state);

/* Large arrays change state a page at a time. These take the PAGE_SIZE bytes from any block on. */
void set_page(uintptr_t begin, byte_state state);

static inline bool page_is_all(uintptr_t begin, uintptr_t end, byte_state state) {
  if (begin % BLOCK || begin + PAGE_SIZE > end) return false;
  if (!*summary_of(begin) && !*summary_of(begin + PAGE_SIZE - 1)) return state == OWN;
  return *block_of(begin) == ALL_LANES * state &&
         has_only(block_of(begin), PAGE_SIZE / BLOCK, state);
}

/* Whether a byte has this state in any of the blocks that a range of up to a page touches. */
static inline bool any_near(uintptr_t begin, uintptr_t end, byte_state state) {
  return (may_have(begin, state) || may_have(end - 1, state)) &&
         has_any(block_of(begin), block_of(end - 1) + 1 - block_of(begin), state);
}

static inline bool is_on_one_page(uintptr_t begin, size_t size) {
  return begin % PAGE_SIZE + size <= PAGE_SIZE;
}

static inline uintptr_t page_end(uintptr_t address, uintptr_t end) {
  uintptr_t next = (address | (PAGE_SIZE - 1)) + 1;
  return next < end ? next : end;
}

static inline bool starts_page(uintptr_t block, uint64_t lanes) {
  return block % PAGE_SIZE == 0 && lanes == ALL_LANES;
}

/* In a FOR_EACH_BLOCK loop whose `block` starts a page. */
#define SKIP_PAGE(block) ((block) += PAGE_SIZE - BLOCK)

/* While this is set, compiled code calls a hook at every access. */
static inline bool sees_every_access(void) { return *(volatile bool *)EVERY_ACCESS_FLAG; }

/* The hooks of instrumentation.h, for C code that stands between the program and them. */
void check_load(uintptr_t address, size_t size, void *caller);
void check_atomic_load(uintptr_t address, size_t size, void *caller);
void check_atomic_store(uintptr_t address, size_t size, void *caller);
void check_output(uintptr_t address, size_t size, void *caller);
void check_store(uintptr_t address, size_t size, void *caller);
/* The same for `count` elements, with gaps between them. */
void check_stores(uintptr_t first, size_t stride, size_t count, size_t size, void *caller);
/* For bytes that may have been written. BAD ones stay so, unless their values have changed. */
void check_possible_store(uintptr_t address, size_t size, void *caller);
/* Whether a loop's accesses, which may not all happen, need no hook each for the sake of races. */
bool observe_range(uintptr_t first, size_t stride, size_t count, size_t size, uint64_t mask,
                   void *caller);
void check_copy(uintptr_t to, uintptr_t from, size_t size, void *caller);

/* Hooks do nothing until the shadow exists, and on the host until Python asks for checks. */
extern bool checking;

void reserve_shadow(void);
/* Before all of a long range changes state. One call is far quicker than a fault for each page. */
void prepare_states(uintptr_t begin, size_t size);
void prepare_digests(uintptr_t begin, size_t size);
void flag_pages(uintptr_t begin, uintptr_t end, enum page_flag flag);
void mark_dirty(uintptr_t begin, uintptr_t end, void *caller);
bool any_page(uintptr_t begin, uintptr_t end, enum page_flag flag);
bool any_watched(uintptr_t begin, uintptr_t end);
bool any_mapped(uintptr_t begin, uintptr_t end);

/* Forget all states and bits. */
EXPORT void tofrom_forget(uintptr_t begin, size_t size);
EXPORT void tofrom_watch(uintptr_t begin, size_t size, bool on);
EXPORT uintptr_t tofrom_skip_state(uintptr_t begin, size_t size, byte_state state);
EXPORT void tofrom_set_state(uintptr_t begin, size_t size, byte_state state);
EXPORT void tofrom_replace_state(uintptr_t begin, size_t size, byte_state old,
                                 byte_state new);
/* The first byte with this state, or 0. */
EXPORT uintptr_t tofrom_find_state(uintptr_t begin, size_t size, byte_state state);
