/* Copies: they are no reads, but pass on the states of BAD bytes. */
#include "../profile/probes.h"
#include "accesses.h"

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

static bool is_on_one_page(uintptr_t begin, size_t size) {
  return begin % PAGE_SIZE + size <= PAGE_SIZE;
}

/* A small aligned struct, a group at a time. False if it needs more care. */
static bool copy_groups(uintptr_t to, uintptr_t from, size_t size, void *caller) {
  if (size > BLOCK || (to | from | size) % GROUP || to - from + size < 2 * size ||
      !is_on_one_page(to, size) || !is_on_one_page(from, size) || probes_of(this_device)->used)
    return false;
  uint64_t states = states_from(from), lanes = first_lanes(size);
  uint64_t bad = lanes & lanes_with(states, BAD);
  if (lanes & lanes_with(states, SPECIAL) || (bad && !(*flags_of(from) & EXAMINED))) return false;
  uint8_t digests[BLOCK / GROUP];
  for (uint64_t rest = bad; rest;) {
    unsigned group = __builtin_ctzll(rest) / 8;
    uint64_t own = rest & 0xffull << 8 * group;
    digests[group] = digest_for(from + GROUP * group, own >> 8 * group);
    if (digests[group] != digest_of(from)[group]) return false; /* rewritten without checks */
    rest &= ~own;
  }
  bool changes_states = (states_from(to) & 3 * lanes) != bad * BAD;
  if (changes_states) change_to_own(to, size, 0, caller);
  if (!bad) return true;
  flag_page(to, TRACKED | DIGESTED);
  for (uint64_t rest = bad; rest;) {
    unsigned group = __builtin_ctzll(rest) / 8;
    if (changes_states && shadow_of(to)[group] == OWN)
      shadow_of(to)[group] = (uint8_t)(bad >> 8 * group) * BAD;
    digest_of(to)[group] = digests[group];
    rest &= ~(0xffull << 8 * group);
  }
  note_origin(to, from, size);
  return true;
}

void check_copy(uintptr_t to, uintptr_t from, size_t size, void *caller) {
  if (!checking || !size || to == from) return;
  if (!sees_every_access() && copy_groups(to, from, size, caller)) return;
  observe(from, size, 0, caller);
  touch_probes(from, size, PROBE_READ);
  uintptr_t stray = is_device_memory(from) ? tofrom_find_state(from, size, SPECIAL) : 0;
  if (stray) ask(TRAP_SPECIAL_READ, stray, from + size - stray, caller);
  bool carries = tofrom_find_state(from, size, BAD);
  if (carries) examine(from, from + size, caller);
  check_store(to, size, caller);
  if (carries) carry_bad_bytes(to, from, size);
}

EXPORT void __tofrom_copy(const void *to, const void *from, size_t size) {
  check_copy((uintptr_t)to, (uintptr_t)from, size, CALLER);
}
